"""Graphs, authors' SVG files, and a translation's words in figures and formulas."""

import re
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from stepcheck.cli import main
from stepcheck.publish.graphs import Graph

SVG = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" {}>{}<circle r="4"/></svg>'


@pytest.mark.parametrize(
    "picture",
    [
        SVG.format("", "<script>alert(1)</script>"),
        SVG.format('onload="alert(1)"', ""),
        SVG.format("", '<g><rect ONCLICK="alert(1)"/></g>'),
        SVG.format("", '<a x:href=" java&#9;script:alert(1)"><text>a</text></a>'),
        SVG.format("", '<a><set attributeName="href" to="javascript:alert(1)"/></a>'),
        SVG.format("", '<foreignObject><iframe srcdoc="alert(1)"/></foreignObject>'),
        SVG.format("", '<h:script xmlns:h="http://www.w3.org/1999/xhtml">alert(1)</h:script>'),
        SVG.format("", '<use href="data:image/svg+xml,alert(1)"/>'),
        '<?xml-stylesheet type="text/xsl" href="alert.xsl"?>' + SVG.format("", ""),
        '<!DOCTYPE svg [<!ENTITY e "<script>alert(1)</script>">]>' + SVG.format("", "&e;"),
    ],
)
def test_nothing_that_runs_reaches_the_site(build, picture):
    (copy,) = build({"a.md": "![A dot](dot.svg)", "dot.svg": picture}).glob("figures/*")
    assert "alert" not in copy.read_text()
    assert ElementTree.parse(copy).find("{*}circle").get("r") == "4"


def test_a_picture_that_is_not_svg_is_reported(build, capsys):
    build({"a.md": "![A dot](dot.svg)", "dot.svg": "<html><script/></html>"}, status=2)
    assert "dot.svg" in capsys.readouterr().err


def test_a_graph_joins_layers_and_nests_plates():
    graph = Graph(Figure())
    for x, y, name in [(0, 0, "a"), (0, 1, "x_{i,j}"), (1, 0, "c"), (1, 1, "d"), (2, 0, "e")]:
        graph.node(name, x, y)
    graph.edges("a, x_{i,j} -> c, d -- e")
    graph.plate("c", "$K$")
    graph.plate("a, c", "$N$")
    assert sum(isinstance(patch, FancyArrowPatch) for patch in graph.axes.patches) == 6
    inner, outer = (p.get_bbox() for p in graph.axes.patches if isinstance(p, FancyBboxPatch))
    assert all(outer.fully_contains(*corner) for corner in inner.corners())
    assert all(graph.axes.viewLim.fully_contains(*corner) for corner in outer.corners())


GRAPH = """![Two nodes](figure:pair)

```python figure
from stepcheck.publish.graphs import Graph

def pair(figure, value):
    graph = Graph(figure)
    graph.node("a", 0, 0)
    graph.factor("f", 1, 0, "factor of $a$")
    graph.edges("a -- f")
```
"""
BOOK = 'title = "N"\npython = true\n[editions.ja]'
CASES = r"""```check
a : real
```

$$f \equiv \begin{cases} a & \text{if } a > 0, \\ 0 & \text{otherwise}. \end{cases}$$

$$a + a = 2a.$$
"""


def test_a_mistyped_node_is_reported_at_its_line(build, capsys):
    build({"book.toml": BOOK, "a.md": GRAPH.replace("a -- f", "a -- g")}, status=2)
    error = capsys.readouterr().err
    assert "a.md:10" in error and "no node `g`" in error


def stamp(folder, original, translation):
    (folder / "book").mkdir()
    for name, text in {"book.toml": BOOK, "a.md": original, "a.ja.md": translation}.items():
        (folder / "book" / name).write_text(text, encoding="utf-8")
    return main(["stamp", str(folder / "book/a.ja.md")])


@pytest.mark.skipif(not find_spec("pylopdf_fonts_jp"), reason="needs the ja extra")
def test_a_translation_gives_the_words_and_the_punctuation(build, tmp_path):
    words = "```words\notherwise => それ以外\nfactor of $a$ => $a$ の因子\n```"
    assert stamp(tmp_path, CASES + GRAPH, f"$$…$$\n\n$$…。$$\n\n![図](figure:pair)\n\n{words}") == 0
    site = build({"book.toml": BOOK}).parent
    english, japanese = ((site / code / "a.html").read_text("utf-8") for code in ("en", "ja"))
    assert "otherwise" in english and "それ以外" not in english
    assert "otherwise" not in japanese and "それ以外" in japanese and "=&gt;" not in japanese
    assert len(re.findall("[>{]。", japanese)) == 1
    english, japanese = (
        next(site.glob(f"{code}/figures/*")).read_text("utf-8") for code in ("en", "ja")
    )
    assert "NotoSerifJP" in japanese and "NotoSerifJP" not in english


@pytest.mark.parametrize("line", ["if => a > 1 のとき", "factor of $a$ => $b$ の因子", "if = もし"])
def test_a_translation_cannot_change_the_maths(tmp_path, capsys, line):
    assert stamp(tmp_path, CASES, f"$$…$$\n\n$$…$$\n\n```words\n{line}\n```") == 2
    assert "a.ja.md:6" in capsys.readouterr().out


@pytest.mark.parametrize(
    "label", [r"\boldsymbol{\Sigma}", r"\mathbf{\Phi}", r"\boldsymbol{\varphi}"]
)
def test_bold_greek_is_bold_in_a_figure(build, label):
    code = f"```python figure\ndef f(figure, value):\n    figure.text(0, 0, r'${label}$')\n```"
    (picture,) = build({"book.toml": BOOK, "a.md": f"![A](figure:f)\n\n{code}"}).glob("figures/*")
    (glyph,) = re.findall('<path id="(.*?)"', picture.read_text("utf-8"))
    assert "Bold" in glyph
