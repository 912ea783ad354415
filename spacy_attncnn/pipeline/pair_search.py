"""Compiled loops that find the entities of a batch, and the pairs of them to score."""

import numpy as np

from ..jit import jit
from ..models.tokens import ENT_IOB, ENT_TYPE, SENT_START

_INSIDE, _BEGIN = 1, 3


@jit
def find_entities(table: np.ndarray, docs: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """The spans and types of `doc.ents`, and whether any token's entity tag is missing."""
    spans, labels = np.empty((len(table), 2), np.int64), np.empty(len(table), np.int64)
    count, missing = 0, False
    for doc in range(len(docs) - 1):
        inside = False
        for t in range(docs[doc], docs[doc + 1]):
            tag = table[t, ENT_IOB]
            missing |= tag == 0
            inside = tag == _BEGIN or (inside and tag == _INSIDE)
            if tag == _BEGIN:
                spans[count, 0], labels[count] = t, table[t, ENT_TYPE]
                count += 1
            if inside:
                spans[count - 1, 1] = t + 1
    return spans[:count], labels[:count], missing


@jit
def without_sentences(table: np.ndarray, docs: np.ndarray, spans: np.ndarray | None) -> np.ndarray:
    """The Docs with no sentence boundary set either way and, given `spans`, two of them or more."""
    found, count = np.empty(len(docs), np.int64), 0
    for doc in range(len(docs) - 1):
        t, end = docs[doc] + 1, docs[doc + 1]
        while t < end and table[t, SENT_START] == 0:
            t += 1
        if t < end or end - docs[doc] < 2:
            continue
        if spans is None or first_from(spans[:, 0], end) - first_from(spans[:, 0], docs[doc]) > 1:
            found[count] = doc
            count += 1
    return found[:count]


@jit
def find_pairs(
    table: np.ndarray,
    docs: np.ndarray,
    spans: np.ndarray,
    same_sentence: bool,
    max_distance: int,
    max_pairs: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """The `bounds` and `pairs` of `Candidates`, and the most pairs that one Doc has.

    If that is over `max_pairs`, no pairs are made.
    """
    # Where each token's sentence or Doc starts and ends.
    starts, ends = np.empty(len(table), np.int64), np.empty(len(table), np.int64)
    for doc in range(len(docs) - 1):
        start = docs[doc]
        for t in range(start + 1, docs[doc + 1] + 1):
            if t == docs[doc + 1] or (same_sentence and table[t, SENT_START] == 1):
                starts[start:t], ends[start:t], start = start, t, t

    bounds, stops = np.empty((len(spans), 2), np.int64), np.empty(len(spans), np.int64)
    doc = total = in_doc = most = 0
    for e in range(len(spans)):
        # An entity that crosses a sentence break may read, and pair up in, both sentences.
        bounds[e, 0], bounds[e, 1] = starts[spans[e, 0]], ends[spans[e, 1] - 1]
        limit = min(bounds[e, 1], spans[e, 1] + max_distance + 1)
        stops[e] = first_from(spans[:, 0], limit)
        while docs[doc + 1] <= spans[e, 0]:
            doc, in_doc = doc + 1, 0
        total, in_doc = total + stops[e] - e - 1, in_doc + stops[e] - e - 1
        most = max(most, in_doc)

    pairs, p = np.empty((0 if most > max_pairs else total, 2), np.int64), 0
    for e in range(len(spans) if len(pairs) else 0):
        for other in range(e + 1, stops[e]):
            pairs[p, 0], pairs[p, 1] = e, other
            p += 1
    return bounds, pairs, most


@jit
def first_from(values: np.ndarray, limit: int) -> int:
    """The index of the first sorted value that reaches `limit`. np.searchsorted compiles slowly."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low


@jit
def fitting_pairs(
    pairs: np.ndarray, types: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, bool]:
    """The numbers of the pairs whose types fit a label, and whether any pair has an unknown type.

    `allowed` is (types, types, classes).
    """
    kept, count, unknown = np.empty(len(pairs), np.int64), 0, False
    for p in range(len(pairs)):
        one, other = types[pairs[p, 0]], types[pairs[p, 1]]
        unknown |= one == 0 or other == 0
        for c in range(1, allowed.shape[2]):
            if allowed[one, other, c]:
                kept[count], count = p, count + 1
                break
    return kept[:count], unknown
