"""Time and memory as a table grows, and the same cross-validation on a local Dask cluster."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from unittest.mock import patch

import joblib
import pandas as pd
import psutil
from distributed import Client
from record import best_time
from synthetic import nominal_codes, text_frame

import tellapart as ta

TIMED = ["table", "statistics", "search", "distances", "classifier", "threads"]
USUAL = {"rows": 50_000, "attributes": 24, "levels": 8, "queries": 4_000}
MILLION = {"rows": 1_000_000, "attributes": 30, "levels": 8, "queries": 10_000}


def run() -> pd.DataFrame:
    jobs = [
        (axis, metric, USUAL | {axis: USUAL[axis] * factor})
        for axis in ("rows", "attributes", "levels")
        for metric in ("om", "sfm", "iscdm", "fsawcpd")
        for factor in (1, 3, 10)
    ]
    jobs += [("million", metric, MILLION) for metric in ("om", "sfm", "iscdm", "fsawcpd", "hybrid")]
    jobs += [("all tied", "om", MILLION | {"queries": 100})]
    # A new process for each, so that none reuses memory that another has freed.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = [pool.submit(measure, job, metric, **shape).result() for job, metric, shape in jobs]
    return pd.DataFrame([*rows, on_dask()])


def measure(job: str, metric: str, rows: int, attributes: int, levels: int, queries: int) -> dict:
    codes, y = nominal_codes(rows + queries, attributes, levels)
    frame = text_frame(codes)
    X, asked = frame[:rows], frame[rows:]
    if job == "all tied":  # a query of unseen values is equally far from every row
        asked = asked.map(str.upper)
    knn = ta.KNNClassifier(metric)
    knn.fit(X[:200], y[:200]).predict_proba(asked[:9])  # loads the compiled code
    seconds, megabytes = watch(lambda: knn.fit(X, y[:rows]).predict_proba(asked))
    shape = {"rows": rows, "attributes": attributes, "levels": levels, "queries": queries}
    return {"job": job, "metric": metric, **shape, "seconds": seconds, "megabytes": megabytes}


def watch(call: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the most megabytes that the process grew by, sampled every 2 ms."""
    process = psutil.Process()
    before = peak = process.memory_info().rss
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(best_time, call, 1)
        while not running.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
    return running.result()[0], (peak - before) / 1e6


@patch.dict(os.environ)  # Dask sets limits on threads and memory there, which later races inherit
def on_dask() -> dict:
    sets = {name: ta.datasets.load(name) for name in ("iris", "car", "zoo")}
    compare = partial(ta.compare, sets, metrics=["fsawcpd", "om", "sfm"], repeats=2, progress=False)
    local = compare(n_jobs=1)
    cluster = Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster as client, joblib.parallel_config(backend="dask"):
        seconds, remote = best_time(partial(compare, n_jobs=2), 1)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    agree = all(tasks.values()) and remote.folds.equals(local.folds)
    return {"job": "dask", "seconds": seconds, "agree": agree}
