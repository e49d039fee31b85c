"""Envelopes for the terms of a recurrence x[k + 1] = g(x[k]) that has no closed form.

At a fixed point L with |g'(L)| < 1 the distance from L falls geometrically. Where instead the distance y changes by
about a·y^m in a step, it is close to ((1 - m)·a·k)^(1/(1 - m)), the solution of y' = a·y^m; the same holds far out,
with y = x. If g depends on k too, c·k^p is put in, and c is chosen to cancel the leading term of what is left over.
An envelope is kept if it holds one term, and a step seems to stay in it; the proof is then by induction.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

from flint import fmpq

from symbolic.language.build import TRUE, all_of, call, eq, le, lt
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.asymptotics.series import Series
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.meaning import holds
from verify.kernel.rules import calculus, logic
from verify.kernel.rules.definitions import recur
from verify.kernel.rules.limits import between
from verify.search.asymptotics.asymptote import Asymptote, Bounds
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.principle import induction
from verify.search.logic.moves import abstractly, with_instance
from verify.search.signs.oracle import seems_true
from verify.search.terms.linear import affine, is_power
from verify.search.terms.rational import forget_value, tidy, vanishes
from verify.search.terms.roots import roots

_STARTS = (1, 4, 16)
_LATEST_START = 1000
_NARROW = (fmpq(1, 64), fmpq(1, 16), fmpq(1, 4), fmpq(1, 2))
_WIDTHS = (1, 2, 4, 16)
_POWERS = tuple(fmpq(n, 2) for n in (-2, -1, -4, 0, 1, 2))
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
        guesses = () if k in move.free else dict.fromkeys((*roots(move, y), ZERO))
        fixed = [L for L in guesses if seems_true(self.at, holds(eq(substitute(move, {y: L}), 0)))]
        rates = {L: call("abs", substitute(derivative(self.g, y), {y: L})) for L in fixed}
        for L, side, distance in self._slow_approaches(fixed):
            with suppress(Stuck, Rejected):
                for C in _WIDTHS:
                    margin = 1 + C / call("sqrt", k)
                    near, far = distance / margin, distance * margin
                    low, high = (L - far, L - near) if side < 0 else (L + near, L + far)
                    yield from ((low, high, start) for start in self._starts(low, high))
        for L, start, q, size in product(fixed, _STARTS, _RATES, (*_NARROW, *map(fmpq, _WIDTHS))):
            if seems_true(self.at, lt(rates[L], Num(q))):
                width = Num(size) * Num(q) ** affine(k - start).term
                yield from ((L, L + width, start), (L - width, L, start), (L - width, L + width, start))

    def _starts(self, low: Expr, high: Expr) -> Sequence[int]:
        """Without parameters, the index from which expansions show that a step rises, and stays within the ends."""
        k = self.k
        if any(x.sort.is_number for x in self.sequence.free):
            return _STARTS
        gaps = [substitute(end, {k: k + 1}) - substitute(self.g, {self.y: end}) for end in (low, high)]
        gaps += [substitute(derivative(self.g, self.y), {self.y: end}) for end in (low, high)]
        start = int(max(Asymptote(self.at, k, self.outer.squeeze).start(gap) for gap in gaps))
        return [start] if start <= _LATEST_START else []

    def _slow_approaches(self, fixed: list[Expr]) -> Iterator[tuple[Expr, int, Expr]]:
        """A point, a side of it, and the leading term of the distance from it."""
        if self.k not in self.g.free:
            for L, side in (*product(fixed, (1, -1)), (ZERO, 0)):
                with suppress(Stuck, Rejected):
                    yield L, side, self._slow_distance(L, side)
            return
        c = self.y
        asymptote = Asymptote(self.at.aside(TRUE, lt(0, c)), self.k, self.outer.squeeze)
        for power in _POWERS:
            guess = c * _raised(self.k, power)
            residual = substitute(self.g, {c: guess}) - substitute(guess, {self.k: self.k + 1})
            with suppress(Stuck, Rejected):
                for leading in asymptote.read(residual, lambda series: [a.expr for _, a in series.terms[:1]]):
                    sizes = [size for size in roots(leading, c) if seems_true(self.at, lt(0, size))]
                    yield from ((ZERO, 0, substitute(guess, {c: size})) for size in sizes)

    def _slow_distance(self, L: Expr, side: int) -> Expr:
        """From the side of L that is given, or from 0 if the terms grow."""

        def leading(series: Series) -> tuple[Expr, fmpq | None]:
            c, m, _ = series.factored()
            is_power = not m.p and all(base is series.algebra.scale.log for base, _ in m.exponent)
            return c.expr, None if not is_power else m.exponent[0][1].rational if m.exponent else fmpq(0)

        y, k = self.y, self.k
        change = substitute(self.g - y, {y: L + side / y if side else y}) * (side or 1)
        a, degree = Asymptote(self.at, y, self.outer.squeeze).read(change, leading)
        if degree is None or not (degree < -1 if side else degree < 1):
            raise Stuck(self.at.goal)
        m = -degree if side else degree
        return _raised(tidy(Num(1 - m) * a * k), 1 / (1 - m))

    def seems_within(self, low: Expr, high: Expr, start: int) -> bool:
        self.at.check_time()
        k, y = self.k, self.y
        onward = substitute(between(y, low, high), {k: k + 1, y: self.g})
        at_start = substitute(between(self._term(k), low, high), {k: start})
        return seems_true(self.at, at_start) and seems_true(self.at, onward, le(start, k), between(y, low, high))

    def bounds(self, low: Expr, high: Expr, start: int) -> Bounds:
        def prove(at: Attempt) -> None:
            step = partial(self._step, low=low, high=high, start=start)
            at = induction(at, self.k, between(self._term(self.k), low, high), start, step=step)
            with_instance(at, at.goal.hypotheses[-1], self.index).solve()

        low_there, high_there = (substitute(end, {self.k: self.index}) for end in (low, high))
        return Bounds(low_there, high_there, le(start, self.index), prove)

    def _step(self, at: Attempt, low: Expr, high: Expr, start: int) -> None:
        """A rising map takes the envelope into the next one if it takes its two ends there."""
        k, y, following = self.k, self.y, self._term(self.k + 1)
        at = at.then(recur, following, k)
        at = at.rewrite(following, at.goal.hypotheses[-1].args[1])
        at = forget_value(at, self._term(k), y).keep(lambda h: "at" not in h.ops)
        if not seems_true(at, le(0, derivative(self.g, y))):
            _for_all_widths(at)
            return
        apart = [h for h in at.goal.hypotheses if y not in h.free]
        outermost = [lt(0, low), le(substitute(low, {k: start}), low), le(high, substitute(high, {k: start}))]
        for bound in (bound for bound in outermost if k in bound.free and seems_true(at, bound)):
            at = at.have(bound, by=lambda at: at.keep(apart.__contains__).solve())
        known = at.goal.hypotheses
        for side, end, ends in zip(at.apply(logic.split), (low, high), ((low, y), (y, high)), strict=True):
            order = le(*(substitute(self.g, {y: place}) for place in ends))
            at_end = substitute(side.goal.conclusion, {y: end})
            side = side.have(at_end, by=lambda at: _for_all_widths(at.keep(apart.__contains__)))
            side = side.have(order, by=partial(self._rises, known=known, ends=ends, hidden=(low, high)))
            abstractly(side, order, at_end, hiding=[t for t in (*order.args, *at_end.args) if t.free])

    def _rises(self, at: Attempt, known: Sequence[Expr], ends: Sequence[Expr], hidden: Sequence[Expr]) -> None:
        """Whatever the formulas of the envelope's ends."""
        at = at.keep(known.__contains__)
        for end in (end for end in hidden if self.k in end.free):
            at = forget_value(at, end, name := at.fresh("u"))
            ends = [name if other is end else other for other in ends]
        x = at.fresh("x")
        at.close(calculus.monotone, x, substitute(self.g, {self.y: x}), ends[0], ends[1], False)


def _raised(base: Expr, power: fmpq) -> Expr:
    return call("sqrt", base) ** Num(power.p) if power.q == 2 else base ** Num(power)


def _for_all_widths(at: Attempt) -> None:
    """Of a geometric envelope, all that matters is that a step takes q^j to q·q^j, and that this lies in (0, 1]."""
    powers = [term for term in subterms(*at.goal.statements) if is_power(term)]
    if len(powers) == 2:
        width, following = powers if vanishes(powers[1].args[1] - powers[0].args[1] - 1) else powers[::-1]
        at = at.rewrite(following, width.args[0] * width).have(all_of(lt(0, width), le(width, 1)))
        at = forget_value(at, width, at.fresh("w")).keep(lambda h: all(x.sort != INT for x in h.free))
    at.solve()
