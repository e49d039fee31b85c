"""Proposing an antiderivative. The kernel differentiates it, and asks for its continuity on the whole range.

Products of powers, exponentials and waves have one among their own derivatives, which undetermined coefficients find.
SymPy is asked for the rest.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

from symbolic.language.build import call, product, total
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Attempt
from verify.search.sequences.antiderivatives import antiderivative
from verify.search.terms.linear import by_monomial, combination, depends_on
from verify.search.terms.rational import coefficients, ordered_ring, tidy

MOST_TERMS = 40


def antiderivatives(at: Attempt, g: Expr, s: Var) -> Iterator[Expr]:
    if s not in g.free:
        yield g * s
        return
    if any(x.sort.kind == "map" for x in g.free) or "integral" in g.ops:
        return
    with suppress(Rejected):
        if (G := _among_derivatives(g, s) or antiderivative(g, s)) is not None:
            yield G
            return
        if (G := import_module("verify.search.continuous.symbolic").integrated(at, g, s)) is not None:
            yield G


@lru_cache(maxsize=256)
def _among_derivatives(g: Expr, s: Var) -> Expr | None:
    if g.ops.isdisjoint(("exp", "sin", "cos", "sinh", "cosh")):
        return None
    terms = dict.fromkeys(_monomials(g, s))
    for _ in range(12):
        found = terms | dict.fromkeys(m for term in terms for m in _monomials(derivative(term, s), s))
        if len(found) == len(terms) or len(found) > MOST_TERMS // 2:
            break
        terms = found
    slopes = {G: derivative(G, s) for term in (*terms, ONE) for G in (term, s * term, term / s) if s in G.free}
    slopes = {G: slope for G, slope in slopes.items() if G.op != "div" or s in tidy(G).free} | _bells(g, s)
    weights = combination(g, list(slopes.values()), depends_on(s))
    return (weights and total(w * tidy(G) for w, G in zip(weights, slopes, strict=True) if w is not ZERO)) or None


def _monomials(term: Expr, s: Var) -> Iterator[Expr]:
    ring = ordered_ring([term])
    top, bottom = ring.quotient(term)
    below = ring.expression(bottom)
    for monomial in by_monomial(ring, top, depends_on(s)):
        above = product(atom**n for atom, n in zip(ring.atoms, monomial, strict=False))
        yield tidy(above / below) if s in below.free else above


def _bells(g: Expr, s: Var) -> dict[Expr, Expr]:
    """For each exp(c + b·s − a·s²), its antiderivative."""
    found = {}
    for bell in (t for t in subterms(g) if t.op == "exp"):
        if len(parts := coefficients(bell.args[0], s)) == 3 and not any(s in part.free for part in parts):
            c, b, a = parts[0], parts[1], tidy(-parts[2])
            root, peak = call("sqrt", a) if a is not ONE else a, tidy(c + b**2 / (4 * a))
            area = call("sqrt", call("pi")) / (2 * root) * (call("exp", peak) if peak is not ZERO else ONE)
            found[area * call("erf", root * tidy(s - b / (2 * a)))] = bell
    return found
