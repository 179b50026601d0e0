"""The exact search, for `WIDTH` queries side by side.

They are *screened* against all the rows with rough 16-bit costs, keeping only the least distance in
each chunk of rows and in each bucket of chunks. The k-th least bucket bounds the k-th neighbour's
distance, so only the few chunks within that bound are *measured* in float64. Rounding can add a
candidate but never lose one.
"""

from collections.abc import Iterator
from math import isqrt, prod
from typing import Any, NamedTuple

import numpy as np

from ..statistics.packing import FEW_CELLS
from . import kernels
from .kernels import HALF, TINY, WIDTH

MAX_CANDIDATES = 2**20  # held at once, which bounds memory when every row ties
_EPSILON = float(np.finfo(np.float32).eps)
_ROUGHNESS = 2**-8  # the relative error of a float32 that is rounded to its upper 16 bits
_FEW_ROWS = 250  # too few to gain by a screen
_LANES = np.arange(WIDTH)
_PANEL = 256  # groups, and numbers, that `measure_all` adds up at a time


class Stored(NamedTuple):
    """Training rows. Packed value u stands for ``parts[part_starts[u] : part_starts[u + 1]]``."""

    codes: np.ndarray  # packed values [row, group]
    numbers: np.ndarray
    group_starts: np.ndarray  # each group's first packed value, and then the number of them
    parts: np.ndarray
    part_starts: np.ndarray
    sizes: np.ndarray  # values per attribute


class Queries(NamedTuple):
    """Queries. The costs of attribute j's values begin at ``tables[layer, starts[query, j]]``."""

    starts: np.ndarray
    numbers: np.ndarray
    tables: np.ndarray  # layer 0 is summed, and divided by the sum of layer 1 if there is one
    squared: bool
    in_bytes: bool  # every sum of costs is a whole number below 255


def sorts_rows(rows: Any) -> bool:
    """Whether training rows are kept in order of their first number: many, of a few numbers alone."""
    return len(rows.codes) > 2_000 and not rows.codes.size and 0 < rows.numbers.shape[1] <= 5


