"""The contents of an `erratum` block."""

import re

from stepcheck.manuscript.fences import read_fields, require
from stepcheck.manuscript.markdown import tokenize
from stepcheck.manuscript.model import Erratum
from stepcheck.manuscript.places import Source
from stepcheck.manuscript.spelling import suggestion
from stepcheck.source import Excerpt, Span

_KEYS = ("id", "kind", "seen-in", "tag", "wrong", "why", "credit", "at", "minor")
_KINDS = ("formula", "text", "condition")
_PLACE = re.compile(r"(equation|exercise|section|figure|table|page) \(?(\w+(?:\.\w+)*)\)?", re.I)


def read_erratum(body: Excerpt, span: Span, source: Source) -> Erratum | None:
    fields = read_fields(body, _KEYS, source)
    if not require(fields, ("id", "kind", "seen-in", "why"), span, source):
        return None
    words = field_words(fields, source)
    kind, place = words["kind"], _PLACE.fullmatch(words.get("at", ""))
    if not re.fullmatch(r"\w[\w.-]*", words["id"]):
        remedy = "Use letters, digits, dots and hyphens, as in `book-4.110-sign`."
        source.complain(fields["id"].span(), "an erratum's id is one word", remedy)
    elif kind not in _KINDS:
        source.complain(fields["kind"].span(), f"unknown kind `{kind}`", suggestion(kind, _KINDS))
    elif "at" in fields and not place:
        remedy = (
            "Write `equation`, `exercise`, `section`, `figure`, `table` or `page`, and a number."
        )
        source.complain(fields["at"].span(), "this is no place in a book", remedy)
    elif words.get("minor", "false") not in ("true", "false"):
        remedy = "Write `minor: true`, or leave it out."
        source.complain(fields["minor"].span(), "`minor` is `true` or `false`", remedy)
    elif kind != "formula" and "wrong" in fields:
        remedy = "Write `kind: formula`, or describe the mistake in `why`."
        source.complain(fields["wrong"].span(), "only a formula's wrong form is checked", remedy)
    elif kind != "formula" or require(fields, ("tag", "wrong"), span, source):
        return Erratum(
            span,
            words["id"],
            kind,
            words["seen-in"],
            words["why"],
            words.get("tag", ""),
            fields.get("wrong"),
            words.get("credit", ""),
            at=(place[1].lower(), place[2]) if place else None,
            minor=words.get("minor") == "true",
        )
    return None


def field_words(fields: dict[str, Excerpt], source: Source) -> dict[str, str]:
    """Each value on one line, except for `why`, which is Markdown and must be readable as such."""
    words = {key: " ".join(value.text.split()) for key, value in fields.items()}
    if why := fields.get("why"):
        lines = [line.strip() for line in why.text.split("\n")]
        words["why"] = "\n".join(lines)
        inner = Source(source.path, [*lines, ""])
        tokenize(inner)
        for problem in inner.problems:
            span = source.span(why.line + problem.span.line - 2)
            source.complain(span, problem.message, problem.remedy)
    return words
