"""A normal form under the laws of algebra, so that equal forms prove two expressions equal.

An expression becomes a sum of monomials. Each has scalar factors, which commute, and a chain of
array factors, which do not. What algebra cannot open is an atom, named by its operands' forms.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import permutations
from typing import NamedTuple

from stepcheck.catalogue.functions import FUNCTIONS, Parity
from stepcheck.catalogue.types import type_of
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import (
    Apply,
    Entry,
    Expr,
    Filled,
    Number,
    Reduce,
    Ref,
    Symbol,
)
from stepcheck.ir.runs import Elimination, Run
from stepcheck.ir.show import shown
from stepcheck.language.reader.builtins import CONST, ORDER

MAX_MONOMIALS = 400


class TooLong(Exception):
    pass


class Factor(NamedTuple):
    """An array in a chain, with the name of its transpose and whether it starts or ends in 1."""

    name: str
    transposed: str
    one_row: bool
    one_column: bool


class Monomial(NamedTuple):
    scalars: tuple[tuple[str, int], ...] = ()
    chain: tuple[Factor, ...] = ()


Form = dict[Monomial, Fraction]


def _sum(terms: Iterable[tuple[Monomial, Fraction]]) -> Form:
    total: Form = defaultdict(Fraction)
    for monomial, weight in terms:
        total[monomial] += weight
    if len(total) > MAX_MONOMIALS:
        raise TooLong
    return {monomial: weight for monomial, weight in total.items() if weight}


def _name(form: Form) -> str:
    return repr(sorted(form.items()))


def _scaled(form: Form, factor: Fraction | int) -> Form:
    return _sum((monomial, weight * factor) for monomial, weight in form.items())


def _scalar(name: str, power: int = 1) -> Form:
    return {Monomial(((name, power),)): Fraction(1)}


def _flipped(chain: tuple[Factor, ...]) -> tuple[Factor, ...]:
    return tuple(Factor(f.transposed, f.name, f.one_column, f.one_row) for f in reversed(chain))


def _trace(chain: tuple[Factor, ...]) -> str:
    """A trace, and so a chain from a row to a column, is the same rotated or transposed."""
    turns = (c[at:] + c[:at] for c in (chain, _flipped(chain)) for at in range(len(c)))
    return f"trace{min(([factor.name for factor in turn] for turn in turns), default=[])}"


def _joined(a: Monomial, b: Monomial) -> Monomial:
    powers = Counter(dict(a.scalars))
    powers.update(dict(b.scalars))
    chain: tuple[Factor, ...] = ()
    for factor in a.chain + b.chain:
        chain += (factor,)
        names = sorted((f.name for f in chain[-2:]), key=len)
        if names[1:] == [f"inverse({names[0]})"]:
            chain = chain[:-2]
        elif factor.one_column and (rows := [at for at, f in enumerate(chain) if f.one_row]):
            powers[_trace(chain[rows[-1] :])] += 1
            chain = chain[: rows[-1]]
    kept = (
        (name, min(n, 1) if name.startswith("binary") else n) for name, n in powers.items() if n
    )
    return Monomial(tuple(sorted(kept)), chain)


def _product(a: Form, b: Form) -> Form:
    return _sum((_joined(m, n), u * v) for m, u in a.items() for n, v in b.items())


def _transposed(form: Form) -> Form:
    return _sum((m._replace(chain=_flipped(m.chain)), weight) for m, weight in form.items())


def _each(form: Form, change: Callable[[Monomial], Form]) -> Form:
    return _sum((n, u * v) for m, u in form.items() for n, v in change(m).items())


def _signless(form: Form) -> tuple[int, str]:
    sign = -1 if form and min(form.items())[1] < 0 else 1
    return sign, _name(_scaled(form, sign))


def _array(name: str, node: Expr, transposed: str = "") -> Form:
    if node.shape.is_scalar:
        return _scalar(name)
    factor = Factor(name, transposed or f"{name}ᵀ", node.shape.is_row, node.shape.is_column)
    return {Monomial((), (factor,)): Fraction(1)}


@dataclass(frozen=True)
class Normaliser:
    # The new names of indices: those of bound ones say only how deep their sum stands.
    indices: Mapping[Symbol, str]

    def form(self, node: Expr) -> Form:
        match node:
            case Number(value):
                return _sum([(Monomial(), value)])
            case Filled("zeros" | "identity" as pattern):
                return {Monomial(): Fraction(1)} if pattern == "identity" else {}
            case Apply(operation, operands):
                return self._applied(node, operation, list(map(self.form, operands)))
            case Ref():
                return self._named(node)
            case Entry(base, row, column) if row and column:
                places = _name(self.form(row)), _name(self.form(column))
                whole = self.form(base)
                name = min((_name(whole), *places), (_name(_transposed(whole)), *places[::-1]))
                return _scalar("binary" * _is_binary(base) + str(name))
            case Run(symbol, bounds):
                limits = [[_name(self.form(end)) for end in ends or ()] for ends in bounds]
                return _scalar(f"run of {symbol.span} {symbol}{limits}")
            case Elimination(body, operation, over, kept):
                runs = [sorted(_name(self.form(run)) for run in each) for each in (over, kept)]
                return _array(f"{operation}{runs}({_name(self.form(body))})", node)
            case Reduce(body, Ref(index)) if index.kind == "index":
                inner = Normaliser({**self.indices, index: f"bound{len(self.indices)}"})
                parts = [*map(self.form, node.outside), *map(inner.form, node.conditions)]
                return self._bound(
                    node, f"{node.operation}{list(map(_name, parts))}", inner.form(body)
                )
        if not node.children:
            return _array(f"{shown(node)} {node.shape}", node)
        label = [
            type(node).__name__,
            *(getattr(node, key, "") for key in ("sign", "operation", "name")),
        ]
        label += [str(sorted(map(str, node.bound))), str(isinstance(node, Entry) and not node.row)]
        return _array(f"{label}{[_name(self.form(child)) for child in node.children]}", node)

    def _bound(self, node: Reduce, label: str, body: Form) -> Form:
        return _array(f"{label}({_name(body)})", node, f"{label}({_name(_transposed(body))})")

    def _named(self, node: Ref) -> Form:
        symbol = node.symbol
        if symbol.hidden:
            return _scalar(symbol.name)
        given = [_name(self.form(child)) for child in node.children]
        name = "binary" * _is_binary(node) + self.indices.get(
            symbol, f"{symbol.span} {symbol}{given}"
        )
        if symbol.kind == Kind.ORTHOGONAL:
            return _array(name, node, f"inverse({name})")
        return _array(name, node, name * _is_symmetric(node))

    def _applied(self, node: Expr, operation: str, forms: list[Form]) -> Form:
        first = forms[0]
        match operation:
            case "add":
                return _sum(term for form in forms for term in form.items())
            case "negate":
                return _scaled(first, -1)
            case "multiply" | "matmul":
                return reduce(_product, forms)
            case "divide":
                return _product(first, _power(forms[1], -1))
            case "power" if isinstance(count := _whole(forms[1]), int):
                return _power(first, count)
            case "transpose":
                return _transposed(first)
            case "squared_norm" | "trace":
                inside = first if operation == "trace" else _product(_transposed(first), first)
                if node.children[0].shape.is_scalar or (
                    operation != "trace" and node.children[0].shape.is_column
                ):
                    return inside
                return _each(
                    inside,
                    lambda m: _product(
                        {Monomial(m.scalars): Fraction(1)}, _scalar(_trace(m.chain))
                    ),
                )
            case "inverse":
                names = (
                    f"inverse({_single(form) or _name(form)})"
                    for form in (first, _transposed(first))
                )
                return _array(next(names), node, next(names))
            case "determinant":
                return _scalar(f"det{min(_name(first), _name(_transposed(first)))}")
            case "log_normal":
                return _scalar(f"normal{_signless(first)[1]}{_name(forms[1])}")
            case _ if parity := FUNCTIONS[operation].parity:
                sign, name = _signless(first)
                return _scaled(_scalar(f"{operation}{name}"), sign if parity is Parity.ODD else 1)
        names_ = list(map(_name, forms))
        name = f"{operation}{sorted(names_) if FUNCTIONS[operation].commutes else names_}"
        return _array(name, node, name * (operation == "diagonal"))


def _single(form: Form) -> str:
    match list(form.items()):
        case [(Monomial((), [factor]), weight)] if weight == 1:
            return factor.name
    return ""


def _whole(form: Form) -> int | None:
    value = form.get(Monomial(), Fraction(0))
    return (
        int(value)
        if set(form) <= {Monomial()} and value.denominator == 1 and abs(value) < 7
        else None
    )


def _power(base: Form, count: int) -> Form:
    if count >= 0:
        return reduce(_product, [base] * count, {Monomial(): Fraction(1)})
    if len(base) == 1:
        ((monomial, weight),) = base.items()
        return {Monomial(tuple((name, n * count) for name, n in monomial.scalars)): weight**count}
    sign, name = _signless(base)
    return _scaled(_scalar(name, count), sign**-count)


def _is_binary(node: Expr) -> bool:
    return isinstance(node, Ref) and type_of(node.symbol.kind).zero_or_one


def _is_symmetric(node: Ref) -> bool:
    if node.symbol.body is None or node.shape.rows != node.shape.columns or node.shape.is_scalar:
        return type_of(node.symbol.kind).symmetric
    form = Normaliser({}).form(node.symbol.body)
    return form == _transposed(form)


def without_scale(form: Form) -> Form:
    """An arbitrary constant or an O(...) means the same with any number in front."""
    loose = {m for m in form if any(name in (CONST, ORDER) for name, _ in m.scalars)}
    return {m: Fraction(1) if m in loose else weight for m, weight in form.items()}


def up_to_renaming(sides: tuple[Expr, ...], indices: tuple[Symbol, ...]) -> set[str]:
    """The sides' forms under every naming of the free indices, each by its range."""
    found = set()
    for order in permutations(indices[:4]):
        normaliser = Normaliser({index: f"free{at}{index.range}" for at, index in enumerate(order)})
        found.add(str([_name(without_scale(normaliser.form(side))) for side in sides]))
    return found
