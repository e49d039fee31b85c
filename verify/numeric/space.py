"""The set that some hypotheses describe, as formulas that place each variable in turn.

A variable between bounds a and b is placed at a + (b − a)·u, at b − (b − a)·u, at an end, or at a landmark; one that
an equation fixes is placed at a root. A point is thus a choice of formula and a number u for each variable. Floats,
balls and exact expressions all realise the same point from that choice, however close to an end it lies. A formula only
aims at the set: the hypotheses are still tested at each point.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal

from flint import fmpq

from symbolic.language.build import I, call, conjuncts, disjuncts, normal
from symbolic.language.runs import recurrences
from symbolic.language.sorts import COMPLEX, INT, REAL
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.numeric.landmarks import critical, degree, folded, gap, roots, slope

U = Var("#u")
"""The number in a formula. No user's variable has this name."""

Draw = Literal["fixed", "fraction", "size", "count", "nudge"]
"""u is unused; in (0, 1); positive; a natural number; small, of either sign."""

Position = tuple[tuple[int, Any], ...]
"""For each axis, the number of a placement and its u: a float, or an exact rational."""

_NO_VALUE = call("floor", App("div", (ONE, ZERO)))
"""Puts a point outside the domain."""
_MOST_LANDMARKS = 8
_LOOPS = ("sum", "product", "forall", "exists", "sup", "inf", "argmax", "argmin")
_SIZES = ("vector", "matrix", "eye", "zeros")


@dataclass(frozen=True, slots=True)
class Placement:
    formula: Expr
    draw: Draw
    weight: float


@dataclass(frozen=True, slots=True)
class Axis:
    """With `equation`, the formula only starts a numerical search for a root of that. `solves` is a hypothesis."""

    variable: Var
    placements: tuple[Placement, ...]
    equation: Expr | None = None
    solves: Expr | None = None

    @property
    def usual(self) -> Placement:
        return max(self.placements, key=lambda p: p.weight)


@lru_cache(maxsize=1 << 14)
def exact(u: float | fmpq) -> fmpq:
    """A float stands for the nearest decimal of 13 digits."""
    if isinstance(u, fmpq):
        return u
    return fmpq(*Decimal(f"{u:.13g}").as_integer_ratio())


