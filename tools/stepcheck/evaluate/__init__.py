"""One batched evaluator, for balls and for floats."""

# Each module registers the rules for its kinds of node.
from stepcheck.evaluate import arrays, averages, integrals, logarithms, names, sums  # noqa: F401
from stepcheck.evaluate.core import evaluate
from stepcheck.evaluate.environment import Environment, Unevaluable

__all__ = ["Environment", "Unevaluable", "evaluate"]
