"""Derivatives along a solution, and what they say of its course. A solution may blow up, and need not be unique.

A function of time is a term in a new real variable s. `known` lists what the chain rule may use (see `kernel.motion`).
"""

from symbolic.language import overloads
from symbolic.language.build import OO, TRUE, all_of, call, eq, interval, le, lt, membership, negate
from symbolic.language.operations.continuous import is_state
from symbolic.language.sizes import is_sized
from symbolic.language.traversal import body_at, fresh, replace, substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel import derivatives
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.motion import Motion, with_brackets
from verify.kernel.rules.limits import limit_is


def motion_in(goal: Goal, s: Var, known: tuple[Expr, ...], end: Expr, *still: Expr) -> Motion:
    goal.must_lack(s)
    require(all(s.name != x.name for each in (*known, end, *still) for x in each.free), "the time is not new")
    return Motion(s, known, end)


@rule
def solves(goal: Goal, s: Var, known: tuple[Expr, ...]) -> Subgoals:
    """The definition of `moves`, with the derivative that the chain rule gives."""
    moves = goal.conclusion
    require(isinstance(moves, Bind) and moves.op == "moves", "the conclusion does not give a derivative")
    assert isinstance(moves, Bind)
    (where,), (u, v) = moves.args, body_at(moves, s).args
    motion, inside = motion_in(goal, s, known, where.args[1]), goal.assuming(membership(s, where))
    from_the_start = goal.assuming(membership(s, with_brackets(where, "[)")))
    return (
        *goal.needs(motion.premises),
        *(from_the_start.needs(motion.continuous(u)) if where.op[0] == "(" else ()),
        *inside.needs(motion.smooth(u), eq(motion.rate(u), v)),
    )


@rule
def chain_rule(goal: Goal, s: Var, term: Bind, end: Expr, known: tuple[Expr, ...]) -> Subgoals:
    """Where its parts are differentiable, a `diff` exists, and the chain rule gives its value."""
    require(term.op == "diff" and term.sort.is_real, "the term is not the derivative of a real function")
    motion, f, now = motion_in(goal, s, known, end, term), body_at(term, s), {s: term.args[0]}
    gained = goal.assuming(call("finite", term), eq(term, substitute(motion.rate(f), now)))
    return *goal.needs(motion.premises, substitute(motion.smooth(f), now)), gained


@rule
def persists(goal: Goal, s: Var, state: Expr, K: Expr | None, a: Expr, b: Expr, known: tuple[Expr, ...]) -> Subgoals:
    """A comparison u <= v, u < v or u == v of continuous functions that holds at a holds at b >= a, if D = u − v has

        D' <= K·D  where D > 0, for <=;  where D < 0, for <;
        D' == K·D  throughout, for ==, where D may be a vector and K a matrix;
        D' < 0     where D = 0, if there is no K.

    K is continuous on [a, b], and so bounded: Grönwall's inequality then applies after the last zero of D, or before
    the first. The last two subgoals are the condition on D', and the goal with what has been gained.
    Reference: Hartman, Ordinary Differential Equations, chapter III, sections 1 and 4.
    """
    require(state.op in ("le", "lt", "eq") and a.sort.is_real and b.sort.is_real, "this is not a comparison in time")
    (u, v), motion = state.args, motion_in(goal, s, known, b, a)
    D = call("sub", u, v)
    require(is_state(D.sort) and (K is None or is_state(K.sort)), "the two sides or their rate are not real")
    require(not D.sort.is_matrix or is_sized(D), "the two sides have no common size")
    if K is None:
        require(state.op != "eq", "an equation has no inside to point to")
        where = goal.assuming(membership(s, interval(a, b, "[)" if state.op == "le" else "(]")), eq(u, v))
        change = lt(motion.rate(D), 0)
    else:
        growth = overloads.binary("mul", K, D)
        require(not growth.sort.is_matrix or is_sized(growth), "the rate does not fit the two sides")
        side = {"le": negate(state), "lt": state, "eq": all_of()}[state.op]
        where = goal.assuming(lt(a, s), lt(s, b), side)
        change = (eq if state.op == "eq" else le)(motion.rate(D), growth)
    return (
        *goal.needs(motion.premises, le(a, b), substitute(state, {s: a})),
        *goal.assuming(le(a, s), le(s, b)).needs(motion.continuous(D), motion.continuous(K or a)),
        *where.needs(motion.smooth(D)),
        where.assuming(motion.smooth(D)).showing(change),
        goal.assuming(substitute(state, {s: b})),
    )


@rule
def fades(
    goal: Goal,
    s: Var,
    V: Expr,
    limit: Bind,
    h: Expr,
    bounds: tuple[tuple[Expr, Expr], ...],
    a: Expr,
    known: tuple[Expr, ...],
) -> Subgoals:
    """If V >= 0, g >= 0 and V' + g <= 0 after the time a, and g' is bounded above where g <= 1, its limit is 0.

    For g is integrable, and each time that it reaches ε it has been above ε/2 for a fixed while. The bound on g' is h,
    a continuous function of some terms u, each with u² <= B for its pair (u, B) of `bounds`.
    Reference: Barbalat's lemma; Khalil, Nonlinear Systems, third edition, Lemma 8.2.
    """
    require(limit.op == "limit" and limit.args[1] is OO, "this is not a limit at oo")
    low, high = limit.args[0].args
    require(low is not OO and high is OO, "the range of the limit does not reach oo")
    g = body_at(limit, s)
    require(all(x.sort.is_real for x in (V, g, h, a, *(x for pair in bounds for x in pair))), "a term is not real")
    motion, names = motion_in(goal, s, known, OO, a, limit, *(B for _, B in bounds)), dict[Expr, Var]()
    for u, _ in bounds:
        names[u] = fresh("u", (s, *h.free, *names.values()))
    outer = replace(h, {**names})
    is_bounded = s not in outer.free and all(derivatives.continuous(outer, x) is TRUE for x in names.values())
    require(is_bounded, "the bound on the derivative is not a continuous function of the bounded terms")
    later = goal.assuming(lt(a, s))
    moving = later.assuming(motion.smooth(V), motion.smooth(g))
    return (
        *goal.needs(motion.premises),
        *later.needs(motion.smooth(V), motion.smooth(g), le(0, V), le(0, g)),
        *moving.assuming(le(g, 1)).needs(le(motion.rate(g), h), *(le(u**2, B) for u, B in bounds)),
        moving.showing(le(motion.rate(V) + g, 0)),
        goal.assuming(limit_is(limit, ZERO)),
    )
