"""Where a table stands among a file's rows: its header, its columns, and rows that are not data."""

import re
from itertools import dropwhile, islice, takewhile

import numpy as np
import pandas as pd

from tellapart.datasets.reading.cells import Cell, clean, is_number
from tellapart.threads import progress

Rows = dict[int, list[Cell]]  # by line number, without the empty ones
Column = str | int | None  # a name or a position

HEADER_ROWS = 100  # the header is sought among the first so many rows
UNNAMED = re.compile(r"|Unnamed: 0[\d.]*|\.\.\.1")  # as pandas and R's readr rename an empty name
ROW_NAMES = ""  # the name of the column that becomes the index
TOTAL = r"(?i)((grand |sub)?totals?|sum|mean|[合总]计|平均值?)(:| \(.*)?"
# These may be names or ratings too, so they count only in the last rows, with a class of their own.
STATISTIC = (
    r"(?i)(total|sum|me(di)?an|av(g|erage)|s\.?t?d(ev)?|standard|m(in|ax)(imum)?|count|n)\b.*"
)


def as_name(cell: object) -> str:
    return " ".join(str(clean(cell)).split())


def find_column(cells: list, wanted: Column) -> int:
    """Return the position of a column, given by position or by name in any letter case."""
    names, name = list(map(as_name, cells)), as_name(wanted)
    found = [i for i, each in enumerate(names) if wanted in (i, i - len(names)) or each == wanted]
    found = found or [i for i, each in enumerate(names) if each.lower() == name.lower()]
    if len(found) != 1:
        how_many = f"are {len(found)} columns" if found else "is no column"
        raise ValueError(f"there {how_many} {wanted!r}. The columns are {names[:200]}.")
    return found[0]


def looks_like_data(rows: Rows, row: list[Cell], at: int) -> bool:
    """Tell whether a row holds a number, or a class (in the cell `at`) that other rows have too."""
    shared = (other != row and other[at : at + 1] == [row[at]] for other in rows.values())
    return any(map(is_number, row)) or (row[at] != "" and any(shared))


def header_line(rows: Rows, target: Column) -> int:
    """Return the line that names the target or, given no name, the first that is no title; or 0."""
    filled = {line: sum(map(bool, row)) for line, row in islice(rows.items(), HEADER_ROWS)}
    # A title fills few cells. A header fills most, or leaves the first ones blank but not the last.
    half = max(filled.values(), default=0) / 2
    full = [n for n in filled if filled[n] > half or (rows[n][-1] and not rows[n][0])]
    if not isinstance(target, str):
        return min(full, default=0)
    for line in full:
        if as_name(target).lower() in (names := [as_name(cell).lower() for cell in rows[line]]):
            under_a_header = any(n < line and filled[n] >= filled[line] - 1 for n in full)
            at = names.index(as_name(target).lower())
            return 0 if under_a_header and looks_like_data(rows, rows[line], at) else line
    return 0


def split_header(rows: Rows, target: Column, header: bool | None) -> tuple[list[str], Rows]:
    """Return the columns' names, and the rows of data."""
    if header is False:
        body = dict(dropwhile(lambda item: len(item[1]) == 1, rows.items())) or rows
        return [""] * len(next(iter(body.values()))), body
    line = header_line(rows, target) or header_line(rows, None)
    at = find_column(rows[line], -1 if target is None else target)
    if header is None and not isinstance(target, str) and looks_like_data(rows, rows[line], at):
        raise ValueError(f"line {line} could be data or a header. Pass header=False or True.")
    # In a header of several rows, the nearest row above names a column that is left blank.
    above = [rows[n] for n in takewhile(rows.__contains__, range(line - 1, 0, -1))]
    upper = {i: c for row in reversed(above) if any(row[1:]) for i, c in enumerate(row) if c}
    names = [as_name(cell or upper.get(i, "")) for i, cell in enumerate(rows[line])]
    below = ((n, row) for n, row in rows.items() if n > line and row != rows[line])
    body = {n: row for n, row in below if any(str(cell).strip("-") for cell in row)}  # no rules
    # Footnotes end the file, follow an empty row, and have text in one cell only.
    notes = takewhile(lambda n: [is_number(c) for c in body[n] if c] == [False], reversed(body))
    end = min((n for n in notes if names[1:] and n - 1 not in rows), default=max(rows) + 1)
    return names, {n: row for n, row in body.items() if n < end}


