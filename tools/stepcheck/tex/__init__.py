"""LaTeX to a layout tree and back. Nothing here knows what a formula means."""

from stepcheck.tex.macros import Macros, collect_macros
from stepcheck.tex.printer import latex, latex_of
from stepcheck.tex.rows import parse

__all__ = ["Macros", "collect_macros", "latex", "latex_of", "parse"]
