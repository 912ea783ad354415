"""Tools disagree on how to count characters. Find the way that a record's offsets fit."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from ..errors import InputError
from .record import check_numbers

LONGEST_SHIFT = 8
_OUTSIDE = 1000
"""The misfit of an extent that does not lie in the text."""
INCLUSIVE = "the ends look inclusive. Add 1 to each, so that it lies just past its entity"
Quoted = tuple[int, int, str | None]
"""An entity's start and end as a tool counts them, and its text if the tool quotes it."""
Counting = Callable[[Any], Any]
"""Turns a tool's offset into an index into the text. An impossible offset gives -1."""


def countings(text: str) -> list[Counting]:
    """As Python counts; as JavaScript does, with two for an emoji; and each with one for CRLF."""
    ways: list[Counting] = [lambda offset: offset]
    if "\r\n" in text or max(text, default="a") > "\uffff":
        for astral, crlf in (2, 1), (1, 0), (2, 0):
            widths = (
                astral if c > "\uffff" else crlf if text.startswith("\r\n", i - 1, i + 1) else 1
                for i, c in enumerate(text)
            )
            index = {offset: i for i, offset in enumerate(accumulate(widths, initial=0))}
            ways.append(lambda offset, index=index: index.get(offset, -1))  # type: ignore[misc]
    return ways


def by_quotes(text: str, spans: Sequence[Quoted]) -> Counting:
    """The first way under which each (start, end, quote) holds its quote, where it has one."""
    count = best_counting(text, spans)
    for start, end, quote in spans:
        check_quote(text, count(start), count(end), quote)
    return count


def best_counting(text: str, spans: Sequence[Quoted]) -> Counting:
    """The first way under which the most quotes fit. With no quotes, the word edges are checked."""
    for start, end, _ in spans:
        check_numbers(start, end)
    quoted = [(start, end, quote) for start, end, quote in spans if quote is not None]
    if not quoted:
        return by_word_edges(text, [span[:2] for span in spans], javascript=False)
    ways = countings(text)
    if len(ways) == 1:
        return ways[0]
    return max(ways, key=lambda way: sum(holds(text, way(s), way(e), q) for s, e, q in quoted))


def holds(text: str, start: int, end: int, quote: str) -> bool:
    found = text[start:end]
    return 0 <= start <= end <= len(text) and (
        found == quote or _squeezed(found) == _squeezed(quote)
    )


def check_quote(text: str, start: int, end: int, quote: str | None) -> None:
    if quote is not None and not holds(text, start, end, quote):
        cause = (
            f"offsets {start} to {end} should hold {quote!r}, but hold {text[start:end][:200]!r}"
        )
        raise InputError(f"{cause}; {INCLUSIVE}" if holds(text, start, end + 1, quote) else cause)


def by_word_edges(
    text: str, spans: Sequence[tuple[int, int]], *, javascript: bool = True
) -> Counting:
    """With no quotes to go by: JavaScript's way, or Python's, unless another cuts fewer words."""
    for start, end in spans:
        check_numbers(start, end)
    best, *others = countings(text)
    if others:
        best = min(
            [others[0], best, *others[1:]] if javascript else [best, *others],
            key=lambda count: sum(_misfit(text, count(start), count(end)) for start, end in spans),
        )
    extents = sorted({(best(start), best(end)) for start, end in spans if start != end})
    _check_not_shifted(text, extents)
    misfits = [_misfit(text, *extent) for extent in extents]
    if _OUTSIDE in misfits and any(2 <= misfit < _OUTSIDE for misfit in misfits):
        raise InputError(
            f"one entity lies outside the text of {len(text)} characters, and another cuts a word. "
            "Was the text changed after it was annotated?"
        )
    short = [(start, end) for start, end in extents if lacks_last_letter(text, start, end)]
    if len(short) > 1 and not any(_misfit(text, start, end + 1) for start, end in extents):
        raise InputError(f"an entity is {text[slice(*short[0])]!r}; {INCLUSIVE}")
    return best


def lacks_last_letter(text: str, start: int, end: int) -> bool:
    """Whether an extent stops one letter short of a word's end. A plural's s does not count."""
    return (
        0 <= start < end < len(text)
        and text[end] != "s"
        and _cuts_word(text, end)
        and not _cuts_word(text, end + 1)
    )


def _cuts_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and _is_spaced_word(text[at - 1 : at + 1])


def _misfit(text: str, start: int, end: int) -> int:
    """0 for an extent of whole words, and 2 or more for one that cuts a word."""
    if not 0 <= start < end <= len(text):
        return _OUTSIDE
    cuts = _cuts_word(text, start) + _cuts_word(text, end)
    return 2 * cuts + (text[start].isspace() or text[end - 1].isspace())


def _check_not_shifted(text: str, spans: Sequence[tuple[int, int]]) -> None:
    """An entity may be part of a word. If several are and one move mends all, the text changed."""
    cutting = [span for span in spans if 2 <= _misfit(text, *span) < _OUTSIDE]
    if len(cutting) > 1:
        for move in sorted(range(-LONGEST_SHIFT, LONGEST_SHIFT + 1), key=abs):
            if not any(_misfit(text, start + move, end + move) for start, end in spans):
                raise InputError(
                    f"entities cut words, as {text[slice(*cutting[0])]!r} does, and all would fit "
                    f"if moved by {move:+}. Was the text changed after it was annotated?"
                )


def _is_spaced_word(characters: str) -> bool:
    return characters.isalnum() and max(characters) < "\u0e00"  # from Thai on, spaces may be absent


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").split())  # Label Studio quotes a line break as \n
