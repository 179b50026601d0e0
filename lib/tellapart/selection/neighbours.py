"""Selection by each row's nearest neighbours: Relief, ReliefF and NEFS.

No row of the same unit is ever a row's neighbour, and Relief needs every class's nearest rows at
once. So these methods measure whole blocks of distances, where `search.Index` would skip most.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise, starmap

import numpy as np
from scipy.special import entr

from ..search.lanes import aligned
from ..table import Table, digest
from ..threads import spread
from .greedy import Selection, best, forward
from .kernels import LANES, STRIP, Gaps, add_margins, list_candidates, measure, share_votes
from .mutual import filled

MAX_RELIEF_ROWS = 100_000
MAX_NEFS_ROWS = 10_000
_CELLS = 2**17  # distances and numbers that are worked on at once
_HELD_ROWS = 2_000  # the most whose distances are all kept


def relief(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Squared differences to the nearest hit and miss, found in the columns' own units."""
    _check_rows("relief", table, MAX_RELIEF_ROWS)
    return best(_margins(table, labels, units, n_jobs, k=1, squared=True), k)


def relieff(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Absolute differences to the ten nearest rows of each class."""
    _check_rows("relieff", table, MAX_RELIEF_ROWS)
    return best(_margins(table, labels, units, n_jobs, k=10, squared=False), k)


def nefs(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Minimise the mean class entropy of each row with its four nearest neighbours."""
    _check_rows("nefs", table, MAX_NEFS_ROWS)
    gaps, n_classes = _gaps(table, np.arange(len(labels))), labels.max() + 1
    points, places, scales, caps, _ = gaps
    everyone, once = range(len(labels)), np.ones(len(labels), np.int64)
    columns = [
        Gaps(points.take([j], 1), places, scales[[j]], None if caps is None else caps[[j]], True)
        for j in range(len(scales))
    ]

    def entropies(picks: list[int], rows: range) -> np.ndarray:
        so_far, sums = sum(_distances(columns[j], rows) for j in picks), []
        for column in columns:
            distances = _distances(column, rows)
            distances += so_far
            queries, found, shares = _nearest(distances, rows, everyone, once, units, True, k=5)
            votes = np.bincount(queries * n_classes + labels[found], shares)
            sums.append(entr(votes).sum() / np.log(2))
        return np.array(sums)

    def merit(picks: list[int]) -> np.ndarray:
        return _sum_over_rows(partial(entropies, picks), gaps, n_jobs) / len(labels)

    return forward(merit, k, sign=-1)


def _margins(
    table: Table, labels: np.ndarray, units: np.ndarray, n_jobs: int | None, k: int, squared: bool
) -> np.ndarray:
    """Each column's mean difference to the near misses, less that to the near hits."""
    sizes, (order, copies) = np.bincount(labels), _merge(table, labels, units)
    gaps, labels, units = _gaps(table, order), labels[order], units[order]
    searched = gaps
    if squared:  # Relief seeks its neighbours in the columns' own units
        gaps = gaps._replace(squared=True)
        searched = gaps._replace(scales=np.ones(len(gaps.scales)))
    distances_from, ends = _measurer(searched, n_jobs), np.bincount(labels).cumsum().tolist()

    def margins(rows: range) -> np.ndarray:
        distances, total = distances_from(rows), np.zeros(len(gaps.scales))
        own = slice(rows.start, rows.stop)
        others = sizes.sum() - sizes[labels[own]]
        for label, among in enumerate(starmap(range, pairwise([0, *ends]))):
            query, found, shares = _nearest(distances, rows, among, copies, units, False, k)
            # A miss's class counts by its share of the other classes.
            weights = copies[own] * np.where(labels[own] == label, -1, sizes[label] / others)
            add_margins(*gaps, rows.start + query, found, shares * weights[query], total)
        return total

    return _sum_over_rows(margins, gaps, n_jobs) / sizes.sum()


def _gaps(table: Table, rows: np.ndarray) -> Gaps:
    """Between these rows, a mismatch counts 1, and a number its share of the range."""
    columns, lows, highs = filled(table)
    spans = np.where(table.numeric & (highs > lows), highs - lows, 1)
    if (faint := spans < np.finfo(float).tiny).any():  # 1 / span would be infinite
        columns, spans = np.ldexp(columns, 64 * faint[:, None]), np.ldexp(spans, 64 * faint)
    caps = None if table.numeric.all() else spans  # two codes differ by 1 or more
    return Gaps(np.ascontiguousarray(columns.T), rows, 1 / spans, caps, None)


def _distances(gaps: Gaps, queries: range) -> np.ndarray:
    distances = aligned(np.float64, -(-len(queries) // LANES), len(gaps.places), LANES)
    measure(*gaps, queries.start, aligned(np.float64, STRIP, LANES), distances)
    return distances


def _measurer(gaps: Gaps, n_jobs: int | None) -> Callable[[range], np.ndarray]:
    """A function from some rows to their distances from all."""
    n, m = len(gaps.places), len(gaps.scales)
    if n > _HELD_ROWS or m < 50:
        return partial(_distances, gaps)
    # A short, wide table: measure each pair once, and not both ways.
    teams = -(-n // LANES)
    held = np.zeros((teams, teams * LANES, LANES))

    def fill(rows: range) -> None:
        team, start, stop = rows.start // LANES, rows.start, rows.start + LANES
        held[team, start:n] = _distances(gaps._replace(places=gaps.places[start:]), range(LANES))
        held[team + 1 :, start:stop] = held[team, stop:].reshape(-1, LANES, LANES).mT

    list(spread(fill, _blocks(n, LANES), n * n * m / 2, n_jobs, "Distances"))
    return lambda rows: held[rows.start // LANES : -(-rows.stop // LANES)]


def _nearest(
    distances: np.ndarray,
    queries: range,
    among: range,
    copies: np.ndarray,
    units: np.ndarray,
    itself: bool,
    k: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each query's k nearest rows, as `share_votes` has them: queries, rows, and their shares."""
    counts, least = np.empty(len(distances) * LANES, np.int64), np.empty((k, LANES))
    found, first = np.empty((len(counts), len(among)), np.uint32), queries.start
    list_candidates(distances, first, among.start, among.stop, units, least, found, counts)
    room = counts.sum() + 1
    pairs, shares = np.empty((2, room), np.int64), np.empty(room)
    candidates = distances, first, found, counts[: len(queries)]
    end = share_votes(*candidates, copies, units, itself, np.empty(k), pairs, shares)
    return pairs[0, :end], pairs[1, :end], shares[:end]


def _merge(table: Table, labels: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows class by class, and how many each stands for: a long, coarse table has few kinds."""
    rows, copies = np.arange(len(labels)), np.ones(len(labels), np.int64)
    if len(labels) > 1_000:
        alone = np.bincount(units)[units] == 1
        kinds = digest([labels, np.where(alone, -1, rows), *table.columns])
        _, rows, copies = np.unique(kinds, return_index=True, return_counts=True)
    order = labels[rows].argsort(kind="stable")
    return rows[order], copies[order]


def _sum_over_rows(
    total: Callable[[range], np.ndarray], gaps: Gaps, n_jobs: int | None
) -> np.ndarray:
    """Sum `total` over blocks of rows, on threads if there is work enough."""
    n, m = len(gaps.places), len(gaps.scales)
    blocks = _blocks(n, LANES * max(1, _CELLS // (n + 2 * m) // LANES))
    return reduce(np.add, spread(total, blocks, n * n * (m + 20), n_jobs, "Neighbours"))


def _blocks(n: int, size: int) -> list[range]:
    return [range(start, min(start + size, n)) for start in range(0, n, size)]


def _check_rows(method: str, table: Table, limit: int) -> None:
    if len(table) > limit:
        raise ValueError(
            f"method={method!r} compares all pairs of rows and takes at most {limit:,} rows, not "
            f"{len(table):,}. Fit it on a sample, or use the default method."
        )
