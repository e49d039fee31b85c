"""Where a function is largest or smallest: a guess among its critical points, its corners and its ends."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, PI, TRUE, all_of, call, ge, implies, le, membership, ne, negate, total
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, replace, substitute, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Num, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.meaning import defined
from verify.kernel.numerals import rational_value
from verify.kernel.rules.definitions import cartesian
from verify.kernel.rules.extrema import POINTS, no_better
from verify.numeric.probe import tightest
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import NeedsCases, opened
from verify.search.signs.oracle import seems_true
from verify.search.terms.constants import approximate, marked
from verify.search.terms.rational import tidy
from verify.search.terms.roots import independent, roots, roots_of_factor, vanishing_factors
from verify.search.terms.solutions import zeros

MOST_LISTED = 12
_KINKED = ("abs", "max", "min")


@dataclass(frozen=True)
class Peak:
    point: Expr
    value: Expr
    factor: Expr | None = None
    """A factor of the slope, with the slope's sign, that vanishes at the peak or just before it."""


class Profile:
    """A binder's body as a function `height` of x that is to be made large, without any square roots around it."""

    def __init__(self, at: Attempt, binder: Bind) -> None:
        self.at, self.binder, self.domain = at, binder, binder.args[0]
        self.x, self.f = opened(at, binder)
        self.inside = membership(self.x, self.domain)
        self.core = self.f.args[0] if self.f.op == "sqrt" else self.f
        self.height = self.core if binder.op in ("sup", "argmax") else -self.core
        self.steps = all_of(self.inside, membership(self.x + 1, self.domain)) if self.x.sort == INT else self.inside
        powers = [term.args for term in subterms(self.f) if term.op == "pow" and self.x in term.args[1].free]
        self.bases = list(dict.fromkeys(u for u, _ in powers if self.x not in u.free and rational_value(u) is None))
        self.names: dict[Expr, Var] = {}
        for base in (base for base in self.bases if base.args):
            self.names[base] = fresh("rho", (*at.goal.free, self.x, *self.names.values()))

    @property
    def slope(self) -> Expr:
        x, height = self.x, self.height
        return substitute(height, {x: x + 1}) - height if x.sort == INT else derivative(height, x)

    @property
    def ends(self) -> list[Expr]:
        """The ends that the domain holds, the lower first."""
        if self.domain.op not in INTERVALS:
            return list(self.domain.args)
        (low, high), left, right = self.domain.args, self.domain.op[0], self.domain.op[1]
        if self.x.sort != INT:
            return [end for end, bracket in ((low, left), (high, right)) if bracket in "[]"]
        first = [] if low is MINUS_OO else [_rounded("ceil", low) if left == "[" else _rounded("floor", low) + 1]
        last = [] if high is OO else [_rounded("floor", high) if right == "]" else _rounded("ceil", high) - 1]
        return first + last

    @cached_property
    def factors(self) -> list[tuple[Expr, list[Expr]]]:
        """The factors of the slope that have roots, each with the slope's sign where one sign will do."""
        found = []
        back: dict[Expr, Expr] = {name: base for base, name in self.names.items()}
        with suppress(Rejected):
            slope = self.slope
            for g in vanishing_factors(independent(replace(slope, self.names)), self.x):
                if not seems_true(self.at, le(0, replace(g, back) * slope), self.inside):
                    g = -g
                if places := [replace(root, back) for root in roots_of_factor(g, self.x)]:
                    found.append((replace(g, back), places))
        return found

    @cached_property
    def candidates(self) -> list[Peak]:
        points: dict[Expr, Expr | None] = {}
        factors = self.factors
        for g, places in factors:
            points.update({_rounded("ceil", zero) if self.x.sort == INT else zero: g for zero in places})
        for point in (*self.ends, *self._corners(), *self.on_pieces, *self._numerical()):
            points.setdefault(point, factors[0][0] if len(factors) == 1 else None)
        return [Peak(p, body_at(self.binder, p), g) for p, g in points.items() if p.sort.within(self.x.sort)]

    @property
    def is_kinked(self) -> bool:
        """Does it seem to have a corner inside the domain, where the derivative says nothing?"""
        ends = self.domain.args
        inner = (
            all_of(membership(p, self.domain), *(ne(p, e) for e in ends if e.sort.is_real)) for p in self._corners()
        )
        return self.x.sort != INT and any(not seems_true(self.at, negate(inside)) for inside in inner)

    def _corners(self) -> Iterator[Expr]:
        for term in subterms(self.f):
            if self.x in term.free and term.op in _KINKED and term.args[0].sort.is_real:
                gaps = term.args if term.op == "abs" else [a - b for a, b in combinations(_branches(term), 2)]
                for zero in (zero for gap in gaps for zero in roots(gap, self.x)):
                    yield from (_rounded(op, zero) for op in ("floor", "ceil")) if self.x.sort == INT else [zero]

    @cached_property
    def on_pieces(self) -> dict[Expr, Expr]:
        """The critical points of the smooth pieces, each with the condition that it lies on its own piece."""
        pieces: list[tuple[Expr, Expr]] = [(self.height, TRUE)]
        kinked = [t for t in subterms(self.f) if t.op in _KINKED and self.x in t.free and t.args[0].sort.is_real]
        for term in reversed(kinked[-2:] if self.x.sort != INT else []):
            options = [term.args[0], -term.args[0]] if term.op == "abs" else term.args
            beats = le if term.op == "min" else ge
            pieces = [
                (replace(f, {term: u}), all_of(condition, *(beats(u, v) for v in options if v is not u)))
                for f, condition in pieces
                for u in options
            ]
        found: dict[Expr, Expr] = {}
        for f, condition in pieces if len(pieces) > 1 else ():
            with suppress(Rejected):
                found |= {p: substitute(condition, {self.x: p}) for p in roots(derivative(f, self.x), self.x)}
        return found

    def _numerical(self) -> Iterator[Expr]:
        """Simple numbers near the best sample, where that does not depend on a parameter."""
        if self.x.sort == INT and len(ends := self.ends) == 2 and (count := rational_value(ends[1] - ends[0])):
            yield from (ends[0] + k for k in range(1, int(count.p) if count <= MOST_LISTED else 0))
        if not self.binder.free and (best := tightest([self.inside], -self.height)):
            if self.x.sort == INT:
                yield from (Num(round(best[self.x]) + k) for k in (-1, 0, 1))
            else:
                yield from islice(marked(best[self.x], 1e-3, 12), 2)
        if self.f.ops & {"sin", "cos"}:
            yield from (ZERO, PI / 2, PI, -PI / 2)
        yield ZERO

    def samples(self) -> list[Peak]:
        """Decimals ever closer to the best sample, where that does not depend on a parameter."""
        best = None if self.binder.free or self.x.sort == INT else tightest([self.inside], -self.height)
        points = [Num(fmpq(round(best[self.x] * 10**k), 10**k)) for k in (1, 3, 6, 9)] if best else []
        narrow = () if self.binder.free or self.x.sort == INT else self._narrow_places()
        return [Peak(point, body_at(self.binder, point)) for point in (*points, *narrow)]

    def _narrow_places(self) -> Iterator[Expr]:
        """Where a divisor nearly vanishes or an exponent turns: a resonance or a bump, which samples step over."""
        inner = [t.args[-1] for t in subterms(self.f) if t.op in ("div", "exp") and self.x in t.args[-1].free]
        for u in inner[:MOST_LISTED]:
            while u.op in ("abs", "sqrt"):
                (u,) = u.args
            with suppress(Rejected):
                size = u if u.sort.is_real else total(part**2 for part in cartesian(u)[:2])
                for zero in zeros(derivative(size, self.x), self.x):
                    if (value := approximate(zero)) is not None:
                        yield from (Num((value * 10**k).floor() / fmpq(10**k)) for k in (3, 9, 24))

    @cached_property
    def rivals(self) -> list[Peak]:
        """The two ends, if the better of them seems best, and each is so for some values of the parameters."""
        at, binder = self.at, self.binder
        peaks = [Peak(end, body_at(binder, end)) for end in self.ends]
        if self.domain.op not in INTERVALS or len(peaks) != 2:
            return []
        is_open = self.is_open(no_better(binder, peaks[0].value, peaks[1].value))
        return (
            peaks if is_open and seems_true(at, no_better(binder, self.f, best_of(binder, peaks)), self.inside) else []
        )

    def is_inside(self, peak: Peak) -> Expr:
        return all_of(defined(peak.point), membership(peak.point, self.domain))

    def beats(self, peak: Peak, rivals: list[Peak]) -> bool:
        at, binder = self.at, self.binder
        return (
            seems_true(at, self.is_inside(peak))
            and seems_true(at, no_better(binder, self.f, peak.value), self.inside)
            and all(seems_true(at, implies(self.is_inside(r), no_better(binder, r.value, peak.value))) for r in rivals)
        )

    def rises_at(self, g: Expr, point: Expr) -> Expr:
        """That a factor with the slope's sign is not negative there; the bases of powers are kept whole."""
        value = tidy(substitute(replace(g, self.names), {self.x: point}))
        return le(0, replace(value, {name: base for base, name in self.names.items()}))

    def is_open(self, statement: Expr) -> bool:
        return not seems_true(self.at, statement) and not seems_true(self.at, negate(statement))


