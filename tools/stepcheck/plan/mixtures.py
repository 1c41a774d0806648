"""Splits the integral of a polynomial times Gaussian mixtures into one for each component."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field, replace

from stepcheck.ir.build import ref
from stepcheck.ir.nodes import Apply, Expr, Reduce, Ref, Symbol
from stepcheck.plan.algebraic import Algebraic

MAX_TERMS = 16

# What is to be done with one term: the other factors, and the integral around them all.
Context = Callable[[Expr], Expr]


class _Unsplittable(Exception):
    pass


@dataclass
class _Splitter:
    smooth: Algebraic
    # Defined names that have been given other values, and so must not be opened.
    closed: Container[Symbol]
    sums: list[Expr] = field(default_factory=list)

    def split(self, node: Expr, context: Context, around: frozenset[Symbol]) -> Expr:
        """`around` holds the symbols of the context, which a sum moved outwards must not bind."""
        if self.smooth.holds(node) or self.smooth.holds(node, logged=True):
            return context(node)
        if len(self.sums) > MAX_TERMS:
            raise _Unsplittable
        match node:
            case Apply("add", terms):
                self.sums += terms
                done = tuple(self.split(term, context, around) for term in terms)
                return Apply("add", done, shape=done[0].shape)
            case Reduce(body, Ref(index, ()), None, "add", ()) if index not in around:
                self.sums.append(node)
                inside = self.split(body, context, around | {index})
                return replace(node, body=inside, shape=inside.shape)
            case Apply("multiply" | "matmul", (left, right)):

                def beside(a: Expr) -> Expr:
                    def whole(b: Expr) -> Expr:
                        return context(replace(node, operands=(a, b)))

                    return self.split(right, whole, around | a.free)

                return self.split(left, beside, around | right.free)
            case Apply("negate" | "divide", (first, *rest)) if self._fixed(*rest):

                def under(a: Expr) -> Expr:
                    return context(replace(node, operands=(a, *rest)))

                return self.split(first, under, around.union(*(each.free for each in rest)))
            case Ref(symbol) if symbol.body and node == ref(symbol) and symbol not in self.closed:
                return self.split(symbol.body, context, around)
        raise _Unsplittable

    def _fixed(self, *nodes: Expr) -> bool:
        return all(self.smooth.moving.isdisjoint(node.free) for node in nodes)


def by_component(
    body: Expr,
    variables: frozenset[Symbol],
    around: frozenset[Symbol],
    integrated: Context,
    closed: Container[Symbol],
) -> Expr | None:
    """A sum of integrals, each exact under a small rule; None if the body is no such mixture."""
    splitter = _Splitter(Algebraic(variables, polynomial=True), closed)
    try:
        result = splitter.split(body, integrated, around)
    except _Unsplittable:
        return None
    return result if splitter.sums else None
