"""Have teachers label text, with their probabilities as soft targets for a student."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from ..pipeline.loading import entity_finders, extractor_of
from ..relations import (
    SPANS_KEY,
    UNTYPED,
    Offsets,
    Relation,
    get_coverage,
    get_relations,
    offsets,
    set_relations,
)
from .corpus import unannotated

FLOOR = 0.01
"""Probabilities below this are not stored."""
GOLD_SHARE = 0.5
"""Of the target for an annotated pair. The teachers give the rest."""
NOUN_DISTANCE, NOUN_MARGIN = 8, 6

Fact = tuple[Offsets, str, Offsets]


def teach(docs: Iterable[Doc], teachers: Sequence[Language]) -> Iterator[Doc]:
    """Set the teachers' mean probabilities on Docs that have entities, mixed with any gold."""
    for batch in minibatch(docs, 2048):
        batch.sort(key=len)  # a transformer pads each batch to its longest text
        totals: list[dict[Fact, float]] = [defaultdict(float) for _ in batch]
        for teacher in teachers:
            for total, doc in zip(totals, _predict(teacher, batch), strict=True):
                for rel in get_relations(doc):
                    total[_fact(rel)] += rel.score / len(teachers)
        for doc, total in zip(batch, totals, strict=True):
            coverage = get_coverage(doc)
            for head, label, tail in total:
                total[head, label, tail] *= 1 - GOLD_SHARE * coverage.covers(head, tail)
            for rel in get_relations(doc):
                total[_fact(rel)] += GOLD_SHARE * rel.score
            spans = {offsets(span): span for span in _entities(doc)}
            relations = (
                Relation(spans[head], label, spans[tail], min(score, 1.0))
                for (head, label, tail), score in total.items()
                if head in spans and tail in spans
            )
            set_relations(doc, relations)
            yield doc


def swapped(docs: Sequence[Doc], copies: int, rng: random.Random) -> Iterator[Doc]:
    """Unlabelled copies of Docs, with half of their entities replaced by others of the type."""
    by_type = defaultdict(list)
    for doc in docs:
        for entity in doc.ents:
            by_type[entity.label].append(entity)
    for doc in (doc for _ in range(copies) for doc in docs if doc.ents):
        ents = doc.ents
        chosen = set(rng.sample(range(len(ents)), (len(ents) + 1) // 2))
        pieces, at = [], 0
        for number, entity in enumerate(ents):
            other = rng.choice(by_type[entity.label]) if number in chosen else entity
            pieces += [(doc[at : entity.start], None), (other, entity)]
            at = entity.end
        yield _joined(doc, [*pieces, (doc[at:], None)])


def noun_pairs(doc: Doc, rng: random.Random) -> Iterator[Doc]:
    """For a corpus like SemEval: the words around one pair of nearby nouns in each sentence."""
    for sentence in doc.sents:
        tags = pairwise([*(token.pos_ for token in sentence), ""])
        nouns = [i for i, (tag, after) in enumerate(tags, sentence.start) if tag == "NOUN" != after]
        pairs = [(a, b) for n, a in enumerate(nouns) for b in nouns[n + 1 : n + 3]]
        if pairs := [(a, b) for a, b in pairs if b - a <= NOUN_DISTANCE]:
            a, b = rng.choice(pairs)
            start, end = (
                max(a - NOUN_MARGIN, sentence.start),
                min(b + 1 + NOUN_MARGIN, sentence.end),
            )
            one, other = (Span(doc, i, i + 1, UNTYPED) for i in (a, b))
            between = (doc[start:a], None), (one, one), (doc[a + 1 : b], None), (other, other)
            yield _joined(doc, [*between, (doc[b + 1 : end], None)])


def _joined(doc: Doc, pieces: Sequence[tuple[Span, Span | None]]) -> Doc:
    """A Doc of these words. A piece with an entity beside it takes that entity's place and type."""
    words: list[str] = []
    spaces, tags, starts, entities = [], [], [], []
    for piece, entity in pieces:
        if entity is not None:
            entities.append((len(words), len(words) + len(piece), entity.label))
        for token in piece:
            last = entity[-1] if entity is not None and token.i == piece.end - 1 else token
            words.append(token.text)
            spaces.append(bool(last.whitespace_))
            tags.append(token.pos_)
            first = entity[0] if entity is not None and token.i == piece.start else token
            starts.append(len(words) == 1 or (first.doc is doc and bool(first.is_sent_start)))
    joined = Doc(doc.vocab, words, spaces, pos=tags, sent_starts=starts)
    joined.set_ents([Span(joined, *entity) for entity in entities])
    return joined


def _entities(doc: Doc) -> Iterable[Span]:
    return doc.spans.get(SPANS_KEY, doc.ents)


def _fact(rel: Relation) -> Fact:
    return offsets(rel.head), rel.label, offsets(rel.tail)


def _predict(teacher: Language, docs: Sequence[Doc]) -> Iterator[Doc]:
    extractor = extractor_of(teacher)
    copies = (unannotated(doc, entities=True, vocab=teacher.vocab) for doc in docs)
    prepared = teacher.pipe(copies, disable=[*entity_finders(teacher), extractor.name])
    for batch in minibatch(prepared, teacher.batch_size):
        extractor.set_annotations(batch, extractor.predict(batch, floor=FLOOR))
        yield from batch