def find_peak(profile: Profile) -> Peak:
    """The least point that seems best for all values of the parameters. Raises `NeedsCases` if it depends on them."""
    at, candidates = profile.at, profile.candidates
    winners = [peak for peak in candidates if profile.beats(peak, candidates)]
    for peak in winners:
        if all(seems_true(at, le(peak.point, other.point)) for other in winners):
            return peak
    if winners:
        return winners[0]
    for statement in _questions(profile, candidates):
        if profile.is_open(statement):
            raise NeedsCases(at.goal, statement)
    raise Stuck(at.goal)


def best_of(binder: Bind, peaks: list[Peak]) -> Expr:
    return call("max" if binder.op == "sup" else "min", *(peak.value for peak in peaks))


def closed_value(profile: Profile) -> Expr:
    """A guess at the value of the binder. Raises `Stuck`, and `NeedsCases`."""
    if profile.binder.op in POINTS:
        return find_peak(profile).point
    return best_of(profile.binder, profile.rivals) if profile.rivals else find_peak(profile).value


def _questions(profile: Profile, candidates: list[Peak]) -> Iterator[Expr]:
    for g, _ in profile.factors:
        yield from (profile.rises_at(g, end) for end in profile.ends if profile.x.sort != INT)
    yield from profile.on_pieces.values()
    yield from (profile.is_inside(peak) for peak in candidates)
    inside = [peak for peak in candidates if seems_true(profile.at, profile.is_inside(peak))]
    for a, b in combinations(inside[:4], 2):
        yield no_better(profile.binder, b.value, a.value)


def _branches(term: Expr) -> list[Expr]:
    return [branch for u in term.args for branch in ([u.args[0], -u.args[0]] if u.op == "abs" else [u])]


def _rounded(op: str, value: Expr) -> Expr:
    if (number := rational_value(value)) is not None:
        return Num(number.ceil() if op == "ceil" else number.floor())
    return value if value.sort == INT else call(op, value)
