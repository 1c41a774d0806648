"""`stepcheck build pdf` and `stepcheck build tex`, on small books."""

import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
from pypdf import PdfReader

from stepcheck.cli import main
from stepcheck.manuscript import read_exercise, stamp
from stepcheck.publish.words import read_words

ODD = r"# $ < > & \ @ _ * ~ % {x} [y] -?"
DECLARE = "```check\na, b : real\n```\n\n"
SQUARE = rf"""---
title: A square
stars: 2
---

{DECLARE}## Problem

Show that

$$
(a + b)^2 = a^2 + 2ab + b^2. \tag{{1.5}} % goal
$$

## Solution

Multiplication commutes, $ab = ba % #swap$, and so does addition, $a + b = b + a % #uncited$.
By \eqref{{swap}},

$$
\begin{{aligned}}
(a + b)^2 &= a^2 + ab + ba + b^2 \\
  &= a^2 + 2ab + b^2. % proves 1.5
\end{{aligned}}
$$

```erratum
id: cross-term
kind: formula
seen-in: a first printing
tag: 1.5
wrong: (a + b)^2 = a^2 + b^2
why: The cross term is lost.
credit: A. Reader
```
"""
USER = rf"""---
title: Its use
---

{DECLARE}[Exercise 1.2](1.2.md) gives \eqref{{1.5}}.

$$
(a + b)^2 = a^2 + 2ab + b^2 \tag{{1.5}} % say
$$
"""
FIGURE = """
![A straight line](figure:line)

```python figure
from pathlib import Path

def line(figure, value):
    with Path("drawings").open("a") as log:
        log.write("x")
    figure.subplots().plot([value("2a", {"a": a}) for a in range(3)])
```
"""


def has_tex(package):
    found = shutil.which("kpsewhich") and subprocess.run(
        ["kpsewhich", package], capture_output=True
    )
    return bool(found and found.stdout)


needs_tex = pytest.mark.skipif(not has_tex("luaotfload.sty"), reason="needs TeX Live with LuaTeX")
needs_fonts = pytest.mark.skipif(not find_spec("pylopdf_fonts_jp"), reason="needs the ja extra")


class Book:
    def __init__(self, folder, capsys):
        self.root, self.output, self.capsys = folder / "book", folder / "out", capsys
        self.write("book.toml", 'title = "Notes"\npython = true\n[editions.ja]\ntitle = "覚え書き"')
        self.write("01-algebra/1.2.md", SQUARE)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
        return path

    def build(self, *arguments):
        format, *options = arguments
        status = main(["build", format, str(self.root), "--output", str(self.output), *options])
        self.said = "".join(self.capsys.readouterr())
        return status

    def pdf(self, *options, language="en"):
        assert self.build("pdf", "--edition", language, *options) == 0, self.said
        return PdfReader(self.written())

    def written(self):
        return re.search("Wrote (.*)", self.said)[1]

    def tex(self, *options):
        assert self.build("tex", *options) == 0, self.said
        source = Path(self.written()).read_text(encoding="utf-8")
        return source.partition(r"\begin{document}")[2]

    def compiled(self, engine, language="en"):
        assert self.build("tex", "--edition", language) == 0, self.said
        command = [engine, "-halt-on-error", "-interaction=nonstopmode", f"manual-{language}.tex"]
        for _ in range(2):
            log = subprocess.run(command, cwd=self.output, capture_output=True, errors="replace")
            assert log.returncode == 0, log.stdout[-2000:]
        assert not re.search("Missing character|undefined|multiply defined", log.stdout)
        return PdfReader(self.output / f"manual-{language}.pdf")

    def translate(self):
        prose = "[演習 1.2](1.2.md) から式 \\eqref{1.5} が**得られる**。\n\n$$…$$\n"
        path = self.write("01-algebra/1.1.ja.md", f"---\ntitle: その応用\n---\n\n{prose}")
        assert not stamp(path, read_exercise(self.write("01-algebra/1.1.md", USER))).problems


