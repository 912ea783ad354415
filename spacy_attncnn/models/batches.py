"""What the relation component gives its model, and takes back. docs/extending.md describes it.

Any Thinc model that turns a `Batch` into `Scores`, or into plain logits, can be its `model`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from .tokens import Tokens


class Candidates(NamedTuple):
    """The entities of some Docs, and the pairs to score. Tokens count through all the Docs."""

    spans: np.ndarray
    """(entities, 2) start and end token, sorted"""
    labels: np.ndarray
    """(entities,) the StringStore id of each entity's type, viewed as int64"""
    bounds: np.ndarray
    """(entities, 2) the tokens that may be read around each entity, such as its sentence"""
    pairs: np.ndarray
    """(pairs, 2) entity numbers, the lower one first, sorted"""

    def span_pairs(self, docs: Sequence[Doc]) -> Iterator[tuple[Span, Span]]:
        """The pairs as Spans of the Docs that they were found in."""
        tokens = Tokens.of(docs)
        numbers = tokens.doc_of(self.spans[:, 0])
        extents = (self.spans - tokens.bounds[numbers, None]).tolist()
        rows = zip(numbers.tolist(), extents, tokens.strings(self.labels), strict=True)
        entities = [Span(docs[number], *extent, label) for number, extent, label in rows]
        return ((entities[one], entities[other]) for one, other in self.pairs.tolist())


@dataclass
class Batch:
    """Docs, and the pairs in them that have types which some label fits."""

    tokens: Tokens
    candidates: Candidates
    types: np.ndarray
    """(entities,) each entity's type as a number below `type_count`; 0 is an unknown type"""
    type_count: int
    passes: int = 1
    """in training, how many times the model may score each pair, each time with new dropout"""
    options: dict[str, Any] = field(default_factory=dict)
    """settings for the model: `entity_dropout` in training, and those of `initialize`"""

    @property
    def docs(self) -> Sequence[Doc]:
        return self.tokens.docs

    def span_pairs(self) -> Iterator[tuple[Span, Span]]:
        return self.candidates.span_pairs(self.tokens)


class AttentionWeights(NamedTuple):
    """Each pair's attention, as runs of two flat arrays, which the pairs of a sentence share."""

    tokens: np.ndarray
    """the tokens that were read, by their number in the batch"""
    weights: np.ndarray
    runs: np.ndarray
    """(pairs, 4) how many tokens were read, where they start in `tokens`, and where the first
    and the second entity's weights start in `weights`"""


class Scores(NamedTuple):
    logits: Any
    """(pairs, classes), or pass after pass as (passes * pairs, classes). Class 0 is no relation.
    Label i has class 2i + 1 if its head comes first in the text, and else 2i + 2."""
    attention: AttentionWeights | None = None
