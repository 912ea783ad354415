"""Compiled loops that choose each pair's labels, and find the chosen relations in their texts."""

import numpy as np

from ..jit import jit
from ..models.tokens import IDX, LENGTH, ORTH
from .pair_search import first_from


@jit
def choose(
    logits: np.ndarray,
    pairs: np.ndarray,
    types: np.ndarray,
    allowed: np.ndarray,
    symmetric: np.ndarray,
    hidden: np.ndarray,
    threshold: float,
    multi_label: bool,
    every: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """The pair and class of each relation, and its probability. Class 0 is no relation.

    A pair gets its best class or, with `every`, each that passes. With `multi_label`, each class
    competes with class 0 alone. `allowed` is (types, types, classes). `symmetric` lists the
    head-first classes of the labels whose two directions count as one. `hidden` is (n, 2): a class,
    and one to leave out beside it. Of one label's two directions, the weaker is left out.
    """
    classes = logits.shape[1]
    found = np.empty((len(logits) * (classes if every else 1), 2), np.int64)
    scores, chances, count = np.empty(len(found), np.float32), np.empty(classes, np.float32), 0
    for p in range(len(logits)):
        mask, row = allowed[types[pairs[p, 0]], types[pairs[p, 1]]], logits[p]
        highest, total = row[0], np.float32(0)
        for c in range(1, classes):
            if mask[c]:
                highest = max(highest, row[c])
        for c in range(classes):
            chances[c] = -1  # below every threshold
            if mask[c]:
                chances[c] = (
                    1 / (1 + np.exp(row[0] - row[c])) if multi_label else np.exp(row[c] - highest)
                )
                total += chances[c]
        for c in symmetric:
            both = mask[c] and mask[c + 1] and not multi_label
            chances[c] = chances[c] + chances[c + 1] if both else max(chances[c], chances[c + 1])
            chances[c + 1] = -1
        best = 1
        for c in range(2, classes):
            if chances[c] > chances[best]:
                best = c
        if multi_label and chances[best] >= np.float32(threshold):
            _hide(chances, hidden, np.float32(threshold))
        for c in range(1, classes) if every else range(best, best + 1):
            score = chances[c] if multi_label else chances[c] / total
            if score >= np.float32(threshold):
                found[count, 0], found[count, 1], scores[count] = p, c, score
                count += 1
    return found[:count], scores[:count]


@jit
def _hide(chances: np.ndarray, hidden: np.ndarray, least: float) -> None:
    for row in range(len(hidden)):
        one, other = hidden[row, 0], hidden[row, 1]
        same_label = (one - 1) // 2 == (other - 1) // 2
        if chances[one] >= (chances[other] if same_label else least):
            chances[other] = -1


@jit
def _end(table: np.ndarray, token: int) -> int:
    """The character after the token before this one: the end of a span that stops here."""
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
    read: np.ndarray,
    pair_runs: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """For each relation of `choose`: its Doc, its label's number, and what
    `record.encode_predictions` takes as `characters`, as the string ids of `names`, and as `runs`.

    `read` and `pair_runs` are the `tokens` and `runs` of `AttentionWeights`, or empty.
    """
    doc_of, label_of = np.empty((2, len(found)), np.int64)
    characters, runs = np.zeros((len(found), 6), np.int64), np.zeros((len(found), 4), np.int64)
    keys = np.empty((len(found), 4), np.uint64)
    for r in range(len(found)):
        p, tail_first = found[r, 0], 1 - found[r, 1] % 2
        doc_of[r] = first_from(docs, spans[pairs[p, 0], 0] + 1) - 1
        label_of[r] = (found[r, 1] - 1) // 2
        for role in range(2):  # the head, then the tail
            entity = pairs[p, role ^ tail_first]
            characters[r, 2 * role] = table[spans[entity, 0], IDX]
            characters[r, 2 * role + 1] = _end(table, spans[entity, 1])
            keys[r, 2 * role], keys[r, 2 * role + 1] = labels[entity], table[spans[entity, 0], ORTH]
        if len(pair_runs):
            count, start = pair_runs[p, 0], pair_runs[p, 1]
            characters[r, 4] = table[read[start], IDX]
            characters[r, 5] = _end(table, read[start + count - 1] + 1)
            runs[r, 0], runs[r, 1] = count, start
            runs[r, 2], runs[r, 3] = pair_runs[p, 2 + tail_first], pair_runs[p, 3 - tail_first]
    return doc_of, label_of, characters, keys, runs
