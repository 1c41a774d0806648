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

from stepcheck.manuscript.definitions import ALIAS, DEFINITION, group_end, reached
from stepcheck.manuscript.delimiters import MEANT_AS_BLOCK, RELATION, statement_in
from stepcheck.manuscript.limits import MAX_INPUTS, read_text
from stepcheck.manuscript.model import Exercise, Formula, Heading
from stepcheck.manuscript.own_commands import DISPLAYS, UNREAD, WRAPPERS, OwnCommands
from stepcheck.manuscript.places import LostBlock, Passage, Source
from stepcheck.source import Diagnostic, Excerpt, Span

# Maths that an unseen package opens shows itself: by a relation among no words, or by a command.
_WORDLESS = re.compile(
    r"(?:\\(?:label|text|math[a-z]+|operatorname)\{[^{}$]*\}|%[^\n]*"
    r"|\\(?!begin\b|end\b)[a-zA-Z]++|\\[^a-zA-Z(\[]|[a-zA-Z]{1,3}+(?![a-zA-Z])|[^a-zA-Z\\$%])*+"
)
_DRAWINGS = re.compile(r"tikz\w*|pspicture|picture|scope|\w*axis|forest|circuitikz")
_SETS_MATHS = ("ensuremath", "boxed", "tcboxmath", "tcbhighmath")
_MATHS_ONLY = frozenset(["frac", "dfrac", "tfrac", "sum", "prod", "int", "sqrt", "left", "mathbf"])
_VERBATIM = re.compile(r"(?:[BL]?[vV]erbatim|lstlisting|minted|comment|filecontents)\*?")
_CAPTION = re.compile(r"\[[^\]]*caption.*")
_NEW_VERBATIM = re.compile(r"\\(?:lstnewenvironment|DefineVerbatimEnvironment)\s*\{([^{}]*)\}")
_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_HEADING = re.compile(rf"\\({'|'.join(_LEVELS)})\*?\s*(?:\[[^\]]*\]\s*)?\{{")
# Files that come with TeX, and hold no formulas.
_INSTALLED = ("glyphtounicode", "epsf", "xy")
_INPUT = re.compile(
    r"\\(?:(?:input|include|subfile(?:include)?|InputIfFileExists|includestandalone(?:\[[^\]]*\])?)"
    r"\s*\{(?P<name>[^{}]*)\}|input\s+(?P<bare>[^\s{}\\%]+)"
    r"|(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<folder>[^{}]*)\}\s*\{(?P<file>[^{}]*)\})"
)
_PACKAGES = re.compile(
    r"\\(?:usepackage|RequirePackage|(?P<class>documentclass|LoadClass))\s*(?:\[[^\]]*\]\s*)?"
    r"\{(?P<names>[^{}]*)\}"
)
_CODE = re.compile(
    r"\\(?:url|nolinkurl|href(?:\[[^\]]*\])?|path)\s*\{[^{}]*\}"
    r"|\\(?:verb\*?|(?:Verb\*?|lstinline)(?:\[[^\]]*\])?|mint(?:inline)?(?:\[[^\]]*\])?\{[^{}]+\})"
    r"(?:\{[^\n]*?\}|([^A-Za-z\s{])[^\n]*?\1)"
)
_ENVIRONMENT = re.compile(r"\\(?:re)?newenvironment\*?\s*\{([^{}]*)\}(?:\s*\[[^\]]*\])*\s*")
_CHECK = re.compile(r"%+[^\S\n]*check[^\S\n]*((?:\n[^\S\n]*%[^\n]*)*)(?=\n|\Z)", re.IGNORECASE)
_LOST_BLOCK = re.compile(rf"(?<![\\%])%+[^\S\n]*{MEANT_AS_BLOCK}")
_ARGUMENT = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?=\{)")
_CITATION = re.compile(r"\\(?:eq)?ref\{[^{}]*\}")
_PHYSICS = r"\require{physics}"
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}

Read = Callable[[Path], str]


def parse_latex(text: str, path: Path, read: Read = read_text) -> Exercise:
    page = _Page(Source(path, []), read)
    _File(page, path, text, (path.parent,)).scan()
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
    own: OwnCommands = field(default_factory=OwnCommands)
    verbatim: set[str] = field(default_factory=set)
    # In the `exam` class, a `\part` is an item of a question.
    has_parts: bool = False
    inputs: dict[Path, Span] = field(default_factory=dict)

    def used_definitions(self) -> list[Formula]:
        """Only those that maths reaches are read: the rest may be any TeX at all."""
        texts = [*(formula.source for formula in self.formulas), *self.blocks]
        defined = [(name, source.text) for name, source in self.definitions]
        used = reached((source.text for source in texts), defined)
        used.add(_PHYSICS)
        return [Formula(text, False, "\n", "\n") for name, text in self.definitions if name in used]


