"""Finds the steps that define a name. A result must not pass as one."""

from collections import defaultdict
from contextlib import suppress

from stepcheck.guess.declare.cues import GLOBAL_CUES, Cue
from stepcheck.guess.declare.passage import (
    Key,
    Passage,
    equals_a_number,
    is_slope,
    key_of,
)
from stepcheck.guess.spelling import is_bold, is_plain, stem
from stepcheck.language.declare.definitions import defined_name
from stepcheck.language.names.patterns import Name, split_shift
from stepcheck.language.reader.calls import undotted
from stepcheck.language.syntax.steps import Step
from stepcheck.language.syntax.tokens import spelled
from stepcheck.source import Diagnostic


def find_definitions(passage: Passage) -> dict[Step, Name]:
    """Those that are printed as such, and those that need the note."""
    found: dict[Step, Name] = {}
    defining: dict[Key, list[Step]] = defaultdict(list)
    printed = [step for step in passage.steps if step.role == "def"]
    worded_first = sorted(
        passage.unnoted, key=lambda step: passage.cue_of(step) not in (Cue.DEFINES, Cue.EXPLAINS)
    )
    for step in (*printed, *worded_first):
        with suppress(Diagnostic):
            name = defined_name(step)[0]
            if step.role == "def" or (
                _has_the_form(passage, step, name)
                and _is_warranted(passage, step, name)
                and _is_free(
                    passage, step, [other for other, its in found.items() if _overlap(name, its)]
                )
                and not _closes_a_circle(passage, step, name, defining)
            ):
                found[step] = name
                defining[key_of(name)].append(step)
    return found


def _has_the_form(passage: Passage, step: Step, name: Name) -> bool:
    """A name alone on the left, which is no derivative, no product and no particular value."""
    if step.sign.text != "=" or step.previous or undotted(name.head)[1]:
        return False
    kinds = {token.kind for argument in name.arguments for token in argument}
    is_computed = kinds & {"binary", "fraction", "number"} and not passage.is_opaque(name)
    if name.bracket and (is_computed or is_slope(step.left.tokens)):
        return False
    is_own = key_of(name) in map(key_of, passage.names_in(step.left.tokens))
    is_product = name.bracket and not passage.spelling.is_call(name)
    return is_own and not is_product and name not in passage.names_in(step.right.tokens)


def _is_warranted(passage: Passage, step: Step, name: Name) -> bool:
    """It needs a word that says so, or another step that puts it to the test."""
    cue, place, uses = (
        passage.cue_of(step),
        passage.place_of(step),
        passage.steps_using[key_of(name)],
    )
    if cue is Cue.DENIES:
        return False
    if cue is Cue.STARTS and "solv" in place.before and spelled(step.left.tokens[-1].inner) == "2":
        return False  # a definition would keep only one of the roots
    if place.is_stationary and cue not in (Cue.DEFINES, Cue.EXPLAINS):
        starts = (other.left.tokens for other in passage.before(step))
        if any(map(is_slope, starts)):
            return False
    if earlier := uses[: uses.index(step)]:
        is_promised = all(other.left.tokens == step.left.tokens for other in earlier)
        is_explained = cue is Cue.EXPLAINS and not step.gives_a_number
        return is_explained or (cue is Cue.DEFINES and is_promised)
    if place.is_result and _starts_afresh(passage, step):
        return False
    is_case = step.gives_a_number or is_plain(step.right.tokens)
    if is_case and (cue is Cue.LIMITS or (cue is Cue.FIXES and passage.is_reintroduced(step))):
        return False
    if (cue in GLOBAL_CUES and place.is_direct) or uses[1:] or step in passage.continued:
        return True
    is_opening = step is passage.steps[0] or equals_a_number(step)
    is_optimised = any(later.is_stationary for later in passage.places[step.formula + 1 :])
    is_given = is_optimised or (is_opening and step is not passage.steps[-1])
    return is_given and cue is not Cue.CONCLUDES


def _starts_afresh(passage: Passage, step: Step) -> bool:
    """Whether it ends in the raw names of an earlier step, so that no chain shows its origin."""
    earlier = {name for other in passage.before(step)[-1:] for name in passage.names[other]}
    own = set(passage.names_in(step.right.tokens))
    is_raw = not any(Name.of(other.left.tokens) in own for other in passage.before(step))
    return bool(own) and own <= earlier and is_raw and step not in passage.continued


def _overlap(first: Name, second: Name) -> bool:
    """One name; two members of a sequence; or an array and its entries."""
    if key_of(first) == key_of(second):
        return True
    (a, a_shift), (b, b_shift) = (split_shift(name.sub) for name in (first, second))
    if first.head == second.head:
        return bool(a) and a == b and a_shift != b_shift and first.sup == second.sup
    whole, part = sorted((first, second), key=lambda name: not is_bold(name.head))
    return (
        is_bold(whole.head)
        and not whole.sub
        and bool(part.sub)
        and stem(whole.head) == part.head.text
    )


def _is_free(passage: Passage, step: Step, rivals: list[Step]) -> bool:
    """A name is defined anew only in so many words, and under another heading."""
    scope_of = passage.document.scope_of
    is_anew = passage.cue_of(step) is Cue.DEFINES and scope_of(step) not in map(scope_of, rivals)
    return is_anew or not rivals


def _closes_a_circle(
    passage: Passage, step: Step, name: Name, defining: dict[Key, list[Step]]
) -> bool:
    """Apart from a recursion, which goes straight to other members."""
    reached = [step]
    for each in reached:
        keys = set(map(key_of, passage.names_in(each.right.tokens)))
        if each is not step and key_of(name) in keys:
            return True
        reached += [other for key in keys for other in defining[key] if other not in reached]
    return False
