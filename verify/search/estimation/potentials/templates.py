"""What a potential may be made of. Nothing here knows a method: it all comes from the bound and the lines of the run.

A potential combines the terms of the bound; those of its start, taken at the present step; the values at the points of
the state; and all inner products of the state's vectors. One with `answers` also has what the oracles return at the
state's points. A `wide` one has all that they return during the next step, and the values where they are asked. The
state is that before step j + `cut`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import cast

from symbolic.language.build import call
from symbolic.language.runs import at as term_at
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.rules.sums import ends
from verify.search.estimation.potentials.bound import Bound, next_summand
from verify.search.estimation.potentials.condition import natural_vectors
from verify.search.estimation.setting import is_scalar
from verify.search.estimation.unrolling import Unrolling, shift
from verify.search.terms.linear import affine, shifted

_ORACLES = ("grad", "apply", "prox", "proj", "resolvent", "pick")


@dataclass(frozen=True, slots=True)
class Template:
    """It serves from step `first` on. `sequences` are the terms of the method's own sequences of numbers.

    The `guesses` are whole potentials: the bound's two sides added up, with the present step for the start.
    """

    first: int
    guesses: tuple[Expr, ...]
    numbers: tuple[Expr, ...]
    vectors: tuple[Expr, ...]
    sequences: tuple[Expr, ...]


def templates(goal: Goal, bound: Bound) -> Iterator[Template]:
    """The likeliest first. The first step is often unlike the others: its point may lie outside a domain, say."""
    usual, other = _cuts(bound)
    delays = (1, 0) if "in_domain" in goal.ops else (0, 1)
    yield from (_template(goal, bound, usual, delay) for delay in delays)
    yield _template(goal, bound, usual, delays[0], answers=True)
    yield _template(goal, bound, other, 0, wide=True)
    yield _template(goal, bound, usual, delays[0], wide=True)
    yield _template(goal, bound, other, 0)
    yield _template(goal, bound, other, 1, wide=True)


def _cuts(bound: Bound) -> tuple[int, int]:
    """That of the state in which the bound's earliest terms lie, and the one before."""
    extremes = (cast(Bind, t) for t in bound.start if t.op in ("inf", "sup") and bound.n in t.args[0].free)
    later = (substitute(body_at(t, affine(t.args[0].args[1] + 1).term), {bound.n: bound.j}) for t in extremes)
    measured = bound.current or [*map(next_summand, bound.sums), *later]
    steps = (shift(t.args[1], bound.j) or 0 for t in _terms_of_sequences(measured) if bound.j in t.args[1].free)
    earliest = min(steps, default=0)
    return (cut := max(earliest, 0) if bound.current else earliest), cut - 1


def _terms_of_sequences(terms: Iterable[Expr]) -> list[Expr]:
    return [t for t in subterms(*terms) if t.op == "at" and t.sort == VECTOR]


def _is_term(point: Expr, x: Expr, j: Var) -> bool:
    return point.op == "at" and point.args[0] is x.args[0] and shift(point.args[1], j) == shift(x.args[1], j)


def _has_line(sequence: Expr) -> bool:
    return sequence.op == "component" and recurrence_of(sequence).step is not None


def _template(goal: Goal, bound: Bound, cut: int, delay: int, *, answers: bool = False, wide: bool = False) -> Template:
    j, now = bound.j, affine(bound.j + cut).term
    ranged = (cast(Bind, t) for t in (*bound.sums, *bound.start) if t.op in ("sum", "inf", "sup"))
    measured = [*bound.current, *(body_at(t, now) for t in ranged)]
    each_step = (h for h in goal.hypotheses if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == INT)
    assumed = [body_at(h, now) for h in each_step if h.body.op != "nonempty"]
    unrolling = Unrolling(j, [*(shifted(t, j, ahead) for t in measured for ahead in range(3)), *assumed], cut)
    # A sequence without a line is an input to each step, unless the bound measures it. It has later terms too.
    watched = {t.args[0] for t in _terms_of_sequences(measured)}
    kept = (x for x in unrolling.state if x.args[0] in watched or _has_line(x.args[0]))
    state = [x for x in kept if (shift(x.args[1], j) or 0) <= cut]
    lines = list(Unrolling(j, [shifted(x, j, 1) for x in state], cut).definitions)
    starts = [x for x in _terms_of_sequences(bound.start) if not x.args[1].free]
    radius, *moved = (replace(t, {x: term_at(x.args[0], now) for x in starts}) for t in (bound.radius, *bound.start))
    numbers = [*(bound.current if cut >= 0 or wide else ()), *moved, ONE]
    named = (x for x in subterms(*goal.statements) if isinstance(x, Var) and x.sort == VECTOR)
    fixed = [*named, *(x for x in _terms_of_sequences(lines) if j not in x.args[1].free)]
    calls = [t for t in subterms(*lines) if wide and t.op in _ORACLES and t.sort == VECTOR and j in t.free]
    if answers:
        asked = (t for t in subterms(*unrolling.definitions) if t.op in _ORACLES and t.sort == VECTOR)
        calls = [t for t in asked if any(_is_term(t.args[1], x, j) for x in state)]
    points = [x for x in _terms_of_sequences(measured) if x in state] or state[:1]
    points += [t.args[1] if t.op == "grad" else t for t in calls if t.op in ("grad", "prox")]
    calls += [call("grad", t.args[0], x) for t in calls if t.op == "grad" for x in (*points, *fixed) if x.op != "prox"]
    functions = [f for f in sorted(goal.free, key=repr) if f.sort == FUNCTION]
    values = [call("value", f, x) for f in functions for x in (*points, *(x for x in fixed if isinstance(x, Var)))]
    raw = [*state, *calls]
    vectors = [
        *natural_vectors(numbers),
        *(x - y for x in state[:1] for y in fixed),
        *(t for t in raw if t.op == "grad"),
    ]
    vectors += (*(y - x for x, y in combinations(raw, 2)), *raw, *fixed)
    begin = [affine(x.args[1]).offset - cut for x in starts]
    begin += (affine(low - 1 - high + j).offset for low, high in (ends(cast(Bind, s)) for s in bound.sums))
    return Template(
        max(unrolling.first, -cut, *begin) + delay,
        tuple(dict.fromkeys(weighted + radius for weighted in bound.weighted if cut >= 0 and not (wide or answers))),
        tuple(dict.fromkeys(t for t in (*numbers, *values) if t.op not in ("dot", "pow"))),
        tuple(dict.fromkeys(vectors)),
        tuple(t for t in unrolling.numbers if is_scalar(t) and t.args[0].op == "component"),
    )
