"""Line gold relations up with candidate pairs. What cannot be aligned is unknown, not negative."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..models.batches import Candidates
from ..models.tokens import Tokens
from ..relations import UNTYPED, Offsets, get_annotation, offsets
from .scheme import Scheme


class Fact(NamedTuple):
    pair: int
    label: str
    head_first: bool
    score: float


class Targets(NamedTuple):
    """What the model should give, as (pairs, classes)."""

    probabilities: np.ndarray
    known: np.ndarray
    """whether the annotation says anything about that class of that pair"""


class Gold(NamedTuple):
    known: np.ndarray
    """(pairs,) whether the pair is annotated"""
    facts: list[Fact]
    labels: set[str]
    """of all gold relations, also those that no candidate reaches"""
    partial: dict[frozenset[str], list[int]]
    """the pairs that were annotated for some labels only, under those labels"""

    def teach(self, scheme: Scheme, candidates: Candidates, types: Sequence[str]) -> Scheme:
        """Extend a scheme with what this gold shows. `types` names each entity's type."""
        types = list(map(scheme.spellings(types).__getitem__, types))
        signatures, pairs, certain = set(), candidates.pairs.tolist(), set()
        for pair, label, head_first, score in self.facts:
            head, tail = pairs[pair] if head_first else pairs[pair][::-1]
            signatures.add((types[head], label, types[tail]))
            if score > 0.5:
                certain.add((pair, label, head_first or label in scheme.symmetric))
        # A softmax gives a pair one label. It cannot learn two, nor each label from its own corpus.
        several = len(certain) > len({pair for pair, _, _ in certain})
        return scheme.extended(
            labels=self.labels,
            types=types,
            signatures=signatures,
            multi_label=several or bool(self.partial),
        )

    @property
    def has_negatives(self) -> bool:
        """Whether any annotated pair is more likely than not to have no relation."""
        return self.known.sum() > len({fact.pair for fact in self.facts if fact.score > 0.5})

    def targets(self, scheme: Scheme) -> Targets:
        """A gold score below 1, as from a teacher, is a soft target."""
        probabilities = np.zeros((len(self.known), scheme.sizes["classes"]), np.float32)
        known = np.repeat(self.known[:, None], probabilities.shape[1], 1)
        for labels, pairs in self.partial.items():
            known[pairs, 1:] &= np.repeat([label in labels for label in scheme.labels], 2)
        for pair, label, head_first, score in self.facts:
            if label in scheme.labels:
                at = pair, scheme.class_of(label, head_first=head_first)
                # A symmetric label may be given both ways. Under a softmax, the two add up.
                old = probabilities[at]
                probabilities[at] = max(old, score) if scheme.multi_label else min(old + score, 1)
                known[at] = True
        probabilities[:, 0] = (1 - probabilities.sum(1)).clip(min=0)
        return Targets(probabilities, known)


def align_gold(examples: Sequence[Example], tokens: Tokens, candidates: Candidates) -> Gold:
    characters = [(start, end) for start, end in tokens.characters(candidates.spans).tolist()]
    pairs = candidates.pairs.tolist()
    firsts = candidates.spans[candidates.pairs[:, 0], 0].searchsorted(tokens.bounds).tolist()
    gold = Gold(np.zeros(len(pairs), bool), [], set(), {})
    for example, start, end in zip(examples, firsts, firsts[1:], strict=False):
        coverage, facts = get_annotation(example.reference)
        related: dict[tuple[Offsets, Offsets], list[tuple[str, bool, float]]] = {}
        for head, label, tail, score in facts:
            key = min(head, tail), max(head, tail)
            related.setdefault(key, []).append((label, head < tail, score))
            gold.labels.add(label)
        found = {characters[entity] for pair in pairs[start:end] for entity in pair}
        blurred = _blurred(found, {entity for pair in related for entity in pair})
        for pair in range(start, end):
            one, other = characters[pairs[pair][0]], characters[pairs[pair][1]]
            if one not in blurred and other not in blurred and coverage.covers(one, other):
                gold.known[pair] = True
                gold.facts.extend(Fact(pair, *fact) for fact in related.get((one, other), ()))
                if coverage.partial and (labels := coverage.labels_at(one)) is not None:
                    gold.partial.setdefault(labels, []).append(pair)
    return gold


def _blurred(found: set[Offsets], gold: set[Offsets]) -> set[Offsets]:
    """The entities that overlap a related gold entity that was not found as it is."""
    missed = {i for start, end in gold - found for i in range(start, end)}
    return {span for span in found - gold if missed and not missed.isdisjoint(range(*span))}


def type_names(tokens: Tokens, candidates: Candidates) -> list[str]:
    return [name or UNTYPED for name in tokens.strings(candidates.labels)]


def with_entities(example: Example) -> Doc:
    """The Doc to learn from. Where no entities are set yet, as beside an `ner`, use the gold."""
    doc, gold = example.predicted, example.reference
    needs_ents = not doc.has_annotation("ENT_IOB")
    needs_spans = [key for key in gold.spans if key not in doc.spans]
    if needs_ents or needs_spans:
        doc = doc.copy()
        copy_entities(gold, doc, ents=needs_ents, spans=needs_spans)
    return doc


def copy_entities(gold: Doc, doc: Doc, *, ents: bool, spans: Sequence[str]) -> None:
    """Copy entities to a Doc of the same text, as far as its tokens allow."""

    def moved(source: Sequence[Span]) -> list[Span]:
        copies = (doc.char_span(*offsets(span), span.label_) for span in source)
        return [span for span in copies if span is not None]

    if ents:
        doc.set_ents(moved(gold.ents))
    for key in spans:
        doc.spans[key] = moved(list(gold.spans[key]))
