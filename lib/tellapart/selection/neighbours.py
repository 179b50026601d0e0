"""Selection by each row's nearest neighbours: Relief, ReliefF and NEFS.

No row of the same unit is ever a row's neighbour, and Relief needs every class's nearest rows at
once. So these methods measure whole blocks of distances, where `search.Index` would skip most.
"""

from collections.abc import Callable
from functools import partial, reduce
from itertools import pairwise

import numpy as np
from scipy.special import entr

from ..table import Table, digest
from ..threads import spread
from .greedy import Selection, best, forward
from .kernels import add_gaps, add_margins, nearest
from .mutual import filled

MAX_RELIEF_ROWS = 100_000
MAX_NEFS_ROWS = 10_000
_CELLS = 2**17  # distances held at once


class Space:
    """Some rows of a table as points: a mismatch counts 1, and a number its share of the range."""

    def __init__(self, table: Table, rows: np.ndarray) -> None:
        columns, numeric = filled(table)
        lows = columns.min(axis=1)
        spans = columns.max(axis=1) - lows
        self.spans = np.where(numeric & (spans > 0), spans, 1)
        # Two codes differ by 1 or more, and two scaled numbers by 1 or less.
        self.cap = None if numeric.all() else 1.0
        self.columns = columns.take(rows, axis=1)
        self.columns -= lows[:, None]
        self.columns /= self.spans[:, None]


def relief(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Squared differences to the nearest hit and miss, found in the columns' own units."""
    _check_rows("relief", table, MAX_RELIEF_ROWS)
    return best(_margins(table, labels, units, n_jobs, n_neighbors=1, squared=True), k)


def relieff(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Absolute differences to the ten nearest rows of each class."""
    _check_rows("relieff", table, MAX_RELIEF_ROWS)
    return best(_margins(table, labels, units, n_jobs, n_neighbors=10, squared=False), k)


def nefs(
    table: Table, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Minimise the mean class entropy of each row with its four nearest neighbours."""
    _check_rows("nefs", table, MAX_NEFS_ROWS)
    space, n_classes = Space(table, np.arange(len(labels))), labels.max() + 1
    columns, ones, once = space.columns, np.ones(len(table.names)), np.ones(len(labels), np.int64)

    def entropies(picks: list[int], rows: np.ndarray) -> np.ndarray:
        so_far, sums = np.zeros((len(rows), len(labels))), []
        add_gaps(columns[picks], ones, space.cap, rows[0], so_far)
        for j in range(len(columns)):
            distances = so_far.copy()
            add_gaps(columns[j : j + 1], ones, space.cap, rows[0], distances)
            query, found, shares = nearest(distances, rows[0], 0, len(labels), once, units, True, 5)
            votes = np.bincount(query * n_classes + labels[found], shares)
            sums.append(entr(votes).sum() / np.log(2))
        return np.array(sums)

    def merit(picks: list[int]) -> np.ndarray:
        return _sum_over_rows(partial(entropies, picks), columns.shape, n_jobs) / len(labels)

    return forward(merit, k, sign=-1)


def _margins(
    table: Table,
    labels: np.ndarray,
    units: np.ndarray,
    n_jobs: int | None,
    n_neighbors: int,
    squared: bool,
) -> np.ndarray:
    """Each column's mean difference to the near misses, less that to the near hits."""
    sizes, (order, copies) = np.bincount(labels), _merge(table, labels, units)
    space, labels, units = Space(table, order), labels[order], units[order]
    columns, ends = space.columns, np.bincount(labels).cumsum().tolist()
    points = np.ascontiguousarray(columns.T)
    units_squared, ones = (space.spans**2, np.ones(len(columns))) if squared else (None, None)

    def margins(rows: np.ndarray) -> np.ndarray:
        distances, total = np.zeros((len(rows), len(labels))), np.zeros(len(columns))
        add_gaps(columns, units_squared, space.cap, rows[0], distances)
        others = sizes.sum() - sizes[labels[rows]]
        for label, (start, stop) in enumerate(pairwise([0, *ends])):
            near = nearest(distances, rows[0], start, stop, copies, units, False, n_neighbors)
            query, found, shares = near
            # A miss's class counts by its share of the other classes.
            weights = copies[rows] * np.where(labels[rows] == label, -1, sizes[label] / others)
            add_margins(points, ones, space.cap, rows[query], found, shares * weights[query], total)
        return total

    return _sum_over_rows(margins, columns.shape, n_jobs) / sizes.sum()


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
    total: Callable[[np.ndarray], np.ndarray], shape: tuple[int, ...], n_jobs: int | None
) -> np.ndarray:
    """Sum `total` over blocks of rows, on threads if there is work enough."""
    m, n = shape
    step = min(max(16, _CELLS // n), -(-n // 2))
    blocks = [np.arange(start, min(start + step, n)) for start in range(0, n, step)]
    return reduce(np.add, spread(total, blocks, n * n * (m + 20), n_jobs, "Neighbours"))


def _check_rows(method: str, table: Table, limit: int) -> None:
    if len(table) > limit:
        raise ValueError(
            f"method={method!r} compares all pairs of rows and takes at most {limit:,} rows, not "
            f"{len(table):,}. Fit it on a sample, or use the default method."
        )
