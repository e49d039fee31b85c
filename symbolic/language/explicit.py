"""Statements about abstract vectors written in coordinates, with smooth functions that have a minimiser.

A point of Rⁿ is a real number for n = 1, and a column otherwise. `verify.kernel.members` extends this to every class
and operation. A function here is one of

    spline(s, c, a, knot, …)        on the line, with its least value c at s and second derivative a there; the knot
                                    `above(b, a')` changes that to a' from b upward, and `below(b, a')` from b downward
    paraboloid(s, c, λ)             c + (x − s)ᵀ·diag(λ)·(x − s)/2, for two columns s and λ
    interpolant(sample(x, g, v), …) some function with gradient g and value v at each x; the first x is a minimiser.
                                    Its formulas have no value at any other point

Reference: Taylor, Hendrickx and Glineur, Smooth strongly convex interpolation and exact worst-case performance of
first-order methods, Mathematical Programming 161 (2017), Theorem 4.
Trusted: a witness for a claim over a function class is checked through this module.
"""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise, permutations

from symbolic.language.build import FALSE, LINE, all_of, call, eq, le, lt, total
from symbolic.language.sorts import REAL, VECTOR, Sort, SortError
from symbolic.language.traversal import rebuild
from symbolic.language.tree import ZERO, App, Bind, Expr, Num, Var

EXPLICIT_FUNCTIONS = ("spline", "paraboloid", "interpolant")


def is_abstract(x: Expr) -> bool:
    """Does its meaning depend on the claim's space of vectors, or on its probability space? Neither is specified."""
    kinds = {x.sort.kind, *(sort.kind for sort in x.sort.signature)}
    return x.op == "dim" or not kinds.isdisjoint(("vector", "function", "operator", "set", "outcome"))


def is_object(x: Expr) -> bool:
    """Is it a function, an operator, a set or a map, or a sequence of them?"""
    return x.sort.kind in ("function", "operator", "set", "map")


def point_sort(dimension: int) -> Sort:
    return REAL if dimension == 1 else Sort("real", (dimension, 1))


def dimension_of(value: Expr) -> int:
    """Of an explicit member, a point, or a sequence of them. A map does not tell, and counts as 1."""
    if value.op in ("separable", "box", "quadric", "affine"):
        return len(value.args) if value.op in ("separable", "box") else 2
    if value.sort.kind in ("function", "operator", "set", "structure") and value.args:
        return dimension_of(value.args[value.op == "blend"])
    return (value.sort.shape or (1, 1))[0] or 1


def inner(u: Expr, v: Expr) -> Expr:
    return call("mul" if u.sort.is_number else "dot", u, v)


def hessian(paraboloid: Expr) -> Expr:
    diagonal = paraboloid.args[2].args
    rows = (call("column", *(a if i == j else ZERO for j in range(len(diagonal)))) for i, a in enumerate(diagonal))
    return call("rows", *rows)


def gradient_at(f: Expr, x: Expr) -> Expr:
    if f.op == "interpolant":
        return _looked_up(f, x, 1)
    if f.op == "paraboloid":
        return hessian(f) * (x - f.args[0])
    return total(_times(weight, ramp) for weight, ramp in _ramps(f, x))


def value_at(f: Expr, x: Expr) -> Expr:
    if f.op == "interpolant":
        return _looked_up(f, x, 2)
    if f.op == "paraboloid":
        return inner(x - f.args[0], gradient_at(f, x)) / 2 + f.args[1]
    return total(_times(weight / 2, ramp**2) for weight, ramp in _ramps(f, x)) + f.args[1]


def _times(weight: Expr, term: Expr) -> Expr:
    """The product, with `term` kept even where the weight is 0: it may lack a value."""
    if weight.rational is not None and weight.rational < 0:
        return -(-weight * term)
    return call("mul", weight, term) if weight is ZERO else weight * term


def _ramps(spline: Expr, x: Expr) -> list[tuple[Expr, Expr]]:
    """The gradient is the sum of weight·ramp, and the value c plus the sum of weight·ramp²/2."""
    s, _, central, *knots = spline.args
    ramps = [(central, x - s)]
    curvature = {"above": central, "below": central}
    for knot in knots:
        b, a = knot.args
        ramps.append((a - curvature[knot.op], call("max" if knot.op == "above" else "min", 0, x - b)))
        curvature[knot.op] = a
    return ramps


