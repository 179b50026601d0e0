"""The distance paper's experiment, with a switch for each of its habits.

The authors' code was not seen. `HABITS` says which habits the paper states, which it implies, and
which are only hypotheses that fit its numbers. The chapter on Tables 2-4 works through one fold.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

import numpy as np
import pandas as pd

from tellapart import datasets
from tellapart.book import cached
from tellapart.book.distances.voting import KL_SETTINGS, SIGMAS, Contestants
from tellapart.book.experiments import on_each_set
from tellapart.evaluation import accuracy, negative_cll, rrse, t_test
from tellapart.evaluation.folds import deal
from tellapart.evaluation.significance import verdict
from tellapart.statistics import Statistics
from tellapart.table import Table, as_labels, as_table

K, N_FOLDS, SEED = 20, 10, 0
FIVE = ("fsawcpd", "cpdkl", "om", "sfm", "iscdm")
PARTS = (*FIVE, "context only", "weights only", "both")  # and FSAWCPD taken apart, at σ = 0.5
SCORES = {"acc": "ACC", "ncll": "−CLL", "rrse": "RRSE"}
BETTER = {"acc": 1, "ncll": -1, "rrse": -1}  # the sign of an improvement

HABITS = pd.DataFrame(
    [
        ["partial_kl", "Terms of KL", "Values that occur", "All values", "inferred"],
        ["whole_set_counts", "CPDs and SU", "Whole set", "Training fold", "inferred"],
        ["whole_set_bins", "Imputation, bins", "Whole set", "Training fold", "implied"],
        ["identifier", "Row numbers of hayes-roth", "An attribute", "Dropped", "inferred"],
        ["log_sfm", "What SFM compares", "Scaled logarithms", "Probabilities", "inferred"],
        ["exactly_k", "Tied neighbours", "Exactly k, at random", "Share the votes", "inferred"],
        ["present_classes", "Classes in −CLL", "Those in the test fold", "All", "inferred"],
        ["raw_shares", "Probabilities in RRSE", "votes / k", "Smoothed, as in −CLL", "inferred"],
        ["unstratified", "Folds", "Shuffled", "Shuffled, stratified", "inferred"],
        ["sigma_on_test", "σ", "Best on the test folds", "Best on training rows", "implied"],
        ["plain_t_test", "t-test", "Paired", "Paired, corrected", "stated"],
    ],
    columns=["habit", "step", "published", "fair", "basis"],
).set_index("habit")
PUBLISHED = frozenset(HABITS.index)
FAIR: frozenset[str] = frozenset()
_REJECTED = {"whole_set_weights"}  # gain ratios from all rows; the printed tables don't need it
# The distances whose votes a habit changes, where that is not all of them.
_AFFECTED: dict[str, Collection[str]] = {
    **dict.fromkeys(["partial_kl", "whole_set_counts", "whole_set_weights"], KL_SETTINGS),
    **dict.fromkeys(["present_classes", "raw_shares", "plain_t_test"], ()),
    "log_sfm": ["sfm"],
    "sigma_on_test": ["fsawcpd"],
}
_load = cache(datasets.load)


class Run:
    """The scores of one protocol.

    ``settings`` has a row for each data set, fold, distance, σ and k. ``folds`` keeps those with
    the chosen σ and k = 20, and ``summary`` has a row for each cell of Tables 2-4.
    """

    def __init__(self, scores: pd.DataFrame, habits: Iterable[str]) -> None:
        self.scores, self.habits = scores, frozenset(habits)
        self.names, self.metrics = list(scores.dataset.unique()), list(scores.metric.unique())
        self.repeats = scores.fold.nunique() // N_FOLDS
        self.settings = scores.drop(columns=["ncll_present", "rrse_raw"]).assign(
            ncll=scores.ncll_present if "present_classes" in self.habits else scores.ncll,
            rrse=scores.rrse_raw if "raw_shares" in self.habits else scores.rrse,
        )
        at_k = self.settings[self.settings.k == K]
        if "sigma_on_test" in self.habits:
            best = {
                name: _best_sigma(own.groupby("sigma")[["acc", "ncll"]].mean().to_numpy())
                for name, own in at_k[at_k.metric == "fsawcpd"].groupby("dataset")
            }
            at_k = at_k.assign(chosen_sigma=at_k.dataset.map(best))
        self.folds = at_k[(at_k.metric != "fsawcpd") | (at_k.sigma == at_k.chosen_sigma)]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each score's mean and standard deviation, and its t-test against the first distance."""
        rows, overlap = [], 0 if "plain_t_test" in self.habits else 1 / (N_FOLDS - 1)
        for name, folds in self.folds.groupby("dataset", sort=False):
            metrics = list(folds.groupby("metric", sort=False))
            for score, sign in BETTER.items():
                first = metrics[0][1][score].to_numpy()
                for i, (metric, own) in enumerate(metrics):
                    values = own[score].to_numpy()
                    test = t_test(sign * values, sign * first, overlap)
                    outcome = (test.p, verdict(test)) if i else (np.nan, "")
                    rows.append((name, metric, score, values.mean(), values.std(ddof=1), *outcome))
        columns = ["dataset", "metric", "score", "mean", "std", "p", "verdict"]
        return pd.DataFrame(rows, columns=columns)

    def means(self, score: str = "acc") -> pd.DataFrame:
        """The means of "acc", "ncll" or "rrse", [data set, distance]."""
        return self.folds.pivot_table(score, "dataset", "metric", sort=False)

    def ranks(self, score: str = "acc") -> pd.DataFrame:
        """The rank of each of the `FIVE` on each data set. 1 is best, and ties share."""
        return (-BETTER[score] * self.means(score)[list(FIVE)]).round(9).rank(axis=1)

    def leads(self, first: str, second: str) -> pd.DataFrame:
        """By how much the first distance beats the second, [data set, score]. ACC is in points."""
        gaps = {score: self.means(score)[first] - self.means(score)[second] for score in SCORES}
        return (pd.DataFrame(gaps) * pd.Series(BETTER) * [100, 1, 1]).round(9)

    def by_k(self) -> pd.DataFrame:
        """One data set's accuracy [fold, (distance, k)], with the σ that was chosen at k = 20."""
        chosen = self.folds[["fold", "metric", "sigma"]].merge(self.settings)
        return chosen.pivot_table("acc", "fold", ["metric", "k"], sort=False)

    def with_sigma(self, chosen: pd.Series) -> "Run":
        """The same scores, with FSAWCPD's σ as given for each (data set, fold)."""
        rows = pd.MultiIndex.from_frame(self.scores[["dataset", "fold"]])
        scores = self.scores.assign(chosen_sigma=chosen[rows].to_numpy())
        return Run(scores, self.habits - {"sigma_on_test"})

    def first(self, repeats: int) -> "Run":
        """The first repeats alone."""
        return Run(self.scores[self.scores.fold < repeats * N_FOLDS], self.habits)

    def switch(self, habit: str) -> "Run":
        """The same folds with one habit turned off, or on. Only what it changes is run again."""
        habits, old = self.habits ^ {habit}, self.scores
        metrics = [name for name in self.metrics if name in _AFFECTED.get(habit, self.metrics)]
        names = [name for name in self.names if habit != "identifier" or name == "hayes-roth"]
        if not (metrics and names):
            return Run(old, habits)
        new = run(habits, names, metrics, ks=old.k.unique().tolist(), repeats=self.repeats).scores
        stale = old.index[old.dataset.isin(names) & old.metric.isin(metrics)]
        return Run(pd.concat([old.drop(stale), new.set_axis(stale)]).sort_index(), habits)


