"""Keeps what was worked out about a node on the node, so that each is planned once."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from stepcheck.ir.nodes import Expr

Node = TypeVar("Node", bound=Expr)
Result = TypeVar("Result")
Options = ParamSpec("Options")


def once(
    plan: Callable[Concatenate[Node, Options], Result],
) -> Callable[Concatenate[Node, Options], Result]:
    """Further arguments must be hashable, and given by position."""
    name = f"_{plan.__name__}_results"

    @wraps(plan)
    def planned(node: Node, /, *options: Options.args, **named: Options.kwargs) -> Result:
        try:
            result: Result = node.__dict__[name][options]
        except KeyError:
            result = node.__dict__.setdefault(name, {})[options] = plan(node, *options, **named)
        return result

    return planned
