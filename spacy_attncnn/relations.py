"""What a Relation is, and how a Doc stores it.

Records are plain tuples in a Span extension, with character offsets that count from the head's
start. That is the one form that DocBin, JSON, `as_doc`, `from_docs` and merging all keep.
docs/storage.md describes it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from spacy.tokens import Doc, Span

from .errors import InputError

FORMAT_VERSION = 1
STORE = "attncnn"
UNTYPED = "ENTITY"
"""The type of an entity whose corpus gives none."""
SPANS_KEY = "sc"
"""Where a converted Doc keeps all of its entities, if any of them overlap."""
ID_KEY, E2_FIRST_KEY = "id", "e2_first"
"""User data of a converted Doc: its record's id, and whether <e2> stood before <e1>."""
NO_RELATION_NAMES = frozenset({"norelation", "norel", "na", "none", "other", "others"})
WEIGHT, OFFSET = "<f4", "<u4"
HEX_DIGITS = 8
"""How many characters a stored weight or offset takes."""

Offsets = tuple[int, int]

Span.set_extension(STORE, default=None, force=True)


class Attention:
    """What each entity of a relation attended to: a weight per token of `span`."""

    __slots__ = ("_doc", "_origin", "_record", "_decoded", "__weakref__")

    def __init__(self, doc: Doc, origin: int, record: Sequence[Any]) -> None:
        self._doc, self._origin, self._record = doc, origin, record
        self._decoded: tuple[Span, np.ndarray, np.ndarray] | None = None

    @property
    def span(self) -> Span:
        """The tokens that the model read."""
        return self._decode()[0]

    @property
    def head(self) -> np.ndarray:
        """The head's weights, which sum to 1."""
        return self._decode()[1]

    @property
    def tail(self) -> np.ndarray:
        """The tail's weights, which sum to 1."""
        return self._decode()[2]

    def __repr__(self) -> str:
        return f"Attention(span={self.span.text!r})"

    def _decode(self) -> tuple[Span, np.ndarray, np.ndarray]:
        if self._decoded is None:
            start, end, starts, head, tail = self._record
            start, end = self._origin + start, self._origin + end
            doc = self._doc
            span = doc.char_span(start, end)
            weights = np.frombuffer(bytearray.fromhex(head + tail), WEIGHT).reshape(2, -1)
            if span is None or len(span) != weights.shape[1]:
                # The Doc was cut or retokenized: each weight goes to the token that now holds it.
                length = _text_length(doc)
                span = doc.char_span(max(start, 0), min(end, length), alignment_mode="expand")
                old = np.frombuffer(bytes.fromhex(starts), OFFSET).astype(int)
                old += start - old[0]
                kept = (old >= 0) & (old < length)
                new = np.searchsorted([t.idx for t in span], old[kept], side="right") - 1
                weights = np.stack([np.bincount(new, w[kept], len(span)) for w in weights])
                weights = (weights / weights.sum(1, keepdims=True)).astype(WEIGHT)
            self._decoded = span, weights[0], weights[1]
        return self._decoded

    def _encode(self, origin: int) -> tuple[Any, ...]:
        span, head, tail = self._decode()
        starts = np.array([token.idx for token in span], OFFSET)
        arrays = (array.tobytes().hex() for array in (starts, head, tail))
        return span.start_char - origin, span.end_char - origin, *arrays


@dataclass(frozen=True, slots=True)
class Relation:
    """A directed fact. A gold relation has a score of 1 and no attention."""

    head: Span
    label: str
    tail: Span
    score: float = 1.0
    attention: Attention | None = field(default=None, compare=False, repr=False)


class Coverage(NamedTuple):
    """Which pairs of a Doc are annotated, so that no relation between them means "none"."""

    ranges: list[Offsets]
    pairs: dict[tuple[Offsets, Offsets], bool]
    """pairs in text order that are known, or unknown, whatever the ranges say"""

    def __bool__(self) -> bool:
        return bool(self.ranges or self.pairs)

    def covers(self, one: Offsets, other: Offsets) -> bool:
        known = self.pairs.get((one, other) if one < other else (other, one))
        if known is not None:
            return known
        start, end = min(one[0], other[0]), max(one[1], other[1])
        return any(low <= start and end <= high for low, high in self.ranges)


# While someone holds an Attention, reading its record again gives the same object.
_attentions: "WeakValueDictionary[tuple[int, ...], Attention]" = WeakValueDictionary()


def get_relations(doc: Doc) -> list[Relation]:
    """The relations stored on a Doc, in the order of their heads and then their tails."""
    relations = []
    for origin, head, tail, record in _pair_records(doc):
        label, score, stored = record[2], record[9], record[10]
        if label is None:
            continue
        attention = None
        if stored is not None:
            key = id(doc), len(doc), origin, id(stored)
            attention = _attentions.get(key)
            if attention is None:
                attention = _attentions[key] = Attention(doc, origin, stored)
        relations.append(Relation(head, label, tail, score, attention))
    relations.sort(key=lambda r: (r.head.start, r.head.end, r.tail.start, r.tail.end, r.label))
    return relations


def get_attention(doc: Doc) -> list[Attention | None]:
    """The attention of each relation, in the order of `get_relations`."""
    return [relation.attention for relation in get_relations(doc)]


def get_coverage(doc: Doc) -> Coverage:
    """Which pairs are annotated. False for a Doc that has no relation annotation at all."""
    return get_annotation(doc)[0]


