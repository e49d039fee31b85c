"""A quick numerical look at a goal, for tactics: to drop a false subgoal, guess a sign, or find a tight point.

Points are seeded, so the answers are the same in every run. They are moderate: real offsets span 10^±4, and integers
stay within a few dozen of their bounds.
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np

from symbolic.language.evaluator import Frame, Program
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from symbolic.language.truth import EITHER, FAILS, HOLDS
from symbolic.language.values import Value
from verify.numeric.cloud import Cloud, Positions, Reach, descend, draw, largest_count, number_or_nan, program_for
from verify.numeric.floats import Array, Floats, plain
from verify.numeric.space import Space

Points = dict[Var, Array]
"""The values of each variable that is a number, in arrays of one length."""

_REACH = Reach(decades=4, horizon=24)
_MOST_KEPT = 256
_COUNT, _ENOUGH, _BOUND_SIZE = 240, 30, 7


def samples(hypotheses: Iterable[Expr], variables: Iterable[Var], count: int = 200) -> Points:
    """Up to `count` points that satisfy the hypotheses, but for any that floats cannot evaluate."""
    space, cloud = _cloud(tuple(hypotheses), _ordered(variables), max(_COUNT, 2 * count))
    kept = np.flatnonzero(cloud.plausible)[:count]
    return {x: cloud.values(x)[kept] for x in space.variables if x.sort.is_number}


@lru_cache(maxsize=1 << 8)
def typical(hypotheses: tuple[Expr, ...], variables: tuple[Var, ...], count: int) -> Points:
    """As `samples`, but well inside the bounds and of moderate size, so that no two numbers agree by accident."""
    space, rng, numbers = Space(hypotheses, (), variables), np.random.default_rng(0), Floats(work=60_000)
    with numbers.watching():
        for drawn, spread in ((2 * count, 0.4), (40 * count, 1.3)):
            choices, us = np.zeros((len(space.axes), drawn), int), np.zeros((len(space.axes), drawn))
            for i, axis in enumerate(space.axes):
                inner = [j for j, p in enumerate(axis.placements) if p.draw not in ("fixed", "nudge")]
                choices[i], r = rng.choice(inner or len(axis.placements), drawn), rng.uniform(-1, 1, drawn)
                by_draw = {"size": 10 ** (spread * r), "count": np.round(3 + 2.4 * r), "fraction": 0.5 + 0.35 * r}
                us[i] = [by_draw.get(axis.placements[j].draw, r / 4)[n] for n, j in enumerate(choices[i])]
            cloud = Cloud(space, program_for(space, numbers), Positions(choices, us))
            if len(kept := np.flatnonzero(cloud.plausible)[:count]) >= count / 3:
                break
        return {x: cloud.values(x)[kept] for x in space.variables if x.sort.is_number}


def values(expr: Expr, points: Mapping[Var, Array]) -> Array:
    """Of a number, at each point; nan where it has none, or where floats cannot tell."""
    numbers = Floats()
    with numbers.watching():
        frame = _frame(numbers, expr, {x: np.reshape(column, (1, -1)) * 1.0 for x, column in points.items()})
        count = max((np.size(column) for column in points.values()), default=1)
        return np.broadcast_to(plain(number_or_nan(frame, expr)), (1, count))[0].copy() if count else np.zeros(0)


def is_bound(hypothesis: Expr) -> bool:
    """An inequality as short as those of a variable's range."""
    return hypothesis.op in ("lt", "le") and hypothesis.size <= _BOUND_SIZE


@lru_cache(maxsize=1 << 12)
def _looks_false(hypotheses: tuple[Expr, ...], conclusion: Expr) -> bool:
    # The bounds are the same for many goals, so their points are at hand. What holds at all of them is not doubted.
    bounds = tuple(filter(is_bound, hypotheses))
    if (
        bounds != hypotheses
        and len(wider := _truths(bounds, conclusion)) >= _ENOUGH
        and np.isin(wider, (HOLDS, EITHER)).all()
    ):
        return False
    return bool((_truths(hypotheses, conclusion) == FAILS).any())


def _truths(hypotheses: tuple[Expr, ...], statement: Expr) -> Array:
    """At the points that clearly satisfy the hypotheses."""
    space, cloud = _cloud(hypotheses, (), _COUNT, _ordered(statement.free - _variables(hypotheses)))
    if not cloud.inside.any():
        return np.zeros(0)
    numbers = Floats()
    with numbers.watching():
        point = {axis.variable: cloud.frame.value(axis.variable) for axis in space.axes}
        truths: Array = cloud.spread(_frame(numbers, statement, point).value(statement))[cloud.inside]
    return truths


