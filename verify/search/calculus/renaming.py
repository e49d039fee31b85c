"""Making a variable of a compound term, so that the goal has fewer variables or fewer transcendental terms."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations

from flint import ctx

from symbolic.language.build import call, eq, le, lt, ne, product
from symbolic.language.sorts import REAL
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.boxes import Constraints
from verify.kernel.goal import Goal
from verify.kernel.intervals import Empty, point
from verify.kernel.polynomials import Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.calculus.anchors import recognised
from verify.search.calculus.boxes import BITS
from verify.search.calculus.monotonicity import Move
from verify.search.calculus.multiples import slope
from verify.search.calculus.normal_form import normalise
from verify.search.core.attempt import Attempt, Prover
from verify.search.polynomial.equations import with_value
from verify.search.signs.samples import Samples
from verify.search.terms.rational import by_form, factorisation, same_as, tidy
from verify.search.terms.transcendental import by_size, transcendentals


def moves(at: Attempt, by: Prover) -> Iterator[Move]:
    f = slack(at.goal.conclusion)
    for t in (t for t in transcendentals(f) if t.op == "lambertw" and t.free and isinstance(t.args[0], Var)):
        yield Move((0.4,), partial(_by_inversion, t, by=by))
    if move := _generalisation(at, f, by) or _change_of_variable(at, f, by):
        yield move
    samples = Samples.of(at.goal)
    inside = sorted({x for t in transcendentals(f) if t.op in ("log", "pow") for x in t.args[0].free}, key=repr)
    for x, y in combinations((x for x in inside if x.sort == REAL and samples.sign(x) == 1), 2):
        if _is_homogeneous(samples, f, x, y):
            yield Move((2.05 if len(inside) == 2 else 2.6,), partial(_changed, x / y, x, 1 / y, 1, by=by, scale=y))


def _is_homogeneous(samples: Samples, f: Expr, x: Var, y: Var) -> bool:
    """Does doubling both multiply f by a factor that depends on neither?"""

    def scaled(a: int, b: int) -> Expr:
        return replace(f, {x: a * x, y: b * y})

    return samples.sign(scaled(2, 2) * scaled(3, 5) - scaled(6, 10) * f) == 0


def _with_scale_apart(at: Attempt, scale: Var) -> Attempt:
    """Split each logarithm and power of a product into the part with the scale and the part without."""
    for t in (t for t in transcendentals(at.goal.conclusion) if t.op in ("log", "pow") and scale in t.args[0].free):
        ring = Ring(t.args[:1])
        powers = ((ring.expression(p), n) for p, n in factorisation(*ring.quotient(t.args[0]))[1])
        part = product(p**n for p, n in powers if scale in p.free)
        if (rest := tidy(t.args[0] / part)) is not ONE and part is not ONE and at.shows(lt(0, part), lt(0, rest)):
            a, b = (App(t.op, (u, *t.args[1:])) for u in (part, rest))
            return _with_scale_apart(at.rewrite(t, a + b if t.op == "log" else a * b), scale)
    return at


def _generalisation(at: Attempt, f: Expr, by: Prover) -> Move | None:
    """The largest term outside which some variable does not occur may be any number in its range."""
    y = at.fresh("y")
    inner = [t for t in subterms(f) if t.sort.is_real and t.free and t is not f and t not in at.goal.conclusion.args]
    for t in reversed(by_size(t for t in inner if len(t.free) > 1 or transcendentals(t))):
        general = replace(at.goal.conclusion, {t: y})
        gone = f.free - general.free
        if gone and any(y in s.free for s in transcendentals(general)):
            bounds = _bounds(at.goal, t)
            kept = [h for h in at.goal.hypotheses if gone.isdisjoint(replace(h, {t: y}).free)]
            samples = Samples.of(Goal.of((replace(h, {t: y}) for h in (*kept, *bounds)), general))
            if samples.points and samples.allows(slack(general)):
                return Move((0.35,), partial(_generalised, t, bounds, gone, by=by))
    return None


def _bounds(goal: Goal, t: Expr) -> list[Expr]:
    """Those ends of the range of a term that are simple numbers."""
    found = []
    with ctx.workprec(BITS), suppress(Empty):
        constraints = Constraints(goal.hypotheses)
        i = constraints.include(t)
        extent = constraints.whole()[i]
        for c in recognised(point(extent.low)):
            found.append((lt if extent.open_low else le)(c, t))
        for c in recognised(point(extent.high)):
            found.append((lt if extent.open_high else le)(t, c))
    return found


def _with_bounds(at: Attempt, bounds: list[Expr], by: Prover) -> Attempt:
    for bound in bounds:
        at = at.have(bound, by=Attempt.solve if at.shows(bound, seconds=0.1) else by)
    return at


def _generalised(t: Expr, bounds: list[Expr], gone: frozenset[Var], at: Attempt, by: Prover) -> None:
    at = _with_bounds(at, bounds, by).then(logic.name, y := at.fresh("y"), t)
    by(at.without(eq(y, t)).keep(lambda h: gone.isdisjoint(h.free)))


def _by_inversion(t: Expr, at: Attempt, by: Prover) -> None:
    """Put w·exp(w) for x, where w is its Lambert function."""
    (x,), w = t.args, at.fresh("w")
    at = _with_bounds(at, _bounds(at.goal, t), by).fact("lambertw-inverts", x).then(logic.name, w, t)
    by(at.without(eq(w, t)).rewrite(x, w * call("exp", w)))


def _change_of_variable(at: Attempt, f: Expr, by: Prover) -> Move | None:
    """An argument that is linear in x takes the place of x, if that leaves fewer variables inside the functions."""
    arguments = by_size(u for t in transcendentals(f) for u in t.args if u.free)
    inside, y, samples = frozenset[Var]().union(*(u.free for u in arguments)), at.fresh("y"), Samples.of(at.goal)
    for u in (u for u in arguments if len(u.free) > 1 and not transcendentals(u) and "abs" not in u.ops):
        for x in sorted((x for x in u.free if x.sort == REAL), key=repr):
            rate = tidy(slope(u, x))
            if x in rate.free or not (sign := samples.sign(rate)):
                continue
            value = tidy(x + (y - u) / rate)
            if len(frozenset[Var]().union(*(tidy(replace(v, {x: value})).free for v in arguments))) < len(inside):
                return Move((0.9,), partial(_changed, u, x, rate, sign, by=by))
    return None


def _changed(u: Expr, x: Var, rate: Expr, sign: int, at: Attempt, by: Prover, scale: Var | None = None) -> None:
    if not at.shows(ne(rate, 0)):
        edge, at = at.apply(logic.cases, eq(rate, 0))
        by(edge)
    y = at.fresh("y")
    at = at.have(lt(0, sign * rate)).then(logic.name, y, u)
    at = with_value(at, x, tidy(x + (y - u) / rate), eq(y, u), -1 / rate)
    for h in at.goal.hypotheses:
        if h.op in ("lt", "le") and is_comparison(h) and y in h.free and not transcendentals(h):
            at = _without_cofactor(at, h, y)
    at = normalise(_with_scale_apart(at, scale) if scale else at, hypotheses=False)
    conclusion = at.goal.conclusion
    wanted = App(conclusion.op, (ZERO, tidy(slack(conclusion))))
    if wanted.free < conclusion.free:
        same_as(at.have(wanted, by=by), wanted)
    else:
        by(at)


def _without_cofactor(at: Attempt, h: Expr, y: Var) -> Attempt:
    """Put 0 < 1 - y for the hypothesis y/L < 1/L: it loses each factor that keeps its sign and lacks y."""
    ring = Ring([slack(h)])
    powers = ((ring.expression(p), n) for p, n in factorisation(*ring.quotient(slack(h)))[1])
    cofactor = product(p**n for p, n in powers if y not in p.free or n < 0)
    sign = Samples.of(at.goal).sign(cofactor)
    if cofactor is ONE or not sign or not at.shows(positive := lt(0, sign * cofactor)):
        return at
    new = App(h.op, (ZERO, tidy(slack(h) / slack(positive))))
    return at.have(new, by=by_form((h, positive), slack(h) / slack(positive))).without(h)
