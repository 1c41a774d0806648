"""Every formula in a Markdown file is found, in its exact place, or is complained about."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepcheck.manuscript import parse_exercise, read_exercise, walk
from stepcheck.manuscript.limits import MAX_FILE_BYTES, MAX_PROBLEMS

PATH = Path("notes.md")


def parse(text):
    return parse_exercise(text, PATH)


def assert_located(excerpt, text):
    lines = text.split("\n")
    for offset, character in enumerate(excerpt.text):
        if not character.isspace():
            span = excerpt.span(offset)
            assert lines[span.line - 1][span.column - 1] == character


def prose(text):
    kinds = {"text": "{}", "softbreak": " ", "strong_open": "<b>", "strong_close": "</b>"}
    return "".join(kinds.get(t.type, "").format(t.content) for t in walk(parse(text).tokens))


# A display is written here with a leading "!".
FOUND = [
    ("so $a = b$ and $c$.", ["a = b", "c"]),
    ("$ a = b $", ["a = b"]),
    ("$a$$b$", ["a", "b"]),
    ("$a = b % assume; #one$ here", ["a = b % assume; #one"]),
    ("where $a\n- b\n+ c = d$ holds", ["a\n- b\n+ c = d"]),
    (r"$a = \$5$ or \$6", [r"a = \$5"]),
    ("$a_1 * b_2 * c$ and $d_*$", ["a_1 * b_2 * c", "d_*"]),
    (r"\(a = b\) and \[c = d \\[2pt] = e\]", ["a = b", r"!c = d \\[2pt] = e"]),
    ("$`a = b`$ and `code`", ["a = b"]),
    ("Thus\n$$\na = b\n$$\nas wanted.", ["!a = b"]),
    ("Thus $$a = b$$ as wanted.", ["!a = b"]),
    ("$$\na\n- x\n=\n+ y\n\n> 0\n---\n1. z\n$$", ["!a\n- x\n=\n+ y\n\n> 0\n---\n1. z"]),
    ("Thus\n$$a\n=\nb$$\n- then $c$", ["!a\n=\nb", "c"]),
    ("Title\n===\n$$\na\n$$", ["!a"]),
    ("$$\n    a = b\n\n    = c\n$$", ["!a = b\n\n    = c"]),
    ("$$ f = \\text{if $x$} $$", ["!f = \\text{if $x$}"]),
    ("\\begin{align*}\na &= b\n\\end{align*}", ["!\\begin{align*}\na &= b\n\\end{align*}"]),
    ("```math\na = b\n```", ["!a = b"]),
    ("1. one\n\n   $$\n   a\n   - b\n   $$\n2. $c$", ["!a\n- b", "c"]),
    ("1. one\n$$\na\n- b\n$$\n2. $c$", ["!a\n- b", "c"]),
    ("-\t$a$\n\n\t$$\n\tb\n\t$$", ["a", "!b"]),
    ("> - $$\n>   a\n>\n>   = b\n>   $$\n\n$c$", ["!a\n\n= b", "c"]),
    ("| $a$ | $a$ |\n|-|-|\n| x \\| $b$ | $c = d$ |\n| $e$ |", ["a", "a", "b", "c = d", "e"]),
    ("## On $a = b$ ##", ["a = b"]),
    ("[^n]: $a$\n\n    $b$\n\n$c$[^n]\n\n[^unused]: $d$", ["a", "b", "c", "d"]),
    ("$a$ ![see $b = [c]$\n$d$](f.png) [and $e]$](x.md) $f$", ["a", "b = [c]", "d", "e]", "f"]),
    ("ここで$a = b$となり、$c$。", ["a = b", "c"]),
    ("<div>\n$a = b$\n</div>", ["a = b"]),
    ("`$a$` and ``$` b``\n\n```sh\n$a$\n```", []),
    ("`$$` opens\n\n`$$` closes", []),
    ("<!-- $a$\n\n```check\n$b$ -->\n\n$c$ <!-- $ -->", ["c"]),
    ("    $ make\n    $ ls", []),
    ("[query](https://example.org/?$a=1&$b=2) $c$", ["c"]),
]


@pytest.mark.parametrize(("text", "expected"), FOUND)
def test_formulas_are_found_where_they_stand(text, expected):
    page = parse(text)
    assert page.problems == ()
    assert ["!" * f.display + f.source.text for f in page.formulas] == expected
    maths = [t for t in walk(page.tokens) if t.type in ("math_inline", "math_display")]
    assert [token.meta["formula"] for token in maths] == list(range(len(expected)))
    for formula in page.formulas:
        assert_located(formula.source, text)


ERRATUM = "```erratum\nid: one\nkind: text\nseen-in: the book\nwhy: Because.\n{}```"
REFUSED = [
    ("one\ntwo $a = b", "2:5", "never closed"),
    ("$5 or $6", "1:1", r"\$"),
    ("- $a\n- b$", "1:3", "never closed"),
    ("$$\na = b\n\nThen we have\n\n$$\nc = d\n$$", "1:1", "never closed"),
    ("> \\[ a = b\n\n\\]", "1:3", "never closed"),
    ("\\begin{align} a = b \\end{equation}", "1:1", r"\end{align}"),
    ("a = b \\)", "1:7", "outside any formula"),
    ("so \\\\(a = b\\\\)", "1:4", "outside any formula"),
    ("\\begin{cases} a = b \\end{cases}", "1:1", "outside any formula"),
    ("式＄a = b＄", "1:2", "outside any formula"),
    ("Text.\n\n    so $a = b$", "3:8", "indented"),
    ("Text.\n\n    ```check\n    a : real\n    ```", "3:5", "indented"),
    ("| a |\n|-|\n| b | $c = d$ |", "3:7", "more cells"),
    ("| a | b | c |\n|-|-|-|\n| $p(x|y)$ |", "3:3", "never closed"),
    ("| a |\n|-|\n| $\\|x\\|$ |", "3:4", "one bar or two"),
    ("on [0, 1]($a=b$)", "1:4", "link"),
    ('![x](x.png "$a = b$")', "1:1", "link"),
    ("\n[Hint]: $a=b$", "2:1", "link"),
    ("```check\na : real\n\n$a = a$", "1:1", "never closed"),
    ("```python\nx\n\n$a = a$\n\n```check\na : real\n```", "1:1", "never closed"),
    ("> ```math\n> a\n\ntext", "1:1", "never closed"),
    *((f"```{name}\n```", "1:1", "`check`") for name in ("chek", "Check", "{check}", "check x")),
    *((f"```{name}\n```", "1:1", "`python check`") for name in ("python chek", "py-check")),
    ("```errata\n```", "1:1", "`erratum`"),
    ("```math a = b\n```", "1:1", "`math`"),
    ("---\ntitel: x\n---", "2:1", "`title`"),
    ("---\nstars: many\n---", "2:1", "whole number"),
    ("---\ntitle: a: b\n---", "2:9", "quotes"),
    ("---\ntitle: Rule #1\n---", "2:1", "quotes"),
    ("---\nabstract: so $a = b$\n---", "2:14", "would not be checked"),
    ("---\njust prose\n---", "2:1", "front matter"),
    (ERRATUM.format("credt: me\n"), "6:1", "`credit`"),
    (ERRATUM.format("id: two\n"), "6:1", "twice"),
    (ERRATUM.format("wrong: a = b\n"), "6:8", "kind: formula"),
    (ERRATUM.format("  and $a\n"), "6:3", "never closed"),
    (ERRATUM.format("tag: 1\n").replace("text", "formula"), "1:1", "no `wrong`"),
    (ERRATUM.format("").replace("text", "txet"), "3:7", "`text`"),
    (ERRATUM.format("") + "\n" + ERRATUM.format(""), "7:1", "taken"),
    (">" * 5000 + " $a = b$", "1:1", "nested"),
    ("*a " * 5000 + "$a = b$" + " a*" * 5000, "1:1", "nested"),
    ("---\na: " + "[" * 5000 + "\n---", "2:1", "YAML"),
]


@pytest.mark.parametrize(("text", "place", "words"), REFUSED, ids=lambda value: value[:30])
def test_what_cannot_be_read_is_a_located_problem(text, place, words):
    problem = parse(text).problems[0]
    assert str(problem.span) == f"notes.md:{place}"
    assert words in problem.detail


CLEAN = "---\ntitle: Größe\n---\n```check\na : real\n\nb : real\n```\n$$\na = b\n$$\n"
SHAPES = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "five backticks": CLEAN.replace("```", "`````"),
    "tildes": CLEAN.replace("```", "~~~"),
    "trailing spaces": CLEAN.replace("```\n", "```  \n").replace("---\n", "--- \n"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_shape_of_a_file_changes_nothing(shape, tmp_path):
    path = tmp_path / "page.md"
    path.write_bytes(SHAPES[shape].encode())
    assert read_exercise(path) == parse_exercise(CLEAN, path)
    assert read_exercise(path).title == "Größe"


@pytest.mark.parametrize(("first", "rest"), [("> ", "> "), ("  ", "  "), ("1. ", "   ")])
def test_a_fence_may_stand_in_a_container(first, rest):
    text = f"{first}```check\n{rest}a : real\n{rest.rstrip()}\n{rest}b : real\n{rest}```"
    page = parse(text)
    assert [block.text for block in page.check_blocks] == ["a : real\n\nb : real"]
    assert page.problems == ()
    assert_located(page.check_blocks[0], text)


def test_blocks_are_sorted_by_kind_and_only_ordinary_code_is_printed():
    names = ("check", "python check", "python  figure", "python", "matlab")
    page = parse("".join(f"```{name}\n{n}\n```\n" for n, name in enumerate(names)))
    blocks = (page.check_blocks, page.python_blocks, page.figure_blocks)
    assert [[block.text for block in kind] for kind in blocks] == [["0"], ["1"], ["2"]]
    assert [token.info for token in page.tokens] == ["python", "matlab"]
    assert page.problems == ()


def test_an_erratum_is_not_yaml():
    text = (
        "```erratum\nid: e-1.10\nkind: formula\nseen-in: the book: page 3\ntag: 1.10\n"
        "wrong: {a} = b\n  + c % from #x\nwhy: Note: it is\n  $*wrong*$.\n```"
    )
    (erratum,) = parse(text).errata
    assert (erratum.tag, erratum.seen_in) == ("1.10", "the book: page 3")
    assert erratum.why == "Note: it is\n$*wrong*$."
    assert erratum.wrong.text == "{a} = b\n  + c % from #x"
    assert_located(erratum.wrong, text)
    assert parse(text).formulas == ()


def test_eqref_is_a_citation_and_no_formula():
    page = parse("By \\eqref{4.91} and\n$\\eqref{two}$.")
    places = [(label, span.line) for label, span in page.citations]
    assert places == [("4.91", 1), ("two", 2)]
    assert page.formulas == ()


def test_front_matter_is_kept_as_typed_and_other_keys_are_left_alone():
    page = parse("---\ntitle: 1.10\nstars: 2\nsubtitle: x\ntags: [a, b]\nstatus: ok\n---")
    assert (page.title, page.stars, page.problems) == ("1.10", 2, ())
    assert parse("---\ntitle: '# $ < > & \\ @ _ *'\n---").title == "# $ < > & \\ @ _ *"


def test_a_first_heading_serves_as_the_title():
    page = parse("# Kalman filters\n\nText")
    assert page.title == "Kalman filters"
    assert [token.type for token in page.tokens] == ["paragraph_open", "inline", "paragraph_close"]


def test_raw_html_is_text():
    assert prose("<script>x</script> \\* &amp;") == "<script>x</script> * &"


def test_japanese_has_emphasis_beside_punctuation_and_no_space_at_a_line_break():
    assert prose("これは**「重要」**です。\n次に\nword") == "これは<b>「重要」</b>です。次に word"


def test_unreadable_files_are_problems(tmp_path):
    (tmp_path / "latin.md").write_bytes("one\nGröße".encode("latin-1"))
    with (tmp_path / "huge.md").open("wb") as huge:
        huge.truncate(100 * MAX_FILE_BYTES)
    found = {n: read_exercise(tmp_path / f"{n}.md").problems[0] for n in ("latin", "huge", "none")}
    assert (found["latin"].span.line, found["latin"].message) == (2, "the file is not UTF-8")
    assert "limit" in found["huge"].message
    assert "no such file" in found["none"].message


def test_every_problem_is_reported_up_to_a_limit():
    assert len(parse("$a\n\n" * 7).problems) == 7
    assert len(parse("$a\n\n" * 1000).problems) == MAX_PROBLEMS + 1


PIECES = st.sampled_from(
    ["$", "$$", "$q=1$", "\n", "\n\n", "> ", "- ", "1. ", "  ", "    ", "\t", "|", "\n|-|-|\n"]
    + ["[", "]", "![", "](", ")", "[^n]", "[^n]: ", ": ", "*", "# ", "=", "---", "a", "あ", "\\("]
    + ["\\]", "<", ">", '"', "\u00a0", "\x0c", "\0"]
)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(PIECES, max_size=25).map("".join))
def test_no_formula_is_lost_silently_or_misplaced(text):
    page = parse(text)
    for formula in page.formulas:
        assert_located(formula.source, text.replace("\0", "\ufffd"))
    found = sum(formula.source.text.count("q=1") for formula in page.formulas)
    as_prose = sum(t.content.count("q=1") for t in walk(page.tokens) if t.type == "text")
    assert page.problems or found + as_prose == text.count("q=1")
    assert page.problems or not any("$" in t.content for t in walk(page.tokens) if t.type == "text")
