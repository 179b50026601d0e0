"""The one cross-validation loop."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from ..distances import BrokenRule
from ..table import Study
from ..threads import PATIENCE
from .folds import Fold, deal
from .methods import Answers, Method, Split
from .scores import measure

INNER_FOLDS = 5


class Task(NamedTuple):
    """One data set and its folds."""

    name: Hashable
    study: Study
    folds: list[Fold]


@dataclass(frozen=True)
class Protocol:
    """What is done on each fold."""

    methods: Mapping[Hashable, Method]
    scores: Sequence[str]
    seed: int
    each_k: bool = False  # report every k, rather than tune it
    forgiving: bool = True  # a method's error leaves a gap, rather than stop the run

    def run(self, study: Study, number: int, fold: Fold) -> list[dict[str, Any]]:
        """A record of each method on one fold: its scores and answers, or why it failed."""
        split = Split(study, *fold)
        records: list[dict[str, Any]] = []
        tuning = any(len(method.settings) > 1 for method in self.methods.values())
        inner = _inner_splits(split, self.seed + number) if tuning else []
        for name, method in self.methods.items():
            where = {
                "fold": number,
                "n_train": len(fold[0]),
                "n_test": len(fold[1]),
                "metric": name,
            }
            try:
                with PATIENCE.set(np.inf):  # the folds have their own bar
                    chosen = self._tune(method, inner)
                    answers = method.answer(split, chosen)
                scores = _scores(self.scores, answers, split)
            except Exception as error:
                if not self.forgiving or isinstance(error, BrokenRule):
                    raise
                records.append(where | {"failure": f"{type(error).__name__}: {error}"})
                continue
            for i, setting in enumerate(chosen):
                own = zip(
                    ["sigma", "k", *self.scores],
                    [*method.settings[setting], *scores[i]],
                    strict=True,
                )
                kept = None if self.each_k else answers
                records.append(where | dict(own) | {"all_tied": answers.all_tied, "answers": kept})
        return records

    def _tune(self, method: Method, inner: list[Split]) -> list[int]:
        """The best setting, or the best for each k, judged within the training rows.

        The best is the most accurate; of equals, the first with the least −CLL.
        """
        settings, step = range(len(method.settings)), len(method.ks) if self.each_k else 1
        totals = np.zeros((len(settings), 2))
        for split in inner if len(settings) > step else []:
            totals += _scores(["acc", "ncll"], method.answer(split, settings), split)
        best_first = np.lexsort((totals[:, 1].round(9), -totals[:, 0].round(9)))
        return [best_first[best_first % step == i][0] for i in range(step)]


def cross_validate(
    tasks: Sequence[Task], protocol: Protocol, n_jobs: int | None, progress: bool
) -> pd.DataFrame:
    """A row for each data set, fold and method.

    A method that fails on one fold has no scores on that data set: a mean of the other folds could
    not be set beside those of its rivals.
    """
    jobs = [(task, number, fold) for task in tasks for number, fold in enumerate(task.folds)]
    streams = get_active_backend()[0].supports_return_generator
    results = Parallel(n_jobs, return_as="generator" if streams else "list")(
        delayed(protocol.run)(task.study, number, fold) for task, number, fold in jobs
    )
    if progress:
        results = tqdm(results, "Cross-validating", len(jobs), leave=False, unit="fold", delay=1)
    records = [
        {"dataset": task.name, **record}
        for result, (task, _, _) in zip(results, jobs, strict=True)
        for record in result
    ]
    columns = ["dataset", "fold", "n_train", "n_test", "metric", "sigma", "k", *protocol.scores]
    folds = pd.DataFrame(records, columns=[*columns, "all_tied", "failure", "answers"])
    folds["all_tied"] = folds.all_tied.eq(True)
    cells = folds.failure.astype(object).groupby([folds.dataset, folds.metric], sort=False)
    folds["failure"] = [why if isinstance(why, str) else "" for why in cells.transform("first")]
    folds.loc[folds.failure != "", list(protocol.scores)] = np.nan
    return folds


def _inner_splits(outer: Split, seed: int) -> list[Split]:
    """Splits of the training rows. A lone unit has none, and then the first setting is taken."""
    study, rows = outer.study, outer.train
    folds = deal(study.labels[rows], study.units[rows], INNER_FOLDS, 1, seed)
    return [Split(study, rows[kept], rows[held]) for kept, held in folds if len(kept)]


def _scores(names: Sequence[str], answers: Answers, split: Split) -> np.ndarray:
    truth = split.study.labels[split.test]
    return measure(names, answers.probabilities, answers.predicted, truth, split.prior)
