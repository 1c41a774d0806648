"""What the points at which a step held have covered."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from stepcheck.evaluate.numbers import lift
from stepcheck.verify.spaces.space import Sample


@dataclass
class Coverage:
    # The points judged in balls, and those screened in floats.
    judged: int = 0
    screened: int = 0
    # The least and the greatest value of each size, by its name in LaTeX.
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)
    # The powers of ten of the least and greatest magnitude, among symbols with no bound.
    scales: tuple[int, int] | None = None
    searched: bool = False
    # For a limit, the name of its variable.
    nearing: str = ""
    # Whether one counter-example to an equation was all that was asked for.
    differs: bool = False

    @property
    def points(self) -> int:
        return self.judged + self.screened

    def include(self, sample: Sample, judged: bool) -> None:
        if not len(sample):
            return
        space = sample.space
        if judged:
            self.judged += len(sample)
        else:
            self.screened += len(sample)
        for size, value in space.sizes.items():
            low, high = self.sizes.get(size.name, (value, value))
            self.sizes[size.name] = min(low, value), max(high, value)
        scaled = space.unbounded & (space.linear | (space.shifts > 0))
        columns = scaled & space.columns(lambda symbol: not symbol.hidden)
        raw, linear = lift(sample.raw[:, columns], exact=False), space.linear[columns]
        logarithms = np.where(
            linear, np.log(abs(raw)), raw / np.where(linear, 1, space.shifts[columns])
        )
        powers = logarithms[np.isfinite(logarithms) & (logarithms > np.log(1e-12))] / np.log(10)
        if powers.size:
            low, high = self.scales or (0, 0)
            self.scales = min(low, int(powers.min())), max(high, int(powers.max()))

    def __str__(self) -> str:
        if self.differs:
            return "by a point at which the two sides differ"
        parts = [f"at {self.points} points"]
        ranges = (
            f"{name} = {low}" if low == high else f"{name} from {low} to {high}"
            for name, (low, high) in self.sizes.items()
        )
        if self.sizes:
            parts.append(f"with {', '.join(ranges)}")
        if self.scales and any(self.scales):
            parts.append("at scales from 1e{} to 1e{}".format(*self.scales))
        if self.nearing:
            parts.append(f"as {self.nearing} nears its limit")
        if self.searched:
            parts.append("and a search found no violation")
        return ", ".join(parts)
