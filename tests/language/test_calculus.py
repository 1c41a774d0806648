"""How derivatives, gradients, differentials and brackets with limits are read."""

import pytest

FIELDS = r"""
    D : size
    \mathbf{u}, \mathbf{v} : vector(D)
    \mathbf{P} : matrix(D, D)
    a(\mathbf{u}), b(\mathbf{u}) : function(positive)
"""
BARE = FIELDS + r"    \nabla : gradient(\mathbf{u})"
SCALARS = "d : size\nx, y : real\nr, k : positive"
PLAIN = "x, y : real\nr, k : positive"
POLAR = r"$x \equiv r \cos t$, $y \equiv r \sin t$, "

# Declarations, then a text with `@` in one place, and what is true and false there.
PAIRS = [
    (FIELDS, r"$\nabla a(\mathbf{u}) b(\mathbf{u}) = @$", r"b(\mathbf{u}) \nabla a(\mathbf{u})", r"\nabla \{a(\mathbf{u}) b(\mathbf{u})\}"),
    (FIELDS, r"$\nabla a(\mathbf{u})^T \mathbf{v} = @ \mathbf{v}^T \nabla a(\mathbf{u})$", "", "2"),
    (FIELDS, r"$\nabla_{\mathbf{u}} \mathbf{u}^T \mathbf{P} \mathbf{u} = (\mathbf{P} + @) \mathbf{u}$", r"\mathbf{P}^T", r"\mathbf{P}"),
    (BARE, r"$c \equiv \mathbf{u}^T \mathbf{v}$, $\nabla c = @$", r"\mathbf{v}", r"\mathbf{u}"),
    (BARE, r"$c(\mathbf{u}) \equiv \mathbf{u}^T \mathbf{u}$, $\nabla c(\mathbf{v}) = @ \mathbf{v}$", "2", "0"),
    (FIELDS, r"$\frac{\partial}{\partial \mathbf{P}^{-1}} \mathbf{u}^T \mathbf{P}^{-1} \mathbf{v} = @$", r"\mathbf{u} \mathbf{v}^T", r"\mathbf{v} \mathbf{u}^T"),
    (FIELDS, r"$\mathbf{z} \equiv \mathbf{P} \mathbf{u}$, $\frac{\partial \mathbf{u}}{\partial \mathbf{z}} = @$", r"\mathbf{P}^{-1}", r"\mathbf{0}"),
    (SCALARS, r"$\frac{d}{dx} x^d = @ x^{d-1}$", "d", ""),
    (SCALARS, r"$\frac{d}{d + 1} = 1 - \frac{@}{d + 1}$", "1", "2"),
    (PLAIN, r"$z \equiv k e^x$, $\frac{dx}{dz} = @$", "1 / z", "0"),
    (PLAIN, r"$z \equiv e^x$, $\frac{d^2 x}{dz^2} = @$", "-z^{-2}", "0"),
    (PLAIN, r"$z \equiv e^x$, $\frac{d}{dz} (z x) = x @$", "+ 1", ""),
    ("r : positive\nt : real", POLAR + r"$\left| \frac{\partial(x, y)}{\partial(r, t)} \right| = @$", "r", "-r"),
    ("r : positive\nt : real", POLAR + r"$\left| \frac{\partial(r, t)}{\partial(x, y)} \right| = @$", "1 / r", "0"),
    (PLAIN, r"$z \equiv k \ln r$, $dz = @ \, dr$", r"\frac{k}{r}", "k"),
    (PLAIN, r"$d(x y) = x \, dy + @ \, dx$", "y", "x"),
    (FIELDS, r"$\mathrm{d}(\mathbf{P}^{-1}) = @ \mathbf{P}^{-1} (\mathrm{d}\mathbf{P}) \mathbf{P}^{-1}$", "-", ""),
    (PLAIN, r"$\int_1^r k x \, dx = \left[ k x^2 / 2 \right]_1^r = @ (r^2 - 1)$", r"\frac{k}{2}", "k"),
    (PLAIN, r"$\int_0^1 2 x \, dx = \left. x^2 \right|_0^@$", "1", "2"),
    (PLAIN, r"$\int_0^\infty x e^{-x} dx = [-x e^{-x}]_0^\infty + @$", "1", "2"),
    (PLAIN, r"$[\tanh x]_{x = -\infty}^{\infty} = @$", "2", "1"),
]  # fmt: skip


@pytest.mark.parametrize(("declarations", "text", "true", "false"), PAIRS)
def test_a_truth_passes_and_its_near_miss_is_false(check, declarations, text, true, false):
    passed = check(text.replace("@", true), declarations)
    assert passed.status == 0, passed.details
    assert "false" in check(text.replace("@", false), declarations).verdicts


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"$g(x) \equiv x^3$, $g'(x) \equiv x$", "is the derivative of"),
        (r"$c \equiv 2 k$, $\nabla_x c x = 0$", "add brackets"),
        (r"$z \equiv x + y$, $\frac{\partial (x y)}{\partial z} = 0$", "would stay fixed"),
        (r"$z \equiv x y$, $dz \, dx = dx \, dz$", "product of differentials"),
        (r"$G \equiv \frac{\partial}{\partial x}$", "applied to nothing"),
        (r"$[x y]_0^1 = y$", "do not fit"),
        (r"$[\operatorname{sign}(x)]_{x = -1}^\infty = 0$", "may jump"),
    ],
)
def test_what_has_no_sound_reading_is_refused(check, text, message):
    result = check(text, PLAIN)
    assert result.status == 2
    assert message in result.details


def test_a_bracket_with_no_limit_at_infinity_fails(check):
    assert check(r"$[\sin x]_{x = 0}^\infty = 0$", PLAIN).failures
