r"""A LaTeX file and those that it `\input`s, read as one page.

pylatexenc cuts the text into tokens, and finds where each formula ends.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream, LatexWalkerError
from pylatexenc.macrospec import LatexContextDb

from stepcheck.manuscript.definitions import ALIAS, DEFINITION, commands_in, group_end, reached
from stepcheck.manuscript.delimiters import RELATION
from stepcheck.manuscript.limits import MAX_INPUTS, read_text
from stepcheck.manuscript.model import Exercise, Formula, Heading
from stepcheck.manuscript.places import LostBlock, Passage, Source
from stepcheck.source import Diagnostic, Excerpt, Span

_DISPLAYS = re.compile(r"(?:align|alignat|eqnarray|equation|flalign|gather|multline)\*?")
# Only what these hold goes to the reader of formulas, which does not know their names.
_WRAPPERS = re.compile(r"math|displaymath|dmath\*?")
_UNREAD = re.compile(r"(?:IEEEeqnarray|empheq|(?:sub)?numcases|xx?alignat|dgroup|darray)\*?")
# Maths that an unseen package opens shows itself: by a relation among no words, or by a command.
_WORDLESS = re.compile(
    r"(?:\\(?!begin\b|end\b)[a-zA-Z]++|\\[^a-zA-Z(\[]|[a-zA-Z]{1,3}+(?![a-zA-Z])|[^a-zA-Z\\$%])*+"
)
_MATHS_ONLY = frozenset(["frac", "dfrac", "tfrac", "sum", "prod", "int", "sqrt", "left", "mathbf"])
_VERBATIM = re.compile(r"(?:[BL]?[vV]erbatim|lstlisting|minted|comment|filecontents)\*?")
_MAKES_MATHS = re.compile(
    rf"(?<!\\)\\[\[(]|\\(?:input|include)\b|\\(?:equation|align|gather)\b"
    rf"|\\begin\{{(?:{_DISPLAYS.pattern}|{_WRAPPERS.pattern}|{_UNREAD.pattern})\}}"
    rf"|(?:\$|\\ensuremath)[^$]*(?:#\d|{RELATION})|\A[{{\s]*\$+[}}\s]*\Z"
)
_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_INPUT = re.compile(
    r"\\(?:(?:input|include|subfile)\s*\{(?P<name>[^{}]*)\}|input\s+(?P<bare>[^\s{}\\%]+)"
    r"|(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<folder>[^{}]*)\}\s*\{(?P<file>[^{}]*)\})"
)
_PACKAGES = re.compile(r"\\(?:usepackage|RequirePackage)\s*(?:\[[^\]]*\]\s*)?\{([^{}]*)\}")
_CODE = re.compile(
    r"\\(?:url|href)\s*\{[^{}]*\}|\\(?:verb\*?|lstinline(?:\[[^\]]*\])?|mintinline\{\w+\})"
    r"(?:\{[^\n]*?\}|([^A-Za-z\s{])[^\n]*?\1)"
)
_ENVIRONMENT = re.compile(r"\\(?:re)?newenvironment\*?\s*\{([^{}]*)\}(?:\s*\[[^\]]*\])*\s*")
_CHECK = re.compile(r"%+[ \t]*check[ \t]*((?:\n[ \t]*%[^\n]*)*)(?=\n|\Z)", re.IGNORECASE)
_CITATION = re.compile(r"\\(?:eq)?ref\{[^{}]*\}")
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}

Read = Callable[[Path], str]


def parse_latex(text: str, path: Path, read: Read = read_text) -> Exercise:
    page = _Page(Source(path, []), read)
    _File(page, path, text).scan()
    return Exercise(
        path,
        formulas=(*page.used_definitions(), *page.formulas),
        check_blocks=tuple(page.blocks),
        problems=tuple(page.source.problems),
        headings=tuple(page.headings),
        inputs=tuple(page.inputs.items()),
    )


@dataclass
class _Page:
    source: Source
    read: Read
    formulas: list[Formula] = field(default_factory=list)
    blocks: list[Excerpt] = field(default_factory=list)
    headings: list[Heading] = field(default_factory=list)
    definitions: list[tuple[str, Excerpt]] = field(default_factory=list)
    # The author's commands and environments that print formulas.
    makers: set[str] = field(default_factory=set)
    inputs: dict[Path, Span] = field(default_factory=dict)

    def used_definitions(self) -> list[Formula]:
        """Only those that maths reaches are read: the rest may be any TeX at all."""
        texts = [*(formula.source for formula in self.formulas), *self.blocks]
        defined = [(name, source.text) for name, source in self.definitions]
        used = reached((source.text for source in texts), defined)
        return [Formula(text, False, "\n", "\n") for name, text in self.definitions if name in used]


class _File:
    def __init__(self, page: _Page, path: Path, text: str) -> None:
        self.page, self.path, self.text = page, path, re.sub(r"\r\n?", "\n", text)
        self.passage = Passage(Excerpt(self.text, path, 1, (1,) * (self.text.count("\n") + 1)))
        self.walker = LatexWalker(self.text, LatexContextDb(), tolerant_parsing=False)
        self.is_package = path.suffix == ".sty"
        # Where the prose since the last formula starts, and that formula's position.
        self.prose = 0
        self.last: int | None = None

    def scan(self) -> None:
        at = 0
        while at < len(self.text):
            try:
                at = self.take(self.walker.get_token(at))
            except LatexWalkerEndOfStream:
                break
            except LatexWalkerError:
                self.complain(at, "this LaTeX cannot be read", r"Check its `\begin` or `\end`.")
                at = self.text.find("\\", at) + 2 if "\\" in self.text[at:] else len(self.text)
        self.end_prose(len(self.text))

    def complain(
        self, at: int, message: str, remedy: str, kind: type[Diagnostic] = Diagnostic
    ) -> None:
        if not self.is_package:
            self.page.source.complain(self.passage.span(at), message, remedy, kind)

    def take(self, token: Any) -> int:
        """Reads what starts with a token, and returns the offset after it."""
        start, after = int(token.pos), int(token.pos + token.len)
        if token.tok == "comment":
            return self.check_block(start) or after
        if token.tok == "macro":
            return self.definition(start) or self.command(token.arg, start, after) or after
        if self.is_package:
            return after
        if token.tok == "begin_environment":
            return self.environment(token.arg, start, after) or after
        if token.tok == "end_environment" and _DISPLAYS.fullmatch(token.arg):
            self.stray(start, after)
        elif token.tok.startswith("mathmode"):
            if token.arg in _CLOSERS:
                return self.delimited(token.arg, start) or after
            self.stray(start, after)
        return after

    def stray(self, start: int, after: int) -> None:
        message = f"`{self.text[start:after]}` stands outside any formula"
        self.complain(start, message, "Open the formula before it.")

    def check_block(self, start: int) -> int | None:
        found = _CHECK.match(self.text, start)
        if not found or self.text[self.text.rfind("\n", 0, start) + 1 : start].strip():
            return None
        block = self.passage.part(min(found.start(1) + 1, found.end()), found.end())
        text = re.sub(r"(?m)^[ \t]*%+", lambda marker: " " * len(marker[0]), block.text)
        self.page.blocks.append(replace(block, text=text))
        return found.end()

    def definition(self, start: int) -> int | None:
        page, text = self.page, self.text
        if alias := ALIAS.match(text, start):
            name, body, end = alias[1], alias.start(2), alias.end()
            if alias[2] == r"\relax":  # makes room for a definition
                return end
        elif head := _ENVIRONMENT.match(text, start) or DEFINITION.match(text, start):
            name, body = head.groupdict().get("name") or head[1], head.end()
            if not (end := group_end(text, body) or 0):
                return None
            if head.re is _ENVIRONMENT or re.search("Document|Paired", head[0]):
                end = group_end(text, len(text) - len(text[end:].lstrip())) or end
        else:
            return None
        if _MAKES_MATHS.search(text[body:end]) or commands_in(text[body:end]) & page.makers:
            page.makers.add(name)
        page.definitions.append((name, self.passage.part(start, end)))
        return end

    def command(self, name: str, start: int, after: int) -> int | None:
        if code := _CODE.match(self.text, start):
            return code.end()
        if packages := _PACKAGES.match(self.text, start):
            for package in packages[1].split(","):
                self.include(f"{package.strip()}.sty", start, is_needed=False)
            return packages.end()
        if self.is_package:
            return None
        if named := _INPUT.match(self.text, start):
            file = Path(
                named["folder"] or "", named["name"] or named["bare"] or named["file"] or ""
            )
            self.include(str(file), start)
            return named.end()
        if f"\\{name}" in self.page.makers:
            self.hidden(f"\\{name}", start)
        elif name in _MATHS_ONLY:
            message = f"`\\{name}` stands in a formula that is not read"
            self.complain(start, message, "Write the formula with `$`, `equation` or `align`.")
        elif name in _LEVELS:
            self.page.headings.append(Heading(self.passage.span(start), _LEVELS.index(name) + 1))
        elif name == "ensuremath" and (end := group_end(self.text, after)):
            self.formula(start, end, (after, end), display=False)
            return end
        return None

    def hidden(self, name: str, start: int) -> None:
        message = f"the formulas that `{name}` prints are not read"
        self.complain(start, message, "Write them out with `$`, `equation` or `align`.")

    def environment(self, name: str, start: int, after: int) -> int | None:
        closer = f"\\end{{{name}}}"
        if _VERBATIM.fullmatch(name):
            if (end := self.text.find(closer, after)) >= 0:
                return end + len(closer)
            self.complain(start, f"this `{name}` is never closed", f"Add `{closer}`.", LostBlock)
        elif name in self.page.makers or _UNREAD.fullmatch(name):
            self.hidden(name, start)
        elif _DISPLAYS.fullmatch(name) or _WRAPPERS.fullmatch(name):
            if not (stop := self.end_of(start, closer)):
                return None
            inner = after, self.text.rindex(r"\end", start, stop)
            body = (start, stop) if _DISPLAYS.fullmatch(name) else inner
            self.formula(start, stop, body, display=name != "math")
            return stop
        elif (
            name != "document"
            and (wordless := _WORDLESS.match(self.text, after))
            and self.text.startswith(closer, wordless.end())
            and re.search(RELATION, wordless[0])
        ):
            self.hidden(name, start)
            return wordless.end()
        return None

    def delimited(self, opener: str, start: int) -> int | None:
        if end := self.end_of(start, _CLOSERS[opener]):
            body = start + len(opener), end - len(opener)
            self.formula(start, end, body, display=opener in ("$$", r"\["))
        return end

    def end_of(self, start: int, closer: str) -> int | None:
        try:
            (node,), *_ = self.walker.get_latex_nodes(start, read_max_nodes=1)
            end = int(node.pos + node.len)
            typed = self.text[start:end]
            # A dollar sign after a blank line opens another formula.
            is_lost = "$" in closer and re.search(r"\n[ \t]*\n", typed)
            if typed.replace(" ", "").endswith(closer) and not is_lost:
                return end
        except (LatexWalkerError, RecursionError, ValueError):
            pass
        remedy = f"Balance its braces, and end it with `{closer}`."
        self.complain(start, "this formula is never closed", remedy)
        return None

    def formula(self, start: int, end: int, body: tuple[int, int], display: bool) -> None:
        first, last = body
        typed = self.text[first:last]
        if _CITATION.fullmatch(typed.strip()):
            return
        before = self.end_prose(start)
        source = self.passage.part(first + len(typed) - len(typed.lstrip()), last)
        self.prose, self.last = end, len(self.page.formulas)
        self.page.formulas.append(Formula(source, display, before))

    def end_prose(self, end: int) -> str:
        """The words since the last formula, with a line break wherever a block or a cell ends."""
        words = re.sub(r"(?<!\\)%.*\n?", "", self.text[self.prose : end])
        blocks = re.split(r"\n\s*\n|\\\\|(?<!\\)&", words)
        words = "\n".join(re.sub(r"[\s~]+", " ", block) for block in blocks)
        if self.last is not None:
            self.page.formulas[self.last] = replace(self.page.formulas[self.last], after=words)
        return words

    def include(self, name: str, at: int, is_needed: bool = True) -> None:
        page, name = self.page, name.strip()
        folders = page.source.path.parent, self.path.parent
        paths = [Path(os.path.normpath(f / n)) for f in folders for n in (f"{name}.tex", name)]
        path = next(filter(os.path.isfile, paths), None)
        remedy = "Give its path from the main file."
        if path is None:
            if is_needed:
                self.complain(at, f"there is no file `{name}`", remedy, LostBlock)
        elif path in page.inputs or path.resolve() == page.source.path.resolve():
            if is_needed:
                self.complain(at, f"`{name}` has been read already", "Input it once.")
        elif len(page.inputs) == MAX_INPUTS:
            message = f"more than {MAX_INPUTS} files are input"
            raise Diagnostic(self.passage.span(at), message, "Check the parts one by one.")
        else:
            page.inputs[path] = self.passage.span(at)
            _File(page, path, page.read(path)).scan()
