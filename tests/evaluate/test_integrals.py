"""Each true integral passes, its near miss fails, and what has no value never passes."""

import re

import pytest

DECLARATIONS = r"""
    D, K : size
    i : index(D)
    k : index(K)
    x, y, \mu, \nu : real
    a, b, v, s, \tau : positive
    c : interval(3, 5)
    \epsilon : interval(0.01, 0.02)
    \rho : interval(0, 1)
    t : binary
    u_k : real
    \mathbf{x}, \mathbf{m}, \mathbf{n} : vector(D)
    \mathbf{w} : vector(D) parts w_i
    \mathbf{S}, \mathbf{T} : spd(D)
    \mathbf{L}, \mathbf{W} : spd(2)
    \boldsymbol{\pi} : simplex(K) parts \pi_k
    \alpha_k : interval(0.5, 4)
    f(x) : function(real)
    g(\mathbf{x}) : function(real)
    F(x, y) : function(real)
    p(x, y) : density
    q(\tau, \rho \mid x) : density
    r(t, k, x) : density
    h(\mathbf{x}) : density
"""
GAUSSIAN = r"\mathcal{N}(x \mid \mu, v)"
STANDARD = r"\mathcal{N}(x \mid 0, 1)"
VECTOR = r"\mathcal{N}(\mathbf{x} \mid \mathbf{m}, \mathbf{S})"

