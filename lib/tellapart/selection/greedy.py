"""Turn scores into picks: all at once, or one column at a time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..threads import progress

_DIGITS = 12  # scores that agree this far are tied, and the earlier column wins


class Selection(NamedTuple):
    picks: np.ndarray  # positions, best first
    criterion: np.ndarray  # each pick's merit when it was made
    scores: np.ndarray  # every column's merit before any pick


def best(scores: np.ndarray, k: int, sign: int = 1) -> Selection:
    """The k largest scores, or the smallest if `sign` is -1."""
    picks = np.argsort(-sign * scores.round(_DIGITS), kind="stable")[:k]
    return Selection(picks, scores[picks], scores)


def forward(merit: Callable[[list[int]], np.ndarray], k: int, sign: int = 1) -> Selection:
    """Pick k times. `merit` scores every column given the picks so far, once for each pick."""
    picks: list[int] = []
    criterion = []
    scores = merits = merit(picks)
    for _ in progress(range(k), "Picking columns"):
        if picks:
            merits = merit(picks)
        keys = sign * merits.round(_DIGITS)
        keys[picks] = np.nan
        picks.append(int((keys == np.fmax.reduce(keys)).argmax()))
        criterion.append(merits[picks[-1]])
    return Selection(np.array(picks), np.array(criterion), scores)
