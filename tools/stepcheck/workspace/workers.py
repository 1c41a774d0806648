"""Shares work among the processor's cores."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
# A forked worker starts with all that its parent has imported and read. Elsewhere that is unsafe.
FORKS = sys.platform == "linux"
# Fewer than these are done sooner than a worker can start.
LONG_TASKS_PER_WORKER, BRIEF_TASKS_PER_WORKER = 2, 4
TICKETS = 256


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def across_cores(job: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
    """The results in order, as they come. `job` must be picklable."""
    workers = min(_cores(), len(tasks) // LONG_TASKS_PER_WORKER)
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


def with_helpers(job: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """For tasks of milliseconds, which would all be done before a pool had started.

    This process and its forks take tickets from a pipe, each good for a share of the tasks.
    """
    helpers = min(_cores(), len(tasks) // BRIEF_TASKS_PER_WORKER) - 1
    if helpers < 1 or not FORKS:
        return list(map(job, tasks))
    with ExitStack() as stack:
        tickets, dispenser = os.pipe()
        stack.callback(os.close, tickets)
        os.write(dispenser, bytes(range(min(len(tasks), TICKETS))))
        os.close(dispenser)

        def work() -> dict[int, Result]:
            taken = iter(lambda: os.read(tickets, 1), b"")
            return {at: job(tasks[at]) for t in taken for at in range(t[0], len(tasks), TICKETS)}

        answers = [_fork(work, stack) for _ in range(helpers)]
        done = work()
        for answer in answers:
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.load(answer)
    # What stopped a helper is met again here, where it can be reported.
    return [done[at] if at in done else job(task) for at, task in enumerate(tasks)]


def _fork(work: Callable[[], object], stack: ExitStack) -> BinaryIO:
    """Where the result of the work will arrive. Closing the stack ends the fork."""
    answer, reply = os.pipe()
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            result = work()
            sys.stdout.flush()
            with os.fdopen(reply, "wb") as file:
                pickle.dump(result, file)
        finally:
            os._exit(0)
    os.close(reply)
    stack.callback(os.waitpid, child, 0)
    stack.callback(os.kill, child, signal.SIGKILL)
    return stack.enter_context(os.fdopen(answer, "rb"))
