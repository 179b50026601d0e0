"""One column's cells as numbers, or as positions among its levels."""

import re
from collections import defaultdict
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from pandas.arrays import NumpyExtensionArray

from .loops import LONG, first_seen, look_up

MISSING = -1
NO_NUMBER = frozenset({"", "?", ".", "na", "n/a", "#n/a", "nan", "null"})
_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "numbers"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "times"),
    **dict.fromkeys(["timedelta64", "timedelta"], "durations"),
}
_PLAIN = {type(np.dtype(code)) for code in np.typecodes["Float"] + np.typecodes["AllInteger"]}
_TRUTH = {"true": 1, "false": 0}


def kind_of(column: pd.Series) -> str | None:
    """What a column measures: numbers, durations, times or zoned times; None for anything else."""
    if isinstance(column.array[0], str):
        return None
    inferred = infer_dtype(column, skipna=True)
    if inferred == "complex":
        raise ValueError(f"Complex data not supported: column {column.name!r}.")
    # An empty column has no kind, so that later rows may hold anything there.
    if inferred not in _KINDS or (blank := pd.isna(column.array)).all():
        return None
    zoned = _KINDS[inferred] == "times" and getattr(column.iloc[blank.argmin()], "tzinfo", None)
    return "zoned times" if zoned else _KINDS[inferred]


