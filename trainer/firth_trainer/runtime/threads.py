"""Threads for kernels that release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

QUEUED_JOBS_PER_THREAD = 3


def count_usable_cores() -> int:
    """Return the number of cores that CPU affinity and a container's quota allow this process."""
    from joblib import cpu_count

    return int(cpu_count())


@contextmanager
def map_in_threads[T, R](
    function: Callable[[T], R], jobs: Iterable[T], thread_count: int
) -> Iterator[Iterator[R]]:
    """Yield an iterator over `function(job)`, in the order of `jobs`.

    `jobs` is consumed lazily, and leaving the block cancels the jobs that have not started.
    """
    pool = ThreadPoolExecutor(thread_count)
    try:
        yield pool.map(function, jobs, buffersize=QUEUED_JOBS_PER_THREAD * thread_count)
    finally:
        pool.shutdown(cancel_futures=True)


def run_in_threads[T](function: Callable[[T], None], jobs: Iterable[T], thread_count: int) -> None:
    """Call `function` on each of `jobs`, and return when all calls have finished."""
    with map_in_threads(function, jobs, thread_count) as results:
        list(results)
