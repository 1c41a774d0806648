"""`declare` makes ordinary derivations pass, and never a false one."""

import json

import pytest

# Each has its typo as <<right|wrong>>.
DERIVATIONS = {
    "definition and derivative": r"""
        Let $r > 0$. A disc has the area $A = \pi r^2$, so
        $$\frac{dA}{dr} = 2 \pi r = \frac{<<2|3>> A}{r}.$$""",
    "stationary point": r"""
        The cost is $J(c) = \sum_{i=1}^N (x_i - c)^2$, and
        $$\frac{dJ}{dc} = -2 \sum_{i=1}^N (x_i - c).$$
        Setting this to zero gives $c = \frac{1}{<<N|N - 1>>} \sum_{i=1}^N x_i$.""",
    "estimate under a new name": r"""
        The log likelihood is $\ell(\lambda) = n \ln \lambda - \lambda s$, for a sum $s > 0$.
        It is stationary at $\hat{\lambda} = <<n / s|s / n>>$.""",
    "plain arrays": r"""
        Define $L = (y - X w)^T (y - X w)$. Then
        $$\nabla_w L = -2 X^T y + 2 <<X^T X|X X^T>> w.$$""",
    "rows of a printed matrix": r"""
        Let $\mathbf{X} \in \mathbb{R}^{N \times D}$ have the rows $\mathbf{x}_i^\top$. Then
        $$\mathbf{X}^\top \mathbf{X} = <<|2>> \sum_{i=1}^N \mathbf{x}_i \mathbf{x}_i^\top.$$""",
    "symmetric matrix": r"""
        Let $A$ be a <<symmetric|square>> matrix. Then $\nabla_x x^T A x = 2 A x$.""",
    "hypothesis": r"""
        Suppose that $a + b = 1$. Then $a^2 - b^2 = a <<-|+>> b$.""",
    "equation to solve": r"""
        Consider the equation $2 x + c = 0$. It gives $x = <<-|>> c / 2$.""",
    "averages": r"""
        Let $X$ be a random variable. Then $Var(X) = E[X^2] <<-|+>> E[X]^2$.""",
    "independence": r"""
        Let $X$ and $Y$ be <<independent|two>> random variables. Then
        $\mathbb{E}[X Y] = \mathbb{E}[X] \mathbb{E}[Y]$.""",
    "constant": r"""
        Let $\ln p(x) = -\frac{1}{2} (x - m)^2$. Expanding,
        $$\ln p(x) = -\frac{1}{2} x^2 + <<|2>> m x + \mathrm{const}.$$""",
    "dots over a function": r"""
        Let $x(t) = \cos(\omega t)$. Then $\ddot{x}(t) = <<-|>> \omega^2 x(t)$.""",
    "product rule": r"""
        We have $\frac{d}{dx} (u v) = <<u|\frac{du}{dx}>> \frac{dv}{dx} + v \frac{du}{dx}$.""",
    "precision": r"""
        We have $\mathcal{N}(m \mid m, \tau^{-1}) = \sqrt{\tau / (<<2|4>> \pi)}$.""",
    "where after its use": r"""
        We have $(a + b)^2 - s = <<2|3>> a b$, where $s = a^2 + b^2$.""",
    "system of displays": r"""
        Solve the system
        $$x + y = 5$$
        $$x - y = 1$$
        Adding the two equations, $2 x = <<6|4>>$, so $x = <<3|2>>$ and $y = <<2|3>>$.""",
    "physical law": r"""
        To escape, the kinetic energy must match the depth of the well:
        $$\frac{1}{2} m v^2 = \frac{G M m}{R}$$
        Cancelling $m$ and solving for $v$,
        $$v = \sqrt{<<2|>> G M / R}.$$""",
    "root of a quotient": r"""
        Let $\omega = \sqrt{k / m}$. Then $m \omega^2 = <<|2>> k$.""",
    "logarithm of a quotient": r"""
        We have $\ln \frac{a b}{c} = \ln a + \ln b <<-|+>> \ln c$.""",
    "logarithm of the limits": r"""
        We have $\int_a^b \frac{dx}{x} = \ln \frac{<<b|a>>}{<<a|b>>}$.""",
    "full column rank": r"""
        Put $P = A (A^T A)^{-1} A^T$. Then $P^2 = <<|2>> P$.""",
    "a name e": r"""
        Let $b = (X^T X)^{-1} X^T y$ and $e = y <<-|+>> X b$. Then $X^T e = 0$.""",
    "derivative set to zero without a word": r"""
        Let $L(p) = k \ln p + (n - k) \ln(1 - p)$, so
        $$\frac{dL}{dp} = \frac{k}{p} - \frac{n - k}{1 - p} = 0.$$
        Solving for $p$, we get $p = <<k / n|n / k>>$.""",
    "derivative set to zero before an arrow": r"""
        Let $J = \sum_{i=1}^n (x_i - c)^2$. Then
        $$\frac{dJ}{dc} = -2 \sum_{i=1}^n (x_i - c) = 0
        \implies \hat{c} = \frac{<<1|2>>}{n} \sum_{i=1}^n x_i.$$""",
    "two roots": r"""
        Solve $x^2 - 5 x + 6 = 0$. We get $x = 2$ or $x = <<3|4>>$.""",
    "differentials": r"""
        Substitute $u = x^2$, so $du = <<2|>> x \, dx$.""",
    "condition after its claim": r"""
        We have $(a + b)^2 = a^2 + <<b^2|b>>$ if $a b = 0$, as we assume.""",
    "independent events": r"""
        Let $P(B \mid A) = P(A \cap B) / P(A)$.
        If $A$ and $B$ are <<independent|not independent>>, then $P(B \mid A) = P(B)$.""",
    "variance of a sample": r"""
        Let $X_1, \dots, X_n$ be i.i.d. with variance $\sigma^2$. Then
        $$\mathrm{Var}(\sum_{i=1}^n X_i) = n<<|^2>> \sigma^2.$$""",
    "Bernoulli in words": r"""
        Let $X$ be Bernoulli with parameter $p$. Then $\mathrm{Var}(X) = p (1 <<-|+>> p)$.""",
    "normal in words": r"""
        Let $X$ be normally distributed with mean $0$ and variance $\sigma^2$. Then
        $E[X^4] = <<3|2>> \sigma^4$.""",
    "unit vector": r"""
        Let $u$ be a <<unit|>> vector and $H = I - 2 u u^T$. Then $H^T H = I$.""",
    "chance in a probability": r"""
        Let $P(X = k) = (1 - p)^{k - 1} p$. Then
        $\sum_{k=1}^\infty k (1 - p)^{k - 1} p = <<1|2>> / p$.""",
    "derivative set to zero before a conclusion": r"""
        Let $S = (y - b x)^2 + b^2$. We need $\frac{dS}{db} = 2 b - 2 x (y - b x) = 0$, and so
        $b = x y / (1 <<+|->> x^2)$.""",
    "logarithm of a ratio of complements": r"""
        Let $D = \ln \frac{1 - p}{1 - q}$. Then
        $\frac{\partial D}{\partial q} = <<|->> 1 / (1 - q)$.""",
    "normalisation": r"""
        It must integrate to one: $\int_0^3 c x^2 \, dx = <<9|3>> c = 1$, so $c = 1 / <<9|3>>$.""",
    "equilibrium": r"""
        Let $D = a - b p$ and $S = c p$. In equilibrium $D = S$, so $p = a / (b <<+|->> c)$.""",
}
TRAPS = [
    r"We know that $x^2 \ge 0$. Hence $x = 3$.",
    r"For every real $x$, $\sqrt{x^2} = x$.",
    r"Taking logarithms, $\ln(x^2) = 2 \ln x$.",
    r"Given $y = 2 x + 1$, $y^2 = 4 x^2 + 2 x + 1$.",
    r"Let $s = a + b$. Therefore the square is $q = a^2 + b^2$.",
    r"We have $a^2 \ge 0$, and so $a > 0$.",
    r"Let $t > 0$, so that $|t| = t$. Now let $t$ be any number. Then $\sqrt{t^2} = t$.",
    r"Let $A$ and $B$ be square. Then $(A + B)(A - B) = A^2 - B^2$.",
    r"Let $f = x^3$. Then $\frac{df}{dx} = 2 x^2$, which vanishes when $x = 0$.",
    r"Let $f(x) = x^2$, where $f'(x) = x$.",
    r"At $t = 0$ we have $e^t = 1$. The square is $(1 + t)^2 = 1 + t$.",
    r"Let $a_{n+1} = 2 a_n + 1$. So we may write $a_{n+2} = 4 a_n + 2$.",
    r"Consider $(a + b)^2 = a^2 + b^2$. Also $a + b = b + a$.",
    r"Let $a = x + y$. Squaring gives $b = x^2 + y^2$, so $b - y^2 = x^2$ and $a - y = x$.",
    r"Assume $x > 0$, so $|x| = x$. Dropping this assumption, $|x|^3 = x^3$.",
    r"If $x > 0$ then $|x| = x$. Otherwise $|x| = x$ too.",
    r"If $A$ is symmetric, then $A^T A = A A^T$. In general, $\nabla_x x^T A x = 2 A x$.",
    r"We do not assume $x > 0$. Then $\sqrt{x^2} = x$.",
    r"Without assuming that $a = b$, we get $a^2 = a b$.",
    r"Let $x$ be a positive or negative number. Then $\sqrt{x^2} = x$.",
    r"Let $A$ be a negative semidefinite matrix. Then $x^T A x \ge 0$.",
    r"Let $c$ be the log probability. Then $|c| = c$.",
    r"Let $X$ and $Y$ be independent, and $Z$ a random variable. Then $E[X Z] = E[X] E[Z]$.",
    r"Let $X$ be a random variable. Then $\mathbb{E}[X Y] = Y \mathbb{E}[X]$.",
    r"By the distributive law, $a (b + c) = a b + c$. So $a (b + c) - c = a b$.",
    r"With $x^2 \ge x$ always true, we have $x^2 + 1 \ge x$.",
    r"Let $y = e^x$, where $y > 1$ for all $x$. Then $\ln y = x$.",
    r"Let $s = (a + b)^2 - (a - b)^2$. This simplifies to $t = 2 a b$. Hence $t - a b = a b$.",
    r"Let $y = x^3$. Differentiating, the slope is $m = 2 x^2$. At $x = 0$ we get $m = 0$.",
    r"Suppose $x + y = 5$. Doubling and adding the equations, $2 x + z = 7$, so $z = 2 y - 3$.",
    r"Solve $$2 x + a = 5, \quad 2 x = 5 - a, \quad 2 x = 5 + a, \quad x = (5 + a) / 2.$$",
    r"The square equals $(a + b)^2 = a^2 + c^2$. Hence $2 a b + b^2 = c^2$.",
    r"Energy is not conserved: $m g h = m v^2 / 2$. Hence $v^2 = 2 g h$.",
    r"Taking logarithms, $\ln(a x^2) = \ln a + 2 \ln x$.",
    r"Solve $x^2 = 4$. We get $x = 2$.",
    r"Solve $x^2 = 4$. We get $x = 2$ or $x = -2$ or $x = 5$.",
    r"Put $P = A (A^T A)^{-1} A^T$. Then $P = I$.",
    r"Let $E = x^2 + x$. Then $\frac{dE}{dx} = 2 x + 1 = 0$, and so $E + 1 = x^2 + x + 1$.",
    r"Let $X$ be Bernoulli with parameter $p$. In general, $E[X^2] = E[X]$.",
    r"Let $u$ be a unit vector. Now let $u$ be any vector. Then $u^T u = 1$.",
    r"Let $f = x^2$. Then $\frac{df}{dx} = 2 x = 0$, so $x = 1$.",
    r"It must integrate to one: $\int_0^1 2 c x \, dx = c = 1$. Also $c + c = 2 c$.",
]


