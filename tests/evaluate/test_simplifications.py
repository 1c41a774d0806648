"""A value does not depend on how a removable singularity is spelt, or on what is shared."""

import pytest

DECLARATIONS = r"""
    N : size where N > 1
    n, m : index(N)
    t : binary
    a_n : real
    \mathbf{x} : vector(N)
    \mathbf{A}, \mathbf{B} : matrix(6, 6)
"""


@pytest.mark.parametrize(
    ("left", "right", "wrong"),
    [
        (r"t (2 \ln t)", "0", "t"),
        (r"t (\ln t + \ln t)", "0", "t"),
        (r"(-\ln t)^2 t", "0", "t"),
        (r"\nabla_{\mathbf{x}} \|\mathbf{x} - \mathbf{x}\|^4", r"\mathbf{0}", r"\mathbf{x}"),
        (r"e^{a_n} \sum_n e^{a_n}", r"\sum_m e^{a_m + a_n}", r"\sum_n e^{a_n} e^{a_n}"),
        (r"e^{a_n} + \left. e^{a_n} \right|_{a_n = 0}", "e^{a_n} + 1", "2 e^{a_n}"),
        (r"(\mathbf{A} \mathbf{B})^T", r"\mathbf{B}^T \mathbf{A}^T", r"\mathbf{A}^T \mathbf{B}^T"),
    ],
)
def test_the_truth_passes_and_a_near_miss_fails(check, left, right, wrong):
    result = check(f"$${left} = {right}$$\n\n$${left} = {wrong}$$\n", DECLARATIONS)
    assert result.verdicts == ["checked", "false"], result.details
