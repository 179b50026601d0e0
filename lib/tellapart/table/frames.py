"""Any table or column as pandas holds it."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_array, column_or_1d


def as_frame(X: Any) -> pd.DataFrame:
    """A DataFrame of any two-dimensional input, with at least one row and one column."""
    X = from_other_library(X)
    if not isinstance(X, pd.DataFrame):
        if not _is_numbers(X, ndim=2):
            dtype = object if isinstance(X, list | tuple) else None  # keeps numbers beside text
            X = check_array(X, dtype=dtype, ensure_all_finite=False)
        X = pd.DataFrame(X, copy=False)
    if X.empty:
        raise ValueError(f"The table is empty: {X.shape[0]} rows, {X.shape[1]} columns.")
    if X.columns.has_duplicates:
        raise ValueError(f"Column names repeat: {list(X.columns[X.columns.duplicated()])}.")
    return X


def as_column(values: Any, name: str, X: Any, n_rows: int) -> pd.Series:
    """One value for each row of `X`. They are paired by position, so two indexes must agree."""
    indexed = all(isinstance(each, pd.DataFrame | pd.Series) for each in (X, values))
    if indexed and not X.index.equals(values.index) and _shuffled(X.index, values.index):
        raise ValueError(
            f"X and {name} hold the same row labels in different orders. To pair them by "
            f"label, pass {name}.loc[X.index]; to pair them by position, {name}.to_numpy()."
        )
    values = from_other_library(values)
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series):
        keeps_its_type = isinstance(values, list | pd.Categorical) and np.ndim(values) == 1
        ready = keeps_its_type or _is_numbers(values, ndim=1)
        values = pd.Series(values if ready else column_or_1d(values, warn=True))
    if len(values) != n_rows:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {n_rows} and {len(values)}."
        )
    return values


def _is_numbers(data: Any, ndim: int) -> bool:
    """Whether this is a plain array, which can do without scikit-learn's slow checks."""
    return (
        type(data) is np.ndarray
        and data.ndim == ndim
        and data.size > 0
        and data.dtype.kind in "biuf"
    )


def _shuffled(ours: pd.Index, theirs: pd.Index) -> bool:
    """Whether nearly all the labels are in both, and in another order."""
    shared = ours[ours.isin(theirs)]
    mostly = len(ours) == len(theirs) and len(shared) >= 0.9 * len(ours)
    return mostly and not shared.equals(theirs[theirs.isin(ours)])


def from_other_library(data: Any) -> Any:
    """A polars or Arrow table or column in pandas; anything else as it is."""
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray):
        return data
    wrapped = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    return data if wrapped is data else wrapped.to_pandas()
