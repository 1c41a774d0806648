"""Expectations under every law: right and wrong pairs, and the moment rules against SciPy."""

import numpy as np
import pytest
from scipy import integrate, stats

from stepcheck.evaluate.quadrature import moments

DECLARATIONS = r"""
    N, D, K : size
    n, l : index(N)
    i : index(D)
    k : index(K)
    x, y, x_n, m, \mu, u, w, g : real
    a, b, v, \tau, \beta_k, c_k : positive
    \rho, \theta : interval(0, 1)
    t_n, s_n : binary
    \mathbf{x}, \mathbf{m}, \mathbf{d}_n, \boldsymbol{\mu}_k, \mathbf{m}_k : vector(D)
    \mathbf{S}, \mathbf{W}_k, \boldsymbol{\Lambda}_k : spd(D)
    \mathbf{z}_n : onehot(K) parts z_{nk}
    \mathbf{r}_n : simplex(K) parts r_{nk}
    \boldsymbol{\pi} : simplex(K) parts \pi_k
    \boldsymbol{\alpha} : vector(K) of positive parts \alpha_k
    p(u, w) : density
    p(g \mid y) : density
    g ~ p(g \mid y)
    x ~ \mathcal{N}(m, v)
    x ~ \mathcal{N}(0, 1) under q
    x_n ~ \mathcal{N}(m, v)
    \mathbf{x} ~ \mathcal{N}(\mathbf{m}, \mathbf{S})
    \tau ~ gamma(a, b)
    \mu ~ \mathcal{N}(m, 1 / (v \tau))
    \theta ~ beta(a, b)
    t_n ~ bernoulli(\rho)
    s_n ~ \rho^{s_n} (1 - \rho)^{1 - s_n}
    \mathbf{z}_n ~ categorical(\mathbf{r}_n)
    \boldsymbol{\pi} ~ dirichlet(\boldsymbol{\alpha})
    \boldsymbol{\Lambda}_k ~ wishart(\mathbf{W}_k, D + 1 + c_k)
    \boldsymbol{\mu}_k ~ \mathcal{N}(\mathbf{m}_k, (\beta_k \boldsymbol{\Lambda}_k)^{-1})
    u, w ~ p(u, w)
"""
DEFINITIONS = r"""
$$\psi(a) \equiv \frac{d}{da} \ln \Gamma(a)$$

$$F(a) \equiv a \tau + x$$

"""
E, VAR, COV = r"\mathbb{E}", r"\operatorname{var}", r"\operatorname{cov}"
LOG_VOLUME = r"\sum_i \psi((D + 2 + c_k - i) / 2) + D \ln 2 + \ln |\mathbf{W}_k|"
RESIDUAL = r"(\mathbf{d}_n - \mathbf{m}_k)"
MIXTURE = (
    r"\sum_n \sum_k r_{nk} \{ \psi(\alpha_k) - \psi(\sum_k \alpha_k)"
    rf" + ({LOG_VOLUME} - D \ln (2 \pi) - SPREAD"
    rf" - (D + 1 + c_k) {RESIDUAL}^T \mathbf{{W}}_k {RESIDUAL}) / 2 \}}"
)

