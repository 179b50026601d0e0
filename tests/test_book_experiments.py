import operator
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tellapart import book
from tellapart.book import experiments

calls = []


@book.cached
def experiment(methods, repeats=10):
    calls.append(methods)
    time.sleep(0.02)
    return [*methods, 1 / repeats]


@pytest.fixture(autouse=True)
def build(monkeypatch, tmp_path):
    monkeypatch.setenv("TELLAPART_EXPERIMENTS", str(tmp_path))
    calls.clear()
    yield
    experiments._code_and_data.cache_clear()


def test_notebooks_that_ask_at_once_share_one_run():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(experiment, ["a"] * 3))
    results[0].clear()  # each has a copy of its own
    assert results[1] == experiment(repeats=10, methods="a") == ["a", 0.1]
    assert len(calls) == 1


def test_other_arguments_or_data_run_again(monkeypatch, tmp_path):
    assert experiment({"a": 1, "b": 2}, 1) == ["a", "b", 1]
    assert experiment({"b": 2, "a": 1}, 1) == ["b", "a", 1]
    assert experiment({"b": 2, "a": 1}, 2) == ["b", "a", 0.5]
    monkeypatch.setenv("TELLAPART_DATA", str(tmp_path))
    (tmp_path / "breast-c.csv").write_text("a,b")
    experiments._code_and_data.cache_clear()
    experiment({"b": 2, "a": 1}, 2)
    assert len(calls) == 4


def test_equal_sets_are_one_argument():
    experiment(frozenset([0, 8, 16]))
    experiment(frozenset([16, 8, 0]))
    assert len(calls) == 1


def test_a_failure_is_not_kept():
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            experiment("a", 0)


def test_a_notebook_on_its_own_computes_and_writes_nothing(monkeypatch, tmp_path):
    monkeypatch.delenv("TELLAPART_EXPERIMENTS")
    assert experiment("a") == experiment("a")
    assert len(calls) == 2 and not list(tmp_path.iterdir())


@pytest.mark.parametrize("in_a_build", [True, False])
def test_each_sets_result_comes_back_in_its_place(monkeypatch, in_a_build):
    if not in_a_build:
        monkeypatch.delenv("TELLAPART_EXPERIMENTS")
    names = list("abcdefghijkl")
    assert experiments.on_each_set(operator.mul, names, 2) == [2 * name for name in names]