def version(text, wrong):
    pieces = text.replace("<<", ">>").split(">>")
    chosen = (p.split("|")[wrong] if at % 2 else p for at, p in enumerate(pieces))
    return "\n".join(line.strip() for line in "".join(chosen).strip().splitlines()) + "\n"


@pytest.fixture
def declared(tmp_path, run):
    """Declares a file, and gives the exit status of checking it, and its new text."""

    def declare(text, name="notes.md", line=""):
        path = tmp_path / name
        path.write_text(text, encoding="utf-8", newline="")
        assert run("declare", f"{path}{line}", "--write")[0] == 0
        return run("check", path)[0], path.read_bytes().decode()

    return declare


@pytest.mark.parametrize("name", DERIVATIONS)
def test_a_derivation_passes_and_its_typo_does_not(declared, name):
    assert declared(version(DERIVATIONS[name], False))[0] == 0
    assert declared(version(DERIVATIONS[name], True))[0] != 0


@pytest.mark.parametrize("text", TRAPS)
def test_a_false_step_is_not_explained_away(declared, text):
    assert declared(text + "\n")[0] != 0


TEXT = "Let $r > 0$ and $A = r^2 = r r$. Then $\\sqrt{A} = r$.\n"


def test_without_write_it_prints_a_diff(tmp_path, run):
    (path := tmp_path / "notes.md").write_text(TEXT)
    status, output = run("declare", path)
    assert (status, path.read_text()) == (0, TEXT)
    assert "+r : positive" in output.splitlines()


