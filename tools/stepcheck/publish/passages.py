"""What every format sees in a passage's Markdown: sections, figures, footnotes and quotes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Tree

from stepcheck.publish.model import Passage, Picture


@dataclass(frozen=True)
class Section:
    """What stands under one `##` heading, or before the first."""

    # "problem", "solution" or "".
    role: str = ""
    heading: list[Tree] = field(default_factory=list)
    blocks: list[Tree] = field(default_factory=list)


# Each is printed elsewhere than where it stands.
UNPRINTED = ("erratum", "footnote_reference")


class Reading:
    """One pass over a passage."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.root = Tree(passage.tokens)
        has_notes = any(token.type == "footnote_reference_open" for token in passage.tokens)
        trees = self.root.walk() if has_notes else ()
        self._notes = {t.meta["label"]: t for t in trees if t.type == "footnote_reference"}

    def sections(self) -> list[Section]:
        sections = [Section()]
        for child in self.root.children:
            if child.type == "heading" and child.tag == "h2":
                sections.append(Section(child.meta.get("section", ""), child.children[0].children))
            elif child.type not in UNPRINTED:
                sections[-1].blocks.append(child)
        return [section for section in sections if section.heading or section.blocks]

    def take_note(self, label: str) -> Tree | None:
        """Printing a note once keeps its anchors unique, and ends a note that cites itself."""
        return self._notes.pop(label, None)

    def picture(self, image: Tree) -> tuple[Picture, str]:
        """With its alternative text."""
        return self.passage.pictures[str(image.attrs["src"])], _plain(image.to_tokens())


def alone(kind: str, paragraph: Tree | None) -> Tree | None:
    """The image or display that is all of a paragraph, if it is."""
    if paragraph is None or paragraph.type != "paragraph":
        return None
    children = paragraph.children[0].children
    return children[0] if len(children) == 1 and children[0].type == kind else None


def starts_line(text: Tree) -> bool:
    before = text.previous_sibling
    return not before or before.type.endswith("break")


def curled(content: str, at_start: bool) -> str:
    """Typographic quotes: one opens after a space or a bracket, and closes anywhere else."""
    if "'" not in content and '"' not in content:
        return content
    opening = r"(?<![^\s(\[])['\"]" if at_start else r"(?<=[\s(\[])['\"]"
    opened = re.sub(opening, lambda quote: "“" if quote[0] == '"' else "‘", content)
    return opened.replace('"', "”").replace("'", "’")


def _plain(tokens: Iterable[Token]) -> str:
    """The words alone, with inline maths left as LaTeX."""
    pieces = []
    for token in tokens:
        if token.children:
            pieces.append(_plain(token.children))
        elif token.type in ("text", "code_inline"):
            pieces.append(token.content)
        elif token.type == "math_inline":
            pieces.append(token.content.partition("%")[0])
        elif token.block or token.type in ("softbreak", "hardbreak", "math_display"):
            pieces.append(" ")
    return " ".join("".join(pieces).split())
