"""What looks at a solution over a whole stretch of time: limits, integrals to oo, and least values.

A limit comes from Barbalat's lemma: a storage V >= 0 pays for some g >= 0 that cannot rise fast, so g tends to 0; and g
is at least a power of the distance to the limit. Or it comes from the solution's formula.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from symbolic.language.build import OO, all_of, call, eq, le, lt, total
from symbolic.language.sizes import dimensions
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.matrices import expanded
from verify.kernel.rules import extrema, flows, limits, logic, words
from verify.kernel.rules.integrals import finite
from verify.search.asymptotics.limits import evaluated
from verify.search.continuous import energies, formulas, polynomials
from verify.search.continuous.antiderivatives import antiderivatives
from verify.search.continuous.courses import Course, descending, for_all_time
from verify.search.continuous.dissipation import storages, with_convergence
from verify.search.continuous.instants import (
    at_instants,
    bounds_at,
    instantly,
    known_for,
    new_time,
    rate,
    settle,
    solutions,
    speeds,
)
from verify.search.continuous.potentials import with_invariants, with_signs
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import abstractly, binders_in, put_in
from verify.search.terms.linear import by_monomial, combination
from verify.search.terms.rational import as_linear, coefficients, forget_value, ordered_ring, tidy


def by_the_long_run(at: Attempt) -> None:
    conclusion, maps = at.goal.conclusion, solutions(at.goal)
    for binder in binders_in([conclusion], "limit", "integral", "inf"):
        if binder.free.isdisjoint(maps) or not binder.sort.is_real or at.goal.evident(finite(binder)):
            continue
        if binder.op == "limit" and binder.args[1] is OO:
            return _by_the_limit(at, binder)
        if binder.op == "integral" and binder.args[0].args[1] is OO:
            return put_in(with_convergence(at, binder), finite(binder), forget=False).solve()
        if binder.op == "inf" and any(t.op in ("le", "lt") and t.args[0] is binder for t in subterms(conclusion)):
            return _by_the_mean(at, binder)
    return None


def _by_the_mean(at: Attempt, least: Bind) -> None:
    """The least value is at most the mean, which a storage bounds."""
    s, (a, b) = new_time(at), least.args[0].args
    at = settle(at.apply(extrema.bounded, least, ZERO), by=instantly()).then(extrema.extreme, least)
    claim = next(t for t in subterms(at.goal.conclusion) if t.op in ("le", "lt") and t.args[0] is least)
    for V, k in storages(at, s, body_at(least, s)):
        course = Course(s, claim, a, b, solutions(at.goal), {})
        with suppress(Stuck), at.search.limited(at.search.portion(0.5)):
            at = at.have(claim, partial(descending, course=course, V=V + k * least * s))
            return put_in(put_in(at, claim, forget=False), finite(least), forget=False).solve()
    return None


@dataclass(frozen=True)
class _Decay:
    """V' + g <= 0, and κ·|f − L|^power <= g. Where g <= 1, g' <= h, and `bounds` bounds the squares of h's terms."""

    V: Expr
    g: Expr
    kappa: Expr = ONE
    power: int = 1
    h: Expr = ZERO
    bounds: tuple[tuple[Expr, Expr], ...] = ()


def _by_the_limit(at: Attempt, limit: Bind) -> None:
    s = new_time(at)
    f, claimed = body_at(limit, s), [t for t in subterms(at.goal.conclusion) if t.op == "eq" and limit in t.args]
    values = [side for t in claimed for side in t.args if "limit" not in side.ops and side.sort.is_real]
    at = with_invariants(at, s)
    for strengthen in (lambda same: same, partial(with_signs, s=s)):
        richer = strengthen(at)
        for L, decay in _decays(richer, s, f, values[0] if values else None):
            with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.7)):
                return put_in(_tending(richer, s, limit, L, decay), limits.limit_is(limit, L)).solve()
    for solved in formulas.with_formulas(at, s):
        evaluated(solved, limit).solve()
    return None


