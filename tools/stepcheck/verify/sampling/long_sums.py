"""Tries a bound on a sum with many terms, where a whole number and not a size counts them."""

from contextlib import suppress

from stepcheck.evaluate.environment import TooLarge
from stepcheck.verify.sampling import draws, points
from stepcheck.verify.sampling.screening import FEWEST_POINTS, JUDGING, SCREENING, Screen
from stepcheck.verify.spaces.space import Space

COUNTS = (100, 1000, 20_000)


def lengthen_sums(screen: Screen, space: Space) -> None:
    """Each count goes on until one value of it has used up the budget."""
    situation = screen.situation
    if not (screen.slack and situation.has_thresholds) or situation.is_rough:
        return
    for symbol, (columns, _) in space.layout.items():
        if symbol.kind != "integer" or symbol not in situation.counts:
            continue
        end = space.spent + SCREENING
        for count in COUNTS:
            raw = draws.ordinary(space, situation.rng(count), FEWEST_POINTS, enumerated=1)
            raw[:, columns] = count
            with suppress(TooLarge):
                screen(points.allowed_among(situation, space, raw), JUDGING)
            if space.spent > end:
                break
