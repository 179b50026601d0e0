"""Why one row got its prediction: who voted, and what made each voter near."""

import html
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from . import export, style
from .distances import Distance, Hybrid
from .search import Index
from .table import Table
from .table.originals import Originals

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_TIED_ROWS = 10
_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Explanation:
    """One prediction, taken apart. A notebook shows it as tables, and `plot` draws it.

    The first three tables share an index: the neighbours' labels in the training table, nearest
    first. When more than ten rows share the last votes, they get one line for each class.

    Attributes
    ----------
    query : pandas.Series
        The row that was asked about.
    probabilities : pandas.Series
        The same as ``predict_proba``, by class.
    neighbours : pandas.DataFrame
        Each neighbour's class, distance and vote.
    values : pandas.DataFrame
        Each neighbour's values, as they were given.
    contributions : pandas.DataFrame
        What each attribute adds to each distance; for SFM, each class. They add up to the
        distance, or to its square if `squared`, as for ISCDM.
    factors : pandas.DataFrame or None
        Under "hybrid", a column for each class, which multiplies out to its probability. The lines
        are a baseline, what each column of the table does to it, what the neighbours do to it, and
        the constant that makes the probabilities add up to 1.
    """

    query: pd.Series
    probabilities: pd.Series
    neighbours: pd.DataFrame
    values: pd.DataFrame
    contributions: pd.DataFrame
    squared: bool
    factors: pd.DataFrame | None = None

    @property
    def prediction(self) -> object:
        """The most probable class."""
        return self.probabilities.idxmax()

    def plot(self, neighbours: int = _SHOWN, attributes: int = 12) -> "Figure":
        """Draw the nearest `neighbours`' votes, and the largest `attributes`' terms and factors."""
        import matplotlib.pyplot as plt
        import seaborn as sns

        shown, terms = self.neighbours[:neighbours], self.contributions[:neighbours]
        terms = terms.iloc[:, np.argsort(-terms.sum().to_numpy(), kind="stable")]
        names = [f"{name} = {self.query[name]}" if name in self.query else name for name in terms]
        cells = terms.to_numpy()
        if len(names) > attributes + 1:
            names = [*names[:attributes], f"{len(names) - attributes} others"]
            cells = np.column_stack([cells[:, :attributes], cells[:, attributes:].sum(axis=1)])
        rows = [f"{row}: {kind}" for row, kind in shown["class"].items()]
        classes = self.probabilities.index.get_indexer(shown["class"]) % len(style.PALETTE)
        with style.context():
            factors, heights = self._largest_factors(attributes), [2.6 + 0.23 * len(shown)]
            if len(self.probabilities) > 1 and factors is not None:
                heights.insert(0, 0.7 + 0.21 * len(factors))
            figure = plt.figure(figsize=(7.5, sum(heights)))
            *above, below = figure.subfigures(len(heights), 1, False, height_ratios=heights).flat
            if above and factors is not None:
                self._plot_factors(above[0].subplots(), factors)
            left, right = below.subplots(ncols=2, width_ratios=[4, 1])
            sns.heatmap(
                cells,
                vmin=0,
                vmax=cells.max() or 1,
                cmap="Greys",
                linewidths=0.5,
                xticklabels=[style.plain(name) for name in names],
                yticklabels=[style.plain(row) for row in rows],
                cbar_kws={"location": "top", "aspect": 40, "label": f"Adds to the {self._total()}"},
                ax=left,
            )
            left.set_xticks(left.get_xticks(), left.get_xticklabels(), rotation=40, ha="right")
            left.tick_params(axis="y", rotation=0)
            left.set_ylabel("Training row: its class")
            colours = [style.PALETTE[i] for i in classes]
            right.barh(np.arange(len(shown)) + 0.5, shown["vote"], color=colours)
            right.set(xlabel="Vote", yticks=[], ylim=left.get_ylim())
            figure.suptitle(style.plain(self._headline(len(shown))), fontsize=11)
        return figure

    def _plot_factors(self, ax: "Axes", factors: pd.DataFrame) -> None:
        first, second = np.argsort(-self.probabilities.to_numpy(), kind="stable")[:2]
        odds, classes = factors.iloc[:-1, first] / factors.iloc[:-1, second], factors.columns
        colours = [style.PALETTE[i % len(style.PALETTE)] for i in np.where(odds > 1, first, second)]
        bars = ax.barh(range(len(odds)), np.log(odds), color=colours)
        ax.bar_label(bars, [f"×{factor:.3g}" for factor in odds], padding=3, fontsize=9)
        ax.axvline(0, color="grey", linewidth=0.8)
        ax.set_yticks(range(len(odds)), [style.plain(name) for name in odds.index])
        label = style.plain(f"Multiplies the odds of {classes[first]} against {classes[second]}")
        ax.set(xlabel=label, xticks=[], ylim=(len(odds) - 0.4, -0.6))
        ax.use_sticky_edges = False
        ax.margins(x=0.16)

    def _largest_factors(self, most: int) -> pd.DataFrame | None:
        """The factors, with the columns in order of strength and the weakest of many as one."""
        if self.factors is None:
            return None
        own = self.factors[1:-2].set_axis([f"{name} = {v}" for name, v in self.query.items()])
        own = own.iloc[np.argsort(-np.ptp(np.log(own.to_numpy()), axis=1), kind="stable")]
        if len(own) > most + 1:
            own = pd.concat([own[:most], own[most:].prod().to_frame(f"{len(own) - most} others").T])
        return pd.concat([self.factors[:1], own, self.factors[-2:]])

    def _total(self) -> str:
        return "squared distance" if self.squared else "distance"

    def _headline(self, shown: int = _SHOWN) -> str:
        headline = f"Predicted {self.prediction}, with probability {self.probabilities.max():.2f}"
        if len(self.neighbours) > shown:
            headline += f" (the nearest {shown} of {len(self.neighbours)} voters)"
        return headline

    def __repr__(self) -> str:
        parts = self._headline(), self._largest_factors(_SHOWN), self.neighbours[:_SHOWN]
        return "\n".join(str(part) for part in parts if part is not None)

    def _repr_html_(self) -> str:
        values = pd.concat([self.query.to_frame("query").T, self.values[:_SHOWN]])
        parts = {
            self._headline(): pd.concat([self.neighbours, self.contributions], axis=1)[:_SHOWN],
            f"The columns after the vote add up to the {self._total()}. The rows' values": values,
        }
        if (factors := self._largest_factors(_SHOWN)) is not None:
            parts["The factors that multiply out to each class's probability"] = factors
        return "".join(
            f'<p class="tex2jax_ignore mathjax_ignore">{html.escape(title)}:</p>'
            + export.styled(table.rename_axis("row")).format(_cell).to_html()
            for title, table in parts.items()
        )


