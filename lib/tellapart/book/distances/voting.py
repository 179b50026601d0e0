"""The neighbours' votes in one fold of the paper's experiment, under any of its habits."""

from collections.abc import Collection, Sequence

import numpy as np

from tellapart.distances import ISCDM, OM, SFM, Distance
from tellapart.search import Cost, Rows
from tellapart.statistics import Statistics
from tellapart.table import Table

SIGMAS = [i / 10 for i in range(11)]
# The KL distances differ in two things only: σ, and whether the attributes are weighted.
KL_SETTINGS = {
    "fsawcpd": [(sigma, True) for sigma in SIGMAS],
    "cpdkl": [(0.0, False)],
    "weights only": [(0.0, True)],
    "context only": [(0.5, False)],
    "both": [(0.5, True)],
}


class Contestants:
    """Distances under some habits. ``settings`` lists their names and FSAWCPD's σ, KL first."""

    def __init__(self, metrics: Sequence[str], habits: Collection[str], whole: Statistics) -> None:
        kl = [(name, *setting) for name in metrics for setting in KL_SETTINGS.get(name, [])]
        others = [name for name in metrics if name not in KL_SETTINGS]
        self.settings = [(name, sigma if name == "fsawcpd" else np.nan) for name, sigma, _ in kl]
        self.settings += [(name, np.nan) for name in others]
        kinds = {"om": OM, "sfm": _LogSFM if "log_sfm" in habits else SFM, "iscdm": ISCDM}
        self._distances: list[Distance] = [kinds[name]() for name in others]
        if kl:
            self._distances.insert(0, _StackedKL([setting[1:] for setting in kl], habits, whole))
        self._exactly_k = "exactly_k" in habits

    def votes(self, training: Statistics, queries: Table, ks: Sequence[int]) -> np.ndarray:
        """[setting, k, query, class]."""
        found = []
        for distance in self._distances:
            votes = self._votes(distance.learn(training), distance.embed(queries), ks)
            layers = votes.reshape(len(ks), -1, len(queries), votes.shape[-1]).swapaxes(0, 1)
            found.append(layers[distance.layer_] if isinstance(distance, _StackedKL) else layers)
        return np.concatenate(found)

    def _votes(self, distance: Distance, queries: Rows, ks: Sequence[int]) -> np.ndarray:
        if not self._exactly_k:
            return distance.index().votes(queries, distance.cost_, ks)
        if distance.is_zero():  # everything ties, so the first rows are the nearest
            nearest = np.tile(np.arange(max(ks)), (len(queries.codes), 1))
        else:
            _, nearest = distance.index().nearest(queries, distance.cost_, max(ks))
        n, t = len(nearest), len(distance.classes_)
        ballots = distance.labels_[nearest] + t * np.arange(n)[:, None]
        counts = [np.bincount(ballots[:, :k].ravel(), minlength=n * t) for k in ks]
        return np.reshape(counts, (len(ks), n, t))


class _LogSFM(SFM):
    """SFM with naive Bayes's logarithms scaled to sum to 1, as if they were its probabilities."""

    def _rows(self, table: Table, codes: np.ndarray) -> Rows:
        logs = self._log_joints(codes)
        return Rows(codes[:, :0], logs / logs.sum(axis=1, keepdims=True))


class _StackedKL(Distance):
    """Several KL distances in one search: the tables are stacked, and a query asks each layer.

    Settings that select the same contexts share a layer, and ``layer_`` gives each its own.
    """

    def __init__(self, settings: Sequence, habits: Collection[str], whole: Statistics) -> None:
        self.settings, self.habits, self.whole = settings, habits, whole
        self._counted: Statistics | None = None

    def _cost(self, statistics: Statistics) -> Cost:
        counted = self.whole if "whole_set_counts" in self.habits else statistics
        if counted is not self._counted:
            self._count(counted)
        self.encoder_ = counted.encoder
        gains = (self.whole if "whole_set_weights" in self.habits else statistics).gain_ratios
        weights = np.where(self._weighted, gains[:, None], 1)  # [attribute, layer]
        weighed = [w[:, None, None] * kl for w, kl in zip(weights, self._tables, strict=True)]
        return Cost([table.reshape(-1, table.shape[-1]) for table in weighed])

    def _count(self, counted: Statistics) -> None:
        contexts = np.array([counted.context(sigma) for sigma, _ in self.settings])
        weighted = np.array([weighted for _, weighted in self.settings])
        # A context only shrinks as σ grows, so the number of members identifies it.
        kinds = 2 * contexts.sum(axis=(1, 2)) + weighted
        _, distinct, self.layer_ = np.unique(kinds, return_index=True, return_inverse=True)
        summed = _partial_divergences if "partial_kl" in self.habits else Statistics.divergences
        self._counted, self._weighted = counted, weighted[distinct]
        self._tables = summed(counted, contexts[distinct])

    def _training_rows(self, statistics: Statistics) -> Rows:
        if statistics is not self._counted:
            return super().embed(statistics.table)
        return self._rows(statistics.table, statistics.codes.view())  # whose tables may be taller

    def embed(self, table: Table) -> Rows:
        firsts = np.outer(range(len(self._weighted)), self.encoder_.sizes + 1).astype(np.int32)
        return self._rows(table, np.vstack(firsts[:, None] + super().embed(table).codes))


def _partial_divergences(statistics: Statistics, contexts: np.ndarray) -> list[np.ndarray]:
    """`Statistics.divergences` without the terms of values that occur with neither of the two."""
    tables = []
    for i, counts in enumerate(statistics.pair_counts):
        cpds, occurs = statistics.cpds(i), np.pad(counts > 0, [(0, 0), (0, 1)])
        p, q = cpds[:, :, None], cpds[:, None, :-1]
        terms = p * np.log2(p / q) * (occurs[:, :, None] | occurs[:, None, :-1])
        witnesses = contexts[:, i].repeat(statistics.sizes, axis=1).astype(float)
        tables.append(np.einsum("sv,vab->sab", witnesses, terms).clip(0))
    return tables
