"""A passage as HTML."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from markdown_it.tree import SyntaxTreeNode as Tree

from stepcheck.publish.model import Page, Passage, Target
from stepcheck.publish.passages import UNPRINTED, Reading, alone, curled, starts_line
from stepcheck.publish.site.formulas import Formulas, preview
from stepcheck.publish.site.markup import Html, address, join, tag


@dataclass(frozen=True)
class Links:
    """Leads to the pages that are printed. What names any other stays plain text."""

    pages: Mapping[str, Page]

    def to(self, target: Target, content: str) -> Html:
        if target.page not in self.pages:
            return join([content])
        title, href = self.pages[target.page].label, address(target.page, target.anchor)
        if not target.equation:
            return tag("a", content, href=href, title=title)
        shown = tag("template", preview(target.equation), tag("p.source", title))
        return join([tag("a.cites", content, href=href), shown])

    def citation(self, target: Target) -> Html:
        return self.to(target, f"({target.number})")


class Text(Reading):
    def __init__(
        self, passage: Passage, formulas: Formulas, links: Links, serials: Iterator[int], scope: str
    ) -> None:
        """`serials` numbers the footnotes, and `scope` keeps their anchors apart from others'."""
        super().__init__(passage)
        self._formulas, self._links, self._serials, self._scope = formulas, links, serials, scope
        self._cited: list[tuple[str, Tree]] = []

    def html(self, trees: Iterable[Tree]) -> Html:
        return join(map(self._element, trees))

    def footnotes(self) -> Html:
        """Those cited since the last call."""
        notes = []
        while self._cited:
            number, note = self._cited.pop(0)
            back = tag("a", number, href=f"#cites-{self._scope}{number}")
            content = tag("div", self.html(note.children))
            notes.append(tag("aside.footnote", back, content, id=f"note-{self._scope}{number}"))
        return join(notes)

    def _element(self, tree: Tree) -> str:
        match kind := tree.type:
            case "text":
                return curled(tree.content, starts_line(tree))
            case "softbreak":
                return " "
            case "math_inline":
                return self._formulas.inline(self.passage.equations[tree.meta["formula"]])
            case "math_display":
                return self._formulas.display(self.passage.equations[tree.meta["formula"]])
            case "eqref":
                return self._links.citation(self.passage.citations[tree.content])
            case "link" if target := self.passage.links.get(str(tree.attrs["href"])):
                return self._links.to(target, self.html(tree.children))
            case "image":
                picture, alt = self.picture(tree)
                return tag("img" + ".drawn" * picture.drawn, src=f"figures/{picture.name}", alt=alt)
            case "paragraph" if image := alone("image", tree):
                caption = tag("figcaption", self.html(image.children))
                return tag("figure", self._element(image), caption)
            case "code_inline":
                return tag("code", tree.content)
            case "fence" | "code_block":
                return tag("pre", tag("code", tree.content.removesuffix("\n")))
            case "footnote_ref":
                return self._footnote(tree.meta["label"])
        if kind in UNPRINTED:
            return ""
        content = self.html(tree.children)
        if kind == "inline" or tree.hidden:
            return content
        return tag(tree.tag, content, **{name: str(value) for name, value in tree.attrs.items()})

    def _footnote(self, label: str) -> Html:
        if not (note := self.take_note(label)):
            return tag("sup", label)
        number = str(next(self._serials))
        self._cited.append((number, note))
        anchor = self._scope + number
        return tag("sup", tag("a", number, href=f"#note-{anchor}", id=f"cites-{anchor}"))
