"""The running account of a grid: what held, what was skipped, and what failed."""

from collections import Counter
from dataclasses import dataclass

from flint import arb

from symbolic.language.tree import Var
from verify.numeric.pointwise import OutOfTime
from verify.numeric.results import Reading
from verify.numeric.space import Position
from verify.numeric.survey import Survey

OUTSIDE, DOUBT = "outside the domain", "too close to call, or too costly"
DISAGREEMENT, BELOW = "mpmath and Arb disagree", "below the threshold"


@dataclass(frozen=True, slots=True)
class Trial:
    """A point that has been judged, with the values of its real variables."""

    survey: Survey
    position: Position
    margin: float
    values: dict[Var, arb]

    def reading(self) -> Reading | None:
        try:
            return self.survey.judge.reading(self.position)
        except OutOfTime:
            return None


class Tally:
    def __init__(self) -> None:
        self.libraries: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.ranges: dict[Var, list[arb]] = {}
        self.tightest: Trial | None = None

    @property
    def points(self) -> int:
        return self.libraries.total()

    @property
    def doubts(self) -> int:
        return self.skipped[DOUBT] + self.skipped[DISAGREEMENT]

    def add(self, trial: Trial, library: str) -> None:
        self.libraries[library] += 1
        if self.tightest is None or trial.margin < self.tightest.margin:
            self.tightest = trial
        for x, value in trial.values.items():
            ends = self.ranges.get(x) or self.ranges.setdefault(x, [value, value])
            if value < ends[0]:
                ends[0] = value
            elif value > ends[1]:
                ends[1] = value

    def keep_only(self, held: list[tuple[Trial, str]]) -> None:
        """The other points turned out to lie below the threshold."""
        self.skipped[BELOW] += self.points - len(held)
        self.libraries, self.ranges, self.tightest = Counter(), {}, None
        for trial, library in held:
            self.add(trial, library)
