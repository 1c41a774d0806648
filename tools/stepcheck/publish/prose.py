"""Turns markdown-it's tokens into pandoc's tree. Each format fills in the maths and the links."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from stepcheck.publish.model import Equation, Passage, Picture, Target
from stepcheck.publish.pandoc import Node, attributes, node, text

# Each is printed elsewhere than where it stands.
UNPRINTED = ("erratum", "footnote_reference")
ALIGNMENTS = {
    "text-align:left": "AlignLeft",
    "text-align:center": "AlignCenter",
    "text-align:right": "AlignRight",
}


@dataclass(frozen=True)
class Section:
    """What stands under one `##` heading, or before the first."""

    # "problem", "solution", "remarks" or "".
    role: str
    heading: list[Node]
    blocks: list[Node]
    # The first of the blocks, if it is a paragraph of words.
    idea: list[Node] = field(default_factory=list)


class Prose(ABC):
    """The hooks return inlines, except for `figure`. As in pandoc, a display is in a paragraph."""

    @abstractmethod
    def inline_maths(self, equation: Equation) -> list[Node]: ...

    @abstractmethod
    def display_maths(self, equation: Equation) -> list[Node]: ...

    @abstractmethod
    def reference(self, target: Target, content: list[Node]) -> list[Node]: ...

    @abstractmethod
    def image(self, picture: Picture, alt: str) -> list[Node]: ...

    @abstractmethod
    def figure(self, picture: Picture, caption: list[Node], alt: str) -> list[Node]: ...

    def literal(self, content: str, at_start: bool = True) -> list[Node]:
        """An author's words."""
        return text(_curled(content, at_start))

    @abstractmethod
    def heading(self, level: int, content: list[Node]) -> list[Node]: ...

    def footnote(self, content: list[Node]) -> list[Node]:
        return [node("Note", content)]

    def lead_in(self, paragraph: Node) -> list[Node]:
        """A paragraph that must share a page with what follows it."""
        return [paragraph]

    def joiner(self) -> list[Node]:
        """Keeps a formula on one line with the rest of its word, as in `$M$-dimensional`."""
        return []

    def blocks(self, passage: Passage) -> list[Node]:
        walk = _Walk(self, passage)
        return walk.blocks(walk.root.children)

    def sections(self, passage: Passage, leads_on: bool = False) -> Iterator[Section]:
        """`leads_on` keeps a closing paragraph with whatever is printed next."""
        walk = _Walk(self, passage)
        printed = [tree for tree in walk.root.children if tree.type not in UNPRINTED]
        walk.closing = printed[-1:] if leads_on else []
        section = Section("", [], [])
        for tree in printed:
            if tree.type == "heading" and tree.tag == "h2":
                if section.heading or section.blocks:
                    yield section
                section = Section(tree.meta.get("section", ""), walk.inlines(tree.children), [])
            else:
                blocks = walk.block(tree)
                if (
                    not section.blocks
                    and tree.type == "paragraph"
                    and not _alone("math_display", tree)
                    and not _alone("image", tree)
                ):
                    section.idea.extend(blocks)
                section.blocks.extend(blocks)
        if section.heading or section.blocks:
            yield section


