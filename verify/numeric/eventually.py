"""What a grid can see of a claim that is made for all large values of one variable.

The observed threshold is the least value tried above the largest one that failed. It is believed only if the failures
end far short of the largest values tried, and cannot be chased further out.
"""

from math import floor, inf, log10

import numpy as np

from symbolic.language.tree import Var
from verify.numeric.cloud import Positions, shortened
from verify.numeric.tally import Trial

_LAST_DECADE = 12
_LONGEST_LOOP = 6000


class Growth:
    """`listed`: the user gave the variable's values, so there is no going further out."""

    def __init__(self, variable: Var, among: list[Var], listed: bool) -> None:
        self.variable, self._index, self.listed = variable, among.index(variable), listed
        self.worst: Trial | None = None
        self.floor = self.reach = -inf
        """The largest value that failed, and the largest at which the statement held by more than a tie."""
        self._decades: dict[int, Trial] = {}

    def size(self, trial: Trial) -> float:
        return float(trial.values[self._index])

    def record(self, trial: Trial, holds: bool, tied: bool) -> None:
        size = self.size(trial)
        if not holds and size > self.floor:
            self.worst, self.floor = trial, size
        if holds and not tied:
            self.reach = max(self.reach, size)
        if 1 <= size < 10.0 ** (_LAST_DECADE + 1):
            decade = floor(log10(size))
            if decade not in self._decades or trial.margin < self._decades[decade].margin:
                self._decades[decade] = trial

    @property
    def still_fails(self) -> bool:
        power = 1 if self.listed or self.reach <= 1 else 0.75 if self.reach < 1e6 else 0.4
        return self.worst is not None and self.floor >= self.reach**power

    @property
    def decades(self) -> list[Trial]:
        return [self._decades[decade] for decade in sorted(self._decades)]


def further(trial: Trial, count: int) -> Positions:
    """Points near a failure, with offsets raised to a power: that keeps up a relation such as t ≈ √κ as κ grows."""
    space, rng = trial.survey.space, trial.survey.rng
    choices = np.array([[choice] * count for choice, _ in trial.position])
    us = np.array([[float(u)] * count for _, u in trial.position])
    powers = (1 + 10 ** rng.uniform(-2, -0.2, count)) ** (rng.random(us.shape) < 0.85)
    with np.errstate(all="ignore"):
        sizes = np.abs(us) ** powers * np.exp(rng.normal(0, 0.5, us.shape) * (rng.random(us.shape) < 0.4))
    sizes = np.where(us == 0, 0, np.clip(sizes, 1e-280, 1e280))
    for i, axis in enumerate(space.axes):
        if (draw := axis.placements[choices[i, 0]].draw) == "count":
            sizes[i] = np.minimum(np.round(sizes[i]), _LONGEST_LOOP if axis.variable in space.looping else inf)
        elif draw == "fraction":
            sizes[i] = np.minimum(sizes[i], 0.9999)
    return Positions(choices, shortened(np.sign(us) * sizes))
