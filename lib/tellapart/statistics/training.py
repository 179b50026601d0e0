"""What the distances learn from: one training table's counts, each made once and when needed."""

from functools import cached_property

import numpy as np

from ..table import Study, Table
from ..table.encoding import Encoder
from .information import count, count_pairs, entropies, information_gains, ratio

MAX_TOTAL_LEVELS = 5_000


class Statistics:
    """Counts and entropies of a training table, which any number of distances can share."""

    def __init__(
        self,
        table: Table,
        labels: np.ndarray,
        classes: np.ndarray,
        units: np.ndarray | None = None,
        records: np.ndarray | None = None,
    ) -> None:
        self.table, self.labels, self.classes = table, labels, classes
        # As in a `Study`, though the numbers may have gaps. By default each row stands alone.
        self.records = np.arange(len(labels)) if records is None else records
        self.units = self.records if units is None else units

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.table)

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.encoder.sizes

    @cached_property
    def codes(self) -> np.ndarray:
        return self.encoder.encode(self.table)

    @cached_property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.classes))

    @cached_property
    def _stacked_class_counts(self) -> np.ndarray:
        return count(self.codes, self.sizes, self.labels, len(self.classes))

    @cached_property
    def class_counts(self) -> list[np.ndarray]:
        """For each attribute, counts [value, class], with a last row of 0 for an unseen value."""
        ends = self.sizes.cumsum()
        padded = np.insert(self._stacked_class_counts, ends, 0, axis=0)
        return np.split(padded, (self.sizes + 1).cumsum()[:-1])

    @cached_property
    def pair_counts(self) -> list[np.ndarray]:
        """For each attribute, counts [every attribute's values stacked, its own value]."""
        if self.sizes.sum() > MAX_TOTAL_LEVELS:
            raise ValueError(
                f"The columns show {self.sizes.sum():,} values in all, and distances that count "
                f"pairs of attributes take at most {MAX_TOTAL_LEVELS:,}. Keep fewer columns with "
                "FeatureSelector, or use KNNClassifier() with its default distance."
            )
        return count_pairs(self.codes, self.sizes)

    @cached_property
    def entropies(self) -> np.ndarray:
        return entropies(self._stacked_class_counts.sum(axis=1), self.sizes)

    @cached_property
    def gains(self) -> np.ndarray:
        """Each attribute's information about the class (equation 3.9)."""
        return information_gains(self._stacked_class_counts, self.sizes, [len(self.classes)])[:, 0]

    @cached_property
    def gain_ratios(self) -> np.ndarray:
        """Equation 3.10; 0 for a constant."""
        return ratio(self.gains, self.entropies)

    @cached_property
    def symmetric_uncertainty(self) -> np.ndarray:
        """SU [attribute, attribute] (equation 3.4); 0 between constants."""
        gains = information_gains(np.hstack(self.pair_counts), self.sizes, self.sizes.tolist()).T
        return ratio(2 * gains, self.entropies[:, None] + self.entropies)

    def context(self, sigma: float) -> np.ndarray:
        """Whether attribute j is in attribute i's context, [i, j] (equations 3.5 and 3.6)."""
        if not 0 <= sigma <= 1:
            raise ValueError(f"sigma must lie between 0 and 1, not {sigma}.")
        if sigma == 0:
            return self._others.copy()
        su, mean = self._su_with_others
        return self._others & (su >= sigma * mean * (1 - 1e-9))  # equal SUs survive rounding

    def cpds(self, i: int) -> np.ndarray:
        """P(stacked value | attribute i's value), with an unseen value last (equation 2.6)."""
        counts = np.zeros((len(self._owners), self.sizes[i] + 1), order="F")
        counts[:, :-1] = self.pair_counts[i]
        totals = counts[: self.sizes[0]].sum(axis=0)
        return (counts + 1) / (totals + self.sizes[self._owners, None])

    def divergences(self, weights: np.ndarray) -> list[np.ndarray]:
        """For each attribute i, the sum over j of ``weights[i, j]`` times KL (equations 2.8-2.10).

        A table is [query's value, row's value]. A stack of weights gives stacks of tables.
        """
        tables = []
        for i, (cpds, logs) in enumerate(self._cpds_and_logs):
            # cross[a, b] is the weighted sum of P(v|a) log P(v|b), so KL is cross[a, a] less that.
            weighted = weights[..., i, None, :].take(self._owners, axis=-1) * cpds
            cross = (weighted.reshape(-1, len(logs)) @ logs).reshape(*weighted.shape[:-1], -1)
            own = cross.diagonal(axis1=-2, axis2=-1)[..., None]
            kl = own - cross[..., :-1]
            tables.append(np.where(kl > 1e-12 * abs(own), kl, 0))  # equal CPDs give exactly 0
        return tables

    @cached_property
    def _others(self) -> np.ndarray:
        return ~np.eye(len(self.sizes), dtype=bool)

    @cached_property
    def _su_with_others(self) -> tuple[np.ndarray, np.ndarray]:
        """SU with 0 on the diagonal, and each attribute's mean SU with the others."""
        su = self.symmetric_uncertainty * self._others
        return su, su.sum(axis=1, keepdims=True) / max(len(su) - 1, 1)

    @cached_property
    def _cpds_and_logs(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The logarithms are of ratios to the first CPD, which cancels in KL and saves digits."""
        cpds = (self.cpds(i).T for i in range(len(self.sizes)))
        return [(p, np.log2(p / p[0]).T) for p in cpds]

    @cached_property
    def _owners(self) -> np.ndarray:
        """The attribute of each stacked value."""
        return np.arange(len(self.sizes)).repeat(self.sizes)


class StudyStatistics(Statistics):
    """Those of a whole study, whose units are sought only if a distance asks for them."""

    def __init__(self, study: Study) -> None:
        self.table, self.labels, self.classes = study.table, study.labels, study.classes
        self._study = study

    units = cached_property(lambda self: self._study.units)  # type: ignore[assignment]
    records = cached_property(lambda self: self._study.records)  # type: ignore[assignment]
