"""Translations: `4.9.ja.md` holds the prose, and takes its formulas from `4.9.md`."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from urllib.parse import unquote

from markdown_it.token import Token

from stepcheck.atomic import rewrite
from stepcheck.manuscript.book import inside
from stepcheck.manuscript.delimiters import RELATION
from stepcheck.manuscript.errata import field_words
from stepcheck.manuscript.exercise import links_in, source_of, take_title
from stepcheck.manuscript.fences import read_fence, read_fields, require
from stepcheck.manuscript.front_matter import read_front_matter
from stepcheck.manuscript.limits import read_text
from stepcheck.manuscript.markdown import tokenize, walk
from stepcheck.manuscript.model import Book, Edition, Exercise, Formula
from stepcheck.manuscript.places import Source
from stepcheck.manuscript.settings import FILE_NAME
from stepcheck.manuscript.wording import read_words
from stepcheck.source import Diagnostic, Excerpt, Span
from stepcheck.store import digest

_PLACEHOLDER = re.compile(r"(?:…|\.\.\.)\s*([.,;。、．，]?)")
# A Latin full stop or comma would be out of place after a display in these languages.
_OWN_PUNCTUATION = ("ja", "zh")
_NOTE = re.compile(r"(\\.)|%.*")


class State(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    MISSING = "missing"
    BROKEN = "broken"


@dataclass(frozen=True)
class Translation:
    path: Path
    state: State
    # The translated page if the state is current, and otherwise the original.
    page: Exercise
    problems: tuple[Diagnostic, ...] = ()


def edition(
    book: Book,
    language: str,
    problems: list[Diagnostic] | None = None,
    translator: Callable[[Exercise, str], Translation] | None = None,
) -> Book:
    """The book in one of its languages.

    A broken translation raises its first problem. Given a list of `problems`, it adds its own to
    that instead, and the original stands in for it.
    """
    settings = book.settings
    if language == settings.language:
        return book
    if language not in settings.editions:
        remedy = f"Add `[editions.{language}]` to it."
        raise Diagnostic(Span(book.root / FILE_NAME), f"there is no `{language}` edition", remedy)
    words: Edition = settings.editions[language]

    def pages(originals: tuple[Exercise, ...]) -> Iterator[Exercise]:
        for original in originals:
            translation = (translator or translate)(original, language)
            inside(book.root, translation.path, Span(translation.path))
            if problems is not None:
                problems.extend(translation.problems)
            elif translation.problems:
                raise translation.problems[0]
            yield translation.page

    chapters = tuple(
        replace(c, title=words.chapters.get(c.path.name, c.title), exercises=(*pages(c.exercises),))
        for c in book.chapters
    )
    settings = replace(
        settings,
        title=words.title or settings.title,
        subtitle=words.subtitle or settings.subtitle,
        author=words.author or settings.author,
    )
    return Book(book.root, settings, language, tuple(pages(book.front)), chapters)


def translate(
    original: Exercise, language: str, read: Callable[[Path], str] = read_text
) -> Translation:
    path = original.translation_path(language)
    if not path.exists():
        return Translation(path, State.MISSING, original)
    try:
        return _read(read(path), path, original)
    except Diagnostic as problem:
        return Translation(path, State.BROKEN, original, (problem,))


def stamp(path: Path, original: Exercise) -> Translation:
    """Records that a translation is up to date, unless it does not fit the original."""
    text = read_text(path)
    head = re.match(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*\n", text)
    keys = re.sub(r"(?m)^original[ \t]*:.*\n", "", head[1]) if head else ""
    body = text[head.end() :] if head else "\n" + text
    stamped = f"---\n{keys}original: {fingerprint(original)}\n---\n{body}"
    translation = _read(stamped, path, original, stamping=True)
    if translation.state is State.CURRENT:
        rewrite(path, stamped)
    elif added := stamped.count("\n") - text.count("\n"):
        moved = tuple(
            Diagnostic(replace(p.span, line=max(1, p.span.line - added)), p.message, p.remedy)
            for p in translation.problems
        )
        return replace(translation, problems=moved)
    return translation


def fingerprint(original: Exercise) -> str:
    """A hash of all that is translated. Displays, notes, code and line breaks do not count."""
    from hashlib import sha256

    words = [original.title, *(f" {e.id} {e.seen_in} {e.why} " for e in original.errata)]
    for token in walk(original.tokens):
        if token.type in ("text", "softbreak"):
            words.append(token.content or " ")
        elif token.type == "math_inline":
            words.append(f"${_bare(token.content)}$")
        elif token.type in ("inline", "image", "math_display", "fence", "code_block"):
            words.append(f"<{token.type}>")
        else:
            words.append(f"<{token.type} {token.attrs.get('href', '')} {token.content}>")
    return sha256(" ".join("".join(words).split()).encode()).hexdigest()[:12]


def _bare(tex: str) -> str:
    """A formula without its notes and spaces."""
    return " ".join(re.findall(r"\\[a-zA-Z]+|\S", _NOTE.sub(r"\1", tex)))


def _read(text: str, path: Path, original: Exercise, stamping: bool = False) -> Translation:
    source = source_of(text, path)
    tokens = tokenize(source)
    values = read_front_matter(tokens, source)
    if "original" not in values or values["original"].text != fingerprint(original):
        return Translation(path, State.STALE, original)
    title = values["title"].text if "title" in values else take_title(tokens)
    blocks = [token for token in tokens if token.type == "fence" and token.info.strip() == "words"]
    words = [pair for one in blocks for pair in read_words(read_fence(one, source)[1], source)]
    tokens = [token for token in tokens if token not in blocks]
    tokens, page = _with_errata(tokens, original, source)
    if not stamping and _has_fallen_behind(tokens, original):
        return Translation(path, State.STALE, original)
    _copy_sections(tokens, original, source)
    for image in _lost_images(tokens, original):
        message = f"the original has no picture `{image.attrs['src']}`"
        source.complain(image.meta["span"], message, "Copy its address from the original.")
    page = replace(
        page,
        title=title or original.title,
        tokens=tuple(tokens),
        formulas=_place_formulas(tokens, original, source),
        citations=tuple((t.content, t.meta["span"]) for t in walk(tokens) if t.type == "eqref"),
        translation=path,
        words=tuple(words),
        links=links_in(tokens),
        origin=digest(original.origin, path, text),
    )
    if source.problems:
        problems = sorted(source.problems, key=lambda problem: problem.span)
        return Translation(path, State.BROKEN, original, tuple(problems))
    return Translation(path, State.CURRENT, page)


def _with_errata(
    tokens: list[Token], original: Exercise, source: Source
) -> tuple[list[Token], Exercise]:
    """Every erratum of the original ends the page, in the translation's words if it has any."""
    errata = {erratum.id: erratum for erratum in original.errata}
    printed = []
    for token in tokens:
        name, body = read_fence(token, source) if token.type == "fence" else ("", None)
        if body is None or not name:
            printed.append(token)
            continue
        span = source.span(body.line - 2)
        if name != "erratum":
            remedy = "Remove it. A line `$$…$$` places the original's next display."
            source.complain(span, f"a translation has no `{name}` block", remedy)
            continue
        fields = read_fields(body, ("id", "why", "seen-in", "credit"), source)
        if not require(fields, ("id",), span, source):
            continue
        words = field_words(fields, source)
        if erratum := errata.get(words["id"]):
            errata[erratum.id] = replace(
                erratum,
                why=words.get("why", erratum.why),
                seen_in=words.get("seen-in", erratum.seen_in),
                credit=words.get("credit", erratum.credit),
            )
        else:
            source.complain(span, f"the original has no erratum `{words['id']}`", "Copy its id.")
    printed += [token for token in original.tokens if token.type == "erratum"]
    return printed, replace(original, errata=tuple(errata.values()))


