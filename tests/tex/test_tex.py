"""LaTeX in, layout tree out: spellings, rows, macros, places and refusals."""

from pathlib import Path

import pytest

from stepcheck.source import Diagnostic, Excerpt
from stepcheck.tex import collect_macros, latex_of, parse
from stepcheck.tex.lexer import MAX_CHARACTERS
from stepcheck.tex.parser import MAX_DEPTH
from stepcheck.tex.tree import Annotated, Atom, Group, Kind, Scripted, Text


def excerpt(text):
    return Excerpt(text, Path("notes.md"))


def read(text, *others):
    return parse(excerpt(text), collect_macros(map(excerpt, (*others, text))))


def items(text, *others):
    (row,) = read(text, *others).rows
    (cell,) = row.cells
    return cell


def cases(listing):
    return [[part.strip() for part in line.split(" @ ")] for line in listing.strip().splitlines()]


def letter(text, font=""):
    return Atom(Kind.LETTER, text, font)


def number(text, font=""):
    return Atom(Kind.NUMBER, text, font)


# The spellings on a line are one formula, and no two lines are.
SPELLINGS = cases(r"""
    w @ {w} @ {{w}} @ \mathit{w} @ ｗ @ \displaystyle w \nonumber
    \mathbf{w} @ \mathbf w @ {\bf w} @ \textbf{w} @ \bm{\mathrm w}
    \boldsymbol{w} @ \bm w @ \pmb{w}
    \mathrm{w} @ {\rm w} @ \mathbf{\mathrm w}
    \mu @ μ @ µ @ \mathrm{\mu}
    \boldsymbol\mu @ \mathbf{\mu} @ {\bf μ}
    \mathbf{0} @ \boldsymbol{0}
    \bm{\mathsf t} @ \mathsf{\bm t}
    \mathbb{R} @ ℝ @ \Bbb R
    \hat{\mathbf w} @ \mathbf{\hat w} @ \hat\mathbf{w}
    \mathbf{x}_{\mathbf n} @ \mathbf{x_n}
    \mathbf{x}_n @ {\bf x}_n @ \mathbf xₙ
    x^2 3 @ x^23 @ x²3
    x^{23} @ x²³ @ x^{2 3}
    A^{-1} @ A⁻¹ @ A^{−1}
    x_i^2 @ x^2_i @ x_{i}^{2}
    {x_i}^2
    f' @ f^\prime @ f′
    f'^2 @ f^{\prime 2}
    A^\top @ A^{\intercal}
    \frac{1}{2} @ \frac12 @ {1 \over 2} @ 1 \over 2
    \dfrac12 @ \cfrac{1}{2}
    \binom{n}{k} @ {n \choose k} @ \dbinom nk
    a \le b @ a \leq b @ a \leqslant b @ a ≤ b
    a \ne b @ a \neq b @ a \not= b @ a≠b
    a \notin b @ a \not\in b
    a := b @ a \coloneqq b @ a ≔ b
    (1 + 2) \times 3 @ （１＋２）×３
    1, \ldots, N @ 1, \dots, N @ 1, ..., N @ 1,…,N
    |x| @ \vert x \vert
    \|x\| @ \Vert x \parallel
    \{x\} @ \lbrace x \rbrace
    \left| x \right| @ \left\lvert x \right\rvert @ \left\vert x \right|
    \left\| x \right\| @ \left\lVert x \right\rVert
    \left\langle x \right\rangle @ \left< x \right>
    \bigl| x \bigr| @ \big\lvert x \big\rvert
    \bigl( x \bigr) @ \big( x \big)
    \sum_n x @ \sum\limits_n x @ \sum\nolimits_{n} x @ ∑_n x
    \max_k x @ \underset{k}{\max} x
    \text{if } @ \mbox{if } @ \textrm{if~} @ \text{{i}f   }
    \begin{pmatrix} a \\ b \end{pmatrix} @ \left(\begin{array}{c} a \\[1ex] b \\ \end{array}\right)
    \begin{cases} a & b \end{cases} @ \begin{dcases} a & b \end{dcases}
    a \\ b @ \begin{gather*} a \\ b \end{gather*} @ \begin{multline} a \\* b \\ \end{multline}
    a &= b \\ &= c @ \begin{eqnarray} a &=& b \\[2pt] &=& c \end{eqnarray}
    a &= c @ \begin{alignat}{1} a &= c \end{alignat} @ \begin{aligned}[t] a &= c \end{aligned}
    a &= b. @ \begin{equation} \begin{split} a &= b \\ \end{split}. \end{equation}
    c \\ d @ \begin{equation} c \end{equation} \begin{equation} d \end{equation}
    [a] &= b @ \begin{aligned}[a] &= b \end{aligned}
""")


