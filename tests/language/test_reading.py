"""How formulas are read: each row is true as printed, and false with one change."""

import pytest

NAMES = r"""
    N, K, D : size
    n, m : index(N)
    j, k : index(K)
    i : index(D)
    r : integer(0..5)
    a, b, x, y, \mu : real
    u, s, \lambda : positive
    t : binary
    z_n, c_{nk} : real
    \mathbf{x}, \mathbf{y} : vector(D) parts x_i, y_i
    \mathbf{A}, \mathbf{B} : matrix(D, D)
    \mathbf{S} : spd(D)
    \mathbf{U} : orthogonal(D) columns \mathbf{u}_i
    \mathbf{X} : matrix(N, D) rows \mathbf{v}_n
    \boldsymbol{\pi} : simplex(K) parts \pi_k
    \mathbf{t} : onehot(K) parts t_k
    \mathcal{C}_k : partition(N)
    f : function(real -> real)
"""

# The formula, a piece of it, and what makes it false in that piece's place.
ROWS = [
    (r"\ln 2u = \ln 2 + \ln u", r"\ln 2 + \ln u", r"u \ln 2"),
    (r"\ln u \ln s = (\ln u)(\ln s)", r"(\ln u)(\ln s)", r"\ln(u \ln s)"),
    (r"\ln{u/s} = \frac{\ln u}{s}", r"\frac{\ln u}{s}", r"\ln u - \ln s"),
    (r"{a + b}^2 = a + b^2", "a + b^2", "(a + b)^2"),
    (r"\exp\{a\}^2 = e^{2a}", "2a", "a^2"),
    (r"\sum_n z_n + a = a + \sum_m z_m", "= a", "= N a"),
    (r"-a^2 = -(a a)", "-(", "("),
    (r"a/u \cdot b = \frac{ab}{u}", "{ab}{u}", "{a}{ub}"),
    (r"\sin^2 a + \cos^2 a = 1", "+", "-"),
    (r"\tan^{-1}(\tanh a) = \arctan \tanh a", r"\arctan", r"\tan"),
    (r"\log_2 8^{r} = 3 r", "3", "2"),
    (r"\sqrt[3]{u^6} = u^2", "[3]", "[2]"),
    (r"|a - |b|| = \lvert |b| - a \rvert", "|b| - a", "b - a"),
    (r"\max(a, b) + \min(a, b) = a + b", r"\min", r"\max"),
    (r"\max_n z_n \ge z_m", r"\max", r"\min"),
    (r"\binom{r + 1}{2} = \frac{(r + 1) r}{2}", "r}{2}", "r}{3}"),
    (r"(r + 1)! = (r + 1) \Gamma(r + 1)", r"\Gamma(r + 1)", r"\Gamma(r + 2)"),
    (r"t^2 = t", "= t", "= 1"),
    (r"\sum_{r=0}^{N} \binom{N}{r} = 2^N", "r=0", "r=1"),
    (r"\sum_{r=0}^{\infty} \frac{a^r}{r!} = e^a", "r=0", "r=1"),
    (r"\sum_{t} u^t = 1 + u", "1 + u", "u"),
    (r"\sum_{r \in \{1, 3\}} u^r = u + u^3", "u^3", "u^2"),
    (r"\sum_{m \ne n} z_m = \sum_m z_m - z_n", " - z_n", ""),
    (r"\sum_{n,k} c_{nk} = \sum_k \sum_n c_{nk}", r"\sum_k \sum_n", r"\sum_n"),
    (r"\sum_{n=2}^N (z_n - z_{n-1}) = z_N - z_1", "z_N - z_1", "z_N"),
    (r"\sum_k \sum_{n \in \mathcal{C}_k} z_n = \sum_n z_n", r" \in \mathcal{C}_k", ""),
    (r"z_1 + \cdots + z_N = \sum_n z_n", r"\sum_n", r"N \sum_n"),
    (r"1 + 2 + \cdots + N = \frac{N(N+1)}{2} % when N > 1", "N+1", "N-1"),
    (r"\sum_{\mathbf{t}} \prod_k \pi_k^{t_k} = 1", "= 1", "= K"),
    (r"\sum_k \delta_{jk} \pi_k = \pi_j", r"\delta_{jk}", ""),
    (r"\mathbf{x} \cdot \mathbf{y} = \sum_i x_i y_i", "y_i", "x_i"),
    (r"(\mathbf{AB})^T = \mathbf{B}^T \mathbf{A}^\top", r"(\mathbf{AB})", r"(\mathbf{BA})"),
    (r"\mathbf{A} \mathbf{x}^T \mathbf{y} = (\mathbf{x} \cdot \mathbf{y}) \mathbf{A}", r") \mathbf{A}", r") \mathbf{A}^T"),
    (r"(\mathbf{A} \mathbf{x})_i = (\mathbf{x}^T \mathbf{A}^T)_i", r"\mathbf{A}^T", r"\mathbf{A}"),
    (r"|\mathbf{A} \mathbf{S}| = \det \mathbf{A} \det \mathbf{S}", r"\det \mathbf{A}", r"|\det \mathbf{A}|"),
    (r"\sum_i \mathbf{u}_i \mathbf{u}_i^T = \mathbf{I}", r"\mathbf{I}", r"\mathbf{0}"),
    (r"\mathbf{X}^T \mathbf{X} = \sum_n \mathbf{v}_n \mathbf{v}_n^T", r"\sum_n", "N"),
    (r"\operatorname{Tr}(\operatorname{diag}(\mathbf{x}) + \mathbf{I}) = D + \mathbf{1}^T \mathbf{x}", "D +", "1 +"),
    (r"\begin{vmatrix} \mathbf{S} & \mathbf{x} \\ \mathbf{0} & a \end{vmatrix} = a |\mathbf{S}|", "a |", "a^D |"),
    (r"(a, b)^T = \begin{pmatrix} a \\ b \end{pmatrix}", "(a, b)", "(b, a)"),
    (r"\mathbf{S} + \mathbf{x} \mathbf{x}^T \succ 0", "+", "-"),
    (r"\mathbf{x} \mathbf{x}^T \succeq 0", r"\succeq", r"\succ"),
    (r"u \mathbf{S}^{-1} \mathbf{x} \propto \mathbf{S}^{-1} \mathbf{x}", r"\propto \mathbf{S}^{-1}", r"\propto"),
    (r"|a| = \begin{cases} a & \text{if } a > 0 \\ -a & \text{otherwise} \end{cases}", "a > 0", "a > 1"),
    (r"(a \pm b)^2 = a^2 \pm 2ab + b^2", r"\pm 2", r"\mp 2"),
    (r"|a| = \pm a", r"\pm a", r"\pm b"),
    (r"\frac{d}{dx} f(x^2) = 2x f'(x^2)", "2x ", ""),
    (r"\partial^2 (x^3 y) / \partial x \partial y = 3x^2", "3x", "6x"),
    (r"\frac{\partial^2}{\partial x^2} x^3 = 6x", "6", "3"),
    (r"\frac{\partial \ln s}{\partial s^2} = \frac{1}{2 s^2}", "2 s^2", "s"),
    (r"\frac{\partial}{\partial z_m} \sum_n z_n^2 = 2 z_m", "2 z_m", r"2 \sum_n z_n"),
    (r"\frac{\partial}{\partial x_i} \|\mathbf{x}\|^2 = 2 x_i", "2 x_i", "x_i"),
    (r"\frac{\partial}{\partial \mathbf{x}} \mathbf{A} \mathbf{x} = \mathbf{A}", r"= \mathbf{A}", r"= \mathbf{A}^T"),
    (r"\frac{\partial}{\partial \mathbf{A}} \operatorname{Tr}(\mathbf{AB}) = \mathbf{B}^T", r"\mathbf{B}^T", r"\mathbf{B}"),
    (r"\frac{\partial \ln |\mathbf{S}|}{\partial \mathbf{S}} = \mathbf{S}^{-1}", r"\mathbf{S}^{-1}", r"\mathbf{S}"),
    (r"\nabla_{\mathbf{x}} \nabla_{\mathbf{y}} \mathbf{x}^T \mathbf{A} \mathbf{y} = \mathbf{A}", r"= \mathbf{A}", r"= \mathbf{A}^T"),
    (r"\left. x^2 y \right|_{x = 2, y = a} = 4a", "4a", "2a"),
    (r"\left[ x^2 \right]_{x=a}^{b} = b^2 - a^2", "b^2 - a^2", "a^2 - b^2"),
    (r"\int_1^u \frac{dx}{x} = \ln u", "_1", "_2"),
    (r"\int \mathrm{d}x \, x \mathcal{N}(x \mid \mu, s) = \mu", r"= \mu", "= s"),
    (r"\lim_{x \to 0} \frac{\sin 2x}{x} = 2", "= 2", "= 1"),
    (r"\left(1 + \frac{a}{N}\right)^N \to e^a % as N -> inf", "e^a", "e^{-a}"),
    (r"e^x = 1 + x + O(x^2) % as x -> 0", "x^2", "x^3"),
    (r"\ln u \to \infty % as u -> inf", r"\ln u", r"-\ln u"),
    (r"\ln N! \simeq N \ln N - N % as N -> inf, error O(\ln N)", r"O(\ln N)", "O(1)"),
    (r"\mathcal{N}(x \mid \mu, s) \propto e^{-(x - \mu)^2 / (2s)} % const in x", "in x", "in x, s"),
    (r"\ln(u \pi_k) = \ln \pi_k + \text{const} % const in k", r"= \ln", "="),
    (r"\delta_{jk} = 0, \quad j \ne k", r", \quad j \ne k", ""),
    (r"\sqrt{x^2} = x \quad \text{for } x > 0", "> 0", "> -1"),
    (r"z_n - z_{n-1} = -(z_{n-1} - z_n), \quad n = 2, \ldots, N", "-(", "("),
    (r"a + a = 2a, \qquad b b = b^2", "b^2", "2b"),
    (r"a + a = 2a \qquad b b = b^2", "b^2", "2b"),
    (r"\begin{gathered} a + a = 2a \\ -b b = -b^2 \end{gathered}", "b^2", "2b"),
    (r"\begin{aligned} a + a &= 2a & b b &= b^2 \end{aligned}", "b^2", "2b"),
    (r"\begin{aligned} a (b + x) &= \left\{ a b \right. \\ &\quad \left. + a x \right\} \end{aligned}", "+ a x", "+ x"),
    (r"\mathbf{x}' \mathbf{x} = ||\mathbf{x}||_2^2", "^2", ""),
    (r"\sum_{1 \le n < m \le N} 1 = \binom{N}{2}", "{N}", "{N + 1}"),
    (r"x^2 \le x \quad \forall x \in [0, 1]", "1]", "2]"),
    (r"\begin{aligned} a + a &= 2a && \text{by algebra} \end{aligned}", "2a", "3a"),
    (r"\boxed{a + a = 2a}", "2a", "3a"),
    (r"(a + a = 2a)", "2a", "3a"),
]  # fmt: skip


