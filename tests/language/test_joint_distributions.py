"""Marginals, events and independence, all derived from one joint distribution."""

import random

import networkx as nx
import pytest

COLLIDER = r"""
a, b, c : binary
p(a) : density
p(b) : density
p(c \mid a, b) : density
a, b, c ~ p(a) p(b) p(c \mid a, b)
"""
HIDDEN_CHAIN = r"""
N, K : size where N > 1, N < 4, K < 3
n, m : index(N)
k : index(K)
\mathbf{z}_n : onehot(K) parts z_{nk}
x_n : binary
p(\mathbf{z}_1) : density
p(\mathbf{z}_n \mid \mathbf{z}_{n-1}) : density
p(x_n \mid \mathbf{z}_n) : density
\mathbf{X}, \mathbf{Z} ~ p(\mathbf{z}_1) \prod_{n=2}^N p(\mathbf{z}_n \mid \mathbf{z}_{n-1}) \prod_n p(x_n \mid \mathbf{z}_n)
"""
VECTOR = r"""
D : size where D > 1, D < 5
i : index(D)
\mathbf{s} : vector(D) of binary parts s_i
p(\mathbf{s}) : density
\mathbf{s} ~ p(\mathbf{s})
"""
MIXED = r"""
c : binary
y : real
p(c) : density
p(y \mid c) : density
c ~ p(c)
y ~ p(y \mid c)
"""
NUMBERED = r"""
u_1, u_2 : binary
p(u_1) : density
p(u_2 \mid u_1) : density
u_1, u_2 ~ p(u_1) p(u_2 \mid u_1)
"""

# Declarations, a left side, its value, and a near miss.
PAIRS = [
    (COLLIDER, r"p(c \mid b, a)", r"p(c \mid a, b)", r"p(c \mid a)"),
    (COLLIDER, r"p(a \mid c)", r"p(a) p(c \mid a) / p(c)", r"p(a) p(c \mid a)"),
    (COLLIDER, r"\mathbb{E}[a \mid c = 1]", r"p(a = 1 \mid c = 1)", r"p(a = 1)"),
    (COLLIDER, r"p(a = 0 \mid a = 1) + p(c = 2)", "0", "1"),
    (COLLIDER, r"p(a \mid a = 1)", "a", "1"),
    (
        NUMBERED,
        r"p(u_2)",
        r"\sum_{u_1} p(u_1) p(u_2 \mid u_1)",
        r"u_2 p(u_1 = 1) + (1 - u_2) p(u_1 = 0)",
    ),
    (MIXED, r"p(c \mid y)", r"p(c) p(y \mid c) / \sum_c p(c) p(y \mid c)", "p(c)"),
    (MIXED, r"\mathbb{E}[c \mid y]", r"p(c = 1 \mid y)", "p(c = 1)"),
    (
        VECTOR,
        r"p(\mathbf{s}_{\setminus i})",
        r"\sum_{s_i} p(\mathbf{s})",
        r"p(\mathbf{s}) / p(s_i)",
    ),
    (VECTOR, r"\prod_i p(s_i \mid s_1, \ldots, s_{i-1})", r"p(\mathbf{s})", r"\prod_i p(s_i)"),
    (
        VECTOR,
        r"\mathbb{E}[s_i \mid \mathbf{s}_{\setminus i}]",
        r"p(s_i = 1 \mid \mathbf{s}_{\setminus i})",
        "s_i",
    ),
    (
        HIDDEN_CHAIN,
        r"p(x_{n+1}, \ldots, x_N \mid \mathbf{z}_n, x_n)",
        r"p(x_{n+1}, \ldots, x_N \mid \mathbf{z}_n)",
        r"p(x_{n+1}, \ldots, x_N \mid x_n)",
    ),
    (
        HIDDEN_CHAIN,
        r"\mathbb{E}[z_{nk} \mid \mathbf{X}]",
        r"p(z_{nk} = 1 \mid \mathbf{X})",
        r"p(z_{nk} = 1 \mid x_n)",
    ),
    (
        HIDDEN_CHAIN,
        r"\sum_k p(z_{nk} = 1, z_{mk} = 1)",
        r"\mathbb{E}[\mathbf{z}_n^{\mathrm T} \mathbf{z}_m]",
        "1",
    ),
]


@pytest.mark.parametrize(("names", "left", "value", "miss"), PAIRS, ids=[row[1] for row in PAIRS])
def test_a_truth_passes_and_its_near_miss_is_false(check, names, left, value, miss):
    result = check(f"$${left} = {value}$$\n\n$${left} = {miss}$$", names)
    assert result.verdicts == ["checked", "false"], result.details


