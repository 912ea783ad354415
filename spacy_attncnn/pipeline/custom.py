"""Check what a user's candidate function returns, before compiled loops index arrays with it."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..models.batches import Candidates
from ..models.tokens import Tokens
from .candidates import NearbyPairs, Suggester


def suggest(suggester: Suggester, tokens: Tokens) -> Candidates:
    result = suggester(tokens)
    return result if type(suggester) is NearbyPairs else _checked(result, tokens)


def _checked(result: Any, tokens: Tokens) -> Candidates:
    """The same pairs, sorted as `Candidates` asks and without repeats."""
    if not isinstance(result, Candidates):
        raise _invalid(f"it must return Candidates, got {type(result).__name__}")
    spans, bounds, pairs = (_table(result, name) for name in ("spans", "bounds", "pairs"))
    labels = np.asarray(result.labels)
    if labels.shape != (len(spans),) or len(bounds) != len(spans):
        raise _invalid("spans, labels and bounds must have a row for each entity")
    if len(labels) and labels.dtype.kind not in "iu":
        raise _invalid("labels must be the StringStore ids of the entities' types")
    _require((pairs >= 0) & (pairs < len(spans)), pairs, f"is not two of {len(spans)} entities")
    docs = tokens.doc_of(spans[:, 0]).clip(0, len(tokens.docs) - 1)
    edges = tokens.bounds[docs], bounds[:, 0], spans[:, 0], spans[:, 1] - 1, bounds[:, 1] - 1
    in_order = np.diff(np.stack([*edges, tokens.bounds[docs + 1] - 1], 1)) >= 0
    _require(in_order, spans, "is an entity that is empty, or lies outside its bounds or its Doc")
    _require(docs[pairs[:, :1]] == docs[pairs[:, 1:]], pairs, "joins entities of two Docs")

    spans, firsts, numbers = np.unique(spans, axis=0, return_index=True, return_inverse=True)
    renumbered = np.sort(numbers.ravel()[pairs])
    _require(renumbered[:, :1] != renumbered[:, 1:], pairs, "joins an entity to itself")
    labels = labels[firsts].astype(np.int64)
    return Candidates(spans, labels, bounds[firsts], np.unique(renumbered, axis=0))


def _table(result: Candidates, name: str) -> np.ndarray:
    rows = np.asarray(getattr(result, name))
    if rows.size and (rows.dtype.kind not in "iu" or rows.shape[1:] != (2,)):
        raise _invalid(f"{name} must be rows of two whole numbers, got {rows.dtype} {rows.shape}")
    return rows.astype(np.int64).reshape(-1, 2)


def _require(holds: np.ndarray, rows: np.ndarray, fault: str) -> None:
    if not holds.all():
        raise _invalid(f"{rows[holds.all(1).argmin()].tolist()} {fault}")


def _invalid(cause: str) -> InputError:
    return InputError(f"The candidate function's result cannot be used: {cause}.")
