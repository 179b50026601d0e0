"""The one exact neighbour search, for a sum of look-ups and numeric gaps, or a ratio of two."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import getitem
from typing import NamedTuple, Self

import numpy as np

from ..statistics.packing import pack, starts
from ..table import digest
from ..threads import LITTLE_WORK, spread
from .kernels import WIDTH
from .lanes import Queries, Stored, measure_all
from .neighbours import TIE_TOLERANCE, Neighbours, quick_argsort, sort_candidates
from .screen import candidates, is_short

_BATCH = 512  # queries that a thread takes at a time
_WORK_PER_QUERY = 30_000  # to sort and count its candidates, in look-ups


class Rows(NamedTuple):
    """Rows as a distance sees them."""

    codes: np.ndarray  # int32 [row, table]
    numbers: np.ndarray  # float64 [row, numeric term]; the gap to a NaN is 0

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.codes[rows], self.numbers[rows])


class Cost(NamedTuple):
    """A distance: the sum of ``tables[j][query code, row code]`` and of the numbers' gaps.

    No entry is negative, and each table's last row is for an unseen value. If `squared`, the
    gaps are squared and the distance is the root of the sum. `divisors` has a second table for
    each of the first, and the sum is divided by theirs; where that is 0, the distance is 1.
    """

    tables: list[np.ndarray]
    squared: bool = False
    divisors: list[np.ndarray] | None = None

    @property
    def sizes(self) -> np.ndarray:
        return np.array([table.shape[1] for table in self.tables], np.int64)

    def terms(self, queries: Rows, rows: Rows) -> np.ndarray:
        """What each table, then each number, adds to each pair's (squared) distance: [term, pair].

        The queries are paired off with the rows, or a single query with each of them.
        """
        cells = list(zip(queries.codes.T, rows.codes.T, strict=True))
        gaps = np.nan_to_num(abs(queries.numbers - rows.numbers).T ** (1 + self.squared))
        terms = np.array([*map(getitem, self.tables, cells, strict=True), *gaps]).reshape(
            -1, len(rows.codes)
        )
        if self.divisors is None:
            return terms
        divisor = sum(map(getitem, self.divisors, cells, strict=True))
        return np.divide(terms, divisor, np.full(terms.shape, 1 / len(terms)), where=divisor > 0)


def mismatch_table(size: int) -> np.ndarray:
    """A table for a `Cost`: 0 for equal values and otherwise 1, for an unseen value too."""
    return 1 - np.eye(size + 1, size)


class Voters(NamedTuple):
    """Training rows that vote, one entry for each, nearest first within each query."""

    queries: np.ndarray
    rows: np.ndarray
    distances: np.ndarray
    shares: np.ndarray


class Index:
    """Training rows, packed for searching under any `Cost` whose tables have these `sizes`."""

    def __init__(self, rows: Rows, sizes: np.ndarray, labels: np.ndarray, n_classes: int) -> None:
        self.n_rows, self.n_classes = len(labels), n_classes
        packed = pack(rows.codes, sizes)
        group_starts = np.concatenate([[0], packed.sizes.cumsum()])
        codes = np.add(packed.codes, group_starts[:-1], dtype=np.int32, order="C").view(np.uint32)
        numbers = np.ascontiguousarray(rows.numbers)
        # Among many rows of a few numbers, the first number's gap alone rules out most.
        in_order = len(codes) > 2_000 and not codes.size and 0 < numbers.shape[1] <= 5
        self._members = self._firsts = np.arange(self.n_rows)
        if not is_short(codes):
            self._members, self._firsts = _group_duplicates(codes, numbers, labels, in_order)
            examples = self._members[self._firsts]
            codes, numbers, labels = (each.take(examples, 0) for each in (codes, numbers, labels))
        self._sizes = np.concatenate([self._firsts[1:], [self.n_rows]]) - self._firsts
        self._labels = labels
        self._stored = Stored(codes, numbers, group_starts, *packed[2:], sizes, in_order)

    def votes(
        self,
        queries: Rows,
        cost: Cost,
        ks: Sequence[int],
        weigh: Callable[[np.ndarray], np.ndarray] | None = None,
        n_jobs: int | None = None,
    ) -> np.ndarray:
        """Votes [k, query, class] from one search; `weigh` scales them by sorted distance."""

        def tally(found: Neighbours) -> np.ndarray:
            n, t = len(found.groups), self.n_classes
            slots = (np.arange(n)[:, None] * t + self._labels.take(found.groups)).ravel()
            weights = found.sizes if weigh is None else found.sizes * weigh(found.distances)
            votes = [(found.shares(min(k, self.n_rows)) * weights).ravel() for k in ks]
            return np.array([np.bincount(slots, vote, n * t).reshape(n, t) for vote in votes])

        queries, back = self._side_by_side(queries)
        # Rounded, so that three thirds are one and an even vote is exactly even.
        return np.hstack(self._search(queries, cost, max(ks), tally, n_jobs))[:, back].round(10)

    def nearest(
        self, queries: Rows, cost: Cost, k: int, n_jobs: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The distances and positions of exactly k rows; of tied rows, the earliest."""

        def first_k(found: Neighbours) -> tuple[np.ndarray, np.ndarray]:
            sizes = np.minimum(found.sizes, k) * (found.shares(min(k, self.n_rows)) > 0)
            (cells, rows), distances = self._rows_of(found.groups, sizes), found.distances
            further = np.ones(distances.shape, bool)
            further[:, 1:] = distances[:, :-1] < distances[:, 1:] * (1 - TIE_TOLERANCE)
            ranks = further.cumsum().take(cells)  # never falls, and is equal only within a tie
            order = np.argsort(ranks * self.n_rows + rows, kind="stable")  # nearly sorted
            kept = order.take(starts(sizes.sum(axis=1))[:, None] + np.arange(k))
            return distances.take(cells.take(kept)), rows.take(kept)

        queries, back = self._side_by_side(queries)
        distances, rows = zip(*self._search(queries, cost, k, first_k, n_jobs), strict=True)
        return np.vstack(distances)[back], np.vstack(rows)[back]

    def voters(
        self, queries: Rows, cost: Cost, k: int, most: int | None = None, n_jobs: int | None = None
    ) -> Voters:
        """All the rows that vote. The first `most` of identical rows can stand for the rest."""
        some = partial(self._voters, k=k, most=most or self.n_rows)
        query, *others = zip(*self._search(queries, cost, k, some, n_jobs), strict=True)
        counts = np.concatenate([np.bincount(batch) for batch in query])
        return Voters(np.arange(len(counts)).repeat(counts), *map(np.concatenate, others))

    def pairwise(self, queries: Rows, cost: Cost, n_jobs: int | None = None) -> np.ndarray:
        """Every distance, [query, training row]."""
        distances = np.empty((len(queries.codes), self.n_rows))
        group_of_row = np.empty(self.n_rows, np.intp)
        group_of_row[self._members] = np.arange(len(self._sizes)).repeat(self._sizes)

        asked = _flatten(queries, cost)

        def fill(start: int, stop: int) -> None:
            measure_all(self._stored, asked, start, group_of_row, distances[start:stop])

        self._in_batches(fill, len(distances), n_jobs)
        return np.sqrt(distances, out=distances) if cost.squared else distances

    def _side_by_side(self, queries: Rows) -> tuple[Rows, np.ndarray | slice]:
        """The queries in the rows' order, if any, so that a batch needs few; and the way back."""
        if not self._stored.in_order:
            return queries, slice(None)
        order = queries.numbers[:, 0].argsort()
        return queries.take(order), order.argsort()

    def _search[T](
        self, queries: Rows, cost: Cost, k: int, use: Callable[[Neighbours], T], n_jobs: int | None
    ) -> list[T]:
        """`use` of the candidates of a few queries at a time, so that they are never all held."""
        asked, k = _flatten(queries, cost), min(k, self.n_rows)

        def search(start: int, stop: int) -> Iterator[T]:
            for found in candidates(self._stored, asked, start, stop, k):
                for sums, groups in sort_candidates(*found):
                    distances = np.sqrt(sums) if cost.squared else sums
                    yield use(Neighbours(distances, groups, self._sizes.take(groups)))

        batches = self._in_batches(lambda *ends: list(search(*ends)), len(queries.codes), n_jobs)
        return [result for results in batches for result in results]

    def _in_batches[T](self, task: Callable[[int, int], T], n: int, n_jobs: int | None) -> list[T]:
        """`task(start, stop)` over range(n): in a few batches, or more if they would be large."""
        work = n * (self._stored.codes.size + self._stored.numbers.size + _WORK_PER_QUERY)
        size = -(-n // (4 * WIDTH)) * WIDTH if work >= LITTLE_WORK else _BATCH
        spans = list(pairwise([*range(0, n, min(size, _BATCH)), n]))
        return list(spread(lambda span: task(*span), spans, work, n_jobs, "Searching"))

    def _voters(self, found: Neighbours, k: int, most: int) -> Voters:
        """The first `most` rows of each group that votes."""
        shares = found.shares(min(k, self.n_rows))
        sizes = np.minimum(found.sizes, most) * (shares > 0)
        cells, rows = self._rows_of(found.groups, sizes)
        shares = shares.take(cells) * (found.sizes.take(cells) / sizes.take(cells))
        return Voters(cells // sizes.shape[1], rows, found.distances.take(cells), shares)

    def _rows_of(self, groups: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """So many first rows of each group [query, candidate]: their flat cells, and positions."""
        cells = np.arange(sizes.size).repeat(sizes := sizes.ravel())
        shifts = self._firsts.take(groups.ravel()) - starts(sizes)
        return cells, self._members.take(shifts.take(cells) + np.arange(len(cells)))


def _group_duplicates(
    codes: np.ndarray, numbers: np.ndarray, labels: np.ndarray, by_first_number: bool
) -> tuple[np.ndarray, np.ndarray]:
    """An order of the rows with identical ones together, and where each such group starts."""
    order = quick_argsort(digests := digest([labels, codes.T, numbers.view(np.int64).T]))
    if by_first_number:
        order = order[numbers[order, 0].argsort(kind="stable")]
    # The digest only brings rows together; their values decide.
    digests, new = digests[order], np.ones(len(labels), bool)
    pairs = (digests[1:] == digests[:-1]).nonzero()[0]
    if len(pairs):
        a, b, exact = order[pairs], order[pairs + 1], numbers.view(np.int64)
        differ = (codes[a] != codes[b]).any(axis=1) | (exact[a] != exact[b]).any(axis=1)
        new[pairs + 1] = differ | (labels[a] != labels[b])
    return order, new.nonzero()[0]


def _flatten(queries: Rows, cost: Cost) -> Queries:
    cells = np.array([table.size for table in cost.tables], np.int64)
    firsts = np.ascontiguousarray(queries.codes * cost.sizes + starts(cells))
    layers = [cost.tables] if cost.divisors is None else [cost.tables, cost.divisors]
    tables = np.concatenate([np.empty(0), *chain(*layers)], axis=None).reshape(len(layers), -1)
    return Queries(firsts, queries.numbers, tables, bool(cost.squared))
