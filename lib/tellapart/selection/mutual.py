"""Greedy selection by mutual information: mRMR and JMI."""

import numpy as np
from scipy.stats import entropy

from ..statistics.information import count, information_gains
from ..table import Table
from ..table.encoding import Encoder, NumericCoder
from .greedy import Selection, forward

_CELLS = 2**21  # counted at once


def mrmr(table: Table, labels: np.ndarray, k: int, bins: int) -> Selection:
    """Maximise I(f; y) minus the mean of I(f; s) over the picks s."""
    codes, sizes = _encode(table, bins)
    relevance, redundancy = information(codes, sizes, labels), np.zeros(len(sizes))

    def merit(picks: list[int]) -> np.ndarray:
        if picks:
            redundancy[:] += information(codes, sizes, codes[:, picks[-1]])
        return relevance - redundancy / max(len(picks), 1)

    return forward(merit, k)


def jmi(table: Table, labels: np.ndarray, k: int, bins: int) -> Selection:
    """Maximise the sum of I(f, s; y) = I(s; y) + I(f; s, y) - I(f; s) over the picks s."""
    codes, sizes = _encode(table, bins)
    relevance, total = information(codes, sizes, labels), np.zeros(len(sizes))

    def merit(picks: list[int]) -> np.ndarray:
        if not picks:
            return relevance
        s = codes[:, picks[-1]]
        with_class = information(codes, sizes, labels * sizes[picks[-1]] + s)
        total[:] += relevance[picks[-1]] + with_class - information(codes, sizes, s)
        return total

    return forward(merit, k)


def information(codes: np.ndarray, sizes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each column's mutual information with one other column of codes, in bits."""
    size = int(other.max()) + 1
    if size * sizes.sum() <= _CELLS:
        return information_gains(count(codes, sizes, other, size), sizes, [size])[:, 0]
    if (half := len(sizes) // 2) and size * sizes.min() <= 10 * len(other):
        parts = slice(half), slice(half, None)
        return np.concatenate([information(codes[:, p], sizes[p], other) for p in parts])
    # The tables would be mostly empty, so count only the pairs of values that occur.
    gaps = [_entropy(f) - _entropy(f.astype(np.int64) * size + other) for f in codes.T]
    return (_entropy(other) + np.array(gaps)).clip(0)


def filled(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Numbers or codes [column, row], blanks filled as `Encoder` does; and each one's two ends."""
    columns = np.asarray(table.columns, float)
    lows = columns.min(axis=1)
    unready = np.flatnonzero(~table.numeric | np.isnan(lows)).tolist()
    if unready and columns is table.columns:
        columns = columns.copy()
    for j in unready:
        (coder,), column = Encoder(table.select([j])).coders, table.columns[j]
        columns[j] = (
            coder.filled(column) if isinstance(coder, NumericCoder) else coder.encode(column)
        )
        lows[j] = columns[j].min()
    return columns, lows, columns.max(axis=1)


def _encode(table: Table, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes [row, column], with `Encoder`'s equal-width bins, for all columns at once."""
    columns, lows, highs = filled(table)
    codes = np.zeros_like(columns, np.min_scalar_type(bins))
    for edge in lows + np.arange(1, bins)[:, None] * ((highs - lows) / bins):
        codes += (columns > edge[:, None]).view(np.uint8)
    codes = codes.astype(np.int32, "C")
    codes[~table.numeric] = columns[~table.numeric]
    return codes.T, codes.max(axis=1).astype(np.int64) + 1


def _entropy(codes: np.ndarray) -> float:
    return entropy(np.unique(codes, return_counts=True)[1], base=2)