def _looked_up(interpolant: Expr, x: Expr, field: int) -> Expr:
    offsets = [x - sample.args[0] for sample in interpolant.args]
    hits = [1 - call("sign", inner(d, d)) for d in offsets]
    found = total(hit * sample.args[field] for hit, sample in zip(hits, interpolant.args, strict=True))
    return found / total(hits)


def belongs(f: Expr, kind: str, m: Expr, L: Expr) -> Expr:
    """A condition under which the explicit function lies in the class."""
    if f.op == "paraboloid":
        curvatures, shape = list(f.args[2].args), []
    elif kind == "quadratic" and (f.op == "interpolant" or len(f.args) > 3):
        return FALSE
    elif f.op == "interpolant":
        slope = f.args[0].args[1]
        pairs = (_interpolable(p, q, m, L) for p, q in permutations(f.args, 2))
        curvatures, shape = [], [eq(inner(slope, slope), 0), *pairs]
    else:
        s, _, central, *knots = f.args
        above, below = ([knot.args[0] for knot in knots if knot.op == side] for side in ("above", "below"))
        curvatures = [central, *(knot.args[1] for knot in knots)]
        shape = [le(a, b) for a, b in pairwise((*reversed(below), s, *above))]
    return all_of(le(0, m), le(m, L), lt(0, L), *shape, *(all_of(le(m, a), le(a, L)) for a in curvatures))


def _interpolable(p: Expr, q: Expr, m: Expr, L: Expr) -> Expr:
    """f − m‖·‖²/2 is convex and (L − m)-smooth. The first inequality adds to the second only where m = L."""
    (x, g, u), (y, h, v) = p.args, q.args
    d = x - y
    gap, turn = u - v - inner(h, d) - m * inner(d, d) / 2, g - h - m * d
    return all_of(le(0, gap), le(inner(turn, turn), 2 * (L - m) * gap))


class Coordinates:
    """Rewrites an expression for one dimension, with an explicit function for each function variable."""

    def __init__(self, dimension: int, functions: Mapping[Var, Expr]) -> None:
        self.point, self.functions = point_sort(dimension), functions
        self.origin = ZERO if dimension == 1 else call("column", *[ZERO] * dimension)
        self._done: dict[Expr, Expr] = {}
        self._meant: dict[Var, Var | None] = dict.fromkeys(x for f in functions.values() for x in f.free)
        if any(dimension_of(f) != dimension for f in functions.values() if f.sort.kind != "map"):
            raise SortError("a function, an operator or a set has another dimension than the vectors")

    def variable(self, x: Var) -> Var:
        y = Var(x.name, replace(self.point, sequence=x.sort.sequence)) if x.sort.kind == "vector" else x
        if is_object(x) or self._meant.setdefault(y, x) is not x:
            raise SortError(f"`{x.name}` has no one meaning in coordinates")
        return y

    def __call__(self, expr: Expr) -> Expr:
        if expr not in self._done:
            self._done[expr] = self._rewritten(expr)
        return self._done[expr]

    def _rewritten(self, expr: Expr) -> Expr:
        on_the_line = self.point == REAL
        match expr:
            case Var():
                return self.variable(expr)
            case App("origin"):
                return self.origin
            case App("value" | "grad" as op, (Var() as f, x)) if self.functions.get(f, f).op in EXPLICIT_FUNCTIONS:
                return (value_at if op == "value" else gradient_at)(self.functions[f], self(x))
            case App("dot", (u, v)) if u.sort == VECTOR:
                return inner(self(u), self(v))
            case App("pow", (App("norm", (u,)), Num(n))) if u.sort == VECTOR and on_the_line and n == 2:
                return call("pow", self(u), 2)
            case App("norm", (u,)) if u.sort == VECTOR and on_the_line:
                return call("abs", self(u))
            case Bind(op, variables, args, body):
                line = on_the_line and variables[0].sort == VECTOR and args[0].op == "whole"
                return Bind(
                    op, tuple(map(self.variable, variables)), (LINE,) if line else tuple(map(self, args)), self(body)
                )
        return rebuild(expr, [self(arg) for arg in expr.args])
