"""Shares tasks among the processor's cores, in processes that end when this one does."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from stepcheck import collect_garbage_rarely

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

State = TypeVar("State")
Task = TypeVar("Task")
Result = TypeVar("Result")
# A worker takes about a second to start, so it needs more than this to do.
SECONDS_PER_WORKER = 1.5
MAX_WORKERS = 61  # on Windows

_state: Any = None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def across_cores(
    job: Callable[[State, Task], Result], state: State, seconds: Mapping[Task, float]
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result, as it is done. `seconds` has a guess at how long each will take.

    Every worker unpickles `state` once, and keeps it from task to task.
    """
    waiting = dict(seconds)
    beside_longest = sum(seconds.values()) - max(seconds.values(), default=0)
    worth_starting = 1 + int(beside_longest / SECONDS_PER_WORKER)
    if (workers := min(_cores(), MAX_WORKERS, len(seconds), worth_starting)) > 1:
        longest_first = sorted(seconds, key=seconds.__getitem__, reverse=True)
        for task, result in _in_pool(job, state, longest_first, workers):
            del waiting[task]
            yield task, result
    # This includes what a broken pool left: whatever stopped it can be reported from here.
    for task in waiting:
        yield task, job(state, task)


def _in_pool(
    job: Callable[[State, Task], Result], state: State, tasks: list[Task], workers: int
) -> Iterator[tuple[Task, Result]]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
    from multiprocessing import get_context

    context = get_context("spawn")
    lifeline, held_end = context.Pipe(duplex=False)
    try:
        pool = ProcessPoolExecutor(workers, context, _start, (state, lifeline))
    except (OSError, NotImplementedError):  # a system with no semaphores
        return
    # Leaving early closes the held end first, so that nothing waits for the tasks in progress.
    with pool, lifeline, held_end, suppress(BrokenExecutor):
        futures = {pool.submit(_work, job, task): task for task in tasks}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
        pool.shutdown()


def _start(state: object, lifeline: Connection) -> None:
    import signal
    from threading import Thread

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    global _state
    _state = state
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    collect_garbage_rarely()
    Thread(target=end_with_parent, daemon=True).start()


def _work(job: Callable[[Any, Task], Result], task: Task) -> Result:
    return job(_state, task)
