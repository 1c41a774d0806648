"""`stepcheck build html`, as far as it can be seen without a browser."""

import shutil
from html import unescape
from html.parser import HTMLParser

import pytest

from stepcheck.manuscript.markdown import tokenize
from stepcheck.publish.site import frame, rendered_pages

ODD = r"# < > & \ @ _ * $ ${lang} <!-- next part --> </title><script>"
TRUE = "```check\na : real\n```\n\nTwice is $a + a = 2a$.\n"


class Document(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.elements = path.read_text(encoding="utf-8"), []
        self.feed(self.source)

    def handle_starttag(self, name, attributes):
        self.elements.append((name, dict(attributes)))

    def values(self, *keys):
        return [found[key] for _, found in self.elements for key in keys if key in found]


def contents(site):
    return {path: path.read_bytes() for path in site.rglob("*") if path.is_file()}


def test_titles_and_prose_come_out_as_typed(build):
    prose = "".join("\\" + c if not c.isalnum() and c != " " else c for c in ODD)
    page = f"---\ntitle: '{ODD}'\n---\n{TRUE}\n{prose}"
    site = build({"book.toml": f"title = '{ODD}'", "1.1.md": page})
    document = Document(site / "1.1.html")
    for place in ("<title>1.1 {0} · {0}</title>", "<h1>{0}</h1>", "<p>{0}</p>"):
        assert place.format(ODD) in unescape(document.source)
    assert all("src" in found for name, found in document.elements if name == "script")


def test_footnotes_stay_on_their_own_page(build):
    pages = {f"{name}.md": f"{TRUE}[^n]\n\n[^n]: Note on {name}." for name in ("one", "two")}
    first, second = (Document(build(pages) / f"{name}.html") for name in ("one", "two"))
    assert "Note on one" in first.source and "Note on one" not in second.source
    assert "#note-1" in second.values("href") and "note-1" in second.values("id")


def test_a_repository_gives_links_to_edit_and_to_report(build):
    files = {"01 start/1.1.md": TRUE}
    links = Document(build(files) / "1.1.html").values("href", "src")
    assert not [link for link in links if "//" in link]
    toml = 'title = "N"\nrepository = "https://example.org/a/b.git"\nedit_path = "main/notes"'
    links = Document(build({"book.toml": toml}) / "1.1.html").values("href")
    assert [link for link in links if "//" in link] == [
        "https://example.org/a/b/edit/main/notes/01%20start/1.1.md",
        "https://example.org/a/b/issues/new?title=1.1",
    ]


def test_every_link_leads_somewhere_even_if_one_edition_was_asked_for(build):
    site = build({"book.toml": 'title = "N"\n[editions.ja]', "index.md": TRUE, "1-a/1.1.md": TRUE})
    links = {link for page in site.glob("*.html") for link in Document(page).values("href", "src")}
    assert "../ja/1.1.html" in links
    assert [link for link in links if not (site / link.partition("#")[0]).exists()] == []


def test_two_builds_are_identical_and_a_failed_one_changes_nothing(build):
    before = contents(build({"a.md": TRUE}))
    assert contents(build({})) == before
    assert contents(build({"a.md": TRUE.replace("2a", "3a")}, status=1)) == before
    assert contents(build({"a.md": TRUE + r"\eqref{nowhere}"}, status=2)) == before


def test_a_draft_marks_what_fails_in_place(build):
    page = "## Solution\n\n" + TRUE.replace("2a", "3a") + "\n$\\nosuch$ and a lone $"
    document = Document(build({"a.md": page}, "--draft") / "a.html")
    assert {"mark failed", "failed", "failure"} <= set(document.values("class"))
    assert "never closed" in document.source
    assert document.values("open")


def test_an_excerpt_does_not_link_to_the_pages_left_out(build):
    site = build({"1.1.md": TRUE, "1.2.md": TRUE + "[Before](1.1.md)"}, "--only", "1.2")
    assert not site.exists()
    document = Document(site.parents[1] / "html-1.2/en/1.2.html")
    assert "Before" in document.source and "1.1.html" not in document.values("href")


def test_markdown_blocks(build):
    page = "| A | B |\n|-|-:|\n| 1 | *2* |\n\n3. i\n4. j\n\n> 'q'  \nr\n\n---\n\n```\na < b\n```\n"
    source = Document(build({"a.md": page}) / "a.html").source.replace("\n", "")
    assert '1</td><td style="text-align: right;"><em>2</em></td></tr>' in source
    assert '<ol start="3" type="1"><li>i</li><li>j</li></ol>' in source
    assert (
        "<blockquote><p>‘q’<br />r</p></blockquote><hr /><pre><code>a &lt; b</code></pre>" in source
    )


def test_the_sidebar_of_a_flat_book_lists_only_the_neighbours(build, monkeypatch):
    monkeypatch.setattr(frame, "REACH", 2)
    site = build({f"1.{n}.md": "Words." for n in range(1, 10)})
    links = set(Document(site / "1.5.html").values("href"))
    assert [n for n in range(1, 10) if f"1.{n}.html" in links] == [3, 4, 5, 6, 7]


ERRATUM = "```erratum\nid: e\nkind: formula\nseen-in: print\ntag: 1.5\nwrong: a + a = a\nwhy: Lost.\n```\n"
DOT = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'
LINKED = {
    "book.toml": 'title = "Notes"\n[editions.ja]',
    "notation.md": "$$c \\equiv 2$$",
    "1.1.md": TRUE + "\n$$a + a = 2a \\tag{1.5}$$\n\n" + ERRATUM,
    "1.2.md": "By \\eqref{1.5}, see [ahead](1.4.md).\n\n![A dot](dot.svg)",
    "1.3.md": TRUE + "\nAlone, $ca = a + a$.",
    "1.4.md": "# Last\n\nWords.",
    "model.md": "```check\nb : real\n```\n\nLet $b = 1 % assume; #one$.",
    "1.5.md": "```check\nuse model\n```\n\nSo $b^2 = b % from one$.",
    "dot.svg": DOT,
}


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("1.1.md", "$$a + a = 2a", "$$2a = a + a"),
        ("1.1.md", "1.5", "1.6"),
        ("1.1.md", "Lost", "Mislaid"),
        ("1.3.md", "Alone", "After [this](1.1.md)"),
        ("1.3.md", "Alone", "$$a = a \\tag{1.1}$$\n\n$\\nosuch$"),
        ("1.4.md", "Last", "Final"),
        ("model.md", "b = 1", "b = 0"),
        ("notation.md", "2", "3"),
        ("dot.svg", 'r="4"', 'r="3"'),
        ("book.toml", "Notes", "Jottings"),
    ],
)
def test_a_build_after_an_edit_is_the_same_as_a_first_build(build, name, old, new):
    html = build(LINKED).parent
    before = contents(build({"book.toml": LINKED["book.toml"]}, "--draft").parent)
    edit = {"book.toml": LINKED["book.toml"], name: LINKED[name].replace(old, new)}
    after = contents(build(edit, "--draft").parent)
    shutil.rmtree(html.parent)
    assert before != after == contents(build(edit, "--draft").parent)


