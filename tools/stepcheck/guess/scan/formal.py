"""Readings under which a step can be tried with nothing known about its functions.

An integral or an average becomes a weighted sum of a few terms, which keeps its linearity.
"""

import re
from collections.abc import Set
from dataclasses import replace
from functools import partial

from stepcheck.guess.scan.rewriting import (
    MINUS,
    ONE,
    as_factor,
    bracketed,
    end_of_term,
    rewritten,
    summed,
    sup,
)
from stepcheck.guess.spelling import Spelling, is_plain, split_sup
from stepcheck.language.names.patterns import Name
from stepcheck.language.reader import expectations, probabilities
from stepcheck.language.syntax.tokens import (
    Token,
    Tokens,
    deep,
    has_relation,
    listed,
    spelled,
    word,
)

OUTCOME, OUTCOMES = Token("letter", "(outcome)"), Token("number", "3")
NODES, MANY = Token("number", "2"), Token("letter", r"\Xi")
_TRANSPOSE = sup(Token("letter", word("T")))
_AVERAGES = {"E": word("E"), "Var": word("Var"), "Cov": word("Cov"), r"\mathbf{E}": word("E")}
_WHOLE_RANGES = ("", r"0,\infty", "0,1")
_DS = ("d", word("d"))
Found = tuple[Tokens, int] | None


def is_made_up(name: Name) -> bool:
    return name.head.text.startswith("(") or name.head == MANY


def without_counter(name: Name) -> Name:
    """The printed name behind a member that a reading made."""
    is_member = name.sup and any(token.text.startswith("(") for token in name.sup[0].inner)
    return replace(name, sup=()) if is_member else name


def respelled(tokens: Tokens, spelling: Spelling) -> Tokens:
    """With the commonest meaning of letters that the checker would not guess."""

    def rule(line: Tokens, at: int) -> Found:
        token = line[at]
        if token.text == r"\langle" and len(listed(token.inner)) == 1:
            inside = Token("bracket", "(", (respelled(token.inner, spelling),))
            has_subscript = any(after.kind == "sub" for after in line[at + 1 : at + 2])
            return (Token("letter", word("E")), inside), at + 1 + has_subscript
        if token.kind == "binomial" and any(part.text == "," for part in token.parts[1]):
            return (Token("letter", str(token)),), at + 1  # a multinomial coefficient
        if token.kind not in ("letter", "number"):
            return None
        use = Name.at(line, at)[0]
        if token.text in ("I", "1", "0") and use.sub and not has_relation(tuple(deep(use.sub))):
            array = replace(token, kind="letter", text=rf"\mathbf{{{token.text}}}")
            is_bessel = token.text == "I" and use.bracket and use.sub[0].kind == "number"
            array = replace(token, text=word("I")) if is_bessel else array
            return (array,), at + 1 + (len(use.sub) > 1)
        if token.text in _AVERAGES and use.bracket and (token.text, ()) not in spelling.bare:
            return (replace(token, text=_AVERAGES[token.text]),), at + 1
        if token.text == "B" and len(use.arguments) == 2 and not use.sub:
            return (replace(token, text=word("B")),), at + 1
        return ((replace(token, text="p"),), at + 1) if token.text == word("p") else None

    return rewritten(spelling.joined(tokens), rule)


def _as_members(tokens: Tokens, index: Token, heads: Set[str], suffix: str = "") -> Tokens:
    """Each name with one of these letters gets a value for every value of the index."""

    def rule(line: Tokens, at: int) -> Found:
        if line[at].text not in heads:
            return None
        use, end = Name.at(line, at)
        own, power = split_sup(use.sup)
        head = replace(use.head, text=use.head.text + spelled(own) + suffix)
        scripts = [Token("sub", "_", (use.sub,))] * bool(use.sub) + [_counter(index)]
        raised = [sup(*rewritten(power, rule))] * bool(power)
        return (head, *scripts, *raised), end - bool(use.bracket)

    return rewritten(tokens, rule)


def _counter(index: Token) -> Token:
    return sup(Token("bracket", "(", ((index,),)))


def _weight(label: str, index: Token) -> Tokens:
    return Token("letter", f"(weight {label})"), _counter(index)


def with_formal_integrals(tokens: Tokens) -> Tokens:
    return rewritten(tokens, lambda line, at: _integral(line, at) or _endless_sum(line, at))


