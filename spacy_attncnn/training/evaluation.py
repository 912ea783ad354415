"""Run a trained pipeline on a corpus: its scores, its errors and its best threshold."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.scorer import PRFScore, get_ner_prf
from spacy.tokens import Doc
from spacy.training import Example

from ..errors import InputError
from ..pipeline.checks import unlearnt_labels
from ..pipeline.loading import extractor_of, extractors_of, pipe_with_entities
from ..pipeline.scoring import Comparison, Key, compare, summarise
from ..relations import E2_FIRST_KEY, ID_KEY, Relation, get_coverage, offsets
from .corpus import any_tagger, as_in_use

THRESHOLDS = [step / 20 for step in range(1, 20)]


class Mistake(NamedTuple):
    """A pair whose gold and predicted relations differ. One of them may be missing."""

    doc_id: str
    gold: Relation | None
    predicted: Relation | None

    @property
    def relation(self) -> Relation:
        relation = self.predicted or self.gold
        assert relation is not None
        return relation

    def to_json(self) -> dict[str, Any]:
        def describe(rel: Relation | None) -> dict[str, Any] | None:
            return (
                {"head": rel.head.text, "label": rel.label, "tail": rel.tail.text} if rel else None
            )

        rel = self.relation
        start, end = min(rel.head.start, rel.tail.start), max(rel.head.end, rel.tail.end)
        return {
            "doc_id": self.doc_id,
            "gold": describe(self.gold),
            "predicted": describe(self.predicted),
            "score": self.predicted and self.predicted.score,
            "text": rel.head.doc[max(start - 10, 0) : end + 10].text,
        }


@dataclass
class Evaluation:
    """`comparisons` hold predictions below the threshold too, so one run serves every threshold."""

    examples: list[Example]
    comparisons: list[Comparison]
    threshold: float

    def passed(self, threshold: float) -> Iterator[Comparison]:
        for gold, predicted in self.comparisons:
            yield Comparison(gold, {k: r for k, r in predicted.items() if r.score >= threshold})

    def scores(self) -> dict[str, Any]:
        return summarise(list(self.passed(self.threshold)))

    def entity_f(self) -> float | None:
        return get_ner_prf(self.examples)["ents_f"]

    def curve(self) -> dict[float, PRFScore]:
        total = sum(len(gold) for gold, _ in self.comparisons)
        found = [(r.score, k in gold) for gold, rels in self.comparisons for k, r in rels.items()]
        curve = {}
        for threshold in THRESHOLDS:
            hits = [right for score, right in found if score >= threshold]
            curve[threshold] = PRFScore(tp=sum(hits), fp=hits.count(False), fn=total - sum(hits))
        return curve

    def best_threshold(self) -> float:
        curve = self.curve()
        if not any(score.tp for score in curve.values()):
            raise InputError(
                "The pipeline finds no gold relation at any threshold, so none is best. See what "
                "it misses with `attncnn evaluate`."
            )
        return max(curve, key=lambda t: (curve[t].fscore, -abs(t - self.threshold)))

    def mistakes(self) -> list[Mistake]:
        """The most confident false predictions first, then the misses."""
        mistakes = []
        for doc_id, (gold, predicted) in zip(self._ids(), self.passed(self.threshold), strict=True):
            missed: dict[frozenset, list[Relation]] = {}
            for key in sorted(gold.keys() - predicted.keys()):
                missed.setdefault(_pair(key), []).append(gold[key])
            for key in sorted(predicted.keys() - gold.keys()):
                rivals = missed.get(_pair(key))
                mistakes.append(Mistake(doc_id, rivals.pop() if rivals else None, predicted[key]))
            mistakes += [Mistake(doc_id, rel, None) for rels in missed.values() for rel in rels]
        return sorted(mistakes, key=lambda m: -m.predicted.score if m.predicted else 0)

    def semeval_answers(self) -> str:
        """The answer file that SemEval's official scorer takes."""
        lines = []
        results = zip(self._ids(), self.examples, self.passed(self.threshold), strict=True)
        for doc_id, example, (_, predicted) in results:
            if len(get_coverage(example.reference).pairs) != 1:
                raise InputError(f"SemEval answers need one marked pair a text, unlike {doc_id}.")
            answer = "Other"
            if rel := max(predicted.values(), key=lambda r: r.score, default=None):
                e2_first = example.reference.user_data.get(E2_FIRST_KEY, False)
                head_is_e1 = (offsets(rel.head) < offsets(rel.tail)) != e2_first
                answer = rel.label + ("(e1,e2)" if head_is_e1 else "(e2,e1)")
            lines.append(f"{doc_id}\t{answer}\n")
        return "".join(lines)

    def _ids(self) -> list[str]:
        return [eg.reference.user_data.get(ID_KEY, str(n)) for n, eg in enumerate(self.examples, 1)]


def evaluate(nlp: Language, golds: Sequence[Doc], *, end_to_end: bool = False) -> Evaluation:
    """With the gold's entities, or `end_to_end` from the raw text."""
    golds = [gold for gold in golds if get_coverage(gold)]
    if not golds:
        raise InputError("No Doc has relation annotations. Make the data with `attncnn convert`.")
    extractor = extractor_of(nlp)
    threshold = extractor.threshold
    extractor.threshold = min(threshold, THRESHOLDS[0])
    try:
        if end_to_end:
            docs = nlp.pipe(gold.text for gold in golds)
        else:
            inputs = as_in_use(nlp, golds, entities=True, tagged=any_tagger(nlp, nlp.pipe_names))
            docs = pipe_with_entities(nlp, inputs)
        examples = list(map(Example, docs, golds))
    finally:
        extractor.threshold = threshold
    comparisons = list(compare(examples, extractor.symmetric))
    labels = {label for component in extractors_of(nlp) for label in component.labels}
    gold_labels = (label for gold, _ in comparisons for _, label, _ in gold)
    for message in unlearnt_labels(gold_labels, labels):
        warnings.warn(message, stacklevel=1)
    return Evaluation(examples, comparisons, threshold)


def _pair(key: Key) -> frozenset:
    return frozenset((key[0], key[2]))
