"""Moves an average inside sums and independent factors, where it has few variables left."""

from dataclasses import replace
from itertools import permutations, product

from stepcheck.ir import build
from stepcheck.ir.kinds import LawName
from stepcheck.ir.nodes import (
    Apply,
    Average,
    Entry,
    Expr,
    Law,
    Number,
    Reduce,
    Ref,
    Stack,
    Substitute,
    Symbol,
)
from stepcheck.plan.algebraic import LINEAR
from stepcheck.plan.memo import once

MAX_PRODUCTS = 25


def needed(laws: tuple[Law, ...], node: Expr) -> tuple[Law, ...]:
    """The laws of the variables that the node reaches, and of their parents."""
    reached, kept = set(node.free), []
    for law in reversed(laws):
        if reached.intersection(law.variables):
            kept.append(law)
            reached |= law.free
    return tuple(reversed(kept))


def average(body: Expr, laws: tuple[Law, ...]) -> Expr:
    laws = needed(laws, body)
    return Average(body, laws, shape=body.shape) if laws else body


def known_to(laws: tuple[Law, ...]) -> frozenset[Symbol]:
    """The symbols that must keep their meaning if these laws move inside a binder."""
    return frozenset[Symbol]().union(*(law.free.union(law.variables) for law in laws))


@once
def outermost(node: Average) -> tuple[Law, Expr]:
    """The first law, and the average under the others."""
    laws = needed(node.laws, node.body)
    while laws[1:] and all(law.name == LawName.DENSITY and not law.bound for law in laws[:2]):
        # One integral in two dimensions is far cheaper than one inside another.
        joint = build.multiply(*laws[0].parameters, *laws[1].parameters)
        laws = (Law(laws[0].variables + laws[1].variables, LawName.DENSITY, (joint,)), *laws[2:])
    return laws[0], average(node.body, laws[1:])


@once
def moved_inside(node: Average) -> Expr | None:
    """The average, written in the averages of its body's parts, if it can be."""
    body, laws = node.body, needed(node.laws, node.body)

    def fixed(*nodes: Expr | None) -> bool:
        return not any(needed(laws, node) for node in nodes if node)

    match body:
        case Apply("log", (operand,)):
            expanded = _expanded_logarithm(operand)
            return expanded and average(expanded, laws)
        case Apply("multiply" | "matmul", (left, right)):
            splits = set(map(id, needed(laws, left))).isdisjoint(map(id, needed(laws, right)))
            products = list(product(_terms(left), _terms(right)))
            if not splits and 1 < len(products) <= MAX_PRODUCTS and _are_separate_densities(laws):
                terms = (replace(body, operands=pair) for pair in products)
                return build.add(*(average(term, laws) for term in terms))
        case Apply("divide", (_, denominator)):
            splits = fixed(denominator)
        case Apply(operation):
            splits = operation in LINEAR
        case Entry(base, row, column) if fixed(row, column):
            return replace(body, base=average(base, laws))
        case Reduce(inner, Ref(_, ()), _, "add", conditions) if fixed(*body.outside, *conditions):
            return None if body.bound & known_to(laws) else replace(body, body=average(inner, laws))
        case Stack(inner) | Substitute(inner, Ref(_, ())) if fixed(*body.outside):
            return None if body.bound & known_to(laws) else replace(body, body=average(inner, laws))
        case _:
            return None
    operands = tuple(average(operand, laws) for operand in body.operands)
    return replace(body, operands=operands) if splits else None


def _are_separate_densities(laws: tuple[Law, ...]) -> bool:
    """If so, multiplying out turns one integral over them all into several small ones."""
    linked = any(a.free.intersection(b.variables) for a, b in permutations(laws, 2))
    return len(laws) > 1 and not linked and all(law.name == "density" for law in laws)


def _terms(node: Expr) -> list[Expr]:
    match node:
        case Apply("add", operands):
            return [term for operand in operands for term in _terms(operand)]
        case Apply("negate" | "transpose", (operand,)):
            return [replace(node, operands=(term,)) for term in _terms(operand)]
    return [node]


def _log(node: Expr) -> Expr:
    return build.scalar("log", node)


def _expanded_logarithm(node: Expr) -> Expr | None:
    match node:
        case Apply("exp", (exponent,)):
            return exponent
        case Apply("multiply", (left, right)):
            return build.add(_log(left), _log(right))
        case Apply("divide", (left, right)):
            return build.subtract(_log(left), _log(right))
        case Apply("power", (base, exponent)) if not isinstance(exponent, Number):
            return build.multiply(exponent, _log(base))
        case Reduce(body, operation="multiply"):
            return replace(node, body=_log(body), operation="add")
    return None
