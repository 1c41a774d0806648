"""Drafts the distributions of what a file averages over, or gives probabilities to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from stepcheck.guess.declare.domains import POSITIVE, SHARE
from stepcheck.guess.declare.passage import Passage
from stepcheck.guess.declare.roles import Roles
from stepcheck.guess.draft import Declared
from stepcheck.guess.hints import DENIAL, LIFTING, LIST, Hint, numbers_in
from stepcheck.guess.spelling import is_bold, is_capital, is_plain
from stepcheck.guess.uses import Mark, Uses
from stepcheck.language.names.patterns import Name
from stepcheck.language.syntax.tokens import Tokens, deep, listed, sides_of, spelled

# For each word: the distribution, the type of its values, and that of its parameter.
_NAMED = {
    "bernoulli": ("bernoulli", "binary", SHARE),
    "exponential": ("exponential", POSITIVE, POSITIVE),
}
_FILLER = r"(?: random| variable| distribution|(?:ly)? distributed| trial)*"
_SUBJECT = r"\0(?P<x>\d+)\0 (?:be|is|has|have|follows?)(?: an?)?"
_ONE_PARAMETER = re.compile(
    rf"(?i){_SUBJECT} (?P<law>{'|'.join(_NAMED)}){_FILLER}"
    r" with (?:parameter|rate|(?:success )?probability) \0(?P<a>\d+)\0"
)
_NORMAL = re.compile(
    rf"(?i){_SUBJECT} (?:normal|gaussian){_FILLER}"
    r" with mean \0(?P<a>\d+)\0 and variance \0(?P<b>\d+)\0"
)


@dataclass(frozen=True)
class _Law:
    name: Name
    line: str
    types: dict[Name, str]


def _named_laws(passage: Passage, random: list[Name], declared: set[Name]) -> list[_Law]:
    """Those that the words name, if they cover all that is random, and so say all about it."""
    laws = [law for law in _laws_in_words(passage) if declared.issuperset(law.types)]
    names = [law.name for law in laws]
    is_complete = sorted(map(str, names)) == sorted(set(map(str, random)))
    is_joint_known = not names[1:] or _says_independent(passage, names)
    return laws if is_complete and is_joint_known and not LIFTING.search(passage.prose) else []


def _laws_in_words(passage: Passage) -> Iterator[_Law]:
    def subject(found: re.Match[str], group: str) -> Tokens:
        return sides_of(passage.maths.get(int(found[group]), ()))[0]

    for found in _ONE_PARAMETER.finditer(passage.prose):
        law, values, parameter = _NAMED[found["law"].lower()]
        if (x := Name.of(subject(found, "x"))) and is_plain(a := subject(found, "a")):
            yield _Law(x, f"{x} ~ {law}({spelled(a)})", {x: values, Name.at(a)[0]: parameter})
    for found in _NORMAL.finditer(passage.prose):
        mean, variance = subject(found, "a"), subject(found, "b")
        if x := Name.of(subject(found, "x")):
            line = rf"{x} ~ \mathcal{{N}}({spelled(mean)}, {spelled(variance)})"
            spreads = dict.fromkeys(passage.names_in(variance), POSITIVE)
            yield _Law(x, line, dict.fromkeys((x, *passage.names_in(mean)), "real") | spreads)


def with_distributions(
    draft: list[Declared], roles: Roles, uses: Uses
) -> tuple[list[Declared], list[str]]:
    """The declarations, and the lines that give the random names one arbitrary distribution."""
    random = _averaged(roles, uses)
    if laws := _named_laws(roles.passage, random, {each.name for each in draft}):
        types = {name: kind for law in laws for name, kind in law.types.items()}
        draft = [
            replace(each, type=types.get(each.name, "real")) if each.type == "real" else each
            for each in draft
        ]
        return draft, [law.line for law in laws]
    densities = [each.name for each in draft if each.type == "density"]
    is_joint = densities[1:] and any(name.arguments[1:] for name in densities)
    if is_joint := is_joint and {name.head.text for name in densities} == {"p"}:
        random += (Name.at(each)[0] for name in densities for each in name.arguments)
        draft = [each for each in draft if each.name not in densities]
    declared = {each.name for each in draft}
    random = [name for name in dict.fromkeys(random) if name in declared]
    is_independent = _says_independent(roles.passage, random) and not is_joint
    has_family = any(token.kind == "letter" for name in random for token in name.sub[:1])
    if not random or (has_family and not is_independent):  # its members would be independent
        return draft, []
    lists = list(map(str, random)) if is_independent else [", ".join(map(str, random))]
    known = set(map(str, (*declared, *roles.definitions.values())))
    lines = [f"p({names}) : density" for names in lists if f"p({names})" not in known]
    return draft, [*lines, *(f"{names} ~ p({names})" for names in lists)]


def _averaged(roles: Roles, uses: Uses) -> list[Name]:
    """The random names that have no distribution yet, if anything is averaged."""
    stated = (piece for law in roles.passage.known.distributions for piece in listed(law.names))
    lawful = {piece[0] for piece in stated if piece}
    names = [name for name in uses.marks if not (name.bracket or name.head in lawful)]
    if not (averaged := [name for name in names if Mark.AVERAGED in uses.marks[name]]):
        return []
    said = [name for name in names if roles.passage.hints.get(name, Hint()).is_random]
    alone = [name for name in averaged if Mark.RANDOM in uses.marks[name]]
    # A capital is random, unless it is a size or a matrix, or the words call it something else.
    capitals = [
        name
        for name in averaged
        if is_capital(name.head) and not (lawful or Mark.LIMIT in uses.marks[name])
        if not (said or alone) or not (is_bold(name.head) or name in roles.passage.hints)
    ]
    return said + capitals + alone


def _says_independent(passage: Passage, random: list[Name]) -> bool:
    """Of all these names, and nowhere the opposite."""
    prose = passage.prose.lower().replace("i.i.d.", "iid")
    sentences = [each for each in prose.split(".") if re.search("depend|correlated|iid", each)]
    subjects = rf"({LIST}[^\0]*)?(independent|iid)([\w ]*{LIST})?"
    told = (found[0] for each in sentences for found in re.finditer(subjects, each))
    named = {t for each in told for at in numbers_in(each) for t in deep(passage.maths.get(at, ()))}
    is_of_all = not named or named.issuperset(name.head for name in random)
    doubts = "conditionally|without|even if" + "|pairwise" * (len(random) > 2)
    return (
        is_of_all
        and bool(sentences)
        and all(
            re.search(r"\b(independent|iid)", sentence)
            and not (DENIAL.search(sentence) or re.search(doubts, sentence))
            for sentence in sentences
        )
    )
