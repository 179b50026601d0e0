"""The columns that vary, as codes and as places on two rulers. The classes play no part here."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numba import uint64

from ...compiling import lean
from ...search import Rows
from ...statistics.packing import starts
from ...table import MISSING, Table
from ...threads import spread

BINS, FEW_VALUES, KNOTS = 10, 20, 1_000


class Scales:
    """How a table's cells become codes, and its numbers ranks and sizes.

    A nominal column has a code for each value, missing too. A number has the code of its bin, and
    a *place* among the column's knots, which are evenly spaced in its sorted training values.
    Each column has one more code, its last, for a value that training never showed.

    Attributes
    ----------
    used : list of int
        The positions of the columns that vary, the nominal ones first.
    sizes : numpy.ndarray
        How many codes each of them showed.
    rulers : list of numpy.ndarray
        Rank and size [numeric column, knot], in standard deviations from the median.
    """

    def __init__(self, table: Table) -> None:
        self._seen = {
            j: seen
            for j, (levels, column) in enumerate(zip(table.levels, table.columns, strict=True))
            if levels is not None and len(seen := np.bincount(column - MISSING).nonzero()[0]) > 1
        }
        numeric = np.flatnonzero([levels is None for levels in table.levels])
        parts = [numeric[part] for part in batches(len(numeric), len(table))] or [numeric]
        columns, n = [[table.columns[j] for j in part] for part in parts], len(table)
        drawn = in_parts(partial(_draw, n=n), columns, n * len(numeric))
        varies, self._knots, self._bins, self._medians, blanks, *rulers = map(
            np.concatenate, zip(*drawn, strict=True)
        )
        self.numeric, self.rulers = numeric[varies].tolist(), rulers
        self.used, self.n_nominal = [*self._seen, *self.numeric], len(self._seen)
        self.n_bins = self._bins[:, -1] + 1  # and so the code of a missing number
        self.sizes = np.append([*map(len, self._seen.values())], self.n_bins + blanks).astype(int)
        # All columns' codes are often stacked: each has a slot, and these are the slots' columns.
        self.firsts = starts(self.sizes + 1)
        self.owners = np.arange(len(self.used)).repeat(self.sizes + 1)

    def encode(self, table: Table) -> Rows:
        """Each row's codes, and its numbers' places. A missing number stands at the median."""
        codes = np.empty((len(table), len(self.used)), np.int32)
        places = np.empty((len(table), len(self.numeric)))
        for i, (j, seen) in enumerate(self._seen.items()):
            code_of = np.full(seen[-1] + 2, len(seen), np.int32)
            code_of[seen] = np.arange(len(seen))
            codes[:, i] = code_of.take(table.columns[j] - MISSING, mode="clip")

        def locate(own: slice) -> None:
            numbers = np.array([table.columns[j] for j in self.numeric[own]])
            found = np.empty(numbers.shape)
            _find_places(numbers, self._knots[own], found)
            np.copyto(found, self._medians[own, None], where=(blank := np.isnan(numbers)))
            bins = np.take_along_axis(self._bins[own], np.ceil(found - 0.5).astype(np.intp), 1)
            places.T[own] = found
            codes.T[self.n_nominal :][own] = np.where(blank, self.n_bins[own, None], bins)

        in_parts(locate, batches(len(self.numeric), len(table), at_least=8), places.size)
        return Rows(codes, places)

    def measure(self, places: np.ndarray, ruler: np.ndarray) -> np.ndarray:
        """Read a ruler [numeric column, knot] at these places [row, numeric column]."""
        heights = np.empty(places.shape)
        _read(np.ascontiguousarray(ruler), np.ascontiguousarray(places), heights)
        return heights

    def examples(self, i: int, levels: Any) -> tuple[list[Any], np.ndarray]:
        """A value for each code of the i-th column in use and, for numbers, its [rank, size]."""
        if i < self.n_nominal:
            slots = self._seen[self.used[i]] + MISSING
            values = [None if slot == MISSING else levels[slot] for slot in slots]
            return values, np.zeros((2, len(slots)))
        k = i - self.n_nominal
        bins, knots = self._bins[k], np.append(self._knots[k], np.nan)
        middles = [int(np.median(np.flatnonzero(bins == b))) for b in range(self.n_bins[k])]
        shown = [*middles, -1][: self.sizes[i]]
        return knots[shown].tolist(), np.array([np.append(r[k], 0)[shown] for r in self.rulers])


def _draw(columns: list[np.ndarray], n: int) -> list[np.ndarray]:
    """Which vary; and of those the knots, their bins, the median's, any blanks and both rulers."""
    ordered = np.sort(np.reshape(columns, (-1, n)))
    varies = (ordered[:, 0] != ordered[:, -1]) & ~np.isnan(ordered[:, 0])
    ordered, rows = ordered[varies], np.arange(n)
    known = n - np.isnan(ordered).sum(axis=1, keepdims=True)
    steps = np.arange(max(2, min(n, KNOTS + 1)))
    picks = steps * (known - 1) // steps[-1]
    knots, medians = np.take_along_axis(ordered, picks, 1), (picks >= (known - 1) // 2).argmax(1)

    new = np.ones((len(ordered), n + 1), bool)
    new[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    below = np.maximum.accumulate(rows * new[:, :-1], axis=1)
    above = np.maximum.accumulate(rows * new[:, :0:-1], axis=1)[:, ::-1]
    twice_rank = np.take_along_axis(below + n - above, picks, 1)
    few = np.count_nonzero(np.diff(twice_rank), axis=1)[:, None] < FEW_VALUES
    bins = np.where(few, twice_rank, twice_rank * BINS // (2 * known))
    bins = (np.diff(bins, prepend=bins[:, :1]) > 0).cumsum(axis=1, dtype=np.int32)

    trim = -(-(known - 1) // 100)  # the outer 1% are pulled in
    sizes = knots.clip(*(np.take_along_axis(ordered, at, 1) for at in (trim, known - 1 - trim)))
    shares = np.diff(picks, prepend=-1) / known  # of the rows that each knot stands for
    rulers = []
    for heights in twice_rank, sizes:
        heights = heights - np.take_along_axis(heights, medians[:, None], 1)
        heights = heights / _or_1(heights[:, -1] - heights[:, 0])  # first, lest squares overflow
        centred = heights - np.vecdot(heights, shares)[:, None]
        rulers.append(heights / _or_1(np.vecdot(centred**2, shares) ** 0.5))
    return [varies, knots, bins, medians, known[:, 0] < n, *rulers]


@lean
def _find_places(numbers: np.ndarray, knots: np.ndarray, places: np.ndarray) -> None:
    """``np.interp(numbers[j], knots[j], [0, 1, ...])`` for every j, in one call."""
    last = knots.shape[1] - 1
    for j in range(len(numbers)):
        for row in range(numbers.shape[1]):
            x, below, left = numbers[j, row], 0, last + 1
            while left > 1:  # a binary search with no branches
                half = left >> 1
                below += half * (knots[j, uint64(below + half)] <= x)
                left -= half
            low, high = knots[j, uint64(below)], knots[j, uint64(min(below + 1, last))]
            share = 1 / (high - low) * (x - low) if low < x < high else 0.0
            places[j, row] = below + (share if share < 1 else 1.0)


@lean
def _read(ruler: np.ndarray, places: np.ndarray, heights: np.ndarray) -> None:
    """`Scales.measure`, for 64 columns at a time, so that their rulers stay in the cache."""
    for first in range(0, len(ruler), 64):
        for row in range(len(places)):
            for j in range(uint64(first), uint64(min(first + 64, len(ruler)))):
                below = int(places[row, j])
                low = ruler[j, uint64(below)]
                high = ruler[j, uint64(min(below + 1, ruler.shape[1] - 1))]
                heights[row, j] = low + (high - low) * (places[row, j] - below)


def batches(n: int, width: int, at_least: int = 1) -> Iterator[slice]:
    """Rows in batches of about 130,000 cells, which fit in the processor's cache."""
    size = max(at_least, 2**17 // max(width, 1))
    return (slice(first, first + size) for first in range(0, n, size))


def in_parts[T, R](task: Callable[[T], R], parts: Iterable[T], cells: int) -> list[R]:
    """`task` of each part of a table of so many `cells`, on the threads that joblib allows."""
    return list(spread(task, list(parts), 100 * cells, None, "Encoding"))


def _or_1(spans: np.ndarray) -> np.ndarray:
    return np.where(spans > 0, spans, 1)[:, None]
