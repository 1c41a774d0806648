"""What a mark opens on the site."""

import re
from html import unescape

from stepcheck.catalogue.laws import LAWS
from stepcheck.catalogue.types import TYPES
from stepcheck.publish.words import read_words

PAGE = r"""```check
N : size
n : index(N)
x_n : real
s : positive
u : interval(2, 7)
a, c : real where a > c
z : real
z ~ \mathcal{N}(0, s)
```

$\newcommand{\three}{3}$ Let $u = \three % assume; #secret-label$.
Then $u^2 = 9 % from secret-label$.

$$s \sum_n x_n = \sum_n s x_n = \sum_n x_n s$$

$$\mathbb{E}[z^2] = s$$

$$(a - c)^3 > 0$$

$$u = 2u - u % by secret_function$$

$$u \le 7 % #unknown; skip: hard$$

$$u < 8 % from unknown$$

```python check
def secret_function(left, right):
    assert left({"u": 3}) == right({"u": 3})
```
"""


def accounts(page):
    found = re.findall("<template>(.*?)</template>", page.read_text("utf-8"))
    return [unescape(re.sub("<[^>]*>", "", one)).replace("\xa0", " ") for one in found]


def test_a_mark_tells_of_its_own_step_alone(build):
    site = build({"book.toml": 'title = "N"\npython = true\n[editions.ja]', "a.md": PAGE})
    assumed, summed, averaged, ordered, *_, resting = english = accounts(site / "a.html")
    assert "Givenu=3" in assumed and "s>0" not in assumed
    assert "(2 steps)" in summed and "Wheres>0Sizes triedN from 1 to " in summed
    assert "z∼" in averaged and "a>c" not in averaged and "a>c" in ordered
    assert "rests on a step" in resting and "u≤7" in resting
    assert not re.search(r"secret|unknown|line \d|\\", "".join(english))
    japanese = " ".join(accounts(site.parent / "ja/a.html"))
    assert set(re.findall("[A-Za-z]{3,}", japanese)) == {"Python", "hard"}


def printed(page):
    """The text without the accounts and without spaces."""
    article = page.read_text("utf-8").partition("<article")[2].partition("</article>")[0]
    return re.sub(r"\s", "", unescape(re.sub("<template>.*?</template>|<[^>]*>", "", article)))


def test_japanese_has_every_word_of_the_catalogue():
    needed = {f"law_{name}" for name in LAWS}
    for kind in TYPES.values():
        needed |= set(re.findall(r"\\text\{(.*?)\}", kind.condition))
        needed |= {f" {flag}" for flag in kind.clauses if flag not in ("of", "nonempty")}
    assert needed - read_words("ja").keys() == set()


DECLARATIONS = r"""```check
L, K : size
a : vector(L) of binary
B : matrix(L, K) of positive
c : vector(L) of interval(2, 7)
d : vector(L) of integer(0..6)
g : vector(L) of complex
R : simplex(L, K)
T : onehot(L, K) nonempty
f : function(real -> real) convex increasing
m : simplex(K)
z : onehot(K)
z ~ categorical(m)
s : positive
s ~ gamma(2, 3) under q
```

$\mathbb{E}[z] = m$
"""


def test_conditions_speak_of_entries_and_in_the_words_of_the_edition(build):
    site = build({"book.toml": 'title = "N"\n[editions.ja]', "a.md": DECLARATIONS})
    english = printed(site / "a.html")
    for subject, condition in zip(
        "aBcdg", ["∈{0,1}", ">0", "∈(2,7)", "∈{0,", "complex"], strict=True
    ):
        assert f"{subject}(eachentry){condition}" in english
    assert "R(eachrow)onthesimplex" in english and "monthesimplex" in english
    assert "z∼categorical" in english
    japanese = site.parent / "ja/a.html"
    conditions = printed(japanese).partition("検証の条件")[2]
    for text in (conditions, *accounts(japanese)):
        assert "カテゴリ分布" in text and not re.search("[a-z]{3,}", text.replace("1-of-", ""))
    assert "aの各成分∈{0,1}" in conditions


def test_a_display_says_once_what_its_steps_were_tested_for(build):
    rows = r"a + a &= 2a = a 2 \\ &= 3a - a"
    page = "```check\na : real tested a > 1\n```\n\n"
    page += rf"$$\begin{{aligned}} {rows} \end{{aligned}}$$" + "\n\n$$a = 1a$$"
    site = build({"a.md": page})
    assert re.findall("(3steps)?testedonlyfora>1", printed(site / "a.html")) == ["3steps", ""]
    assert ["Tried only fora>1" in one for one in accounts(site / "a.html")] == [True] * 3


def test_the_values_of_a_function_are_among_the_conditions(build):
    page = r"""```check
K : size
x : real
g : function(real -> interval(2, 7)) increasing
f(x) : function(positive)
h(x) : function(simplex(K))
S(x) : function(spd(K))
u(x) : function(real)
```

$|f(x)| = f(x)$
"""
    site = build({"a.md": page})
    conditions = "g(⋅)∈(2,7),gincreasing;f(x)>0;h(x)onthesimplex;S(x)≻0"
    assert printed(site / "a.html").partition("Checkedfor")[2] == conditions
    assert "f(x)>0" in accounts(site / "a.html")[0]


def test_a_range_that_a_step_shares_with_its_hypothesis_is_printed_once(build):
    page = "```check\na, b : real\n```\n\n$b = 2a % assume; #twice; tested a > 1$\n\n"
    site = build({"a.md": page + "Next $2b = 4a % from twice; tested b < 9, a > 1$"})
    assert printed(site / "a.html").endswith("Next2b=4atestedonlyforb<9,a>1")
    assert re.search("Tried only forb<9,a>1[A-Za-z]", accounts(site / "a.html")[0])
