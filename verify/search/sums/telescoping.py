"""A sum against one that telescopes: if f(i) <= G(i + 1) − G(i) throughout, then Σ f <= G(last + 1) − G(first).

G is the bound that the goal claims, or the closed form for a simpler term, or an integral of f.

Reference: Apostol, Calculus I, Section 10.13.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from itertools import product as cartesian_product

import numpy as np

from symbolic.language.build import OO, TRUE, call, eq, forall, interval, le, total
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.sums import ends
from verify.numeric import probe
from verify.search.calculus.two_points import rises
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import introduced
from verify.search.sequences.antiderivatives import integral_bounds
from verify.search.sequences.atom_bounds import eliminated, exactly, slope, with_calculus
from verify.search.sequences.gosper import antidifference
from verify.search.sequences.moves import first_proof, parameters, without_sequences
from verify.search.sequences.ranges import index_for, is_finite, is_range, long_enough, over, split, termwise
from verify.search.sequences.reduction import abstract, focused, is_state, outermost, relax, relaxed, seems_termwise
from verify.search.sums.summation import concluded_sums
from verify.search.terms.linear import affine, factors, generic, is_power, shifted
from verify.search.terms.rational import identity, powers_product, same_as, tidy
from verify.search.terms.transcendental import transcendentals

HEADS = (0, 1, 2, 4, 8, 16, 32, 64, 128)
"""How many terms to add exactly before the rest is estimated."""


@dataclass(frozen=True)
class Estimate:
    """`term` is G(i + 1) − G(i), where that has a simpler form."""

    G: Expr
    term: Expr | None = None


Source = Callable[[Attempt, Bind, Var, Expr], Iterator[Estimate]]
"""Estimates for the terms of a sum, in this index, from this one on."""


def _claimed(at: Attempt, binder: Bind, i: Var, start: Expr) -> Iterator[Estimate]:
    """The bound as a function of the end that moves. One that algebra can carry forward is left to induction."""
    goal, (first, last) = at.goal.conclusion, ends(binder)
    (direction, offset), rate = affine(first if last is OO else last + 1), slope(goal, binder)
    if rate is not None and len(direction) == 1 and direction[0][1] == 1 and isinstance(n := direction[0][0], Var):
        bound = tidy(binder - slack(goal) / rate)
        G = substitute(bound, {n: i - offset})
        if n in binder.body.free or n not in bound.free or outermost([bound], is_range):
            return
        if last is OO:
            yield Estimate(-G)
        elif not outermost([bound]) and any(n in t.free for t in transcendentals(bound)):
            yield Estimate(tidy(generic(G)))


def _summable(at: Attempt, binder: Bind, i: Var, start: Expr) -> Iterator[Estimate]:
    f, last = body_at(binder, i), ends(binder)[1]
    for term in dict.fromkeys(simpler_terms(f, i, start, last)):
        at.check_time()
        if (G := antidifference(term, i)) is not None:
            yield Estimate(G, term)


def simpler_terms(f: Expr, i: Var, start: Expr, last: Expr) -> Iterator[Expr]:
    """With a tangent for a root or a logarithm, with one factor or all frozen at an end, or with a constant ratio."""
    if any(i in x.free and x.op not in ("factorial", "binomial") for x in outermost([f], is_state)):
        return
    for t in (t for t in subterms(f) if i in t.free and t.args):
        u = t.args[0]
        tangents = {"sqrt": (u, (1 + u) / 2), "log": (u - 1, 1 - 1 / u), "sin": (u, ONE), "cos": (ONE,)}
        yield from (replace(f, {t: new}) for new in tangents.get(t.op, ()))
    for t in outermost([f], lambda t: t.op in ("sqrt", "log") and i in t.free):
        for m in _means(tidy(f / t), u := t.args[0], i, start, last):
            yield replace(f, {t: (u + m) / (2 * call("sqrt", m)) if t.op == "sqrt" else call("log", m) + u / m - 1})
    constant, parts = factors(f)
    moving = [g for g, _ in parts if i in g.free]
    for end in (start,) if last is OO else (start, last):
        slow = [g for g in moving if not is_power(g)]
        for frozen in (*([g] for g in moving), slow, *([] if last is OO else [moving])):
            yield powers_product(constant, ((substitute(g, {i: end}) if g in frozen else g, n) for g, n in parts))
    here, after = (substitute(f, {i: affine(n).term}) for n in (start, start + 1))
    if not start.free and any(is_power(g) or g.op in ("factorial", "exp") for g in moving):
        yield here * (after / here) ** (i - start)


def _means(weight: Expr, u: Expr, i: Var, start: Expr, last: Expr) -> Iterator[Expr]:
    """The weighted mean of u, where the tangent is best (Jensen). Geometric weights are followed to infinity."""
    mass, moment = antidifference(weight, i), antidifference(weight * u, i)
    if mass is not None and moment is not None:
        (a, b), end = (substitute(G, {i: start}) for G in (moment, mass)), {i: last + 1} if last is not OO else None
        if end and not outermost([weight], is_power):
            yield tidy((substitute(moment, end) - a) / (substitute(mass, end) - b))
        else:
            yield tidy(substitute(tidy(generic(moment / mass)), {i: start}))


def _integrals(at: Attempt, binder: Bind, i: Var, start: Expr) -> Iterator[Estimate]:
    return map(Estimate, integral_bounds(body_at(binder, i), i))


def _by_estimates(source: Source, heads: tuple[int, ...], at: Attempt) -> None:
    real = (binder for binder in concluded_sums(at) if binder.sort.is_real)
    first_proof(at, (way for binder in real for way in _comparisons(at, binder, source, heads)), 0.6)


def by_claimed_bound(at: Attempt) -> None:
    _by_estimates(_claimed, HEADS[:3], at)


def by_simpler_terms(at: Attempt) -> None:
    _by_estimates(_summable, HEADS[:4], at)


def by_integral(at: Attempt) -> None:
    """Rectangles need only that the terms are monotone, so the finer rules come last."""
    first_proof(at, (partial(_by_estimates, _rectangles, HEADS[:6]), partial(_by_estimates, _integrals, HEADS)), 0.7)


def _estimates(at: Attempt, binder: Bind, source: Source, head: int) -> Iterator[tuple[Estimate, int, Expr]]:
    """Those that seem to hold after the head; each with 1 for a bound above or -1 for one below, and that bound."""
    i, (first, last) = index_for(at, binder), ends(binder)
    f, start = body_at(binder, i), affine(first + head).term
    for found, sign in cartesian_product(source(at, binder, i, start), (1, -1)):
        at.check_time()
        if last is OO and not seems_termwise(
            at, i, start, last, le(call("abs", shifted(found.G, i, 10**9)), call("abs", found.G))
        ):
            continue
        if seems_termwise(at, i, start, last, le(sign * f, sign * (found.term or shifted(found.G, i, 1) - found.G))):
            bound = total(body_at(binder, first + j) for j in range(head)) - substitute(found.G, {i: start})
            bound += ZERO if last is OO else substitute(found.G, {i: last + 1})
            points = probe.samples(parameters(at), sorted(bound.free, key=repr), 20)
            if np.isfinite(probe.values(bound, points)).any():
                yield found, sign, bound


def explicit_bounds(at: Attempt, binder: Bind, sign: int) -> Iterator[tuple[Expr, Prover]]:
    """The simplest, for a sum that has at least one term; each with its proof."""
    for source in (_exact, _rectangles, _summable):
        for head in (0, 1):
            on_that_side = (found for found in _estimates(at, binder, source, head) if found[1] == sign)
            for found, _, bound in islice(on_that_side, 2):
                simple = replace(generic(bound), {call("log", 1): ZERO, call("sqrt", 1): ONE})
                yield tidy(simple), partial(_compare, binder, head, sign, index_for(at, binder), found)


def _exact(at: Attempt, binder: Bind, i: Var, start: Expr) -> Iterator[Estimate]:
    if (G := antidifference(body_at(binder, i), i)) is not None:
        yield Estimate(G, body_at(binder, i))


def _rectangles(at: Attempt, binder: Bind, i: Var, start: Expr) -> Iterator[Estimate]:
    return islice(_integrals(at, binder, i, start), 2)


def _comparisons(at: Attempt, binder: Bind, source: Source, heads: tuple[int, ...]) -> Iterator[Prover]:
    (first, last), X = ends(binder), at.fresh("X")
    goal = replace(at.goal.conclusion, {binder: X})
    if len(outermost([at.goal.conclusion], is_range)) > 1 and slope(at.goal.conclusion, binder) is None:
        return
    for head in heads if isinstance(first, Num) else heads[:3]:
        given = (*parameters(at), TRUE if last is OO else le(affine(first + head).term, last + 1))
        for found, sign, bound in _estimates(at, binder, source, head):
            if _suffices(given, le(sign * X, sign * bound), goal, X, bound):
                yield partial(_compare, binder, head, sign, index_for(at, binder), found)


def _suffices(given: tuple[Expr, ...], bound: Expr, goal: Expr, X: Var, estimate: Expr) -> bool:
    *hypotheses, bound, goal, estimate = relaxed(*given, bound, goal, estimate)
    return not (
        probe.looks_false(hypotheses, replace(goal, {X: estimate})) or probe.looks_false((*hypotheses, bound), goal)
    )


def _compare(binder: Bind, head: int, sign: int, i: Var, found: Estimate, at: Attempt) -> None:
    first, last = ends(binder)
    at = at.have(is_finite(binder)) if last is OO else long_enough(at, binder, head)
    rest = over(binder, first + head, last) if head else binder
    if head:
        at = split(at, binder, (*(affine(first + j).term for j in range(head)), rest))
    f, G = sign * body_at(binder, i), sign * found.G
    each = forall(i, interval(*ends(rest)), le(f, shifted(G, i, 1) - G))
    ways: list[Prover] = (
        [partial(_by_term, sign * found.term)] if found.term else [partial(by_mean_value, f, G, i), with_calculus]
    )
    at = at.have(each, lambda side: first_proof(without_sequences(introduced(side)), ways, 0.6))
    at = termwise(at, "le", (rest,), (Num(sign),), i, G)
    if needed := eliminated(at, rest, at.goal.hypotheses[-1]):
        with_calculus(needed)
    else:
        abstract(at, lambda atom: atom is rest).solve()


def _by_term(term: Expr, at: Attempt) -> None:
    f, difference = at.goal.conclusion.args
    below, same = le(f, term), eq(difference, term)
    at.have(same, exactly).close(combine, (below, same), slack(below) + slack(same))


def by_mean_value(f: Expr, G: Expr, i: Var, at: Attempt) -> None:
    """G(i + 1) − G(i) >= f(i), if G' >= f(i) between the two."""
    x = at.fresh("x")
    if outermost([G], is_state):
        return
    at = rises(at, x, replace(G, {i: x}) - f * x, i, i + 1, by=_by_comparing_terms)
    same_as(at, at.goal.hypotheses[-1])


def _by_comparing_terms(at: Attempt) -> None:
    """Once G' is in its simplest form, it is most often the term itself at a real index."""
    goal = at.goal.conclusion
    simple = tidy(goal.args[1])
    at = at.rewrite(goal.args[1], simple, identity) if goal.op == "le" and simple.size < goal.size else at
    focused(relax(at))