@pytest.mark.parametrize("spellings", SPELLINGS, ids=lambda spellings: spellings[0])
def test_synonyms_give_one_tree_that_survives_printing(spellings):
    first = read(spellings[0])
    for spelling in (*spellings, latex_of(first)):
        assert read(spelling) == first, spelling


def test_different_formulas_give_different_trees():
    assert len({read(spellings[0]) for spellings in SPELLINGS}) == len(SPELLINGS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\mathbf{AB}", [Group((letter("A", "bf"), letter("B", "bf")))]),
        (r"\mathrm{Gam} \operatorname{atan2}", [letter("Gam", "rm"), letter("atan2", "op")]),
        (r"\mathrm dx", [letter("d", "rm"), letter("x")]),
        ("12.5\u00a0x 3.", [number("12.5"), letter("x"), number("3"), Atom(Kind.SYMBOL, ".")]),
        (r"\mathbf1\mathbf1", [number("1", "bf"), number("1", "bf")]),
        ("^a", [Scripted(Group(()), None, (letter("a"),))]),
        (r"\Bigr\|", [Atom(Kind.CLOSE, r"\rVert", size="Big")]),
        (r"\text{5\% α ≤ 場合}", [Text("5% α ≤ 場合")]),
        (r"\underbrace{x}_n", [Annotated(r"\underbrace", (letter("x"),), (letter("n"),))]),
    ],
)
def test_trees(text, expected):
    assert list(items(text)) == expected


@pytest.mark.parametrize(
    ("text", "marks"),
    [
        (r"a \tag{1} \\ b \label{eq:b_2}", [("1", ""), ("", "eq:b_2")]),
        (r"\begin{aligned} a \\ b \\ \end{aligned}, \tag{4.91}", [("", ""), ("4.91", "")]),
        (r"\label{all} \begin{split} a \\ b \end{split}", [("", ""), ("", "all")]),
        (r"\begin{multline} \tag*{2} a \\ b \end{multline}", [("", ""), ("2", "")]),
        (r"\begin{align} \label{top} a \\ b \end{align}", [("", "top"), ("", "")]),
    ],
)
def test_tags_and_labels_go_on_their_row(text, marks):
    assert [(row.tag, row.label) for row in read(text).rows] == marks


def test_comments_end_with_their_line_and_are_not_printed():
    text = "a = 5\\% % from b\r\n + c \\tag{1} %say"
    layout = read(text)
    assert [c.text for c in layout.comments] == [" from b", "say"]
    assert [text[c.start : c.end] for c in layout.comments] == [" from b", "say"]
    assert latex_of(layout) == r"a = 5 \% + c"


def test_nodes_know_their_source():
    pieces = [r"\mathbf{x}_{n}^2", ":=", r"\left( a \right)", "12.5", r"{a \over b}", "f''"]
    text = "  ".join(pieces)
    assert [text[node.start : node.end] for node in items(text)] == pieces


@pytest.mark.parametrize(
    ("definition", "use", "meaning"),
    cases(r"""
    \newcommand{\T}{^\top} @ A\T @ A^\top
    \renewcommand*\vec[1]{\mathbf{#1}} @ \vec x + \vec{y} @ \mathbf x + \mathbf y
    \def\pair#1#2{(#2, #1)} @ \pair a{\pair bc} @ ((c, b), a)
    \newcommand{\norm}[2][2]{\|#2\|_#1} @ \norm{x} \norm[1]{y} @ \|x\|_2 \|y\|_1
    \DeclareMathOperator*{\Tr}{Tr} @ \Tr A @ \operatorname{Tr} A
    \def\a{\b} \def\b{x} @ \a @ x
    \def\word{if} @ \text{only \word} @ \text{only if}
    """),
)
def test_macros_hold_for_the_whole_file(definition, use, meaning):
    assert read(definition).rows == ()
    assert read(use, definition) == read(meaning)


