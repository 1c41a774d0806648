"""HTML in which text stays text: a string is escaped unless it is already `Html`."""

from collections.abc import Iterable
from html import escape

from stepcheck.publish.pandoc import Node, node

_VOID = ("img", "input", "wbr")


class Html(str):
    pass


def join(parts: Iterable[str], separator: str = "") -> Html:
    return Html(separator.join(p if isinstance(p, Html) else escape(p) for p in parts))


def tag(selector: str, /, *children: str, **attributes: str) -> Html:
    """`tag("a.next", "Next", aria_label="...")`. Empty attributes are left out."""
    name, *classes = selector.split(".")
    values = {"class": " ".join(classes).strip(), **attributes}
    written = "".join(f' {k.replace("_", "-")}="{escape(v)}"' for k, v in values.items() if v)
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{join(children)}</{name}>"))


def icon(name: str) -> Html:
    return tag("svg.icon", tag("use", href=f"#icon-{name}"), aria_hidden="true")


def inline(html: Html) -> list[Node]:
    return [node("RawInline", "html", html)]


def block(*html: Html) -> list[Node]:
    return [node("RawBlock", "html", join(html))]


def around(selector: str, content: list[Node], /, **attributes: str) -> list[Node]:
    """An element round pandoc's blocks."""
    opening, closing = tag(selector, **attributes).split("><")
    return [*block(Html(opening + ">")), *content, *block(Html("<" + closing))]
