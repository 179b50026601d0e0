import os
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from literal import vote

import tellapart as ta
from tellapart.search import Cost, Index, Rows, kernels, mismatch_table, screen


def random_problem(seed, n):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(2, 7, size=rng.integers(3, 14))
    X, queries = (
        rng.integers(sizes, size=(n, len(sizes))),
        rng.integers(sizes + 1, size=(9, len(sizes))),
    )
    return X, (X[:, 0] + X[:, 1] + rng.integers(2, size=n)) % 3, queries


@pytest.mark.parametrize(
    ("seed", "n", "k"), [(0, 40, 1), (1, 40, 40), (2, 700, 20), (3, 9000, 7), (4, 3000, 150)]
)
@pytest.mark.parametrize("metric", ["om", "sfm", "iscdm", "cpdkl", "fsawcpd", "lin", "goodall"])
def test_votes_and_neighbours_equal_a_full_sort(metric, seed, n, k):
    X, y, queries = random_problem(seed, n)
    knn = ta.KNNClassifier(metric, k, nominal="all").fit(X, y)
    everything = knn.metric_.pairwise(queries)
    expected = [vote(distances, y, k) for distances in everything]
    np.testing.assert_allclose(knn.predict_proba(queries), expected, atol=1e-9)
    distances, rows = knn.kneighbors(queries)
    np.testing.assert_allclose(distances, np.sort(everything)[:, :k], rtol=1e-9)
    np.testing.assert_array_equal(distances, np.take_along_axis(everything, rows, axis=1))
    assert all(len(set(found)) == k for found in rows)


@pytest.mark.parametrize("seed", range(12))
def test_any_cost_finds_what_its_terms_add_up_to(seed):
    rng = np.random.default_rng(seed)
    sizes, n, k = rng.integers(1, 9, size=6), rng.choice([30, 2500]), rng.choice([1, 20, 100])

    def rows(n, unseen):
        numbers = rng.normal(size=(n, seed % 3)) * 10.0 ** rng.integers(-4, 1)
        numbers[rng.random(numbers.shape) < 0.2] = np.nan
        return Rows(rng.integers(sizes + unseen, size=(n, 6), dtype=np.int32), numbers)

    def tables(zeros):  # of very different scales
        shapes = [(size + 1, size) for size in sizes]
        return [rng.random(s) * (rng.random(s) > zeros) / 10 ** rng.integers(5) for s in shapes]

    stored, queries = rows(n, 0), rows(70, 1)
    cost = Cost(tables(0.2), seed % 4 == 1, tables(0.6) if seed % 2 == 0 else None)
    expected = every_distance(cost, queries, stored)
    index = Index(stored, sizes, np.zeros(n, int), 1)
    np.testing.assert_allclose(index.pairwise(queries, cost), expected, rtol=1e-12)
    found, _ = index.nearest(queries, cost, min(k, n))
    np.testing.assert_allclose(found, np.sort(expected)[:, :k], rtol=1e-8)


@pytest.mark.parametrize("dearest", [1, 21, 22, 1000])
@pytest.mark.parametrize("k", [1, 20, 300])
def test_whole_costs_are_exact_whether_or_not_their_sums_fit_in_a_byte(dearest, k):
    rng, sizes = np.random.default_rng(dearest), np.full(12, 6)
    stored, queries = (
        Rows(rng.integers(top, size=(n, 12), dtype=np.int32), np.empty((n, 0)))
        for n, top in ((9000, 6), (70, 7))
    )
    queries.codes[0] = 6  # as far from every row as can be
    cost = Cost([dearest * mismatch_table(6)] * 12)
    _, found = Index(stored, sizes, np.zeros(9000, int), 1).nearest(queries, cost, k)
    expected = np.argsort(every_distance(cost, queries, stored), kind="stable")[:, :k]
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("metric", ["om", "iscdm", "sfm", "gower", "learned"])
@pytest.mark.parametrize("every", [1, 23])
def test_a_small_table_gets_the_same_answers_with_and_without_the_screen(
    monkeypatch, metric, every
):
    X, y = ta.datasets.load("crx")
    knn, found = ta.KNNClassifier(metric).fit(X[::every], y[::every]), []
    for limit in 0, 1000:
        monkeypatch.setattr(screen, "_FEW_ROWS", limit)
        found.append(np.hstack([knn.predict_proba(X), *knn.kneighbors(X)]))
    np.testing.assert_array_equal(*found)


