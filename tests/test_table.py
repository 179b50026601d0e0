"""The one way in: roles, units, order, other frames, and what is refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

import tellapart as ta
from tellapart.table import as_table, digest, prepare

N = 300
SORTED = np.arange(N) >= N // 2
pytestmark = pytest.mark.filterwarnings("ignore:Left out")
ENTRY_POINTS = {
    "default": lambda X, y: ta.KNNClassifier().fit(X, y),
    "fsawcpd": lambda X, y: ta.FSAWCPD().fit(X, y),
    "selector": lambda X, y: ta.FeatureSelector().fit(X, y),
    "interference": ta.interference_entropy,
    "plot": ta.plot_overlap,
    "compare": lambda X, y: ta.compare(X, y, "om", cv=2, repeats=1),
}
every_entry_point = pytest.mark.parametrize("call", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


def noise(n=N, m=4, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, m))).add_prefix("x")


def role(column, name="c", **options):
    X = noise(len(column)).assign(**{name: column})
    return prepare(X, **options).roles.role[name]


def visits(n_patients=80, seed=0):
    """Patients with 1 to 8 visits each, and two columns that are fixed for a patient."""
    rng = np.random.default_rng(seed)
    patient = np.arange(n_patients).repeat(rng.integers(1, 9, n_patients))
    fixed = {"age": rng.normal(60, 9, n_patients), "sex": rng.choice(["f", "m"], n_patients)}
    return noise(len(patient)).assign(**{k: v[patient] for k, v in fixed.items()}), patient


@pytest.mark.parametrize("name", ["X", "Obs", "S/N", "PATIENTID", "weight"])
@pytest.mark.parametrize(
    "numbers",
    [
        np.arange(N),
        np.arange(N, 0, -1) + 5000.0,
        np.random.default_rng(0).permutation(N),
        np.random.default_rng(0).choice(2 * N, N, replace=False),  # some rows were dropped
        np.arange(N) + 1000 * SORTED,
        [f"r{i}" for i in range(N)],
    ],
    ids=["rising", "falling", "shuffled", "gaps", "blocks", "text"],
)
def test_row_numbers_are_known_by_their_values(name, numbers):
    assert role(numbers, name) == "identifier"


@pytest.mark.parametrize(
    "name", ["id", "PassengerId", "patient_id", "PATIENTID", "Case No.", "Unnamed: 0", "序号"]
)
def test_scattered_serial_numbers_need_the_hint_of_a_name(name):
    assert role(np.random.default_rng(0).choice(10**7, N, replace=False), name) == "identifier"


@pytest.mark.parametrize("name", ["platelet number", "cost per patient", "Income", "uric acid"])
@pytest.mark.parametrize("spread", [30, 300, 3000, 10**6])
def test_whole_number_measurements_are_kept_even_when_sorted(name, spread):
    for seed in range(5):
        values = np.random.default_rng(seed).normal(5 * spread, spread, N).round()
        assert role(np.sort(values), name) == "numeric"


def test_no_column_of_a_wide_table_of_counts_is_set_aside():
    rng = np.random.default_rng(0)
    counts = rng.lognormal(rng.uniform(1, 10, 2000), 0.5, (60, 2000)).round()
    assert len(prepare(counts).used) == 2000


def test_columns_derived_from_age_do_not_make_it_a_subject():
    age = np.random.default_rng(0).integers(18, 80, N)
    X = noise().assign(age=age, square=age**2, band=age // 10, middle=(age > 40) & (age < 60))
    assert len(prepare(X).used) == X.shape[1]


def test_a_code_with_many_values_and_many_rows_each_is_used():
    assert role(np.char.add("z", np.arange(1001).repeat(50).astype(str)), "code") == "nominal"


@pytest.mark.parametrize("option", ["nominal", "numeric"])
def test_a_listed_column_is_kept(option):
    assert role(np.arange(N), "rank", **{option: ["rank"]}) == option
    assert role(np.arange(N), "rank", **{option: "all"}) == "identifier"


def test_types_may_not_conflict():
    with pytest.raises(ValueError, match=r"Both nominal= and numeric= name \['x0'\]"):
        prepare(noise(), nominal=["x0"], numeric="x0")
    assert role(np.arange(N) % 3, nominal="all", numeric=["c"]) == "numeric"


@pytest.mark.parametrize("name", ["id", "V1"])
def test_a_label_with_two_rows_for_each_value_names_the_subjects(name):
    with pytest.warns(UserWarning, match=f"'{name}' .subject"):
        study = prepare(noise().assign(**{name: np.arange(N) // 2}))
    assert study.units.tolist() == (np.arange(N) // 2).tolist()


def test_subjects_are_known_by_what_stays_fixed_for_them():
    X, patient = visits()
    for column in (patient, [f"k{i}" for i in patient]):
        study = prepare(X.assign(pig=column))
        assert study.roles.role["pig"] == "subject"
        assert study.units.tolist() == patient.tolist()


def test_nested_labels_give_the_widest_subjects_and_crossed_ones_stay():
    X, patient = visits()
    ward = np.random.default_rng(0).integers(60, size=len(X))
    study = prepare(X.assign(id=patient, family_id=patient // 2, ward_id=ward))
    assert study.roles.role[-3:].tolist() == ["identifier", "subject", "numeric"]
    assert study.units.tolist() == (patient // 2).tolist()


def test_given_groups_overrule_and_their_twin_column_is_set_aside():
    X, patient = visits()
    study = prepare(X.assign(id=patient), groups=patient // 20)
    assert (study.roles.role["id"], study.units.max()) == ("identifier", 3)


@pytest.mark.parametrize("with_row_numbers", [False, True])
def test_copies_are_one_unit(with_row_numbers):
    for rows in (np.tile(np.arange(N), 2), np.r_[:N, 7], np.r_[:N, np.tile(np.arange(9), 30)]):
        X = noise().iloc[rows]
        study = prepare(X.assign(n=range(len(X))) if with_row_numbers else X)
        assert study.units.tolist() == study.records.tolist() == rows.tolist()


def test_copies_of_survey_answers_are_found():
    X = pd.DataFrame(np.random.default_rng(0).integers(5, size=(N, 6)))
    units = prepare(pd.concat([X, X[:100]])).units
    assert (units[:100] == units[N:]).all()


def test_a_coarse_table_entered_twice_has_the_units_of_the_original():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(N, 6)), rng.integers(2, size=N)
    units = prepare(np.tile(X, (2, 1)), np.tile(y, 2)).units
    assert np.bincount(units).tolist() == [2] * N


@pytest.mark.parametrize("shape", [(2000, 3), (500, 4), (500, 5), (2000, 6)])
def test_chance_repeats_in_a_coarse_table_are_not_copies(shape):
    X = pd.DataFrame(np.random.default_rng(0).choice(4, shape, p=[0.5, 0.3, 0.15, 0.05]))
    assert X.duplicated().any()
    assert prepare(X).units.tolist() == list(range(len(X)))


def test_car_is_coarse_without_one_of_its_columns():
    X, y = ta.datasets.load("car")
    assert prepare(X.iloc[:, 1:], y).units.max() == len(X) - 1


def test_a_patient_entered_twice_is_one_unit_but_one_equal_visit_joins_nobody():
    X, patient = visits()
    again = X[patient == 0]
    units = prepare(pd.concat([X, again]), groups=np.r_[patient, [80] * len(again)]).units
    assert (units[-1], units.max()) == (units[0], 79)
    X = noise().iloc[np.r_[: N - 1, 0]]
    assert prepare(X, groups=np.arange(N) // 3).units.max() == N // 3 - 1


@pytest.mark.parametrize("seed", range(3))
def test_roles_and_units_ignore_the_order_of_rows_and_columns(seed):
    X, patient = visits(seed=seed)
    X = X.assign(who=patient).sample(frac=1.2, replace=True, random_state=seed)
    order = np.random.default_rng(seed).permutation(len(X))
    one, other = prepare(X), prepare(X.iloc[order, ::-1])
    assert one.roles.equals(other.roles[::-1])
    for name in ("units", "records"):
        assert (pd.factorize(getattr(one, name)[order])[0] == getattr(other, name)).all()


def test_the_digest_tells_round_numbers_apart():
    grid = np.indices((16, 16, 16, 16)).reshape(4, -1)
    for columns in (grid, grid * 1.0, 2.0**grid, grid - 8.0):
        assert len(np.unique(digest(columns))) == 16**4


@pytest.mark.parametrize("dtype", [object, str])
@pytest.mark.parametrize("blank", ["?", "NA", " ", "#N/A"])
def test_a_mark_for_missing_among_numbers_is_missing(dtype, blank):
    for clean in (noise().x0, pd.Series(np.arange(N) % 5 + 0.0)):
        marked = clean.astype(object).mask(clean.index == 7, blank).astype(dtype)
        found = as_table(marked.to_frame()).columns[0]
        np.testing.assert_array_equal(found, clean.mask(clean.index == 7))


def test_other_text_among_numbers_is_an_error_that_names_the_cell():
    X = noise().astype(object)
    X.loc[7, "x1"] = "see note"
    with pytest.raises(ValueError, match="'x1' is numeric, but row 7 holds 'see note'"):
        prepare(X)


@pytest.mark.parametrize("values", [["2", "4", "more"], ["02134", "2134", "?"], ["1", "2", "3"]])
def test_codes_written_as_text_stay_text(values):
    assert role(values * 20) == "nominal"


@pytest.mark.parametrize("dtype", [object, pd.StringDtype("python")])
def test_long_columns_of_text_are_typed_as_short_ones(dtype):
    words = pd.Series(["b", "a", None, "".join(["a", "b"]), "ab"] * 1000, dtype=dtype)
    table = as_table(words[::-1].to_frame())
    assert table.levels[0] == ["a", "ab", "b"]
    assert table.columns[0].tolist() == [1, 1, -1, 0, 2] * 1000


def answers(n=N):
    rng = np.random.default_rng(0)
    scale = ["Never", "Rarely", "Sometimes", "Often", "Always"]
    ranks = pd.DataFrame(rng.integers(5, size=(n, 3)), columns=list("abc"))
    ordered = ranks.apply(lambda r: pd.Categorical.from_codes(r, scale, ordered=True))
    return ordered, ranks, (ranks.sum(axis=1) + rng.normal(size=n) > 6).to_numpy()


def knn(metric):
    return lambda X, y: ta.KNNClassifier(metric).fit(X, y).predict_proba(X)


@pytest.mark.parametrize(
    "call",
    [
        *map(knn, [ta.KNNClassifier().metric, "learned", "gower", "hvdm"]),
        ta.interference_entropy,
        lambda X, y: ta.FeatureSelector().fit(X, y).scores_,
        lambda X, y: ta.FeatureSelector(method="relieff").fit(X, y).scores_,
    ],
)
def test_an_order_counts_wherever_a_numbers_would(call):
    ordered, ranks, y = answers()
    np.testing.assert_allclose(call(ordered, y), call(ranks, y), atol=1e-9)


@pytest.mark.parametrize("metric", ["om", "sfm", "iscdm", "cpdkl", "fsawcpd"])
def test_the_papers_distances_ignore_order(metric):
    ordered, _, y = answers()
    np.testing.assert_array_equal(knn(metric)(ordered, y), knn(metric)(ordered.astype(str), y))


def test_a_query_meets_the_training_order_even_in_a_level_that_training_lacked():
    ordered, _, _ = answers()
    table = as_table(ordered[ordered.a != "Always"][["a"]])
    query = pd.DataFrame({"a": ["Always", "Never", "Pardon?"]})
    np.testing.assert_array_equal(table.conform(query).ranked().columns[0], [4, 0, np.nan])


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_behave_as_pandas(convert):
    ordered, _, y = answers()
    X = noise().assign(text=ordered.a.astype(str), flag=ordered.b > "Often")
    X = X.assign(x0=X.x0.mask(X.x1 > 1), day=pd.to_datetime(X.x2, unit="D", utc=True))
    fitted = ta.KNNClassifier().fit(convert(X), pl.Series(y))
    expected = ta.KNNClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_allclose(fitted.predict_proba(convert(X)), expected)
    assert list(fitted.feature_names_in_) == list(X)
    with pytest.raises(ValueError, match="feature names should match"):
        fitted.predict(convert(X.iloc[:, ::-1]))


def test_a_polars_enum_and_an_ordered_arrow_dictionary_are_ordered():
    ordered, ranks, _ = answers()
    enum = pl.Enum(ordered.a.cat.categories.tolist())
    for X in (pl.from_pandas(ordered.astype(str)).cast(enum), pa.Table.from_pandas(ordered)):
        np.testing.assert_array_equal(prepare(X).table.ranked().columns, ranks.T)


@every_entry_point
def test_indexes_in_different_orders_are_refused(call):
    with pytest.raises(ValueError, match=r"different orders.*y.loc\[X.index\]"):
        call(noise(), pd.Series(SORTED)[::-1])


def test_groups_in_another_order_are_refused():
    with pytest.raises(ValueError, match="X and groups hold the same row labels"):
        prepare(noise(), groups=pd.Series(np.arange(N) // 3)[::-1])


@every_entry_point
@pytest.mark.parametrize("dtype", [int, float, bool, str, "category"])
def test_the_target_left_in_the_table_is_refused(call, dtype):
    y = pd.Series(SORTED.astype(int), name="ill")
    for labels in (y, y.to_numpy(), y.map({0: "no", 1: "yes"})):
        with pytest.raises(ValueError, match="X holds the target: column 'ill'"):
            call(noise().assign(ill=y.astype(dtype)), labels)


def test_the_column_that_a_target_was_cut_from_is_refused_unless_listed():
    X = noise()
    with pytest.raises(ValueError, match="X holds the target: column 'x0'"):
        prepare(X, X.x0 > 0)
    assert prepare(X, X.x0 > 0, numeric=["x0"]).used == [0, 1, 2, 3]


@every_entry_point
@pytest.mark.parametrize("y", [60 + np.arange(N) % 26, 2700 + np.arange(N) % 93 * 25.0])
def test_a_measurement_is_no_target(call, y):
    with pytest.raises(ValueError, match="measurement.*pd.Categorical"):
        call(noise(), y)


def test_many_classes_can_be_declared_or_numbered():
    letters = np.arange(N) % 26
    for y in (letters, letters + 1, pd.Categorical(letters + 60), (letters + 60).astype(str)):
        assert len(ta.KNNClassifier("om").fit(noise(), y).classes_) == 26


@pytest.mark.parametrize("spell", [lambda f: f.astype(str).str.upper(), lambda f: f.astype(int)])
def test_truth_matches_however_it_is_spelt(spell):
    X = noise().assign(flag=lambda X: (X.x1 > 0) ^ SORTED)
    for training, query in [(X, X.assign(flag=spell(X.flag))), (X.assign(flag=spell(X.flag)), X)]:
        distance = ta.Gower().fit(training)
        np.testing.assert_array_equal(distance.pairwise(query), distance.pairwise(training))
    with pytest.raises(ValueError, match="'flag' was true or false, not 'yes'"):
        ta.Gower().fit(X).pairwise(X.assign(flag="yes"))


@pytest.mark.parametrize(
    ("text", "parsed"), [("2 doors", 2), ("1,5", 1.5), ("31.01.2024", pd.Timestamp("2024-01-31"))]
)
def test_a_query_that_parsed_what_training_kept_as_text_is_refused(text, parsed):
    distance = ta.OM().fit(pd.DataFrame({"c": [text, "other"]}))
    with pytest.raises(ValueError, match="'c' had the text"):
        distance.pairwise(pd.DataFrame({"c": [parsed]}))
    assert distance.pairwise(pd.DataFrame({"c": [77]})).tolist() == [[1, 1]]


def test_times_must_be_of_the_kind_seen_in_training():
    zoned = pd.DataFrame({"at": pd.date_range("2024", periods=9, freq="h", tz="Asia/Shanghai")})
    distance = ta.Gower().fit(zoned)
    elsewhere = zoned.assign(at=zoned["at"].dt.tz_convert("UTC"))
    np.testing.assert_array_equal(distance.pairwise(elsewhere), distance.pairwise(zoned))
    for other in (zoned["at"].dt.tz_localize(None), 3.5, "2024-01-01"):
        with pytest.raises(ValueError, match="'at' held zoned times in training"):
            distance.pairwise(zoned.assign(at=other))


@pytest.mark.parametrize("estimator", [ta.KNNClassifier(), ta.FeatureSelector(), ta.Gower()])
def test_names_that_are_set_aside_stay_out_of_a_pickle(estimator):
    X = noise().assign(who=[f"Secret {i}" for i in range(N)])
    assert b"Secret" not in pickle.dumps(estimator.fit(X, SORTED))


def test_changing_an_array_after_fit_changes_nothing():
    X = noise().to_numpy(copy=True)
    fitted, query = ta.KNNClassifier().fit(X, SORTED), X[0].copy()
    before = fitted.explain(query)
    X[:] = 0
    pd.testing.assert_frame_equal(fitted.explain(query).values, before.values)


def test_metadata_routing_brings_groups_to_every_step_unasked():
    X, patient = visits()
    y, model = patient % 2, make_pipeline(ta.FeatureSelector(3), ta.KNNClassifier())
    with config_context(enable_metadata_routing=True):
        options = {"cv": GroupKFold(2), "return_estimator": True, "return_indices": True}
        run = cross_validate(model, X, y, params={"groups": patient}, **options)
    train = run["indices"]["train"][0]
    selector = ta.FeatureSelector(3).fit(X.iloc[train], y[train], patient[train])
    direct = ta.KNNClassifier().fit(selector.transform(X.iloc[train]), y[train], patient[train])
    expected = direct.predict_proba(selector.transform(X))
    np.testing.assert_allclose(run["estimator"][0].predict_proba(X), expected)


def test_a_recoded_target_with_blanks_is_refused_under_any_name():
    y = pd.Series(np.where(SORTED, "yes", "no"))
    for copy in (y.str.upper(), SORTED + 1, y.mask(y.index % 7 == 0), np.where(SORTED, -1.0, 0)):
        with pytest.raises(ValueError, match="X holds the target: column 'out'"):
            prepare(noise().assign(out=copy), y.to_numpy())
    nearly = SORTED ^ (np.arange(N) == 5)
    assert len(prepare(noise().assign(out=nearly), y).used) == 5


@pytest.mark.parametrize("name", ["NO", "NO2", "PAT", "patient %", "user1"])
def test_a_name_that_only_resembles_a_labels_is_no_hint(name):
    assert role(np.random.default_rng(0).integers(5, 400, 60), name) == "numeric"


def test_a_few_heights_are_not_children():
    assert role(np.random.default_rng(0).integers(60, 75, N), "child") == "numeric"


def test_row_numbers_may_have_any_step():
    assert role(1000 + 10 * np.arange(N)) == "identifier"


@pytest.mark.parametrize(("name", "rows_each"), [("V1", 24), ("mouse_id", 100)])
def test_subjects_may_have_many_rows(name, rows_each):
    who = np.arange(40).repeat(rows_each)
    X = noise(40).iloc[who].assign(dose=noise(len(who)).x0.to_numpy(), **{name: who})
    assert prepare(X).roles.role[name] == "subject"


def test_a_coarse_table_entered_twice_is_known_despite_a_stray_row():
    X, y = ta.datasets.load("balance-scale")
    rows = np.r_[:625, :624]
    assert prepare(X.iloc[rows], y.iloc[rows]).units.tolist() == rows.tolist()


def test_a_query_that_could_mean_two_levels_is_refused():
    with pytest.raises(ValueError, match="1.1 could be any of"):
        ta.OM().fit(pd.DataFrame({"v": ["1.1", "1.10", "x"]})).pairwise(pd.DataFrame({"v": [1.1]}))
    with pytest.raises(ValueError, match="'v' is true or false, but was"):
        ta.OM().fit(pd.DataFrame({"v": ["yes", "no"]})).pairwise(pd.DataFrame({"v": [True]}))


def test_text_matches_other_text_only_if_both_are_truth_words():
    distance = ta.OM().fit([["TRUE", "7"], ["FALSE", "x"], ["NA", "x"]])
    assert distance.pairwise([["True", "007"]]).tolist() == [[1, 2, 2]]


def test_indexes_that_mostly_agree_must_be_in_one_order_in_fit_and_score():
    X, y = noise(), pd.Series(SORTED)
    with pytest.raises(ValueError, match="different orders"):
        prepare(X.sort_values("x0")[:-1], y[:-1])
    with pytest.raises(ValueError, match="different orders"):
        ta.KNNClassifier("om").fit(X, y).score(X[::-1], y)
    assert len(prepare(X.drop(7), y[:-1]).labels) == N - 1  # numbered anew, but in order


def test_periods_are_times_and_intervals_are_classes():
    X = noise().assign(month=pd.period_range("2000-01", periods=N, freq="M"))
    y = pd.qcut(X.x0.to_numpy(), 3)
    fitted = ta.KNNClassifier().fit(X, y)
    assert fitted.types_["month"] == "numeric"
    assert fitted.score(X, y) == np.mean(fitted.predict(X) == y) > 0.9


@pytest.mark.parametrize("n_words", [2, 50, 9_000])
@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize("blanks", [0, 100])
def test_a_long_column_of_text_keeps_every_cell(n_words, shared, blanks):
    """Long columns are numbered by their objects' addresses, which equal text need not share."""
    words = [f"word {i}" for i in range(n_words)]
    picks = np.random.default_rng(0).integers(n_words, size=20_000)
    cells = [None] * blanks + [words[i] if shared else f"word {i}" for i in picks]
    table = ta.table.as_table(pd.DataFrame({"x": cells}, dtype=object))
    assert list(table.levels[0]) == sorted(set(cells) - {None})
    assert np.append(table.levels[0], None)[table.columns[0]].tolist() == cells


