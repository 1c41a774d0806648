"""Where a formula begins and ends. The block rule and the inline rule both ask here."""

import re
from dataclasses import dataclass

_ENVIRONMENTS = "align|alignat|aligned|eqnarray|equation|flalign|gather|gathered|multline|split"
OPENER = re.compile(rf"\{{math\}}`|\$\$|\$`|\$|\\\(|\\\[|\\begin\{{(?:{_ENVIRONMENTS})\*?\}}")
# What is left of a formula that was typed in some other way.
STRAY = re.compile(r"\\[)\]]|\\\\[(\[]|\\(?:begin|end)\b|＄")
# Enough of a formula to be sure that one was meant, in a place where none is read.
FORMULA = re.compile(r"\$[^$\n]*\$|\$[^\s$][^$]*\$|\\[(\[]|\\begin\{")
# A sign that makes a formula state something.
RELATION = (
    r"[=<>＝＜＞←-⇿∈-∍∝∼-⊋⊥⟂⪯⪰⟵-⟿⩽⩾⫫]|\\(?:[lg][et]|[lg]eq(?:slant|q)?|ll|gg|neq?|equiv|[cC]olon(?:eq+|equals)"
    r"|eqq?colon|triangleq|doteq|approx|\w*sim(?:eq)?|cong|asymp|propto|to|gets|mapsto|iff|implies"
    r"|impliedby|\w*arrow|in|ni|not(?:in)?|(?:succ|prec|su[bp]set)\w*|perp|bot|parallel)(?![a-zA-Z])"
)

_CLOSERS = {"{math}`": "`", "$$": "$$", "$`": "`$", "$": "$", r"\(": r"\)", r"\[": r"\]"}
_BLANK_LINE = r"\n[ \t>]*\n"
# A display may hold blank lines, but a fence, a heading or a sentence shows that it was left open.
_PROSE = rf"\n[ \t>]*(?:```|~~~|#+ )|{_BLANK_LINE}[ \t>]*(?:[^\W\d_]+,? )?[^\W\d_]{{4}}"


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
        rf"|(?P<lost>{re.escape(opener)}|{_PROSE if display else _BLANK_LINE})|\\."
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
    """Whether two dollar signs are those of "$5 or $6"."""
    digits = text[first + 1].isdigit() and text[second + 1 : second + 2].isdigit()
    return digits and text[second - 1] in " \n-–"


def comment_end(text: str, start: int, limit: int) -> int | None:
    """The offset after the HTML comment that opens at `start`, if it is closed."""
    event = re.compile("-->|<!--").search(text, start + len("<!--"), limit)
    return event.end() if event and event[0] == "-->" else None
