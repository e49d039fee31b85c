"""Bounds for the terms that have no expansion of their own: steps, oscillations, factorials, sums and extrema."""

from functools import partial

from symbolic.language.build import PI, TRUE, all_of, call, conjuncts, eq, le, lt, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel.asymptotics.series import Series
from verify.kernel.derivatives import slope_at
from verify.kernel.matrices import grid
from verify.kernel.numerals import rational_value
from verify.kernel.rules import facts
from verify.kernel.rules.definitions import unfold
from verify.search.asymptotics.asymptote import Asymptote, Bounds
from verify.search.asymptotics.long_products import product_bounds
from verify.search.asymptotics.long_sums import sum_bounds
from verify.search.asymptotics.orbits import orbit_bounds
from verify.search.calculus.peaks import Profile, closed_value
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.induction.first_order import first_order_solution
from verify.search.induction.linear import closed_form
from verify.search.induction.principle import at_index, induction
from verify.search.logic.lemmas import by_lemma, lemmas_at
from verify.search.logic.moves import EXTREMA, abstractly, by_integer_gaps
from verify.search.sequences.unfolding import is_term
from verify.search.terms.linear import affine
from verify.search.terms.rational import nonzero_divisors, tidy

FAR = 1000
"""Where a closed form is looked for, the variable is taken to be at least this."""


def expansions(at: Attempt, x: Var) -> Asymptote:
    return Asymptote(at, x, _bounds_of)


def _bounds_of(term: Expr, asymptote: Asymptote) -> Bounds:
    if given := _given(term, asymptote):
        return given
    match term:
        case App("floor" | "ceil", (u,)):
            return _step(term, u, asymptote)
        case App("sin" | "cos", (u,)):
            return _wave(term, u, asymptote)
        case App("sqrt", (u,)) if asymptote.sign(u) == 0:
            return Bounds(ZERO, ZERO, eq(u, 0))
        case App("pow", (u, n)) if asymptote.sign(u) == 0:
            return Bounds(ZERO, ZERO, all_of(eq(u, 0), le(1, n)))
        case App("pow", (u, n)) if n.sort == INT:
            return _alternating(u, n)
        case App("factorial", (n,)) if n.sort == INT:
            return _as_stated("stirling-series", n)
        case App("erf", (u,)):
            return _as_stated("erf-far-out" if asymptote.sign(u) > 0 else "erf-far-left", u)
        case App("lambertw", (u,)):
            return _as_stated("lambertw-far-out", u)
        case App("binomial", (n, k)) if n.sort == k.sort == INT:
            return _binomial(n, k)
        case Bind("diff"):
            slope, smooth = slope_at(term)
            return Bounds(slope, slope, smooth)
        case Bind(op) if op in EXTREMA:
            x = asymptote.x
            value = closed_value(Profile(asymptote.at.aside(TRUE, le(FAR, x)), term))
            return Bounds(value, value, le(FAR, x))
        case App("norm", (M,)) if M.sort.shape == (2, 2) and M.sort.kind == "real":
            return _two_by_two(M)
    x, is_sequence = asymptote.x, term.op in ("entry", "at", "sum", "product")
    if is_sequence and x.sort == INT and (found := closed_form(asymptote.at.aside(TRUE, le(FAR, x)), term, x)):
        return Bounds(found[0], found[0], le(found[2], x))
    if isinstance(term, Bind) and term.op == "sum":
        return sum_bounds(term, asymptote)
    if isinstance(term, Bind) and term.op == "product":
        return product_bounds(term, asymptote)
    solved = first_order_solution(asymptote.at, term, x) if is_term(term) and x.sort == INT else None
    if solved and solved[0].op == "eq" and "product" not in solved[1].ops:
        return Bounds(solved[1], solved[1], le(solved[2], x), partial(_by_induction, x, solved[0], solved[2]))
    if term.op == "at":
        return orbit_bounds(term, asymptote)
    raise Stuck(asymptote.at.goal)


def _by_induction(k: Var, equation: Expr, start: Expr, at: Attempt) -> None:
    abstractly(at_index(induction(at, k, equation, start), k), equation, hiding=equation.args)


def _given(term: Expr, asymptote: Asymptote) -> Bounds | None:
    """Between the bounds that a lemma gives."""
    for lemma, provided, conclusion in lemmas_at(asymptote.at, asymptote.x):
        orders = [s.args for s in subterms(conclusion) if s.op in ("le", "lt") and term in s.args]
        lows, highs = ([pair[i] for pair in orders if term not in subterms(pair[i])] for i in (0, 1))
        if lows and highs:
            return Bounds(lows[0], highs[0], provided, partial(by_lemma, lemma=lemma, x=asymptote.x))
    return None


