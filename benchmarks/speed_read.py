"""Time datasets.read beside pandas' own readers, on long mixed tables and a wide one of numbers."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from record import best_times

from tellapart import datasets

TIMED = ["datasets/reading"]
ROWS = (5_000, 50_000)  # of 20 columns
READERS = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="calamine")}  # its fastest


def survey(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    columns: dict = {f"measure {j}": rng.normal(50, 10, rows).round(4) for j in range(8)}
    columns |= {f"count {j}": rng.integers(0, 90, rows) for j in range(4)}
    columns |= {f"text {j}": rng.choice(["north", "south", "east", "west"], rows) for j in range(7)}
    days = pd.to_timedelta(rng.integers(0, 1500, rows), "D")
    return pd.DataFrame(columns).assign(seen=pd.Timestamp(2020, 1, 1) + days)


def expression(rows: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(8, 2, (rows, columns)).round(3)
    return pd.DataFrame(values).add_prefix("gene ")


def run() -> pd.DataFrame:
    results = []
    with tempfile.TemporaryDirectory() as folder:
        for table in [*map(survey, ROWS), expression(200, 1_000)]:
            table.to_csv(Path(folder, "table.csv"), index=False)
            table.to_excel(Path(folder, "table.xlsx"), index=False)
            for kind, reader in READERS.items():
                path = Path(folder, f"table.{kind}")
                timed = best_times({read: partial(read, path) for read in (datasets.read, reader)})
                (seconds, ours), (peer_seconds, theirs) = timed.values()
                agree = pd.DataFrame(ours).to_csv() == theirs.to_csv()
                shape = "{:,} × {:,}".format(*table.shape)
                results.append((kind, shape, seconds, peer_seconds, agree))
    return pd.DataFrame(results, columns=["format", "shape", "seconds", "pandas_seconds", "agree"])
