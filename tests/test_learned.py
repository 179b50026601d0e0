import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit, log_expit
from sklearn.linear_model import LogisticRegression

import tellapart as ta
from tellapart.distances.learned import distance as learned
from tellapart.distances.learned import gaps, hybrid
from tellapart.distances.learned.likelihood import Likelihood, Pairs, descend
from tellapart.distances.learned.sample import Sample
from tellapart.distances.learned.scales import Scales
from tellapart.table import as_table

pytestmark = pytest.mark.filterwarnings("error")

# Red is 6 yes; blue is 6 no; green is 2 of each. So the prior is 1/2.
ANSWERS = np.array([1] * 6 + [0] * 6 + [1, 1, 0, 0])
CODES, HALF = np.repeat([0, 1, 2], [6, 6, 4]), np.array([0.5, 0.5])


def mixed(n, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({name: rng.choice(list("abc"), n) for name in ["p", "q", "r"]})
    X = X.assign(size=rng.normal(size=n).round(1), count=rng.integers(0, 4, n))
    y = ((X["p"] == "a") + X["size"] + rng.normal(size=n) / 2 > 0.3).astype(int)
    return X.mask(rng.random(X.shape) < 0.05), y


@pytest.fixture(params=["learned", "hybrid"])
def probabilities(request):
    return lambda X, y, queries: ta.KNNClassifier(request.param).fit(X, y).predict_proba(queries)


def sample_of(table, labels, units=None):
    scales, units = Scales(table), np.arange(len(table)) if units is None else units
    return Sample(scales, scales.encode(table), np.asarray(labels), units, 2)


def test_a_nominal_column_by_hand():
    """The profiles of yes are 7/8, 1/8 and 1/2, and 1/2 for an unseen value."""
    metric = ta.Learned(nominal=[0]).fit(CODES[:, None], ANSWERS)
    relevance, mismatch, profile = metric.gap_weights_.iloc[0, :3]
    signal, chance = 2 * 6 * 2 * (3 / 8) ** 2, 2 * 0.5
    assert_allclose(relevance, np.sqrt((signal - chance + 0.5) / 16))
    apart = np.array([[0, 1.5, 0.75], [1.5, 0, 0.75], [0.75, 0.75, 0], [0.75, 0.75, 0]])
    expected = relevance * (mismatch * (1 - np.eye(4, 3)) + profile * apart)
    assert_allclose(metric.pairwise([[0], [1], [2], [9]])[:, [0, 6, 12]], expected)


def test_a_left_out_row_by_hand():
    """Without one red row, red's profile is 6/7."""
    left_out = gaps.leave_out(sample_of(as_table(CODES[:, None], "all"), ANSWERS), np.array([0]))
    signal = 5 * 2 * (6 / 7 - 1 / 2) ** 2 + 6 * 2 * (3 / 8) ** 2
    relevance = np.sqrt((signal - 1 + 0.5) / 16)
    assert_allclose(left_out.mismatch[0, :2] / relevance, [0, 1])
    assert_allclose(left_out.profile[0, :2] / relevance, [0, 2 * (6 / 7 - 1 / 8)])


def test_a_left_out_subject_by_hand():
    """Two reds and a blue go together, so the profiles are 5/6 and 1/7."""
    units = np.array([0, 0, 1, 2, 3, 4, 0, *range(5, 14)])
    sample = sample_of(as_table(CODES[:, None], "all"), ANSWERS, units)
    left_out = gaps.leave_out(sample, np.array([0]))
    assert_allclose(left_out.profile[0, 1] / left_out.relevance[0], 2 * (5 / 6 - 1 / 7))


def test_the_worth_of_a_row_by_hand():
    table, units = as_table(np.arange(12.0)[:, None]), np.arange(12) // 3
    assert_allclose(sample_of(table, units % 2, units).worth(), 1 / 3)
    assert sample_of(table, np.arange(12) % 2, units).worth() == 1
    # The units' departures from 1/2 add up to 3/2, 1/2, -1/2 and -3/2.
    assert_allclose(sample_of(table, np.tri(4, 3, -1, int).ravel(), units).worth(), 3 / 5)


def test_a_numeric_column_by_hand():
    """The ranks are 1 to 5, and the sizes, with the ends pulled in, are 2 2 3 7 7."""
    scales = Scales(as_table([[1.0], [2], [3], [7], [1000]]))
    encoded = scales.encode(as_table([[-50], [2], [5], [1000], [np.nan]]))
    codes, _, ranks, sizes = map(np.ravel, encoded)
    assert codes.tolist() == [0, 1, 2, 4, 5]
    assert_allclose(ranks, np.array([-2, -1, 0.5, 2, 0]) / np.sqrt(2))
    assert_allclose(sizes, np.array([-1, -1, 2, 4, 0]) / np.std([2, 2, 3, 7, 7]))


def test_a_number_midway_between_two_bins_takes_the_lower():
    scales = Scales(as_table([[-0.3], [-0.2], [-0.1], [0], [0.1], [0.3]]))
    assert scales.encode(as_table([[0.1], [0.2], [0.21]])).codes.ravel().tolist() == [4, 4, 5]


def test_the_loss_by_hand():
    """One query, with a row of its class at distance 0 and two of another at distance 1."""
    apart = [np.array([[0], [0.25]])] * 2 + [np.empty((2, 0))] * 2
    pairs = Pairs(np.array([0, 0]), apart, np.array([1, 2]), np.array([1, 0]), np.array([1]))
    losses, _ = Likelihood([1, 1, 0, 0], HALF).losses(np.zeros(8), pairs)
    assert_allclose(losses, -np.log((1 / (1 + 2 / 2**5) + 0.05 * 0.5) / 1.05))


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    queries, widths = np.arange(12).repeat(rng.integers(1, 9, 12)), [2, 2, 1, 1]
    n = len(queries)
    apart = [rng.random((n, width)) for width in widths]
    pairs = Pairs(queries, apart, rng.random(n), rng.integers(2, size=n), rng.integers(2, size=12))
    likelihood, moves = Likelihood(widths, np.array([0.3, 0.7])), rng.normal(size=12)
    expected = approx_fprime(moves, lambda point: likelihood.losses(point, pairs)[0], 1e-7)
    assert_allclose(likelihood.losses(moves, pairs)[1], expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(50, 3), (8, 20)])
