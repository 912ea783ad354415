"""Compiled loops for the NumPy side of `ops` and `pooling`. Each is one general operation.

A computed column number is cast to `uintp`, since numba's check for a negative index would stop
the loop from using vector instructions.
"""

from functools import partial

import numpy as np
from numba import float32, uintp

from ..jit import jit

# Sums may be reordered, and division does not check for zero. Infinities keep their meaning.
kernel = partial(jit, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def small_linear(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> np.ndarray:
    """See `ops.linear`. On a few rows, calling a library would cost more than the work."""
    rows, outputs = len(inputs), len(weight)
    out = np.empty((rows, outputs), np.float32)
    # Four rows by two outputs at a time, so that each value loaded is used several times. At the
    # matrices' ends, the last row or output is simply worked out again.
    for j in range(0, outputs, 2):
        j1 = min(j + 1, outputs - 1)
        for i in range(0, rows, 4):
            i1, i2, i3 = min(i + 1, rows - 1), min(i + 2, rows - 1), min(i + 3, rows - 1)
            a0 = a1 = a2 = a3 = float32(0) if bias is None else bias[j]
            b0 = b1 = b2 = b3 = float32(0) if bias is None else bias[j1]
            for k in range(inputs.shape[1]):
                a, b = weight[j, k], weight[j1, k]
                x0, x1, x2, x3 = inputs[i, k], inputs[i1, k], inputs[i2, k], inputs[i3, k]
                a0, a1, a2, a3 = a0 + a * x0, a1 + a * x1, a2 + a * x2, a3 + a * x3
                b0, b1, b2, b3 = b0 + b * x0, b1 + b * x1, b2 + b * x2, b3 + b * x3
            out[i, j], out[i1, j], out[i2, j], out[i3, j] = a0, a1, a2, a3
            out[i, j1], out[i1, j1], out[i2, j1], out[i3, j1] = b0, b1, b2, b3
    return out


@kernel
def add_left(matrix: np.ndarray, change: np.ndarray) -> np.ndarray:
    for row in range(len(matrix)):
        for i in range(change.shape[1]):
            matrix[row, i] += change[row, i]
    return matrix


@kernel
def dot(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    out = np.empty(len(matrix), np.float32)
    for row in range(len(matrix)):
        total = float32(0)
        for i in range(len(vector)):
            total += matrix[row, i] * vector[i]
        out[row] = total
    return out


@kernel
def scaled_rows(table: np.ndarray, scales: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """table[rows] * scales[rows], from an int8 table."""
    out = np.empty((len(rows), table.shape[1]), np.float32)
    for r in range(len(rows)):
        row = rows[r]
        scale = scales[row, 0]
        for i in range(table.shape[1]):
            out[r, i] = scale * float32(table[row, i])
    return out


@kernel
def sum_groups(
    matrix: np.ndarray, rows: np.ndarray, starts: np.ndarray, weights: np.ndarray | None, mean: bool
) -> np.ndarray:
    """See `ops.sum_rows` and `ops.mean_rows`."""
    width = matrix.shape[1]
    out = np.empty((len(starts), width), np.float32)
    for group in range(len(starts)):
        start = starts[group]
        end = starts[group + 1] if group + 1 < len(starts) else len(rows)
        scale = float32(1 / max(end - start, 1) if mean else 1)
        for member in range(start, end, 3):  # three rows in one pass over the sum
            a, w_a = _member(rows, weights, member, end, scale)
            b, w_b = _member(rows, weights, member + 1, end, scale)
            c, w_c = _member(rows, weights, member + 2, end, scale)
            if member == start:
                for i in range(width):
                    out[group, i] = w_a * matrix[a, i] + w_b * matrix[b, i] + w_c * matrix[c, i]
            else:
                for i in range(width):
                    out[group, i] += w_a * matrix[a, i] + w_b * matrix[b, i] + w_c * matrix[c, i]
        if start == end:
            out[group] = 0
    return out


@kernel
def _member(
    rows: np.ndarray, weights: np.ndarray | None, member: int, end: int, scale: float
) -> tuple[int, float]:
    """A member's row and weight. Past the group's end, the weight is 0."""
    if member >= end:
        return rows[end - 1], float32(0)
    return rows[member], scale if weights is None else scale * weights[member]


@kernel
def max_groups(matrix: np.ndarray, group_of: np.ndarray, groups: int) -> np.ndarray:
    out = np.zeros((groups, matrix.shape[1]), np.float32)
    for row in range(len(matrix)):
        group = uintp(group_of[row])
        for i in range(matrix.shape[1]):
            out[group, i] = max(out[group, i], matrix[row, i])
    return out


@kernel
def softmax_groups(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    out = np.empty(len(scores), np.float32)
    for group in range(len(starts)):
        members = range(starts[group], starts[group + 1] if group + 1 < len(starts) else len(out))
        highest, total = float32(-np.inf), float32(0)
        for i in members:
            highest = max(highest, scores[i])
        for i in members:
            out[i] = np.exp(scores[i] - highest)
            total += out[i]
        for i in members:
            out[i] /= total
    return out


@kernel
def tanh(values: np.ndarray) -> np.ndarray:
    """In place. Without AVX-512, NumPy's takes eight times as long."""
    for row in range(len(values)):
        for i in range(values.shape[1]):
            values[row, i] = _tanh(values[row, i])
    return values


@kernel
def gelu(values: np.ndarray) -> np.ndarray:
    out = np.empty((len(values), values.shape[1]), np.float32)
    for row in range(len(out)):
        for i in range(values.shape[1]):
            out[row, i] = _gelu(values[row, i])
    return out


@kernel
def glu(values: np.ndarray) -> np.ndarray:
    half = values.shape[1] // 2
    out = np.empty((len(values), half), np.float32)
    for row in range(len(out)):
        for i in range(half):  # σ(x) = (1 + tanh(x / 2)) / 2
            gate = float32(1) + _tanh(float32(0.5) * values[row, uintp(half + i)])
            out[row, i] = values[row, i] * float32(0.5) * gate
    return out


@kernel
def max_over_time(
    by_token: np.ndarray,
    tables: np.ndarray,
    positions: np.ndarray,
    shifts: np.ndarray,
    ranges: np.ndarray,
    pools: int,
    winners: np.ndarray | None,
) -> np.ndarray:
    """See `pooling.max_over_time`. `winners`, if given, gets the token of each highest value."""
    filters = tables.shape[2]
    values = np.empty((len(ranges), pools * filters), np.float32)
    best, where = np.empty(filters, np.float32), np.empty(filters, np.int32)
    for pair in range(len(ranges)):
        for f in range(filters):
            best[f], where[f] = -np.inf, ranges[pair, 1, 0]
        seen_from = seen_to = 0
        # The narrow range comes first. The wide one holds it, so needs only its other tokens.
        for pool in range(pools - 1, -1, -1):
            start, end = ranges[pair, pool, 0], ranges[pair, pool, 1]
            for token in range(start, end):
                if seen_from <= token < seen_to:
                    continue
                one, other = positions[token + shifts[pair, 0]], positions[token + shifts[pair, 1]]
                for f in range(filters):
                    value, old = (
                        by_token[token, f] + tables[0, one, f] + tables[1, other, f],
                        best[f],
                    )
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
def _tanh(x: float) -> float:
    """Within 2e-6: a Padé approximant of tanh(x / 2), doubled. Unlike libm's, it is fast."""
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