def _has_fallen_behind(tokens: list[Token], original: Exercise) -> bool:
    """The stamp covers neither the levels of the headings nor the addresses of the pictures."""
    ours, theirs = ([heading.tag for heading in _headings(ts)] for ts in (tokens, original.tokens))
    return (len(ours) == len(theirs) and ours != theirs) or bool(_lost_images(tokens, original))


def _headings(tokens: Iterable[Token]) -> list[Token]:
    return [token for token in tokens if token.type == "heading_open"]


def _lost_images(tokens: list[Token], original: Exercise) -> list[Token]:
    """Those that are neither the original's nor files of the translation's own."""
    theirs = original.pictures
    own = (t for t in walk(tokens) if t.type == "image" and t.attrs["src"] not in theirs)
    return [t for t in own if not (original.path.parent / unquote(str(t.attrs["src"]))).is_file()]


def _copy_sections(tokens: list[Token], original: Exercise, source: Source) -> None:
    ours, theirs = _headings(tokens), _headings(original.tokens)
    if [heading.tag for heading in ours] != [heading.tag for heading in theirs]:
        remedy = f"Give it the same {len(theirs)}, in the same order and at the same levels."
        source.complain(Span(source.path), "the headings differ from the original's", remedy)
    for heading, model in zip(ours, theirs, strict=False):
        heading.meta = model.meta


def _place_formulas(tokens: list[Token], original: Exercise, source: Source) -> tuple[Formula, ...]:
    """Points each formula at the original's. Those that state nothing may be new, and come last."""
    formulas = list(original.formulas)
    displays = [n for n, formula in enumerate(formulas) if formula.display]
    language = Path(source.path.stem).suffix[1:].partition("-")[0]
    unpunctuated = "" if language in _OWN_PUNCTUATION else None
    inline: dict[str, list[int]] = {}
    for n, formula in enumerate(formulas):
        if not formula.display:
            inline.setdefault(_bare(formula.source.text), []).append(n)
    for token in walk(tokens):
        if token.tag != "math":
            continue
        typed: Excerpt = token.meta["source"]
        if token.type == "math_display":
            if not (placeholder := _PLACEHOLDER.fullmatch(typed.text)):
                remedy = "Write `$$…$$`, which places the original's next display."
                source.complain(typed.span(), "a translation has no displays of its own", remedy)
            elif not displays:
                source.complain(typed.span(), "the original has no more displays", "Remove it.")
            else:
                closing = placeholder[1] or unpunctuated
                formulas[displays[0]] = replace(formulas[displays[0]], closing=closing)
            token.meta["formula"] = displays.pop(0) if displays else 0
        elif twins := inline.get(_bare(typed.text)):
            token.meta["formula"] = _next_twin(typed.text, twins, formulas)
        elif re.search(RELATION, _bare(typed.text)):
            message = "this formula has a relation sign, and is not one of the original's"
            source.complain(typed.span(), message, f"Copy it from {original.path.name}.")
        else:
            token.meta["formula"] = len(formulas)
            formulas.append(Formula(typed, display=False))
    if displays:
        message = f"the display at line {formulas[displays[0]].source.line} of the original"
        source.complain(Span(source.path), f"{message} has no place", "Add a line `$$…$$`.")
    return tuple(formulas)


def _next_twin(tex: str, twins: list[int], formulas: list[Formula]) -> int:
    """Formulas that look alike are taken in turn, unless a note says which one is meant."""
    noted = (n for n in twins if "%" in tex and formulas[n].source.text.split() == tex.split())
    chosen = next(noted, twins[0])
    twins.remove(chosen)
    twins.append(chosen)
    return chosen
