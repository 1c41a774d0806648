"""What is printed from a tree is read back as that tree."""

from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from stepcheck.source import Excerpt
from stepcheck.tex import latex_of, parse
from stepcheck.tex.table import ACCENTS, SYMBOLS, TABLES
from stepcheck.tex.tree import (
    Accent,
    Annotated,
    Atom,
    Binomial,
    Delimited,
    Fraction,
    Group,
    Kind,
    Layout,
    Root,
    Row,
    Scripted,
    Table,
    Text,
)

X = Atom(Kind.LETTER, "x")


def one(*values):
    return st.sampled_from(values)


def tuples(elements, least=1):
    return st.lists(elements, min_size=least, max_size=3).map(tuple)


def build(node, *fields):
    return st.tuples(*fields).map(lambda values: node(*values))


# These may join their neighbours, as `< <` does, and a space takes no script.
JOINING = (".", ":", "<", ">", r"\perp", r"\not\perp")
LEAVES = st.one_of(
    one(
        *(Atom(s.kind, t) for t, s in SYMBOLS.items() if t not in JOINING and s.kind != Kind.SPACE)
    ),
    one(*(Group((X, Atom(SYMBOLS[t].kind, t), X)) for t in JOINING)),
    one(*(Atom(Kind.LETTER, "A", font) for font in ("bf", "bm", "cal", "bb", "bmsf", "bmcal"))),
    one(Atom(Kind.LETTER, "Gam", "rm"), Atom(Kind.LETTER, "Tr", "op"), Atom(Kind.OPEN, "[")),
    one(Atom(Kind.OPEN, r"\lvert", size="big"), Atom(Kind.BAR, "|", size="Bigg")),
    one(*(Group((Atom(Kind.NUMBER, n), Atom(Kind.SPACE, r"\,"))) for n in ("7", "0.25"))),
    st.text("a #$%&_{}<α場", max_size=4).filter(lambda text: "  " not in text).map(Text),
)


def compounds(nodes):
    items = tuples(nodes).map(lambda row: (*row, X) if isinstance(row[0], Group) else row)
    fences = one(".", "(", "]", "|", r"\|", r"\langle")
    return st.one_of(
        build(Group, tuples(nodes, least=2)),
        build(Scripted, nodes, items, st.none() | items),
        build(Scripted, nodes, st.none(), items),
        build(Fraction, items, items, one("", "display", "text")),
        build(Binomial, items, items),
        build(Root, items, st.none() | items),
        build(Accent, one(*ACCENTS), items),
        build(Annotated, one(r"\underbrace", r"\overbrace"), items, st.just(()) | items),
        build(Delimited, fences, items.map(lambda row: (*row, X)), fences),
        build(Table, one(*TABLES), tuples(st.tuples(items, items))),
    )


ROWS = tuples(build(Row, tuples(tuples(st.recursive(LEAVES, compounds, max_leaves=6)))))


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(ROWS)
def test_a_printed_tree_is_read_back(rows):
    printed = latex_of(Layout(Excerpt("", Path()), rows))
    assert parse(Excerpt(printed, Path())).rows == rows
