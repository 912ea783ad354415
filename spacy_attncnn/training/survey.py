"""What is in a corpus, what training would miss, and which settings fit it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from math import ceil

import spacy
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc
from spacy.util import get_lang_class

from ..errors import needs_language
from ..models.tokens import Tokens
from ..pipeline.candidates import DEFAULT_DISTANCE, NearbyPairs, Suggester
from ..pipeline.custom import suggest
from ..relations import SPANS_KEY, Relation, get_annotation, get_relations, offsets
from .config import STEPS, Choices
from .corpus import as_in_use, unannotated

RARE = 0.02
"""A kind of relation below this share of the corpus does not change the settings."""
EPOCHS = 35
SAMPLE = 200
"""Texts to try a pipeline's NER on."""


@dataclass
class Survey:
    docs: int = 0
    words: int = 0
    unannotated: int = 0
    partly_annotated: int = 0
    without_relations: int = 0
    candidates: int = 0
    negatives: int = 0
    """candidate pairs that are annotated as having no relation"""
    some_labels: int = 0
    """texts that were annotated for some labels only"""
    longest_entity: int = 1
    entity_types: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    type_pairs: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    mirrored: Counter[str] = field(default_factory=Counter)
    """relations that are annotated in the other direction too"""
    distances: list[int] = field(default_factory=list)
    """tokens between head and tail"""
    unreachable: dict[str, list[Relation]] = field(default_factory=dict)
    """by cause, which is a key of `remedies`"""

    @property
    def symmetric(self) -> list[str]:
        return sorted(label for label, n in self.mirrored.items() if n >= 0.9 * self.labels[label])

    def remedies(self) -> dict[str, str]:
        def farthest(cause: str) -> int:
            return max(map(distance, self.unreachable.get(cause, [])), default=0)

        return {
            "entity": f'an entity is not in doc.ents: set spans_key = "{SPANS_KEY}"',
            "sentence": 'in different sentences: set @misc = "attncnn.window_pairs.v1" and '
            f"max_distance = {max(self.distances, default=0)}",
            "distance": f"too far apart: set max_distance = {farthest('distance')}",
            "other": "ruled out by the candidates' type_pairs or function: widen those",
        }

    def fit(self, choices: Choices) -> Choices:
        """The same choices, with candidates, symmetry and training length to suit the corpus."""
        common = {
            c for c, rels in self.unreachable.items() if len(rels) > RARE * len(self.distances)
        }
        distances = sorted(self.distances)
        reach = max(10, ceil(distances[int(0.99 * len(distances))] / 10) * 10)
        batch_words = min(choices.batch_words, max(100, self.words // 60))
        steps = EPOCHS * self.words // batch_words // (7 if choices.preset == "transformer" else 1)
        own_entities = choices.entities in ("gold", "train")  # another NER sets only doc.ents
        most = 3 * STEPS[choices.preset]
        return replace(
            choices,
            same_sentence="sentence" not in common,
            max_distance=reach if "sentence" in common else max(reach, DEFAULT_DISTANCE),
            spans_key=SPANS_KEY if "entity" in common and own_entities else None,
            longest_entity=self.longest_entity,
            symmetric=sorted({*choices.symmetric, *self.symmetric}),
            batch_words=batch_words,
            steps=choices.steps or min(max(round(steps, -2), 1000), most),
        )


def distance(rel: Relation) -> int:
    return max(0, rel.head.start - rel.tail.end, rel.tail.start - rel.head.end)


def survey_corpus(golds: Sequence[Doc], lang: str, suggester: Suggester | None = None) -> Survey:
    """Count in the tokens and sentences that a pipeline of this language would make."""
    suggester = suggester or NearbyPairs(True, DEFAULT_DISTANCE)
    survey, sentencizer = Survey(docs=len(golds)), Sentencizer()
    for gold, doc in zip(golds, _retokenized(golds, lang), strict=True):
        sentencizer(doc).user_data.update(gold.user_data)
        (coverage, stored), relations = get_annotation(doc), get_relations(doc)
        survey.words += len(doc)
        survey.unannotated += not coverage
        survey.partly_annotated += bool(coverage) and not coverage.ranges
        survey.some_labels += bool(coverage.partial)
        survey.without_relations += bool(coverage) and not relations
        for span in doc.spans[SPANS_KEY]:
            survey.entity_types[span.label_] += 1
            survey.longest_entity = max(survey.longest_entity, len(span))
        spans, _, bounds, pairs = suggest(suggester, batch := Tokens([doc]))
        survey.candidates += len(pairs)
        extents = list(map(tuple, batch.characters(spans).tolist()))
        numbers = {(start, end): n for n, (start, end) in enumerate(spans.tolist())}
        reached = set(map(tuple, pairs.tolist()))
        facts = {(head, label, tail) for head, label, tail, _ in stored}
        related = {frozenset((head, tail)) for head, _, tail, score in stored if score > 0.5}
        for one, other in ((extents[i], extents[j]) for i, j in pairs.tolist()):
            survey.negatives += (
                coverage.covers(one, other) and frozenset((one, other)) not in related
            )
        for rel in relations:
            survey.labels[rel.label] += 1
            survey.type_pairs[rel.head.label_, rel.label, rel.tail.label_] += 1
            survey.mirrored[rel.label] += (offsets(rel.tail), rel.label, offsets(rel.head)) in facts
            survey.distances.append(distance(rel))
            first, second = sorted(numbers.get((s.start, s.end), -1) for s in (rel.head, rel.tail))
            if (first, second) in reached:
                continue
            if first < 0:
                cause = "entity"
            elif spans[second, 0] >= bounds[first, 1]:
                cause = "sentence"
            elif distance(rel) > getattr(suggester, "max_distance", len(doc)):
                cause = "distance"
            else:
                cause = "other"
            survey.unreachable.setdefault(cause, []).append(rel)
    return survey


def _retokenized(golds: Sequence[Doc], lang: str) -> list[Doc]:
    """A language without spaces takes its tokenizer from a tagger, so its corpus's tokens stay."""
    with needs_language(lang):
        if not get_lang_class(lang).Defaults.writing_system["has_letters"]:
            return [unannotated(gold, entities=True) for gold in golds]
        nlp = spacy.blank(lang)
    return as_in_use(nlp, golds, entities=True, tagged=True)


def found_share(nlp: Language, golds: Sequence[Doc]) -> tuple[int, int]:
    """Of a sample of gold relations: how many have both entities found by `nlp`, and how many."""
    related = [gold for gold in golds if get_relations(gold)]
    sample = related[:: ceil(len(related) / SAMPLE)]
    found = total = 0
    for gold, doc in zip(sample, nlp.pipe(gold.text for gold in sample), strict=True):
        entities = set(map(offsets, chain(doc.ents, *doc.spans.values())))
        for head, _, tail, _ in get_annotation(gold)[1]:
            found, total = found + ({head, tail} <= entities), total + 1
    return found, total


def shared_texts(one: Sequence[Doc], other: Sequence[Doc]) -> list[str]:
    """Texts in both corpora, whatever their spacing and letter case."""

    def key(doc: Doc) -> str:
        return "".join(doc.text.lower().split())

    seen = set(map(key, one))
    return [doc.text for doc in other if key(doc) in seen]
