"""The default selector's second stage: add the column that most improves similar rows' votes."""

from functools import partial

import numpy as np
import pandas as pd

from ..compiling import lean
from ..statistics.information import count, entropies, ratio
from ..threads import spread
from .greedy import Selection, forward
from .mutual import information
from .screening import Screen, deal

FLOOR = 0.15  # the likeness of two rows that are far apart in a column
BONUS, PENALTY = 0.1, 0.3
PANEL_ROWS = 400  # rows vote within panels, so that no n × n matrix is needed
MAX_STEPS = 50  # later picks are ranked by their merit at this step
MAX_PAIRS = 5  # tried as a pair at each step
MANY_LEVELS = 25  # with more, a panel holds too few rows of one level


def by_votes(
    found: Screen, labels: np.ndarray, units: np.ndarray, k: int, n_jobs: int | None
) -> Selection:
    """Pick step by step among the columns that pass the screen; the others follow."""
    order, criterion = found.order.copy(), np.full(k, np.nan)
    passed = found.order[: found.passed.sum()]
    if steps := min(k, len(passed)):
        chosen = forward(partial(Ballot(found, passed, labels, units, n_jobs).merit, k=k), steps)
        order[:steps], criterion[:steps] = passed[chosen.picks], chosen.criterion
    return Selection(order[:k], criterion, found.information)


