"""The Japanese pages keep to `glossary.toml` and `docs/japanese.md`, and leave nothing English."""

import ast
import re
import tomllib
from pathlib import Path

import pytest

from stepcheck.manuscript import State, read_exercise, translate

BOOK = Path(__file__).parents[2] / "manuscript"
GLOSSARY = tomllib.loads((BOOK / "glossary.toml").read_text(encoding="utf-8"))
TERMS = [term for term, *_ in GLOSSARY["terms"].values()]
REJECTED = {variant: term for term, *others in GLOSSARY["terms"].values() for variant in others}
LATIN = {*GLOSSARY["latin"], *re.findall("[a-z]+", " ".join(TERMS))}
HEADINGS = {name: GLOSSARY["terms"][name][0] for name in ("Problem", "Solution", "Remarks")}

JAPANESE = "[ぁ-んァ-ヶー一-龥々]"
COUNTER = "次元|次|階|乗|項|個|点|回|層|段|行|列|番|章|節|倍|通り|本|変数|クラス"
STYLE = {
    rf"[，．]|{JAPANESE}[,.;:?!]": "punctuate with 、 and 。",
    "[０-９Ａ-Ｚａ-ｚ\u3000ｦ-ﾟ]": "use half-width letters, digits and spaces, and full-width kana",
    rf"{JAPANESE}[$A-Za-z]|[$A-Za-z]{JAPANESE}": "put a space between Japanese and maths or Latin",
    rf"{JAPANESE} +{JAPANESE}|[、。（] +[^ |]|[^ |] +[、。）]": "remove the space",
    rf"第 \d|(?<![\d.])\d+ (?:{COUNTER})": "join a number to its counter: 第1項, 2次元",
    r"\d ?つ": "write 一つ, 二つ",
    "[一二三四五六七八九]次元|第[一二三四五六七八九]+[項章節式]": "use a digit: 2次元, 第1項",
    r"(?:演習|図)\d|[ぁ-ん式]\(\d|\d\)[ぁ-ん]": "space a reference: 演習 4.12, 図 8.2, は (4.88) の",
    rf"\([^()]*{JAPANESE}[^()]*\)": "put Japanese in full-width brackets",
    "(?:です|ます|ません|ました|ましょう|ください)[。、]": "write in である体",
}

# What a reader does not see as prose, and what stands in for it. Line breaks are kept.
NOT_PROSE = {
    r"(?m)^(?:original|id): .*|^(?:title|why|seen-in|credit): |^```.*|^.* => |^ *(?:[-*]|\d+\.) ": "",
    r"Pattern Recognition and Machine Learning": "PRML",
    r"(?s)<!--.*?-->": "",
    r"\$\$.*?\$\$": "\0",
    r"\$[^$]+\$": "$",
    r"`[^`]+`|<?https?://[^\s)]+>?(?!\))": "$",
    r"\\eqref\{[^}]*\}": "(0)",
    r"!?\[|\]\([^)]*\)|\*+": "",
}
# Strings that a drawing passes to Matplotlib or to `Graph`, and that are not shown.
DRAWING_OPTION = re.compile(
    r"(?:upper|lower|center) \w+|left|right|top|bottom|above|below|(?:above|below) \w+|center"
    r"|equal|off|constrained|none|log|black|white|gr[ae]y|solid|dashed|dotted|dashdot|tab:\w+"
    r"|alpha|beta|theta|phi|psi|sigma|lambda|.* (?:->|<-|--) .*"
)
# Methods of `Graph` that take the names of nodes first.
NAMING_METHODS = ("node", "factor", "parameter", "dots", "plate", "edges")
LABEL_KEYWORD = re.compile(r"\w*(?:labels?|title|text)")


def prose_of(text):
    for pattern, stand_in in NOT_PROSE.items():
        text = re.sub(pattern, lambda found, s=stand_in: s + "\n" * found[0].count("\n"), text)
    return text


def english_in(text):
    """Names and acronyms begin with a capital, and are not counted."""
    return [word for word in re.findall(r"(?<![A-Za-z])[a-z]{2,}", text) if word not in LATIN]


def variants_in(line):
    line = line.replace(" ", "")
    for variant, term in REJECTED.items():
        if variant in line:
            longer = (ours for ours in TERMS if variant in ours)
            if variant in re.sub("|".join(map(re.escape, longer)) or "$", "|", line):
                yield f"{variant}: write {term}"


def faults_in_prose(text):
    rows = zip(text.split("\n"), prose_of(text).split("\n"), strict=True)
    for number, (typed, line) in enumerate(rows, 1):
        yield from ((number, fault) for fault in variants_in(line))
        for pattern, rule in STYLE.items():
            yield from ((number, f"{found}: {rule}") for found in re.findall(pattern, line))
        # A credit names people and their works as they are spelt.
        if not typed.startswith("credit:") and (words := english_in(line)):
            yield number, f"English is left: {' '.join(words)}"


