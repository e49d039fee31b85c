"""Goals about one instant. Once a derivative is taken, the solutions are just values, and the other engines go on."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from symbolic.language.build import OO, all_of, call, conjuncts, eq, le, lt, membership
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import REAL, VECTOR
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.motion import Motion
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.integrals import split_integral
from verify.search.continuous.powers import common_powers
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import abstractly, put_in
from verify.search.terms.rational import forget_value, same_as, tidy

SHORT_BOUND = 8


def laws(goal: Goal) -> list[Bind]:
    return [h for h in goal.hypotheses if isinstance(h, Bind) and h.op == "moves"]


def lifetime(goal: Goal) -> Expr:
    return next((law.args[0].args[1] for law in laws(goal)), OO)


def speeds(goal: Goal, s: Var) -> dict[Expr, Expr]:
    """The derivative of each solution's value at s."""
    return {(pair := body_at(law, s).args)[0]: pair[1] for law in laws(goal)}


def bounds_at(goal: Goal, s: Var) -> dict[Expr, Expr]:
    """For each derivative that no equation gives, its first bound."""
    stated = (body_at(h, s) for h in goal.hypotheses if isinstance(h, Bind) and _is_for_each_time(h))
    lines = conjuncts(all_of(*stated))
    pairs = [sides for line in lines if line.op in ("le", "lt") for sides in (line.args, line.args[::-1])]
    moving = speeds(goal, s)
    return {u: v for u, v in pairs[::-1] if u.op == "apply" and u in moving.values() and u not in moving}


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


def settle(subgoals: list[Attempt], *times: Expr, by: Prover | None = None) -> Attempt:
    """Close all but the last subgoal. `by` is for the one before that, which is likeliest to fail and goes first."""
    for side in subgoals[-2:-1]:
        by(side) if by else at_instants(side, *times, by=cancelling)
    for side in subgoals[:-2]:
        at_instants(side, *times)
    return subgoals[-1]


def at_instants(at: Attempt, *times: Expr, by: Prover = Attempt.solve) -> None:
    """Close the goal from what holds at these times."""
    at = introduced(at)
    conclusion, maps = at.goal.conclusion, solutions(at.goal)
    if at.goal.evident(conclusion) or not conclusion.ops.isdisjoint(("moves", "finite")):
        return _limit_alone(at).solve()
    if conclusion.op == "and":
        for part in at.apply(logic.split):
            at_instants(part, *times, by=by)
        return None
    if _is_about_numbers(conclusion) and conclusion.size < SHORT_BOUND and at.tries(_from_bounds, 0.3):
        return None
    times = tuple(dict.fromkeys((*times, *(t.args[1] for t in values_in([conclusion], maps)))))
    spent: list[Expr] = []
    for h in at.goal.hypotheses if any(x.sort.kind == "map" for x in conclusion.free) or maps else ():
        if isinstance(h, Bind) and _is_for_each_time(h):
            at = _with_instances(at, h, times)
            spent += [h] if h.free & maps or _is_only_of_time(h, at.goal) else []
    at = at.keep(lambda h: h.ops.isdisjoint(("moves", "finite")) and h not in spent and LIFETIME not in h.free)
    at = _with_squares(_as_values(at.keep(lambda h: "lyap" not in h.ops or "lyap" in conclusion.ops)))
    for power, parts in common_powers(at.goal.conclusion).items():
        if is_plain(at, lt(0, power.args[0])):
            at = at.rewrite(power, parts, _from_bounds)
    by(at)
    if not at.closed:
        raise Stuck(at.goal)
    return None


def _limit_alone(at: Attempt) -> Attempt:
    """The same limit of a formula comes up for convergence and for the value, among other hypotheses each time."""
    conclusion = at.goal.conclusion
    is_alone = "limit" in conclusion.ops and all(x.sort.is_real for x in conclusion.free)
    return at.keep(_is_about_numbers) if is_alone and not at.goal.evident(conclusion) else at


def _as_values(at: Attempt) -> Attempt:
    """With a variable for each value of a map, and for each integral and extremum in time."""
    for empty in subterms(*at.goal.statements):
        if isinstance(empty, Bind) and empty.op == "integral" and empty.args[0].args[0] is empty.args[0].args[1]:
            at = put_in(put_in(at.then(split_integral, empty, None), eq(empty, 0)), call("finite", empty))
    bound = frozenset[Var]().union(*(h.free for h in at.goal.hypotheses if h.op == "forall"))
    maps = frozenset(x for x in at.goal.free - bound if x.sort.kind == "map")
    for binder in [t for t in subterms(*at.goal.statements) if t.op in ("integral", "inf", "sup")][::-1]:
        if binder.sort.is_real and (binder.op == "integral" or binder.free & maps):
            at = forget_value(at, binder, at.fresh("J"))
    for value in values_in(at.goal.statements, maps):
        if value.sort != VECTOR and len(value.args) == 2 and value in subterms(*at.goal.statements):
            at = forget_value(at, value, at.fresh(_name_for(value), value.sort))
    return at