@pytest.mark.parametrize(
    "text", [TEXT, r"Given $p(x, y)$, we have $p(x, y) \log \frac{p(x, y)}{p(x) p(y)} = 0$."]
)
def test_a_second_run_adds_nothing(declared, text):
    first = declared(text)
    assert declared(first[1]) == first


def test_it_adds_only_what_is_missing(declared):
    status, text = declared("```check\na : positive\n```\n\n$\\sqrt{a^2} + b = a + b$\n")
    assert (status, text.count("a : positive"), "b : real" in text) == (0, 1, True)


def test_it_keeps_line_ends_and_front_matter(declared):
    status, text = declared(f"---\ntitle: T\n---\n\n> {TEXT}".replace("\n", "\r\n"))
    assert (status, text.count("\n")) == (0, text.count("\r\n"))
    assert text.startswith("---\r\ntitle: T\r\n---\r\n")


@pytest.mark.parametrize(
    ("name", "text", "block"),
    [
        ("notes.qmd", TEXT, "<!-- check"),
        ("notes.md", f"```{{note}}\n# Discs\n{TEXT}```\n", "<!-- check"),
        ("notes.md", f"+++\ntitle = 'T'\n+++\n\n{TEXT}", "+++\n\n<!-- check"),
        ("notes.md", f"# Discs\n:label:`discs`\n\n{TEXT}", "# Discs\n:label:`discs`\n\n<!--"),
        ("notes.md", f"Round\ndiscs\n===\n\n{TEXT}", "Round\ndiscs\n===\n\n<!--"),
        ("notes.tex", "\\section{T} Let $A = r^2\n= r r$.\nSo $|A| = A$.\n", "$.\n% check"),
        ("notes.tex", f"\\begin{{document}}\n{TEXT}\\end{{document}}\n", "% check"),
    ],
)
def test_other_files_get_a_block_that_is_not_printed(declared, name, text, block):
    status, new = declared(text, name)
    assert (status, block in new, "say$" in new) == (0, True, name == "notes.md")


