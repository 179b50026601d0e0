"""The columns that vary, as codes and as places on two rulers. The classes play no part here."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numba import uint64

from ...compiling import lean
from ...statistics.packing import starts
from ...table import MISSING, Table
from ...table.loops import look_up
from ...threads import spread

BINS, FEW_VALUES, KNOTS = 10, 20, 1_000


class Encoded(NamedTuple):
    """Rows as `Scales` sees them. A missing number stands at the median."""

    codes: np.ndarray  # [row, column in use]
    knots: np.ndarray  # [row, numeric column]: the last knot that is not above the number
    ranks: np.ndarray  # [row, numeric column]
    sizes: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(*(part[rows] for part in self))


class Scales:
    """How a table's cells become codes, and its numbers ranks and sizes.

    A nominal column has a code for each value, missing too. A number has the code of its bin. Its
    rank and size are interpolated between *knots*, evenly spaced in the sorted training values.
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
            for j in np.flatnonzero(~table.numeric).tolist()
            if len(seen := np.bincount(table.columns[j] - MISSING).nonzero()[0]) > 1
        }
        numeric = np.flatnonzero(table.numeric)
        parts = [numeric[part] for part in batches(len(numeric), len(table))] or [numeric]
        drawn = in_parts(lambda part: _draw(table.stack(part)), parts, len(table) * len(numeric))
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

    def encode(self, table: Table) -> Encoded:
        codes = np.empty((len(table), len(self.used)), np.int32)
        shape = len(table), len(self.numeric)
        encoded = Encoded(codes, np.empty(shape, np.int16), np.empty(shape), np.empty(shape))
        for i, (j, seen) in enumerate(self._seen.items()):
            code_of = np.full(len(table.levels[j] or []) + 2, len(seen), np.int32)
            code_of[seen + MISSING] = np.arange(len(seen))
            codes[:, i] = look_up(code_of, table.columns[j])

        def locate(own: slice) -> None:
            scales = self._knots, self._medians, self._bins, *self.rulers
            numbers, room = table.stack(self.numeric[own]), np.empty(256, np.int64)
            _locate(numbers, own.start, *scales, *encoded, room)

        in_parts(locate, batches(len(self.numeric), len(table), at_least=8), encoded.ranks.size)
        return encoded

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


def _draw(columns: np.ndarray) -> list[np.ndarray]:
    """Which vary; and of those the knots, their bins, the median's, any blanks and both rulers."""
    ordered, n = np.sort(columns), columns.shape[1]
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
def _locate(
    numbers: np.ndarray,
    first: int,
    knots: np.ndarray,
    medians: np.ndarray,
    bins: np.ndarray,
    rank: np.ndarray,
    size: np.ndarray,
    codes: np.ndarray,
    passed: np.ndarray,
    ranks: np.ndarray,
    sizes: np.ndarray,
    below: np.ndarray,
) -> None:
    """Encode numbers [column, row], which are the numeric columns from the `first` on.

    Ranks and sizes are as `np.interp` gives them. As many rows search the knots side by side as
    there is room for in `below`.
    """
    last, n_nominal = knots.shape[1] - 1, codes.shape[1] - len(knots)
    for start in range(0, numbers.shape[1], len(below)):
        width = min(len(below), numbers.shape[1] - start)
        for i in range(len(numbers)):
            j, left = uint64(first + i), last + 1
            for lane in range(width):
                below[lane] = 0
            while left > 1:  # a binary search with no branches
                half = left >> 1
                for lane in range(width):
                    x = numbers[i, uint64(start + lane)]
                    below[lane] += half * (knots[j, uint64(below[lane] + half)] <= x)
                left -= half
            for lane in range(width):
                row = uint64(start + lane)
                x = numbers[i, row]
                knot = below[lane] if x == x else medians[j]
                a, b = uint64(knot), uint64(min(knot + 1, last))
                low, high = knots[j, a], knots[j, b]
                share = 1 / (high - low) * (x - low) if low < x < high else 0.0
                place = knot + (share if share < 1 else 1.0)
                share = place - knot  # less its last bits, so that 0.2 is midway from 0.1 to 0.3
                code = bins[j, b if share > 0.5 else a] if x == x else bins[j, last] + 1
                codes[row, uint64(n_nominal + first + i)], passed[row, j] = code, place
                ranks[row, j] = rank[j, a] + (rank[j, b] - rank[j, a]) * share
                sizes[row, j] = size[j, a] + (size[j, b] - size[j, a]) * share


def batches(n: int, width: int, at_least: int = 1) -> Iterator[slice]:
    """Rows in batches of about 130,000 cells, which fit in the processor's cache."""
    size = max(at_least, 2**17 // max(width, 1))
    return (slice(first, first + size) for first in range(0, n, size))


def in_parts[T, R](task: Callable[[T], R], parts: Iterable[T], cells: int) -> list[R]:
    """`task` of each part of a table of so many `cells`, on the threads that joblib allows."""
    return list(spread(task, list(parts), 100 * cells, None, "Encoding"))


def _or_1(spans: np.ndarray) -> np.ndarray:
    return np.where(spans > 0, spans, 1)[:, None]
