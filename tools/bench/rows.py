"""A row of the table: the work, our cost, the peer, its cost and the ratio."""

import time
from collections.abc import Callable
from typing import Any

from bench.workbench import Cost

Row = tuple[str, str, str, str, str]


def compared(work: str, ours: Cost | float, beside: str, theirs: Cost | float) -> Row:
    seconds = [cost.seconds if isinstance(cost, Cost) else cost for cost in (ours, theirs)]
    shown = [str(c) if isinstance(c, Cost) else f"{1000 * c:,.1f} ms" for c in (ours, theirs)]
    return work, shown[0], beside, shown[1], f"{seconds[1] / seconds[0]:.3g} times as fast"


def seconds_of(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
