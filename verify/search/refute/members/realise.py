"""From numerical interpolation data to an explicit function with exact numbers.

On the line, the gradient between two neighbouring points takes the slopes m, L, m. The length of the middle part fixes
the rise of the gradient, and its position the rise of the function.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from flint import fmpq

from symbolic.language.build import call
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import ZERO, Expr, Num
from verify.search.estimation.forms import approximate
from verify.search.polynomial.conic.semidefinite import Subspace, simplest
from verify.search.refute.members.worst_case import Data, WorstCase

Sample = tuple[fmpq, fmpq, fmpq]
"""A point of the line, with the gradient and the value there."""
TOLERANCES = (3e-2, 3e-3, 3e-4, 1e-5, 1e-7, 1e-9)


def realisations(case: WorstCase, centres: Mapping[Expr, Expr], data: Data) -> Iterator[dict[Expr, Expr]]:
    """Values for the functions and the vector atoms, the simplest numbers first."""
    ring = case.setting.ring
    dimension = len(next(iter(data.vectors.values())))
    unit = float(approximate(case.forms.unit))
    match_values = not case.equations or any("value" in term.ops for term in case.terms)
    space: Subspace[fmpq] = Subspace()
    for equation in case.equations:
        space.impose(case.linear(equation))
    for tolerance in TOLERANCES:
        near = {
            i: [simplest(x, tolerance * (unit if atom.op == "grad" else 1)) for x in data.vectors[atom].tolist()]
            for i, atom in enumerate(ring.atoms)
            if atom.sort == VECTOR
        }
        exact = {
            i: [sum((c * near[j][n] for j, c in space.of(i).items()), fmpq()) for n in range(dimension)] for i in near
        }

        def point(vector: Expr, exact: Mapping[int, Sequence[fmpq]] = exact) -> Expr:
            top, bottom = ring.quotient(vector)
            parts = [top.subs({i: row[n] for i, row in exact.items()}) for n in range(dimension)]
            entries = [ring.expression(part) / ring.expression(bottom) for part in parts]
            return call("column", *entries) if dimension > 1 else entries[0]

        found = {atom: point(atom) for atom in data.vectors if atom.op != "grad"}
        for membership in case.at.goal.hypotheses:
            f, (m, L) = membership.args[0], membership.args[1].args
            centre = centres[f]
            sites = [centre, *(x for x in case.setting.points(f, case.terms) if x is not centre)]
            heights = [data.values[ring.expression(ring.quotient(call("value", f, x))[0])] for x in sites]
            values = [
                simplest(height - heights[0], tolerance**2 * unit if dimension == 1 else tolerance * unit)
                for height in heights
            ]
            rows = [(point(x), point(call("grad", f, x)), Num(v)) for x, v in zip(sites, values, strict=True)]
            if dimension > 1:
                found[f] = call("interpolant", *(call("sample", *row) for row in rows))
            else:
                samples = [(approximate(x), approximate(g), approximate(v)) for x, g, v in rows]
                found[f] = spline_through(samples, m, L, 0 if case.equations else tolerance, match_values)
        yield found


def spline_through(samples: Sequence[Sample], m: Expr, L: Expr, tolerance: float, match_values: bool) -> Expr:
    """The first sample is the minimiser. Each knot may move by the tolerance, to a simpler number."""
    low, high, centre = approximate(m), approximate(L), samples[0][0]
    knots: list[tuple[fmpq, Expr]] = []
    for (x, g, u), (y, h, v) in pairwise(sorted(samples)):
        if (width := y - x) > 0:
            steep = min(width, max(fmpq(), (h - g - low * width) / (high - low))) if high > low else width
            extra = v - u - g * width - low * width**2 / 2
            start = y - steep / 2 - extra / ((high - low) * steep) if high > low and steep else x
            start = min(y - steep, max(x, start))
            direct = [(x, Num((h - g) / width))]
            knots += [(x, m), (start, L), (start + steep, m)] if match_values else direct
    ends = [b for b, _ in knots[1:]] + [max(samples)[0]]
    pieces = [
        (b, a) for (b, a), end in zip(knots, ends, strict=False) if end - b > fmpq(*(tolerance / 3).as_integer_ratio())
    ] or [(centre, L)]
    changes = [(b, before, a) for (_, before), (b, a) in pairwise(pieces) if before is not a]
    if tolerance:
        changes = [(simplest(float(b), tolerance / 3), before, a) for b, before, a in changes]
    central = next((a for b, _, a in reversed(changes) if b < centre), pieces[0][1])
    above = [call("above", b, a) for b, _, a in changes if b >= centre]
    below = [call("below", b, before) for b, before, _ in reversed(changes) if b < centre]
    return call("spline", centre, ZERO, central, *above, *below)
