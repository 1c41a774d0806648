"""Where a formula begins and ends. The block rule and the inline rule both ask here."""

import re
from dataclasses import dataclass

_ENVIRONMENTS = (
    "align|alignat|aligned|displaymath|eqnarray|equation|flalign|gather|gathered|multline|split"
)
OPENER = re.compile(rf"\{{math\}}`(?!`)|\$\$|\$`|\$|\\\(|\\\[|\\begin\{{(?:{_ENVIRONMENTS})\*?\}}")
# How other generators open a formula: roles, tags, shortcodes and raw LaTeX.
FOREIGN = re.compile(
    r"\{math\}``|:math:(?=`)|(?<=\.\. math)::|`#!math\b|\\ensuremath\b|<script\b[^<>]*math/tex"
    r"|\{(?:%|\{[<%])-?\s*(?:katex|math|latex)\b[^{}]*\}++(?=\s*(?!\\[(\[]|\\begin)[^\s$])"
    r"|`(?=[^`\n]*?(?:\$|\\[(\[]))[^`\n]*+`\{=(?:latex|tex|html)\}"
)
# What is left of a formula that was typed in some other way.
STRAY = re.compile(rf"\\[)\]]|\\\\[(\[]|\\(?:begin|end)\b|＄|{FOREIGN.pattern}")
# Enough of a formula to be sure that one was meant, in a place where none is read.
FORMULA = re.compile(
    r"\$[^$\n]*\$|\$[^\s$][^$]*\$|\\[(\[]|\\begin\{|\{math\}`|:math:`|\.\. math::|type=.math/tex"
)
# A sign that makes a formula state something.
RELATION = (
    r"[=<>＝＜＞←-⇿∈-∍∝∼-⊋⊥⟂⪯⪰⟵-⟿⩽⩾⫫]|\\(?:[lg][et]|[lg]eq(?:slant|q)?|ll|gg|neq?|equiv|[cC]olon(?:eq+|equals)"
    r"|eqq?colon|triangleq|doteq|approx|\w*sim(?:eq)?|cong|asymp|propto|to|gets|mapsto|iff|implies"
    r"|impliedby|\w*arrow|in|ni|not(?:in)?|(?:succ|prec|su[bp]set)\w*|perp|bot|parallel)(?![a-zA-Z])"
)
# The start of a comment that is meant as a `check` block, however it is laid out.
MEANT_AS_BLOCK = (
    r"(?i:(?:step)?check)\b[^\n]{0,200}?(?:\n[^\n]{0,200}?)??:\s*(?:real|positive|size|index|binary"
    r"|integer|interval|vector|matrix|symmetric|spd|psd|simplex|function|density)\b(?! +(?!of|parts"
    r"|rows|columns|where)[a-z])"
)

_DELIMITED = re.compile(
    r"\$\$[^$]*\$\$|\$[^$]*\$|\\[(\[](?:[^\\]|\\[^()\[\]])*+"
    rf"|\\begin\{{(?:{_ENVIRONMENTS})(?:[^\\]|\\(?!end))*+"
)
_CLOSERS = {"{math}`": "`", "$$": "$$", "$`": "`$", "$": "$", r"\(": r"\)", r"\[": r"\]"}
_BLANK_LINE = r"\n[ \t>]*\n"
# A block shows that a formula was left open. So does a sentence, where blank lines are allowed.
_BLOCK = r"\n[ \t>]*(?:```|~~~|#+ |<!--\s*(?i:check))"
_PROSE = rf"{_BLANK_LINE}[ \t>]*(?:[^\W\d_]+,? )?[^\W\d_]{{4}}"


@dataclass(frozen=True)
class Extent:
    """Offsets of a formula's LaTeX, and of the first character after its closing delimiter."""

    start: int
    stop: int
    after: int
    display: bool


def closer(opener: str) -> str:
    return _CLOSERS.get(opener) or opener.replace("begin", "end", 1)


def extent(opening: re.Match[str], limit: int) -> Extent | None:
    """The formula that `OPENER` found, or None if it is not closed before `limit`."""
    text, opener = opening.string, opening[0]
    display = opener not in ("$", "$`", r"\(", "{math}`")
    events = re.compile(
        rf"(?P<close>{re.escape(closer(opener))})"
        rf"|(?P<lost>{re.escape(opener)}|{_BLOCK}|{_PROSE if display else _BLANK_LINE})|\\."
    )
    for event in events.finditer(text, opening.end(), limit):
        if event["lost"]:
            break
        if event["close"]:
            if opener == "$" and _is_price(text, opening.start(), event.start()):
                break
            if opener.startswith(r"\begin"):
                return Extent(opening.start(), event.end(), event.end(), display)
            return Extent(opening.end(), event.start(), event.end(), display)
    return None


def _is_price(text: str, first: int, second: int) -> bool:
    """Whether two dollar signs are those of "$5 or $6", or the second opens as in "$5, so $x$"."""
    body, after = text[first + 1 : second], text[second + 1 : second + 2]
    if body[:1].isdigit() and after.isdigit() and body[-1] in "-–":
        return True
    is_prose = re.match(r"\d|[^\s\\][^\\%]*\s[^\W\d_]{2}", body)
    return bool(is_prose and body[-1] in " \n(" and re.fullmatch(r"[A-Za-z0-9\\(]", after))


def statement_in(text: str) -> re.Match[str] | None:
    """The first formula with a relation sign, in text that is not read."""
    return next((f for f in _DELIMITED.finditer(text) if re.search(RELATION, f[0])), None)


def comment_end(text: str, start: int, limit: int) -> int | None:
    """The offset after the HTML comment that opens at `start`, if it is closed."""
    event = re.compile("-->|<!--").search(text, start + len("<!--"), limit)
    return event.end() if event and event[0] == "-->" else None
