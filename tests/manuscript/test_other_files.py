"""Other generators' dialects, notebooks, LaTeX, and checking one section at a time."""

import json
from pathlib import Path

import pytest

BLOCK = "<!-- check\na, b : real\n-->\n"
TEX = "% check\n% a, b : real\n\n"
TRUE, FALSE = "a + a = 2 a", "a + a = 3 a"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": kind, "source": [text]} for kind, text in cells]})


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("STEPCHECK_CACHE", raising=False)

    def files(texts):
        for name, text in texts.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")

    return files


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.md", '!!! note "T"\n\n    Words\n\n    $$\n    @\n    $$\n\nAfter.'),
        ("n.md", '??? tip\n    === "Tab"\n\n        $@$'),
        ("n.md", '!!! note "Why $@$"'),
        ("n.md", ":::{math}\n:label: x\n@\n:::"),
        ("n.md", "::::{note}\n:class: x\n:::{math}\n@\n:::\n::::"),
        ("n.md", "\\newcommand{\\twice}[1]{\n2 #1}\\def\\x{a}\n\n$@ + \\twice{\\x} - 2 a$"),
        ("n.markdown", "<pre>\n$1 = 2$\n\n</pre>\n\n<code>$1 = 2$</code> and $@$"),
        ("n.md", "{% highlight sh %}\necho $HOME\n{% endhighlight %}\n$@$"),
        ("n.qmd", "::: {.callout-note}\n$$\n@\n$$ {#eq-x}\n:::\n```{python}\n'$1 = 2$'\n```"),
        (
            "n.Rmd",
            "```{r, echo=FALSE}\nd$x = d$y\n```\n\\begin{equation}\n@ (\\#eq:x)\n\\end{equation}",
        ),
        ("n.tex", "\\verb|$1=2$| \\$5 % $1 = 2$\n\\begin{verbatim}\n$ {\n\\end{verbatim}\n$@$"),
        ("n.tex", "\\begin{theorem}\\footnote{\\(@\\)}\\end{theorem}"),
        ("n.tex", "\\begin{displaymath}@\\end{displaymath}"),
        ("n.tex", "\\def\\ab#1.{x}\\newcommand{\\be}{\\begin{equation}}\n\\[ @ % a $\n\\]"),
        ("n.tex", "\\def\\x{a}\\newcommand\\y{\\x}\n\\begin{align*}@ + \\y - a\\end{align*}"),
        ("n.tex", "$a$$b$ and\\\\[2pt] $$@ \\text{ for } a > 0$$"),
        ("n.tex", "\\ensuremath{@}"),
        ("n.tex", "\\[@\n\n\\]"),
        ("n.md", "{{< math >}}\n$$@$$\n{{< /math >}}"),
        ("n.md", "```{note}\nSo {math}`@`.\n```"),
        ("n.md", "<script>\nx = '$1 = 2$'\n</script>\n\n$@$"),
        ("n.Rmd", '```{theorem, name="T"}\n$@$\n```'),
        ("n.Rmd", "```{asis, echo=TRUE}\n$@$\n```\n```{r, fig.cap='$a$'}\nd$x = d$y\n```"),
        ("n.tex", r"\href[page=2]{a%20b}{x} \path{%} \Verb|%| \mintinline[a]{c++}{%} $@$"),
        ("n.tex", r"\lstnewenvironment{code}{}{}\begin{code}d$x\end{code} \boxed{@}"),
        ("n.tex", r"\newcommand{\vect}[1]{\ensuremath{\mathbf{#1}}} \vect{x} and $@$"),
        ("n.tex", r"\begin{tikzpicture}[x=1cm]\end{tikzpicture}\input{glyphtounicode} $@$"),
        ("n.tex", "$@$\n\\end{document}\n$1 = 2$"),
        ("n.tex", "\\iffalse\n\\end{document}\n\\fi $@$"),
    ],
)
def test_the_formula_is_found(check, name, text):
    head = TEX if name == "n.tex" else BLOCK
    assert check(head + text.replace("@", TRUE), name=name).verdicts == ["checked"]
    assert check(head + text.replace("@", FALSE), name=name).verdicts == ["false"]