# The left side, the right side, and a wrong right side.
PAIRS = {
    "second moment": (rf"\int x^2 {GAUSSIAN} dx", r"\mu^2 + v", r"\mu^2 + 1.0000001 v"),
    "zero by symmetry": (rf"\int (x - \mu) {GAUSSIAN} dx", "0", "0.0000001"),
    "narrow far peak": (r"\int x (x - c) \mathcal{N}(x \mid c, \epsilon^2) dx", r"\epsilon^2", "0"),
    "peak beside a broad one": (
        rf"\int ({STANDARD} + \mathcal{{N}}(x \mid 100 c, \epsilon^2)) dx",
        "2",
        "1",
    ),
    "peak with its square multiplied out": (
        rf"\int ({STANDARD} + \exp(-(x^2 - 2 c x + c^2) / \epsilon^2)) dx",
        r"1 + \epsilon \sqrt{\pi}",
        "1",
    ),
    "value below the floats": (
        rf"\int {STANDARD} \mathcal{{N}}(x \mid 100, 1) dx",
        r"\mathcal{N}(100 \mid 0, 2)",
        "0",
    ),
    "heavy tails": (r"\int \frac{a}{a^2 + (x - \mu)^2} dx", r"\pi", r"\pi / a"),
    "singular ends": (
        r"\int \rho^{a - 1} (1 - \rho)^{b - 1} d\rho",
        r"\Gamma(a) \Gamma(b) / \Gamma(a + b)",
        r"\Gamma(a) \Gamma(b) / \Gamma(a + b + 1)",
    ),
    "singular inside": (r"\int_{\mu - 1}^{\mu + 4} |x - \mu|^{-1/2} dx", "6", "6.000001"),
    "half-line by type": (r"\int \tau^a e^{-\tau} d\tau", r"\Gamma(a + 1)", r"\Gamma(a)"),
    "reversed limits": (r"\int_\mu^\nu x \, dx", r"(\nu^2 - \mu^2) / 2", r"|\nu^2 - \mu^2| / 2"),
    "from infinity": (r"\int_\infty^\mu e^{-x} dx", r"-e^{-\mu}", r"e^{-\mu}"),
    "kink": (r"\int \exp(-|x - \mu| / a) dx", "2 a", "a"),
    "kink on a curve": (r"\int_0^{2 \sqrt{a}} |x^2 - a| dx", r"2 a^{3/2}", r"2 a^{3/2} / 3"),
    "narrow window": (
        r"\int \begin{cases} 1 & |x - c| < \epsilon \\ 0 & \text{otherwise} \end{cases} dx",
        r"2 \epsilon",
        "0",
    ),
    "window on a curve": (
        r"\int \begin{cases} 3 x^2 & (x^3 - c)^2 < \epsilon^4 \\ 0 & \text{otherwise} \end{cases} dx",
        r"2 \epsilon^2",
        "0",
    ),
    "narrow peak on a curve": (
        r"\int (e^{-\tau} + \mathcal{N}(\ln \tau \mid c, \epsilon^4) / \tau) d\tau",
        "2",
        "1",
    ),
    "many kinks": (rf"\int (|f(x)| - 2 \max(f(x), 0) + f(x) + 1) {STANDARD} dx", "1", "2"),
    "empty range": (r"\int_\mu^\mu e^x dx", "0", "1"),
    "staircase": (r"\int_0^4 \lfloor x \rfloor dx", "6", "8"),
    "integrand that is zero": (rf"\int ((a + b)^2 - a^2 - 2 a b - b^2) {GAUSSIAN} dx", "0", "1"),
    "logarithm of what underflows": (
        rf"\int {STANDARD} \ln \frac{{{STANDARD}}}{{\mathcal{{N}}(x \mid 0, \epsilon^2)}} dx",
        r"\ln \epsilon + (\epsilon^{-2} - 1) / 2",
        r"\ln \epsilon + \epsilon^{-2} / 2",
    ),
    "logarithm of a product": (
        rf"\int {STANDARD} \ln \prod_k 2 \mathcal{{N}}(x \mid u_k, \epsilon) dx",
        r"\sum_k (\ln (2 / (\pi \epsilon)) - (1 + u_k^2) / \epsilon) / 2",
        r"\sum_k (\ln (2 / (\pi \epsilon)) - u_k^2 / \epsilon) / 2",
    ),
    "moving limit": (
        r"\frac{\partial}{\partial \mu} \int_\mu^\nu \mu x \, dx",
        r"(\nu^2 - 3 \mu^2) / 2",
        r"(\nu^2 - \mu^2) / 2",
    ),
    "moving jump": (
        rf"\frac{{\partial}}{{\partial \mu}} \int \operatorname{{sign}}(x - \mu) {STANDARD} dx",
        r"-2 \mathcal{N}(\mu \mid 0, 1)",
        "0",
    ),
    "moving kink, twice": (
        rf"\frac{{\partial^2}}{{\partial \mu^2}} \int |x - \mu| {STANDARD} dx",
        r"2 \mathcal{N}(\mu \mid 0, 1)",
        "0",
    ),
    "functional derivative": (
        r"\frac{\delta}{\delta f(x)} \iint (f(x) - y)^2 p(x, y) dx dy",
        r"2 \int (f(x) - y) p(x, y) dy",
        r"2 \int (f(x) + y) p(x, y) dy",
    ),
    "member of a family": (
        r"\int_0^1 u_1 \sum_k u_k du_1",
        r"\frac13 + \frac12 (\sum_k u_k - u_1)",
        "1",
    ),
    "entry": (
        r"\int \exp(-\mathbf{w}^T \mathbf{w}) dw_i",
        r"\sqrt{\pi} \exp(w_i^2 - \mathbf{w}^T \mathbf{w})",
        r"\sqrt{\pi}",
    ),
    "triangle": (r"\int_0^a \int_0^x x y \, dy \, dx", "a^4 / 8", "a^4 / 4"),
    "integral in an integrand": (
        rf"\int {GAUSSIAN} \left( \int_{{-\infty}}^x \mathcal{{N}}(y \mid 0, 1) dy \right) dx",
        r"\int_{-\infty}^\mu \mathcal{N}(y \mid 0, 1 + v) dy",
        r"\int_{-\infty}^\mu \mathcal{N}(y \mid 0, v) dy",
    ),
    "inner integral that is zero": (
        rf"\int {GAUSSIAN} \left( \int (y - x) \mathcal{{N}}(y \mid x, s) dy \right) dx",
        "0",
        "0.000001",
    ),
    "kink in the plane": (
        rf"\iint |x - y| {STANDARD} \mathcal{{N}}(y \mid 0, s) dx dy",
        r"\sqrt{2 (1 + s) / \pi}",
        r"\sqrt{(1 + s) / \pi}",
    ),
    "funnel": (
        r"\iint \mathcal{N}(x \mid \mu, 1 / \tau) \tau e^{-b \tau} dx d\tau",
        "b^{-2}",
        "1/b",
    ),
    "far component in the plane": (
        rf"\iint ({STANDARD} \mathcal{{N}}(y \mid 0, 1)"
        r" + \mathcal{N}(x \mid 9 c, \epsilon^2) \mathcal{N}(y \mid c, \epsilon^2)) dx dy",
        "2",
        "1",
    ),
    "vector moments": (
        rf"\int \mathbf{{x}} \mathbf{{x}}^T {VECTOR} d\mathbf{{x}}",
        r"\mathbf{m} \mathbf{m}^T + \mathbf{S}",
        r"\mathbf{S}",
    ),
    "vector mixture": (
        rf"\int (\rho + \mathcal{{N}}(\mathbf{{n}} \mid \mathbf{{x}}, \mathbf{{T}})) {VECTOR}"
        r" d\mathbf{x}",
        r"\rho + \mathcal{N}(\mathbf{n} \mid \mathbf{m}, \mathbf{S} + \mathbf{T})",
        r"\rho + \mathcal{N}(\mathbf{n} \mid \mathbf{m}, \mathbf{S})",
    ),
    "vector with heavy tails": (
        r"\int (1 + \mathbf{x}^T \mathbf{S} \mathbf{x})^{-1 - D/2} d\mathbf{x}",
        r"\pi^{D/2} |\mathbf{S}|^{-1/2} / \Gamma(1 + D/2)",
        r"\pi^{D/2} |\mathbf{S}|^{-1} / \Gamma(1 + D/2)",
    ),
    "simplex": (
        r"\int \prod_k \pi_k^{\alpha_k - 1} d\boldsymbol{\pi}",
        r"\frac{\prod_k \Gamma(\alpha_k)}{\Gamma(\sum_k \alpha_k)}",
        r"\frac{\prod_k \Gamma(\alpha_k)}{\Gamma(1 + \sum_k \alpha_k)}",
    ),
    "definite matrices": (
        r"\int |\mathbf{L}|^{5/2} \exp(-\operatorname{Tr}(\mathbf{L})) d\mathbf{L}",
        r"\sqrt{\pi} \Gamma(4) \Gamma(7/2)",
        r"\Gamma(4) \Gamma(7/2)",
    ),
    "arbitrary joint density": (r"\iint p(x, y) dx dy", "1", r"\iint x p(x, y) dx dy"),
    "arbitrary bounded density": (r"\iint q(\tau, \rho \mid x) d\tau d\rho", "1", "2"),
    "arbitrary mixed density": (
        r"\sum_t \sum_k \int r(t, k, x) dx",
        "1",
        r"\sum_k \int r(1, k, x) dx",
    ),
    "arbitrary vector density": (r"\int h(\mathbf{x}) d\mathbf{x}", "1", "0"),
}

