"""The minimisers of a quadratic plus multiples of explicit functions, over a region.

A sum over the coordinates is minimised in each of them. Otherwise a convex sum is least at x if 0 lies in the sum of
its parts' subdifferentials and the region's normal cone there (Rockafellar, Convex Analysis, Theorems 23.8 and 27.4).
"""

from collections.abc import Sequence
from dataclasses import dataclass

from symbolic.language.build import TRUE, all_of, any_of, implies, total
from symbolic.language.sorts import SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.matrices import principal_minors
from verify.kernel.members.conditions import has_minimiser, is_convex
from verify.kernel.members.graphs import Graph
from verify.kernel.members.objects import Pieces, Samples
from verify.kernel.members.regions import Ball, Box, Flat, Hull, Region, descended, is_region
from verify.kernel.members.terms import at_most, dot, entries, guarded, if_zero, known, less, point, squared


def quadratic_part(body: Expr, z: Sequence[Var], values: Sequence[Var]) -> tuple[Pieces, list[Expr]]:
    """A polynomial as a quadratic in z, but for its constant term, and a multiple of each of the `values`."""
    moving = frozenset((*z, *values))
    for node in subterms(body, under_binders=True):
        fixed = node.args[1:] if node.op in ("div", "pow") else node.args if node.op == "sum" else ()
        natural = node.op != "pow" or node.args[1].rational in (1, 2)
        allowed = node.op in ("variable", "add", "sub", "neg", "mul", "div", "pow", "sum") and natural
        if node.free & moving and (not allowed or any(part.free & moving for part in fixed)):
            raise SortError("the minimisers of this formula have no closed form")
    slopes, weights = [derivative(body, x) for x in z], [derivative(body, t) for t in values]
    H = tuple(tuple(derivative(slopes[min(i, j)], z[max(i, j)]) for j in range(len(z))) for i in range(len(z)))
    if any(part.free & moving for part in (*weights, *(a for row in H for a in row))):
        raise SortError("the minimisers of this formula have no closed form")
    at_origin = dict.fromkeys(moving, ZERO)
    return Pieces.affine(H, tuple(substitute(slope, at_origin) for slope in slopes)), weights


def minimisers(formulas: Pieces, sampled: Sequence[tuple[Expr, Samples]], region: Region) -> Region:
    if not sampled and not formulas.coupling:
        if isinstance(region, Box) and (sides := _sides(region)):
            return _separately(formulas + Pieces(sides))
        if isinstance(region, Flat) and len(formulas.graphs) == 1 and not formulas.graphs[0].has_ends:
            (graph,), still = formulas.graphs, if_zero(total(map(squared, region.directions)))
            inhabited = all_of(known(graph.is_convex), any_of(less(0, still), graph.has_minimiser))
            return Box((graph.minimisers().unless(still, region.base),), inhabited)
    return _Optimal(formulas, sampled, region)


def _sides(box: Box) -> tuple[Graph, ...] | None:
    """Its indicator function, if it is known which ends there are."""
    if box.where is not TRUE or any(end.rational is None for r in box.ranges for end in (r.no_low, r.no_high)):
        return None
    return tuple(
        Graph(low=r.low if r.no_low is ZERO else None, high=r.high if r.no_high is ZERO else None) for r in box.ranges
    )


def _separately(f: Pieces) -> Region:
    box = Box(tuple(graph.minimisers() for graph in f.graphs), has_minimiser(f))
    return box if is_convex(f) is TRUE else _Separable(f, box)


@dataclass(frozen=True)
class _Separable(Region):
    """`box` is the set where the function is convex."""

    f: Pieces
    box: Box

    def holds(self, v: Expr) -> Expr:
        convex = is_convex(self.f)
        least = all_of(*(graph.is_least_at(t) for graph, t in zip(self.f.graphs, entries(v), strict=True)))
        return all_of(implies(convex, self.box.holds(v)), any_of(convex, least))

    def nearest(self, v: Expr) -> Expr:
        return guarded(self.box.nearest(v), is_convex(self.f))

    def nonempty(self) -> Expr:
        return self.box.where


@dataclass(frozen=True)
class _Optimal(Region):
    """The points that meet the condition for optimality."""

    formulas: Pieces
    sampled: Sequence[tuple[Expr, Samples]]
    region: Region
    exact = False

    @property
    def _origin(self) -> Expr:
        return point([ZERO] * len(self.formulas.graphs))

    def holds(self, v: Expr) -> Expr:
        convex = all_of(is_convex(self.formulas), *(all_of(at_most(0, w), is_convex(f)) for w, f in self.sampled))
        slopes = self.formulas.image(v)
        for w, f in self.sampled:
            slopes += Box.at(w * f.gradient(v)) if f.is_single else f.image(v).times(w)
        return all_of(convex, (slopes + self.region.normals(v)).holds(self._origin))

    def pick(self, v: Expr) -> Expr:
        f, region = self.formulas, self.region
        if not self.sampled and f.is_straight and not f.coupling and len({g.slope for g in f.graphs}) == 1:
            offsets, slope = point(g.offset for g in f.graphs), f.graphs[0].slope
            if slope is ZERO and isinstance(region, Ball):
                return region.lowest(offsets, v)
            if (slope.rational or 0) > 0 or (slope.rational is None and not isinstance(region, Flat)):
                return guarded(region.nearest(-offsets / slope), less(0, slope))
        guess = self._guess(v)
        return guarded(guess, self.holds(guess))

    def _guess(self, v: Expr) -> Expr:
        f, region, axes = self.formulas, self.region, range(len(self.formulas.graphs))
        if isinstance(region, Box) and all(r.no_low is r.no_high is ONE for r in region.ranges):
            region = Flat(v, tuple(point(ONE if i == j else ZERO for j in axes) for i in axes))
        if self.sampled or not f.is_straight or not isinstance(region, Flat):
            return v
        return descended(
            region.nearest(v), region.directions, f.gradient, lambda d: point(dot(row, entries(d)) for row in f.matrix)
        )

    def nonempty(self) -> Expr:
        f = self.formulas
        if isinstance(self.region, Ball | Hull) and not any(g.has_ends for g in f.graphs):
            return TRUE  # a continuous function on a compact set
        if self.sampled:
            return known(any_of(*(self.holds(x) for _, each in self.sampled for x, _ in each.points)))
        found = self.holds(self._guess(self._origin))
        if not f.is_straight or len(f.graphs) > 2:
            return known(found)
        definite = (less(0, principal_minors(f.matrix, size + 1)[0]) for size in range(len(f.graphs)))
        return known(any_of(all_of(*definite, is_region(self.region)), found))