def test_only_edited_pages_and_damaged_ones_are_made_again(build, monkeypatch):
    site = build({"a.md": TRUE, "b.md": TRUE, "c.md": TRUE})
    kept = site.parents[1] / ".stepcheck-pages/c.en.rendered"
    kept.write_bytes(kept.read_bytes().replace(b"Twice", b"Thrice"))
    made, make = [], rendered_pages.Article
    monkeypatch.setattr(
        rendered_pages, "Article", lambda *given: made.append(given[-1].name) or make(*given)
    )
    build({"a.md": TRUE + "More."})
    assert made == ["a", "c"]
    assert "Thrice" not in Document(site / "c.html").source


@pytest.fixture
def translated(build, run, tmp_path):
    """A built book whose translation has a picture of its own, and one that has none."""
    picture = "![A dot](dot.svg)\n"
    files = {"a.md": TRUE, "a.ja.md": "Nibai: $a + a = 2a$.\n", "dot.svg": DOT, "ten.svg": DOT}
    files |= {"b.md": picture, "b.ja.md": picture.replace("dot.svg", "ten.svg")}
    build({"book.toml": LINKED["book.toml"], **files})
    for name in ("a.ja.md", "b.ja.md"):
        assert run("stamp", tmp_path / "book" / name)[0] == 0

    def rebuild(*options):
        return contents(build({"book.toml": LINKED["book.toml"]}, *options).parent)

    return tmp_path / "book", rebuild


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("a.ja.md", "Nibai", "Bai"), ("a.md", "Twice", "Double"), ("a.md", "real", "positive"), ("ten.svg", "", "")],
)  # fmt: skip
def test_a_translation_after_an_edit_is_as_in_a_first_build(translated, change, name, old, new):
    book, rebuild = translated
    before = rebuild()
    change(book / name, old, new) if old else (book / name).unlink()
    after = rebuild()
    shutil.rmtree(book.with_name("out"))
    assert before != after == rebuild("--no-cache")


def test_only_edited_files_are_parsed_again(translated, change, monkeypatch):
    book, rebuild = translated
    monkeypatch.delenv("STEPCHECK_CACHE", raising=False)
    (book / "b.ja.md").unlink()
    rebuild()
    parsed = set()
    for module in ("exercise", "translation"):
        monkeypatch.setattr(
            f"stepcheck.manuscript.{module}.tokenize",
            lambda source: parsed.add(source.path.name) or tokenize(source),
        )
    change(book / "b.md", "A dot", "One dot")
    rebuild()
    assert parsed == {"b.md"}
