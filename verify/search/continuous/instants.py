"""Goals about one instant. Once a derivative is taken, the solutions are just values, and the other engines go on."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from symbolic.language.build import OO, membership
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import REAL, VECTOR
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.motion import Motion
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.connectives import introduced
from verify.search.terms.rational import forget_value


def laws(goal: Goal) -> list[Bind]:
    return [h for h in goal.hypotheses if isinstance(h, Bind) and h.op == "moves"]


def speeds(goal: Goal, s: Var) -> dict[Expr, Expr]:
    """The derivative of each solution's value at s."""
    return {(pair := body_at(law, s).args)[0]: pair[1] for law in laws(goal)}


def solutions(goal: Goal) -> frozenset[Var]:
    """The maps that move, and those that are their derivatives."""
    names = {x.name for law in laws(goal) for x in law.body.args[0].free if x.sort.kind == "map"}
    return frozenset(x for x in goal.free if x.sort.kind == "map" and (x.name in names or x.name[:-1] in names))


def values_in(exprs: Iterable[Expr], maps: frozenset[Var], under_binders: bool = False) -> list[Expr]:
    return [t for t in subterms(*exprs, under_binders=under_binders) if t.op == "apply" and t.args[0] in maps]


def known_for(goal: Goal, *terms: Expr) -> tuple[Expr, ...]:
    """The hypotheses that the chain rule may need for these terms."""
    free = frozenset[Var]().union(*(term.free for term in terms))
    members = (h for h in goal.hypotheses if h.op == "member" and h.args[0].free & free)
    moving = (law for law in laws(goal) if any(x.sort.kind == "map" for x in law.body.args[0].free & free))
    return (*moving, *members)


def rate(goal: Goal, f: Expr, s: Var, end: Expr = OO) -> Expr:
    return Motion(s, known_for(goal, f), end).rate(f)


def new_time(at: Attempt) -> Var:
    return at.fresh("s")


def settle(subgoals: list[Attempt], *times: Expr, by: Prover = Attempt.solve) -> Attempt:
    """Close all but the last subgoal. The one before that is the likeliest to fail, so it goes first."""
    for side in (*subgoals[-2:-1], *subgoals[:-2]):
        at_instants(side, *times, by=by)
    return subgoals[-1]


def at_instants(at: Attempt, *times: Expr, by: Prover = Attempt.solve) -> None:
    """Close the goal from what holds at these times."""
    at = introduced(at)
    conclusion, maps = at.goal.conclusion, solutions(at.goal)
    if at.goal.evident(conclusion) or not conclusion.ops.isdisjoint(("moves", "finite")):
        return at.solve()
    if conclusion.op == "and":
        for part in at.apply(logic.split):
            at_instants(part, *times, by=by)
        return None
    is_bound = is_comparison(conclusion) and all(x.sort.is_real for x in conclusion.free) and conclusion.size < 8
    if is_bound and at.tries(_from_bounds, 0.3):
        return None
    times = tuple(dict.fromkeys((*times, *(t.args[1] for t in values_in([conclusion], maps)))))
    spent: list[Expr] = []
    for h in at.goal.hypotheses if any(x.sort.kind == "map" for x in conclusion.free) or maps else ():
        if _is_for_each_time(h) and isinstance(h, Bind):
            at = _with_instances(at, h, times)
            spent += [h] if h.free & maps or _is_only_of_time(h, at.goal) else []
    at = at.keep(lambda h: h.op not in ("moves", "finite") and h not in spent and LIFETIME not in h.free)
    bound = frozenset[Var]().union(*(h.free for h in at.goal.hypotheses if h.op == "forall"))
    for value in values_in(at.goal.statements, frozenset(x for x in at.goal.free - bound if x.sort.kind == "map")):
        if value.sort != VECTOR and len(value.args) == 2 and value in subterms(*at.goal.statements):
            at = forget_value(at, value, at.fresh(_name_for(value), value.sort))
    for integral in [t for t in subterms(*at.goal.statements) if t.op == "integral" and t.sort.is_real][::-1]:
        at = forget_value(at, integral, at.fresh("J"))
    by(at)
    if not at.closed:
        raise Stuck(at.goal)
    return None


def _from_bounds(at: Attempt) -> None:
    at.keep(lambda h: is_comparison(h) and all(x.sort.is_real for x in h.free) and "integral" not in h.ops).solve()


def _is_for_each_time(h: Expr) -> bool:
    is_over_time = isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == REAL
    return is_over_time and h.args[0].op in INTERVALS and "apply" in h.ops


def _is_only_of_time(h: Bind, goal: Goal) -> bool:
    """Is it about an input, and not about a map that is also taken at a state?"""
    taken = values_in(goal.statements, frozenset(x for x in h.free if x.sort.kind == "map"))
    return not any("apply" in value.args[1].ops for value in taken)


def _with_instances(at: Attempt, h: Bind, times: Iterable[Expr]) -> Attempt:
    for time in times:
        inside = membership(time, h.args[0])
        if not at.goal.evident(body_at(h, time)) and is_plain(at, inside):
            with suppress(Stuck):
                *premises, rest = at.apply(logic.instantiate, h, (time,))
                for premise in premises:
                    _from_bounds(premise)
                at = rest
    return at


def is_plain(at: Attempt, statement: Expr, *assumed: Expr) -> bool:
    """Does it follow quickly from the comparisons of numbers?"""
    goal = at.goal.assuming(*assumed)
    plain = [h for h in goal.hypotheses if all(x.sort.is_real for x in h.free) and "integral" not in h.ops]
    return Attempt(Goal.of(plain, statement), at.search).shows(statement)


def _name_for(value: Expr) -> str:
    head, time = value.args
    name = head.name if isinstance(head, Var) else "u"
    return "d" * name.count("'") + name.rstrip("'") + (f"_{time!r}" if repr(time).isalnum() else "")


def instantly(*times: Expr) -> Prover:
    return partial(_instantly, times=times)


def _instantly(at: Attempt, times: tuple[Expr, ...]) -> None:
    at_instants(at, *times)
