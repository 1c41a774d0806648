"""The names of the types and of the distributions. `catalogue` has a record for each."""

from enum import StrEnum, auto


class Kind(StrEnum):
    """What a name stands for: a type as it is declared, or one of the last three."""

    SIZE = auto()
    INDEX = auto()
    INTEGER = auto()
    BINARY = auto()
    REAL = auto()
    POSITIVE = auto()
    INTERVAL = auto()
    COMPLEX = auto()
    IMAGINARY = auto()
    VECTOR = auto()
    MATRIX = auto()
    SYMMETRIC = auto()
    SPD = auto()
    PSD = auto()
    ORTHOGONAL = auto()
    SIMPLEX = auto()
    ONEHOT = auto()
    PARTITION = auto()
    FUNCTION = auto()
    KERNEL = auto()
    DENSITY = auto()
    # A name with a formula, and the entries, rows or columns of an array.
    DEFINED = auto()
    PART = auto()
    # The variable of a bare `\nabla`.
    GRADIENT = auto()


class LawName(StrEnum):
    NORMAL = auto()
    GAMMA = auto()
    EXPONENTIAL = auto()
    BETA = auto()
    BERNOULLI = auto()
    CATEGORICAL = auto()
    DIRICHLET = auto()
    WISHART = auto()
    # Any other: its one parameter is the density, written in the variables.
    DENSITY = auto()
    # The same for all the members of families together, which need not be independent.
    JOINT = auto()