def available() -> list[str]:
    """The paper's 19 data sets, less any that cannot be had here."""
    names = []
    for name in datasets.PAPER_SETS:
        try:
            _load(name, identifiers=False)
        except datasets.DataUnavailable:
            continue
        names.append(name)
    return names


def run(
    habits: Iterable[str],
    names: Iterable[str] | None = None,
    metrics: Sequence[str] = FIVE,
    *,
    ks: Iterable[int] = (K,),
    repeats: int = 10,
    seed: int = SEED,
) -> Run:
    """Repeated ten-fold cross-validation with some of the `HABITS`, from `FAIR` to `PUBLISHED`.

    `metrics` are names from `FIVE` and ``KL_SETTINGS``. The folds of a run with fewer `repeats`
    are the first of a longer one.

    Examples
    --------
    >>> run(PUBLISHED, ["car"], ["cpdkl"], repeats=1).means().round(2).cpdkl.tolist()
    [0.7]
    """
    habits = frozenset(habits)
    if unknown := sorted(habits - PUBLISHED - _REJECTED):
        raise ValueError(f"No habit is called {unknown}. They are {list(HABITS.index)}.")
    names = available() if names is None else list(names)
    design = tuple(sorted(habits)), tuple(metrics), tuple(ks), repeats, seed
    scores = on_each_set(_cross_validate, names, *design)
    return Run(pd.concat(scores, ignore_index=True), habits)


