"""Values of a rational term near the ends and in the middle of its variables' intervals.

This only ever leads to a refusal, so it is a glance and no proof.
"""

from collections.abc import Iterable, Mapping
from operator import add, eq, ge, gt, le, lt, mul, ne, sub, truediv

from flint import fmpq

from symbolic.language.build import conjuncts
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var

Point = Mapping[Expr, fmpq]

_ARITHMETIC = {"add": add, "sub": sub, "mul": mul, "div": truediv}
_RELATIONS = {"lt": lt, "le": le, "gt": gt, "ge": ge, "eq": eq, "ne": ne}
_FAR, _MOST_VARIABLES, _MOST_NODES = fmpq(10**9), 6, 200


def values_at_corners(term: Expr, domains: Mapping[Var, Expr], assumptions: Iterable[Expr]) -> list[fmpq]:
    """At the points that no assumption is seen to exclude. There are none if a value cannot be worked out."""
    needed = set(term.free)
    for x in reversed(list(domains)):
        needed |= domains[x].free if x in needed else set()
    if len(needed) > _MOST_VARIABLES or not needed <= domains.keys():
        return []
    conditions = [part for each in assumptions for part in conjuncts(each) if part.free <= needed]
    points: list[Point] = [{}]
    try:
        for x in (x for x in domains if x in needed):
            points = [{**point, x: value} for point in points for value in _samples(x, domains[x], point)]
        for condition in conditions:
            points = [p for p in points if _RELATIONS[condition.op](*(_value(side, p) for side in condition.args))]
        return [_value(term, point) for point in points]
    except (KeyError, ZeroDivisionError):
        return []


def _samples(x: Var, domain: Expr, point: Point) -> list[fmpq]:
    if domain.op == "set":
        return [_value(member, point) for member in domain.args[:3]]
    if domain.op not in INTERVALS:
        raise KeyError(domain.op)
    low, high = (None if end.op in ("oo", "-oo") else _value(end, point) for end in domain.args)
    near = fmpq(1) if x.sort == INT else 1 / _FAR
    if low is not None and high is not None:
        return [low + share * (high - low) for share in (1 / _FAR, fmpq(1, 2), 1 - 1 / _FAR)] if low <= high else []
    if low is None and high is None:
        return [-_FAR, fmpq(0), _FAR]
    return [low + step if low is not None else (high or 0) - step for step in (near, fmpq(2), _FAR)]


def _value(term: Expr, point: Point) -> fmpq:
    """Raises `KeyError` for anything but a short rational function."""
    if term.size > _MOST_NODES or not term.args:
        return point[term] if term.rational is None else term.rational
    a = _value(term.args[0], point)
    if term.op == "neg":
        return -a
    n = term.args[-1].rational or 0
    if term.op == "pow" and term.args[1].sort == INT and 0 < n * a.height_bits() < 10_000:
        return a ** int(n)
    return fmpq(_ARITHMETIC[term.op](a, _value(term.args[1], point))) if term.op in _ARITHMETIC else point[term]
