"""Data sets by name or UCI id: bundled, in the ``TELLAPART_DATA`` folder, or downloaded."""

import io
import os
import tomllib
import warnings
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any

import pandas as pd

from tellapart.datasets.download import (
    TIME_LIMIT,
    DataUnavailable,
    cache_folder,
    download,
    saved_as,
)
from tellapart.datasets.reading.cells import (
    BLANKS,
    Distinct,
    as_dates,
    as_nominal,
    as_numbers,
    decimal_mark,
    typed,
)
from tellapart.datasets.reading.files import read
from tellapart.datasets.reading.layout import as_name, find_column

BUNDLED = Path(__file__).with_name("bundled")
_CATALOGUE = tomllib.loads(Path(__file__).with_name("catalogue.toml").read_text(encoding="utf-8"))
ENTRIES, PACKAGES = _CATALOGUE["sets"], _CATALOGUE["packages"]
PAPER_SETS = tuple(ENTRIES)[:19]  # the distance paper's, in the order of its Table 1


def catalogue() -> pd.DataFrame:
    """List the named data sets, with their credit and the source of each copy.

    Returns
    -------
    DataFrame
        One row a set: ``uci_id``, ``title``, ``target``, ``credit``, ``bundled`` and ``source``.

    Examples
    --------
    >>> from tellapart import datasets
    >>> datasets.catalogue().loc["car", "title"]
    'Car Evaluation'
    """
    table = pd.DataFrame.from_dict(ENTRIES, orient="index").loc[list(ENTRIES)]
    packages = {name: f"{p['registry']}: {name} {p['version']}" for name, p in PACKAGES.items()}
    table["bundled"] = table["package"].notna()
    table["source"] = (table["package"].map(packages) + ", " + table["file"]).fillna("UCI")
    return table[["uci_id", "title", "target", "credit", "bundled", "source"]].rename_axis(
        "dataset"
    )


def load(
    name: str | int,
    target: str | int | None = None,
    *,
    identifiers: bool = False,
    timeout: float = TIME_LIMIT,
) -> tuple[pd.DataFrame, pd.Series]:
    """Load a data set of the UCI Machine Learning Repository.

    A bundled set needs no network. Any other is sought as ``NAME.csv`` or ``ID.csv`` (with a
    header, class last) in the folder that ``TELLAPART_DATA`` names, and is otherwise downloaded
    once and cached. ``TELLAPART_OFFLINE=1`` forbids downloads; ``TELLAPART_CACHE`` moves the cache.
    A copy gives the same table as the download if ``uci-ID-variables.csv``, from a cache, lies
    beside it or in the cache. Without that list, its cells decide its types, as in `read`.

    Parameters
    ----------
    name : str or int
        A name from `catalogue`, or a UCI id: the number in the address of the set's page.
    target : str or int, optional
        The class column. By default the one in the catalogue, or else the one that UCI names.
    identifiers : bool, default False
        Keep the columns that only name a row.
    timeout : float, default 30
        The seconds that a download may take.

    Returns
    -------
    X : DataFrame
        Nominal columns are categories of text; the others are numbers.
    y : Series
        The classes.

    Raises
    ------
    DataUnavailable
        If the set needs a download that is forbidden, fails or takes too long.

    Examples
    --------
    >>> from tellapart import datasets
    >>> X, y = datasets.load("car")
    >>> X.shape, y.name
    ((1728, 6), 'acceptability')
    """
    if isinstance(name, Integral) or str(name).isdecimal():
        name = {entry["uci_id"]: key for key, entry in ENTRIES.items()}.get(int(name), int(name))
    entry = ENTRIES.get(name, {})
    if "package" in entry:
        return _split(_cells(BUNDLED / f"{name}.csv"), entry, target, identifiers)
    uci_id = entry.get("uci_id", name)
    if folder := os.getenv("TELLAPART_DATA"):
        for stem in (name, uci_id, f"uci-{uci_id}"):
            if (path := Path(folder, f"{stem}.csv").expanduser()).is_file():
                return _load_copy(path, uci_id, entry.get("target"), target, identifiers)
    if not isinstance(uci_id, int):
        raise ValueError(
            f"No data set is named {name!r}. Give a UCI id or one of {', '.join(ENTRIES)}. "
            "For a file, use datasets.read."
        )
    try:
        content = download(uci_id, timeout)
    except DataUnavailable as reason:
        raise DataUnavailable(
            f"UCI data set {name} is not bundled, and {reason}. To use a copy, save it as "
            f"{name}.csv (class last) in a folder, and set TELLAPART_DATA to that folder."
        ) from reason.__cause__
    entry = _describe(content.variables, target)
    return _split(_cells(io.StringIO(content.cells)), entry, target, identifiers)


