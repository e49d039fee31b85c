"""Inequalities between norms that hold whatever the entries are, which writing the matrices out would hide."""

from symbolic.language.build import TRUE, le
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.rules.spectra import law_of_norm, norm_law
from verify.search.core.attempt import Attempt
from verify.search.matrices.spectra import spectral_terms
from verify.search.polynomial.factors import by_shape
from verify.search.terms.rational import forget_value


def by_laws_of_norms(at: Attempt) -> None:
    """Break up each norm of which some part has its own norm in the goal, and take the norms for unknowns."""
    norms = _norms(*at.goal.statements)
    measured, start = {t.args[0] for t in norms}, at
    for t in norms:  # the list grows
        if not measured.isdisjoint(subterms(*t.args[0].args)) and (law := law_of_norm(t)) is not TRUE:
            at = at.then(norm_law, t)
            norms += [part for part in _norms(law) if part not in norms]
    if at is start:
        return
    for t in sorted(norms, key=lambda t: -t.size):
        r = at.fresh("r")
        at = forget_value(at.have(le(0, t), by_shape), t, r)
    at.solve()


def _norms(*statements: Expr) -> list[Expr]:
    return [t for t in spectral_terms(*statements) if t.op == "norm"]
