"""The target as classes, and the checks that it is one and is not among the columns."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import entropy

from . import cells
from .columns import Table, flags
from .frames import as_column

MAX_CLASSES = 1_000
FEW_CLASSES = 15  # more whole numbers than this must look like numbered classes
EVIDENCE = 30  # bits: classes that say less may be matched by a column by chance


def as_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    y = as_column(y, "y", None, n_rows)
    declared = isinstance(y.dtype, pd.CategoricalDtype)
    labels, values = cells.factorize(y.cat.as_unordered() if declared else y)
    if missing := np.count_nonzero(labels == cells.MISSING):
        raise ValueError(f"y contains NaN: {missing} labels are missing. Drop those rows.")
    plain = isinstance(y.dtype, np.dtype) and y.dtype.kind == "i"  # and so spared pandas's guessing
    classes = np.array(values, int) if plain else pd.Series(values).infer_objects().to_numpy()
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise ValueError("y contains infinity, which is not a class.")
    if len(classes) > min(MAX_CLASSES, max(30, n_rows / 2)):
        raise ValueError(
            f"Unknown label type: y has {len(classes):,} values in {n_rows:,} rows, so it looks "
            f"continuous or like an identifier. The limit is {MAX_CLASSES:,} classes, with two "
            "rows each on average. To cut it into classes, use pd.qcut(y, 3, labels=False)."
        )
    if not declared and classes.dtype.kind in "iuf" and _is_measurement(classes):
        raise ValueError(
            f"Unknown label type: y looks like a continuous measurement, with {len(classes)} "
            f"values from {classes[0]:g} to {classes[-1]:g}. Cut it into classes, as with "
            "pd.qcut(y, 3, labels=False). If these are classes, say so with y.astype(str) or, for "
            "whole numbers, pd.Categorical(y)."
        )
    return classes, labels


def refuse_target_in(table: Table, name: Hashable, labels: np.ndarray) -> None:
    """Raise if a column is the target in any spelling, or has its name and settles the class."""
    if not (labels.any() and table.names):
        return
    # A quick look at some rows, sorted by class: the target is constant within each.
    rows = np.arange(0, len(labels), -(-len(labels) // 50))
    rows = rows[labels[rows].argsort()]
    some = table.block(rows)
    if not table.numeric.all():
        some = np.where((some == cells.MISSING) & ~table.numeric[:, None], np.nan, some)
    before, after, same_class = some[:, :-1], some[:, 1:], np.diff(labels[rows]) == 0
    changes = (before < after) | (before > after)  # a blank changes nothing
    suspect = ~changes[:, same_class].any(axis=1) & (changes.any(axis=1) | same_class.all())
    named = flags(table.names, {name} if isinstance(name, str) else set())
    for j in np.flatnonzero(named | suspect).tolist():
        if _gives_away(table.numbered(j), labels, named[j]):
            raise ValueError(
                f"X holds the target: column {table.names[j]!r} gives the answer away. Drop it or, "
                "if it really is a feature, name it in nominal= or numeric=."
            )


def _gives_away(values: np.ndarray, labels: np.ndarray, named: bool) -> bool:
    known = values != cells.MISSING
    pairs = len(pd.unique(values[known] * MAX_CLASSES + labels[known]))
    sizes = np.bincount(labels[known])
    settles, mirrors = pairs == values.max() + 1 > 1, pairs == np.count_nonzero(sizes)
    beyond_chance = settles and sizes.sum() * entropy(sizes, base=2) > EVIDENCE
    # Under the target's name, a column may have more values, as for y = X.status == 2.
    return settles and sum([named, mirrors, beyond_chance]) >= 2


def _is_measurement(values: np.ndarray) -> bool:
    """Fractions are. So are many whole numbers, unless they count up from 0 or 1 with few gaps."""
    numbered = values[0] in (0, 1) and values[-1] - values[0] < 1.1 * len(values)
    return bool((values % 1).any()) or (len(values) > FEW_CLASSES and not numbered)
