"""datasets.read on files as people and spreadsheets save them."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from tellapart import KNNClassifier, datasets

NAN = float("nan")
CLEAN = "age,height,region,label\n34,1.75,NA,yes\n51,1.6,São Paulo,no\n28,?,None,yes\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
HEADER = ["age", "height", "region", "label"]
ROWS = [[34, 1.75, "NA", "yes"], [51, 1.6, "São Paulo", "no"], [28, None, "None", "yes"]]


@pytest.fixture
def read(tmp_path):
    """Save text, bytes or a dict of sheets, and read the file."""

    def read(content, name="table.csv", target="label", merge=None, **options):
        path = tmp_path / name
        if isinstance(content, dict):
            workbook = openpyxl.Workbook()
            for title, rows in content.items():
                sheet = workbook.create_sheet(title)
                for row in rows:
                    sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
            workbook.save(path := path.with_suffix(".xlsx"))
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return datasets.read(path, target, **options)

    return read


@pytest.fixture
def column(read):
    """Read the cells as one column of a file."""

    def column(*cells, separator=",", **options):
        lines = [f"x{separator}label", *(f'"{cell}"{separator}a' for cell in cells)]
        return read("\n".join(lines), **options)[0]["x"]

    return column


def assert_clean(X, y):
    region = pd.Categorical(["NA", "São Paulo", "None"])
    expected = pd.DataFrame({"age": [34, 51, 28], "height": [1.75, 1.6, NAN], "region": region})
    assert_frame_equal(X, expected)
    assert y.dtype == "category"
    assert (y.name, y.tolist(), list(y.index)) == ("label", ["yes", "no", "yes"], [0, 1, 2])


SAME = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", "  , ").replace("\n", " \n"),
    "padded quotes": CLEAN.replace(",São Paulo,", ', "São Paulo" ,'),
    "no-break space": CLEAN.replace(" ", "\xa0"),
    "separate accent": CLEAN.replace("ã", "a\u0303"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n   \n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after the data only": CLEAN.replace("yes", "yes,").replace("no\n", "no,\n"),
    "empty cell": CLEAN.replace("?", ""),
    "title": "Survey of May, 2024\n\n" + CLEAN,
    "title over semicolons": "Survey, May, 2024\n\n" + SEMICOLONS,
    "title that names the target": "label,,,\nTarget,label\n" + CLEAN,
    "footnotes": CLEAN + "\nSource: a survey,,,\nCollected in May\n\nEnd\n",
    "rule under the header": CLEAN.replace("34,", "---,---,---,---\n34,"),
    "group names": "body,,place,outcome\n" + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "header repeated": CLEAN.replace("28,", "age,height,region,label\n28,"),
    "pandas index": ",age,height,region,label\n"
    + "".join(f"{i},{line}\n" for i, line in enumerate(CLEAN.splitlines()[1:])),
    "sheet": {"data": [HEADER, *ROWS]},
    "sheet off the corner": {"data": [["Survey"], [], *([None, *r] for r in [HEADER, *ROWS])]},
    "sheet with a stray note": {"data": [HEADER, *ROWS, [], [], [*[None] * 8, "check this"]]},
    "sheet after notes": {"notes": [["Collected in May"]], "data": [HEADER, *ROWS]},
    "sheet of text": {"data": [line.split(";") for line in SEMICOLONS.splitlines()]},
    "sheet with an error": {"data": [HEADER, *ROWS[:2], [28, "#N/A", "None", "yes"]]},
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_table(read, form):
    assert_clean(*read(SAME[form]))


@pytest.mark.parametrize("name", ["TABLE.CSV", "table.tsv", "table.txt", "table.data", "表 (1)"])
def test_any_file_name(read, name):
    assert_clean(*read(CLEAN, name))


@pytest.mark.parametrize("target", ["label", "LABEL ", -1, 3])
def test_ways_to_name_the_target(read, target):
    assert_clean(*read(CLEAN, target=target))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("seed", range(5))
def test_what_pandas_writes_comes_back(read, separator, seed):
    rng = np.random.default_rng(seed)
    levels = ["NA", "a, b", 'say "hi"', "x;y", "it's", "<b>", "50%_a&b", "$x$", "=1+1", "北京"]
    X = pd.DataFrame({"size, cm": rng.normal(size=40) * 10.0 ** rng.integers(-8, 8, 40)})
    X["text"] = pd.Categorical(rng.choice(levels, 40))
    X = X.mask(rng.random(X.shape) < 0.1)
    X["text"] = X["text"].cat.remove_unused_categories()
    y = rng.choice(levels[1:], 40).tolist()
    decimal = "," if separator == ";" else "."
    found, labels = read(X.assign(label=y).to_csv(sep=separator, decimal=decimal))
    assert_frame_equal(found, X, check_exact=True)
    assert labels.tolist() == y


@pytest.mark.parametrize("marker", ["", "?", "NA", "#N/A", "n/a", "NaN", "#DIV/0!", "NULL", "-"])
def test_markers_among_numbers_are_missing(column, marker):
    np.testing.assert_array_equal(column("1.5", marker, "2"), [1.5, NAN, 2])


def test_among_text_only_a_question_mark_and_nothing_are_missing(column):
    values = column("NA", "None", "?", "", "EU")
    assert values.isna().tolist() == [False, False, True, True, False]
    assert list(values.cat.categories) == ["EU", "NA", "None"]


def test_more_markers_on_request(column):
    values = column("1", "-999", "-999.0", "unknown", missing=[-999, "unknown"])
    np.testing.assert_array_equal(values, [1, NAN, NAN, NAN])


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1,234.5", "12"], ",", [1234.5, 12]),
        (["45,000", "120,000"], ",", [45000, 120000]),
        (["1.234", "5.678"], ",", [1.234, 5.678]),
        (["1,5", "2,25"], ",", [1.5, 2.25]),
        (["1.234,5", "1\xa0234,5", "1.000"], ";", [1234.5, 1234.5, 1000]),
        (["0,125", "1,250"], ";", [0.125, 1.25]),
        (["1'234.5", "1e-3"], ";", [1234.5, 0.001]),
        (["$1,200.50", "($3)", "-$4"], ",", [1200.5, -3, -4]),
        (["12,5 €", "3 €"], ";", [12.5, 3]),
        (["12%", "7.5%"], ",", [0.12, 0.075]),
        (["−3", "１２"], ",", [-3, 12]),
        (["3.7 kg", "12 kg", "0"], ",", [3.7, 12, 0]),
        (["1,5E3", "2,5E3", "3,25E3"], ";", [1500, 2500, 3250]),
        (["37,50 EUR", "1.200,00 EUR"], ";", [37.5, 1200]),
        (["USD 5", "USD 7.25"], ",", [5, 7.25]),
        (["5.1mmol/L", "6mmol/L"], ",", [5.1, 6]),
        (["36.6 °C", "-2 °C"], ",", [36.6, -2]),
        (["$1,200", "300"], ",", [1200, 300]),
        (["3", "10000000000000000"], ",", [3, 1e16]),
        (["1.50", "2.25", "0.10"], ",", [1.5, 2.25, 0.1]),
        (["1", "1.0", "-0.0", "0.0"], ",", [1, 1, 0, 0]),
    ],
)
def test_numbers_as_spreadsheets_format_them(column, cells, separator, expected):
    assert column(*cells, separator=separator).tolist() == expected


def test_an_ambiguous_number_is_settled_by_its_neighbours_or_the_caller(read, column):
    assert read("a;b;label\n1.234;0,5;x\n")[0]["a"].tolist() == [1234]
    assert read("a;b;label\n1.234;0.5;x\n")[0]["a"].tolist() == [1.234]
    assert column("1,234", separator=";", decimal=",").tolist() == [1.234]
    assert column("1,234", separator=";", decimal=".").tolist() == [1234]
    assert read({"s": [["a", "b", "label"], [1.234, "0,5", "x"]]})[0]["a"].tolist() == [1.234]


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"],
        ["0", "1", "2", "3", "4+"] * 2,
        ["None", "1", "2"],
        ["A1", "B2", "17"],
        ["9007199254740992", "9007199254740993"],
        ["02134", "2134", "10001"],
        ["02", "04"],
        ["250.1", "250.10", "401.9"],
        ["250.0", "250.00"],
        ["1st", "2nd", "3rd"],
        ["12A", "14B", "3C", "7A"],
        ["A11", "A12", "A13"],
        ["1_2", "12"],
        ["10-14", "15-19", "0-4"],
        ["<=50K", ">50K"],
        ["1", "2", ">2"] * 2,
        ["1.2.10", "1.3.11"],
        ["20-45-67", "30-91-12"],
        ["10:30", "11:45"],
        ["two  spaces", "one space"],
    ],
)
def test_codes_stay_text(column, cells):
    assert column(*cells).tolist() == cells


def test_integer_codes_are_nominal_on_request(read):
    text = "zip,age,label\n01234,30,1\n99,40,2\n"
    X, y = read(text, nominal=["zip"])
    assert (X["zip"].tolist(), X["age"].tolist(), y.tolist()) == (["01234", "99"], [30, 40], [1, 2])
    assert (read(text, nominal="all")[0].dtypes == "category").all()


def test_booleans_and_dates_agree_between_a_sheet_and_its_csv(read):
    rows = [[True, datetime.datetime(2024, 1, 31), "a"], [False, None, "b"]]
    sheet, _ = read({"data": [["member", "joined", "label"], *rows]})
    assert_frame_equal(sheet, read("member,joined,label\nTRUE,2024-01-31,a\nfalse,NA,b\n")[0])
    assert sheet["member"].tolist() == ["True", "False"]
    assert sheet["joined"][0] == pd.Timestamp(2024, 1, 31)


JANUARY = [pd.Timestamp(2024, 1, 31), pd.Timestamp(2024, 2, 1)]


@pytest.mark.parametrize(
    "cells",
    [
        ["31.01.2024", "01.02.2024"],
        ["31.01.24", "01.02.24"],
        ["31/1/24", "1/2/2024"],
        ["1/31/2024", "2/1/2024"],
        ["2024/01/31", "2024/2/1"],
        ["31-Jan-24", "01-FEB-24"],
        ["January 31, 2024", "Feb. 1, 2024"],
        ["Wednesday, 31 January 2024", "Thursday, 1 February 2024"],
        ["2024年1月31日", "2024年2月1日"],
        ["31JAN2024", "01FEB2024"],
        ["31JAN24:00:00:00", "01FEB24:00:00:00"],
        ["2024-Jan-31", "2024-Feb-01"],
        ["Jan 31st, 2024", "Feb 1st, 2024"],
        ["1/31/2024 12:00 AM", "2/1/2024"],
    ],
)
def test_dates_as_people_write_them(column, cells):
    assert column(*cells, "NA").tolist() == [*JANUARY, pd.NaT]


def test_times_keep_their_instant(column):
    zoned = column("2024-01-01T10:00:00Z", "2024-07-01T12:00:00.5+02:00")
    assert zoned.tolist() == [
        pd.Timestamp(t, tz="UTC") for t in ("2024-1-1 10:00", "2024-7-1 10:00:00.5")
    ]
    assert column("1/31/2024 3:04 PM")[0] == pd.Timestamp(2024, 1, 31, 15, 4)
    assert column("31-Jan-30", "31-Jan-29").dt.year.tolist() == [1930, 2029]


def test_the_order_of_day_and_month_is_not_guessed(column):
    with pytest.raises(ValueError, match="'01/02/2024' in column 'x', line 3.*dayfirst="):
        column("01/01/2024", "01/02/2024")
    assert column("01/02/2024", dayfirst=True)[0] == pd.Timestamp(2024, 2, 1)
    assert column("01/02/2024", dayfirst=False)[0] == pd.Timestamp(2024, 1, 2)
    assert column("2024-01-02", dayfirst=True)[0] == pd.Timestamp(2024, 1, 2)


def test_a_short_year_may_come_first(column):
    with pytest.raises(ValueError, match="two readings.*dayfirst="):
        column("24-01-31", "24-02-01")
    assert column("24-01-31", "24-02-01", dayfirst=False).tolist() == JANUARY
    assert column("24-01-20", "24-02-01", dayfirst=True).dt.year.tolist() == [2020, 2001]
    assert column("15/03/85", "15/07/91").dt.year.tolist() == [1985, 1991]


def test_a_unit_may_be_plural_or_a_degree_sign(column):
    assert column("1 year", "2 years", "5 years").tolist() == [1, 2, 5]
    assert column("36.6°", "38°").tolist() == [36.6, 38]
    with pytest.raises(ValueError, match="'5 m'"):
        column("1 ms", "2 ms", "5 m")


def test_a_header_of_three_rows_loses_no_name(read):
    X, _ = read("age,,outcome\n,size,\n,cm,label\n34,170,yes\n51,160,no\n")
    assert X.to_dict("list") == {"age": [34, 51], "cm": [170, 160]}


PEOPLE = "name,age,label\n" + "".join(f"p{i},{20 + i},{i % 2}\n" for i in range(20))


@pytest.mark.parametrize("rows", ["Average,29.5,0.5\nStDev,5.9,0.51", "Min,20,0\nMax,39,1"])
def test_several_rows_of_statistics_are_refused(read, rows):
    with pytest.raises(ValueError, match=r"skip=\[22, 23\]"):
        read(PEOPLE + rows)
    assert len(read(PEOPLE + "Max,40,1")[0]) == 21


def test_a_row_of_rare_values_is_data(read):
    X, _ = read("sky,wind,label\n" + "sun,low,yes\nrain,high,no\n" * 10 + "fog,none,yes\n")
    assert len(X) == 21


def test_truth_values_match_between_files_with_and_without_gaps(read):
    X, y = read("ill,label\n" + "TRUE,a\nFALSE,b\n" * 10 + "NA,a\n")
    new, _ = read("ill,label\nTRUE,a\nFALSE,b\n")
    assert KNNClassifier().fit(X, y).predict(new).tolist() == ["a", "b"]


MEASURED = [f"{n / 7:.3f}" for n in range(1, 31)]


@pytest.mark.parametrize(
    "cells",
    [
        [*MEASURED, "<4", *(f"<{n}" for n in range(10))],
        ["5", "6.5", "7", "<4"],
        [*MEASURED, "pending"],
        ["3.7 kg", "4.1 kg", "900 g"],
        ["0,5", "1,5"] * 3 + ["2.5"],
        ["31/01/2024", "30/01/2024", "01/29/2024"],
        ["2024-01-31", "2024-01-30", "2024-02-31"],
        ["2024-01-31", "2024-01-30", "never"],
        ["2024-01-31 10:00", "2024-01-31 10:00Z"],
    ],
)
def test_a_stray_cell_is_named_and_nominal_keeps_it(column, cells):
    with pytest.raises(ValueError, match=r"in column 'x', line \d+, is unlike.*nominal=\['x'\]"):
        column(*cells)
    assert column(*cells, nominal="x").tolist() == cells


def test_the_cures_for_a_stray_cell(column):
    cells = ["5", "<4", "6.5", "7"]
    np.testing.assert_array_equal(column(*cells, missing="<4"), [5, NAN, 6.5, 7])
    assert column(*cells, replace={"X": {"<4": 2}}).tolist() == [5, 2, 6.5, 7]
    assert column(*cells, skip=3).tolist() == [5, 6.5, 7]


def test_final_zeros_among_many_numbers(column):
    cells = [*MEASURED, "1.5", "1.50"]
    assert column(*cells).tolist()[-2:] == [1.5, 1.5]
    with pytest.raises(ValueError, match="'1.5' in column 'x'.*numeric=.*nominal="):
        column(*cells * 2)  # they repeat, as diagnoses do
    assert column(*cells * 2, numeric="x").tolist()[-2:] == [1.5, 1.5]
    assert column("00202", "00043", numeric=["x"]).tolist() == [202, 43]


def test_codes_in_a_sheet_and_in_the_target(read):
    X, y = read({"s": [["code", "label"], ["007", "1.1"], ["7", "1.10"], [7, "1.1"]]})
    assert (X["code"].tolist(), y.tolist()) == (["007", "7", "7"], ["1.1", "1.10", "1.1"])
    doses = read("x,label\n1,5 mg\n2,0.5 mg\n")[1]
    assert (doses.tolist(), doses.dtype) == (["5 mg", "0.5 mg"], "category")


@pytest.mark.parametrize("queries", [["02", "04"], ["10", "10"], ["04", "10"]])
def test_a_query_file_meets_the_codes_of_the_training_file(read, queries):
    X, y = read("doors,label\n02,c02\n04,c04\n10,c10\nmore,other\n")
    model = KNNClassifier("om", 1).fit(X, y)
    new = read("\n".join(["doors", *queries]), target=None)
    assert model.predict(new).tolist() == [f"c{doors}" for doors in queries]


def test_a_query_file_that_drops_a_unit_of_the_training_file_is_refused(read):
    X, y = read("doors,label\n" + "2 doors,a\n4 doors,b\nmore,c\n" * 2)
    model, queries = KNNClassifier("om", 1).fit(X, y), "doors,label\n2 doors,\n4 doors,\n"
    with pytest.raises(ValueError, match="nominal="):
        model.predict(read(queries)[0])
    assert model.predict(read(queries, nominal="doors")[0]).tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("usual", "other"), [("Yes", "yes"), (">50K", ">50K."), ("AA", "Aa"), ("a b", "a  b")]
)
@pytest.mark.parametrize("name", ["x", "label"])
def test_two_spellings_need_a_decision(read, usual, other, name):
    table = pd.DataFrame({"x": list("pqp"), "label": list("ppq"), name: [usual, other, usual]})
    text = table.to_csv(index=False)
    with pytest.raises(ValueError, match=f"{other}.*line 3.*{usual}.*replace=.*nominal="):
        read(text)
    for options, expected in [
        ({"nominal": name}, other),
        ({"replace": {name: {other: usual}}}, usual),
    ]:
        X, y = read(text, **options)
        assert X.join(y)[name].tolist() == [usual, expected, usual]


def test_free_text_may_differ_in_case(column):
    cells = ["ok", "OK", *(f"comment {n} of many" for n in range(20))]
    assert column(*cells).tolist() == cells


def test_na_in_a_text_target_needs_a_decision(read):
    text = "x,label\nNA,EU\nEU,NA\nEU,-\n"
    with pytest.raises(ValueError, match="'NA' in column 'label', line 3.*replace=.*nominal="):
        read(text)
    assert read(text, nominal="label")[1].tolist() == ["EU", "NA", "-"]
    X, y = read(text, replace={"label": {"NA": ""}})
    assert (X["x"][0], y.isna().tolist()) == ("NA", [False, True, False])


@pytest.mark.parametrize(
    ("line", "cell"),
    [
        ('"a 4"" , nail"', 'a 4" , nail'),
        ('"a 4"" , nail" ', 'a 4" , nail'),
        ('"two\nlines"', "two\nlines"),
        ("'very big'", "very big"),
        (r"'it\'s, big'", "it's, big"),
        (r'"a 4\" nail"', 'a 4" nail'),
        ('"C:\\data\\"', "C:\\data\\"),
        ("'90s", "'90s"),
        ("~x~", "~x~"),
    ],
)
def test_quotes_and_escapes(read, line, cell):
    X, _ = read(f"x,n,label\n{line},1,a\nsmall,2,b\n")
    assert X["x"].tolist() == [cell, "small"]


RATINGS = [f"{n % 5 + 1},{n % 3 + 1},{n % 2}" for n in range(30)]
WORDS = [f"{'Agree' if n % 3 else 'Disagree'},{'ab'[n % 2]},{'pq'[n % 2]}" for n in range(30)]
NAMED = [f"Person {n},{n * 1.5},{n % 2}" for n in range(30)]


@pytest.mark.parametrize(
    ("above", "rows", "below"),
    [
        (["How happy are you?,How often?,Would you return?"], RATINGS, []),
        (["How happy?,How often?,Return?", "{QID1},{QID2},{QID3}"], RATINGS[:6], []),
        (["How happy are you?,How often?,Would you return?"], WORDS, []),
        ([",mg,"], RATINGS, []),
        ([], NAMED, ["Total,652.5,15"]),
        ([], NAMED, ["Total (n=30),652.5,1"]),
        ([], NAMED, [",652.5,15"]),
        ([], NAMED, ["Mean,21.75,0.5"]),
        ([], NAMED, ["SD,13.2,0.51"]),
        ([], RATINGS, ["Mean,2,0.5"]),
        ([], RATINGS, ["group,size,share", "1,15,2"]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"target": None}, {"nominal": "all"}])
def test_a_row_that_is_not_data_is_named_and_can_be_skipped(read, above, rows, below, options):
    text = "\n".join(["q1,q2,label", *above, *rows, "", *below])
    lines = range(2, 2 + len(above)) if above else range(33, 33 + len(below))
    with pytest.raises(ValueError, match=rf"line {lines[0]}\b.*skip="):
        read(text, **options)
    assert_frame_equal(
        read(text, target=None, skip=lines), read("\n".join(["q1,q2,label", *rows]), target=None)
    )


@pytest.mark.parametrize("last", ["Max,3,1", "SD,3,0", "Zoe,3,2"])
def test_an_ordinary_last_row_is_data(read, last):
    assert len(read("\n".join(["x,z,label", *NAMED, last]))[0]) == 31


def test_every_line_is_kept_on_request(read):
    assert len(read("\n".join(["x,z,label", *NAMED, "Total,3,1"]), skip=[])[0]) == 31


@pytest.mark.parametrize("more", ["", "a,b,c,"])
def test_a_header_of_two_rows_loses_no_column(read, more):
    gap, cells = "," * more.count(","), "1," * more.count(",")
    text = (
        f"{more}age,sex,Blood,,\n{gap},,min,max,label\n{cells}34,f,70,120,a\n{cells}51,m,80,130,b\n"
    )
    X, _ = read(text)
    assert list(X) == [*more.split(",")[:-1], "age", "sex", "min", "max"]
    assert (X["age"].tolist(), X.index.tolist()) == ([34, 51], [0, 1])
    with pytest.raises(ValueError, match="line 2"):
        read(text, target=None)


def test_one_column_beside_its_index(read):
    assert read(",x\n1,5\n2,6\n", target=None).to_dict() == {"x": {1: 5, 2: 6}}


def test_a_second_unnamed_column_is_kept(read):
    X, _ = read(",,x,label\n1,f,5,a\n2,m,6,b\n")
    assert X.to_dict("list") == {"column_1": ["f", "m"], "x": [5, 6]}


@pytest.mark.parametrize("form", ["clean", "title", "pandas index", "sheet after notes"])
def test_with_no_target_the_table_comes_alone(read, form):
    table = read(SAME[form], target=None)
    assert_clean(table.drop(columns="label"), table["label"])


@pytest.mark.parametrize("form", ['"{}"', " '{}' ", "~/table.csv"])
def test_a_path_may_be_quoted_or_start_at_home(tmp_path, monkeypatch, form):
    (tmp_path / "table.csv").write_text(CLEAN, encoding="utf-8")
    for home in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(home, str(tmp_path))
    assert_clean(*datasets.read(form.format(tmp_path / "table.csv"), "label"))


def test_a_windows_path_with_swallowed_backslashes():
    with pytest.raises(FileNotFoundError, match=r"write r'C:"):
        datasets.read("C:\new\table.csv")


@pytest.mark.parametrize(
    "text",
    [
        ",x,label\n1,5,a\n2,6,b\n",
        '"","x","label"\n"1",5,"a"\n"2",6,"b"\n',
        "Unnamed: 0,x,label\n1,5,a\n2,6,b\n",
        '"x" "label"\n"1" 5 "a"\n"2" 6 "b"\n',
        "x\tlabel\n1\t5\ta\n2\t6\tb\n",
    ],
)
def test_row_numbers_are_the_index(read, text):
    X, y = read(text)
    assert X.to_dict() == {"x": {1: 5, 2: 6}}
    assert y.to_dict() == {1: "a", 2: "b"}


def test_row_numbers_saved_twice_are_still_no_feature(read):
    X, _ = read(",Unnamed: 0,x,label\n0,0,5,a\n1,1,6,b\n")
    assert list(X) == ["x"]


def test_no_column_or_row_is_lost(read):
    X, y = read("x,x,,label\n1,2,3,label\n4,5,6,\n")
    assert X.to_dict("list") == {"x": [1, 4], "x'": [2, 5], "column_2": [3, 6]}
    assert (y[0], y.isna()[1]) == ("label", True)


def test_merged_cells_fill_their_rows(read):
    X, _ = read({"data": [["site", "label"], ["north", "a"], [None, "b"]]}, merge="A2:A3")
    assert X["site"].tolist() == ["north", "north"]


@pytest.mark.parametrize(
    "text", ["a,1.5,x\nb,?,y\n", "|a note\na, 1.5, x\nb, ?, y\n\n", "a   1.5\tx \n b  ?    y\n"]
)
def test_a_data_file_has_no_header(read, text):
    X, y = read(text, "set.data", target=-1)
    assert X["column_0"].tolist() == ["a", "b"]
    np.testing.assert_array_equal(X["column_1"], [1.5, NAN])
    assert y.tolist() == ["x", "y"]
    assert read(text, target=0, header=False)[1].tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("encoding", "word"), [("cp1252", "São"), ("gbk", "北京"), ("utf-16", "São")]
)
def test_an_encoding_is_named_not_guessed(read, encoding, word):
    content = f"x,label\n{word},a\n".encode(encoding)
    with pytest.raises(ValueError, match="encoding="):
        read(content)
    assert read(content, encoding=encoding)[0]["x"].tolist() == [word]


ARFF = """% A comment
@RELATION 'a test'
  @attribute 'home town' { 'São Paulo' , Oslo,  NA }