def _tending(at: Attempt, s: Var, limit: Bind, L: Expr, decay: _Decay) -> Attempt:
    gap, g = body_at(limit, s) - L, decay.g
    below = le(
        decay.kappa * (call("abs", gap) if decay.power == 1 and not _is_size(at, gap, s) else gap) ** decay.power, g
    )
    at = at.have(lt(0, decay.kappa), instantly())
    at = for_all_time(at, s, all_of(below, *([le(0, gap)] if _is_size(at, gap, s) else [])), _without_stability)
    lemma, known = at.goal.hypotheses[-1], known_for(at.goal, decay.V, g)
    fading = Bind("limit", (s,), limit.args, g)
    at = settle(at.apply(flows.fades, s, decay.V, fading, decay.h, decay.bounds, ZERO, known), s)
    at = put_in(at.then(limits.approaches, finite(fading)), eq(fading, 0))
    definition = next(h for h in at.goal.hypotheses[::-1] if h.op == "forall" and "near" in h.ops)
    *premises, rest = at.apply(limits.converges, limit, L)
    for premise in premises:
        if premise.goal.conclusion.op != "forall":
            premise.keep(lambda h: False).solve()
            continue
        close = introduced(premise)
        (epsilon,) = close.goal.free - premise.goal.free
        close = close.keep((definition, lemma, lt(0, epsilon), lt(0, decay.kappa)).__contains__)
        close = _instance(close, definition, decay.kappa * epsilon**decay.power, decay.kappa)
        x = close.goal.conclusion.variables[0]  # type: ignore[attr-defined]
        small = body_at(close.goal.hypotheses[-1], x)  # type: ignore[arg-type]
        near_g, positive, pointwise = close.apply(limits.nearby, (small, lt(0, x)))
        near_g.solve()
        positive.keep(lambda h: False).solve()
        pointwise = introduced(pointwise)
        (now,) = pointwise.goal.free - close.goal.free
        pointwise = pointwise.then(logic.instantiate, lemma, (now,))
        plain = [h for h in pointwise.goal.hypotheses if h.ops.isdisjoint(("forall", "near"))]
        hidden = [] if g in subterms(below.args[0]) else [substitute(g, {s: now})]
        abstractly(pointwise, *plain, hiding=(*hidden, body_at(limit, now), L, decay.kappa))
    return rest


def _without_stability(at: Attempt) -> None:
    """A quadratic form is bounded by the norm of its matrix, whatever equation that solves."""
    at = at.keep(lambda h: h.ops.isdisjoint(("hurwitz", "kron", "lyap")))
    for W in [t for t in subterms(at.goal.conclusion) if t.op == "lyap"]:
        at = at.rewrite(W, call("sized", W, dimensions(W).rows, dimensions(W).columns), _same_size)
        at = forget_value(at, W, at.fresh("W", W.sort))
    match at.goal.conclusion:
        case App("le", (App("mul", (App("div", (_, c)), size)), g)) if "sized" in c.ops:
            cleared = le(size, c * g)
            at = at.have(cleared, instantly()).have(lt(0, c), instantly())
            abstractly(at, cleared, lt(0, c), hiding=(size, c, g))
        case _:
            at_instants(at)


def _same_size(at: Attempt) -> None:
    at.then(words.fit_sizes).close(words.multiply_out, (), 0, ())


def _instance(at: Attempt, definition: Expr, delta: Expr, kappa: Expr) -> Attempt:
    *premises, rest = at.apply(logic.instantiate, definition, (delta,))
    for premise in premises:
        abstractly(premise, *(h for h in premise.goal.hypotheses if h.op == "lt"), hiding=[kappa])
    return rest


def _is_size(at: Attempt, gap: Expr, s: Var) -> bool:
    return "lyap" not in gap.ops and at.aside(le(0, gap), le(0, s)).tries(instantly(s), 0.05)


def _decays(at: Attempt, s: Var, f: Expr, L: Expr | None) -> Iterator[tuple[Expr, _Decay]]:
    moving = speeds(at.goal, s)
    if all(u.sort == VECTOR for u in moving):
        yield from ((L or ZERO, decay) for decay in _of_vectors(at, s, f - (L or ZERO)))
    elif states := polynomials.numbers(at, s):
        yield from _of_polynomials(at, s, expanded(f), L, states)
    elif len(moving) == 1:
        ((u, v),) = moving.items()
        if u.sort.is_real:
            yield from ((L or ZERO, decay) for decay in _of_one_number(at, s, u, v, f, L or ZERO))
        else:
            yield from ((ZERO, decay) for decay in _of_a_stable_matrix(at, s, u, v, f))


