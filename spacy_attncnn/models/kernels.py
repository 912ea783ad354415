"""The loops that turn tokens and pairs into the networks' indices. Compiled once, cached on disk.

numba's cache does not notice a change to a constant in another file: touch this one with it.
"""

import numpy as np

from ..jit import jit
from ..nn.linear import ROW_STEP
from ..nn.positions import REACH, SPOTS
from .tokens import LOWER, ORTH, POS, SHAPE, SUFFIX, TAG_ROWS

BLOCK = 64
"""Pairs share a context when their first entities start in the same block of this many tokens."""
PAIRS_PER_CONTEXT = 8192
UNKNOWN_ROWS = 128
"""A table starts with a row of zeros and this many random rows, which unknown words share."""


@jit
def find_words(
    table: np.ndarray,
    tokens: np.ndarray,
    token_marks: np.ndarray,
    index: tuple[np.ndarray, ...],
    spelling_rows: int,
    spell_known: bool,
) -> tuple[np.ndarray, ...]:
    """The fields of `nn.inputs.Words`. `index` is the WordEmbedding's."""
    count, words = len(tokens), 0
    rows, tags, marks, of_token = np.zeros((4, count + ROW_STEP), np.int64)
    spelling = np.zeros((count + ROW_STEP, 3), np.int64)
    mask = (4 << int(np.log2(count + 1))) - 1
    seen = np.full(mask + 1, -1, np.int32)  # open addressing: the first token of each word
    for t in range(count):
        token, mark = table[tokens[t]], token_marks[tokens[t]]
        slot = (token[ORTH] + token[POS]) & mask
        while seen[slot] >= 0:
            other = table[tokens[seen[slot]]]
            same = other[ORTH] == token[ORTH] and other[POS] == token[POS]
            if same and marks[of_token[seen[slot]]] == mark:
                break
            slot = (slot + 1) & mask
        if seen[slot] >= 0:
            of_token[t] = of_token[seen[slot]]
            continue
        seen[slot], of_token[t] = t, words
        row = _look_up(index, token[ORTH]) or _look_up(index, token[LOWER])
        rows[words] = row or 1 + token[LOWER] % UNKNOWN_ROWS
        tags[words], marks[words] = TAG_ROWS[token[POS]], mark
        spelling[words, 0] = token[LOWER] % spelling_rows if spell_known or not row else 0
        spelling[words, 1] = (token[SUFFIX] >> 16) % spelling_rows
        spelling[words, 2] = (token[SHAPE] >> 32) % spelling_rows
        words += 1
    words = _rounded(words)
    return rows[:words], spelling[:words], tags[:words], marks[:words], of_token[:count]


@jit
def _rounded(rows: int) -> int:
    """Unused rows cost less than the copy that `linear` would pad with."""
    return rows if rows < ROW_STEP else rows + -rows % ROW_STEP


@jit
def _look_up(index: tuple[np.ndarray, ...], key: int) -> int:
    keys, rows, starts = index
    prefix = (key >> 48) + 2**15
    for i in range(starts[prefix], starts[prefix + 1]):
        if keys[i] == key:
            return rows[i]
    return 0


@jit
def mark_entities(tokens: int, spans: np.ndarray, types: np.ndarray) -> np.ndarray:
    """For each token, 0 or one more than its entity's type. The entity that starts last wins."""
    marks = np.zeros(tokens, np.int64)
    for e in range(len(spans)):
        marks[spans[e, 0] : spans[e, 1]] = 1 + types[e]
    return marks


