"""Which columns stay fixed while another does, as a patient's sex does over all of her visits."""

from functools import cached_property

import numpy as np
from sklearn.utils import gen_batches

from .columns import Table
from .units import digest

_BLANK = -1e300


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
        values = self._columns[j][rows]
        if not len(pairs := (same := values[1:] == values[:-1]).nonzero()[0]):
            return 0
        left = _bits(self._sketch[1] < 1e-6 ** (1 / len(pairs))) & ~(1 << j)
        pairs = pairs[:300]  # these spare most columns the full look
        for pair in zip(rows[pairs].tolist(), rows[pairs + 1].tolist(), strict=True):
            if not (left := left & self._agree(pair)):
                return 0
        columns = [self._columns[i] for i, bit in enumerate(bin(left)[:1:-1]) if bit == "1"]
        steps = (np.diff(np.nan_to_num(column[rows], nan=_BLANK)) for column in columns)
        return sum(not step[same].any() and _turns(step) >= 4 for step in steps)

    def _agree(self, pair: tuple[int, int]) -> int:
        """The columns in which two rows may agree."""
        if (found := self._agreeing.get(pair)) is None:
            found = _bits(self._sketch[0][pair[0]] == self._sketch[0][pair[1]])
            if len(self._agreeing) < 30_000:
                self._agreeing[pair] = found
        return found

    @cached_property
    def _columns(self) -> list[np.ndarray]:
        return [*self._table.columns, self._labels]

    @cached_property
    def _sketch(self) -> tuple[np.ndarray, np.ndarray]:
        """A byte for each cell, equal for equal cells; and each column's P(two rows agree)."""
        n, m = len(self._labels), len(self._columns)
        sketch, chances = np.empty((n, m), np.uint8), np.empty(m)
        for own in gen_batches(m, max(1, 2**16 // n)):
            cells = np.nan_to_num(np.array(self._columns[own], float), nan=_BLANK)
            sketch[:, own] = digest([cells.ravel()]).reshape(cells.shape).T
            cells.sort()
            # The cell at place i adds 2 (i - its value's first place) + 1 ordered pairs that agree.
            firsts = np.maximum.accumulate(np.arange(1, n) * (cells[:, 1:] != cells[:, :-1]), 1)
            chances[own] = (n**2 - 2 * firsts.sum(axis=1)) / n**2
        return sketch, chances


def _bits(flags: np.ndarray) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


def _turns(steps: np.ndarray) -> int:
    """How often a sequence with these steps changes direction."""
    return int(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))))