def explain(
    distance: Distance, training: Originals, row: pd.Series, typed: Table, index: Index, k: int
) -> Explanation:
    """Explain the prediction for `row`, from the `k` nearest of the distance's voting rows."""
    query = distance.embed(typed)
    voters = index.voters(query, distance.cost_, min(k, index.n_rows))
    voters = voters._replace(rows=np.arange(len(training.index))[distance.voting_rows][voters.rows])
    labels = distance.labels_[voters.rows]
    votes = voters.shares * distance.weigh(voters.distances[None])[0]
    totals = np.bincount(labels, votes, len(distance.classes_)).round(10)

    # A line of the tables is one row, or all of one class's rows in a large tie.
    tied = voters.shares < 1
    merged = tied & (tied.sum() > MAX_TIED_ROWS)
    keys = np.where(merged, len(labels) + labels, np.arange(len(labels)))
    _, firsts, lines, sizes = np.unique_all(keys)
    names = training.index[voters.rows[firsts]].tolist()
    titles = [name if n == 1 else f"{n:,} tied rows" for name, n in zip(names, sizes, strict=True)]

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(lines, values) / sizes

    cost, rows = distance.cost_, distance.rows_.take(voters.rows)
    terms = [mean(term) for term in cost.terms(query, rows)]
    contributions = pd.DataFrame(terms, distance.term_names()).groupby(level=0, sort=False).sum().T
    places = training.columns.get_indexer(contributions.columns)  # all -1 for SFM's classes
    contributions = contributions.iloc[:, places.argsort(kind="stable")]
    neighbours = {
        "class": distance.classes_[labels[firsts]],
        "distance": voters.distances[firsts],
        "vote": np.bincount(lines, votes),
    }
    values = training.take(voters.rows)
    varies = np.zeros((len(firsts), values.shape[1]), bool)
    if merged.any():
        varies = values.groupby(lines).nunique(dropna=False).to_numpy() > 1
    heads = pd.Index(titles, tupleize_cols=False)
    return Explanation(
        row,
        pd.Series(distance.classify(index, typed, [k])[0, 0], distance.classes_),
        pd.DataFrame(neighbours, heads),
        values.iloc[firsts].astype(object).mask(varies, "various").set_axis(heads),
        contributions.set_axis(heads),
        cost.squared,
        distance.factors(typed, totals) if isinstance(distance, Hybrid) else None,
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return (
            ""
            if np.isnan(value)
            else np.format_float_positional(value, 4, True, bool(abs(value) > 1), "-")
        )
    return html.escape(str(value))
