"""Changes of an inequality that make it fit for calculus: new variables, cases at corners, logarithms."""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import all_of, call, conjuncts, eq, le, lt, ne, product, total
from symbolic.language.sorts import REAL
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ZERO, App, Expr, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules import calculus, definitions, logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.calculus.monotonicity import apart
from verify.search.calculus.multiples import Form, cleared, groups, signed_factors
from verify.search.calculus.two_points import forget
from verify.search.core.attempt import Attempt, Prover
from verify.search.polynomial.equations import after_reduction
from verify.search.polynomial.radicals import (
    by_simpler_radicals,
    exponent,
    rationalised,
    rationalisers,
    with_definitions,
)
from verify.search.signs.premises import connected
from verify.search.signs.samples import Samples, unknowns
from verify.search.terms.rational import atoms, factorisation, nonzero_divisors, tidy
from verify.search.terms.roots import plain_roots
from verify.search.terms.transcendental import HYPERBOLIC, is_exponential, is_power, transcendentals

DEFINED = ("tan", *HYPERBOLIC)


def prepared(at: Attempt) -> Attempt:
    """One step toward a goal in plain variables with plain bounds; the same attempt if there is none to take."""
    goal = at.goal
    relevant = {h for h in connected(goal) if h.op not in ("forall", "exists") and (h.free or h.size < 8)}
    if len(relevant) < len(goal.hypotheses):
        return at.keep(relevant.__contains__)
    for leaf in unknowns(slack(goal.conclusion)):
        if not isinstance(leaf, Var):
            at = at.then(logic.name, y := at.fresh("y", leaf.sort), leaf)
            at = at.have(le(0, y)) if leaf.op in ("abs", "norm", "spectral_radius") else at
            return at.without(eq(y, leaf))
    for h in filter(is_comparison, goal.hypotheses):
        if h.op in ("lt", "le") and h.args[0].op == "abs" and (u := h.args[0].args[0]).sort.is_real:
            at = at.have(App(h.op, (-h.args[1], u))).have(App(h.op, (u, h.args[1])))
            return at.without(h)
        if h.op == "eq" and all(side.sort.is_real for side in h.args):
            solutions = [
                (x, c) for x in sorted(h.free, key=repr) for c in plain_roots(slack(h), x) if c.sort.within(x.sort)
            ]
            for x, c in sorted(solutions, key=lambda pair: _awkwardness(goal.conclusion, *pair)):
                if at.shows(eq(x, c), *nonzero_divisors(c)):
                    at = at.have(all_of(*nonzero_divisors(c)))
                    return at.rewrite(x, c).without(replace(h, {x: c}))
    for x in sorted(goal.free - goal.conclusion.free, key=repr):
        if x not in (bare := forget(Attempt(goal, at.search), x)).goal.free and Samples.of(bare.goal).points:
            return forget(at, x)
    for (u,) in (t.args for t in transcendentals(goal.conclusion) if t.op == "erf" and t.free):
        if Samples.of(goal).sign(u) == -1:
            return at.rewrite_by("erf-odd", u, tidy(-u))
    return bounded if (bounded := _with_hidden_bound(at)) is not at else _without_radical(at)


def _with_hidden_bound(at: Attempt) -> Attempt:
    """State a bound on a variable that an algebraic hypothesis implies, and that intervals do not find."""
    samples = Samples.of(at.goal)
    for h in (h for h in at.goal.hypotheses if h.op in ("lt", "le") and len(h.free) == 1 and not transcendentals(h)):
        (x,) = h.free
        for c in (
            (*plain_roots(slack(h), x), *plain_roots(1 / slack(h), x))
            if x not in h.args and x in samples.ranges
            else ()
        ):
            if samples.is_inside(x, c) and (side := samples.sign(x - c)):
                for bound in (below(*(c, x)[::side]) for below in (lt, le)):
                    if at.goal.evident(bound):
                        break
                    if at.shows(bound, seconds=0.1):
                        return at.have(bound)
    return at


def _awkwardness(conclusion: Expr, x: Var, value: Expr) -> tuple[int, bool, int]:
    inside = any(x in t.free for t in transcendentals(conclusion))
    return len(value.ops & {"sqrt", "log"}) * bool(value.free) + inside * bool(value.free), inside, value.size


def _without_radical(at: Attempt) -> Attempt:
    """Make a variable of the one root that holds x, where its operand is linear in x."""
    found = [t for t in subterms(at.goal.conclusion) if exponent(t) is not None and t.free]
    for root in found:
        for x, slope, rest in rationalisers(root):
            alone = all(x not in other.free for other in found if other is not root)
            if alone and x.sort == REAL and slope.rational and at.shows(le(0, root.args[0])):
                return rationalised(at, root, x, slope, rest, at.fresh("s"))[0]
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


