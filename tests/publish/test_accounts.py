"""What a mark opens on the site."""

import re
from html import unescape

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