def candidates(
    stored: Stored, queries: Queries, start: int, stop: int, k: int
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Sums and rows that include each query's k-th and its ties, and how many each query has.

    They come for as many queries at a time as fit in `MAX_CANDIDATES`.
    """
    n, terms = len(stored.codes), stored.codes.shape[1] + stored.numbers.shape[1]
    if n <= _FEW_ROWS or terms > 2 * n + 200:  # a short table, or a very wide one
        yield _unscreened(stored, queries, start, stop, min(k, n))
        return
    in_order = (
        sorts_rows(stored)
        and not np.isnan([stored.numbers[-1, 0], queries.numbers[:, 0].min()]).any()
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


def measure_all(
    stored: Stored, queries: Queries, start: int, rows: np.ndarray, sums: np.ndarray
) -> None:
    """Write ``sums[query - start, i]`` for stored row ``rows[i]``."""
    tile = np.empty((WIDTH, WIDTH))
    own = slice(start, start + len(sums))
    queries = queries._replace(starts=queries.starts[own], numbers=queries.numbers[own])
    for i, panel in enumerate(_panels(stored, queries)):
        lanes = _Lanes(*panel)
        for first in range(0, len(sums), WIDTH):
            lanes.fill(first, len(sums))
            kernels.measure_all(*lanes.terms, rows, tile, i > 0, sums[first : first + WIDTH])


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


class _Lanes:
    """What each value adds to the distances of `WIDTH` queries, and their numbers."""

    def __init__(self, stored: Stored, queries: Queries) -> None:
        self.stored, self.queries = stored, queries
        self.plain = _aligned(np.float64, stored.sizes.sum(), WIDTH)
        # Eight spare lanes spread one lane's costs over the whole cache.
        self.costs = _aligned(np.float64, len(queries.tables), stored.group_starts[-1], WIDTH + 8)
        self.points = _aligned(np.float64, stored.numbers.shape[1], WIDTH)
        self.terms = stored.codes, stored.numbers, self.costs, self.points, queries.squared

    def fill(self, start: int, stop: int) -> None:
        (*_, parts, part_starts, sizes), (starts, numbers, tables, *_) = self.stored, self.queries
        own = slice(start, min(start + WIDTH, stop))
        kernels.fill_lanes(tables, starts[own], sizes, parts, part_starts, self.plain, self.costs)
        if len(self.points):
            self.points[:] = numbers[own].take(_LANES, axis=0, mode="clip").T


class _Chunks(NamedTuple):
    """What a screen notes about each chunk of rows, as [chunk, lane]."""

    size: int
    least: np.ndarray
    buckets: np.ndarray  # the least of every so-many chunks
    seconds: np.ndarray  # at most the second least
    places: np.ndarray  # of the least, within its chunk


class _Screen(_Lanes):
    """The lanes, and what screening finds out about them."""

    def __init__(self, stored: Stored, queries: Queries, k: int) -> None:
        super().__init__(stored, queries)
        groups, (layers, values, _) = stored.codes.shape[1], self.costs.shape
        self.k, self.n_terms = k, groups + len(self.points)
        self.kth, self.steps = np.empty((2, WIDTH), np.float32)
        self.rough = _aligned(np.uint32, layers, values, HALF)  # two lanes to a word
        self.best = _aligned(np.float32, min(k, 64), WIDTH)
        self.near = np.empty(2 * len(stored.codes) + 1, np.int64)
        # The factor by which rounding can raise or lower a distance. It covers ties too.
        self.slack = 1 + layers * (1.02 * _ROUGHNESS * (groups > 0) + (self.n_terms + 2) * _EPSILON)
        many = stored.codes.size >= FEW_CELLS  # or a second screen is not worth its compiling
        self._lay_out(in_steps=layers == 1 and groups == self.n_terms < 128 and many)

    def run(self) -> None:
        """Screen in whole steps, which add twice as fast, for as long as that is as precise."""
        (codes, _, group_starts, *_), in_bytes = self.stored, self.queries.in_bytes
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
        least = _aligned(np.float32, -(-n // size), WIDTH)
        buckets = _aligned(np.float32, min(len(least), 12 * self.k), WIDTH)
        seconds = _aligned(np.float32, *least.shape) if in_steps else least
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


def _panels(stored: Stored, queries: Queries) -> Iterator[tuple[Stored, Queries]]:
    """A wide table as several narrow ones, whose sums add up and whose costs fit in the cache."""
    codes, numbers, values, parts, part_starts, sizes = stored
    width = max(codes.shape[1], numbers.shape[1])
    if width <= _PANEL or len(queries.tables) > 1:  # a ratio's parts do not add up
        yield stored, queries
        return
    attributes = np.append(0, np.diff(part_starts)[values[:-1]].cumsum())  # each group's first
    plain = np.append(0, sizes.cumsum())
    for first in range(0, width, _PANEL):
        own = slice(first, first + _PANEL)
        a, b = min(first, codes.shape[1]), min(first + _PANEL, codes.shape[1])
        u, v, i, j = int(values[a]), values[b], attributes[a], attributes[b]
        panel = Stored(
            np.subtract(codes[:, own], u, order="C"),
            numbers[:, own].copy(),
            values[a : b + 1] - u,
            parts[part_starts[u] : part_starts[v]] - plain[i],
            part_starts[u : v + 1] - part_starts[u],
            sizes[i:j],
        )
        starts = queries.starts[:, i:j].copy()
        yield panel, queries._replace(starts=starts, numbers=queries.numbers[:, own])


def _aligned(dtype: type, *shape: int) -> np.ndarray:
    """An empty array that starts on a cache line, which doubles the speed of loads."""
    spare = np.empty(8 * prod(shape) + 64, np.uint8)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)
