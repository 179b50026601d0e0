"""From cells to typed columns. Text stays text, unless numbers or dates would lose nothing."""

import re
from collections import Counter
from contextlib import suppress
from functools import cached_property
from itertools import compress
from unicodedata import normalize

import numpy as np
import pandas as pd

Cell = str | float  # a workbook has cells that are already numbers

BLANKS = ["", "?"]
MAX_CODES = 10  # a column of so few, repeated numbers may be codes: 0, 1, 2, "3+"
# Missing among numbers and dates, but values among text ("NA" is North America).
NO_VALUE = re.compile(r"(?i)n/?a|n\.a\.|<na>|nan|null|\\n|[.–—-]+|#n/a|#[\w/]+[!?]")
# Matched once the decimal mark is "." and every mark that groups thousands is ",".
NUMBER = re.compile(r"(?ai)[+-]?((([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf)")
MARKS = {".": str.maketrans(" '’−", ",,,-"), ",": str.maketrans(",. '’−", ".,,,,-")}
UNIT = re.compile(r"[$€£¥₹%]|^(USD|EUR|GBP|CHF)|(?<=\d) ?(°|°?[^\W\d_]+[23]?(/\w+)?)$")
PLURAL = re.compile(r"(?<=\w\w)s$")  # years and lbs, but not ms
NEARLY_A_NUMBER = re.compile(r"[<>≤≥~= -]*\d+([.,]\d+)?(-|%| \S+)?")  # <4, 4-, 4 lb
# A day in three parts, then any time with its zone. 1.2.10 is a version.
DAY = r"\w+[-/. 年]+\w+[-/., 月]+\d+|\d\d?[A-Za-z]{3}\d\d+"
DATE = rf"(?a)^(?!\d\.\d+\.\d\d$)(?:\w+day, )?({DAY})[,日]?([ T:]\d+:.*)?$"
DAYS = ["%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y"]  # the orders that need no dayfirst=
STRAY = "Pass missing= if it means no value, replace= to correct it, or skip= to drop its line"


def plain(text: str) -> str:
    """Remove the differences that a reader cannot see: in accents, spaces and NUL padding."""
    return normalize("NFC", text).replace("\xa0", " ").replace("\0", "")


def clean(value: object) -> Cell:
    """Return any value as a cell: a fraction as it is, and all else as unpadded text."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else value
    return "" if value is None else plain(str(value)).strip()


def amount(cell: Cell, point: str) -> tuple[float | None, str]:
    """Return the number, if any, and the unit in a cell such as -1,234.5, ($12) or 3.7 kg."""
    if isinstance(cell, float):
        return cell, ""
    if (number := _number(str(cell), point)) is not None:  # the e3 of 1.5e3 is no unit
        return number, ""
    unit = found[0] if (found := UNIT.search(cell := normalize("NFKC", str(cell)))) else ""
    cell = cell.replace(unit, "", 1).strip()
    number = _number("-" + cell[1:-1] if cell[:1] + cell[-1:] == "()" else cell, point)
    return number / 100 if number and unit == "%" else number, unit.strip()


def _number(text: str, point: str) -> float | None:
    text = text.translate(MARKS[point])
    return float(text.replace(",", "")) if NUMBER.fullmatch(text) else None


def is_number(cell: Cell) -> bool:
    """Tell whether a cell is a number, with either decimal mark and with no word beside it."""
    return any(n is not None and not unit.isalpha() for n, unit in (amount(cell, m) for m in MARKS))


class Distinct:
    """A column's distinct `cells`, and each row's position among them, or -1 if it is missing."""

    def __init__(self, column: pd.Series) -> None:
        try:
            self.positions, found = pd.factorize(
                column.to_numpy() if column.dtype == object else column.array
            )
        except TypeError:
            message = f"column {column.name!r} holds lists or records, not values."
            raise ValueError(message) from None
        self.column, self.cells = column, list(found)

    @cached_property
    def has_value(self) -> list[bool]:
        return [not NO_VALUE.fullmatch(str(cell)) for cell in self.cells]

    @cached_property
    def written(self) -> list:
        """The cells, without those that say "no value"."""
        return list(compress(self.cells, self.has_value))


def doubt(column: pd.Series, cell: object, cure: str) -> ValueError:
    """Return the error for an ambiguous cell, with its place and the arguments that settle it."""
    name, line = column.name, f"{column.index.name or 'row'} {column.eq(cell).idxmax()}"
    return ValueError(
        f"{cell!r} in column {name!r}, {line}, {cure}. Or keep it: nominal=[{name!r}]."
    )


def decimal_mark(columns: dict[str, pd.Series], comma_is_usual: bool) -> str:
    """Return the mark that most columns prove. With no proof, 1,234 may be near 1 or 1000."""
    votes, unsure = 0, None
    for column in (column for column in columns.values() if column.dtype == object):
        written = Distinct(column).written
        marked = [c for c in written if isinstance(c, str) and ("." in c or "," in c)][:200]
        point, comma = (all(amount(c, mark)[0] is not None for c in marked) for mark in ".,")
        votes += point - comma
        if marked and point and comma and comma_is_usual:
            unsure = doubt(column, marked[0], "has two readings. Pass decimal='.' or decimal=','")
    if unsure and not votes:
        raise unsure
    return "," if votes < 0 else "."


def numbers_in(cells: list, point: str) -> list[float | None]:
    """Return the cells' numbers, with None for a word and for any unit but the usual one."""
    if point == "." and "_" not in str(cells):  # Python would take 1_2 for 12
        with suppress(ValueError, TypeError):
            return list(map(float, cells))
    amounts = [(n, PLURAL.sub("", unit)) for n, unit in (amount(cell, point) for cell in cells)]
    usual = Counter([unit for n, unit in amounts if n] or [""]).most_common(1)[0][0]
    # A zero needs no unit, and accountants write the currency once.
    return [n if not n or unit == usual or unit + usual in "$€£¥₹" else None for n, unit in amounts]


