"""The feature selector, as a scikit-learn estimator."""

import warnings
from numbers import Integral
from typing import Any, Literal, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted

from ..interference import entropy_scores
from ..table import (
    MAX_LEVELS,
    Names,
    Study,
    Table,
    TypesMixin,
    as_frame,
    prepare,
    query_table,
    record_columns,
)
from .greedy import Selection, best
from .mutual import jmi, mrmr
from .neighbours import nefs, relief, relieff
from .screening import screen
from .voting import by_votes

_BY_INFORMATION = {"mrmr": mrmr, "jmi": jmi}
_BY_NEIGHBOURS = {"relief": relief, "relieff": relieff, "nefs": nefs}
SELECTORS = ("default", "ietcd", *_BY_INFORMATION, *_BY_NEIGHBOURS)


class FeatureSelector(TypesMixin, SelectorMixin, BaseEstimator):
    """Keep the k columns of a raw mixed table that best tell the classes apart.

    Nobody has to encode, impute or bin first. An ordered category counts as a number.
    Identifiers are left out and named in a warning. Of tied columns the earlier is picked.

    Parameters
    ----------
    k : int or "all"
        How many columns to keep, clipped to the number there are.
    method : str
        ``"default"``
            This book's. Each column takes a G-test against the class, at 1% false discoveries:
            alone, within subjects, and given the best partner, which finds columns that matter
            only together. Among those that pass, repeatedly pick the largest
            min(g, (1 - o) g) + a (0.1 - 0.3 o²), or -1 for a copy. The gain g is the fall in the
            squared error of similar rows' votes, a is the gain before any pick, and o is the share
            of information in common with the closest pick. The other columns follow by p-value,
            near-constant ones last, and a warning says if none passed. It works on ranks, so units
            and outliers do not matter. Pairs and votes use at most 8,000 rows, and pairs are
            sought among the best few hundred columns.
        ``"ietcd"``
            The smallest `interference_entropy`; two classes, and no nominal column with more
            than two values.
        ``"mrmr"``
            Repeatedly pick the largest I(f; y) - mean I(f; s) over the picks s.
        ``"jmi"``
            Pick the largest I(f; y), then repeatedly the largest Σ I(f, s; y).
        ``"relief"``
            The largest mean of ((x - miss)² - (x - hit)²) / range², with the nearest hit and miss
            by Euclidean distance in the columns' own units. At most 100,000 rows.
        ``"relieff"``
            The same with absolute differences and ten neighbours from each class, by Manhattan
            distance on range-scaled columns, so units do not matter. At most 100,000 rows.
        ``"nefs"``
            Repeatedly pick the least mean class entropy of each row with its four nearest
            neighbours on range-scaled columns. This is our reading of the method's abstract.
            At most 10,000 rows.
    nominal : list of column names or "all", optional
        Number columns to treat as categories. Text, category and boolean columns always are.
    bins : int
        Equal-width bins for a numeric column, under "mrmr" and "jmi".
    n_jobs : int
        Threads for the default, the Reliefs and NEFS; -1 uses every core. It changes no answer.
    numeric : list of column names or "all", optional
        Columns to treat as numbers. One that is listed here or in `nominal` is never left out.

    Attributes
    ----------
    selected_ : numpy.ndarray
        The positions of the chosen columns, best first.
    scores_ : numpy.ndarray
        Every column's score on its own; NaN for one left out. Smaller is better for "ietcd" and
        "nefs", and larger otherwise. The default's is information about the class beyond chance,
        in bits.
    criterion_ : numpy.ndarray
        What each pick scored given the earlier ones. The default has NaN for a column that failed
        its test.
    tests_ : pandas.DataFrame or None
        The default's ``p_value`` for every column in use, before the adjustment for the number of
        columns; whether it ``passed``; and the ``partner`` given which it tells most, if any.
    roles_ : pandas.DataFrame
        Each column's role, and the reason for any that was left out.
    types_ : pandas.Series
        The roles alone.

    Examples
    --------
    >>> from tellapart import datasets
    >>> X, y = datasets.load("wdbc")
    >>> FeatureSelector(k=5, method="ietcd").fit(X, y).selected_.tolist()
    [27, 22, 20, 7, 23]
    >>> X, y = datasets.load("crx")  # text, numbers and missing values
    >>> FeatureSelector(k=3).fit_transform(X, y).shape
    (690, 3)
    """

    schema_: Table
    __metadata_request__fit = {"groups": True}

    def __init__(
        self,
        k: int | Literal["all"] = 10,
        method: str = "default",
        nominal: Names = None,
        bins: int = 5,
        n_jobs: int | None = -1,
        numeric: Names = None,
    ) -> None:
        self.k = k
        self.method = method
        self.nominal = nominal
        self.bins = bins
        self.n_jobs = n_jobs
        self.numeric = numeric

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose columns of the training rows `X` by their classes `y`.

        `groups`, a column's name or an array, gives each row's subject, such as a patient. No row
        votes for, or is the neighbour of, a row of its own subject, and the tests allow for them.
        The same goes for copies of one record, which the default counts once.
        """
        self._check_parameters()
        study = prepare(X, y, groups, self.nominal, self.numeric)
        if y is None:
            raise ValueError("FeatureSelector requires y to be passed, but the target y is None.")
        if len(study.classes) < 2:
            raise ValueError(
                f"y has only one class, {study.classes.tolist()}, so none to tell apart."
            )
        used = np.array(study.used)
        found, tests = self._select(study, len(used) if self.k == "all" else min(self.k, len(used)))
        record_columns(self, study)
        self.selected_, self.criterion_ = used[found.picks], found.criterion
        self.scores_ = np.full(self.n_features_in_, np.nan)
        self.scores_[used] = found.scores
        self.tests_ = tests
        return self

    def transform(self, X: Any) -> Any:
        """The chosen columns, untouched and in their own order, in the kind of table given."""
        support = self.get_support()
        query_table(self, X)
        if (table := nw.from_native(X, eager_only=True, pass_through=True)) is X:
            kept = as_frame(X).iloc[:, support]
            return (kept if isinstance(X, np.ndarray) else kept.infer_objects()).to_numpy(copy=True)
        table = table[:, np.flatnonzero(support).tolist()]
        # scikit-learn's own conversion would go through NumPy, and lose the columns' types.
        convert = {"pandas": table.to_pandas, "polars": table.to_polars}
        return convert.get(_get_output_config("transform", self)["dense"], table.to_native)()

    def summary(self) -> pd.DataFrame:
        """The chosen columns by name, best first, with their types, scores and any `tests_`."""
        check_is_fitted(self)
        picks = self.selected_
        chosen = self.types_.iloc[picks].to_frame()
        chosen = chosen.assign(position=picks, score=self.scores_[picks], criterion=self.criterion_)
        if self.tests_ is not None:
            chosen = chosen.join(self.tests_)
        return chosen.set_axis(chosen.index.to_flat_index().rename("feature"))

    def _select(self, study: Study, k: int) -> tuple[Selection, pd.DataFrame | None]:
        table, labels = study.table.ranked(), study.labels
        if self.method == "ietcd":
            return best(entropy_scores(table, study.classes, labels), k, sign=-1), None
        if self.method in _BY_INFORMATION:
            return _BY_INFORMATION[self.method](table, labels, k, self.bins), None
        units = study.units
        if self.method in _BY_NEIGHBOURS:
            return _BY_NEIGHBOURS[self.method](table, labels, units, k, self.n_jobs), None
        if study.records.max() + 1 < len(labels):  # copies of a record count once
            _, rows = np.unique(study.records * len(study.classes) + labels, return_index=True)
            table, labels, units = table.take(rows), labels[rows], units[rows]
        found = screen(table, labels, units)
        if not found.passed.any():
            warnings.warn(
                "None of the columns passed the test against chance, so the picks may be noise. "
                "summary() shows their p-values.",
                stacklevel=3,
            )
        partners = np.fromiter([*table.names, None], object)[found.partners]
        tests = {"p_value": found.p_values, "passed": found.passed, "partner": partners}
        selection = by_votes(found, labels, units, k, self.n_jobs)
        return selection, pd.DataFrame(tests, study.frame.columns[study.used])

    def _check_parameters(self) -> None:
        if self.method not in SELECTORS:
            raise ValueError(f"method must be one of {SELECTORS}, not {self.method!r}.")
        if self.k != "all" and (not isinstance(self.k, Integral) or int(self.k) < 1):
            raise ValueError(f'k must be a whole number of at least 1, or "all", not {self.k!r}.')
        if not isinstance(self.bins, Integral) or not 2 <= self.bins <= MAX_LEVELS:
            raise ValueError(f"bins must be an integer, 2 to {MAX_LEVELS:,}, not {self.bins!r}.")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        if self.method == "ietcd":
            tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags
