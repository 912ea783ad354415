"""The CPU kernel of `pooling`. It is compiled once and cached on disk."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def search(
    shared: np.ndarray,
    tables: np.ndarray,
    places: np.ndarray,
    shifts: np.ndarray,
    ranges: np.ndarray,
    pools: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Each filter's highest value in each range, and the token that has it."""
    pairs, filters = len(ranges), shared.shape[1]
    values = np.empty((pairs, pools * filters), np.float32)
    winners = np.empty((pairs, pools * filters), np.int32)
    best, where = np.empty(filters, np.float32), np.empty(filters, np.int32)
    for pair in range(pairs):
        for pool in range(pools):
            start, end = ranges[pair, pool, 0], ranges[pair, pool, 1]
            best[:], where[:] = -np.inf, start
            for token in range(start, end):
                one, other = places[token + shifts[pair, 0]], places[token + shifts[pair, 1]]
                for f in range(filters):
                    value = shared[token, f] + tables[0, one, f] + tables[1, other, f]
                    old, at = best[f], where[f]
                    best[f] = value if value > old else old
                    where[f] = np.int32(token) if value > old else at
            for f in range(filters):
                values[pair, pool * filters + f] = best[f]
            for f in range(filters):
                winners[pair, pool * filters + f] = where[f]
    return values, winners
