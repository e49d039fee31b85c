"""Comparisons that hold integrals: by their values, by the comparison itself as an antiderivative, or against a sum."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from symbolic.language.build import OO, eq, interval, le, membership, total
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.motion import with_brackets
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.integrals import End, Weighted, accumulate, finite, over, split_integral
from verify.search.continuous.antiderivatives import antiderivatives
from verify.search.continuous.convergence import (
    are_finite,
    converges,
    corners,
    diverges,
    ends_of,
    in_parts,
    inside,
    one_branch,
)
from verify.search.continuous.instants import at_instants, instantly, is_plain, known_for, new_time, settle
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import by_cases, put_in
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import as_linear, nonzero_divisors, tidy
from verify.search.terms.roots import roots


def integrals_in(*statements: Expr) -> list[Bind]:
    return [t for t in subterms(*statements) if isinstance(t, Bind) and t.op == "integral" and t.sort.is_real]


def by_integrals(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    denials = [part for part in (conclusion, *conclusion.args) if part.op == "not" and part.args[0].op == "finite"]
    if conclusion.op == "finite" and conclusion.args[0].op == "integral":
        converges(at)
    elif denials and conclusion.op in ("not", "or") and denials[0].args[0].args[0].op == "integral":
        by_cases(diverges)(at.then(logic.suppose, denials[0]) if conclusion.op == "or" else at)
    elif conclusion.op not in ("and", "or") and integrals_in(conclusion):
        for method, share in ((_against_a_sum, 0.6), (_by_values, 0.6), (_by_comparison, 1)):
            if at.tries(by_cases(method), share):
                return


def _by_values(at: Attempt) -> None:
    for integral in integrals_in(at.goal.conclusion):
        if not any(x.sort.kind == "map" for x in integral.free):
            return _evaluate(at, integral)
    return None


def _evaluate(at: Attempt, integral: Bind) -> None:
    """Go on with the value in place of the integral."""
    s, where = new_time(at), integral.args[0]
    (a, b), g = where.args, body_at(integral, s)
    if a.sort.is_real and b.sort.is_real and not is_plain(at, le(a, b)):
        ordered, crossed = (None, at) if is_plain(at, le(b, a)) else at.apply(logic.cases, le(a, b))
        put_in(crossed.then(split_integral, integral, None), eq(integral, 0)).solve()
        return _evaluate(ordered, integral) if ordered else None
    for c in corners(at, integral):
        if is_plain(at, within := membership(c, interval(a, b))):
            at = in_parts(at, integral, c)
            return put_in(at, at.goal.hypotheses[-1]).solve()
        return _in_cases(
            at, next(part for part in within.args if not is_plain(at, part)) if within.op == "and" else within
        )
    there = Attempt(at.goal.assuming(inside(integral, s)), at.search)
    for G in antiderivatives(there, one_branch(at, g, s, inside(integral, s)), s):
        for doubt in (d for d in nonzero_divisors(G) if s not in d.free and not is_plain(at, d)):
            return _in_cases(at, doubt)
        if are_finite(ends := ends_of(at, G, s, where)):
            at = gain(at, s, G, where, ends, "eq", ((-ONE, integral),))
            equation = at.goal.hypotheses[-1]
            value = replace(equation.args[0], {integral: ZERO})
            at = at.have(eq(integral, value), instantly()).without(equation)
            return put_in(at, eq(integral, value)).solve()
    return None


def _in_cases(at: Attempt, statement: Expr) -> None:
    """Where an equation leaves a parameter one value, that value goes into the integrand."""
    general, special = at.apply(logic.cases, statement)
    for x in sorted(statement.free, key=repr)[:1] if statement.op == "ne" else ():
        for value in [r for r in roots(statement.args[0] - statement.args[1], x) if r.sort.within(x.sort)][:1]:
            special = special.rewrite(x, value)
    general.solve()
    special.solve()


def gain(
    at: Attempt, s: Var, F: Expr, where: Expr, ends: tuple[End, End], relation: str, terms: Sequence[Weighted] = ()
) -> Attempt:
    """With the comparison of F(b) − F(a) + Σ w·∫g with 0 as the last hypothesis."""
    for _, integral in terms:
        at = at.have(finite(integral), converges)
    arguments = s, F, where, ends, relation, tuple(terms), known_for(at.goal, F)
    return settle(at.apply(accumulate, *arguments), s)  # type: ignore[arg-type]


def linear_form(gap: Expr, integrals: Sequence[Bind]) -> tuple[list[Weighted], Expr] | None:
    """As Σ w·∫ + rest."""
    terms, rest = [], gap
    for integral in integrals:
        if (line := as_linear(rest, integral)) is None or "integral" in line[0].ops:
            return None
        terms.append((line[0], integral))
        rest = line[1]
    return terms, rest


def _by_comparison(at: Attempt) -> None:
    """Σ w·∫g + rest <= 0, from an F that changes by `rest` and has F' + Σ w·g <= 0."""
    claim, s = at.goal.conclusion, new_time(at)
    integrals = integrals_in(claim)
    if not is_comparison(claim) or claim.op == "ne":
        return None
    if len({integral.args[0].args for integral in integrals}) > 1:
        return _on_common_ranges(at, integrals)
    if (form := linear_form(claim.args[0] - claim.args[1], integrals)) is None:
        return None
    (terms, rest), where = form, integrals[0].args[0]
    for F in dict.fromkeys(_changing_by(at, rest, s, where, terms)):
        with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.5)):
            if are_finite(ends := ends_of(at, F, s, where)):
                return at_instants(gain(at, s, F, where, ends, claim.op, terms))
    return None