@pytest.mark.parametrize(
    "display",
    [
        "```{math}\n:label: eq-x\n\n@\n```",
        "```{math}\n---\nlabel: eq-x\n---\n@\n```",
        "$$\n@\n$$ {#eq-x}",
        "$$\n@\n$$ (eq-x)",
        "$$\n@\n$$\n:eqlabel:`eq-x`",
    ],
)
def test_a_label_can_be_cited(check, display):
    text = BLOCK + display.replace("@", "a = 2 b % assume") + "\n\n$$\na - b = ? % from eq-x\n$$"
    assert check(text.replace("?", "b")).verdicts == ["assumption", "checked"]
    assert check(text.replace("?", "a")).verdicts == ["assumption", "false"]


def test_jekylls_inline_formula_does_not_break_a_chain(check):
    text = f"---\nlayout: post\n---\n{BLOCK}$$a + a = 2 a$$\n\nFor any $$b$$ this is\n\n$$= 2 a + b - b$$"
    assert check(text).verdicts == ["checked", "checked"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("n.md", "<!-- check\na : real", "not read"),
        ("n.md", ":::{math}\n1 = 2", "never closed"),
        ("n.qmd", "```{=latex}\n$1 = 2$\n```", "raw LaTeX"),
        ("n.ipynb", "{", "not valid JSON"),
        ("n.ipynb", "[]", "not a notebook"),
        ("n.tex", "$1 = 2", "never closed"),
        ("n.tex", "\\begin{align} 1 = {2 \\end{align}", "never closed"),
        ("n.tex", "\\input{gone}", "no file"),
        ("n.tex", "\\input{n}", "read already"),
        (
            "n.tex",
            "\\def\\be{\\begin{equation}}\\def\\ee{\\end{equation}}\\be 1 = 2 \\ee",
            "not read",
        ),
        ("n.tex", "\\newenvironment{eq}{\\[}{\\]}\\begin{eq}1 = 2\\end{eq}", "not read"),
        ("n.tex", "\\begin{IEEEeqnarray}{c}1 = 2\\end{IEEEeqnarray}", "not read"),
        ("n.tex", "$1 = 1$ \\begin{mine}(a + b)^2 \\le a^2\\end{mine}", "not read"),
        ("n.tex", "$1 = 1$ then \\mine{\\frac{1}{2} = 1}", "not read"),
        ("n.tex", "\\def\\x{1}$\\x = 1$ \\renewcommand{\\x}{2} $\\x = 1$", "another definition"),
        ("n.tex", "\\let\\sin\\cos $\\sin 0 = 0$", "\\let"),
        ("n.tex", "$1$ = $2$", "runs on"),
        ("n.tex", r"\begin{align} 1 = 1 \intertext{as $1 = 2$} 2 = 2 \end{align}", "no step"),
        ("n.md", "$1 = 1$ and :math:`1 = 2`", "this form"),
        ("n.md", "$1 = 1$ and {math}``1 = 2``", "this form"),
        ("n.md", "$1 = 1$\n\n.. math:: 1 = 2", "this form"),
        ("n.md", "$1 = 1$ {% katex %} 1 = 2 {% endkatex %}", "this form"),
        ("n.md", '<script type="math/tex">\n1 = 2\n</script>', "this form"),
        ("n.md", "It costs $5, so $1 = 1$ and we pay $6.", "never closed"),
        ("n.Rmd", "Take d$x, so that $a = b$, and d$y.", "never closed"),
        ("n.md", "```katex\n1 = 2\n```", "`math`"),
        ("n.md", "```{raw} latex\n\\[1 = 2\\]\n```", "raw LaTeX"),
        ("n.qmd", "---\nabstract: So \\(2 \\le 1\\).\n---", "front matter"),
        ("n.qmd", '```{python}\n#| fig-cap: "$1 = 2$"\n```', "caption"),
        ("n.qmd", "```{r}\n#| fig-cap: |\n#|   So $1 = 2$\n```", "caption"),
        ("n.md", "% check\n% a : real\n\n$1 = 1$", "not read"),
        ("n.md", ":::{code-block} c\n:caption: $1 = 2$\n:::", "caption"),
        ("n.tex", r"\begin{lstlisting}[caption={$1 = 2$}]\end{lstlisting}", "caption"),
        ("n.tex", r"\def\both{So \rul}\def\rul{$1 = 2$} \both", "`\\both` prints"),
        ("n.tex", r"\newenvironment{e}{\[}{\]}\def\f#1{\begin{e}#1\end{e}}\f{1}", "`\\f` prints"),
        ("n.tex", r"\def\k{1 = 2}\def\m#1{$#1$} \m{\k}", "`\\m` prints"),
        ("n.tex", r"\def\k{1 = 2}\def\m{So $\k$.} \m", "`\\m` prints"),
        ("n.tex", r"\def\m#1{$#1$} \m{1 = 2}", "`\\m` prints"),
        ("n.tex", r"\begin{mine} 1 = 2 \label{wrong} \text{always} \end{mine}", "`mine` prints"),
    ],
)
def test_what_is_not_read_is_refused(check, name, text, words):
    result = check(text, name=name)
    assert result.status == 2
    assert words in result.details


