"""The compiled loops of the search, which `lanes` and `screen` call on their arrays.

Each of `WIDTH` queries has a lane, the last axis, which makes the inner loops SIMD. Unsigned
indices spare Numba its test for negative ones. To compile quickly, no loop allocates or slices,
and none calls another large one.
"""

from typing import Any

import numpy as np
from numba import uint64

from ..compiling import WIDTH, compiled, lean, registers

HALF = WIDTH // 2
TINY = float(np.finfo(np.float32).tiny)

_inner = lean(no_cpython_wrapper=True)
_inline = compiled(inline="always")  # so that the registers stay registers


@lean
def fill_lanes(
    tables: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    parts: np.ndarray,
    part_starts: np.ndarray,
    plain: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Copy these queries' lines of the tables to `plain`, and sum them to packed values' costs."""
    firsts, total = registers(uint64(0)), registers(0.0)
    for layer in range(len(costs)):
        row = 0
        for j in range(len(sizes)):
            for lane in range(WIDTH):  # spare lanes repeat the last query
                firsts[lane] = starts[uint64(min(lane, len(starts) - 1)), j]
            for i in range(sizes[j]):
                for lane in range(WIDTH):
                    plain[uint64(row), lane] = tables[layer, firsts[lane] + uint64(i)]
                row += 1
        for value in range(costs.shape[1]):
            for lane in range(WIDTH):
                total[lane] = 0
            for place in range(part_starts[value], part_starts[value + 1]):
                part = uint64(parts[uint64(place)])
                for lane in range(WIDTH):
                    total[lane] += plain[part, lane]
            for lane in range(WIDTH):
                costs[layer, value, lane] = total[lane]


@lean
def screen_in_floats(
    codes: np.ndarray,
    numbers: np.ndarray,
    costs: np.ndarray,
    points: np.ndarray,
    squared: bool,
    rough: np.ndarray,
    chunk: int,
    chunks: np.ndarray,
    buckets: np.ndarray,
) -> None:
    """Write each chunk's and bucket's least distance, with costs cut to a float's upper 16 bits."""
    for layer in range(len(rough)):
        for value in range(rough.shape[1]):
            for lane in range(HALF):  # round two costs, and join them
                low = np.float32(costs[layer, value, lane]).view(np.uint32) + 0x8000
                high = np.float32(costs[layer, value, HALF + lane]).view(np.uint32) + 0x8000
                rough[layer, value, lane] = high & 0x7FFF0000 | low >> 16 & 0x7FFF
    total, divisor = registers(np.float32(0)), registers(np.float32(0))
    least = registers(np.float32(0))
    for part in range(len(chunks)):
        for lane in range(WIDTH):
            least[lane] = np.inf
        for row in range(part * chunk, min(len(codes), part * chunk + chunk)):
            _add_rough(codes, row, rough, 0, total)
            for term in range(len(points)):
                number = numbers[uint64(row), term]
                for lane in range(WIDTH):
                    total[lane] += _gap(np.float32(points[term, lane] - number), squared)
            if len(rough) > 1:
                _add_rough(codes, row, rough, 1, divisor)
                for lane in range(WIDTH):
                    total[lane] = total[lane] / divisor[lane] if divisor[lane] else np.float32(1)
            for lane in range(WIDTH):
                least[lane] = min(least[lane], total[lane])
        _note(least, part, chunks, buckets)


@lean
def screen_in_steps(
    codes: np.ndarray,
    group_starts: np.ndarray,
    costs: np.ndarray,
    steps: np.ndarray,
    whole: np.ndarray,
    chunk: int,
    chunks: np.ndarray,
    buckets: np.ndarray,
    seconds: np.ndarray,
    places: np.ndarray,
) -> None:
    """The same for costs alone, each rounded to a `whole` number of its lane's `steps`.

    The steps are the finest that fit in 16 bits, or 1 for bytes. Also writes each chunk's second
    least distance, and the place of the row that has the least.
    """
    groups, dearest, most = codes.shape[1], registers(0.0), registers(0.0)
    for lane in range(WIDTH):
        most[lane] = TINY
    for group in range(groups if whole.itemsize > 1 else 0):
        for lane in range(WIDTH):
            dearest[lane] = 0
        for value in range(group_starts[group], group_starts[group + 1]):
            for lane in range(WIDTH):
                dearest[lane] = max(dearest[lane], costs[0, uint64(value), lane])
        for lane in range(WIDTH):
            most[lane] += dearest[lane]
    per_step = registers(0.0)
    for lane in range(WIDTH):
        per_step[lane] = (2**16 - 1 - groups) / most[lane] if whole.itemsize > 1 else 1.0
        steps[lane] = 1 / per_step[lane]
    for value in range(len(whole)):
        for lane in range(WIDTH):
            whole[value, lane] = np.int32(costs[0, value, lane] * per_step[lane] + 0.5)
    small, least = whole.dtype.type, registers(np.float32(0))
    total, place = registers(small(0)), registers(small(0))
    fewest, second = registers(small(0)), registers(small(0))
    for part in range(len(chunks)):
        for lane in range(WIDTH):
            fewest[lane], second[lane], place[lane] = -1, -1, 0  # -1 wraps round to the largest
        for i in range(min(chunk, len(codes) - part * chunk)):
            for lane in range(WIDTH):
                total[lane] = 0
            for group in range(groups):
                value = codes[uint64(part * chunk + i), group]
                for lane in range(WIDTH):
                    total[lane] += whole[value, lane]
            for lane in range(WIDTH):
                new, old = total[lane], fewest[lane]
                place[lane] = max(place[lane], small(i * (new < old)))
                fewest[lane], second[lane] = min(new, old), min(second[lane], max(new, old))
        for lane in range(WIDTH):
            least[lane] = np.float32(fewest[lane]) * steps[lane]
            seconds[part, lane] = np.float32(second[lane]) * steps[lane]
            places[part, lane] = place[lane]
        _note(least, part, chunks, buckets)


@lean
def kth_least(values: np.ndarray, k: int, best: np.ndarray, kth: np.ndarray) -> None:
    """At least the k-th least of each lane, by an insertion sort into `best` with no branches.

    Sorting takes k steps a value, so a large k is dealt out over teams of values.
    """
    teams = -(-k // len(best))
    depth, moving = -(-k // teams), registers(np.float32(0))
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


@lean
def measure_near(
    codes: np.ndarray,
    numbers: np.ndarray,
    costs: np.ndarray,
    points: np.ndarray,
    squared: bool,
    chunk: int,
    chunks: np.ndarray,
    buckets: np.ndarray,
    seconds: np.ndarray,
    places: np.ndarray,
    kth: np.ndarray,
    slack: float,
    near: np.ndarray,
    first: int,
    sums: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    """From lane `first` on, list and count the sums and rows within reach of each one's `kth`.

    Stops when another lane's might not fit, and returns how many lanes and rows were listed.
    """
    total, end = registers(0.0), 0
    for done in range(len(counts)):
        if end + len(codes) > len(sums):
            return done, end
        lane, listed, before = uint64(first + done), 0, end
        bound = (kth[lane] + TINY * (1 + codes.shape[1] + len(points))) * slack
        # Each is listed and then kept or not, which is quicker than a branch.
        for bucket in range(len(buckets)):
            near[uint64(listed)] = bucket
            listed += buckets[bucket, lane] <= bound * slack
        n_buckets = listed
        for i in range(n_buckets):
            part = near[i]
            while part < len(chunks):
                near[uint64(listed)] = part
                listed += chunks[uint64(part), lane] <= bound * slack
                part += len(buckets)
        for i in range(n_buckets, listed):
            own, start = uint64(near[i]), near[i] * chunk
            stop = min(len(codes), start + chunk)
            if seconds[own, lane] > bound * slack:  # only its nearest row is within reach
                start += places[own, lane]
                stop = start + 1
            for row in range(start, stop):
                _measure(codes, numbers, row, costs, points, squared, first + done, 1, total)
                sums[uint64(end)], rows[uint64(end)] = total[0], row
                end += total[0] <= bound
        counts[done] = end - before
    return len(counts), end


@lean
def measure_all(
    codes: np.ndarray,
    numbers: np.ndarray,
    costs: np.ndarray,
    points: np.ndarray,
    squared: bool,
    rows: np.ndarray,
    tile: np.ndarray,
    add: bool,
    sums: np.ndarray,
) -> None:
    """Write, or `add` to, ``sums[lane, i]`` for stored row ``rows[i]``."""
    totals = registers(0.0)
    for first in range(0, len(rows), len(tile)):
        size = min(len(tile), len(rows) - first)
        for i in range(size):
            _measure(codes, numbers, rows[first + i], costs, points, squared, 0, WIDTH, totals)
            for lane in range(WIDTH):
                tile[i, lane] = totals[lane]
        for lane in range(len(sums)):
            for i in range(size):
                cell = lane, uint64(first + i)
                sums[cell] = sums[cell] + tile[i, lane] if add else tile[i, lane]


@_inline
def _measure(
    codes: np.ndarray,
    numbers: np.ndarray,
    row: int,
    costs: np.ndarray,
    points: np.ndarray,
    squared: bool,
    first: int,
    n: int,
    total: Any,
) -> None:
    """The exact distances of `n` lanes, from lane `first` on, to one row."""
    divisor = registers(0.0)
    for i in range(n):
        total[i], divisor[i] = 0, 0
    for group in range(codes.shape[1]):
        value = codes[uint64(row), group]
        for i in range(n):
            total[i] += costs[0, value, uint64(first + i)]
    for term in range(len(points)):
        number = numbers[uint64(row), term]
        for i in range(n):
            total[i] += _gap(points[term, uint64(first + i)] - number, squared)
    if len(costs) > 1:
        for group in range(codes.shape[1]):
            value = codes[uint64(row), group]
            for i in range(n):
                divisor[i] += costs[1, value, uint64(first + i)]
        for i in range(n):
            total[i] = total[i] / divisor[i] if divisor[i] else 1.0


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
def _note(least: Any, part: int, chunks: np.ndarray, buckets: np.ndarray) -> None:
    """Write one chunk's least distances, and lower those of its bucket."""
    for lane in range(WIDTH):
        chunks[part, lane] = least[lane]
    bucket = uint64(part) % uint64(len(buckets))
    for lane in range(WIDTH):
        old = buckets[bucket, lane] if part >= len(buckets) else np.float32(np.inf)
        buckets[bucket, lane] = _least(old, least[lane])


@_inner
def _gap(difference: Any, squared: bool) -> Any:
    """What a numeric term adds to the sum: nothing, if either number is NaN."""
    size = difference * difference if squared else abs(difference)
    return size if size > 0 else np.float32(0)


@_inner
def _least(old: Any, new: Any) -> Any:
    """Adding 0 keeps the compiler from storing only what changed, which is far slower on AMD."""
    return min(old, new) + np.float32(0)
