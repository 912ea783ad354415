"""Have teachers label text, with their probabilities as soft targets for a student."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..batching import batched
from ..models.shim import get_shim
from ..models.token_features import TokenEntityType
from ..pipeline.loading import entity_finders, extractor_of
from ..relations import (
    SPANS_KEY,
    Offsets,
    Relation,
    get_annotation,
    get_coverage,
    offsets,
    set_relations,
)
from .corpus import unannotated, uses_span_group

FLOOR = 0.002
"""Probabilities below this are not stored."""
GOLD_SHARE = 0.5
"""Of the target for an annotated pair. The teachers give the rest."""
TOKENS_PER_BATCH = 65_536

Fact = tuple[Offsets, str, Offsets]


def teach(docs: Iterable[Doc], teachers: Sequence[Language]) -> Iterator[Doc]:
    """Set the teachers' mean probabilities on Docs that have entities, mixed with any gold."""
    symmetric = {label for teacher in teachers for label in extractor_of(teacher).symmetric}

    def facts(doc: Doc) -> Iterator[tuple[Fact, float]]:
        """A symmetric label takes the first entity as head, as a teacher gives it."""
        for head, label, tail, score in get_annotation(doc)[1]:
            turned = label in symmetric and tail < head
            yield (tail, label, head) if turned else (head, label, tail), score

    for batch in batched(docs, len, most=4096, total=TOKENS_PER_BATCH):
        totals: list[dict[Fact, float]] = [defaultdict(float) for _ in batch]
        for teacher in teachers:
            for total, doc in zip(totals, _predict(teacher, batch), strict=True):
                for fact, score in facts(doc):
                    total[fact] += score / len(teachers)
        for doc, total in zip(batch, totals, strict=True):
            coverage = get_coverage(doc)
            for head, label, tail in total:
                total[head, label, tail] *= 1 - GOLD_SHARE * coverage.rules_out(head, label, tail)
            for fact, score in dict(facts(doc)).items():
                # Teachers that lack the label, or never score the pair, have no say in it.
                share = GOLD_SHARE if fact in total else 1
                total[fact] += share * score
            spans = {offsets(span): span for span in _entities(doc)}
            relations = (
                Relation(spans[head], label, spans[tail], min(score, 1.0))
                for (head, label, tail), score in total.items()
                if head in spans and tail in spans
            )
            set_relations(doc, relations)
            yield doc


def reads_other_entities(teacher: Language) -> bool:
    """Whether a teacher's scores for a pair depend on which other words are entities."""
    parts = get_shim(extractor_of(teacher).model).network.modules()
    return any(isinstance(part, TokenEntityType) for part in parts)


def _entities(doc: Doc) -> Iterable[Span]:
    return doc.spans.get(SPANS_KEY, doc.ents)


def _predict(teacher: Language, docs: Sequence[Doc]) -> list[Doc]:
    extractor = extractor_of(teacher)
    copies = [unannotated(doc, entities=True, vocab=teacher.vocab) for doc in docs]
    if uses_span_group(teacher):
        for copy in copies:
            copy.spans[SPANS_KEY] = list(_entities(copy))
    copies = list(teacher.pipe(copies, disable=[*entity_finders(teacher), extractor.name]))
    extractor.set_annotations(copies, extractor.predict(copies), floor=FLOOR)
    return copies
