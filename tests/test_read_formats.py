"""Each format of datasets.read, on a file that another library wrote; and the size limits."""

import gzip
import re
import sys
import tracemalloc
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from pandas.testing import assert_frame_equal

from tellapart import datasets
from tellapart.datasets.reading import formats

TABLE = pd.DataFrame(
    {
        "zip": ["02134", "2134", "10001"],
        "height": [1.75, None, 1.6],
        "seen": pd.to_datetime(["2024-01-31", "2024-02-01", "2023-12-25"]),
        "label": ["sí", "no", "no"],
    }
)
LIKERT = {1: "Never", 2: "Sometimes", 3: "Always"}


def write_xls(path):
    book = xlwt.Workbook()
    sheet, date = book.add_sheet("data"), xlwt.easyxf(num_format_str="yyyy-mm-dd")
    for i, row in enumerate([TABLE.columns, *TABLE.to_numpy()]):
        for j, cell in enumerate(row):
            if pd.notna(cell):
                sheet.write(i, j, cell, *[date] * isinstance(cell, pd.Timestamp))
    book.save(path)


WRITERS = {
    **dict.fromkeys(["csv.gz", "csv.bz2", "csv.xz", "zip"], lambda p: TABLE.to_csv(p, index=False)),
    **dict.fromkeys(["xlsx", "xlsm"], lambda p: TABLE.to_excel(p, index=False, engine="openpyxl")),
    "ods": lambda path: TABLE.to_excel(path, index=False, engine="odf"),
    "xls": write_xls,
    "parquet": lambda path: (
        pl.from_pandas(TABLE).with_columns(pl.col("seen").dt.date()).write_parquet(path)
    ),
    "dta": lambda path: TABLE.to_stata(path, write_index=False, version=118),
    "sav": lambda path: pyreadstat.write_sav(TABLE, str(path)),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_the_same_table_from_every_format(tmp_path, kind):
    WRITERS[kind](path := tmp_path / f"table.{kind}")
    table = datasets.read(path)
    assert [dtype.kind for dtype in table.dtypes] == list("OfMO")
    expected = TABLE.astype({"zip": "category", "label": "category", "seen": table["seen"].dtype})
    assert_frame_equal(table, expected)
    X, y = datasets.read(path, "label")
    assert_frame_equal(X.join(y), table)


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_was_cut_off_is_refused(tmp_path, kind):
    WRITERS[kind](path := tmp_path / f"table.{kind}")
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(ValueError, match=f"Cannot read table.{kind}"):
        datasets.read(path)


@pytest.mark.parametrize("kind", ["sav", "dta", "parquet"])
def test_a_likert_item_keeps_its_labels_and_their_order(tmp_path, kind):
    path, codes = tmp_path / f"survey.{kind}", pd.DataFrame({"often": [3, 1, 3]})
    answers = pd.Categorical(codes["often"].map(LIKERT), LIKERT.values(), ordered=True)
    if kind == "sav":
        pyreadstat.write_sav(codes, str(path), variable_value_labels={"often": LIKERT})
    elif kind == "dta":
        codes.to_stata(path, write_index=False, value_labels={"often": LIKERT})
    else:
        codes.assign(often=answers).to_parquet(path)
    found = datasets.read(path)["often"]
    assert (found.tolist(), found.cat.ordered) == (["Always", "Never", "Always"], True)
    assert list(found.cat.categories) in (list(LIKERT.values()), ["Never", "Always"])


def test_what_spss_declares(tmp_path):
    table = pd.DataFrame({"age": [*range(20, 31), 99], "ends": [1, 2, 3] * 4})
    table = table.assign(region=table["ends"], twice=table["ends"], asked=[1, 8, 9] * 4)
    labels = {
        "age": {99: "Refused"},
        "ends": {1: "Low", 3: "High"},
        "region": {1: "North", 2: "East", 3: "South"},
        "twice": {1: "Own", 2: "Other", 3: "Other"},
        "asked": {1: "Yes", 8: "Unsure", 9: "Refused"},
    }
    declared = {"variable_measure": {"region": "nominal"}, "missing_ranges": {"asked": [9]}}
    pyreadstat.write_sav(table, str(tmp_path / "s.sav"), variable_value_labels=labels, **declared)
    X = datasets.read(tmp_path / "s.sav", missing=[99, 8])
    assert X["age"].dropna().tolist() == list(range(20, 31))
    assert list(X["ends"].cat.categories) == ["Low", "2", "High"]
    assert (X["region"][0], X["region"].cat.ordered) == ("North", False)
    assert X["twice"][:3].tolist() == ["Own", "Other (2)", "Other (3)"]
    assert X["asked"].dropna().tolist() == ["Yes"] * 4


@pytest.mark.parametrize(("kind", "package"), [("parquet", "pyarrow"), ("sav", "pyreadstat")])
def test_a_missing_package_is_named(tmp_path, monkeypatch, kind, package):
    WRITERS[kind](path := tmp_path / f"table.{kind}")
    for module in (package, f"{package}.parquet"):
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=f"pip install {package}$"):
        datasets.read(path)


