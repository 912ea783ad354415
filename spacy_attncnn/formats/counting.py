"""Tools disagree on how to count characters. Find the way that a record's offsets fit."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

from ..errors import InputError

LONGEST_SHIFT = 8
_OUTSIDE = 1000
"""The misfit of an extent that does not lie in the text."""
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


def by_quotes(text: str, spans: Sequence[tuple[int, int, str | None]]) -> Counting:
    """The first way under which each (start, end, quote) holds its quote, where it has one."""

    def holds(start: int, end: int, quote: str) -> bool:
        return 0 <= start < end <= len(text) and _squeezed(text[start:end]) == _squeezed(quote)

    def misses(count: Counting) -> list[tuple[int, int, str]]:
        return [
            (start, end, quote)
            for start, end, quote in spans
            if quote is not None and not holds(count(start), count(end), quote)
        ]

    _check_numbers(spans)
    if all(quote is None for _, _, quote in spans):
        _check_not_shifted(text, [(start, end) for start, end, _ in spans])
    best = min(countings(text), key=lambda count: len(misses(count)))
    for start, end, quote in misses(best):
        found = text[best(start) : best(end)]
        raise InputError(f"offsets {start} to {end} should hold {quote!r}, but hold {found!r}")
    return best


def by_word_edges(text: str, spans: Sequence[tuple[int, int]]) -> Counting:
    """With no quotes to go by: JavaScript's way, unless another cuts fewer words."""
    _check_numbers(spans)
    python, *others = countings(text)
    best = min(
        [*others[:1], python, *others[1:]],
        key=lambda count: sum(_misfit(text, count(start), count(end)) for start, end in spans),
    )
    _check_not_shifted(text, [(best(start), best(end)) for start, end in spans])
    return best


def _misfit(text: str, start: int, end: int) -> int:
    """0 for an extent of whole words, and 2 or more for one that cuts a word."""
    if not 0 <= start < end <= len(text):
        return _OUTSIDE
    cuts = sum(0 < i < len(text) and _is_spaced_word(text[i - 1 : i + 1]) for i in (start, end))
    return 2 * cuts + (text[start].isspace() or text[end - 1].isspace())


def _check_not_shifted(text: str, spans: Sequence[tuple[int, int]]) -> None:
    """One entity may be part of a word. If all are, and one move mends them, the text changed."""
    if len(set(spans)) > 1 and all(2 <= _misfit(text, *span) < _OUTSIDE for span in spans):
        for move in sorted(range(-LONGEST_SHIFT, LONGEST_SHIFT + 1), key=abs):
            if not any(_misfit(text, start + move, end + move) for start, end in spans):
                raise InputError(
                    f"every entity cuts a word, as {text[slice(*spans[0])]!r} does, and would fit "
                    f"if moved by {move:+}. Was the text changed after it was annotated?"
                )


def _check_numbers(spans: Sequence[tuple[Any, ...]]) -> None:
    for start, end, *_ in spans:
        if type(start) is not int or type(end) is not int:
            raise InputError(f"offsets must be whole numbers, got {start!r} and {end!r}")


def _is_spaced_word(characters: str) -> bool:
    return characters.isalnum() and max(characters) < "\u0e00"  # from Thai on, spaces may be absent


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").split())  # Label Studio quotes a line break as \n