def test_descent_finds_scikit_learns_logistic_regression(shape):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=shape) / 3, rng.choice([-1, 1], shape[0])

    def losses(w):
        margins = signs * (X @ w)
        return -log_expit(margins), -X * (signs * expit(-margins))[:, None]

    expected = LogisticRegression(alpha=2, fit_intercept=False, tol=1e-10).fit(X, signs).coef_[0]
    assert_allclose(descend(losses, np.zeros(shape[1]), 0.5, 30), expected, atol=1e-5)


@pytest.mark.parametrize("size", [1, 3, 6])
@pytest.mark.parametrize("n", [12, 42, 90])
def test_a_row_gets_all_its_votes_from_other_units(n, size):
    """Each unit is a class, so a neighbour's class tells its unit."""
    (X, _), units, queries = mixed(n), np.arange(n) // size, np.arange(n)
    table, metric = as_table(X), ta.Learned().fit(X, units % 2)
    sample = Sample(metric._scales, metric._scales.encode(table), units, units, n // size)
    metric.prior_ = sample.prior
    pairs = metric._pairs(sample, queries, gaps.leave_out(sample, queries))
    assert_allclose(np.bincount(pairs.queries, pairs.shares), min(40, n - size))
    assert (pairs.labels != units[pairs.queries]).all()


def test_probabilities_follow_the_formula():
    X, y = mixed(40)
    knn = ta.KNNClassifier("learned").fit(X, y)
    metric, queries = knn.metric_, mixed(9, seed=1)[0]
    votes = (1 + metric.pairwise(queries)) ** -metric.sharpness_ @ np.eye(2)[y]
    prior = (np.bincount(y) + 1) / 42
    expected = votes / votes.sum(axis=1, keepdims=True) + metric.doubt_ * prior
    assert_allclose(knn.predict_proba(queries), expected / (1 + metric.doubt_), atol=1e-9)


def test_labelled_tables_add_up_to_the_distance():
    X, y = mixed(80)
    X = X[["p", "count"]].assign(constant=1)
    metric = ta.Learned().fit(X, y)
    distances = metric.pairwise(X)
    total = sum(
        metric.value_distances(name).reindex(index=X[name], columns=X[name]).to_numpy()
        for name in ["p", "count"]
    )
    assert_allclose(total, distances, atol=1e-12)
    assert_allclose(metric.weights_.sum(), distances.mean())
    assert metric.weights_["constant"] == 0
    assert metric.gap_weights_.gt(0).sum(axis=1).to_dict() == {"p": 3, "count": 5}
    with pytest.raises(ValueError, match="'constant' was left out"):
        metric.value_distances("constant")


def test_explanations_sum_by_column():
    X, y = mixed(80)
    X = X[["size", "p", "count", "q"]]
    explanation = ta.KNNClassifier().fit(X, y).explain(X.iloc[3])
    assert list(explanation.contributions) == list(X)
    assert_allclose(explanation.contributions.sum(axis=1), explanation.neighbours["distance"])


@pytest.mark.parametrize("limit", [3000, 60])
@pytest.mark.parametrize("columns", [["p", "q", "r"], ["p", "q", "r", "size", "count"]])
@pytest.mark.parametrize("seed", range(3))
def test_order_and_names_play_no_part(seed, columns, limit, monkeypatch, probabilities):
    monkeypatch.setattr(learned, "MAX_QUERIES", limit)
    monkeypatch.setattr(hybrid, "FEWEST_QUERIES", limit)
    X, y = mixed(200, seed)
    X = X[columns]
    other = X.iloc[:, ::-1].replace({"a": "z", "b": "y"})
    order = np.random.default_rng(seed).permutation(200)
    shuffled = probabilities(other.iloc[order], 1 - y.iloc[order], other)[:, ::-1]
    assert_allclose(shuffled, probabilities(X, y, X), atol=1e-9)


def test_a_symmetric_table_keeps_its_ties(probabilities):
    """Here a rounding error that set two columns' weights apart would change who votes."""
    X, y = ta.datasets.load("balance-scale")
    other = X.iloc[:, [2, 0, 1, 3]]
    assert_allclose(probabilities(other, y, other), probabilities(X, y, X), atol=1e-12)


def test_units_play_no_part(probabilities):
    X, y = mixed(200)
    other = X.assign(size=X["size"] * 2.0**700, count=X["count"] + 1e9)
    assert_allclose(probabilities(other, y, other), probabilities(X, y, X), atol=1e-9)


def test_useless_columns_change_nothing(probabilities):
    X, y = mixed(100)
    more = X.assign(name=[f"row {i}" for i in range(100)], constant=3, empty=np.nan)
    with pytest.warns(UserWarning, match="Left out 'name'"):
        assert_allclose(probabilities(more, y, more), probabilities(X, y, X), atol=0)


def test_a_huge_outlier_does_no_harm(probabilities):
    X, y = ta.datasets.load("iris")
    spoilt = X.astype(float)
    spoilt.iloc[0] = 1e300
    assert_allclose(probabilities(spoilt, y, X)[1:], probabilities(X, y, X)[1:], atol=0.15)


def test_columns_that_matter_only_together_are_found():
    X = np.random.default_rng(0).normal(size=(1200, 6))
    y = X[:, 0] * X[:, 1] > 0
    knn = ta.KNNClassifier().fit(X[:800], y[:800])
    assert set(knn.metric_.weights_.nlargest(2).index) == {0, 1}
    assert knn.score(X[800:], y[800:]) > 0.9


def test_a_wide_table_of_noise_gives_no_false_confidence(probabilities):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(160, 400)), rng.integers(0, 2, 60)
    assert abs(probabilities(X[:60], y, X[60:]) - 0.5).mean() < 0.15


