"""MyST directives and their kin: fences that hold prose and formulas, and not code."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

from stepcheck.manuscript.delimiters import FORMULA, statement_in

_DIRECTIVE = re.compile(r"\s*(?:\{([\w:-]+)\}|(ad-\w+))\s*(.*)")
# The chunks of R Markdown that hold prose, with their options.
_PROSE_CHUNK = re.compile(
    r"\s*\{(asis|block2?|theorem|lemma|corollary|proposition|conjecture|definition|example|exercise"
    r"|hypothesis|proof|remark|solution)()[ ,].*\}()\s*"
)
_RAW = re.compile(r"\s*(?:\{=(?:latex|tex|html)\}|\{raw\}.*)\s*")
# An option, with the lines that are indented under it.
_CAPTION = re.compile(
    r"(?m)^([ \t#|/:]*)(?:caption|\w+-(?:sub)?cap):.*(?:\n\1[ \t-].*)*|\bfig\.cap *=.*"
)
_OPTION = re.compile(r"\s*:[\w-]+:")
_MATH_OPTIONS = re.compile(r"---\n(?:[\w-]+:.*\n)*---\n|(?:[ \t]*:[\w-]+:.*\n)+")
_LABEL = re.compile(r"""(?m)^[ \t]*:?(?:label|name):[ \t]*["']?([^\s"']+)""")
CODE = frozenset(
    [
        "code",
        "code-block",
        "code-cell",
        "sourcecode",
        "literalinclude",
        "raw",
        "mermaid",
        "dot",
        "graphviz",
        "tikz",
        "python",
        "r",
        "R",
        "julia",
        "ojs",
        "bash",
        "sh",
        "sql",
        "stan",
        "js",
        "css",
        "perl",
        "ruby",
        "Rcpp",
        "octave",
        "stata",
    ]
)
RST_MATHS = re.compile(r"math::|:math:")
_OUR_BLOCKS = re.compile(r"(?:```|~~~)\s*(?:check|\{?math)|<!--\s*check|:::+\s*\{math|\\newcommand")


def directive(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """Any fence. One that holds formulas becomes a quotation, and `{math}` a `math` fence."""
    found = rules_block.fence(state, first, limit, silent)
    if silent or not found:
        return found
    fence, after = state.tokens[-1], state.line
    named = _DIRECTIVE.fullmatch(fence.info) or _PROSE_CHUNK.fullmatch(fence.info)
    is_closed = after - first == fence.content.count("\n") + 2
    guard_code(state, first)
    if not named or named[1] in CODE or not is_closed:
        return True
    name, title, start = named[1] or named[2], named[3], after_options(state, first + 1, after - 1)
    if name == "math" and not title:
        as_math(state, first, after)
    elif name == "eval-rst" and RST_MATHS.search(fence.content):
        refuse_rst_maths(state, first)
    elif FORMULA.search(f"{title} {fence.content}") or _OUR_BLOCKS.search(fence.content):
        state.tokens.pop()
        _quote(state, title, first, start, after)
    return True


def guard_code(state: StateBlock, first: int) -> None:
    """The last token is a fence, of which a generator may print some part as maths."""
    fence, source = state.tokens[-1], state.env["source"]
    chunk = re.match(r"\s*\{([\w-]+)", fence.info)
    if _RAW.fullmatch(fence.info) and statement_in(fence.content):
        message = "formulas in raw LaTeX or HTML are not read"
        source.complain(source.span(first), message, "Take them out of the fence.")
    elif chunk and chunk[1] in CODE:
        text = f"{fence.info}\n{fence.content}"
        for caption in _CAPTION.finditer(text):
            if statement_in(caption[0]):
                span = source.span(first + text.count("\n", 0, caption.start()))
                message = "an equation in the caption of code would not be checked"
                source.complain(span, message, "Move it into the text.")


def refuse_rst_maths(state: StateBlock, first: int) -> None:
    source, remedy = state.env["source"], "Write the formulas in Markdown."
    source.complain(source.span(first), "formulas in reStructuredText are not read", remedy)


def as_math(state: StateBlock, first: int, after: int) -> None:
    """Makes the last token a `math` fence, without its options and with their label."""
    fence, start = state.tokens[-1], first + 1
    if options := _MATH_OPTIONS.match(fence.content):
        start += options[0].count("\n")
        fence.content = fence.content[options.end() :]
        if label := _LABEL.search(options[0]):
            fence.meta["label"] = label[1]
    if not re.search(r"\\begin|\\left", fence.content):  # a blank line starts another equation
        fence.content = re.sub(r"(?<=\S)([ \t]*\n)[ \t]*(?=\n\s*\S)", r"\1\\\\", fence.content)
    fence.info, fence.map = "math", [start - 1, after]


def after_options(state: StateBlock, line: int, end: int) -> int:
    """An option that holds a formula, as a caption may, is read with the body."""
    while line < end:
        text = state.src[state.bMarks[line] : state.eMarks[line]]
        if not _OPTION.match(text) or FORMULA.search(text):
            break
        line += 1
    return line


def push_title(state: StateBlock, title: str, first: int) -> None:
    if title:
        state.push("paragraph_open", "p", 1).map = [first, first + 1]
        inline = state.push("inline", "", 0)
        inline.content, inline.map = title, [first, first + 1]
        state.push("paragraph_close", "p", -1)


def _quote(state: StateBlock, title: str, first: int, start: int, after: int) -> None:
    state.push("blockquote_open", "blockquote", 1).map = [first, after]
    push_title(state, title, first)
    outer, state.lineMax = state.lineMax, after - 1
    state.md.block.tokenize(state, start, after - 1)
    state.lineMax, state.line = outer, after
    state.push("blockquote_close", "blockquote", -1)
