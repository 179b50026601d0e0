"""Merge neighbouring attributes into one code, so that one look-up or count serves several."""

from typing import NamedTuple

import numpy as np

from tellapart.compiling import compiled

FEW_CELLS = 20_000  # packing gains nothing on fewer, which then need not wait for its compiling


class Packed(NamedTuple):
    codes: np.ndarray  # [row, group]
    sizes: np.ndarray  # the number of values in each group
    # Group value u stands for parts[part_starts[u] : part_starts[u + 1]], all values stacked.
    parts: np.ndarray
    part_starts: np.ndarray


def starts(sizes: np.ndarray) -> np.ndarray:
    """Where each attribute's values begin when all attributes' values are stacked."""
    return sizes.cumsum() - sizes


def pack(codes: np.ndarray, sizes: np.ndarray) -> Packed:
    """Add attributes to a group for as long as it shows few combinations of values."""
    n, m = codes.shape
    if n * m < FEW_CELLS or n < 256:
        return Packed(codes, sizes, np.arange(sizes.sum()), np.arange(sizes.sum() + 1))
    # A group's table must fit in the cache, and be cheap to fill beside one pass over the rows.
    limit = min(256, n // 64, int((n / 2) ** 0.5))
    columns, offsets = np.ascontiguousarray(codes.T), starts(sizes)
    packed = np.empty((m, n), np.int32)
    parts: list[np.ndarray] = []
    first = 0
    while first < m:
        last, examples = _grow_group(columns, sizes, first, limit, packed[len(parts)])
        parts.append(codes[examples, first:last] + offsets[first:last])
        first = last
    group_sizes = np.array([len(part) for part in parts], np.int64)
    widths = np.repeat([0, *(part.shape[1] for part in parts)], [1, *group_sizes])
    members = np.concatenate([offsets[:0], *parts], axis=None)
    return Packed(packed[: len(parts)].T, group_sizes, members, widths.cumsum())


@compiled
def _grow_group(
    columns: np.ndarray, sizes: np.ndarray, first: int, limit: int, group: np.ndarray
) -> tuple[int, np.ndarray]:
    """Fill `group` with codes; return the next column, and a row that shows each code."""
    m, n = columns.shape
    group[:] = 0
    trial, examples = np.empty(n, np.int32), np.zeros(1, np.int64)
    for j in range(first, m):
        if j > first and max(len(examples), sizes[j]) > 1_000:  # or their table would be huge
            return j, examples
        code_of = np.full((len(examples), sizes[j]), -1, np.int32)
        found, count = np.empty(code_of.size, np.int64), 0
        for row in range(n):
            pair = np.uint32(group[row]), np.uint32(columns[j, row])
            if code_of[pair] < 0:
                if count >= limit and j > first:
                    return j, examples
                code_of[pair], found[count] = count, row
                count += 1
            trial[row] = code_of[pair]
        for row in range(n):
            group[row] = trial[row]
        examples = found[:count]
    return m, examples
