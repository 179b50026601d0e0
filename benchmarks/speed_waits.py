"""What a new user waits for: the README's example, and `compare` with its defaults."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from record import best_time

import tellapart as ta

TIMED = [
    "table",
    "statistics",
    "search",
    "distances",
    "classifier",
    "evaluation",
    "selection",
    "threads",
]
README = Path(__file__).parents[1] / "README.md"


def run() -> pd.DataFrame:
    example = re.findall(r"```python\n(.*?)```", README.read_text("utf-8"), re.DOTALL)[0]
    with TemporaryDirectory() as folder:
        launch = partial(in_new_process, folder=folder)
        seconds = {
            "first run": best_time(partial(launch, example), repeats=1)[0],
            "later run": best_time(partial(launch, example), repeats=2, patience=10)[0],
            "import": best_time(partial(launch, "import tellapart"), repeats=2)[0],
        }
    compare = partial(ta.compare, *ta.datasets.load("crx"), progress=False)
    seconds["compare"] = best_time(compare, repeats=4, patience=10)[0]
    return pd.DataFrame({"job": list(seconds), "ours_s": list(seconds.values()), "agree": None})


def in_new_process(code: str, folder: str) -> None:
    """Run code in `folder`, which is also Numba's cache, and so starts empty."""
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}
    command = [sys.executable, "-c", code]
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
