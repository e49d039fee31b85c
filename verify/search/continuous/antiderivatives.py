"""Proposing an antiderivative. The kernel differentiates it, and asks for its continuity on the whole range.

Products of powers, exponentials and waves have one among their own derivatives, which undetermined coefficients find.
SymPy is asked for the rest.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from importlib import import_module

from symbolic.language.build import call, product, total
from symbolic.language.traversal import replace, subterms, transform
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.search.continuous.powers import common_powers, in_lowest_terms
from verify.search.core.attempt import Attempt
from verify.search.sequences.antiderivatives import antiderivative
from verify.search.terms.constants import plain
from verify.search.terms.linear import by_monomial, combination, depends_on, factors
from verify.search.terms.rational import atoms, coefficients, ordered_ring, powers_product, tidy

MOST_TERMS = 40


def antiderivatives(at: Attempt, g: Expr, s: Var) -> Iterator[Expr]:
    if s not in g.free:
        yield g * s
    elif "grad" in g.ops:
        yield from (call("value", *t.args) for t in subterms(g) if t.op == "grad" and "apply" not in t.ops)
    elif all(x.sort.is_real for x in g.free) and "integral" not in g.ops:
        with suppress(Rejected):
            g = transform(g, _without_logarithms_of_exponentials)
            G = _among_derivatives(g, s) or antiderivative(g, s) or _with_powers(g, s)
            if G is None and not any(_is_symbolic_power(t, s) for t in subterms(g)):
                G = import_module("verify.search.continuous.symbolic").integrated(at, g, s)
            yield from [] if G is None else [transform(G, _folded)]


def _without_logarithms_of_exponentials(node: Expr) -> Expr:
    return node.args[0].args[0] if node.op == "log" and node.args[0].op == "exp" else node


def _folded(node: Expr) -> Expr:
    return plain(node) if node.op == "sqrt" and not node.free else node


def _is_symbolic_power(term: Expr, s: Var) -> bool:
    return term.op == "pow" and s in term.args[0].free and bool(term.args[1].free)


@lru_cache(maxsize=256)
def _among_derivatives(g: Expr, s: Var) -> Expr | None:
    if g.ops.isdisjoint(("exp", "sin", "cos", "sinh", "cosh")) or any(_is_symbolic_power(t, s) for t in subterms(g)):
        return None
    terms = dict.fromkeys(_monomials(g, s))
    for _ in range(12):
        found = terms | dict.fromkeys(m for term in terms for m in _monomials(derivative(term, s), s))
        if len(found) == len(terms) or len(found) > MOST_TERMS // 2:
            break
        terms = found
    candidates = (tidy(G) for term in (*terms, ONE) for G in (term, s * term, term / s))
    return _combined(g, {G: derivative(G, s) for G in candidates if s in G.free} | _bells(g, s), s)


@lru_cache(maxsize=256)
def _with_powers(g: Expr, s: Var) -> Expr | None:
    """For a power whose exponent is not a numeral. Reduction formulas are of this kind."""
    bases = [t.args[0] for t in subterms(g) if _is_symbolic_power(t, s)]
    extra = dict.fromkeys((ONE, s, *(x for u in bases for x in (u, u * s, u * derivative(u, s), u * u))))
    candidates = [m * x for m in _monomials(in_lowest_terms(g), s) for x in extra] if bases else []
    slopes = [derivative(G, s) for G in candidates]
    parts = common_powers(g, *slopes)
    g, *slopes = (without_squared_cosines(replace(term, parts)) for term in (g, *slopes))
    return _combined(g, dict(zip(candidates, slopes, strict=True)), s) if candidates else None


def without_squared_cosines(term: Expr) -> Expr:
    for c in [t for t in atoms(term) if t.op == "cos"]:
        square = 1 - call("sin", *c.args) ** 2
        term = total(a * square ** (n // 2) * c ** (n % 2) for n, a in enumerate(coefficients(term, c))) or term
    return term


def _combined(g: Expr, slopes: Mapping[Expr, Expr], s: Var) -> Expr | None:
    weights = combination(g, list(slopes.values()), depends_on(s))
    return None if weights is None else total(w * G for w, G in zip(weights, slopes, strict=True) if w is not ZERO)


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
            root, peak = _root(a), tidy(c + b**2 / (4 * a))
            area = call("sqrt", call("pi")) / (2 * root) * (call("exp", peak) if peak is not ZERO else ONE)
            found[area * call("erf", root * tidy(s - b / (2 * a)))] = bell
    return found


def _root(a: Expr) -> Expr:
    """With the squares of its factors taken out, as if those were positive."""
    constant, parts = factors(a)
    inside = product(g for g, n in parts if n % 2)
    outside = plain(call("sqrt", constant)) * powers_product(ONE.value, ((g, n // 2) for g, n in parts))
    return outside if inside is ONE else outside * call("sqrt", inside)
