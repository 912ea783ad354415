"""Get and set the relations of a Doc, and which of its pairs are annotated."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from spacy.tokens import Doc, Span

from ..errors import InputError
from . import record
from .names import means_no_relation
from .record import Argument, Pair, Record
from .relation import Attention, Offsets, Relation, offsets, text_length


class Coverage(NamedTuple):
    """Which pairs of a Doc are annotated, so that no relation between them means "none"."""

    ranges: list[Offsets]
    pairs: dict[tuple[Offsets, Offsets], bool]
    """pairs in text order that are known, or unknown, whatever the ranges say"""
    partial: list[tuple[Offsets, frozenset[str]]]
    """the stretches of text that were annotated for some labels only, with those labels"""

    def __bool__(self) -> bool:
        return bool(self.ranges or self.pairs)

    def covers(self, one: Offsets, other: Offsets) -> bool:
        known = self.pairs.get((one, other) if one < other else (other, one))
        if known is not None:
            return known
        start, end = min(one[0], other[0]), max(one[1], other[1])
        return any(low <= start and end <= high for low, high in self.ranges)

    def labels_at(self, entity: Offsets) -> frozenset[str] | None:
        """The only labels that were annotated where this entity stands, or None for all."""
        sets = [labels for (low, high), labels in self.partial if low <= entity[0] < high]
        return frozenset.intersection(*sets) if sets else None

    def rules_out(self, head: Offsets, label: str, tail: Offsets) -> bool:
        """Whether this relation would have been annotated if it held."""
        labels = self.labels_at(head)
        return self.covers(head, tail) and (labels is None or label in labels)


# While someone holds an Attention, reading its record again gives the same object.
_attentions: "WeakValueDictionary[tuple[int, ...], Attention]" = WeakValueDictionary()


def get_relations(doc: Doc, extension: str | None = None) -> list[Relation]:
    """The relations stored on a Doc, in the order of their heads and then their tails.

    With `extension`, those of components that write to another extension are left out.
    """
    records = [
        stored
        for stored in record.read(doc)
        if extension is None or record.extension_of(stored.source) in (None, extension)
    ]
    relations = []
    for origin, head, tail, pair in _located(doc, records):
        if pair.label is None:
            continue
        attention = None
        if pair.attention is not None:
            key = id(doc), len(doc), origin, id(pair.attention)
            attention = _attentions.get(key)
            if attention is None:
                attention = _attentions[key] = Attention(doc, origin, pair.attention)
        relations.append(Relation(head, pair.label, tail, pair.score, attention))
    relations.sort(key=lambda r: (r.head.start, r.head.end, r.tail.start, r.tail.end, r.label))
    return relations


def get_attention(doc: Doc, extension: str | None = None) -> list[Attention | None]:
    """The attention of each relation, in the order of `get_relations`."""
    return [relation.attention for relation in get_relations(doc, extension)]


def get_coverage(doc: Doc) -> Coverage:
    """Which pairs are annotated. False for a Doc that has no relation annotation at all."""
    return get_annotation(doc)[0]


def get_annotation(doc: Doc) -> tuple[Coverage, list[tuple[Offsets, str, Offsets, float]]]:
    """The coverage, and each relation's head, label, tail and score. Faster than Relations."""
    records = list(record.read(doc))
    pairs: dict[tuple[Offsets, Offsets], bool] = {}
    facts = []
    for _, head_span, tail_span, pair in _located(doc, records):
        head, tail = offsets(head_span), offsets(tail_span)
        key = (head, tail) if head < tail else (tail, head)
        pairs[key] = pairs.get(key, False) or bool(pair.label or pair.score)
        if pair.label is not None:
            facts.append((head, pair.label, tail, pair.score))
    ranges = [(r.start, r.end) for r in records if r.complete]
    partial = [((r.start, r.end), frozenset(r.labels)) for r in records if r.labels is not None]
    return Coverage(ranges, pairs, partial), facts


