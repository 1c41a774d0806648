"""The nodes for linear Gaussian models, whose variables are jointly Gaussian."""

from dataclasses import dataclass
from functools import cached_property

from stepcheck.ir.nodes import Average, Expr, Law, Ref, Symbol


@dataclass(frozen=True)
class Selection(Expr):
    """A variable, or the members of a family from `first` to `last`, which may be none."""

    first: Ref
    last: Ref

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.first, self.last)


@dataclass(frozen=True)
class GaussianModel(Expr):
    """Its value has the joint mean in the first column, then a root of the joint covariance."""

    laws: tuple[Law, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.laws

    @cached_property
    def variables(self) -> tuple[Symbol, ...]:
        return tuple(law.variables[0] for law in self.laws)

    @property
    def bound(self) -> frozenset[Symbol]:
        return frozenset(self.variables)


@dataclass(frozen=True)
class Posterior(Average):
    """An expectation under a model, given the present values of some of its variables."""

    model: GaussianModel
    given: tuple[Selection, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.body, self.model, *self.given)

    @property
    def outside(self) -> tuple[Expr, ...]:
        return self.given


@dataclass(frozen=True)
class LogMarginal(Expr):
    """The logarithm of the joint density of some variables of a model, at their present values."""

    model: GaussianModel
    variables: tuple[Selection, ...]

    @property
    def children(self) -> tuple[Expr, ...]:
        return (self.model, *self.variables)