@pytest.mark.parametrize(("formula", "piece", "typo"), ROWS)
def test_the_formula_passes_and_its_typo_is_refuted(check, formula, piece, typo):
    right = check(f"$$\n{formula}\n$$", NAMES)
    assert right.status == 0, right.details
    assert "checked" in right.verdicts
    before, _, after = formula.rpartition(piece)
    wrong = check(f"$$\n{before}{typo}{after}\n$$", NAMES)
    assert wrong.status == 1, wrong.details


@pytest.mark.parametrize(
    ("definitions", "claim", "wrong"),
    [
        (r"$g_n \equiv \sum_m z_n z_m$", r"\sum_m g_m = (\sum_n z_n)^2", r"\sum_m g_m = N \sum_n z_n^2"),
        (r"$h \equiv a x$, $E(a) \equiv h^2$", "E(b) = b^2 x^2", "E(b) = a^2 x^2"),
        (r"$g(a, b) \equiv a - b$", "g(b, a) = b - a", "g(b, a) = 0"),
        (r"$h \equiv 2x$, $E \equiv h^2 + x$", r"\frac{\partial E}{\partial h} = 2h", r"\frac{\partial E}{\partial h} = 2h + \frac12"),
        (r"$s(a) \equiv a^2$", "s(a) s = a^2 s", "s(a) s = a s^2"),
        (r"$p(a) \equiv a^2$, $p(b) \equiv b^3$", "p(a) p(b) = a^2 b^3", "p(a) p(b) = a^2 b^2"),
        (r"$\mathbf{P}^{-1} \equiv 2 \mathbf{S}$", r"2 \mathbf{P S} = \mathbf{I}", r"\mathbf{P} = 2 \mathbf{S}"),
        (r"$v^2 \equiv u$, $\ln w \equiv a$", "v^4 w = u^2 e^a", "v^2 w = u a"),
        (r"$E(\mathbf{x}) \equiv \|\mathbf{x}\|^4$", r"\nabla E(\mathbf{y}) = 4 \|\mathbf{y}\|^2 \mathbf{y}", r"\nabla E(\mathbf{y}) = 4 \|\mathbf{x}\|^2 \mathbf{x}"),
        (r"$\pi_0 \equiv \pi$", r"\cos \pi_0 = -1", r"\cos \pi_k = -1"),
    ],
)  # fmt: skip
def test_definitions_bind_as_a_reader_expects(check, definitions, claim, wrong):
    right = check(f"${claim}$, where {definitions}.", NAMES)
    assert right.status == 0, right.details
    assert check(f"${wrong}$, where {definitions}.", NAMES).status == 1


