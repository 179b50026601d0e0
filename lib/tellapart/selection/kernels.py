"""The compiled loops of Relief, ReliefF and NEFS.

As in the search, each of several queries has a lane, so distances are [team, row, lane]. The
queries are consecutive rows, from row `first` on, and spare lanes repeat the last row.
"""

from typing import Literal, NamedTuple

import numpy as np
from numba import uint64

from ..compiling import lean, registers, trailing_zeros
from ..search import TIE_TOLERANCE

LANES = 32
STRIP = 112  # columns at a time, so that a team's numbers stay in the processor's nearest cache
_finite = lean(fastmath={"nnan", "nsz", "contract"})
_FAR = 1e300


class Gaps(NamedTuple):
    """How two rows differ in column j: by at most ``caps[j]``, times ``scales[j]``."""

    points: np.ndarray  # [place, column]
    places: np.ndarray  # of the rows in use
    scales: np.ndarray
    caps: np.ndarray | None
    squared: Literal[True] | None  # Numba compiles away what is None


@_finite
def measure(
    points: np.ndarray,
    places: np.ndarray,
    scales: np.ndarray,
    caps: np.ndarray | None,
    squared: bool | None,
    first: int,
    asked: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Write the sums of `Gaps` to `distances`. `asked` is room for [STRIP, LANES] numbers."""
    total = registers(0.0)
    for team in range(len(distances)):
        for start in range(0, len(scales), STRIP):
            width = min(STRIP, len(scales) - start)
            for lane in range(LANES):
                query = uint64(places[min(first + team * LANES + lane, len(places) - 1)])
                for i in range(width):
                    asked[i, lane] = points[query, uint64(start + i)]
            for row in range(distances.shape[1]):
                for lane in range(LANES):
                    total[lane] = 0
                for i in range(width):
                    j = uint64(start + i)
                    number = points[uint64(places[row]), j]
                    for lane in range(LANES):
                        total[lane] += _gap(asked[i, lane] - number, j, scales, caps, squared)
                for lane in range(distances.shape[2]):  # a constant here compiles to slower code
                    before = distances[team, row, lane] if start else 0.0
                    distances[team, row, lane] = before + total[lane]


@_finite
def list_candidates(
    distances: np.ndarray,
    first: int,
    start: int,
    stop: int,
    units: np.ndarray,
    least: np.ndarray,
    found: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Of rows `start` to `stop`, list a few that include each query's nearest in other units.

    The rows are dealt into heaps. The k-th least of the heaps' least distances, which are sorted
    into `least` [k, lane], is at least the k-th distance.
    """
    own, moving, heaps = registers(0), registers(0.0), min(3 * len(least), stop - start)
    for team in range(len(distances)):
        for lane in range(LANES):
            own[lane] = units[min(first + team * LANES + lane, len(units) - 1)]
            counts[team * LANES + lane] = 0
            for place in range(len(least)):
                least[place, lane] = _FAR
        for heap in range(heaps):
            for lane in range(LANES):
                moving[lane] = _FAR
            for row in range(uint64(start + heap), uint64(stop), uint64(heaps)):
                unit = units[row]
                for lane in range(LANES):
                    distance = distances[team, row, lane] + (_FAR if unit == own[lane] else 0.0)
                    moving[lane] = min(moving[lane], distance)
            for place in range(len(least)):  # an insertion sort with no branches
                for lane in range(LANES):
                    a, b = least[place, lane], moving[lane]
                    least[place, lane], moving[lane] = min(a, b), max(a, b)
        for lane in range(LANES):
            moving[lane] = least[-1, lane] * (1 + TIE_TOLERANCE)
        for row in range(uint64(start), uint64(stop)):
            within = uint64(0)  # a bit for each lane
            for lane in range(LANES):
                within |= uint64(distances[team, row, lane] <= moving[lane]) << uint64(lane)
            while within:
                query = uint64(team * LANES) + trailing_zeros(within)
                found[query, uint64(counts[query])] = row
                counts[query] += 1
                within &= within - uint64(1)


@_finite
def share_votes(
    distances: np.ndarray,
    first: int,
    found: np.ndarray,
    counts: np.ndarray,
    copies: np.ndarray,
    units: np.ndarray,
    itself: bool,
    least: np.ndarray,
    pairs: np.ndarray,
    shares: np.ndarray,
) -> int:
    """Write each query's k nearest candidates as `pairs`, with shares that sum to 1; count them.

    A row stands for its `copies`. The query's own unit is left out, but for its other copies, and
    for `itself` if asked. Rows that tie at the k-th distance split what is left.
    """
    k, end = len(least), 0
    for query in range(len(counts)):
        team, lane, me, begin = query // LANES, query % LANES, first + query, end
        for place in range(k):
            least[place] = _FAR
        for i in range(counts[query]):
            row = found[query, i]
            size = (
                copies[row] - (not itself) if row == me else copies[row] * (units[row] != units[me])
            )
            shares[begin + i] = size
            for _ in range(min(k, size)):
                moving = distances[team, row, lane]
                for place in range(k):
                    least[place], moving = min(least[place], moving), max(least[place], moving)
        below, bound = least[-1] * (1 - TIE_TOLERANCE), least[-1] * (1 + TIE_TOLERANCE)
        nearer = near = 0.0
        for i in range(counts[query]):
            row = found[query, i]
            weight = shares[begin + i] * (distances[team, row, lane] <= bound)
            pairs[0, end], pairs[1, end], shares[end] = query, row, weight
            end += weight > 0
            near, nearer = near + weight, nearer + weight * (distances[team, row, lane] < below)
        for pair in range(begin, end):
            sure = distances[team, pairs[1, pair], lane] < below
            shares[pair] *= (1 if sure else (k - nearer) / (near - nearer)) / min(k, near)
    return end


@_finite
def add_margins(
    points: np.ndarray,
    places: np.ndarray,
    scales: np.ndarray,
    caps: np.ndarray | None,
    squared: bool | None,
    rows: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add each pair's weighted `Gaps` to the columns' totals, three pairs at a time."""
    for p in range(0, len(rows), 3):
        q, r = min(p + 1, len(rows) - 1), min(p + 2, len(rows) - 1)
        a, x, ax = uint64(places[rows[p]]), uint64(places[neighbours[p]]), weights[p]
        b, y, by = uint64(places[rows[q]]), uint64(places[neighbours[q]]), weights[q] * (q > p)
        c, z, cz = uint64(places[rows[r]]), uint64(places[neighbours[r]]), weights[r] * (r > q)
        for j in range(uint64(len(total))):
            total[j] += (
                ax * _gap(points[a, j] - points[x, j], j, scales, caps, squared)
                + by * _gap(points[b, j] - points[y, j], j, scales, caps, squared)
                + cz * _gap(points[c, j] - points[z, j], j, scales, caps, squared)
            )


@_finite
def _gap(
    difference: float, j: int, scales: np.ndarray, caps: np.ndarray | None, squared: bool | None
) -> float:
    gap = scales[j] * (abs(difference) if caps is None else min(abs(difference), caps[j]))
    return gap if squared is None else gap * gap
