"""The YAML at the top of a file. Keys that other tools use are left alone."""

import re

from markdown_it.token import Token

from stepcheck.manuscript.delimiters import statement_in
from stepcheck.manuscript.limits import MAX_FRONT_MATTER
from stepcheck.manuscript.places import Source
from stepcheck.manuscript.spelling import near_miss
from stepcheck.source import Diagnostic, Excerpt, Span, blaming_spaces

_KEYS = ("title", "stars", "original")
_LOOKALIKES = ("subtitle", "start", "status", "origin")
_QUOTE = "Put the value in single quotes."


def read_front_matter(tokens: list[Token], source: Source) -> dict[str, Excerpt]:
    """Takes the front matter off `tokens`, and returns the values of our keys."""
    if not tokens or tokens[0].type != "front_matter":
        return {}
    text = Excerpt(tokens.pop(0).content, source.path, 2)
    try:
        return _values(text, source)
    except Diagnostic as problem:
        source.complain(problem.span, problem.message, problem.remedy)
        return {}


def _values(text: Excerpt, source: Source) -> dict[str, Excerpt]:
    import yaml

    if len(text.text) > MAX_FRONT_MATTER:
        message = f"the front matter is longer than the limit of {MAX_FRONT_MATTER:,} characters"
        raise Diagnostic(text.span(), message, "Is its closing `---` missing?")
    if equation := statement_in(text.text):
        message = "an equation in the front matter would not be checked"
        source.complain(text.span(equation.start()), message, "Move it into the text.")
    try:
        # Composing keeps each value as typed, with its place, and expands no alias.
        root = yaml.compose(text.text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        span = text.span(mark.index if mark else 0)
        problem = Diagnostic(span, "the front matter is not valid YAML", _QUOTE)
        raise blaming_spaces(problem, text.text) from None
    if root is None:
        return {}
    if not isinstance(root, yaml.MappingNode):
        remedy = "Write `key: value` lines, or `***` for a rule."
        problem = Diagnostic(text.span(), "a file that starts with `---` has front matter", remedy)
        raise blaming_spaces(problem, text.text)
    values = {}
    for key, value in root.value:
        name, span = key.value, text.span(key.start_mark.index)
        if not isinstance(name, str) or name in _LOOKALIKES:
            continue
        if name not in _KEYS:
            if meant := near_miss(name, _KEYS, cutoff=0.8):
                source.complain(span, f"unknown key `{name}`", f"Did you mean `{meant}`?")
        elif name in values:
            source.complain(span, f"`{name}` is given twice", "Keep one.")
        elif not isinstance(value, yaml.ScalarNode):
            source.complain(span, f"`{name}` is not plain text", _QUOTE)
        elif name == "title" and _loses_text(text.text, value.start_mark.index, value.value):
            source.complain(span, "YAML would drop part of this title", _QUOTE)
        else:
            values[name] = Excerpt(value.value.strip(), span.path, span.line, (span.column,))
    return values


def _loses_text(text: str, start: int, title: str) -> bool:
    """Whether an unquoted `#`, `&` or `!` was taken for YAML's own."""
    typed = text[start:].partition("\n")[0].strip()
    return not typed.startswith(("'", '"', ">", "|")) and not title.startswith(typed)


def read_stars(values: dict[str, Excerpt], source: Source) -> int:
    stars = values.get("stars", Excerpt("0", source.path))
    if re.fullmatch("[0-3]", stars.text):
        return int(stars.text)
    span = Span(source.path, stars.line)
    source.complain(span, "`stars` is a whole number from 0 to 3", "Write, say, `stars: 2`.")
    return 0