def _load_copy(
    path: Path, uci_id: int | str, usual: str | None, target: str | int | None, identifiers: bool
) -> tuple[pd.DataFrame, pd.Series]:
    """Load a local copy: as its download, if UCI's list of its variables is at hand."""
    text = read(path, nominal="all", missing="NaN", header=True, skip=[])
    table = pd.DataFrame(text, dtype=object)
    for variables in (saved_as(folder, uci_id)[0] for folder in (path.parent, cache_folder())):
        names = _cells(variables)["name"].map(as_name).tolist() if os.path.isfile(variables) else []
        if {*table} <= {*names}:
            if target is None and list(table) != names:  # not UCI's own file, so the class is last
                target = table.columns[-1]
            entry = _describe(variables.read_text(encoding="utf-8"), target)
            return _split(table, entry, target, identifiers)
    by_place = target is None or (target == usual and usual not in table)
    y = _classes(table.pop(table.columns[find_column(list(table), -1 if by_place else target)]))
    point = decimal_mark(dict(table.items()), comma_is_usual=False)
    for name, column in table.items():
        table[name] = as_nominal(distinct := Distinct(column))
        if (numbers := as_numbers(distinct, point)) is not None:
            table[name] = numbers
        with suppress(ValueError):  # dates that could be read in two ways stay text
            if numbers is None and (dates := as_dates(distinct)) is not None:
                table[name] = dates
    return table, y.rename(usual) if by_place and usual else y


def _describe(csv: str, target: str | int | None) -> dict[str, Any]:
    """Turn UCI's list of variables into a catalogue entry."""
    variables = pd.read_csv(io.StringIO(csv), dtype=str, keep_default_na=False)

    def having(key: str, *values: str) -> list[str]:
        return variables["name"][variables[key].isin(values)].tolist()

    targets = having("role", "Target")
    if target is None and len(targets) != 1:
        choices = targets or having("role", "Feature")
        raise ValueError(f"UCI names {len(targets)} targets. Pass one of {choices} as target=.")
    return {
        "target": targets[0] if target is None else target,
        "nominal": having("type", "Categorical", "Binary"),
        "identifiers": having("role", "ID"),
        "unused": having("role", "Other") + (targets if len(targets) > 1 else []),
    }


def _cells(csv: Path | io.StringIO) -> pd.DataFrame:
    """Read a well-formed CSV file as text."""
    table = pd.read_csv(csv, dtype=str, keep_default_na=False)
    table = table.apply(lambda column: column.str.strip())
    return table.mask(table.isin(BLANKS))


def _classes(column: pd.Series) -> pd.Series:
    """Return the classes as numbers or text. Adult's test rows end theirs with a full stop."""
    levels = set(column.dropna())
    column = column.replace({f"{level}.": level for level in levels}).astype(object)
    y = typed(column, ".", "name")
    return y.astype(y.cat.categories.dtype) if y.dtype == "category" else y


def _split(
    table: pd.DataFrame, entry: dict[str, Any], target: str | int | None, identifiers: bool
) -> tuple[pd.DataFrame, pd.Series]:
    """Type and divide a table of text as its entry says."""
    target = table.columns[find_column(list(table), entry["target"] if target is None else target)]
    y = _classes(table.pop(target))
    if target in entry.get("nominal", []) and y.dtype.kind in "if" and y.nunique() > 15:
        y = y.astype("category")  # or so many numbers would pass for a measurement
    left_out = entry.get("unused", []) + ([] if identifiers else entry.get("identifiers", []))
    nominal = [*entry.get("nominal", []), entry["target"]]
    if "numeric" in entry:
        nominal = list(table.columns.difference(entry["numeric"] + entry.get("identifiers", [])))
    columns = {}
    for name, column in table.drop(columns=left_out, errors="ignore").items():
        columns[name] = column.infer_objects().astype("category")
        if name not in nominal:
            cells = column.where(column.isin(Distinct(column).written))
            numbers = pd.to_numeric(cells, errors="coerce")
            words = cells[numbers.isna()].dropna().unique().tolist()
            if len(words) <= numbers.nunique() / 2:  # else an identifier, or UCI's type is wrong
                columns[name] = numbers
                if words:
                    warnings.warn(
                        f"Among the numbers of {name!r}, {words} count as missing.", stacklevel=3
                    )
    return pd.DataFrame(columns).dropna(axis="columns", how="all"), y
