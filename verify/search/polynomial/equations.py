"""Using equations among the hypotheses: solving one for an atom, and reducing the conclusion modulo them."""

from functools import partial

from symbolic.language.build import all_of, call, eq, le, ne, total
from symbolic.language.sorts import COMPLEX, REAL
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Expr, Var
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.kernel.rules.logic import cases, have
from verify.search.core.attempt import Attempt
from verify.search.polynomial.coefficients import slopes
from verify.search.terms.rational import atoms, factored, nonzero_divisors, ordered_ring, same_as, tidy, vanishes


def equations(at: Attempt) -> list[Expr]:
    return [h for h in at.goal.hypotheses if h.op == "eq" and is_comparison(h)]


def with_value(at: Attempt, x: Expr, value: Expr, equation: Expr, factor: Expr) -> Attempt:
    """Put the value for x, where x - value is `factor` times the equation's slack. Its divisors are kept non-zero."""
    at = at.have(all_of(*nonzero_divisors(value)))
    return without_identities(at.rewrite(x, value, partial(same_as, premise=equation, factor=factor)))


def solved_for(at: Attempt, equation: Expr, x: Expr) -> Attempt:
    """Put for x its value from an equation that is linear in it."""
    slope = slopes(equation)[x]
    return with_value(at, x, tidy(x - slack(equation) / slope), equation, 1 / slope)


def by_solving(at: Attempt) -> None:
    """An atom goes if its slope is a number, or else if it is seen not to vanish."""
    options = [
        (slope.rational is None, not isinstance(x, Var) and h.args[0] is not x, h.args[0] is not x, slope.size, h, x)
        for h in equations(at)
        for x, slope in slopes(h).items()
        if (slope.rational is not None or not at.search.quick)
        and not any(x in subterms(y, under_binders=True) for y in atoms(h) if y is not x)
        and x.op not in ("sqrt", "e", "pi", "I")
        and (x.sort.kind != "integer" or tidy(x - slack(h) / slope).sort.kind == "integer")
        and (x.sort.kind == "complex" or slack(h).sort.is_real)
    ]
    for *_, h, x in sorted(options, key=lambda option: option[:4])[:4]:
        with at.search.limited(0.1 * at.search.seconds_left):
            usable = at.shows(ne(slopes(h)[x], 0))
        if usable:
            solved_for(at, h, x).solve()
            return


def by_complex_parameter(at: Attempt) -> None:
    """Solve for a complex variable outside the conclusion, before the equation falls into two real ones."""
    for h in equations(at):
        for x, slope in slopes(h).items():
            alone = not any(x in y.free for y in atoms(h) if y is not x)
            if isinstance(x, Var) and x.sort == COMPLEX and x not in at.goal.conclusion.free and alone:
                if at.shows(ne(slope, 0)):
                    return solved_for(at, h, x).solve()
                if not at.goal.evident(eq(slope, 0)):
                    singular, regular = at.apply(cases, eq(slope, 0))
                    singular.solve()
                    return solved_for(regular, h, x).solve()
    return None


def by_given_value(at: Attempt) -> None:
    """Put its right side for the left side of an equation, where that is an opaque part of the conclusion."""
    parts = set(subterms(at.goal.conclusion))
    for h in reversed(at.goal.hypotheses):
        if h.op == "eq" and h.args[0] in parts and not isinstance(h.args[0], Var):
            old, new = h.args
            opaque = not old.sort.is_number or atoms(old) == (old,)
            if opaque and old not in subterms(new, under_binders=True):
                at.rewrite(old, new).solve()
                return


def without_identities(at: Attempt) -> Attempt:
    return at.keep(lambda h: h.op != "eq" or not is_comparison(h) or not vanishes(slack(h)))


def with_inverse(at: Attempt, s: Var, term: Expr) -> tuple[Attempt, dict[Expr, Expr]]:
    """Given s == term, put for a variable in which that is linear, once cleared of its denominator, its value."""
    ring = ordered_ring([term - s])
    top, bottom = ring.quotient(term - s)
    for i, x in reversed(list(enumerate(ring.atoms))):
        alone = not any(x in y.free for y in ring.atoms if y is not x)
        if x is not s and isinstance(x, Var) and x.sort == REAL and alone and top.degrees()[i] == 1:
            rest, slope = coefficients_in(top, i)
            inverse, scale = factored(ring, -rest, slope), factored(ring, -bottom, slope)
            return with_value(at, x, inverse, eq(s, term), scale), {x: inverse}
    return at, {}


def reduced(term: Expr, relations: list[Expr]) -> tuple[Expr, Expr, tuple[Expr, ...]]:
    """The term as remainder + a sum of multiples of the equations' slacks, and the equations that were used.

    Each equation lowers the numerator's degree in the last atom, by size, that the equation holds.
    """
    ring = ordered_ring([term, *map(slack, relations)])
    top, bottom = ring.quotient(term)
    divisions = [(h, *ring.quotient(slack(h))) for h in relations]
    multiples, used = [], []
    for h, divisor, scale in sorted((d for d in divisions if not d[1].is_constant()), key=lambda d: -_main(d[1])):
        main = _main(divisor)
        lead = coefficients_in(divisor, main)[-1]
        if not (lead.is_constant() or (scale % lead).is_zero()):
            quotient, remainder = divmod(top, divisor)
            if not remainder.is_zero():
                continue
        else:
            quotient, remainder, extra = _pseudo_division(ring, top, divisor, main)
            bottom *= extra
        if not quotient.is_zero():
            multiples.append(factored(ring, quotient * scale, bottom) * slack(h))
            used.append(h)
            top = remainder
    return tidy(ring.expression(top) / ring.expression(bottom)), total(multiples), tuple(used)


def _main(polynomial: Polynomial) -> int:
    return max(i for i, degree in enumerate(polynomial.degrees()) if degree > 0)


def _pseudo_division(ring: Ring, top: Polynomial, divisor: Polynomial, main: int) -> tuple[Polynomial, ...]:
    """q, r and c with c·top = q·divisor + r, where c is a power of the divisor's leading coefficient."""
    *_, lead = coefficients_in(divisor, main)
    quotient, scale, degree = 0 * ring.one, ring.one, divisor.degrees()[main]
    while top.degrees()[main] >= degree:
        step = coefficients_in(top, main)[-1] * ring.generators[main] ** (top.degrees()[main] - degree)
        quotient, top, scale = quotient * lead + step, top * lead - step * divisor, scale * lead
    return quotient, top, scale


def after_reduction(at: Attempt, relations: list[Expr]) -> Attempt | None:
    """The goal with its conclusion reduced modulo the equations, or None if that closed it."""
    conclusion = at.goal.conclusion
    remainder, multiples, used = reduced(slack(conclusion), relations)
    if not used:
        return at
    if remainder.rational is not None:
        at.close(combine, used, remainder + multiples)
        return None
    new = call(conclusion.op, *((ZERO, remainder) if conclusion.op in ("lt", "le") else (remainder, ZERO)))
    first, second = at.apply(have, new)
    second.close(combine, (*used, new), remainder + multiples)
    return first


def by_reduction(at: Attempt) -> None:
    if is_comparison(at.goal.conclusion) and (rest := after_reduction(at, equations(at))) not in (None, at):
        rest.solve()


def by_antisymmetry(at: Attempt) -> None:
    """a == b from a <= b and b <= a."""
    if at.goal.conclusion.op == "eq" and all(side.sort.is_real for side in at.goal.conclusion.args):
        a, b = at.goal.conclusion.args
        at.have(le(a, b)).have(le(b, a)).fact("antisymmetry", a, b).solve()