WITHOUT_VALUE = {
    "odd and divergent": r"\int \frac{x}{1 + x^2} dx = 0",
    "odd and divergent in the plane": r"\iint \frac{x}{1 + x^2} \mathcal{N}(y \mid 0, 1) dy dx = 0",
    "odd and unbounded": r"\int x \, dx = 0",
    "oscillating": r"\int \sin x \, dx = 0",
    "pole": r"\int_{\mu - 1}^{\mu + 1} \frac{dx}{x - \mu} = 0",
    "nested, with its mass below the floats": (
        rf"\int {STANDARD} \left( \int |y| \mathcal{{N}}(y \mid x, 1) \mathcal{{N}}(y \mid 99, 1) dy \right)"
        r"^2 dx = 0"
    ),
    "functional derivative at mixed arguments": (
        r"\frac{\delta}{\delta F(x, y)} \iint F(x + y, x - y) e^{-x^2 - y^2} dx dy = 0"
    ),
    "growing": r"\int \exp(x^2 / 2) dx > 0",
    "undefined on a half-line": rf"\int \sqrt{{x}}^2 {STANDARD} dx = 1 / \sqrt{{2 \pi}}",
    "over a discrete symbol": r"\int t \, dt = 1/2",
    "four dimensions": r"\int_0^1 \int_0^1 \int_0^1 \int_0^1 x y \mu \nu dx dy d\mu d\nu = 1/16",
    "jump that moves on a curve": (
        r"\frac{\partial}{\partial a} \int_0^9 \operatorname{sign}(x^3 - a) dx = 0"
    ),
}

