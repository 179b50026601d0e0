"""Time a call, store a benchmark's results where the book reads them, and tell when they are stale.

`tests/test_stored.py` guards every stored file in one of two ways.

- Scores are recomputed in part. A script named ``*_accuracy.py`` lists its files in ``SAMPLES``,
  each with a function that recomputes a few of its rows, in a second or two and on bundled data.
- Timings cannot be recomputed, so they are saved with a digest of the code that was timed.
"""

import ast
import hashlib
import os
import platform
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

LIBRARY = Path(__file__).parents[1] / "lib" / "tellapart"
RESULTS = LIBRARY / "book" / "results"


def best_time[T](call: Callable[[], T], repeats: int = 5, patience: float = 2.0) -> tuple[float, T]:
    """The least seconds of `repeats` calls, or of those begun within `patience`; and the result."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def best_times[Name](
    calls: Mapping[Name, Callable[[], Any]], turns: int = 4, patience: float = 2.0
) -> dict[Name, tuple[float, Any]]:
    """`best_time` of rivals that take turns, so that the machine's changes of pace reach all.

    A turn is two calls, since the last rival's threads may still be spinning during the first.
    """
    best: dict[Name, tuple[float, Any]] = {}
    spent = dict.fromkeys(calls, 0.0)
    for _ in range(turns):
        for name in [name for name in calls if spent[name] < patience]:
            start = time.perf_counter()
            seconds, result = best_time(calls[name], 2, patience)
            best[name] = min(seconds, best.get(name, [seconds])[0]), result
            spent[name] += time.perf_counter() - start
    return best


def save(results: pd.DataFrame, name: str, command: str, timed: Sequence[str] = ()) -> None:
    """Write `name`.csv, labelled with the command, the machine and the library's `timed` parts."""
    from cpuinfo import get_cpu_info  # the tests do without it

    machine = (
        f"{get_cpu_info()['brand_raw']}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}"
    )
    labelled = results.assign(command=command, machine=machine)
    if timed:
        labelled["timed_code"] = " ".join([*timed, digest(timed)])
    labelled.to_csv(RESULTS / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")


def digest(parts: Sequence[str], root: Path = LIBRARY) -> str:
    """A digest of these packages and modules, blind to comments, docstrings, types and layout."""
    words: list[str] = []
    for part in parts:
        for file in sorted((root / part).rglob("*.py"), key=Path.as_posix) or [root / f"{part}.py"]:
            words += _words(ast.parse(file.read_bytes()))
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def _words(node: object) -> Iterator[str]:
    """A syntax tree in words. Empty fields are skipped, since they vary with Python's version."""
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Constant("") | None:
            return
        case ast.AST():
            yield f"{type(node).__name__}("
            for field, value in ast.iter_fields(node):
                if field not in ("annotation", "returns", "is_lazy"):  # the last is new in 3.15
                    yield from _words(value)
            yield ")"
        case list():
            for item in node:
                yield from _words(item)
        case _:
            yield ascii(node)


def check_sample(stored: pd.DataFrame, sample: pd.DataFrame) -> None:
    """Each row of `sample` must be stored: its floats within 0.02%, and its other cells exactly."""
    scores = list(sample.select_dtypes("float"))
    keys = [column for column in sample if column not in scores]
    assert scores and keys and len(sample), "A sample needs rows, with their names and scores."
    found = sample[keys].merge(stored, how="left", on=keys, validate="one_to_one")
    pd.testing.assert_frame_equal(
        found.set_index(keys)[scores], sample.set_index(keys), check_dtype=False, rtol=2e-4
    )
