"""Comparisons that hold integrals: by their values, by the comparison itself as an antiderivative, or against a sum."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from flint import fmpq

from symbolic.language.build import OO, all_of, call, eq, forall, implies, interval, le, lt, membership, total
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, rebuild, replace, substitute, subterms, transform
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel.derivatives import derivative
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Rejected
from verify.kernel.matrices import expanded
from verify.kernel.motion import with_brackets
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.compute import compute
from verify.kernel.rules.integrals import End, Weighted, accumulate, change_variable, finite, over, split_integral
from verify.search.asymptotics.limits import evaluated
from verify.search.continuous.antiderivatives import antiderivatives, without_squared_cosines
from verify.search.continuous.convergence import (
    OWN_VALUE,
    VANISHES,
    are_finite,
    by_equivalence,
    converges,
    corners,
    diverges,
    ends_of,
    in_parts,
    inside,
    is_steady,
    one_branch,
)
from verify.search.continuous.instants import at_instants, instantly, is_plain, known_for, new_time, rate, settle
from verify.search.continuous.tables import tabulated
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import binders_in, by_cases, put_in
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import as_linear, coefficients, nonzero_divisors, tidy
from verify.search.terms.roots import roots

_FUNCTIONS = ("exp", "log", "sin", "cos", "atan", "erf", "tanh")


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
        methods = (_against_a_sum, 0.6), (_by_values, 0.6), (_by_enclosures, 0.6), (_by_comparison, 1)
        for method, share in methods:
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
    for known, row, value, c in tabulated(at, integral, s):
        known = gain(known, s, ZERO, where, (VANISHES, VANISHES), "eq", ((ONE, integral), (-c, row)))
        return _with_value(known, integral, c * value)
    there = Attempt(at.goal.assuming(inside(integral, s)), at.search)
    for G in antiderivatives(there, one_branch(at, g, s, inside(integral, s)), s):
        for doubt in (d for d in nonzero_divisors(G) if s not in d.free and not is_plain(at, d)):
            return _in_cases(at, doubt)
        if are_finite(ends := ends_of(at, -G, s, where)):
            at = gain(at, s, -G, where, ends, "eq", ((ONE, integral),))
            value = -replace(at.goal.hypotheses[-1].args[0], {integral: ZERO})
            return _with_value(at, integral, value)
    return None


def _with_value(at: Attempt, integral: Bind, value: Expr) -> None:
    at = at.have(eq(integral, value), instantly())
    with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.2)):
        at, value = at.rewrite(value, short := tidy(_folded(value)), instantly(), [eq(integral, value)]), short
    put_in(
        at.keep(lambda h: h.op != "eq" or "integral" not in h.ops or h.args[1] is value), eq(integral, value)
    ).solve()


def _by_enclosures(at: Attempt) -> None:
    """For an improper integral with no parameter: a ball for most of it, and a bound on the rest."""
    s = new_time(at)
    for integral in (each for each in integrals_in(at.goal.conclusion) if not each.free):
        g, (a, b) = body_at(integral, s), integral.args[0].args
        is_open = [not is_steady(at, g, s, end) for end in (a, b)]
        if all(is_open):
            middle = (a + b) / 2 if a.sort.is_real and b.sort.is_real else a + 1 if a.sort.is_real else ZERO
            at = in_parts(at, integral, b - 1 if b.sort.is_real and not a.sort.is_real else middle)
            return put_in(at, at.goal.hypotheses[-1]).solve()
        for side in (side for side in (0, 1) if is_open[side]):
            for c, G in _small_tails(at, g, s, (a, b)[side], 1 if side else -1):
                head, tail = (over(integral, a, c), over(integral, c, b))[:: 1 if side else -1]
                ends = (OWN_VALUE, VANISHES) if side else (VANISHES, OWN_VALUE)
                at = in_parts(at, integral, c)
                at = put_in(at, at.goal.hypotheses[-1])
                for sign in (ONE, -ONE):
                    at = gain(at, s, G, tail.args[0], ends, "le", ((sign, tail),))
                ball = enclose(head, 40)
                low, high = (
                    Num(fmpq((x * 10**9).mid().fmpq().floor() + k, 10**9))
                    for x, k in ((ball.lower(), 0), (ball.upper(), 2))
                )
                return at_instants(at.have(le(low, head), _computed).have(le(head, high), _computed))
    return None


def _computed(at: Attempt) -> None:
    at.apply(compute)


def _small_tails(at: Attempt, g: Expr, s: Var, end: Expr, sign: int) -> Iterator[tuple[Expr, Expr]]:
    """A point c, and a G that vanishes at the end, is small at c, and may have G' + |g| <= 0 between them."""
    if end.sort.is_real:
        near = sign * (end - s)
        options = [(end - sign * ONE / 4**12, sign * 2**j * call("sqrt", near)) for j in (0, 2, 5)]
    else:
        options = [(sign * c * ONE, sign * call("exp", -sign * s / k)) for c, k in ((16, 1), (64, 4))]
        options += [(sign * 10**6 * ONE, 2**j / s) for j in (0, 3)]
    for c, G in options:
        within = membership(s, interval(*(c, end)[::sign], "()"))  # type: ignore[call-arg, arg-type]
        if seems_true(at, le(call("abs", g) + derivative(G, s), 0), within):
            yield c, G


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
        line = (ZERO, tidy(rest)) if len(coefficients(rest, integral)) == 1 else as_linear(rest, integral)
        if line is None or "integral" in line[0].ops:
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
    if (form := linear_form(claim.args[0] - claim.args[1], integrals)) is None:
        return None
    terms, rest = [(w, each) for w, each in form[0] if w is not ZERO], form[1]
    if len({each.args[0].args for _, each in terms}) != 1:
        return _on_common_ranges(at, [each for _, each in terms]) if terms else at_instants(at)
    where, g = terms[0][1].args[0], total(w * body_at(each, s) for w, each in terms)
    within = membership(s, with_brackets(where, "()"))
    for F in _changing_by(at, rest, s, where, terms):
        with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.5)):
            slope = call("eq" if claim.op == "eq" else "le", rate(at.goal, F, s) + g, 0)
            if seems_true(at, slope, within) and are_finite(ends := ends_of(at, F, s, where)):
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
    there = Attempt(at.goal.assuming(within), at.search)
    yield from (-G for G in (antiderivatives(there, g, s) if len(terms) > 1 or "grad" in g.ops else ()))
    for part in subterms(g) if "apply" not in g.ops else ():
        for bound in _bounds(part, s, where):
            if seems_true(at, le(g, simpler := replace(g, {part: bound})), within):
                for G in antiderivatives(there, simpler, s):
                    yield -G