def at_each_solution(at: Attempt, by: Prover) -> bool:
    """Prove the goal on each side of the middle of an equation's two solutions; False if no equation has two."""
    for h in (h for h in at.goal.hypotheses if h.op == "eq" and is_comparison(h) and h.args[0].sort.is_real):
        for x in sorted(h.free & at.goal.conclusion.free, key=repr):
            if (
                len(found := list(plain_roots(slack(h), x))) == 2
                and at.decides(low := le(x, tidy(total(found) / 2))) is None
            ):
                for case in at.apply(logic.cases, low):
                    by(case)
                return True
    return False


def at_a_gap(at: Attempt, by: Prover) -> bool:
    """Prove the goal on each side of a point that a hypothesis excludes; False if there is none."""
    samples = Samples.of(at.goal)
    for h in (h for h in at.goal.hypotheses if h.op == "ne" and is_comparison(h) and h.args[0].sort.is_real):
        for x in sorted(h.free & at.goal.conclusion.free, key=repr):
            for c in (c for c in plain_roots(slack(h), x) if {1, -1} <= set(samples.signs(x - c))):
                below, above = at.apply(logic.cases, lt(x, c))
                by(below)
                by(above.have(lt(c, x)))
                return True
    return False


def at_a_zero_base(at: Attempt, by: Prover) -> bool:
    """Prove the goal apart where the base of a power is zero; False if no base reaches zero from above."""
    for t in filter(is_power, transcendentals(at.goal.conclusion)):
        base, exponent = t.args
        if base.free and not at.shows(lt(0, base), seconds=0.1) and at.shows(le(0, base), seconds=0.1):
            inside, edge = at.apply(logic.cases, lt(0, base))
            by(inside)
            edge = edge.have(eq(base, 0))
            if edge.shows(lt(0, exponent)):
                by(edge.rewrite_by("power-of-zero", base, exponent))
            else:
                positive, zero = edge.apply(logic.cases, lt(0, exponent))
                by(positive.rewrite_by("power-of-zero", base, exponent))
                by(zero.have(eq(exponent, 0)).rewrite_by("power-to-zero", base, exponent))
            return True
    return False


def at_a_trivial_end(at: Attempt, by: Prover) -> bool:
    """Prove the goal apart at an end where a logarithm vanishes, since a step in another variable may divide by it."""
    conclusion = at.goal.conclusion
    for u in (t.args[0] for t in transcendentals(conclusion) if t.op in ("log", "pow") and len(conclusion.free) > 1):
        for x in sorted(u.free, key=repr):
            for c in (
                c for c in plain_roots(u - 1, x) if not c.free and {le(c, x), le(x, c)} & set(at.goal.hypotheses)
            ):
                if (rest := apart(at, x, c, by)) is not at:
                    by(rest.without(le(c, x), le(x, c)))
                    return True
    return False


def by_roots(at: Attempt, by: Prover) -> Iterator[Prover]:
    """Proofs with the roots of constants made independent, or with the squares of square roots removed."""
    f = slack(at.goal.conclusion)
    ring = Ring([f])
    found = {t: n for t, n in zip(ring.atoms, ring.quotient(f)[0].degrees(), strict=False) if t.op == "sqrt"}
    if sum(not t.free for t in found) > 1:
        yield by_simpler_radicals
    if squared := [t for t, n in found.items() if n > 1]:
        yield partial(_reduced, squared, by=by)


def _reduced(squared: list[Expr], at: Attempt, by: Prover) -> None:
    at, relations = with_definitions(at, squared)
    if (rest := after_reduction(at, relations)) not in (None, at):
        by(rest.without(*relations))


def by_factors(at: Attempt, by: Prover) -> Prover | None:
    """A proof by the sign of each factor, if the slack has several, or none that is hard."""
    f, samples = slack(at.goal.conclusion), Samples.of(at.goal)
    ring, strict = Ring([f]), at.goal.conclusion.op == "lt"
    _, parts = factorisation(*ring.quotient(f))
    above = [(term, n) for p, n in parts if n > 0 and not is_exponential(term := ring.expression(p))]
    if sum(n for _, n in above) < 2 and (len(parts) < 2 or any(transcendentals(term) for term, _ in above)):
        return None
    premises, powers = [], []
    for p, n in parts:
        if n % 2 == 0 and n > 0 and not strict:
            powers.append(ring.expression(p) ** n)
        elif sign := samples.sign(ring.expression(p)):
            premises.append((lt if strict or n < 0 else le)(0, ring.expression(sign * p)))
            powers.append(ring.expression(sign * p) ** n)
        else:
            return None
    return partial(from_premises, tuple(premises), tidy(f / product(powers)) * product(powers), by=by)


def from_premises(premises: tuple[Expr, ...], form: Expr, at: Attempt, by: Prover) -> None:
    for premise in premises:
        at = at.have(premise, by=Attempt.solve if at.shows(premise, seconds=0.05) else by)
    at.close(combine, premises, form)


