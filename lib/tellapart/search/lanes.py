"""Distances from `WIDTH` queries at a time, each in a *lane* of the processor's vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from . import kernels
from .kernels import WIDTH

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
    in_order: bool = False  # of their first number


@dataclass(frozen=True)
class Queries:
    """Queries. The costs of attribute j's values begin at ``tables[layer, starts[query, j]]``."""

    starts: np.ndarray
    numbers: np.ndarray
    tables: np.ndarray  # layer 0 is summed, and divided by the sum of layer 1 if there is one
    squared: bool

    @cached_property
    def fit_bytes(self) -> bool:
        """Whether every sum of costs is a whole number below 255."""
        most = self.tables.max() * self.starts.shape[1]
        return most < 255 and bool((self.tables == self.tables.round()).all())


class Lanes:
    """What each value adds to the distances of `WIDTH` queries, and their numbers."""

    def __init__(self, stored: Stored, queries: Queries) -> None:
        self.stored, self.queries = stored, queries
        self.plain = aligned(np.float64, stored.sizes.sum(), WIDTH)
        # Eight spare lanes spread one lane's costs over the whole cache.
        self.costs = aligned(np.float64, len(queries.tables), stored.group_starts[-1], WIDTH + 8)
        self.points = aligned(np.float64, stored.numbers.shape[1], WIDTH)
        self.terms = stored.codes, stored.numbers, self.costs, self.points, queries.squared

    def fill(self, start: int, stop: int) -> None:
        (*_, parts, part_starts, sizes, _), queries = self.stored, self.queries
        own = slice(start, min(start + WIDTH, stop))
        lines = queries.tables, queries.starts[own]
        kernels.fill_lanes(*lines, sizes, parts, part_starts, self.plain, self.costs)
        if len(self.points):
            self.points[:] = queries.numbers[own].take(_LANES, axis=0, mode="clip").T


def measure_all(
    stored: Stored, queries: Queries, start: int, rows: np.ndarray, sums: np.ndarray
) -> None:
    """Write ``sums[query - start, i]`` for stored row ``rows[i]``."""
    tile = np.empty((WIDTH, WIDTH))
    own = slice(start, start + len(sums))
    queries = replace(queries, starts=queries.starts[own], numbers=queries.numbers[own])
    for i, panel in enumerate(_panels(stored, queries)):
        lanes = Lanes(*panel)
        for first in range(0, len(sums), WIDTH):
            lanes.fill(first, len(sums))
            kernels.measure_all(*lanes.terms, rows, tile, i > 0, sums[first : first + WIDTH])


def _panels(stored: Stored, queries: Queries) -> Iterator[tuple[Stored, Queries]]:
    """A wide table as several narrow ones, whose sums add up and whose costs fit in the cache."""
    codes, numbers, values, parts, part_starts, sizes, _ = stored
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
        yield panel, replace(queries, starts=starts, numbers=queries.numbers[:, own])


def aligned(dtype: type, *shape: int) -> np.ndarray:
    """An empty array that starts on a cache line, which doubles the speed of loads."""
    spare = np.empty(8 * prod(shape) + 64, np.uint8)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)