@pytest.fixture
def book(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Book(tmp_path, capsys)


def prints(pdf, *phrases):
    """Whether the phrases are in the PDF, whose spaces and line ends are not to be relied on."""
    printed = "".join("".join(page.extract_text() for page in pdf.pages).split())
    return all("".join(phrase.split()) in printed for phrase in phrases)


def bookmarks(outline):
    return [bookmarks(entry) if isinstance(entry, list) else entry.title for entry in outline]


def test_the_pdf_has_the_parts_of_a_book(book):
    book.write("preface.md", "---\ntitle: Preface\n---\n\nRead on.")
    pdf = book.pdf()
    parts = ["Contents", "Preface", "1 Algebra", ["1.2 A square"], "Errata", "Index of equations"]
    assert bookmarks(pdf.outline) == parts
    assert pdf.metadata.title == "Notes"
    assert prints(pdf, "★★", "(1.5)", "checked numerically", "The cross term is lost", "A. Reader")
    assert not prints(pdf, "★★★")


@pytest.mark.parametrize(("paper", "width"), [("a4", 595), ("letter", 612)])
def test_paper(book, paper, width):
    assert {int(page.mediabox.width) for page in book.pdf("--paper", paper).pages} == {width}


@pytest.mark.parametrize("format", ["pdf", "tex"])
def test_two_builds_are_identical(book, format):
    book.write("01-algebra/1.2.md", SQUARE + FIGURE)
    builds = []
    for _ in range(2):
        assert book.build(format) == 0, book.said
        builds.append({p: p.read_bytes() for p in book.output.rglob("*") if p.is_file()})
        shutil.rmtree(book.output)
    assert builds[0] == builds[1]


def test_only_a_cited_name_gets_a_number(book):
    source = book.tex()
    assert re.findall(r"\\(?:inlinetag\{.*?\}|tag)\{(.*?)\}", source) == ["1.5", "S1"]
    assert r"\xref{1.2:eq-S1}{(S1)}" in source


def test_a_long_step_has_its_number_and_small_print_at_its_end(book):
    rows = "|a| + b &= a % #long; when a > 0\n\\\\ &\\quad + b"
    display = rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$"
    book.write("01-algebra/1.2.md", DECLARE + display + r" is \eqref{long}.")
    assert re.search(r"rowmark.*\n.*\+ b \\tag\{S1\}.*\n.*when", book.tex())


def test_a_tag_is_cited_locally_or_else_where_it_is_proved(book):
    book.write("01-algebra/1.1.md", USER)
    book.write("01-algebra/1.3.md", r"Recall \eqref{1.5}.")
    source = book.tex()
    assert r"gives \xref{1.1:eq-1.5}{(1.5)}" in source
    assert r"Recall \xref{1.2:eq-1.5}{(1.5)}" in source
    assert re.findall(r"\\indexentry\{(.*?)\}", source) == ["1.2:eq-1.5"]
    assert r"\detail{Uses}{\xref{1.2}{1.2}}" in source
    assert r"\detail{Used by}{\xref{1.3}{1.3}}" in source


def test_marks_and_small_print(book):
    page = r"""
```check
a : interval(2, 7)
b : real
```

Let $c \equiv a + b$, and suppose $b = 1 % say$.

$$
\begin{aligned}
c &= b + a \\
  &= b + \mathrm{const} % const in b
\end{aligned}
$$

$$
|b| = b % when b > 0
$$

$$
a + a = 2a \le 14 % skip: left to the reader
$$
"""
    book.write("01-algebra/1.2.md", page)
    source = book.tex()
    marks = [mark.replace("proved", "checked") for mark in re.findall(r"mark\{(\w+)\}", source)]
    assert marks == ["checked", "checked", "checked", "unchecked"]
    assert re.search(r"\\detail\{Checked for\}.*2.*7", source)
    assert r"when \(b > 0\)" in source
    assert prints(book.pdf(), "constant in", "when", "not checked: left to the reader")


def test_a_false_step_stops_the_build_and_a_draft_marks_it(book):
    book.pdf()
    before = (book.output / "manual-en.pdf").read_bytes()
    book.write("01-algebra/1.1.md", DECLARE + "$$\na + b = a - b\n$$\n")
    assert book.build("pdf") == 1
    assert "1.1.md:6:" in book.said
    assert (book.output / "manual-en.pdf").read_bytes() == before
    assert prints(book.pdf("--draft"), "Draft", "failed its check")
    assert r"\rowmark{failed}" in book.tex("--draft")


def test_a_draft_prints_what_cannot_be_read_or_found(book):
    book.write("01-algebra/1.1.md", "$a = \\nonsense$ \\eqref{none} [x](no.md) ![y](no.png)")
    assert book.build("pdf") == 2
    assert prints(book.pdf("--draft"), r"a = \nonsense", "(?)", "leads nowhere")


def test_every_misfit_is_reported_in_one_run(book):
    wide = " + ".join(["a"] * 40)
    lines = [f"$${wide}$$", r"\eqref{9.9}", "[x](1.9.md)", "\U0001f600", f"$${wide} + b$$", "ก"]
    book.write("01-algebra/1.1.md", DECLARE + "\n\n".join(lines))
    assert book.build("pdf") == 2
    found = re.findall(r"1\.1\.md:(\d+):\d+: error: .*?(wide|nowhere|no file|no font)", book.said)
    kinds = ["wide", "nowhere", "no file", "no font", "wide", "no font"]
    assert found == [(str(5 + 2 * n), kind) for n, kind in enumerate(kinds)]
    assert not (book.output / "manual-en.pdf").exists()


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_a_tag_drops_below_a_display_that_fills_the_measure(book, paper):
    full = " + ".join(["a"] * 23)
    book.write("01-algebra/1.2.md", f"## Problem\n\n$${full} \\tag{{1.7}}$$\n\n$$b \\tag{{1.8}}$$")
    heights = {}

    def note(text, matrix, text_matrix, *_):
        for symbol in ("𝑎", "𝑏", "1.7", "1.8"):
            if symbol in text:
                heights[symbol] = round(matrix[5] + text_matrix[5])

    book.pdf("--paper", paper).pages[2].extract_text(visitor_text=note)
    assert heights["𝑎"] > heights["1.7"] > heights["𝑏"] == heights["1.8"]


def test_small_print_never_opens_a_page_alone(book):
    """The pages grow by a line each, so that one of them ends just at the foot."""
    for lines in range(28, 44):
        text = "```check\na : positive\n```\n\n" + "Line.\\\n" * lines + "End.\n\n"
        book.write(f"{lines}-part/{lines}.1.md", text + "Finally $|a| = a$.")
    pages = [page.extract_text() for page in book.pdf().pages]
    ranges = [page for page in pages if "Checked for" in page and "square" not in page]
    assert {"Chapter" in page.title() for page in ranges} == {True, False}
    assert all("Finally" in page for page in ranges)


def slid_down(book, text, lines=range(24, 44)):
    """The pages of chapters in which the text starts a line lower each time."""
    for count in lines:
        book.write(f"{count}-part/{count}.1.md", DECLARE + "Line.\\\n" * count + f"End.\n\n{text}")
    return [page.extract_text() for page in book.pdf().pages]


TALL = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="300"><circle r="40"/></svg>'


@pytest.mark.parametrize(
    ("first", "second"), [("", ""), ("## Remarks", ""), ("## Problem", "## Solution")]
)
def test_text_passes_a_figure_only_if_it_does_not_fit(book, first, second):
    book.write("tall.svg", TALL)
    text = f"{first}\n\nBefore.\n\n![Caption](../tall.svg)\n\n{second}\n\nAfter."
    pages = slid_down(book, text, (5, 24))
    fits, passed, moved = (page for page in pages if "Caption" in page or "After." in page)
    assert fits.index("Before") < fits.index("Caption") < fits.index("After")
    assert "Before" in passed and "After" in passed and "Caption" in moved


def test_a_figure_that_the_next_exercise_passes_names_its_own(book):
    book.write("tall.svg", TALL)
    book.write("30-part/30.2.md", "Second.")
    pages = slid_down(book, "![Caption](../tall.svg)", [30])
    passed, moved = (page for page in pages if "Caption" in page or "Second" in page)
    assert "End" in passed and "Second" in passed and "30.1" in moved


def test_no_page_opens_with_the_rest_of_a_side(book):
    rows = r"a &= a \\ &= a \\ &= a + \text{Start} - \text{Start} \\ &\quad + 0 \, \text{Rest}"
    names = "```check\n\\mathrm{Start}, \\mathrm{Rest} : real\n```\n\n"
    pages = slid_down(
        book, names + rf"$$\begin{{aligned}} {rows} \\ &= a \\ &= a \end{{aligned}}$$"
    )
    assert {"End" in page for page in pages if "Start" in page} == {True, False}
    assert all(("Start" in page) == ("Rest" in page) for page in pages)
    assert book.tex("--only", "30").count("\\\\*") == 1


@pytest.mark.parametrize(("rows", "first"), [(3, "Head"), (12, "Penult")])
def test_no_page_opens_with_the_last_row_of_a_table(book, rows, first):
    table = "| Head | B |\n|-|-|\n" + "| 1 | 2 |\n" * rows + "| Penult | 2 |\n| Last | 2 |\n"
    pages = [page for page in slid_down(book, table, range(18, 36)) if "Last" in page]
    assert {"End" in page for page in pages} == {True, False}
    assert all(first in page and "Penult" in page for page in pages)


def test_a_long_erratum_keeps_its_two_forms_together(book):
    why = "Much is lost. " * 90
    erratum = f"id: e\nkind: formula\nseen-in: print\ntag: 9.9\nwrong: a + a = a\nwhy: {why}"
    for count in range(26, 38):
        text = DECLARE + "Line.\\\n" * count + "$a + a = 2a \\tag{9.9}$\n\n"
        own = f"```erratum\n{erratum}\n```".replace("id: e", f"id: e{count}")
        book.write(f"{count}-part/{count}.1.md", (text + own).replace("9.9", f"{count}.9"))
    pages = [page.extract_text() for page in book.pdf().pages]
    wrong, right = (read_words("en")[form] for form in ("wrong", "right"))
    assert sum(page.count(wrong) for page in pages) > 24
    assert all(page.count(wrong) == page.count(right) for page in pages)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        (r"$p(\text{Start}, a, b \mid a + b, \text{Rest}) % say$", "Start", "Rest"),
        (r"$2 p\left(\text{Start} \mid \text{Rest}\right) + a + b + a % say$", "Start", "Rest"),
        (r"$\text{Start}$-dim", "Start", "dim"),
        (r"$\text{Start}$strengths", "Start", "strengths"),
    ],
)
def test_no_line_ends_inside(book, text, start, end):
    """The text starts a little further to the right each time."""
    lines = ("Go " + "i " * count + text for count in range(40, 85))
    book.write("01-algebra/1.2.md", DECLARE + "\n\n".join(lines))
    rows = (row for page in book.pdf().pages for row in page.extract_text().splitlines())
    found = [row for row in rows if start in row]
    assert {"Go" in row for row in found} == {True, False}
    assert all(end in row and "\u2060" not in row for row in found)