def by_logarithms(at: Attempt, by: Prover) -> tuple[bool, Prover] | None:
    """A proof by taking logarithms, if a side is a product of powers; and whether both are."""
    conclusion, samples = at.goal.conclusion, Samples.of(at.goal)
    form = cleared(slack(conclusion), samples) if _has_powers(conclusion) else None
    if form is None:
        return None
    positive = all(samples.sign(side) == 1 for side in conclusion.args)
    if positive and not any(_has_powers(*_logged_parts(side)) for side in conclusion.args):
        return True, partial(_logged, by=by)
    ring = Ring([form.g])
    parts = [c * ring.context.from_dict({m: 1}) for m, c in groups(ring, ring.polynomial(form.g), None).items()]
    signs = [samples.sign(ring.expression(part)) for part in parts]
    if len(parts) != 2 or set(signs) != {1, -1}:
        opens = any(_has_powers(side) and not _has_powers(*_logged_parts(side)) for side in conclusion.args)
        return (False, partial(_logged, by=by)) if positive and (opens or any(map(is_power, conclusion.args))) else None
    sides = []
    for sign in (-1, 1):
        factors, rest = signed_factors(ring, sign * parts[signs.index(sign)], samples)
        sides.append(product((ring.expression(rest), *(ring.expression(p) ** n for p, n in factors))))
    wanted = App(conclusion.op, tuple(sides))
    then = partial(from_premises, (wanted, *form.premises), form.scaling(slack(wanted)), by=by)
    return True, partial(_logged_first, wanted, then, by=by)


def by_exponentials(at: Attempt, by: Prover) -> Iterator[tuple[float, Prover]]:
    """Proofs that isolate logarithms and undo them, each with a guess of its cost."""
    samples = Samples.of(at.goal)
    form = cleared(slack(at.goal.conclusion), samples)
    if form is None:
        return
    ring = Ring([form.g])
    g = ring.polynomial(form.g)
    rows = {t: coefficients_in(g, i) for i, t in enumerate(ring.atoms) if t.op == "log" and t.free}
    slopes = {t: ring.expression(row[1]) for t, row in rows.items() if len(row) == 2}
    for t, c in slopes.items():
        sign = samples.sign(c)
        if not sign or "log" in c.ops or (not _has_powers(*t.args) and t is not next(iter(slopes))):
            continue
        size = tidy(sign * c)
        multiples = {s: q for s, d in slopes.items() if (q := rational_value(tidy(d / size))) is not None}
        multiples = {s: q for s, q in multiples.items() if q.q == 1 and abs(q) <= 8}
        rest = tidy(form.g / size - total(q * s for s, q in multiples.items()))
        if rest.free and not _has_powers(*t.args):
            continue
        small = product(s.args[0] ** -q for s, q in multiples.items() if q < 0)
        large = product(s.args[0] ** q for s, q in multiples.items() if q > 0)
        wanted = App(at.goal.conclusion.op, (small if rest is ZERO else small * call("exp", tidy(-rest)), large))
        yield (
            0.25 * bool(rest.free or transcendentals(small, large))
            + 3.3 * len(transcendentals(rest))
            + _degree(rest) // 2 * 3,
            partial(
                _exponentiated,
                wanted,
                tuple(s.args[0] for s in multiples),
                Form(form.g / size, ((size, 1), *form.factors)),
                by=by,
            ),
        )


def _degree(term: Expr) -> int:
    ring = Ring([term])
    return max(int(n) for part in ring.quotient(term) for n in part.degrees())


def _exponentiated(wanted: Expr, whole: tuple[Expr, ...], form: Form, at: Attempt, by: Prover) -> None:
    gained = App(wanted.op, tuple(calculus.logarithm(side, whole)[0] for side in wanted.args))
    at = at.have(wanted, by=by).then(calculus.logarithms, wanted, whole, True)
    from_premises((gained, *form.premises), form.scaling(slack(gained)), at, by)


def _logged_first(comparison: Expr, then: Prover, at: Attempt, by: Prover) -> None:
    then(at.have(comparison, by=partial(_logged, by=by)))


def _has_powers(*exprs: Expr) -> bool:
    return any(is_exponential(t) and t.free for expr in exprs for t in atoms(expr))


def _logged_parts(u: Expr) -> list[Expr]:
    return [condition.args[1] for condition in conjuncts(calculus.logarithm(u)[1])]


def _logged(at: Attempt, by: Prover) -> None:
    conclusion = at.goal.conclusion
    whole = tuple(t.args[0] for t in subterms(conclusion) if is_power(t) and not transcendentals(t.args[0]))
    *positive, logs, rest = at.apply(calculus.logarithms, conclusion, whole, False)
    for side in (*positive, rest):
        side.solve()
    by(logs)


def by_definitions(at: Attempt, by: Prover) -> None:
    """Write tan by sin and cos, which have no poles, and the hyperbolic functions by exp."""
    start = at
    for t in transcendentals(at.goal.conclusion):
        if t.op in HYPERBOLIC or (t.op == "tan" and at.shows(ne(call("cos", *t.args), 0))):
            at = at.rewrite_by("tan-as-quotient" if t.op == "tan" else f"{t.op}-as-exp", *t.args)
    if at is not start:
        by(at)
