"""Gathers the cases of a family that is defined piece by piece, or from its own members."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from stepcheck.ir import build
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Cases, Count, Expr, Filled, Knot, Recursion, Ref, Relation, Symbol
from stepcheck.ir.shapes import ONE, SCALAR, Shape
from stepcheck.language.declare import circles
from stepcheck.language.names.patterns import Name
from stepcheck.language.names.scope import Binding, Circle, Scope
from stepcheck.language.reader import calls
from stepcheck.language.reader.reader import Reader, ShapeError
from stepcheck.language.syntax.steps import Step
from stepcheck.source import Diagnostic

Branch = tuple[tuple[Relation, ...], Expr]


@dataclass
class Definition:
    """The printed definitions of one name: several, if each has a range of its own."""

    binding: Binding
    scope: Scope
    # The steps that define each name of the file, its base cases among them.
    defining: dict[Binding, list[Step]]
    read: Callable[[Step], Expr]

    @property
    def steps(self) -> list[Step]:
        return self.defining[self.binding]

    def symbol(self, model: Symbol) -> Symbol:
        """`model` has the indices and parameters, but neither shape nor body."""
        try:
            bodies = list(map(self.read, self.steps))
            is_piecewise = len(bodies) > 1 or self._is_narrowed(model)
            if not (is_piecewise or (model.slots and circles.is_unfinished(bodies[0]))):
                return replace(model, shape=bodies[0].shape, body=bodies[0])
            formula = self._cases(model, bodies)
        except Circle as circle:
            circle.has_family |= bool(model.slots)
            if circle.meaning is not self.binding.meaning or not circle.has_family:
                raise
            return self._recursive(model)
        body = self._body(formula.shape)
        body.knot.symbol = replace(model, shape=formula.shape, body=body)
        circles.tie(body.knot, formula)
        return body.knot.symbol

    def _recursive(self, model: Symbol) -> Symbol:
        """The members have the shape which the formula keeps."""
        clashes: list[Diagnostic] = []
        for shape in self._likely_shapes():

            def read(shape: Shape = shape) -> Expr:
                return self._cases(model, list(map(self.read, self.steps)), shape)

            try:
                shaped = replace(model, shape=shape)
                return circles.tied(self.binding, shaped, self._body(shape), read, self.scope)
            except ShapeError as clash:
                clashes.append(clash)
        raise max(clashes, key=lambda clash: clash.span)

    def _likely_shapes(self) -> list[Shape]:
        bases = [
            binding.meaning.value.shape for binding, _ in self.bases() if binding.meaning.is_known
        ]
        declared = [b for bs in self.scope.bindings.values() for b in bs if b.kind != "defined"]
        shapes = [b.meaning.value.shape for b in declared if b.kind != "part"]
        lengths = list(dict.fromkeys([ONE, *(length for shape in shapes for length in shape)]))
        arrays = [Shape(rows, columns) for columns in lengths for rows in lengths]
        return list(dict.fromkeys([*bases, SCALAR, *arrays]))

    def _body(self, shape: Shape) -> Recursion:
        return Recursion(Knot(), tuple(self._states()), shape=shape)

    def _states(self) -> Iterator[Ref]:
        """The discrete variables among the printed arguments, such as that of `\\mu(x_n)`."""
        reader = Reader(self.scope, self.steps[0].left.source)
        for tokens in self.binding.pattern.name.arguments:
            if (use := Name.of(tokens)) and calls.candidates(reader, use):
                value = reader.read(tokens)
                if isinstance(value, Ref) and (domain := value.symbol.domain):
                    is_onehot = domain.kind == Kind.ONEHOT and value.shape.columns == ONE
                    is_number = domain.kind in (Kind.INTEGER, Kind.BINARY) and value.shape.is_scalar
                    bounds = [end.free for end in (domain.low, domain.high) if end]
                    is_fixed = all(s.kind == Kind.SIZE for free in bounds for s in free)
                    if is_onehot or (is_number and is_fixed and domain.high != build.INFINITY):
                        yield value

    def _cases(self, model: Symbol, bodies: list[Expr], shape: Shape | None = None) -> Cases:
        inside = tuple(test for slot in model.slots for test in _declared_range(slot))
        branches: list[Branch] = [
            (inside + self.ranges(step), body)
            for step, body in zip(self.steps, bodies, strict=True)
        ]
        for binding, tests in self.bases():
            steps = self.defining.get(binding, [])
            printed = self.ranges(steps[0]) if len(steps) == 1 else ()
            branches.append((tests + printed, build.ref(binding.meaning.value)))
        shape = shape or bodies[0].shape
        branches = [(tests, _sized(value, shape)) for tests, value in branches]
        for _, value in branches:
            if not value.shape.unify(shape):
                message = f"one member of {model} is {shape}, and another is {value.shape}"
                raise ShapeError(model.span, message, "Give every case the same shape.")
        formula = Cases(tuple(branches), shape=shape)
        if loose := [index for index in formula.free_indices if index not in model.slots]:
            message = f"a case of {model} depends on the index {loose[0]}"
            raise Diagnostic(model.span, message, "Use the same index letters in every case.")
        return formula

    def ranges(self, step: Step) -> tuple[Relation, ...]:
        """The printed conditions on indices."""
        found = (r for c in step.cases for r in Reader(self.scope, c.source).relations(c.tokens))
        counting = (Kind.INDEX, Kind.SIZE)
        return tuple(r for r in found if r.free_indices and all(s.kind in counting for s in r.free))

    def _is_narrowed(self, model: Symbol) -> bool:
        """Whether a printed range leaves some members to other definitions."""
        if not (model.slots and self.steps[0].cases and self.bases()):
            return False
        declared = {_spelled(test) for slot in model.slots for test in _declared_range(slot)}
        return not declared.issuperset(map(_spelled, self.ranges(self.steps[0])))

    def bases(self) -> list[tuple[Binding, tuple[Relation, ...]]]:
        """The names that are single members of this family, such as `x_0`, and which they are."""
        pattern, found = self.binding.pattern, []
        reader = Reader(self.scope, self.steps[0].left.source)
        for other in self.scope.bindings.get(pattern.name.head.text, ()):
            name = other.pattern.name
            match = pattern.match(name, self.scope.vocabulary)
            if not match or match.exponent or match.takes_bracket != bool(name.bracket):
                continue
            fixed = [(own, given) for own, given in match.indices if own != given]
            is_member = len(dict(other.own_match.indices)) < len(dict(match.indices))
            if is_member and other.kind != "part" and all(a == b for a, b in match.arguments):
                pairs = (map(reader.read, pair) for pair in fixed)
                found.append((other, tuple(Relation("=", *pair) for pair in pairs)))
        return found


def _declared_range(index: Symbol) -> tuple[Relation, Relation]:
    first, last = map(Count, index.range)
    return Relation(r"\le", first, build.ref(index)), Relation(r"\le", build.ref(index), last)


def _spelled(test: Relation) -> tuple[object, ...]:
    return (test.sign, *(build.as_dim(side) or side for side in test.children))


def _sized(value: Expr, shape: Shape) -> Expr:
    """A base case that is `0` or `\\mathbf{0}` takes the shape of the other members."""
    body = value.symbol.body if isinstance(value, Ref) else value
    is_zero = body == build.ZERO or (isinstance(body, Filled) and body.pattern == "zeros")
    if not is_zero or value.shape == shape:
        return value
    return Filled("zeros", shape=shape)
