"""What a reader does, on a small book."""

import pytest
from playwright.sync_api import expect

from stepcheck.manuscript import read_exercise, stamp

WIDE = " + ".join(["a"] * 40)
BOOK = {
    "book.toml": 'title = "Algebra"\n[editions.ja]\ntitle = "代数"',
    "preface.md": r"Prose stays prose: \$\$x\$\$, <b>bold</b>.",
    "01-squares/1.1.md": rf"""---
title: A square
---
```check
a : real
b : interval(2, 7)
```

## Problem

Show that $$(a + b)^2 = a^2 + 2ab + b^2. \tag{{1.5}} % goal$$

## Solution

Multiply out the binomial:

$$
\begin{{aligned}}
(a + b)^2 &= a^2 + ab + ba + b^2 \\
  &= a^2 + 2ab + b^2. % proves 1.5
\end{{aligned}}
$$

If $a = 3 % assume; #three$ then $a^2 = 9 % from three; #nine$, $a^4 = 81 % from nine$
and $b \ge 2 % skip: too hard$.

$$
{WIDE} = 40 a \tag{{1.60}}
$$

$$
b \le 7 % skip: {"a reason that is much longer than a line " * 3}
$$
""",
    "01-squares/1.1.ja.md": "---\ntitle: 平方\n---\n## 問題\n\n$$…$$\n\n## 解答\n\n"
    "二項式を展開する。\n\n$$…$$\n\n$$…$$\n\n$$…$$\n",
    "01-squares/1.2.md": "---\ntitle: Its use\n---\n"
    rf"By \eqref{{1.5}} and \eqref{{1.60}}, $\sqrt{{{WIDE}}}$ and ${WIDE}$ are long.",
}


@pytest.fixture(scope="module")
def site(tmp_path_factory, publish):
    root = tmp_path_factory.mktemp("book")
    (root / "01-squares").mkdir()
    for name, text in BOOK.items():
        (root / name).write_text(text, encoding="utf-8")
    original = read_exercise(root / "01-squares/1.1.md")
    assert stamp(root / "01-squares/1.1.ja.md", original).state == "current"
    return publish(root)


def test_the_contents_the_sidebar_and_the_arrows_lead_from_page_to_page(reader, site):
    page = reader.open(site / "en/index.html")
    page.get_by_role("main").get_by_role("link", name="A square").click()
    reader.arrive(site / "en/1.1.html")
    expect(page.locator("#sidebar [aria-current]")).to_have_text("1.1 A square")
    page.get_by_role("link", name="Next").click()
    reader.arrive(site / "en/1.2.html").keyboard.press("ArrowLeft")
    reader.arrive(site / "en/1.1.html").locator(".used_by a").click()
    reader.arrive(site / "en/1.2.html").locator(".uses a").click()
    reader.arrive(site / "en/1.1.html").locator("#sidebar").get_by_text("Preface").click()
    expect(reader.arrive(site / "en/preface.html").locator(".text")).to_have_text(
        "Prose stays prose: $$x$$, <b>bold</b>."
    )


def test_the_solution_is_hidden_until_it_is_asked_for(reader, site):
    page = reader.open(site / "en/1.1.html")
    solution = page.locator(".solution").get_by_text("Multiply out")
    expect(page.get_by_text("Show that")).to_be_visible()
    expect(solution).to_be_hidden()
    page.locator(".solution summary").press("Enter")
    expect(solution).to_be_visible()
    reader.open(site / "en/1.2.html")
    reader.open(site / "en/1.1.html")
    expect(solution).to_be_hidden()
    page.get_by_label("Always show solutions").check()
    page.reload()
    expect(solution).to_be_visible()


def test_a_citation_shows_its_equation_and_leads_into_a_folded_solution(reader, site):
    page = reader.open(site / "en/1.2.html")
    note = page.locator("#note")
    page.get_by_role("link", name="(1.5)").hover()
    expect(note.locator("math")).to_have_text("(a+b)2=a2+2ab+b2.")
    page.get_by_role("heading").hover()
    expect(note).to_be_hidden()
    page.get_by_role("link", name="(1.60)").focus()
    expect(note).to_contain_text("=40a")
    page.keyboard.press("Enter")
    reader.arrive(site / "en/1.1.html", "#eq-1.60")
    expect(page.get_by_role("link", name="(1.60)")).to_be_in_viewport()