@pytest.mark.parametrize("seed", range(16))
def test_rows_sorted_by_their_first_number_lose_no_neighbour(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.standard_cauchy((4150, 1 + seed % 5)) * 10.0 ** rng.choice([-25, 0, 0, 10])
    numbers = numbers.round(1) if seed % 3 == 0 else numbers  # with ties and copies
    numbers[{5: 7, 6: -7}.get(seed, []), 0] = np.nan  # in a row, or in a query
    rows = Rows(np.empty((4150, 0), np.int32), numbers)
    stored, queries = rows.take(slice(4000)), rows.take(slice(4000, None))
    labels, cost, k = rng.integers(3, size=4000), Cost([], seed % 2 == 0), [1, 20, 200][seed // 6]
    index, everything = Index(stored, cost.sizes, labels, 3), every_distance(cost, queries, stored)
    found, _ = index.nearest(queries, cost, k)
    np.testing.assert_allclose(found, np.sort(everything)[:, :k], rtol=1e-8)
    expected = [vote(distances, labels, k) for distances in everything[::15]]
    np.testing.assert_allclose((index.votes(queries, cost, [k])[0, ::15] + 1) / (k + 3), expected)


def every_distance(cost, queries, stored):
    each = [cost.terms(queries.take([q]), stored).sum(axis=0) for q in range(len(queries.codes))]
    return np.array(each) ** (0.5 if cost.squared else 1)


@pytest.mark.parametrize(
    ("scales", "in_floats"),
    [
        ([1] * 12, False),
        ([1e-30] * 12, False),
        ([1, 1] + [1e-7] * 10, True),
        ([1e30] + [1] * 11, True),
        ([0] * 12, False),
    ],
)
def test_whole_steps_screen_only_where_they_are_fine_enough(monkeypatch, scales, in_floats):
    rng, sizes, calls = np.random.default_rng(0), np.full(12, 6), []
    stored, queries = (
        Rows(rng.integers(6, size=(n, 12), dtype=np.int32), np.empty((n, 0))) for n in (5000, 70)
    )
    cost = Cost([scale * rng.random((7, 6)) * (1 - np.eye(7, 6)) for scale in scales])
    floats = kernels.screen_in_floats
    monkeypatch.setattr(kernels, "screen_in_floats", lambda *a: calls.append(floats(*a)))
    found, _ = Index(stored, sizes, np.zeros(5000, int), 1).nearest(queries, cost, 20)
    expected = np.sort(every_distance(cost, queries, stored))[:, :20]
    np.testing.assert_allclose(found, expected, rtol=1e-8)
    assert bool(calls) == in_floats


@pytest.mark.parametrize(("n", "tables", "numbers"), [(40, 600, 0), (40, 3, 600), (300, 1500, 300)])
def test_a_wide_table_is_summed_in_panels(n, tables, numbers):
    rng = np.random.default_rng(0)
    sizes = rng.integers(1, 4, size=tables)
    stored, queries = (
        Rows(rng.integers(sizes, size=(rows, tables), dtype=np.int32), rng.random((rows, numbers)))
        for rows in (n, 70)
    )
    cost = Cost([rng.random((size + 1, size)) for size in sizes], squared=numbers > 0)
    found = Index(stored, sizes, np.zeros(n, int), 1).pairwise(queries, cost)
    np.testing.assert_allclose(found, every_distance(cost, queries, stored), rtol=1e-12)


def test_a_few_queries_that_tie_with_every_row_change_no_other_answer():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(30_000, 12)), rng.integers(2, size=30_000)
    knn = ta.KNNClassifier("om", nominal="all", n_jobs=1).fit(X, y)
    queries, tied = X[:200].copy(), [0, 63, 64, 150]
    expected = knn.predict_proba(queries)
    queries[tied], expected[tied] = 9, (20 * np.bincount(y) / len(y) + 1) / 22
    np.testing.assert_allclose(knn.predict_proba(queries), expected)


def test_pairwise_on_packed_rows_equals_the_tables():
    X, y, queries = random_problem(4, 9000)
    distance = ta.CPDKL(nominal="all").fit(X, y)
    expected = sum(t[np.ix_(queries[:, j], X[:, j])] for j, t in enumerate(distance.cost_.tables))
    np.testing.assert_allclose(distance.pairwise(queries), expected, rtol=1e-12)


def test_of_tied_rows_kneighbors_lists_the_earliest():
    X, y, queries = random_problem(5, 3000)
    knn = ta.KNNClassifier("om", 15, nominal="all").fit(X, y)
    expected = np.argsort(knn.metric_.pairwise(queries), kind="stable")[:, :15]
    np.testing.assert_array_equal(knn.kneighbors(queries, return_distance=False), expected)


def test_one_search_serves_every_k():
    X, y, queries = random_problem(6, 500)
    distance = ta.OM(nominal="all").fit(X, y)
    rows = Rows(queries.astype(np.int32), np.empty((len(queries), 0)))
    votes = distance.index().votes(rows, distance.cost_, range(1, 31))
    expected = [[vote(row, y, k) for row in distance.pairwise(queries)] for k in range(1, 31)]
    np.testing.assert_allclose(distance.probabilities(votes), expected, atol=1e-9)


@pytest.mark.parametrize("scale", [1e-60, 1e-7, 1, 1e30])
def test_ties_are_relative_and_finer_than_float32(scale):
    # 0.1 + 0.2 ties with 0.3; a gap of one part in 10⁸ is no tie.
    tables = [scale * np.array([[0.1, 0.3, 0.3 + 3e-9]]), scale * np.array([[0.2, 0]])]
    rows = Rows(np.array([[0, 0], [1, 1], [2, 1]], np.int32), np.empty((3, 0)))
    index = Index(rows, Cost(tables).sizes, np.arange(3), 3)
    assert index.votes(rows.take(slice(1)), Cost(tables), [1]).tolist() == [[[0.5, 0.5, 0]]]


def test_memory_stays_small_when_all_rows_tie():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(100_000, 12)), rng.integers(2, size=100_000)
    knn = ta.KNNClassifier("om", nominal="all", n_jobs=1).fit(X, y)
    tracemalloc.start()
    probabilities = knn.predict_proba(np.full((300, 12), 9))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300 * 100_000 * 8 / 2
    np.testing.assert_allclose(probabilities[:, 1], (20 * y.mean() + 1) / 22)


def test_compiling_is_announced_once_and_the_cache_is_silent(tmp_path):
    code = "import gc, tellapart as ta; ta.VDM().fit([['a'], ['b']], [0, 1]); assert gc.isenabled()"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for notices in 1, 0:
        run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
        assert (run.returncode, run.stderr.count(b"is compiling")) == (0, notices)
