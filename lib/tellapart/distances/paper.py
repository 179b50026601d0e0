"""FSAWCPD and its four rivals, under the equation numbers of Yang and Hu (2025)."""

from collections.abc import Hashable
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..search import Cost, Rows, mismatch_table
from ..statistics import Statistics
from ..statistics.information import ratio
from ..table import Names, Table
from .base import Distance

MAX_ISCDM_CELLS = 50_000_000


class OM(Distance):
    """The overlap metric: the number of attributes on which two rows differ (equation 2.1).

    Examples
    --------
    >>> OM().fit([["red", "big"], ["blue", "small"]]).pairwise([["red", "huge"]])
    array([[1., 2.]])
    """

    supervised = False

    def _cost(self, statistics: Statistics) -> Cost:
        return Cost([mismatch_table(size) for size in statistics.sizes])


class SFM(Distance):
    r"""The Short-Fukunaga metric, :math:`\sum_c |P(c|x) - P(c|y)|` (equation 2.2).

    The probabilities come from naive Bayes, with 1 added to every count.

    Examples
    --------
    >>> SFM().fit([["red"], ["blue"]], ["yes", "no"]).pairwise([["red"]]).round(3)
    array([[0.   , 0.667]])
    """

    def term_names(self) -> list[Hashable]:
        return [f"P({name})" for name in self.classes_]

    def _cost(self, statistics: Statistics) -> Cost:
        self._log_prior = _summable_log(
            (statistics.class_sizes + 1) / (statistics.class_sizes + 1).sum()
        )
        self._log_likelihoods = [
            _summable_log((counts + 1) / (statistics.class_sizes + size))
            for counts, size in zip(statistics.class_counts, statistics.sizes, strict=True)
        ]
        return Cost([])

    def _rows(self, table: Table, codes: np.ndarray) -> Rows:
        return Rows(
            codes[:, :0], softmax(np.asfortranarray(self._log_joints(codes)), axis=1).copy()
        )

    def _log_joints(self, codes: np.ndarray) -> np.ndarray:
        """The logarithm of the prior times the likelihoods, [row, class]."""
        logs = np.tile(self._log_prior, (len(codes), 1))
        for likelihoods, column in zip(self._log_likelihoods, codes.T, strict=True):
            logs += likelihoods.take(column, axis=0)
        return logs

    def _value_table(self, j: int) -> pd.DataFrame:
        raise TypeError("SFM compares whole rows, so it has no distances between values.")


class ISCDM(Distance):
    r"""The inverted specific-class distance, :math:`\sqrt{\sum_j d_j^2}` (equations 2.3-2.5).

    :math:`d_j` is 0 where the values agree, and otherwise 1 minus the share of the training
    row's class that has the query's value. `value_distances` gives :math:`d_j^2` for each class.

    Examples
    --------
    >>> ISCDM().fit([["red"], ["blue"], ["blue"]], ["yes", "yes", "no"]).pairwise([["red"]])
    array([[0. , 0.5, 1. ]])
    """

    def _cost(self, statistics: Statistics) -> Cost:
        if (cells := (statistics.sizes**2).sum() * len(self.classes_)) > MAX_ISCDM_CELLS:
            raise ValueError(
                f"ISCDM needs {cells:,} table cells here (values² × classes), and its limit is "
                f"{MAX_ISCDM_CELLS:,}. Merge rare values, or use another distance."
            )
        tables = []
        for counts, size in zip(statistics.class_counts, statistics.sizes, strict=True):
            squares = (1 - ratio(counts, statistics.class_sizes)) ** 2
            differ = mismatch_table(size)
            tables.append((squares[:, :, None] * differ[:, None, :]).reshape(size + 1, -1))
        return Cost(tables, squared=True)

    def _training_rows(self, statistics: Statistics) -> Rows:
        """A training row's code names its class as well as its value."""
        self._own_codes = statistics.codes  # working them out again would slow every fit
        codes = np.outer(statistics.sizes.astype(np.int32), self.labels_).T
        codes += statistics.codes
        return self._rows(statistics.table, codes)

    def _training_queries(self) -> Rows:
        return self.rows_._replace(codes=self._own_codes)

    def _value_table(self, j: int) -> pd.DataFrame:
        values = pd.Index(self.encoder_.coders[j].values(), name="query")
        rows = pd.MultiIndex.from_product([self.classes_, values], names=["class", "training row"])
        return pd.DataFrame(self.cost_.tables[j][:-1], values, rows)


class CPDKL(Distance):
    r"""The KL divergence between conditional distributions (equations 2.6-2.11), in bits.

    .. math:: \sum_i \sum_{j \ne i} KL\big(cpd(A_j|y_i) \,\|\, cpd(A_j|x_i)\big)

    The query is :math:`y` and the training row :math:`x`; the distance is not symmetric.

    Examples
    --------
    >>> CPDKL().fit([["red", "big"], ["blue", "small"]]).pairwise([["red", "big"]]).round(3)
    array([[0.   , 0.667]])
    """

    supervised = False

    def _cost(self, statistics: Statistics) -> Cost:
        return Cost(statistics.divergences(statistics.context(sigma=0)))


class FSAWCPD(Distance):
    r"""CPDKL with a selected context and a weight for each attribute (equation 3.11).

    .. math:: \sum_i w_i \sum_{j \in context(i)} KL\big(cpd(A_j|y_i) \,\|\, cpd(A_j|x_i)\big)

    Parameters
    ----------
    sigma : float from 0 to 1
        An attribute's context is the others whose symmetric uncertainty with it is at least
        `sigma` times the mean. 0 keeps them all, which is the equation as printed.
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.

    Examples
    --------
    >>> X = pd.DataFrame({"colour": ["red", "red", "blue"], "size": ["big", "small", "small"]})
    >>> distance = FSAWCPD(sigma=0.5).fit(X, ["yes", "yes", "no"])
    >>> distance.weights_.round(3).to_dict()
    {'colour': 1.0, 'size': 0.274}
    >>> distance.context_
    {'colour': ['size'], 'size': ['colour']}
    """

    def __init__(self, sigma: float = 0.5, nominal: Names = None, numeric: Names = None) -> None:
        self.sigma = sigma
        self.nominal = nominal
        self.numeric = numeric

    @property
    def weights_(self) -> pd.Series:
        """Each attribute's gain ratio (equation 3.10)."""
        return pd.Series(self._weights, self.encoder_.names, name="gain ratio")

    @property
    def context_(self) -> dict[Hashable, list[Hashable]]:
        """Each attribute's context (equation 3.6)."""
        names = self.encoder_.names
        return {name: list(compress(names, self._context[i])) for i, name in enumerate(names)}

    def _cost(self, statistics: Statistics) -> Cost:
        self._weights, self._context = statistics.gain_ratios, statistics.context(self.sigma)
        return Cost(statistics.divergences(self._weights[:, None] * self._context))


def _summable_log(values: np.ndarray) -> np.ndarray:
    """Logarithms on a grid of 2^-40, whose sums are exact and so the same in any column order."""
    return np.round(np.log(values) * 2.0**40) / 2.0**40