def strings_shown(node):
    """The strings in the code of a drawing that may become labels."""
    match node:
        case ast.keyword(arg=str(name)) if not LABEL_KEYWORD.fullmatch(name):
            return
        case ast.Call(func=ast.Name(id="value")) | ast.Expr(value=ast.Constant()):
            return
        case ast.Call(func=ast.Name(id="enumerate"), args=[ast.Constant()]):
            return
        case ast.Call(func=ast.Attribute(attr=method)) if method in NAMING_METHODS:
            for child in [*([] if method == "edges" else node.args[1:]), *node.keywords]:
                yield from strings_shown(child)
        case ast.Dict(keys=keys) if any(isinstance(key, ast.Constant) for key in keys):
            return
        case ast.Subscript(value=value):
            yield from strings_shown(value)
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(part.value if isinstance(part, ast.Constant) else "…" for part in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from strings_shown(child)


def labels_of(original):
    """The words in the original's figures and `\\text`. `…` stands for a computed part."""
    for formula in original.formulas:
        yield from filter(english_in, re.findall(r"\\text\{([^{}]*)\}", formula.source.text))
        yield from re.findall(r"%.*\bskip: *([^;\n]*)", formula.source.text)
    for block in original.figure_blocks:
        for text in strings_shown(ast.parse(block.text)):
            words = re.sub(r"\$[^$]*\$", "", text)
            is_option = "\\" in words or DRAWING_OPTION.fullmatch(text)
            if not is_option and any(len(word) > 2 for word in english_in(words.lower())):
                yield text


def faults_against(original, text):
    translated = re.findall(r"(?m)^(.*?) => ", text)
    for label in dict.fromkeys(label.strip() for label in labels_of(original)):
        pattern = ".*".join(map(re.escape, label.split("…")))
        if not any(re.fullmatch(pattern, words.strip()) for words in translated):
            yield 1, f"the `words` block lacks `{label} => `"
    blocks = re.findall(r"(?s)```erratum\n(.*?)```", text)
    for erratum in original.errata:
        block = next((one for one in blocks if f"id: {erratum.id}\n" in one), "")
        if "why:" not in block or "seen-in:" not in block:
            yield 1, f"the erratum {erratum.id} needs its `why` and `seen-in`"
    theirs = re.findall(r"(?m)^## (.*)", original.path.read_text(encoding="utf-8"))
    for name, ours in zip(theirs, re.finditer(r"(?m)^## (.*)", text), strict=False):
        if ours[1] != HEADINGS.get(name, ours[1]):
            yield text.count("\n", 0, ours.start()) + 1, f"this heading is {HEADINGS[name]}"


@pytest.mark.parametrize("path", sorted(BOOK.rglob("*.ja.md")), ids=lambda path: f"/{path.name}")
def test_page(path):
    text = path.read_text(encoding="utf-8")
    original = read_exercise(path.with_name(path.name.replace(".ja.md", ".md")))
    faults = [*faults_in_prose(text)]
    if translate(original, "ja").state is not State.STALE:  # a stale page is not printed
        faults += faults_against(original, text)
    if faults:
        place = path.relative_to(BOOK.parent)
        pytest.fail(
            "\n".join(f"{place}:{line}: {fault}" for line, fault in sorted(faults)), pytrace=False
        )


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("ヘッセ行列を求める。", "ヘシアンを求める。"),
        ("条件付き分布", "条件付分布"),
        ("パラメータ", "パラメーター"),
        ("$x$ の二乗", "$x$ の 2 乗"),
        ("第1項は 0 である。", "第 1 項は 0 である。"),
        ("点 $x$ をとる。", "点$x$をとる。"),
        ("二つの点", "2つの点"),
        ("よって、正である。", "よって，正である．"),
        ("正である。", "正です。"),
        (r"[演習 4.12](4.12.md) と \eqref{chain} より", r"演習4.12 と\eqref{chain}より"),
        ("EM アルゴリズムの $x % assume$", "EM algorithm の $x$"),
    ],
)
def test_a_fault_is_found_on_its_line(right, wrong):
    assert {line for line, _ in faults_in_prose(f"$a\n+ b$\n{right}\n{wrong}\n")} == {4}


def test_words_in_formulas_and_figures_need_translating(tmp_path):
    path = tmp_path / "1.1.md"
    drawing = 'def f(figure, value):\n    a.plot(x, color="red", label=f"step {n}")'
    path.write_text(f"## Remarks\n\n$a \\text{{ if }} b$\n\n```python figure\n{drawing}\n```\n")
    original = read_exercise(path)
    assert len([*faults_against(original, "## 注意\n")]) == 3
    assert not [*faults_against(original, "## 補足\n\nif => もし\nstep 1 => 手順 1\n")]


def test_no_term_is_also_rejected():
    assert not [fault for term in TERMS for fault in variants_in(term)]