class Space:
    """`about` gives further landmarks, and `values` replaces all placements of the variables that it names."""

    def __init__(
        self,
        hypotheses: Iterable[Expr],
        variables: Iterable[Var],
        about: Sequence[Expr] = (),
        values: Mapping[str, tuple[Expr, ...]] | None = None,
    ) -> None:
        self.hypotheses = tuple(dict.fromkeys(part for h in hypotheses for part in conjuncts(normal(h))))
        mentioned = (x for h in (*self.hypotheses, *about) for x in sorted(h.free, key=repr))
        self.variables = tuple(dict.fromkeys((*variables, *mentioned)))
        self.looping, self.sizing = _loop_variables(*self.hypotheses, *about)
        nodes = subterms(*self.hypotheses, *about, under_binders=True)
        self.exponents = frozenset().union(*(node.args[1].free for node in nodes if node.op == "matpow"))
        self._critical, self._values = critical(*self.hypotheses, *about), values or {}
        self._read = sequences_read(*self.hypotheses, *about)
        self._equations = _assign_equations(self.hypotheses, [x for x in self.variables if x.name not in self._values])
        self.axes: list[Axis] = []
        self._placed: set[Var] = set()
        for x in self.variables:
            self._place(x)
        self._numbers = {axis.variable: i for i, axis in enumerate(self.axes)}

    @property
    def formulas(self) -> list[Expr]:
        """Every expression that realising a point needs."""
        equations = [axis.equation for axis in self.axes if axis.equation]
        return [*(p.formula for axis in self.axes for p in axis.placements), *equations, *self.variables]

    def coordinates(self, position: Position, x: Var) -> Position:
        """The part of a position that the value of x, a matrix or a sequence, depends on."""
        own = self._numbers[x]
        formula = self.axes[own].placements[position[own][0]].formula
        return tuple([position[i] for i in sorted([own, *(self._numbers[y] for y in formula.free if y is not U)])])

    def _place(self, x: Var) -> None:
        if x in self._placed:
            return
        hypothesis, g = self._equations.get(x, (None, None))
        for y in sorted(g.free - {x} if g else (), key=repr):
            self._place(y)
        if x.name in self._values:
            given = [value for value in self._values[x.name] if value.sort.within(x.sort)]
            axis = Axis(x, _fixed(given or [_NO_VALUE]))
        elif g and roots(g, x):
            axis = Axis(x, _fixed(roots(g, x)), solves=hypothesis)
        else:
            axis = Axis(x, tuple(self._placements(x)), g, hypothesis)
        if axis.placements:
            self.axes.append(axis)
        self._placed.add(x)

    def _placements(self, x: Var) -> Iterator[Placement]:
        known = [h for h in self.hypotheses if x in h.free and h.free - {x} <= self._placed]
        if members := next(filter(None, (_members(h, x) for h in known)), None):
            yield from _fixed(members)
        elif x.sort.sequence:
            yield from self._sequences(x)
        elif x.sort.is_matrix:
            yield from _fixed(self._matrix(x.name, x))
        elif x.sort == COMPLEX:
            re, im = self._helper(f"re {x.name}"), self._helper(f"im {x.name}")
            yield from _fixed((re + I * im, re * (1 + I * im) / (1 - I * im)), 4)
            yield from _fixed((re, I * im))
            yield from self._landmarks(x)
        elif x.sort.is_real:
            low, high = _bound(known, x, 1), _bound(known, x, -1)
            yield from (_integers if x.sort == INT else _reals)(low, high)
            yield from self._landmarks(x)

    def _helper(self, name: str) -> Var:
        self._place(part := Var(f"#{name}"))
        return part

    def _matrix(self, name: str, x: Var) -> tuple[Expr, ...]:
        rows, columns = x.sort.shape or (None, None)
        if not rows or not columns or rows * columns > 64:
            return ()
        cells = [[self._helper(f"{name} {i} {j}") for j in range(columns)] for i in range(rows)]
        return (call("rows", *(call("column", *row) for row in cells)),)

    def _sequences(self, x: Var) -> Iterator[Placement]:
        if x.sort.element.is_number and x not in self._read:
            yield from _fixed([call("table", 0)])
        elif x.sort.element.is_number:
            a, b = self._helper(f"{x.name} a"), self._helper(f"{x.name} b")
            mixed = call("table", b, -1, a + b, 0, a, 2, -a, 3, a - b, 4, 2 * b)
            single = [call("table", 0, n, a) for n in range(4)]
            yield from (*_fixed((call("table", 0), call("table", a), mixed), 4), *_fixed(single))
        else:
            yield from _fixed([call("table", value) for value in self._matrix(x.name, x)])

    def _landmarks(self, x: Var) -> Iterator[Placement]:
        here = [g for g in self._critical if x in g.free and g.free - {x} <= self._placed]
        twins = [y for y in self.variables if y in self._placed and y.sort == x.sort][-2:]
        found = list(dict.fromkeys([*(r for g in here for r in roots(g, x)), *twins]))[:_MOST_LANDMARKS]
        weight = min(0.6, 2 / max(1, len(found)))
        for r in found:
            if x.sort != INT:
                yield Placement(r, "fixed", weight)
                yield Placement(r + U * (ONE if r is ZERO else call("abs", r)), "nudge", weight)
            elif r.sort == INT:
                yield Placement(r, "fixed", weight)
            else:
                yield from _fixed((call("floor", r), call("floor", r) + 1), weight)


def point_of(space: Space, position: Position, solved: Mapping[Var, Expr]) -> dict[Var, Expr]:
    """The point as exact expressions. `solved` has the variables that were found numerically."""
    point: dict[Var, Expr] = {}
    for axis, (choice, u) in zip(space.axes, position, strict=True):
        x, formula = axis.variable, axis.placements[choice].formula
        known = {y: point[y] for y in formula.free if y in point}
        point[x] = solved.get(x) or folded(substitute(formula, {**known, U: exact(u)}))
    return {x: point[x] for x in space.variables if x in point}


def _fixed(formulas: Iterable[Expr], weight: float = 1) -> tuple[Placement, ...]:
    return tuple(Placement(formula, "fixed", weight) for formula in formulas)


End = tuple[Expr, bool] | None
"""A bound, and whether it is attained."""


def _reals(low: End, high: End) -> Iterator[Placement]:
    if low and high:
        width = high[0] - low[0]
        yield from (Placement(low[0] + width * U, "fraction", 5), Placement(high[0] - width * U, "fraction", 5))
    elif end := low or high:
        step = U if low else -U
        yield Placement(end[0] + step, "size", 7)
        if end[0].free:
            yield Placement(end[0] + call("abs", end[0]) * step, "size", 4)
    else:
        yield from (Placement(U, "size", 5), Placement(-U, "size", 5))
    yield from _fixed(end[0] for end in (low, high) if end and end[1])
    if not (low and low[0].rational is not None and low[0].rational >= 0):
        yield Placement(ZERO, "fixed", 0.5)
    if low and low[0] is not ZERO:
        yield Placement(U, "size", 1)


