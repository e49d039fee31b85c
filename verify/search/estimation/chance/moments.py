"""Inequalities between moments, as lemmas: signs, Jensen's and Cauchy–Schwarz. And bodies that bound a claim's own."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import cast

from symbolic.language.build import FALSE, call, eq, le, normal, total
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr
from verify.kernel.rules import logic
from verify.kernel.rules.expectations import jensen_mean
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.chance.draws import is_over_steps, mean_functions
from verify.search.estimation.chance.outcomewise import by_tangent, means_in, with_weights, without_means
from verify.search.estimation.collect import Known
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.membership import mean_of
from verify.search.terms.rational import atoms, forget_value, tidy

MOST_MEANS, _LEMMA_SECONDS = 5, 0.3
_by_dropping_the_means = partial(by_tangent, kinds=())


def like(mean: Bind, body: Expr) -> Bind:
    """The expectation of another term, given the same."""
    return Bind("expectation", (OMEGA,), mean.args, body)


def by_moments(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    means = means_in(at.goal.conclusion)[:MOST_MEANS]
    reals = [m for m in means if m.sort != VECTOR]
    for mean in reals:
        at = perhaps(at, le(0, mean), _by_dropping_the_means)
    for term in subterms(at.goal.conclusion):
        if term.op in ("norm", "value") and term.args[-1] in means:
            at = with_jensen(at, term)
    for c in reals:
        others = [m for m in reals if m is not c and at.goal.evident(le(0, m))]
        for a, b in combinations([*others, ONE], 2):
            at = perhaps(at, le(c**2, a * b), partial(_by_cauchy_schwarz, a=a, b=b, c=c))
    without_means(at).solve()


def perhaps(at: Attempt, lemma: Expr, by: Prover) -> Attempt:
    with suppress(Stuck), at.search.limited(_LEMMA_SECONDS):
        return at.have(lemma, by)
    return at


def with_jensen(at: Attempt, term: Expr) -> Attempt:
    """For the norm of an expectation, or a convex function's value at one."""
    mean = cast(Bind, term.args[-1])
    upper = like(mean, App(term.op, (*term.args[:-1], body_at(mean, OMEGA))))
    if term.op == "norm":
        at = perhaps(at, le(0, upper), _by_dropping_the_means)
        return perhaps(at, le(term**2, term * upper), partial(with_weights, weights={mean: -mean, upper: term}))
    member = Known(at, corollaries=False, passes=0).samples.convex(term.args[0])
    return perhaps(at, le(term, upper), partial(_by_convexity, member=member, mean=mean)) if member else at


def _by_convexity(at: Attempt, member: Expr, mean: Bind) -> None:
    at.then(jensen_mean, member, mean).solve()


def by_convex_set(at: Attempt) -> None:
    """An expectation lies in a convex set if its body always does."""
    members, mean = at.goal.conclusion.args
    if member := Known(at, corollaries=False, passes=0).samples.convex(members):
        _by_convexity(at, member, cast(Bind, mean))


def _by_cauchy_schwarz(at: Attempt, a: Expr, b: Expr, c: Expr) -> None:
    """If a·t² − 2·c·t + b is never negative, then c² <= a·b. One value of t shows it for a > 0, and one for a = 0."""
    flat, curved = at.then(logic.suppose, FALSE).apply(logic.cases, eq(a, 0))
    for case, t in ((curved, c / a), (flat.have(call("ne", c, 0), _by_numbers), (b + 1) / (2 * c))):
        weights = {m: w for m, w in ((a, t**2), (c, -2 * t), (b, ONE)) if isinstance(m, Bind)}
        _by_numbers(case.have(le(2 * t * c, t**2 * a + b), partial(with_weights, weights=weights)))


def _by_numbers(at: Attempt) -> None:
    without_means(at).solve()


