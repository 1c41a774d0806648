import pytest

NAMES = r"""
D : size
d : index(D)
n : integer(-2..3)
i : imaginary
x, y : real
b : positive
z, w : complex
\mathbf{u} : vector(D) of complex parts u_d
\mathbf{M} : matrix(D, D) of complex
\mathbf{S} : symmetric(D)
"""
# A left side, its right side, and a wrong one.
PAIRS = {
    "unit": ("i^2", "-1", "1"),
    "imaginary parts count": (r"e^{i x}", r"\cos x + i \sin x", r"\cos x"),
    "parts": ("z", r"\operatorname{Re} z + i \operatorname{Im} z", r"\operatorname{Re} z"),
    "modulus": ("|z|^2", r"z \bar{z}", "z^2"),
    "conjugate": (r"\overline{z w}", "z^* w^*", "z^* w"),
    "quotient": ("z / w", "z w^* / |w|^2", "z w / |w|^2"),
    "de Moivre": (r"(\cos x + i \sin x)^n", r"\exp(i n x)", r"\exp(-i n x)"),
    "real base": ("b^{z}", r"\exp(z \ln b)", r"\exp(z^* \ln b)"),
    "sine": (r"2 i \sin z", "e^{i z} - e^{-i z}", "e^{-i z} - e^{i z}"),
    "cosine": (r"\cos z", r"\cosh(i z)", r"\cosh z"),
    "sinh": (r"\sinh(i z)", r"i \sin z", r"-i \sin z"),
    "norm": (r"\|\mathbf{u}\|^2", r"\sum_d \bar{u}_d u_d", r"\sum_d u_d u_d"),
    "product": (r"\prod_d e^{u_d}", r"\exp \sum_d u_d", r"\exp \sum_d u_d^*"),
    "dagger": (
        r"(\mathbf{M} \mathbf{u})^\dagger",
        r"\mathbf{u}^{*\mathrm{T}} \mathbf{M}^{\mathrm H}",
        r"\mathbf{u}^\dagger \mathbf{M}^{\mathrm T}",
    ),
    "inverse": (r"\mathbf{M}^{-1} \mathbf{M} \mathbf{u}", r"\mathbf{u}", r"\mathbf{u}^*"),
    "derivative": (r"\frac{d}{dx} e^{z x}", "z e^{z x}", "z^* e^{z x}"),
    "integral": (r"\int_0^\pi e^{i x} \, \mathrm{d}x", "2 i", "-2 i"),
}


@pytest.mark.parametrize(("left", "right", "wrong"), PAIRS.values(), ids=PAIRS)
def test_a_truth_passes_and_its_near_miss_is_false(check, left, right, wrong):
    truth, miss = check(f"${left} = {right}$ but not ${left} = {wrong}$", NAMES).verdicts
    assert truth in ("checked", "proved")
    assert miss == "false"


def test_a_complex_function_moves_with_its_real_argument(check):
    text = r"$f(x) \equiv e^{i x}$, $f(x + y) = f(x) f(y)$, $f(y) = f(x)$"
    assert check(text, NAMES).verdicts[1:] == ["checked", "false"]


def test_real_quantities_can_be_ordered(check):
    text = r"$|z + w| \le |z| + |w|$, $\operatorname{Re} z \ge 0$"
    assert check(text, NAMES).verdicts == ["checked", "false"]


def test_a_hypothesis_gives_both_parts(check):
    text = "$z = i w % assume; #turned$, $|z| = |w| % from turned$, $z^2 = w^2 % from turned$"
    assert check(text, NAMES).verdicts[1:] == ["checked", "false"]


def test_a_complex_chain_delivers_a_real_goal(check):
    text = r"""
        $1 = \cos^2 x + \sin^2 x % goal; #circle$

        $1 = e^{i x} e^{-i x} = \cos^2 x + \sin^2 x % proves circle$
    """
    assert check(text, NAMES).status == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (r"z^2 \ge 0", "cannot be compared"),
        (r"\max(z, w) = z", "cannot be taken of a complex"),
        (r"\ln e^z = z", "cannot be taken of a complex"),
        ("(z^2)^{1/2} = z", "may not be whole"),
        (r"\frac{d}{dz} z = 1", "complex"),
        (r"\lim_{z \to \infty} 1 / z = 0", "cannot be varied"),
        (r"f(z) \equiv |z|", "complex parameter"),
        (r"f(x) \equiv x^2, \quad f(i x) = x^2", "an argument of"),
        (" ".join(["z w"] * 10) + " = 0", "too many complex factors"),
    ],
)
def test_refusals(check, text, message):
    result = check(f"${text}$", NAMES)
    assert result.status == 2
    assert message in result.details
