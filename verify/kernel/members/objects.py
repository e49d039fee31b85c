"""The functions, operators and sets that a witness writes (see `symbolic.language.operations.members`).

A function or an operator is given by formulas, as `Pieces`, or by finitely many `Samples`.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

from symbolic.language.build import MINUS_OO, OO, TRUE, all_of, call, interval, total
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import inner, value_at
from symbolic.language.sorts import FUNCTION, SortError
from symbolic.language.tree import ZERO, App, Expr, Var
from verify.kernel.classes import curvature
from verify.kernel.matrices import Grid, grid
from verify.kernel.members.graphs import LEFT, RIGHT, Graph
from verify.kernel.members.regions import Ball, Box, Flat, HalfSpace, Hull, Listed, Region
from verify.kernel.members.terms import (
    at_most,
    dot,
    entries,
    greatest,
    greatest_of,
    guarded,
    if_zero,
    looked_up,
    point,
    same,
    squared,
)


@dataclass(frozen=True)
class Pieces:
    """A graph for each coordinate, plus x ↦ coupling·x, whose diagonal is 0. Coupled graphs are straight lines.

    As a function it is the sum of the graphs' heights and ⟨x, coupling·x⟩/2, and the coupling is symmetric.
    """

    graphs: tuple[Graph, ...]
    coupling: Grid | None = None

    def __post_init__(self) -> None:
        if self.coupling and not self.is_straight:
            raise SortError("a piecewise function and a quadratic with mixed terms have no sum in closed form")

    @staticmethod
    def affine(M: Grid, offsets: tuple[Expr, ...], constant: Expr = ZERO) -> Pieces:
        graphs = tuple(Graph(ZERO if i else constant, p, M[i][i]) for i, p in enumerate(offsets))
        coupling = tuple(tuple(ZERO if i == j else a for j, a in enumerate(row)) for i, row in enumerate(M))
        return Pieces(graphs, coupling if any(a is not ZERO for row in coupling for a in row) else None)

    @property
    def is_straight(self) -> bool:
        return all(graph.is_straight for graph in self.graphs)

    @property
    def matrix(self) -> Grid:
        """Of an affine map."""
        rows = enumerate(self.coupling or [[ZERO] * len(self.graphs)] * len(self.graphs))
        return tuple(tuple(self.graphs[i].slope if i == j else a for j, a in enumerate(row)) for i, row in rows)

    def __add__(self, other: Pieces) -> Pieces:
        coupling = self.coupling or other.coupling
        if self.coupling and other.coupling:
            coupling = tuple(
                tuple(map(Expr.__add__, *rows)) for rows in zip(coupling or (), other.coupling, strict=True)
            )
        return Pieces(tuple(map(Graph.__add__, self.graphs, other.graphs)), coupling)

    def times(self, c: Expr) -> Pieces:
        coupling = self.coupling and tuple(tuple(c * a for a in row) for row in self.coupling)
        return Pieces(tuple(graph.times(c) for graph in self.graphs), coupling)

    def _each(self, x: Expr) -> zip[tuple[Graph, Expr]]:
        return zip(self.graphs, entries(x), strict=True)

    def _coupled(self, x: Expr) -> list[Expr]:
        return [dot(row, entries(x)) for row in self.coupling] if self.coupling else [ZERO] * len(self.graphs)

    def is_finite_at(self, x: Expr) -> Expr:
        return all_of(*(graph.domain.holds(t) for graph, t in self._each(x)))

    def value(self, x: Expr) -> Expr:
        heights = total(graph.height(t) for graph, t in self._each(x))
        return guarded(heights + dot(self._coupled(x), entries(x)) / 2, self.is_finite_at(x))

    def gradient(self, x: Expr) -> Expr:
        slopes = (graph.slope_at(t) + more for (graph, t), more in zip(self._each(x), self._coupled(x), strict=True))
        return guarded(point(slopes), all_of(*(graph.has_one_slope(t) for graph, t in self._each(x))))

    def image(self, x: Expr) -> Region:
        if self.coupling:
            return Box.at(self.gradient(x))
        return Box(tuple(graph.slopes(t) for graph, t in self._each(x)), self.is_finite_at(x))

    def resolvent(self, u: Expr, s: Expr) -> Expr:
        """Where it is monotone, and s > 0."""
        if not self.coupling:
            return point(graph.resolvent(t, s) for graph, t in self._each(u))
        (a, b), (c, d) = ((s * entry for entry in row) for row in self.matrix)
        x, y = (t - s * graph.offset for graph, t in self._each(u))
        determinant = (1 + a) * (1 + d) - b * c
        return point((((1 + d) * x - b * y) / determinant, ((1 + a) * y - c * x) / determinant))


@dataclass(frozen=True)
class Samples:
    """Some member of all the `classes` that has these samples, and is nowhere oo. Nothing else is known of it."""

    written: Expr
    classes: tuple[Expr, ...] = ()

    @property
    def points(self) -> list[tuple[Expr, Expr]]:
        return [(sample.args[0], sample.args[1]) for sample in self.written.args]

    @property
    def is_single(self) -> bool:
        return any(CLASSES[each.op].single for each in self.classes)

    @property
    def is_convex(self) -> bool:
        return any(CLASSES[each.op].convex for each in self.classes)

    def is_finite_at(self, _: Expr) -> Expr:
        return TRUE

    def value(self, x: Expr) -> Expr:
        return value_at(self.written, x)

    def gradient(self, x: Expr) -> Expr:
        if not self.is_single:
            raise SortError("samples do not show that a function has a gradient, or an operator one value")
        return looked_up([(if_zero(squared(x - y)), g) for y, g in self.points])

    def image(self, x: Expr) -> Region:
        """A convex function that is nowhere oo has a subgradient everywhere; an operator may have no value."""
        inhabited = self.is_single or self.written.op == "interpolant"
        return Listed([(same(x, y), g) for y, g in self.points], TRUE if inhabited else None)

    def resolvent(self, u: Expr, s: Expr) -> Expr:
        return looked_up([(if_zero(squared(u - (y + s * g))), y) for y, g in self.points])


@dataclass(frozen=True)
class Envelope(Samples):
    """The least member of one class of functions, with the curvatures m < L, that has these samples.

    Let Tᵢ be the parabola of curvature m that touches sample i, and cᵢ its slope at 0. Less m‖·‖²/2, the function is
    the Moreau envelope, with the step 1/(L − m), of the largest of Tᵢ − m‖·‖²/2 + ‖cᵢ‖²/2(L − m). So it is Tᵢ, and has
    its slope, wherever Tᵢ >= Tⱼ + ‖cᵢ − cⱼ‖²/2(L − m) for each j. With no L it is simply the largest Tᵢ. An irrational
    point is thus placed by inequalities, which balls can decide.
    """

    @cached_property
    def _curvatures(self) -> tuple[Expr, Expr | None]:
        low, high = (
            curvature(call("member", Var("f", FUNCTION), self.classes[0])) if len(self.classes) == 1 else (None, None)
        )
        if low is None:
            raise SortError("an envelope belongs to one class, which bounds its curvature")
        return low, high

    def _tangent(self, i: int, x: Expr) -> tuple[Expr, Expr]:
        """The value and the slope of Tᵢ."""
        (y, g, v), m = self.written.args[i].args, self._curvatures[0]
        height = v + inner(g, x - y)
        return (height, g) if m is ZERO else (height + m / 2 * squared(x - y), g + m * (x - y))

    def _shortfall(self, i: int, x: Expr) -> Expr:
        """0 where the function is known to be Tᵢ, and else positive."""
        (m, L), points = self._curvatures, self.points
        slopes = [g - m * y for y, g in points]
        room = [ZERO if L is None else squared(slopes[i] - c) / (2 * (L - m)) for c in slopes]
        gaps = (self._tangent(j, x)[0] + room[j] - self._tangent(i, x)[0] for j in range(len(points)) if j != i)
        return greatest_of(gaps)

    def _where(self, field: int, x: Expr) -> Expr:
        indices = range(len(self.points))
        return looked_up([(if_zero(self._shortfall(i, x)), self._tangent(i, x)[field]) for i in indices])

    def value(self, x: Expr) -> Expr:
        if self._curvatures[1] is None and not self.is_single:
            return reduce(greatest, (self._tangent(i, x)[0] for i in range(len(self.points))))
        return self._where(0, x)

    def gradient(self, x: Expr) -> Expr:
        return self._where(1, x) if self.is_single else super().gradient(x)

    def image(self, x: Expr) -> Region:
        return Listed(
            [(at_most(self._shortfall(i, x), 0), self._tangent(i, x)[1]) for i in range(len(self.points))], TRUE
        )

    def resolvent(self, u: Expr, s: Expr) -> Expr:
        m = self._curvatures[0]
        feet = [(u - s * (g - m * y)) / (1 + s * m) for y, g in self.points]
        return looked_up([(if_zero(self._shortfall(i, x)), x) for i, x in enumerate(feet)])


@dataclass(frozen=True)
class Blend(Samples):
    """A weighted sum of differentiable convex functions, each given by samples. Equal samples give the same function.

    What is declared of it counts for nothing: its classes follow from the signs of its `weights`.
    """

    weights: tuple[tuple[Expr, Expr], ...] = ()

    @staticmethod
    def of(terms: Iterable[tuple[Expr, Expr]]) -> Blend:
        weights: dict[Expr, Expr] = {}
        for c, part in terms:
            weights[part] = weights.get(part, ZERO) + c
        return Blend(next(iter(weights)), (), tuple((c, part) for part, c in weights.items()))

    @property
    def parts(self) -> list[tuple[Expr, Samples]]:
        return [(c, Samples(part, (call("convex"), call("differentiable")))) for c, part in self.weights]

    @property
    def is_single(self) -> bool:
        return True

    def value(self, x: Expr) -> Expr:
        return reduce(Expr.__add__, (c * part.value(x) for c, part in self.parts))

    def gradient(self, x: Expr) -> Expr:
        return reduce(Expr.__add__, (c * part.gradient(x) for c, part in self.parts))

    def image(self, x: Expr) -> Region:
        return Box.at(self.gradient(x))

    def resolvent(self, u: Expr, s: Expr) -> Expr:
        raise SortError("a blend has no proximal point in closed form")


def read(written: Expr) -> Pieces | Samples | Region:
    match written:
        case App("interpolant" | "pairs"):
            return Samples(written)
        case App("envelope"):
            return Envelope(written)
        case App("blend", terms):
            return Blend.of(zip(terms[::2], terms[1::2], strict=True))
        case App("spline", (_, _, central, *knots)):
            return Pieces((_spline(written, central, knots),))
        case App("paraboloid", (s, c, diagonal)):
            parts = (Graph(a * t**2 / 2, -(a * t), a) for t, a in zip(s.args, diagonal.args, strict=True))
            return Pieces((next(parts) + Graph(c), *parts))
        case App("piecewise"):
            return Pieces((_graph(written),))
        case App("separable", parts):
            return Pieces(tuple(map(_graph, parts)))
        case App("slopes", (f,)) if isinstance(pieces := read(f), Pieces):
            return pieces
        case App("quadric", (a, b, d, p, c)):
            return Pieces.affine(((a, b), (b, d)), p.args, c)
        case App("affine", (M, p)):
            return Pieces.affine(grid(M), p.args)
        case App("box", sides):
            return Box(tuple(_within(side).domain for side in sides))
        case App("ball", (centre, radius)):
            return Ball(centre, radius)
        case App("half_space", (normal, level)):
            return HalfSpace(normal, level)
        case App("flat", (base, *directions)):
            return Flat(base, tuple(directions))
        case App("hull", corners):
            return Hull(corners)
    raise SortError("a function, an operator or a set is not given explicitly")


def _spline(written: Expr, central: Expr, knots: list[Expr]) -> Graph:
    """The same function as `value_at` gives."""
    s, c = written.args[:2]
    graph, last = Graph(c + central * s**2 / 2, -(central * s), central), {"above": central, "below": central}
    for knot in knots:
        b, a = knot.args
        graph += Graph(bends=((RIGHT if knot.op == "above" else LEFT, b, a - last[knot.op]),))
        last[knot.op] = a
    return graph


def _graph(written: Expr) -> Graph:
    def part(node: Expr) -> Graph:
        if node.op == "kink":
            return Graph(kinks=((node.args[0], node.args[1]),))
        if node.op in ("upward", "downward"):
            return Graph(bends=((RIGHT if node.op == "upward" else LEFT, node.args[0], node.args[1]),))
        return _within(node)

    constant, offset, slope, *parts = written.args
    return reduce(Graph.__add__, map(part, parts), Graph(constant, offset, slope))


def _within(side: Expr) -> Graph:
    low, high = side.args
    if side is not interval(low, high) or low is OO or high is MINUS_OO:
        raise SortError("an interval of a witness is closed")
    return Graph(low=None if low is MINUS_OO else low, high=None if high is OO else high)
