"""Linear Gaussian models: their moments, conditionals and densities."""

import numpy as np
import pytest

CHAIN = r"""
    N, M, D : size where N > 1
    n : index(N)
    \mathbf{z}_n, \mathbf{m} : vector(M)
    \mathbf{x}_n : vector(D)
    \mathbf{A} : matrix(M, M)
    \mathbf{C} : matrix(D, M)
    \mathbf{G}, \mathbf{V}_0 : spd(M)
    \mathbf{S} : spd(D)
    \mathbf{z}_1 ~ \mathcal{N}(\mathbf{m}, \mathbf{V}_0)
    \mathbf{z}_n ~ \mathcal{N}(\mathbf{A} \mathbf{z}_{n-1}, \mathbf{G}) where n > 1
    \mathbf{x}_n ~ \mathcal{N}(\mathbf{C} \mathbf{z}_n, \mathbf{S})
"""
SCALARS = r"""
    N : size where N > 1
    n, k : index(N)
    z_n, x_n, a, c, m : real
    g, s, v : positive
    z_1 ~ \mathcal{N}(m, v)
    z_n ~ \mathcal{N}(a z_{n-1}, g) where n > 1
    x_n ~ \mathcal{N}(c z_n, s)
"""
FILTERED = r"""
$$\mu_n \equiv \mathbb{E}[z_n \mid x_1, \ldots, x_n]$$

$$V_n \equiv \operatorname{cov}[z_n \mid x_1, \ldots, x_n]$$
"""
LATER = r", \quad n = 2, \ldots, N"
EARLIER = r", \quad n = 1, \ldots, N - 1"