def test_environments_of_text_and_drawings_are_not_taken_for_maths(check):
    text = r"""\newcommand{\half}{\frac{1}{2}}
\begin{center}$\half = 0.5$\end{center}
\begin{figure}\includegraphics[width=3cm]{a}\end{figure}
\begin{tikzpicture}\draw[color=red] (0,0) -- (1,1);\end{tikzpicture}
"""
    assert check(text, name="n.tex").status == 0


def test_a_place_in_a_notebook_names_its_cell(write, run, check):
    text = notebook(("markdown", BLOCK), ("code", "'$1 = 2$'"), ("markdown", f"$$\n{FALSE}\n$$"))
    write({"n.ipynb": text, "n.md": "$1 = 1$"})
    status, printed = run("check", "n.ipynb")
    assert status == 1
    assert "n.ipynb:cell 3:2:7: false" in printed
    assert f"    {FALSE}\n          ^" in printed
    (step,) = check(text, name="n.ipynb").steps
    assert (step["cell"], step["line"], step["column"]) == (3, 2, 7)


def test_inputs_have_their_own_places_and_renew_the_cache(write, run):
    main = "\\usepackage{mine}\\section{A}\n% check\n% a : positive\n\n\\input{parts/one}\n\\section{B}\n% check\n% a : real\n"
    write({"book.toml": 'title = "T"\ninclude = ["**/*.tex"]', "main.tex": main})
    write({"mine.sty": "\\def\\k{1}", "parts/one.tex": "\n" * 20 + "So $|a| = \\k a$."})
    assert run("check", ".") == (0, "1 checked\n")
    write({"mine.sty": "\\def\\k{2}"})
    status, printed = run("check", ".")
    assert status == 1
    assert "one.tex:21:9: false" in printed


def test_an_input_cannot_leave_the_book(write, run):
    write({"b/book.toml": 'title = "T"', "b/m.tex": "\\input{../x}", "x.tex": "$1 = 1$"})
    status, printed = run("check", "b/m.tex")
    assert status == 2
    assert "outside the book" in printed


def test_included_files_are_checked_and_not_published(write, run):
    write({"book.toml": 'title = "T"\ninclude = ["a.qmd"]', "n.md": "$1 + 1 = 2$"})
    write({"a.qmd": "$1 + 1 = 3$", "b.qmd": "$1 + 1 = 4$"})
    status, printed = run("check", ".")
    assert status == 1
    assert "1 checked, 1 false" in printed
    assert "b.qmd:1:1: this file is not checked" in printed
    assert run("build", "html")[0] == 0
    write({"book.toml": 'title = "T"\ninclude = ["../*.qmd"]'})
    assert "globs inside the book" in run("check", ".")[1]


