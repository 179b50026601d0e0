"""An additive model of the classes: a ridge logistic regression that sets its own penalties."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dtrtri
from scipy.special import expit, log_expit

from ...threads import progress, spread
from .gaps import profile
from .sample import Sample
from .scales import Encoded, batches, in_parts

STEPS = 7  # of Newton's method
MANY_VALUES = 100  # a column with more enters by its profiles, and not value by value
MAX_CELLS, MAX_WORK = 10_000_000, 10**10  # of the design matrix, and multiplications in a step
WIDE = 300  # with more terms than this, and than rows, one penalty serves all columns
CURVES = {"rank": 0.5, "size": 0.5, "|rank|": 0.7}  # a number's terms, and their scales
VARIANCE, TOTAL_VARIANCE = 0.3, 1  # at the start, the most for one weight and for the log odds
BORROWED = 2  # imagined coefficients, as large as those of all columns, that each column has


class Additive:
    """Each column adds its own amount to the log odds of each class against the rest.

    The model's *terms* are a flag for each value of a nominal column and for a number's blanks,
    and each number's rank, its size and its rank's distance from the median.
    """

    def __init__(self, sample: Sample) -> None:
        self._scales = scales = sample.scales
        self._prior, counts = sample.prior, sample.counts
        self._profiles = profile(counts, counts.sum(axis=1, keepdims=True), self._prior)
        self._many = np.flatnonzero(scales.sizes > MANY_VALUES)
        self._curves = np.flatnonzero(scales.n_bins > 2)  # two numbers are just two values
        codes = np.arange(len(scales.owners)) - scales.firsts[scales.owners]
        sizes, skipped = scales.sizes[scales.owners], np.zeros(len(scales.used), int)
        skipped[self._many] = scales.sizes[self._many]
        skipped[scales.n_nominal + self._curves] = scales.n_bins[self._curves]
        skipped[scales.sizes == 2] = 1  # one flag does the work of two
        flagged = (skipped[scales.owners] <= codes) & (codes < sizes)
        self._flags = scales.owners[flagged], codes[flagged], sizes[flagged] == 2
        numbers = np.tile(scales.n_nominal + self._curves, 3)
        self.columns = np.concatenate([self._flags[0], numbers, self._many.repeat(counts.shape[1])])

    def fit(self, sample: Sample, queries: np.ndarray) -> np.ndarray:
        """Fit, and return the `scores` that the queries get when their units are left out."""
        t, width = len(self._prior), len(self.columns) + 1
        classes = np.arange(t == 2, t)  # of two classes, one is the other's mirror
        work = MAX_WORK / len(classes)
        limit = min(MAX_CELLS / width, max(work / width**2, work ** (1 / 3)))
        rows = np.append(queries, np.setdiff1d(sample.draw(int(limit)), queries, True))
        X, profiles = np.ones((len(rows), width)), self._left_out_profiles(sample, rows)
        terms = X[:, 1:]

        def fill(part: slice) -> None:
            terms[part] = self._terms(sample.rows.take(rows[part]), profiles[part])

        in_parts(fill, batches(*X.shape, at_least=16), X.size)
        self._means = terms.mean(axis=0)
        terms -= self._means
        columns, wide = self.columns, width > max(len(rows), WIDE)
        if wide:  # the rows span few directions, so fit along those
            lengths, directions = np.linalg.eigh(terms @ terms.T)
            kept = lengths > 1e-9 * lengths[-1]
            back = directions[:, kept] / np.sqrt(lengths[kept])
            X, columns = np.column_stack([X[:, 0], back * lengths[kept]]), np.zeros(kept.sum(), int)
        Y, worth = sample.labels[rows] == classes[:, None], sample.worth(rows)
        start = np.log(self._prior / (1 - self._prior).clip(1e-9))[classes]
        weights, penalties = _fit(X, Y, start, columns, worth)
        each = partial(
            _left_out, X, ridge=penalties / worth, units=sample.units[rows], n=len(queries)
        )
        left_out = _for_each_class(each, X, Y, start, weights)

        as_scores = np.array([[-0.5, 0.5]]) if t == 2 else np.eye(t)
        weights = weights.T @ as_scores
        self.intercept = weights[0]
        self.weights = terms.T @ (back @ weights[1:]) if wide else weights[1:]
        return left_out.T @ as_scores

    def scores(self, encoded: Encoded) -> np.ndarray:
        """[row, class]. The model's P(class) is in proportion to the prior times exp(score)."""
        parts = batches(len(encoded.codes), len(self.columns), at_least=16)
        sums = [(self._terms(encoded.take(rows)) - self._means) @ self.weights for rows in parts]
        return self.intercept + np.vstack(sums)

    def effects(self, encoded: Encoded) -> np.ndarray:
        """What each column in use adds to one row's scores, beyond an average row's."""
        effects = np.zeros((len(self._scales.used), len(self._prior)))
        np.add.at(effects, self.columns, (self._terms(encoded) - self._means).T * self.weights)
        return effects

    def formula(
        self, values: list[list[Any]], classes: np.ndarray
    ) -> Iterator[tuple[Any, Any, np.ndarray]]:
        """The column, name and weights of each term, unscaled and uncentred; the intercept first.

        `values` has, for each column in use, the value that each code stands for.
        """
        yield None, "", self.intercept - self._means @ self.weights
        weights = iter(self.weights)
        for i, code, paired in zip(*self._flags, strict=True):
            own = next(weights) / np.sqrt(1 + paired)
            if paired:
                yield i, values[i][0], -own
            yield i, values[i][code], own
        for name, scale in CURVES.items():
            yield from (
                (self._scales.n_nominal + k, name, scale * next(weights)) for k in self._curves
            )
        yield from ((i, f"log lift of {c}", next(weights)) for i in self._many for c in classes)

    def _terms(self, encoded: Encoded, profiles: np.ndarray | None = None) -> np.ndarray:
        """[row, term]. A term's scale says how large an effect is expected of it."""
        scales, (columns, values, paired) = self._scales, self._flags
        codes = encoded.codes.take(columns, axis=1)
        flags = ((codes == values) * 1.0 - (paired & (codes == 0))) / np.sqrt(1 + paired)
        rank, size = encoded.ranks.take(self._curves, 1), encoded.sizes.take(self._curves, 1)
        if profiles is None:
            profiles = self._profiles[encoded.codes[:, self._many] + scales.firsts[self._many]]
        lifts = np.log(profiles / self._prior).reshape(len(codes), -1)
        curves = map(np.multiply, CURVES.values(), [rank, size, abs(rank)], strict=True)
        return np.hstack([flags, *curves, lifts])

    def _left_out_profiles(self, sample: Sample, rows: np.ndarray) -> np.ndarray:
        """[row, column with many values, class], counted without the row's own unit."""
        profiles = np.empty((len(rows), len(self._many), len(self._prior)))
        for i, j in enumerate(self._many):
            slots = sample.rows.codes[:, j] + self._scales.firsts[j]
            cells = pd.factorize(sample.units * len(sample.counts) + slots)[0]
            own = [np.bincount(cells, sample.labels == c) for c in range(len(self._prior))]
            counts = sample.counts[slots[rows]] - np.transpose([n[cells[rows]] for n in own])
            profiles[:, i] = profile(counts, counts.sum(axis=1, keepdims=True), self._prior)
        return profiles


