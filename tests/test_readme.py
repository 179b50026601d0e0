"""The README's figures and verdicts agree with the book's tables and the stored benchmarks."""

import re
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

import tellapart as ta
from tellapart import book
from tellapart.table import MAX_LEVELS

ROOT = Path(__file__).parents[1]
README = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())


def table(name):
    return pd.read_csv(ROOT / "figures" / f"{name}.csv", index_col=0)


def test_the_distance_paper():
    within = table("distance-yardsticks").loc["Published, against the paper", "Means within 5%"]
    assert f"Of its {len(ta.datasets.PAPER_SETS) * 5 * 3} printed means, {within} come" in README
    lead, p = (table("distance-leads")[f"ACC / {column}"] for column in ("lead", "p"))
    assert 0 < lead["CPDKL"] < 1 and p["CPDKL"] > 0.05
    assert (lead[["SFM", "ISCDM"]] < 0).all()


def test_interference_entropy():
    assert table("relatives-agreement").loc["AUC", ["Sonar", "WDBC", "Ionosphere"]].min() > 0.9
    for name in "sonar", "wdbc", "ionosphere":
        X, y = ta.datasets.load(name)
        lone = ta.interference_entropy(X.assign(lone=(X.index == 0) * 1.0), y)
        assert lone[-1] < lone[:-1][X.nunique() > 2].min()


def test_the_default_classifier():
    studies = book.stored("classifier-accuracy")[0].query("group == 'studies'")
    means = studies.groupby("method").accuracy.mean()
    assert means.idxmax() == "hybrid"
    assert (
        f"of {len(means)} methods** in a stored benchmark on {studies.dataset.nunique()} studies"
    ) in README
    assert (
        f"{means.hybrid:.1%}, against {means.logistic:.1%} for logistic regression, "
        f"{means.catboost:.1%} for untuned CatBoost and {means.forest:.1%} for a random forest"
    ) in README


def test_the_speed():
    races = book.stored("speed-knn")[0].query("job in ['om', 'iscdm', 'cpdkl', 'fsawcpd', 'sfm']")
    assert f"runs {gmean(races.peer_s / races.ours_s):.1f} times as fast" in README
    assert f"of {races['shape'].nunique()} table shapes" in README


def test_the_limits():
    assert f"at most {MAX_LEVELS:,} values" in README
    size, cells = ta.datasets.MAX_FILE_BYTES / 1e6, ta.datasets.MAX_FILE_CELLS / 1e6
    assert f"{size:g} MB and {cells:g} million cells" in README


def test_every_link_leads_to_a_file():
    links = re.findall(r"\]\((.*?)\)", README)
    assert links and [link for link in links if not (ROOT / link).exists()] == []
