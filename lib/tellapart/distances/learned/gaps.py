"""How the columns tell two rows apart: each one's relevance to the class, and up to four gaps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from .sample import Sample
from .scales import Scales, batches, in_parts

GAPS = ["mismatch", "profile", "rank", "size"]
PRIOR_ROWS = 2  # imagined rows, spread like the classes, that every value starts with


def profile(in_class: np.ndarray, rows: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """P(class | value), from a value's rows in that class and in all."""
    return (in_class + PRIOR_ROWS * prior) / (rows + PRIOR_ROWS)


def relevance(sample: Sample, signals: np.ndarray) -> np.ndarray:
    """Each column's signal beyond chance. Never 0, since a column may matter only beside another.

    A slot's signal is its rows times the squared distance of its profile from the prior.
    """
    scales, worth = sample.scales, sample.worth()
    signal = worth * np.add.reduceat(signals, scales.firsts, axis=-1)
    chance = (scales.sizes - 1) * (1 - sample.prior @ sample.prior)
    return np.sqrt((np.maximum(signal - chance, 0) + 0.5) / (worth * len(sample.labels)))


def kinds(scales: Scales) -> np.ndarray:
    """Two slots mismatch if these differ. Numbers mismatch only if just one is missing."""
    codes = np.arange(len(scales.owners)) - scales.firsts[scales.owners]
    first_blank = np.append(np.zeros(scales.n_nominal, int), scales.n_bins)[scales.owners]
    return np.where(scales.owners < scales.n_nominal, codes, codes >= first_blank)


def tables(
    scales: Scales, profiles: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> list[np.ndarray]:
    """The weighted mismatch and profile gaps [query's code, row's code] among the first codes."""
    found: dict[int, np.ndarray] = {}
    kind = kinds(scales)
    for size in np.unique(sizes).tolist():  # columns of one size are done together
        columns = np.flatnonzero(sizes == size)
        slots = scales.firsts[columns] + np.arange(size + 1)[:, None]  # [code, column]
        query, row = slots[:, None], slots[:-1]
        apart = sum(abs(p[query] - p[row]) for p in profiles.T)
        gaps = weights[columns, 0] * (kind[query] != kind[row]) + weights[columns, 1] * apart
        found.update(zip(columns.tolist(), gaps.transpose(2, 0, 1).copy(), strict=True))
    return [found[i] for i in range(len(sizes))]


class LeftOut(NamedTuple):
    """Some training rows as queries, each with the rows of its own unit taken out of the counts.

    Left in, they would make a column of rare values, a patient's date of birth or one of a
    thousand columns of noise seem to know the answer.
    """

    relevance: np.ndarray  # [query, column]
    mismatch: np.ndarray  # [query, slot], times the relevance
    profile: np.ndarray  # likewise
    units: np.ndarray  # of every row: those of the queries are numbered from 1, and the rest are 0


def leave_out(sample: Sample, queries: np.ndarray) -> LeftOut:
    scales, numbers = sample.scales, np.zeros(len(sample.labels), np.intp)
    unit, hidden = pd.factorize(sample.units[queries])
    numbers[hidden] = np.arange(1, len(hidden) + 1)
    units = numbers[sample.units]
    members, slots = units.nonzero()[0], sample.slots(queries)

    def others(counts: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return counts - sample.count(rows, units[rows] - 1, len(hidden))

    def spread(by_column: np.ndarray) -> np.ndarray:
        return by_column.repeat(scales.sizes + 1, axis=1)

    rows = others(sample.counts.sum(axis=1), members)
    squares, apart = np.zeros(rows.shape), np.zeros((len(queries), rows.shape[1]))
    for c, prior in enumerate(sample.prior):
        p = profile(others(sample.counts[:, c], members[sample.labels[members] == c]), rows, prior)
        squares += (p - prior) ** 2
        apart += abs(p[unit] - spread(p[unit[:, None], slots]))
    weights, kind = relevance(sample, rows * squares)[unit], kinds(scales)
    by_slot = spread(weights)
    return LeftOut(weights, by_slot * (kind != spread(kind[slots])), by_slot * apart, units)


def between(
    sample: Sample, left_out: LeftOut, queries: np.ndarray, asking: np.ndarray, voters: np.ndarray
) -> list[np.ndarray]:
    """The four `GAPS` [pair, column] from ``queries[asking]`` to the voters, times relevance."""
    scales, rows = sample.scales, sample.rows
    gaps = [np.empty((len(asking), part.shape[1])) for part in [rows.codes] * 2 + [rows.ranks] * 2]

    def fill(pairs: slice) -> None:
        query, voter = asking[pairs], voters[pairs]
        cells = sample.slots(voter)
        cells += (query * len(scales.owners))[:, None]
        for costs, gap in zip([left_out.mismatch, left_out.profile], gaps[:2], strict=True):
            costs.take(cells, out=gap[pairs], mode="clip")  # any other mode writes to a copy first
        relevances = left_out.relevance[query, scales.n_nominal :]
        for heights, gap in zip([rows.ranks, rows.sizes], gaps[2:], strict=True):
            apart = heights.take(voter, axis=0)
            apart -= heights.take(queries[query], axis=0)
            np.multiply(np.abs(apart, out=apart), relevances, out=gap[pairs])

    in_parts(fill, batches(*gaps[0].shape), gaps[0].size)
    return gaps
