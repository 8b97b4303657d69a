"""This spreads work over every core, with results in order and only a few of them in memory."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

from loky import cpu_count, get_reusable_executor

from badgegate_trainer.progress import Progress

T = TypeVar("T")
R = TypeVar("R")

# Each worker has a core to itself, so a library's own threads would only fight the other workers.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "RAYON_NUM_THREADS"], "1"
)
# glibc would hand every picture's memory back to the kernel, and spend a sixth of the time asking for it again.
_KEEP_MEMORY = dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(32 * 2**20))
_IDLE_SECONDS = 20
# loky replaces a worker that has grown by 300 MB, as one that holds a large experiment may, and calls that a leak.
warnings.filterwarnings("ignore", "A worker was restarted", module="loky")


def in_parallel(work: Callable[[T], R], jobs: Iterable[T]) -> Iterator[R]:
    """Yield `work(job)` for each job, in order. The work is done in other processes, so both must pickle."""
    workers = cpu_count()
    pool = get_reusable_executor(
        workers, timeout=_IDLE_SECONDS, env=_ONE_THREAD | _KEEP_MEMORY, initializer=_end_with_parent
    )
    running: deque[Future[R]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 3 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        for future in running:
            future.cancel()


def in_batches(work: Callable[[T], R], jobs: Sequence[T], size: int, progress: Progress, label: str) -> Iterator[R]:
    """Do as `in_parallel` does, but send `size` jobs to a worker at a time, and show the progress."""
    batches = batched(jobs, size)
    for results in progress(in_parallel(partial(_do_all, work), batches), len(batches), label):
        yield from results


def batched(jobs: Sequence[T], size: int) -> list[Sequence[T]]:
    """Split `jobs` into runs of `size`, as `itertools.batched` does from Python 3.12 on."""
    return [jobs[start : start + size] for start in range(0, len(jobs), size)]


def _do_all(work: Callable[[T], R], jobs: Sequence[T]) -> list[R]:
    return [work(job) for job in jobs]


def _end_with_parent() -> None:
    """Make a worker leave Ctrl-C to its parent, and end when the parent is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
