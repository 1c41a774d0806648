"""A student at work on a long solution: keeping the place, hints, errata, printing and search."""

from io import BytesIO

import pytest
from marionette_driver import By, Wait
from playwright.sync_api import expect
from pypdf import PdfReader

from stepcheck.manuscript import read_exercise, stamp

WIDE = " + ".join(["a"] * 40)
ROWS = r"$$\begin{aligned} 3a &= a + 2a \\ &= a + a + a \\ &= 2a + a \end{aligned}$$"
STEPS = 20
BOOK = {
    "book.toml": 'title = "Algebra"\n[chapters]\n01-squares = "Squares and Their Uses"\n'
    '[editions.ja]\nchapters = { 01-squares = "線形識別モデル" }',
    "01-squares/1.1.md": rf"""---
title: A square
---
```check
a : real
```

## Problem

Show that $$2a = a + a. \tag{{1.2}} % goal$$

## Solution

The idea is regularisation of the neighbours, as in $a = 1 a % #unit$ or \eqref{{unit}}.

$$2a = a + a \tag{{1.7}} % proves 1.2$$

{"".join(f"Step {n} follows.{chr(10) * 2}{ROWS}{chr(10) * 2}" for n in range(STEPS))}
At last, see \eqref{{1.7}} and [the next](1.2.md).

## Remarks

Nobody asked for the Kullback–Leibler divergence.

```erratum
id: lost
kind: formula
seen-in: print
tag: 1.2
wrong: 2a = a
why: The secret term is lost.
```
""",
    "01-squares/1.1.ja.md": "---\ntitle: 平方\n---\n## 問題\n\n$$…$$\n\n## 解答\n\n着想。\n\n$$…$$\n\n"
    + ("長い説明がここに続く。" * 12 + "\n\n$$…$$\n\n") * STEPS
    + "## 補足\n\n"
    + "長い説明がここに続く。" * 6
    + "正則化である。\n",
    "01-squares/1.2.md": "---\ntitle: Hidden Markov models\n---\n"
    + rf"""```check
a : real
```

$${WIDE} = 40 a$$

| Name | Value | More |
|---|---|---|
| root | $\sqrt{{{WIDE}}}$ | last |
""",
    "01-squares/1.3.md": "Exercise 1.2 and equation (1.2) come first, again 1.2.",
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


@pytest.fixture
def far_down(reader, site):
    """A page that was entered at an equation, and then read to its end."""
    page = reader.open(site / "en/1.1.html", "#eq-1.2")
    page.locator(".solution summary").click()
    page.get_by_text("At last").scroll_into_view_if_needed()
    return page


@pytest.mark.parametrize("link", ["the next", "(1.7)"])
def test_back_returns_to_the_place_that_was_left(far_down, link):
    address = far_down.url
    far_down.get_by_text("At last").get_by_role("link", name=link).click()
    far_down.wait_for_url(lambda url: url != address)
    expect(far_down.get_by_text("At last")).not_to_be_in_viewport()
    far_down.go_back()
    expect(far_down.get_by_text("At last")).to_be_in_viewport()


def test_a_reload_keeps_the_place(far_down):
    far_down.reload()
    expect(far_down.get_by_text("At last")).to_be_in_viewport()


def test_a_change_of_language_keeps_the_place(reader, site, far_down):
    far_down.locator(".solution .display").nth(10).evaluate("(one) => one.scrollIntoView()")
    far_down.get_by_role("link", name="日本語").dispatch_event("click")  # `click` would scroll.
    reader.arrive(site / "ja/1.1.html", "#eq-1.2")
    expect(far_down.locator(".solution .display").nth(10)).to_be_in_viewport()


def test_a_hint_opens_alone_and_an_erratum_stays_folded_until_its_flag_is_followed(reader, site):
    page = reader.open(site / "en/1.1.html")
    shown = page.locator("article")
    expect(shown).not_to_contain_text("The idea", use_inner_text=True)
    page.locator(".hint summary").click()
    expect(shown).to_contain_text("The idea", use_inner_text=True)
    for answer in ("Step 0", "secret term", "Nobody asked"):
        expect(page.get_by_text(answer)).to_be_hidden()
    page.locator(".problem").get_by_role("link", name="corrected").click()
    expect(page.get_by_text("secret term")).to_be_in_viewport()
    assert reader.faults() == []


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_printing_leaves_out_a_folded_solution_and_splits_no_display(reader, site, paper):
    def printed():
        return [one.extract_text() for one in PdfReader(BytesIO(page.pdf(format=paper))).pages]

    page = reader.open(site / "en/1.1.html")
    (problem,) = printed()
    assert "Show that" in problem and "idea" not in problem and "secret" not in problem
    page.locator(".solution summary").click()
    # Besides the displays of three rows, only the first and last pages have formulas.
    signs = [text.count("=") for text in printed()[1:-1]]
    assert signs and all(count and count % 3 == 0 for count in signs)


@pytest.mark.parametrize("scroller", [".cells", "table"])
@pytest.mark.parametrize("how", ["click", "hover"])
def test_an_arrow_key_scrolls_what_is_too_wide(reader, site, scroller, how):
    page = reader.open(site / "en/1.2.html")
    getattr(page.locator(scroller), how)()
    if how == "click":
        page.get_by_role("heading", level=1).hover()
    page.keyboard.press("ArrowRight")
    page.wait_for_function(f"document.querySelector('{scroller}').scrollLeft > 0")
    assert page.url.endswith("1.2.html")


def test_a_table_scrolls_as_a_whole_and_shows_that_it_does(reader, site):
    page = reader.open(site / "en/1.2.html")
    assert [fault for fault in reader.faults() if not fault.endswith("=40a")] == []
    cell, formula = (page.locator(one).bounding_box() for one in ("td:has(math)", "td math"))
    assert cell["width"] >= formula["width"] > 720


def test_a_tap_outside_the_menu_only_closes_it(reader, site):
    reader.page.set_viewport_size({"width": 390, "height": 800})
    page = reader.open(site / "en/1.3.html")
    link = page.locator("a[rel=next]").bounding_box()
    beneath = link["x"] + link["width"] - 3, link["y"] + link["height"] / 2
    page.get_by_role("button", name="Contents").tap()
    page.touchscreen.tap(*beneath)
    expect(page.locator("#sidebar")).to_be_hidden()
    page.wait_for_timeout(300)
    assert page.url.endswith("1.3.html")
    page.touchscreen.tap(*beneath)
    reader.arrive(site / "en/errata.html")


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    return page.locator("#search a").first


@pytest.mark.parametrize(
    ("language", "found"),
    [
        (
            "en",
            {
                "erratum 1.2": "errata.html#erratum-lost",
                "1.2": "1.2.html",
                "Eq. (1.2)": "1.1.html#eq-1.2",
                "ex. 1.2": "1.2.html",
                "(1.2)": "1.1.html#eq-1.2",
                "squares and their uses": "index.html#chapter-1",
                "regularized": "1.1.html",
                "chapter 1": "index.html#chapter-1",
                "KL divergence": "1.1.html",
                "HMM": "1.2.html",
                "neighbor": "1.1.html",
            },
        ),
        (
            "ja",
            {
                "演習問題1.2": "1.2.html",
                "式(1.2)": "1.1.html#eq-1.2",
                "線形識別モデル": "index.html#chapter-1",
                "式（１．２）の正誤": "errata.html#erratum-lost",
                "第1章": "index.html#chapter-1",
            },
        ),
    ],
)
def test_search_puts_what_was_named_first(reader, site, language, found):
    page = reader.open(site / language / "index.html")
    page.keyboard.press("/")
    for query, href in found.items():
        expect(search(page, query), query).to_have_attribute("href", href)


def test_on_a_phone_a_snippet_shows_its_match(reader, site):
    reader.page.set_viewport_size({"width": 320, "height": 640})
    page = reader.open(site / "ja/index.html")
    page.keyboard.press("/")
    expect(search(page, "正則化").locator("mark")).to_be_in_viewport(ratio=0.9)


def test_the_core_of_reading_works_in_firefox(firefox, site):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def until(condition):
        Wait(firefox, timeout=20).until(
            lambda _: firefox.execute_script(f"return {condition}"), message=condition
        )

    def in_view(selector):
        box = f"document.querySelector('{selector}')?.getBoundingClientRect()"
        until(f"{box}.top > 0 && {box}.top < innerHeight")

    firefox.navigate((site / "en/1.1.html").as_uri())
    until("[...document.fonts].some((font) => font.status === 'loaded')")
    assert "The idea" not in find("article").get_property("innerText")
    find(".hint summary").click()
    assert "The idea" in find("article").get_property("innerText")
    find(".solution summary").click()
    find(".margin .mark").click()
    assert "This delivers the goal (1.2)" in find("#note").text
    onward = '.solution a[href="1.2.html"]'
    for link in (onward, '.solution a.cites[href$="eq-1.7"]'):
        address = firefox.get_url()
        find(link).click()
        until(f"location.href !== '{address}'")
        firefox.go_back()
        in_view(onward)
    firefox.execute_script("document.body.id = 'old'; location.reload()")
    until("document.body?.id === '' && document.readyState === 'complete'")
    in_view(onward)
    find("#open-search").click()
    find("#search input").send_keys("erratum 1.2")
    until("document.querySelector('#search a')?.hash === '#erratum-lost'")
    find("#search a").click()
    in_view("#erratum-lost math")
