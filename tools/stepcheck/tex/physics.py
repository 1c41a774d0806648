"""The commands of the `physics` package, spelled out as what they print."""

from stepcheck.source import Excerpt
from stepcheck.tex.lexer import Stream, Token, tokenize

# How MathJax loads the package. It stands among a file's macros under this name.
PHYSICS = r"\require{physics}"

_SIGNS = {r"\cross": r"\times", r"\vdot": r"\cdot", r"\grad": r"\nabla", r"\dd": r"\mathrm{d}"}
_BARS = {r"\abs": "|", r"\norm": r"\|"}
_DERIVATIVES = {r"\dv": r"\mathrm{d}", r"\pdv": r"\partial"}
_OPERATORS = (r"\Tr", r"\tr", r"\erf")
# The braces after these are printed.
_BRACED = (r"\exp", r"\det", r"\Pr", *_OPERATORS)


def spell_out(stream: Stream) -> list[Token]:
    """What the token just taken starts with. The rest is put back, as it may hold macros."""
    command, name = stream.last, stream.last.text

    def filled(template: str, *arguments: list[Token]) -> list[Token]:
        """Each `#` stands for the next argument."""
        given, end = iter(arguments), max(command.end, stream.last.end)
        parts = (
            next(given) if t.text == "#" else [t._replace(start=command.start, end=end)]
            for t in tokenize(Excerpt(template, stream.source.path))[0]
        )
        return [token for part in parts for token in part]

    if name in _BRACED:
        head = filled(rf"\operatorname{{{name[1:]}}}") if name in _OPERATORS else [command]
        if stream.next.text == "{":
            stream.push(filled(r"\left\{ # \right\}", stream.argument()))
        return head
    if name in _SIGNS and stream.next.text != "[":
        return filled(_SIGNS[name])
    if name in _BARS:
        stream.accept("*")
        stream.push(filled(rf"\left{_BARS[name]} # \right{_BARS[name]}", stream.argument()))
    elif name in _DERIVATIVES:
        template, arguments = _derivative(stream)
        stream.push(filled(template.replace("D", _DERIVATIVES[name]), *arguments))
    else:
        return [command]
    return []


def _derivative(stream: Stream) -> tuple[str, list[list[Token]]]:
    """A template in which `D` is the differential, and its arguments."""
    command = stream.last
    if stream.next.text == "*":
        raise stream.error(command, f"`{command.typed}*` is not read", "Remove the star.")
    order = stream.until("]") if stream.accept("[") else []
    given = [stream.argument()]
    while stream.next.text == "{" and len(given) < (3 if command.text == r"\pdv" else 2):
        given.append(stream.argument())
    if len(given) == 3:
        return r"\frac{D^2 #}{D # D #}", given
    top, variable = [[], *given][-2:]
    if order:
        return r"\frac{D^{#} #}{D #^{#}}", [order, top, variable, order]
    return r"\frac{D #}{D #}", [top, variable]