def _changing_by(at: Attempt, rest: Expr, s: Var, where: Expr, terms: Sequence[Weighted]) -> Iterator[Expr]:
    """The rest as a function of either end; a straight line; then antiderivatives of simpler integrands."""
    a, b = where.args
    if rest is ZERO:
        yield ZERO
    for sign, end, other in ((1, b, a), (-1, a, b)):
        for x in sorted(end.free - other.free, key=repr):
            if x.sort == REAL and x in rest.free and (line := as_linear(end, x)):
                yield sign * substitute(rest, {x: tidy((s - line[1]) / line[0])})
    if a.sort.is_real and b.sort.is_real and rest is not ZERO:
        yield tidy(rest / (b - a)) * s
    g, within = total(w * body_at(integral, s) for w, integral in terms), membership(s, interval(a, b, "()"))
    for part in subterms(g) if "apply" not in g.ops else ():
        for bound in _bounds(part, s, where):
            if seems_true(at, le(g, simpler := replace(g, {part: bound})), within):
                yield from (-G for G in antiderivatives(Attempt(at.goal.assuming(within), at.search), simpler, s))


def _bounds(part: Expr, s: Var, where: Expr) -> Iterator[Expr]:
    """Simpler terms that may lie on one side of a part of the integrand."""
    if s in part.free and part.op in ("sin", "cos", "tanh"):
        yield from (ONE, -ONE)
    if s in part.free and part.op in ("exp", "log", "sqrt", "atan", "add"):
        yield from (substitute(part, {s: end}) for end in where.args if end.sort.is_real)


def _on_common_ranges(at: Attempt, integrals: Sequence[Bind]) -> None:
    points = dict.fromkeys(end for integral in integrals for end in integral.args[0].args if end.sort.is_real)
    for integral in integrals:
        for c in points:
            if c not in integral.args[0].args and is_plain(at, membership(c, with_brackets(integral.args[0], "[]"))):
                at = in_parts(at, integral, c)
                return put_in(at, at.goal.hypotheses[-1]).solve()
    return None


def _against_a_sum(at: Attempt) -> None:
    """Each term against the integral over the step before it or after it."""
    claim = at.goal.conclusion
    series = [t for t in subterms(claim) if isinstance(t, Bind) and t.op == "sum" and t.sort.is_real]
    integrals = integrals_in(claim)
    if claim.op != "le" or len(series) != 1 or len(integrals) != 1 or (last := sums.ends(series[0])[1]) is OO:
        return
    (whole,), (integral,), first = series, integrals, sums.ends(series[0])[0]
    if (form := linear_form(claim.args[0] - claim.args[1], [whole, integral])) is None:
        return
    ((weight, _), (share, _)), (a, b), i = form[0], integral.args[0].args, at.fresh("i", INT)
    shift, lag = tidy(b - last - 1), tidy(a - first - (b - last - 1))
    if lag is ONE:  # the first term stands alone
        later = Bind("sum", whole.variables, (interval(first + 1, last),), whole.body)
        at = at.then(sums.split_range, whole, (first, later))
        put_in(at, at.goal.hypotheses[-1]).solve()
    elif lag is ZERO:
        F = Bind("sequence", (i,), (), -share * over(integral, a, i + shift))
        *premises, each, at = at.apply(sums.termwise, "le", (whole,), (weight,), F)
        for premise in (*premises, each):
            premise.solve()
        for each_one, end in ((body_at(F, last + 1), b), (body_at(F, first), a)):
            at = at.rewrite(integrals_in(each_one)[0].args[0].args[1], end)
        at_instants(at.then(split_integral, over(integral, a, a), None).rewrite(over(integral, a, b), integral))
