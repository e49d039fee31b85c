"""Equations that the normal form does not settle: sums of arctangents, and angles that divide the circle."""

from flint import fmpq

from symbolic.language.build import PI, call, eq, lt
from symbolic.language.traversal import replace
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.numerals import rational_value
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.term_bounds import with_circles, with_enclosures
from verify.search.core.attempt import Attempt
from verify.search.polynomial.tactics import by_large_decomposition
from verify.search.terms.rational import atoms, tidy
from verify.search.terms.transcendental import denominator, transcendentals

_MAX_PARTS = 12


def by_adding_arctangents(at: Attempt) -> None:
    """Add up whole multiples of arctangents one at a time, until one is left."""
    f = slack(at.goal.conclusion)
    counts = {t: rational_value(tidy(replace(f, {t: t + 1}) - f)) for t in atoms(f) if t.op == "atan"}
    whole = {t.args[0]: int(n.p) for t, n in counts.items() if n is not None and n.q == 1}
    if len(whole) < len(counts) or not 1 < sum(map(abs, whole.values())) <= _MAX_PARTS:
        return
    parts: list[Expr] = []
    for u, n in whole.items():
        if n < 0:
            at, u = at.fact("atan-odd", tidy(-u), u), tidy(-u)
        parts += [u] * abs(n)
    total, *others = parts
    for u in others:
        if not at.shows(lt(total * u, 1)):
            return
        at = at.fact("atan-sum", total, u, total := tidy((total + u) / (1 - total * u)))
    bare = replace(f, dict.fromkeys(counts, ZERO))
    at = at.have(eq(call("atan", total) + bare, 0), by=lambda side: normalise(side, hypotheses=False).solve())
    if at.shows(at.goal.conclusion):
        at.solve()


def by_dividing_the_circle(at: Attempt) -> None:
    """With θ = pi/n, the cosine and sine of θ are the only solution of sin(nθ) == 0 within their enclosures."""
    if at.goal.conclusion.free:
        return
    waves = transcendentals(at.goal.conclusion)
    turns = {t.args[0]: rational_value(tidy(t.args[0] / PI)) or fmpq() for t in waves if t.op in ("sin", "cos")}
    n = denominator(turns.values())
    if not all(turns.values()) or any(t.args[0] not in turns for t in waves) or not 2 < n <= _MAX_PARTS:
        return
    unit, theta = PI / n, at.fresh("theta")
    at = with_enclosures(at.keep(lambda _: False), [call("cos", unit), call("sin", unit)]).fact(
        "sin-half-turns", Num(n) * unit, 1
    )
    at = at.then(logic.name, theta, unit)
    for angle, turn in turns.items():
        at = at.rewrite(replace(angle, {unit: theta}), Num(turn * n) * theta)
    at = normalise(at.without(eq(theta, unit)))
    by_large_decomposition(with_circles(at, [call("cos", theta)]))