def _integral(line: Tokens, at: int) -> Found:
    if not re.fullmatch(r"\\i+nt", line[at].text):
        return None
    sign, start = Name.at(line, at)
    start -= bool(sign.bracket)
    limits = f"{spelled(sign.sub)},{spelled(sign.sup)}".replace("+ ", "") if sign.sup else ""
    limits = "" if limits == r"- \infty,\infty" else limits
    count = line[at].text.count("i")
    if not (found := _differentials(line, start, count)):
        return None
    first, variables, end = found
    body = line[start:first]
    if limits in _WHOLE_RANGES and _is_density_of(body, variables):
        return as_factor(line, at, ONE), end
    body = with_formal_integrals(body) or (ONE,)
    for variable in variables:
        index = Token("letter", f"(node {variable.text})")
        inside = bracketed(*_as_members(body, index, {variable.text}, limits))
        body = summed(index, NODES, *_weight(variable.text + limits, index), inside)
    return as_factor(line, at, *body), end


def _differentials(line: Tokens, start: int, count: int) -> tuple[int, list[Token], int] | None:
    """Where those of an integral start, their letters, and where they end."""
    inner, at, first, variables = 0, start, 0, list[Token]()
    while at + 1 < len(line) and len(variables) < count:
        inner += line[at].text.count("i") if re.fullmatch(r"\\i+nt", line[at].text) else 0
        if line[at].text in _DS and line[at + 1].kind == "letter":
            use, end = Name.at(line, at + 1)
            if (inner := inner - 1) < 0:
                first = first or at
                variables.append(use.head)
            at = end - bool(use.bracket)
        else:
            at += 1
    return (first, variables, at) if len(variables) == count else None


def _is_density_of(body: Tokens, variables: list[Token]) -> bool:
    call = Name.of(body)
    if not (call and call.bracket and re.match(r"[pqf]$|\\math(rm|cal)\{(?!E\})", call.head.text)):
        return False
    leading = call.arguments[: len(variables)]
    is_named = call.head.text != "f" or call.sub
    return bool(is_named) and {t[0] for t in leading if is_plain(t)} == set(variables)


def _endless_sum(line: Tokens, at: int) -> Found:
    """A series, or a sum over a set."""
    if line[at].text != r"\sum":
        return None
    sign, end = Name.at(line, at)
    end -= bool(sign.bracket)
    if any(token.text in (r"\infty", r"\lfloor") for token in sign.sup):
        return (line[at], line[at + 1], sup(MANY)), end
    match sign.sub:
        case [Token("letter") as index, Token(text=r"\in"), *members] if not sign.sup:
            if members[:1] and members[0].text != r"\{":
                stop = end_of_term(line, end)
                if _is_density_of(line[end:stop], [index]):
                    return as_factor(line, at, ONE), stop
                return summed(index, NODES, *_weight(spelled(members), index)), end
    return None


def with_outcomes(tokens: Tokens, random: Set[str], has_arrays: bool) -> Tokens:
    """The letters in `random` vary together, over a few outcomes."""
    return _as_members(rewritten(tokens, partial(_average, has_arrays)), OUTCOME, random)


def _average(has_arrays: bool, line: Tokens, at: int) -> Found:
    if not expectations.is_average(line[at]):
        return None
    use, end = Name.at(line, at)
    pieces, conditions = probabilities.sides_of_bar(use.bracket.inner if use.bracket else ())
    if conditions or not all(pieces):
        return None
    operands = [bracketed(*rewritten(piece, partial(_average, has_arrays))) for piece in pieces]
    if "E" not in use.head.text:
        centred = [bracketed(operand, MINUS, _mean(operand)) for operand in operands]
        operands = [centred[0], centred[-1], *[_TRANSPOSE] * has_arrays]
    return (*as_factor(line, at, _mean(*operands)), *[sup(*use.sup)] * bool(use.sup)), end


def _mean(*body: Token) -> Token:
    weighted = partial(summed, OUTCOME, OUTCOMES, *_weight("", OUTCOME))
    scale = Token("fraction", r"\frac", ((ONE,), weighted()))
    return bracketed(scale, *weighted(*body))


def with_short_products(tokens: Tokens) -> Tokens:
    """Each `\\prod` ends with the last factor that has its index."""

    def rule(line: Tokens, at: int) -> Found:
        if line[at].text != r"\prod" or not (below := Name.at(line, at)[0].sub):
            return None
        start = at + 2
        stop = end_of_term(line, start)
        stop = next((k for k in range(start, stop) if line[k].text == r"\prod"), stop)
        using = [k for k in range(start, stop) if below[0] in deep(line[k : k + 1])]
        using = [k for k in using if not any(t.kind == "large" for t in deep(line[k : k + 1]))]
        first = start + (line[start : start + 1] != () and line[start].kind == "sup")
        first += any(token.kind == "function" for token in line[first : first + 1])
        end = min(max(using, default=first) + 1, stop)
        while end < stop and (line[end].kind in ("sub", "sup") or line[end].text == "!"):
            end += 1
        return as_factor(line, at, *line[at:end]), end

    return rewritten(tokens, rule)