def test_continuous_members_are_integrated_out(check):
    names = HIDDEN_CHAIN.replace("x_n : binary", "x_n : real").replace("N < 4", "N < 3")
    left = r"p(x_1, \ldots, x_n, \mathbf{z}_n)"
    right = r"p(x_n \mid \mathbf{z}_n) p(x_1, \ldots, x_{n-1}, \mathbf{z}_n)"
    result = check(f"${left} = {right}$ and ${left} = p(x_n, \\mathbf{{z}}_n)$", names)
    assert result.verdicts == ["checked", "false"], result.details


def test_a_chain_too_long_to_enumerate_is_summed(check):
    names = HIDDEN_CHAIN.replace("N > 1, N < 4, K < 3", "N = 12, K = 3")
    result = check(
        r"$p(x_N) = \sum_{\mathbf{z}_N} p(\mathbf{z}_N) p(x_N \mid \mathbf{z}_N)$", names
    )
    assert result.verdicts == ["checked"], result.details


@pytest.mark.parametrize(
    ("formula", "names", "words"),
    [
        (r"p(a > 0, b) = 1", COLLIDER, "give each variable"),
        (r"p(a > 0, w = 1) = 1", COLLIDER + "w : binary", "one is random"),
        (r"p(x + 1 = 2) = 0", "x : real\nx ~ \\mathcal{N}(0, 1)", "no probability"),
        (r"p(z_{nk}) = 1", HIDDEN_CHAIN, "tied together"),
        (r"p(z_{nk} = 0) = 1", HIDDEN_CHAIN, "entry that is 1"),
        (r"a \perp w", COLLIDER + "w : binary", "no joint distribution"),
        (r"a \perp b, c \perp a", COLLIDER, "unclear"),
    ],
)
def test_what_could_be_misread_is_refused(check, formula, names, words):
    result = check(f"${formula}$", names)
    assert set(result.verdicts) == {"error"} and words in result.details


@pytest.mark.parametrize("seed", range(4))
def test_independence_agrees_with_d_separation(check, seed):
    rng, nodes = random.Random(seed), "abcde"
    graph = nx.DiGraph((u, v) for u in nodes for v in nodes if u < v and rng.random() < 0.4)
    graph.add_nodes_from(nodes)
    parents = {v: ", ".join(graph.predecessors(v)) for v in nodes}
    factors = [rf"p({v} \mid {parents[v]})" if parents[v] else f"p({v})" for v in nodes]
    lines = [f"{factor} : density" for factor in factors]
    names = "\n".join(["a, b, c, d, e : binary", *lines, f"a, b, c, d, e ~ {' '.join(factors)}"])
    claims, expected = [], []
    for _ in range(5):
        first, second, *rest = rng.sample(nodes, 5)
        given = rest[: rng.randrange(4)]
        condition = ", ".join(given) or r"\emptyset"
        separated = nx.is_d_separator(graph, {first}, {second}, set(given))
        for sign, is_true in (
            (r"\perp\!\!\!\perp", separated),
            (r"\not\perp\!\!\!\perp", not separated),
        ):
            claims.append(rf"${first} {sign} {second} \mid {condition}$")
            expected.append("checked" if is_true else "false")
    assert check(" and ".join(claims), names).verdicts == expected


def test_a_dependence_must_hold_at_every_index(check):
    names = HIDDEN_CHAIN.replace("N > 1", "N > 2")
    claim = r"x_n \not\perp x_N \mid \mathbf{z}_2"
    result = check(rf"$x_n \not\perp x_{{n+1}}, \quad n = 1, \ldots, N - 1$ but ${claim}$", names)
    assert result.verdicts == ["checked", "false"], result.details


def test_an_independence_can_be_assumed(check):
    names = "a, b, c : binary\np(a, b, c) : density\na, b, c ~ p(a, b, c)"
    text = r"""
    $a \perp b, c % assume; #both$ gives $a \perp b % from both$, but not $b \perp c % from both$.
    """
    result = check(text, names)
    assert result.verdicts[1:] == ["checked", "false"], result.details


def test_a_family_can_be_drawn_from_the_density_of_one_variable(check):
    names = """
    N : size
    n : index(N)
    x, x_n : binary
    p(x) : density
    x ~ p(x)
    x_n ~ p(x_n)
    """
    text = r"$\mathbb{E}[x_n] = \mathbb{E}[x]$, but not $\mathbb{E}[x_n] = \mathbb{E}[x]^2$."
    result = check(text, names)
    assert result.verdicts == ["checked", "false"], result.details


def test_replacing_one_member_leaves_the_others(check):
    declarations = "N : size where N > 1\nn : index(N)\nx_n : binary"
    total = r"\sum_{x_1} \sum_{x_2} (x_1 + 2 x_2 + 4 x_N)"
    text = f"$${total} = 6 + 16 x_N, \\quad N > 2$$\n\n$${total} = 6 + 16 x_N$$\n"
    assert check(text, declarations).verdicts == ["checked", "false"]