class _Walk:
    def __init__(self, prose: Prose, passage: Passage) -> None:
        self.prose, self.passage, self.root = prose, passage, SyntaxTreeNode(passage.tokens)
        has_notes = any(token.type == "footnote_reference_open" for token in passage.tokens)
        trees = self.root.walk() if has_notes else ()
        self.notes = {t.meta["label"]: t for t in trees if t.type == "footnote_reference"}
        self.closing: list[SyntaxTreeNode] = []

    def picture(self, image: SyntaxTreeNode) -> tuple[Picture, str]:
        """With its alternative text."""
        return self.passage.pictures[str(image.attrs["src"])], _plain(image.to_tokens())

    def blocks(self, trees: Sequence[SyntaxTreeNode]) -> list[Node]:
        return [block for tree in trees for block in self.block(tree)]

    def inlines(self, trees: Sequence[SyntaxTreeNode]) -> list[Node]:
        return [inline for tree in trees for inline in self.inline(tree)]

    def block(self, tree: SyntaxTreeNode) -> list[Node]:
        match tree.type:
            case "paragraph":
                return self.paragraph(tree)
            case "heading":
                return self.prose.heading(int(tree.tag[1]), self.inlines(tree.children))
            case "blockquote":
                return [node("BlockQuote", self.blocks(tree.children))]
            case "bullet_list":
                return [node("BulletList", [self.blocks(item.children) for item in tree.children])]
            case "ordered_list":
                style = [int(tree.attrs.get("start", 1)), node("Decimal"), node("Period")]
                items = [self.blocks(item.children) for item in tree.children]
                return [node("OrderedList", style, items)]
            case "fence" | "code_block":
                return [node("CodeBlock", attributes(), tree.content.removesuffix("\n"))]
            case "hr":
                return [node("HorizontalRule")]
            case "table":
                return [self.table(tree)]
            case kind if kind in UNPRINTED:
                return []
        raise NotImplementedError(tree.type)

    def paragraph(self, tree: SyntaxTreeNode) -> list[Node]:
        if image := _alone("image", tree):
            picture, alt = self.picture(image)
            return self.prose.figure(picture, self.inlines(image.children), alt)
        paragraph = node("Plain" if tree.hidden else "Para", self.inlines(tree.children))
        leads = _alone("math_display", tree.next_sibling) and not _alone("math_display", tree)
        return self.prose.lead_in(paragraph) if leads or tree in self.closing else [paragraph]

    def table(self, tree: SyntaxTreeNode) -> Node:
        head, *body = (row for part in tree.children for row in part.children)
        columns = [
            [
                node(ALIGNMENTS.get(str(cell.attrs.get("style")), "AlignLeft")),
                node("ColWidthDefault"),
            ]
            for cell in head.children
        ]
        return node(
            "Table",
            attributes(),
            [None, []],
            columns,
            [attributes(), [self.row(head)]],
            [[attributes(), 0, [], [self.row(row) for row in body]]],
            [attributes(), []],
        )

    def row(self, tree: SyntaxTreeNode) -> list[object]:
        cells = [
            [attributes(), node("AlignDefault"), 1, 1, [node("Plain", self.inlines(cell.children))]]
            for cell in tree.children
        ]
        return [attributes(), cells]

    def inline(self, tree: SyntaxTreeNode) -> list[Node]:
        match tree.type:
            case "inline":
                return self.inlines(tree.children)
            case "text":
                joiner = self.prose.joiner() if _is_suffix(tree) else []
                return joiner + self.prose.literal(tree.content, _starts_line(tree))
            case "softbreak":
                return [node("SoftBreak")]
            case "hardbreak":
                return [node("LineBreak")]
            case "code_inline":
                return [node("Code", attributes(), tree.content)]
            case "em":
                return [node("Emph", self.inlines(tree.children))]
            case "strong":
                return [node("Strong", self.inlines(tree.children))]
            case "math_inline":
                return self.prose.inline_maths(self.passage.equations[tree.meta["formula"]])
            case "math_display":
                return self.prose.display_maths(self.passage.equations[tree.meta["formula"]])
            case "eqref":
                target = self.passage.citations[tree.content]
                return self.prose.reference(target, text(f"({target.number})"))
            case "link":
                return self.link(tree)
            case "image":
                return self.prose.image(*self.picture(tree))
            case "footnote_ref":
                return self.footnote(tree.meta["label"])
        raise NotImplementedError(tree.type)

    def link(self, tree: SyntaxTreeNode) -> list[Node]:
        address, content = str(tree.attrs["href"]), self.inlines(tree.children)
        if address in self.passage.links:
            return self.prose.reference(self.passage.links[address], content)
        return [node("Link", attributes(), content, [address, tree.attrs.get("title", "")])]

    def footnote(self, label: str) -> list[Node]:
        # Printing a note once keeps its anchors unique, and ends a note that cites itself.
        if note := self.notes.pop(label, None):
            return self.prose.footnote(self.blocks(note.children))
        return [node("Superscript", text(label))]


def _alone(kind: str, paragraph: SyntaxTreeNode | None) -> SyntaxTreeNode | None:
    """The image or display that is all of a paragraph, if it is."""
    if paragraph is None or paragraph.type != "paragraph":
        return None
    children = paragraph.children[0].children
    return children[0] if len(children) == 1 and children[0].type == kind else None


def _starts_line(text: SyntaxTreeNode) -> bool:
    before = text.previous_sibling
    return not before or before.type.endswith("break")


def _is_suffix(text: SyntaxTreeNode) -> bool:
    before = text.previous_sibling
    return bool(before and before.type == "math_inline" and re.match("[-–'A-Za-z]", text.content))


def _curled(content: str, at_start: bool) -> str:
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
