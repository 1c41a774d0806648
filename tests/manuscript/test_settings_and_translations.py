"""Settings, the files of a book, and its translations."""

from pathlib import Path

import pytest

from stepcheck import manuscript as m
from stepcheck.source import Diagnostic, Span
from stepcheck.tex.table import SYMBOLS, SYNONYMS
from stepcheck.tex.tree import Kind

TOML = 'title = "Notes"\n[editions.ja]\ntitle = "ノート"\nchapters = { 04-lines = "直線" }\n'


def write(root, files):
    for name, text in {"book.toml": TOML, **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8", newline="")
    return root


def test_only_the_title_is_required(tmp_path):
    write(tmp_path, {"book.toml": '\ufefftitle = "Größe"\r\n'})
    assert m.read_settings(tmp_path) == m.Settings("Größe")
    assert not m.read_settings(tmp_path).python


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('author = "x"', 1, "no title"),
        ('title = "x"\n# pyton = 1\npyton = true', 3, "`python`"),
        ('title = "x"\npython = "false"', 2, "true or false"),
        ('title = "x"\nmax_skips = true', 2, "whole number"),
        ('title = "x"\nmax_skips = -1', 2, "whole number"),
        ('title = "x"\npaper = "a5"', 2, '"letter"'),
        ('title = "x"\nrepository = "javascript:x"', 2, "https://"),
        ("\ntitle = “x”", 2, "straight quotes"),
        ('title = "x"\n[chapters]\npython = true', 3, "above the first"),
        ('title = "x"\n[chapters]\na.b = "y"', 3, "quotes on both sides"),
        ('title = "x"\n[editions.ja]\ntitle = 3', 3, "text in quotes"),
        ('title = "x"\n[editions."../x"]', 2, "not an edition"),
        ("title = " + "[" * 5000, 1, "TOML"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_setting_is_located(tmp_path, text, line, words):
    with pytest.raises(Diagnostic) as refusal:
        m.read_settings(write(tmp_path, {"book.toml": text}))
    assert refusal.value.span.line == line
    assert words in refusal.value.detail


def test_a_book_has_front_matter_and_chapters_in_natural_order(tmp_path):
    pages = [
        "notation",
        "preface",
        "10-last/10.1",
        "04-lines/4.10",
        "04-lines/4.2",
        "04-lines/model",
    ]
    others = ["README", "04-lines/4.2.ja", ".hidden/x", "inner/x"]
    files = {f"{name}.md": "" for name in pages + others}
    book = m.read_book(write(tmp_path, {**files, "inner/book.toml": 'title = "Inner"'}))
    names = ["preface", "notation", "model", "4.2", "4.10", "10.1"]
    assert [page.name for page in book.pages] == names
    assert [page.number for page in book.pages] == ["", "", "", *names[3:]]
    assert [(c.number, c.title) for c in book.chapters] == [("4", "Lines"), ("10", "Last")]
    assert m.find_root(tmp_path / "inner/x.md") == tmp_path / "inner"
    assert m.find_root(tmp_path / "04-lines") == tmp_path


@pytest.mark.parametrize(
    "mention", ["```check\nuse model\n```", "[It](model.md)", "[It](../1-a/model.md#x)"]
)
def test_a_model_stands_before_the_first_exercise_that_uses_it_or_links_to_it(tmp_path, mention):
    texts = {
        "model": "",
        "1.1": "[Other](../2-b/model.md)",
        "1.2": mention,
        "1.3": "```check\nuse model\n```",
    }
    book = m.read_book(write(tmp_path, {f"1-a/{name}.md": text for name, text in texts.items()}))
    assert [page.name for page in book.pages] == ["1.1", "model", "1.2", "1.3"]


def test_a_flat_folder_is_a_book_and_a_dotted_name_is_no_translation(tmp_path):
    book = m.read_book(write(tmp_path, {"b.md": "", "b.ml.md": "", "a.md": ""}))
    (chapter,) = book.chapters
    assert (chapter.title, [page.name for page in chapter.exercises]) == ("", ["a", "b", "b.ml"])


def test_a_folder_that_is_no_book_holds_the_books_beneath_it(tmp_path, monkeypatch):
    write(tmp_path / "book", {"a.md": "", "a.ja.md": ""})
    monkeypatch.chdir(tmp_path)
    assert m.find_root(Path()) is None
    assert m.sources(Path()) == [Path("book/a.md")]
    assert m.find_root(Path("book/a.md")) == Path("book")


def test_nothing_is_taken_from_outside_the_book(tmp_path):
    root = write(tmp_path / "book", {"one/a.md": "", "my figure.png": "", "../secret.md": ""})
    page = root / "one/a.md"
    assert m.local_file(root, page, "../my%20figure.png#x", Span(page)) == root / "my figure.png"
    (root / "one/link.md").symlink_to(tmp_path / "secret.md")
    for address in ("../../secret.md", str(tmp_path / "secret.md"), "link.md"):
        with pytest.raises(Diagnostic, match="outside the book"):
            m.local_file(root, page, address, Span(page))
    with pytest.raises(Diagnostic, match="no file"):
        m.local_file(root, page, "none.png", Span(page))
    with pytest.raises(Diagnostic, match="outside the book"):
        m.read_book(root)


ERRATUM = "```erratum\nid: slip\nkind: text\nseen-in: the book\nwhy: A slip.\n```\n"


def test_two_files_cannot_share_an_erratum_id(tmp_path):
    first, second = m.read_book(write(tmp_path, {"a.md": ERRATUM, "b.md": ERRATUM})).pages
    assert first.problems == ()
    assert "a.md:1:1" in second.problems[0].message


ORIGINAL = (
    "---\ntitle: Lines\n---\n## Problem\n\nIf $a = 1 % say$ or $a = 1 % assume$, show\n\n"
    "$$\nb = 2\n$$\n\n## Solution\n\nSo $$c = 3$$\n\n" + ERRATUM
)
JAPANESE = (
    "---\ntitle: 直線\n---\n## 問題\n\n$a=1$や$a=1$のとき$z$は\n\n$$…$$\n\n## 解答\n\n$$…$$\n\n"
    "```erratum\nid: slip\nwhy: 誤り。\n```\n"
)


def stamped(root, japanese=JAPANESE):
    write(root, {"04-lines/4.1.md": ORIGINAL, "04-lines/4.1.ja.md": japanese, "preface.md": ""})
    return m.stamp(root / "04-lines/4.1.ja.md", m.read_exercise(root / "04-lines/4.1.md"))


def placed(page):
    return [
        page.formulas[t.meta["formula"]].source.text for t in m.walk(page.tokens) if t.tag == "math"
    ]


def test_a_translation_takes_its_formulas_from_the_original(tmp_path):
    assert stamped(tmp_path).state == "current"
    original = m.read_book(tmp_path)
    book = m.edition(original, "ja")
    preface, page = book.pages
    assert (book.settings.title, book.chapters[0].title, page.title) == ("ノート", "直線", "直線")
    assert placed(page) == ["a = 1 % say", "a = 1 % assume", "z", "b = 2", "c = 3"]
    assert [f.source for f in page.formulas[:4]] == [f.source for f in original.pages[1].formulas]
    assert [t.meta["section"] for t in page.tokens if "section" in t.meta] == [
        "problem",
        "solution",
    ]
    assert (page.errata[0].why, page.errata[0].seen_in) == ("誤り。", "the book")
    assert book.lacks_translation(preface) and not book.lacks_translation(page)
    with pytest.raises(Diagnostic, match="no `fr` edition"):
        m.edition(original, "fr")


def test_a_note_picks_one_of_two_like_formulas(tmp_path):
    page = stamped(tmp_path, JAPANESE.replace("$a=1$や", "$a = 1 % assume$や")).page
    assert placed(page)[:2] == ["a = 1 % assume", "a = 1 % say"]


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("b = 2", "b = 5", "current"),
        ("% say", "% skip: hard", "current"),
        (", show", ",\nshow", "current"),
        ("## Problem", "```check\na : real\n```\n\n## Problem", "current"),
        ("show", "prove", "stale"),
        ("a = 1 % say", "a = 2 % say", "stale"),
        ("So $$c = 3$$", "$$c = 3$$ So", "stale"),
        ("title: Lines", "title: Planes", "stale"),
        ("A slip.", "A blunder.", "stale"),
    ],
)
def test_only_a_change_of_prose_makes_a_translation_stale(tmp_path, old, new, state):
    stamped(tmp_path)
    write(tmp_path, {"04-lines/4.1.md": ORIGINAL.replace(old, new)})
    book = m.read_book(tmp_path)
    assert m.translate(book.pages[1], "ja").state == state
    assert (m.edition(book, "ja").pages[1].translation is None) == (state == "stale")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("$z$", "$a = 2$", 6, "relation sign"),
        ("$z$", "$z", 6, "never closed"),
        ("解答\n\n$$…$$", "解答\n\n$$c = 4$$", 12, "no displays of its own"),
        ("解答\n\n$$…$$", "解答\n\n$$…$$\n$$...$$", 13, "no more displays"),
        ("解答\n\n$$…$$", "解答", 1, "has no place"),
        ("## 解答", "解答", 1, "headings"),
        ("id: slip", "id: slop", 14, "no erratum"),
        ("```erratum", "```check", 14, "no `check` block"),
    ],
)
def test_a_translation_that_does_not_fit_is_not_stamped(tmp_path, old, new, line, words):
    japanese = JAPANESE.replace(old, new)
    translation = stamped(tmp_path, japanese)
    assert (translation.state, translation.problems[0].span.line) == ("broken", line)
    assert words in translation.problems[0].message
    assert translation.path.read_text(encoding="utf-8") == japanese


def test_a_translation_can_state_no_relation_of_its_own(tmp_path):
    signs = [text for text, symbol in SYMBOLS.items() if symbol.kind is Kind.RELATION]
    signs += [spelling for spelling, text in SYNONYMS.items() if text in signs]
    states = {s: stamped(tmp_path, JAPANESE.replace("$z$", f"$z {s} 0$")).state for s in signs}
    assert set(states.values()) == {"broken"}, [s for s in signs if states[s] != "broken"]


def test_a_translation_broken_after_its_stamp_stops_the_edition(tmp_path):
    path = stamped(tmp_path).path
    path.write_text(path.read_text(encoding="utf-8").replace("$z$", "$z < 0$"), encoding="utf-8")
    with pytest.raises(Diagnostic, match="relation sign"):
        m.edition(m.read_book(tmp_path), "ja")
