"""Which rows belong together: those of one subject, and the copies of one record."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .columns import Table

_MIXER = 6364136223846793005  # odd, so that no bit is lost


def digest(columns: Iterable[np.ndarray]) -> np.ndarray:
    """A scrambled 64-bit number for each row, the same for rows that agree in every column.

    Several columns may come as one array [column, row], which is quicker if the table is wide.
    """
    mixed: Any = 0
    for block in columns:
        if block.dtype.kind == "f":  # its low bits are often all 0, and carry nothing upwards
            block = block.view(f"i{block.itemsize}").byteswap()
        if block.ndim == 1:
            mixed = (mixed + block.astype(np.int64, copy=False)) * _MIXER
        elif len(block):  # the same, multiplied out
            powers = np.full(len(block), _MIXER).cumprod()[::-1]
            mixed = mixed * powers[:1] + np.einsum("c,cr->r", powers, block)
    return mixed ^ mixed >> 32


def find_units(
    table: Table, labels: np.ndarray, subjects: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row's unit, and one for its record, both in order of appearance.

    Equal rows are copies of one record when chance cannot explain them. Call a row rare if fewer
    than one like it would be expected, were the columns independent. Equal rare rows are copies
    if rare rows have over twice their expected twins. Other rows repeat because the table is
    coarse, unless the whole table was entered several times.

    To join two subjects it takes more: most rows of one must have twins, and be so rare that none
    is expected in the whole table.

    Examples
    --------
    >>> from tellapart.table import as_table
    >>> fine = as_table([[1, 7, 3, 5], [2, 8, 4, 6], [1, 7, 3, 5], [3, 9, 5, 7], [4, 6, 6, 8]])
    >>> find_units(fine, np.zeros(5, int))[0].tolist()
    [0, 1, 0, 2, 3]
    >>> find_units(as_table([[1, 7], [1, 8], [1, 7], [2, 7], [2, 8]]), np.zeros(5, int))[0].tolist()
    [0, 1, 2, 3, 4]
    """
    n, rows = len(table), np.arange(len(table))
    for columns in (table.columns[:4], table.columns):  # a few often tell all rows apart
        if np.diff(np.sort(digests := digest(columns))).all():
            return rows if subjects is None else subjects, rows
    equal, original = pd.factorize(digests)[0], _first_of(digests)
    firsts = np.flatnonzero(original == rows)
    times, entry = _entries(digest([equal, labels, *([] if subjects is None else [subjects])]))
    shares = np.exp(sum(np.log(_shares(column, firsts)) for column in table.columns))
    expected = (n / times * shares).round(12)[equal]
    rare, twins = expected < 1, (np.bincount(equal)[equal] / times - 1).clip(0)
    copied = rare & (twins[rare].sum() > 2 * expected[rare].sum())
    if subjects is not None:
        striking = (expected < 1 / n) & (twins > 0)
        mostly = (np.bincount(subjects, striking) / np.bincount(subjects))[subjects] > 0.5
        joins = np.isin(equal, equal[striking & mostly])
        original = np.where(joins, original, _first_of(digest([equal, subjects])))
    records = pd.factorize(np.where(copied, original, entry))[0]
    return records if subjects is None else _join(subjects, records), records


def _first_of(keys: np.ndarray) -> np.ndarray:
    """The first row that has each row's key."""
    numbers = pd.factorize(keys)[0]
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))[numbers]


def _entries(keys: np.ndarray) -> tuple[int, np.ndarray]:
    """How many times the whole table was entered, and the first row of each row's entries.

    By chance, nine in ten of twenty or more different rows would not have counts with one divisor.
    """
    counts = pd.Series(keys).value_counts(sort=False).to_numpy()
    times = int(np.sort(counts)[len(counts) // 10])
    if len(counts) < 20 or times == 1 or np.mean(counts % times == 0) < 0.9:
        return 1, np.arange(len(keys))
    turn = pd.Series(keys).groupby(keys).cumcount().to_numpy()
    return times, _first_of(digest([keys, turn // times]))


def _shares(column: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The share of the column that holds each of these rows' values."""
    codes = (pd.factorize(column)[0] if column.dtype.kind == "f" else column) + 1
    return np.bincount(codes)[codes[rows]] / len(column)


def _join(subjects: np.ndarray, records: np.ndarray) -> np.ndarray:
    """One number for rows that are linked through either."""
    n = len(subjects)
    links = coo_array((np.ones(n), (subjects, n + records)), shape=(2 * n, 2 * n))
    return pd.factorize(connected_components(links, directed=False)[1][subjects])[0]