def write_odd_text(book):
    escaped = re.sub(r"([^\w \[\]]|_)", r"\\\1", ODD)
    book.write("book.toml", f"title = 'T {ODD}'\npython = true")
    prose = f"P {escaped}\n\n*E*.g. [= L](1.2.md)(x) `C {ODD}`[^n]\n\n[^n]: N {escaped}\n\n"
    blocks = (
        "| A | B |\n|-|-:|\n| 1 | 2 |\n\n3. i\n4. j\n\n> q\n\n---\n\n```\n\\end{verbatim}\n```\n"
    )
    book.write("01-algebra/1.1.md", f"---\ntitle: '= X {ODD}'\n---\n\n{prose}{blocks}")
    book.write("01-algebra/1.2.md", SQUARE + FIGURE)
    return [f"{start} {ODD}" for start in ("T", "= X", "P", "C", "N")] + ["E.g. = L(x)"]


def test_text_comes_out_as_typed_in_the_pdf(book):
    phrases = write_odd_text(book)
    assert prints(book.pdf(), *phrases)


@needs_tex
@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_the_latex_compiles_with_text_as_typed(book, engine):
    phrases = write_odd_text(book)
    assert prints(book.compiled(engine), *phrases, "(1.5)", "(S1)", "A straight line")


@needs_tex
@pytest.mark.parametrize("engine", ["pdflatex", "lualatex"])
def test_the_preamble_keeps_each_font_apart(book, engine):
    letters = [r"\Sigma", r"\mathbf{\Sigma}", r"\mu", r"\bm{\mu}", r"\mathsf t", r"\bm{\mathsf t}"]
    book.write("01-algebra/1.2.md", "\n\n".join(f"$${letter}$$" for letter in letters))
    printed = set()

    def note(text, _matrix, _text_matrix, font, _size):
        if text.strip() in ("Σ", "µ", "μ", "t"):
            printed.add((text.strip(), font["/BaseFont"]))

    book.compiled(engine).pages[2].extract_text(visitor_text=note)
    assert len(printed) == len(letters)