def by_majorant(at: Attempt) -> None:
    """The claim is proved of a simpler expectation that is no smaller than one of its own. Else raises `Stuck`."""
    for least in (t for t in atoms(at.goal.conclusion.args[0]) if t.op == "inf" and "expectation" in t.ops):
        if upper := _averaged(Known(at, corollaries=False, passes=0), least):
            at = at.have(le(least, upper), by_sums).have(replace(at.goal.conclusion, {least: upper}), _without(least))
            return _by_numbers(forget_value(forget_value(at, least, at.fresh("s")), upper, at.fresh("t")))
    for mean in means_in(at.goal.conclusion.args[0]):
        for majorant in _majorants(at, mean):
            if at.tries(partial(_through, mean=mean, upper=majorant), 0.6):
                return None
        if mean.body.op in ("norm", "abs") and at.tries(partial(_through_the_square, mean=mean), 0.6):
            return None
    raise Stuck(at.goal)


def _through(at: Attempt, mean: Bind, upper: Expr) -> None:
    for each in means_in(upper):
        at = at.have(call("finite", each))
    stronger = replace(at.goal.conclusion, {mean: upper})
    _by_numbers(at.have(le(mean, upper), _at_each_outcome).have(stronger, _without(mean)))


def _at_each_outcome(at: Attempt) -> None:
    sums = subterms(at.goal.conclusion.args[0], under_binders=True)
    for member in mean_functions(at.goal.hypotheses, (t for t in sums if t.op == "sum")):
        at = at.have(member)
    _by_dropping_the_means(at)


def _through_the_square(at: Attempt, mean: Bind) -> None:
    small, large = at.goal.conclusion.args
    square = like(mean, _square(body_at(mean, OMEGA)))
    if small is mean or small is mean**2:
        stronger = le(square, large if small is not mean else _square(large))
        at = at.have(call("finite", square)).have(stronger, _without(mean))
        _by_numbers(at.have(le(mean**2, square), _by_dropping_the_means))


def _square(term: Expr) -> Expr:
    if term.op in ("mul", "div"):
        return call(term.op, *map(_square, term.args))
    return term.args[0] if term.op == "sqrt" else term.args[0] ** 2 if term.op == "abs" else term**2


def _without(term: Expr) -> Prover:
    return lambda at: at.keep(lambda h: term not in subterms(h)).solve()


def _majorants(at: Attempt, mean: Bind) -> Iterator[Expr]:
    body = body_at(mean, OMEGA)
    if body.op == "indicator" and (event := normal(body.args[0])).op in ("le", "lt"):
        level, size = event.args
        yield from [] if size.op in ("norm", "abs") else [like(mean, size) / level]
        yield like(mean, _square(size)) / level**2
    known = Known(at.aside(le(body, 0)), corollaries=False, passes=0)
    body = replace(body, {t: upper for t in atoms(body) if OMEGA in t.free and (upper := _averaged(known, t))})
    sums = [t for t in atoms(body) if OMEGA in t.free and is_over_steps(t)]
    rest = tidy(replace(body, dict.fromkeys(sums, ZERO)))
    factors = [tidy(replace(body, {t: ONE if t is s else ZERO for t in sums}) - rest) for s in sums]
    if sums and body not in sums and all(OMEGA not in term.free for term in (rest, *factors)):
        yield total(c * like(mean, s) for c, s in zip(factors, sums, strict=True)) + rest


def _averaged(known: Known, term: Expr) -> Expr | None:
    """The mean of some terms is no less than their least, nor than a convex function's value at their mean."""
    if isinstance(term, Bind) and term.op == "inf" and (span := range_of(term)):
        return span.sum_of(term) / span.length
    points = [t.args[1] for t in subterms(term, under_binders=True) if t.op == "value" and OMEGA in t.args[1].free]
    if points and term.op in ("value", "sum") and (found := mean_of(known, points[-1])):
        scale, terms, weight, point = found
        return scale * Bind("sum", terms.variables, terms.args, weight * replace(term, {points[-1]: point}))
    return None
