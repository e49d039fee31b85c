"""When an explicit function or operator belongs to a class, from the class's row.

Formulas. f − m‖·‖²/2 is convex just if no second derivative is below m and no slope jumps down; L‖·‖²/2 − f likewise.
A sum over the coordinates lies in such a class just if each of its terms does. An operator's law is a quadratic form in
x − y and Ax − Ay that is concave in the second, so a continuous graph on the line obeys it just if each of its pieces
does, and an affine map just if a matrix is semidefinite. These conditions are necessary as well as sufficient.

Samples. They belong to some member if they obey the laws of one class that interpolates. If they obey a convex class's
laws strictly, the largest of their tangents is affine near each of them, once m‖·‖²/2 is taken off; smoothing it then
gives a differentiable member of that class with the same samples. Each of these members is finite everywhere.

References: Taylor, Hendrickx and Glineur, Mathematical Programming 161 (2017), Theorem 4, and SIAM Journal on
Optimization 27 (2017), section 3; Ryu, Taylor, Bergeling and Giselsson, the same journal 30 (2020), section 2.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import combinations, permutations

from symbolic.language.build import FALSE, TRUE, all_of, any_of, call, lt, ne
from symbolic.language.classes import CLASSES, Class
from symbolic.language.explicit import Coordinates, dimension_of
from symbolic.language.sorts import FUNCTION, VECTOR
from symbolic.language.traversal import replace, substitute, transform
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.classes import Sample, between, curvature, inequalities
from verify.kernel.matrices import Grid, determinant, principal_minors
from verify.kernel.members.graphs import Graph
from verify.kernel.members.objects import Blend, Envelope, Pieces, Samples
from verify.kernel.members.terms import NO_VALUE, at_most, dot, known, less, point, same, settled, squared

Law = Callable[[Sequence[Expr], Sequence[Expr]], Expr]
"""From two samples, each a point, a slope and perhaps a value, to a comparison."""


def belongs(member: Pieces | Samples, domain: Expr) -> Expr:
    """The class's parameters are in coordinates already, and are admissible."""
    row = CLASSES[domain.op]
    if isinstance(member, Blend):
        convex = known(all_of(*(at_most(0, c) for c, _ in member.weights)))
        return {"differentiable": TRUE, "convex": convex}.get(row.name, NO_VALUE)
    if isinstance(member, Samples):
        widest = {"differentiable": member.is_single, "convex": member.is_convex, "monotone": member.is_convex}
        return TRUE if domain in member.classes or widest.get(row.name) else NO_VALUE
    if not row.shaped:
        return NO_VALUE
    return _function(member, row, domain) if row.sort == FUNCTION else _operator(member, row, domain)


def is_convex(f: Pieces | Samples) -> Expr:
    return belongs(f, call("convex"))


def is_single(member: Pieces | Samples) -> Expr:
    """That it has one gradient, or one value, at each point."""
    if isinstance(member, Samples):
        return TRUE if member.is_single else NO_VALUE
    return all_of(*(FALSE if g.has_ends else g.at_each_kink(lambda w: same(w, ZERO)) for g in member.graphs))


def _function(f: Pieces, row: Class, domain: Expr) -> Expr:
    low, high = curvature(call("member", Var("f", FUNCTION), domain))
    conditions = [_shape(f, row)]
    for side, bound in ((1, low), (-1, high)):
        if bound and f.coupling:
            M = tuple(
                tuple(side * (a - bound if i == j else a) for j, a in enumerate(r)) for i, r in enumerate(f.matrix)
            )
            conditions.append(_semidefinite(M))
        elif bound:
            conditions += [g.on_each_piece(_beyond(bound, side)) for g in f.graphs]
    if row.quadratic:
        conditions += [_is_quadratic(g) for g in f.graphs]
    if row.attained:
        conditions.append(has_minimiser(f))
    for law in laws(domain, len(f.graphs), lambda names, is_law: is_law and names == {"gx"}):
        steepest = point(g.steepest for g in f.graphs)  # a bound on the size of the slope
        outer = [a for g in f.graphs for _, a, _ in g.outer_pieces()] + [a for r in f.coupling or () for a in r]
        conditions += [*(same(a, ZERO) for a in outer), law((steepest, steepest), (steepest, steepest))]
    return all_of(*conditions)


def _beyond(bound: Expr, side: int) -> Callable[[Expr], Expr]:
    return lambda a: at_most(bound, a) if side > 0 else at_most(a, bound)


def _is_quadratic(graph: Graph) -> Expr:
    first = graph.curvature(ZERO, 1)
    return graph.on_each_piece(lambda a: same(a, first))


def _shape(member: Pieces, row: Class) -> Expr:
    """What the row's flags say of the ends and the kinks."""
    if row.sort == FUNCTION and row.finite and any(g.has_ends for g in member.graphs):
        return FALSE
    if row.single:
        return is_single(member)
    return all_of(*(all_of(g.is_proper, g.at_each_kink(lambda w: at_most(0, w))) for g in member.graphs))


