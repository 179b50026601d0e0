"""The candidates for each query's nearest rows.

Queries are *screened* against the rows with rough 16-bit costs, noting the least distance or two
in each chunk of rows, and the least in each bucket of chunks. The k-th least bucket bounds the k-th
neighbour's distance, so only the few chunks within that bound are *measured* in float64. Rounding
can add a candidate but never lose one.
"""

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np

from ..statistics.packing import FEW_CELLS
from . import kernels
from .kernels import HALF, TINY, WIDTH
from .lanes import Lanes, Queries, Stored, aligned, measure_all

MAX_CANDIDATES = 2**20  # held at once, which bounds memory when every row ties
_EPSILON = float(np.finfo(np.float32).eps)
_ROUGHNESS = 2**-8  # the relative error of a float32 that is rounded to its upper 16 bits
_FEW_ROWS = 250


def is_short(rows: np.ndarray) -> bool:
    """Whether these are too few rows to gain by a screen, or by merging duplicates."""
    return len(rows) <= _FEW_ROWS


def candidates(
    stored: Stored, queries: Queries, start: int, stop: int, k: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Sums and rows that include each query's k-th and its ties, and how many each query has.

    They come for as many queries at a time as fit in `MAX_CANDIDATES`.
    """
    n, terms = len(stored.codes), stored.codes.shape[1] + stored.numbers.shape[1]
    if is_short(stored.codes) or terms > 2 * n + 200:  # or very wide
        yield _unscreened(stored, queries, start, stop, min(k, n))
        return
    in_order = stored.in_order and not (
        np.isnan(stored.numbers[-1, 0]) or np.isnan(queries.numbers[start:stop, 0]).any()
    )
    screen = (_Window if in_order else _Screen)(stored, queries, k)
    room = min(n + MAX_CANDIDATES, n * (stop - start))
    sums, rows, counts = np.empty(room), np.empty(room, np.int64), np.empty(stop - start, np.int64)
    query, given, end = 0, 0, 0
    while query < len(counts):
        if (lane := query % WIDTH) == 0:
            screen.fill(start + query, stop)
            screen.run()
        own = counts[query : query - lane + WIDTH]
        done, found = screen.measure(lane, sums[end:], rows[end:], own)
        query, end = query + done, end + found
        if end + n > room or query == len(counts):
            yield sums[:end], rows[:end], counts[given:query]
            given, end = query, 0


def _unscreened(
    stored: Stored, queries: Queries, start: int, stop: int, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`candidates`, from all the distances."""
    sums = np.empty((stop - start, n := len(stored.codes)))
    measure_all(stored, queries, start, np.arange(n), sums)
    kth = np.partition(sums, k - 1, axis=1)[:, k - 1, None]
    cells = np.flatnonzero(sums <= kth * (1 + _EPSILON))
    query, rows = np.divmod(cells, n)
    return sums.take(cells), rows, np.bincount(query)


class _Chunks(NamedTuple):
    """What a screen notes about each chunk of rows, as [chunk, lane]."""

    size: int
    least: np.ndarray
    buckets: np.ndarray  # the least of every so-many chunks
    seconds: np.ndarray  # at most the second least
    places: np.ndarray  # of the least, within its chunk


class _Screen(Lanes):
    """The lanes, and what screening finds out about them."""

    def __init__(self, stored: Stored, queries: Queries, k: int) -> None:
        super().__init__(stored, queries)
        groups, (layers, values, _) = stored.codes.shape[1], self.costs.shape
        self.k, self.n_terms = k, groups + len(self.points)
        self.kth, self.steps = np.empty((2, WIDTH), np.float32)
        self.rough = aligned(np.uint32, layers, values, HALF)  # two lanes to a word
        self.best = aligned(np.float32, min(k, 64), WIDTH)
        self.near = np.empty(2 * len(stored.codes) + 1, np.int64)
        # The factor by which rounding can raise or lower a distance. It covers ties too.
        self.slack = 1 + layers * (1.02 * _ROUGHNESS * (groups > 0) + (self.n_terms + 2) * _EPSILON)
        many = stored.codes.size >= FEW_CELLS  # or a second screen is not worth its compiling
        self._lay_out(in_steps=layers == 1 and groups == self.n_terms < 128 and many)

    def run(self) -> None:
        """Screen in whole steps, which add twice as fast, for as long as that is as precise."""
        codes, _, group_starts, *_ = self.stored
        in_bytes = self.in_steps and self.queries.fit_bytes
        if self.in_steps:
            whole = self.rough.view(np.uint8 if in_bytes else np.uint16).reshape(-1, WIDTH)
            own = self.costs, self.steps, whole[: group_starts[-1]]
            kernels.screen_in_steps(codes, group_starts, *own, *self.chunks)
        else:
            kernels.screen_in_floats(*self.terms, self.rough, *self.chunks[:3])
        kernels.kth_least(self.chunks.buckets, self.k, self.best, self.kth)
        if self.in_steps and not in_bytes:
            errors = self.steps * (self.n_terms / 2)  # half a step for each group
            if (errors >= _ROUGHNESS * self.kth).any():
                self._lay_out(in_steps=False)
                self.run()

    def measure(self, lane: int, *found: np.ndarray) -> tuple[int, int]:
        bounds = self.kth, self.slack
        return kernels.measure_near(*self.terms, *self.chunks, *bounds, self.near, lane, *found)

    def _lay_out(self, in_steps: bool) -> None:
        n, self.in_steps = len(self.terms[0]), in_steps
        # Finding the right chunks and measuring them then cost about the same.
        size = max(1, int((n / (self.k * (self.n_terms + 1))) ** 0.5))
        if in_steps:  # mostly one row of a chunk is then measured
            size = max(1, min(255, 4 * size, n // (12 * self.k)))
        least = aligned(np.float32, -(-n // size), WIDTH)
        buckets = aligned(np.float32, min(len(least), 12 * self.k), WIDTH)
        seconds = aligned(np.float32, *least.shape) if in_steps else least
        self.chunks = _Chunks(size, least, buckets, seconds, np.empty(least.shape, np.uint8))


class _Window(_Screen):
    """A screen of rows that are sorted by their first number, whose gap alone rules out most."""

    def __init__(self, stored: Stored, queries: Queries, k: int) -> None:
        super().__init__(stored, queries, k)
        self.keys, self.first = stored.numbers[:, 0].copy(), 0

    def run(self) -> None:
        """Screen the rows around the queries, and again if a neighbour could lie beyond those."""
        own, margin = self.points[0], isqrt(len(self.keys) * self.k)
        first, last = self.keys.searchsorted([own.min(), own.max()]) + [-margin, margin]
        self._screen(first, last)
        reach = (self.kth.astype(float) + TINY * (1 + self.n_terms)) * self.slack**2
        reach = np.sqrt(reach) if self.queries.squared else reach
        low = self.keys.searchsorted((own - reach).min())
        high = self.keys.searchsorted((own + reach).max(), "right")
        if low < first or high > last:
            self._screen(low, high)

    def measure(self, lane: int, *found: np.ndarray) -> tuple[int, int]:
        done, listed = super().measure(lane, *found)
        found[1][:listed] += self.first
        return done, listed

    def _screen(self, first: int, last: int) -> None:
        self.first = first = max(first, 0)
        self.terms = self.stored.codes[first:last], self.stored.numbers[first:last], *self.terms[2:]
        self._lay_out(in_steps=False)
        super().run()
