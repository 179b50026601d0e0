"""The compiled loops of the exact neighbour search.

`WIDTH` queries at a time are *screened* against all the rows with rough 16-bit costs, keeping only
the least distance in each chunk of rows and in each bucket of chunks. The k-th least bucket bounds
the k-th neighbour's distance, so only the few chunks within that bound are *measured* in float64.
Rounding can add a candidate but never lose one. The 16 bits are a float's upper half or, where that
proves as precise, a whole number, which adds twice as fast.

Each query has a lane, the last axis, which makes the inner loops SIMD. Unsigned indices spare Numba
its test for negative ones. Nothing here allocates or slices, which would take seconds to compile.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import types, uint64
from numba.core.cgutils import alloca_once
from numba.extending import intrinsic

from ..compiling import compiled, lean

WIDTH = 64  # with fewer, the compiler unrolls the inner loops and does not vectorise them
HALF = WIDTH // 2
_PADDED = WIDTH + 8  # so that one lane of a table is spread over the whole cache
MAX_CANDIDATES = 2**20  # returned at once, which bounds memory when every row ties
_DEPTH = 64  # the longest list that `_kth_least` sorts
_EPSILON, _TINY = float(np.finfo(np.float32).eps), float(np.finfo(np.float32).tiny)
_ROUGHNESS = 2**-8  # the relative error of a float32 that is rounded to its upper 16 bits

_inner = partial(lean, no_cpython_wrapper=True)
_inline = compiled(inline="always")  # so that the registers stay registers


class Stored(NamedTuple):
    """Training rows. Packed value u stands for ``parts[part_starts[u] : part_starts[u + 1]]``."""

    codes: np.ndarray  # packed values [row, group]
    numbers: np.ndarray
    parts: np.ndarray
    part_starts: np.ndarray
    sizes: np.ndarray  # values per attribute


class Queries(NamedTuple):
    """Queries. The costs of attribute j's values begin at ``tables[layer, starts[query, j]]``."""

    starts: np.ndarray
    numbers: np.ndarray
    tables: np.ndarray  # layer 0 is summed, and divided by the sum of layer 1 if there is one
    squared: bool


class Lanes(NamedTuple):
    """`WIDTH` queries, side by side."""

    plain: np.ndarray  # what each attribute's value adds [value, lane]
    costs: np.ndarray  # what each packed value adds [layer, value, lane]
    points: np.ndarray  # the numbers [term, lane]
    most: np.ndarray  # no row's costs add up to more


class Screen(NamedTuple):
    """What screening finds out about the `Lanes`."""

    rough: np.ndarray  # the costs, two lanes to a word, which halves the reading
    whole: np.ndarray  # the same memory, for costs as whole numbers; empty if they cannot be
    chunks: np.ndarray  # the least distance [chunk, lane]
    buckets: np.ndarray
    best: np.ndarray  # room to sort the buckets
    kth: np.ndarray
    near: np.ndarray  # room to list one query's buckets and chunks
    chunk: int  # rows in each
    slack: float  # the factor by which rounding can raise or lower a distance


def empty_lanes(stored: Stored, queries: Queries) -> Lanes:
    return Lanes(
        _aligned(np.float64, stored.sizes.sum(), WIDTH),
        _aligned(np.float64, len(queries.tables), len(stored.part_starts) - 1, _PADDED),
        _aligned(np.float64, stored.numbers.shape[1], WIDTH),
        np.empty(WIDTH),
    )


