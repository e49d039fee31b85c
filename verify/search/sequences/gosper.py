"""Closed forms for sums of hypergeometric terms, and for first-order recurrences with such terms.

Reference: Petkovšek, Wilf and Zeilberger, A = B, chapter 5.
"""

from typing import cast

from symbolic.language.build import product, total
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.polynomials import Ring
from verify.search.terms.linear import (
    absorbed,
    combination,
    depends_on,
    factors,
    generic,
    kinds,
    shifted,
)
from verify.search.terms.rational import tidy, vanishes

FURTHEST_DISPERSION = 8


def antidifference(f: Expr, i: Var) -> Expr | None:
    """F with F(i + 1) − F(i) = f(i)."""
    if (F := particular(ONE, f, i)) is not None:
        return F
    terms = kinds(f, i)
    pieces = [tidy(term) for term in terms] + [tidy(shifted(term, i, -1)) for term in terms]
    differences = [generic(shifted(piece, i, 1) - piece) for piece in pieces]
    weights = combination(generic(f), differences, depends_on(i))
    return None if weights is None else total(w * piece for w, piece in zip(weights, pieces, strict=True))


def particular(p: Expr, f: Expr, i: Var) -> Expr | None:
    """F with F(i + 1) = p(i)·F(i) + f(i)."""
    parts = [_gosper(p, term, i) for term in kinds(f, i)]
    return None if None in parts else total(cast(list[Expr], parts))


def multiplier(ratio: Expr, i: Var) -> Expr | None:
    """A rational function H with H(i + 1)/H(i) = ratio."""
    for flipped in (False, True):
        form = _normal_form(1 / ratio if flipped else ratio, i)
        if form and vanishes(form[0] - form[1]):
            return 1 / form[2] if flipped else form[2]
    return None


def _normal_form(ratio: Expr, i: Var) -> tuple[Expr, Expr, Expr] | None:
    """Polynomials with ratio = a(i)/b(i)·c(i + 1)/c(i), and no factor of a a shift of one of b."""
    constant, parts = factors(ratio)
    if any(i in atom.free and atom is not i for atom in Ring(g for g, _ in parts).atoms):
        return None
    above, below = [g for g, n in parts for _ in range(n)], [g for g, n in parts for _ in range(-n)]
    c: Expr = ONE
    for h in range(1, FURTHEST_DISPERSION + 1):
        for g in [g for g in above if i in g.free]:
            if match := next((m for m in below if vanishes(g - shifted(m, i, h))), None):
                above.remove(g)
                below.remove(match)
                c = c * product(shifted(g, i, -j) for j in range(1, h + 1))
    return constant * product(above), product(below), c


def _gosper(p: Expr, f: Expr, i: Var) -> Expr | None:
    """For the terms f(i)/(p(0)···p(i)), solve a(i)·x(i + 1) − b(i − 1)·x(i) = c(i) for a polynomial x."""
    if (form := _normal_form(generic(shifted(f / p, i, 1) / f), i)) is None:
        return None
    a, b, c = form[0], shifted(form[1], i, -1), form[2]
    powers = [i**d for d in range(int(Ring([i, c]).polynomial(c).degrees()[0]) + 3)]
    weights = combination(c, [a * shifted(x, i, 1) - b * x for x in powers], lambda atom: atom is i)
    if weights is None:
        return None
    x = total(w * power for w, power in zip(weights, powers, strict=True))
    return ZERO if vanishes(x) else absorbed(b * x / c * f / p)
