"""Enclosures of smooth terms on a bounded box, which are sharp when the box is small.

In one variable, f(c + h) is its Taylor polynomial at c plus a last coefficient taken somewhere in the box. In several,
f is least on a face if a partial derivative keeps its sign, and otherwise f(c + h) = f(c) + ∇f(ξ)·h for some ξ in the
box. Coefficients come from Arb's power series, and only where every operation is analytic throughout the box.

Reference: Neumaier, Interval Methods for Systems of Equations, section 2.3; Tucker, Validated Numerics, chapter 4.
Trusted: the rule `box` relies on this module.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import add, mul, neg, sub
from typing import Any

from flint import arb, arb_series, ctx

from symbolic.language.tree import Expr
from verify.kernel.confirmed import SHORT_SERIES, series_at
from verify.kernel.goal import require
from verify.kernel.intervals import LINE, Interval, point

TERMS = SHORT_SERIES
Jet = Any
"""A ball, or a power series of balls; None where the term may fail to be analytic."""


@dataclass(frozen=True, slots=True)
class Node:
    """A subterm, after its `args` in a list of nodes. `leaves` are the unknowns that it depends on."""

    term: Expr
    args: tuple[int, ...]
    leaves: frozenset[int]


def coefficient(jet: Jet, k: int = 0) -> arb:
    if not isinstance(jet, arb_series):
        return arb(0) if k else jet
    require(k < jet.prec, "a series is too short")
    return jet[k]


def _power(u: Jet, v: Jet) -> Jet:
    if isinstance(v, arb) and v.is_integer() and abs(v) < 2**40:
        n = int(v.fmpz())
        if n <= 1:
            return u if n == 1 else arb(1) if n == 0 else _quotient(arb(1), _power(u, -v))
        half = _power(u, arb(n // 2))
        return half * half * u if n % 2 else half * half
    return (v * u.log()).exp() if coefficient(u) > 0 else None


def _quotient(u: Jet, v: Jet) -> Jet:
    return u / v if coefficient(v) > 0 or coefficient(v) < 0 else None


def _extreme(sign: int, parts: Sequence[Jet]) -> Jet:
    values = [sign * coefficient(part) for part in parts]
    best = (i for i, value in enumerate(values) if all(value > other for j, other in enumerate(values) if j != i))
    return next((parts[i] for i in best), None)


def _in_unit(u: Jet) -> bool:
    return bool(-1 < coefficient(u) < 1)


_ANALYTIC: dict[str, Callable[..., Jet]] = {
    "add": add,
    "sub": sub,
    "mul": mul,
    "neg": neg,
    "div": _quotient,
    "pow": _power,
    "abs": lambda u: _extreme(1, (u, -u)),
    "max": lambda *parts: _extreme(1, parts),
    "min": lambda *parts: _extreme(-1, parts),
    "sqrt": lambda u: u.sqrt() if coefficient(u) > 0 else None,
    "exp": lambda u: u.exp(),
    "log": lambda u: u.log() if coefficient(u) > 0 else None,
    "sin": lambda u: u.sin(),
    "cos": lambda u: u.cos(),
    "tan": lambda u: _quotient(u.sin(), u.cos()),
    "sinh": lambda u: (u.exp() - (-u).exp()) / 2,
    "cosh": lambda u: (u.exp() + (-u).exp()) / 2,
    "tanh": lambda u: _ANALYTIC["div"](u.exp() - (-u).exp(), u.exp() + (-u).exp()),
    "asin": lambda u: u.asin() if _in_unit(u) else None,
    "acos": lambda u: u.acos() if _in_unit(u) else None,
    "atan": lambda u: u.atan(),
    "asinh": lambda u: _log_with_root(u, 1),
    "acosh": lambda u: _log_with_root(u, -1),
    "atanh": lambda u: ((1 + u).log() - (1 - u).log()) / 2 if _in_unit(u) else None,
    "erf": lambda u: u.erf(),
    "lambertw": lambda u: u.lambertw() if coefficient(u) > -arb(-1).exp() else None,
}


def _log_with_root(u: Jet, shift: int) -> Jet:
    root = _ANALYTIC["sqrt"](u * u + shift)
    return None if root is None else _ANALYTIC["log"](u + root)


class Expansions:
    """The terms of a list of nodes, as functions of their leaves. `constants` encloses the nodes that have none."""

    def __init__(self, nodes: Sequence[Node], constants: Sequence[Interval]) -> None:
        self.nodes = nodes
        self._constants = {i: constants[i].ball for i, node in enumerate(nodes) if not node.leaves}
        self._plans: dict[int, list[tuple[int, Callable[..., Jet] | None, tuple[int, ...]]]] = {}

    def jet(self, target: int, at: Mapping[int, Jet]) -> Jet:
        """A node, given its leaves."""
        values = {**self._constants, **at}
        for i, function, args in self._plan(target):
            values[i] = value = function and function(*[values[j] for j in args])
            if value is None:
                return None
        return values[target]

    def _plan(self, target: int) -> list[tuple[int, Callable[..., Jet] | None, tuple[int, ...]]]:
        if target not in self._plans:
            needed, plan = {target}, []
            for i in range(target, -1, -1):
                node = self.nodes[i]
                if i in needed and node.args and node.leaves:
                    needed.update(node.args)
                    plan.append((i, _ANALYTIC.get(node.term.op), node.args))
            self._plans[target] = plan[::-1]
        return self._plans[target]

    def series(self, target: int, at: Mapping[int, arb], leaf: int, terms: int) -> Jet:
        return self.jet(target, {**at, leaf: series_at(at[leaf], terms)})

    def enclose(self, target: int, box: Sequence[Interval], side: int = 0) -> Interval:
        """The values of a node on the box. A `side` of -1 or 1 asks only for the lower or the upper end."""
        sides = {leaf: box[leaf] for leaf in self.nodes[target].leaves}
        if not all(interval.bounded for interval in sides.values()):
            return LINE
        if len(varying(sides)) == 1:
            return self._taylor(target, sides)
        low = LINE if side > 0 else self._extreme(target, sides, -1)
        high = LINE if side < 0 else self._extreme(target, sides, 1)
        return Interval(low.low, high.high)

    def _extreme(self, target: int, sides: dict[int, Interval], side: int) -> Interval:
        """An interval that holds the least (-1) or greatest (1) value on the closed box."""
        free = varying(sides)
        if len(free) == 1:
            return self._taylor(target, sides)
        balls = {leaf: interval.ball for leaf, interval in sides.items()}
        slopes, faces = {}, {}
        for leaf in free:
            if (jet := self.series(target, balls, leaf, 2)) is None:
                return LINE
            slopes[leaf] = slope = coefficient(jet, 1)
            if slope >= 0 or slope <= 0:
                faces[leaf] = point(sides[leaf].high if (slope >= 0) == (side > 0) else sides[leaf].low)
        if faces:
            return self._extreme(target, sides | faces, side)
        centre = self.jet(target, balls | {leaf: balls[leaf].mid() for leaf in free})
        return LINE if centre is None else point(sum((slopes[i] * arb(0, balls[i].rad()) for i in free), centre))

    def _taylor(self, target: int, sides: dict[int, Interval]) -> Interval:
        (leaf,) = varying(sides)
        balls = {i: interval.ball for i, interval in sides.items()}
        wide = self.series(target, balls, leaf, TERMS)
        exact = None if wide is None else self.series(target, balls | {leaf: balls[leaf].mid()}, leaf, TERMS)
        if exact is None:
            return LINE
        near, far = ([coefficient(jet, k) for k in range(TERMS)] for jet in (exact, wide))
        radius = balls[leaf].rad()
        near_slope, far_slope = ([k * c for k, c in enumerate(row)][1:] for row in (near, far))
        slope = _polynomial(near_slope, far_slope, radius)
        if slope > 0 or slope < 0:
            x = sides[leaf]
            a, b = (self.jet(target, balls | {leaf: end}) for end in (x.low, x.high))
            if a is not None and b is not None:
                return Interval(a, b, x.open_low, x.open_high) if slope > 0 else Interval(b, a, x.open_high, x.open_low)
        return point(_polynomial(near, far, radius))


def varying(sides: Mapping[int, Interval]) -> list[int]:
    """The leaves that are wider than rounding makes them. The others are carried along as balls."""
    slim = arb(2) ** (16 - ctx.prec)
    return [leaf for leaf, x in sides.items() if not x.high - x.low <= slim * abs(x.low) or not x.bounded]


def _polynomial(near: list[arb], far: list[arb], radius: arb) -> arb:
    """The narrowest of the Taylor forms of each order, from coefficients at the centre and over the whole interval."""
    best, total, size = far[0], near[0], arb(1)
    for k in range(1, len(near)):
        size *= radius
        power = size.union(-size if k % 2 else arb(0))
        candidate = total + far[k] * power
        if candidate.is_finite() and (not best.is_finite() or candidate.rad() < best.rad()):
            best = candidate
        total += near[k] * power
    return best
