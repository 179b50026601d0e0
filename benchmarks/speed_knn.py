"""Neighbour search and `pairwise`, beside scikit-learn, faiss and imbalanced-learn.

We start from a DataFrame of text and end with probabilities. The peers are handed their matrix
ready-made, and faiss only has to find the neighbours. In the jobs "default" and "om binary fitted"
our training rows are ready too, and only the queries start as text.
"""

from collections.abc import Callable, Iterator
from functools import partial

import faiss
import numpy as np
import pandas as pd
from imblearn.metrics.pairwise import ValueDifferenceMetric
from record import best_time, best_times
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from synthetic import nominal_codes, text_frame

import tellapart as ta

TIMED = ["table", "statistics", "search", "distances", "classifier", "threads"]
K, QUERIES = 20, 4_000
SHAPES = [  # training rows, attributes, levels
    (20_000, 10, 2),
    (20_000, 60, 2),
    (20_000, 30, 4),
    (20_000, 10, 50),
    (50_000, 24, 8),
    (50_000, 60, 20),
    (100_000, 15, 12),
    (200_000, 10, 5),
    (200_000, 60, 2),
    (200_000, 30, 50),
]
PAPER = ["om", "iscdm", "cpdkl", "fsawcpd", "sfm"]
Result = tuple[str, str, float, str, float, bool | None]


def run() -> pd.DataFrame:
    rows = [row for shape in SHAPES for row in large_table(*shape)]
    rows += [*small_tables(), *pairwise(2_000, 24, 8), *pairwise(20_000, 10, 3)]
    return pd.DataFrame(rows, columns=["job", "shape", "ours_s", "peer", "peer_s", "agree"])


def large_table(n: int, m: int, levels: int) -> Iterator[Result]:
    codes, y = nominal_codes(n + QUERIES, m, levels)
    frame, shape, y = text_frame(codes), f"{n:,} × {m} × {levels}", y[:n]
    X, queries = frame[:n], frame[n:]
    # Two levels need only one column, which halves the peers' work.
    encoder = OneHotEncoder(drop="if_binary", sparse_output=False, dtype=np.float32)
    one_hot, per_mismatch = encoder.fit_transform(codes), 1 if levels == 2 else 2
    peers = {
        "faiss flat": partial(faiss_search, faiss.IndexFlatL2, one_hot.shape[1], one_hot, n),
        "scikit-learn one-hot": partial(sklearn_search, "euclidean", one_hot, y),
        "scikit-learn Hamming": partial(sklearn_search, "hamming", codes.astype(float), y),
    }
    # A peer that takes over twice the best one's time on 512 queries is not run on them all.
    trials = {name: best_time(partial(peer, 512), 2)[0] for name, peer in peers.items()}
    close = [name for name in peers if trials[name] <= 2 * min(trials.values())]
    bits = np.packbits(one_hot.astype(bool), axis=1)
    bits = np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)])  # whole words are faster
    calls: dict[str, Callable] = {name: partial(peers[name], QUERIES) for name in close}
    calls["bits"] = partial(
        faiss_search, faiss.IndexBinaryFlat, 8 * bits.shape[1], bits, n, QUERIES
    )
    calls |= {name: partial(classify, ta.KNNClassifier(name), X, y, queries) for name in PAPER}
    om, default = ta.KNNClassifier("om").fit(X, y), ta.KNNClassifier().fit(X, y)
    calls["fitted"] = partial(om.predict_proba, queries)
    calls["default"] = partial(default.predict_proba, queries)
    timed = best_times(calls)

    peer_s, peer = min((timed[name][0], name) for name in close)
    for metric in PAPER:
        ours_s, knn = timed[metric]
        yield metric, shape, ours_s, peer, peer_s, is_exact(knn, queries[:20])
    yield "default", shape, timed["default"][0], peer, peer_s, is_exact(default, queries[:20])
    (binary_s, binary), ours = timed["bits"], per_mismatch * om.kneighbors(queries)[0]
    agree = (ours == binary).all() and (ours[:512] == peers["faiss flat"](512)).all()
    yield "om binary", shape, timed["om"][0], "faiss binary", binary_s, agree
    yield "om binary fitted", shape, timed["fitted"][0], "faiss binary", binary_s, agree


def classify(
    knn: ta.KNNClassifier, X: pd.DataFrame, y: np.ndarray, queries: pd.DataFrame
) -> ta.KNNClassifier:
    knn.fit(X, y).predict_proba(queries)
    return knn


def is_exact(knn: ta.KNNClassifier, queries: pd.DataFrame) -> bool:
    """No peer has these distances, so the search is checked against sorting all of them."""
    everything = np.sort(knn.metric_.pairwise(queries))[:, : knn.n_neighbors_]
    return np.allclose(knn.kneighbors(queries)[0], everything, rtol=1e-8, atol=0)


def faiss_search(
    kind: Callable, width: int, matrix: np.ndarray, n: int, queries: int
) -> np.ndarray:
    index = kind(width)
    index.add(matrix[:n])
    return index.search(matrix[n : n + queries], K)[0]


def sklearn_search(metric: str, matrix: np.ndarray, y: np.ndarray, queries: int) -> np.ndarray:
    knn = KNeighborsClassifier(K, algorithm="brute", metric=metric, n_jobs=-1)
    return knn.fit(matrix[: len(y)], y).predict_proba(matrix[len(y) : len(y) + queries])


def small_tables() -> Iterator[Result]:
    """One fold of each of the paper's bundled sets; our time is the slowest distance's."""
    bins = make_pipeline(SimpleImputer(), KBinsDiscretizer(10, strategy="uniform"))
    preparation = make_column_transformer(
        (bins, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
        sparse_threshold=0,
    )
    pipeline = make_pipeline(preparation, KNeighborsClassifier(K, algorithm="brute"))
    for name in ta.datasets.PAPER_SETS:
        if name != "breast-c":
            split = train_test_split(*ta.datasets.load(name), test_size=0.1, random_state=0)
            X, queries, y, _ = split
            models = [pipeline, *map(ta.KNNClassifier, PAPER)]
            timed = best_times({m: partial(classify, m, X, y, queries) for m in models})
            peer_s, *ours = (seconds for seconds, _ in timed.values())
            yield "small", name, max(ours), "scikit-learn pipeline", peer_s, None


def pairwise(n: int, m: int, levels: int) -> Iterator[Result]:
    codes, y = nominal_codes(n, m, levels)
    frame, queries = text_frame(codes), 2_000
    calls = {
        "ours": partial(ta.VDM().fit(frame, y).pairwise, frame[:queries]),
        "peer": partial(ValueDifferenceMetric().fit(codes, y).pairwise, codes[:queries], codes),
    }
    (ours_s, ours), (peer_s, theirs) = best_times(calls).values()
    shape = f"{n:,} × {m} × {levels}"
    yield "pairwise", shape, ours_s, "imbalanced-learn", peer_s, np.allclose(ours, theirs)