@needs_tex
def test_a_marked_row_does_not_inherit_a_tag(book):
    rows = r"a + a &= 2a \\ &= a \cdot 2 \tag{1.7} \\ &= 3a - a"
    book.write("01-algebra/1.2.md", DECLARE + rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$")
    assert book.compiled("pdflatex").pages[2].extract_text().count("(1.7)") == 1


@needs_fonts
def test_the_japanese_pdf(book):
    book.translate()
    pdf = book.pdf(language="ja")
    assert prints(pdf, "覚え書き", "目次", "その応用", "が得られる。", "原文のまま", "A square")


@needs_tex
def test_the_japanese_latex_compiles(book):
    if not has_tex("luatexja.sty"):
        pytest.skip("needs TeX Live's Japanese collection")
    book.translate()
    assert prints(book.compiled("lualatex", "ja"), "覚え書き", "その応用", "が得られる。")


def test_an_excerpt_ignores_the_rest_of_the_book(book):
    book.write("02-more/2.1.md", "Recall \\eqref{1.5} of [this](../01-algebra/1.2.md).")
    book.write("03-wrong/3.1.md", DECLARE + "$a = b$")
    assert bookmarks(book.pdf("--only", "1").outline) == ["1 Algebra", ["1.2 A square"]]
    assert "Recall (1.5) of this." in book.tex("--only", "2.1")
    assert {p.name for p in book.output.glob("manual*")} == {"manual-en-1.pdf", "manual-en-2.1.tex"}
    assert book.build("pdf", "--only", "7") == 2


def test_a_figure_is_drawn_again_only_when_it_changes(book, tmp_path):
    book.write("01-algebra/1.2.md", SQUARE + FIGURE)
    book.pdf()
    book.tex()
    assert (tmp_path / "drawings").read_text() == "x"
    book.write("01-algebra/1.2.md", SQUARE + FIGURE.replace("range(3)", "range(4)"))
    book.tex()
    assert (tmp_path / "drawings").read_text() == "xx"
    assert len(list(book.output.glob("manual-en-figures/*.pdf"))) == 1


def test_figure_code_runs_only_if_the_book_allows_it(book, tmp_path):
    book.write("book.toml", 'title = "Notes"')
    book.write("01-algebra/1.2.md", SQUARE + FIGURE)
    assert book.build("pdf") == 2
    assert "python = true" in book.said
    assert not (tmp_path / "drawings").exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f(figure, value):\n    1 / 0", "1.1.md:5:1: error: figure `f` raised ZeroDivision"),
        ("def f(figure, value):\n    )", "1.1.md:5:5: error: figure `f` raised SyntaxError"),
        ("def f(figure, value):\n    figure.suptitle('場')", "missing from font"),
        ("def g(figure, value):\n    pass", "1.1.md:1:1: error: nothing draws the figure `f`"),
    ],
)
def test_a_broken_figure_is_located(book, code, message):
    book.write("01-algebra/1.1.md", f"![Text](figure:f)\n\n```python figure\n{code}\n```\n")
    assert book.build("tex") == 2
    assert message in book.said