def _integers(low: End, high: End) -> Iterator[Placement]:
    first, last, n = low and _integer_end(*low, 1), high and _integer_end(*high, -1), call("floor", U)
    if first and last:
        yield Placement(first + call("floor", (last - first + 1) * U), "fraction", 8)
    for end, step in ((first, n), (last, -n)) if first or last else ((ZERO, n), (ZERO, -n)):
        if end:
            yield Placement(end + step, "count", 2 if first and last else 10)
            yield Placement(end, "fixed", 1)


def _integer_end(bound: Expr, attained: bool, inward: int) -> Expr:
    if bound.sort != INT:
        bound = call("ceil" if attained == (inward > 0) else "floor", bound)
    return bound if attained else bound + inward


def _bound(hypotheses: Iterable[Expr], x: Var, side: int) -> End:
    """The lower bound for side 1, the upper for −1."""
    found: dict[Expr, bool] = {}
    for h in hypotheses:
        if h.op in ("lt", "le") and (g := gap(h)) is not None and degree(g, x) == 1:
            rate = slope(g, x).rational
            if rate is not None and rate * side > 0:
                other = h.args[side < 0] if h.args[side > 0] is x and x not in h.args[side < 0].free else roots(g, x)[0]
                found[other] = found.get(other, True) and h.op == "le"
    if len(found) <= 1:
        return next(iter(found.items()), None)
    return App("max" if side > 0 else "min", tuple(found)), any(found.values())


def _members(hypothesis: Expr, x: Var) -> list[Expr]:
    """The values of x, if the hypothesis lists them."""
    cases = disjuncts(hypothesis)
    listed = all(case.op == "eq" and case.args[0] is x and x not in case.args[1].free for case in cases)
    return [case.args[1] for case in cases] if listed and all(c.args[1].sort.within(x.sort) for c in cases) else []


def _assign_equations(hypotheses: Iterable[Expr], variables: Sequence[Var]) -> dict[Var, tuple[Expr, Expr]]:
    """For as many equations as possible, a variable to solve for, so that no solution depends on itself."""
    chosen: dict[Var, tuple[Expr, Expr]] = {}

    def needs(y: Var, x: Var) -> bool:
        return y is x or (y in chosen and any(needs(z, x) for z in chosen[y][1].free - {y}))

    for h in hypotheses:
        if h.op != "eq" or (g := gap(h)) is None:
            continue
        for y, (_, earlier) in chosen.items():
            if y in g.free and len(solution := roots(earlier, y)) == 1 and g.size * solution[0].size < 20_000:
                g = substitute(g, {y: solution[0]})
        sort = COMPLEX if g.sort == COMPLEX else REAL
        free = [x for x in reversed(variables) if x in g.free and x not in chosen]
        usable = [x for x in free if x.sort == sort or (x.sort == g.sort == INT and _has_unit_slope(g, x))]
        if usable := [x for x in usable if not any(needs(y, x) for y in g.free - {x})]:
            chosen[min(usable, key=lambda x: (degree(g, x), x not in h.args))] = h, g
    return chosen


def _has_unit_slope(g: Expr, x: Var) -> bool:
    return degree(g, x) == 1 and slope(g, x) in (ONE, Num(-1)) and roots(g, x)[0].sort == INT


def sequences_read(*statements: Expr) -> frozenset[Var]:
    """A run's free sequence is otherwise read only before its first step, where each term is a variable of its own."""
    nodes = list(subterms(*statements, under_binders=True))
    runs = (node for node in nodes if isinstance(node, Bind) and node.op == "run")
    stepless = (r.rest for run in runs for r in recurrences(run) if r.step is None)
    direct = (node.args[0] for node in nodes if node.op == "at")
    return frozenset(x for x in (*stepless, *direct) if isinstance(x, Var))


def _loop_variables(*statements: Expr) -> tuple[frozenset[Var], frozenset[Var]]:
    """Those that set the length of a loop, and those that set the size of a matrix."""
    looping: set[Var] = set()
    sizing: set[Var] = set()
    for node in subterms(*statements, under_binders=True):
        if node.op == "at":
            looping |= node.args[1].free
        elif node.op in _SIZES:
            sizing.update(*(arg.free for arg in node.args))
        elif isinstance(node, Bind) and node.op in _LOOPS and node.variables[0].sort == INT:
            looping |= node.args[0].free
    return frozenset(looping | sizing), frozenset(sizing)
