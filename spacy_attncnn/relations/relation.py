"""A Relation, and the attention behind it."""

from dataclasses import dataclass, field

import numpy as np
from spacy.tokens import Doc, Span

from . import record

Offsets = tuple[int, int]
"""The start and end character."""


class Attention:
    """What each entity of a relation attended to: a weight per token of `span`."""

    __slots__ = ("_doc", "_origin", "_stored", "_decoded", "__weakref__")

    def __init__(self, doc: Doc, origin: int, stored: record.Encoded) -> None:
        self._doc, self._origin, self._stored = doc, origin, stored
        self._decoded: tuple[Span, np.ndarray, np.ndarray] | None = None

    @property
    def span(self) -> Span:
        """The tokens that the model read."""
        return self._decode()[0]

    @property
    def head(self) -> np.ndarray:
        """The head's weights, which sum to 1."""
        return self._decode()[1]

    @property
    def tail(self) -> np.ndarray:
        """The tail's weights, which sum to 1."""
        return self._decode()[2]

    def __repr__(self) -> str:
        return f"Attention(span={self.span.text!r})"

    def _decode(self) -> tuple[Span, np.ndarray, np.ndarray]:
        if self._decoded is None:
            doc = self._doc
            start, end = record.attention_extent(self._stored, self._origin)
            span, weights = doc.char_span(start, end), record.attention_weights(self._stored)
            if span is None or len(span) != weights.shape[1]:
                # The Doc was cut or retokenized, or has white space, which the model does not read.
                # Each weight goes to the token that now holds its word.
                length = text_length(doc)
                span = doc.char_span(max(start, 0), min(end, length), alignment_mode="expand")
                old = record.attention_starts(self._stored, self._origin)
                kept = (old >= 0) & (old < length)
                new = np.searchsorted([t.idx for t in span], old[kept], side="right") - 1
                weights = np.stack([np.bincount(new, w[kept], len(span)) for w in weights])
                weights = (weights / weights.sum(1, keepdims=True)).astype(np.float32)
            self._decoded = span, weights[0], weights[1]
        return self._decoded


@dataclass(frozen=True, slots=True)
class Relation:
    """A directed fact. A gold relation has a score of 1 and no attention."""

    head: Span
    label: str
    tail: Span
    score: float = 1.0
    attention: Attention | None = field(default=None, compare=False, repr=False)

    @property
    def head_mention(self) -> Span:
        """The words that stand for the head where the fact is stated: a name, or a pronoun."""
        return self.head

    @property
    def tail_mention(self) -> Span:
        """As `head_mention`, for the tail."""
        return self.tail


def offsets(span: Span) -> Offsets:
    return span.start_char, span.end_char


def text_length(doc: Doc) -> int:
    """The characters up to the end of the last token."""
    return doc[-1].idx + len(doc[-1]) if len(doc) else 0
