"""The conditions on a point, as numbers that a solver can drive to zero."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from stepcheck.evaluate import Environment, evaluate
from stepcheck.evaluate.duals import plain
from stepcheck.evaluate.interpreter import ALLOWED_SIGNS, all_hold, compared, holds
from stepcheck.evaluate.numbers import Array
from stepcheck.ir.nodes import Relation, walk
from stepcheck.language.claims import Claim
from stepcheck.verify.situation import is_continuous, is_rough, over_indices
from stepcheck.verify.spaces.space import Space, by_point

DEFINITE_SIGNS = (r"\succ", r"\succeq")


class Role(IntEnum):
    EQUATION = 0
    WEAK = 1
    STRICT = 2
    # It need not hold, but the points at which its gap is zero are worth a visit.
    LANDMARK = 3


def is_equation(condition: Claim) -> bool:
    return condition.relation.sign == "=" and is_continuous(condition.relation)


def failures(conditions: Sequence[Claim], env: Environment) -> Array:
    """For each point, how many conditions fail, counted at every value of their free indices."""
    count = np.zeros(env.points, dtype=int)
    for condition in conditions:
        inner = over_indices(condition, env)
        entries = ~holds(condition.relation, inner) & all_hold(condition.cases, inner)
        count += by_point(entries, inner).sum(1)
    return count


def satisfied(conditions: Sequence[Claim], env: Environment) -> Array:
    return np.asarray(failures(conditions, env) == 0)


def eigenvalues(relation: Relation, env: Environment) -> Array:
    """Of left minus right, in floats, the largest first. They are far better scaled than minors."""
    matrix = plain(evaluate(relation.left, env)) - plain(evaluate(relation.right, env))
    finite = np.isfinite(matrix).all((-2, -1), keepdims=True)
    symmetric = np.where(finite, matrix / 2 + matrix.swapaxes(-1, -2) / 2, 0)
    return np.where(finite, np.linalg.eigvalsh(symmetric)[..., ::-1, None], np.nan)


def _role(condition: Claim) -> Role:
    signs = ALLOWED_SIGNS[condition.relation.sign]
    return Role.EQUATION if signs == (0,) else Role.WEAK if 0 in signs else Role.STRICT


@dataclass(frozen=True)
class Constraints:
    space: Space
    conditions: tuple[Claim, ...]
    landmarks: tuple[Claim, ...] = ()

    @cached_property
    def equations(self) -> list[Claim]:
        return list(filter(is_equation, self.conditions))

    @cached_property
    def others(self) -> list[Claim]:
        return [condition for condition in self.conditions if not is_equation(condition)]

    @cached_property
    def discrete(self) -> list[Claim]:
        return [c for c in self.conditions if not is_continuous(c.relation)]

    @cached_property
    def smooth(self) -> list[tuple[Claim, Role]]:
        """Those that moving a point can meet."""
        movable = (c for c in self.conditions if is_continuous(c.relation))
        found = [(c, _role(c)) for c in movable if c.relation.sign != r"\ne"]
        return found + [(landmark, Role.LANDMARK) for landmark in self.landmarks]

    @cached_property
    def is_rough(self) -> bool:
        return any(map(is_rough, walk(*(claim.relation for claim, _ in self.smooth))))

    @cached_property
    def involved(self) -> Array:
        """The columns that can change a gap."""
        symbols = {symbol for claim, _ in self.smooth for symbol in claim.relation.free}
        limits = [e for s in symbols if s.domain for e in (s.domain.low, s.domain.high) if e]
        symbols = symbols.union(*(limit.free for limit in limits))
        return np.asarray(self.space.columns(symbols.__contains__) & self.space.continuous)

    def gaps(self, raw: Array, exact: bool = False, spectral: bool = False) -> tuple[Array, Array]:
        """Zero for an equation that holds and positive for an inequality, and each one's role."""
        env = self.space.at(raw, exact)
        gaps = []
        for claim, role in self.smooth:
            inner, sign = over_indices(claim, env), claim.relation.sign
            if spectral and sign in DEFINITE_SIGNS:
                gap = eigenvalues(claim.relation, inner)
            else:
                left, right = compared(claim.relation, inner)
                gap = right - left if sum(ALLOWED_SIGNS[sign]) < 0 else left - right
            if claim.cases:
                idle = env.lift(np.full((1, 1), int(role != Role.EQUATION)))
                gap = np.where(all_hold(claim.cases, inner), gap, idle)
            gaps.append(by_point(gap, inner))
        roles = self._roles.repeat([gap.shape[1] for gap in gaps]) if gaps else self._roles
        return np.concatenate(gaps or [env.lift(np.zeros((len(raw), 0)))], axis=1), roles

    @cached_property
    def _roles(self) -> Array:
        return np.array([role for _, role in self.smooth], dtype=int)