def folds(labels: np.ndarray, habits: Iterable[str], repeats: int = 10, seed: int = SEED) -> list:
    """Each fold's training rows and test rows."""
    strata = labels * ("unstratified" not in habits)
    dealt = deal(strata, np.arange(len(labels)), N_FOLDS, repeats, seed)
    if "exactly_k" not in habits:
        return dealt
    shuffle = np.random.default_rng(seed).permutation  # the earliest of tied rows will be taken
    return [(shuffle(train), test) for train, test in dealt]


@cached
def _cross_validate(
    name: str, habits: tuple, metrics: tuple, ks: tuple, repeats: int, seed: int
) -> pd.DataFrame:
    whole = _whole_set(name, habits)
    contestants, tuned = (Contestants(m, habits, whole) for m in (metrics, ["fsawcpd"]))
    scores, sigmas = [], []
    for number, (train, test) in enumerate(folds(whole.labels, habits, repeats, seed)):
        scores.append(_score_fold(contestants, whole, train, test, ks))
        if "fsawcpd" in metrics and "sigma_on_test" not in habits:
            sigmas.append(_tune(tuned, whole, train, seed + number))
    settings = [
        (name, number, *setting, k, sigmas[number] if sigmas else np.nan)
        for number in range(len(scores))
        for setting in contestants.settings
        for k in ks
    ]
    frame = pd.DataFrame(
        settings, columns=["dataset", "fold", "metric", "sigma", "k", "chosen_sigma"]
    )
    frame[[*SCORES, "ncll_present", "rrse_raw"]] = np.reshape(scores, (len(frame), -1))
    return frame


def _whole_set(name: str, habits: tuple) -> Statistics:
    X, y = _load(name, identifiers=name == "hayes-roth" and "identifier" in habits)
    classes, labels = as_labels(y, len(y))
    whole = Statistics(as_table(X), labels, classes)
    if "whole_set_bins" not in habits:
        return whole
    levels: list[list | None] = [list(range(size)) for size in whole.sizes]
    return Statistics(Table(whole.table.names, levels, list(whole.codes.T)), labels, classes)


def _score_fold(
    contestants: Contestants, whole: Statistics, train: np.ndarray, test: np.ndarray, ks: tuple
) -> np.ndarray:
    """[setting, k, score]: the three scores, then −CLL and RRSE as the habits have them."""
    training = Statistics(whole.table.take(train), whole.labels[train], whole.classes)
    votes = contestants.votes(training, whole.table.take(test), ks)
    truth, prior = whole.labels[test], training.class_sizes / len(train)
    k = np.array(ks)[:, None, None]
    smoothed = (votes + 1) / (k + len(prior))
    scores = [
        accuracy(votes, truth),
        negative_cll(smoothed, truth),
        rrse(smoothed, truth, prior),
        negative_cll((votes + 1) / (k + len(set(truth))), truth),
        rrse(votes / k, truth, prior),
    ]
    return np.stack(scores, axis=-1)


def _tune(fsawcpd: Contestants, whole: Statistics, train: np.ndarray, seed: int) -> float:
    """The σ that does best on a fifth of the training fold, held back from the rest."""
    kept, held = deal(whole.labels[train], train, 5, 1, seed)[0]
    return _best_sigma(_score_fold(fsawcpd, whole, train[kept], train[held], (K,))[:, 0])


def _best_sigma(scores: np.ndarray) -> float:
    """The most accurate of [σ, score]; of equals, the first with the least −CLL."""
    best = np.lexsort((scores[:, 1].round(9), -scores[:, 0].round(9)))[0]
    return SIGMAS[best]
