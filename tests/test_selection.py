"""The selectors against outside lists and literal versions, and on what readers bring."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency, entropy, rankdata
from sklearn.base import clone
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import tellapart as ta
from tellapart.selection import SELECTORS
from tellapart.selection.screening import screen
from tellapart.table import as_table

GENERAL = [method for method in SELECTORS if method != "ietcd"]

pytestmark = pytest.mark.filterwarnings("ignore:None of the columns")


def picks(X, y, k, method="default", **options):
    return ta.FeatureSelector(k, method, **options).fit(X, y).selected_.tolist()


def mixed(n=150, seed=0, classes=3):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=n)

    def levels(names, hint):
        other = rng.choice(3, n, p=[0.6, 0.3, 0.1])
        return np.array(names)[np.where(rng.random(n) < hint, y, other)]

    columns = {
        "noise": rng.normal(size=n),
        "size": y + rng.normal(size=n),
        "hue": levels(["red", "green", "blue"], 0.6),
        "shape": pd.Categorical(levels(["o", "x", "v"], 0.4)),
        "count": rng.poisson(2 + 2 * y),
        "flag": rng.random(n) < 0.15 + 0.3 * y,
    }
    X = pd.DataFrame(columns, index=rng.permutation(n) + 1000)
    X.iloc[:5, 1], X.iloc[5:9, 2] = np.nan, None
    return X, y


@pytest.fixture(scope="module")
def wdbc():
    return ta.datasets.load("wdbc")


@parametrize_with_checks([ta.FeatureSelector(2, method) for method in SELECTORS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_mrmr_and_jmi_give_the_lists_in_the_readme_of_feast(wdbc):
    assert picks(*wdbc, 5, "jmi") == [27, 20, 7, 26, 22]
    assert picks(*wdbc, 10, "mrmr") == [27, 23, 21, 7, 26, 20, 28, 3, 6, 24]


def test_relief_and_nefs_on_real_sets(wdbc):
    sonar = ta.datasets.load("sonar")
    assert picks(*sonar, 5, "relief") == [11, 44, 9, 59, 10]
    assert picks(*sonar, 1, "nefs") + picks(*wdbc, 1, "nefs") == [11, 22]


@pytest.mark.parametrize("method", ["mrmr", "jmi"])
def test_information_criteria_equal_literal_versions(method):
    rng = np.random.default_rng(1)
    X, y = rng.integers(7, size=(90, 8)), rng.integers(3, size=90)

    def merit(f, chosen):
        if method == "jmi" and chosen:
            return sum(mutual_info_score(7 * X[:, f] + X[:, s], y) for s in chosen)
        redundancy = sum(mutual_info_score(X[:, f], X[:, s]) / len(chosen) for s in chosen)
        return mutual_info_score(X[:, f], y) - redundancy

    fitted, chosen = ta.FeatureSelector(5, method, nominal="all").fit(X, y), []
    for pick, value in zip(fitted.selected_, fitted.criterion_, strict=True):
        assert pick == max(set(range(8)) - set(chosen), key=lambda f: merit(f, chosen))
        assert value == pytest.approx(merit(pick, chosen) / np.log(2))
        chosen.append(pick)


@pytest.mark.parametrize("method, k, power", [("relief", 1, 2), ("relieff", 10, 1)])
@pytest.mark.parametrize("m", [3, 300])
def test_reliefs_equal_literal_versions(method, k, power, m):
    rng = np.random.default_rng(2)
    numbers, word = rng.normal(size=(60, m)) * np.arange(1, m + 1), rng.choice(list("abc"), 60)
    y = rng.permutation([0] * 30 + [1] * 24 + [2] * 5 + [3])
    spans, expected = np.append(np.ptp(numbers, axis=0), 1), np.zeros(m + 1)
    for i in range(60):
        gaps = np.c_[abs(numbers - numbers[i]), word != word[i]]
        order = ((gaps if method == "relief" else gaps / spans) ** power).sum(axis=1).argsort()
        for c in range(4):
            near = [row for row in order if y[row] == c and row != i][:k]
            weight = -1 if c == y[i] else np.mean(y == c) / np.mean(y != y[i])
            expected += weight * ((gaps[near] / spans) ** power).mean(axis=0) / 60 if near else 0
    X = pd.DataFrame(numbers).assign(word=word).rename(columns=str)
    assert ta.FeatureSelector(1, method).fit(X, y).scores_ == pytest.approx(expected)


@pytest.mark.parametrize("unit", [2.0**-1060, 2.0**-500, 2.0**1000])
def test_relieff_takes_numbers_of_any_size(unit):
    rng = np.random.default_rng(0)
    X, y = rng.integers(-9, 9, size=(70, 3)) * 1.0, rng.integers(2, size=70)
    usual, scaled = (ta.FeatureSelector(1, "relieff").fit(x, y) for x in (X, X * [unit, 1, 1]))
    assert scaled.scores_ == pytest.approx(usual.scores_)


def test_relief_shares_tied_neighbours():
    # Every row has two misses at distance 1, one along each column, and a hit across both.
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    assert ta.FeatureSelector(1, "relief").fit(X, y).scores_ == pytest.approx([-0.5, -0.5])


def test_nefs_by_hand():
    X = np.c_[[0, 1, 2, 3, 4, 20, 21, 22, 23, 24], np.zeros(10)]
    y = [0, 0, 0, 0, 1, 1, 1, 1, 1, 1]
    expected = [entropy([4, 1], base=2) / 2, entropy([4, 6], base=2)]
    assert ta.FeatureSelector(1, "nefs").fit(X, y).scores_ == pytest.approx(expected)


def test_screen_is_a_g_test_with_the_correction_of_williams():
    counts = np.array([[12, 4], [6, 8], [2, 8]])
    level, y = (axis.ravel().repeat(counts.ravel()) for axis in np.indices(counts.shape))
    g = chi2_contingency(counts, lambda_="log-likelihood").statistic
    q = 1 + ((40 / counts.sum(1)).sum() - 1) * ((40 / counts.sum(0)).sum() - 1) / (6 * 40 * 2)
    found = screen(as_table(level[:, None], "all"), y, np.arange(40))
    assert found.p_values == pytest.approx([chi2.sf(g / q, 2)])
    assert found.information == pytest.approx([(g / q - 2) / (80 * np.log(2))])


def test_default_equals_a_literal_version():
    X, y = ta.datasets.load("wine")
    X, (_, y), n = X.iloc[:, :7].to_numpy(), np.unique(y, return_inverse=True), len(y)
    u, truth = (rankdata(X, axis=0) - 0.5) / n, np.eye(3)[y]
    bins = (5 * u + 1e-9).astype(int)

    def error(columns):
        weights = np.maximum(0.15, 1 - 2 * abs(u[:, None] - u))[:, :, columns] * 1.0
        before = weights[:, :, :-1].prod(axis=2) * (1 - np.eye(n))
        votes = (before / before.max(axis=1, keepdims=True) * weights[:, :, -1]) @ truth
        votes += truth.mean(axis=0)
        return ((votes / votes.sum(axis=1, keepdims=True) - truth) ** 2).sum(axis=1).mean()

    def merit(f, chosen):
        blind = truth.var(axis=0).sum()
        own = [entropy(np.bincount(column)) for column in bins.T]
        shared = [mutual_info_score(bins[:, f], bins[:, s]) / max(own[f], own[s]) for s in chosen]
        gain = (error(chosen) if chosen else blind) - error([*chosen, f])
        o = max(shared, default=0)
        return min(gain, (1 - o) * gain) + (blind - error([f])) * (0.1 - 0.3 * o**2)

    fitted, chosen = ta.FeatureSelector(5).fit(X, y), []
    for pick, value in zip(fitted.selected_, fitted.criterion_, strict=True):
        assert pick == max(set(range(7)) - set(chosen), key=lambda f: merit(f, chosen))
        assert value == pytest.approx(merit(pick, chosen), abs=1e-5)
        chosen.append(pick)


@pytest.mark.parametrize("seed", range(10))
def test_default_picks_no_junk(wdbc, seed):
    (X, y), rng = wdbc, np.random.default_rng(seed)
    n = len(y)
    lone, spike = np.arange(n) == rng.integers(n), np.append(rng.normal(size=n - 1), 1e9)
    junk = np.c_[np.ones(n), lone, rng.random((n, 5)) < 0.01, np.full(n, np.nan), spike]
    table = pd.DataFrame(np.c_[junk, X]).rename(columns=str)
    table.insert(0, "town", rng.integers(150, size=n).astype(str))
    assert min(picks(table, y, 20)) >= 10
    assert min(picks(table, y, 5, nominal=list("0123456"))) >= 10


def test_default_ranks_constants_last_and_keeps_a_telling_rare_flag():
    rng = np.random.default_rng(0)
    y = np.arange(30_000) < 60
    X = np.c_[np.zeros(30_000), rng.random(30_000) < 0.01, rng.normal(size=30_000), y]
    fitted = ta.FeatureSelector("all", numeric=[3]).fit(X, y)
    assert fitted.selected_.tolist() == [3, 2, 1, 0]
    assert np.isnan(fitted.criterion_).tolist() == [False, True, True, True]


def test_default_ignores_units_and_outliers(wdbc):
    X, y = wdbc
    changed = np.log1p(X).mask(X.eq(X.max()), 1e12)
    assert picks(changed, y, 10) == picks(X, y, 10)


@pytest.mark.parametrize("name", ["wdbc", "automobile", "flags", "crx", "zoo"])
def test_default_passes_over_copies(name):
    X, y = ta.datasets.load(name)
    chosen = picks(pd.concat([X, X.add_suffix(" again")], axis=1), y, 10)
    assert max(chosen) < X.shape[1]


@pytest.mark.parametrize("seed", range(5))
def test_default_prefers_a_weak_new_column_to_a_strong_near_copy(seed):
    rng = np.random.default_rng(seed)
    y, noise = rng.integers(2, size=500), rng.normal(size=(3, 500))
    strong = 2 * y + noise[0]
    assert picks(np.c_[strong, strong + 0.1 * noise[1], 0.6 * y + noise[2]], y, 2)[1] == 2


def test_default_finds_a_class_nested_in_another():
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    X = np.c_[rng.normal(size=300) + 0.6 * y, rng.normal(size=300) * (1 + 4 * y)]
    assert picks(X, y, 1) == [1]


def test_default_ranks_more_columns_than_it_takes_steps():
    rng = np.random.default_rng(0)
    y = np.arange(100) % 2
    fitted = ta.FeatureSelector("all").fit(rng.normal(size=(100, 70)) + 9 * y[:, None], y)
    assert sorted(fitted.selected_) == list(range(70))
    assert np.isfinite(fitted.criterion_).all()


@pytest.mark.parametrize("method, n", [(m, 150) for m in GENERAL] + [("default", 9000)])
@pytest.mark.parametrize("seed", range(3))
def test_invariant_to_row_order_column_order_and_names(method, n, seed):
    (X, y), rng = mixed(n, seed), np.random.default_rng(seed)
    expected = ta.FeatureSelector(4, method).fit(X, y).summary().drop(columns="position")
    rows, columns = rng.permutation(n), rng.permutation(6)
    renamed = X.assign(hue=X["hue"].map({"red": "a", "green": "c", "blue": "b"}), flag=~X["flag"])
    for other, labels in (X.iloc[rows], y[rows]), (X.iloc[:, columns], y), (renamed, y), (X, -y):
        found = ta.FeatureSelector(4, method).fit(other, labels).summary()
        pd.testing.assert_frame_equal(found.drop(columns="position"), expected, atol=1e-6)


@pytest.mark.parametrize("method", ["default", "relieff"])
def test_threads_change_nothing(method):
    one, two = (ta.FeatureSelector(4, method, n_jobs=n).fit(*mixed(2000)) for n in (1, 2))
    pd.testing.assert_frame_equal(one.summary(), two.summary(), check_exact=True)


@pytest.mark.parametrize("method", GENERAL)
def test_dtypes_do_not_matter(method):
    X, y = mixed()
    expected = ta.FeatureSelector(3, method).fit(X, y)
    text = ["hue", "shape"]
    forms = [X.astype(dict.fromkeys(text, kind)) for kind in (object, "string", "category")]
    for form in [*forms, X.convert_dtypes(), X.to_numpy(), X.to_numpy().tolist()]:
        found = ta.FeatureSelector(3, method).fit(form, y)
        assert found.scores_ == pytest.approx(expected.scores_)
        assert found.selected_.tolist() == expected.selected_.tolist()


@pytest.mark.parametrize("method", SELECTORS)
def test_awkward_tables(method):
    X, y = mixed(classes=2)
    X = X[["noise", "size", "flag"]]
    assert picks(X[["size"]], y, 5, method) == picks(X[["flag"]], y, 5, method) == [0]
    assert picks(
        X[["size"]].assign(a=None, b=np.nan, c=3)[["a", "b", "c", "size"]], y, 1, method
    ) == [3]
    assert sorted(picks(X, np.arange(150) == 7, "all", method)) == [0, 1, 2]
    assert picks([[0.0], [1.0]], ["a", "b"], 1, method) == [0]
    assert picks(np.c_[X["size"], X["size"]], y, 1, method) == [0]


@pytest.mark.parametrize("method", ["default", "mrmr"])
def test_an_identifier_is_left_out_and_named(method):
    X, y = mixed(100_000)
    with pytest.warns(UserWarning, match="'id'"):
        fitted = ta.FeatureSelector("all", method).fit(X.assign(id=X.index.astype(str)), y)
    assert fitted.selected_.tolist() == picks(X, y, "all", method)
    assert np.isnan(fitted.scores_[-1])


def test_integer_codes_can_be_declared_nominal():
    X, y = mixed()
    coded = X.assign(shape=X["shape"].cat.codes * 7)
    fitted = ta.FeatureSelector(3, nominal=["shape"]).fit(coded, y)
    assert fitted.types_["shape"] == "nominal"
    assert fitted.scores_ == pytest.approx(ta.FeatureSelector(3).fit(X, y).scores_)


@pytest.mark.parametrize("output", [None, "pandas"])
def test_names_index_and_dtypes_survive(output):
    X, y = mixed()
    before = X.copy()
    selector = ta.FeatureSelector(5).set_output(transform=output)
    kept = selector.fit_transform(X, y)
    pd.testing.assert_frame_equal(kept, X.drop(columns="noise"))
    assert list(selector.get_feature_names_out()) == list(kept)
    new = X.iloc[[20]].assign(hue="violet", size=1e9)
    copy = pickle.loads(pickle.dumps(selector))
    pd.testing.assert_frame_equal(copy.transform(new), new.drop(columns="noise"))
    kept.iloc[10, 0] = -1
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.filterwarnings("ignore:FSAWCPD is 0")  # with one column
def test_grid_search_on_a_raw_table():
    X, y = mixed()
    pipeline = make_pipeline(ta.FeatureSelector(), ta.KNNClassifier("fsawcpd"))
    grid = {"featureselector__k": [1, 4], "featureselector__method": ["default", "jmi"]}
    search = GridSearchCV(clone(pipeline), grid, cv=3, error_score="raise").fit(X, y)
    assert search.best_score_ > 0.6
    assert "noise" not in search.best_estimator_[-1].types_


def test_query_columns_are_never_matched_by_position():
    X, y = mixed()
    fitted = ta.FeatureSelector(2).fit(X, y)
    for query in X.iloc[:, ::-1], X.iloc[:, 1:], X.rename(columns=str.upper):
        with pytest.raises(ValueError, match="feature names should match"):
            fitted.transform(query)


@pytest.mark.parametrize(
    "options, x, y, message",
    [
        ({}, [1, -np.inf, 3], [0, 1, 1], "'x' contains infinity"),
        ({}, [1, 2, 3], ["a", "a", "a"], r"one class, \['a'\]"),
        ({}, [1, 2, 3], [0.1, 0.2, 0.3], "continuous"),
        ({}, [1, 2, 3], ["a", None, "b"], "missing"),
        ({}, [1, 2, 3], [0, 1], "3 and 2"),
        ({}, list(map(str, range(40))), [0, 1] * 20, r"Every column .* \['x'\]"),
        ({"method": "ietcd"}, [1, 2, 3], [0, 1, 2], "two classes"),
        ({"method": "ietcd"}, list("abc"), [0, 1, 1], "'x' is nominal"),
        ({"method": "nefs"}, range(10_002), [0, 1] * 5_001, "10,000 rows.*default"),
        ({"method": "relief"}, range(100_002), [0, 1] * 50_001, "100,000 rows.*default"),
        ({"method": "mrnr"}, [1, 2], [0, 1], "one of.*'mrmr'"),
        ({"k": 0}, [1, 2], [0, 1], "k must"),
        ({"k": 0.5}, [1, 2], [0, 1], "k must"),
        ({"bins": 1}, [1, 2], [0, 1], "bins must"),
        ({"nominal": ["z"]}, [1, 2], [0, 1], r"\['z'\]"),
    ],
)
def test_bad_input_is_named(options, x, y, message):
    with pytest.raises(ValueError, match=message):
        ta.FeatureSelector(**options).fit(pd.DataFrame({"x": x}), y)


def test_the_summary_takes_a_header_of_two_levels():
    X, y = mixed()
    summary = ta.FeatureSelector(2).fit(pd.concat({"visit 1": X}, axis=1), y).summary()
    assert list(summary.index) == [("visit 1", name) for name in X.columns[picks(X, y, 2)]]
