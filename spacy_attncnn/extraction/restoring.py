"""Carry what a pipeline found in cleaned text over to a Doc of the text as given."""

from typing import Any

import numpy as np
from spacy.tokens import Doc, Span

from ..errors import InputError
from ..relations import move_relations, record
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
    kept_characters = range(start - origin, end - origin)
    move_relations(doc, new, heads=kept_characters, start_of=start_of, end_of=end_of)
    for key, value in doc.user_data.items():
        if type(key) is not tuple or len(key) != 4 or key[2] is None:
            if key != ("._.", "trf_data", None, None):
                new.user_data[key] = value
        elif key[2] in kept_characters and not record.is_key(key):  # a Token's or Span's extension
            new.user_data[*key[:2], start_of(key[2]), key[3] and end_of(key[3])] = value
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
