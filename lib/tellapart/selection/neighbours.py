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
from .kernels import add_gaps, add_margins, nearest, scale
from .mutual import filled

MAX_RELIEF_ROWS = 100_000
MAX_NEFS_ROWS = 10_000
_CELLS = 2**17  # distances that are worked on at once
_HELD_ROWS = 2_000  # the most whose distances are all kept


class Space:
    """Some rows of a table as points: a mismatch counts 1, and a number its share of the range."""

    def __init__(self, table: Table, rows: np.ndarray) -> None:
        columns, numeric = filled(table)
        self.spans, self.columns = np.empty(len(columns)), np.empty((len(columns), len(rows)))
        scale(columns, numeric, rows, self.spans, self.columns)
        # Two codes differ by 1 or more, and two scaled numbers by 1 or less.
        self.cap = None if numeric.all() else 1.0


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
    units_squared, ones = (space.spans**2, np.ones(len(columns))) if squared else (None, None)
    points = np.ascontiguousarray(columns.T)
    distances_from = _measurer(space, units_squared, n_jobs)

    def margins(rows: np.ndarray) -> np.ndarray:
        distances, total = distances_from(rows), np.zeros(len(columns))
        others = sizes.sum() - sizes[labels[rows]]
        for label, (start, stop) in enumerate(pairwise([0, *ends])):
            near = nearest(distances, rows[0], start, stop, copies, units, False, n_neighbors)
            query, found, shares = near
            # A miss's class counts by its share of the other classes.
            weights = copies[rows] * np.where(labels[rows] == label, -1, sizes[label] / others)
            add_margins(points, ones, space.cap, rows[query], found, shares * weights[query], total)
        return total

    return _sum_over_rows(margins, columns.shape, n_jobs) / sizes.sum()


def _measurer(
    space: Space, scales: np.ndarray | None, n_jobs: int | None
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from consecutive rows to their distances [query, row]."""
    m, n = space.columns.shape

    def measure(rows: np.ndarray, first_rows: int = n) -> np.ndarray:
        distances = np.zeros((len(rows), first_rows))
        add_gaps(space.columns, scales, space.cap, rows[0], distances)
        return distances

    def fill(rows: np.ndarray) -> None:
        own, stop = slice(rows[0], rows[-1] + 1), rows[-1] + 1
        matrix[own, :stop] = distances = measure(rows, stop)
        matrix[:stop, own] = distances.T

    if n > _HELD_ROWS or m < 50:
        return measure
    matrix = np.empty((n, n))  # a short, wide table: measure each pair once, and not both ways
    list(spread(fill, _blocks(n, 32)[::-1], n * n * m / 2, n_jobs, "Distances"))
    return lambda rows: matrix[rows[0] : rows[-1] + 1]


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
    blocks = _blocks(n, min(max(16, _CELLS // n), 50))
    return reduce(np.add, spread(total, blocks, n * n * (m + 20), n_jobs, "Neighbours"))


def _blocks(n: int, size: int) -> list[np.ndarray]:
    return [np.arange(start, min(start + size, n)) for start in range(0, n, size)]


def _check_rows(method: str, table: Table, limit: int) -> None:
    if len(table) > limit:
        raise ValueError(
            f"method={method!r} compares all pairs of rows and takes at most {limit:,} rows, not "
            f"{len(table):,}. Fit it on a sample, or use the default method."
        )