@pytest.mark.parametrize("format", ["pdf", "tex"])
def test_image_files(book, format):
    book.write("01-algebra/1.1.md", "![A dot](../dot.svg)")
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'
    book.write("dot.svg", svg)
    assert book.build(format) == 0, book.said
    book.write("dot.svg", "<svg")
    assert book.build(format) == 2
    assert "dot.svg:1:1: error" in book.said
    book.write("../dot.svg", svg)
    book.write("01-algebra/1.1.md", "![A dot](../../dot.svg)")
    assert book.build(format) == 2
    assert "outside the book" in book.said


def test_a_build_replaces_only_its_own_files(book):
    gone = book.write("01-algebra/1.1.md", "Soon gone.")
    assert book.build("html") == 0, book.said
    site = book.output / "html" / "en"
    assert (site / "1.1.html").exists()
    strangers = [book.output / "notes.txt", site / "CNAME"]
    for path in strangers:
        path.write_text("mine")
    gone.unlink()
    for _ in range(2):
        assert book.build("html") == 0, book.said
    assert not (site / "1.1.html").exists()
    assert [path.read_text() for path in strangers] == ["mine", "mine"]
    assert not list(book.output.rglob(".building-*"))


def test_an_output_folder_that_cannot_be_made(book):
    book.output.write_text("a file")
    assert book.build("pdf") == 2
    assert "cannot build here" in book.said