def set_relations(
    doc: Doc,
    relations: Iterable[Relation],
    *,
    pairs: Iterable[tuple[Span, Span]] | None = None,
    unknown: Iterable[tuple[Span, Span]] = (),
    labels: Iterable[str] | None = None,
) -> None:
    """Replace the relations of a Doc.

    By default the Doc counts as fully annotated: every other pair has no relation. With `pairs`,
    only those pairs and the pairs of `relations` are annotated, and the rest are unknown.
    `unknown` names pairs to leave out of a Doc that is otherwise annotated. With `labels`, the
    annotation is of those labels only: it does not say that a pair lacks any other.
    """
    only = None if labels is None else _label_names(labels)
    encoded = {}
    for rel in relations:
        if not isinstance(rel, Relation) or not isinstance(rel.label, str) or not rel.label:
            raise InputError(f"Expected Relation(head=, label=, tail=) with a label, got {rel!r}.")
        label = None if means_no_relation(rel.label) else str(rel.label)
        pair = _encode(doc, rel.head, label, rel.tail, rel.score, rel.attention)
        encoded[offsets(rel.head), label, offsets(rel.tail)] = pair
    for certainty, group in (0.0, unknown), (1.0, pairs or ()):
        for head, tail in group:
            pair = _encode(doc, head, None, tail, certainty, None)
            encoded[offsets(head), None, offsets(tail)] = pair
    record.clear(doc)
    if encoded or pairs is None:
        _write(doc, encoded.values(), source=None, complete=pairs is None, labels=only)


def move_relations(
    doc: Doc,
    new: Doc,
    *,
    heads: range,
    start_of: Callable[[int], int],
    end_of: Callable[[int], int],
) -> None:
    """Copy relations to a Doc that has the same words at other offsets.

    Those whose head starts in `heads` are copied, if `new` has both entities. `start_of` and
    `end_of` turn the start and the end of a word in `doc` into its offsets in `new`.
    """

    def moved(argument: Argument) -> Span | None:
        start, end = start_of(argument.start), end_of(argument.end)
        return new.char_span(start, end, argument.type) if start >= 0 else None

    for stored in record.read(doc):
        pairs = []
        for label, score, old_head, old_tail, attention in stored.pairs:
            if old_head.start in heads and (head := moved(old_head)) and (tail := moved(old_tail)):
                if attention is not None:
                    starts = map(
                        start_of, record.attention_starts(attention, stored.start).tolist()
                    )
                    end = end_of(record.attention_extent(attention, stored.start)[1])
                    weights = record.attention_weights(attention)
                    attention = record.encode_attention(list(starts), end, *weights)
                pairs.append(record.encode_pair(head, label, tail, score, attention))
        _write(new, pairs, source=stored.source, complete=stored.complete, labels=stored.labels)


def _label_names(labels: Iterable[str]) -> tuple[str, ...]:
    names = [] if isinstance(labels, str) else list(labels)
    if not names or not all(isinstance(name, str) and name for name in names):
        raise InputError(f'The annotated labels must be a list like ["employer"], got {labels!r}.')
    return tuple(sorted(set(map(str, names))))


def _write(doc: Doc, pairs: Iterable[record.Encoded], **fields: Any) -> None:
    words, starts = doc.to_array(["ORTH", "IDX"]).view(np.int64).T
    fingerprints = record.fingerprints(words, starts, np.array([0, len(doc)]))
    record.write([doc], [text_length(doc)], fingerprints, [pairs], **fields)


def _encode(
    doc: Doc, head: Span, label: str | None, tail: Span, score: float, attention: Attention | None
) -> record.Encoded:
    for span in head, tail:
        if not isinstance(span, Span) or span.doc is not doc or not len(span):
            raise InputError(f"A head or tail must be a non-empty Span of this Doc, got {span!r}.")
    if offsets(head) == offsets(tail):
        raise InputError(f"A relation needs two entities, but head and tail are both {head!r}.")
    if not 0 <= score <= 1:
        raise InputError(f"A relation's score must be between 0 and 1, got {score!r}.")
    stored = None
    if attention is not None:
        starts, end = [token.idx for token in attention.span], attention.span.end_char
        stored = record.encode_attention(starts, end, attention.head, attention.tail)
    return record.encode_pair(head, label, tail, score, stored)


def _located(doc: Doc, records: Sequence[Record]) -> Iterator[tuple[int, Span, Span, Pair]]:
    """Each stored pair whose entities are in this Doc: its record's start, its Spans, and itself.

    Joining Docs can bring two records of the same words together, so repeats are left out.
    """
    length = text_length(doc)
    spans: dict[Argument, Span | None] = {}
    seen = set()
    for stored in records:
        for pair in stored.pairs:
            for argument in pair.head, pair.tail:
                if argument not in spans:
                    spans[argument] = _find(doc, length, argument)
            head, tail = spans[pair.head], spans[pair.tail]
            key = stored.source, pair.label, pair.head, pair.tail
            if head is not None and tail is not None and key not in seen:
                seen.add(key)
                yield stored.start, head, tail, pair


def _find(doc: Doc, length: int, argument: Argument) -> Span | None:
    """The stored entity, or None if `as_doc` cut it off, or other words now stand in its place."""
    start, end, label, word = argument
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
