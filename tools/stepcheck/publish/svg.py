"""An SVG file with nothing that could run. Opened by itself, a picture is a page of the site."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from stepcheck.source import Diagnostic, Span

_SVG = "{http://www.w3.org/2000/svg}"
# Animations are left out too, since one can rewrite a link.
_DRAWING = re.compile(
    "svg|g|a|defs|symbol|use|switch|title|desc|style|path|rect|circle|ellipse|line|polyline|polygon"
    "|text|tspan|textPath|image|marker|pattern|clipPath|mask|linearGradient|radialGradient|stop"
    "|filter|fe[A-Z][A-Za-z]+"
)
_OWN_CONTENT = re.compile(r"#|data:image/(png|jpe?g|gif|webp)[;,]")

ElementTree.register_namespace("", _SVG.strip("{}"))
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def without_scripts(file: Path) -> bytes:
    try:
        root = ElementTree.fromstring(file.read_bytes())
        if root.tag != f"{_SVG}svg":
            raise ValueError("it has no <svg> element with the namespace of SVG")
        _clean(root)
        return bytes(ElementTree.tostring(root, encoding="utf-8"))
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        message = f"this picture cannot be printed: {error}"
        raise Diagnostic(Span(file), message, "Save it again as plain SVG.") from error


def _clean(element: Element) -> None:
    element.attrib = {name: value for name, value in element.items() if _is_inert(name, value)}
    element[:] = filter(_draws, element)
    for child in element:
        _clean(child)


def _draws(element: Element) -> bool:
    return element.tag.startswith(_SVG) and bool(_DRAWING.fullmatch(element.tag[len(_SVG) :]))


def _is_inert(attribute: str, value: str) -> bool:
    name = attribute.rpartition("}")[2].lower()
    if name == "href":
        return bool(_OWN_CONTENT.match(value))
    return name != "base" and not name.startswith("on")
