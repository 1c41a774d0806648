"""A row of the table: the work, our cost, the peer, its cost and the ratio."""

import time
from collections.abc import Callable
from typing import Any

from bench.workbench import Cost

Row = tuple[str, str, str, str, str]
# A short command is timed this often, and its median counts.
REPEATS = 3


def compared(work: str, ours: Cost | float, beside: str, theirs: Cost | float) -> Row:
    seconds = [cost.seconds if isinstance(cost, Cost) else cost for cost in (ours, theirs)]
    return work, shown(ours), beside, shown(theirs), f"{seconds[1] / seconds[0]:.2f} times as fast"


def shown(cost: Cost | float) -> str:
    if isinstance(cost, Cost):
        return str(cost)
    return f"{cost:.3g} s" if cost >= 1 else f"{1000 * cost:.3g} ms"


def seconds_of(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started
