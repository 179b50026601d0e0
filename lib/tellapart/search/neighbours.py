"""Each query's candidates in order, and how they share its k votes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..compiling import lean
from ..statistics.packing import starts
from .screen import MAX_CANDIDATES

TIE_TOLERANCE = 1e-9


class Neighbours(NamedTuple):
    """Some queries' candidates, nearest first, as [query, candidate] padded with infinity."""

    distances: np.ndarray
    groups: np.ndarray  # each is a set of identical training rows of one class
    sizes: np.ndarray

    def shares(self, k: int) -> np.ndarray:
        """The vote of each row of each group: rows tied at the k-th distance share what is left."""
        shares = np.empty(self.distances.shape)
        _share_votes(self.distances, self.sizes, k, shares)
        return shares


@lean
def _share_votes(distances: np.ndarray, sizes: np.ndarray, k: int, shares: np.ndarray) -> None:
    for query in range(len(distances)):
        place, rows = 0, sizes[query, 0]
        while rows < k and place + 1 < distances.shape[1]:
            place += 1
            rows += sizes[query, place]
        low = distances[query, place] * (1 - TIE_TOLERANCE)
        high = distances[query, place] * (1 + TIE_TOLERANCE)
        nearer = near = 0
        for i in range(distances.shape[1]):
            nearer += sizes[query, i] * (distances[query, i] < low)
            near += sizes[query, i] * (distances[query, i] <= high)
        share = (k - nearer) / (near - nearer)
        for i in range(distances.shape[1]):
            shares[query, i] = (
                1 if distances[query, i] < low else share * (distances[query, i] <= high)
            )


def sort_candidates(
    sums: np.ndarray, groups: np.ndarray, counts: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From one list of all candidates to [query, candidate], nearest first, in parts if large."""
    if len(counts) * (longest := counts.max()) > MAX_CANDIDATES and (half := len(counts) // 2):
        middle = counts[:half].sum()
        yield from sort_candidates(sums[:middle], groups[:middle], counts[:half])
        yield from sort_candidates(sums[middle:], groups[middle:], counts[half:])
        return
    padded = np.full((len(counts), longest), np.inf)
    padded[np.arange(longest) < counts[:, None]] = sums
    order = quick_argsort(padded.view(np.int64))
    firsts = np.arange(0, padded.size, longest)[:, None]
    yield padded.take(order + firsts), groups.take(order + starts(counts)[:, None], mode="clip")


def quick_argsort(keys: np.ndarray) -> np.ndarray:
    """The order along the last axis, by all but the last few bits, which carry the positions.

    Sorting is several times as fast as `argsort`. Distances that differ only in those bits tie.
    """
    bits = keys.shape[-1].bit_length()
    return np.sort(keys >> bits << bits | np.arange(keys.shape[-1])) & (1 << bits) - 1
