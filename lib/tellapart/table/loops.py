"""Three passes over a column that NumPy or pandas makes slowly, compiled for a long one."""

import numpy as np

from ..compiling import compiled, lean

LONG = 2_000  # rows: a shorter column is not worth the wait for compiling
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def look_up(codes: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """``codes[positions]``, as 32-bit integers."""
    if len(positions) <= LONG:
        return codes.take(positions).astype(np.int32, copy=False)
    found = np.empty(len(positions), np.int32)
    _look_up(codes.astype(np.int32), np.ascontiguousarray(positions, np.int32), found)
    return found


def count_positions(positions: np.ndarray, size: int) -> np.ndarray:
    """How often each of -1, 0, ..., `size` occurs."""
    if len(positions) <= LONG:
        return np.bincount(positions + 1, minlength=size + 2)
    counts = np.zeros((size + 2, 8), np.int64)
    _count(np.ascontiguousarray(positions, np.int32), counts)
    return counts.sum(axis=1)


@compiled
def first_seen(addresses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Number the cells, giving a recently seen object its old number; and a row for each number."""
    recent, numbers = np.zeros(2**12, np.uintp), np.empty(2**12, np.int32)
    places, examples = np.empty(len(addresses), np.int32), np.empty(len(addresses), np.intp)
    count = 0
    for row in range(len(addresses)):
        slot = addresses[row] * _SCRAMBLE >> np.uint64(64 - 12)
        if recent[slot] != addresses[row]:
            recent[slot], numbers[slot], examples[count] = addresses[row], count, row
            count += 1
        places[row] = numbers[slot]
    return places, examples[:count]


@lean
def _look_up(codes: np.ndarray, positions: np.ndarray, found: np.ndarray) -> None:
    for row in range(len(positions)):
        found[row] = codes[positions[row]]


@lean
def _count(positions: np.ndarray, counts: np.ndarray) -> None:
    """Rows take turns among eight counters, so that none waits for the last row's addition."""
    for row in range(len(positions)):
        counts[np.uint32(positions[row] + 1), row & 7] += 1