def as_numbers(distinct: Distinct, point: str, role: str = "") -> pd.Series | None:
    """Return a column as numbers, or None if it is text or codes. Refuse what may be either."""
    column, positions, cells = distinct.column, distinct.positions, distinct.written
    filled = np.count_nonzero(positions >= 0)
    numbers = np.array(numbers_in(cells, point), float)
    strays = [str(cells[i]) for i in np.flatnonzero(np.isnan(numbers))]
    count = len(cells) - len(strays)
    few, repeated = role == "name" or count <= MAX_CODES, filled >= 2 * len(cells)

    # As numbers, 007 would lose its zeros, a long identifier its last digits, and 1.10 be 1.1.
    risky = re.findall(r"(?m)^(?:0\d|\d{16,}$)", "\n".join(map(str, cells)))
    lossy = any(digits[0] == "0" or int(digits) != float(digits) for digits in risky)
    equal = {str(cells[i]) for i in pd.Index(numbers).duplicated(False).nonzero()[0]} - {*strays}
    twins = sorted(cell for cell in equal if point in cell and {cell + "0", cell + "00"} & equal)
    # Words make the column text if they are all of it, or are codes such as 2, 4 and "more".
    words = not all(map(is_number, strays)) and (not count or (few and repeated))
    if role != "number" and (lossy or words or (few and twins) or (filled and not cells)):
        return None

    near = all(is_number(cell) or NEARLY_A_NUMBER.fullmatch(cell) for cell in strays)
    if strays and (role == "number" or near or count >= 4 * len(strays)):
        raise doubt(column, strays[0], f"is unlike its numbers. {STRAY}")
    if twins and repeated and role != "number" and not strays:
        raise doubt(column, twins[0], "is there with a final 0 too. For one number, pass numeric=")
    if strays:
        return None
    values = np.full(len(distinct.cells) + 1, np.nan)
    values[np.flatnonzero(distinct.has_value)] = numbers
    values = values[positions]
    whole = ((values == np.trunc(values)) & (abs(values) < 2**53)).all()
    return pd.Series(values.astype("int64") if whole else values, column.index, name=column.name)


def with_century(day: re.Match) -> str:
    """Write a year of two digits as one from 1930 to 2029."""
    return day[1] + ("19" if day[2] >= "30" else "20") + day[2]