def test_a_row_of_a_table_is_not_broken_for_a_note(declared):
    row = "| Let $A = r^2 = r r$ | $a + a = 2 a$ |\n"
    assert declared(f"| one | two |\n|---|---|\n{row}")[1].endswith(row)


def test_a_file_that_only_inputs_others_names_them(tmp_path, run):
    (tmp_path / "part.tex").write_text(TEXT)
    (path := tmp_path / "main.tex").write_text("\\input{part}\n")
    status, output = run("declare", path)
    assert (status, "part.tex" in output) == (2, True)


def test_a_notebook_keeps_its_other_cells(declared):
    code = {"cell_type": "code", "source": ["x = 1"], "outputs": [], "metadata": {}}
    cells = [code, {"cell_type": "markdown", "source": ["# Discs\n", TEXT], "metadata": {}}]
    status, new = declared(json.dumps({"cells": cells, "nbformat": 4}, indent=1), "n.ipynb")
    assert (status, json.loads(new)["cells"][0]) == (0, code)


def test_a_line_picks_one_section_of_a_partial_book(tmp_path, declared, run):
    (tmp_path / "book.toml").write_text('title = "Notes"\npartial = true\n')
    status, text = declared(f"## One\n\nSo $u = v$.\n\n## Two\n\n{TEXT}", line=":7")
    assert (status, text.startswith("## One\n\nSo $u = v$.\n\n## Two\n\n<!-- check")) == (0, True)
    assert "1 not yet checked" in run("check", tmp_path)[1]


@pytest.mark.parametrize("text", [None, "Only words.\n", "An open $$ a = b\n"])
def test_a_file_with_no_step_is_refused_with_its_place(tmp_path, run, text):
    path = tmp_path / "notes.md"
    if text:
        path.write_text(text)
    status, output = run("declare", path, "--write")
    assert (status, output.startswith(f"{path}:1:")) == (2, True)
