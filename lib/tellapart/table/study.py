"""`prepare`, which every entry point calls, and the matching check of new rows."""

import warnings
from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .cells import MISSING
from .columns import Names, Table, as_table, flags, named_columns
from .frames import as_column, as_frame, from_other_library
from .labels import as_labels, refuse_target_in
from .roles import set_aside
from .units import find_units

_ROLE_AND_REASON = pd.Index(["role", "reason"])
_SET_ASIDE = ["identifier", "subject"]


@dataclass(frozen=True)
class Study:
    """A table as every method sees it.

    Attributes
    ----------
    roles : pandas.DataFrame
        Each column's ``role``: numeric, ordered, nominal, identifier or subject. The last two are
        set aside, and have a ``reason``.
    units : numpy.ndarray
        A number for each row. Rows of one subject, and copies of one record, share theirs.
    records : numpy.ndarray
        The same for copies alone.
    """

    frame: pd.DataFrame  # every column, as given
    table: Table  # the columns in use
    used: list[int]  # their positions in the frame
    roles: pd.DataFrame
    classes: np.ndarray
    labels: np.ndarray
    subjects: np.ndarray | None

    @property
    def units(self) -> np.ndarray:
        return self._units_and_records[0]

    @property
    def records(self) -> np.ndarray:
        return self._units_and_records[1]

    @cached_property
    def _units_and_records(self) -> tuple[np.ndarray, np.ndarray]:
        return find_units(self.table, self.labels, self.subjects)


def prepare(
    X: Any, y: Any = None, groups: Any = None, nominal: Names = None, numeric: Names = None
) -> Study:
    """Decide the role of each column and the unit of each row, as every entry point does.

    A warning names any column that is set aside unasked. The target left in `X`, a measurement as
    the target, and indexes in different orders are errors.

    Parameters
    ----------
    X : table
        From pandas, polars or Arrow, or a two-dimensional array or list.
    y : labels, optional
        Without them, all rows are of one class.
    groups : column name or array-like, optional
        Each row's subject, such as a patient. By default a column that evidently names subjects.
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.

    Examples
    --------
    >>> X = pd.DataFrame({"who": [7, 7, 9], "dose": [1.5, "?", 3], "sex": ["f", "f", "m"]})
    >>> study = prepare(X, ["ill", "ill", "well"], groups="who")
    >>> study.roles.role.to_dict(), study.units.tolist()
    ({'who': 'subject', 'dose': 'numeric', 'sex': 'nominal'}, [0, 0, 1])
    """
    frame = as_frame(X)
    table, n = as_table(frame, nominal, numeric), len(frame)
    kept = _listed(frame, nominal) | _listed(frame, numeric)
    if named := groups is not None and np.ndim(groups) == 0:
        kept |= named_columns(frame.columns, [groups], "groups")
    free = np.flatnonzero(~flags(table.names, kept)).tolist()
    y = np.zeros(n) if y is None else as_column(y, "y", X, n)
    classes, labels = as_labels(y, n)
    refuse_target_in(table.select(free), getattr(y, "name", None), labels)

    if len(table.names) == 1 and table.levels[0] is None:
        free = []  # a number passed alone is meant to be used
    given = None if groups is None else _subjects(frame[groups] if named else groups, X, n)
    subjects, aside = set_aside(table, free, labels, given)
    if aside:
        told = "; ".join(f"{table.names[j]!r} ({role}: {why})" for j, (role, why) in aside.items())
        message = f"Left out {told}. To keep a column, name it in nominal= or numeric=."
        warnings.warn(message, stacklevel=3)
    if named:
        aside[table.names.index(groups)] = "subject", "groups= names it"
    if not (used := np.delete(np.arange(len(table.names)), list(aside)).tolist()):
        raise ValueError(f"Every column is an identifier or names the subjects: {table.names}.")
    roles = np.full((len(table.names), 2), "", object)
    roles[:, 0] = table.roles()
    for j, role_and_reason in aside.items():
        roles[j] = role_and_reason
    described = pd.DataFrame(roles, frame.columns, _ROLE_AND_REASON, dtype=object, copy=False)
    return Study(frame, table.select(used), used, described, classes, labels, subjects)


class TypesMixin:
    """For an estimator that calls `record_columns`."""

    roles_: pd.DataFrame

    @property
    def types_(self) -> pd.Series:
        """Each column's role: numeric, ordered, nominal, identifier or subject."""
        return self.roles_["role"].rename("type")


def record_columns(estimator: BaseEstimator, study: Study) -> None:
    """In ``fit``: note the columns and their roles on the estimator, but none of the rows."""
    validate_data(estimator, _for_validation(study.frame), skip_check_array=True)
    estimator.schema_ = study.table.take(np.arange(0))
    estimator.roles_ = study.roles


def query_table(estimator: BaseEstimator, X: Any) -> Table:
    """New rows' columns in use, checked against those that `record_columns` noted."""
    X = from_other_library(X)
    frame = as_frame(X)
    validate_data(estimator, _for_validation(frame), skip_check_array=True, reset=False)
    names, given = list(estimator.roles_.index), list(frame.columns)
    # scikit-learn compares names only when they are text.
    if isinstance(X, pd.DataFrame) and given != names and not isinstance(given[0], str):
        raise ValueError(f"The feature names should match those of fit: {names}, not {given}.")
    if len(estimator.schema_.names) < len(names):
        frame = frame.iloc[:, np.flatnonzero(~estimator.types_.isin(_SET_ASIDE))]
    return estimator.schema_.conform(frame)


def _for_validation(frame: pd.DataFrame) -> Any:
    """Of columns without names, scikit-learn needs only the number, and finds an array's sooner."""
    return np.empty((1, frame.shape[1])) if isinstance(frame.columns, pd.RangeIndex) else frame


def _listed(frame: pd.DataFrame, names: Names) -> set[Hashable]:
    """The columns named one by one: "all" gives a type, but vouches for no column."""
    everything = isinstance(names, str) and names == "all"
    return set() if everything else named_columns(frame.columns, names, "")


def _subjects(groups: Any, X: Any, n_rows: int) -> np.ndarray:
    if np.shape(groups := from_other_library(groups)) != (n_rows,):
        raise ValueError(f"groups needs one value for each of {n_rows} rows: {np.shape(groups)}.")
    numbers = as_column(groups, "groups", X, n_rows).factorize()[0]
    if missing := np.count_nonzero(numbers == MISSING):
        raise ValueError(f"groups is missing for {missing} rows. Fill it in, or drop those rows.")
    return numbers
