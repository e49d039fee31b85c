"""The value of a limit, from the expansion of its body; or that it has none, from two paths with different limits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import FALSE, MINUS_OO, OO, all_of, call, le, lt, negate
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.matrices import expanded
from verify.kernel.rules import limits, logic, matrices
from verify.search.asymptotics.asymptote import Oscillates
from verify.search.asymptotics.near import follow, paths, sides
from verify.search.asymptotics.partial_sums import as_series
from verify.search.asymptotics.squeezes import expansions
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import NeedsCases, binders_in, by_cases, put_in
from verify.search.signs.oracle import seems_true

_KINDS = ("finite", "rises", "falls")
Approach = tuple[Expr, Expr]
"""A path to the point, and the limit along it."""


def limit_to_show(at: Attempt) -> None:
    _settle(at, binders_in([at.goal.conclusion], "limit"))


def limit_assumed(at: Attempt) -> None:
    if "limit" not in at.goal.conclusion.ops and not seems_true(at, at.goal.conclusion):
        _settle(at, binders_in(at.goal.hypotheses, "limit"))


def _settle(at: Attempt, found: Iterator[Bind]) -> None:
    limit = next((limit for limit in found if limit.sort.is_real), None)
    if limit is None:
        return
    if expanded(limit) is not limit:
        at.then(matrices.entrywise).solve()
    elif not at.tries(by_cases(lambda at: evaluated(at, limit).solve()), 0.6 if limit.body.op == "sum" else 1):
        as_series(at, limit).solve()


def evaluated(at: Attempt, limit: Bind) -> Attempt:
    """The goal with the limit's value in its place, or with the knowledge that it has none."""
    y = at.fresh("y", limit.variables[0].sort)
    ways = sides(at, limit, y)
    if not ways:
        return _has_none(at, limit, partial(_is_isolated, limit=limit))
    with suppress(Oscillates):
        first, *others = (expansions(at, y).limit(body_at(limit, way)) for way in ways)
        if all(_order(at, first, other) == 0 for other in others):
            *premises, rest = at.apply(limits.converges, limit, first)
            for premise in premises:
                premise.keep(lambda h: "limit" not in h.ops).solve()
            return put_in(rest, limits.limit_is(limit, first))
    n = at.fresh("n", INT)
    found: list[Approach] = []
    for path in paths(at, limit, n):
        with suppress(Oscillates):
            new = path, expansions(at, n).limit(body_at(limit, path))
            for old in found:
                if order := _order(at, old[1], new[1]):
                    low, high = (old, new)[::order]
                    return _has_none(at, limit, partial(_is_torn, limit=limit, n=n, low=low, high=high))
            found.append(new)
    raise Stuck(at.goal)


def _order(at: Attempt, a: Expr, b: Expr) -> int:
    """1 if a < b, -1 if a > b, 0 if they seem equal."""
    if a is b:
        return 0
    if {a, b} & {OO, MINUS_OO}:
        return 1 if a is MINUS_OO or b is OO else -1
    if seems_true(at, all_of(le(a, b), le(b, a))):
        return 0
    for order, statement in ((1, lt(a, b)), (-1, lt(b, a))):
        decided = at.decides(statement)
        if decided is None:
            raise NeedsCases(at.goal, statement)
        if decided:
            return order
    return 0


def _has_none(at: Attempt, limit: Bind, refute: Callable[[Attempt, Expr], None]) -> Attempt:
    """`refute` draws a contradiction from the definition of one kind of limit."""
    kinds = [call(op, limit) for op in _KINDS]
    for kind in kinds:
        denial, at = at.apply(logic.have, negate(kind))
        refute(
            denial.keep(lambda h: "limit" not in h.ops).then(logic.suppose, FALSE).then(limits.approaches, kind), kind
        )
    return put_in(at, all_of(*map(negate, kinds)))


def _is_isolated(at: Attempt, kind: Expr, limit: Bind) -> None:
    def leaves_domain(at: Attempt) -> None:
        at.close(limits.from_each_side, at.fresh("y"))

    at.have(limits.near(limit, FALSE), by=leaves_domain).close(logic.assumption)


def _is_torn(at: Attempt, kind: Expr, limit: Bind, n: Var, low: Approach, high: Approach) -> None:
    definition = at.goal.hypotheses[-1]

    def fails(at: Attempt, margin: Expr, path: Expr) -> None:
        at = at.then(logic.instantiate, definition, (margin,))
        denial, at = at.apply(logic.have, negate(at.goal.hypotheses[-1]))
        denial = denial.keep(lambda h: "near" not in h.ops and h is not kind)
        if kind.op == "finite":
            denial = denial.then(logic.name, denial.fresh("L"), limit).keep(lambda h: "limit" not in h.ops)
        follow(denial, n, path)
        at.close(logic.assumption)

    if kind.op != "finite":
        path, value = low if kind.op == "rises" else high
        fails(at, call("abs", value) + 1 if value.sort.is_real else ONE, path)
    elif low[1] is MINUS_OO or high[1] is OO:
        fails(at, ONE, high[0] if high[1] is OO else low[0])
    else:
        for case, (path, _) in zip(at.apply(logic.cases, le(limit, (low[1] + high[1]) / 2)), (high, low), strict=True):
            fails(case, (high[1] - low[1]) / 4, path)
