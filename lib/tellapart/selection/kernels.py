"""The compiled loops of Relief, ReliefF and NEFS."""

import numpy as np
from numba import uint64

from ..compiling import compiled
from ..search import TIE_TOLERANCE

_finite = compiled(fastmath={"nnan", "nsz"}, error_model="numpy")
_FAR = 1e300


@_finite
def scale(
    columns: np.ndarray, numeric: np.ndarray, rows: np.ndarray, spans: np.ndarray, out: np.ndarray
) -> None:
    """Write these rows of each column, less its least value and, for numbers, over its span."""
    for j in range(len(columns)):
        low = high = columns[j, 0]
        for i in range(columns.shape[1]):
            low, high = min(low, columns[j, i]), max(high, columns[j, i])
        spans[j] = span = high - low if numeric[j] and high > low else 1.0
        for i in range(len(rows)):
            out[j, i] = columns[j, uint64(rows[i])] - low
        for i in range(len(rows)):
            out[j, i] /= span


@_finite
def add_gaps(
    columns: np.ndarray, scales: np.ndarray | None, cap: float | None, first: int, out: np.ndarray
) -> None:
    """Add each column's `_gap` to `out` [query, row]; the queries are rows from `first` on.

    Four columns at a time, over 256 rows at a time, keep the work in the processor's cache.
    """
    m, n = len(columns), out.shape[1]
    for start in range(0, n, 256):
        for j in range(0, m - m % 4, 4):
            a, b, c, d = uint64(j), uint64(j + 1), uint64(j + 2), uint64(j + 3)
            for query in range(len(out)):
                q = uint64(first + query)
                qa, qb, qc, qd = columns[a, q], columns[b, q], columns[c, q], columns[d, q]
                for i in range(uint64(start), uint64(min(n, start + 256))):
                    out[query, i] += (
                        _gap(columns[a, i] - qa, scales, a, cap)
                        + _gap(columns[b, i] - qb, scales, b, cap)
                    ) + (
                        _gap(columns[c, i] - qc, scales, c, cap)
                        + _gap(columns[d, i] - qd, scales, d, cap)
                    )
    for j in range(m - m % 4, m):
        for query in range(len(out)):
            value = columns[j, first + query]
            for i in range(n):
                out[query, i] += _gap(columns[j, i] - value, scales, uint64(j), cap)


@_finite
def nearest(
    distances: np.ndarray,
    first: int,
    start: int,
    stop: int,
    copies: np.ndarray,
    units: np.ndarray,
    itself: bool,
    k: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each query's k nearest of rows `start` to `stop`: queries, rows, and shares that sum to 1.

    A row stands for its `copies`. The query's own unit is left out, but for its other copies, and
    for `itself` if asked. Rows that tie at the k-th distance split what is left.
    """
    room, end, least = len(distances) * (stop - start) + 1, 0, np.empty(k)
    queries, rows, shares = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    length = (stop - start) // k
    for query in range(len(distances)):
        own, me = distances[query], first + query
        bound = 0.0  # each of k stretches of the rows has a row within it
        for stretch in range(k):
            closest, a = _FAR, start + stretch * length
            for i in range(uint64(a), uint64(a + length)):
                closest = min(closest, own[i] + (_FAR if units[i] == units[me] else 0.0))
            bound = max(bound, closest)
        bound *= 1 + TIE_TOLERANCE
        begin = listed = end
        for i in range(uint64(start), uint64(stop)):
            rows[uint64(listed)] = i
            listed += own[i] <= bound
        least[:] = _FAR
        for pair in range(begin, listed):
            row = rows[pair]
            size = (
                copies[row] - (not itself) if row == me else copies[row] * (units[row] != units[me])
            )
            shares[pair] = size
            for _ in range(min(k, size) if own[row] < least[-1] else 0):
                moving = own[row]
                for place in range(k):  # an insertion sort with no branches
                    least[place], moving = min(least[place], moving), max(least[place], moving)
        below, bound = least[-1] * (1 - TIE_TOLERANCE), least[-1] * (1 + TIE_TOLERANCE)
        nearer = near = 0.0
        for pair in range(begin, listed):
            row = rows[pair]
            size = shares[pair] * (own[row] <= bound)
            rows[end], shares[end], end = row, size, end + (size > 0)
            near, nearer = near + size, nearer + size * (own[row] < below)
        for pair in range(begin, end):
            share = 1 if own[rows[pair]] < below else (k - nearer) / (near - nearer)
            shares[pair] *= share / min(k, near)
            queries[pair] = query
    return queries[:end], rows[:end], shares[:end]


@_finite
def add_margins(
    points: np.ndarray,
    scales: np.ndarray | None,
    cap: float | None,
    rows: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each pair's weighted gaps to the columns' totals, 256 columns at a time."""
    for start in range(0, len(total), 256):
        for pair in range(len(rows)):
            a, b, weight = uint64(rows[pair]), uint64(neighbours[pair]), weights[pair]
            for j in range(uint64(start), uint64(min(len(total), start + 256))):
                total[j] += weight * _gap(points[a, j] - points[b, j], scales, j, cap)


@_finite
def _gap(difference: float, scales: np.ndarray | None, j: int, cap: float | None) -> float:
    """At most any `cap`; with `scales`, squared and scaled. Numba compiles away what is None."""
    gap = abs(difference) if cap is None else min(abs(difference), cap)
    return gap if scales is None else scales[j] * gap * gap