def test_the_notations_macros_hold_for_the_book(write, run):
    write(
        {
            "book.toml": 'title = "T"',
            "notation.md": "\\newcommand{\\two}{2}",
            "n.md": "$1 + 1 = \\two$",
        }
    )
    assert run("check", ".") == (0, "1 checked\n")
    assert run("build", "html")[0] == 0
    write({"notation.md": "\\newcommand{\\two}{3}"})
    assert run("check", ".")[0] == 1


def test_existing_notes_are_checked_one_section_at_a_time(write, run):
    text = f"# A\n\n$x = \\odd$ costs $5\n\n## B\n\n{BLOCK}\n### C\n\n$@$\n\n## D\n\n$$1 = 2$$\n"
    write({"n.md": text.replace("@", TRUE), "m.tex": "\\section{A} $1 = 2$ $"})
    assert run("new", "--book", ".")[0] == 0
    assert run("check", ".") == (0, "1 checked, 3 not yet checked\n")
    write({"n.md": text.replace("@", FALSE)})
    assert run("check", ".")[0] == 1
    write({"n.md": "# A\n\n```chek\na : real\n```\n\n$1 = 2$"})
    assert run("check", ".")[0] == 2


def test_a_section_that_is_not_yet_checked_is_still_published(write, run):
    write(
        {
            "book.toml": 'title = "T"\npartial = true',
            "n.md": f"# A\n\n{BLOCK}${TRUE}$\n\n# B\n\n$$1 = 2$$",
        }
    )
    assert run("check", ".") == (0, "1 checked, 1 not yet checked\n")
    assert run("build", "html")[0] == 0


@pytest.mark.parametrize("again", ["\\renewcommand{\\k}{2}", "\\let\\k\\pi"])
def test_a_macro_that_changes_outside_the_checked_sections_is_refused(write, run, again):
    text = f"\\def\\k{{1}}@\nWords % check\n$1 = 2$\n\\section{{A}}\n{TEX}$\\k a = a$"
    write({"book.toml": 'title = "T"\npartial = true', "n.tex": text.replace("@", "")})
    assert run("check", "n.tex") == (0, "1 checked, 1 not yet checked\n")
    write({"n.tex": text.replace("@", again)})
    assert run("check", "n.tex")[0] == 2


def test_a_relation_inside_a_macro_for_prose_is_refused(check):
    assert "not read" in check("\\def\\claim{$1 \\ne 1$} So \\claim.", name="n.tex").details


def test_a_blank_line_in_a_math_directive_starts_another_equation(check):
    text = f"{BLOCK}```{{math}}\n{TRUE}\n\n{FALSE}\n```"
    assert check(text).verdicts == ["checked", "false"]


def test_a_bookdown_label_names_its_own_row(check):
    rows = "a &= 2 b (\\#eq:x) % assume\n\\\\ b &= b (\\#eq:y)"
    text = f"{BLOCK}\\begin{{align}}{rows}\\end{{align}}\n\n$a - b = b % from eq:x$"
    assert check(text, name="n.Rmd").verdicts == ["assumption", "checked", "checked"]


def test_jekyll_unescapes_between_single_dollars(check):
    text = "---\nlayout: post\n---\n```check\nx_a : real\n```\n$x\\_a + x_a = 2 x_a$"
    assert check(text).verdicts == ["checked"]


@pytest.mark.parametrize("magic", ["%%latex", "%%markdown"])
def test_a_cell_that_only_prints_maths_is_read(check, magic):
    text = notebook(("code", f"{magic}\n$$1 = 2$$"))
    assert check(text, name="n.ipynb").verdicts == ["false"]


