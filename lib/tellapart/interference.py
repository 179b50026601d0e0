"""Interference entropy (IET-CD), as reconstructed from the prose of Definitions 1 to 6.

In the definitions' functions, `X` holds the values of the class that is intruded on, and `Y` those
of the other. Each has a row for each feature, sorted, so that many features are scored at once.
"""

# ruff: noqa: SIM300 (X and Y are the paper's letters, not constants)

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import log_ndtr, ndtr

from .table import MISSING, Names, Study, Table, as_frame, as_table, prepare
from .table.frames import as_column, from_other_library

_BLOCK = 2**15  # cells scored at once: few enough to stay in the processor's cache


def intruders(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Which values of Y lie within X's range."""
    return (X[:, :1] <= Y) & (Y <= X[:, -1:])


def mixed_probability(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 1: m, the intruders' share of the samples in X's range."""
    k, j = X.shape[1], intruders(X, Y).sum(axis=1, keepdims=True)
    return j / (k + j)


def membership(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 2: q = r F / (r F + t G), the probability that an intruder belongs to X."""
    with np.errstate(all="ignore"):  # q means nothing outside X's range, and is not used there
        r, t = region_counts(X, Y)
        return r / (r + t * np.exp(log_tail(Y, Y) - log_tail(X, Y)))  # F and G may underflow


def confusion(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 3: p = m q for an intruder, and 0 for Y's other values."""
    return np.where(intruders(X, Y), mixed_probability(X, Y) * membership(X, Y), 0)


def entropy(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 4: H(Y+) + H(X-), where X has the lower mean."""
    return h(confusion(X, Y)).sum(axis=1) + h(confusion(mirror(Y), mirror(X))).sum(axis=1)


def two_valued_probability(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 5: m, the share of Y that shows the lower value, which is typical of X."""
    return (Y == X[:, :1]).mean(axis=1)


def two_valued_entropy(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Definition 6: h(m²) for each sample that shows the other class's value."""
    m_Y, m_X = two_valued_probability(X, Y), two_valued_probability(mirror(Y), mirror(X))
    return m_Y * Y.shape[1] * h(m_Y**2) + m_X * X.shape[1] * h(m_X**2)


def region_counts(X: np.ndarray, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """r and t: how many values of X and of Y lie in [z, max X], for each z of Y."""
    is_new = np.diff(Y, prepend=-np.inf) > 0
    Y_below = np.maximum.accumulate(is_new * np.arange(Y.shape[1]), axis=1)  # ties share a place
    return X.shape[1] - below(X, Y), below(Y, X[:, -1:], "right") - Y_below


def log_tail(values: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The log of the mass above z of the Gaussian that fits `values`; 0 for a single point."""
    mean, deviation = gaussian(values)
    with np.errstate(all="ignore"):
        x = (mean - z) / deviation
        logs = np.log(ndtr(x))
    logs[x < -30] = log_ndtr(x[x < -30])  # slower, but right where the mass itself underflows
    return np.where(deviation == 0, 0, logs)


def gaussian(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and standard deviation. In units of the range, no square overflows and a point has 0."""
    unit = values[:, -1:] - values[:, :1]
    deviation = unit * (values / np.where(unit, unit, np.inf)).std(axis=1, keepdims=True)
    return values.mean(axis=1, keepdims=True), deviation


def span(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The length of the two classes' whole range; 0 for a constant."""
    return np.maximum(A[:, -1], B[:, -1]) - np.minimum(A[:, 0], B[:, 0])


def below(values: np.ndarray, z: np.ndarray, side: Literal["left", "right"] = "left") -> np.ndarray:
    """How many `values` lie below each z or, with side="right", at or below it."""
    return np.array([row.searchsorted(at, side) for row, at in zip(values, z, strict=True)])


def h(p: np.ndarray) -> np.ndarray:
    """-p log₂ p, which is 0 at p = 0."""
    return 0 - p * np.log2(np.where(p > 0, p, 1))


def mirror(values: np.ndarray) -> np.ndarray:
    """The negated values, sorted again: the higher class becomes the lower."""
    return -values[:, ::-1]


def interference_entropy(
    X: Any, y: Any, nominal: Names = None, numeric: Names = None
) -> np.ndarray:
    """Score how much two classes overlap in each column. Smaller is better.

    Call the class with the lower mean X, with k samples. Each of the j *intruders* z, the other
    class's values in [min X, max X], adds -p log₂ p, where::

        p = j / (k + j) · r F / (r F + t G)

    r and t count the two classes' values in [z, max X], and F and G are their Gaussians' masses
    above z. The mirror image, with X as the intruder, is added. In a column with two values, each
    sample that shows the other class's typical value has for p the square of that value's share
    in its own class. A column takes O(n log n) time.

    Parameters
    ----------
    X : table, or one column
        Numbers, ordered categories (as 0, 1, ...) or any two values. A missing value becomes the
        mean, or the commoner of two.
    y : labels of exactly two classes
    nominal, numeric : list of column names or "all", optional
        Columns to take as categories, which are refused if they show over two values, or as
        numbers. A column that is listed, or passed alone, is never set aside.

    Returns
    -------
    numpy.ndarray
        One score for each column: 0 without overlap, infinity for a constant, and NaN for an
        identifier or a column that names subjects, which a warning names.

    Notes
    -----
    A class without variance has a mass of 1; equal means take the larger of the two scores. The
    score grows with the number of rows, and favours rare flags and two-valued columns.
    `FeatureSelector`'s default has none of these faults.

    Examples
    --------
    >>> interference_entropy([0, 1, 3, 4, 2, 3, 7, 8], list("AAAABBBB")).round(6).tolist()
    [1.448149]
    """
    study = prepare_columns(X, y, nominal, numeric)
    scores = np.full(study.frame.shape[1], np.nan)
    scores[study.used] = entropy_scores(study.table, study.classes, study.labels)
    return scores


def interference_terms(x: Any, y: Any) -> pd.DataFrame:
    """List the intruders of one column, with the terms of `interference_entropy`.

    Returns
    -------
    pandas.DataFrame
        A row for each intruder, under its label in `x`: its ``side`` ("Y+" or "X-"), ``class``,
        value ``z``, and ``m, r, t, F, G, q, p, h``. ``h`` sums to the score. ``r`` and ``F``
        belong to the class intruded on. Two-valued columns have no ``r, t, F, G``.

    Examples
    --------
    >>> terms = interference_terms([0, 1, 3, 4, 2, 3, 7, 8], list("AAAABBBB"))
    >>> terms[["side", "class", "z", "r", "t", "p", "h"]].round(3)
      side class    z  r  t      p      h
    4   Y+     B  2.0  2  2  0.121  0.368
    5   Y+     B  3.0  2  1  0.134  0.389
    3   X-     A  4.0  2  2  0.093  0.319
    2   X-     A  3.0  2  1  0.123  0.372
    """
    study = prepare_columns(x, y)
    if (width := study.frame.shape[1]) != 1:
        raise ValueError(f"Pass one column, not {width}: for example X[name].")
    table, classes, labels = study.table.ranked(), study.classes, study.labels
    _check(table, classes)
    (values,) = numbers(table)
    if values.min() == values.max():
        raise ValueError(f"Column {table.names[0]!r} is constant, so its score is infinite.")
    low = int(_either_way(*by_class(values, labels == 1)).argmax())
    two_valued = len(np.unique(values)) == 2
    sides = []
    for side, sign, label in ("Y+", 1, 1 - low), ("X-", -1, low):
        order = np.argsort(sign * values[0], kind="stable")
        hosts, guests = order[labels[order] != label], order[labels[order] == label]
        terms = _terms(sign * values[:, hosts], sign * values[:, guests], two_valued)
        rows = guests[terms.index]
        which = {"side": side, "class": classes[label], "z": values[0, rows]}
        sides.append(pd.DataFrame(which, rows).join(terms.set_axis(rows)))
    found = pd.concat(sides)
    if (names := value_names(table)) is not None:  # a filled gap may lie between two ranks
        found["z"] = [names[int(z)] if z.is_integer() else z for z in found["z"]]
    return found.set_axis(study.frame.index[found.index])


def entropy_scores(table: Table, classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`interference_entropy` of a typed table."""
    _check(table := table.ranked(), classes)
    return np.concatenate([score(*by_class(values, labels == 1)) for values in numbers(table)])


def score(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Each feature's score, from the two classes' values in either order."""
    return _either_way(A, B).max(axis=0)


def is_scorable(levels: list[Any] | None) -> bool:
    """Whether a column with these levels has an order: it holds numbers, or just two values."""
    return levels is None or len(levels) <= 2


def numbers(table: Table) -> Iterator[np.ndarray]:
    """The columns as rows of numbers with their gaps filled, a block at a time."""
    columns = [
        column if levels is None else np.where(column == MISSING, np.nan, column)
        for levels, column in zip(table.levels, table.columns, strict=True)
    ]
    step = max(1, _BLOCK // len(table))
    for start in range(0, len(columns), step):
        block = np.array(columns[start : start + step])
        for j in np.flatnonzero(np.isnan(block).any(axis=1)):
            block[j] = _filled(block[j])
        yield block


def by_class(values: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first class's values and the second's, sorted."""
    return np.sort(values.compress(~second, axis=1)), np.sort(values.compress(second, axis=1))


def prepare_columns(X: Any, y: Any, nominal: Names = None, numeric: Names = None) -> Study:
    """`prepare` for a table, or for one column, which is scored whatever it looks like."""
    given = from_other_library(X)
    frame = as_frame(pd.Series(given).to_frame() if np.ndim(given) == 1 else given)
    if frame.shape[1] == 1:
        is_number = as_table(frame, nominal, numeric).ranked().levels[0] is None
        nominal, numeric = (None, list(frame)) if is_number else (list(frame), None)
    y = as_column(y, "y", X, len(frame)).set_axis(frame.index)  # only X's own index counts
    return prepare(frame, y, nominal=nominal, numeric=numeric)


def value_names(table: Table) -> pd.Index | list[Any] | None:
    """What the numbers 0, 1, ... stand for in a table's first column, if it holds categories."""
    return table.orders.get(table.names[0], table.levels[0])


def _either_way(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The scores with A as X, and with B as X; -inf where that class's mean is the higher."""
    least, most = np.minimum(A[:, :1], B[:, :1]), np.maximum(A[:, -1:], B[:, -1:])
    between = np.any([((least < C) & (C < most)).any(axis=1) for C in (A, B)], axis=0)
    scores = np.full((2, len(A)), -np.inf)
    for found, (X, Y) in zip(scores, [(A, B), (B, A)], strict=True):
        lower = X.mean(axis=1) - Y.mean(axis=1) < 1e-12 * span(A, B)  # or equal but for rounding
        for formula, at in (entropy, lower & between), (two_valued_entropy, lower & ~between):
            if at.any():
                found[at] = formula(X[at], Y[at])
    return np.where(span(A, B) == 0, np.inf, scores)


def _terms(X: np.ndarray, Y: np.ndarray, two_valued: bool) -> pd.DataFrame:
    """One feature's terms, under each intruder's position in Y."""
    if two_valued:
        m = two_valued_probability(X, Y)[:, None]
        listed, terms = Y == X[:, :1], {"m": m, "q": m, "p": m**2}
    else:
        listed, (r, t) = intruders(X, Y), region_counts(X, Y)
        terms = {"m": mixed_probability(X, Y), "r": r, "t": t}
        terms |= {"F": np.exp(log_tail(X, Y)), "G": np.exp(log_tail(Y, Y))}
        terms |= {"q": membership(X, Y), "p": confusion(X, Y)}
    frame = pd.DataFrame({name: np.broadcast_to(term, Y.shape)[0] for name, term in terms.items()})
    return frame.assign(h=h(frame["p"]))[listed[0]]


def _check(table: Table, classes: np.ndarray) -> None:
    if len(classes) != 2:
        raise ValueError(
            f"Interference entropy needs exactly two classes, but y has {len(classes)} "
            f"class(es): {classes[:10].tolist()}. FeatureSelector's default and separability take "
            "more than two."
        )
    for name, levels in zip(table.names, table.levels, strict=True):
        if levels is not None and not is_scorable(levels):
            raise ValueError(
                f"Column {name!r} is nominal with {len(levels):,} values, but interference entropy "
                "needs numbers, an ordered category or two values. FeatureSelector's default takes "
                "any column."
            )


def _filled(column: np.ndarray) -> np.ndarray:
    """With the mean, or the commoner of two values, in place of NaN."""
    missing = np.isnan(column)
    known = np.sort(column[~missing])
    values, counts = np.unique(known if len(known) else 0.0, return_counts=True)
    return np.where(missing, known.mean() if len(values) > 2 else values[counts.argmax()], column)
