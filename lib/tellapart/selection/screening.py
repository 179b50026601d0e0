"""The default selector's first stage: is a column related to the class beyond chance?"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.stats import false_discovery_control

from ..statistics.information import count
from ..statistics.packing import starts
from ..table import MISSING, Table, digest
from .significance import alone_and_within, given_a_partner

BINS, PAIR_BINS, PAIR_LEVELS = 5, 3, 6
FALSE_DISCOVERIES = 0.01
NEAR_CONSTANT = 0.95  # the commonest value's share
STRICTER = 10  # times the evidence, for a near-constant column and for the two further tests
MAX_SAMPLE = 8_000  # rows that vote, or on which pairs are tried
MAX_PAIR_CELLS = 2**21  # classes × values²: with two classes, 341 numbers or 512 flags
_CELLS = 2**16  # ranked at once


class Screen(NamedTuple):
    places: np.ndarray  # [column, row]: rows half the table apart, or of two levels, differ by 1
    codes: np.ndarray  # [column, row]: bins or levels; missing is one more
    sizes: np.ndarray
    information: np.ndarray  # about the class, in bits, less what chance gives
    p_values: np.ndarray
    partners: np.ndarray  # the column that gave the p-value, or -1
    passed: np.ndarray
    order: np.ndarray  # those that pass, by information; the others by p-value, near-constants last


def screen(table: Table, labels: np.ndarray, units: np.ndarray) -> Screen:
    """Test each column alone, within units and given a partner, and keep its best p-value."""
    numeric = table.numeric
    places, codes = _place(table, numeric)
    sizes = codes.max(axis=1).astype(np.int64) + 1
    counts = count(codes.T, sizes, labels, labels.max() + 1)
    alone, within = alone_and_within(counts, codes, sizes, labels, units)
    g = alone.corrected()
    information = (g - alone.freedom).clip(0) * alone.design_effect / (2 * len(table) * np.log(2))
    p_values, partners = np.minimum(alone.p_values(), STRICTER * within), np.full(len(sizes), -1)

    tried = np.lexsort((-information.round(12), p_values.round(12)))
    widths = np.where(numeric, PAIR_BINS, sizes.clip(max=PAIR_LEVELS))[tried]
    tried = tried[widths.cumsum() ** 2 * (labels.max() + 1) <= MAX_PAIR_CELLS]
    if len(tried) > 1:
        rows = deal((places[j] for j in tried), labels, units)
        coarse = places[np.ix_(tried, rows)] * np.where(numeric[tried, None], PAIR_BINS / 2, 1)
        coarse = coarse.clip(max=PAIR_LEVELS - 1).astype(np.int32)
        best, paired = given_a_partner(coarse, widths[: len(tried)], labels[rows], units[rows])
        paired *= STRICTER * (len(sizes) - 1)  # any other column could have been the partner
        better = paired < p_values[tried]
        p_values[tried[better]], partners[tried[better]] = paired[better], tried[best[better]]

    near_constant = np.maximum.reduceat(counts.sum(1), starts(sizes)) >= NEAR_CONSTANT * len(table)
    adjusted = false_discovery_control(p_values) * np.where(near_constant, STRICTER, 1)
    failed = adjusted >= FALSE_DISCOVERIES
    keys = -information.round(12), (failed * p_values).round(12), failed, failed & near_constant
    order = np.lexsort((*keys, alone.freedom == 0))
    return Screen(places, codes, sizes, information, p_values, partners, ~failed, order)


def deal(columns: Iterable[np.ndarray], labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """At most `MAX_SAMPLE` rows, class by class, in an order that their contents decide.

    The largest classes give up rows first, at even steps, so that equal rows keep their share.
    """
    sizes, rows = np.bincount(labels), digest(columns)
    keys = [rows, labels, sizes[labels]]
    if units.max() + 1 < len(units):  # equal rows of different units must not swap places
        contents = np.zeros(units.max() + 1, np.int64)
        np.add.at(contents, units, digest([rows, sizes[labels]]))
        keys = [units, contents[units], *keys]
    sizes.sort()
    fair_shares = (MAX_SAMPLE - starts(sizes)) // np.arange(len(sizes), 0, -1)
    kept = [
        first + (2 * np.arange(n) + 1) * size // (2 * n)
        for first, size, n in zip(
            starts(sizes), sizes, sizes.clip(max=fair_shares.max()), strict=True
        )
    ]
    return np.lexsort(keys)[np.concatenate(kept)]


def _place(table: Table, numeric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shape = len(numeric), len(table)
    places, codes = np.empty(shape, np.float32), np.empty(shape, np.int32)
    numbers, step = np.flatnonzero(numeric), max(1, _CELLS // len(table))
    for start in range(0, len(numbers), step):
        block = numbers[start : start + step]
        places[block], codes[block] = _rank(table.stack(block))
    for j in np.flatnonzero(~numeric):
        # Numbered by frequency, so that the levels' names do not matter.
        column = table.columns[j] - MISSING
        places[j] = codes[j] = np.argsort(-np.bincount(column), kind="stable").argsort()[column]
    return places, codes


def _rank(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Twice each value's mid-rank as a share of its column's known values, and its bin.

    A missing value is placed at the median, but has a bin of its own.
    """
    n, missing = values.shape[1], np.isnan(values)
    values[missing] = np.inf  # NaN would slow the sort
    order = (values.argsort() + n * np.arange(len(values))[:, None]).ravel()
    new = np.append(True, (ordered := values.take(order))[1:] != ordered[:-1])
    new[::n] = True
    ties = np.diff(firsts := np.flatnonzero(new), append=len(new))
    twice = np.empty(values.shape)
    twice.ravel()[order] = (2 * firsts + ties).repeat(ties)
    twice -= 2 * n * np.arange(len(values))[:, None]
    known = (n - missing.sum(axis=1, keepdims=True)).clip(1)
    places, bins = twice / known, twice * BINS / (2 * known)
    places[missing], bins[missing] = 1, BINS
    return places, bins
