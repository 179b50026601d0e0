"""Reading your own files."""

from pathlib import Path
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_dict_like, is_list_like

from tellapart.datasets.reading import cells, formats, layout
from tellapart.datasets.reading.layout import ROW_NAMES, Column, find_column
from tellapart.threads import progress


def read(
    path: str | Path,
    target: Column = None,
    *,
    nominal: list | str | None = None,
    missing: list | str | float | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    header: bool | None = None,
    sheet: str | None = None,
    numeric: list | str | None = None,
    dayfirst: bool | None = None,
    replace: dict[str, dict] | None = None,
    skip: list | range | int | None = None,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.Series]:
    """Read a table from a CSV file, a workbook, or a file of SPSS, Stata, Parquet or Weka.

    The separator and quotes are detected, and the header is the row that names the target, so
    titles above it, empty rows and footnotes below an empty row do no harm. An unnamed first
    column, as pandas and R write, becomes the index.

    Text stays text unless numbers or dates would lose nothing: ``37,50 EUR`` is a number, and the
    postcode ``02134`` is not. ``?`` and empty cells are missing. So are ``NA``, ``#N/A`` and their
    like among numbers; among text they are values. A file that declares its types keeps them.
    :doc:`data-sources` gives every rule.

    Parameters
    ----------
    path : str or path
        A workbook (``.xlsx``, ``.xlsm``, ``.xls``, ``.ods``); a ``.sav``, ``.dta``, ``.parquet`` or
        ``.arff`` file; or else text separated by commas, semicolons, tabs, bars or spaces, which
        may be packed as ``.gz``, ``.bz2``, ``.xz`` or ``.zip``. It may hold, unpacked, up to
        ``datasets.MAX_FILE_BYTES`` bytes and ``datasets.MAX_FILE_CELLS`` cells.
    target : str or int, optional
        The class column, by name or by position (0 is the first after any index, -1 the last).
        With none, the whole table is returned alone.
    nominal : list of str or int, or "all", optional
        Columns to read as categories, exactly as they are written.
    missing : list, optional
        More cells that mean "no value", such as ``[-999, "unknown"]``.
    encoding : str, default "utf-8"
        The text's encoding, such as ``"cp1252"`` or ``"gbk"``. It is never guessed.
    decimal : {".", ","}, optional
        The decimal mark, for a file that does not show whether ``1,234`` is near 1 or 1000.
    header : bool, optional
        Whether the file has a header. By default it has, except for a ``.data`` file whose target
        is not a name. Without one, the columns are ``column_0``, ``column_1`` and so on.
    sheet : str, optional
        The workbook's sheet. By default, the only one that could hold the table.
    numeric : list of str or int, optional
        Columns to read as numbers even though they look like codes, such as ``00202``.
    dayfirst : bool, optional
        Whether ``01/02/2024`` is in February, for a column in which no date shows it.
    replace : dict, optional
        Corrections, by column: ``{"smoker": {"yes": "Yes"}, "lead": {"<4": 2}}``. A cell that is
        replaced by ``""`` is missing.
    skip : list or range of int, optional
        Lines of a text file, or rows of a sheet, to leave out. The first is 1, as in an editor.
        ``skip=[]`` keeps every line, even one that looks like units or totals.

    Returns
    -------
    X : DataFrame
        Nominal columns are categories of text; the others are numbers or dates.
    y : Series
        The classes, if there is a target: numbers if the file has numbers, and else categories.
        Missing ones stay missing.

    Raises
    ------
    ValueError
        If the file is too large, malformed or ambiguous. The message names the cause and the cure.
    ImportError
        If the format needs a package that is not installed. The message gives the command.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from tellapart import datasets
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "survey.csv")
    ...     _ = path.write_text("Survey\\nzip;weight;label\\n02134;1,5 kg;yes\\n10001;#N/A;no\\n")
    ...     X, y = datasets.read(path, target="label")
    >>> X
         zip  weight
    0  02134     1.5
    1  10001     NaN
    >>> y.tolist()
    ['yes', 'no']
    """
    path = Path(str(Path(path)).strip().strip("\"'")).expanduser()  # Windows copies it in quotes
    if not path.is_file():
        raise FileNotFoundError(f"No file {str(path.absolute())!r}. On Windows, write r'C:\\...'.")
    missing, changes = [*cells.BLANKS, *listed(missing)], replace or {}
    try:
        if decimal not in (None, ".", ",") or not all(map(is_dict_like, changes.values())):
            raise ValueError("decimal= takes '.' or ',', and replace= takes {column: {old: new}}.")
        table, separator = cells_in(path, target, header, encoding, sheet, listed(skip), missing)
        names = [name for name in table if name != ROW_NAMES]
        if names == [target := None if target is None else names[find_column(names, target)]]:
            raise ValueError(f"it has no column but {target!r}.")
        as_is = {*names} - {target} if listed(nominal) == ["all"] else named(names, nominal)
        changes = dict(zip(named(names, list(changes)), changes.values(), strict=True))
        roles = {target: "name", ROW_NAMES: "name"} | dict.fromkeys(named(names, numeric), "number")
        declared = [n for n in names if separator is None and infer_dtype(table[n]) == "string"]

        columns = {n: cells.corrected(c, changes.get(n, {}), missing) for n, c in table.items()}
        columns |= {
            name: cells.as_nominal(cells.Distinct(columns[name])) for name in (*as_is, *declared)
        }
        point = decimal or cells.decimal_mark(columns, separator not in (",", " "))
        for name, column in progress(list(columns.items()), "Reading columns"):
            columns[name] = cells.typed(column, point, roles.get(name, ""), dayfirst)
            if columns[name].dtype == "category" and name not in (*as_is, ROW_NAMES):
                cells.check_spellings(columns[name], name == target)

        X = pd.DataFrame(columns)
        if separator is not None and (skip is None or listed(skip)):
            layout.check_rows(X, X[target or names[-1]])
    except ValueError as error:
        raise ValueError(f"Cannot read {path.name}: {error}") from None
    if separator is not None:
        X.index = X.pop(ROW_NAMES).tolist() if ROW_NAMES in X else pd.RangeIndex(len(X))
    return X if target is None else (X.drop(columns=target), X[target])


