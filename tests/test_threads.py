import time

import numpy as np
import pytest

import tellapart as ta
from tellapart.threads import LITTLE_WORK, PATIENCE, spread


@pytest.fixture(scope="module")
def many_classes():
    rng = np.random.default_rng(0)
    y = rng.integers(8, size=3000)
    return rng.normal(size=(3000, 15)) + rng.normal(size=(8, 15))[y], y


def test_the_defaults_fit_does_not_depend_on_the_threads(many_classes):
    X, y = many_classes
    one, two = (ta.KNNClassifier(n_jobs=n).fit(X, y).predict_proba(X[:50]) for n in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_only_long_work_shows_progress(many_classes, capsys):
    X, y = (part[:200] for part in many_classes)
    with PATIENCE.set(600):
        ta.KNNClassifier().fit(X, y)
    assert not capsys.readouterr().err
    with PATIENCE.set(0):
        ta.compare(X, y, ["hybrid"], cv=2, repeats=1, progress=False)
        assert not capsys.readouterr().err
        ta.KNNClassifier().fit(X, y)
        ta.FeatureSelector(2, "nefs").fit(X, y)
    shown = capsys.readouterr().err
    assert all(label in shown for label in ["Searching", "Fitting", "Picking", "Neighbours"])


def test_an_error_drops_the_work_that_has_not_begun():
    begun = []

    def task(item):
        begun.append(item)
        time.sleep(0.01)
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        list(spread(task, range(1000), LITTLE_WORK, 2, "Dividing"))
    assert len(begun) < 1000
