"""The points of a curve, computed as the grid computes them. They illustrate a verdict, and never support one."""

from collections.abc import Iterable, Mapping, Sequence
from math import ceil, floor, isfinite, nan
from time import process_time

from flint import fmpq

from symbolic.language.build import call, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Proposition
from verify.numeric.judge import Judge
from verify.numeric.pointwise import OutOfTime

SECONDS = 2.0
"""Processor time for one curve; the points that it does not reach are left out."""
_DIGITS = 12


def both_sides(
    proposition: Proposition, points: Sequence[Mapping[Var, Expr]], seconds: float = SECONDS
) -> list[tuple[float, float]]:
    """The sides of a statement that is one comparison, at each point: nan outside the domain, or with no real value."""
    judge, found = Judge(proposition, _DIGITS), []
    judge.numbers.deadline = process_time() + seconds
    try:
        for point in points:
            if process_time() > judge.numbers.deadline:
                break
            sides = judge.reading(point, _DIGITS).sides if judge.at(point).status != "outside" else ()
            found.append((_float(sides[0].left), _float(sides[0].right)) if sides else (nan, nan))
    except OutOfTime:
        pass
    return found + [(nan, nan)] * (len(points) - len(found))


def heights(expr: Expr, x: Var, places: Iterable[Expr]) -> list[float]:
    """Of a real expression in `x` alone, apart from sequences of free terms that it never reads."""
    closed = substitute(expr, {rest: call("table", _zero(rest)) for rest in expr.free if rest.sort.sequence})
    return [left for left, _ in both_sides(Proposition((), (), le(closed, 0)), [{x: place} for place in places])]


def _zero(rest: Var) -> Expr:
    return call("zeros", *(size or 1 for size in rest.sort.shape)) if rest.sort.shape else Num(0)


def height(closed: Expr) -> float:
    return float(closed.rational) if closed.rational is not None else heights(closed, Var("x"), [Num(0)])[0]


def _float(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return nan


def spread(x: Var, low: float, high: float, count: int, is_log: bool = False) -> list[Expr]:
    """Up to `count` exact values of `x`, evenly from `low` to `high`."""
    if not (isfinite(high - low) and low <= high):
        return []
    if x.sort == INT:
        low, high = ceil(low), floor(high)
    parts = [i / (count - 1) for i in range(count)]
    places = [low * (high / low) ** s if is_log and low > 0 else low + (high - low) * s for s in parts]
    exact = (fmpq(round(place)) if x.sort == INT else fmpq(*float(place).as_integer_ratio()) for place in places)
    return [Num(place) for place in dict.fromkeys(exact)]
