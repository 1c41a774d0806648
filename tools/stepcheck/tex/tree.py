"""The layout tree: how a formula looks, with synonyms merged and no meaning attached.

`start` and `end` are offsets in the formula's source. They take no part in comparisons, so two
spellings of one formula have equal trees.
"""

from dataclasses import dataclass, field
from enum import StrEnum

from stepcheck.source import Excerpt


class Kind(StrEnum):
    LETTER = "letter"  # x  \alpha  \ell, and a whole upright word such as Gam
    NUMBER = "number"  # 12  0.5
    SYMBOL = "symbol"  # \infty  \partial  \nabla  \prime  \top  \dagger  !  \ldots  .
    BINARY = "binary"  # +  -  /  \cdot  \times  \pm  \star  *  \setminus
    RELATION = "relation"  # =  \equiv  <  \le  \ne  \simeq  \propto  \to  \in  \succ  \iff
    OPEN = "open"  # (  [  \{  \lvert  \lVert  \lfloor  \langle
    CLOSE = "close"
    BAR = "bar"  # |  \|  \mid
    PUNCTUATION = "punctuation"  # ,  ;  :
    LARGE = "large"  # \sum  \prod  \int  \iint  \lim  \max  \min
    FUNCTION = "function"  # \exp  \ln  \det
    SPACE = "space"  # \,  \!  \quad  \qquad


@dataclass(frozen=True)
class Node:
    start: int = field(default=0, compare=False, kw_only=True)
    end: int = field(default=0, compare=False, kw_only=True)


Items = tuple[Node, ...]


@dataclass(frozen=True)
class Atom(Node):
    kind: Kind
    text: str
    # "", "rm", "bf", "bm", "cal", "bb", "sf", "frak", "tt", "bmsf", "bmcal", or "op" for an
    # `\operatorname`. A font is pushed down to the letters and digits that it covers.
    font: str = ""
    # For a delimiter: "", "big", "Big", "bigg", "Bigg" or "middle".
    size: str = ""


@dataclass(frozen=True)
class Text(Node):
    text: str


@dataclass(frozen=True)
class Group(Node):
    """Braces, which print nothing."""

    items: Items


@dataclass(frozen=True)
class Scripted(Node):
    """A prime is a `\\prime` at the front of `sup`."""

    base: Node
    sub: Items | None
    sup: Items | None


@dataclass(frozen=True)
class Fraction(Node):
    numerator: Items
    denominator: Items
    style: str = ""  # "", "display" or "text"


@dataclass(frozen=True)
class Binomial(Node):
    top: Items
    bottom: Items


@dataclass(frozen=True)
class Root(Node):
    body: Items
    degree: Items | None = None


@dataclass(frozen=True)
class Accent(Node):
    command: str  # \hat  \widehat  \tilde  \widetilde  \bar  \overline  \dot  \ddot  \vec
    body: Items


@dataclass(frozen=True)
class Annotated(Node):
    """A body under decoration that means nothing: a brace, a box or a label above a sign."""

    command: str  # \underbrace  \overbrace  \boxed  \overset  \underset
    body: Items
    label: Items = ()


@dataclass(frozen=True)
class Delimited(Node):
    """`\\left` ... `\\right`, with "." for a missing side."""

    left: str
    body: Items
    right: str


@dataclass(frozen=True)
class Table(Node):
    environment: str  # matrix  pmatrix  bmatrix  vmatrix  Vmatrix  Bmatrix  cases  substack
    rows: tuple[tuple[Items, ...], ...]


@dataclass(frozen=True)
class Row(Node):
    """One line of a formula, cut at each `&`."""

    cells: tuple[Items, ...]
    tag: str = ""
    label: str = ""
    # Words between two rows, from `\intertext`.
    is_prose: bool = False


@dataclass(frozen=True)
class Comment(Node):
    """What follows a `%`, from `start` to the end of its line."""

    text: str


@dataclass(frozen=True)
class Layout:
    """A whole formula. Its `align`, `split` or `gather` wrapping is unwrapped into rows."""

    source: Excerpt = field(compare=False)
    rows: tuple[Row, ...]
    comments: tuple[Comment, ...] = ()