def _with_squares(at: Attempt) -> Attempt:
    """A bound on the length of a column serves a quadratic form once it is squared."""
    for h in at.goal.hypotheses if "sized" in at.goal.conclusion.ops else ():
        if h.op == "le" and h.args[0].op == "norm" and 1 in (h.args[0].args[0].sort.shape or ()) and h.args[1].size < 4:
            sign = le(0, h.args[0])
            at = at.have(le(h.args[0] ** 2, h.args[1] ** 2), partial(_from_the_length, premises=(h, sign))).without(h)
    return at


def _from_the_length(at: Attempt, premises: tuple[Expr, Expr]) -> None:
    abstractly(at.have(premises[1]), *premises, hiding=premises[0].args)


def cancelling(at: Attempt) -> None:
    """Put its bound less a gap for each bounded derivative, and all on one side. What was meant to cancel then does."""
    conclusion = at.goal.conclusion
    if conclusion.op == "le" and "lyap" in conclusion.ops:  # a Gramian pays exactly
        balance = eq(*conclusion.args)
        if at.tries(lambda goal: abstractly(goal.have(balance), balance, hiding=balance.args), 0.5):
            return None
    if conclusion.op not in ("le", "lt") or not all(x.sort.is_real for x in conclusion.free):
        return at.solve()
    for h in at.goal.hypotheses:
        for side, x in enumerate(h.args) if h.op in ("le", "lt") else ():
            if isinstance(x, Var) and x.name.startswith("d_") and x in at.goal.conclusion.free - h.args[1 - side].free:
                gap, z, bound = h.args[1] - h.args[0], at.fresh("gap"), h.args[1 - side]
                at = at.have(call(h.op, 0, gap), partial(same_as, premise=h)).then(logic.name, z, gap)
                is_gap = partial(same_as, premise=logic.equal(z, gap), factor=-1 if side else 1)
                at = at.rewrite(x, bound + z if side else bound - z, is_gap)
                at = at.keep(lambda other: z not in other.free or other.args[1:] == (z,))  # noqa: B023
                break
    small, large = at.goal.conclusion.args
    lemma, rest = at.apply(logic.have, call(conclusion.op, tidy(small - large), 0))
    lemma.solve()
    return same_as(rest, lemma.goal.conclusion)


def _is_about_numbers(statement: Expr) -> bool:
    return is_comparison(statement) and "integral" not in statement.ops and all(x.sort.is_real for x in statement.free)


def _from_bounds(at: Attempt) -> None:
    at.keep(_is_about_numbers).solve()


def _is_for_each_time(h: Bind) -> bool:
    return h.op == "forall" and h.variables[0].sort == REAL and h.args[0].op in INTERVALS and "apply" in h.ops


def _is_only_of_time(h: Bind, goal: Goal) -> bool:
    """Is it about an input, and not about a map that is also taken at a state?"""
    taken = values_in(goal.statements, frozenset(x for x in h.free if x.sort.kind == "map"))
    return not any("apply" in value.args[1].ops for value in taken)


def _with_instances(at: Attempt, h: Bind, times: Iterable[Expr]) -> Attempt:
    for time in times:
        if not at.goal.evident(body_at(h, time)) and is_plain(at, membership(time, h.args[0])):
            with suppress(Stuck):
                at = instance(at, h, time)
    return at


def instance(at: Attempt, h: Expr, time: Expr) -> Attempt:
    *premises, rest = at.apply(logic.instantiate, h, (time,))
    for premise in premises:
        _from_bounds(premise)
    return rest


def is_plain(at: Attempt, statement: Expr, *assumed: Expr) -> bool:
    """Does it follow quickly from the comparisons of numbers?"""
    goal = at.goal.assuming(*assumed)
    plain = [h for h in goal.hypotheses if all(x.sort.is_real for x in h.free) and "integral" not in h.ops]
    return Attempt(Goal.of(plain, statement), at.search).shows(statement)


def _name_for(value: Expr) -> str:
    head, time = value.args
    name = head.name if isinstance(head, Var) else "u"
    return "d_" * name.count("'") + name.rstrip("'") + (f"_{time!r}" if repr(time).isalnum() else "")


def instantly(*times: Expr) -> Prover:
    return lambda at: at_instants(at, *times)
