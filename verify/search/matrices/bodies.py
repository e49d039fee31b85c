"""A real closed form for the body of an extremum, where that holds a spectral term or the size of a complex number.

Calculus can then look for its peak: the gain of a transfer function, or the best step for a 2×2 iteration.
"""

from collections.abc import Callable

from symbolic.language.build import call, le, membership, total
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import Bind, Expr
from verify.kernel.matrices import characteristic
from verify.kernel.rules import logic
from verify.kernel.rules.definitions import cartesian
from verify.kernel.rules.extrema import POINTS, VALUES
from verify.kernel.rules.spectra import closed_form, eigenvalue_matrix
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.logic.connectives import introduced
from verify.search.matrices.polynomials import monic_factors
from verify.search.matrices.spectra import spectral_terms
from verify.search.terms.rational import tidy


def by_real_bodies(at: Attempt) -> None:
    for binder in subterms(at.goal.conclusion):
        if isinstance(binder, Bind) and binder.op in (*VALUES, *POINTS) and binder.args[0].op in INTERVALS:
            x = at.fresh(binder.variables[0].name, binder.variables[0].sort)
            body, known = body_at(binder, x), (*at.goal.hypotheses, membership(x, binder.args[0]))
            if "matpow" not in body.ops and (values := _closed_forms(body, lambda s: not looks_false(known, s))):  # noqa: B023
                each, rest = at.apply(
                    logic.pointwise, binder, substitute(replace(body, values), {x: binder.variables[0]})
                )
                each = introduced(each.then(logic.fix, x))
                for term, value in values.items():
                    each = each.rewrite(term, value)
                each.solve()
                rest.solve()
                return


def _closed_forms(body: Expr, plausible: Callable[[Expr], bool]) -> dict[Expr, Expr]:
    sizes = [t for t in subterms(body) if t.op == "abs" and t.args[0].sort == COMPLEX]
    if any(x.sort == COMPLEX for x in body.free):
        return {}
    values = {t: call("sqrt", tidy(total(part**2 for part in cartesian(t.args[0])[:2]))) for t in sizes}
    return values | {t: value for t in spectral_terms(body) if (value := _smooth_form(t, plausible))}


def _smooth_form(term: Expr, plausible: Callable[[Expr], bool]) -> Expr | None:
    """From one real quadratic, whose roots are real throughout or else complex throughout."""
    factors = monic_factors(characteristic(eigenvalue_matrix(term)))
    if len(set(factors)) != 1 or len(factors[0]) > 2 or not all(c.sort.is_real for c in factors[0]):
        return None
    if term.op != "spectral_radius" or len(factors[0]) == 1:
        return closed_form(term, factors)
    b, c = factors[0]
    if "sqrt" in b.ops | c.ops:  # the tests for a bound are polynomial, and do better there
        return None
    if plausible(le(b**2, 4 * c)):
        return call("sqrt", c)
    return (call("abs", b) + call("sqrt", tidy(b**2 - 4 * c))) / 2 if plausible(le(4 * c, b**2)) else None
