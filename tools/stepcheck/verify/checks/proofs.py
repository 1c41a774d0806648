"""SymPy proofs of small scalar identities. They add to a numerical pass and never replace it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import mul
from typing import Any

from stepcheck.catalogue.functions import FUNCTIONS
from stepcheck.catalogue.types import type_of
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Constant,
    Derivative,
    Expr,
    Number,
    Ref,
    Substitute,
    Symbol,
    walk,
)
from stepcheck.language.claims import Claim
from stepcheck.verify.checks.proof_budget import GaveUp, affordable, limited_calls
from stepcheck.verify.memory import remembered

MAX_NODES = 300
_CLOSED = (Number, Constant, Apply, Ref, Derivative, Substitute)
Values = Mapping[Symbol, Any]


def _is_provable(claim: Claim) -> bool:
    """Whether a claim is a scalar equation in closed form, with no sum or integral."""
    if claim.relation.sign != "=" or claim.cases or claim.varying or claim.limit:
        return False
    return all(
        isinstance(node, _CLOSED)
        and node.shape.is_scalar
        and not (isinstance(node, Ref) and node.symbol.hidden)
        for node in walk(*claim.relation.children)
    )


def proves(claim: Claim) -> bool:
    if not _is_provable(claim) or sum(1 for _ in walk(claim.relation)) > MAX_NODES:
        return False
    return _is_identity(claim)


@remembered
def _is_identity(claim: Claim) -> bool:
    import sympy

    beyond_sympy = GaveUp, ArithmeticError, ValueError, TypeError, RecursionError
    with suppress(*beyond_sympy), limited_calls():
        gap = _difference(claim)
        for rewrite in _rewritings(sympy):
            with suppress(GaveUp), limited_calls():
                if rewrite(gap) == 0:
                    return True
    return False


def _difference(claim: Claim) -> Any:
    """Left minus right, in SymPy."""
    import sympy

    translator = _Translator(sympy)
    left, right = (translator.value(side, {}) for side in claim.relation.children)
    return left - right


def _rewritings(sympy: Any) -> Iterator[Callable[[Any], Any]]:
    """Never with `force=True`, which would prove that ln a² = 2 ln a."""

    def expanded(difference: Any) -> Any:
        return sympy.expand(affordable(difference))

    def numerator(difference: Any) -> Any:
        return expanded(sympy.numer(sympy.together(difference)))

    def factored(difference: Any) -> Any:
        """Logarithms and roots split only once what is under them is a product."""
        return difference.replace(
            lambda part: isinstance(part, sympy.log) or (part.is_Pow and not part.exp.is_Integer),
            lambda part: part.func(sympy.factor(affordable(part.args[0])), *part.args[1:]),
        )

    def by_exponentials(difference: Any) -> Any:
        circular = (sympy.sin, sympy.cos, sympy.tan, sympy.sinh, sympy.cosh, sympy.tanh)
        return difference.rewrite(circular, sympy.exp).rewrite(sympy.erfc, sympy.erf)

    def by_gammas(difference: Any) -> Any:
        return sympy.expand_func(difference.rewrite(sympy.binomial, sympy.factorial, sympy.gamma))

    def merged_exponents(difference: Any) -> Any:
        return sympy.powsimp(expanded(difference)).replace(
            sympy.exp, lambda exponent: sympy.exp(sympy.cancel(affordable(exponent)))
        )

    yield numerator
    yield lambda difference: numerator(expanded(factored(by_exponentials(difference))))
    yield lambda difference: numerator(by_gammas(difference))
    yield lambda difference: numerator(merged_exponents(factored(difference)))


class _Translator:
    """Builds SymPy objects node by node; no text is ever handed to SymPy."""

    def __init__(self, sympy: Any) -> None:
        self._sympy = sympy
        self._atoms: dict[tuple[Symbol, tuple[Any, ...]], Any] = {}
        # The declared and defined names that a derivative in progress moves, with their steps.
        self._pushes: list[tuple[Symbol, tuple[Any, ...], Any]] = []

    def value(self, node: Expr, values: Values) -> Any:
        sympy = self._sympy
        match node:
            case Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case Constant("pi" | "e" as name):
                return sympy.pi if name == "pi" else sympy.E
            case Apply(name, operands) if FUNCTIONS[name].sympy or hasattr(sympy, name):
                function = FUNCTIONS[name]
                given = [self.value(operand, values) for operand in operands]
                if function.explosive and any(x.is_Rational and abs(x) > 1000 for x in given):
                    raise GaveUp
                return (
                    function.sympy(sympy, *given)
                    if function.sympy
                    else getattr(sympy, name)(*given)
                )
            case Ref():
                return self._named(node, values)
            case Substitute(body, Ref(symbol, (), ()), value):
                return self._rebound(body, values, {symbol: self.value(value, values)})
            case Derivative(body, Ref(symbol, indices, ())):
                step = sympy.Dummy(real=True)
                self._pushes.append((symbol, tuple(self.value(i, values) for i in indices), step))
                moved = self.value(body, values)
                self._pushes.pop()
                return moved.diff(step).subs(step, 0)
        raise GaveUp

    def _rebound(self, body: Expr, values: Values, new: Values) -> Any:
        outer = self._pushes
        self._pushes = [push for push in outer if push[0] not in new]
        result = self.value(body, {**values, **new})
        self._pushes = outer
        return result

    def _named(self, node: Ref, values: Values) -> Any:
        symbol = node.symbol
        given = tuple(self.value(child, values) for child in node.children)
        if symbol in values:
            result = values[symbol]
        elif symbol.body:
            names = symbol.slots + symbol.parameters
            result = self._rebound(symbol.body, values, dict(zip(names, given, strict=True)))
        else:
            result = self._atom(symbol, given)
        for pushed, indices, step in self._pushes:
            if pushed is symbol:
                deltas = map(self._sympy.KroneckerDelta, indices, given)
                result += reduce(mul, deltas, step)
        return result

    def _atom(self, symbol: Symbol, indices: tuple[Any, ...]) -> Any:
        """Members with different indices are unrelated, which can only make a proof harder."""
        if (symbol, indices) not in self._atoms:
            sympy, domain = self._sympy, symbol.domain
            assert domain
            positive = sympy.Dummy(positive=True)
            match domain.kind, domain.low, domain.high:
                case kind, _, _ if type_of(kind).positive:
                    atom = sympy.Dummy(positive=True, integer=domain.is_discrete or None)
                case Kind.INTERVAL, Number(low), Number(high):
                    atom = (sympy.Rational(low) + sympy.Rational(high) * positive) / (1 + positive)
                case _:
                    atom = sympy.Dummy(real=True)
            self._atoms[symbol, indices] = atom
        return self._atoms[symbol, indices]
