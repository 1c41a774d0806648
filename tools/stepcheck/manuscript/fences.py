"""Fenced blocks: which kind each is, and the fields of an erratum."""

import re

from markdown_it.token import Token

from stepcheck.manuscript.places import LostBlock, Passage, Source
from stepcheck.manuscript.spelling import near_miss, suggestion
from stepcheck.source import Diagnostic, Excerpt, Span, blaming_spaces

_NAMES = ("check", "python check", "python figure", "erratum", "math")
_FIELD = re.compile(r"^([\w-]+)[ \t]*:", re.MULTILINE)


def read_fence(fence: Token, source: Source) -> tuple[str, Excerpt]:
    """The fence's name, or "" for ordinary code, and its contents."""
    assert fence.map
    first, after = fence.map
    body = source.excerpt(fence.content.removesuffix("\n"), first + 1)
    # A fence that was left open ends with its container, or with the end of the next fence.
    reopened = re.search(rf"(?m)^ {{0,3}}{fence.markup}+ *[\w{{]", body.text)
    spoiled = re.search(rf"(?m)^ *{fence.markup}+ *\xa0|^ *\xa0\s*{fence.markup}", body.text)
    if reopened or spoiled or after - first != fence.content.count("\n") + 2:
        remedy = f"End the block with a line of {fence.markup}."
        problem = Diagnostic(source.span(first), "this fence is never closed", remedy)
        edges = "".join(line for line in source.lines[:after] if fence.markup in line)
        problem = blaming_spaces(problem, edges)
        source.complain(problem.span, problem.message, problem.remedy, LostBlock)
        return "", body
    name = " ".join(fence.info.split())
    if name in _NAMES:
        return name, body
    if meant := _meant(name):
        message = f"a block named `{name}` would be printed as code and not read"
        kind = LostBlock if meant == "check" else Diagnostic
        source.complain(source.span(first), message, f"Did you mean `{meant}`?", kind)
    return "", body


def _meant(name: str) -> str | None:
    first, second, *_ = [*re.findall(r"[^\W_]+", name.lower()), "", ""]
    if first in ("katex", "mathjax"):
        return "math"
    if first == "py" or near_miss(first, ["python"]):
        kind = near_miss(second, ["check", "figure"])
        return f"python {kind}" if kind else None
    return near_miss(first, [*_NAMES, "stepcheck"]) and near_miss(first, _NAMES, cutoff=0)


def read_fields(body: Excerpt, keys: tuple[str, ...], source: Source) -> dict[str, Excerpt]:
    """The `key: value` lines of a block. A line with no key continues the value before it."""
    passage = Passage(body)
    starts = list(_FIELD.finditer(body.text))
    ends = [start.start() for start in starts] + [len(body.text)]
    if body.text[: ends[0]].strip():
        source.complain(body.span(), "expected `key: value`", f"The keys are: {', '.join(keys)}.")
    fields: dict[str, Excerpt] = {}
    for start, end in zip(starts, ends[1:], strict=True):
        key, value = start[1], body.text[start.end() : end]
        span = passage.span(start.start())
        if key not in keys:
            remedy = f"{suggestion(key, keys)} A line that continues a value may be indented."
            source.complain(span, f"unknown field `{key}`", remedy)
        elif key in fields:
            source.complain(span, f"`{key}` is given twice", "Keep one.")
        elif value.strip():
            first = end - len(value.lstrip())
            fields[key] = passage.part(first, first + len(value.strip()))
    return fields


def require(fields: dict[str, Excerpt], keys: tuple[str, ...], span: Span, source: Source) -> bool:
    missing = [key for key in keys if key not in fields]
    for key in missing:
        source.complain(span, f"the erratum has no `{key}`", f"Add a line `{key}: ...`.")
    return not missing
