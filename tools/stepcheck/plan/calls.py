"""How many calls of other functions one call of a defined function leads to."""

from weakref import WeakKeyDictionary

from stepcheck.ir.nodes import Ref, Symbol, walk

_counts: WeakKeyDictionary[Symbol, int] = WeakKeyDictionary()


def calls_made_by(function: Symbol) -> int:
    """A recursive call counts once, since its depth is not known before it runs."""
    if function not in _counts:
        _counts[function] = 0
        nodes = walk(function.body, through_definitions=False) if function.body else ()
        calls = {node for node in nodes if isinstance(node, Ref) and node.arguments}
        _counts[function] = sum(1 + calls_made_by(call.symbol) for call in calls)
    return _counts[function]
