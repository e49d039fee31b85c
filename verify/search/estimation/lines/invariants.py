"""A bound that follows from a recursion, but is too weak to be its own induction hypothesis.

A hypothesis V(k + 1) <= q·V(k) + c, less some terms, suggests that V(n) <= qⁿ·V(0) + c/(1 − q), or that V(n) is below
the claimed bound. One that implies the conclusion is proved by unrolling.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from symbolic.language.build import le, total
from symbolic.language.sorts import INT
from symbolic.language.tree import ONE, App, Bind, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact
from verify.search.estimation.lines.step import by_nearest_facts, by_step
from verify.search.estimation.lines.telescopes import linear_parts
from verify.search.estimation.lines.unrolling import by_induction_on, counters
from verify.search.estimation.terms import addends, free_parts, is_call, with_index
from verify.search.terms.linear import affine, is_power, shifted
from verify.search.terms.rational import tidy

MOST_INVARIANTS = 8


class Recursion(NamedTuple):
    """`potential` is V at the step k, and `error` the part of the right side that holds no unknown."""

    statement: Expr
    potential: Expr
    error: Expr


def recursions(at: Attempt, k: Var, first: Expr, *bounds: Expr) -> tuple[Known, list[Recursion]]:
    """The hypotheses about every step, at a new step k."""
    known = Known(at.aside(at.goal.conclusion, le(first, k), *bounds), passes=1, stated=True)
    for h in at.goal.hypotheses:
        if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == INT:
            known.add(known.derive(logic.instantiate, h, (k,), parent=Fact(h)))
    known.widen()
    stated = (fact.statement for fact in (*known.comparisons, *known.ends_of_chains()))
    found = (r for s in stated if s.op in ("le", "lt", "eq") for r in _read(s, k))
    return known, [r for r in found if _recurs(known, r, k)]


def _recurs(known: Known, recursion: Recursion, k: Var) -> bool:
    """Does the statement hold the terms of the potential at the step before too?"""
    stated = linear_parts(known.terms, slack(recursion.statement), k)
    steps = (linear_parts(known.terms, shifted(recursion.potential, k, n), k).keys() for n in (-1, 0, 1))
    return sum(bool(own) and own <= stated.keys() for own in steps) > 1


def _read(statement: Expr, k: Var) -> Iterator[Recursion]:
    small, large = (list(_addends(side, k)) for side in statement.args)
    offsets = {term: _latest(term, k) for term in (*small, *large)}
    if len(steps := {n for n in offsets.values() if n is not None}) > 1:
        own = [t for t in small if offsets[t] in (max(steps), None)]
        moved = [-t for t in large if offsets[t] == max(steps)]
        error = total(t for t in large if k not in t.free and not any(map(is_call, free_parts(t))))
        for terms in dict.fromkeys(((*own, *moved), tuple(own))):
            if any(k in t.free for t in terms):
                yield Recursion(statement, with_index(total(terms), k, k - max(steps)), error)


def _addends(whole: Expr, k: Var) -> Iterator[Expr]:
    """A factor is multiplied in if its sum holds terms of several steps."""
    for term in addends(whole):
        places = range({"mul": 2, "div": 1, "neg": 1}.get(term.op, 0))
        sums = ((place, list(_addends(term.args[place], k))) for place in places)
        match [(place, parts) for place, parts in sums if len({_latest(t, k) for t in parts} - {None}) > 1]:
            case [(place, parts), *_]:
                yield from (App(term.op, (*term.args[:place], t, *term.args[place + 1 :])) for t in parts)
            case _:
                yield term


def _latest(term: Expr, k: Var) -> int | None:
    indices = (affine(t.args[1]) for t in free_parts(term) if t.op == "at")
    return max((index.offset for index in indices if index.direction == ((k, 1),)), default=None)


def by_stronger_bound(at: Attempt) -> None:
    conclusion, k = at.goal.conclusion, at.fresh("k", INT)
    for n, low in list(counters(at))[: conclusion.op in ("le", "lt")]:
        starts = (t.args[1] for t in free_parts(conclusion) if t.op == "at" and t.args[1].rational is not None)
        first = min(starts, key=lambda start: affine(start).offset, default=low)
        known, found = recursions(at, k, first, le(k + 1, n))
        bounds = (bound for r in found for bound in _bounds(known, r, k, n, first))
        for bound in [b for b in dict.fromkeys(bounds) if b is not conclusion][:MOST_INVARIANTS]:
            if at.aside(conclusion, bound).tries(by_nearest_facts, 0.2):
                unrolled = partial(by_induction_on, n=n, first=first)
                if at.tries(lambda goal: by_step(goal.have(bound, unrolled), 0), 0.5):  # noqa: B023
                    return


def _bounds(known: Known, recursion: Recursion, k: Var, n: Var, first: Expr) -> Iterator[Expr]:
    (small, large), c = known.at.goal.conclusion.args, recursion.error
    V, start = (with_index(recursion.potential, k, index) for index in (n, first))
    factors = dict.fromkeys(t.args[0] for t in free_parts(large) if is_power(t) and n in t.args[1].free)
    yield from (le(V, q ** affine(n - first).term * start + (c / (1 - q) if c.rational != 0 else 0)) for q in factors)
    yield from [] if factors else [le(V, start + c * (n - first))]
    own, claimed = (linear_parts(known.terms, term, n) for term in (V, small))
    yield le(next((tidy(claimed[key][0] / own[key][0]) for key in own if key in claimed), ONE) * V, large)
