"""The steps by calculus that sample points suggest for one function of one variable, and their proofs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

from symbolic.language.build import FALSE, eq, interval, le, lt, ne, negate
from symbolic.language.sorts import INFINITY
from symbolic.language.traversal import replace
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.intervals import Interval
from verify.kernel.rules import limits, logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.calculus import anchors
from verify.search.calculus.contact import by_contact, leading_derivative
from verify.search.calculus.multiples import Form, intricacy, slope
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.two_points import by_adding, from_anchor, toward, value_at
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import introduced
from verify.search.signs.samples import Samples
from verify.search.terms.rational import nonzero_divisors, tidy, vanishes
from verify.search.terms.roots import plain_roots
from verify.search.terms.transcendental import by_size, transcendentals


@dataclass(frozen=True)
class Move:
    cost: tuple[float, ...]
    run: Prover


@dataclass(frozen=True)
class Cut:
    """A proof by `near` where the statement holds, and by `far` where it fails."""

    statement: Expr
    near: Prover
    far: Prover

    def __call__(self, at: Attempt) -> None:
        first, second = at.apply(logic.cases, self.statement)
        self.near(first)
        self.far(second)


def apart(at: Attempt, x: Var, c: Expr, by: Prover) -> Attempt:
    """Prove the goal at the end x = c on its own, and go on without that point."""
    if not at.shows(ne(x, c)):
        same, at = at.apply(logic.cases, eq(x, c))
        by(normalise(same.rewrite(x, c), hypotheses=False))
    return next((at.have(strict) for strict in (lt(c, x), lt(x, c)) if at.shows(strict)), at)


@dataclass(frozen=True)
class EachSide:
    """A proof below a point, at it, and above it."""

    x: Var
    c: Expr
    by: Prover

    def __call__(self, at: Attempt) -> None:
        below, rest = at.apply(logic.cases, lt(self.x, self.c))
        self.by(below)
        self.by(apart(rest, self.x, self.c, self.by))


class Survey:
    """One form g of the slack, as a function of x. A `side` is 1 for the right of an anchor, or for the lower end."""

    def __init__(self, at: Attempt, samples: Samples, x: Var, form: Form, by: Prover) -> None:
        self.samples, self.x, self.form, self.by = samples, x, form, by
        self.hypotheses = at.goal.hypotheses
        self.strict = at.goal.conclusion.op == "lt"
        self.slope = slope(form.g, x)
        self.inert = not any(x in t.free for t in transcendentals(form.g))
        self.slopes = samples.signs(self.slope)

    def moves(self, points: list[Expr], ends: list[Expr], trouble: Interval | None) -> Iterator[Move]:
        samples, x = self.samples, self.x
        if not samples.points or 2 * self.slopes.count(None) > len(self.slopes):
            return
        usable = [c for c in by_size((*points, *plain_roots(self.slope, x))) if self._holds_at(c)]
        if trouble is not None and len(self.form.g.free) == 1 and not self.form.isolating:
            yield from self._contacts(usable, trouble)
        if least := [c for c in usable if self._rises_from(c)]:
            c = min(least, key=self._cost_at)
            move = self._move(self._cost_at(c), partial(self._scaled, partial(self._sweep, c)))
            yield Move((0.35, *move.cost), move.run) if self._removes_a_coupling(c) else move
            return
        lows, highs = (self._innermost([c for c in usable if c in ends], side) for side in (1, -1))
        if lows and highs and self.form.g.size > 3 and samples.sign(curvature := slope(self.slope, x)) in (-1, 0):
            cost = 0.5 + (self._cost_at(lows[0]) + self._cost_at(highs[0])) / 2
            yield self._move(cost, partial(self._scaled, partial(self._between, lows[0], highs[0])), curvature)
        for c in (c for c in usable if not c.free and samples.sign(self._at(c)) == 0 and samples.reaches(x, c)):
            if (side := samples.sign(x - c)) is None:
                yield Move((1.0 + 2 * (len(self.form.g.free) > 1),), Cut(le(x, c), self.by, self.by))
            elif side and (cut := anchors.stretch(samples, x, self.slope, side, side)) is not None:
                yield self._piece(0.6 + 2 * (len(self.form.g.free) > 1), cut, side, partial(self._sweep, c))
        if len(self.form.g.free) > 1 and any(c.free and samples.sign(self._at(c)) == 0 for c in usable):
            level = (
                c for c in usable if samples.sign(replace(self.slope, {x: c})) == 0 and samples.sign(x - c) is None
            )
            yield from (Move((2.0,), EachSide(x, c, self.by)) for c in level if samples.sign(self._at(c)))
        for side in () if self.inert and len(self.form.g.free) > 1 else (1, -1):
            if (end := anchors.singular_end(samples, self.form.g, x, side, ends)) is not None:
                yield from self._at_a_singular_end(end, side, trouble)

    def _innermost(self, ends: list[Expr], side: int) -> list[Expr]:
        facing = [c for c in ends if self.samples.sign(self.x - c) == side]
        return [c for c in facing if all(self.samples.sign(other - c) != side for other in facing)]

    def _contacts(self, points: list[Expr], trouble: Interval) -> Iterator[Move]:
        """At a point where g is smooth: it is zero there, or boxes gave up there on what it was cleared of."""
        samples, x = self.samples, self.x
        for c in (c for c in points if not c.free and samples.reaches(x, c)):
            near = samples.is_near(trouble, x, c)
            tight = samples.sign(self._at(c)) == 0 or (near and self.form.factors)
            if tight and samples.sign(replace(self.slope, {x: c})) is not None:
                side, cost = samples.sign(x - c), 0.7 if near or samples.ranges[x].bounded else 2.2
                yield Move((cost,), partial(self._in_contact, c, side) if side else Cut(le(x, c), self.by, self.by))

    def _at_a_singular_end(self, end: Expr, side: int, trouble: Interval | None) -> Iterator[Move]:
        """Either g grows toward the end, from a point inside; or it falls toward a limit that is not negative."""
        for sign in (-side, side):
            cut = anchors.stretch(self.samples, self.x, self.slope, side, sign)
            if cut is None or not self._holds_at(cut):
                continue
            elsewhere = 3 * (trouble is not None and not self.samples.meets(trouble, cut, -side))
            if sign != side:
                yield self._piece(0.8 + elsewhere + 2 * bool(self._at(cut).free), cut, side, partial(self._sweep, cut))
            elif -1 not in self.samples.signs(self._at(anchors.close_to(end, side))):
                limiting = partial(self._from_the_limit, end, side)
                if self.samples.sign(self.slope) == side:
                    yield self._move(2.3, partial(self._scaled, limiting))
                else:
                    yield self._piece(2.6 + elsewhere, cut, side, limiting)

    def _move(self, cost: float, run: Prover, decisive: Expr | None = None) -> Move:
        """`decisive` is the derivative whose sign remains to be proved."""
        terms, degree, length = intricacy(decisive or self.slope, self.x, len(self.form.g.free) > 1)
        if self.x not in tidy(decisive or self.slope).free:
            terms = min(terms, 1)
        return Move(
            (cost + terms + 0.3 * self.inert + 0.4 * self.form.isolating, degree, length, self.form.g.size), run
        )

    def _at(self, c: Expr) -> Expr:
        return replace(self.form.g, {self.x: c})

    def _holds_at(self, c: Expr) -> bool:
        return self.x not in c.free and self.samples.allows(self._at(c))

    def _rises_from(self, c: Expr) -> bool:
        """The way from an anchor may lie outside the domain, so the slope is also looked at along it."""
        x, samples = self.x, self.samples
        sides = samples.signs(x - c)
        inside = len(self.form.g.free) == 1 and not c.free and samples.reaches(x, c)
        on_the_way = (replace(self.slope, {x: c + (x - c) / n}) for n in (() if inside else (2, 50)))
        return all(
            s is None or (d is not None and s * d >= 0)
            for slope in chain((self.slope,), on_the_way)
            for s, d in zip(samples.signs(slope), sides, strict=True)
        )

    def _removes_a_coupling(self, c: Expr) -> bool:
        """Is c a stated bound on x in transcendental terms of the others, with which nothing else can be done?"""
        return any(
            transcendentals(bound) and bound.free and vanishes(bound - c)
            for h in self.hypotheses
            if h.op in ("lt", "le") and self.x in h.args
            for bound in h.args
        )

    def _cost_at(self, c: Expr) -> float:
        value = self._at(c)
        easy = not value.free or self.samples.sign(value) == 0
        return c.size / 16 + (0 if easy else 0.5 + intricacy(value, None)[0] / 3)

    def _piece(self, cost: float, cut: Expr, side: int, prover: Prover) -> Move:
        near = partial(self._scaled, prover)
        return self._move(cost, Cut(le(self.x, cut) if side > 0 else le(cut, self.x), near, self.by))

    def _scaled(self, prover: Prover, at: Attempt) -> None:
        """Prove the goal from the sign of the form, and apart at each end at which a factor vanishes."""
        x = self.x
        for factor, _ in self.form.factors:
            if not at.shows(lt(0, factor), seconds=0.1):
                for c in filter(lambda c: self.samples.sign(x - c), plain_roots(factor, x)):
                    at = apart(at, x, c, self.by)
            at = at.have(lt(0, factor), by=Attempt.solve if at.shows(lt(0, factor), seconds=0.1) else self.by)
        wanted = (lt if self.strict else le)(0, self.form.g)
        at.have(wanted, by=prover).close(combine, (wanted, *self.form.premises), self.form.scaling(self.form.g))

    def _is_steep(self, c: Expr) -> bool:
        """Must a strict goal get its strictness from the slope, since the value at c may be zero?"""
        return self.strict and 0 in self.samples.signs(self._at(c))

    def _start(self, c: Expr) -> Expr:
        return (lt if self.strict and not self._is_steep(c) else le)(0, self._at(c))

    def _value(self, at: Attempt) -> None:
        value_at(self.x, at, self.by)

    def _without_poles(self, at: Attempt, c: Expr) -> Attempt:
        """Prove the goal apart at each end of another variable at which g(c) has no value."""
        for condition in nonzero_divisors(self._at(c)):
            for y in sorted(condition.free, key=repr) if not at.shows(condition, seconds=0.1) else ():
                for pole in plain_roots(slack(condition), y):
                    if not pole.free and self.samples.sign(y - pole):
                        at = apart(at, y, pole, self.by)
        return at

    def _sweep(self, c: Expr, at: Attempt) -> None:
        """From the value at c, toward x on whichever side it lies."""
        x, steep = self.x, self._is_steep(c)
        at = self._without_poles(at, c).have(self._start(c), by=self._value)
        below = lt if steep else le
        tests = {1: below(c, x), -1: below(x, c)}
        if (side := self.samples.sign(x - c)) and at.shows(tests[side]):
            self._step(at, c, side, self.by)
            return
        for side in (1, -1)[: 1 + steep]:
            here, at = at.apply(logic.cases, tests[side])
            if self.samples.sign(x - c) == -side and here.shows(FALSE):
                here.have(FALSE).solve()
            else:
                self._step(here, c, side, self.by)
        if not steep:
            self._step(at, c, -1, self.by)
        elif at.shows(FALSE):
            at.have(FALSE).solve()
        else:
            self.by(at.rewrite(x, c))

    def _step(self, at: Attempt, c: Expr, side: int, by: Prover) -> None:
        from_anchor(at, self.x, self.form.g, self._start(c), c, side, self._is_steep(c), by)

    def _in_contact(self, c: Expr, side: int, at: Attempt) -> None:
        """Next to c by the first derivative that does not vanish there, and then the rest of the domain."""
        x, samples = self.x, self.samples
        found = leading_derivative(samples, self.form.g, x, c, side)
        if found is None:
            return
        order, leading = found
        near = partial(self._scaled, partial(by_contact, c, side, order, by=self.by))
        extent = samples.ranges[x]
        if extent.bounded and samples.sign(leading) == 1 and at.tries(near, 0.5):
            return
        if (cut := anchors.stretch(samples, x, leading, side, 1)) is not None:
            Cut(le(x, cut) if side > 0 else le(cut, x), near, self.by)(at)

    def _from_the_limit(self, end: Expr, side: int, at: Attempt) -> None:
        """If g were negative at a point, it would be no greater all the way to the end, where it tends to 0 or more."""
        x, g = self.x, self.form.g
        start: Expr = x
        if self.strict:
            start = x - side if end.sort == INFINITY else (x + end) / 2
            at, _ = toward(at, x, g, start, x, side, True, self.by)
        at, done = at.apply(logic.cases, lt(self._at(start), 0))
        done.solve()
        y, level = at.fresh("y"), at.fresh("v")
        at = at.then(logic.name, level, self._at(start))
        named = eq(level, self._at(start))
        domain = interval(end, start, "()") if side > 0 else interval(start, end, "()")
        below = Bind("near", (y,), (domain, end), le(self._at(y), level))

        def on_the_way(at: Attempt) -> None:
            at = introduced(at.then(limits.nearby, ()))
            at = at.keep(lambda h: level not in h.free or h is named)
            by_adding(*toward(at, x, g, y, start, side, False, self.by), named)

        at = at.have(negate(below), by=lambda at: at.keep(lambda h: level not in h.free or h is lt(level, 0)).solve())
        at.have(below, by=on_the_way).apply(logic.assumption)

    def _between(self, a: Expr, b: Expr, at: Attempt) -> None:
        """A concave function is least at an end: where its slope is not negative, it has been no less since a."""
        if any(None in self.samples.signs(replace(self.slope, {self.x: c})) for c in (a, b)):
            at = apart(apart(at, self.x, a, self.by), self.x, b, self.by)
        for branch, c, side in zip(at.apply(logic.cases, le(0, self.slope)), (a, b), (1, -1), strict=True):
            known = le(0, self.slope) if side > 0 else lt(self.slope, 0)
            falling = partial(self._falling, at.goal.free, known, side)
            self._step(branch.have(self._start(c), by=self._value), c, side, falling)

    def _falling(self, before: frozenset[Var], known: Expr, side: int, at: Attempt) -> None:
        """The sign of the slope at a new point between x and the end, from its sign at x."""
        if at.goal.conclusion.free <= before:
            at.solve()
        else:
            (t,), strict = at.goal.conclusion.free - before, at.goal.conclusion.op == "lt"
            ends = (t, self.x) if side > 0 else (self.x, t)
            by_adding(*toward(at, self.x, -self.slope, *ends, 1, strict, self.by), known)
