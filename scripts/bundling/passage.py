"""A text with what is known of its facts, and the same as arrays over its candidate mentions."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from spacy_attncnn.mentions.finding import NAME, PRONOUN
from spacy_attncnn.models.tokens import Tokens
from spacy_attncnn.pipeline.candidates import DEFAULT_DISTANCE, NearbyPairs

from .labels import HIDES, IMPLIES, LABELS, NUMBER, SYMMETRIC, TURNED, TYPES, may_join
from .texts import Offsets

Fact = tuple[Offsets, str, Offsets]
UNKNOWN = -1
LONGEST = 100
"""Tokens. What is longer is a list or a table."""
CANDIDATES = NearbyPairs(True, DEFAULT_DISTANCE, mentions=True)


@dataclass
class Passage:
    text: str
    facts: list[Fact] = field(default_factory=list)
    covered: Collection[str] = ()
    """the labels that no other pair has"""
    absent: list[Fact] = field(default_factory=list)
    """what else is known not to hold"""
    unsure: list[Fact] = field(default_factory=list)
    has_pronouns: bool = False
    """whether `covered` holds for the pairs of pronouns too"""
    has_descriptions: bool = False
    """and for those of "the company" and its kind"""


class Sentence(NamedTuple):
    text: str
    table: np.ndarray
    """(tokens, attributes) as in `Tokens`"""
    spelling: np.ndarray
    characters: np.ndarray
    """(mentions, 2) start and end character"""
    spans: np.ndarray
    """(mentions, 2) start and end token"""
    types: np.ndarray
    """(mentions,) numbers into TYPES"""
    gold: np.ndarray | None
    """(head, tail, label) 1, 0 or UNKNOWN; None if all is unknown"""

    @property
    def fits(self) -> np.ndarray:
        """(head, tail, label) whether the types allow it."""
        others = ~np.eye(len(self.types), dtype=bool)
        return may_join()[np.ix_(self.types, self.types)] & others[..., None]


def align(passage: Passage, doc: Doc) -> Sentence | None:
    """None for a text with nothing to learn from."""
    tokens = Tokens([doc])
    spans, ids, _, _ = CANDIDATES(tokens)
    if len(spans) < 2 or len(doc) > LONGEST:
        return None
    names = np.array(tokens.strings(ids))
    characters = tokens.characters(spans)
    is_annotated = passage.facts or passage.covered or passage.absent
    gold = _gold(passage, names, spans, characters) if is_annotated else None
    types = np.searchsorted(TYPES, names)
    sentence = Sentence(doc.text, tokens.table, tokens.spelling, characters, spans, types, gold)
    return sentence if sentence.fits.any() else None


def _gold(
    passage: Passage, names: np.ndarray, spans: np.ndarray, characters: np.ndarray
) -> np.ndarray:
    gold = np.full((len(spans), len(spans), len(LABELS)), UNKNOWN, np.int8)
    is_word = spans[:, 1] - spans[:, 0] == 1
    has_kind = np.where(is_word, passage.has_pronouns, passage.has_descriptions)
    annotated = np.flatnonzero((names != PRONOUN) | has_kind)
    gold[np.ix_(annotated, annotated, _numbers(passage.covered))] = 0

    def touching(mention: Offsets) -> list[int]:
        """The candidates that overlap a mention, the one that best stands for it first."""
        shared = np.minimum(characters[:, 1], mention[1]) - np.maximum(characters[:, 0], mention[0])
        return sorted(np.flatnonzero(shared > 0), key=lambda i: (names[i] == NAME, -shared[i]))

    def mark(facts: Iterable[Fact], value: int, most: int | None = None) -> None:
        for head, label, tail in facts:
            for one, other in product(touching(head)[:most], touching(tail)[:most]):
                gold[one, other, NUMBER[label]] = value
                if label in SYMMETRIC:
                    gold[other, one, NUMBER[label]] = value

    mark(passage.absent, 0)
    mark([*passage.unsure, *_hidden(passage.facts)], UNKNOWN)
    # A name that the NER cut in two gives its fact once.
    mark([*passage.facts, *implied(passage.facts)], 1, most=1)
    for label, general in IMPLIES.items():
        own, wider = gold[..., NUMBER[label]], gold[..., NUMBER[general]]
        own[(own == UNKNOWN) & ((wider.T if label in TURNED else wider) == 0)] = 0
    return gold


def _numbers(labels: Iterable[str]) -> np.ndarray:
    return np.array([NUMBER[label] for label in labels], int)


def implied(facts: Iterable[Fact]) -> Iterator[Fact]:
    for head, label, tail in facts:
        if label in IMPLIES:
            yield (tail, IMPLIES[label], head) if label in TURNED else (head, IMPLIES[label], tail)


def _hidden(facts: Iterable[Fact]) -> Iterator[Fact]:
    """What a prediction would leave out anyway, so that its absence says nothing."""
    for head, label, tail in facts:
        for one, other in HIDES:
            if one == label and IMPLIES.get(label) != other:
                yield head, other, tail