def test_ties_stay_within_the_memory_limit(monkeypatch):
    monkeypatch.setattr(learned, "MAX_GAPS", 50_000)
    sizes = []

    def measure(losses, moves, *_):
        sizes.append(sum(kind.size for kind in losses.keywords["pairs"].gaps))
        return moves

    monkeypatch.setattr(learned, "descend", measure)
    ta.Learned().fit(np.eye(300), np.arange(300) % 2)
    assert 0 < max(sizes) <= 2 * 50_000 + 300 * 4 * 300  # and one query's pairs


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([["a", 1.0], ["b", 2.0]], [0, 1], [0, 1]),
        ([["a", 1.0], ["b", 2.0], ["a", 3.0]], [0, 0, 0], [0, 0, 0]),
        ([["a", 1.0], ["a", 2.0], ["a", 1.5], ["b", 9.0]], [0, 0, 0, 1], [0, 0, 0, 1]),
        ([[np.nan], [np.nan], [4.0], [4.0]], [0, 0, 1, 1], [0, 0, 1, 1]),
    ],
)
def test_tiny_tables(X, y, expected):
    assert ta.KNNClassifier().fit(X, y).predict(X).tolist() == expected


def test_with_nothing_to_learn_all_rows_vote():
    with pytest.warns(UserWarning, match="0 between all"):
        knn = ta.KNNClassifier("learned").fit([["a"]] * 4, [0, 1, 1, 1])
    assert_allclose(knn.predict_proba([["b"]])[0, 1], (3 / 4 + 0.05 * 4 / 6) / 1.05)


@pytest.mark.parametrize("n", [2, 7, 300, 2500])
def test_ranks_and_sizes_are_numpys_interpolation(n):
    rng = np.random.default_rng(n)
    X = np.column_stack([rng.normal(size=(n, 40)), np.arange(n) % 3 + 0.5])
    queries = np.vstack([X[:50], 3 * rng.normal(size=(50, 41))])
    scales = Scales(as_table(X))
    encoded, steps = scales.encode(as_table(queries)), np.arange(scales.rulers[0].shape[1])
    for j, knots in enumerate(np.sort(X.T)[:, steps * (n - 1) // steps[-1]]):
        places = np.interp(queries[:, j], knots, steps)
        assert encoded.knots[:, j].tolist() == places.astype(int).tolist()
        for heights, ruler in zip([encoded.ranks, encoded.sizes], scales.rulers, strict=True):
            assert_allclose(heights[:, j], np.interp(places, steps, ruler[j]), atol=1e-14)


def test_numbers_too_small_to_divide_by_keep_their_order():
    x = np.linspace(-1, 1, 200)[:, None] * 1e-320
    knn = ta.KNNClassifier("learned").fit(x[::2], (np.arange(200) >= 100)[::2], None)
    assert knn.predict(x[[1, 41, 161, 197]]).tolist() == [False, False, True, True]
