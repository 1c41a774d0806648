"""One batched evaluator, for balls and for floats."""

import numpy as np

# Each module registers the rules for its kinds of node; `core` loads the rarer ones on demand.
from stepcheck.evaluate import arrays, logarithms, names, recursions, solutions, sums  # noqa: F401
from stepcheck.evaluate.environment import Environment, Unevaluable
from stepcheck.evaluate.interpreter import evaluate

# Once glibc has freed a block this large, it serves smaller ones from memory that it holds, and no
# longer has the system clear fresh pages for each array.
np.empty(30 * 2**20, dtype="u1")

__all__ = ["Environment", "Unevaluable", "evaluate"]
