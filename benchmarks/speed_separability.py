"""Time `separability` beside the fastest ways to get AUC and KS from SciPy and scikit-learn.

The peers compute only those two of its six scores.
"""

from functools import partial

import numpy as np
import pandas as pd
from record import best_times
from scipy.stats import ks_2samp, mannwhitneyu
from sklearn.metrics import roc_auc_score
from speed_selectors import numbers

import tellapart as ta

TIMED = ["separability", "interference", "table"]
SHAPES = [(500, 30), (10_000, 100), (100_000, 20), (200, 2_000)]


def scikit_learn_loop(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([(roc_auc_score(y, x), ks(x[y == 1], x[y == 0])) for x in X.T])


def scipy_loop(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([scipy_at_once(x, y) for x in X.T])


def scipy_at_once(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    a, b = X[y == 1], X[y == 0]
    area = mannwhitneyu(a, b, method="asymptotic").statistic / (len(a) * len(b))
    return np.transpose([area, ks(a, b)])


def ks(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return ks_2samp(a, b, method="asymp").statistic


PEERS = {
    "scikit-learn and SciPy, by column": scikit_learn_loop,
    "SciPy, by column": scipy_loop,
    "SciPy, all columns at once": scipy_at_once,
}


def run() -> pd.DataFrame:
    """A row for each shape, with the fastest peer's time."""
    rows = []
    for shape in SHAPES:
        X, y = numbers(*shape)
        calls = {"ours": ta.separability, **PEERS}
        timed = best_times({name: partial(call, X, y) for name, call in calls.items()}, patience=1)
        ours, found = timed.pop("ours")
        peer = min(timed, key=lambda peer: timed[peer][0])
        seconds, (area, gap) = timed[peer][0], timed[peer][1].T
        agree = np.allclose(found[["auc", "ks"]].T, [np.maximum(area, 1 - area), gap])
        rows.append(("separability", "{:,} × {:,}".format(*shape), ours, peer, seconds, agree))
    return pd.DataFrame(rows, columns=["job", "shape", "ours_s", "peer", "peer_s", "agree"])