FALSE_OF_ARBITRARY = {
    "even": "f(x) = f(-x)",
    "odd": "f(x) - f(0) = f(0) - f(-x)",
    "monotone": r"f(x + a) \ge f(x)",
    "additive": r"g(\mathbf{m}) + g(\mathbf{n}) = 2 g((\mathbf{m} + \mathbf{n}) / 2)",
    "independent": r"p(x, y) = \left( \int p(x, y) dy \right) \int p(x, y) dx",
    "symmetric": "p(0, 1) = p(1, 0)",
    "free of what is given": r"q(\tau, \rho \mid x) = q(\tau, \rho \mid 0)",
    "uniform in an index": "r(t, k, x) = r(t, 1, x)",
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_true_value_passes_and_a_near_miss_fails(check, name):
    left, right, wrong = PAIRS[name]
    result = check(f"$${left} = {right}$$\n\n$${left} = {wrong}$$\n", DECLARATIONS)
    assert result.verdicts == ["checked", "false"], result.details


@pytest.mark.parametrize("name", WITHOUT_VALUE)
def test_an_integral_that_cannot_be_computed_is_an_error(check, name):
    result = check(f"$${WITHOUT_VALUE[name]}$$\n", DECLARATIONS)
    assert result.verdicts == ["error"], result.details
    assert re.search(
        "undefined|not integrated|cannot (differentiate|take)|more work", result.details
    )


@pytest.mark.parametrize("name", FALSE_OF_ARBITRARY)
def test_arbitrary_functions_and_densities_have_no_special_form(check, name):
    result = check(f"$${FALSE_OF_ARBITRARY[name]}$$\n", DECLARATIONS)
    assert result.verdicts == ["false"], result.details


def test_a_normalising_constant_inside_an_integrand_adds_no_dimension(check):
    text = r"""
        $$Z \equiv \int \exp(-\mathbf{x}^T \mathbf{S} \mathbf{x}) d\mathbf{x}$$

        $$\int Z^{-1} \exp(-\mathbf{x}^T \mathbf{S} \mathbf{x}) d\mathbf{x} = 1$$
    """
    result = check(text, DECLARATIONS)
    assert result.verdicts == ["definition", "checked"], result.details
    assert "D from 1 to 20" in result.steps[1]["detail"]


def test_a_functional_derivative_in_the_plane_is_not_taken_for_zero(check):
    text = r"$$\frac{\delta}{\delta G(\mathbf{u})} \int G(\mathbf{u}) H d\mathbf{u} = 0$$"
    weight = r"$$H \equiv \exp(-\mathbf{u}^T \mathbf{u})$$"
    result = check(
        f"{weight}\n\n{text}", "\\mathbf{u} : vector(2)\nG(\\mathbf{u}) : function(real)"
    )
    assert result.verdicts[1] == "false" or "accurately" in result.details


def test_a_search_too_large_for_one_batch_is_split(check):
    declarations = r"""
        D : size where D < 2
        K : size where K > 1
        j, k : index(K)
        \mathbf{x} : vector(D)
        L_{kj} : real
        \mathbf{p} : simplex(K) parts p(\mathcal{C}_k)
        p(\mathbf{x} \mid \mathcal{C}_k) : density
        q(\mathcal{C}_j \mid \mathbf{x}) : density
    """
    text = r"""
        $R_j(\mathbf{x}) \equiv \sum_k L_{kj} \, p(\mathcal{C}_k) \, p(\mathbf{x} \mid \mathcal{C}_k)$
        $$\int \sum_j q(\mathcal{C}_j \mid \mathbf{x}) \, R_j(\mathbf{x}) \, \mathrm{d}\mathbf{x}
        \ge \int \min_j R_j(\mathbf{x}) \, \mathrm{d}\mathbf{x}.$$
    """
    assert check(text, declarations, "--seed", "11", name="1.23.md").status == 0