def looks_false(hypotheses: Iterable[Expr], conclusion: Expr) -> bool:
    """Is there a point where the hypotheses hold and the conclusion fails, both by more than rounding explains?"""
    return _looks_false(tuple(hypotheses), conclusion)


def tightest(hypotheses: Iterable[Expr], expr: Expr) -> dict[Var, float] | None:
    """Where the real `expr` seems least, or None if no point was found at which it has a value."""
    space, cloud = _cloud(tuple(hypotheses), (), 4 * _COUNT, _ordered(expr.free))
    numbers = Floats(work=200_000)
    program = program_for(space, numbers, expr)

    def height(positions: Positions) -> Array:
        trial = Cloud(space, program, positions)
        found = trial.values(expr)
        return np.where(trial.plausible & np.isfinite(found), found, np.inf)

    with numbers.watching():
        starts = cloud.positions[np.argsort(height(cloud.positions), kind="stable")[:24:3]]
        best, heights = descend(space, starts, height, _REACH, np.random.default_rng(1), rounds=14)
        final = Cloud(space, program, best[np.argsort(heights, kind="stable")[:1]])
        point = {x: float(final.values(x)[0]) for x in space.variables if x.sort.is_real}
    return point if np.isfinite(heights.min()) else None


def _ordered(variables: Iterable[Var]) -> tuple[Var, ...]:
    return tuple(sorted(variables, key=repr) if isinstance(variables, set | frozenset) else variables)


def _frame(numbers: Floats, expr: Expr, point: Mapping[Var, Value]) -> Frame:
    frame = Program(numbers, expr).frame()
    for x, value in point.items():
        frame.assign(x, value)
    return frame


def _variables(statements: Iterable[Expr]) -> frozenset[Var]:
    return frozenset[Var]().union(*(s.free for s in statements))


def _without_identities(hypotheses: tuple[Expr, ...]) -> tuple[Expr, ...]:
    """An equation such as sqrt(u)^2 == u excludes no point, but rounding would leave it in doubt at every one."""
    equations = [h for h in hypotheses if h.op == "eq" and h.args[0].args and h.args[0].sort.is_number]
    others = tuple(h for h in hypotheses if h not in equations)
    return tuple(h for h in hypotheses if h not in equations or not _is_identity(others, h))


@lru_cache(maxsize=1 << 10)
def _is_identity(hypotheses: tuple[Expr, ...], equation: Expr) -> bool:
    truths = _truths(hypotheses, equation)
    return bool(not (truths == FAILS).any() and np.isin(truths, (HOLDS, EITHER)).sum() >= _ENOUGH)


@lru_cache(maxsize=96)
def _cloud(
    hypotheses: tuple[Expr, ...], first: tuple[Var, ...], count: int, last: tuple[Var, ...] = ()
) -> tuple[Space, Cloud]:
    """Where few of the first points satisfy the hypotheses, more are drawn and the best kept."""
    if (constraints := _without_identities(hypotheses)) != hypotheses:
        return _cloud(constraints, first, count, (*last, *_ordered(_variables(hypotheses) - _variables(constraints))))
    space, numbers = Space(hypotheses, first, last), Floats(work=60_000)
    space.looping = frozenset(x for x in space.variables if x.sort == INT)
    program = program_for(space, numbers)
    with numbers.watching():
        cloud = Cloud(space, program, _drawn(space, count))
        if cloud.plausible.sum() < count / 4:
            wide = Cloud(space, program, _drawn(space, 8 * count))
            cloud = Cloud(space, program, wide.positions[np.argsort(~wide.plausible, kind="stable")[:count]])
    return space, cloud


_POSITIONS: dict[object, Positions] = {}


def _drawn(space: Space, count: int) -> Positions:
    """Positions depend only on the kinds of the axes, which most goals of one proof share."""
    kinds = (
        (largest_count(space, a.variable, _REACH), *((p.draw, p.weight) for p in a.placements)) for a in space.axes
    )
    if (key := (count, *kinds)) not in _POSITIONS:
        if len(_POSITIONS) >= _MOST_KEPT:
            _POSITIONS.clear()
        _POSITIONS[key] = draw(space, count, _REACH, np.random.default_rng(0))
    return _POSITIONS[key]