def _fit(
    X: np.ndarray, Y: np.ndarray, start: np.ndarray, columns: np.ndarray, worth: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weights [class, term] and penalties [term], with the intercept first.

    Between Newton's steps, each column's penalty is set by MacKay's rule: the variance of its
    weights is their sum of squares over the number of them that the data determine.
    """
    expected = min(VARIANCE, TOTAL_VARIANCE / max((X[:, 1:] ** 2).mean(axis=0).sum(), 1e-9))
    weights, variances = np.zeros((len(Y), X.shape[1])), np.full(len(columns), expected)
    for step in progress(range(STEPS), "Fitting"):
        penalties = np.append(0.01, 1 / variances)
        steps = _for_each_class(partial(_newton, X, ridge=penalties / worth), X, Y, start, weights)
        weights, determined = np.swapaxes(steps, 0, 1)
        if step < STEPS - 2:
            squares = np.bincount(columns, (weights[:, 1:] ** 2).sum(axis=0))
            counts = np.bincount(columns, determined[:, 1:].sum(axis=0))
            overall = (squares.sum() + expected) / (counts.sum() + 1)
            variances = ((squares + BORROWED * overall) / (counts + BORROWED))[columns]
    return weights, penalties


def _newton(
    X: np.ndarray, y: np.ndarray, offset: float, w: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """The weights after one step, halved until it helps; and how far the data determine each."""
    z, sign = offset + X @ w, 2 * y - 1
    root = _inverse_root(_curvature(X, expit(z), ridge))
    change = root @ (((y - expit(z)) @ X - ridge * w) @ root)
    shift, before = X @ change, ridge @ w**2 / 2 - log_expit(sign * z).sum()
    for size in 0.5 ** np.arange(12):
        after = ridge @ (w + size * change) ** 2 / 2
        if after - log_expit(sign * (z + size * shift)).sum() <= before + 1e-6:
            break
    return np.array([w + size * change, 1 - ridge * np.vecdot(root, root)])


def _for_each_class(task: Callable[..., np.ndarray], X: np.ndarray, *own: np.ndarray) -> np.ndarray:
    """`task` of each class's `own` arguments, on as many threads as joblib is set to use."""
    each, work = list(zip(*own, strict=True)), len(own[0]) * X.size * X.shape[1]
    return np.array(list(spread(lambda one: task(*one), each, work, None, "Fitting classes")))


def _left_out(
    X: np.ndarray,
    y: np.ndarray,
    offset: float,
    w: np.ndarray,
    ridge: np.ndarray,
    units: np.ndarray,
    n: int,
) -> np.ndarray:
    """X @ w for the first n rows, after one of Newton's steps towards a fit without their unit."""
    scores = X @ w
    p = expit(offset + scores)
    curvature, order = _curvature(X, p, ridge), units.argsort(kind="stable")
    root, (_, firsts, _, sizes) = _inverse_root(curvature), np.unique_all(units[order])
    asked = order[firsts] < n
    for size in np.unique(sizes[asked]):
        rows = order[firsts[asked & (sizes == size), None] + np.arange(size)]  # [unit, row]
        x, spread, errors = X[rows], (p * (1 - p))[rows, None], (y - p)[rows, None]
        if size < len(w):  # the same step, solved among the unit's rows or among the terms
            whitened = (X[rows.ravel()] @ root).reshape(x.shape)
            pull = whitened @ whitened.mT
            step = pull @ np.linalg.solve(np.eye(size) - spread * pull, errors)
        else:
            step = x @ np.linalg.solve(curvature - x.mT @ (spread * x), x.mT @ errors)
        scores[rows] -= step[..., 0]
    return scores[:n]


def _inverse_root(curvature: np.ndarray) -> np.ndarray:
    """R, such that R @ R.T is the inverse. It is quicker to find than the inverse itself."""
    return dtrtri(np.linalg.cholesky(curvature).T)[0]


def _curvature(X: np.ndarray, p: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    curvature, spreads = np.diag(ridge), np.sqrt(p * (1 - p))[:, None]
    for rows in batches(len(X), min(X.shape[1], 100)):
        weighted = X[rows] * spreads[rows]
        curvature += weighted.T @ weighted
    return curvature
