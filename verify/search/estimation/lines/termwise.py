"""Lines that are not linear in their sums, or whose sums are nested.

Jensen's inequality is a tangent, summed. For a line 0 <= G(S₁, …, Sₘ) the weights ∂G/∂Sⱼ, taken at the sums
themselves, do not depend on the index; what they leave of G is shared among the terms, evenly or by a known mass.
Cauchy and Schwarz's inequality is the discriminant of Σ (b − 2ta + t²c) >= 0, for three sums whose terms have a² = bc.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement, islice, product
from typing import cast

from symbolic.language.build import LINE as REALS
from symbolic.language.build import call, eq, forall, le, lt, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.lines.parameters import leaves
from verify.search.estimation.lines.ranges import Range, exchanges, range_of
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.lines.totals import constant, summed
from verify.search.estimation.terms import free_parts, is_measure
from verify.search.terms.rational import forget_value, tidy

MOST_TRIPLES = 2


def _totals(statement: Expr) -> list[Bind]:
    return [t for t in dict.fromkeys(leaves(statement)) if isinstance(t, Bind) and t.op == "sum" and range_of(t)]


def _slopes(conclusion: Expr) -> dict[Bind, Expr]:
    names = {s: Var(f"#{n}") for n, s in enumerate(_totals(conclusion))}
    gap = replace(slack(conclusion), dict(names.items()))
    return {s: tidy(replace(derivative(gap, x), {y: t for t, y in names.items()})) for s, x in names.items()}


def is_curved(conclusion: Expr) -> bool:
    """Does a sum stand in a function, or in a product with a sum or an extreme?"""
    for t in free_parts(conclusion):
        held = [any(map(range_of, free_parts(arg))) for arg in t.args]
        if (t.op == "mul" and all(held)) or (t.op in ("pow", "sqrt", "log", "exp") and _totals(le(0, t))):
            return True
        if t.op == "div" and held[1]:
            return True
    return False


def _over_one_range(at: Attempt, own: list[Bind]) -> tuple[Attempt, Range, dict[Bind, Bind]] | None:
    spans = {range_of(s) for s in own}
    if len(spans) != 1 or not (span := spans.pop()):
        return None
    known, moved = (
        Known(at, corollaries=False, passes=0),
        {s: s if s.args[0].args == span else span.sum_of(s) for s in own},
    )
    facts = (known.derive(sums.reindex, old, new, ZERO, 1) for old, new in moved.items() if old is not new)
    return known.establish(at, *(fact for each in facts for fact in each)), span, moved


def term_by_term(at: Attempt, by: Prover) -> None:
    """`by` proves the comparison of the typical terms."""
    conclusion, slopes = at.goal.conclusion, _slopes(at.goal.conclusion)
    if (aligned := _over_one_range(at, list(slopes))) is None:
        return
    at, span, moved = aligned
    rest, i = tidy(slack(conclusion) - total(w * s for s, w in slopes.items())), at.fresh("i", INT)
    weighted = [(moved[s], -w) for s, w in slopes.items()]
    masses = [h.args for h in at.goal.hypotheses if h.op == "eq" and h.args[0].op == "sum" and rest is not ZERO]
    shares = [
        ([*weighted, (cast(Bind, s), -rest / mass)], ZERO)
        for s, mass in masses
        if s.args[0].args == span and s.sort.is_real and "sum" not in mass.ops and mass is not ZERO
    ]
    for totals, each in (*shares[:1], (weighted, i * tidy(rest / span.length))):
        arguments = "eq" if conclusion.op == "eq" else "le", totals, Bind("sequence", (i,), (), each), by
        if at.tries(lambda goal: by_step(summed(goal, *arguments), 1), 0.7):  # noqa: B023
            return


def by_exchange(at: Attempt, by: Prover) -> None:
    def prove(old: Bind, new: Bind, goal: Attempt) -> None:
        term_by_term(goal.then(sums.exchange, old, new).rewrite(old, new), by)

    for term in free_parts(at.goal.conclusion):
        if any(at.tries(partial(prove, cast(Bind, term), other)) for other in exchanges(term)):
            return


def by_cauchy_schwarz(at: Attempt) -> None:
    known = Known(at, corollaries=False, passes=1)
    stated = _totals(at.goal.conclusion)
    own = [t for t in known.by_operation["sum"] if t.sort.is_real and range_of(t) in map(range_of, stated)]
    if aligned := _over_one_range(at, cast(list[Bind], own)):
        at, span, moved = aligned
        triples = list(islice(_triples(known, [*moved.values(), span.sum_of(constant(stated[0], ONE))]), MOST_TRIPLES))
        for A, B, C in triples:
            at = at.have(le(A**2, B * C), partial(_by_discriminant, A, B, C))
        if triples:
            by_step(at, 1)


def _triples(known: Known, totals: list[Bind]) -> Iterator[tuple[Bind, Bind, Bind]]:
    i, key = known.at.fresh("i", INT), known.terms.key
    for A, (B, C) in product(totals, combinations_with_replacement(totals, 2)):
        if A not in (B, C) and key(square_of(body_at(A, i))) == key(body_at(B, i) * body_at(C, i)):
            yield A, B, C


def square_of(term: Expr) -> Expr:
    """With no root. That of an inner product is bounded by the norms."""
    match term:
        case App("mul" | "div" as op, (a, b)):
            return App(op, (square_of(a), square_of(b)))
        case App("abs", (u,)):
            return square_of(u)
        case App("sqrt", (u,)):
            return u
    return (
        call("norm", term.args[0]) ** 2 * call("norm", term.args[1]) ** 2
        if term.op == "dot" and is_measure(term)
        else term**2
    )


def _by_discriminant(A: Bind, B: Bind, C: Bind, at: Attempt) -> None:
    t = at.fresh("t")
    parabola = forall(t, REALS, le(2 * t * A, B + t**2 * C))

    def by_terms(goal: Attempt) -> None:
        goal = goal.then(logic.fix, t)
        by_step(summed(goal, "le", [(A, 2 * t), (B, -ONE), (C, -(t**2))], constant(A), by_step), 0)

    at = at.have(parabola, by_terms).have(le(0, C)).keep((parabola, le(0, C)).__contains__)
    names: dict[Expr, Var] = {}
    for x, name in dict(zip((A, B, C), "abc", strict=True)).items():
        names[x] = at.fresh(name)
        at = forget_value(at, x, names[x])
    (a, b, c), general = map(names.__getitem__, (A, B, C)), replace(parabola, dict(names.items()))
    curved, flat = at.apply(logic.cases, lt(0, c))
    level, sloped = flat.apply(logic.cases, eq(a, 0))
    curved.then(logic.instantiate, general, (a / c,)).without(general).solve()
    level.without(general).solve()
    sloped.then(logic.instantiate, general, ((b + 1) / (2 * a),)).without(general).solve()
