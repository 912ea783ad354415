"""Check what a user's candidate function returns, before compiled loops index arrays with it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from spacy.tokens import Span

from ..errors import InputError
from ..models.batches import Candidates
from ..models.tokens import Tokens
from .candidates import NearbyPairs, Suggester, nearby


def suggest(suggester: Suggester, tokens: Tokens) -> Candidates:
    result = suggester(tokens)
    if not isinstance(result, Candidates):
        return _checked(_from_spans(result, tokens), tokens)
    return result if type(suggester) is NearbyPairs else _checked(result, tokens)


def _from_spans(result: Any, tokens: Tokens) -> Candidates:
    """The Spans of the pairs are the entities, with the rest of `doc.ents` for the model to see."""
    if not isinstance(result, Iterable):
        raise _invalid(f"it must give pairs of Spans, got {type(result).__name__}")
    starts = {id(doc): start for doc, start in zip(tokens, tokens.bounds.tolist(), strict=False)}

    def extent(span: Span) -> tuple[int, int]:
        return starts[id(span.doc)] + span.start, starts[id(span.doc)] + span.end

    labels, pairs = {extent(span): span.label for doc in tokens for span in doc.ents}, []
    for pair in result:
        spans = list(pair) if isinstance(pair, tuple | list) else []
        if len(spans) != 2 or not all(isinstance(s, Span) and id(s.doc) in starts for s in spans):
            raise _invalid(f"{pair!r} is not two Spans of the Docs that it was given")
        if not all(map(len, spans)) or spans[0].doc is not spans[1].doc:
            raise _invalid(f"{pair!r} has an empty Span, or Spans of two Docs")
        if extent(spans[0]) == extent(spans[1]):
            raise _invalid(f"{pair!r} joins an entity to itself")
        labels.update({extent(span): span.label or labels.get(extent(span), 0) for span in spans})
        pairs.append([extent(span) for span in spans])
    numbers = {key: number for number, key in enumerate(sorted(labels))}
    extents = np.array(list(numbers), np.int64).reshape(-1, 2)
    return Candidates(
        extents,
        np.array([labels[key] for key in numbers], np.uint64).view(np.int64),
        nearby(tokens, extents, True, 0)[0],
        np.array([[numbers[one], numbers[other]] for one, other in pairs], np.int64),
    )


def _checked(result: Candidates, tokens: Tokens) -> Candidates:
    """The same pairs, sorted as `Candidates` asks and without repeats."""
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
