"""Shares work among the processor's cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
# A forked worker starts with all that its parent has imported and read. Elsewhere that is unsafe.
FORKS = sys.platform == "linux"
# Fewer tasks than this are done sooner than workers can start.
TASKS_PER_WORKER = 2


def across_cores(job: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """The results in order. `job` must be picklable."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(tasks) // TASKS_PER_WORKER)
    if workers < 2:
        yield from map(job, tasks)
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(workers, get_context("fork" if FORKS else None))
    try:
        yield from pool.map(job, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
