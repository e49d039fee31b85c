"""An exact point at which a goal of real algebra fails, read off a cylindrical decomposition.

This finds what sampling cannot: a failure at a single point, or in a region far thinner than any grid.
"""

from symbolic.language.build import I, negate, normal
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import subterms, transform
from symbolic.language.tree import ZERO, App, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.matrices import expanded
from verify.kernel.rules.decomposition import solve_system
from verify.kernel.rules.definitions import cartesian, definition
from verify.search.polynomial.cells import MOST_ATOMS, elimination_order
from verify.search.polynomial.piecewise import PIECEWISE
from verify.search.polynomial.radicals import exponent
from verify.search.signs.premises import is_arithmetic
from verify.search.terms.constants import written


def failing_point(goal: Goal, work: int) -> dict[str, Expr] | None:
    """By variable name. Raises `Rejected` if the decomposition would take more than this work."""
    denial, *hypotheses = (
        normal(transform(expanded(s), _in_real_terms)) for s in (negate(goal.conclusion), *goal.hypotheses)
    )
    if not is_arithmetic(denial):
        return None
    statements = [denial, *filter(is_arithmetic, hypotheses)]
    statements += [normal(definition(t)) for t in subterms(*statements) if t.op in PIECEWISE or exponent(t)]
    atoms = elimination_order(statements)
    if len(atoms) > MOST_ATOMS or not all(x.op in ("variable", "re", "im", *PIECEWISE) or exponent(x) for x in atoms):
        return None
    point = solve_system(tuple(statements), atoms, work)[0]
    if point is None:
        return None
    values = dict(zip(atoms, map(written, point), strict=True))

    def value(x: Var) -> Expr:
        real, imaginary, _ = cartesian(x)
        return values.get(real, ZERO) + values.get(imaginary, ZERO) * I

    found = {x: value(x) for x in goal.free if x.sort.is_number}
    return {x.name: v for x, v in found.items()} if all(v.sort.within(x.sort) for x, v in found.items()) else None


def _in_real_terms(t: Expr) -> Expr:
    if isinstance(t, App) and t.op in ("re", "im", "abs", "eq", "ne") and any(arg.sort == COMPLEX for arg in t.args):
        stated = definition(t)
        return (stated.args[1] if stated.op == "implies" else stated).args[1]
    if t.op == "pow" and t.args[0].op == "sqrt" and t.args[1].rational == 2:
        return t.args[0].args[0]
    return t
