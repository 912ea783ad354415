"""From probabilities to the records that a Doc stores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..models.batches import Candidates, Chunk
from ..models.tokens import IDX, ORTH, Tokens
from ..relations import FORMAT_VERSION, HEX_DIGITS, OFFSET, WEIGHT

Entry = tuple[int, int, int, tuple[Any, ...]]
"""The Doc's number in the batch, the start and end character to store under, and the record."""


def choose(scores: np.ndarray, threshold: float, *, multi_label: bool) -> tuple[np.ndarray, ...]:
    """The pairs that have a relation, and its class: the best one, or each one that passes."""
    related = scores[:, 1:]
    lowest = max(threshold, 1e-30)  # a class that the types rule out has exactly 0
    if multi_label:
        pairs, classes = (related >= lowest).nonzero()
        return pairs, classes + 1
    pairs = (related.max(1) >= lowest).nonzero()[0]
    return pairs, related[pairs].argmax(1) + 1


class Recorder:
    """Writes a batch's predictions in the stored form, with no Span, Token or Relation made."""

    def __init__(
        self, tokens: Tokens, candidates: Candidates, labels: Sequence[str], source: str
    ) -> None:
        self.tokens, self.candidates, self.labels, self.source = tokens, candidates, labels, source
        starts = candidates.spans[:, 0]
        strings = tokens.docs[0].vocab.strings
        types = candidates.labels.view(np.uint64).tolist()
        names = {key: strings[key] for key in set(types)}
        self.types = [names[key] for key in types]
        self.words = [strings[key] for key in tokens.table[starts, ORTH].view(np.uint64).tolist()]
        self.docs = tokens.doc_of(starts).tolist()
        self.characters = tokens.characters(candidates.spans).tolist()

    def coverage(self) -> list[Entry]:
        """The mark that each Doc has been annotated, with or without relations."""
        bounds = self.tokens.bounds
        docs = (bounds[1:] > bounds[:-1]).nonzero()[0]
        ends = self.tokens.characters(bounds[docs[:, None] + (0, 1)])[:, 1]
        record = FORMAT_VERSION, self.source
        return [
            (doc, 0, end, record) for doc, end in zip(docs.tolist(), ends.tolist(), strict=True)
        ]

    def relations(
        self,
        chunk: Chunk,
        pairs: np.ndarray,
        classes: np.ndarray,
        scores: np.ndarray,
        attention: np.ndarray,
    ) -> list[Entry]:
        if not len(pairs):
            return []
        weights = attention.astype(WEIGHT, copy=False).tobytes().hex()
        starts = self.tokens.table[chunk.source, IDX].astype(OFFSET).tobytes().hex()
        extents = chunk.extents[pairs]
        rows = np.concatenate(
            [
                classes[:, None],
                self.candidates.pairs[chunk.pairs][pairs],
                chunk.cell_shifts[pairs] * HEX_DIGITS,
                extents * HEX_DIGITS,
                self.tokens.characters(chunk.source[extents - (0, 1)] + (0, 1)),
            ],
            axis=1,
        )
        entries = []
        characters, types, words = self.characters, self.types, self.words
        for row, score in zip(rows.tolist(), scores[pairs, classes].tolist(), strict=True):
            number, head, tail, to_head, to_tail, low, high, read_from, read_to = row
            if number % 2 == 0:
                head, tail, to_head, to_tail = tail, head, to_tail, to_head
            origin, end = characters[head]
            tail_start, tail_end = characters[tail]
            # fmt: off
            record = (
                FORMAT_VERSION, self.source, self.labels[(number - 1) // 2],
                types[head], words[head],
                tail_start - origin, tail_end - origin, types[tail], words[tail], score,
                (
                    read_from - origin, read_to - origin, starts[low:high],
                    weights[low + to_head : high + to_head],
                    weights[low + to_tail : high + to_tail],
                ),
            )
            # fmt: on
            entries.append((self.docs[head], origin, end, record))
        return entries
