"""Statements that an induction often needs beside its goal. Most are false, and sampling weeds those out."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from symbolic.language.build import conjuncts, le, lt
from symbolic.language.runs import recurrence_of
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.sequences.reduction import is_state, outermost
from verify.search.sequences.unfolding import is_term
from verify.search.terms.linear import combination, shifted
from verify.search.terms.rational import tidy, vanishes
from verify.search.terms.roots import plain_roots, turning_points

MOST_LEVELS = 8


def signs(state: Sequence[Expr]) -> list[Expr]:
    return [s for x in state for s in (lt(0, x), le(0, x), lt(x, 0), le(x, 0))]


def bounds(at: Attempt, k: Var, state: Sequence[Expr], successors: Sequence[Expr]) -> list[Expr]:
    """Each term against constants, against the other terms, and against its successor."""
    pairs: list[tuple[Expr, Expr]] = []
    for x, successor in zip(state, successors, strict=True):
        levels = dict.fromkeys(
            level for level in _levels(at, x, successor) if k not in level.free and level is not ZERO
        )
        pairs += [
            (x, level) for level in sorted(levels, key=lambda level: level.size)[:MOST_LEVELS] if level.sort.is_real
        ]
    pairs += [*combinations(state, 2), *((x, shifted(x, k, 1)) for x in state if is_term(x))]
    for (x, after), (y, successor) in permutations(zip(state, successors, strict=True), 2):
        if after is y and (line := combination(successor, [y, x, ONE], is_state)) and not outermost(line):
            p, q, c = line
            rest = ZERO if c is ZERO or vanishes(1 - p - q) else tidy(c / (1 - p - q))
            pairs.append((tidy(p / 2) * (x - rest), y - rest))  # p/2 lies between two real characteristic roots
    return [s for a, b in pairs for s in (le(a, b), le(b, a))]


def _levels(at: Attempt, x: Expr, successor: Expr) -> Iterator[Expr]:
    yield ONE
    if not is_term(x):
        return
    y = at.fresh("y")
    step = replace(successor, {x: y})
    if not outermost([step]):
        yield from plain_roots(step - y, y)
        yield from (*plain_roots(step, y), *turning_points(step, y))
    yield from (value for value in recurrence_of(x.args[0]).starts.values() if not outermost([value]))
    yield from (v for v in sorted(x.free, key=repr) if v.name.endswith("]") and v.sort.is_real)
    for statement in _enclosing(at):
        if is_comparison(statement) and any(map(is_term, subterms(statement))):
            yield from (side for side in statement.args if not outermost([side]))
    yield -ONE


def _enclosing(at: Attempt) -> list[Expr]:
    """The parts of the conjunctions that this goal comes from, and its hypotheses."""
    parts = [part for goal in at.search.active for part in conjuncts(goal.conclusion)]
    return [s for s in dict.fromkeys((*parts, *at.goal.hypotheses)) if s.free <= at.goal.free]


def companions(at: Attempt, k: Var) -> list[Expr]:
    """The other statements about the same sequences that the claim makes."""
    return [
        s
        for s in _enclosing(at)
        if is_comparison(s) and s is not at.goal.conclusion and any(k in x.free for x in outermost([s], is_state))
    ]


def neighbours(statement: Expr, k: Var) -> Iterator[list[Expr]]:
    """Ways to strengthen a statement by its neighbours: its slack grows, or it holds at the next indices too."""
    if statement.op in ("le", "lt") and is_comparison(statement):
        yield [le(slack(statement), shifted(slack(statement), k, 1))]
    yield [shifted(statement, k, 1)]
    yield [shifted(statement, k, 1), shifted(statement, k, 2)]
