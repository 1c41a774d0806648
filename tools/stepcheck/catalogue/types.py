"""The types that a declaration can give."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import assert_never

from stepcheck.ir.kinds import Kind


class Layout(Enum):
    """What a type makes of its arguments."""

    SCALAR = auto()  # the ends of its range, if any
    ARRAY = auto()  # the rows, and the columns if there are several
    SQUARE = auto()  # the side
    OTHER = auto()


@dataclass(frozen=True)
class Type:
    layout: Layout
    # Each accepted form of its arguments.
    forms: tuple[str, ...] = ("",)
    # How it narrows the values, for printing: `#` is the name and `#1`, `#2` are the arguments.
    condition: str = ""
    # Those that it takes of `of` and the clauses with nothing after them.
    clauses: tuple[str, ...] = ()
    # The map from raw numbers to its values: a `Chart` of `verify.spaces.domains`.
    chart: str = ""
    # What an integral with no limits covers: a function of `evaluate.quadrature.regions`.
    region: str = ""
    # What normal forms and proofs may assume. A definite matrix of side 1 is positive.
    symmetric: bool = False
    positive: bool = False
    zero_or_one: bool = False


@cache
def type_of(kind: Kind) -> Type:
    scalar, array, square = Layout.SCALAR, Layout.ARRAY, Layout.SQUARE
    match kind:
        case Kind.SIZE:
            return Type(Layout.OTHER, positive=True)
        case Kind.INDEX:
            return Type(Layout.OTHER, ("(N)", "(0..M)"))
        case Kind.INTEGER:
            return Type(scalar, ("(0..6)",), r"# \in \{#1, \ldots, #2\}", chart="INTEGER")
        case Kind.BINARY:
            return Type(scalar, condition=r"# \in \{0, 1\}", zero_or_one=True, chart="INTEGER")
        case Kind.REAL:
            return Type(scalar, region="whole_line", chart="REAL")
        case Kind.POSITIVE:
            return Type(
                scalar, condition="# > 0", region="half_line", positive=True, chart="POSITIVE"
            )
        case Kind.INTERVAL:
            return Type(
                scalar, ("(0, 1)",), r"# \in (#1, #2)", region="between_limits", chart="INTERVAL"
            )
        case Kind.COMPLEX:
            return Type(scalar, condition=r"# \text{ complex}")
        case Kind.IMAGINARY:
            return Type(Layout.OTHER, condition=r"#^2 = -1")
        case Kind.VECTOR:
            return Type(array, ("(D)",), clauses=("of",))
        case Kind.MATRIX:
            return Type(array, ("(N, D)",), clauses=("of",))
        case Kind.SYMMETRIC:
            return Type(
                square,
                ("(D)",),
                r"# \text{ symmetric}",
                region="symmetric_matrices",
                symmetric=True,
                chart="SYMMETRIC",
            )
        case Kind.SPD:
            return Type(
                square,
                ("(D)",),
                r"# \succ 0",
                region="definite_matrices",
                symmetric=True,
                positive=True,
                chart="DEFINITE",
            )
        case Kind.PSD:
            return Type(
                square,
                ("(D)",),
                r"# \succeq 0",
                region="definite_matrices",
                symmetric=True,
                chart="SEMIDEFINITE",
            )
        case Kind.ORTHOGONAL:
            return Type(square, ("(D)",), r"# \text{ orthogonal}", chart="ORTHOGONAL")
        case Kind.SIMPLEX:
            return Type(
                array,
                ("(K)", "(N, K)"),
                r"# \text{ on the simplex}",
                region="simplex",
                chart="SIMPLEX",
            )
        case Kind.ONEHOT:
            return Type(
                array,
                ("(K)", "(N, K)"),
                r"# \text{ 1-of-}#0",
                ("nonempty",),
                zero_or_one=True,
                chart="ONEHOT",
            )
        case Kind.PARTITION:
            return Type(array, ("(N)",), r"# \text{ a partition}", ("nonempty",), chart="ONEHOT")
        case Kind.FUNCTION:
            return Type(
                Layout.OTHER,
                ("(real -> real)",),
                clauses=("convex", "concave", "increasing", "decreasing"),
            )
        case Kind.KERNEL:
            return Type(Layout.OTHER, condition=r"# \text{ a valid kernel}")
        case Kind.DENSITY:
            return Type(Layout.OTHER, condition=r"# \text{ a distribution}")
        case Kind.DEFINED | Kind.PART | Kind.GRADIENT:
            return Type(Layout.OTHER, forms=())
    assert_never(kind)


# By the word that a declaration uses.
TYPES = {str(kind): type_of(kind) for kind in Kind if type_of(kind).forms}