@jit
def group_pairs(
    pairs: np.ndarray, spans: np.ndarray, bounds: np.ndarray, margin: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's window, and each context's first pair, end pair, start and end token."""
    windows = np.empty((len(pairs), 2), np.int64)
    contexts = np.empty((len(pairs), 4), np.int64)
    c, last_block = -1, -1
    for p in range(len(pairs)):
        i, j = pairs[p, 0], pairs[p, 1]
        start = max(bounds[i, 0], spans[i, 0] - margin)
        end = min(max(bounds[i, 1], bounds[j, 1]), max(spans[i, 1], spans[j, 1]) + margin)
        windows[p, 0], windows[p, 1] = start, end
        block = spans[i, 0] - (spans[i, 0] - bounds[i, 0]) % BLOCK
        if block != last_block or p - contexts[c, 0] == PAIRS_PER_CONTEXT:
            c, last_block = c + 1, block
            contexts[c, 0], contexts[c, 2], contexts[c, 3] = p, start, end
        contexts[c, 1] = p + 1
        contexts[c, 2], contexts[c, 3] = min(contexts[c, 2], start), max(contexts[c, 3], end)
    return windows, contexts[: c + 1]


@jit
def lay_out(
    contexts: np.ndarray,
    pairs: np.ndarray,
    windows: np.ndarray,
    spans: np.ndarray,
    types: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Each token's row in the batch, each pair's context, then the fields of `nn.inputs.Layout`."""
    base, count = contexts[0, 0], contexts[-1, 1] - contexts[0, 0]
    roles = np.empty((2, count), np.int64)
    entity_of, context_of = np.empty((2, 2 * count), np.int64)
    lowest = pairs[base, 0]
    mention_of = np.full(pairs[base : base + count, 1].max() + 1 - lowest, -1)
    moves = np.empty(len(contexts), np.int64)  # from a token in the batch to the same token here
    tokens = mentions = cells = members = 0
    for c in range(len(contexts)):
        length, earlier = contexts[c, 3] - contexts[c, 2], mentions
        moves[c] = tokens - contexts[c, 2]
        tokens += length
        for p in range(contexts[c, 0], contexts[c, 1]):
            for role in range(2):
                e = pairs[p, role]
                if mention_of[e - lowest] < earlier:
                    mention_of[e - lowest], entity_of[mentions] = mentions, e
                    context_of[mentions] = c
                    mentions += 1
                    cells += length
                    members += spans[e, 1] - spans[e, 0]
                roles[role, p - base] = mention_of[e - lowest]

    tokens = _rounded(tokens)
    source, neighbours = np.zeros(tokens, np.int64), np.zeros((tokens, 3), np.int64)
    inside = np.zeros((tokens, 3), np.float32)
    for c in range(len(contexts)):
        for t in range(contexts[c, 2], contexts[c, 3]):
            source[t + moves[c]] = t
            for slot in range(3):
                if contexts[c, 2] <= t + slot - 1 < contexts[c, 3]:
                    neighbours[t + moves[c], slot] = t + moves[c] + slot - 1
                    inside[t + moves[c], slot] = 1

    member_token = np.empty(members, np.int64)
    member_offsets, mention_type, cell_offsets = np.empty((3, mentions), np.int64)
    cell_token, cell_mention, cell_place = np.empty((3, cells), np.int64)
    member = cell = 0
    for m in range(mentions):
        e, c = entity_of[m], context_of[m]
        member_offsets[m], mention_type[m], cell_offsets[m] = member, types[e], cell
        for t in range(contexts[c, 2], contexts[c, 3]):
            if spans[e, 0] <= t < spans[e, 1]:
                member_token[member] = t + moves[c]
                member += 1
            edge = (t == contexts[c, 2]) + 2 * (t + 1 == contexts[c, 3])
            cell_token[cell], cell_mention[cell] = t + moves[c], m
            cell_place[cell] = edge * SPOTS + _spot(t, spans[e, 0], spans[e, 1] - 1)
            cell += 1

    shifts, extents = np.empty((count, 2), np.int64), np.empty((count, 2), np.int64)
    ranges = np.empty((count, 2, 2), np.int64)
    for p in range(count):
        c, i, j = context_of[roles[0, p]], pairs[base + p, 0], pairs[base + p, 1]
        for side in range(2):
            extents[p, side] = contexts[c, 2 + side] + moves[c]
            shifts[p, side] = cell_offsets[roles[side, p]] - extents[p, 0]
            ranges[p, 0, side] = windows[base + p, side] + moves[c]
        ranges[p, 1, 0] = spans[i, 0] + moves[c]
        ranges[p, 1, 1] = max(spans[i, 1], spans[j, 1]) + moves[c]
    return (
        source,
        extents,
        neighbours,
        inside,
        member_token,
        member_offsets,
        mention_type,
        cell_token,
        cell_mention,
        cell_place,
        cell_offsets,
        roles[0],
        roles[1],
        shifts,
        ranges,
    )


@jit
def _spot(token: int, first: int, last: int) -> int:
    """See `nn.positions`."""
    if token < first:
        return max(token - first, -REACH - 1) + REACH + 1
    if token > last or first == last:
        return min(token - last, REACH + 1) + REACH + 1
    return SPOTS - 3 + (token > first) + (token == last)
