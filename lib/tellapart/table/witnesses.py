"""Which columns stay fixed while another does, as a patient's sex does over all of her visits."""

from functools import cached_property

import numpy as np
import pandas as pd

from .columns import Table


class Witnesses:
    """A table's columns and its classes. Sets of them are bits, as a table may be very wide."""

    def __init__(self, table: Table, labels: np.ndarray) -> None:
        self._table, self._labels = table, labels
        self._agreeing: dict[tuple[int, int], int] = {}

    def count(self, j: int, rows: np.ndarray) -> int:
        """How many never vary among the `rows`, sorted by column j, that share its value.

        One that could do so by chance does not count, nor one that merely follows column j, as an
        age band follows age.
        """
        if not (same := np.diff(self._columns[j][rows]) == 0).any():
            return 0
        left = _bits(self._sketch[1] < 1e-6 ** (1 / same.sum())) & ~(1 << j)
        for place in np.flatnonzero(same)[:300].tolist():  # which spares most the full look
            if not (left := left & self._agree(*rows[place : place + 2].tolist())):
                return 0
        columns = [self._columns[i] for i, bit in enumerate(bin(left)[:1:-1]) if bit == "1"]
        steps = (np.diff(np.nan_to_num(column[rows], nan=-1e300)) for column in columns)
        return sum(not step[same].any() and _turns(step) >= 4 for step in steps)

    def _agree(self, a: int, b: int) -> int:
        """The columns in which two rows may agree."""
        if (found := self._agreeing.get((a, b))) is None:
            found = _bits(self._sketch[0][a] == self._sketch[0][b])
            if len(self._agreeing) < 30_000:
                self._agreeing[a, b] = found
        return found

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        return [*self._table.columns, self._labels]

    @cached_property
    def _sketch(self) -> tuple[np.ndarray, np.ndarray]:
        """A byte for each cell, equal for equal cells; and each column's P(two rows agree)."""
        sketch = np.empty((len(self._labels), len(self._columns)), np.uint8)
        chances = np.empty(len(self._columns))
        for i, column in enumerate(self._columns):
            sketch[:, i] = numbers = pd.factorize(column)[0] + 1
            shares = np.bincount(numbers) / len(numbers)
            chances[i] = shares @ shares
        return sketch, chances


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _turns(steps: np.ndarray) -> int:
    """How often a sequence with these steps changes direction."""
    return int(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))))
