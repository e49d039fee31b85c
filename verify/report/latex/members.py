"""The figure of a counterexample over classes: graphs on the line, or the path of the iterates in the plane."""

from collections.abc import Iterator, Mapping, Sequence
from math import atan2, cos, dist, isfinite, pi, sin

from symbolic.language.sorts import FUNCTION, OPERATOR, SET
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, Expr
from symbolic.language.unparse import name
from verify.claims.model import Proposition
from verify.kernel.instance import members_of
from verify.kernel.members.graphs import Graph
from verify.kernel.members.objects import Pieces, read
from verify.kernel.members.regions import Ball, Box, Flat, HalfSpace, Hull, Region
from verify.kernel.members.terms import entries
from verify.report.latex.curves import height, heights, spread
from verify.report.latex.formulas import Formulas
from verify.report.latex.plots import DOTS, MARKED, Points, Series, figure, plot
from verify.search.refute.members.display import X, iterates

_MOST_ITERATES, _MOST_GRAPHS, _POINTS = 60, 4, 61


def members_figure(proposition: Proposition, witness: Mapping[str, Expr], formulas: Formulas) -> str:
    """Empty in more dimensions, and where nothing is given by a formula."""
    dimension, members = members_of(proposition, witness) or (0, {})
    if dimension not in (1, 2):
        return ""
    terms = list(iterates(proposition, witness).values())
    path = [tuple(map(height, entries(term))) for term in terms[:_MOST_ITERATES]]
    path = [point for point in path if all(map(isfinite, point))]
    named = {formulas.inline(name(x.name)): value for x, value in members.items()}
    picture = _on_the_line(named, [x for (x,) in path]) if dimension == 1 else _in_the_plane(named, path)
    which = f" The first {len(path)} iterates are shown." * (len(terms) > len(path))
    return figure(picture, f"The counterexample{'; the start is circled' * bool(path)}.{which}")


def _on_the_line(members: Mapping[str, Expr], visited: Sequence[float]) -> str:
    """The iterates lie on the first graph. An operator's graph is that of its values."""
    found = ((label, value, read(value)) for label, value in members.items() if value.sort in (FUNCTION, OPERATOR))
    graphs = [(label, value.sort == FUNCTION, f.graphs[0]) for label, value, f in found if isinstance(f, Pieces)]
    if not graphs:
        return ""
    sets = {label: read(value) for label, value in members.items() if value.sort == SET}
    ranges = {label: region.ranges[0] for label, region in sets.items() if isinstance(region, Box)}
    knots = [height(b) for _, _, graph in graphs for b in graph.knots]
    landmarks = [*visited, *knots, *(height(end) for r in ranges.values() for end in (r.low, r.high))]
    margin = (max(landmarks) - min(landmarks)) / 8 or 1
    low, high = min(landmarks) - margin, max(landmarks) + margin
    near_knots = [b + side * margin / 1000 for b in knots for side in (-1, 0, 1)]
    places = sorted({*map(height, spread(X, low, high, _POINTS)), *near_knots})
    series = [Series(_graph(graph, is_value, places), label) for label, is_value, graph in graphs[:_MOST_GRAPHS]]
    for label, r in ranges.items():
        ends = low if r.no_low is ONE else height(r.low), high if r.no_high is ONE else height(r.high)
        series.append(Series([(end, 0) for end in ends], label, "line width=3pt,black!30,solid"))
    return plot([*series, *_path(_graph(graphs[0][2], graphs[0][1], visited))], "$x$", height=7)


def _graph(graph: Graph, is_value: bool, places: Sequence[float]) -> Points:
    formula = Pieces((graph,)).value(X) if is_value else graph.slope_at(graph.domain.nearest(X))
    exact = [spread(X, place, place, 2)[0] for place in places]
    inside = [height(substitute(graph.domain.nearest(X), {X: place})) for place in exact] if graph.has_ends else places
    return list(zip(places if is_value else inside, heights(formula, X, exact), strict=True))


def _path(points: Points) -> Iterator[Series]:
    yield Series(points, "the iterates", f"{DOTS},thin")
    yield Series(points[:1], "", MARKED)


def _in_the_plane(members: Mapping[str, Expr], path: Sequence[tuple[float, ...]]) -> str:
    points = [(x, y) for x, y in path]
    sets = {label: read(value) for label, value in members.items() if value.sort == SET}
    reach = 1.2 * max((dist(point, (0, 0)) for point in points), default=1) or 1
    outlines = [Series(_outline(each, reach), label) for label, each in sets.items() if isinstance(each, Region)]
    is_drawn = len(points) > 1 or any(each.points for each in outlines)
    return plot([*outlines, *_path(points)], "$x_1$", "$x_2$", height=9) if is_drawn else ""


def _outline(region: Region, reach: float) -> Points:
    """Of a set with no bound, the part of its edge within this reach."""

    def at(v: Expr) -> complex:
        return complex(*map(height, entries(v)))

    def line(base: complex, direction: complex) -> list[complex]:
        return [base + side * reach * direction / abs(direction) for side in (-1, 1)] if direction else [base]

    corners: list[complex] = []
    match region:
        case Ball(centre, radius):
            turns = (2 * pi * i / (_POINTS - 1) for i in range(_POINTS))
            corners = [at(centre) + height(radius) * complex(cos(t), sin(t)) for t in turns]
        case HalfSpace(normal, level):
            corners = line(at(normal) * height(level) / abs(at(normal)) ** 2, 1j * at(normal))
        case Flat(base, (direction,)):
            corners = line(at(base), at(direction))
        case Box((r, s)):
            (a, b), (c, d) = (
                (
                    -reach if each.no_low is ONE else height(each.low),
                    reach if each.no_high is ONE else height(each.high),
                )
                for each in (r, s)
            )
            corners = [complex(*pair) for pair in ((a, c), (b, c), (b, d), (a, d), (a, c))]
        case Hull(points):
            corners = _hull(list(map(at, points)))
    return [(z.real, z.imag) for z in corners]


def _hull(points: Sequence[complex]) -> list[complex]:
    """The closed polygon around them, by Graham's scan."""
    first = min(points, key=lambda z: (z.imag, z.real))
    corners = [first]
    for z in sorted(set(points) - {first}, key=lambda z: (atan2((z - first).imag, (z - first).real), abs(z - first))):
        while len(corners) > 1 and ((corners[-1] - corners[-2]).conjugate() * (z - corners[-1])).imag <= 0:
            corners.pop()
        corners.append(z)
    return [*corners, first]
