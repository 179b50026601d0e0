"""The one exact neighbour search, for a sum of look-ups and numeric gaps, or a ratio of two."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from operator import getitem
from typing import NamedTuple, Self

import numpy as np

from ..compiling import lean
from ..statistics.packing import pack, starts
from ..table import digest
from ..threads import LITTLE_WORK, spread
from .lanes import MAX_CANDIDATES, WIDTH, Queries, Stored, candidates, measure_all, sorts_rows

TIE_TOLERANCE = 1e-9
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


class Neighbours(NamedTuple):
    """Some queries' candidates, nearest first, as [query, candidate] padded with infinity."""

    distances: np.ndarray
    groups: np.ndarray  # each is a set of identical training rows of one class
    sizes: np.ndarray

    def shares(self, k: int) -> np.ndarray:
        """The vote of each row of each group: rows tied at the k-th distance share what is left."""
        shares = np.empty(self.distances.shape)
        _share_votes(self.distances, self.sizes, k, shares)
        return shares


@lean
def _share_votes(distances: np.ndarray, sizes: np.ndarray, k: int, shares: np.ndarray) -> None:
    for query in range(len(distances)):
        place, rows = 0, sizes[query, 0]
        while rows < k and place + 1 < distances.shape[1]:
            place += 1
            rows += sizes[query, place]
        low = distances[query, place] * (1 - TIE_TOLERANCE)
        high = distances[query, place] * (1 + TIE_TOLERANCE)
        nearer = near = 0
        for i in range(distances.shape[1]):
            nearer += sizes[query, i] * (distances[query, i] < low)
            near += sizes[query, i] * (distances[query, i] <= high)
        share = (k - nearer) / (near - nearer)
        for i in range(distances.shape[1]):
            shares[query, i] = (
                1 if distances[query, i] < low else share * (distances[query, i] <= high)
            )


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
        self._in_order = sorts_rows(rows)
        self._members, self._firsts = _group_duplicates(Rows(packed.codes, rows.numbers), labels)
        self._sizes = np.concatenate([self._firsts[1:], [self.n_rows]]) - self._firsts
        examples = self._members[self._firsts]
        self._labels = labels[examples]
        codes = np.ascontiguousarray(packed.codes, np.int32).take(examples, axis=0)
        group_starts = np.concatenate([[0], packed.sizes.cumsum()])
        codes += group_starts[:-1].astype(np.int32)
        numbers = rows.numbers.take(examples, axis=0)
        self._stored = Stored(codes.view(np.uint32), numbers, group_starts, *packed[2:], sizes)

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
            query, rows, distances, _ = self._voters(found, k, most=k)
            new_distance = np.diff(distances, prepend=0) > distances * TIE_TOLERANCE
            ranks = new_distance.cumsum() + query  # never falls, and is equal only within a tie
            order = np.argsort(ranks * self.n_rows + rows, kind="stable")  # nearly sorted
            kept = order[starts(np.bincount(query))[:, None] + np.arange(k)]
            return distances[kept], rows[kept]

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
        if not self._in_order:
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
                for sums, groups in _sorted(*found):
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
        voting = shares.nonzero()
        sizes = found.sizes[voting].clip(max=most)
        each = tuple(axis.repeat(sizes) for axis in voting)
        within = np.arange(sizes.sum()) - starts(sizes).repeat(sizes)
        rows = self._members[self._firsts[found.groups[each]] + within]
        stands_for = (found.sizes[voting] / sizes).repeat(sizes)
        return Voters(each[0], rows, found.distances[each], shares[each] * stands_for)


def _group_duplicates(rows: Rows, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order of the rows with identical ones together, and where each such group starts."""
    codes, numbers = rows
    order = _quick_argsort(digests := digest([labels, codes.T, numbers.view(np.int64).T]))
    if sorts_rows(rows):
        order = order[numbers[order, 0].argsort(kind="stable")]
    # The digest only brings rows together; their values decide.
    digests, new = digests[order], np.ones(len(labels), bool)
    pairs = (digests[1:] == digests[:-1]).nonzero()[0]
    if len(pairs):
        a, b, exact = order[pairs], order[pairs + 1], numbers.view(np.int64)
        differ = (codes[a] != codes[b]).any(axis=1) | (exact[a] != exact[b]).any(axis=1)
        new[pairs + 1] = differ | (labels[a] != labels[b])
    return order, new.nonzero()[0]


def _sorted(
    sums: np.ndarray, groups: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From one list of all candidates to [query, candidate], nearest first, in parts if large."""
    if len(counts) * (longest := counts.max()) > MAX_CANDIDATES and (half := len(counts) // 2):
        middle = counts[:half].sum()
        yield from _sorted(sums[:middle], groups[:middle], counts[:half])
        yield from _sorted(sums[middle:], groups[middle:], counts[half:])
        return
    padded = np.full((len(counts), longest), np.inf)
    padded[np.arange(longest) < counts[:, None]] = sums
    order = _quick_argsort(padded.view(np.int64))
    firsts = np.arange(0, padded.size, longest)[:, None]
    yield padded.take(order + firsts), groups.take(order + starts(counts)[:, None], mode="clip")


def _quick_argsort(keys: np.ndarray) -> np.ndarray:
    """The order along the last axis, by all but the last few bits, which carry the positions.

    Sorting is several times as fast as `argsort`. Distances that differ only in those bits tie.
    """
    bits = keys.shape[-1].bit_length()
    return np.sort(keys >> bits << bits | np.arange(keys.shape[-1])) & (1 << bits) - 1


def _flatten(queries: Rows, cost: Cost) -> Queries:
    cells = np.array([table.size for table in cost.tables], np.int64)
    firsts = np.ascontiguousarray(queries.codes * cost.sizes + starts(cells))
    layers = [cost.tables] if cost.divisors is None else [cost.tables, cost.divisors]
    tables = np.concatenate([np.empty(0), *chain(*layers)], axis=None).reshape(len(layers), -1)
    in_bytes = tables.max(initial=0) * len(cells) < 255 and (tables == tables.round()).all()
    return Queries(firsts, queries.numbers, tables, bool(cost.squared), in_bytes)
