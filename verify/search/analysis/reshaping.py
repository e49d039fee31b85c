"""Changes of an inequality that make it fit for calculus: new variables, cases at corners, logarithms."""

from collections.abc import Iterator
from functools import partial

from flint import fmpq

from symbolic.language.build import PI, call, eq, le, lt, ne, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring
from verify.kernel.rules import calculus, definitions, logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.algebra.forms import tidy
from verify.search.analysis.anchors import roots, simplest_between
from verify.search.analysis.forms import cleared, groups, signed_factors, slope
from verify.search.analysis.monotonic import combination
from verify.search.analysis.normal import normalise
from verify.search.analysis.samples import Samples, unknowns
from verify.search.analysis.subdivision import connected
from verify.search.analysis.terms import CIRCULAR, HYPERBOLIC, denominator, is_power, transcendentals
from verify.search.attempt import Attempt, Prover


def prepared(at: Attempt) -> Attempt:
    """One step toward a goal in plain variables with plain bounds; the same attempt if there is none to take."""
    goal = at.goal
    relevant = {h for h in connected(goal) if h.op not in ("forall", "exists")}
    if len(relevant) < len(goal.hypotheses):
        return at.keep(relevant.__contains__)
    for leaf in unknowns(slack(goal.conclusion)):
        if not isinstance(leaf, Var):
            at = at.then(logic.name, y := at.fresh("y", leaf.sort), leaf)
            at = at.have(le(0, y)) if leaf.op in ("abs", "norm", "spectral_radius") else at
            return at.keep(lambda h, y=y, leaf=leaf: h is not eq(y, leaf))  # type: ignore[misc]
    for h in filter(is_comparison, goal.hypotheses):
        if h.op in ("lt", "le") and h.args[0].op == "abs" and (u := h.args[0].args[0]).sort.is_real:
            at = at.have(App(h.op, (-h.args[1], u))).have(App(h.op, (u, h.args[1])))
            return at.keep(lambda other, h=h: other is not h)  # type: ignore[misc]
        if h.op == "eq" and all(side.sort.is_real for side in h.args):
            solutions = [(x, c) for x in sorted(h.free, key=repr) for c in roots(slack(h), x) if c.sort.within(x.sort)]
            for x, c in sorted(solutions, key=lambda pair: (len(pair[1].ops & {"sqrt", "log"}), pair[1].size)):
                if at.shows(eq(x, c)):
                    return at.rewrite(x, c).keep(lambda other, h=replace(h, {x: c}): other is not h)  # type: ignore[misc]
    return at


def without_corner(at: Attempt, by: Prover) -> bool:
    """Prove the goal in each case of its innermost abs, min or max; False if it has none."""
    for t in subterms(at.goal.conclusion):
        if t.op in ("abs", "min", "max") and t.free and t.args[0].sort.is_real:
            if t.op == "abs":
                (u,) = t.args
                sign = Samples.of(at.goal).sign(u)
                if sign is not None and not transcendentals(u) and at.shows(eq(t, value := -u if sign < 0 else u)):
                    by(at.rewrite(t, value))
                    return True
            _by_cases(at, t, by)
            return True
    return False


def _by_cases(at: Attempt, t: Expr, by: Prover) -> None:
    values = (t.args[0], -t.args[0]) if t.op == "abs" else t.args
    statements = [replace(at.goal.conclusion, {t: value}) for value in values]
    samples = Samples.of(at.goal)
    for statement in statements:  # what holds everywhere is easier to prove without the condition of its case
        if transcendentals(t) and -1 not in samples.signs(slack(statement)):
            at = at.have(statement, by=by)
    at = at.then(definitions.unfold, t)
    for case, value in zip(at.apply(logic.either, definitions.definition(t)), values, strict=False):
        by(case.rewrite(t, value))


def otherwise(at: Attempt, by: Prover, depth: int) -> bool:
    """Try the changes that may or may not help."""
    changes = [
        partial(change, by=by) for change in (by_factors, by_logarithms, _periodic, _reciprocal, _by_definitions)
    ]
    return any(at.tries(change, 0.6) for change in changes)


def by_factors(at: Attempt, by: Prover) -> None:
    """Prove the sign of each factor of the slack on its own."""
    f, samples = slack(at.goal.conclusion), Samples.of(at.goal)
    ring, strict = Ring([f]), at.goal.conclusion.op == "lt"
    top, bottom = ring.quotient(f)
    parts = [(p, int(n), below) for below, side in enumerate((top, bottom)) for p, n in side.factor()[1]]
    if len(parts) < 2 and all(n == 1 for _, n, _ in parts):
        return
    premises, powers = [], []
    for p, n, below in parts:
        sign = samples.sign(term := ring.expression(p))
        if n % 2 == 0 and not (below or strict):
            powers.append(term**n)
        elif sign:
            term = ring.expression(sign * p)
            premises.append((lt if strict or below else le)(0, term))
            powers.append(term ** (-n if below else n))
        else:
            return
    for premise in premises:
        at = at.have(premise, by=by)
    at.close(combine, tuple(premises), tidy(f / product(powers)) * product(powers))


