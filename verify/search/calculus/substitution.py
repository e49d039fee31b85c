"""New variables that make an unbounded domain a bounded one."""

from collections.abc import Iterator
from functools import partial

from flint import fmpq

from symbolic.language.build import PI, call, eq, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring
from verify.kernel.rules import definitions, logic
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.monotonicity import Cut
from verify.search.calculus.multiples import slope
from verify.search.calculus.normal_form import normalise
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.constants import simplest_between
from verify.search.terms.rational import tidy
from verify.search.terms.transcendental import CIRCULAR, HYPERBOLIC, denominator, is_power, transcendentals


def _frequencies(f: Expr, x: Var) -> Iterator[fmpq | None]:
    """Of the angles that hold x; None for one that is not linear, and if x also occurs elsewhere."""
    waves = [t for t in subterms(f) if t.op in CIRCULAR and x in t.free]
    yield from (rational_value(tidy(slope(t.args[0], x))) for t in waves)
    if x in replace(f, dict.fromkeys(waves, ONE)).free:
        yield None


def periodic(at: Attempt, x: Var, by: Prover) -> Prover | None:
    """A proof on the period around zero, if the slack is a periodic function of an unbounded x."""
    frequencies = list(_frequencies(slack(at.goal.conclusion), x))
    if None in frequencies or Samples.of(at.goal).ranges[x].bounded:
        return None
    return partial(_in_one_period, x, denominator(q for q in frequencies if q is not None) * PI, by=by)


def _in_one_period(x: Var, half: Expr, at: Attempt, by: Prover) -> None:
    turns, n, y = call("floor", x / (2 * half) + ONE / 2), at.fresh("n", INT), at.fresh("y")
    at = at.then(definitions.unfold, turns).then(logic.name, n, turns)
    at = at.then(logic.name, y, x - 2 * half * n).have(le(-half, y)).have(le(y, half))
    at = at.rewrite(x, y + 2 * half * n, within=[at.goal.conclusion]).keep(lambda h: h.free.isdisjoint((x, n)))
    for t in [t for t in subterms(at.goal.conclusion) if t.op in ("sin", "cos") and n in t.free]:
        angle = replace(t.args[0], {n: ZERO})
        at = at.rewrite_by(f"{t.op}-period", t.args[0], tidy(angle), tidy((t.args[0] - angle) / (2 * PI)))
    by(at)


def reciprocal(at: Attempt, x: Var, by: Prover) -> Prover | None:
    """A proof that brings an infinite end to zero by x = ±1/u, if no term oscillates or grows too fast for that."""
    extent, varying = Samples.of(at.goal).ranges[x], [t for t in transcendentals(at.goal.conclusion) if x in t.free]
    u = at.fresh("u")
    wild = (t.args[-1] for t in varying if t.op not in ("log", "atan"))
    if extent.bounded or not varying or any(_order(replace(v, {x: 1 / u}), u) for v in wild):
        return None
    sign = 1 if not extent.high.is_finite() else -1
    start = extent.low if sign > 0 else -extent.high
    if not start > 0.01:
        return Cut(le(1, sign * x), by, by)
    cut = Num(start.fmpz()) if start.is_integer() else simplest_between(float(start) * 0.999, float(start))
    return partial(_toward_zero, x, sign, cut, by=by)


def _toward_zero(x: Var, sign: int, cut: Expr, at: Attempt, by: Prover) -> None:
    u = at.fresh("u")
    below = lt if at.shows(lt(cut, sign * x)) else le
    bounds = (lt(0, u), below(u, 1 / cut))
    at = at.have(below(cut, sign * x)).then(logic.name, u, sign / x).have(bounds[0]).have(bounds[1])
    at = at.rewrite(x, sign / u).keep(lambda h: u not in h.free or h in bounds or len(h.free) > 1)
    by(_regular_at_zero(at, u))


def _regular_at_zero(at: Attempt, u: Var) -> Attempt:
    """Write the arguments in lowest terms, and take the pole at u = 0 out of each logarithm, root and arctangent."""
    for _ in range(12):
        t = next((t for t in subterms(at.goal.conclusion) if _has_pole(t, u) or _is_untidy(t, u)), None)
        if t is None:
            break
        v = t.args[0]
        if _is_untidy(t, u):
            at = at.have(eq(t, new := App(t.op, (tidy(v), *t.args[1:]))), by=lambda side: normalise(side).solve())
            at = at.rewrite(t, new)
        elif t.op == "atan":
            if not at.shows(lt(0, v)):
                at, v = at.rewrite_by("atan-odd", v, tidy(-v)), tidy(-v)
            at = at.rewrite_by("atan-reciprocal", v, tidy(1 / v))
        else:
            n = _has_pole(t, u)
            if t.op == "log":
                at = at.rewrite(t, call("log", tidy(v * u**n)) - n * call("log", u))
            else:
                at = at.rewrite(t, call("sqrt", tidy(v * u ** (n + n % 2))) / u ** ((n + 1) // 2))
    return at


def _is_untidy(t: Expr, u: Var) -> bool:
    """Does the argument divide by u, with no pole there?"""
    if t.op not in ("log", "atan", "sqrt", "pow", *CIRCULAR, *HYPERBOLIC, "exp") or (t.op == "pow" and not is_power(t)):
        return False
    ring = Ring([t.args[0], u])
    ring.quotient(t.args[0])
    return u in ring.divisors and not _order(t.args[0], u)


def _order(v: Expr, u: Var) -> int:
    ring = Ring([v, u])
    return int(ring.quotient(v)[1].term_content().degrees()[ring.position(u)])


def _has_pole(t: Expr, u: Var) -> int:
    return _order(t.args[0], u) if t.op in ("log", "atan", "sqrt") else 0
