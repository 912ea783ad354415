"""The loops that find pairs and read off predictions. Compiled once, and cached on disk."""

import numpy as np

from ..jit import jit
from ..models.tokens import ENT_IOB, ENT_TYPE, IDX, LENGTH, ORTH, POS, SENT_START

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
def without_sentences(table: np.ndarray, docs: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The Docs that have two entities or more, and no sentence boundary set either way."""
    found, count = np.empty(len(docs), np.int64), 0
    for doc in range(len(docs) - 1):
        t, end = docs[doc] + 1, docs[doc + 1]
        while t < end and table[t, SENT_START] == 0:
            t += 1
        if t >= end and _first_from(spans[:, 0], end) - _first_from(spans[:, 0], docs[doc]) > 1:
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


@jit
def _first_from(values: np.ndarray, limit: int) -> int:
    """As `np.searchsorted`, which takes seconds to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] < limit else (low, middle)
    return low


@jit
def screen_pairs(
    table: np.ndarray, spans: np.ndarray, pairs: np.ndarray, types: np.ndarray, allowed: np.ndarray
) -> tuple[np.ndarray, bool, bool]:
    """The pairs whose types fit a label; whether any pair lacks POS, or has an unknown type."""
    kept, count, untagged, unknown = np.empty((len(pairs), 2), np.int64), 0, False, False
    for p in range(len(pairs)):
        i, j = pairs[p, 0], pairs[p, 1]
        untagged |= table[spans[i, 0], POS] == 0
        unknown |= types[i] == 0 or types[j] == 0
        kept[count, 0], kept[count, 1] = i, j
        for c in range(1, allowed.shape[2]):
            if allowed[types[i], types[j], c]:
                count += 1
                break
    return kept[:count], untagged, unknown


@jit
def choose(
    logits: np.ndarray,
    pairs: np.ndarray,
    types: np.ndarray,
    allowed: np.ndarray,
    symmetric: np.ndarray,
    threshold: float,
    multi_label: bool,
    every: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The pair and class of each relation, and its probability. Class 0 is no relation.

    A pair gets its best class or, with `every`, each that passes. With `multi_label`, each class
    competes with class 0 alone. `allowed` is (types, types, classes). `symmetric` lists the
    head-first classes of the labels whose two directions count as one.
    """
    classes = logits.shape[1]
    found = np.empty((len(logits) * (classes if every else 1), 2), np.int64)
    scores, shares, count = np.empty(len(found), np.float32), np.empty(classes, np.float32), 0
    for p in range(len(logits)):
        mask, row = allowed[types[pairs[p, 0]], types[pairs[p, 1]]], logits[p]
        highest, total = row[0], np.float32(0)
        for c in range(1, classes):
            if mask[c]:
                highest = max(highest, row[c])
        for c in range(classes):
            shares[c] = -1  # below every threshold
            if mask[c]:
                shares[c] = (
                    1 / (1 + np.exp(row[0] - row[c])) if multi_label else np.exp(row[c] - highest)
                )
                total += shares[c]
        for c in symmetric:
            both = mask[c] and mask[c + 1] and not multi_label
            shares[c] = shares[c] + shares[c + 1] if both else max(shares[c], shares[c + 1])
            shares[c + 1] = -1
        best = 1
        for c in range(2, classes):
            if shares[c] > shares[best]:
                best = c
        for c in range(1, classes) if every else range(best, best + 1):
            score = shares[c] if multi_label else shares[c] / total
            if score >= np.float32(threshold):
                found[count, 0], found[count, 1], scores[count] = p, c, score
                count += 1
    return found[:count], scores[:count]


@jit
def _end(table: np.ndarray, token: int) -> int:
    return table[token - 1, IDX] + table[token - 1, LENGTH]


@jit
def text_lengths(table: np.ndarray, docs: np.ndarray) -> np.ndarray:
    """Each Doc's characters, up to the end of its last token."""
    lengths = np.zeros(len(docs) - 1, np.int64)
    for doc in range(len(lengths)):
        if docs[doc + 1] > docs[doc]:
            lengths[doc] = _end(table, docs[doc + 1])
    return lengths


@jit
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
) -> tuple[np.ndarray, ...]:
    """For each relation: its Doc, its label's number, and what `record.encode_predictions` takes
    as `characters`, as the string ids of `names`, and as `runs`.
    """
    doc_of, label_of = np.empty((2, len(found)), np.int64)
    characters, runs = np.empty((len(found), 6), np.int64), np.empty((len(found), 4), np.int64)
    keys = np.empty((len(found), 4), np.uint64)
    for r in range(len(found)):
        p, flipped = found[r, 0], 1 - found[r, 1] % 2
        low, high = extents[p, 0], extents[p, 1]
        doc_of[r] = _first_from(docs, spans[pairs[p, 0], 0] + 1) - 1
        label_of[r] = (found[r, 1] - 1) // 2
        for role in range(2):  # the head, then the tail
            side = role ^ flipped
            entity = pairs[p, side]
            characters[r, 2 * role] = table[spans[entity, 0], IDX]
            characters[r, 2 * role + 1] = _end(table, spans[entity, 1])
            keys[r, 2 * role], keys[r, 2 * role + 1] = labels[entity], table[spans[entity, 0], ORTH]
            runs[r, 2 + role] = low + cell_shifts[p, side]
        characters[r, 4] = table[source[low], IDX]
        characters[r, 5] = _end(table, source[high - 1] + 1)
        runs[r, 0], runs[r, 1] = high - low, low
    return doc_of, label_of, characters, keys, runs
