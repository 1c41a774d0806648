"""HTML in which text stays text: a string is escaped unless it is already `Html`."""

import json
import re
from collections.abc import Iterable
from functools import cache
from html import escape

from stepcheck.publish.pandoc import Node, convert, node

_VOID = ("img", "wbr")


class Html(str):
    pass


def join(parts: Iterable[str], separator: str = "") -> Html:
    return Html(separator.join([p if isinstance(p, Html) else escape(p) for p in parts]))


def tag(selector: str, /, *children: str, **attributes: str) -> Html:
    """`tag("a.next", "Next", aria_label="...")`. Empty attributes are left out."""
    opening, closing = _ends(selector)
    for name, value in attributes.items():
        if value:
            opening += f' {name.replace("_", "-")}="{escape(value)}"'
    return Html(f"{opening}>{join(children)}{closing}")


@cache
def _ends(selector: str) -> tuple[str, str]:
    name, _, classes = selector.partition(".")
    written = f' class="{classes.replace(".", " ")}"' if classes else ""
    return f"<{name}{written}", "" if name in _VOID else f"</{name}>"


@cache
def icon(name: str) -> Html:
    return tag("svg.icon", tag("use", href=f"#icon-{name}"), aria_hidden="true")


def address(page: str, anchor: str = "") -> str:
    return f"{page}.html#{anchor}" if anchor else f"{page}.html"


def inline(html: Html) -> list[Node]:
    return [node("RawInline", "html", html)]


def block(*html: Html) -> list[Node]:
    return [node("RawBlock", "html", join(html))]


def around(selector: str, content: list[Node], /, **attributes: str) -> list[Node]:
    """An element round pandoc's blocks."""
    closing = _ends(selector)[1]
    opening = tag(selector, **attributes).removesuffix(closing)
    return [*block(Html(opening)), *content, *block(Html(closing))]


def without_ids(blocks: list[Node]) -> list[Node]:
    """A copy that can stand on the same page. Authors' text is in no raw node, or is escaped."""

    def cleaned(one: Node) -> Node:
        if one.get("t") == "RawInline":
            return node("RawInline", "html", re.sub(r' id="[^"]*"', "", one["c"][1]))
        return one

    return list(json.loads(json.dumps(blocks), object_hook=cleaned))


def rendered(parts: Iterable[list[Node]]) -> list[str]:
    """Each list of blocks as HTML, in one call of pandoc."""
    cut = Html("<!-- next part -->")
    blocks = [each for part in parts for each in (*block(cut), *part)]
    pieces = convert(blocks, "html", "--wrap=none").split(cut)[1:] if blocks else []
    return [piece.strip() for piece in pieces]
