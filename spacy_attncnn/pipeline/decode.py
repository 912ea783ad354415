"""Turn a model's scores into relations on the Docs, with no Span, Token or Relation made."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..lazy import LazyModule
from ..mentions.finding import PRONOUN_ID
from ..models.batches import AttentionWeights, Batch
from ..models.tokens import ENT_TYPE, IDX, ORTH
from ..relations import record
from .gold import Targets

label_choice = LazyModule(".label_choice", __package__)

_NO_ATTENTION = AttentionWeights(np.empty(0, np.int64), np.empty(0), np.empty((0, 4), np.int64))


class Prediction(NamedTuple):
    """What `predict` gives, and `set_annotations` and `get_loss` take."""

    batch: Batch
    logits: Any
    """(pairs, classes) as in `Scores`, for the pairs of `batch.candidates`"""
    attention: AttentionWeights | None = None
    targets: Targets | None = None
    """what `update` has already worked out, so that `get_loss` need not"""


def without_mentions(
    batch: Batch, found: np.ndarray, scores: np.ndarray, *, pronouns: bool, names: bool
) -> tuple[np.ndarray, np.ndarray]:
    """What `choose` gave, less the relations of pronouns, of names outside `doc.ents`, or of both.

    Their pairs are scored all the same, so that no other score depends on this choice.
    """
    if not len(found):
        return found, scores
    spans, labels, _, pairs = batch.candidates
    entities = pairs[found[:, 0]]
    is_added = batch.tokens.table[spans[entities, 0], ENT_TYPE] == 0
    kept = ~(is_added & np.where(labels[entities] == PRONOUN_ID, pronouns, names)).any(1)
    return found[kept], scores[kept]


def encode_relations(
    prediction: Prediction, found: np.ndarray, scores: np.ndarray, labels: Sequence[str]
) -> list[Sequence[record.Encoded]]:
    """Each Doc's relations in their stored form. `found` and `scores` are from `choose`."""
    tokens, candidates = prediction.batch.tokens, prediction.batch.candidates
    if not len(found):
        return [()] * len(tokens)
    read, weights, pair_runs = prediction.attention or _NO_ATTENTION
    docs, numbers, characters, keys, runs = label_choice.locate(
        *(found, tokens.table, tokens.bounds),
        *(candidates.spans, candidates.labels, candidates.pairs, read, pair_runs),
    )
    ids, strings = keys.ravel().tolist(), tokens[0].vocab.strings
    names = map({key: strings[key] for key in set(ids)}.__getitem__, ids)
    pairs = record.encode_predictions(
        *(map(labels.__getitem__, numbers.tolist()), scores, characters, names),
        *(runs, tokens.table[read, IDX], weights),
    )
    firsts = docs.searchsorted(np.arange(len(tokens) + 1)).tolist()
    return [pairs[start:end] for start, end in pairwise(firsts)]


def store(
    docs: Sequence[Doc], batch: Batch, relations: list[Sequence[record.Encoded]], source: str
) -> None:
    """Replace what this source, or `set_relations`, stored on the Docs before."""
    replaced = record.replaced_by(source)
    for doc in docs:
        if doc.user_data:
            record.clear(doc, replaced)
    table, bounds = batch.tokens.table, batch.tokens.bounds
    lengths = label_choice.text_lengths(table, bounds).tolist()
    fingerprints = record.fingerprints(table[:, ORTH], table[:, IDX], bounds)
    record.write(docs, lengths, fingerprints, relations, source=source, complete=True)
