"""Where an infinite sum or product is inspected, as offsets from its first term."""

import numpy as np

from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.environment import Environment
from stepcheck.evaluate.interpreter import evaluate
from stepcheck.evaluate.numbers import Array, lift
from stepcheck.ir.nodes import Expr, Number, Reduce, Ref, walk
from stepcheck.plan.memo import once

# RUN terms at a time, at 2^j for these j, or the near ones if those cost much.
FAR, NEAR = (6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 18, 21, 25, 30, 40, 50, 60), (6, 7, 8, 9)
RUN = 4


def runs_at(rungs: tuple[int, ...]) -> Array:
    return np.asarray(2 ** np.array(rungs)[:, None] + np.arange(RUN)).ravel()


@once
def _constants(node: Reduce) -> list[Expr]:
    return [
        each
        for each in dict.fromkeys(walk(node.body, *node.conditions))
        if isinstance(each, Number) or (isinstance(each, Ref) and not each.children)
        if each.shape.is_scalar and each.free <= node.free
    ]


def named_offsets(node: Reduce, low: Array, env: Environment) -> Array:
    """Round the far places that its constants name, where a lone term or a narrow peak may lie."""
    found = [np.zeros((0, *(1,) * env.ndim), dtype=int)]
    for constant in _constants(node):
        size = np.nan_to_num(abs(lift(plain(evaluate(constant, env)), exact=False)))
        offset = np.minimum(size, 2 ** FAR[-1]).round().astype(int) - low
        if (offset >= 2 ** FAR[0] - 1).any():
            found.append(np.maximum(offset + along_terms(np.arange(-1, 2), env), 0))
    return joined(found)


def along_terms(offsets: Array, env: Environment) -> Array:
    return offsets.reshape(-1, *(1,) * env.ndim) if offsets.ndim == 1 else offsets


def joined(offsets: list[Array]) -> Array:
    shape = np.broadcast_shapes(*(each.shape[1:] for each in offsets))
    return np.concatenate([np.broadcast_to(each, (len(each), *shape)) for each in offsets])