@attribute\tgrade\t{1, 2, 3} % codes
@attribute size integer [0, 9]
@attribute seen date "yyyy-MM-dd"
@attribute note string
@attribute label {0,1}
@data
'São Paulo', 1, 1.5, 2024-01-31, '007', 0
  NA , ?, ?, ?, 'it\\'s', 1
{0 Oslo, 1 3, 3 ?, 4 x}
"""


def test_arff_keeps_its_declared_types(read):
    X, y = read(ARFF, "table.ARFF")
    assert X["home town"].tolist() == ["São Paulo", "NA", "Oslo"]
    assert X["grade"].dropna().tolist() == ["1", "3"]
    np.testing.assert_array_equal(X["size"], [1.5, NAN, 0])
    assert X["seen"].dropna().tolist() == [pd.Timestamp(2024, 1, 31)]
    assert X["note"].tolist() == ["007", "it's", "x"]
    assert y.tolist() == ["0", "1", "0"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"target": "lable"}, "no column 'lable'.*'age', 'height', 'region', 'label'"),
        ("Title\n" + CLEAN, {"target": "yes"}, "no column 'yes'.*'age'"),
        ({"notes": [["x"]], "data": [HEADER, *ROWS]}, {"target": "z"}, "no column 'z'.*'age'"),
        (CLEAN, {"target": 4}, "no column 4"),
        (CLEAN, {"nominal": ["agee"]}, "no column 'agee'"),
        (CLEAN, {"numeric": "agee"}, "no column 'agee'"),
        (CLEAN, {"numeric": "region"}, "'São Paulo' in column 'region', line 3"),
        (CLEAN, {"replace": {"agee": {1: 2}}}, "no column 'agee'"),
        (CLEAN, {"replace": {"yes": "Yes"}}, "replace= takes {column: {old: new}}"),
        (CLEAN, {"target": ["age", "label"]}, "no column .'age', 'label'"),
        (ARFF + "Oslo,1,1,?,x,0,{2}\n", {"name": "table.arff"}, "2}. has a weight"),
        (ARFF + "Oslo,1,1,?,x,0 {2}\n", {"name": "table.arff"}, "2}. has a weight"),
        ({"s": [["x", "y", "label"], [1, "=A2*2", "a"]]}, {}, "formula in B2 has no saved value"),
        ("label,x,label\n1,2,3\n", {}, "2 columns 'label'"),
        ("1,a\n2,b\n", {"target": -1}, "header=False"),
        ("", {}, "empty"),
        ("x,label\n", {}, "no rows"),
        ("label\na\nb\n", {}, "no column but"),
        (CLEAN.replace("1.6", "1,6"), {}, "line 3 has 5 cells"),
        ("id,x,label\n1,1,5,a\n2,2,5,b\n", {}, "line 2 has 4 cells"),
        ({"s": [HEADER, *ROWS, [], [*[None] * 8, 5]]}, {}, "line 6 has 9 cells for 4.*skip="),
        (CLEAN + "40,1.8", {}, "line 5 has 2 cells"),
        (CLEAN.replace(",no", ',"no'), {}, "line 3.*quote"),
        (CLEAN.replace("34,", "years,m,,\n34,"), {}, "line 2 looks like units"),
        ("x;label\n1,234;a\n", {}, "'1,234'.*line 2.*decimal="),
        ("x;label\n1,5;a\n2.5;b\n", {}, "'1,5' in column 'x', line 2"),
        ("x,label\n1,a\n2,a\n3,a\n4,a\n<5,b\n", {}, "'<5' .* line 6.*missing=.*nominal="),
        ("x,label\n$1,a\n€2,b\n", {}, "'€2' in column 'x', line 3"),
        ("x,z,label\np,2,a\nTotal,2,\n", {}, "line 3 looks like"),
        ("x,label\n50%,a\n60,b\n", {}, "'60' in column 'x', line 3"),
        ('x,z,label\n"1,2",0.5,a\n', {}, "'1,2' in column 'x'.*nominal="),
        ("x,label\n1.5,a\n", {"decimal": ","}, "'1.5' in column 'x'"),
        ("x,z,label\n1,2,a\n1,4,b\nTotal,6,\n", {}, "line 4 looks like units, totals"),
        ({"a": [HEADER, *ROWS], "b": [HEADER, *ROWS]}, {}, r"\['a', 'b'\].*sheet="),
        ({"a": [HEADER, *ROWS]}, {"sheet": "b"}, r"\['a'\] as sheet="),
        (CLEAN, {"name": "table.xlsx"}, "faulty.*Zip"),
        (ARFF.replace(" NA ,", " Rome,"), {"name": "table.arff"}, "Rome.*line 11"),
    ],
)
def test_a_refusal_names_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=f"Cannot read table.*{message}"):
        read(content, **options)


@pytest.mark.parametrize(
    ("attribute", "cell", "value"),
    [
        ("x real [0.0,9.5]", "1.5", 1.5),
        ("x{p,q}", "p", "p"),
        ("x {'50%', 'a}'} % a {comment}", "'50%'", "50%"),
        ("x date", "2024-01-31T00:00:00", JANUARY[0]),
        ("x date dd/MM/yyyy", "01/02/2024", JANUARY[1]),
        ("x date yyyyMMdd % packed", "20240201", JANUARY[1]),
        ("x DATE \"yyyy-MM-dd'T'HH:mm\"", "2024-01-31T00:00", JANUARY[0]),
        ("x date 'd MMM yy hh:mm a'", "'1 Feb 24 12:00 AM'", JANUARY[1]),
    ],
)
@pytest.mark.parametrize("end", ["", ",", " % a comment"])
def test_arff_that_weka_reads(read, attribute, cell, value, end):
    text = f"@relation r\n@attribute {attribute}\n@attribute label {{p,q}}\n@data\n{cell},p{end}\n"
    X, y = read(text, "table.arff")
    assert (X["x"].tolist(), y.tolist()) == ([value], ["p"])
