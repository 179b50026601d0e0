import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import tellapart as ta
from tellapart.distances import DISTANCES

every_metric = pytest.mark.parametrize("metric", ["hybrid", *DISTANCES])


def mixed_table(seed, n=120):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    X = pd.DataFrame(
        {
            "colour": np.array(list("rgbw"))[(y + rng.choice(4, n, p=[0.6, 0.2, 0.1, 0.1])) % 4],
            "size": (y + rng.normal(size=n)).round(1),
            "shape": rng.choice(list("xyz"), n, p=[0.6, 0.3, 0.1]),
            "ripe": rng.random(n) < 0.3 + 0.2 * y,
        }
    )
    X.loc[rng.random(n) < 0.1, ["size", "shape"]] = np.nan
    return X[20:], np.array(["a", "b", "c"])[y[20:]], X[:20]


def probabilities(metric, X, y, queries, **options):
    return ta.KNNClassifier(metric, **options).fit(X, y).predict_proba(queries)


@pytest.mark.filterwarnings("ignore:.* is 0 between all")
@parametrize_with_checks(
    [
        ta.KNNClassifier(),
        *map(ta.KNNClassifier, ["learned", "fsawcpd", "cpdkl", "om", "sfm", "iscdm"]),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
@every_metric
def test_order_names_and_batches_change_nothing(metric, seed):
    X, y, queries = mixed_table(seed)
    expected = probabilities(metric, X, y, queries)
    np.testing.assert_allclose(expected.sum(axis=1), 1)
    rows, columns = np.random.default_rng(seed).permutation(len(X)), X.columns[::-1]
    names = {"r": "zz", "g": "m", "x": "红", "z": "a"}
    knn = ta.KNNClassifier(metric).fit(X, y)
    for found in [
        probabilities(metric, X.iloc[rows], y[rows], queries),
        probabilities(metric, X[columns], y, queries[columns]),
        probabilities(metric, X.replace(names), y, queries.replace(names)),
        np.vstack([knn.predict_proba(queries[i : i + 1]) for i in range(len(queries))]),
        knn.predict_proba(pd.concat([queries] * 60))[-len(queries) :],
        knn.set_params(n_jobs=1).predict_proba(pd.concat([queries] * 60))[-len(queries) :],
        pickle.loads(pickle.dumps(knn)).predict_proba(queries),
    ]:
        np.testing.assert_allclose(found, expected, atol=1e-8)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X.astype(object),
        lambda X: X.astype(object).where(X.notna(), None),
        lambda X: X.astype(object).where(X.notna(), pd.NA),
        lambda X: X.convert_dtypes(),
        lambda X: X.astype({"colour": pd.CategoricalDtype(list("wqrgb")), "shape": "category"}),
        lambda X: X.to_numpy(),
        lambda X: X.to_numpy().tolist(),
    ],
)
def test_dtypes_change_nothing(convert):
    X, y, queries = mixed_table(0)
    expected = probabilities("fsawcpd", X, y, queries)
    np.testing.assert_array_equal(
        probabilities("fsawcpd", convert(X), y, convert(queries)), expected
    )


def test_equal_text_in_separate_objects_is_one_value():
    X = pd.DataFrame({"a": ["".join(["re", "d"]) for _ in range(3)] + [float("nan"), "blue"]})
    assert ta.OM().fit(X).pairwise(X[:1]).tolist() == [[0, 0, 0, 0, 1]]


def test_a_level_is_found_whether_read_as_text_or_number():
    distance = ta.OM().fit(pd.DataFrame({"doors": ["2", "4", "more"]}))
    assert distance.pairwise(pd.DataFrame({"doors": [4.0]})).tolist() == [[1, 0, 1]]


@pytest.mark.parametrize("rows", [[0, 1], [1, 0]])
@pytest.mark.parametrize("columns", [[0, 1], [1, 0]])
def test_an_even_vote_goes_to_the_first_class(rows, columns):
    X, y = np.array([[0, 1], [1, 0]])[np.ix_(rows, columns)], np.array(["p", "q"])[rows]
    knn = ta.KNNClassifier("om", 1).fit(X, y)
    assert knn.predict_proba([[0, 0]]).tolist() == [[0.5, 0.5]]
    assert knn.predict([[0, 0]]).tolist() == ["p"]


@every_metric
def test_unseen_values_and_empty_columns_give_finite_answers(metric):
    X, y, queries = mixed_table(1)
    X = X.assign(empty=np.nan)
    queries = queries.assign(colour="new", size=1e300, empty="text")
    knn = ta.KNNClassifier(metric, 500).fit(X, y)
    distances, _ = knn.kneighbors(queries)
    assert distances.shape == (len(queries), len(X))
    assert np.isfinite(distances).all()
    np.testing.assert_allclose(knn.predict_proba(queries).sum(axis=1), 1)


def test_a_number_outside_the_range_falls_in_the_edge_bin():
    distance = ta.OM().fit([[0.0], [5.0], [10.0]])
    assert distance.pairwise([[-7], [99]]).tolist() == [[0, 1, 1], [1, 1, 0]]


def test_dates_are_numbers():
    X = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", "2020-01-02", None, "2024-01-01"])})
    assert ta.OM().fit(X).pairwise(X[:1]).tolist() == [[0, 0, 1, 1]]
    waits = X - X.min()
    assert ta.OM().fit(waits).pairwise(waits[:1]).tolist() == [[0, 0, 1, 1]]


