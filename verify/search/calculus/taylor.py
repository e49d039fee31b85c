"""Replacing a transcendental term by a Taylor polynomial that bounds it on the safe side.

The polynomial is taken at the point where the term is trivial, or it is the tangent at the argument of another term of
the same function, which compares f(k + 1) with f(k). Lagrange's remainder shows on which side it lies.
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import call, eq, le
from symbolic.language.traversal import replace
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules import calculus
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.anchors import ends, singular_end, stretch
from verify.search.calculus.monotonicity import Cut, Move
from verify.search.calculus.multiples import Form, summands
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.reshaping import from_premises
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.rational import by_form, tidy, vanishes
from verify.search.terms.transcendental import CIRCULAR, is_transcendental, transcendentals

_ORDERS = (2, 3, 4)


def by_tangents(at: Attempt, form: Form, by: Prover) -> Iterator[Move]:
    """Throughout the domain; or, in one variable and with other terms left, next to a singular end."""
    samples = Samples.of(at.goal)
    for n, new, run in _replacements(at, form, by):
        cost = 0.5 + 0.2 * n + sum(bool(t.free) for t in transcendentals(new)) / 2
        if samples.sign(slack(new)) in (1, int(new.op == "lt")):
            yield Move((cost,), run)
        elif n == 2 and len(form.g.free) == 1 and any(t.free for t in transcendentals(new)):
            (x,) = form.g.free
            for side in (1, -1):
                end = singular_end(samples, form.g, x, side, ends(at.goal, x))
                if end and end.sort.is_real and (cut := stretch(samples, x, slack(new), side, 1)):
                    yield Move((cost + 0.5,), Cut(le(x, cut) if side > 0 else le(cut, x), run, by))


def by_dropping(at: Attempt, form: Form, by: Prover) -> Iterator[Move]:
    """Leave out a positive group of terms that is not needed, such as the small exponential of a cosh."""
    samples, found = Samples.of(at.goal), summands(form.g)
    for part in found if 2 < len(found) < 7 else ():
        spare, new = le(0, part), App(at.goal.conclusion.op, (ZERO, tidy(form.g - part)))
        if samples.sign(slack(spare)) == 1 and samples.allows(slack(new)):
            value = form.scaling(call("add", slack(new), slack(spare)))
            yield Move((len(found) / 2 - 0.2,), partial(from_premises, (new, spare, *form.premises), value, by=by))


def by_amplitude(at: Attempt, form: Form, by: Prover) -> Iterator[Move]:
    """c + a·cos(u) + b·sin(u) is not negative at any angle, if c is not and c² >= a² + b²."""
    ring, samples = Ring([form.g]), Samples.of(at.goal)
    for u in dict.fromkeys(t.args[0] for t in ring.atoms if t.op in ("sin", "cos") and t.free):
        cos, sin = call("cos", u), call("sin", u)
        c, a, b = (tidy(replace(form.g, {cos: Num(i), sin: Num(j)})) for i, j in ((0, 0), (1, 0), (0, 1)))
        a, b = tidy(a - c), tidy(b - c)
        alone = vanishes(form.g - c - a * cos - b * sin) and (a.ops | b.ops | c.ops).isdisjoint(CIRCULAR)
        if alone and samples.sign(c) == 1 and samples.allows(c**2 - a**2 - b**2):
            yield Move((0.8,), partial(_within_amplitude, form, u, a, b, c, by=by))


def _within_amplitude(form: Form, u: Expr, a: Expr, b: Expr, c: Expr, at: Attempt, by: Prover) -> None:
    op, cos, sin = at.goal.conclusion.op, call("cos", u), call("sin", u)
    wave, circle = -a * cos - b * sin, eq(sin**2 + cos**2, 1)
    room, wanted = App(op, (a**2 + b**2, c**2)), App(op, (wave, c))
    squares = call("add", slack(room) + (a * sin - b * cos) ** 2, -(a**2 + b**2) * slack(circle))
    at = at.have(le(0, c), by=by).have(room, by=by).fact("pythagoras", u)
    at = at.have(App(op, (wave**2, c**2)), by=by_form((room, circle), squares)).fact(f"squares-{op}", wave, c)
    from_premises((wanted, *form.premises), form.scaling(slack(wanted)), at, by)


def _replacements(at: Attempt, form: Form, by: Prover) -> Iterator[tuple[int, Expr, Prover]]:
    """An order, a statement with one term replaced, and a proof of the goal by way of that statement."""
    ring, samples, x = Ring([form.g]), Samples.of(at.goal), at.fresh("z")
    g = ring.polynomial(form.g)
    functions = {t: _as_function(t, x) for t in ring.atoms if is_transcendental(t) and t.free}
    for t, (f, b) in functions.items():
        rest, *slopes = map(ring.expression, coefficients_in(g, ring.position(t)))
        if len(slopes) != 1 or not (sign := samples.sign(slopes[0])):
            continue
        centres = [(a, 2) for other, a in functions.values() if other is f and a is not b]
        trivial = ONE if t.op == "log" or (t.op == "pow" and f.args[0] is x) else ZERO
        expansions = [(a, b, n) for a, n in (*centres, *((trivial, n) for n in _ORDERS))]
        for start, end, n in [*expansions, *([(b, trivial, 2)] if t.op in ("log", "atan") else [])]:
            polynomial, remainder, _ = calculus.expansion(x, f, start, end, n)
            # Taken at the term's own argument, the tangent bounds it from the other side: log(u) >= 1 - 1/u.
            side, bound = (sign, polynomial) if end is b else (-sign, tidy(t + replace(f, {x: end}) - polynomial))
            if all(samples.sign(replace(remainder, {x: c})) in (side, 0) for c in (end, (start + end) / 2, start)):
                new = App(at.goal.conclusion.op, (ZERO, rest + slopes[0] * bound))
                premises = (le(0, sign * slopes[0]), le(0, sign * (t - bound)))
                lemma = partial(_by_remainder, x, f, start, end, n, side)
                yield n, new, partial(_replaced, form, new, *premises, lemma, by=by)


def _as_function(t: Expr, x: Var) -> tuple[Expr, Expr]:
    """A term in x, and the value of x at which it is t."""
    if t.op != "pow":
        return call(t.op, x), t.args[0]
    base, exponent = t.args
    return (
        (call("pow", x, exponent), base)
        if base.size >= exponent.size - 2 and base.free
        else (call("pow", base, x), exponent)
    )


def _by_remainder(x: Var, f: Expr, a: Expr, b: Expr, n: int, sign: int, at: Attempt) -> None:
    remainder = calculus.expansion(x, f, a, b, n)[1]
    at = at.then(calculus.taylor, x, f, a, b, n)
    equation, signed = at.goal.hypotheses[-1], le(0, sign * remainder)
    by_form((equation, signed), call("add", slack(signed), call("mul", sign, slack(equation))))(at.have(signed))


def _replaced(form: Form, new: Expr, slope: Expr, bound: Expr, lemma: Prover, at: Attempt, by: Prover) -> None:
    at = at.have(new, by=lambda side: by(normalise(side, hypotheses=False))).have(bound, by=lemma)
    value = form.scaling(call("add", slack(new), slack(slope) * slack(bound)))
    from_premises((new, slope, bound, *form.premises), value, at, by)
