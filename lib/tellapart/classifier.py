"""The k-nearest-neighbour classifier, as a scikit-learn estimator."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .distances import DEFAULT, Distance, as_distance
from .explanation import Explanation, explain
from .table import Names, Table, TypesMixin, as_frame, prepare, query_table, record_columns
from .table.frames import as_column
from .table.originals import Originals


class KNNClassifier(TypesMixin, ClassifierMixin, BaseEstimator):
    """Classify the rows of a raw mixed table by their nearest neighbours.

    The default is a hybrid: it pools the neighbours' vote with an additive model of the columns,
    and `explain` shows both. Every other `metric` is a pure vote.

    Rows nearer than the k-th distance get one vote each, and the rows tied at that distance
    (within one part in 10⁹) share the remaining votes equally. Except under "hybrid" and
    "learned", P(class) = (votes + 1) / (k + number of classes). An even vote goes to the first
    class in sorted order. The search is exact.

    Parameters
    ----------
    metric : str or distance
        By default "hybrid": see `Hybrid`. "learned" is its vote alone, under the `Learned`
        distance; in both, copies of a record count once. Otherwise any distance's lower-case name,
        such as "fsawcpd", "om" or "gower", or an object such as ``FSAWCPD(sigma=0.8)``.
        ``metric__sigma`` can be set on a name or an object.
    n_neighbors : int, optional
        k, clipped to the number of training rows. By default the distance's own: 40 for "hybrid"
        and "learned", and 20 for the others.
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.
    n_jobs : int
        Threads for fitting and searching; -1 uses every core. The answers do not depend on it.

    Attributes
    ----------
    metric_ : distance
        The fitted distance.
    types_ : pandas.Series
        Each column's role: numeric, ordered, nominal, identifier or subject.
    roles_ : pandas.DataFrame
        The same, with the reason for each column that was set aside.

    Examples
    --------
    >>> X, y = [["red", 1.0], ["red", 1.2], ["blue", 5.0]], ["yes", "yes", "no"]
    >>> KNNClassifier(metric="om", n_neighbors=2).fit(X, y).predict_proba([["red", 1.1]])
    array([[0.25, 0.75]])
    """

    schema_: Table
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        metric: str | Distance = DEFAULT,
        n_neighbors: int | None = None,
        nominal: Names = None,
        n_jobs: int | None = -1,
        numeric: Names = None,
    ) -> None:
        self.metric = metric
        self.n_neighbors = n_neighbors
        self.nominal = nominal
        self.numeric = numeric
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from the training rows `X`, their classes `y`, and their subjects `groups`.

        `groups` is a column's name or an array. A column that evidently names subjects is found
        without it.
        """
        if y is None:
            raise ValueError("KNNClassifier requires y to be passed, but the target y is None.")
        metric = as_distance(self.metric)
        types = {"nominal": self.nominal, "numeric": self.numeric}
        metric.set_params(**{kind: names for kind, names in types.items() if names is not None})
        study = prepare(X, y, groups, metric.nominal, metric.numeric)
        record_columns(self, study)
        self.metric_, self.classes_ = metric.fit_study(study, self.n_jobs), study.classes
        self._index = metric.index(metric.voting_rows)
        self._training = Originals(study)
        self._clip(self.n_neighbors, 1)  # refuses a bad k now
        return self

    @property
    def n_neighbors_(self) -> int:
        """The k in use, which can be changed without fitting again."""
        return self._clip(self.n_neighbors, self.metric_.default_neighbors)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities [query, class], with the classes in the order of ``classes_``."""
        queries = self._typed(X)
        return self.metric_.classify(self._index, queries, [self.n_neighbors_], self.n_jobs)[0]

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. As in `fit`, `X` and `y` may not be in different orders."""
        predicted = self.predict(X)
        right = as_column(y, "y", X, len(predicted)).to_numpy() == predicted
        return float(np.average(right, weights=sample_weight))

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and training positions of exactly k rows, nearest first.

        Of tied rows the earliest are listed, although all of them vote.
        """
        queries, metric = self._typed(X), self.metric_
        index = self._index if self._index.n_rows == len(metric.labels_) else metric.index()
        k = self._clip(n_neighbors, self.n_neighbors_)
        distances, rows = index.nearest(metric.embed(queries), metric.cost_, k, self.n_jobs)
        return (distances, rows) if return_distance else rows

    def explain(self, row: Any) -> Explanation:
        """The neighbours of one row, their votes, and what each attribute adds to each distance.

        Under the default, also the factor by which each column, and the vote, moves the prediction.

        Examples
        --------
        >>> X = pd.DataFrame({"colour": ["red", "red", "blue"], "size": ["big", "small", "small"]})
        >>> knn = KNNClassifier(metric="om", n_neighbors=2).fit(X, ["yes", "yes", "no"])
        >>> knn.explain(X.iloc[0]).contributions
           colour  size
        0     0.0   0.0
        1     0.0   1.0
        """
        check_is_fitted(self)
        if isinstance(row, pd.Series | dict):
            row = pd.Series(row, dtype=object).to_frame().T
        elif np.ndim(row) == 1:
            row = pd.DataFrame([row], columns=self.roles_.index)
        if len(row) != 1:
            raise ValueError(f"explain takes one row, such as X.iloc[0], not {len(row):,}.")
        query = self._typed(row)
        given = as_frame(row).astype(object).iloc[0].set_axis(self.roles_.index)[self.schema_.names]
        return explain(self.metric_, self._training, given, query, self._index, self.n_neighbors_)

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; a metric given by name takes ``metric__`` parameters too."""
        if any(name.startswith("metric__") for name in params):
            params["metric"] = as_distance(params.get("metric", self.metric))
        return super().set_params(**params)

    def _typed(self, X: Any) -> Table:
        check_is_fitted(self)
        return query_table(self, X)

    def _clip(self, k: int | None, default: int) -> int:
        k = default if k is None else k
        if not isinstance(k, Integral) or k < 1:
            raise ValueError(f"n_neighbors must be a whole number of at least 1, not {k!r}.")
        return min(int(k), len(self.metric_.labels_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
