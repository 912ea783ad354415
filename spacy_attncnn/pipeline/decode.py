"""Turn predictions into what a Doc stores, with no Span, Token or Relation made."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..lazy import LazyModule
from ..models.batches import Candidates, Chunk
from ..models.tokens import IDX, ORTH, Tokens
from ..relations import record

kernels = LazyModule(".kernels", __package__)


class Prediction(NamedTuple):
    """One Doc's relations, with what `record.write` needs to know of its text."""

    length: int
    fingerprint: int
    pairs: list[record.Encoded]


def no_relations(tokens: Tokens) -> list[Prediction]:
    """A Prediction for each Doc, to add relations to. That of an empty Doc has length 0."""
    lengths = kernels.text_lengths(tokens.table, tokens.bounds)
    firsts = tokens.bounds[:-1][lengths > 0]
    prints = iter(record.fingerprints(tokens.table[:, ORTH], tokens.table[:, IDX], firsts))
    return [Prediction(length, length and next(prints), []) for length in lengths.tolist()]


def add_relations(
    predictions: list[Prediction],
    tokens: Tokens,
    candidates: Candidates,
    chunk: Chunk,
    found: np.ndarray,
    scores: np.ndarray,
    attention: np.ndarray,
    labels: Sequence[str],
) -> None:
    """`found` and `scores` are from `kernels.choose`."""
    if not len(found):
        return
    docs, numbers, characters, keys, runs = kernels.locate(
        *(found, tokens.table, tokens.bounds, candidates.spans, candidates.labels),
        *(chunk.pairs, chunk.source, chunk.extents, chunk.layout.cell_shifts),
    )
    ids, strings = keys.ravel().tolist(), tokens.docs[0].vocab.strings
    names = map({key: strings[key] for key in set(ids)}.__getitem__, ids)
    pairs = record.encode_predictions(
        *(map(labels.__getitem__, numbers.tolist()), scores, characters, names, runs),
        *(tokens.table[chunk.source, IDX], attention),
    )
    for doc, pair in zip(docs.tolist(), pairs, strict=True):
        predictions[doc].pairs.append(pair)