def as_dates(distinct: Distinct, dayfirst: bool | None = None) -> pd.Series | None:
    """Return a column as dates, or None if it holds none. Times with a zone come back in UTC."""
    if not any(re.match(DATE, str(cell)) for cell in distinct.written[:20]):
        return None
    column, cells = distinct.column, pd.Index(distinct.written, object)
    parts = pd.Series(cells.map(str), cells, object).str.extract(DATE).fillna("")
    short = parts[0].str.findall(r"\d+|(?<![A-Za-z])[A-Za-z]{3}").str.join(" ")  # Jan 5 2024
    day = short.str.replace(r"^(\w{1,3} \w+ )(\d\d)$", with_century, regex=True)
    forms = ["%d %m %Y"] * (dayfirst is not False) + ["%m %d %Y"] * (not dayfirst) + DAYS
    ways = [pd.to_datetime(day, format=form, errors="coerce") for form in forms]
    ends = short.str.extract(r"^(\d\d) \d\d (\d\d)$").nunique()
    if ends[0] < ends[1]:  # as in 24-01-30 and 24-01-31, where the year may come first
        day = short.str.replace(r"^()(\d\d)", with_century, regex=True)
        ways.append(pd.to_datetime(day, format="%Y %m %d", errors="coerce"))
    best, second, *_ = sorted(ways, key=pd.Series.count, reverse=True)
    if best.count() < len(cells) / 2:
        return None
    stamps = best.astype(str) + " " + parts[1].str[1:]
    dates = pd.to_datetime(stamps, errors="coerce", utc=True, format="mixed")
    zoned = parts[1].str.contains("[Z+-]|UTC")
    if strays := cells[dates.isna() | (zoned != zoned.iloc[0])].tolist():
        raise doubt(column, strays[0], f"is unlike its dates. {STRAY}")
    if dayfirst is None and not second.hasnans and (differ := best != second).any():
        raise doubt(column, differ.idxmax(), "has two readings. Pass dayfirst=True or False")
    return column.map(dates if zoned.any() else dates.dt.tz_localize(None))


def as_nominal(distinct: Distinct) -> pd.Series:
    """Return a column as categories of text. TRUE and true are both "True"."""
    column, names = distinct.column, [str(clean(cell)) for cell in distinct.cells]
    if all(name.lower() in ("true", "false") for name in names):
        names = [name.capitalize() for name in names]
    place = {name: i for i, name in enumerate(sorted(set(names)))}
    codes = np.array([*map(place.get, names), -1])[distinct.positions]
    return pd.Series(pd.Categorical.from_codes(codes, list(place)), column.index, name=column.name)


def corrected(column: pd.Series, changes: dict, missing: list) -> pd.Series:
    """Replace some cells, and make others missing. The marker -9 matches -9.0 too."""
    if changes := {clean(old): clean(new) for old, new in changes.items()}:
        new = [changes.get(clean(cell), cell) for cell in column]
        column = pd.Series(new, column.index, object, column.name)
    forms = {form for mark in missing for form in (mark, str(mark), f"{clean(mark)}.0")}
    distinct, forms = Distinct(column), forms - {".0"}
    marked = np.array([*(cell in forms for cell in distinct.cells), False])
    return column.mask(marked[distinct.positions]) if marked.any() else column


def typed(column: pd.Series, point: str, role: str, dayfirst: bool | None = None) -> pd.Series:
    """Return cells as numbers, else as dates, else as categories. Declared types stay.

    The role is "number" if the caller says so, "name" for classes and row names, which are
    numbers only if they all plainly are; or else "".
    """
    if column.dtype != object and role != "number":
        return column
    distinct = Distinct(column.astype(object))
    if role == "name" and not all(map(is_number, distinct.written)):
        return as_nominal(distinct)
    found = as_numbers(distinct, point, role)
    found = as_dates(distinct, dayfirst) if found is None else found
    return as_nominal(distinct) if found is None else found


def check_spellings(column: pd.Series, is_target: bool) -> None:
    """Refuse categories that may be one value spelt twice, and a class that may mean "missing"."""
    levels, changes = column.array.categories.tolist(), {}
    counts = np.bincount(column.array.codes.astype(int) + 1, minlength=len(levels) + 1)[1:]
    usual: dict[str, str] = {}
    for level in (str(levels[i]) for i in np.argsort(-counts, kind="stable") if counts[i]):
        key = " ".join(normalize("NFKC", level).casefold().rstrip(".").split())
        if is_target and NO_VALUE.fullmatch(level) and level != "-":  # + and - are classes
            changes[level] = ""
        elif usual.setdefault(key, level) != level:
            changes[level] = usual[key]
    if changes and len(counts) <= max(MAX_CODES, counts.sum() / 2):  # else names or free text
        level, meant = min(changes), changes[min(changes)] or "no class"
        raise doubt(column, level, f"may mean {meant}. If so: replace={ {column.name: changes} }")
