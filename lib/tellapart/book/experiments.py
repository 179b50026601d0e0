"""Run an experiment once in a build, however many notebooks show it."""

import inspect
import os
import pickle
import sqlite3
from collections.abc import Callable
from contextlib import closing
from functools import cache, wraps
from pathlib import Path
from random import Random
from typing import Any

import joblib
from tqdm import tqdm

_MANY_SETS = 10  # fewer are done before other processes could start


def cached[**P, Result](experiment: Callable[P, Result]) -> Callable[P, Result]:
    """Share a library function's results among the notebooks of a build.

    The build names a folder in ``TELLAPART_EXPERIMENTS``. Without one, as when a notebook runs
    alone, the function is simply called. So is one defined in a notebook, since it may depend on
    any of the notebook's variables. The arguments and the result must be picklable.
    """

    @wraps(experiment)
    def shared(*args: P.args, **kwargs: P.kwargs) -> Result:
        folder = os.environ.get("TELLAPART_EXPERIMENTS")
        if not folder or experiment.__module__ == "__main__":
            return experiment(*args, **kwargs)
        call = inspect.signature(experiment).bind(*args, **kwargs)
        call.apply_defaults()
        values = [_comparable(value) for value in call.arguments.values()]
        key = joblib.hash([experiment.__module__, values, _code_and_data()])
        path = Path(folder, f"{experiment.__name__}-{key}")
        # SQLite's lock works on every system, and is released if its holder is killed.
        with closing(sqlite3.connect(path.with_suffix(".lock"), timeout=3600)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if not path.exists():
                draft = path.with_suffix(".draft")
                draft.write_bytes(pickle.dumps(experiment(*args, **kwargs)))
                draft.rename(path)
        return pickle.loads(path.read_bytes())

    return shared


def on_each_set[Result](
    experiment: Callable[..., Result], names: list[str], *args: Any
) -> list[Result]:
    """A `cached` experiment's result for each data set, from as many cores as are free.

    In a build the other cores run other notebooks. Those that need the same experiment take the
    sets in different orders, and so share them out.
    """
    order = Random().sample(names, len(names))
    alone = not os.environ.get("TELLAPART_EXPERIMENTS")
    parallel = joblib.Parallel(
        -1 if alone and len(names) >= _MANY_SETS else 1, return_as="generator"
    )
    found = parallel(joblib.delayed(experiment)(name, *args) for name in order)
    shown = tqdm(found, "Cross-validating", len(names), leave=False, unit="data set", delay=1)
    results = dict(zip(order, shown, strict=True))
    return [results[name] for name in names]


def _comparable(value: object) -> object:
    """Make a dict's order count, since it orders a result's columns, and a set's not."""
    if isinstance(value, dict):
        return list(value.items())
    return set(value) if isinstance(value, frozenset) else value


@cache
def _code_and_data() -> str:
    """A digest of the library, its bundled data, and the reader's data folder."""
    library = Path(__file__).parents[1]
    files = [file for kind in ("py", "csv", "toml") for file in library.rglob(f"*.{kind}")]
    if data := os.environ.get("TELLAPART_DATA"):
        files += Path(data).glob("*.csv")
    return joblib.hash([(file.name, file.read_bytes()) for file in sorted(files)])
