"""Spellings from other people's notes, each with a near miss."""

import pytest

from stepcheck.source import Excerpt
from stepcheck.tex import parse
from stepcheck.tex.printer import latex_of

REALS = "x, y : real"
ARRAYS = r"""
K : size
j, k : index(K)
\mathbf{a} : vector(K) parts a_k
\mathbf{A} : matrix(K, K) parts A_{jk}
"""
GAUSSIAN = r"""
z, w, m : real
s : positive
z ~ \mathcal{N}(m, s^2)
"""
TABLES = r"""
z, x : integer(0..2)
p(z), q(z), r(x \mid z) : density
c : real
z ~ p(z)
"""
LABELLED = GAUSSIAN + r"z ~ \mathcal{N}(2 m, 1) under q"
UNDER_Q = r"\sum_z z q(z)", r"\sum_z z p(z)"


@pytest.mark.parametrize(
    ("declarations", "text", "right", "wrong"),
    [
        (
            ARRAYS,
            r"$f(\mathbf{a}) \equiv 2 \mathbf{a}$, $f(\mathbf{a})_k^2 = @$",
            "4a_k^2",
            "2a_k^2",
        ),
        (
            ARRAYS,
            r"$f(\mathbf{A}) \equiv \mathbf{A}^T$, $f(\mathbf{A})_{jk} = @$",
            "A_{kj}",
            "A_{jk}",
        ),
        (ARRAYS, r"$\operatorname{diag}(\mathbf{a})_{kk} = @$", "a_k", "a_j"),
        (ARRAYS, r"$\underset{k}{\arg\min} a_k = \arg\max_k @$", "(-a_k)", "a_k"),
        (GAUSSIAN, r"$\mathbb{E} z^2 - \mathbb{E} z \, \mathbb{E} z = @$", "s^2", "0"),
        (GAUSSIAN, r"$\mathbb{E} z \cdot \mathbb{E} z / 2 = @$", "m^2 / 2", "m^2"),
        (GAUSSIAN, r"$\mathbb{E}_z z (z - m) = @$", "s^2", "m (z - m)"),
        (GAUSSIAN, r"$\operatorname{Var} z = @$", "s^2", "s"),
        (GAUSSIAN, r"$\langle z^2 \rangle - \langle z \rangle^2 = @$", "s^2", "0"),
        (GAUSSIAN, r"$\mathbb{E}_{z \sim \mathcal{N}(0, 4)}[z^2] = @$", "4", "m^2 + s^2"),
        (GAUSSIAN, r"$\mathbb{E}_{\mathcal{N}(w \mid m, 4)} w = @$", "m", "w"),
        (TABLES, r"$f(z) \equiv z + 1$, $\mathbb{E}_{f(z)}[z] = @$", "4 / 3", "8"),
        (LABELLED, r"$\mathbb{E}_{z \sim q}[z] = @$", "2 m", "m"),
        (TABLES, r"$\mathbb{E}_{z \sim q}[z] = @$", *UNDER_Q),
        (TABLES, r"$\mathbb{E}_{z \sim q(z)} z = @$", *UNDER_Q),
        (TABLES, r"$\mathbb{E}_{q(z)}[z] = @$", *UNDER_Q),
        (TABLES, r"$\langle z \rangle_q = @$", *UNDER_Q),
        (
            TABLES,
            r"$\mathbb{E}_{x \sim r(\cdot \mid z), z \sim q}[x] = \sum_{x, z} x r(x \mid z) @$",
            "q(z)",
            "p(z)",
        ),
        (REALS, r"$x \mathbb{1}[x > 0] = @(x, 0)$", r"\max", r"\min"),
        (REALS, r"$x \mathds{1}_{\{x > 0\}} = @(x, 0)$", r"\max", r"\min"),
        (REALS, r"$x \cdot 1\{x > 0\} = @(x, 0)$", r"\max", r"\min"),
        (REALS, r"$\mathbb{1}_{[0, 1]}(x) = I(0 \le x \le @)$", "1", "2"),
        (REALS, r"$dx \, dy = 2 \, dy \, dx % say$, $x + x = @$", "2 x", "x"),
        (REALS, r"$\left. x^2 \right|_{x = 2} = 4 \text{ and thus } x + x = @$", "2 x", "x"),
        ("z : complex", r"$z + z^* = 2 @(z)$", r"\Re", r"\Im"),
        (REALS, r"$x >> y % say$, $SE(x) \equiv (x - y)^2$, $SE(y + 2) = @$", "4", "2"),
        ("x, lr : real", r"$\frac{\partial}{\partial lr} (x \, lr^2) = @$", r"2 x \, lr", "0"),
        ("", r"$u, v \in \Re^d$, $u^T v = @$", "v^T u", "u^T u"),
        (
            "",
            r"$A \in \mathbb{R}^{p \times q}, u \in \mathbb{R}^q$, $\|A u\|^2 @ 0$",
            r"\ge",
            r"\le",
        ),
        ("", r"$t \in \{0, 1\}$, $t^2 = @$", "t", "1"),
        ("", r"$t \in \{-1, +1\}$, $t^2 = @$", "1", "t"),
        ("", r"$p \in (0, 1)$, $p^2 @ p$", "<", ">"),
        ("", r"$p \in [0, 1]$, $p (1 - p) @ 0$", r"\ge", ">"),
        ("", r"$p \in (0, 1)$, so $p \in (@, 2)$", "-1", "0.5"),
        ("", r"$\pi \in (@, 4)$", "3", "3.5"),
        ("", r"$y \equiv x^2$, $x \in \mathbb{R}$, $y \in [@, \infty)$", "0", "1"),
        (
            "",
            r"$m \in \mathbb{R} \text{ and } s \in \mathbb{R}_{>0}$, $x, y \sim N(m, s^2)$,"
            r" $\mathbb{E}[x (x + y)] = @$",
            "2 m^2 + s^2",
            "2 m^2",
        ),
        ("", r"$p \in (0, 1)$, $t \sim \mathrm{Bern}(p)$, $\mathbb{E} t = @$", "p", "1 - p"),
        (GAUSSIAN, r"$z \sim \mathcal{N}(m, s^2)$, $\mathbb{E}[z] = @$", "m", "s"),
        (TABLES, r"$z \sim p$, $\mathbb{E}[z] = @$", *UNDER_Q[::-1]),
        (ARRAYS, r"$\mathbf{A} \mathbf{a} \in \mathbb{R}^K$, $a_k^2 @ 0$", r"\ge", r"\le"),
    ],
)
def test_a_truth_passes_and_its_near_miss_is_false(check, declarations, text, right, wrong):
    result = check(text.replace("@", right), declarations)
    assert result.status == 0, result.details
    missed = check(text.replace("@", wrong), declarations)
    assert [step["verdict"] for step in missed.failures] == ["false"], missed.details