def plain_numbers(frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Which columns are ordinary numbers, and those as [column, row]: a table may be very wide."""
    dtypes = frame.dtypes.tolist()
    plain = np.fromiter(map(_PLAIN.__contains__, map(type, dtypes)), bool, len(dtypes))
    if not plain.any():
        return plain, np.empty((0, len(frame)))
    numbers = (frame if plain.all() else frame.iloc[:, plain]).to_numpy().T
    # Only long columns are worth the time to lay each out in one piece.
    order: Any = "C" if len(frame) > len(numbers) else "K"
    if numbers.dtype.kind != "f":
        return plain, numbers.astype(float, order)
    block = np.add(numbers, 0.0, order=order, dtype=float)  # a copy, without -0.0
    if np.isfinite(np.einsum("ij->", block)):  # a sum that is silent if it overflows
        return plain, block
    plain[plain] = ordinary = ~np.isinf(block).any(axis=1) & ~np.isnan(block).all(axis=1)
    return plain, block[ordinary]


def to_numbers(column: pd.Series, kind: str | None) -> np.ndarray:
    """Floats, with NaN for missing. Times and durations are counted in days."""
    if kind in ("times", "zoned times"):
        column = column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else column
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if kind is None:
        numbers = _parse(column)
    elif kind == "numbers":
        numbers = column.to_numpy(float, na_value=np.nan) + 0.0  # a copy, and without -0.0
    else:
        numbers = (pd.to_timedelta(column) / pd.Timedelta("1D")).to_numpy(float, na_value=np.nan)
    if np.isinf(numbers).any():
        raise ValueError(f"Column {column.name!r} contains infinity. Use NaN for a missing value.")
    return numbers


def holds_numbers(levels: list[Any], n_rows: int) -> bool:
    """Whether a column with these values is numbers that some stray text has turned into text.

    It is if the only other values mean "missing", or if they are a few among many numbers. With no
    stray text it was made text on purpose, unless it has too many fractions to be categories. A
    leading zero marks a code.
    """
    if not levels or (len(levels) > 50 and _number(levels[len(levels) // 2]) is None):
        return False  # spares a column of names the full reading
    written = [level for level in levels if _number(level) is not None]
    numbers = set(map(_number, written))
    codes = any(str(level)[:1] == "0" and str(level)[1:2].isdigit() for level in written)
    if codes or not written or infer_dtype(written) == "boolean":
        return False
    blanks = sum(str(level).strip().lower() in NO_NUMBER for level in levels)
    strays = len(levels) - len(written) - blanks
    if strays:
        return len(numbers) >= 10 * strays
    return blanks > 0 or (len(numbers) > max(20, n_rows / 3) and any(n % 1 for n in numbers if n))


def factorize(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Positions in the sorted values: numbers, then text, whatever order a category declares."""
    positions, values = _distinct(column)
    declared = column.cat.categories.tolist() if is_ordered(column) else values
    levels = sorted(declared, key=lambda v: (0, v) if isinstance(v, Real) else (1, str(v)))
    return _renumber(positions, values, {level: i for i, level in enumerate(levels)}), levels


def is_ordered(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype) and bool(column.dtype.ordered)


def positions_in(levels: list[Any], column: pd.Series) -> np.ndarray:
    """New cells' positions among `levels`, with ``len(levels)`` for a value outside them."""
    positions, values = _distinct(column)
    place = {level: i for i, level in enumerate(levels)}
    if unseen := [value for value in values if value not in place]:
        spellings = defaultdict(list)
        for level in levels:
            spellings[_meaning(level)].append(level)
        for value in unseen:
            # Another file may give the number 2 for the text "02", or "True" for "TRUE".
            codes = isinstance(value, str) and _number(value) is not None
            same = [v for v in spellings[_meaning(value)] if not (codes and isinstance(v, str))]
            if len(same) > 1:
                raise ValueError(
                    f"In column {column.name!r}, {value} could be any of training's {same}. Keep "
                    f"it as text, as read(nominal=[{column.name!r}]) does."
                )
            place[value] = place[same[0]] if same else len(levels)
        _refuse_misspelt([v for v in unseen if place[v] == len(levels)], levels, column.name)
    return _renumber(positions, values, place)


def _refuse_misspelt(unseen: list[Any], levels: list[Any], name: Any) -> None:
    """Raise for a value that is more likely an old one in another form than a new one."""
    if infer_dtype(levels) == "boolean" and (
        odd := [v for v in unseen if _meaning(v) not in (0, 1)]
    ):
        raise ValueError(f"Column {name!r} was true or false, not {odd[0]!r}.")
    if any(isinstance(v, bool | np.bool_) for v in unseen) and not set(map(_meaning, levels)) <= {
        0,
        1,
    }:
        raise ValueError(f"Column {name!r} is true or false, but was {levels[:5]}.")
    if parsed := {_digits(value): value for value in unseen if not isinstance(value, str)}:
        for level in levels:
            text = isinstance(level, str) and _number(level) is None
            if text and _digits(level) and _digits(level) in parsed:
                raise ValueError(
                    f"Column {name!r} had the text {level!r} in training, and now has the value "
                    f"{parsed[_digits(level)]}. Keep it as text, as read(nominal=[{name!r}]) does."
                )


def _digits(value: Any) -> tuple[str, ...]:
    return tuple(sorted(re.findall(r"[1-9]\d*", str(value))))


def _parse(column: pd.Series) -> np.ndarray:
    """The numbers that the cells spell, or an error that names the first cell that spells none."""
    positions, values = _distinct(column)
    numbers = [_number(value) for value in values]
    for i, (value, number) in enumerate(zip(values, numbers, strict=True)):
        if number is None and str(value).strip().lower() not in NO_NUMBER:
            row = column.index[(positions == i).argmax()]
            raise ValueError(
                f"Column {column.name!r} is numeric, but row {row} holds {value!r}. Correct or "
                f"blank that cell, or fit with nominal=[{column.name!r}] if these are codes."
            )
    return np.array([*numbers, None], float).take(positions) + 0.0


def _number(value: Any) -> float | None:
    try:
        number = float(value)
    except TypeError, ValueError:
        return None
    return None if np.isnan(number) or "_" in str(value) else number


def _meaning(value: Any) -> Any:
    """The same for 1, 1.0, "01", True and "TRUE"."""
    number = _number(value)
    return _TRUTH.get(str(value).strip().lower(), str(value)) if number is None else number


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position among the distinct values, and those values in no set order."""
    cells, places = column.array, None
    if isinstance(cells, NumpyExtensionArray):
        cells = np.ascontiguousarray(cells)
        if len(cells) > LONG and cells.dtype.kind == "O":
            # Equal text is mostly one shared object, and addresses hash far faster than text.
            places, examples = first_seen(np.frombuffer(memoryview(cells).toreadonly(), np.uintp))
            cells = cells[examples]
            if len(cells) < LONG and len({c for c in cells if type(c) is str}) == len(cells):
                return places, cells.tolist()  # no two are equal, so their numbers already serve
    try:
        positions, values = pd.factorize(cells)
    except TypeError as error:
        raise TypeError(f"Column {column.name!r} must hold single values: {error}.") from None
    return positions if places is None else look_up(positions, places), values.tolist()


def _renumber(positions: np.ndarray, values: list[Any], place: dict[Any, int]) -> np.ndarray:
    return look_up(np.array([*map(place.get, values), MISSING], np.int32), positions)