def test_an_array_is_assembled_from_its_defined_parts(check):
    names = NAMES + r"    \mathbf{h} : vector(N) parts h_n"
    text = r"$h_n \equiv \mathbf{v}_n^T \mathbf{x}$, so $\mathbf{h} = %s \mathbf{X} \mathbf{x}$."
    assert check(text % "", names).status == 0
    assert check(text % "2", names).status == 1


def test_a_display_that_opens_with_a_sign_continues_the_one_before(check):
    text = "$$\n(a + b)^2 = (a + b)(a + b)\n$$\n\nand so\n\n$$\n= a^2 + %s ab + b^2\n$$"
    assert check(text % "2", NAMES).verdicts == ["checked", "checked"]
    assert check(text % "3", NAMES).verdicts == ["checked", "false"]


def test_ranges_and_bare_maths_are_no_steps(check):
    result = check(r"For $n = 1, \ldots, N$ and $w^2$, $a = a$." + "\n\n$$\nw + q\n$$", NAMES)
    assert result.verdicts == ["checked", "said"]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("a + w = w + a", "w is not declared"),
        (r"F G^T = H", "Also undeclared in this formula: G, H"),
        (r"G^T = G", "`G : matrix(D, D)`"),
        (r"\sum_{N=1}^N a = N a", "both the variable"),
        ("1/2x = x", "ambiguous"),
        (r"\mathbf{x} \mathbf{y} = 0", "cannot multiply"),
        (r"\mathbf{x} + a = \mathbf{x}", "cannot add"),
        (r"\mathbf{x} > 0", "cannot order"),
        ("z_k = z_k", "takes K values"),
        ("(a + b = a", "no partner"),
        ("a + = a", "missing"),
        (r"a \in \mathbb{Q}", "cannot be checked"),
        (r"a \simeq a", "needs its limit"),
        (r"a = a + \mathrm{const}", "what the constant is free of"),
        (r"a = a \text{ or } b", "is in no step"),
        ("a, b = b", "is in no step"),
        (r"\begin{pmatrix} a = 1 \\ b = 2 \end{pmatrix}", "is no step"),
        (r"\{ a = 2a \}", "is no step"),
        (r"a \text{ = } 2a", "is no step"),
        (r"\int x = 0", "differential"),
        (r"\nabla x^2 = 2x", "function of one parameter"),
        (r"\operatorname{Tr}(\mathbf{I}) = D", "size of the identity"),
        (r"a \equiv 2", "already declared"),
        (r"a^3 \equiv 2", "not a name"),
        (r"a(x + y) \equiv a x + y", "already has a meaning"),
        (r"z_1 \equiv 0", "already has a meaning"),
        (r"f(-x) \equiv x", "already has a meaning"),
        (r"g \equiv z_n", "free on the right"),
        (r"g \equiv g + 1", "in terms of itself"),
        (r"u^2 + u^4 + \cdots + u^{2N} = 0", "one running index"),
        ("a = a % asume", "Did you mean `assume`"),
        ("a = a % from", "cannot be read"),
        ("a = a % skip", "cannot be read"),
        ("a = a % from nowhere", "no step has the label"),
        ("a = a % say; goal", "cannot be both"),
        ("w = a % say", "w is not declared"),
        ("% assume\na = a", "no step before"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(check, formula, cause):
    result = check(f"$$\n{formula}\n$$", NAMES)
    assert result.status == 2
    assert cause in result.details


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("b real", 1, "declares nothing"),
        ("b : reel", 5, "Did you mean `real`"),
        ("a : positive", 1, "already declared"),
        ("b c : real", 1, "not a name"),
        (r"\mathbf{b} : vector(M)", 21, "M is not declared"),
        (r"\mathbf{b} : vector(a)", 14, "sums and products of sizes"),
        (r"\mathbf{b} : matrix(2)", 14, "matrix(N, D)"),
        ("b : real where b", 16, "not a condition"),
        ("b : real nonempty", 5, "cannot take"),
        ("b : interval(0, b)", 1, "in terms of itself"),
        ("n : index(3..1)", 5, "is empty"),
        ("use elsewhere", 5, "no file called"),
    ],
)
def test_a_bad_declaration_is_located(check, line, column, cause):
    result = check("$a = a$", f"a : real\n{line}")
    assert result.status == 2
    assert [(step["line"], step["column"]) for step in result.failures][:1] == [(3, column)]
    assert cause in result.details