class Panel:
    """Rows that each guess their class from the other units' rows, weighted by likeness."""

    def __init__(
        self, places: np.ndarray, labels: np.ndarray, units: np.ndarray, shares: np.ndarray
    ) -> None:
        self.places, self.labels, self.shares = places, labels.astype(np.int64), shares
        self.truth = np.arange(len(shares))[:, None] == labels
        self.weights = (units[:, None] != units).astype(np.float32)  # [voter, row]

    def try_each(self, picked: list[int], pairs: np.ndarray) -> np.ndarray:
        """Take in new picks; then the summed error with each column, and with each pair."""
        for j in picked:
            self.weights = self._weights_with(j)
        together = [self._errors(self.places[[j]], self._weights_with(i)) for j, i in pairs]
        return np.concatenate([self._errors(self.places, self.weights), *together])

    def _weights_with(self, j: int) -> np.ndarray:
        """Multiply by one column's likeness, and scale each row's most alike voter to 1."""
        weights = np.zeros_like(self.weights)  # the votes, were each voter a class of its own
        _add_votes(self.places[[j]], self.weights, np.arange(len(weights)), weights[None])
        weights *= 1 / weights.max(axis=0).clip(1e-30)
        weights[weights < 1e-30] = 0  # subnormal numbers are slow
        return weights

    def _errors(self, places: np.ndarray, weights: np.ndarray) -> np.ndarray:
        errors, step = [], max(1, 2**20 // self.truth.size)
        for start in range(0, len(places), step):
            some = places[start : start + step]
            votes = np.empty((len(some), *self.truth.shape), np.float32)
            votes[:] = self.shares[:, None]  # one more vote, split by the classes' shares
            _add_votes(some, weights, self.labels, votes)
            misses = votes / votes.sum(axis=1, keepdims=True) - self.truth
            errors.append(np.sum(misses**2, axis=(1, 2), dtype=float))
        return np.concatenate(errors)


class Ballot:
    """The panels' errors and the columns' overlaps, as the picks accumulate."""

    def __init__(
        self,
        found: Screen,
        columns: np.ndarray,  # by information, so the table's own order has no say
        labels: np.ndarray,
        units: np.ndarray,
        n_jobs: int | None,
    ) -> None:
        self.n_jobs = n_jobs
        places, codes, self.sizes = (
            found.places[columns],
            found.codes[columns],
            found.sizes[columns],
        )
        for j in np.flatnonzero(self.sizes > MANY_LEVELS):
            places[j] = _favoured_classes(codes[j], labels, units)
        voters = deal([*places, *codes], labels, units)
        shares = np.bincount(labels[voters]) / len(voters)
        n_panels = -(-len(voters) // max(PANEL_ROWS, 4 * len(shares)))
        self.panels = [
            Panel(places.take(rows, axis=1), labels[rows], units[rows], shares)
            for rows in (voters[first::n_panels] for first in range(n_panels))
        ]
        self.codes = codes.take(voters, axis=1).T
        totals = count(self.codes, self.sizes, np.zeros_like(voters), 1)[:, 0]
        self.entropies, self.overlap = entropies(totals, self.sizes), np.zeros(len(columns))
        pairs = np.c_[
            np.arange(len(columns)), pd.Index(columns).get_indexer(found.partners[columns])
        ]
        pairs = pairs[found.p_values[columns].argsort(kind="stable")]
        self.pairs = pairs[pairs[:, 1] >= 0]  # both passed; the most significant first
        self.error = 1 - shares @ shares  # of guessing by the classes' shares

    def merit(self, picks: list[int], k: int) -> np.ndarray:
        """Take in the latest pick, and score every column as the next; a copy gets -1."""
        if len(picks) < MAX_STEPS:
            self._take_in(picks[-1:], room_for_two=len(picks) + 2 <= k)
        gain, overlap = self.gains, self.overlap
        # A repeat gains by merely narrowing the vote, so only a gain's new share counts.
        merit = np.minimum(gain, (1 - overlap) * gain) + self.alone * (BONUS - PENALTY * overlap**2)
        return np.where(overlap > 1 - 1e-9, -1, merit)

    def _take_in(self, picked: list[int], room_for_two: bool) -> None:
        for j in picked:
            self.error = self.errors[j]
            common = information(self.codes, self.sizes, self.codes[:, j])
            larger = np.maximum(self.entropies, self.entropies[j])
            self.overlap = np.maximum(self.overlap, ratio(common, larger))
            self.pairs = self.pairs[(self.pairs != j).all(axis=1)]
        pairs = self.pairs[: MAX_PAIRS * room_for_two]
        each = partial(Panel.try_each, picked=picked, pairs=pairs)
        work = len(self.codes) * PANEL_ROWS * (len(self.sizes) + 10 * len(pairs) + 10)
        errors = list(spread(each, self.panels, work, self.n_jobs, "Voting"))
        self.errors: np.ndarray = np.sum(errors, axis=0) / len(self.codes)
        self.gains, together = np.split(self.error - self.errors, [len(self.sizes)])
        if not picked:
            self.alone = self.gains.clip(0)
        # A column may take half of what it gains with its partner, unless that alone gains more.
        column, partner = pairs.T
        halves = np.where(together > 2 * self.gains[partner], together / 2, -np.inf)
        self.gains[column] = np.maximum(self.gains[column], halves)


def _favoured_classes(codes: np.ndarray, labels: np.ndarray, units: np.ndarray) -> np.ndarray:
    """For each row, the class most above its share among other units' rows of the same level."""
    own = pd.factorize(codes.astype(np.int64) * (units.max() + 1) + units)[0]
    favoured, most = np.full(len(codes), -1), np.zeros(len(codes))
    for label in range(labels.max() + 1):
        flags = labels == label
        residuals = len(flags) * flags - flags.sum()  # whole numbers, so that sums are exact
        excess = np.bincount(codes, residuals)[codes] - np.bincount(own, residuals)[own]
        favoured[excess > most], most = label, np.maximum(most, excess)
    return favoured


@lean(fastmath={"nnan", "nsz"})
def _add_votes(
    places: np.ndarray, weights: np.ndarray, labels: np.ndarray, votes: np.ndarray
) -> None:
    """Add to votes [column, class, row] each voter's weight times its likeness in the column."""
    floor, one = np.float32(FLOOR), np.float32(1)
    for j in range(len(places)):
        for voter in range(len(labels)):
            label, place = labels[voter], places[j, voter]
            for row in range(len(labels)):
                likeness = one - abs(places[j, row] - place)
                votes[j, label, row] += weights[voter, row] * (
                    likeness if likeness > floor else floor
                )
