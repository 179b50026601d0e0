"""Time the feature scores and selectors beside their peers.

A "fresh process" row times the first fit in a new interpreter, after the imports. Each package may
use the compiled code that it cached in an earlier process. A "warm" row times later fits,
with the packages taking turns in one process.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
from record import best_time, best_times
from synthetic import nominal_codes

TIMED = ["table", "statistics", "interference", "selection", "threads"]
K = 10
SCORE_SHAPES = [(1_000, 50), (10_000, 100), (100_000, 100), (200, 5_000)]
# Shapes and the packages timed on them. Where ITMO_FS or skrebate is left out, it is far slower.
RACES = {
    "mrmr": {
        (1_000, 50): ["fast-select", "ITMO_FS"],
        (20_000, 200): ["fast-select"],
        (200, 3_000): ["fast-select"],
    },
    "jmi": {(1_000, 50): ["ITMO_FS"], (200, 200): ["ITMO_FS"]},
    "relieff": {
        (500, 20): ["fast-select", "skrebate"],
        (10_000, 50): ["fast-select"],
        (200, 3_000): ["fast-select"],
    },
}
LABELS = {"mrmr": "mRMR", "jmi": "JMI", "relieff": "ReliefF"}


def run() -> pd.DataFrame:
    """A row for each job and shape, with the fastest peer's time."""
    rows = [*time_scores(), *time_races()]
    return pd.DataFrame(rows, columns=["job", "shape", "ours_s", "peer", "peer_s", "agree"])


def numbers(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Two Gaussian classes, whose means differ in every second column."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    shifts = rng.uniform(0.2, 1, columns) * (np.arange(columns) % 2)
    return rng.normal(size=(rows, columns)) + np.outer(y, shifts), y


def time_scores() -> Iterator[tuple]:
    """The peer computes another score, so there is no answer to compare."""
    from sklearn.feature_selection import mutual_info_classif

    import tellapart as ta

    jobs: dict[str, Callable] = {
        "interference_entropy": ta.interference_entropy,
        "default selector": ta.FeatureSelector(K).fit,
    }
    for rows, columns in SCORE_SHAPES:
        X, y = numbers(rows, columns)
        # A second core helps the peer only once a column takes longer than handing it over.
        settings = [2] if rows > 10_000 else [1, 2] if columns < 1_000 else [1]
        peer = min(best_time(partial(mutual_info_classif, X, y, n_jobs=n))[0] for n in settings)
        for job, call in jobs.items():
            call(X[:200], y[:200])  # loads the compiled code
            ours, _ = best_time(partial(call, X, y))
            yield job, f"{rows:,} × {columns:,}", ours, "mutual_info_classif", peer, None


def time_races() -> Iterator[tuple]:
    for method, shapes in RACES.items():
        for package in ["tellapart", *["fast-select"] * (method == "mrmr")]:
            in_fresh_process(package, method, 100, K)  # fills the package's cache
        for (rows, columns), peers in shapes.items():
            packages = ["tellapart", *peers]
            calls = {package: race(package, method, rows, columns) for package in packages}
            picks = [np.asarray(call()).tolist() for call in calls.values()]  # which warms them
            times = {
                "fresh process": {p: in_fresh_process(p, method, rows, columns) for p in packages},
                "warm": {p: best[0] for p, best in best_times(calls, turns=100).items()},
            }
            for when, seconds in times.items():
                peer, agree = min(peers, key=seconds.__getitem__), picks == picks[:1] * len(picks)
                job, shape = f"{LABELS[method]}, {when}", f"{rows:,} × {columns:,}"
                yield job, shape, seconds["tellapart"], peer, seconds[peer], agree


def in_fresh_process(package: str, method: str, rows: int, columns: int) -> float:
    command = [sys.executable, __file__, package, method, str(rows), str(columns)]
    return float(subprocess.check_output(command))


def picker(package: str, method: str) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """Import a package, and return its call from a table to the best K columns."""
    if package == "tellapart":
        from tellapart import FeatureSelector

        return lambda X, y: FeatureSelector(K, method).fit(X, y).selected_
    if package == "ITMO_FS":
        from ITMO_FS.filters.multivariate import MultivariateFilter

        def itmo(X: np.ndarray, y: np.ndarray) -> np.ndarray:
            model = MultivariateFilter(method.upper(), K)
            model.fit(X, y)
            return model.selected_features

        return itmo
    if package == "skrebate":
        from skrebate import ReliefF

        return lambda X, y: ReliefF(K, n_neighbors=10).fit(X, y).top_features_[:K]
    import fast_select

    if method == "mrmr":
        return lambda X, y: fast_select.mRMR(K, backend="cpu").fit(X, y).top_features_
    return lambda X, y: (
        fast_select.ReliefF(K, n_neighbors=10, backend="cpu").fit(X, y).top_features_
    )


def race(package: str, method: str, rows: int, columns: int) -> Callable[[], np.ndarray]:
    X, y = numbers(rows, columns) if method == "relieff" else nominal_codes(rows, columns, 5)
    return partial(picker(package, method), X, y)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(best_time(race(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])), repeats=1)[0])
    else:
        print(run().to_string(index=False))
