"""One batched evaluator, for balls and for floats."""

# Each module registers the rules for its kinds of node; `core` loads the rarer ones on demand.
from stepcheck.evaluate import arrays, logarithms, names, recursions, solutions, sums  # noqa: F401
from stepcheck.evaluate.environment import Environment, Unevaluable
from stepcheck.evaluate.interpreter import evaluate

__all__ = ["Environment", "Unevaluable", "evaluate"]