def by_logarithms(at: Attempt, by: Prover) -> None:
    """Compare two products of powers by their logarithms."""
    conclusion, samples = at.goal.conclusion, Samples.of(at.goal)
    form = cleared(slack(conclusion), samples) if _powers(conclusion) else None
    if form is None:
        return None
    if all(_is_product(side) and samples.sign(side) == 1 for side in conclusion.args):
        return _logged(at, by)
    ring = Ring([form.g])
    parts = [c * ring.context.from_dict({m: 1}) for m, c in groups(ring, ring.polynomial(form.g), None).items()]
    if len(parts) != 2:
        return None
    small, large = sorted(parts, key=lambda part: samples.sign(ring.expression(part)) or 0)
    sides = []
    for part in (-small, large):
        factors, rest = signed_factors(ring, part, samples)
        sides.append(product((ring.expression(rest), *(ring.expression(p) ** n for p, n in factors))))
    wanted = App(conclusion.op, tuple(sides))
    premises = (wanted, *(lt(0, factor) for factor, _ in form.factors))
    rest = at.have(wanted, by=partial(_logged, by=by))
    return combination(premises, product((slack(wanted), *(factor**n for factor, n in form.factors))))(rest)


def _powers(statement: Expr) -> bool:
    return any(t.op == "exp" or is_power(t) for t in Ring(statement.args).atoms)


def _is_product(u: Expr) -> bool:
    return not _powers(eq(calculus.logarithm(u)[0], 0)) and not any(
        t.op == "log" and transcendentals(*t.args) and _powers(eq(t.args[0], 0))
        for t in subterms(calculus.logarithm(u)[0])
    )


def _logged(at: Attempt, by: Prover) -> None:
    conclusion = at.goal.conclusion
    whole = tuple(t.args[0] for t in subterms(conclusion) if is_power(t) and not transcendentals(t.args[0]))
    *positive, logs, rest = at.apply(calculus.logarithms, conclusion, whole, False)
    for side in (*positive, rest):
        side.solve()
    by(logs)


def _frequencies(f: Expr, x: Var) -> Iterator[fmpq | None]:
    """Of the angles that hold x; None for one that is not linear, and if x also occurs elsewhere."""
    waves = [t for t in subterms(f) if t.op in CIRCULAR and x in t.free]
    yield from (rational_value(tidy(slope(t.args[0], x))) for t in waves)
    if x in replace(f, dict.fromkeys(waves, ONE)).free:
        yield None


def _periodic(at: Attempt, by: Prover) -> None:
    """Move a variable of which the goal is a periodic function into the period around zero."""
    f = slack(at.goal.conclusion)
    for x in sorted(f.free, key=repr):
        frequencies = list(_frequencies(f, x))
        if None not in frequencies and not Samples.of(at.goal).ranges[x].bounded:
            half = denominator(q for q in frequencies if q is not None) * PI
            turns, n = call("floor", x / (2 * half) + ONE / 2), at.fresh("n", INT)
            at = at.then(definitions.unfold, turns).then(logic.name, n, turns)
            at = at.then(logic.name, y := at.fresh("y"), x - 2 * half * n).have(le(-half, y)).have(le(y, half))
            at = at.rewrite(x, y + 2 * half * n, within=[at.goal.conclusion])
            at = at.keep(lambda h, gone=frozenset((x, n)): gone.isdisjoint(h.free))  # type: ignore[misc]
            for t in (t for t in subterms(at.goal.conclusion) if t.op in ("sin", "cos") and n in t.free):
                angle = replace(t.args[0], {n: ZERO})
                at = at.rewrite_by(f"{t.op}-period", t.args[0], tidy(angle), tidy((t.args[0] - angle) / (2 * PI)))
            by(at)
            return


def _reciprocal(at: Attempt, by: Prover) -> None:
    """Bring an infinite end to zero, by x = ±1/u."""
    f, samples = slack(at.goal.conclusion), Samples.of(at.goal)
    for x in sorted(f.free, key=repr):
        extent = samples.ranges[x]
        if extent.bounded or not any(x in t.free and t.op != "exp" for t in transcendentals(f)):
            continue
        sign = 1 if not extent.high.is_finite() else -1
        start = float(extent.low if sign > 0 else -extent.high)
        cut = (
            Num(1)
            if start < 0.01
            else simplest_between(start * 0.99, start)
            if not extent.low.is_integer()
            else Num(int(start))
        )
        far = at
        if not at.shows(le(cut, sign * x)):
            far, near = at.apply(logic.cases, le(cut, sign * x))
        far = far.then(logic.name, u := far.fresh("u"), sign / x).have(lt(0, u)).have(le(u, 1 / cut))
        far = far.rewrite(x, sign / u).keep(
            lambda h, u=u: u not in h.free or h in (lt(0, u), le(u, 1 / cut)) or len(h.free) > 1
        )  # type: ignore[misc]
        by(_regular_at_zero(far, u))
        if not at.closed:
            by(near)
        return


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


def _by_definitions(at: Attempt, by: Prover) -> None:
    """Write tan by sin and cos, which have no poles, and the hyperbolic functions by exp."""
    start = at
    for t in transcendentals(at.goal.conclusion):
        if t.op in HYPERBOLIC or (t.op == "tan" and at.shows(ne(call("cos", *t.args), 0))):
            at = at.rewrite_by("tan-as-quotient" if t.op == "tan" else f"{t.op}-as-exp", *t.args)
    if at is not start:
        by(at)
