"""Score predictions from raw text. A mention matches a gold one that it overlaps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_attncnn import get_relations
from spacy_attncnn.relations import offsets

from . import redocred
from .labels import SYMMETRIC
from .passage import Fact, Passage, implied
from .texts import overlap

Scores = dict[str, PRFScore]


def predicted(doc: Doc) -> dict[Fact, float]:
    return {(offsets(r.head), r.label, offsets(r.tail)): r.score for r in get_relations(doc)}


def same(one: Fact, other: Fact) -> bool:
    (head, label, tail), (other_head, other_label, other_tail) = one, other
    return label == other_label and (
        (overlap(head, other_head) and overlap(tail, other_tail))
        or (label in SYMMETRIC and overlap(head, other_tail) and overlap(tail, other_head))
    )


def verdict(fact: Fact, passage: Passage) -> bool | None:
    """Whether a prediction is right, or None if the passage's annotation cannot tell."""
    if any(same(fact, gold) for gold in (*passage.facts, *implied(passage.facts))):
        return True
    is_unsure = any(same(fact, gold) for gold in passage.unsure)
    return None if is_unsure or fact[1] not in passage.covered else False


def by_label(passages: Iterable[Passage], docs: Iterable[Doc]) -> Scores:
    """For passages that are annotated as assets/bundled/README.md says."""
    scores: Scores = defaultdict(PRFScore)
    for passage, doc in zip(passages, docs, strict=True):
        facts = predicted(doc)
        for fact in facts:
            scores[fact[1]].fp += verdict(fact, passage) is False
        for gold in passage.facts:
            is_found = any(same(fact, gold) for fact in facts)
            scores[gold[1]] += PRFScore(tp=is_found, fn=not is_found)
    return scores


def silence(passages: Iterable[Passage], docs: Iterable[Doc]) -> float:
    """The share of the passages without a fact that get none."""
    quiet = [not get_relations(d) for p, d in zip(passages, docs, strict=True) if not p.facts]
    return sum(quiet) / len(quiet)


def knowledgenet(passages: Iterable[Passage], docs: Iterable[Doc]) -> tuple[float, float, float]:
    """Precision, recall and F1 on the properties that each passage is annotated for.

    The corpus has no exact label for a sports team, a subsidiary or an acquisition, so those count
    as the general label that they imply. A chief executive counts as an employee too.
    """
    right = given = found = wanted = 0
    for passage, doc in zip(passages, docs, strict=True):
        facts = {f for f in (*predicted(doc), *implied(predicted(doc))) if f[1] in passage.covered}
        gold = [fact for fact in passage.facts if fact[1] in passage.covered]
        right += sum(any(same(fact, other) for other in gold) for fact in facts)
        found += sum(any(same(fact, other) for fact in facts) for other in gold)
        given, wanted = given + len(facts), wanted + len(gold)
    precision, recall = right / max(given, 1), found / wanted
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def redocred_texts(data: Path, split: str) -> Iterator[tuple[str, list[Fact]]]:
    """Each document, and a fact for each two mentions in a sentence whose entities are related."""
    for item in redocred.documents(data, split):
        text, _, pairs = redocred.read_document(item)
        labels = redocred.LABELS
        yield text, [(h, labels[p], t) for (h, t), own in pairs.items() for p in own if p in labels]


def redocred_scores(
    golds: Iterable[list[Fact]], docs: Iterable[Doc], labels: Collection[str]
) -> Scores:
    """Each prediction may match one gold fact. A symmetric fact counts once."""
    scores: Scores = defaultdict(PRFScore)
    for gold, doc in zip(golds, docs, strict=True):
        once = {(min(h, t), r, max(h, t)) if r in SYMMETRIC else (h, r, t) for h, r, t in gold}
        missed = sorted(fact for fact in once if fact[1] in labels)
        for fact in predicted(doc):
            if fact[1] in labels:
                hit = next((other for other in missed if same(fact, other)), None)
                missed = [other for other in missed if other is not hit]
                scores[fact[1]] += PRFScore(tp=bool(hit), fp=not hit)
        for _, label, _ in missed:
            scores[label].fn += 1
    return scores
