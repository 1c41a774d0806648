"""An author's own commands: finding their definitions, and expanding them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex.lexer import Stream, Token, spelling, tokenize
from stepcheck.tex.physics import PHYSICS, spell_out
from stepcheck.tex.table import DEFINERS

MAX_EXPANSION = 20_000  # tokens that the macros of one formula may produce


@dataclass(frozen=True)
class Macro:
    arity: int
    body: tuple[Token | int, ...]  # an integer stands for that argument, counted from 0
    default: tuple[Token, ...] | None  # for an optional first argument
    name: Token = field(compare=False)


Macros = Mapping[str, Macro]


def collect_macros(sources: Iterable[Excerpt]) -> Macros:
    """The macros of a file. A bad definition is left for `parse` to report."""
    macros: dict[str, Macro] = {}
    for source in sources:
        if any(definer in source.text for definer in DEFINERS):
            with suppress(Diagnostic):
                for piece in _pieces(Stream(source, tokenize(source)[0])):
                    if isinstance(piece, Macro):
                        macros.setdefault(piece.name.typed, piece)
    return macros


def expand(source: Excerpt, tokens: list[Token], macros: Macros) -> list[Token]:
    """The tokens without definitions, and with every macro replaced by its body."""
    has_macros = any(token.typed in macros or token.text in DEFINERS for token in tokens)
    if not has_macros and PHYSICS not in macros:
        return tokens
    known, uses = dict(macros), []
    stream = Stream(source, tokens)
    for piece in _pieces(stream):
        if isinstance(piece, Token):
            uses.append(piece)
        elif known.setdefault(piece.name.typed, piece) != piece:
            raise stream.error(
                piece.name,
                f"`{piece.name.typed}` already has another definition",
                "A macro holds for the whole file, so give this one a new name.",
            )
    stream.push(uses)
    expanded, produced = [], 0
    while stream.next.text:
        token = stream.take()
        if token.typed not in known:
            expanded += spell_out(stream) if PHYSICS in known else [token]
            continue
        macro = known[token.typed]
        body = _call(stream, macro)
        produced += max(len(body), len(macro.body))
        if produced > MAX_EXPANSION:
            raise stream.error(
                token,
                f"the macros here expand to more than {MAX_EXPANSION:,} tokens",
                f"Check whether `{token.typed}` is defined in terms of itself.",
            )
        stream.push(body)
    return expanded


def _call(stream: Stream, macro: Macro) -> list[Token]:
    call = stream.last
    arguments: list[list[Token] | None] = []
    if macro.default is not None:
        arguments.append(stream.until("]") if stream.accept("[") else None)
    arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]

    def at_call(tokens: Iterable[Token]) -> list[Token]:
        end = max(call.end, stream.last.end)
        return [token._replace(start=call.start, end=end) for token in tokens]

    values = [at_call(macro.default or ()) if given is None else given for given in arguments]
    body: list[Token] = []
    for part in macro.body:
        body += values[part] if isinstance(part, int) else at_call([part])
        if len(body) > MAX_EXPANSION:
            break  # the caller refuses it
    return [first._replace(spaced=call.spaced) for first in body[:1]] + body[1:]


def _pieces(stream: Stream) -> Iterator[Token | Macro]:
    while stream.next.text:
        token = stream.take()
        yield _definition(stream) if token.text in DEFINERS else token


def _definition(stream: Stream) -> Macro:
    definer = stream.last
    if definer.text == r"\require":  # what any other package adds is refused where it is used
        name = [definer._replace(typed=rf"\require{{{spelling(stream.argument())}}}")]
        return Macro(0, (), None, name[0])
    malformed = stream.error(
        definer,
        f"this `{definer.typed}` cannot be read",
        r"Write it as `\newcommand{\name}[2]{... #1 ... #2 ...}`.",
    )
    stream.accept("*")
    name = stream.argument()
    if len(name) != 1 or not re.fullmatch(r"\\[A-Za-z]+", name[0].typed):
        raise malformed
    arity, default = 0, None
    if definer.text == r"\def":
        while stream.accept("#"):
            arity += 1
            if not stream.accept(str(arity)):
                raise malformed
        if stream.next.text != "{":
            raise malformed
    elif stream.accept("["):
        count = spelling(stream.until("]"))
        if not re.fullmatch("[0-9]", count):
            raise malformed
        arity = int(count)
        if arity and stream.accept("["):
            default = tuple(map(_placeless, stream.until("]")))
    tokens = stream.argument()
    if definer.text == r"\DeclareMathOperator":
        opening = [Token(text, text, 0, 0) for text in (r"\operatorname", "{")]
        tokens = [*opening, *tokens, Token("}", "}", 0, 0)]
    return Macro(arity, tuple(_body(Stream(stream.source, tokens), arity)), default, name[0])


def _body(stream: Stream, arity: int) -> Iterator[Token | int]:
    numbers = [str(number + 1) for number in range(arity)]
    while stream.next.text:
        token = stream.take()
        if token.text != "#":
            yield _placeless(token)
        elif stream.next.text in numbers:
            yield numbers.index(stream.take().text)
        else:
            raise stream.error(
                token,
                f"this macro has no argument `#{stream.next.typed}`",
                r"Give the number of arguments, as in `\newcommand{\name}[2]{...}`.",
            )


def _placeless(token: Token) -> Token:
    return token._replace(start=0, end=0)
