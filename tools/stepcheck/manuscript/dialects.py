"""Blocks of other generators: admonitions, `:::` divs, verbatim text and `<!-- check`."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

from stepcheck.manuscript.delimiters import FORMULA, MEANT_AS_BLOCK
from stepcheck.manuscript.directives import (
    CODE,
    RST_MATHS,
    after_options,
    as_math,
    guard_code,
    push_title,
    refuse_rst_maths,
)
from stepcheck.manuscript.places import LostBlock

CHECK_COMMENT = re.compile(r"<!--+[^\S\n]*check[^\S\n]*$", re.MULTILINE | re.IGNORECASE)
_ADMONITION = re.compile(r'(?:(?:!!!|\?\?\?\+?) *(?=[A-Za-z])|===[+!]* +(?=["\']))(.*)')
_TITLE = re.compile(r'[\w -]*"(.*)"\s*')
_DIV = re.compile(r"(:{3,})\s*(?:\{([\w:-]+)\}\s*(.*)|\{.*\}[\s:]*|[\w-]*[\s:]*)")
# As a div, or as a comment of MyST's.
_LOST_BLOCK = re.compile(rf"(?::::+ *(?:\{{\.)?|%+ *){MEANT_AS_BLOCK}")
_VERBATIM = {
    r"<pre[\s>]": r"</pre>",
    r"<script(?![^>]*math/tex)[^>]*>(?=\s*(?:$|.*MathJax))": r"</script>",
    r"\{%-?\s*highlight\b": r"\{%-?\s*endhighlight\s*-?%\}",
}
_BODY_INDENT = 4


def install(parser: MarkdownIt) -> None:
    for rule in (_check_comment, _admonition, _div, _verbatim):
        interrupts = ["paragraph", "reference", "blockquote", "list"]
        parser.block.ruler.before("fence", rule.__name__, rule, {"alt": interrupts})


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _closing(state: StateBlock, pattern: str, first: int, limit: int) -> int | None:
    return next((n for n in range(first, limit) if re.search(pattern, _line(state, n))), None)


def _push_fence(state: StateBlock, name: str, first: int, lines: list[str]) -> None:
    fence = state.push("fence", "code", 0)
    fence.info, fence.markup, fence.map = name, "```", [first, first + len(lines) + 2]
    fence.content = "".join(f"{line}\n" for line in lines)


def _check_comment(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    if not silent and _LOST_BLOCK.match(state.src, state.bMarks[first] + state.tShift[first]):
        source, remedy = state.env["source"], "Put it between backticks, in a fence named `check`."
        source.complain(source.span(first), "this `check` block is not read", remedy, LostBlock)
    if not CHECK_COMMENT.match(_line(state, first)):
        return False
    last = _closing(state, "-->|<!--", first + 1, limit)
    if last is None or not re.fullmatch(r"(?:(?!-->|<!--).)*-->\s*", _line(state, last)):
        return False  # the rule for comments complains
    if not silent:
        lines = [_line(state, n) for n in range(first + 1, last)]
        _push_fence(state, "check", first, [*lines, re.split("--+>", _line(state, last))[0]])
        state.line = last + 1
    return True


def _admonition(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """MkDocs indents the body of an admonition or a tab, which becomes a quotation."""
    opening = _ADMONITION.fullmatch(_line(state, first))
    if not opening or silent:
        return bool(opening)
    indent, after = state.sCount[first] + _BODY_INDENT, first + 1
    while after < limit and (state.isEmpty(after) or state.sCount[after] >= indent):
        after += 1
    quoted = _TITLE.fullmatch(opening[1])
    state.push("blockquote_open", "blockquote", 1).map = [first, after]
    push_title(state, quoted[1] if quoted else opening[1].strip(), first)
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, after
    state.md.block.tokenize(state, first + 1, after)
    (state.blkIndent, state.lineMax), state.line = outer, after
    state.push("blockquote_close", "blockquote", -1)
    return True


def _div(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A line of colons is passed over, unless it opens a formula, a `check` block or code."""
    div = _DIV.fullmatch(_line(state, first))
    if not div or (not div[2] and FORMULA.search(div[0])):
        return False
    if silent:
        return True
    name, title, source = div[2], div[3], state.env["source"]
    if name == "eval-rst":
        end = _closing(state, rf"^{div[1]}+\s*$", first + 1, limit) or limit
        if RST_MATHS.search(state.getLines(first + 1, end, 0, True)):
            refuse_rst_maths(state, first)
    if name not in (*CODE, "math", "check"):
        depth = state.env["divs"][-1][1] + (1 if div[0].strip(": \t") else -1)
        state.env["divs"].append((first, max(depth, 0)))
        push_title(state, title or "", first)
        state.line = after_options(state, first + 1, limit) if name else first + 1
        return True
    last = _closing(state, rf"^{div[1]}+\s*$", first + 1, limit)
    if last is None:
        remedy = f"End the block with a line of {div[1]}."
        source.complain(source.span(first), "this block is never closed", remedy, LostBlock)
        state.line = first + 1
        return True
    lines = state.getLines(first + 1, last, state.sCount[first], True).split("\n")[:-1]
    _push_fence(state, f"{{{name}}} {title}".strip(), first, lines)
    if name == "math" and not title:
        as_math(state, first, last + 1)
    elif name in CODE:
        guard_code(state, first)
    state.line = last + 1
    return True


def _verbatim(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    for opener, closer in _VERBATIM.items():
        if re.match(opener, _line(state, first)):
            last = _closing(state, closer, first, limit)
            if last is None or re.split(closer, _line(state, last), maxsplit=1)[1].strip():
                return False
            if not silent:
                code = state.push("code_block", "code", 0)
                code.content = state.getLines(first, last + 1, state.blkIndent, True)
                code.map, code.meta, state.line = [first, last + 1], {"verbatim": True}, last + 1
            return True
    return False
