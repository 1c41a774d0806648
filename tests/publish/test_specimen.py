"""Every command in the table prints, and formulas that differ in meaning differ in print."""

import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
import typst

from stepcheck.publish.site.mathml import mathml
from stepcheck.publish.typst_math import typst_math
from stepcheck.source import Excerpt
from stepcheck.tex import latex, parse, table
from stepcheck.tex.tree import Kind

STRUCTURES = r"""
    x^2  x_2  x2  x^{2y}  x^2y  x'  x''  x'_n  {x_n}^2  x_n^2  x_{n^2}  {}^2x  x^*  x^\star
    A^T  A^{\mathrm T}  A^{\mathsf T}  A^\top  A^\dagger  A^{-1}  A^{-T}  \mathbf{0}  0  0.5  05
    \bm{\mathsf t}  \mathsf{t}  \mathbf{t}  \bm{\mathcal A}  \operatorname{Tr}A  TrA
    \frac{a}{b}  \frac{b}{a}  \tfrac{a}{b}  x^{\dfrac{a}{b}}  \binom{a}{b}  \sqrt{x}y  \sqrt{xy}
    \sqrt[3]{x}y  \|x\|^2  \|x^2\|  |x|^2  (\frac{a}{b})^2  \left(\frac{a}{b}\right)^2
    \left[\frac{a}{b}\right]^2  \left.\frac{a}{b}\right|_0  \left(\frac{a}{b}\middle|c\right)
    (x)  \big(x\big)  \Big(x\Big)  \bigg(x\bigg)  \Bigg(x\Bigg)  \widehat{xy}  \widehat{x}y
    \sum_n^N  \sum_N^n  \sum_{\substack{i\\j}}  \int_0^1  \lim_{x\to0}  \boxed{x}
    \underbrace{x}_{n}  \overbrace{x}^{n}  \overset{n}{=}  \underset{n}{=}
    \text{if}  \text{\#\$\%\&\_\{\}@*"<>}  \begin{matrix}a&c\\b&d\end{matrix}
"""
LETTERS = [text for text, symbol in table.SYMBOLS.items() if symbol.kind is Kind.LETTER]
# These two pairs are bars that only say on which side they stand.
SAME_BARS = (r"\lvert", r"\rvert", r"\lVert", r"\rVert")
SPECIMEN = [
    *(f"a {text} b" for text in table.SYMBOLS if text not in SAME_BARS),
    r"\lvert -x \rvert \lVert -x \rVert",
    *(rf"\boldsymbol{{{letter}}}" for letter in LETTERS),
    *(f"{font}{{R}}_1" for font in table.FONTS if font != r"\operatorname"),
    *(f"{accent}{{{body}}}" for accent in table.ACCENTS for body in ("M", r"\mathbf{M}")),
    *(rf"\begin{{{name}}} a & b \\ c & d \end{{{name}}}" for name in table.TABLES),
    *(formula for line in STRUCTURES.strip().splitlines() for formula in line.strip().split("  ")),
]


def items(text):
    return parse(Excerpt(text, Path("specimen.md"))).rows[0].cells[0]


def look_alikes(pictures):
    formulas = defaultdict(list)
    for formula, picture in zip(SPECIMEN, pictures, strict=True):
        formulas[picture].append(formula)
    return [alike for alike in formulas.values() if len(alike) > 1]


def typeset(formulas, **options):
    pages = "#pagebreak()".join(f"$ {typst_math(items(formula))} $" for formula in formulas)
    source = "#set page(width:4cm,height:2cm,margin:1mm)\n#set document(date:auto)\n" + pages
    output, warnings = typst.compile_with_warnings(
        source.encode(), ignore_system_fonts=True, **options
    )
    assert not warnings
    return output


def test_no_class_of_the_site_can_style_maths():
    assert [formula for formula in SPECIMEN if "class=" in mathml(items(formula))] == []


def test_typst_has_every_glyph():
    assert typeset(SPECIMEN, pdf_standards="a-2b").startswith(b"%PDF")
    with pytest.raises(typst.TypstError, match="could not be displayed"):
        typeset([r"\text{場}"], pdf_standards="a-2b")


def test_typst_prints_different_formulas_differently():
    assert look_alikes(typeset(SPECIMEN, format="png", ppi=100)) == []


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftoppm"])), reason="needs TeX")
def test_latex_prints_different_formulas_differently(tmp_path):
    pages = "\\newpage\n".join(rf"\[ {latex(items(formula))} \]" for formula in SPECIMEN)
    (tmp_path / "specimen.tex").write_text(
        r"\documentclass{article} \usepackage{amsmath,amssymb,bm} \pagestyle{empty}"
        r"\usepackage[paperwidth=4cm,paperheight=3cm,margin=1mm]{geometry} \tracinglostchars=3"
        rf"\begin{{document}} {pages} \end{{document}}",
        encoding="utf-8",
    )
    for command in (
        ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "specimen.tex"],
        ["pdftoppm", "-gray", "-r", "150", "specimen.pdf", "page"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    assert look_alikes(page.read_bytes() for page in sorted(tmp_path.glob("page-*"))) == []
