"""Interference entropy beside the classic scores of how well one column separates two classes.

As in `interference`, A and B hold the two classes' values, sorted, with a row for each feature.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from . import interference
from .interference import below, gaussian, intruders
from .table import Names
from .threads import progress

SCORES = ["ietcd", "auc", "ks", "fisher", "overlap", "efficiency"]


def separability(X: Any, y: Any, nominal: Names = None, numeric: Names = None) -> pd.DataFrame:
    """Score how well each column, on its own, tells the classes apart, in six ways.

    ==============  =========================================================  =======  ========
    Score           Meaning                                                    Perfect  Constant
    ==============  =========================================================  =======  ========
    ``ietcd``       `interference_entropy`                                     0        ∞
    ``auc``         The area under the ROC curve, in the better direction      1        0.5
    ``ks``          The Kolmogorov-Smirnov statistic: the widest gap between   1        0
                    the classes' cumulative shares
    ``fisher``      The squared gap between the means, over the sum of the     ∞        0
                    two variances (each divided by n, not n - 1)
    ``overlap``     Ho and Basu's overlap volume: the length of the range      0        1
                    that the classes share, over that of the whole range
    ``efficiency``  Ho and Basu's feature efficiency: the share of rows        1        0
                    outside the shared range
    ==============  =========================================================  =======  ========

    Parameters
    ----------
    X : table, or one column
        Numbers, ordered categories or any two values. For every score, a missing value becomes the
        mean, or the commoner of two, so that a nearly empty column cannot lead. To score only the
        rows that were measured, drop the others first.
    y : labels
        With more than two classes, each is scored against the rest, and the scores are averaged.
        For one class alone, pass ``y == label``.
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, or as numbers. A column that is listed is never set aside.

    Returns
    -------
    pandas.DataFrame
        A row for each column of `X`. It is NaN for an identifier, for a column that names subjects,
        and for a nominal column with over two values, which have no order. A warning names them.

    Examples
    --------
    >>> separability([0, 1, 3, 4, 2, 3, 7, 8], list("AAAABBBB")).round(3)
       ietcd    auc   ks  fisher  overlap  efficiency
    0  1.448  0.781  0.5     1.0     0.25         0.5
    """
    study = interference.prepare_columns(X, y, nominal, numeric)
    table, classes = study.table.ranked(), study.classes
    if len(classes) < 2:
        raise ValueError(f"y has only one class, {classes.tolist()}, so none to tell apart.")
    scorable = np.array([*map(interference.is_scorable, table.levels)])
    if unordered := [table.names[j] for j in np.flatnonzero(~scorable)]:
        cure = "Make them ordered categories, or use FeatureSelector, which takes any column."
        listed = f"{unordered[:20]}" + f" and {len(unordered) - 20:,} more" * (len(unordered) > 20)
        reason = f"{listed} cannot be scored: they have over two values, and no order. {cure}"
        if not scorable.any():
            raise ValueError(reason)
        warnings.warn(reason, stacklevel=2)
    singled_out = [1] if len(classes) == 2 else range(len(classes))
    blocks = [
        np.mean([_scores(values, study.labels == c) for c in progress(singled_out, "Scoring")], 0)
        for values in interference.numbers(table.select(np.flatnonzero(scorable).tolist()))
    ]
    scores = np.full((study.frame.shape[1], len(SCORES)), np.nan)
    scores[np.compress(scorable, study.used)] = np.concatenate(blocks)
    return pd.DataFrame(scores, study.frame.columns, SCORES)


def _scores(values: np.ndarray, second: np.ndarray) -> np.ndarray:
    A, B = interference.by_class(values, second)
    under, up_to = (below(A, B, side) / A.shape[1] for side in ("left", "right"))
    by_rank = auc(under, up_to), kolmogorov_smirnov(under, up_to)
    return np.transpose(
        [interference.score(A, B), *by_rank, fisher(A, B), overlap(A, B), efficiency(A, B)]
    )


def auc(under: np.ndarray, up_to: np.ndarray) -> np.ndarray:
    """From A's shares under each value of B, and up to it. A tie counts as half."""
    area = (under + up_to).mean(axis=1) / 2
    return np.maximum(area, 1 - area)


def kolmogorov_smirnov(under: np.ndarray, up_to: np.ndarray) -> np.ndarray:
    """From the same shares: the widest gap lies just before one of B's steps, or just after."""
    steps = np.linspace(0, 1, under.shape[1] + 1)
    return np.maximum(under - steps[:-1], steps[1:] - up_to).max(axis=1)


def fisher(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    (mean_A, deviation_A), (mean_B, deviation_B) = gaussian(A), gaussian(B)
    with np.errstate(all="ignore"):
        ratio = ((mean_A - mean_B) / np.hypot(deviation_A, deviation_B))[:, 0] ** 2
    return np.where(interference.span(A, B) == 0, 0, ratio)


def overlap(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    shared = np.minimum(A[:, -1], B[:, -1]) - np.maximum(A[:, 0], B[:, 0])
    whole = interference.span(A, B)
    return np.divide(shared.clip(0), whole, out=np.ones(len(A)), where=whole > 0)


def efficiency(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The rows in the shared range are IET-CD's intruders."""
    return 1 - np.hstack([intruders(A, B), intruders(B, A)]).mean(axis=1)