def test_a_macro_points_at_its_call_and_its_arguments_at_themselves():
    text = r"a \twice{b}"
    nodes = items(text, r"\newcommand{\twice}[1]{2 #1}")
    assert [text[node.start : node.end] for node in nodes] == ["a", r"\twice{b}", "b"]


def test_a_bad_definition_spoils_only_its_own_formula():
    assert read(r"\good", r"\newcommand{\bad}{", r"\def\good{x}") == read("x")


# A formula, the text from the place of the error onwards, and words of the message.
REFUSALS = cases(r"""
    a \cdto b @ \cdto b @ Did you mean `\cdot`?
    \begin{pmatirx} @ \begin{pmatirx} @ Did you mean `\begin{pmatrix}`?
    \def\loss{x} \los @ \los @ Did you mean `\loss`?
    a \phantom{-} b @ \phantom{-} b @ could differ
    \cancel{a} @ \cancel{a} @ could differ
    \color{white} a @ \color{white} a @ could differ
    a \not< b @ \not< b @ could differ
    =\!\!\!\!/ @ \!/ @ over another
    a \hspace{-1em} b @ \hspace{-1em} b @ positive length
    {1}{2} @ {2} @ part of the number
    1{.}5 @ 5 @ part of the number
    2 & 3^x @ 3^x @ part of the number
    \overset{\circ}{x} @ \overset{\circ}{x} @ above a relation
    \mathbb{2} @ 2} @ TeX has no
    \mathcal{x} @ x} @ TeX has no
    \text{if $x} @ $x} @ not closed
    \text{$a & b$} @ & b$} @ cannot stand here
    \textcolor{white}{a} @ \textcolor{white}{a} @ could differ
    \pdv{f}{x} @ \pdv{f}{x} @ unknown command
    \text{\alpha} @ \alpha} @ inside text
    x^a^b @ ^b @ double superscript
    x^a' @ ' @ double superscript
    x_a_b @ _b @ double subscript
    x^ @ ^ @ argument is missing
    a + {b @ {b @ not closed
    a } @ } @ closes nothing
    \left( a \\ b \right) @ \left( a \\ b \right) @ not closed
    \left{ a \right} @ { a \right} @ A printed brace
    a \middle| b @ \middle| b @ needs a `\left`
    a \over b \over c @ \over c @ ambiguous
    \begin{align} a @ \begin{align} a @ not closed
    \begin{align} a \end{split} @ \end{split} @ closes nothing
    {\begin{split} a \end{split}} @ \begin{split} a \end{split}} @ whole formula
    \begin{array} a \end{array} @ \begin{array} a \end{array} @ its columns
    \begin{cases} a & b & c \end{cases} @ & c \end{cases} @ too many
    a \\[b] c @ [b] c @ must hold a length
    \tag{1} @ \tag{1} @ a formula to name
    a \tag{1} \tag{1} @ \tag{1} \tag{1} @ already has
    a ☃ @ ☃ @ U+2603
    a # b @ # b @ cannot stand here
    \newcommand{x}{y} @ \newcommand{x}{y} @ cannot be read
    \def\f#1{#2} @ #2} @ no argument `#2`
    \def\f{a} \def\f{b} @ \f{b} @ another definition
    \def\f{\f} \f @ \f @ in terms of itself
    \def\f#1{\f{#1#1}} \f x @ \f x @ expand to more than
""")


@pytest.mark.parametrize(("text", "rest", "words"), REFUSALS)
def test_refusals(text, rest, words):
    with pytest.raises(Diagnostic) as refusal:
        read(text)
    assert words in refusal.value.detail
    assert text[refusal.value.span.column - 1 :] == rest


@pytest.mark.parametrize(
    ("opening", "closing"), [("x^{", "}"), (r"\left(", r"\right)"), (r"\hat ", "")]
)
def test_nesting_is_limited(opening, closing):
    def nested(depth):
        return opening * depth + "x" + closing * depth

    assert len(items(nested(MAX_DEPTH))) == 1
    with pytest.raises(Diagnostic, match="levels deep"):
        read(nested(MAX_DEPTH + 1))
    with pytest.raises(Diagnostic, match="longer than"):
        read(nested(50_000))


def test_the_longest_formula_is_read():
    assert len(items("x" * MAX_CHARACTERS)) == MAX_CHARACTERS