# The left side, the right side, and a wrong right side.
PAIRS = {
    "fourth moment": (rf"{E}[(x - m)^4]", "3 v^2", "v^2"),
    "twelfth moment": (rf"{E}[(x - m)^{{12}}]", "10395 v^6", "10396 v^6"),
    "second distribution": (rf"{E}_q[x^2]", "1", "m^2 + v"),
    "exponential": (rf"{E}[e^x]", "e^{m + v/2}", "e^m"),
    "kink": (rf"{E}[|x - m|]", r"\sqrt{2 v / \pi}", r"\sqrt{v}"),
    "step beyond the nodes of a small rule": (
        rf"{E}_q[\max(x, 5)]",
        r"5 + \int_5^\infty (y - 5) \mathcal{N}(y \mid 0, 1) dy",
        "5",
    ),
    "peak between the nodes of a small rule": (
        rf"{E}_q[1 + \mathcal{{N}}(x \mid 0.3, 0.000001)]",
        r"1 + \mathcal{N}(0.3 \mid 0, 1.000001)",
        "1",
    ),
    "derivative": (rf"\frac{{\partial}}{{\partial v}} {E}[x^4]", "6 m^2 + 6 v", "6 v"),
    "covariance": (rf"{COV}[\mathbf{{x}}]", r"\mathbf{S}", r"\mathbf{S}^{-1}"),
    "pairs of members": (rf"{E}[x_n x_l]", r"m^2 + \delta_{nl} v", "m^2 + v"),
    "biased variance": (rf"{E}[\sum_n (x_n - \frac1N \sum_l x_l)^2]", "(N - 1) v", "N v"),
    "variance of a sum of squares": (rf"{VAR}[\sum_n (x_n - m)^2]", "2 N v^2", "2 N^2 v^2"),
    "product of all members": (rf"{E}[\prod_n (x_n - m)^2]", "v^N", "0"),
    "gamma variance": (rf"{VAR}[\tau]", "a / b^2", "a / b"),
    "gamma logarithm": (rf"{E}[\ln \tau]", r"\psi(a) - \ln b", r"\ln a - \ln b"),
    "gamma root": (
        rf"{E}[\sqrt{{\tau}}]",
        r"\frac{\Gamma(a + 1/2)}{\Gamma(a) \sqrt{b}}",
        r"\sqrt{a / b}",
    ),
    "random parameter": (rf"{E}[\tau (\mu - m)^2]", "1 / v", "a / (b v)"),
    "one variable of two": (rf"{E}_\mu[\tau \mu]", r"\tau m", "a m / b"),
    "parameter rebound in the body": (rf"{E}[F(2 a)]", "2 a^2 / b + m", "4 a^2 / b + m"),
    "beta cube": (
        rf"{E}[\theta^3]",
        r"\frac{a (a + 1) (a + 2)}{(a + b) (a + b + 1) (a + b + 2)}",
        r"\frac{a^3}{(a + b)^3}",
    ),
    "binomial variance": (rf"{VAR}[\sum_n t_n]", r"N \rho (1 - \rho)", r"N \rho"),
    "product of all trials": (rf"{E}[\prod_n t_n]", r"\rho^N", "0"),
    "family with a density": (rf"{COV}[s_n, s_l]", r"\delta_{nl} \rho (1 - \rho)", "0"),
    "class counts": (rf"{VAR}[\sum_n z_{{nk}}]", r"\sum_n r_{nk} (1 - r_{nk})", r"\sum_n r_{nk}"),
    "dirichlet logarithm": (
        rf"{E}[\ln \pi_k]",
        r"\psi(\alpha_k) - \psi(\sum_k \alpha_k)",
        r"\ln \alpha_k - \ln \sum_k \alpha_k",
    ),
    "wishart inverse": (
        rf"{E}[\boldsymbol{{\Lambda}}_k^{{-1}}]",
        r"\mathbf{W}_k^{-1} / c_k",
        r"\mathbf{W}_k^{-1} / (D + 1 + c_k)",
    ),
    "mixture of Gaussians": (
        rf"{E}[\ln \prod_n \prod_k \{{ \pi_k \mathcal{{N}}(\mathbf{{d}}_n \mid"
        r" \boldsymbol{\mu}_k, \boldsymbol{\Lambda}_k^{-1}) \}^{z_{nk}}]",
        MIXTURE.replace("SPREAD", r"D / \beta_k"),
        MIXTURE.replace("SPREAD", r"1 / \beta_k"),
    ),
    "joint density": (rf"{COV}[u, w]", rf"{E}[u w] - {E}[u] {E}[w]", "0"),
    "variance under a density": (rf"{VAR}[2 g]", rf"4 {E}[g^2] - 4 {E}[g]^2", rf"2 {VAR}[g]"),
    "total variance": (rf"{VAR}[\tau \mu]", rf"{E}_\tau[{VAR}_\mu[\tau \mu]] + m^2 a / b^2", "0"),
}

