"""Every function that an `Apply` can name. One that SymPy has bears SymPy's name.

In a formula, `f` stands for all these functions, on whatever numbers are in use.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from itertools import accumulate, combinations
from operator import sub
from typing import Any

from stepcheck.catalogue import resolve
from stepcheck.ir import build
from stepcheck.ir.nodes import Expr

Formula = Callable[..., Any]


class Parity(Enum):
    EVEN = auto()
    ODD = auto()


class Degree(Enum):
    """How simply a function depends on its operands."""

    LINEAR = auto()
    POLYNOMIAL = auto()
    RATIONAL = auto()  # polynomial in the first operand
    ALGEBRAIC = auto()


@dataclass(frozen=True, kw_only=True)
class Function:
    # Its values, in one of three ways. First: on balls, on floats (as `module:name`), and its slope
    # by each operand, given `f`, the operands and the value.
    ball: Formula | None = None
    floats: str = ""
    slopes: tuple[Formula, ...] = ()
    # Second: a formula, given `f` and the operands.
    formula: Formula | None = None
    # Third: code that handles balls, floats and duals itself, as `module:name` in `evaluate`.
    code: str = ""

    # The words that call it, after a backslash or in `\operatorname`.
    spellings: tuple[str, ...] = ()
    # How it is written, with a letter for each operand.
    form: str = "(x)"
    # Checks the operands' shapes and makes the node. Without it, they are all scalars.
    make: Callable[..., Expr] | None = None
    # What `^{-1}` on its name means.
    inverse: str = ""

    # Whether an identity that uses it may hold in one region and fail in another.
    piecewise: bool = False
    # Given `f` and the operands, the quantities at whose zeros its slope or its value jumps.
    kinks: Callable[..., Iterable[Any]] | None = None
    jumps: Callable[..., Iterable[Any]] | None = None
    parity: Parity | None = None
    # Whether the order of its operands is immaterial.
    commutes: bool = False
    degree: Degree | None = None
    # The real and imaginary parts of its value at a + i b, given a and b.
    parts: Callable[[Expr, Expr], tuple[Expr, Expr]] | None = None
    # Its value on scalars, given the module `sympy` and the operands, if SymPy has no such name.
    sympy: Formula | None = None
    # Whether SymPy would make huge integers of large ones, in one operation that nothing can stop.
    explosive: bool = False


def _product(first: str, a: Expr, second: str, b: Expr) -> Expr:
    return build.multiply(build.scalar(first, a), build.scalar(second, b))


def _differences(f: Any, *operands: Any) -> Iterable[Any]:
    return (a - b for a, b in combinations(operands, 2))


def _leads(extreme: str, f: Any, vector: Any) -> Iterable[Any]:
    """How far each entry is from the extreme of those before it."""
    entries = resolve(".evaluate.matrices:entries_of")(vector)
    return map(sub, entries[1:], accumulate(entries, getattr(f, extreme)))


def _whole_numbers(f: Any, x: Any) -> Iterable[Any]:
    return [f.sin(f.pi_like(x) * x)]


def _bell(f: Any, x: Any) -> Any:
    return 2 * f.exp(-x * x) / f.sqrt(f.pi_like(x))


def _smooth(name: str, slope: Formula, floats: str = "", **fields: Any) -> Function:
    """One that flint has under this name, and NumPy too unless `floats` says otherwise."""
    function = Function(
        ball=lambda x: getattr(x, name)(),
        floats=floats or f"numpy:{name}",
        slopes=(slope,),
        spellings=(name,),
    )
    return replace(function, **fields)


def _arc(name: str, slope: Formula, **fields: Any) -> Function:
    """The inverse of a circular or hyperbolic function."""
    spellings = (f"a{name}", f"ar{name}", f"arc{name}")
    return _smooth(f"a{name}", slope, f"numpy:arc{name}", spellings=spellings, **fields)


def _same(_: Any, x: Any) -> Any:
    return x


_ARITHMETIC = {
    "add": Function(
        formula=lambda f, first, *rest: sum(rest, first),
        degree=Degree.LINEAR,
        sympy=lambda s, *terms: s.Add(*terms),
    ),
    "negate": Function(formula=lambda f, x: -x, degree=Degree.LINEAR, sympy=lambda s, x: -x),
    "multiply": Function(
        code="operations:multiply", degree=Degree.POLYNOMIAL, sympy=lambda s, a, b: a * b
    ),
    "divide": Function(
        formula=lambda f, a, b: a / b, degree=Degree.RATIONAL, sympy=lambda s, a, b: a / b
    ),
    "power": Function(
        code="operations:power",
        degree=Degree.RATIONAL,
        sympy=lambda s, a, b: s.Pow(a, b),
        explosive=True,
    ),
    "sqrt": Function(
        ball=lambda x: resolve(".evaluate.numbers:square_root")(x),
        floats="numpy:sqrt",
        slopes=(lambda f, x, y: 1 / (2 * y),),
        degree=Degree.ALGEBRAIC,
    ),
}

_ELEMENTARY = {
    "exp": _smooth(
        "exp",
        lambda f, x, y: y,
        parts=lambda a, b: (_product("exp", a, "cos", b), _product("exp", a, "sin", b)),
    ),
    "log": _smooth("log", lambda f, x, y: 1 / x, spellings=("log", "ln")),
    "sin": _smooth(
        "sin",
        lambda f, x, y: f.cos(x),
        inverse="asin",
        parity=Parity.ODD,
        parts=lambda a, b: (_product("sin", a, "cosh", b), _product("cos", a, "sinh", b)),
    ),
    "cos": _smooth(
        "cos",
        lambda f, x, y: -f.sin(x),
        inverse="acos",
        parity=Parity.EVEN,
        parts=lambda a, b: (
            _product("cos", a, "cosh", b),
            build.negate(_product("sin", a, "sinh", b)),
        ),
    ),
    "sinh": _smooth(
        "sinh",
        lambda f, x, y: f.cosh(x),
        inverse="asinh",
        parity=Parity.ODD,
        parts=lambda a, b: (_product("sinh", a, "cos", b), _product("cosh", a, "sin", b)),
    ),
    "cosh": _smooth(
        "cosh",
        lambda f, x, y: f.sinh(x),
        inverse="acosh",
        parity=Parity.EVEN,
        parts=lambda a, b: (_product("cosh", a, "cos", b), _product("sinh", a, "sin", b)),
    ),
    "tan": _smooth("tan", lambda f, x, y: 1 + y * y, inverse="atan", parity=Parity.ODD),
    "tanh": _smooth(
        "tanh", lambda f, x, y: 1 / f.cosh(x) / f.cosh(x), inverse="atanh", parity=Parity.ODD
    ),
    "cot": Function(formula=lambda f, x: f.cos(x) / f.sin(x), spellings=("cot",)),
    "sec": Function(formula=lambda f, x: 1 / f.cos(x), spellings=("sec",)),
    "csc": Function(formula=lambda f, x: 1 / f.sin(x), spellings=("csc",)),
    "coth": Function(formula=lambda f, x: f.cosh(x) / f.sinh(x), spellings=("coth",)),
    "sech": Function(formula=lambda f, x: 1 / f.cosh(x), spellings=("sech",)),
    "csch": Function(formula=lambda f, x: 1 / f.sinh(x), spellings=("csch",)),
    "asin": _arc("sin", lambda f, x, y: 1 / f.sqrt(1 - x * x), piecewise=True),
    "acos": _arc("cos", lambda f, x, y: -1 / f.sqrt(1 - x * x), piecewise=True),
    "atan": _arc("tan", lambda f, x, y: 1 / (1 + x * x), piecewise=True, parity=Parity.ODD),
    "asinh": _arc("sinh", lambda f, x, y: 1 / f.sqrt(x * x + 1)),
    "acosh": _arc("cosh", lambda f, x, y: 1 / f.sqrt(x * x - 1), piecewise=True),
    "atanh": _arc("tanh", lambda f, x, y: 1 / (1 - x * x)),
    "atan2": Function(
        ball=lambda y, x: type(y).atan2(y, x),
        floats="numpy:arctan2",
        slopes=(
            lambda f, y, x, _: x / (x * x + y * y),
            lambda f, y, x, _: -y / (x * x + y * y),
        ),
        spellings=("atan2",),
        form="(y, x)",
        piecewise=True,
    ),
}

_SPECIAL = {
    "erf": _smooth("erf", lambda f, x, y: _bell(f, x), "math:erf", parity=Parity.ODD),
    "erfc": _smooth("erfc", lambda f, x, y: -_bell(f, x), "math:erfc"),
    "gamma": _smooth(
        "gamma",
        lambda f, x, y: y * f.digamma(x),
        "scipy.special:gamma",
        spellings=("Gamma",),
        explosive=True,
    ),
    "loggamma": Function(
        ball=lambda x: x.lgamma() if x > 0 else x.gamma().log(),
        floats=".evaluate.numbers:log_gamma",
        slopes=(lambda f, x, y: f.digamma(x),),
        sympy=lambda s, x: s.log(s.gamma(x)),
        explosive=True,
    ),
    "rgamma": _smooth(
        "rgamma", lambda f, x, y: -y * f.digamma(x), "scipy.special:rgamma", spellings=()
    ),
    "digamma": Function(code="operations:digamma", spellings=("digamma",), explosive=True),
    "factorial": Function(formula=lambda f, n: f.gamma(n + 1), explosive=True),
    "binomial": Function(
        formula=lambda f, n, k: f.gamma(n + 1) * f.rgamma(k + 1) * f.rgamma(n - k + 1),
        explosive=True,
    ),
    "beta": Function(
        formula=lambda f, a, b: f.exp(f.loggamma(a) + f.loggamma(b) - f.loggamma(a + b)),
        spellings=("B",),
        form="(a, b)",
        commutes=True,
        explosive=True,
    ),
    "besseli": Function(
        ball=lambda order, x: x.bessel_i(order),
        floats="scipy.special:iv",
        slopes=(
            lambda f, order, x, y: y * float("nan"),  # the slope by the order has no closed form
            lambda f, order, x, y: (f.besseli(order - 1, x) + f.besseli(order + 1, x)) / 2,
        ),
        spellings=("I",),
        form="_n(x)",
    ),
}

_PIECEWISE = {
    "Abs": Function(
        ball=abs,
        floats="numpy:abs",
        slopes=(lambda f, x, y: f.sign(x),),
        piecewise=True,
        kinks=lambda f, x: [x],
        parity=Parity.EVEN,
    ),
    "sign": Function(
        code="operations:sign",
        spellings=("sign", "sgn"),
        piecewise=True,
        jumps=lambda f, x: [x],
        parity=Parity.ODD,
    ),
    "floor": Function(code="operations:floor", piecewise=True, jumps=_whole_numbers),
    "ceiling": Function(code="operations:ceiling", piecewise=True, jumps=_whole_numbers),
    "Max": Function(code="operations:maximum", piecewise=True, kinks=_differences, commutes=True),
    "Min": Function(code="operations:minimum", piecewise=True, kinks=_differences, commutes=True),
    "argmax": Function(code="matrices:argmax", piecewise=True, jumps=partial(_leads, "Max")),
    "argmin": Function(code="matrices:argmin", piecewise=True, jumps=partial(_leads, "Min")),
    "KroneckerDelta": Function(code="operations:delta", commutes=True),
}

_OF_ARRAYS = {
    "matmul": Function(code="operations:matmul", degree=Degree.POLYNOMIAL),
    "transpose": Function(code="operations:transpose", degree=Degree.LINEAR, sympy=_same),
    "trace": Function(
        code="operations:trace",
        spellings=("Tr", "tr", "trace"),
        make=partial(build.of_matrix, "trace"),
        degree=Degree.LINEAR,
        sympy=_same,
    ),
    "determinant": Function(
        code="operations:determinant",
        spellings=("det",),
        make=partial(build.of_matrix, "determinant"),
        degree=Degree.POLYNOMIAL,
        sympy=_same,
    ),
    "inverse": Function(code="operations:inverse", degree=Degree.ALGEBRAIC),
    "matrix_power": Function(code="operations:matrix_power", degree=Degree.RATIONAL),
    "matrix_root": Function(code="matrices:root"),
    "hadamard": Function(code="operations:multiply", commutes=True, degree=Degree.POLYNOMIAL),
    "kronecker": Function(code="matrices:kronecker", degree=Degree.POLYNOMIAL),
    "vec": Function(code="matrices:vec", spellings=("vec",), make=build.vec, degree=Degree.LINEAR),
    "squared_norm": Function(
        code="operations:squared_norm", degree=Degree.POLYNOMIAL, sympy=lambda s, x: x**2
    ),
    "diagonal": Function(
        code="operations:diagonal", spellings=("diag",), make=build.diagonal, degree=Degree.LINEAR
    ),
    "log_normal": Function(
        code="operations:log_normal",
        degree=Degree.RATIONAL,
        sympy=lambda s, r, v: -(r**2 / v + s.log(2 * s.pi * v)) / 2,
    ),
}

# The reader splits complex values into their parts, so the evaluator meets only real ones.
_COMPLEX = {
    "re": Function(
        formula=_same, spellings=("Re",), make=partial(build.of_entries, "re"), sympy=_same
    ),
    "im": Function(
        formula=lambda f, x: 0 * x, spellings=("Im",), make=partial(build.of_entries, "im")
    ),
    "conjugate": Function(formula=_same),
    "imaginary": Function(code="matrices:imaginary"),
    "both_parts": Function(code="matrices:stacked"),
}

FUNCTIONS = _ARITHMETIC | _ELEMENTARY | _SPECIAL | _PIECEWISE | _OF_ARRAYS | _COMPLEX
SPELLINGS = {word: name for name, function in FUNCTIONS.items() for word in function.spellings}


def applied(name: str, *operands: Expr) -> Expr:
    make = FUNCTIONS[name].make
    return make(*operands) if make else build.scalar(name, *operands)
