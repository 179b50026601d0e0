"""Share work out among threads, and show progress if it takes long."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from joblib import effective_n_jobs
from tqdm import tqdm

LITTLE_WORK = 2**25  # additions, which take a few milliseconds: too few to start threads for


def progress[T](items: Sequence[T], label: str) -> Iterator[T]:
    """The items, with a progress bar from the third second on."""
    return iter(tqdm(items, label, leave=False, delay=3))


def spread[T, R](
    task: Callable[[T], R], items: Sequence[T], work: float, n_jobs: int | None, label: str
) -> Iterator[R]:
    """`task` of each item, in order. `work` is about how many additions they need in all."""
    if work < LITTLE_WORK or len(items) == 1:
        yield from map(task, items)
    elif (threads := effective_n_jobs(n_jobs)) == 1:
        yield from map(task, progress(items, label))
    else:
        with ThreadPoolExecutor(threads) as pool:
            results = pool.map(task, items)
            yield from (next(results) for _ in progress(items, label))