def test_an_ordinary_comment_leaves_the_step_a_claim(check):
    assert check("$a = 2a % by the chain rule, as before$", NAMES).verdicts == ["false"]


def test_one_run_reports_every_problem(check):
    result = check("$a = w$, $a = 2a$, $a = \\cdto$ and $a = a$.", "a : real\nb : reel")
    assert result.verdicts == ["error", "error", "false", "error", "checked"]


def test_an_endless_chain_of_definitions_is_refused(check):
    chain = "\n\n".join(f"$a_{{{n + 1}}} \\equiv a_{{{n}}}$" for n in range(300))
    result = check(f"$a_0 \\equiv x$\n\n{chain}", "x : real where a_{300} > 0")
    assert result.status == 2
    assert "nested too deeply" in result.details


def test_a_size_cannot_have_a_distribution(check):
    assert "cannot have a distribution" in check("$N = N$", "N : size\nN ~ normal(0, 1)").details


PHYSICS = r"""
    x, \Delta x, \Delta H, \Delta S, \delta t : real
    T : positive
    \mathbf{a}, \mathbf{b}, \mathbf{c}, \Delta \mathbf{r} : vector(3)
"""


@pytest.mark.parametrize(
    ("formula", "old", "new"),
    [
        (r"(x + \Delta x)^2 = x^2 + 2 x \Delta x + \Delta x^2", r"+ \Delta x^2", r"+ x \Delta x"),
        (r"\Delta G \equiv \Delta H - T \Delta S, \quad \frac{\partial (\Delta G / T)}{\partial T} = -\frac{\Delta H}{T^2}", "= -", "= "),
        (r"\frac{\partial}{\partial \Delta x} x \Delta x / \delta t = \frac{x}{\delta t}", "{x}", r"{\Delta x}"),
        (r"\frac{\sin(x + \Delta x) - \sin x}{\Delta x} \to \cos x % as \Delta x -> 0", r"\cos", r"\sin"),
        (r"\int_0^T \Delta x \, \mathrm{d} \Delta x = T^2 / 2", "/ 2", "/ 3"),
        (r"\mathbf{a} \times \Delta \mathbf{r} = -\Delta \mathbf{r} \times \mathbf{a}", "= -", "= "),
        (r"\mathbf{a} \times (\mathbf{b} \times \mathbf{c}) = (\mathbf{a} \cdot \mathbf{c}) \mathbf{b} - (\mathbf{a} \cdot \mathbf{b}) \mathbf{c}", " - ", " + "),
        (r"(1, 0, 0)^T \times (0, 1, 0)^T = (0, 0, 1)^T", "0, 0, 1", "0, 0, -1"),
    ],
)  # fmt: skip
def test_increments_and_cross_products(check, formula, old, new):
    assert check(f"$${formula}\n$$", PHYSICS).status == 0
    assert check(f"$${formula.replace(old, new)}\n$$", PHYSICS).status == 1


@pytest.mark.parametrize(
    ("formula", "more", "told"),
    [
        (r"\Delta x = \Delta x", r"\Delta : real", "ambiguous"),
        (r"\mathbf{a} \cdot \mathbf{b} \times \mathbf{c} = 0", "", "ambiguous"),
        (r"\Delta T = 0", "", r"Add `\Delta T : real`"),
    ],
)
def test_unclear_increments_and_products_are_refused(check, formula, more, told):
    result = check(f"${formula}$", f"{PHYSICS}    {more}")
    assert result.status == 2
    assert told in result.details


def test_an_increment_that_is_no_name_is_a_product(check):
    assert check(r"$\Delta x^2 = x x \Delta$", r"\Delta, x : real").status == 0
