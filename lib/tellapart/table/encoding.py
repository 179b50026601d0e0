"""From typed columns to integer codes: fill missing values, bin numbers, number the values."""

from typing import Any

import numpy as np

from .cells import MISSING
from .columns import Table
from .loops import count_positions, look_up


class NominalCoder:
    """Codes for one nominal column. Missing values become the mode, the first if tied."""

    def __init__(self, column: np.ndarray, levels: list[Any]) -> None:
        self.levels = levels
        counts = count_positions(column, len(levels))[1:]
        self.fill = int(counts.argmax())
        counts[self.fill] += 1  # an empty column still has one value
        self.seen, codes = _number_seen(counts)
        self._codes = np.concatenate([codes, codes[self.fill, None]])  # the last is for MISSING

    def encode(self, column: np.ndarray) -> np.ndarray:
        if len(self.seen) == len(self.levels) > self.seen[-1] and column.min() > MISSING:
            return column  # the positions are the codes
        return look_up(self._codes, column)

    def values(self) -> list[Any]:
        return [self.levels[i] for i in self.seen] if self.levels else [None]


class NumericCoder:
    """Codes for one numeric column: equal-width bins. Missing values become the mean."""

    def __init__(self, column: np.ndarray, bins: int) -> None:
        # Sorted, so that the mean's last bit does not depend on the order of the rows.
        known = np.sort(column[~np.isnan(column)])
        known = known if len(known) else np.zeros(1)
        self.low, self.high, self.fill = float(known[0]), float(known[-1]), float(known.mean())
        width = (self.high - self.low) / bins
        self.edges = self.low + np.arange(1, bins if width else 1) * width
        self.seen, self._codes = _number_seen(np.bincount(self.bin(column), minlength=bins))

    def filled(self, column: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(column), self.fill, column)

    def bin(self, column: np.ndarray) -> np.ndarray:
        """Bins are closed on the right, as in Weka, and the outer two are unbounded."""
        return self.edges.searchsorted(self.filled(column))

    def encode(self, column: np.ndarray) -> np.ndarray:
        return self._codes.take(self.bin(column))

    def values(self) -> list[Any]:
        ends = [-np.inf, *self.edges, np.inf]
        return [f"({ends[i]:.10g}, {ends[i + 1]:.10g}]" for i in self.seen]


class Encoder:
    """The paper's preparation, learned from the training rows.

    Attribute j's ``sizes[j]`` training values get the codes 0, 1, ... in sorted order. Any other
    value, an empty bin too, gets the code ``sizes[j]``.

    Examples
    --------
    >>> from tellapart.table import as_table
    >>> table = as_table([["b", 0.0], [None, 0.1], ["a", 0.15], ["b", 1.0]])
    >>> Encoder(table).encode(table).tolist()
    [[1, 0], [1, 0], [0, 1], [1, 2]]
    """

    def __init__(self, table: Table, bins: int = 10) -> None:
        self.names = table.names
        self.coders = [
            NumericCoder(column, bins) if levels is None else NominalCoder(column, levels)
            for column, levels in zip(table.columns, table.levels, strict=True)
        ]
        self.sizes = np.array([len(coder.seen) for coder in self.coders])

    def encode(self, table: Table) -> np.ndarray:
        """Codes [row, attribute], stored column by column."""
        codes = np.empty((len(table), len(self.coders)), np.int32, order="F")
        for j, coder in enumerate(self.coders):
            codes[:, j] = coder.encode(table.columns[j])
        return codes


def _number_seen(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slots that occur, and every slot's code."""
    seen = counts.nonzero()[0]
    codes = np.full(len(counts), len(seen), np.int32)
    codes[seen] = np.arange(len(seen))
    return seen, codes
