from pathlib import Path

import numpy as np
import pytest

from stepcheck.catalogue import resolve
from stepcheck.catalogue.functions import FUNCTIONS
from stepcheck.catalogue.laws import LAWS
from stepcheck.catalogue.types import TYPES
from stepcheck.ir.kinds import Kind
from stepcheck.ir.nodes import Domain, Symbol
from stepcheck.source import Span
from stepcheck.verify.spaces.domains import chart_of

NAMES = r"""
N : size
\mathbf{K} : psd(N)
\mathbf{G} : psd(3)
\mathbf{v} : vector(N)
"""


def test_all_the_code_that_records_name_exists():
    references = [f".evaluate.{f.code}" for f in FUNCTIONS.values() if f.code]
    references += [f.floats for f in FUNCTIONS.values() if f.floats]
    references += [law.moments.make for law in LAWS.values() if law.moments]
    references += [f".evaluate.quadrature.regions:{t.region}" for t in TYPES.values() if t.region]
    assert all(callable(resolve(reference)) for reference in references)
    charts = [f".verify.spaces.domains:{t.chart}" for t in TYPES.values() if t.chart]
    assert all(callable(resolve(chart).values) for chart in charts)


@pytest.mark.parametrize("side", [1, 2, 5])
def test_semidefinite_matrices_are_drawn_of_every_rank(side):
    symbol = Symbol("K", Span(Path()), domain=Domain(Kind.PSD))
    raw = np.random.default_rng(0).standard_normal((600, side, side))
    matrices = chart_of(symbol).values(raw, symbol, None)
    assert np.linalg.eigvalsh(matrices).min() > -1e-12
    shares = np.bincount(np.linalg.matrix_rank(matrices), minlength=side + 1) / len(raw)
    assert shares.min() > 0.5 / (side + 1)


@pytest.mark.parametrize(
    ("truth", "miss"),
    [
        (r"|\mathbf{K}| \ge 0", r"|\mathbf{K}| > 0"),
        (r"\operatorname{Tr} \mathbf{G} \ge 0", r"\operatorname{Tr} \mathbf{G} > 0"),
        (r"\mathbf{G} \succeq 0", r"\mathbf{G} \succ 0"),
        (r"|\mathbf{G} + \mathbf{I}| \ge 1 + |\mathbf{G}|", r"|\mathbf{G}| = 0"),
        (r"\mathbf{K}^{1/2} \mathbf{K}^{1/2} = \mathbf{K}", r"\mathbf{K}^{1/2} = \mathbf{K}"),
    ],
)
def test_a_semidefinite_matrix_may_be_singular_or_not(check, truth, miss):
    assert check(f"${truth}$ but not ${miss}$", NAMES).verdicts == ["checked", "false"]


def test_a_semidefinite_matrix_may_have_no_inverse(check):
    assert check(r"$\mathbf{K}^{-1} \mathbf{K} \mathbf{v} = \mathbf{v}$", NAMES).failures