def test_a_block_of_columns_has_the_digest_of_its_columns():
    rng = np.random.default_rng(0)
    codes, numbers = rng.integers(9, size=(5, 30), dtype=np.int32), rng.random((70, 30))
    together = digest([codes[0], codes[1:], numbers[:0], numbers])
    np.testing.assert_array_equal(together, digest([*codes, *numbers]))


@pytest.mark.parametrize("method", ["default", "ietcd", "mrmr", "relieff"])
def test_a_table_of_numbers_is_read_but_never_written(method):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=60)
    X = np.where(rng.random((60, 4)) < 0.1, np.nan, rng.normal(size=(60, 4)) + 2 * y[:, None])
    study = prepare(X, y)
    study.table.columns.flags.writeable = False
    found, _ = ta.FeatureSelector(2, method)._select(study, 2)
    assert found.picks.tolist() == ta.FeatureSelector(2, method).fit(X, y).selected_.tolist()


@pytest.mark.parametrize("dtype", [float, np.float32, int])
def test_a_wide_table_gives_the_same_answers_however_it_lies_in_memory(dtype):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=45)
    X = (1000 * (rng.normal(size=(45, 130)) + y[:, None])).astype(dtype)

    def answers(X):
        scores = [ta.FeatureSelector(3, m).fit(X, y).scores_ for m in ta.selection.SELECTORS]
        return np.append(scores, ta.KNNClassifier().fit(X, y).predict_proba(X[:9]))

    assert answers(np.asfortranarray(X)) == pytest.approx(answers(X))


def test_a_subject_is_found_among_thousands_of_counts():
    rng = np.random.default_rng(0)
    who = rng.permutation(np.arange(45).repeat(rng.integers(2, 8, size=45)))
    counts = rng.poisson(np.exp(rng.normal(size=(len(who), 3000)) + rng.uniform(-4, 4, 3000)))
    X = pd.DataFrame(counts).add_prefix("gene ")
    X = X.assign(q=who, site=rng.integers(4, size=45)[who], sex=rng.integers(2, size=45)[who])
    with pytest.warns(UserWarning, match="its rows agree in other columns"):
        roles = prepare(X, rng.integers(2, size=len(who))).roles.role
    assert roles[roles != "numeric"].to_dict() == {"q": "subject"}
