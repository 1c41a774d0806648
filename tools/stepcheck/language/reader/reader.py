"""Reads tokens as a typed expression, by recursive descent.

expression = [sign] term {sign term}
term       = factor {[\\cdot | \\times | /] factor}
factor     = primary {superscript | subscript | !}
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction

from stepcheck.ir import build
from stepcheck.ir.build import Misfit, ShapeClash
from stepcheck.ir.nodes import (
    Expr,
    Relation,
    Symbol,
    Target,
    is_target,
    walk,
)
from stepcheck.ir.runs import Run
from stepcheck.language.names import words
from stepcheck.language.names.patterns import INCREMENTS, PRIME, increment
from stepcheck.language.names.scope import Scope
from stepcheck.language.reader import (
    brackets,
    builtins,
    calls,
    choices,
    complex_numbers,
    derivatives,
    dots,
    events,
    integrals,
    primes,
    substitution,
    sums,
)
from stepcheck.language.syntax.tokens import (
    Token,
    Tokens,
    sides_of,
    signs_of,
    spelled,
    split,
    word,
)
from stepcheck.source import Diagnostic, Excerpt

SIGNS = ("+", "-", r"\pm", r"\mp")
TRANSPOSES = ("T", word("T"), r"\mathsf{T}", r"\mathbf{T}", r"\top")
CONDITION_SIGNS = ("=", r"\ne", "<", r"\le", ">", r"\ge", r"\succ", r"\succeq")
MIRRORED = {r"\prec": r"\succ", r"\preceq": r"\succeq"}
MAX_DIGITS = 200
END = Token("end")
_PRODUCTS: dict[str, Callable[[Expr, Expr], Expr]] = {
    r"\cdot": build.dot,
    r"\times": build.cross,
    "*": build.multiply,
    r"\odot": build.hadamard,
    r"\circ": build.circle,
    r"\otimes": build.kronecker,
}


class ShapeError(Diagnostic):
    """A formula that reads well but whose shapes clash, which refutes it."""


class _Located:
    """A context that gives a `Misfit` its place. `contextmanager` is too slow for every factor."""

    def __init__(self, source: Excerpt, token: Token) -> None:
        self.source, self.token = source, token

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, ShapeClash):
            remedy = "Check the order of the factors, the transposes and the declarations."
            raise ShapeError(self.source.span(self.token.start), str(error), remedy) from None
        if isinstance(error, Misfit):
            raise Diagnostic(self.source.span(self.token.start), str(error)) from None


@dataclass
class Reader:
    scope: Scope
    source: Excerpt
    tokens: Tokens = ()
    at: int = 0
    # The bar that would close the innermost absolute value, and how many integrals are open.
    closing_bar: str = ""
    integrals: int = 0
    # Indices under a sum with printed limits, which may leave their declared range.
    limited: frozenset[Symbol] = frozenset()
    # Arguments already read, so that trying several functions stays linear.
    memo: dict[tuple[Tokens, int], Expr] = field(default_factory=dict)
    # What the sums and products that reach this far bind, each with its `nesting`.
    open_sums: frozenset[tuple[Run, tuple[str, int]]] = frozenset()

    @property
    def nesting(self) -> tuple[str, int]:
        """Bars and integrals enclose what is in them, as brackets do."""
        return self.closing_bar, self.integrals

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.tokens[at] if at < len(self.tokens) else END

    def take(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def script(self, kind: str) -> Tokens:
        return self.take().inner if self.peek().kind == kind else ()

    def error(self, token: Token, message: str, remedy: str = "") -> Diagnostic:
        offset = token.start if token is not END else self.tokens[-1].end if self.tokens else 0
        return Diagnostic(self.source.span(offset), message, remedy)

    def located(self, token: Token) -> _Located:
        return _Located(self.source, token)

    def over(self, tokens: Tokens) -> Reader:
        if any(token.text in INCREMENTS for token in tokens):
            tokens = self._with_increments(tokens)
        tokens = self._with_words(tokens)
        return Reader(self.scope, self.source, tokens, limited=self.limited, memo=self.memo)

    def _with_words(self, tokens: Tokens) -> Tokens:
        joined = words.with_names_joined(tokens, self.scope)
        for token in joined if len(joined) < len(tokens) else ():
            if words.is_also_product(token, self.scope):
                message = f"`{token}` is ambiguous: it is a name, and so is each of its letters"
                raise self.error(token, message, rf"Call it `\mathrm{{{token}}}`.")
        return joined

    def _with_increments(self, tokens: Tokens) -> Tokens:
        """`\\Delta H` is one letter where it is a name, and otherwise a product."""
        for at in reversed(range(len(tokens))):
            if (joined := increment(tokens, at)) and any(self.scope.candidates(joined.text)):
                if self.scope.plain(tokens[at : at + 1]):
                    message = f"`{joined}` is ambiguous: it is a name, and so is `{tokens[at]}`"
                    raise self.error(joined, message, "Rename one of them.")
                tokens = (*tokens[:at], joined, *tokens[at + 2 :])
        return tokens

    def read(self, tokens: Tokens, near: Token = END) -> Expr:
        """These tokens, all of them, as one expression."""
        if not tokens:
            raise self.error(near, "something is missing here", "Complete the expression.")
        key = (tokens, tokens[0].start)
        if (value := self.memo.get(key)) is None:
            inner = self.over(tokens)
            value = inner.expression()
            inner.finish()
            self.memo[key] = value
        return value

    def finish(self) -> None:
        if (token := self.peek()) is not END:
            unpaired = token.kind in ("open", "close", "bar")
            message = "has no partner" if unpaired else "cannot be read here"
            remedy = "Pair the brackets." if unpaired else "Rewrite it, or note the step `skip`."
            raise self.error(token, f"`{token}` {message}", remedy)

    def relations(self, tokens: Tokens) -> tuple[Relation, ...]:
        """Conditions such as `0 < a < b, j \\ne k`."""
        found: list[Relation] = []
        for piece in filter(None, split(tokens, lambda t: t.text in (",", "and"))):
            signs = signs_of(piece)
            sides = sides_of(piece)
            if [sign.text for sign in signs] in ([r"\in"], [r"\notin"]):
                member = self.read(sides[0], signs[0])
                found += sums.membership(self, member, signs[0], sides[1])
                continue
            if not signs or any(sign.text not in CONDITION_SIGNS for sign in signs):
                remedy = f"Write comparisons with {', '.join(CONDITION_SIGNS)}."
                raise self.error(piece[0], "this is not a condition", remedy)
            for sign, left, right in zip(signs, sides, sides[1:], strict=False):
                found.append(self.relation(sign, self.read(left, sign), self.read(right, sign)))
        return tuple(found)

    def relation(self, sign: Token, left: Expr, right: Expr) -> Relation:
        with self.located(sign):
            if sign.text in MIRRORED:
                sign, left, right = replace(sign, text=MIRRORED[sign.text]), right, left
            return complex_numbers.in_real_terms(build.relation(sign.text, left, right))

    def target(self, tokens: Tokens, near: Token) -> Target:
        value = self.read(tokens, near)
        if is_target(value):
            if complex_numbers.is_complex(value):
                remedy = "Define it from a real and an imaginary part, and vary those."
                raise self.error(tokens[0], "a complex quantity cannot be varied", remedy)
            return value
        raise self.error(
            tokens[0], "a variable is needed here", "Use one declared or defined name."
        )

    def expression(self) -> Expr:
        if dots.has_dots(self.tokens[self.at :]):
            self.tokens = dots.with_bars_paired(self)
            if dots.is_sum(self.tokens[self.at :]):
                return dots.elided_sum(self)
            self.tokens = dots.with_products(self)
        terms = [self.signed(self.term)]
        while (sign := self.peek()).text in SIGNS:
            term = self.signed(self.term)
            with self.located(sign):
                terms[0] = build.like(terms[0], term)
                terms.append(build.like(term, terms[0]))
                build.add(terms[0], terms[-1])
        return build.add(*(build.like(term, terms[0]) for term in terms))

    def signed(self, read: Callable[[], Expr]) -> Expr:
        signs = []
        while self.peek().text in SIGNS:
            signs.append(self.take().text)
        value = read()
        if sum(sign in (r"\pm", r"\mp") for sign in signs) % 2:
            value = build.multiply(builtins.PLUS_MINUS, value)
        return build.negate(value) if sum(s in ("-", r"\mp") for s in signs) % 2 else value

    def term(self, stops: Callable[[], bool] = lambda: False) -> Expr:
        """`stops` ends the product early, as a second function ends the argument of `\\ln`."""
        first = self.peek()
        factors, after_vectors = [self.factor()], False
        while not (stops() or sums.binds_again(self)):
            token = self.peek()
            with self.located(token):
                if token.text in ("/", r"\div"):
                    factors = [self._quotient(build.multiply(*factors))]
                elif token.text in _PRODUCTS:
                    self.take()
                    right = self.signed(lambda: self.term(lambda: stops() or self._at_operator()))
                    if after_vectors and token.text == r"\times" and right.shape.is_column:
                        remedy = (
                            r"Write `a \cdot (b \times c)`, `(a \times b) \times c` or the like."
                        )
                        raise self.error(token, "a product of three vectors is ambiguous", remedy)
                    left = build.multiply(*factors)
                    after_vectors = left.shape.is_column and right.shape.is_column
                    factors = [_PRODUCTS[token.text](left, right)]
                elif substitution.at_evaluation_bar(self):
                    self.take()
                    factors = [substitution.evaluated(self, build.multiply(*factors))]
                elif self.at_factor():
                    if token.kind == "number" and self.peek(-1).kind == "number":
                        raise self.error(
                            token, "two numbers stand together", r"Put `\times` between."
                        )
                    factors.append(self.factor())
                else:
                    break
        with self.located(first):
            return build.multiply(*factors)

    def _at_operator(self) -> bool:
        return self.peek().kind == "binary"

    def _quotient(self, numerator: Expr) -> Expr:
        slash = self.take()
        start = self.peek()
        denominator = self.factor()
        if self.at_factor() and not substitution.at_evaluation_bar(self):
            after = self.peek()
            self.factor()
            a = self.source.text[start.start : after.start].strip()
            b = self.source.text[after.start : self.peek(-1).end].strip()
            raise self.error(
                slash,
                f"`/{a} {b}` is ambiguous",
                f"Write `.../({a} {b})` or `(.../{a}) {b}`.",
            )
        return build.divide(numerator, denominator)

    def at_factor(self) -> bool:
        token = self.peek()
        if token.kind == "bar":
            return token.text not in (self.closing_bar, r"\mid")
        if token.kind == "symbol":
            return token.text in (r"\infty", r"\partial", r"\nabla")
        if self.integrals and integrals.at_differential(self):
            return False
        return token.kind in _PRIMARIES

    def factor(self) -> Expr:
        token = self.peek()
        if not self.at_factor() and token.text != self.closing_bar or token is END:
            self.finish()
            raise self.error(token, "something is missing here", "Complete the expression.")
        with self.located(token):
            value = _PRIMARIES[token.kind](self)
            if token.kind in ("letter", "function"):
                value = brackets.entry_of_call(self, value)
            if primes.is_primed(token, self.peek()) and primes.is_of_scalars(value):
                value = primes.derivative(value, self.take())
            while True:
                if self.peek().kind == "sup":
                    value = self.raised(value, self.take())
                elif self.peek().text == "!":
                    self.take()
                    if self.peek().text == "!":
                        raise self.error(self.peek(), "a double factorial cannot be read")
                    value = build.scalar("factorial", value)
                else:
                    return value

    def raised(self, base: Expr, sup: Token) -> Expr:
        if conjugate := complex_numbers.conjugated(base, sup.inner):
            rest = replace(sup, parts=(sup.inner[1:],))
            return self.raised(conjugate, rest) if rest.inner else conjugate
        match sup.inner:
            case [*sign, mark] if spelled(sign) in ("", "-") and self._transposes(base, mark):
                flipped = build.transpose(base)
                return build.power(flipped, build.number(-1)) if sign else flipped
            case [Token(text=mark)] if mark in (PRIME, word("t")) and not base.shape.is_scalar:
                return build.transpose(base)
        return build.power(base, self.read(sup.inner, sup))

    def _transposes(self, base: Expr, mark: Token) -> bool:
        """An italic T is also a common exponent, so it transposes only what is made of arrays."""
        if mark.text != "T" or not base.shape.is_scalar:
            return mark.text in TRANSPOSES
        parts = walk(base, through_definitions=False)
        return not self.scope.plain((mark,)) and any(not part.shape.is_scalar for part in parts)

    def _number(self) -> Expr:
        if self.peek().text == "1" and (indicator := choices.indicator(self)):
            return indicator
        token = self.take()
        if len(token.text) > MAX_DIGITS:
            raise self.error(token, f"a number may have at most {MAX_DIGITS} digits")
        return build.number(Fraction(token.text))

    def _fraction(self) -> Expr:
        if derivative := derivatives.fraction(self):
            return derivative
        token = self.take()
        return build.divide(*(self.read(part, token) for part in token.parts))

    def _binomial(self) -> Expr:
        token = self.take()
        return build.scalar("binomial", *(self.read(part, token) for part in token.parts))

    def _root(self) -> Expr:
        token = self.take()
        body, *degree = (self.read(part, token) for part in token.parts)
        if degree:
            return build.scalar("power", body, build.divide(build.UNIT, degree[0]))
        return build.square_root(body)

    def _letter(self) -> Expr:
        return (
            derivatives.at_letter(self)
            or events.read(self)
            or calls.named(self)
            or builtins.named(self)
        )


_PRIMARIES: dict[str, Callable[[Reader], Expr]] = {
    "number": Reader._number,
    "letter": Reader._letter,
    "function": lambda reader: events.read(reader) or builtins.named(reader),
    "symbol": derivatives.symbol,
    "fraction": Reader._fraction,
    "binomial": Reader._binomial,
    "root": Reader._root,
    "bracket": brackets.bracket,
    "bar": brackets.bars,
    "table": brackets.table,
    "large": sums.large,
    "run": dots.product,
}
