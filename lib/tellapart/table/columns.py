"""A raw table as typed NumPy columns. Nothing is learned here."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from . import cells
from .frames import as_frame

Names = Sequence[Hashable] | Literal["all"] | None
MAX_LEVELS = 1_000
_ROLES = np.array(["nominal", "numeric", "ordered"], object)


@dataclass(frozen=True)
class Table:
    """Typed columns.

    A numeric column holds floats, with NaN for missing, and has ``None`` for levels. Any other
    holds positions in its sorted levels: ``MISSING`` for missing, ``len(levels)`` for a value
    outside them. An ordered column is held in the same way, until `ranked` makes it numeric.
    """

    names: list[Hashable]
    levels: list[list[Any] | None]
    columns: list[np.ndarray] | np.ndarray  # one array if all are numbers, as in a wide table
    orders: dict[Hashable, pd.Index] = field(default_factory=dict)  # ordered levels, lowest first
    kinds: dict[Hashable, str] = field(default_factory=dict)  # of times and durations

    def __len__(self) -> int:
        return len(self.columns[0])

    @cached_property
    def numeric(self) -> np.ndarray:
        """Which columns hold numbers."""
        return np.array([levels is None for levels in self.levels], bool)

    def take(self, rows: np.ndarray | slice) -> Self:
        if isinstance(self.columns, np.ndarray):
            return replace(self, columns=np.ascontiguousarray(self.columns[:, rows]))
        return replace(self, columns=[column[rows] for column in self.columns])

    def block(self, rows: np.ndarray | slice) -> np.ndarray:
        """A few rows' numbers and positions, as floats [column, row]."""
        if isinstance(self.columns, np.ndarray):
            return self.columns[:, rows]
        return np.array(self.take(rows).columns, float)

    def stack(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        """Some numeric columns as one array [column, row]."""
        if isinstance(self.columns, np.ndarray):
            return np.ascontiguousarray(self.columns[positions])
        return np.reshape([self.columns[j] for j in positions], (-1, len(self)))

    def select(self, positions: Sequence[int]) -> Self:
        if len(positions) == len(self.names) and sorted(positions) == list(positions):
            return self
        names, levels = [self.names[j] for j in positions], [self.levels[j] for j in positions]
        orders = {name: self.orders[name] for name in names if name in self.orders}
        return type(self)(names, levels, [self.columns[j] for j in positions], orders, self.kinds)

    def ranked(self) -> Self:
        """With ordered columns as the numbers 0, 1, ...; a value outside the order is missing.

        Examples
        --------
        >>> answers = pd.Categorical(["High", "Low", None], ["Low", "Mid", "High"], ordered=True)
        >>> as_table(pd.DataFrame({"pain": answers})).ranked().columns
        [array([ 2.,  0., nan])]
        """
        if not self.orders:
            return self
        levels, columns = list(self.levels), list(self.columns)
        for j, name in enumerate(self.names):
            if name in self.orders and levels[j] is not None:
                ranks = np.append(
                    self.orders[name].get_indexer(_index(levels[j])), [np.nan, np.nan]
                )
                levels[j], columns[j] = None, ranks[columns[j]]
        return replace(self, levels=levels, columns=columns)

    def numbered(self, j: int) -> np.ndarray:
        """Column j's values as 0, 1, ... in order of appearance, and ``MISSING`` for a blank."""
        column = self.columns[j]
        if self.levels[j] is not None:
            column = np.where(column == cells.MISSING, np.nan, column)
        return pd.factorize(column)[0]

    def roles(self) -> np.ndarray:
        return _ROLES[np.where(flags(self.names, self.orders), 2, self.numeric)]

    def types(self) -> pd.Series:
        return pd.Series(self.roles(), pd.Index(self.names, object), object, "type")

    def conform(self, frame: pd.DataFrame) -> Self:
        """Type new rows as this table's columns were typed."""
        columns, others = _sort_out(frame, self.numeric & ~flags(self.names, self.kinds))
        for j, column in others:
            name, levels = self.names[j], self.levels[j]
            if levels is not None:
                columns[j] = cells.positions_in(levels, column)
                continue
            kind, expected = cells.kind_of(column), self.kinds.get(name, "numbers")
            if (kind or "numbers") != expected and column.notna().any():
                raise ValueError(
                    f"Column {name!r} held {expected} in training, and now {kind or 'text'}. "
                    "Convert it first, as with pd.to_datetime or .dt.tz_localize."
                )
            columns[j] = cells.to_numbers(column, kind)
        return replace(self, columns=columns)


def as_table(X: Any, nominal: Names = None, numeric: Names = None) -> Table:
    """Type every column of a raw table by its values, unless `nominal` or `numeric` names it."""
    frame = as_frame(X)
    numeric_names = named_columns(frame.columns, numeric, "numeric")
    nominal_names = named_columns(frame.columns, nominal, "nominal")
    if isinstance(nominal, str) and nominal == "all":
        nominal_names -= numeric_names
    if both := nominal_names & numeric_names:
        raise ValueError(f"Both nominal= and numeric= name {sorted(both, key=str)}.")
    names = frame.columns.tolist()
    columns, others = _sort_out(frame, ~flags(names, nominal_names))
    table = Table(names, [None] * len(names), columns)
    for j, column in others:
        name = names[j]
        table.levels[j], columns[j] = _typed(column, name in nominal_names, name in numeric_names)
        if cells.is_ordered(column) and name not in nominal_names:
            table.orders[name] = _index(column.cat.categories)
        if table.levels[j] is None and (kind := cells.kind_of(column)) and kind != "numbers":
            table.kinds[name] = kind
    return table


def _sort_out(frame: pd.DataFrame, numeric: np.ndarray) -> tuple[Any, Iterable[tuple]]:
    """The plain numbers among the columns that may be `numeric`, with gaps left for the others.

    Those come second, each with its position, to be typed one by one.
    """
    plain, block = cells.plain_numbers(frame)
    if not len(others := np.flatnonzero(~(plain & numeric))):
        return block, []
    numbers = iter(block)
    rest = frame.iloc[:, others] if len(others) < len(plain) else frame
    series = (column for _, column in rest.items())
    return [next(numbers) if ok else None for ok in plain], zip(others, series, strict=True)


def _typed(column: pd.Series, nominal: bool, numeric: bool) -> tuple[list[Any] | None, np.ndarray]:
    """One column's levels, or None, and its values."""
    if (kind := cells.kind_of(column)) and not nominal:
        return None, cells.to_numbers(column, kind)
    positions, levels = cells.factorize(column)
    undeclared = not nominal and not isinstance(column.dtype, pd.CategoricalDtype)
    spelt = numeric or (undeclared and cells.holds_numbers(levels, len(column)))
    if spelt and not cells.is_ordered(column):
        return None, cells.to_numbers(column, None)
    return levels, positions


def named_columns(columns: pd.Index, names: Names, argument: str) -> set[Hashable]:
    """The columns that an argument names: a list of them, one alone, "all", or a test of a name."""
    if names is None:
        return set()
    if callable(names):
        return set(filter(names, columns))
    if not pd.api.types.is_list_like(names):
        names = list(columns) if names == "all" else [names]
    if unknown := [name for name in names if name not in columns]:
        raise ValueError(f"{argument}= names {unknown}, but the columns are {list(columns)}.")
    return set(names)


def flags(names: list[Hashable], among: Collection[Hashable]) -> np.ndarray:
    """Which of the names are among some others."""
    return np.array([name in among for name in names]) if among else np.zeros(len(names), bool)


def _index(values: Any) -> pd.Index:
    return pd.Index(list(values), dtype=object, tupleize_cols=False)
