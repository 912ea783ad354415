"""Give each label its own threshold on the dev sets, and leave out those that are often wrong."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from spacy.language import Language

from spacy_attncnn.models.shim import get_shim
from spacy_attncnn.pipeline.component import RelationExtractor

from . import checks, written
from .sources import LABELLED, Sources

THRESHOLDS = np.arange(0.5, 0.91, 0.05).round(2)
AIM, LEAST = 0.88, 0.7
"""A label takes the lowest threshold at which its precision reaches the aim, or else its most
precise one. A label that stays under the least is left out."""

Verdicts = dict[str, list[tuple[float, bool]]]


def verdicts(component: RelationExtractor, nlp: Language, sources: Sources) -> Verdicts:
    """For each label, the score of each dev prediction and whether it is right."""
    sets = [sources.dev(name) for name in ("knowledgenet", "redocred", *LABELLED)]
    found: Verdicts = defaultdict(list)
    for passages in *sets, list(written.plain("dev")):
        component.keep_unresolved = all(passage.has_pronouns for passage in passages)
        docs = component.pipe(nlp.pipe(passage.text for passage in passages))
        for passage, doc in zip(passages, docs, strict=True):
            for fact, score in checks.predicted(doc).items():
                if (is_right := checks.verdict(fact, passage)) is not None:
                    found[fact[1]].append((score, is_right))
    component.keep_unresolved = False
    return found


def precision(rows: list[tuple[float, bool]], threshold: float) -> tuple[float, int]:
    """And the number of rows that pass."""
    passed = [is_right for score, is_right in rows if score >= threshold]
    return sum(passed) / max(len(passed), 1), len(passed)


def thresholds(found: Verdicts) -> dict[str, float]:
    chosen = {}
    for label, rows in sorted(found.items()):
        precisions = np.minimum([precision(rows, t)[0] for t in THRESHOLDS], AIM)
        if precisions.max() >= LEAST:
            chosen[label] = THRESHOLDS[precisions.argmax()]
    return chosen


def keep(component: RelationExtractor, chosen: dict[str, float]) -> None:
    """Keep these labels, each with its bias moved so that its own threshold comes to lie at 0.5."""
    shim, scheme = get_shim(component.model), component.scheme
    labels = tuple(label for label in scheme.labels if label in chosen)
    component.scheme = replace(
        scheme,
        labels=labels,
        signatures=frozenset(s for s in scheme.signatures if s[1] in chosen),
        symmetric=scheme.symmetric.intersection(chosen),
        hides=frozenset(pair for pair in scheme.hides if set(pair) <= chosen.keys()),
    )
    weights, rows = shim.network.state_dict(), [0, *(1 + scheme.labels.index(x) for x in labels)]
    shifts = torch.tensor([0.5, *map(chosen.get, labels)], dtype=torch.float32).logit()
    weights["scorer.output.weight"] = weights["scorer.output.weight"][rows]
    weights["scorer.output.bias"] = weights["scorer.output.bias"][rows] - shifts
    shim.build(**shim.cfg | component.scheme.sizes).load_state_dict(weights)
