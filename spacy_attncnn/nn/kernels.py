"""The loops of `compiled` and `pooling`. Compiled once, and cached on disk.

`rows` gives each token's row in a matrix that may have one per word. Columns are cast to `uintp`
because numba's check for a negative index would stop a loop from vectorising.
"""

from functools import partial

import numpy as np
from numba import float32, uintp

from ..jit import jit
from .inputs import Layout, Words

# Sums may be reordered, and division does not check for zero. Infinities keep their meaning.
kernel = partial(jit, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def small_product(inputs: np.ndarray, affine: np.ndarray) -> np.ndarray:
    """inputs @ affine[:-1] + affine[-1]. On a few rows, a library call would cost more."""
    (count, depth), width = inputs.shape, affine.shape[1]
    out = np.empty((count + 3, width), np.float32)
    for i in range(count + 3):
        for j in range(width):
            out[i, j] = affine[depth, j]
    for i in range(0, count, 4):  # four by four, so that each weight loaded serves four rows
        for k in range(0, depth, 4):
            a, b = _four(inputs, i, k), _four(inputs, i + 1, k)
            c, d = _four(inputs, i + 2, k), _four(inputs, i + 3, k)
            k2, k3 = min(k + 2, depth), min(k + 3, depth)
            for j in range(width):
                w = affine[k, j], affine[k + 1, j], affine[k2, j], affine[k3, j]
                out[i, j] += a[0] * w[0] + a[1] * w[1] + a[2] * w[2] + a[3] * w[3]
                out[i + 1, j] += b[0] * w[0] + b[1] * w[1] + b[2] * w[2] + b[3] * w[3]
                out[i + 2, j] += c[0] * w[0] + c[1] * w[1] + c[2] * w[2] + c[3] * w[3]
                out[i + 3, j] += d[0] * w[0] + d[1] * w[1] + d[2] * w[2] + d[3] * w[3]
    return out[:count]


@kernel
def _four(matrix: np.ndarray, i: int, k: int) -> tuple[float, float, float, float]:
    """Four values of a row, with zeros past the matrix's edges."""
    left, zero = matrix.shape[1] - k if i < len(matrix) else 0, float32(0)
    return (
        matrix[i, k] if left > 0 else zero,
        matrix[i, k + 1] if left > 1 else zero,
        matrix[i, k + 2] if left > 2 else zero,
        matrix[i, k + 3] if left > 3 else zero,
    )


@kernel
def _tanh(x: float) -> float:
    """Within 2e-6: a Padé approximant of tanh(x / 2), doubled. Unlike libm's, it vectorises."""
    half = min(max(x * float32(0.5), float32(-3.65)), float32(3.65))
    square = half * half
    above = half * (float32(945) + square * (float32(105) + square))
    below = float32(945) + square * (float32(420) + float32(15) * square)
    return float32(2) * above * below / (above * above + below * below)


@kernel
def _gelu(x: float) -> float:
    """Within 1e-5, by a least-squares fit of atanh(erf(x / √2))."""
    s = min(x * x, float32(36))
    high = float32(-1.2302700e-4) + s * (float32(-3.0944369e-5) + s * float32(1.1404467e-6))
    rise = _tanh(x * (float32(0.79782912) + s * (float32(0.036465825) + s * high)))
    return float32(0.5) * x * (float32(1) + rise)


@kernel
def take(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    out = np.empty((len(rows), matrix.shape[1]), np.float32)
    for r in range(len(rows)):
        row = rows[r]
        for i in range(matrix.shape[1]):
            out[r, i] = matrix[row, i]
    return out


@kernel
def embed(
    words: Words,
    table: np.ndarray,
    scales: np.ndarray,
    spelling: np.ndarray,
    tags: np.ndarray,
    marks: np.ndarray,
) -> np.ndarray:
    """(words, inputs): the static vector, the spelling, the tag and the entity mark."""
    at_spelling = table.shape[1]
    at_tag = at_spelling + spelling.shape[1]
    at_mark = at_tag + tags.shape[1]
    out = np.empty((len(words.rows), at_mark + marks.shape[1]), np.float32)
    for w in range(len(out)):
        row, tag, mark = words.rows[w], words.tags[w], words.marks[w]
        a, b, c = words.spelling[w, 0], words.spelling[w, 1], words.spelling[w, 2]
        scale = scales[row, 0]
        for i in range(at_spelling):
            out[w, i] = scale * float32(table[row, i])
        for i in range(spelling.shape[1]):
            out[w, uintp(at_spelling + i)] = spelling[a, i] + spelling[b, i] + spelling[c, i]
        for i in range(tags.shape[1]):
            out[w, uintp(at_tag + i)] = tags[tag, i]
        for i in range(marks.shape[1]):
            out[w, uintp(at_mark + i)] = marks[mark, i]
    return out


@kernel
def convolve(
    shares: np.ndarray, rows: np.ndarray, layout: Layout, size: int, residual: np.ndarray | None
) -> np.ndarray:
    """(tokens, size). A row of `shares` starts with a word's share in each slot of the window.

    With `residual`, a layer of the encoder: residual + value * σ(gate), of twice as many sums.
    """
    width = size if residual is None else 2 * size
    out, sums = np.empty((len(rows), size), np.float32), np.empty(width, np.float32)
    for t in range(len(rows)):
        left, own, right = rows[layout.neighbours[t, 0]], rows[t], rows[layout.neighbours[t, 2]]
        before, after = layout.inside[t, 0], layout.inside[t, 2]
        for i in range(width):
            sides = before * shares[left, i] + after * shares[right, uintp(2 * width + i)]
            sums[i] = shares[own, uintp(width + i)] + sides
        for i in range(size):
            if residual is None:
                out[t, i] = sums[i]
            else:
                gate = float32(0.5) * (float32(1) + _tanh(float32(0.5) * sums[uintp(size + i)]))
                out[t, i] = residual[own, i] + sums[i] * gate
    return out


@kernel
def search(
    shared: np.ndarray,
    tables: np.ndarray,
    places: np.ndarray,
    shifts: np.ndarray,
    ranges: np.ndarray,
    pools: int,
    winners: np.ndarray | None,
) -> np.ndarray:
    """Each filter's highest value in each range. `winners` gets the token that has it."""
    filters = tables.shape[2]
    values = np.empty((len(ranges), pools * filters), np.float32)
    best, where = np.empty(filters, np.float32), np.empty(filters, np.int32)
    for pair in range(len(ranges)):
        for f in range(filters):
            best[f], where[f] = -np.inf, ranges[pair, 1, 0]
        seen_from = seen_to = 0
        for pool in range(pools - 1, -1, -1):  # the window holds the pair, so it goes on from there
            start, end = ranges[pair, pool, 0], ranges[pair, pool, 1]
            for token in range(start, end):
                if seen_from <= token < seen_to:
                    continue
                one, other = places[token + shifts[pair, 0]], places[token + shifts[pair, 1]]
                for f in range(filters):
                    value, old = shared[token, f] + tables[0, one, f] + tables[1, other, f], best[f]
                    best[f] = value if value > old else old
                    if winners is not None:
                        at = where[f]
                        where[f] = np.int32(token) if value > old else at
            seen_from, seen_to = start, end
            for f in range(filters):
                values[pair, uintp(pool * filters + f)] = best[f]
                if winners is not None:
                    winners[pair, uintp(pool * filters + f)] = where[f]
    return values


@kernel
def apply_tanh(values: np.ndarray) -> None:
    flat = values.ravel()
    for i in range(len(flat)):
        flat[i] = _tanh(flat[i])


@kernel
def mean_members(states: np.ndarray, rows: np.ndarray, layout: Layout, width: int) -> np.ndarray:
    """(mentions, width)"""
    starts = layout.member_offsets
    out = np.zeros((len(starts), width), np.float32)
    for m in range(len(starts)):
        end = starts[m + 1] if m + 1 < len(starts) else len(layout.member_token)
        for member in range(starts[m], end):
            row, share = rows[layout.member_token[member]], float32(1 / (end - starts[m]))
            for i in range(width):
                out[m, i] += share * states[row, i]
    return out


@kernel
def attend(
    shares: np.ndarray,
    queries: np.ndarray,
    score: np.ndarray,
    nearness: np.ndarray,
    rows: np.ndarray,
    layout: Layout,
) -> np.ndarray:
    """α as (cells,). A row of `shares` ends with the word's key."""
    weights, starts = np.empty(len(layout.cell_token), np.float32), layout.cell_offsets
    at_key = shares.shape[1] - len(score)
    for m in range(len(starts)):
        cells = range(starts[m], starts[m + 1] if m + 1 < len(starts) else len(weights))
        highest, total = float32(-np.inf), float32(0)
        for cell in cells:
            row, value = rows[layout.cell_token[cell]], nearness[layout.cell_place[cell]]
            for i in range(len(score)):
                value += score[i] * _tanh(shares[row, uintp(at_key + i)] + queries[m, i])
            weights[cell], highest = value, max(highest, value)
        for cell in cells:
            weights[cell] = np.exp(weights[cell] - highest)
            total += weights[cell]
        for cell in cells:
            weights[cell] /= total
    return weights


@kernel
def describe(
    types: np.ndarray,
    states: np.ndarray,
    weights: np.ndarray,
    entities: np.ndarray,
    own: bool,
    rows: np.ndarray,
    layout: Layout,
) -> np.ndarray:
    """Each mention's features: its type, what it attends to, and with `own` its own words."""
    start, width = types.shape[1], entities.shape[1]
    out = np.zeros((len(entities), start + width + own * width), np.float32)
    for m in range(len(out)):
        for i in range(start):
            out[m, i] = types[layout.mention_type[m], i]
        for i in range(own * width):
            out[m, uintp(start + width + i)] = entities[m, i]
    for cell in range(len(weights)):
        m, row, weight = layout.cell_mention[cell], rows[layout.cell_token[cell]], weights[cell]
        for i in range(width):
            out[m, uintp(start + i)] += weight * states[row, i]
    return out


@kernel
def combine(
    hidden: np.ndarray, first: np.ndarray, second: np.ndarray, product: bool, gelu: bool
) -> None:
    """Add the two entities' shares to `hidden`, and apply its nonlinearity."""
    width = hidden.shape[1]
    for p in range(len(hidden)):
        if product:
            hidden[p, 0] += first[p, 0] * second[p, width - 1]
            for i in range(width - 1):
                hidden[p, i + 1] += first[p, i + 1] * second[p, i]
        for i in range(width):
            total = hidden[p, i] + first[p, i] + second[p, i]
            hidden[p, i] = _gelu(total) if gelu else _tanh(total)