@pytest.mark.parametrize(
    ("declarations", "text", "message"),
    [
        (ARRAYS, r"$f(\mathbf{A}) \equiv \mathbf{A}$, $f(\mathbf{A})^T_{jk} = A_{jk}$", "entry's"),
        (GAUSSIAN, r"$\mathbb{E} z \cdot z = m z$", "how far"),
        (GAUSSIAN, r"$\mathbb{E} z \, \mathbb{E}[z] \, z = m^2 z$", "how far"),
        (GAUSSIAN, r"$\langle m | s | m \rangle = m^2 s$", "angle brackets"),
        (TABLES, r"$\mathbb{E}_{z \sim c}[1] = 3 c$", "no density"),
        (TABLES, r"$\mathbb{E}_{z \sim r(x \mid z)}[1] = 1$", "no distribution of z"),
        (TABLES, r"$\mathbb{E}_{z \sim q, z \sim p}[1] = 1$", "two distributions"),
        (TABLES, r"$\mathbb{E}_{z \sim q}[z \mid x] = 1$", "condition"),
        (TABLES, r"$z \sim q$", "not the distribution"),
        (GAUSSIAN, r"$z \sim \mathcal{N}(m, s)$", "not the distribution"),
        (LABELLED, r"$z \sim \mathcal{N}(2 m, 1)$", "not the distribution"),
        (GAUSSIAN, r"$y \equiv 2 z$, $y \sim \mathcal{N}(m, s^2)$", "cannot be given"),
        (REALS, r"$x \sim y$", "no density"),
        (REALS, r"$x \in \{0, 1\}$", "just the values"),
        (REALS, r"$x, y \in (0, 1)$", "just the values"),
        (REALS, r"$u \equiv x^2$, $u \in \mathbb{R}_{>0}$", "just the values"),
        ("s : positive", r"$s \in \mathbb{R}$", "just the values"),
        ("s : real where s > 0", r"$s \in \mathbb{R}$", "just the values"),
        ("", r"$A \in \mathbb{R}^{p \times q}$, $A \in \mathbb{R}^{q \times p}$", "makes it"),
        ("", r"$x \in \mathbb{R}^{\underbrace{2}_{= 3}}$", ""),
        (REALS, r"$dx \, dy = du \, dx % say$", "u is not declared"),
        (REALS, r"$dx \, dy = dy \, dx$", "product of differentials"),
        (REALS, r"$x << y$", "cannot be checked"),
        (REALS, r"$xy \equiv 2$", "not a name"),
        ("x, y, xy : real", r"$xy = yx$", "product"),
        ("lr : real\ng(lr) : function(real)", r"$g(lr) = g(lr)$", "product"),
    ],
)
def test_what_is_unclear_or_disagrees_is_refused(check, declarations, text, message):
    result = check(text, declarations)
    assert result.status == 2
    assert message in result.details


def test_a_printed_declaration_gets_no_tick(check):
    assert check(r"$x \in \mathbb{R}^d$, $p \in (0, 1)$").verdicts == ["said", "said"]


@pytest.mark.parametrize("call", [r"KL(q \| p)", r"N(\mu, \Sigma)"])
def test_an_undeclared_function_is_not_taken_for_a_size(check, call):
    details = check(f"${call} = 0$").details
    assert f"{call} is not declared" in details
    assert ": size" not in details


def test_the_blackboard_one_is_exported_in_a_font_that_has_it(tmp_path):
    assert latex_of(parse(Excerpt(r"\mathbb{1}", tmp_path), {})) == r"\mathbf{1}"
