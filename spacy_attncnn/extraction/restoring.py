"""Carry what a pipeline found in cleaned text over to a Doc of the text as given."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..errors import InputError
from ..relations import OFFSET, STORE
from .cleaning import Cleaned

_ATTRIBUTES = ["HEAD", "SENT_START", "DEP", "TAG", "POS", "MORPH", "LEMMA", "NORM"]


def restore(doc: Doc, cleaned: Cleaned, origin: int, start: int, end: int) -> Doc:
    """`doc` holds the cleaned text from `origin` on. Restore its part from `start` to `end`."""
    if not cleaned.text.startswith(doc.text, origin):
        raise InputError("the tokenizer changes this text, so its offsets would be wrong")
    base = given_edge(cleaned, start)
    stop = given_edge(cleaned, end) if end < len(cleaned.text) else None
    text = cleaned.given[base:stop]

    def start_of(index: int) -> int:
        return cleaned.given_start(origin + index) - base

    def end_of(index: int) -> int:
        return cleaned.given_end(origin + index) - base

    kept = [token for token in doc if start - len(token) < origin + token.idx < end]
    extents = [(max(start_of(t.idx), 0), end_of(t.idx + len(t))) for t in kept]
    words, spaces, places = _tokens(text, extents)
    new = Doc(doc.vocab, words, spaces)
    new.cats = doc.cats
    if not kept:
        new.set_ents([])
        for key in doc.spans:
            new.spans[key] = []
        return new
    first, last = kept[0].i, kept[-1].i + 1
    _copy_tokens(doc, first, new, np.array(places))

    def moved(spans: Any) -> list[Span]:
        return [
            Span(
                new,
                places[s.start - first],
                places[s.end - 1 - first] + 1,
                s.label,
                kb_id=s.kb_id,
                span_id=s.id,
            )
            for s in spans
            if first <= s.start < s.end <= last
        ]

    if doc.has_annotation("ENT_IOB"):
        new.set_ents(moved(doc.ents))
    for key, group in doc.spans.items():
        new.spans[key] = moved(group)
    starts = [extent[0] for extent in extents]

    def word_at(offset: int) -> str:
        return words[places[min(bisect_left(starts, offset), len(starts) - 1)]]

    for key, value in doc.user_data.items():
        if type(key) is not tuple or len(key) != 4 or key[2] is None:
            if key != ("._.", "trf_data", None, None):
                new.user_data[key] = value
            continue
        records = value if key[1] == STORE else ()
        if marks := tuple(record for record in records if len(record) == 2):
            _add(new, (*key[:2], 0, new[-1].idx + len(new[-1])), marks)
        if start <= origin + key[2] < end:
            at = (*key[:2], start_of(key[2]), key[3] and end_of(key[3]))
            if key[1] != STORE:
                new.user_data[at] = value
            elif pairs := [record for record in records if len(record) > 2]:
                _add(new, at, [_moved(r, key[2], start_of, end_of, word_at) for r in pairs])
    return new


def given_edge(cleaned: Cleaned, index: int) -> int:
    """Where to cut the given text, so that its parts together hold all of it."""
    return index and cleaned.given_start(index)


def _tokens(text: str, extents: list[tuple[int, int]]) -> tuple[list[str], list[bool], list[int]]:
    """Words and spaces with these extents and a token for each other gap, and each one's place."""
    words: list[str] = []
    spaces: list[bool] = []
    places, at = [], 0
    for start, end in [*extents, (len(text), len(text))]:
        if words and at < start and text[at] == " ":
            spaces[-1], at = True, at + 1
        if at < start:
            words.append(text[at:start])
            spaces.append(False)
        if word := text[start:end]:
            places.append(len(words))
            words.append(word)
            spaces.append(False)
        at = end
    return words, spaces, places


def _copy_tokens(doc: Doc, first: int, new: Doc, places: np.ndarray) -> None:
    """A gap's token belongs to the sentence of the word before it, as spaCy has it."""
    old = doc.to_array(_ATTRIBUTES)[first : first + len(places)].view(np.int64)
    table = np.zeros((len(new), len(_ATTRIBUTES)), np.int64)
    strings = doc.vocab.strings
    table[:, :3] = -1, -1, np.uint64(strings.add("dep")).view(np.int64)
    table[0, 0] = 1
    table[places] = old
    own = np.arange(len(places))
    heads = own + old[:, 0]
    table[places, 0] = places[np.where((heads >= 0) & (heads < len(own)), heads, own)] - places
    table[places[0], 1] = -1
    table[0, 1] = 1
    columns = (
        [0, *range(2, len(_ATTRIBUTES))]
        if doc.has_annotation("DEP")
        else [1, *range(3, len(_ATTRIBUTES))]
    )
    new.from_array(
        [_ATTRIBUTES[c] for c in columns], np.ascontiguousarray(table[:, columns]).view(np.uint64)
    )


def _add(doc: Doc, key: tuple[Any, ...], records: Sequence[Any]) -> None:
    doc.user_data[key] = (*doc.user_data.get(key, ()), *records)


def _moved(
    record: Sequence[Any],
    head: int,
    start_of: Callable[[int], int],
    end_of: Callable[[int], int],
    word_at: Callable[[int], str],
) -> tuple[Any, ...]:
    """A relation's record, whose layout docs/storage.md gives, with the given text's offsets."""
    new, origin = list(record), start_of(head)
    tail = start_of(head + record[5])
    new[4:7] = word_at(origin), tail - origin, end_of(head + record[6]) - origin
    new[8] = word_at(tail)
    if record[10]:
        start, end, packed, *weights = record[10]
        old = np.frombuffer(bytes.fromhex(packed), OFFSET).astype(int)
        starts = np.array([start_of(i) for i in (old - old[0] + head + start).tolist()])
        packed = (starts - starts[0]).astype(OFFSET).tobytes().hex()
        new[10] = int(starts[0]) - origin, end_of(head + end) - origin, packed, *weights
    return tuple(new)
