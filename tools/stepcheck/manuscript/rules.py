"""Our additions to markdown-it: formulas, `\\eqref`, HTML comments and Japanese emphasis.

Inline rules find the file in `env["source"]`, and the text that they are reading in
`env["passage"]`.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.footnote.index import footnote_plugin, footnote_ref

from stepcheck.manuscript.definitions import DEFINITION, group_end
from stepcheck.manuscript.delimiters import (
    FOREIGN,
    MEANT_AS_BLOCK,
    OPENER,
    STRAY,
    Extent,
    closer,
    comment_end,
    extent,
)
from stepcheck.manuscript.dialects import CHECK_COMMENT
from stepcheck.manuscript.directives import directive
from stepcheck.manuscript.places import LostBlock, Passage

# Kana, Han and their punctuation: scripts that put no space between words.
_UNSPACED = "[\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]"
_EQREF = re.compile(r"\\eqref\s*\{\s*([^{}\s]+)\s*\}")
_LANDMARK = re.compile(rf"{OPENER.pattern}|<!--|`+|\\.")
_FOOTNOTE = re.compile(r"\[\^[^\[\] \n]+\]")
# After a display: Quarto's `{#eq-name}`, d2l-book's `:eqlabel:`, or MyST's `(name)`.
_LABEL = re.compile(
    r"\s*(?:\{#(?=eq[-:])|:eqlabel:`)([\w.:-]+)(?:`|[^{}$\n]*\})"
    r"|[ \t]*\(((?:[^\W\d]|\d+[^\W\d])[\w.:-]+)\)[ \t]*$",
    re.MULTILINE,
)
_LOST_BLOCK = re.compile(rf"{CHECK_COMMENT.pattern}|<!--+\s*{MEANT_AS_BLOCK}", CHECK_COMMENT.flags)
# Jekyll reads what stands between single dollar signs as Markdown first.
_ESCAPE = re.compile(r"(?<!\\)\\(?=[_'*])")
_CODE = re.compile(r"<code>((?:(?!</?code>).)*)</code>")
_UNDERLINE = re.compile(r"(=+|-+)\s*")


def install(parser: MarkdownIt) -> None:
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.inline.ruler.at("footnote_ref", _footnote)
    interrupts = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.at("fence", directive, {"alt": interrupts})
    parser.block.ruler.before("lheading", "long_paragraph", _long_paragraph)
    parser.inline.add_terminator_char("＄")
    parser.inline.ruler.before("escape", "formula", _formula)
    parser.inline.ruler.before("escape", "eqref", _eqref)
    parser.inline.ruler.before("escape", "definition", _definition)
    parser.inline.ruler.before("autolink", "html_code", _html_code)
    parser.inline.ruler.before("autolink", "comment", _comment)
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("link", _located(rules_inline.link, "["))
    parser.inline.ruler.at("image", _located(rules_inline.image, "!["))


def has_unspaced(text: str) -> bool:
    # The pattern is slow to compile, and English never needs it.
    return not text.isascii() and bool(re.search(_UNSPACED, text))


def _long_paragraph(state: StateBlock, first: int, limit: int, silent: bool) -> bool:
    """A paragraph in which a formula or a comment runs over lines, which then are not Markdown."""
    line, offset, spans_lines = first, state.bMarks[first] + state.tShift[first], False
    while True:
        while landmark := _LANDMARK.search(state.src, offset, state.eMarks[line]):
            offset = _skip(landmark, state.eMarks[limit - 1])
            last = bisect_right(state.eMarks, offset - 1, line, limit)
            if last > line and not landmark[0].startswith("`"):
                if landmark[0] == "$" and state.sCount[last] < state.blkIndent:
                    offset = landmark.end()  # The other dollar sign is in another list item.
                else:
                    line, spans_lines = last, True
        line += 1
        if line >= limit or _ends_paragraph(state, line, limit):
            break
        offset = max(offset, state.bMarks[line])
    if not spans_lines:
        return False
    state.line = line
    state.push("paragraph_open", "p", 1).map = [first, line]
    inline = state.push("inline", "", 0)
    inline.content = state.getLines(first, line, state.blkIndent, False).strip(" \t")
    inline.map = [first, line]
    state.push("paragraph_close", "p", -1)
    return True


def _skip(landmark: re.Match[str], limit: int) -> int:
    """The offset after the formula, comment or code span that starts at a landmark."""
    text, mark = landmark.string, landmark[0]
    if mark == "<!--":
        return comment_end(text, landmark.start(), limit) or landmark.end()
    if mark.startswith("`"):
        ending = re.compile(rf"(?<!`){mark}(?!`)|\n[ \t>]*\n").search(text, landmark.end(), limit)
        return ending.end() if ending and ending[0] == mark else landmark.end()
    found = extent(landmark, limit) if OPENER.fullmatch(mark) else None
    return found.after if found else landmark.end()


def _ends_paragraph(state: StateBlock, line: int, limit: int) -> bool:
    if state.isEmpty(line):
        return True
    if state.is_code_block(line) or state.sCount[line] < 0:
        return False
    if _UNDERLINE.fullmatch(state.src, state.bMarks[line] + state.tShift[line], state.eMarks[line]):
        return True
    parent, state.parentType = state.parentType, "paragraph"
    rules = state.md.block.ruler.getRules("paragraph")
    ends = any(rule(state, line, limit, True) for rule in rules)
    state.parentType = parent
    return ends


def _formula(state: StateInline, silent: bool) -> bool:
    opening = OPENER.match(state.src, state.pos, state.posMax)
    mark = opening or STRAY.match(state.src, state.pos, state.posMax)
    if mark is None:
        return False
    found = opening and extent(opening, state.posMax)
    label = found and found.display and _LABEL.match(state.src, found.after, state.posMax)
    if not silent:
        if found:
            display = found.display and not (mark[0] == "$$" and _is_jekyll_inline(state, found))
            _push_formula(
                state, found.start, found.stop, display, label[1] or label[2] if label else ""
            )
        else:
            span = state.env["passage"].span(state.pos)
            state.env["source"].complain(span, *_unread(mark))
            state.push("text", "", 0).content = mark[0]
    state.pos = found.after if found else mark.end()
    if label and label[1]:  # MyST's may be a remark, and so is still printed
        state.pos = label.end()
    return True


def _is_jekyll_inline(state: StateInline, found: Extent) -> bool:
    """There, `$$` is a display only where no words share its lines."""
    if not state.env["is_jekyll"]:
        return False
    before = state.src[state.src.rfind("\n", 0, state.pos) + 1 : state.pos]
    return bool(re.search(r"\w", before + state.src[found.after :].partition("\n")[0]))


def _definition(state: StateInline, silent: bool) -> bool:
    r"""A bare `\newcommand` at the start of a line, or after another, is a formula."""
    head = DEFINITION.match(state.src, state.pos, state.posMax)
    if not head or state.src[: state.pos].rstrip(" \t")[-1:] not in ("", "\n", "}"):
        return False
    end = group_end(state.src[: state.posMax], head.end())
    if end and not silent:
        _push_formula(state, state.pos, end, display=False)
    state.pos = end or state.pos
    return end is not None


def _html_code(state: StateInline, silent: bool) -> bool:
    if not (code := _CODE.match(state.src, state.pos, state.posMax)) or "$" not in code[1]:
        return False
    if not silent:
        state.push("code_inline", "code", 0).content = code[1]
    state.pos = code.end()
    return True


def _unread(found: re.Match[str]) -> tuple[str, str]:
    mark = found[0]
    if found.re is not OPENER:
        is_foreign = FOREIGN.match(found.string, found.start())
        return (
            "a formula in this form is not read"
            if is_foreign
            else f"`{mark}` stands outside any formula",
            "Put a formula between `$` and `$`, or a display between `$$` and `$$`.",
        )
    literal = r" For a dollar sign, write `\$`." if mark == "$" else ""
    return f"this `{mark}` is never closed", f"End the formula with `{closer(mark)}`.{literal}"


def _push_formula(
    state: StateInline, start: int, stop: int, display: bool, label: str = ""
) -> None:
    passage: Passage = state.env["passage"]
    body = state.src[start:stop]
    tex = body.strip()
    if citation := _EQREF.fullmatch(tex):
        _push_eqref(state, citation[1])
        return
    start += len(body) - len(body.lstrip())
    # A closing `\ ` keeps its space.
    stop = min(stop, start + len(tex) + tex.endswith("\\"))
    token = state.push("math_display" if display else "math_inline", "math", 0)
    source = passage.part(start, stop)
    if state.env["is_jekyll"] and not state.src.startswith(("$$", "\\"), state.pos):
        source = replace(source, text=_ESCAPE.sub(" ", source.text))
    token.meta = {"source": source, "span": passage.span(start), "label": label}
    token.content = token.meta["source"].text


def _eqref(state: StateInline, silent: bool) -> bool:
    citation = _EQREF.match(state.src, state.pos, state.posMax)
    if citation is None:
        return False
    if not silent:
        _push_eqref(state, citation[1])
    state.pos = citation.end()
    return True


def _push_eqref(state: StateInline, label: str) -> None:
    token = state.push("eqref", "", 0)
    token.content = label
    token.meta = {"span": state.env["passage"].span(state.pos)}


def _footnote(state: StateInline, silent: bool) -> bool:
    """The plugin would search to the end of the line from every `[^`."""
    return bool(_FOOTNOTE.match(state.src, state.pos)) and footnote_ref(state, silent)


def _comment(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("<!--", state.pos):
        return False
    if not silent and _LOST_BLOCK.match(state.src, state.pos):
        span = state.env["passage"].span(state.pos)
        remedy = "Start a line with `<!-- check`, and end a later one with `-->`."
        state.env["source"].complain(span, "this `check` block is not read", remedy, LostBlock)
    end = comment_end(state.src, state.pos, state.posMax)
    state.pos = end or state.pos
    return end is not None


def _emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside `**「` and `。**`, which Japanese does not have."""
    start, known = state.pos, len(state.delimiters)
    if not rules_inline.emphasis.tokenize(state, silent):
        return False
    before, after = state.src[start - 1 : start], state.src[state.pos : state.pos + 1]
    if state.src[start] == "*" and has_unspaced(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = bool(after.strip()), bool(before.strip())
    return True


def _located(
    rule: Callable[[StateInline, bool], bool], opener: str
) -> Callable[[StateInline, bool], bool]:
    """The rule for links or images, made to record their places."""

    def located(state: StateInline, silent: bool) -> bool:
        if not state.src.startswith(opener, state.pos):
            return False
        if silent:
            return rule(state, True)
        start, known = state.pos, len(state.tokens)
        passage: Passage = state.env["passage"]
        if opener == "![":
            # markdown-it reads a caption as a text of its own, counting from its start.
            end = state.md.helpers.parseLinkLabel(state, start + 1, False)
            if end < 0:
                return False
            state.env["passage"] = Passage(passage.part(start + len(opener), end))
        matched = rule(state, False)
        state.env["passage"] = passage
        if matched:
            token = next(t for t in state.tokens[known:] if t.type in ("link_open", "image"))
            token.meta["span"] = passage.span(start)
        return matched

    return located
