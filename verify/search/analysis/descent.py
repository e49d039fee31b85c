"""Proving 0 <= f by calculus: f falls toward some point and rises after it, and is not negative there.

Each step trades the goal for the sign of a derivative and for the value at one point, which has one variable less.
Repeated at a tight point, this is Taylor's theorem. Where no point serves for the whole domain, it is cut: the
derivative settles the piece next to a tight, singular or infinite end, and boxes settle the rest. Sample points choose
among the steps, so that few are tried in vain.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from symbolic.language.build import FALSE, le, lt, product
from symbolic.language.sorts import SortError
from symbolic.language.traversal import replace
from symbolic.language.tree import ZERO, App, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.analysis import anchors, reshaping
from verify.search.analysis.forms import Form, cleared, divisors, intricacy, isolated, slope
from verify.search.analysis.monotonic import combination, forget, rises
from verify.search.analysis.normal import normalise
from verify.search.analysis.samples import Samples
from verify.search.analysis.subdivision import Unclosed, subdivide
from verify.search.analysis.terms import by_size, transcendentals
from verify.search.attempt import Attempt, Prover, Stuck

_MAX_DEPTH, _MAX_MOVES, _MAX_SIZE = 24, 5, 6000
_FEW_CUTS, _SOME_CUTS, _MANY_CUTS = 6, 150, 40_000


@dataclass(frozen=True)
class Move:
    cost: tuple[float, ...]
    run: Prover


def descend(at: Attempt, depth: int = 0) -> None:
    """Close an inequality, or raise `Stuck`."""
    conclusion, deeper = at.goal.conclusion, partial(descend, depth=depth + 1)
    if at.goal.evident(conclusion) or not any(t.free for t in transcendentals(conclusion)):
        return at.solve()
    samples = Samples.of(at.goal)
    signs = samples.signs(slack(conclusion))
    if depth > _MAX_DEPTH or conclusion.size > _MAX_SIZE or -1 in signs:
        raise Stuck(at.goal)
    if at.tries(partial(subdivide, limit=_FEW_CUTS)):
        return None
    if (simpler := reshaping.prepared(at)) is not at:
        return deeper(simpler)
    f, places = slack(conclusion), {}
    if 1 in signs:
        try:
            return subdivide(at, _SOME_CUTS if len(f.free) == 1 or depth == 0 else 4 * _FEW_CUTS)
        except Unclosed as unclosed:
            places = {x: c for x, place in unclosed.place.items() for c in anchors.recognised(place)}
        except Stuck:
            at.check_time()
    if reshaping.without_corner(at, deeper):
        return None
    if (simpler := normalise(at, hypotheses=False)).goal.conclusion is not conclusion:
        if simpler.tries(deeper, 0.7):
            return None
    if at.shows(conclusion):
        return at.solve()
    moves = sorted(_moves(at, f, samples, places, deeper), key=lambda move: move.cost)
    for move in islice(moves, _MAX_MOVES if depth < 3 else 2):
        if at.search.trace:
            at.search.trace(f"{'  ' * (len(at.search.active) + depth)}descend {move.cost} {conclusion!r:.120}")
        if at.tries(move.run, 0.6 if len(moves) > 1 else 0.9):
            return None
    if reshaping.otherwise(at, deeper, depth):
        return None
    return subdivide(at, _MANY_CUTS if depth < 3 else 4 * _SOME_CUTS)


def _moves(at: Attempt, f: Expr, samples: Samples, places: dict[Expr, Expr], by: Prover) -> Iterator[Move]:
    base = cleared(f, samples)
    for x in sorted(f.free, key=repr):
        at.check_time()
        forms = [Form(f)] + ([base] if base and base.factors else [])
        for divisor in dict.fromkeys(divisors(base.g, x)) if base else ():
            if (sign := samples.sign(divisor)) and base:
                forms.append(isolated(base, divisor if sign > 0 else -divisor, x))
            elif len(f.free) == 1:
                for root in anchors.roots(divisor, x):
                    if samples.sign(x - root) is None and not root.free:
                        yield Move((3,), partial(_cut, statement=le(x, root), near=by, far=by))
        ends = anchors.ends(at.goal, x)
        points = [*ends, *([places[x]] if x in places else []), *anchors.coincidences(f, x), ZERO, ZERO + 1]
        points += [y for y in sorted(f.free, key=repr) if y is not x]
        for rank, form in enumerate(forms):
            with suppress(Rejected, SortError):
                yield from _Survey(at, samples, x, form, rank, by).moves(points, ends)
    for root in (c for x, c in places.items() if samples.sign(x - c) is None and len(f.free) == 1):
        yield Move((4,), partial(_cut, statement=le(*f.free, root), near=by, far=by))


class _Survey:
    """What the samples say about one form of the slack, as a function of one variable."""

    def __init__(self, at: Attempt, samples: Samples, x: Var, form: Form, rank: int, by: Prover) -> None:
        self.samples, self.x, self.form, self.by = samples, x, form, by
        self.strict = at.goal.conclusion.op == "lt"
        self.slope = slope(form.g, x)
        self.slopes = samples.signs(self.slope)
        # A step in a variable that no transcendental term holds leaves them all in the value at the anchor.
        inert = not any(x in t.free for t in transcendentals(form.g))
        groups, *rest = intricacy(self.slope, x)
        self.cost = (groups + 1.5 * inert, *rest, rank)

    def at(self, c: Expr) -> Expr:
        return replace(self.form.g, {self.x: c})

    def moves(self, points: list[Expr], ends: list[Expr]) -> Iterator[Move]:
        samples, x = self.samples, self.x
        if not samples.points or 2 * self.slopes.count(None) > len(self.slopes):
            return
        usable = [c for c in by_size((*points, *anchors.roots(self.slope, x))) if self._holds_at(c)]
        if least := [c for c in usable if self._rises_from(c)]:
            c = min(least, key=self._cost_at)
            yield Move((0, self.cost[0] + self._cost_at(c), *self.cost[1:]), partial(self.scaled, partial(self.sweep, c)))
            return
        lows, highs = ([c for c in usable if c in ends and samples.sign(x - c) == side] for side in (1, -1))
        if lows and highs and samples.sign(slope(self.slope, x)) in (-1, 0):
            yield Move((1, *self.cost), partial(self.scaled, partial(self.between, lows[0], highs[0])))
        for c in (c for c in usable if not c.free and samples.sign(self.at(c)) == 0):
            if (side := samples.sign(x - c)) is None:
                yield Move((2, *self.cost), partial(_cut, statement=le(x, c), near=self.by, far=self.by))
            elif side and (cut := self._run(side, side)) is not None:
                yield self._piece(2, cut, side, c)
        for side in (1, -1):
            if self._is_singular(side, ends) and (cut := self._run(side, -side)) is not None and self._holds_at(cut):
                yield self._piece(2.5, cut, side, cut)

    def _rises_from(self, c: Expr) -> bool:
        sides = self.samples.signs(self.x - c)
        return all(s is None or (side is not None and s * side >= 0) for s, side in zip(self.slopes, sides, strict=True))

    def _cost_at(self, c: Expr) -> float:
        value = self.at(c)
        easy = not value.free or self.samples.sign(value) == 0
        return c.size / 8 + (0 if easy else 0.5 + intricacy(value, None)[0] / 2)

    def _holds_at(self, c: Expr) -> bool:
        if self.x in c.free:
            return False
        signs = self.samples.signs(self.at(c))
        return -1 not in signs and None not in signs

    def _is_singular(self, side: int, ends: list[Expr]) -> bool:
        """Is the lower (1) or upper (-1) end infinite, or a point at which the form has no value?"""
        extent = self.samples.ranges[self.x]
        facing = (c for c in ends if self.samples.sign(self.x - c) == side and not c.free)
        return not (extent.low if side > 0 else extent.high).is_finite() or any(
            None in self.samples.signs(self.at(c)) for c in facing
        )

    def _run(self, side: int, sign: int) -> Expr | None:
        """A point well inside the stretch, from the lower (1) or upper (-1) end, on which the slope has this sign."""
        row = [(float(v), s) for v, s in zip(self.samples.values(self.x), self.slopes, strict=True) if v is not None]
        row.sort(key=lambda pair: side * pair[0])
        good = next((i for i, (_, s) in enumerate(row) if s == -sign), len(row))
        if good == 0 or row[0][0] == row[-1][0]:
            return None
        if good < 3:
            return anchors.simplest_between(row[0][0], 2 * row[0][0] - row[1][0]) if row[0] != row[1] else None
        last = min(good - 1, 3 * len(row) // 4)
        return anchors.simplest_between(row[last // 2][0], row[last][0])

    def _piece(self, kind: float, cut: Expr, side: int, anchor: Expr) -> Move:
        near = partial(self.scaled, partial(self.sweep, anchor))
        statement = le(self.x, cut) if side > 0 else le(cut, self.x)
        return Move((kind, *self.cost), partial(_cut, statement=statement, near=near, far=self.by))

    def scaled(self, prover: Prover, at: Attempt) -> None:
        """Prove the goal from the sign of the form, but for the points at which a factor vanishes."""
        for factor, _ in self.form.factors:
            zeros = [] if at.shows(lt(0, factor)) else anchors.roots(factor, self.x)
            for c in (c for c in zeros if self.samples.sign(self.x - c) and not at.shows(App("ne", (self.x, c)))):
                same, at = at.apply(logic.cases, App("eq", (self.x, c)))
                self.by(same.rewrite(self.x, c))
            at = at.have(
                lt(0, factor), by=lambda side: side.solve() if side.shows(side.goal.conclusion) else self.by(side)
            )
        wanted = self._sign_of(self.form.g)
        premises = (wanted, *(lt(0, factor) for factor, _ in self.form.factors))
        rest = at.have(wanted, by=prover)
        rest.close(combine, premises, product((self.form.g, *(factor**n for factor, n in self.form.factors))))

    def _sign_of(self, value: Expr, strict: bool | None = None) -> Expr:
        return (lt if (self.strict if strict is None else strict) else le)(0, value)

    def sweep(self, c: Expr, at: Attempt) -> None:
        """From the value at c, toward x on whichever side it lies."""
        x = self.x
        steep = self.strict and 0 in self.samples.signs(self.at(c))
        at = at.have(start := self._sign_of(self.at(c), self.strict and not steep), by=self._value)
        below = lt if steep else le
        for side, test in ((1, below(c, x)), (-1, below(x, c))):
            if at.shows(test):
                return self._step(at, c, side, steep, start, self.by)
        for side, test in ((1, below(c, x)), (-1, below(x, c)))[: 1 + steep]:
            here, at = at.apply(logic.cases, test)
            if here.shows(FALSE):
                here.have(FALSE).solve()
            else:
                self._step(here, c, side, steep, start, self.by)
        return self.by(at.rewrite(x, c)) if steep else self._step(at, c, -1, steep, start, self.by)

    def _value(self, at: Attempt) -> None:
        self.by(normalise(forget(at, self.x), hypotheses=False))

    def _step(self, at: Attempt, c: Expr, side: int, steep: bool, start: Expr, by: Prover) -> None:
        x, g = self.x, self.form.g
        rest = rises(at, x, g, c, x, steep, by) if side > 0 else rises(at, x, -g, x, c, steep, by)
        gained = (lt if steep else le)(*((self.at(c), g) if side > 0 else (-g, replace(-g, {x: c}))))
        combination((start, gained), slack(start) + slack(gained))(rest)

    def between(self, a: Expr, b: Expr, at: Attempt) -> None:
        """A concave function is least at an end: where its slope is not negative, it has been no less since a."""
        x = self.x
        branches = at.apply(logic.cases, le(0, self.slope))
        for branch, c, side, known in zip(
            branches, (a, b), (1, -1), (le(0, self.slope), lt(self.slope, 0)), strict=True
        ):

            def falling(inner: Attempt, side: int = side, known: Expr = known) -> None:
                (t,) = inner.goal.conclusion.free - at.goal.free or {x}
                ends = (t, x) if side > 0 else (x, t)
                rest = rises(inner, x, -self.slope, *ends, by=self.by)
                gained = le(*(replace(-self.slope, {x: end}) for end in ends))
                combination((gained, known), slack(gained) + slack(known))(rest)

            start = self._sign_of(self.at(c))
            self._step(branch.have(start, by=self._value), c, side, False, start, falling)


def _cut(at: Attempt, statement: Expr, near: Prover, far: Prover) -> None:
    first, second = at.apply(logic.cases, statement)
    near(first)
    far(second)