def _of_vectors(at: Attempt, s: Var, gap: Expr) -> Iterator[_Decay]:
    """The distance to a minimiser or a zero pays for the gap in the values, and for its own square at the modulus."""
    moduli = [h.args[1].args[0] for h in at.goal.hypotheses if h.op == "member" and "strongly" in h.args[1].op]
    moduli += [h.args[1].args[0] for h in at.goal.hypotheses if h.op == "member" and "quadratic" in h.args[1].op]
    power = 2 if gap.op == "norm" else 1
    for m in moduli[:1] if "value" not in gap.ops else ():
        yield _Decay(gap**power / (2 * m), gap**power, ONE, power)
    for V, k in energies.dissipating(at, s, gap) if "value" in gap.ops else ():
        yield _Decay(V / k, gap)


def _of_a_stable_matrix(at: Attempt, s: Var, x: Expr, v: Expr, f: Expr) -> Iterator[_Decay]:
    A = energies.coefficient(v, x)
    if A.sort.is_matrix:
        g, P = call("norm", x) ** 2, call("lyap", call("transpose", A), call("eye", dimensions(A).rows))
        W = f.args[1].args[0] if f.op == "dot" and f.args[1].op == "matmul" and f.args[0] is x else None
        kappa = ONE if W is None else 1 / (1 + call("norm", W))
        yield _Decay(
            call("dot", x, call("matmul", P, x)), g, kappa, 1 + (f.op == "norm"), 2 * call("norm", A) * g, ((g, ONE),)
        )


def _of_one_number(at: Attempt, s: Var, u: Expr, v: Expr, f: Expr, L: Expr) -> Iterator[_Decay]:
    """For u' = F(u), the storage of g is −∫g/F."""
    y, rest = at.fresh("y"), L if f is u else ZERO
    F = replace(replace(v, bounds_at(at.goal, s)), {u: y})
    for power in (2, 4) if s not in F.free else ():
        g = (u - rest) ** power
        for V in antiderivatives(Attempt(at.goal.assuming(lt(0, y)), at.search), tidy(-((y - rest) ** power) / F), y):
            h, V = rate(at.goal, g, s), substitute(V - substitute(V, {y: rest}), {y: u})
            yield _Decay(
                V, g, ONE, power if f is u or f.op == "abs" else max(1, power // 2), h, ((u, 2 + 2 * rest**2),)
            )


def _of_polynomials(
    at: Attempt, s: Var, f: Expr, L: Expr | None, states: Mapping[Expr, Expr]
) -> Iterator[tuple[Expr, _Decay]]:
    centre = _equilibrium(states)
    L = tidy(replace(f, centre)) if L is None else L
    if len(states) == 1 and not any(as_linear(v, u) for u, v in states.items()):
        yield from ((L, decay) for decay in _of_one_number(at, s, *next(iter(states.items())), f, L))
    bounds = tuple((x, 2 + 2 * c**2) for x, c in centre.items())
    square = total((x - c) ** 2 for x, c in centre.items())
    inner = f.args[0] if f.op in ("sqrt", "abs") else f
    ring = ordered_ring([shifted := tidy(replace(inner - L, {x: x + c for x, c in centre.items()}))])
    weights = list(by_monomial(ring, ring.quotient(shifted)[0], states.__contains__).values())
    size = total(ring.expression(c) ** 2 for c in weights) / ring.expression(ring.quotient(shifted)[1]) ** 2
    is_quadratic = f.op != "sqrt" and all(len(coefficients(shifted, x)) != 2 for x in states)
    for g, power in ((square, 1), (square**2, 2)):
        for V in polynomials.storages(at, s, g, centre):
            kappa = tidy(1 / (1 + size) ** power)
            yield L, _Decay(V, g, kappa, power * (1 if is_quadratic else 2), expanded(rate(at.goal, g, s)), bounds)


def _equilibrium(states: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
    """That of a linear system, or else the origin."""
    origin, marks = dict.fromkeys(states, ZERO), [Var(f"#{i}") for i in range(len(states))]
    field = total(mark * v for mark, v in zip(marks, states.values(), strict=True))
    constant = tidy(replace(field, origin))
    columns = [tidy(replace(field, origin | {x: ONE}) - constant) for x in states]
    return dict(zip(states, combination(-constant, columns, marks.__contains__) or origin.values(), strict=True))
