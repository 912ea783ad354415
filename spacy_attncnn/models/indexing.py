"""Compiled loops that turn tokens and pairs into the networks' indices."""

import numpy as np

from ..jit import jit
from ..nn.ops import ROW_STEP
from ..nn.positions import DISTANCE_CODES, REACH
from .tokens import LOWER, ORTH

BLOCK = 64
"""Pairs have one context when their first entities start in the same block of this many tokens."""
PAIRS_PER_CONTEXT = 8192
UNKNOWN_ROWS = 128
"""A table starts with a row of zeros and this many random rows. An unknown word gets one."""


@jit
def word_ids(
    table: np.ndarray,
    index: tuple[np.ndarray, ...],
    spelling: np.ndarray | None,
    spelling_rows: int,
    spell_known: bool,
) -> np.ndarray:
    """What `WordEmbedding.forward` takes, for each token. `index` is that embedding's.

    With `spelling`, which is that of `Tokens`, the vector's row is followed by hashes of the word,
    its suffix and its shape. A word that has a vector takes 0 for the first, unless `spell_known`.
    """
    ids = np.empty((len(table), 1 if spelling is None else 4), np.int64)
    for t in range(len(table)):
        row = _look_up(index, table[t, ORTH]) or _look_up(index, table[t, LOWER])
        ids[t, 0] = row or 1 + table[t, LOWER] % UNKNOWN_ROWS
        if spelling is not None:
            ids[t, 1] = table[t, LOWER] % spelling_rows if spell_known or not row else 0
            ids[t, 2] = (spelling[t, 0] >> 16) % spelling_rows
            ids[t, 3] = (spelling[t, 1] >> 32) % spelling_rows
    return ids


@jit
def distinct_rows(matrix: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of matrix[chosen], and for each of `chosen` which of them it is."""
    distinct = np.zeros((len(chosen) + ROW_STEP, matrix.shape[1]), np.int64)
    numbers, count = np.empty(len(chosen), np.int64), 0
    mask = (4 << int(np.log2(len(chosen) + 1))) - 1
    slots = np.full(mask + 1, -1, np.int32)  # a hash table of numbers; a taken slot passes on
    for t in range(len(chosen)):
        code = 0
        for column in range(matrix.shape[1]):
            code = (code + matrix[chosen[t], column]) * 0x2545F4914F6CDD1D
        slot = (code >> 32) & mask
        while slots[slot] >= 0 and not _same_row(distinct, slots[slot], matrix, chosen[t]):
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            for column in range(matrix.shape[1]):
                distinct[count, column] = matrix[chosen[t], column]
            slots[slot], count = count, count + 1
        numbers[t] = slots[slot]
    return distinct[: _rounded(count)], numbers


@jit
def _same_row(one: np.ndarray, row: int, other: np.ndarray, other_row: int) -> bool:
    same = True
    for column in range(one.shape[1]):
        same &= one[row, column] == other[other_row, column]
    return same


@jit
def _rounded(rows: int) -> int:
    """Unused rows cost less than the copy that `ops.linear` would pad with."""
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
def token_types(tokens: int, spans: np.ndarray, types: np.ndarray) -> np.ndarray:
    """For each token, 0 or one more than its entity's type. The entity that starts last wins."""
    result = np.zeros(tokens, np.int64)
    for e in range(len(spans)):
        result[spans[e, 0] : spans[e, 1]] = 1 + types[e]
    return result


@jit
def count_between(pairs: np.ndarray, spans: np.ndarray, types: np.ndarray) -> np.ndarray:
    """(pairs, 3) the entities between the two: of the first's type, of the second's, and all."""
    counts = np.zeros((len(pairs), 3), np.int64)
    for p in range(len(pairs)):
        i, j = pairs[p, 0], pairs[p, 1]
        for e in range(i + 1, j):
            if spans[i, 1] <= spans[e, 0] and spans[e, 1] <= spans[j, 0]:
                counts[p, 0] += types[e] == types[i]
                counts[p, 1] += types[e] == types[j]
                counts[p, 2] += 1
    return counts


@jit
def group_pairs(
    pairs: np.ndarray, spans: np.ndarray, bounds: np.ndarray, margin: int
) -> tuple[np.ndarray, np.ndarray]:
    """Put the pairs into contexts.

    Gives (pairs, 2), the start and end token of each pair with its margins; and (contexts, 4), each
    context's first pair, the pair after its last, and its start and end token.
    """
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
    contexts: np.ndarray, pairs: np.ndarray, windows: np.ndarray, spans: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Lay some of `group_pairs`' contexts end to end.

    Gives each token's number in the batch, each mention's entity, each pair's `runs` as in
    `AttentionWeights`, and then the fields of `Layout`.
    """
    # Number the mentions, and count all that needs an array.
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

    # The arrays with a row per token.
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

    # Those with a row per mention, member or cell.
    member_token = np.empty(members, np.int64)
    member_starts, cell_starts = np.empty((2, mentions), np.int64)
    cell_token, cell_mention, cell_position = np.empty((3, cells), np.int64)
    member = cell = 0
    for m in range(mentions):
        e, c = entity_of[m], context_of[m]
        member_starts[m], cell_starts[m] = member, cell
        for t in range(contexts[c, 2], contexts[c, 3]):
            if spans[e, 0] <= t < spans[e, 1]:
                member_token[member] = t + moves[c]
                member += 1
            edge = (t == contexts[c, 2]) + 2 * (t + 1 == contexts[c, 3])
            cell_token[cell], cell_mention[cell] = t + moves[c], m
            cell_position[cell] = edge * DISTANCE_CODES + _distance_code(
                t, spans[e, 0], spans[e, 1] - 1
            )
            cell += 1

    # Those with a row per pair.
    shifts, runs = np.empty((count, 2), np.int64), np.empty((count, 4), np.int64)
    ranges = np.empty((count, 2, 2), np.int64)
    for p in range(count):
        c, i, j = context_of[roles[0, p]], pairs[base + p, 0], pairs[base + p, 1]
        runs[p, 0], runs[p, 1] = contexts[c, 3] - contexts[c, 2], contexts[c, 2] + moves[c]
        for side in range(2):
            runs[p, 2 + side] = cell_starts[roles[side, p]]
            shifts[p, side] = runs[p, 2 + side] - runs[p, 1]
            ranges[p, 0, side] = windows[base + p, side] + moves[c]
        ranges[p, 1, 0] = spans[i, 0] + moves[c]
        ranges[p, 1, 1] = max(spans[i, 1], spans[j, 1]) + moves[c]
    return (
        source,
        entity_of[:mentions],
        runs,
        neighbours,
        inside,
        member_token,
        member_starts,
        cell_token,
        cell_mention,
        cell_position,
        cell_starts,
        roles[0],
        roles[1],
        shifts,
        ranges,
    )


@jit
def _distance_code(token: int, first: int, last: int) -> int:
    """See `nn.positions`."""
    if token < first:
        return max(token - first, -REACH - 1) + REACH + 1
    if token > last or first == last:
        return min(token - last, REACH + 1) + REACH + 1
    return DISTANCE_CODES - 3 + (token > first) + (token == last)