class _File:
    def __init__(
        self,
        page: _Page,
        path: Path,
        text: str,
        folders: tuple[Path, ...],
        is_package: bool = False,
    ) -> None:
        """TeX looks for an input in each of `folders` in turn."""
        self.folders, self.is_package = folders, is_package
        self.page, self.path, self.text = page, path, re.sub(r"\r\n?", "\n", text)
        self.passage = Passage(Excerpt(self.text, path, 1, (1,) * (self.text.count("\n") + 1)))
        self.walker = LatexWalker(self.text, LatexContextDb(), tolerant_parsing=False)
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
        if token.tok == "end_environment" and DISPLAYS.fullmatch(token.arg):
            self.stray(start, after)
        elif token.tok == "end_environment" and token.arg == "document":
            is_sure = self.text[start - 1 : start] == "\n" and r"\fi" not in self.text[after:]
            return len(self.text) if is_sure else after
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
            if _LOST_BLOCK.match(self.text, start):
                self.lost_block(start)
            return None
        block = self.passage.part(min(found.start(1) + 1, found.end()), found.end())
        text = re.sub(r"(?m)^[^\S\n]*%+", lambda marker: " " * len(marker[0]), block.text)
        self.page.blocks.append(replace(block, text=text))
        return found.end()

    def lost_block(self, at: int) -> None:
        remedy = "Give `% check` a line of its own, outside any formula."
        self.complain(at, "this `check` block is not read", remedy, LostBlock)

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
        page.own.define(name, text[body:end])
        page.definitions.append((name, self.passage.part(start, end)))
        return end

    def command(self, name: str, start: int, after: int) -> int | None:
        if code := _CODE.match(self.text, start):
            return code.end()
        if verbatim := _NEW_VERBATIM.match(self.text, start):
            self.page.verbatim.add(verbatim[1])
            return verbatim.end()
        if end := self.packages(start) or self.input(start):
            return end
        if self.is_package:
            return None
        if effects := self.page.own.effects(f"\\{name}"):
            end = self.arguments_end(after)
            arguments = self.text[after:end]
            if effects == {"arguments"} and arguments and not self.page.own.has_relation(arguments):
                return end
            self.hidden(f"\\{name}", start)
        elif name in _MATHS_ONLY:
            message = f"`\\{name}` stands in a formula that is not read"
            self.complain(start, message, "Write the formula with `$`, `equation` or `align`.")
        elif _HEADING.match(self.text, start) and not (name == "part" and self.page.has_parts):
            self.page.headings.append(Heading(self.passage.span(start), _LEVELS.index(name) + 1))
        elif name in _SETS_MATHS and (end := group_end(self.text, after)):
            self.formula(start, end, (after, end), display=False)
            return end
        return None

    def arguments_end(self, at: int) -> int:
        while found := _ARGUMENT.match(self.text, at):
            if not (end := group_end(self.text, found.end())):
                break
            at = end
        return at

    def packages(self, start: int) -> int | None:
        if not (found := _PACKAGES.match(self.text, start)):
            return None
        for name in re.sub(r"%.*|\s", "", found["names"]).split(","):
            if name == "physics":
                place = self.passage.part(start, start)
                self.page.definitions.append((_PHYSICS, replace(place, text=_PHYSICS)))
            self.include(f"{name}.{'cls' if found['class'] else 'sty'}", start, is_needed=False)
        return found.end()

    def input(self, start: int) -> int | None:
        if not (found := _INPUT.match(self.text, start)):
            return None
        file = Path(found["folder"] or "", found["name"] or found["bare"] or found["file"] or "")
        is_optional = self.is_package or "IfFileExists" in found[0] or file.stem in _INSTALLED
        moves = bool(found["file"]) or found[0].startswith(r"\subfile")
        self.include(str(file), start, not is_optional, moves)
        return found.end()

    def hidden(self, name: str, start: int) -> None:
        if "input" in self.page.own.effects(name):
            message = f"the file that `{name}` inputs is not read"
            self.complain(start, message, r"Name it in an `\input` of its own.", LostBlock)
        else:
            message = f"the formulas that `{name}` prints are not read"
            self.complain(start, message, "Write them out with `$`, `equation` or `align`.")

    def environment(self, name: str, start: int, after: int) -> int | None:
        closer = f"\\end{{{name}}}"
        self.page.has_parts |= name == "parts"
        if _VERBATIM.fullmatch(name) or name in self.page.verbatim:
            if (options := _CAPTION.match(self.text, after)) and statement_in(options[0]):
                message = "an equation in the caption of code would not be checked"
                self.complain(start, message, "Move it into the text.")
            if (end := self.text.find(closer, after)) >= 0:
                return end + len(closer)
            self.complain(start, f"this `{name}` is never closed", f"Add `{closer}`.", LostBlock)
        elif self.page.own.effects(name) or UNREAD.fullmatch(name):
            self.hidden(name, start)
        elif DISPLAYS.fullmatch(name) or WRAPPERS.fullmatch(name):
            if not (stop := self.end_of(start, closer)):
                return None
            inner = after, self.text.rindex(r"\end", start, stop)
            body = (start, stop) if DISPLAYS.fullmatch(name) else inner
            self.formula(start, stop, body, display=name != "math")
            return stop
        elif (
            name != "document"
            and not _DRAWINGS.fullmatch(name)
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
            is_lost = is_lost or _HEADING.search(typed)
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
        if block := _LOST_BLOCK.search(self.text, first, last):
            self.lost_block(block.start())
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

    def include(self, name: str, at: int, is_needed: bool, moves: bool = False) -> None:
        """A file that `moves` looks for its own inputs beside itself first."""
        page, name = self.page, name.strip()
        folders = *self.folders, self.path.parent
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
            folders = (path.parent, *self.folders) if moves else self.folders
            is_package = self.is_package or path.suffix in (".sty", ".cls")
            _File(page, path, page.read(path), folders, is_package).scan()