PAIRS = {
    "shifted posteriors in one step": (
        r"\mathbb{E}[(z_n - \mu_{n-1})^2 \mid x_1, \ldots, x_n]",
        r"V_n + (\mu_n - \mu_{n-1})^2" + LATER,
        r"V_n + (\mu_n - \mu_n)^2" + LATER,
    ),
    "filter": (
        r"\mu_n",
        r"a \mu_{n-1} + \frac{c V_n}{s} (x_n - c a \mu_{n-1})" + LATER,
        r"a \mu_{n-1} + \frac{c V_{n-1}}{s} (x_n - c a \mu_{n-1})" + LATER,
    ),
    "smoother": (
        r"\mathbb{E}[z_n \mid X]",
        r"\mu_n + \frac{a V_n}{a^2 V_n + g} (\mathbb{E}[z_{n+1} \mid x] - a \mu_n)" + EARLIER,
        r"\mu_n + \frac{a V_n}{a^2 V_n + g} (\mu_{n+1} - a \mu_n)" + EARLIER,
    ),
    "one member given": (
        r"\mathbb{E}[z_n \mid z_{n-1}]",
        "a z_{n-1}" + LATER,
        "z_n" + LATER,
    ),
    "filtered density": (
        r"p(z_n \mid x_1, \ldots, x_n)",
        r"\mathcal{N}(z_n \mid \mu_n, V_n)",
        r"p(z_n \mid x_1, \ldots, x_{n-1})",
    ),
    "prediction": (
        r"p(z_n \mid x_1, \ldots, x_{n-1})",
        r"\int p(z_n \mid z_{n-1}) p(z_{n-1} \mid x_1, \ldots, x_{n-1}) dz_{n-1}" + LATER,
        r"\int p(z_n \mid z_{n-1}) p(z_{n-1}) dz_{n-1}" + LATER,
    ),
    "likelihood": (
        "p(X)",
        r"\prod_n p(x_n \mid x_1, \ldots, x_{n-1})",
        r"\prod_n p(x_n)",
    ),
    "derivative of the likelihood": (
        r"\frac{\partial}{\partial c} \ln p(X)",
        r"\frac1s \sum_n \mathbb{E}[(x_n - c z_n) z_n \mid X]",
        r"\frac1s \sum_n (x_n - c \mathbb{E}[z_n \mid X]) \mathbb{E}[z_n \mid X]",
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_truth_passes_and_a_near_miss_fails(check, name):
    left, right, wrong = PAIRS[name]
    result = check(f"{FILTERED}\n$${left} = {right}$$\n\n$${left} = {wrong}$$\n", SCALARS)
    assert result.verdicts[2:] == ["checked", "false"], result.details


def test_a_chain_of_vectors_keeps_its_transposes(check):
    left = r"\operatorname{cov}[\mathbf{x}_n, \mathbf{z}_{n-1}]"
    steps = (
        rf"$${left} = \mathbf{{C}} \mathbf{{A}}{mark} \operatorname{{cov}}[\mathbf{{z}}_{{n-1}}]{LATER}$$"
        for mark in ("", "^T")
    )
    result = check("\n\n".join(steps), CHAIN)
    assert result.verdicts == ["checked", "false"], result.details


def test_a_member_of_an_independent_family_says_nothing_of_the_others(check):
    declarations = "N : size\nn, k : index(N)\nz_n : real\nz_n ~ \\mathcal{N}(0, 1)"
    text = r"$$\mathbb{E}[z_k \mid z_n] = \delta_{kn} z_n$$ $$\mathbb{E}[z_k \mid z_n] = z_k$$"
    result = check(text.replace("$$ $$", "$$\n\n$$"), declarations)
    assert result.verdicts == ["checked", "false"], result.details


def _typed(array):
    rows = (" & ".join(f"{entry:.12f}" for entry in row) for row in np.atleast_2d(array))
    return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"


def test_the_posterior_is_that_of_the_dense_joint_covariance(check):
    rng, steps, side = np.random.default_rng(0), 4, 2
    A, C, start = (rng.integers(-9, 10, shape) / 8 for shape in ((2, 2), (1, 2), (2, 1)))
    zero = np.zeros((side, side))
    spread = np.block(
        [
            [np.linalg.matrix_power(A, n - k) if k <= n else zero for k in range(steps)]
            for n in range(steps)
        ]
    )
    mean, covariance = spread[:, :side] @ start, spread @ spread.T
    seen = np.kron(np.eye(steps), C)[:3]
    gain = covariance @ seen.T @ np.linalg.inv(seen @ covariance @ seen.T + np.eye(3) / 4)
    data = np.array([[1.0], [-2.0], [0.5]])
    posterior_mean = (mean + gain @ (data - seen @ mean))[2:4]
    across = (covariance - gain @ seen @ covariance)[2:4, 6:8]
    declarations = r"""
        n : index(4)
        \mathbf{z}_n : vector(2)
        x_n : real
        \mathbf{z}_1 ~ \mathcal{N}(\mathbf{m}, \mathbf{I})
        \mathbf{z}_n ~ \mathcal{N}(\mathbf{A} \mathbf{z}_{n-1}, \mathbf{I}) where n > 1
        x_n ~ \mathcal{N}(\mathbf{C} \mathbf{z}_n, 1/4)
    """
    given = r"\mid x_1, \ldots, x_3"
    at_data = (
        rf"\left. \mathbb{{E}}[\mathbf{{z}}_2 {given}] \right|_{{x_1 = 1, x_2 = -2, x_3 = 0.5}}"
    )
    paired = rf"\operatorname{{cov}}[\mathbf{{z}}_2, \mathbf{{z}}_4 {given}]"
    formulas = [
        rf"\mathbf{{A}} \equiv {_typed(A)}",
        rf"\mathbf{{C}} \equiv {_typed(C)}",
        rf"\mathbf{{m}} \equiv {_typed(start)}",
        rf"\| {at_data} - {_typed(posterior_mean)} \| < 10^{{-10}}",
        rf"\| ({paired} - {_typed(across)}) \mathbf{{m}} \| < 10^{{-10}}",
        rf"\| ({paired} - {_typed(across.T)}) \mathbf{{m}} \| < 10^{{-10}}",
    ]
    result = check("".join(f"$${formula}$$\n\n" for formula in formulas), declarations)
    assert result.verdicts[3:] == ["checked", "checked", "false"], result.details


@pytest.mark.parametrize(
    ("old", "new", "step"),
    [
        ("a z_{n-1}, g", "z_{n-1}^2, g", r"\mathbb{E}[z_n] = \mathbb{E}[z_n] + 0"),
        ("a z_{n-1}, g", "z_n / 2, g", r"\mathbb{E}[z_n] = \mathbb{E}[z_n] + 0"),
        ("where n > 1", "where n > 0", r"\mathbb{E}[z_1] = m"),
        (r"z_1 ~ \mathcal{N}(m, v)", "", r"\mathbb{E}[z_2] = a \mathbb{E}[z_1]"),
        ("where n > 1", "", r"\mathbb{E}[z_1] = m"),
        ("where n > 1", "where a > 1", r"\mathbb{E}[z_1] = m"),
        ("", "", r"\mathbb{E}[|z_n| \mid x_n] \ge 0"),
        ("", "", r"p(z_n \mid z_n) = 1"),
        ("", "", r"p(x_1, x_3, \ldots, x_N) = p(x_1, x_3, \ldots, x_N) + 0"),
    ],
)
def test_what_is_no_linear_gaussian_model_is_refused(check, old, new, step):
    result = check(f"$${step}$$\n", SCALARS.replace(old, new))
    assert result.status != 0
    assert "checked" not in result.verdicts
