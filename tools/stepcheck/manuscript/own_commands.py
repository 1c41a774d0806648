"""What the commands and environments that a LaTeX file defines would print, without running TeX."""

import re
from dataclasses import dataclass, field

from stepcheck.manuscript.definitions import commands_in
from stepcheck.manuscript.delimiters import RELATION

DISPLAYS = re.compile(r"(?:align|alignat|eqnarray|equation|flalign|gather|multline)\*?")
# Only what these hold goes to the reader of formulas, which does not know their names.
WRAPPERS = re.compile(r"math|displaymath|dmath\*?")
UNREAD = re.compile(r"(?:IEEEeqnarray|empheq|(?:sub)?numcases|xx?alignat|dgroup|darray)\*?")

_INLINE = r"(?:\$|\\ensuremath|\\boxed)[^$]*"
_EFFECTS = {
    "input": re.compile(
        r"\\(?:input|include|subfile(?:include)?|(?:sub)?import|InputIfFileExists)(?![A-Za-z])"
    ),
    "formula": re.compile(
        rf"(?<!\\)\\[\[(]|\\(?:{DISPLAYS.pattern})\b|\$\$"
        rf"|\\begin\{{(?:{DISPLAYS.pattern}|{WRAPPERS.pattern}|{UNREAD.pattern})\}}"
        r"|\A[{\s]*\$+[}\s]*\Z"
    ),
    # Its arguments are set as maths.
    "arguments": re.compile(rf"{_INLINE}#\d"),
}


@dataclass
class OwnCommands:
    _effects: dict[str, set[str]] = field(default_factory=dict)
    _with_relation: set[str] = field(default_factory=set)
    _callers: dict[str, set[str]] = field(default_factory=dict)

    def define(self, name: str, body: str) -> None:
        called = commands_in(body).union(re.findall(r"\\begin\s*\{([^{}]*)\}", body))
        effects = {effect for effect, pattern in _EFFECTS.items() if pattern.search(body)}
        for other in called:
            self._callers.setdefault(other, set()).add(name)
            effects |= self.effects(other)
        if self.has_relation(body):
            self._with_relation.add(name)
            is_inline = any(map(self.has_relation, re.findall(_INLINE, body)))
            if is_inline or "arguments" in effects:
                effects.add("formula")
        # A command may be defined after those that call it.
        pending = [name]
        while pending:
            if not effects <= (known := self._effects.setdefault(one := pending.pop(), set())):
                known |= effects
                pending += self._callers.get(one, ())

    def has_relation(self, text: str) -> bool:
        return bool(re.search(RELATION, text) or commands_in(text) & self._with_relation)

    def effects(self, name: str) -> set[str]:
        return self._effects.get(name, set())
