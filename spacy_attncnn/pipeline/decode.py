"""Predictions as the records that a Doc stores, with no Span, Token or Relation made."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..lazy import LazyModule
from ..models.batches import Candidates, Chunk
from ..models.tokens import Tokens
from ..relations import FORMAT_VERSION, OFFSET, WEIGHT

kernels = LazyModule(".kernels", __package__)

Entry = tuple[int, int, int, tuple[Any, ...]]
"""The Doc's number in the batch, the start and end character to store under, and the record."""


def coverage(tokens: Tokens, source: str) -> list[Entry]:
    """The mark that each Doc has been annotated, with or without relations."""
    record = FORMAT_VERSION, source
    ends = kernels.text_lengths(tokens.table, tokens.bounds).tolist()
    return [(doc, 0, end, record) for doc, end in enumerate(ends) if end]


def relations(
    tokens: Tokens,
    candidates: Candidates,
    chunk: Chunk,
    found: np.ndarray,
    scores: np.ndarray,
    attention: np.ndarray,
    *,
    labels: Sequence[str],
    source: str,
) -> list[Entry]:
    """`found` and `scores` are from `kernels.choose`."""
    if not len(found):
        return []
    numbers, keys, offsets = kernels.locate(
        *(found, tokens.table, tokens.bounds, candidates.spans, candidates.labels),
        *(chunk.pairs, chunk.source, chunk.extents, chunk.layout.cell_shifts),
    )
    weights = attention.astype(WEIGHT, copy=False).data.hex()
    starts = offsets.astype(OFFSET, copy=False).data.hex()
    ids, strings = keys.ravel().tolist(), tokens.docs[0].vocab.strings
    names = map({key: strings[key] for key in set(ids)}.__getitem__, ids)
    # fmt: off
    return [
        (doc, origin, end, (
            FORMAT_VERSION, source, labels[label], head_type, head_word,
            tail_start, tail_end, tail_type, tail_word, score,
            (
                read_from, read_to, starts[at : at + size],
                weights[at_head : at_head + size], weights[at_tail : at_tail + size],
            ),
        ))
        for (
            doc, origin, end, label, tail_start, tail_end, read_from, read_to,
            size, at, at_head, at_tail, score, head_type, head_word, tail_type, tail_word,
        ) in zip(*numbers.T.tolist(), scores.tolist(), names, names, names, names, strict=True)
    ]
    # fmt: on
