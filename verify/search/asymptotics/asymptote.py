"""Running the kernel's expansion ahead of the proof, to find the order, the squeezes and the signs that it needs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from flint import ctx, fmpq

from symbolic.language.build import MINUS_OO, OO, TRUE, eq, lt
from symbolic.language.tree import Expr, Var
from verify.kernel.asymptotics.constants import UnknownSign
from verify.kernel.asymptotics.expansion import PRECISION, Expansion, NoExpansion
from verify.kernel.asymptotics.scale import LEAST_START
from verify.kernel.asymptotics.series import Series, StartsTooEarly, TooFewTerms
from verify.kernel.rules.limits import Squeeze
from verify.search.asymptotics.thresholds import least_number
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.moves import NeedsCases
from verify.search.signs.oracle import seems_true

_T = TypeVar("_T")
_ORDERS = (2, 3, 4, 6, 8, 12)


@dataclass(frozen=True)
class Bounds:
    """`prove` shows that the term lies between them, wherever `provided` holds."""

    low: Expr
    high: Expr
    provided: Expr = TRUE
    prove: Prover = Attempt.solve


class Oscillates(Stuck):
    """The answer depends on where a squeezed term lies between its bounds."""


class Asymptote:
    """Expansions as x → ∞, under the hypotheses of an attempt."""

    def __init__(self, at: Attempt, x: Var, squeeze: Squeezer) -> None:
        self.at, self.x, self.squeeze = at, x, squeeze
        self.order, self._sharp = _ORDERS[0], False
        self.bounds: dict[Expr, Bounds] = {}
        self._answers: dict[Expr, bool] = {}

    @property
    def arguments(self) -> tuple[int, tuple[Squeeze, ...], tuple[Expr, ...]]:
        """What the kernel needs in order to repeat the last expansion."""
        squeezes = tuple((term, bounds.low, bounds.high) for term, bounds in self.bounds.items())
        return self.order, squeezes, tuple(self.expansion.constants.assumed)

    def read(self, term: Expr, reader: Callable[[Series], _T], start: fmpq | None = None) -> _T:
        """What `reader` makes of the shortest expansion that has enough terms for it."""
        while True:
            self.at.check_time()
            squeezed = {t: (bounds.low, bounds.high) for t, bounds in self.bounds.items()}
            try:
                with ctx.workprec(PRECISION):
                    taken = self.at.goal.free | term.free
                    self.expansion = Expansion(self.x, start, self.order, squeezed, self._believes, taken)
                    return reader(self.expansion.of(term))
            except TooFewTerms:
                if not self._lengthen():
                    raise
            except NoExpansion as missing:
                self.bounds[missing.term] = self.squeeze(missing.term, self)
            except UnknownSign as unknown:
                c = unknown.coefficient
                if not c.free.isdisjoint(self.expansion.thetas):
                    raise Oscillates(self.at.goal) from unknown
                for statement in (eq(c, 0), lt(0, c)) if c.free else ():
                    if self.at.decides(statement) is None:
                        raise NeedsCases(self.at.goal, statement) from unknown
                raise

    def settles_from(self, term: Expr, start: fmpq) -> bool:
        """Does the leading term give the sign from this number on?"""
        try:
            self.read(term, Series.sign, start)
        except StartsTooEarly:
            return False
        return True

    def start(self, term: Expr, least: fmpq | int = LEAST_START) -> fmpq:
        """A tidy number, not below `least`, from which the leading term gives the sign."""
        if self.settles_from(term, least := fmpq(max(least, LEAST_START))):
            return least
        self.sharpen()
        start = least_number(partial(self.settles_from, term), least)
        if start is None:
            raise Stuck(self.at.goal)
        return start

    def sharpen(self) -> None:
        """Take more terms than the sign needs, once: the remainder is then small from earlier on."""
        if not self._sharp:
            self._sharp = self._lengthen()
            self._lengthen()

    def _lengthen(self) -> bool:
        longer = [order for order in _ORDERS if order > self.order]
        self.order = min(longer, default=self.order)
        return bool(longer)

    def sign(self, term: Expr) -> int:
        return self.read(term, Series.sign)

    def limit(self, term: Expr) -> Expr:
        value = self.read(term, _limit)
        if not value.free.isdisjoint(self.expansion.thetas):
            raise Oscillates(self.at.goal)
        return value

    def _believes(self, statement: Expr) -> bool:
        if statement not in self._answers:
            cube, self._answers[statement] = self.expansion.cube, False
            with suppress(Stuck):
                likely = seems_true(self.at, statement, cube)
                self._answers[statement] = likely and self.at.aside(statement, cube).tries(Attempt.solve, 0.3)
        return self._answers[statement]


Squeezer = Callable[[Expr, Asymptote], Bounds]


def _limit(series: Series) -> Expr:
    scale = series.algebra.scale
    for m, c in series.terms:
        if scale.growth(m) > 0 and (sign := scale.constants.sign(c)):
            return OO if sign > 0 else MINUS_OO
    return series.parts()[1].expr
