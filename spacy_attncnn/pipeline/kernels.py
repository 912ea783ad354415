"""The loops that find pairs and read off predictions. Compiled once, and cached on disk."""

import numpy as np
from numba import njit

from ..models.tokens import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, POS, SENT_START
from ..relations import HEX_DIGITS

_INSIDE, _BEGIN = 1, 3


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
def find_pairs(
    table: np.ndarray,
    docs: np.ndarray,
    spans: np.ndarray,
    same_sentence: bool,
    max_distance: int,
    max_pairs: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """`Candidates`' bounds and pairs, and the most pairs in a Doc. Past `max_pairs`, no pairs."""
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
        stops[e] = _first_from(spans[:, 0], limit)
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


@njit(cache=True, nogil=True)
def _first_from(values: np.ndarray, limit: int) -> int:
    """As `np.searchsorted`, which takes seconds to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low


@njit(cache=True, nogil=True)
def screen_pairs(
    table: np.ndarray, spans: np.ndarray, pairs: np.ndarray, types: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, bool, bool]:
    """The pairs whose types fit a label; whether any lacks POS; whether any type is known."""
    kept, count, untagged, known = np.empty((len(pairs), 2), np.int64), 0, False, False
    for p in range(len(pairs)):
        i, j = pairs[p, 0], pairs[p, 1]
        untagged |= table[spans[i, 0], POS] == 0
        kept[count, 0], kept[count, 1] = i, j
        for c in range(1, allowed.shape[2]):
            if allowed[types[i], types[j], c]:
                count += 1
                break
    for row in types:
        known |= row != 0
    return kept[:count], untagged, known


@njit(cache=True, nogil=True)
def choose(
    logits: np.ndarray,
    pairs: np.ndarray,
    types: np.ndarray,
    allowed: np.ndarray,
    threshold: float,
    multi_label: bool,
    every: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The pair and class of each relation, and its probability. Class 0 is no relation.

    A pair gets its best class or, with `every`, each that passes. With `multi_label`, each class
    competes with class 0 alone. `allowed` is (types, types, classes).
    """
    classes = logits.shape[1]
    found = np.empty((len(logits) * (classes if every else 1), 2), np.int64)
    scores, shares, count = np.empty(len(found), np.float32), np.empty(classes, np.float32), 0
    for p in range(len(logits)):
        mask, row = allowed[types[pairs[p, 0]], types[pairs[p, 1]]], logits[p]
        best, total = 0, np.float32(0)
        for c in range(1, classes):
            if mask[c] and (best == 0 or row[c] > row[best]):
                best = c
        highest = max(row[0], row[best])
        for c in range(classes):
            if mask[c]:
                shares[c] = (
                    1 / (1 + np.exp(row[0] - row[c])) if multi_label else np.exp(row[c] - highest)
                )
                total += shares[c]
        for c in range(1, classes):
            if mask[c] and (every or c == best):
                score = shares[c] if multi_label else shares[c] / total
                if score >= np.float32(threshold):
                    found[count, 0], found[count, 1], scores[count] = p, c, score
                    count += 1
    return found[:count], scores[:count]


@njit(cache=True, nogil=True)
def _end(table: np.ndarray, token: int) -> int:
    return table[token - 1, IDX] + table[token - 1, LENGTH]


@njit(cache=True, nogil=True)
def text_lengths(table: np.ndarray, docs: np.ndarray) -> np.ndarray:
    """Each Doc's characters, up to the end of its last token."""
    lengths = np.zeros(len(docs) - 1, np.int64)
    for doc in range(len(lengths)):
        if docs[doc + 1] > docs[doc]:
            lengths[doc] = _end(table, docs[doc + 1])
    return lengths


@njit(cache=True, nogil=True)
def locate(
    found: np.ndarray,
    table: np.ndarray,
    docs: np.ndarray,
    spans: np.ndarray,
    labels: np.ndarray,
    pairs: np.ndarray,
    source: np.ndarray,
    extents: np.ndarray,
    cell_shifts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each relation, the numbers and the strings' ids of its record; then each token's offset.

    `decode.relations` names the columns.
    """
    numbers, keys = np.empty((len(found), 12), np.int64), np.empty((len(found), 4), np.uint64)
    for r in range(len(found)):
        p, flipped = found[r, 0], 1 - found[r, 1] % 2
        head, tail, low, high = (
            pairs[p, flipped],
            pairs[p, 1 - flipped],
            extents[p, 0],
            extents[p, 1],
        )
        origin = table[spans[head, 0], IDX]
        row = (
            _first_from(docs, spans[head, 0] + 1) - 1,
            origin,
            _end(table, spans[head, 1]),
            (found[r, 1] - 1) // 2,
            table[spans[tail, 0], IDX] - origin,
            _end(table, spans[tail, 1]) - origin,
            table[source[low], IDX] - origin,
            _end(table, source[high - 1] + 1) - origin,
            HEX_DIGITS * (high - low),
            HEX_DIGITS * low,
            HEX_DIGITS * (low + cell_shifts[p, flipped]),
            HEX_DIGITS * (low + cell_shifts[p, 1 - flipped]),
        )
        for column in range(len(row)):
            numbers[r, column] = row[column]
        keys[r, 0], keys[r, 1] = labels[head], table[spans[head, 0], ORTH]
        keys[r, 2], keys[r, 3] = labels[tail], table[spans[tail, 0], ORTH]
    offsets = np.empty(len(source), np.uint32)
    for t in range(len(source)):
        offsets[t] = table[source[t], IDX]
    return numbers, keys, offsets
