"""Where a claim with one free constant turns from false to true.

The claim is taken to fail on one side of some value and to hold on the other. A counterexample is followed for as long
as it stays one, which is cheap and precise. Then a new one is sought just beyond. If that keeps succeeding, the value
is bracketed and bisected, with a search for a counterexample at each step.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import process_time

from flint import fmpq

from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors, instance_at
from verify.numeric.grid import check_grid
from verify.numeric.judge import Judge
from verify.numeric.pointwise import OutOfTime
from verify.numeric.results import GridSettings
from verify.search.core.attempt import Search
from verify.search.refute.members.witness import find_function_witness
from verify.search.terms.constants import complexity, recognised, roundings

Witness = Mapping[str, Expr]

ENDLESS = fmpq(10) ** 1000
"""The limit of a bound on a range that has no end."""
_FOLLOWED, _BISECTED = fmpq(1, 10**13), fmpq(1, 2000)
"""Relative widths of a bracket: along one counterexample, and between searches."""
_SAMPLED = fmpq(1, 10**7)
"""The least relative change that the search for members sees, since it is in floats."""
_EXCHANGES, _HALVINGS, _GALLOPS = 2, 90, 16
_SIMPLE = 16
_GLANCE_POINTS, _GLANCE_SECONDS = 60, 0.5


class Hopeless(Exception):
    """The domain has become empty, or nothing can be told about the claim."""


def failure(proposition: Proposition, deadline: float) -> Witness | None:
    """A point at which the claim seems false or undefined, after a brief look. Raises `Hopeless`."""
    if (seconds := min(_GLANCE_SECONDS, deadline - process_time())) <= 0:
        raise Hopeless
    if has_vectors(proposition):
        found = find_function_witness(proposition, Search.lasting(seconds))
        return found.witness if found else None
    report = check_grid(proposition, GridSettings(20, _GLANCE_POINTS, seconds=seconds))
    if report.violation:
        return {x.name: value for x, value in report.violation.point.items()}
    if not report.points and report.complete:
        raise Hopeless
    return None


@dataclass
class Frontier:
    """The first variable of `family` is the constant. The claim fails at `bad`, where `witness` shows it.

    `direction` is 1 or -1, and the search goes no further than `limit`. A constant that bounds a variable has that as
    its `follower`: the counterexample moves with it.
    """

    family: Proposition
    bad: fmpq
    witness: Witness
    direction: int
    limit: fmpq
    deadline: float
    follower: Var | None = None
    good: fmpq = field(init=False)
    is_bisected: bool = False

    @property
    def is_whole(self) -> bool:
        return self.family.declarations[0].variable.sort == INT

    def at(self, value: Expr) -> Proposition:
        constant, *others = self.family.declarations
        values = {constant.variable: value}
        return replace(
            self.family,
            declarations=tuple(Declaration(each.variable, substitute(each.domain, values)) for each in others),
            assumptions=tuple(substitute(each, values) for each in self.family.assumptions),
            statement=substitute(self.family.statement, values),
        )

    def locate(self) -> None:
        """Bring `bad` and `good` close together. Raises `Hopeless`."""
        self.good = self.limit
        self._follow()
        resolution = _SAMPLED if has_vectors(self.family) else 4 * _FOLLOWED
        for _ in range(_EXCHANGES):
            step = 1 if self.is_whole else resolution * (abs(self.bad) or _FOLLOWED**5)
            if not self._fails(self.bad + self.direction * step):
                return
        # Failures are found sooner than they are ruled out, so the far end is only tried if the near ones fail.
        self.is_bisected = True
        # With no end in sight, a brief look would miss the counterexamples and find a frontier where there is none.
        fails_nearby = all(self._fails(value) for value in self._ahead(5) if self._is_ahead(value))
        if fails_nearby and (abs(self.limit) >= ENDLESS or self._fails(self.limit)):
            raise Hopeless
        self.narrow(_BISECTED)

    def narrow(self, width: fmpq) -> None:
        """Bisect, down to this relative width. Raises `Hopeless`."""
        while (middle := self._between(self.bad, self.good, width)) is not None:
            self._fails(middle)

    def exact(self) -> Expr | None:
        """What the frontier seems to be exactly, if that is simple. A wide bracket can tell only a fraction."""
        tolerance = max(2 * abs(self.good - self.bad) / (1 + abs(self.bad)), _FOLLOWED)
        value = None if self.is_whole else recognised(self.bad, tolerance)
        is_credible = value is not None and (not self.is_bisected or value.rational is not None)
        return value if value is not None and is_credible and complexity(value) <= _SIMPLE else None

    def rounded(self, value: fmpq, side: int) -> Expr:
        """A short decimal near the value: on its good side for 1, on its bad side for -1."""
        if self.is_whole and abs(value) < 10**7:
            return Num(value)
        near = (q for q in roundings(value) if 0 <= side * self.direction * (q - value) <= abs(value) / 1000)
        return Num(next((q for q in near if q.q == 1 or not self.is_whole), value))

    def _fails(self, value: fmpq) -> bool:
        if self.direction * (value - self.limit) > 0:
            raise Hopeless
        if (witness := failure(self.at(Num(value)), self.deadline)) is None:
            self.good = value
            return False
        self.bad, self.witness = value, witness
        self._follow()
        return True

    def _is_ahead(self, value: fmpq) -> bool:
        return self.direction * (value - self.bad) > 0 and self.direction * (self.good - value) > 0

    def _ahead(self, count: int) -> Iterator[fmpq]:
        """Ever longer strides from `bad`, as it stands at each."""
        stride = fmpq(1, 8)
        for _ in range(count):
            step = stride * (abs(self.bad) or 1)
            yield self.bad + self.direction * (step.ceil() if self.is_whole else step)
            stride = max(4 * stride, stride**2)

    def _follow(self) -> None:
        with suppress(OutOfTime, Rejected):
            still_fails, beyond = self._tracker(), self.good
            for value in self._ahead(_GALLOPS):
                if not self._is_ahead(value) or value.height_bits() > 4000:
                    break
                if not still_fails(value):
                    beyond = value
                    break
                self.bad = value
            for _ in range(_HALVINGS):
                if (middle := self._between(self.bad, beyond, _FOLLOWED)) is None:
                    break
                self.bad, beyond = (middle, beyond) if still_fails(middle) else (self.bad, middle)

    def _tracker(self) -> Callable[[fmpq], bool]:
        """Is the witness one for that value of the constant too? If so, it is kept as it stands there."""
        constant = self.family.declarations[0].variable
        instance, _ = instance_at(self.family, self.witness)
        judge = Judge(instance, 20)
        judge.numbers.deadline = self.deadline

        def still_fails(value: fmpq) -> bool:
            if process_time() > self.deadline:
                raise OutOfTime
            moved = {**self.witness, **{x.name: Num(value) for x in (constant, self.follower) if x}}
            point = {each.variable: moved[each.variable.name] for each in instance.declarations}
            if fails := judge.at(point).status in ("false", "undefined"):
                self.witness = moved
            return fails

        return still_fails

    def _between(self, a: fmpq, b: fmpq, width: fmpq) -> fmpq | None:
        """A simple number near the middle, in ratio if they are far apart; None if they are within this width."""
        low, high = min(a, b), max(a, b)
        if high - low <= max(width * max(-low, high), 1 if self.is_whole else _FOLLOWED**5):
            return None
        if low < 0 < high:
            return fmpq(0)
        near, far = sorted((abs(low), abs(high)))
        near = near or (fmpq(1) if self.is_whole else min(far, far**2) / 10**4)
        if far > 100 * near:
            return (1 if high > 0 else -1) * fmpq(10) ** ((_decade(near) + _decade(far) + 1) // 2)
        middle = (low + high) / 2
        if self.is_whole:
            return fmpq(middle.floor())
        central = (q for q in roundings(middle) if abs(q - middle) <= (high - low) / 4)
        return min(central, key=lambda q: complexity(Num(q)), default=middle)


def _decade(value: fmpq) -> int:
    return len(str(value.p)) - len(str(value.q))
