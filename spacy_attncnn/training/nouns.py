"""Distillation for a corpus like SemEval, where a text has one marked pair of nouns.

A transformer labels all the nouns of a text in one pass. The student gets them a pair to a Doc.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise

from spacy.tokens import Doc, Span

from ..relations import (
    UNTYPED,
    Relation,
    get_annotation,
    get_coverage,
    get_relations,
    offsets,
    set_relations,
)
from .augment import joined

DISTANCE, MARGIN = 10, 8
"""The most tokens between two nouns, and how many to keep on each side of them."""
UNRELATED_SHARE = 0.1
ADDED = "added_nouns"
"""The user data that lists the tokens that `with_nouns` made entities."""


def with_nouns(doc: Doc) -> Doc:
    """Add the last word of each run of nouns to a Doc's entities. Their pairs are unannotated."""
    if coverage := get_coverage(doc):
        known = (pair for pair in combinations(doc.ents, 2) if coverage.covers(*map(offsets, pair)))
        set_relations(doc, get_relations(doc), pairs=known, labels=coverage.labels_at((0, 0)))
    tags = pairwise([*(token.pos_ for token in doc), ""])
    nouns = [
        Span(doc, i, i + 1, UNTYPED)
        for i, (tag, after) in enumerate(tags)
        if tag == "NOUN" != after and not doc[i].ent_type
    ]
    doc.user_data[ADDED] = [noun.start for noun in nouns]
    doc.set_ents([*doc.ents, *nouns])
    return doc


def split_pairs(docs: Iterable[Doc], rng: random.Random | None = None) -> Iterator[Doc]:
    """A Doc for each marked pair and each nearby one, with any relations between the two.

    With `rng`, an unmarked pair is kept the more often, the likelier it is to be related.
    """
    for doc in docs:
        coverage, facts = get_annotation(doc)
        by_pair = defaultdict(list)
        for head, label, tail, score in facts:
            by_pair[min(head, tail), max(head, tail)].append((label, head < tail, score))
        breaks = {token.i for token in doc[1:] if token.is_sent_start}
        for one, other in combinations(doc.ents, 2):
            marked = {one.start, other.start}.isdisjoint(doc.user_data.get(ADDED, ()))
            if not marked and (
                other.start - one.end > DISTANCE
                or not breaks.isdisjoint(range(one.end, other.start + 1))
            ):
                continue
            found = by_pair[offsets(one), offsets(other)]
            chance = UNRELATED_SHARE + sum(score for _, _, score in found)
            if marked or rng is None or rng.random() < chance:
                piece = _cut(doc, one, other)
                if coverage.covers(offsets(one), offsets(other)):
                    set_relations(piece, _relations(piece, found))
                yield piece


def _cut(doc: Doc, one: Span, other: Span) -> Doc:
    before, after = doc[max(one.start - MARGIN, 0) : one.start], doc[other.end : other.end + MARGIN]
    between = doc[one.end : other.start]
    return joined(doc, [(before, None), (one, one), (between, None), (other, other), (after, None)])


def _relations(piece: Doc, found: Iterable[tuple[str, bool, float]]) -> Iterator[Relation]:
    one, other = piece.ents
    for label, head_first, score in found:
        yield (
            Relation(one, label, other, score) if head_first else Relation(other, label, one, score)
        )
