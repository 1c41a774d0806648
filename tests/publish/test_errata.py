"""Errata and remarks, in the three formats."""

import re

import pytest
from pypdf import PdfReader

from stepcheck.cli import main
from stepcheck.manuscript import read_exercise, stamp

DECLARE = "```check\na, b : real\n```\n\n"


def erratum(name, **fields):
    fields = {"id": name, "kind": "text", "seen-in": "print", "why": f"Because {name}."} | fields
    return "\n```erratum\n" + "".join(f"{k}: {v}\n" for k, v in fields.items()) + "```\n"


CHAIN = r"""$$
\begin{aligned}
(a + b)^2 &= (a + b)(b + a) \\
  &= a^2 + 2ab \\
  &\quad + b^2. \tag{2.10}
\end{aligned}
$$
"""
FILES = {
    "book.toml": 'title = "N"\n[editions.ja]',
    "01-sums/1.1.md": DECLARE
    + "$$(a + b)^2 = a^2 + 2ab + b^2 \\tag{2.10}$$\n"
    + erratum("exercise")
    + erratum("late", at="equation 2.11"),
    "02-squares/2.1.md": f"{DECLARE}## Solution\n\n{CHAIN}\n$$a = 1 a \\tag{{2.9}}$$\n\n## Remarks\n\nAn aside.\n"
    + erratum("cross", kind="formula", tag="2.10", wrong="(a + b)^2 = a^2 + b^2")
    + erratum("slip", tag="2.9", minor="true"),
}


def plain(html):
    return re.sub(r"<template>.*?</template>|<[^>]*>", "", html)


def test_the_site_flags_a_corrected_tag_on_every_page_and_lists_slips_only(build):
    site = build(FILES)
    other, home, listed = (
        (site / f"{name}.html").read_text("utf-8") for name in ("1.1", "2.1", "errata")
    )
    for page in (other, home):
        assert page.count('<span class="corrected"><a href="2.1.html#erratum-cross"') == 1
    assert 'id="erratum-cross"' in home and "Because slip" not in home
    assert '<section class="remarks">' in home
    assert re.findall(
        r"Chapter \d|Equation \(.*?\)|Exercise 1.1", plain(listed.partition("<article>")[2])
    ) == [
        "Chapter 1",
        "Exercise 1.1",
        "Chapter 2",
        "Equation (2.9)",
        "Equation (2.10)",
        "Equation (2.11)",
    ]
    assert "Right form(a+b)2=a2+2ab+b2 (2.10)" in plain(listed)


def test_a_chain_with_an_inequality_is_not_shortened(build):
    chain = r"$$\begin{aligned} 2ab &\le a^2 + b^2 \\ &= b^2 + a^2 \tag{1.1} \end{aligned}$$"
    site = build({"1.1.md": DECLARE + chain + erratum("e", tag="1.1")})
    assert "2ab≤a2+b2=b2+a2" in plain((site / "errata.html").read_text("utf-8"))


@pytest.mark.parametrize("format", ["pdf", "tex"])
def test_print_has_the_same_flags_list_and_remarks(build, tmp_path, format):
    build(FILES)
    assert main(["build", format, str(tmp_path / "book"), "--output", str(tmp_path / "out")]) == 0
    file = tmp_path / f"out/manual-en.{format}"
    text = (
        "\n".join(p.extract_text() for p in PdfReader(file).pages)
        if format == "pdf"
        else file.read_text("utf-8")
    )
    assert text.count("see the erratum") == 2 and "An aside" in text
    assert re.findall(r"Because (\w+)", text) == [
        "exercise",
        "late",
        "cross",
        "exercise",
        "slip",
        "cross",
        "late",
    ]
    site = build({"book.toml": FILES["book.toml"]})
    linked = 'href="manual-en.pdf"' in (site / "1.1.html").read_text("utf-8")
    assert linked == (site / "manual-en.pdf").exists() == (format == "pdf")


def test_a_translation_words_an_erratum(build, tmp_path):
    build(FILES)
    page = tmp_path / "book/01-sums/1.1.ja.md"
    page.write_text(
        "$$…$$\n\n```erratum\nid: late\nseen-in: 初刷\nwhy: 符号が違う。\n```\n", "utf-8"
    )
    assert stamp(page, read_exercise(page.with_name("1.1.md"))).state == "current"
    listed = (build({"book.toml": FILES["book.toml"]}).parent / "ja/errata.html").read_text("utf-8")
    assert "初刷" in listed and "符号が違う" in listed and "Because late" not in listed


@pytest.mark.parametrize("field", [{"at": "4.110"}, {"at": "equation"}, {"minor": "quite"}])
def test_a_bad_field_is_refused_at_its_line(check, field):
    result = check(erratum("e", **field))
    assert result.status == 2 and result.failures[0]["line"] == 7


@pytest.mark.parametrize(
    "chain, wrong, right",
    [
        ("a + a = a 2 = 2a", "a + a = 3a", "a+a=2a"),
        (r"a + a = a 2 = 2a, \quad a > 0", "a + a = 3a", "a+a=2a,a&gt;0"),
        (r"c &\equiv a + a \\ &= a 2 \\ &= 2a", "c = 3a", "c=2a"),
        (r"2ab &\le a^2 + b^2 \\ &= b^2 + a^2", r"2ab \le b^2", "2ab≤b2+a2"),
        (r"a &\le a + b^2 \\ &< a + b^2 + 1", "a < b", "a&lt;a+b2+1"),
        (r"a - 1 &< a \\ &= 1a \\ &= 2a - a", "a = 2a", "a=2a−a"),
        (r"a &< a + 2 \\ &> a + 1", "a > a + 1", "a&lt;a+2&gt;a+1"),
        ("a < a + 1 < a + 2", "a < a + 3 < a + 2", "a&lt;a+1&lt;a+2"),
        (r"|a| &= a \quad \text{for } a > 0 \\ &= 1a", "|a| = 2a", "|a|=afora&gt;0=1a"),
    ],
)
def test_the_right_form_is_as_much_of_a_chain_as_answers_the_wrong_one(build, chain, wrong, right):
    display = rf"$$\begin{{aligned}} {chain} \tag{{1.1}} \end{{aligned}}$$"
    page = DECLARE + display + erratum("e", kind="formula", tag="1.1", wrong=wrong)
    site = build({"1.1.md": page}, "--draft")
    assert f"Rightform{right}(1.1)" in re.sub(
        r"\s", "", plain((site / "errata.html").read_text("utf-8"))
    )
