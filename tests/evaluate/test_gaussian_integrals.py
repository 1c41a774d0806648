"""Polynomials times Gaussians are integrated exactly, in any dimension and at any scale."""

import pytest

DECLARATIONS = r"""
    K : size
    k : index(K)
    x, y, m : real
    s : positive
    \pi_k : positive
    u_k : real
    \mathbf{x}, \mathbf{y}, \mathbf{m}, \mathbf{z}_k : vector(4)
    \mathbf{A} : matrix(4, 4)
    \mathbf{S}, \mathbf{T} : spd(4)
    \mathbf{x} ~ \mathcal{N}(\mathbf{m}, \mathbf{S})
"""
BELL = r"\mathcal{N}(\mathbf{x} \mid \mathbf{m}, \mathbf{S})"
LINK = r"\mathcal{N}(\mathbf{y} \mid \mathbf{A} \mathbf{x}, \mathbf{T})"
SPREAD = r"\mathbf{T} + \mathbf{A} \mathbf{S} \mathbf{A}^T"
STANDARD = r"\mathcal{N}(x \mid 0, 1)"

PAIRS = {
    "marginal": (
        rf"\int {LINK} {BELL} d\mathbf{{x}}",
        rf"\mathcal{{N}}(\mathbf{{y}} \mid \mathbf{{A}} \mathbf{{m}}, {SPREAD})",
        rf"\mathcal{{N}}(\mathbf{{y}} \mid \mathbf{{A}}^T \mathbf{{m}}, {SPREAD})",
    ),
    "eight dimensions": (
        rf"\iint (\mathbf{{x}} - \mathbf{{m}}) \mathbf{{y}}^T {LINK} {BELL} d\mathbf{{x}} d\mathbf{{y}}",
        r"\mathbf{S} \mathbf{A}^T",
        r"\mathbf{S} \mathbf{A}",
    ),
    "entropy": (
        rf"-\int {BELL} \ln {BELL} d\mathbf{{x}}",
        r"\frac12 \ln |\mathbf{S}| + 2 \ln(2 \pi e)",
        r"\frac12 \ln |\mathbf{S}| + 2 \ln(2 \pi e) + 10^{-20}",
    ),
    "fourth moment": (
        rf"\int \|\mathbf{{x}} - \mathbf{{m}}\|^4 {BELL} d\mathbf{{x}}",
        r"(\operatorname{Tr} \mathbf{S})^2 + 2 \operatorname{Tr}(\mathbf{S}^2)",
        r"3 (\operatorname{Tr} \mathbf{S})^2",
    ),
    "tenth moment": (rf"\int x^{{10}} {STANDARD} dx", "945", "944"),
    "square of a mixture": (
        r"\int \left( \sum_k \pi_k \mathcal{N}(x \mid u_k, s) \right)^2 dx",
        r"\sum_k \pi_k \int \mathcal{N}(x \mid u_k, s) \sum_k \pi_k \mathcal{N}(x \mid u_k, s) dx",
        r"\sum_k \pi_k^2 \mathcal{N}(0 \mid 0, 2 s)",
    ),
    "product of Gaussians": (
        r"\frac{\int x \prod_k \mathcal{N}(u_k \mid x, s) dx}{\int \prod_k \mathcal{N}(u_k \mid x, s) dx}",
        r"\frac1K \sum_k u_k",
        r"\sum_k u_k",
    ),
    "member of a family": (
        r"\int \mathbf{z}_k \mathcal{N}(\mathbf{z}_k \mid u_k \mathbf{m}, \mathbf{S}) d\mathbf{z}_k",
        r"u_k \mathbf{m}",
        r"u_1 \mathbf{m}",
    ),
    "integral inside a logarithm": (
        rf"\int \mathcal{{N}}(y \mid 0, 1) \ln \left( \int \mathcal{{N}}(y \mid x, s) {STANDARD} dx \right) dy",
        r"-\frac12 \ln(2 \pi (1 + s)) - \frac{1}{2 (1 + s)}",
        r"-\frac12 \ln(2 \pi (1 + s)) - \frac{1}{2 s}",
    ),
    "derivative outside": (
        r"\frac{\partial}{\partial s} \int_{-\infty}^{\infty} x^2 e^{-s x^2} dx",
        r"-\frac34 \sqrt{\pi} s^{-5/2}",
        r"-\frac32 \sqrt{\pi} s^{-5/2}",
    ),
    "derivative inside": (
        r"\int x^2 \frac{\partial}{\partial s} \mathcal{N}(x \mid m, s) dx",
        "1",
        "0",
    ),
    "narrow and far": (
        r"\int (x - 10^{30})^2 \mathcal{N}(x \mid 10^{30}, 10^{-30} s) dx",
        "10^{-30} s",
        "10^{-31} s",
    ),
    "average of a polynomial": (
        r"\mathbb{E}[\|\mathbf{x}\|^2]",
        r"\|\mathbf{m}\|^2 + \operatorname{Tr} \mathbf{S}",
        r"\|\mathbf{m}\|^2 + \operatorname{Tr} \mathbf{S} + 10^{-20}",
    ),
    "average of an exponential": (
        r"\ln \mathbb{E}[\exp(\mathbf{y}^T \mathbf{x})]",
        r"\mathbf{y}^T \mathbf{m} + \frac12 \mathbf{y}^T \mathbf{S} \mathbf{y}",
        r"\mathbf{y}^T \mathbf{m} + \mathbf{y}^T \mathbf{S} \mathbf{y}",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_true_value_passes_and_a_near_miss_fails(check, name):
    left, right, wrong = PAIRS[name]
    result = check(f"$${left} = {right}$$\n\n$${left} = {wrong}$$\n", DECLARATIONS)
    assert result.verdicts == ["checked", "false"], result.details


@pytest.mark.parametrize(
    "integral",
    [
        r"\int x e^{x^2} dx",
        r"\iint x e^{-x^2 - y^2 + 3 x y} dx dy",
        r"\iint (x - y) e^{-(x - y)^2} dx dy",
        r"\int x e^{x^2 - x^2} dx",
    ],
)
def test_a_precision_that_is_not_definite_gives_no_value(check, integral):
    result = check(f"$${integral} = 0$$\n", DECLARATIONS)
    assert result.verdicts == ["error"], result.details


def test_a_defined_name_that_is_given_another_value_is_not_opened(check):
    text = rf"""
        $$h \equiv x^2$$

        $$\left. \int h {STANDARD} dx \right|_{{h = 3}} = 3$$

        $$\left. \int h {STANDARD} dx \right|_{{h = 3}} = 1$$
    """
    result = check(text, DECLARATIONS)
    assert result.verdicts == ["definition", "checked", "false"], result.details