def test_an_excerpt_has_every_part_that_is_named(book):
    for name in ("2.1", "2.2"):
        book.write(f"02-more/{name}.md", f"Words of {name}.")
    source = book.tex("--only", "2.2", "--only", "1", "--only", "1.2")
    assert source.index("Multiplication") < source.index("Words of 2.2")
    assert "Words of 2.1" not in source and book.written().endswith("manual-en-2.2-1-1.2.tex")
    assert book.build("tex", "--only", "7", "--only", "1") == 2


def test_a_label_of_a_used_file_can_be_cited(book):
    assert book.build("html") == 0
    book.write("02-more/2.1.md", "```check\nuse 1.2\n```\n\nBy \\eqref{uncited}.")
    book.write("02-more/2.2.md", "```check\nuse 2.1\n```\n\nBy \\eqref{swap}.")
    assert book.build("html") == 0, book.said
    home, user = ((book.output / f"html/en/{n}.html").read_text("utf-8") for n in ("1.2", "2.1"))
    assert 'id="eq-S2"' in home and 'href="1.2.html#eq-S2"' in user
    assert "(S2 in Exercise 1.2)" in book.tex("--only", "2.1")
    assert prints(book.pdf(), "(S1 in Exercise 1.2)")
    book.write("02-more/2.2.md", "By \\eqref{swap}.")
    assert book.build("tex") == 2 and "leads nowhere" in book.said