def get_annotation(doc: Doc) -> tuple[Coverage, list[tuple[Offsets, str, Offsets, float]]]:
    """The coverage, and each relation's head, label, tail and score. Faster than Relations."""
    ranges = [(start, end) for start, end, record in _records(doc) if len(record) == 2]
    pairs: dict[tuple[Offsets, Offsets], bool] = {}
    facts = []
    for _, head_span, tail_span, record in _pair_records(doc):
        head, label, tail, score = offsets(head_span), record[2], offsets(tail_span), record[9]
        pair = (head, tail) if head < tail else (tail, head)
        pairs[pair] = pairs.get(pair, False) or bool(label or score)
        if label is not None:
            facts.append((head, label, tail, score))
    return Coverage(ranges, pairs), facts


def set_relations(
    doc: Doc,
    relations: Iterable[Relation],
    *,
    pairs: Iterable[tuple[Span, Span]] | None = None,
    unknown: Iterable[tuple[Span, Span]] = (),
) -> None:
    """Replace the relations of a Doc.

    By default the Doc counts as fully annotated: every other pair has no relation. With `pairs`,
    only those pairs and the pairs of `relations` are annotated, and the rest are unknown.
    `unknown` names pairs to leave out of a Doc that is otherwise annotated.
    """
    entries = {}
    for rel in relations:
        if not isinstance(rel, Relation) or not isinstance(rel.label, str) or not rel.label:
            raise InputError(f"Expected Relation(head=, label=, tail=) with a label, got {rel!r}.")
        label = None if means_no_relation(rel.label) else rel.label
        entry = _entry(doc, rel.head, label, rel.tail, rel.score, rel.attention)
        entries[offsets(rel.head), label, offsets(rel.tail)] = entry
    for certainty, group in (0.0, unknown), (1.0, pairs or ()):
        for head, tail in group:
            entry = _entry(doc, head, None, tail, certainty, None)
            entries[offsets(head), None, offsets(tail)] = entry
    clear(doc)
    for (start, end), record in entries.values():
        store(doc, start, end, record)
    if pairs is None and len(doc):
        store(doc, 0, _text_length(doc), (FORMAT_VERSION, None))


def means_no_relation(label: str) -> bool:
    """Whether a label is one of the usual names for "no relation", however it is written."""
    return "".join(filter(str.isalnum, label)).lower() in NO_RELATION_NAMES


def offsets(span: Span) -> Offsets:
    return span.start_char, span.end_char


def store(doc: Doc, start: int, end: int, record: tuple[Any, ...]) -> None:
    """Add a record. Values are replaced and never changed, since copies of a Doc share them."""
    key = "._.", STORE, start, end
    data = doc.user_data
    data[key] = (*data[key], record) if key in data else (record,)


def clear(doc: Doc, source: str | None = None) -> None:
    """Remove all records or, for the component named `source`, all but other components'."""
    data = doc.user_data
    for key in [key for key in data if _is_ours(key)]:
        kept = tuple(r for r in data.pop(key) or () if source and r[1] not in (None, source))
        if kept:
            data[key] = kept


def _entry(
    doc: Doc, head: Span, label: str | None, tail: Span, score: float, attention: Attention | None
) -> tuple[Offsets, tuple[Any, ...]]:
    for span in head, tail:
        if not isinstance(span, Span) or span.doc is not doc or not len(span):
            raise InputError(f"A head or tail must be a non-empty Span of this Doc, got {span!r}.")
    if offsets(head) == offsets(tail):
        raise InputError(f"A relation needs two entities, but head and tail are both {head!r}.")
    if not 0 <= score <= 1:
        raise InputError(f"A relation's score must be between 0 and 1, got {score!r}.")
    origin = head.start_char
    return offsets(head), (
        *(FORMAT_VERSION, None, label and str(label), head.label_, head[0].text),
        *(tail.start_char - origin, tail.end_char - origin, tail.label_, tail[0].text),
        *(float(score), attention and attention._encode(origin)),
    )


def _is_ours(key: Any) -> bool:
    return type(key) is tuple and len(key) == 4 and key[1] == STORE and key[0] == "._."


def _records(doc: Doc) -> Iterator[tuple[int, int, Sequence[Any]]]:
    for key, records in doc.user_data.items():
        if _is_ours(key):
            for record in records or ():
                if record[0] != FORMAT_VERSION:
                    raise InputError(
                        f"This Doc's relations have format version {record[0]}, and this release "
                        f"reads version {FORMAT_VERSION}. Upgrade spacy-attncnn."
                    )
                yield key[2], key[3], record


def _pair_records(doc: Doc) -> Iterator[tuple[int, Span, Span, Sequence[Any]]]:
    length = _text_length(doc)
    found: dict[tuple[int, int, str, str], Span | None] = {}
    for start, end, record in _records(doc):
        if len(record) > 2:
            keys = (
                (start, end, record[3], record[4]),
                (start + record[5], start + record[6], record[7], record[8]),
            )
            for key in keys:
                if key not in found:
                    found[key] = _find(doc, length, *key)
            head, tail = found[keys[0]], found[keys[1]]
            if head is not None and tail is not None:
                yield start, head, tail, record


def _find(doc: Doc, length: int, start: int, end: int, label: str, word: str) -> Span | None:
    """The stored entity, or None for a record that `as_doc` copied from outside its Span."""
    if start < 0 or end > length:
        return None
    span = doc.char_span(start, end, label) or doc.char_span(
        start, end, label, alignment_mode="expand"
    )
    if not span:
        return None
    first = span[0]
    if first.text != word and not span.text.startswith(word, start - first.idx):
        return None
    if first.ent_type == span.label:
        span.kb_id, span.id = first.ent_kb_id, first.ent_id
    return span


def _text_length(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1]) if len(doc) else 0