@pytest.mark.parametrize("kind", WRITERS)
def test_the_limit_on_cells(tmp_path, monkeypatch, kind):
    WRITERS[kind](path := tmp_path / f"table.{kind}")
    monkeypatch.setattr(formats, "MAX_FILE_CELLS", 11)
    with pytest.raises(ValueError, match="cells or more, and the limit is 11.*pandas"):
        datasets.read(path)


def test_the_limit_on_bytes_counts_them_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 1000)
    (tmp_path / "plain.csv").write_bytes(b" " * 2000)
    (tmp_path / "small.csv.gz").write_bytes(gzip.compress(b" " * 2000))
    with zipfile.ZipFile(tmp_path / "small.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet", " " * 2000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="bytes or more, and the limit is 1,000"):
            datasets.read(path)


def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in [["x", "label"], [1, "a"]]:
        book.active.append(row)
    book.active["Z1048576"].number_format = "0.00"  # an empty cell with a style does no harm
    book.save(tmp_path / "styled.xlsx")
    assert datasets.read(tmp_path / "styled.xlsx").shape == (1, 2)

    book.active["Z1048576"] = "stray"
    book.save(tmp_path / "stray.xlsx")
    document, sheet, last = OpenDocumentSpreadsheet(), Table(name="data"), TableRow()
    last.addElement(TableCell(numbercolumnsrepeated=25))
    last.addElement(TableCell(valuetype="float", value=1))
    sheet.addElement(TableRow(numberrowsrepeated=1_048_575))
    sheet.addElement(last)
    document.spreadsheet.addElement(sheet)
    document.save(str(tmp_path / "stray.ods"))
    monkeypatch.setattr(formats, "CalamineWorkbook", None)
    for name in ("stray.xlsx", "stray.ods"):
        with pytest.raises(ValueError, match=r"spans 2\d,\d{3},\d{3} cells.*stray cell"):
            datasets.read(tmp_path / name)


def test_cells_merged_across_rows_are_not_left_blank(tmp_path):
    table = TABLE.set_index(["label", "zip"])  # pandas merges the two cells "no"
    table.to_excel(tmp_path / "table.xlsx", engine="openpyxl")
    assert datasets.read(tmp_path / "table.xlsx")["label"].tolist() == ["sí", "no", "no"]
    table.to_excel(tmp_path / "table.ods", engine="odf")
    with pytest.raises(ValueError, match="merged.*xlsx"):
        datasets.read(tmp_path / "table.ods")


def test_a_formula_saved_as_zero_and_marked_for_calculation(tmp_path):
    """XlsxWriter saves formulas so."""
    book = openpyxl.Workbook()
    for row in [["x", "twice"], [1, "=A2*2"]]:
        book.active.append(row)
    book.save(tmp_path / "empty.xlsx")
    for value in "02":
        with (
            zipfile.ZipFile(tmp_path / "empty.xlsx") as old,
            zipfile.ZipFile(tmp_path / f"{value}.xlsx", "w") as new,
        ):
            for part in old.namelist():
                new.writestr(
                    part, re.sub("<v ?/>|<v></v>", f"<v>{value}</v>", old.read(part).decode())
                )
    assert datasets.read(tmp_path / "2.xlsx")["twice"].tolist() == [2]
    with pytest.raises(ValueError, match="B2 has no saved value"):
        datasets.read(tmp_path / "0.xlsx")


def test_a_small_file_needs_little_memory(tmp_path):
    (path := tmp_path / "table.csv").write_text("x,label\n1,a\n2,b\n")
    datasets.read(path, "label")  # the imports
    tracemalloc.start()
    datasets.read(path, "label")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


def test_a_column_of_lists_is_named(tmp_path):
    pd.DataFrame({"tags": [[1], [2, 3]], "age": [30, 40]}).to_parquet(
        path := tmp_path / "t.parquet"
    )
    with pytest.raises(ValueError, match="'tags' holds lists"):
        datasets.read(path)
