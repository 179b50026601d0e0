"""`matrix`, `transform` and `kneighbors`, beside the gower package, SciPy and scikit-learn.

Every side starts from the same DataFrame. OM gets text columns, and Gower half text, half numbers.
"""

from collections.abc import Callable, Iterator

import gower
import numpy as np
import pandas as pd
from record import best_times
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import euclidean_distances, pairwise_distances
from sklearn.neighbors import NearestNeighbors
from synthetic import nominal_codes, text_frame

import tellapart as ta

TIMED = ["table", "statistics", "search", "distances", "threads"]
COLUMNS, LEVELS, K = 20, 5, 5
Peers = dict[str, Callable[[], np.ndarray]]


def run() -> pd.DataFrame:
    rows = [row for n in (500, 4_000) for row in matrices(n)]
    rows += [row for n in (500, 15_000) for row in neighbours(n)]
    return pd.DataFrame(rows, columns=["job", "shape", "ours_s", "peer", "peer_s", "agree"])


def matrices(n: int) -> Iterator[tuple]:
    text, mixed = tables(n)
    plain = mixed.astype(dict.fromkeys(mixed.select_dtypes("str"), object))  # as gower needs
    peers: Peers = {
        "SciPy pdist": lambda: squareform(pdist(codes(text), "hamming")) * COLUMNS,
        "scikit-learn one-hot": lambda: euclidean_distances(one_hot(text), squared=True) / 2,
    }
    yield from race("om matrix", n, lambda: ta.OM().fit(text).matrix(), peers)
    peers = {
        "gower": lambda: gower.gower_matrix(plain),
        "SciPy pdist": lambda: squareform(pdist(scaled(mixed), "cityblock")),
    }
    yield from race("gower matrix", n, lambda: ta.Gower().fit(mixed).matrix(), peers)
    few = n // 5
    peers = {
        "gower": lambda: gower.gower_matrix(plain[:few], plain),
        "SciPy cdist": lambda: cdist((rows := scaled(mixed))[:few], rows, "cityblock"),
        "scikit-learn one-hot": lambda: pairwise_distances(
            (rows := scaled(mixed))[:few], rows, "manhattan"
        ),
    }
    yield from race(
        "gower transform", n, lambda: ta.Gower().fit(mixed).transform(mixed[:few]), peers
    )


def neighbours(n: int) -> Iterator[tuple]:
    text, mixed = tables(n)

    def search(rows: np.ndarray, metric: str) -> np.ndarray:
        return NearestNeighbors(n_neighbors=K, metric=metric, n_jobs=-1).fit(rows).kneighbors()[0]

    peers: Peers = {"scikit-learn one-hot": lambda: search(one_hot(text), "sqeuclidean") / 2}
    yield from race("om kneighbors", n, lambda: ta.OM().fit(text).kneighbors(None, K)[0], peers)
    peers = {"scikit-learn one-hot": lambda: search(scaled(mixed), "manhattan")}
    ours = ta.Gower()
    yield from race("gower kneighbors", n, lambda: ours.fit(mixed).kneighbors(None, K)[0], peers)


def race(job: str, n: int, ours: Callable[[], np.ndarray], peers: Peers) -> Iterator[tuple]:
    timed = best_times({"ours": ours, **peers}, patience=1)
    ours_s, found = timed.pop("ours")
    for name, (peer_s, theirs) in timed.items():
        agree = np.allclose(found, theirs, atol=1e-5)
        yield job, f"{n:,} × {COLUMNS} × {LEVELS}", ours_s, name, peer_s, agree


def tables(n: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    values, _ = nominal_codes(n, COLUMNS, LEVELS)
    text, half = text_frame(values), COLUMNS // 2
    numbers = values[:, half:] + np.random.default_rng(0).random((n, half))
    return text, text.assign(**dict(zip(text.columns[half:], numbers.T, strict=True)))


def codes(text: pd.DataFrame) -> np.ndarray:
    return np.column_stack([column.factorize()[0] for _, column in text.items()])


def one_hot(text: pd.DataFrame) -> np.ndarray:
    return np.eye(LEVELS)[codes(text)].reshape(len(text), -1)


def scaled(mixed: pd.DataFrame) -> np.ndarray:
    """Columns whose city-block distance is Gower's."""
    numbers = mixed.select_dtypes("number").to_numpy()
    halves = one_hot(mixed.select_dtypes("str")) / 2
    return np.hstack([halves, numbers / np.ptp(numbers, axis=0)]) / COLUMNS
