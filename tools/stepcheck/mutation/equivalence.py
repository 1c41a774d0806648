"""Shows by algebra that a mutant means the same as the original. Survival is no such argument."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields

from stepcheck.ir.nodes import Expr, Relation
from stepcheck.language.claims import Claim
from stepcheck.mutation.normal_form import TooLong, up_to_renaming
from stepcheck.verify.checks.proofs import proves


def _holds_expressions(value: object) -> bool:
    nested = isinstance(value, tuple) and any(map(_holds_expressions, value))
    return nested or isinstance(value, Expr)


def _differences(a: Expr, b: Expr) -> Iterator[tuple[Expr, Expr]]:
    """The pairs of subexpressions that each hold the whole difference, the innermost first."""
    if type(a) is type(b) and len(a.children) == len(b.children):
        own = [
            f.name for f in fields(a) if f.compare and not _holds_expressions(getattr(a, f.name))
        ]
        changed = [(x, y) for x, y in zip(a.children, b.children, strict=True) if x != y]
        if len(changed) == 1 and all(getattr(a, name) == getattr(b, name) for name in own):
            yield from _differences(*changed[0])
    yield a, b


def why_equivalent(original: Claim, mutant: Claim) -> str:
    """Both are read in the original's scope. Empty if no argument is found."""
    if original.relation.sign != mutant.relation.sign:
        return ""
    with suppress(TooLong, ZeroDivisionError):
        forms = [
            up_to_renaming((*c.relation.children, *c.cases), c.indices) for c in (original, mutant)
        ]
        if forms[0] & forms[1]:
            return "both have the same algebraic normal form"
    for a, b in _differences(original.relation, mutant.relation):
        if a.shape.is_scalar and b.shape.is_scalar and proves(Claim(Relation("=", a, b))):
            return "SymPy proves the changed part equal to the original"
    return ""
