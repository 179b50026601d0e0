"""Which columns name the rows or their subjects, and so say nothing about a new one."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from .cells import MISSING
from .columns import Table
from .witnesses import Witnesses

MANY_VALUES = 20
FEW_ROWS = 40  # to a subject, when no name hints at one
_PERSON = (
    "id|name|mrn|subj|usubj|subject|patient|participant|respond|respondent|person|individual|child|pupil|"
    "student|customer|user|employee"
)
_SERIAL = "case|code|index|no|nr|num|number|obs|record|row|sample|seq|seqn|serial|sn"
_NAMES_A_PERSON = re.compile(rf"({_SERIAL})*({_PERSON})+({_SERIAL})*|(患者|病人)?编号")
_NAMES_A_ROW = re.compile(rf"(?!no$)({_SERIAL})+|unnamed\d+|.*[编序]号")
_ENDS_IN_ID = re.compile(r"(?i:[\W_]id)$|[a-z](Id|ID)$")


def set_aside(
    table: Table, free: list[int], labels: np.ndarray, given: np.ndarray | None
) -> tuple[np.ndarray | None, dict[int, tuple[str, str]]]:
    """Each row's subject, if any, and the role and reason of the `free` columns that are set aside.

    Unless they are `given`, the subjects are the widest of nested labels, such as families rather
    than their children. A label that cuts across the subjects, as a teacher's may, stays in use.
    """
    head = table.block(slice(10))
    whole = (~(abs(head - head.round()) > 0).any(axis=1)).tolist()  # spares most numbers more
    others = Witnesses(table, labels)
    reasons = {j: why for j in free if whole[j] and (why := _why_it_names_rows(table, j, others))}
    numbered = {j: _number_rows(table, j) for j in reasons}
    subjects, chosen = given, None

    def precedence(j: int) -> tuple:
        name = table.names[j]
        return not _NAMES_A_PERSON.fullmatch(_plain(name)), -numbered[j].max(), str(name)

    for j in sorted(reasons, key=precedence) if given is None else []:
        so_far = np.arange(len(table)) if subjects is None else subjects
        if numbered[j].max() < so_far.max() and _nested(so_far, numbered[j]):
            subjects, chosen = numbered[j], j
    return subjects, {
        j: ("subject" if j == chosen else "identifier", why)
        for j, why in reasons.items()
        if subjects is None or _nested(numbered[j], subjects)
    }


def _nested(inner: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each inner group lies within one outer group, but for the odd namesake."""
    return len(pd.unique(inner * len(inner) + outer)) <= 1.1 * (inner.max() + 1)


def _number_rows(table: Table, j: int) -> np.ndarray:
    """A number for each value of column j, and a new one for each blank."""
    values = table.numbered(j)
    return pd.factorize(np.where(values == MISSING, -1 - np.arange(len(values)), values))[0]


def _why_it_names_rows(table: Table, j: int, witnesses: Witnesses) -> str | None:
    """The evidence that column j is an identifier or names subjects; None if it is a feature.

    Only text and whole numbers can be. A name such as ``id`` lowers the evidence that is needed.
    """
    name, column, levels = table.names[j], table.columns[j], table.levels[j]
    text = levels is not None
    if name in table.orders or name in table.kinds or not _could_be_labels(name, column, levels):
        return None
    rows = (column != MISSING if text else ~np.isnan(column)).nonzero()[0]
    values, counts = np.unique(column[rows], return_counts=True)
    if (values % 1).any() or (text and infer_dtype(levels) == "floating"):
        return None
    if _name_hints(name, values, rows_each := len(rows) / len(values)):
        return "its name and its many values suggest labels"
    if len(values) < MANY_VALUES or rows_each > _most_rows(name):
        return None
    if text and counts[counts <= 3].sum() >= 0.8 * counts.sum():
        return "nearly every value is new"
    # Measurements that lie close enough to be consecutive also tie, and tie unevenly.
    steps = values[1:] - values[:-1]
    consecutive = np.count_nonzero(steps == steps.min())
    if not text and consecutive < max(15, len(values) / 4):
        return None
    usual = np.bincount(counts).argmax()
    if usual <= min(5, len(values) / 15) and np.count_nonzero(counts != usual) <= consecutive / 20:
        return "it counts the rows" if usual == 1 else f"each value has {usual} rows"
    if witnesses.count(j, rows[column[rows].argsort(kind="stable")]) >= 2:
        return "its rows agree in other columns, as one subject's do"
    return None


def _could_be_labels(name: Hashable, column: np.ndarray, levels: list | None) -> bool:
    """A quick look that spares most columns the sorting: can it have enough values?"""
    if levels is not None and len(levels) < 10:
        return False
    most = np.fmax.reduce(column) - np.fmin.reduce(column) + 1
    return most >= 10 and np.count_nonzero(abs(column - MISSING) > 0) <= most * _most_rows(name)


def _most_rows(name: Hashable) -> float:
    """The most rows that a subject may have on average. With more, the label is a code."""
    hinted = _NAMES_A_PERSON.fullmatch(_plain(name)) or _ENDS_IN_ID.search(str(name))
    return np.inf if hinted else FEW_ROWS


def _name_hints(name: Hashable, values: np.ndarray, rows_each: float) -> bool:
    # A few numbers from 60 to 74 are a measurement, even in a column called "child".
    if len(values) < (MANY_VALUES if 1 < values[0] < 100 else 10):
        return False
    if _NAMES_A_PERSON.fullmatch(_plain(name)):
        return rows_each <= 3 * len(values)
    if _ENDS_IN_ID.search(str(name)):
        return rows_each <= 10
    return (
        bool(_NAMES_A_ROW.fullmatch(_plain(name)))
        and len(values) >= MANY_VALUES
        and rows_each < 1.12
    )


def _plain(name: Hashable) -> str:
    return re.sub(r"[\s_.:/#-]", "", str(name).lower())