def has_minimiser(f: Pieces) -> Expr:
    """A quadratic has one if it is convex, and its gradient at 0 lies in the range of its Hessian."""
    if not f.coupling:
        return all_of(*(g.has_minimiser for g in f.graphs))
    (a, b), (_, d), (p, q) = *f.matrix, (g.offset for g in f.graphs)
    in_range = all_of(same(d * p, b * q), same(a * q, b * p), any_of(less(0, a + d), same(p**2 + q**2, ZERO)))
    return all_of(_semidefinite(f.matrix), any_of(less(0, determinant(f.matrix)), in_range))


def _operator(A: Pieces, row: Class, domain: Expr) -> Expr:
    conditions = [_shape(A, row)]
    for law in laws(domain, len(A.graphs) if A.coupling else 1, lambda _, is_law: is_law):
        if A.coupling:
            conditions.append(_semidefinite(_form(law, A.matrix)))
        else:
            conditions += [g.on_each_piece(_on_a_line(law)) for g in A.graphs]
    return all_of(*conditions)


def _on_a_line(law: Law) -> Callable[[Expr], Expr]:
    return lambda a: settled(law((ONE, a), (ZERO, ZERO)))


def _form(law: Law, M: Grid) -> Grid:
    """The matrix of the law's slack between z and 0 for the map z ↦ Mz of the plane, by polarisation."""

    def slack(*z: Expr) -> Expr:
        origin = point((ZERO, ZERO))
        small, large = law((point(z), point(dot(row, z) for row in M)), (origin, origin)).args
        return large - small

    a, d = slack(ONE, ZERO), slack(ZERO, ONE)
    b = (slack(ONE, ONE) - a - d) / 2
    return (a, b), (b, d)


def _semidefinite(M: Grid) -> Expr:
    return all_of(*(at_most(0, minor) for size in range(1, len(M) + 1) for minor in principal_minors(M, size)))


def interpolates(member: Samples) -> Expr:
    """A condition under which some member of all its classes has these samples."""
    if isinstance(member, Blend):
        return all_of(*(interpolates(part) for _, part in member.parts))
    narrow = [domain for domain in member.classes if domain.op != "differentiable"]
    samples, dimension = [sample.args for sample in member.written.args], dimension_of(member.written)
    if not narrow:
        return all_of(*(ne(p[0], q[0]) for p, q in combinations(samples, 2))) if member.classes else FALSE
    domain, row = narrow[0], CLASSES[narrow[0].op]
    if len(narrow) > 1 or not row.interpolates:
        return FALSE

    def obeyed(wanted: bool) -> Iterator[Expr]:
        strictly = member.is_single and not row.single
        for law in laws(domain, dimension, lambda names, is_law: is_law == wanted and names == {"gx"}):
            yield from (law(p, p) for p in samples)
        for law in laws(domain, dimension, lambda names, is_law: is_law == wanted and names != {"gx"}):
            yield from (lt(*law(p, q).args) if strictly else law(p, q) for p, q in permutations(samples, 2))

    low, high = curvature(call("member", Var("f", FUNCTION), domain)) if row.sort == FUNCTION else (None, None)
    proper = less(low, high) if low and high else TRUE  # else the laws say nothing of the values
    rest = proper if proper is TRUE or isinstance(member, Envelope) else any_of(proper, all_of(*obeyed(False)))
    return all_of(same(squared(samples[0][1]), ZERO) if row.attained else TRUE, *obeyed(True), rest)


def laws(domain: Expr, dimension: int, wanted: Callable[[frozenset[str], bool], bool]) -> list[Law]:
    def law(index: int) -> Law:
        template, slots, parameters = _template(domain.op, index, dimension)
        given = dict(zip(parameters, domain.args[::-1], strict=False))
        return lambda p, q: substitute(
            template, given | {x: v for xs, vs in zip(slots, (p, q), strict=True) for x, v in zip(xs, vs, strict=False)}
        )

    formulas = enumerate(inequalities(CLASSES[domain.op]))
    return [law(index) for index, formula in formulas if wanted(formula.names, formula.is_law)]


@lru_cache(maxsize=256)
def _template(name: str, index: int, dimension: int) -> tuple[Expr, list[tuple[Var, ...]], list[Var]]:
    """An inequality in coordinates; its variables for each of two samples; and those for the parameters, last first."""
    row, concrete = CLASSES[name], Coordinates(dimension, {})
    f, parameters = Var("f", row.sort), [Var(each) for each in row.parameters[row.implied :]]
    p, q = (Sample(Var(x, VECTOR), Var(f"g{x}", VECTOR)) for x in "xy")
    statement = between(call("member", f, call(name, *[ZERO] * row.implied, *parameters)), index, p, q)
    if row.sort == FUNCTION:
        statement = replace(statement, {call("value", f, Var(x, VECTOR)): Var(f"f{x}") for x in "xy"})
    slots = [(*(concrete.variable(Var(v, VECTOR)) for v in (x, f"g{x}")), Var(f"f{x}")) for x in "xy"]
    return concrete(squares_as_products(statement)), [tuple(each) for each in slots], parameters[::-1]


def squares_as_products(expr: Expr) -> Expr:
    """With ⟨u, u⟩ for ‖u‖², so that rational coordinates need no root."""
    return transform(
        expr,
        lambda t: (
            call("dot", *t.args[0].args * 2)
            if t.op == "pow" and t.args[0].op == "norm" and t.args[1].rational == 2 and t.args[0].args[0].sort == VECTOR
            else t
        ),
    )
