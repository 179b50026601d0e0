"""The training rows as evidence: copies count once, and rows that share a unit count for less."""

from functools import cached_property

import numpy as np
import pandas as pd
from pandas.util import hash_array

from ...table import digest
from .scales import KNOTS, Encoded, Scales, batches


class Sample:
    """Encoded training rows, their classes and units, and the counts [slot, class] of the codes."""

    def __init__(
        self, scales: Scales, rows: Encoded, labels: np.ndarray, units: np.ndarray, n_classes: int
    ) -> None:
        self.scales, self.rows, self.labels = scales, rows, labels
        self.units = pd.factorize(units)[0]
        if not self.units.any():  # a lone subject cannot be held out, so its rows are
            self.units = np.arange(len(units))
        self.prior = (np.bincount(labels, minlength=n_classes) + 1) / (len(labels) + n_classes)
        self.counts = self.count(np.arange(len(labels)), labels, n_classes).T

    def count(self, rows: np.ndarray, kinds: np.ndarray, n_kinds: int) -> np.ndarray:
        """How many of these rows, each of some kind, hold each code: [kind, slot]."""
        counts = np.zeros((n_kinds, len(self.scales.owners)))
        for part in batches(len(rows), len(self.scales.used)):
            cells = self.slots(rows[part]) + kinds[part, None] * counts.shape[1]
            np.add.at(counts.ravel(), cells.ravel(), 1.0)
        return counts

    def slots(self, rows: np.ndarray | slice) -> np.ndarray:
        return self.rows.codes[rows] + self.scales.firsts

    def worth(self, rows: np.ndarray | slice = slice(None)) -> float:
        """What one of these rows is worth in independent rows: 1 over Kish's design effect.

        It is 1 if rows of one unit agree in class no more than any others, and 1/m if every unit
        has m rows of one class.
        """
        labels, units = self.labels[rows], self.units[rows]
        sizes, shares = np.bincount(units), np.bincount(labels) / len(labels)
        if sizes.max() == 1:
            return 1.0
        # Sums of squares of the rows' departures from the shares: unit by unit, and row by row.
        cells = np.unique_counts(units * len(shares) + labels).counts
        expected = np.bincount(units, shares[labels])
        together = cells @ cells - 2 * sizes @ expected + (sizes @ sizes) * (shares @ shares)
        alone = len(labels) * (1 - shares @ shares)
        return float(alone / together) if together > alone > 0 else 1.0

    def draw(self, limit: int) -> np.ndarray:
        """At most `limit` rows. Neither the order of rows and columns nor any name plays a part."""
        lots, identities = self._lots
        if len(lots) <= limit:
            return lots.argsort()
        rows = np.flatnonzero(lots < np.partition(lots, limit)[limit])
        return rows[lots[rows].argsort()] if len(rows) else identities.argsort()[:limit]

    @cached_property
    def _lots(self) -> tuple[np.ndarray, np.ndarray]:
        """For each row, a hash of how common its values are, and one of the values themselves."""
        (codes, knots, ranks, _), content = self.rows, np.empty(len(self.labels), np.uint64)
        hashes = hash_array(self.counts.T.ravel())  # class by class
        of_knot = hash_array(np.arange(KNOTS + 1))
        for rows in batches(*codes.shape):
            cells = self.slots(rows) + self.labels[rows, None] * len(self.counts)
            content[rows] = hashes.take(cells).sum(axis=1)
            content[rows] += of_knot.take(knots[rows]).sum(axis=1)
        of_unit = np.zeros(self.units.max() + 1, np.uint64)
        np.add.at(of_unit, self.units, hash_array(content))
        content += of_unit[self.units]
        identities = digest([content.view(np.int64), self.labels, codes.T, ranks.view(np.int64).T])
        # Equal rows are numbered, so that a common row is drawn in proportion.
        return hash_array(content + _number_repeats(identities).astype(np.uint64)), identities


def without_copies(records: np.ndarray, labels: np.ndarray) -> np.ndarray | slice:
    """The rows that remain when each record counts once.

    A record that comes with several classes keeps them in proportion: 6 and 2 become 3 and 1.

    Examples
    --------
    >>> without_copies(np.array([0, 1, 0, 2, 2, 2, 2]), np.array([0, 0, 0, 1, 0, 0, 1]))
    array([0, 1, 3, 4])
    """
    if np.bincount(records).max() == 1:
        return slice(None)
    cells = pd.factorize(records * (labels.max() + 1) + labels)[0]
    sizes, divisors = np.bincount(cells)[cells], np.zeros(records.max() + 1, int)
    np.gcd.at(divisors, records, sizes)
    return np.flatnonzero(_number_repeats(cells) < sizes // divisors[records])


def _number_repeats(values: np.ndarray) -> np.ndarray:
    """How many times each value has come before."""
    order, places = values.argsort(kind="stable"), np.empty(len(values), int)
    places[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return places