def lay_out(rows: Rows, target: Column, header: bool | None, separator: str) -> pd.DataFrame:
    """Return the table's cells, indexed by line, under distinct names."""
    names, body = split_header(rows, target, header) if rows else ([], {})
    if not body:
        raise ValueError("it is empty, or has no rows below its header.")
    # R's write.table gives the row names no header. After commas, a decimal comma is likelier.
    one_more = all(len(row) == len(names) + 1 for row in body.values())
    if separator != "," and one_more and any(row[-1] for row in body.values()):
        names = ["", *names]
    needed = max((i + 1 for i, name in enumerate(names) if name), default=len(names))
    for line, row in body.items():
        if len(row) < needed or any(row[len(names) :]) or not any(row[:needed]):
            cure = f"Quote any cell that holds {separator!r}, or drop stray lines with skip=."
            raise ValueError(f"line {line} has {len(row)} cells for {needed} columns. {cure}")
    cells = pd.DataFrame(list(body.values()), pd.Index(body, name="line"), dtype=object)
    columns: dict[str, pd.Series] = {}
    for name, (i, column) in zip(names, cells.items(), strict=False):
        first = not columns or column.equals(columns.get(ROW_NAMES))  # or row numbers saved twice
        if name or any(column.dropna()):
            label = name or f"column_{i}"
            while label in columns:
                label += "'"
            row_names = first and header is not False and UNNAMED.fullmatch(name)
            columns[ROW_NAMES if row_names else label] = column
    return pd.DataFrame(columns)


def matches(column: pd.Series, pattern: str) -> np.ndarray:
    """Tell which cells of a column of categories match a pattern in full."""
    found = map(re.compile(pattern).fullmatch, column.array.categories.tolist())
    return np.array([*map(bool, found), False])[column.array.codes]


def check_rows(table: pd.DataFrame, classes: pd.Series) -> None:
    """Refuse a row of questions, units or totals, and the header of a second table.

    In most of its cells and in its class, a header has a word that no other row has. A total says
    what it is, or else its class is the sum of the others.
    """
    odd, from_end = [], np.arange(len(table), 0, -1)
    lone = (~classes.duplicated(keep=False) | classes.isna()).to_numpy()
    numbers = pd.to_numeric(classes.astype(str), errors="coerce").to_numpy(float)
    summary = lone & (from_end == 1) & (2 * numbers == np.nansum(numbers)) & (len(table) > 10)
    for _, column in progress([*table.items()], "Checking rows"):
        filled = ~pd.isna(column.array)
        words = once = np.zeros(len(table), bool)
        if column.dtype == "category":
            words = matches(column, r"(?s).*[^\d.,].*")
            once = words & ~column.array.duplicated(keep=False)
            closing = np.minimum.accumulate(matches(column, STATISTIC)[::-1])[::-1]  # to the end
            says_so = matches(column, TOTAL) | (closing & (lone | (closing.sum() > 1)))
            summary |= once & (from_end <= 10) & says_so
        free_text = once.sum() >= max(min(6, len(table) / 6), filled.sum() - words.sum())
        if filled.any() and not free_text:
            odd.append(2 * once - filled)
    if lines := table.index[summary | (lone & (sum(odd) > 0) & (len(odd) > 1))].tolist():
        cure = f"Pass skip={lines}, or a range for a second table. skip=[] keeps every line."
        raise ValueError(f"line {lines[0]} looks like units, totals or a header. {cure}")