def _bounds(part: Expr, s: Var, where: Expr) -> Iterator[Expr]:
    """Simpler terms that may lie on one side of a part of the integrand: constants, its chord and a tangent."""
    if s in part.free and part.op in ("sin", "cos", "tanh"):
        yield from (ONE, -ONE)
    if s in part.free and part.op in ("exp", "log", "sqrt", "atan", "add"):
        yield from (substitute(part, {s: end}) for end in where.args if end.sort.is_real)
    if (
        s in part.free
        and part.op in ("sin", "cos", "tanh", "log", "sqrt", "atan")
        and (a := where.args[0]).sort.is_real
    ):
        first, b = _folded(substitute(part, {s: a})), where.args[1]
        yield from [first + (_folded(substitute(part, {s: b})) - first) / (b - a) * (s - a)] if b.sort.is_real else []
        yield first + _folded(substitute(derivative(part, s), {s: a})) * (s - a)


def _folded(value: Expr) -> Expr:
    """With tidy arguments, and a numeral for each closed part that seems to be a whole number."""

    def fold(node: Expr) -> Expr:
        if isinstance(node, App) and node.op in _FUNCTIONS:
            node = rebuild(node, list(map(tidy, node.args)))
            with suppress(Rejected):
                if not node.free and (n := enclose(node, 60).unique_fmpz()) is not None:
                    return Num(n)
        return node

    return transform(value, fold)


