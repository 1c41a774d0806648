"""The hidden symbols from which arbitrary functions and densities are built."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stepcheck.ir.build import (
    UNIT,
    ZERO,
    add,
    counter,
    divide,
    entry,
    multiply,
    number,
    of_matrix,
    ref,
    scalar,
    total,
    transpose,
)
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Domain, Entry, Expr, Ref, Symbol, varied
from stepcheck.ir.shapes import ONE, SCALAR, Dim, Shape
from stepcheck.source import Span

WAVES = 3
REAL, POSITIVE = Domain(Kind.REAL), Domain(Kind.POSITIVE)
# A shift, or the logarithm of a scale, stays small until its square passes this.
CALM = 6


def between(low: str, high: str) -> Domain:
    return Domain(Kind.INTERVAL, number(Fraction(low)), number(Fraction(high)))


def symbol_of(name: Expr) -> Symbol:
    assert isinstance(name, Ref | Entry)
    return varied(name).symbol


def _calmed(x: Expr) -> Expr:
    """Nearly zero at ordinary points, which keeps their integrals cheap, and nearly x far out."""
    return divide(multiply(x, x, x), add(multiply(x, x), number(CALM)))


@dataclass(frozen=True)
class Coefficients:
    """Makes hidden families, with a slot for each index among the inputs."""

    name: str
    span: Span
    inputs: tuple[Expr, ...]

    def index(self, role: str, length: Dim) -> Symbol:
        return counter(f"{self.name}:{role}", self.span, length)

    def part(self, role: str, *indices: Symbol | None) -> "Coefficients":
        inputs = (*self.inputs, *(ref(index) for index in indices if index))
        return replace(self, name=f"{self.name}:{role}", inputs=inputs)

    def draw(self, role: str, domain: Domain, shape: Shape = SCALAR) -> Expr:
        slots = tuple(s for s in map(symbol_of, self.inputs) if s.kind == "index")
        name = f"{self.name}:{role}"
        return ref(Symbol(name, self.span, shape, domain, slots=slots, hidden=True))

    def switch(self, role: str) -> Expr:
        """1 at a quarter of the points and otherwise 0, for all members alike."""
        binary = Domain(Kind.BINARY, ZERO, UNIT)
        coins = replace(self, inputs=()).draw(role, binary, Shape(Dim.of(2), ONE))
        return multiply(entry(coins, UNIT, UNIT), entry(coins, number(2), UNIT))

    def shift(self, role: str) -> Expr:
        return _calmed(self.draw(role, REAL))

    def log_scale(self, role: str) -> Expr:
        return _calmed(scalar("log", self.draw(role, POSITIVE)))

    def scale(self, role: str) -> Expr:
        return scalar("exp", self.log_scale(role))

    def form(self, offsets: Domain, slopes: Domain) -> Expr:
        """A random affine form in the inputs."""
        terms = [self.draw("phase", offsets)]
        for at, each in enumerate(self.inputs):
            if symbol_of(each).kind != "index":
                form = multiply(transpose(self.draw(f"slope{at}", slopes, each.shape)), each)
                terms.append(form if form.shape.is_scalar else of_matrix("trace", form))
        return add(*terms)

    def wave(self, frequencies: Domain) -> Expr:
        return scalar("sin", self.form(between("-3", "3"), frequencies))

    def waves(self, frequencies: Domain) -> Expr:
        index = self.index("wave", Dim.of(WAVES))
        each = self.part("wave", index)
        term = multiply(each.draw("height", REAL), each.wave(frequencies))
        return add(self.draw("level", REAL), total(term, ref(index)))

    def near(self, role: str, middle: str, reach: str) -> Expr:
        """A parameter of a density. It varies gently, which keeps integrals cheap."""
        wave = self.part(role).wave(between("-0.7", "0.7"))
        return add(number(Fraction(middle)), multiply(number(Fraction(reach)), wave))
