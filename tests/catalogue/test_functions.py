"""The rarer functions and operations, each as a truth beside a near miss."""

import subprocess
import sys

import numpy as np
import pytest
from flint import arb, arb_mat, ctx

from stepcheck.evaluate.matrices import root

NAMES = r"""
D, K : size
k, j : index(K)
m : index(0..2)
x, y, a_k : real
b, c : positive
s, t : binary
\mathbf{u}, \mathbf{v} : vector(D)
\mathbf{A} : spd(D)
\mathbf{S} : symmetric(D)
\mathbf{M} : matrix(D, D)
\mathbf{W} : matrix(D, K)
"""
# A left side, its right side, and a wrong one.
PAIRS = {
    "digamma": (
        r"\operatorname{digamma}(b + 1) - \operatorname{digamma}(b)",
        "1 / b",
        "1 / (b + 1)",
    ),
    "beta": (r"\mathrm{B}(b + 1, c) / \mathrm{B}(b, c)", "b / (b + c)", "c / (b + c)"),
    "bessel": (r"\frac{d}{dx} \mathrm{I}_0(x)", r"\mathrm{I}_1(x)", r"-\mathrm{I}_1(x)"),
    "the first of a tie": (r"\arg\min_m (m - 1/2)^2", "0", "1"),
    "argmax": (r"\operatorname{argmax}_m (m - 1/2)^2", "2", "3"),
    "a value left out": (r"\operatorname*{arg\,max}_{m \ne 2} m^2", "1", "2"),
    "argmax of negatives": (r"\arg\max_k (-a_k)", r"\arg\min_j a_j", r"\arg\max_j a_j"),
    "integral of argmin": (r"\int_0^2 \arg\min_m (m^2 - m x) \, \mathrm{d}x", "1", "2"),
    "indicator": (r"I(s \ne t)", "(s - t)^2", "s t"),
    "indicator in brackets": (r"\mathbb{I}[x > 0] \, x", r"\max(x, 0)", "|x|"),
    "indicator of a set": (r"\mathbf{1}_{\{s < t\}}", "t (1 - s)", "s (1 - t)"),
    "root": (r"\mathbf{A}^{\frac{1}{2}} \mathbf{A}^{0.5}", r"\mathbf{A}", r"\mathbf{A}^2"),
    "inverse root": (r"\mathbf{A}^{-1/2} \mathbf{A}", r"\sqrt{\mathbf{A}}", r"\mathbf{A}^{3/2}"),
    "root of a multiple of I": (r"(b^2 \mathbf{I}_D)^{1/2}", r"b \mathbf{I}", r"-b \mathbf{I}"),
    "slope of a root": (
        r"\frac{\partial}{\partial \mathbf{A}} \operatorname{Tr}(\mathbf{A}^{1/2})",
        r"\mathbf{A}^{-1/2} / 2",
        r"\mathbf{A}^{1/2} / 2",
    ),
    "odot": (
        r"\mathbf{u} \odot \mathbf{v}",
        r"\operatorname{diag}(\mathbf{u}) \mathbf{v}",
        r"\mathbf{u}",
    ),
    "circ": (
        r"\mathbf{M} \circ \mathbf{S}",
        r"\mathbf{S} \odot \mathbf{M}",
        r"\mathbf{M} \mathbf{S}",
    ),
    "diag": (r"\operatorname{diag}(\mathbf{M})", r"\mathbf{I} \odot \mathbf{M}", r"\mathbf{M}"),
    "kronecker": (
        r"\operatorname{vec}(\mathbf{M} \mathbf{W})",
        r"(\mathbf{I}_K \otimes \mathbf{M}) \operatorname{vec}(\mathbf{W})",
        r"(\mathbf{M} \otimes \mathbf{I}_K) \operatorname{vec}(\mathbf{W})",
    ),
}


@pytest.mark.parametrize(("left", "right", "wrong"), PAIRS.values(), ids=PAIRS)
def test_a_truth_passes_and_its_near_miss_is_false(check, left, right, wrong):
    truth, miss = check(f"${left} = {right}$ but not ${left} = {wrong}$", NAMES).verdicts
    assert truth in ("checked", "proved")
    assert miss == "false"


@pytest.mark.parametrize("matrix", [r"\mathbf{S}", r"\mathbf{M}"])
def test_a_matrix_that_may_have_no_root_fails(check, matrix):
    assert check(f"${matrix}^{{1/2}} {matrix}^{{1/2}} = {matrix}$", NAMES).failures


@pytest.mark.parametrize(
    ("side", "message"),
    [
        (r"\arg\min_x x^2", "declare it as an index"),
        (r"\arg\min_{j, k} a_j a_k", "needs one index"),
        (r"|\mathbf{A}^{1/3}|", "only whole powers"),
        (r"x \circ y", "only between arrays"),
        (r"|\mathbf{I} \otimes \mathbf{A}|", "size of an array is unknown"),
        (r"\mathrm{B}(b)", "wrong arguments"),
    ],
)
def test_refusals(check, side, message):
    result = check(f"${side} = 0$", NAMES)
    assert result.status == 2
    assert message in result.details


@pytest.mark.parametrize("eigenvalues", [(1, 1, 4), (3, 2**-30, 2**20), (0, 0, 5), (0, 0, 0)])
def test_a_root_encloses_the_true_one_tightly(eigenvalues):
    with ctx.workprec(400):
        turn = arb_mat([[1, 2, 2], [2, 1, -2], [2, -2, 1]]) / 3
        truth = turn * arb_mat(np.diag(eigenvalues).tolist()) * turn.transpose()
        found = root(np.array((truth * truth).tolist(), dtype=object))
        for ball, entry in zip(found.flat, truth.entries(), strict=True):
            assert ball.overlaps(entry) and ball.rad() < arb(2) ** -150


def test_reading_needs_no_numerical_library():
    code = "import sys, stepcheck.language.document; print({'numpy', 'flint'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