def _on_common_ranges(at: Attempt, integrals: Sequence[Bind]) -> None:
    points = dict.fromkeys(end for integral in integrals for end in integral.args[0].args if end.sort.is_real)
    for integral in integrals:
        for c in points:
            if c not in integral.args[0].args and is_plain(at, membership(c, with_brackets(integral.args[0], "[]"))):
                at = in_parts(at, integral, c)
                return _by_comparison(put_in(at, at.goal.hypotheses[-1]))
    return _by_substitution(at, *integrals) if len(integrals) == 2 else None


def _by_substitution(at: Attempt, first: Bind, second: Bind) -> None:
    """Carry one integral to the other's range: by the map that relates their ends, or by an affine one."""
    s = new_time(at)
    for old, new in ((second, first), (first, second)):
        (a, b), (c, d) = old.args[0].args, new.args[0].args
        maps = [
            substitute(y, {x: s}) for x, y in ((d, b), (c, a)) if isinstance(x, Var) and x in y.free and x.sort == REAL
        ]
        maps += [a + tidy((b - a) / (d - c)) * (s - c)] if all(end.sort.is_real for end in (a, b, c, d)) else []
        for phi in maps:
            with suppress(Stuck), at.search.limited(at.search.portion(0.5)):
                known = at.have(finite(old), converges)
                known = settle(known.apply(change_variable, s, old, phi, new.args[0], 1))
                equivalence, equation = known.goal.hypotheses[-2:]
                known = known.have(equation.args[0], partial(by_equivalence, equivalence=equivalence))
                known = known.then(logic.instantiate, equation, ()).without(equivalence, equation)
                return _by_comparison(put_in(known, equation.args[1]))
    return None


def by_inner_integrals(at: Attempt) -> None:
    """An integral in the body of a limit or of another integral gives way to its value."""
    for outer in binders_in([at.goal.conclusion], "limit", "integral"):
        x, s = at.fresh("x", outer.variables[0].sort), new_time(at)
        for inner in (each for each in integrals_in(body_at(outer, x)) if x in each.free and "apply" not in each.ops):
            (a, b), where = inner.args[0].args, membership(x, outer.args[0])
            there = Attempt(at.goal.assuming(where, inside(inner, s)), at.search)
            for G in antiderivatives(there, body_at(inner, s), s) if a.sort.is_real and b.sort.is_real else ():
                value = tidy(substitute(G, {s: b}) - substitute(G, {s: a}))
                if outer.op == "integral" or outer.args[1] is not OO:
                    body = substitute(replace(body_at(outer, x), {inner: value}), {x: outer.variables[0]})
                    return at.then(logic.pointwise, outer, body).solve()
                far = implies(lt(a, b), all_of(le(value, inner), le(inner, value)))
                return evaluated(at.have(forall(x, outer.args[0], far)), outer).solve()
    return None


def by_steady_waves(at: Attempt) -> None:
    """The length of a rotating solution holds waves that cancel, which an expansion would take to oscillate."""
    for limit in binders_in([at.goal.conclusion], "limit") if not at.goal.ops.isdisjoint(("sin", "cos")) else ():
        squared = transform(expanded(limit.body), lambda t: t.args[0].args[0] ** 2 if _is_square_of_size(t) else t)
        calm = transform(squared, lambda t: tidy(without_squared_cosines(t)) if t.op in ("add", "sub") else t)
        if calm.ops.isdisjoint(("sin", "cos")) and not limit.body.ops.isdisjoint(("sin", "cos")):
            return at.then(logic.pointwise, limit, calm).solve()
    return None


def _is_square_of_size(term: Expr) -> bool:
    return term.op == "pow" and term.args[0].op == "abs" and term.args[1].rational == 2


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
        _by_comparison(introduced(each))
        for premise in premises:
            premise.solve()
        for each_one, end in ((body_at(F, last + 1), b), (body_at(F, first), a)):
            at = at.rewrite(integrals_in(each_one)[0].args[0].args[1], end)
        at_instants(at.rewrite(over(integral, a, b), integral))
