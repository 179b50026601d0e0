"""Share work out among threads, and show progress if it takes long."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from time import monotonic

from joblib import effective_n_jobs
from tqdm import tqdm

LITTLE_WORK = 2**25  # additions, which take a few milliseconds: too few to start threads for
PATIENCE = ContextVar("seconds before a progress bar appears", default=3.0)


def progress[T](items: Sequence[T], label: str) -> Iterator[T]:
    """The items, with a bar if they take long. Even a hidden bar would start a thread."""
    deadline = monotonic() + PATIENCE.get()
    for done, item in enumerate(items):
        if monotonic() >= deadline:
            yield from tqdm(items[done:], label, len(items), leave=False, initial=done)
            return
        yield item


def spread[T, R](
    task: Callable[[T], R], items: Sequence[T], work: float, n_jobs: int | None, label: str
) -> Iterator[R]:
    """`task` of each item, in order. `work` is about how many additions they need in all."""
    if work < LITTLE_WORK or len(items) == 1 or (threads := effective_n_jobs(n_jobs)) == 1:
        yield from map(task, progress(items, label))
        return
    with ThreadPoolExecutor(threads) as pool:
        results = pool.map(task, items)
        try:
            yield from (next(results) for _ in progress(items, label))
        finally:
            pool.shutdown(cancel_futures=True)  # so that Ctrl-C need not wait for the rest
