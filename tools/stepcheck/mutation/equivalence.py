"""Shows by algebra that a mutant means the same as the original. Survival is no such argument."""

from collections.abc import Iterator
from dataclasses import fields

from stepcheck.semantics.claims import Claim
from stepcheck.semantics.expressions import Expr, Ref, Relation, Symbol
from stepcheck.verify.proofs import proves


def _alike(a: object, b: object) -> bool:
    """Equal, where the two come from different readings of one file."""
    if isinstance(a, Symbol) and isinstance(b, Symbol):
        return (a.name, a.span) == (b.name, b.span)
    if isinstance(a, tuple) and isinstance(b, tuple):
        return len(a) == len(b) and all(map(_alike, a, b))
    return a == b


def _differences(a: Expr, b: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The pairs of subexpressions that hold the whole difference, the innermost first."""
    own = [f.name for f in fields(a) if f.compare and not _holds_expressions(getattr(a, f.name))]
    if type(a) is type(b) and len(a.children) == len(b.children):
        changed = [(x, y) for x, y in zip(a.children, b.children, strict=True) if x != y]
        if len(changed) == 1 and all(_alike(getattr(a, name), getattr(b, name)) for name in own):
            yield from _differences(*changed[0])
    yield a, b


def _holds_expressions(value: object) -> bool:
    return isinstance(value, Expr) or (
        isinstance(value, tuple) and any(map(_holds_expressions, value))
    )


def _is_symmetric(node: Expr) -> bool:
    return node.shape.is_scalar or (
        isinstance(node, Ref) and node.symbol.kind in ("spd", "symmetric")
    )


def why_equivalent(original: Expr, mutant: Expr) -> str:
    """Both are read in the original's scope. Empty if no argument is found."""
    if original == mutant:
        return "it is read as the same expression"
    for a, b in _differences(original, mutant):
        if a.children == (b,) and getattr(a, "operation", "") == "transpose" and _is_symmetric(b):
            return "a scalar or a symmetric matrix is its own transpose"
        if a.shape.is_scalar and b.shape.is_scalar and proves(Claim(Relation("=", a, b))):
            return "SymPy proves the changed part equal to the original"
    return ""
