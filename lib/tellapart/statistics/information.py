"""Contingency tables and the entropies made from them, in bits."""

import numpy as np
from scipy.special import entr

from tellapart.compiling import compiled, lean

from .packing import pack, starts


def count(codes: np.ndarray, sizes: np.ndarray, other: np.ndarray, size: int) -> np.ndarray:
    """Every attribute's contingency table with one other column, stacked: [value, other value].

    Examples
    --------
    >>> codes = np.array([[0, 1], [0, 0], [1, 0]])
    >>> count(codes, np.array([2, 2]), np.array([0, 1, 1]), 2).astype(int).tolist()
    [[1, 1], [0, 1], [0, 2], [1, 0]]
    """
    counts = np.zeros((size, sizes.sum()), np.int64)  # NumPy is quicker along a long last axis
    columns = np.ascontiguousarray(codes.T, np.int32)
    _tally(columns, starts(sizes), np.ascontiguousarray(other, np.int32), counts)
    return counts.astype(float).T


@lean
def _tally(columns: np.ndarray, offsets: np.ndarray, other: np.ndarray, counts: np.ndarray) -> None:
    """Two attributes at a time, so that fewer additions wait for each other."""
    for j in range(0, len(columns), 2):
        k = min(j + 1, len(columns) - 1)
        first, second = offsets[j], offsets[k]
        for row in range(len(other)):  # unsigned, to skip the test for a negative index
            kind = np.uint32(other[row])
            counts[kind, np.uint64(first + columns[j, row])] += 1
            counts[kind, np.uint64(second + columns[k, row])] += k - j


def count_pairs(codes: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """`count` against each attribute in turn, tallied on packed codes and summed back."""
    packed = pack(codes, sizes)
    if len(packed.sizes) == len(sizes):  # nothing was merged
        return [count(codes, sizes, codes[:, j], size) for j, size in enumerate(sizes)]
    counts = np.zeros((sizes.sum(), sizes.sum()))
    for group, start, size in zip(packed.codes.T, starts(packed.sizes), packed.sizes, strict=True):
        with_group = count(packed.codes, packed.sizes, group, size)
        _unpack(with_group, packed.parts, packed.part_starts, start, counts)
    return [block.T for block in np.split(counts, starts(sizes)[1:])]


@compiled
def _unpack(
    packed: np.ndarray, parts: np.ndarray, part_starts: np.ndarray, start: int, counts: np.ndarray
) -> None:
    """Add the counts [packed value, one group's value] to those of their parts."""
    halfway = np.zeros((len(counts), packed.shape[1]))
    for u in range(len(packed)):
        for place in range(part_starts[u], part_starts[u + 1]):
            part = parts[place]
            for v in range(packed.shape[1]):
                halfway[part, v] += packed[u, v]
    for v in range(packed.shape[1]):
        for place in range(part_starts[start + v], part_starts[start + v + 1]):
            part = parts[place]
            for value in range(len(counts)):
                counts[part, value] += halfway[value, v]


def entropies(counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """H of each attribute, from the stacked counts of its values (equation 3.1)."""
    shares = counts / counts[: sizes[0]].sum()
    return np.add.reduceat(entr(shares), starts(sizes)) / np.log(2)


def information_gains(counts: np.ndarray, sizes: np.ndarray, other_sizes: list[int]) -> np.ndarray:
    """Mutual information [attribute, other] in `count`'s tables, set side by side (3.3 and 3.9).

    Summed as p log(p / expected p), which is exactly 0 for independent columns.
    """
    own, other = counts[:, : other_sizes[0]].sum(axis=1), counts[: sizes[0]].sum(axis=0)
    n = own[: sizes[0]].sum()
    terms = counts * np.log2(np.maximum(counts * n, 1) / np.maximum(np.outer(other, own).T, 1))
    by_other = np.add.reduceat(terms, starts(np.array(other_sizes)), axis=1)
    return np.maximum(np.add.reduceat(by_other, starts(sizes)), 0) / n


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Division in which 0/0 is 0."""
    return numerator / np.where(denominator == 0, 1, denominator)