def test_a_mark_opens_what_was_checked(reader, site):
    page = reader.open(site / "en/1.1.html", "#eq-1.60")
    note, derived, given = page.locator("#note"), ".margin .mark", ".formula .mark"
    page.locator(derived).nth(1).click()
    expect(note).to_contain_text("This delivers the goal (1.5).")
    expect(note).to_contain_text("symbolically")
    expect(note.locator(".ranges")).to_contain_text("7")
    page.locator(given).first.press("Enter")
    expect(note.locator(".given dd")).to_have_text("a=3")
    expect(note.locator(".ranges")).to_have_count(0)
    page.keyboard.press("Escape")
    expect(note).to_be_hidden()
    expect(page.locator(given).first).to_be_focused()
    page.locator(given).nth(1).click()
    expect(note.locator(".given dd")).to_have_text("a=3")
    page.get_by_role("button", name="not checked").first.press("Enter")
    expect(note).to_contain_text("too hard")
    expect(note).not_to_contain_text("symbolically")


@pytest.mark.parametrize(
    ("language", "query", "file", "anchor"),
    [
        ("en", "BINOMIAL", "1.1", ""),
        ("en", "exercise 1.2", "1.2", ""),
        ("en", "(1.60)", "1.1", "#eq-1.60"),
        ("ja", "展開", "1.1", ""),
        ("ja", "演習１．２", "1.2", ""),
        ("ja", "式1.5", "1.1", "#eq-1.5"),
    ],
)
def test_search_finds_words_exercises_and_equations(reader, site, language, query, file, anchor):
    page = reader.open(site / language / "index.html")
    page.keyboard.press("/")
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    assert reader.arrive(site / language / f"{file}.html", anchor).url.endswith(anchor or "html")


def test_search_says_when_nothing_is_found(reader, site):
    page = reader.open(site / "en/index.html")
    page.get_by_role("button", name="Search").click()
    page.get_by_role("searchbox").fill("binomial")
    expect(page.locator("#search mark")).to_have_text("binomial")
    page.get_by_role("searchbox").fill("binomial zebra")
    expect(page.get_by_text("Nothing found.")).to_be_visible()


def test_the_language_switch_leads_to_the_same_place_in_the_twin(reader, site):
    page = reader.open(site / "en/1.1.html", "#eq-1.60")
    page.get_by_role("link", name="日本語").click()
    reader.arrive(site / "ja/1.1.html", "#eq-1.60")
    expect(page.locator("h1:lang(ja)")).to_have_text("平方")
    expect(page.locator(".notice")).to_have_count(0)
    page.get_by_role("link", name="次へ").click()
    expect(reader.arrive(site / "ja/1.2.html").locator(".notice")).to_be_visible()
    expect(page.locator(".text:lang(en)")).to_contain_text("are long")
    page.get_by_role("link", name="English").click()
    expect(reader.arrive(site / "en/1.2.html").locator(".notice")).to_have_count(0)


def test_the_theme_follows_the_system_until_it_is_chosen(reader, site):
    reader.page.emulate_media(color_scheme="dark")
    page = reader.open(site / "en/index.html")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 25, 28)")
    page.get_by_role("button", name="Light or dark").click()
    reader.open(site / "en/1.1.html")
    expect(page.locator("body")).to_have_css("background-color", "rgb(253, 252, 249)")


def test_on_a_phone_a_wide_display_scrolls_clear_of_its_number(reader, site):
    reader.page.set_viewport_size({"width": 360, "height": 640})
    page = reader.open(site / "en/1.1.html", "#eq-1.60")
    cells = page.locator(".display:has([id='eq-1.60']) .cells")
    box, number = cells.bounding_box(), page.get_by_role("link", name="(1.60)").bounding_box()
    assert cells.evaluate("(cells) => cells.scrollWidth") > 360
    assert box["x"] + box["width"] <= number["x"] <= 360 - number["width"]
    assert [fault for fault in reader.faults() if "clipped at 1280px" not in fault] == []
    page.set_viewport_size({"width": 360, "height": 640})
    expect(page.locator("#sidebar")).to_be_hidden()
    page.get_by_role("button", name="Contents").click()
    page.locator("#sidebar").get_by_text("Its use").click()
    reader.arrive(site / "en/1.2.html")
    assert [fault for fault in reader.faults() if "clipped at 1280px" not in fault] == []


def test_a_clipped_formula_and_a_wide_page_would_be_noticed(reader, site):
    page = reader.open(site / "en/1.1.html")
    page.add_style_tag(content=".cells { overflow: hidden } h1 { width: 500px }")
    faults = " ".join(reader.faults())
    assert "clipped at 360px" in faults and "sideways scroll at 360px" in faults