WITHOUT_VALUE = {
    "mean of a reciprocal Gaussian": rf"{E}_q[1 / x] = 0",
    "odd quotient with poles": rf"{E}_q[x / (x^2 - 2)] = 0",
    "reciprocal gamma of small shape": rf"{E}[1 / \tau] = b / (a - 1)",
    "logarithm of a Gaussian": rf"{E}_q[\ln x] = {E}_q[\ln |x|]",
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_true_value_passes_and_a_near_miss_fails(check, name):
    left, right, wrong = PAIRS[name]
    result = check(f"{DEFINITIONS}$${left} = {right}$$\n\n$${left} = {wrong}$$\n", DECLARATIONS)
    assert result.verdicts[2:] == ["checked", "false"], result.details


@pytest.mark.parametrize("name", WITHOUT_VALUE)
def test_an_average_that_does_not_exist_is_an_error(check, name):
    result = check(f"$${WITHOUT_VALUE[name]}$$\n", DECLARATIONS)
    assert result.verdicts == ["error"]
    assert "undefined" in result.details


def mean_by_rule(make, parameters, level, variant, function):
    rule = make([[np.atleast_2d(each) for each in parameters]], level, variant, 2)
    return (function(rule.nodes[0]) * rule.weights[:, 0, 0]).sum()


def logdet(x):
    return np.linalg.slogdet(x)[1]


def first(x):
    return x[..., 0, 0]


@pytest.mark.parametrize("variant", [0, 1])
@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_the_gaussian_rules_are_exact_to_their_degree(level, variant):
    mean, covariance = np.array([[0.3], [-1.0], [0.5]]), np.eye(3) + 0.4
    direction, degree = np.array([1.0, -2.0, 0.7]), 2 * level + 1
    spread = np.sqrt(direction @ covariance @ direction)
    expected = stats.norm(direction @ mean[:, 0], spread).moment(degree)
    found = mean_by_rule(
        moments.normal,
        [mean, covariance],
        level,
        variant,
        lambda x: (x[..., 0] @ direction) ** degree,
    )
    assert found == pytest.approx(expected, rel=1e-10)


GAMMA_FUNCTIONS = [
    (1, lambda x: x),
    (1, np.log),
    (2, np.square),
    (3, lambda x: x * np.log(x)),
    (3, lambda x: np.log(x) ** 2),
    (3, lambda x: 1 / x),
]


@pytest.mark.parametrize("variant", [0, 1])
@pytest.mark.parametrize(("level", "function"), GAMMA_FUNCTIONS)
def test_the_gamma_rules_agree_with_scipy(level, function, variant):
    found = mean_by_rule(moments.gamma, [3.3, 1.7], level, variant, lambda x: function(first(x)))
    assert found == pytest.approx(stats.gamma(3.3, scale=1 / 1.7).expect(function), rel=1e-7)


DIRICHLET_FUNCTIONS = [
    (1, lambda a, b: b + np.log(a)),
    (2, lambda a, b: a * a + 3 * a * b + np.log(b)),
    (3, lambda a, b: a * np.log(a) + 2 * a * np.log(b)),
    (3, lambda a, b: np.log(a) ** 2 + 2 * np.log(a) * np.log(b)),
]


@pytest.mark.parametrize(("level", "function"), DIRICHLET_FUNCTIONS)
def test_the_dirichlet_rules_agree_with_scipy(level, function):
    counts = np.array([3.0, 4.0, 2.0])
    constant = stats.dirichlet(counts).pdf([1 / 3] * 3) * 3**6

    def integrand(b, a):
        return function(a, b) * constant * a**2 * b**3 * (1 - a - b)

    expected = integrate.dblquad(integrand, 0, 1, 0, lambda a: 1 - a)[0]
    for variant in (0, 1):
        found = mean_by_rule(
            moments.dirichlet, [counts[:, None]], level, variant, lambda x: function(*x[:, :2, 0].T)
        )
        assert found == pytest.approx(expected, rel=1e-6)


WISHART_FUNCTIONS = [
    (1, lambda x: x[..., 0, 1]),
    (1, logdet),
    (2, lambda x: x[..., 0, 1] * x[..., 1, 2]),
    (2, lambda x: first(x) ** 2),
    (3, lambda x: first(x) * logdet(x)),
    (3, lambda x: logdet(x) ** 2),
    (3, lambda x: np.linalg.inv(x)[..., 0, 1]),
]


@pytest.fixture(scope="module")
def wishart_draws():
    scale = (np.eye(3) + 0.5) / 8
    return scale, stats.wishart(7.5, scale).rvs(100_000, random_state=0)


@pytest.mark.parametrize(("level", "function"), WISHART_FUNCTIONS)
def test_the_wishart_rules_agree_with_scipy_draws(wishart_draws, level, function):
    scale, draws = wishart_draws
    values = function(draws)
    for variant in (0, 1):
        found = mean_by_rule(moments.wishart, [scale, 7.5], level, variant, function)
        assert found == pytest.approx(values.mean(), abs=4 * stats.sem(values))


def test_a_family_cannot_be_its_own_parent(check):
    declarations = "N : size\nn : index(N)\nx_n : real\nx_n ~ \\mathcal{N}(x_1, 1)"
    result = check(r"$$\mathbb{E}[x_n] = 0$$", declarations)
    assert result.verdicts == ["error"]
    assert "in a circle" in result.details


def test_independent_vectors_need_no_joint_integral(check):
    declarations = r"""
        \mathbf{x}, \mathbf{z} : vector(3)
        p(\mathbf{x}) : density
        q(\mathbf{z}) : density
        \mathbf{x} ~ p(\mathbf{x})
        \mathbf{z} ~ q(\mathbf{z})
    """
    left = rf"{COV}[\mathbf{{x}} - \mathbf{{z}}] = {COV}[\mathbf{{x}}]"
    claims = (rf"$${left} {sign} {COV}[\mathbf{{z}}]$$" for sign in "+-")
    result = check("\n\n".join(claims), declarations)
    assert result.verdicts == ["checked", "false"], result.details


def test_a_hypothesis_over_many_moments_is_solved_exactly(check):
    names = r"""
        n, m : size
        F : matrix(n, n)
        H : matrix(m, n)
        K : matrix(n, m)
        P, Q : spd(n)
        R : spd(m)
        x, w : vector(n)
        v : vector(m)
        x ~ \mathcal{N}(0, P)
        w ~ \mathcal{N}(0, Q)
        v ~ \mathcal{N}(0, R)
    """
    text = r"""
        $e \equiv F x + w$, $C \equiv \operatorname{cov}[e]$, $S \equiv \operatorname{cov}[H e + v]$,
        $2 K S - 2 C H^T = 0 % assume for K; #best$, $K = C H^T S^{-1} % from best$
    """
    result = check(text, names)
    assert result.status == 0, result.details