def test_k_can_be_changed_without_fitting_again():
    X, y, queries = mixed_table(0)
    knn = ta.KNNClassifier("om").fit(X, y).set_params(n_neighbors=3)
    expected = probabilities("om", X, y, queries, n_neighbors=3)
    np.testing.assert_array_equal(knn.predict_proba(queries), expected)


@pytest.mark.parametrize("names", [list("abcd"), [0, 1, 2, 3], [2020, 2021, 2022, 2023]])
def test_columns_are_never_matched_by_position(names):
    X, y, _ = mixed_table(0)
    X = X.set_axis(names, axis=1)
    knn = ta.KNNClassifier("om").fit(X, y)
    with pytest.raises(ValueError, match="feature names should match"):
        knn.predict(X[names[::-1]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (X.assign(size=np.inf), y), "'size' contains infinity"),
        (lambda X, y: (X, np.linspace(0, 1, len(X))), "continuous"),
        (lambda X, y: (X, np.arange(len(X))), "looks continuous"),
        (lambda X, y: (X, [None, *y[1:]]), "1 labels are missing"),
        (lambda X, y: (X, y[1:]), "100 and 99"),
        (lambda X, y: (X[["size", "size"]], y), "names repeat"),
        (lambda X, y: (X[:0], y[:0]), "empty"),
    ],
)
def test_bad_training_data_names_the_cause(change, message):
    with pytest.raises(ValueError, match=message):
        ta.KNNClassifier().fit(*change(*mixed_table(0)[:2]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "FSAW"}, "one of"),
        ({"n_neighbors": 0}, "at least 1"),
        ({"nominal": ["z"]}, "'z'"),
    ],
)
def test_bad_options_name_the_cause(options, message):
    with pytest.raises(ValueError, match=message):
        ta.KNNClassifier(**options).fit(*mixed_table(0)[:2])


@pytest.mark.parametrize("metric", ["fsawcpd", ta.FSAWCPD()])
def test_grid_search_over_sigma_leaves_the_frame_alone(metric):
    X, y, _ = mixed_table(0)
    before = X.copy()
    grid = {"knn__metric__sigma": [0.0, 1.0], "knn__n_neighbors": [3, 9]}
    pipeline = Pipeline([("knn", ta.KNNClassifier(metric))])
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss").fit(X, y)
    assert len(set(search.cv_results_["mean_test_score"])) == 4
    assert search.best_estimator_["knn"].metric_.sigma == search.best_params_["knn__metric__sigma"]
    pd.testing.assert_frame_equal(X, before)


@every_metric
def test_an_explanation_adds_up_to_the_prediction(metric):
    X, y, queries = mixed_table(2)
    knn = ta.KNNClassifier(metric).fit(X, y)
    for i in range(3):
        why = knn.explain(queries.iloc[i])
        np.testing.assert_allclose(why.probabilities, knn.predict_proba(queries)[i])
        assert why.prediction == knn.predict(queries)[i]
        total = why.neighbours["distance"] ** (2 if why.squared else 1)
        np.testing.assert_allclose(why.contributions.sum(axis=1), total)
        listed = [name for name in why.values.index if name in X.index]
        assert why.values.loc[listed, "colour"].tolist() == X.loc[listed, "colour"].tolist()


def test_a_large_tie_is_summarised_by_class():
    X = pd.DataFrame({"a": ["u"] + ["v"] * 20 + ["w"] * 20, "b": "same"})
    why = ta.KNNClassifier("om", 5).fit(X, ["p"] * 11 + ["q"] * 30).explain(X.iloc[0])
    assert why.neighbours["vote"].to_dict() == pytest.approx(
        {0: 1, "10 tied rows": 1, "30 tied rows": 3}
    )
    assert why.values.to_dict("list") == {"a": ["u", "v", "various"], "b": ["same"] * 3}


def test_an_explanation_keeps_text_as_text(tmp_path):
    X = pd.DataFrame({"<b>": ["$x^$", "<i>"], "vote": [1, 2]}, index=["<u>", "$_$"])
    why = ta.KNNClassifier("om", 2).fit(X, ["<s>", "$^$"]).explain(X.iloc[0])
    page = why._repr_html_()
    assert all(f"<{tag}>" not in page and f"&lt;{tag}&gt;" in page for tag in "bius")
    why.plot().savefig(tmp_path / "why.png")  # "$x^$" would raise as a formula


def test_a_column_of_lists_is_named():
    with pytest.raises(TypeError, match="'tags' must hold single values"):
        ta.OM().fit(pd.DataFrame({"tags": [["a"], ["b", "c"]]}))


@pytest.mark.parametrize("kind", [np.array, pd.DataFrame])
def test_changing_the_table_after_fit_changes_no_explanation(kind):
    rows = [[0.5, 1.5], [0.7, 2.5], [4.5, 6.5], [4.7, 7.5]]
    X = kind(rows)
    knn = ta.KNNClassifier("gower", 2).fit(X, list("aabb"))
    before = knn.explain(rows[0]).values.copy()
    getattr(X, "iloc", X)[:, 0] = -1.0
    pd.testing.assert_frame_equal(knn.explain(rows[0]).values, before)


def test_overwriting_the_arrays_behind_a_frame_changes_no_explanation():
    arrays = {"dose": np.array([0.5, 0.7, 4.5]), "ward": np.array(["b", None, "a"], object)}
    X = pd.DataFrame(arrays, copy=False)
    given, knn = X.copy(), ta.KNNClassifier("gower", 3).fit(X, list("aab"))
    arrays["dose"][:], arrays["ward"][:] = -1, "z"
    shown = knn.explain(given.iloc[0]).values.sort_index()
    pd.testing.assert_frame_equal(shown, given.astype(object))
