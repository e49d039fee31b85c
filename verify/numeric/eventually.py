"""What a grid can see of a claim that is made for all large values of one variable.

The observed threshold is the least value tried above the largest one that failed. It is believed only if the failures
end well short of the largest values tried, and cannot be chased further out.
"""

from dataclasses import dataclass
from math import floor, inf, log10

import numpy as np

from verify.numeric.cloud import FAR, Positions, shortened
from verify.numeric.space import Position
from verify.numeric.survey import Survey

_LAST_DECADE = 12


@dataclass(frozen=True, slots=True)
class Trial:
    """`size` is the value of the variable that grows."""

    size: float
    survey: Survey
    position: Position
    margin: float


class Growth:
    def __init__(self) -> None:
        self.worst: Trial | None = None
        self.reach = -inf
        """The largest size at which the statement held by more than a tie."""
        self._decades: dict[int, Trial] = {}

    @property
    def floor(self) -> float:
        return self.worst.size if self.worst else -inf

    def record(self, trial: Trial, holds: bool, tied: bool) -> None:
        if not holds and trial.size > self.floor:
            self.worst = trial
        if holds and not tied:
            self.reach = max(self.reach, trial.size)
        if 1 <= trial.size < 10.0 ** (_LAST_DECADE + 1):
            decade = floor(log10(trial.size))
            if decade not in self._decades or trial.margin < self._decades[decade].margin:
                self._decades[decade] = trial

    def still_fails(self, listed: bool) -> bool:
        """`listed`: the user gave the values, so there is no going further out."""
        if self.worst is None:
            return False
        return self.floor >= (self.reach if listed or self.reach <= 1 else self.reach**0.75)

    def decades(self) -> list[Trial]:
        return [self._decades[decade] for decade in sorted(self._decades)]


def further(trial: Trial, count: int) -> Positions:
    """Points near a failure, with offsets raised to a power: that keeps up a relation such as t ≈ √κ as κ grows."""
    space, rng = trial.survey.space, trial.survey.rng
    choices, us = (np.repeat(np.array(column)[:, None], count, axis=1) for column in zip(*trial.position, strict=True))
    powers = (1 + 10 ** rng.uniform(-2, -0.2, count)) ** (rng.random(us.shape) < 0.85)
    sizes = np.abs(us) ** powers * np.exp(rng.normal(0, 0.5, us.shape) * (rng.random(us.shape) < 0.4))
    sizes = np.where(us == 0, 0, np.clip(sizes, 10.0**-FAR.decades, 10.0**FAR.decades))
    for i, axis in enumerate(space.axes):
        if (draw := axis.placements[choices[i, 0]].draw) == "count":
            sizes[i] = np.minimum(np.round(sizes[i]), 6000 if axis.variable in space.looping else inf)
        elif draw == "fraction":
            sizes[i] = np.minimum(sizes[i], 0.9999)
    return Positions(choices, shortened(np.sign(us) * sizes))