def listed(given: Any) -> list:
    """Return an argument as a list, though it be one value or none."""
    return list(given) if is_list_like(given) else [] if given is None else [given]


def named(names: list[str], wanted: Any) -> list[str]:
    return [names[find_column(names, each)] for each in listed(wanted)]


def cells_in(
    path: Path, target: Column, header: Any, encoding: str, sheet: Any, skip: list, missing: list
) -> tuple[pd.DataFrame, str | None]:
    """Return a file's table, and its separator: "" for a workbook, None if it declares types."""
    formats.check_size(path.stat().st_size, "bytes")
    kind = path.suffix.lower()
    try:
        if kind == ".parquet":
            return formats.parquet_table(path), None
        if kind in (".sav", ".dta"):
            return formats.labelled_table(path, missing), None
        if ".arff" in map(str.lower, path.suffixes[-2:]):
            return formats.arff_table(formats.read_text(path, encoding)), None
        if kind in (".xlsx", ".xlsm", ".xls", ".ods"):
            rows, separator = formats.workbook_rows(path, target, sheet), ""
        else:
            rows, separator = formats.delimited_rows(formats.read_text(path, encoding))
    except UnicodeError:
        cure = "Pass its own: encoding='cp1252' (Western Windows), 'gbk' (Chinese) or 'utf-16'."
        raise ValueError(f"it is not {encoding} text. {cure}") from None
    except ModuleNotFoundError as error:
        raise ImportError(f"To read it: pip install {str(error.name).split('.')[0]}") from None
    except MemoryError:  # no fault of the file's
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise ValueError(error if type(error) is ValueError else f"it is faulty. {error}") from None
    header = False if header is None and kind == ".data" and not isinstance(target, str) else header
    rows = {line: rows[line] for line in sorted(rows.keys() - skip)}
    return layout.lay_out(rows, target, header, separator), separator
