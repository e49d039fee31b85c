"""Witnesses against the limit of a run: members on which its terms stay as they are, or grow by a constant factor.

A reflection, a rotation and a step across a kink are such members. A few terms stand in for the limit while they are
sought, so the search is one at a fixed horizon. That all later terms do the same is then proved by induction.
"""

from collections.abc import Iterator
from dataclasses import replace as changed
from functools import partial

from symbolic.language.build import OO, all_of, any_of, eq, forall, interval, le, lt
from symbolic.language.runs import at as term_at
from symbolic.language.runs import components
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.claims.model import Proposition
from verify.kernel.rules import limits, logic
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.principle import induction
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import put_in
from verify.search.sequences.unfolding import unfold_terms
from verify.search.terms.constants import plain

_HUGE, _LONGEST_PERIOD = 10**4, 4


def limits_of_runs(statement: Expr) -> list[Bind]:
    found = (t for t in subterms(statement) if isinstance(t, Bind) and t.op == "limit" and t.sort.is_real)
    return [t for t in found if t.variables[0].sort == INT and t.args[1] is OO and "run" in t.body.ops]


def stand_ins(proposition: Proposition, stride: int) -> Iterator[Proposition]:
    """Claims at a fixed horizon, whose counterexamples may be those of a claim about one limit."""
    for limit in limits_of_runs(proposition.statement)[:1]:
        a, b, c = (body_at(limit, n) for n in (1, 1 + stride, 1 + 2 * stride))
        for value, assumed in (
            (a, (eq(a, body_at(limit, 2)), eq(a, b), eq(b, c))),
            (_HUGE * a, (lt(0, a), lt(a, b), eq(a * c, b**2))),
        ):
            statement = replace(proposition.statement, {limit: value})
            yield changed(proposition, statement=statement, assumptions=(*proposition.assumptions, *assumed))


def with_limits(at: Attempt) -> Attempt:
    """The goal with the value of each limit of a run in its place."""
    for limit in limits_of_runs(at.goal.conclusion):
        k, first = at.fresh("k", INT), plain(body_at(limit, 1))
        ratio = ONE if first is ZERO else plain(body_at(limit, 2) / first)
        if first.free or ratio.free:
            raise Stuck(at.goal)
        formula = eq(body_at(limit, k), first * ratio ** (k - 1) if ratio is not ONE else first)
        if orbit := _orbit(limit, k):
            known = induction(at, k, orbit, 1, step=partial(_at_each_state, k))
            known = known.have(forall(k, interval(1, OO), formula), partial(_at_each_state, k))
            known = known.without(known.goal.hypotheses[-2])
        else:
            known = induction(at, k, formula, 1)
        value, each = first if ratio is ONE else OO, known.goal.hypotheses[-1]
        *premises, rest = known.apply(limits.converges, limit, value)
        for premise in premises:
            _by_its_terms(introduced(premise), each)
        at = put_in(rest.without(each), limits.limit_is(limit, value))
    return at


def _orbit(limit: Bind, k: Var) -> Expr | None:
    """That the sequences are in one of a few states, if they are numbers and soon return to those of step 1."""
    runs = (node for node in subterms(limit.body) if isinstance(node, Bind) and node.op == "run")
    sequences = [x for run in runs for x in components(run)]
    if any(x.sort != REAL.sequences for x in sequences):
        return None
    states = [[plain(term_at(x, n)) for x in sequences] for n in range(1, _LONGEST_PERIOD + 2)]
    if states[0] not in states[1:]:
        return None
    cycle = states[: states.index(states[0], 1)]
    return any_of(*(all_of(*(eq(term_at(x, k), v) for x, v in zip(sequences, each, strict=True))) for each in cycle))


def _at_each_state(k: Var, at: Attempt) -> None:
    if at.goal.conclusion.op == "forall":
        at = at.then(logic.fix, k)
        at = at.then(logic.instantiate, [h for h in at.goal.hypotheses if h.op == "forall"][-1], (k,))
    at = unfold_terms(at.keep(lambda h: h.op != "forall"))
    states = next((h for h in at.goal.hypotheses if h.op == "or" and k in h.free), None)
    for case in at.apply(logic.either, states) if states else [at]:
        for h in [h for h in case.goal.hypotheses if h.op == "eq" and h.args[0].op == "at" and not h.args[1].free]:
            case = case.rewrite(h.args[0], h.args[1], within=(case.goal.conclusion,))
        case.solve()


def _by_its_terms(at: Attempt, each: Expr) -> None:
    """`each` gives the body of the limit in closed form."""
    near = at.goal.conclusion
    if not isinstance(near, Bind) or near.op != "near" or not isinstance(each, Bind):
        return at.solve()
    (k,) = near.variables
    term, formula = body_at(each, k).args
    late = le(1, k), replace(near.body, {term: formula})
    *premises, pointwise = at.apply(limits.nearby, late)
    for premise in premises:
        premise.without(each).solve()
    pointwise = pointwise.then(logic.fix, j := pointwise.fresh("j", INT))
    pointwise = introduced(pointwise).then(logic.instantiate, each, (j,)).without(each)
    term, formula = body_at(each, j).args
    return pointwise.rewrite(term, formula).solve()