def _by_fact(name: str, *values: Expr) -> Prover:
    return lambda at: at.fact(name, *values).solve()


def _as_stated(name: str, value: Expr) -> Bounds:
    provided, bounds = facts.instance(name, (value,))
    below, above = conjuncts(bounds)
    return Bounds(below.args[0], above.args[1], provided, _by_fact(name, value))


def _whole_part(u: Expr, asymptote: Asymptote) -> Expr | None:
    """The terms of the expansion that grow, if they are a polynomial with integer coefficients in an integer."""

    def read(series: Series) -> Expr | None:
        scale, x = series.algebra.scale, asymptote.x
        whole: Expr = ZERO
        for m, c in series.parts()[0]:
            degree = m.exponent[0][1].rational if len(m.exponent) == 1 and m.exponent[0][0] is scale.log else None
            if m.p or degree is None or (term := c.expr * x**degree).sort != INT:
                return None
            whole += term
        return whole

    return asymptote.read(u, read)


def _step(term: Expr, u: Expr, asymptote: Asymptote) -> Bounds:
    def prove(at: Attempt) -> None:
        at = at.then(unfold, term)
        abstractly(at, *(h for h in at.goal.hypotheses if u in h.args), hiding=[u], by=by_integer_gaps)

    if (whole := _whole_part(u, asymptote)) is not None:
        rest = asymptote.read(u - whole, lambda series: series.parts()[1].expr)
        if not rest.free:
            number = rational_value(rest)
            k = whole + (call("floor", rest) if number is None else Num(number.floor()))
            side = 1 if number is None or number.q != 1 else 0 if tidy(u - k) is ZERO else asymptote.sign(u - k)
            if term.op == "floor":
                k = k - 1 if side < 0 else k
                return Bounds(k, k, all_of(le(k, u), lt(u, k + 1)), prove)
            k = k + 1 if side > 0 else k
            return Bounds(k, k, all_of(lt(k - 1, u), le(u, k)), prove)
    return Bounds(u - 1, u, TRUE, prove) if term.op == "floor" else Bounds(u, u + 1, TRUE, prove)


def _wave(term: Expr, u: Expr, asymptote: Asymptote) -> Bounds:
    provided = all_of(*nonzero_divisors(u))
    if term.op == "sin" and (half_turns := tidy(u / PI)).sort == INT:
        return Bounds(ZERO, ZERO, provided, _by_fact("sin-half-turns", u, half_turns))
    if asymptote.x.sort == INT and (turns := _whole_part(u / (2 * PI), asymptote)) is not None:
        angle = tidy(u - 2 * PI * turns)
        reduced = call(term.op, angle)
        return Bounds(reduced, reduced, provided, _by_fact(f"{term.op}-period", u, angle, turns))
    return Bounds(-ONE, ONE)


def _alternating(u: Expr, n: Expr) -> Bounds:
    """A power of a negative base."""
    size, provided = ONE if u.rational == -1 else call("pow", -u, n), all_of(lt(u, 0), le(0, n))
    direction, offset = affine(n)
    if all(multiple % 2 == 0 for _, multiple in direction):
        value = -size if offset % 2 else size
        return Bounds(value, value, provided)
    return Bounds(-size, size, provided, _by_fact("integer-power-by-size", u, -u, n))


def _two_by_two(M: Expr) -> Bounds:
    values = tuple(entry for row in grid(M) for entry in row)
    norm, value = facts.instance("norm-of-two-by-two", values)[1].args

    def prove(at: Attempt) -> None:
        at.fact("norm-of-two-by-two", *values).rewrite(norm.args[0], M).solve()

    return Bounds(value, value, TRUE, prove)


def _binomial(n: Expr, k: Expr) -> Bounds:
    provided = all_of(le(0, k), le(k, n))
    if (count := rational_value(k)) is not None and 0 <= count <= 8:
        value = product((n - j) / (j + 1) for j in range(int(count.p)))
        return Bounds(value, value, provided)
    value = conjuncts(facts.instance("binomial-by-factorials", (n, k))[1])[-1].args[1]
    return Bounds(value, value, provided, _by_fact("binomial-by-factorials", n, k))
