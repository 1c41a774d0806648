"""MyST directives and their kin: fences that hold prose and formulas, and not code."""

import re

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

from stepcheck.manuscript.delimiters import FORMULA

_DIRECTIVE = re.compile(r"\s*(?:\{([\w:-]+)\}|(ad-\w+))\s*(.*)")
_OPTION = re.compile(r"\s*:[\w-]+:")
_CODE = frozenset(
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
    ]
)
_OUR_BLOCKS = re.compile(r"(?:```|~~~)\s*(?:check|\{?math)")


def directive(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """Any fence. One that holds formulas becomes a quotation, and `{math}` a `math` fence."""
    found = rules_block.fence(state, first, limit, silent)
    if silent or not found:
        return found
    fence, after = state.tokens[-1], state.line
    named = _DIRECTIVE.fullmatch(fence.info)
    is_closed = after - first == fence.content.count("\n") + 2
    if not named or named[1] in _CODE or not is_closed:
        return True
    name, title, start = named[1] or named[2], named[3], _after_options(state, first + 1, after - 1)
    if name == "math" and not title:
        fence.info, fence.map = "math", [start - 1, after]
        fence.content = "".join(fence.content.splitlines(keepends=True)[start - first - 1 :])
    elif name == "eval-rst" and re.search(r"math::|:math:", fence.content):
        source, remedy = state.env["source"], "Write the formulas in Markdown."
        source.complain(source.span(first), "formulas in reStructuredText are not read", remedy)
    elif FORMULA.search(f"{title} {fence.content}") or _OUR_BLOCKS.search(fence.content):
        state.tokens.pop()
        _quote(state, title, first, start, after)
    return True


def _after_options(state: StateBlock, line: int, end: int) -> int:
    """An option that holds a formula, as a caption may, is read with the body."""
    while line < end:
        text = state.src[state.bMarks[line] : state.eMarks[line]]
        if not _OPTION.match(text) or FORMULA.search(text):
            break
        line += 1
    return line


def _quote(state: StateBlock, title: str, first: int, start: int, after: int) -> None:
    state.push("blockquote_open", "blockquote", 1).map = [first, after]
    if title:
        state.push("paragraph_open", "p", 1).map = [first, first + 1]
        inline = state.push("inline", "", 0)
        inline.content, inline.map = title, [first, first + 1]
        state.push("paragraph_close", "p", -1)
    outer, state.lineMax = state.lineMax, after - 1
    state.md.block.tokenize(state, start, after - 1)
    state.lineMax, state.line = outer, after
    state.push("blockquote_close", "blockquote", -1)
