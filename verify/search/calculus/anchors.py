"""Candidates for the point at which a function is least: ends, zeros of its derivative, and points of coincidence."""

from collections.abc import Iterator
from itertools import combinations, islice

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO
from symbolic.language.sorts import INFINITY
from symbolic.language.traversal import replace
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.intervals import Interval
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.signs.samples import Samples
from verify.search.terms.constants import marked, simplest_between
from verify.search.terms.roots import plain_roots
from verify.search.terms.transcendental import is_power, transcendentals


def ends(goal: Goal, x: Var) -> list[Expr]:
    """The values of x at which a hypothesis is about to fail, but for constants beyond another bound."""
    bounds = (h for h in goal.hypotheses if x in h.free and h.op in ("lt", "le") and is_comparison(h))
    found = dict.fromkeys(root for h in bounds for root in plain_roots(slack(h), x))
    return [c for c in found if c.free or Samples.of(goal).reaches(x, c)]


def singular_end(samples: Samples, f: Expr, x: Var, side: int, among: list[Expr]) -> Expr | None:
    """The lower (1) or upper (-1) end of x, if it is infinite, or a constant at which f has no value."""
    extent = samples.ranges[x]
    if not (extent.low if side > 0 else extent.high).is_finite():
        return MINUS_OO if side > 0 else OO
    facing = (c for c in among if not c.free and samples.sign(x - c) == side)
    return next((c for c in facing if None in samples.signs(replace(f, {x: c}))), None)


def close_to(end: Expr, side: int) -> Expr:
    return Num(-side * 10**12) if end.sort == INFINITY else end + fmpq(side, 10**12)


def coincidences(f: Expr, x: Var) -> Iterator[Expr]:
    """The values of x at which a transcendental term is trivial, or two of one kind agree."""
    terms = transcendentals(f)
    for t in terms:
        yield from plain_roots(t.args[0] - int(t.op in ("log", "pow")), x)
        if is_power(t):
            yield from (*plain_roots(t.args[1], x), *plain_roots(t.args[1] - 1, x))
    for s, t in combinations(terms[:6], 2):
        if s.op == t.op:
            yield from plain_roots(s.args[0] - t.args[0], x)


def stretch(samples: Samples, x: Var, term: Expr, side: int, sign: int) -> Expr | None:
    """A point well inside the stretch, from the lower (1) or upper (-1) end of x, on which the term has this sign."""
    row = [(float(v), s) for v, s in zip(samples.values(x), samples.signs(term), strict=True) if v is not None and s]
    row.sort(key=lambda pair: side * pair[0])
    good = next((i for i, (_, s) in enumerate(row) if s == -sign), len(row))
    last = min(good - 1, 3 * len(row) // 4)
    if good < 2 or row[2 * last // 3][0] == row[last][0]:
        return None
    return simplest_between(row[2 * last // 3][0], row[last][0])


def recognised(place: Interval) -> Iterator[Expr]:
    """The simple number, if any, that a very short interval seems to mark."""
    if place.bounded and place.ball.rad() < 1e-3:
        yield from islice(marked(float(place.ball.mid()), 1e-9 + 8 * float(place.ball.rad()), 24), 1)
