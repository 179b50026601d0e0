"""What every distance shares. A new one only says how counts become a `Cost`."""

import warnings
from collections.abc import Hashable, Sequence
from itertools import combinations_with_replacement
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.validation import check_is_fitted

from ..search import Cost, Index, Rows
from ..statistics import Statistics, StudyStatistics
from ..table import (
    MAX_LEVELS,
    Names,
    Study,
    Table,
    TypesMixin,
    as_labels,
    prepare,
    query_table,
    record_columns,
)
from .rules import BrokenRule, checked

MAX_PAIRS = 250_000_000


class Distance(TypesMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A distance from queries to training rows, learned from a raw table.

    Parameters
    ----------
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.
    """

    supervised: ClassVar[bool] = True
    max_levels: ClassVar[float] = MAX_LEVELS
    default_neighbors: int = 20
    voting_rows: np.ndarray | slice = slice(None)
    schema_: Table
    __metadata_request__fit = {"groups": True}

    def __init__(self, nominal: Names = None, numeric: Names = None) -> None:
        self.nominal = nominal
        self.numeric = numeric

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Learn from the training rows `X`, their classes `y`, and their subjects `groups`.

        `groups` is a column's name or an array. A column that evidently names subjects is found
        without it, and identifiers are set aside: ``roles_`` shows what became of each column.
        A distance that needs no classes takes a `y` of any kind, or none.
        """
        if y is None and self.supervised:
            raise ValueError(
                f"{type(self).__name__} learns from classes, so it requires y to be passed, but "
                "the target y is None. Without classes, use Gower, OM, Goodall, Lin or CPDKL."
            )
        if not (self.supervised or _holds_classes(y)):
            y = None
        return self.fit_study(prepare(X, y, groups, self.nominal, self.numeric))

    def fit_study(self, study: Study, n_jobs: int | None = -1) -> Self:
        """`fit`, from a table that is already prepared."""
        for j in np.flatnonzero(study.roles.to_numpy()[:, 0] == "identifier"):
            if (column := study.frame.iloc[:, j]).dtype.kind == "O":
                self._check_levels(column.name, column.nunique())
        record_columns(self, study)
        with parallel_config(n_jobs=n_jobs):
            self.learn(StudyStatistics(study))
        if self.is_zero():
            warnings.warn(
                f"{type(self).__name__} is 0 between all these training rows, so all of them tie. "
                "It finds no dependence to learn from here; try another distance.",
                stacklevel=3,
            )
        return self

    def learn(self, statistics: Statistics) -> Self:
        """`fit`, from counts that other distances may share."""
        name = type(self).__name__
        for method in "pairwise", "matrix", "kneighbors":
            if getattr(type(self), method) is not getattr(Distance, method):
                raise BrokenRule(
                    f"{name} overrides {method}, which the search, the votes and compare never "
                    "call. The rule is to override _cost, and return a table for each attribute."
                )
        widest = statistics.sizes.argmax()
        self._check_levels(statistics.table.names[widest], statistics.sizes[widest])
        self.encoder_, self.classes_ = statistics.encoder, statistics.classes
        self.labels_ = statistics.labels
        cost = self._cost(statistics)
        self.rows_ = self._training_rows(statistics)
        names = self.term_names()[: self.rows_.codes.shape[1]]
        sizes = statistics.sizes if self.rows_.codes is statistics.codes else None
        self.cost_ = checked(cost, name, names, sizes)
        return self

    def index(self, rows: np.ndarray | slice = slice(None)) -> Index:
        """The training rows, or some of them, ready for searching."""
        kept, sizes = self.rows_.take(rows), self.cost_.sizes
        return Index(kept, sizes, self.labels_[rows], len(self.classes_))

    def classify(
        self, index: Index, queries: Table, ks: Sequence[int], n_jobs: int | None = None
    ) -> np.ndarray:
        """Probabilities [k, query, class], from the index of the ``voting_rows``."""
        votes = index.votes(self.embed(queries), self.cost_, ks, self.weigh, n_jobs)
        return self.probabilities(votes)

    def embed(self, table: Table) -> Rows:
        """Queries as this distance sees them."""
        return self._rows(table, self.encoder_.encode(table))

    def weigh(self, distances: np.ndarray) -> np.ndarray:
        """The vote at each distance [query, neighbour], nearest first: here all the same."""
        return np.ones_like(distances)

    def probabilities(self, votes: np.ndarray) -> np.ndarray:
        """Class probabilities from the neighbours' votes: (votes + 1) / (k + t)."""
        return (votes + 1) / (votes + 1).sum(axis=-1, keepdims=True)

    def pairwise(self, queries: Any) -> np.ndarray:
        """The distances [query, training row], in float64: at most ``MAX_PAIRS`` of them."""
        check_is_fitted(self)
        return self._all_distances(self.embed(query_table(self, queries)))

    def transform(self, X: Any) -> np.ndarray:
        """`pairwise`, as a step of a ``Pipeline`` before one with ``metric="precomputed"``."""
        return self.pairwise(X)

    def matrix(self) -> np.ndarray:
        """The distances between the training rows: symmetric, with 0 on the diagonal.

        Where the two directions differ, as for CPDKL, FSAWCPD and ISCDM, it holds their mean. It
        has at most ``MAX_PAIRS`` entries, which is 15,811 rows.

        Examples
        --------
        >>> from tellapart import OM
        >>> OM().fit([["red", "big"], ["red", "small"], ["blue", "small"]]).matrix()
        array([[0., 1., 2.],
               [1., 0., 1.],
               [2., 1., 0.]])
        """
        check_is_fitted(self)
        distances = self._all_distances(self._training_queries())
        tables = [*self.cost_.tables, *(self.cost_.divisors or [])]
        if not all(np.array_equal(table[:-1], table[:-1].T) for table in tables):
            spans = gen_batches(len(distances), 128)  # tile by tile, to need no second matrix
            for tile in combinations_with_replacement(spans, 2):
                distances[tile] = distances.T[tile] = (distances[tile] + distances.T[tile]) / 2
        np.fill_diagonal(distances, 0)
        return distances

    def kneighbors(self, X: Any = None, n_neighbors: int = 5, return_distance: bool = True) -> Any:
        """The distances and positions of each query's nearest training rows, nearest first.

        Without `X`, each training row's neighbours other than itself. The search is exact, and
        builds no matrix. The distances are those of `pairwise`, from the query to the row. Of tied
        rows the earliest are listed, and `n_neighbors` is clipped to the rows that there are.

        Examples
        --------
        >>> from tellapart import OM
        >>> distance = OM().fit([["red", "big"], ["red", "small"], ["blue", "small"]])
        >>> distance.kneighbors(n_neighbors=1, return_distance=False).ravel()
        array([1, 0, 1])
        """
        check_is_fitted(self)
        if not isinstance(n_neighbors, Integral) or n_neighbors < 1:
            raise ValueError(f"n_neighbors must be a whole number of at least 1: {n_neighbors!r}.")
        queries = self._training_queries() if X is None else self.embed(query_table(self, X))
        n, k = len(queries.codes), min(int(n_neighbors) + (X is None), len(self.labels_))
        _check_pairs(n * k, "Ask for fewer neighbours, or pass the queries in batches.")
        distances, rows = self.index().nearest(queries, self.cost_, k, n_jobs=-1)
        if X is None:
            others = rows != np.arange(n)[:, None]
            others[others.all(axis=1), -1] = False  # earlier copies crowded the row itself out
            distances, rows = distances[others].reshape(n, k - 1), rows[others].reshape(n, k - 1)
        return (distances, rows) if return_distance else rows

    def value_distances(self, attribute: Hashable) -> pd.DataFrame:
        """What one attribute adds to the sum, with the query's value down the side."""
        check_is_fitted(self)
        if attribute not in self.encoder_.names:
            raise ValueError(f"No attribute {attribute!r}. They are {self.encoder_.names}.")
        return self._value_table(self.encoder_.names.index(attribute))

    def term_names(self) -> list[Hashable]:
        """A name for each term of the sum: the tables, then the numbers. Names may repeat."""
        return self.encoder_.names

    def is_zero(self) -> bool:
        """Whether all training rows are at distance 0 from each other."""
        queries, (codes, numbers) = self._training_queries(), self.rows_
        for j, table in enumerate(self.cost_.tables):
            asked = table[np.bincount(queries.codes[:, j]).nonzero()]
            if asked.sum(axis=0)[codes[:, j]].any():
                return False
        return not any(np.fmax.reduce(term) > np.fmin.reduce(term) for term in numbers.T)

    @property
    def _n_features_out(self) -> int:
        return len(self.labels_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = self.supervised
        return tags

    def _all_distances(self, queries: Rows) -> np.ndarray:
        pairs = len(queries.codes) * len(self.labels_)
        _check_pairs(pairs, "Use kneighbors, which builds no matrix, or pairwise on batches.")
        return self.index().pairwise(queries, self.cost_, n_jobs=-1)

    def _cost(self, statistics: Statistics) -> Cost:
        raise BrokenRule(f"{type(self).__name__} must define _cost, from counts to tables.")

    def _rows(self, table: Table, codes: np.ndarray) -> Rows:
        return Rows(codes, np.empty((len(codes), 0)))

    def _training_rows(self, statistics: Statistics) -> Rows:
        return self._rows(statistics.table, statistics.codes)

    def _training_queries(self) -> Rows:
        """The training rows, as `embed` would give them."""
        return self.rows_

    def _value_table(self, j: int) -> pd.DataFrame:
        return self._labelled(self.cost_.tables[j], j)

    def _labelled(self, table: np.ndarray, j: int) -> pd.DataFrame:
        values = pd.Index(self.encoder_.coders[j].values())
        return pd.DataFrame(table[:-1], values.rename("query"), values.rename("training row"))

    def _check_levels(self, name: Hashable, size: int) -> None:
        if size > self.max_levels:
            raise ValueError(
                f"Column {name!r} has {size:,} values, and {type(self).__name__} takes at most "
                f"{self.max_levels:,}. Drop it, or use KNNClassifier() with its defaults."
            )


def _holds_classes(y: Any) -> bool:
    try:
        as_labels(y, np.asarray(y).size)
    except ValueError:
        return False
    return True


def _check_pairs(pairs: int, advice: str) -> None:
    if pairs > MAX_PAIRS:
        raise ValueError(f"That is {pairs:,} distances, and the limit is {MAX_PAIRS:,}. {advice}")
