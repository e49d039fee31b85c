"""Envelopes for the terms of a recurrence x[k + 1] = g(x[k]) that has no closed form.

At a fixed point L with |g'(L)| < 1 the distance from L falls geometrically. Where instead the distance y changes by
about a·y^m in a step, it is close to ((1 - m)·a·k)^(1/(1 - m)), the solution of y' = a·y^m; the same holds far out,
with y = x. An envelope is kept if it holds one term, and a step seems to stay in it; the proof is then by induction.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from flint import fmpq

from symbolic.language.build import call, le
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.asymptotics.series import Series
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.definitions import recur
from verify.kernel.rules.limits import between
from verify.search.algebra.forms import tidy
from verify.search.analysis.monotonic import rises
from verify.search.attempt import Attempt, Stuck
from verify.search.binders.asymptote import Asymptote, Bounds
from verify.search.binders.roots import roots
from verify.search.binders.steps import forget_value, plausible, with_instance
from verify.search.discrete.forms import affine
from verify.search.discrete.induction import induction

_STARTS = (1, 4, 16)
_WIDTHS = (1, 2, 4, 16)
_RATES = (fmpq(1, 2), fmpq(3, 4), fmpq(9, 10), fmpq(99, 100))
Envelope = tuple[Expr, Expr, int]


def orbit_bounds(term: Expr, outer: Asymptote) -> Bounds:
    orbit = _Orbit(term, outer)
    for low, high, start in orbit.envelopes():
        if orbit.seems_within(low, high, start):
            return orbit.bounds(low, high, start)
    raise Stuck(outer.at.goal)


class _Orbit:
    def __init__(self, term: Expr, outer: Asymptote) -> None:
        self.outer, self.at, (self.sequence, self.index) = outer, outer.at, term.args
        taken = self.at.aside(le(outer.x, term))
        self.k, self.y = taken.fresh("j", INT), taken.fresh("y")
        if self.sequence.op != "component" or (recurrence := recurrence_of(self.sequence)).step is None:
            raise Stuck(self.at.goal)
        self.offset = recurrence.offset
        line = body_at(recurrence.step, self.k)
        earlier = [t for t in subterms(line) if t.op == "at"]
        if len(earlier) != 1 or self.offset != 1 or earlier[0] is not self._term(self.k):
            raise Stuck(self.at.goal)
        self.g = replace(line, {earlier[0]: self.y})

    def _term(self, index: Expr) -> Expr:
        return call("at", self.sequence, index)

    def envelopes(self) -> Iterator[Envelope]:
        k, y, move = self.k, self.y, self.g - self.y
        fixed = [] if k in move.free else list(dict.fromkeys(roots(move, y)))
        for L, side in (*product(fixed, (1, -1)), (ZERO, 0)):
            with suppress(Stuck, Rejected):
                distance = self._slow_distance(L, side)
                for start, C in product(_STARTS, _WIDTHS):
                    margin = 1 + C / call("sqrt", k)
                    near, far = distance / margin, distance * margin
                    yield (L - far, L - near, start) if side < 0 else (L + near, L + far, start)
        for L, start, q, C in product(fixed, _STARTS[:2], _RATES, (fmpq(1, 4), fmpq(1, 2), *_WIDTHS)):
            width = Num(C) * Num(q) ** affine(k - start).term
            yield from ((L, L + width, start), (L - width, L, start), (L - width, L + width, start))

    def _slow_distance(self, L: Expr, side: int) -> Expr:
        """From the side of L that is given, or from 0 if the terms grow."""

        def leading(series: Series) -> tuple[Expr, fmpq | None]:
            c, m, _ = series.factored()
            is_power = not m.p and all(base is series.algebra.scale.log for base, _ in m.exponent)
            return c.expr, None if not is_power else m.exponent[0][1].rational if m.exponent else fmpq(0)

        y, k = self.y, self.k
        change = substitute(self.g - y, {y: L + side / y if side else y}) * (side or 1)
        if k in change.free:
            raise Stuck(self.at.goal)
        a, degree = Asymptote(self.at, y, self.outer.squeeze).read(change, leading)
        if degree is None or not (degree < -1 if side else degree < 1):
            raise Stuck(self.at.goal)
        m = -degree if side else degree
        scale, power = tidy(Num(1 - m) * a * k), 1 / (1 - m)
        size = call("sqrt", scale) if power.q == 2 else scale
        return size ** Num(power.p) if power.q <= 2 else scale ** Num(power)

    def seems_within(self, low: Expr, high: Expr, start: int) -> bool:
        self.at.check_time()
        k, y = self.k, self.y
        onward = substitute(between(y, low, high), {k: k + 1, y: self.g})
        at_start = substitute(between(self._term(k), low, high), {k: start})
        return plausible(self.at, at_start) and plausible(self.at, onward, le(start, k), between(y, low, high))

    def bounds(self, low: Expr, high: Expr, start: int) -> Bounds:
        k = self.k

        def step(at: Attempt) -> None:
            following = self._term(k + 1)
            at = at.then(recur, following, k)
            at = at.rewrite(following, at.goal.hypotheses[-1].args[1])
            at = forget_value(at, self._term(k), y := at.fresh("y")).keep(lambda h: "at" not in h.ops)
            g, x = substitute(self.g, {self.y: y}), at.fresh("x")
            if not plausible(at, le(0, derivative(g, y))):
                at.solve()
                return
            # A rising map takes the envelope into the next one if it takes its two ends there.
            for side, end, ends in zip(at.apply(logic.split), (low, high), ((low, y), (y, high)), strict=True):
                side = rises(side, x, substitute(g, {y: x}), *ends)
                order, at_end = side.goal.hypotheses[-1], substitute(side.goal.conclusion, {y: end})
                side = side.have(at_end, by=lambda at: at.keep(lambda h: y not in h.free).solve())
                side.close(combine, (order, at_end), slack(order) + slack(at_end))

        def prove(at: Attempt) -> None:
            at = induction(at, k, between(self._term(k), low, high), start, step=step)
            with_instance(at, at.goal.hypotheses[-1], self.index).solve()

        low_there, high_there = (substitute(end, {self.k: self.index}) for end in (low, high))
        return Bounds(low_there, high_there, le(start, self.index), prove)