def empty_screen(stored: Stored, lanes: Lanes, k: int) -> Screen:
    (n, groups), (layers, values, _) = stored.codes.shape, lanes.costs.shape
    terms = groups + len(lanes.points)
    # Finding the right chunks and measuring them then cost about the same.
    chunk = max(1, int((n / (k * (terms + 1))) ** 0.5))
    chunks = -(-n // chunk)
    buckets = min(chunks, 12 * k)
    rough = _aligned(np.uint32, layers, values, HALF)
    only_costs = layers == 1 and 0 < groups == terms < 128
    return Screen(
        rough,
        rough[0, : values * only_costs].view(np.uint16),
        _aligned(np.float32, chunks, WIDTH),
        _aligned(np.float32, buckets, WIDTH),
        _aligned(np.float32, _DEPTH, WIDTH),
        np.empty(WIDTH, np.float32),
        np.empty(chunks + buckets + 1, np.int64),
        chunk,
        # This also covers the tie tolerance.
        1 + layers * (1.02 * _ROUGHNESS * (groups > 0) + (terms + 2) * _EPSILON),
    )


def _aligned(dtype: type, *shape: int) -> np.ndarray:
    """An empty array that starts on a cache line, which doubles the speed of loads."""
    spare = np.empty(8 * np.multiply.reduce(shape) + 64, np.uint8)
    return np.ndarray(shape, dtype, spare, -spare.ctypes.data % 64)


@lean
def candidates(
    stored: Stored,
    queries: Queries,
    lanes: Lanes,
    screen: Screen,
    start: int,
    stop: int,
    k: int,
    sums: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Write the `counts[query]` sums and rows that include each query's k-th and its ties.

    Returns the first query that is left for the next call, since padding all of them to one length
    would pass `MAX_CANDIDATES`. The first call must start at a multiple of `WIDTH`.
    """
    chunks, buckets, near, chunk = screen.chunks, screen.buckets, screen.near, screen.chunk
    total, end, most, in_steps = _registers(0.0), 0, 0, len(screen.whole) > 0
    for query in range(start, stop):
        lane = query % WIDTH
        if lane == 0:
            _fill_lanes(stored, queries, query, stop, lanes)
            if in_steps:
                in_steps = _screen_in_steps(stored.codes, lanes, screen, k)
            if not in_steps:
                _screen(stored, lanes, queries.squared, screen)
                _kth_least(buckets, k, screen.best, screen.kth)
        bound = (screen.kth[lane] + _TINY * (1 + len(stored.sizes))) * screen.slack
        # Each is listed and then kept or not, which is quicker than a branch.
        listed = 0
        for bucket in range(len(buckets)):
            near[uint64(listed)] = bucket
            listed += buckets[bucket, uint64(lane)] <= bound * screen.slack
        n_buckets, first = listed, end
        for i in range(n_buckets):
            part = near[i]
            while part < len(chunks):
                near[uint64(listed)] = part
                listed += chunks[uint64(part), uint64(lane)] <= bound * screen.slack
                part += len(buckets)
        for i in range(n_buckets, listed):
            for row in range(near[i] * chunk, min(len(stored.codes), near[i] * chunk + chunk)):
                _measure(stored, row, lanes, queries.squared, lane, 1, total)
                sums[uint64(end)], rows[uint64(end)] = total[0], row
                end += total[0] <= bound
        counts[query - start], most = end - first, max(most, end - first)
        if query > start and (query + 1 - start) * most > MAX_CANDIDATES:
            return query
    return stop


@lean
def measure_all(
    stored: Stored,
    queries: Queries,
    lanes: Lanes,
    start: int,
    stop: int,
    rows: np.ndarray,
    tile: np.ndarray,
    add: bool,
    sums: np.ndarray,
) -> None:
    """Write, or `add` to, ``sums[query, i]`` for stored row ``rows[i]``, for `WIDTH` queries."""
    _fill_lanes(stored, queries, start, stop, lanes)
    totals = _registers(0.0)
    for first in range(0, len(rows), len(tile)):
        size = min(len(tile), len(rows) - first)
        for i in range(size):
            _measure(stored, rows[first + i], lanes, queries.squared, 0, WIDTH, totals)
            for lane in range(WIDTH):
                tile[i, lane] = totals[lane]
        for lane in range(stop - start):
            for i in range(size):
                cell = uint64(start + lane), uint64(first + i)
                sums[cell] = sums[cell] + tile[i, lane] if add else tile[i, lane]


@_inner
def _fill_lanes(stored: Stored, queries: Queries, start: int, stop: int, lanes: Lanes) -> None:
    """Lay out the queries from `start` on."""
    plain, costs, points, most = lanes
    asking, firsts, total = _registers(uint64(0)), _registers(uint64(0)), _registers(0.0)
    for lane in range(WIDTH):
        asking[lane], most[lane] = min(start + lane, stop - 1), 0  # spare lanes repeat a query
        for term in range(len(points)):
            points[term, lane] = queries.numbers[asking[lane], term]
    for layer in range(len(costs)):
        row = 0
        for j in range(len(stored.sizes)):
            for lane in range(WIDTH):
                firsts[lane], total[lane] = queries.starts[asking[lane], j], 0
            for i in range(stored.sizes[j]):
                for lane in range(WIDTH):
                    plain[uint64(row), lane] = queries.tables[layer, firsts[lane] + uint64(i)]
                for lane in range(WIDTH):
                    total[lane] = max(total[lane], plain[uint64(row), lane])
                row += 1
            for lane in range(WIDTH):
                most[lane] += total[lane]
        for value in range(costs.shape[1]):
            for lane in range(WIDTH):
                total[lane] = 0
            for place in range(stored.part_starts[value], stored.part_starts[value + 1]):
                part = uint64(stored.parts[uint64(place)])
                for lane in range(WIDTH):
                    total[lane] += plain[part, lane]
            for lane in range(WIDTH):
                costs[layer, value, lane] = total[lane]


@_inner
def _screen(stored: Stored, lanes: Lanes, squared: bool, screen: Screen) -> None:
    """Write the least rough distance of each chunk of rows and of each bucket of chunks."""
    rough, chunks, chunk = screen.rough, screen.chunks, screen.chunk
    for layer in range(len(rough)):
        for value in range(rough.shape[1]):
            for lane in range(HALF):  # round two costs to their upper 16 bits, and join them
                low = np.float32(lanes.costs[layer, value, lane]).view(np.uint32) + 0x8000
                high = np.float32(lanes.costs[layer, value, HALF + lane]).view(np.uint32) + 0x8000
                rough[layer, value, lane] = high & 0x7FFF0000 | low >> 16 & 0x7FFF
    total, divisor = _registers(np.float32(0)), _registers(np.float32(0))
    least = _registers(np.float32(0))
    for part in range(len(chunks)):
        for lane in range(WIDTH):
            least[lane] = np.inf
        for row in range(part * chunk, min(len(stored.codes), part * chunk + chunk)):
            _add_rough(stored.codes, row, rough, 0, total)
            for term in range(len(lanes.points)):
                number = stored.numbers[uint64(row), term]
                for lane in range(WIDTH):
                    total[lane] += _gap(np.float32(lanes.points[term, lane] - number), squared)
            if len(rough) > 1:
                _add_rough(stored.codes, row, rough, 1, divisor)
                for lane in range(WIDTH):
                    total[lane] = total[lane] / divisor[lane] if divisor[lane] else np.float32(1)
            for lane in range(WIDTH):
                least[lane] = min(least[lane], total[lane])
        _note(least, part, chunks, screen.buckets)


@_inner
def _screen_in_steps(codes: np.ndarray, lanes: Lanes, screen: Screen, k: int) -> bool:
    """Screen with each cost as a whole number of steps, and tell whether they were fine enough."""
    whole, chunks, chunk, groups = screen.whole, screen.chunks, screen.chunk, codes.shape[1]
    per_step, step = _registers(0.0), _registers(np.float32(0))
    for lane in range(WIDTH):
        step[lane] = max(lanes.most[lane] / (2**16 - 1 - groups), _TINY)
        per_step[lane] = 1 / np.float64(step[lane])
    for value in range(len(whole)):
        for lane in range(WIDTH):
            whole[value, lane] = np.int32(lanes.costs[0, value, lane] * per_step[lane] + 0.5)
    total, fewest = _registers(np.uint16(0)), _registers(np.uint16(0))
    least = _registers(np.float32(0))
    for part in range(len(chunks)):
        for lane in range(WIDTH):
            fewest[lane] = 2**16 - 1
        for row in range(part * chunk, min(len(codes), part * chunk + chunk)):
            for lane in range(WIDTH):
                total[lane] = 0
            for group in range(groups):
                value = codes[uint64(row), group]
                for lane in range(WIDTH):
                    total[lane] += whole[value, lane]
            for lane in range(WIDTH):
                fewest[lane] = min(fewest[lane], total[lane])
        for lane in range(WIDTH):
            least[lane] = np.float32(fewest[lane]) * step[lane]
        _note(least, part, chunks, screen.buckets)
    _kth_least(screen.buckets, k, screen.best, screen.kth)
    fine = True
    for lane in range(WIDTH):  # each group's cost is off by at most half a step
        fine &= groups / 2 * step[lane] <= _ROUGHNESS * screen.kth[lane] < np.inf
    return fine


@_inline
def _note(least: Any, part: int, chunks: np.ndarray, buckets: np.ndarray) -> None:
    """Write one chunk's least distances, and lower those of its bucket."""
    for lane in range(WIDTH):
        chunks[part, lane] = least[lane]
    bucket = uint64(part) % uint64(len(buckets))
    for lane in range(WIDTH):
        old = buckets[bucket, lane] if part >= len(buckets) else np.float32(np.inf)
        buckets[bucket, lane] = _least(old, least[lane])


@_inline
def _add_rough(codes: np.ndarray, row: int, rough: np.ndarray, layer: int, total: Any) -> None:
    """One row's rough sums. Sixteen bits, with zeros after them, are a float32 again."""
    for lane in range(WIDTH):
        total[lane] = 0
    for group in range(codes.shape[1]):
        value = codes[uint64(row), group]
        for lane in range(HALF):
            word = rough[layer, value, lane]
            total[lane] += np.uint32(word << 16).view(np.float32)
            total[HALF + lane] += np.uint32(word & 0xFFFF0000).view(np.float32)


@_inline
def _measure(
    stored: Stored, row: int, lanes: Lanes, squared: bool, first: int, n: int, total: Any
) -> None:
    """The exact distances of `n` lanes, from lane `first` on, to one row."""
    divisor = _registers(0.0)
    for i in range(n):
        total[i], divisor[i] = 0, 0
    for group in range(stored.codes.shape[1]):
        value = stored.codes[uint64(row), group]
        for i in range(n):
            total[i] += lanes.costs[0, value, uint64(first + i)]
    for term in range(len(lanes.points)):
        number = stored.numbers[uint64(row), term]
        for i in range(n):
            total[i] += _gap(lanes.points[term, uint64(first + i)] - number, squared)
    if len(lanes.costs) > 1:
        for group in range(stored.codes.shape[1]):
            value = stored.codes[uint64(row), group]
            for i in range(n):
                divisor[i] += lanes.costs[1, value, uint64(first + i)]
        for i in range(n):
            total[i] = total[i] / divisor[i] if divisor[i] else 1.0


@_inner
def _gap(difference: Any, squared: bool) -> Any:
    """What a numeric term adds to the sum: nothing, if either number is NaN."""
    size = difference * difference if squared else abs(difference)
    return size if size > 0 else np.float32(0)


@_inner
def _least(old: Any, new: Any) -> Any:
    """Adding 0 keeps the compiler from storing only what changed, which is far slower on AMD."""
    return min(old, new) + np.float32(0)


@_inner
def _kth_least(values: np.ndarray, k: int, best: np.ndarray, kth: np.ndarray) -> None:
    """At least the k-th least of each lane, by an insertion sort with no branches.

    Sorting takes k steps a value, so a large k is dealt out over teams of values.
    """
    teams = -(-k // _DEPTH)
    depth, moving = -(-k // teams), _registers(np.float32(0))
    for team in range(teams):
        for place in range(depth):
            for lane in range(WIDTH):
                best[place, lane] = np.inf
        for i in range(team, len(values), teams):
            for lane in range(WIDTH):
                moving[lane] = values[uint64(i), lane]
            for place in range(depth):
                for lane in range(WIDTH):
                    a, b = best[place, lane], moving[lane]
                    best[place, lane], moving[lane] = _least(a, b), max(a, b)
        for lane in range(WIDTH):
            kth[lane] = max(kth[lane], best[depth - 1, lane]) if team else best[depth - 1, lane]


def _on_stack(typing_context: Any, example: Any) -> Any:
    """`WIDTH` numbers like `example` on the stack, where they can stay in vector registers."""

    def allocate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return alloca_once(builder, context.get_data_type(example), size=WIDTH)

    return types.CPointer(example)(example), allocate


_registers: Any = intrinsic(_on_stack)
