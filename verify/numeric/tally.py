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


@dataclass(slots=True)
class Trial:
    """A point that has been judged, with the values of the tally's variables."""

    survey: Survey
    position: Position
    margin: float
    values: list[arb]

    def reading(self) -> Reading | None:
        try:
            return self.survey.judge.reading(self.position)
        except OutOfTime:
            return None


class Tally:
    """`variables` are the real ones."""

    def __init__(self, variables: list[Var]) -> None:
        self.variables, self.points = variables, 0
        self.libraries: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.tightest: Trial | None = None
        self._least: list[arb] = []
        self._greatest: list[arb] = []

    @property
    def ranges(self) -> list[tuple[Var, arb, arb]]:
        return list(zip(self.variables, self._least, self._greatest, strict=True)) if self.tightest else []

    @property
    def doubts(self) -> int:
        return self.skipped[DOUBT] + self.skipped[DISAGREEMENT]

    def count(self, points: int, library: str) -> None:
        self.points += points
        self.libraries[library] += points

    def add(self, trial: Trial, library: str) -> None:
        self.count(1, library)
        if self.tightest is None:
            self._least, self._greatest = trial.values.copy(), trial.values.copy()
        if self.tightest is None or trial.margin < self.tightest.margin:
            self.tightest = trial
        for i, value in enumerate(trial.values):
            if value < self._least[i]:
                self._least[i] = value
            elif value > self._greatest[i]:
                self._greatest[i] = value

    def keep_only(self, held: list[tuple[Trial, str]]) -> None:
        """The other points turned out to lie below the threshold."""
        self.skipped[BELOW] += self.points - len(held)
        self.points, self.libraries, self.tightest = 0, Counter(), None
        for trial, library in held:
            self.add(trial, library)
