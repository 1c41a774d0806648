"""Record an erratum in a file whose formula has just been corrected."""

from __future__ import annotations

import re
import subprocess
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from stepcheck.source import Diagnostic, Excerpt, Span

if TYPE_CHECKING:
    from stepcheck.language.document import Document
    from stepcheck.language.syntax.steps import Step
    from stepcheck.workspace.library import Library


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--why", required=True, help="what was wrong, in a sentence")
    parser.add_argument("--wrong", help="the wrong form (default: the step as last committed)")
    parser.add_argument("--tag", help="the label of the right form (default: the changed step)")
    parser.add_argument("--seen-in", default="an earlier version of this manual", metavar="WHERE")
    parser.add_argument("--credit", help="who reported it")
    parser.add_argument("--id", help="default: made from the file's name and the label")


def run(arguments: Namespace) -> int:
    from stepcheck.atomic import rewrite
    from stepcheck.manuscript import parse_exercise
    from stepcheck.manuscript.limits import read_text
    from stepcheck.terminal import describe
    from stepcheck.verify.examination import Examination
    from stepcheck.workspace import Workspace

    path: Path = arguments.file
    library, text = Workspace().library(path), read_text(path)
    document = library.document(path)
    wrong, tag = arguments.wrong, arguments.tag
    if not (wrong and tag):
        old, new = _changed_step(
            document, library.document_of(parse_exercise(_committed(path), path))
        )
        wrong = wrong or old.tex
        if not (tag := tag or next(iter(new.labels), "")):
            tag = f"corrected-{len(document.exercise.errata) + 1}"
            text = _labelled(text, new, tag)
    _refuse_duplicate(library, document, wrong, tag, arguments.id)
    taken = {erratum.id for erratum in document.exercise.errata}
    name = re.sub(r"[^\w.-]", "-", f"{path.stem}-{tag}")
    fields = {
        "id": arguments.id or (f"{name}-{len(taken) + 1}" if name in taken else name),
        "kind": "formula",
        "seen-in": arguments.seen_in,
        "tag": tag,
        "wrong": wrong,
        "why": arguments.why,
        "credit": arguments.credit,
    }
    lines = "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields.items() if value)
    text = f"{text.rstrip()}\n\n```erratum\n{lines}```\n"
    report = Examination(library.document_of(parse_exercise(text, path)), library).report()
    if report.failures:
        print(*map(describe, report.failures), "Nothing was written.", sep="\n\n")
        return 2
    rewrite(path, text)
    print(f"Added erratum {fields['id']} to {path}. Its wrong form is refuted:\n    {wrong}")
    return 0


def _refuse_duplicate(
    library: Library, document: Document, wrong: str, tag: str, name: str | None
) -> None:
    """The same wrong form in this file, or for the same equation in another; or the same id."""
    from stepcheck.tex import parse

    def sides(source: Excerpt) -> object:
        try:
            steps = document.cut(parse(source, document.scope.macros), -1)
        except Diagnostic:
            return source.text  # reported when the erratum is checked
        return [(step.left.tokens, step.sign, step.right.tokens) for step in steps] or source.text

    path = document.exercise.path
    others = [erratum for page in library.paths for erratum in library.exercise(page).errata]
    new = sides(Excerpt(wrong, path))
    for erratum in (*document.exercise.errata, *(e for e in others if e.tag == tag)):
        if erratum.wrong and sides(erratum.wrong) == new:
            message = f"erratum {erratum.id} records this wrong form already"
            raise Diagnostic(erratum.span, message, "Edit that block. Nothing was written.")
    for erratum in (erratum for erratum in others if erratum.id == name):
        raise Diagnostic(erratum.span, f"the id `{name}` is taken", "Choose another with --id.")


def _committed(path: Path) -> str:
    command = ["git", "-C", str(path.parent), "show", f"HEAD:./{path.name}"]
    try:
        return subprocess.run(command, capture_output=True, check=True, encoding="utf-8-sig").stdout
    except (OSError, ValueError, subprocess.CalledProcessError):
        remedy = "Give --wrong and --tag."
        raise Diagnostic(Span(path), "git has no earlier version of this file", remedy) from None


def _changed_step(now: Document, before: Document) -> tuple[Step, Step]:
    """The first step that differs. A mended line changes the step after it too."""
    if len(now.steps) == len(before.steps):
        for old, new in zip(before.steps, now.steps, strict=True):
            if (old.left.tokens, old.sign, old.right.tokens) != (
                new.left.tokens,
                new.sign,
                new.right.tokens,
            ):
                return old, new
    message = "no single step differs from the last commit"
    raise Diagnostic(Span(now.exercise.path), message, "Give --wrong and --tag.")


def _labelled(text: str, step: Step, label: str) -> str:
    """The text with a `#label` note on a line of its own, straight after the step's right side."""
    end = step.right.source.span(max(token.end for token in step.right.tokens))
    lines = text.split("\n")
    line = lines[end.line - 1]
    head, rest = line[: end.column - 1], line[end.column - 1 :]
    closing = re.match(r"(?:[\s.,;]|\\\\|\\tag\{[^}]*\})*", rest)
    assert closing
    head, rest = (head + closing[0]).rstrip(), rest[closing.end() :]
    if rest.startswith("%"):
        rest = f"; {rest[1:].lstrip()}" if step.notes else f"\n{rest}"
    elif rest and not (rest.startswith("$") and not rest.startswith("$$")):
        rest = f"\n{rest}"
    lines[end.line - 1] = f"{head} % #{label}{rest}"
    return "\n".join(lines)