@pytest.mark.parametrize(
    ("main", "others"),
    [
        (r"\InputIfFileExists{p/a}{}{}\InputIfFileExists{gone}{}{}", {}),
        (r"\includestandalone[width=1cm]{p/a}", {}),
        (r"\import{p/}{b}", {"p/b.tex": r"\input{a}", "a.tex": "$1 = 1$"}),
        (r"\documentclass{c}\input{p/a}$\k = 1$", {"c.cls": r"\input{d}", "d.tex": r"\def\k{1}"}),
    ],
)
def test_every_kind_of_input_is_followed(write, run, main, others):
    write({"m.tex": main, "p/a.tex": "$1 = 2$", **others})
    status, printed = run("check", "m.tex")
    assert status == 1
    assert "a.tex:1:4: false" in printed


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("n.md", f"## Problem\n{BLOCK}## Solution\n@", 1),
        ("n.md", f"## A\n{BLOCK}::: {{.callout-note}}\n## Note\n:::\n\n@", 1),
        ("n.md", f"## A\n{BLOCK}> # Note\n\n@", 1),
        ("n.md", f"## A\n{BLOCK}::: a\n:::\n\n## B\n@", 0),
        ("n.md", f"## A\nPay $5.\n## B\n{BLOCK}@", 1),
        ("n.md", "## A\n<!---\xa0check\na : real\n--->\n@", 1),
        ("n.md", "## A\n<!-- check a : real -->\n@", 2),
        ("n.md", "## A\n<!--\ncheck\na : real\n-->\n@", 2),
        ("n.md", "## A\n::: check\na : real\n:::\n@", 2),
        ("n.md", "## A\n<!-- check this: real data differ -->\n@", 0),
        ("n.tex", f"\\titleformat{{\\section}}{{}}\n{TEX}\\section{{A}} @", 1),
        ("n.tex", f"\\section{{A}}\n{TEX}\\begin{{parts}}\\part[5]{{@}}\\end{{parts}}", 1),
        ("n.tex", "\\section{A} $5\n\\section{B}\n% check\n% a : real\n@", 1),
        ("n.tex", "\\section{A} % check\n% a : real\n@", 2),
        ("n.tex", "\\section{A}\\[\n% check\n% a : real\n1\\] @", 2),
        ("n.tex", "\\def\\part#1{\\input{#1}}\\section{A}\\part{b} @", 2),
        ("n.tex", "\\section{A}\n% check the sign\n@", 0),
    ],
)
def test_no_declared_section_is_left_unchecked(write, run, name, text, status):
    write({"book.toml": 'title = "T"\npartial = true', name: text.replace("@", f"${FALSE}$")})
    assert run("check", name)[0] == status


@pytest.mark.parametrize(
    "formula",
    [
        r"a + a \overset{\eqref{eq:x}}{=} @ a",
        r"\begin{aligned} &\hphantom{=} a + a \\ &= @ a \qedhere \end{aligned}",
        r"\begin{aligned} \MoveEqLeft[3] a + a \\ &= \textcolor{red}{@} a \end{aligned}",
        r"|2 a| = @ a \quad \text{for $a > 0$}",
        r"\therefore \big{(} a + a \big{)} = @ a",
        r"\begin{aligned} a + a \intertext{which, in $a$, is} &= @ a \end{aligned}",
        r"\lim_{a \searrow 0} 2 |a| / a = @",
        r"\lim_{a \uparrow 0} 2 |a| / a = -@ \hfill \blacksquare",
        r"\pdv{a} a^2 = @ a",
        r"\dv[2]{(a^2)}{a} = @",
        r"\pdv{(a^2 b)}{a}{b} = @ a",
        r"\abs{-2 a} = @ \abs{a}",
        r"\exp{a + a} = e^{@ a}",
    ],
)
def test_other_authors_latex_is_read(check, formula):
    text = f"\\usepackage{{physics}}\n{TEX}\\[{formula}\\]"
    assert check(text.replace("@", "2"), name="n.tex").verdicts == ["checked"]
    assert check(text.replace("@", "3"), name="n.tex").verdicts == ["false"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("book.toml", 'title~= "T"'),
        ("n.md", "---\ntitle:~T\n---"),
        ("n.md", "---\ntitle:~T\nstars: 1\n---"),
        ("n.md", "```python\n```~\n$1 = 2$\n```"),
        ("n.md", "~```python\n\n```"),
        ("n.ipynb", '{"cells":~[]}'),
    ],
)
def test_a_non_breaking_space_is_named(write, run, name, text):
    write({"a.md": "$1 = 1$", name: text.replace("~", "\xa0")})
    status, printed = run("check", ".")
    assert status == 2
    assert "non-breaking space" in printed
