"""The default classifier's `fit` and `predict_proba`: beside a forest and CatBoost, and at scale.

The real tables are every fifth of the studies with 300 rows or more, in order of size. Four fifths
of the rows are fitted and the rest predicted. Every method may use all the cores.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import study_sets
from classifier_rivals import Split, catboost
from record import best_time, best_times
from sklearn.ensemble import RandomForestClassifier

import tellapart as ta

TIMED = ["table", "search", "distances", "classifier", "threads"]
SHAPES = [(1_000, 30, 3), (10_000, 30, 3), (100_000, 30, 3), (10_000, 30, 100), (200, 20_000, 2)]


def default(split: Split) -> np.ndarray:
    return ta.KNNClassifier().fit(split.X, split.y).predict_proba(split.queries)


def forest(split: Split) -> np.ndarray:
    X, queries = split.matrices()
    return RandomForestClassifier(n_jobs=-1).fit(X, split.y).predict_proba(queries)


def real_tables() -> Iterator[tuple[str, Split]]:
    tables = {name: study_sets.load(name)[:2] for name in study_sets.SOURCES}
    sizes = {name: len(y) for name, (_, y) in tables.items() if len(y) >= 300}
    for name in sorted(sizes, key=sizes.__getitem__)[::5]:
        (X, y), train = tables[name], np.arange(sizes[name]) % 5 > 0
        shape = f"{name}, {len(X):,} × {X.shape[1]}"
        yield shape, Split(X[train], y[train].to_numpy(), np.flatnonzero(train), X[~train])


def made_up(rows: int, columns: int, classes: int, counts: bool = False) -> Split:
    """Numbers, of which the first 30 depend on the class; and 50 queries."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(classes, size=rows + 50), rng.normal(size=(rows + 50, columns))
    X[:, :30] += rng.normal(size=(classes, 30))[y] / 2
    if counts:  # as from sequencing: some columns are mostly 0, and others in the hundreds
        X = rng.poisson(np.exp(X + rng.uniform(-3, 5, columns))).astype(float)
    frame, labels = pd.DataFrame(X), y[:rows].astype(str)
    return Split(frame[:rows], labels, np.arange(rows), frame[rows:])


def run() -> pd.DataFrame:
    peers: dict[str, Callable[[Split], np.ndarray]] = {
        "random forest": forest,
        "CatBoost": partial(catboost, threads=-1),
    }
    rows = []
    for shape, split in real_tables():
        timed = best_times({n: partial(f, split) for n, f in {"ours": default, **peers}.items()})
        ours = {"job": "real table", "shape": shape, "ours_s": timed["ours"][0]}
        rows += [ours | {"peer": name, "peer_s": timed[name][0]} for name in peers]
    for n, columns, classes in SHAPES:
        seconds = _seconds(made_up(n, columns, classes))
        shape = f"{n:,} × {columns:,}, {classes} classes"
        rows.append({"job": "scale", "shape": shape, "ours_s": seconds})
    seconds = _seconds(made_up(*SHAPES[-1], counts=True))
    rows.append({"job": "scale", "shape": f"{shape}, counts", "ours_s": seconds})
    return pd.DataFrame(rows).assign(agree=None)  # different models, so no answers to compare


def _seconds(split: Split) -> float:
    return best_time(partial(default, split), patience=10)[0]
