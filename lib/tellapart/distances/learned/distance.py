"""This book's own distance."""

from collections.abc import Hashable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ...search import Cost, Index, Rows
from ...statistics import Statistics
from ...table import MAX_LEVELS, Table
from ..base import Distance
from .gaps import GAPS, LeftOut, between, leave_out, profile, relevance, tables
from .likelihood import Likelihood, Pairs, descend
from .sample import Sample, without_copies
from .scales import Encoded, Scales, batches
from .threads import one_blas_thread

MAX_QUERIES = 3_000
MAX_GAPS = 20_000_000  # held at once while fitting
_FAR = 1e30


class Learned(Distance):
    r"""A distance for mixed tables, weighted so that each row's neighbours predict its class.

    .. math:: d(y, x) = \sum_j r_j \sum_g w_{jg} \, \mathrm{gap}_g(y_j, x_j)

    The relevance :math:`r_j` grows with what column j says about the class. A nominal column has
    two gaps: whether the values differ, and how far apart their class profiles are; with over
    1,000 values, only the second. A numeric or ordered column has a profile gap between its bins,
    and gaps in rank and in size. Missing is a value.

    Each of the 40 nearest rows votes with :math:`((1 + d_1) / (1 + d))^\gamma`, where :math:`d_1`
    is the least distance, and P(class) = (its share of the votes + ε prior) / (1 + ε). The
    weights, γ and ε maximise a penalised leave-one-out likelihood of at most 3,000 rows (fewer
    from about 40 columns on), which are chosen by their content. Nothing is random.

    A row is left out together with all the rows of its subject. Copies of a record count once and
    vote once, so oversampling has little effect. Constant columns are left out, and a number beyond
    the training range counts as the nearest one within it.

    Parameters
    ----------
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.

    Attributes
    ----------
    gap_weights_ : pandas.DataFrame
        Each column's :math:`r_j` and :math:`w_{jg}`.
    sharpness_ : float
        γ.
    doubt_ : float
        ε.

    Examples
    --------
    >>> from tellapart import datasets
    >>> X, y = datasets.load("car")
    >>> Learned().fit(X, y).weights_.idxmin()
    'doors'
    """

    max_levels = np.inf
    default_neighbors = 40
    _trials: tuple[int, ...] = (4, 4)  # in each round of finding neighbours and then weights
    _paired = 40  # the neighbours of a row that is left out

    @one_blas_thread()
    def learn(self, statistics: Statistics) -> Self:
        self._learn(statistics, MAX_QUERIES)
        return self

    def embed(self, table: Table) -> Rows:
        return self._place(self._scales.encode(table.ranked()))

    def weigh(self, distances: np.ndarray) -> np.ndarray:
        """Votes fall as a power of the distance, from 1 for the nearest."""
        return ((1 + distances[:, :1]) / (1 + distances)) ** self.sharpness_

    def probabilities(self, votes: np.ndarray) -> np.ndarray:
        """Each class's share of the votes, blended with a little of the prior."""
        shares = votes / votes.sum(axis=-1, keepdims=True)
        return (shares + self.doubt_ * self.prior_) / (1 + self.doubt_)

    def term_names(self) -> list[Hashable]:
        used = np.array(self._scales.used, int)
        terms = [*used[~self._large], *used[self._large].repeat(len(self.prior_))]
        return [self._names[j] for j in terms + self._scales.numeric]

    def is_zero(self) -> bool:
        return not self._scales.used

    @property
    def weights_(self) -> pd.Series:
        """What each column adds, on average, to the distance between two training rows."""
        n, means = len(self.labels_), []
        for codes, table in zip(self.rows_.codes.T, self.cost_.tables, strict=True):
            shares = np.bincount(codes, minlength=len(table)) / n
            means.append(shares @ table @ shares[:-1])
        means += [np.sort(x) @ np.arange(1 - n, n, 2) * 2 / n**2 for x in self.rows_.numbers.T]
        by_column = pd.Series(means, self.term_names(), float).groupby(level=0, sort=False).sum()
        return by_column.reindex(self._names, fill_value=0).rename("mean distance")

    @property
    def gap_weights_(self) -> pd.DataFrame:
        used, weights = self._scales.used, np.column_stack([self._relevance, self._weights])
        frame = pd.DataFrame(weights, [self._names[j] for j in used], ["relevance", *GAPS])
        return frame.iloc[np.argsort(used)]

    def value_distances(self, attribute: Hashable) -> pd.DataFrame:
        """What one column adds, between its values or, for numbers, the middles of its bins."""
        if attribute not in self._names:
            raise ValueError(f"No attribute {attribute!r}. They are {self._names}.")
        if (j := self._names.index(attribute)) not in self._scales.used:
            raise ValueError(f"{attribute!r} was left out, since it is constant.")
        if self._large[i := self._scales.used.index(j)]:
            raise ValueError(f"{attribute!r} has over {MAX_LEVELS:,} values: too many for a table.")
        values, heights = self._examples(i)
        names = [np.nan if value is None else value for value in values]
        positions = self._relevance[i] * self._weights[i, 2:] @ heights
        table = self.cost_.tables[i - self._large[:i].sum()][:-1]
        frame = pd.DataFrame(table + abs(positions[:, None] - positions), names, names)
        return frame.rename_axis(index="query", columns="training row")

    def _examples(self, i: int) -> tuple[list[Any], np.ndarray]:
        """The i-th column in use: a value for each code, as the user wrote it, and its heights."""
        j = self._scales.used[i]
        values, heights = self._scales.examples(i, self._levels[j])
        if (order := self._orders.get(self._names[j])) is not None:
            values = [None if np.isnan(rank) else order[int(rank)] for rank in values]
        return values, heights

    def _learn(
        self, statistics: Statistics, max_queries: int
    ) -> tuple[Sample, np.ndarray, np.ndarray]:
        """Fit. Returns the sample, its rows that were left out in turn, and their votes."""
        table, labels, t = statistics.table.ranked(), statistics.labels, len(statistics.classes)
        self._names, self._levels, self._orders = table.names, table.levels, table.orders
        self.classes_, self.labels_ = statistics.classes, labels
        self.voting_rows = once = without_copies(statistics.records, labels)
        self._scales = scales = Scales(table if isinstance(once, slice) else table.take(once))
        self._large, encoded = scales.sizes > MAX_LEVELS, scales.encode(table)
        sample = Sample(scales, encoded.take(once), labels[once], statistics.units[once], t)
        rows, self.prior_ = sample.counts.sum(axis=1, keepdims=True), sample.prior
        self._profiles = profile(sample.counts, rows, self.prior_)
        self._relevance = relevance(sample, (rows * (self._profiles - self.prior_) ** 2).sum(1))

        likelihood = Likelihood([len(scales.used)] * 2 + [len(scales.numeric)] * 2, self.prior_)
        moves = np.zeros(len(likelihood.spreads))
        self._adopt(*likelihood.parameters(moves))
        room = max(self._paired * len(moves), len(scales.owners) * max(4, t // 10))
        queries = sample.draw(min(max_queries, max(1, MAX_GAPS // room)))
        votes: np.ndarray = np.tile(self.prior_, (len(queries), 1))
        if scales.used:
            left_out, worth = leave_out(sample, queries), sample.worth(queries)
            for trials in self._trials:
                pairs = self._pairs(sample, queries, left_out)
                moves = descend(partial(likelihood.losses, pairs=pairs), moves, worth, trials)
                self._adopt(*likelihood.parameters(moves))
            cells, n = pairs.queries * t + pairs.labels, len(pairs.answers)
            votes = np.bincount(cells, likelihood.votes(moves, pairs)[0], n * t).reshape(n, t)
        weights = self._relevance[:, None] * self._weights
        found = tables(scales, self._profiles, weights, np.where(self._large, 1, scales.sizes))
        self.cost_ = Cost([found[i] for i in np.flatnonzero(~self._large)])
        self.rows_ = self._place(encoded)
        return sample, queries[: len(votes)], votes

    def _adopt(self, sharpness: float, doubt: float, weights: list[np.ndarray]) -> None:
        self.sharpness_, self.doubt_ = sharpness, doubt
        self._weights = np.zeros((len(self._relevance), len(GAPS)))
        for kind, own in zip(self._weights.T, weights, strict=True):
            kind[len(kind) - len(own) :] = own  # the numeric columns come last
        self._weights[self._large, 0] = 0

    def _positions(self, encoded: Encoded) -> np.ndarray:
        """Numbers whose gaps are the weighted rank and size gaps, as both rise with the value."""
        rank, size = (self._relevance * self._weights.T[2:])[:, self._scales.n_nominal :].copy()
        positions = rank * encoded.ranks
        for rows in batches(*positions.shape):
            positions[rows] += size * encoded.sizes[rows]
        return positions

    def _place(self, encoded: Encoded) -> Rows:
        """Encoded rows, for the search. A large column's profiles are numbers, and not a table."""
        codes, positions = encoded.codes, self._positions(encoded)
        if not self._large.any():
            return Rows(codes, positions)
        profiles = self._profiles[(codes[:, self._large] + self._scales.firsts[self._large])]
        profiles *= (self._relevance * self._weights[:, 1])[self._large, None]
        return Rows(codes[:, ~self._large], np.hstack([*profiles.swapaxes(0, 1), positions]))

    def _pairs(self, sample: Sample, queries: np.ndarray, left_out: LeftOut) -> Pairs:
        """Pair each query with its neighbours in other units, under the present weights."""
        scales, codes, units = self._scales, sample.rows.codes, left_out.units
        # Each query has its own line in every table. One more table puts its own unit far away.
        weights = self._weights[scales.owners].T
        costs = weights[0] * left_out.mismatch + weights[1] * left_out.profile
        spans = zip(scales.firsts.tolist(), scales.sizes.tolist(), strict=True)
        own_unit = _FAR * (units[queries, None] == np.arange(units.max() + 1))
        cost = Cost([*(costs[:, first : first + size] for first, size in spans), own_unit])
        rows = Rows(np.column_stack([codes, units.astype(np.int32)]), self._positions(sample.rows))
        lines = np.arange(len(queries), dtype=np.int32)[:, None].repeat(len(cost.tables), axis=1)
        index = Index(rows, cost.sizes, sample.labels, len(self.prior_))
        asked = Rows(lines, rows.numbers[queries])
        found = index.voters(asked, cost, min(self._paired, len(codes)), most=1)

        kept = np.flatnonzero(found.distances < _FAR / 2)
        # Ties can multiply the pairs, and then the last queries go.
        last = found.queries[kept[: MAX_GAPS // (len(scales.used) + len(scales.numeric)) + 1][-1]]
        kept = kept[found.queries[kept] <= last]
        asking, voters = found.queries[kept], found.rows[kept]
        gaps = between(sample, left_out, queries, asking, voters)
        gaps[0][:, self._large] = 0
        answers = sample.labels[queries[: last + 1]]
        return Pairs(asking, gaps, found.shares[kept], sample.labels[voters], answers)
