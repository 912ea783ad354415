"""Precision, recall and F1 of relations, matched by character offsets."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from spacy import registry
from spacy.cli.evaluate import print_prf_per_type
from spacy.scorer import PRFScore
from spacy.training import Example
from wasabi import msg

from ..relations import Offsets, Relation, get_coverage, get_relations, offsets

Key = tuple[Offsets, str, Offsets]


class Comparison(NamedTuple):
    """An annotated Doc's gold relations, and the predictions that its annotation can judge."""

    gold: dict[Key, Relation]
    predicted: dict[Key, Relation]


def compare(examples: Iterable[Example], symmetric: Collection[str] = ()) -> Iterator[Comparison]:
    def key(rel: Relation) -> Key:
        found = offsets(rel.head), rel.label, offsets(rel.tail)
        return _undirected(found) if rel.label in symmetric else found

    for example in examples:
        coverage = get_coverage(example.reference)
        if coverage:
            predicted = {key(rel): rel for rel in get_relations(example.predicted)}
            gold = {key(rel): rel for rel in get_relations(example.reference)}
            judged = {k: r for k, r in predicted.items() if k in gold or coverage.rules_out(*k)}
            yield Comparison(gold, judged)


def score_relations(
    examples: Iterable[Example], *, symmetric: Collection[str] = (), **_: Any
) -> dict[str, Any]:
    scores = summarise([(c.gold.keys(), c.predicted.keys()) for c in compare(examples, symmetric)])
    if scores["rel_per_type"] and _in_spacy_evaluate():
        micro = {key: scores[f"rel_micro_{key}"] for key in "prf"}
        print_prf_per_type(msg, {**scores["rel_per_type"], "Micro": micro}, "Relations", "label")
    return scores


def _in_spacy_evaluate() -> bool:
    """That command prints a fixed list of spaCy's own scores, and has no hook for a plugin's."""
    program, *arguments = sys.argv or [""]
    is_spacy = "spacy" in (Path(program).stem, Path(program).parent.name)
    return is_spacy and (
        arguments[:1] == ["evaluate"] or arguments[:2] == ["benchmark", "accuracy"]
    )


def summarise(docs: Collection[tuple[Iterable[Key], Iterable[Key]]]) -> dict[str, Any]:
    """Score each Doc's gold and predicted keys. Every gold relation counts, candidate or not.

    The macro-F1 is SemEval's official score: the mean over the gold's labels, with direction.
    """
    directed = _count(docs, lambda key: key)
    micro = sum(directed.values(), PRFScore())
    scores = {
        "rel_micro_p": micro.precision,
        "rel_micro_r": micro.recall,
        "rel_micro_f": micro.fscore,
        "rel_macro_f": _macro(directed),
        "rel_macro_f_undirected": _macro(_count(docs, _undirected)),
        "rel_per_type": {
            label: {**score.to_dict(), "support": score.tp + score.fn}
            for label, score in sorted(directed.items())
        },
    }
    return scores if docs else dict.fromkeys(scores)


@registry.scorers("attncnn.relation_scorer.v1")
def make_relation_scorer() -> Callable[..., dict[str, Any]]:
    return score_relations


def _undirected(key: Key) -> Key:
    return min(key[0], key[2]), key[1], max(key[0], key[2])


def _count(
    docs: Iterable[tuple[Iterable[Key], Iterable[Key]]], view: Callable[[Key], Key]
) -> dict[str, PRFScore]:
    counts: dict[str, PRFScore] = defaultdict(PRFScore)
    for doc in docs:
        gold, predicted = (set(map(view, keys)) for keys in doc)
        for key in gold | predicted:
            count = counts[key[1]]
            count.tp += key in gold and key in predicted
            count.fp += key not in gold
            count.fn += key not in predicted
    return counts


def _macro(counts: dict[str, PRFScore]) -> float:
    return fmean([count.fscore for count in counts.values() if count.tp + count.fn] or [0.0])
