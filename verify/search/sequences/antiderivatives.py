"""Antiderivatives of the terms of sums, by undetermined coefficients (the heuristic of Risch and Norman).

The terms in question are rational functions times real powers and logarithms. The antiderivative is then a combination
of such terms with a few more factors of the index, and of the logarithms and arctangents of the divisors.

Reference: Bronstein, Symbolic Integration I, chapter 10.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product as cartesian_product

from flint import fmpq

from symbolic.language.build import call, product, total
from symbolic.language.traversal import replace, substitute
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.polynomials import Ring, atoms_of, coefficients_in
from verify.search.terms.linear import combination, depends_on, factors, kinds
from verify.search.terms.rational import powers_product, tidy

MOST_CANDIDATES = 48


def integral_bounds(f: Expr, i: Var) -> Iterator[Expr]:
    """Functions whose differences approximate f: the integral by the rectangle, trapezoid and midpoint rules."""
    x = Var(i.name)
    if f.sort.is_real and (G := antiderivative(replace(f, {i: x}), x)) is not None:
        for shift, correction in ((0, ZERO), (1, ZERO), (0, f / 2), (ONE / 2, ZERO)):
            yield substitute(G, {x: i - shift}) - correction


@lru_cache(maxsize=256)
def antiderivative(f: Expr, x: Var) -> Expr | None:
    if x not in f.free or _derivative(f, x) is None:
        return None
    candidates = dict(pair for term in kinds(f, x) for pair in _candidates(term, x))
    if len(candidates) > MOST_CANDIDATES:
        return None
    weights = combination(f, list(candidates.values()), depends_on(x))
    if weights is None:
        return None
    terms = [tidy(w * G) for w, G in zip(weights, candidates, strict=True)]
    return min(_merged(total(terms)), total(map(_merged, terms)), key=lambda G: G.size)


def _merged(term: Expr) -> Expr:
    """With u·u^p written u^(p + 1), and u/sqrt(u) written sqrt(u)."""
    constant, parts = factors(term)
    left = dict(parts)
    for power in [g for g, _ in parts if g.op in ("sqrt", "pow") and tidy(g.args[0]) in left]:
        u, p = power.args if power.op == "pow" else (power.args[0], ONE / 2)
        exponent = tidy(left.pop(power) * p + left.pop(tidy(u), 0))
        left[call("sqrt", u) if exponent is ONE / 2 else u**exponent] = 1
    return powers_product(constant, left.items()) if constant else ZERO


def _candidates(term: Expr, x: Var) -> Iterator[tuple[Expr, Expr]]:
    """Each with its derivative."""
    moving = [(g, n) for g, n in factors(term)[1] if x in g.free]
    polynomials = {g: n for g, n in moving if all(atom is x or x not in atom.free for atom in atoms_of(g))}
    logarithms = [g for g, _ in moving if g.op == "log"]
    core = product(g**n for g, n in moving if g not in polynomials or n < 0)
    degree = sum(_degree(g, x) * n for g, n in polynomials.items() if n > 0)
    degree = max(degree, sum(_degree(g, x) for g, n in polynomials.items() if n < 0))
    lowered = (L**-j for L in logarithms for j in range(-1, max(0, dict(moving)[L]) + 1))
    found = [tidy(core * x**j * L) for L, j in cartesian_product((ONE, *lowered), range(degree + 2))]
    divisors = [g for g, n in polynomials.items() if n < 0]
    divisors += [g for L in logarithms for g, _ in factors(L.args[0])[1] if x in g.free]
    divisors = [g if _leading(g, x) > 0 else tidy(-g) for g in divisors]
    found += [call("log", g) for g in (*divisors, *logarithms)] + [call("log", g) ** 2 for g in divisors]
    yield from ((G, slope) for G in found if (slope := _derivative(G, x)) is not None)
    for g in divisors:
        if (square := combination(g, [x**2, ONE], depends_on(x))) and (c := square[1] / square[0]) is not ZERO:
            yield call("atan", x / call("sqrt", tidy(c))) / call("sqrt", tidy(c)), square[0] / g


def _leading(polynomial: Expr, x: Var) -> fmpq:
    return fmpq(coefficients_in(Ring([x, polynomial]).polynomial(polynomial), 0)[-1].leading_coefficient())


def _degree(polynomial: Expr, x: Var) -> int:
    return int(Ring([x, polynomial]).polynomial(polynomial).degrees()[0])


def _derivative(f: Expr, x: Var) -> Expr | None:
    """That of u^p is written with u^p itself, so that no new atom appears."""
    inner = [atom for atom in atoms_of(f) if x in atom.free and atom is not x]
    names: dict[Expr, Expr] = {atom: Var(f"#{j}") for j, atom in enumerate(inner)}
    rational = replace(f, names)
    result = derivative(rational, x)
    for j, atom in enumerate(inner):
        if (slope := _of_atom(atom, x)) is None:
            return None
        result += derivative(rational, Var(f"#{j}")) * slope
    return replace(result, {name: atom for atom, name in names.items()})


def _of_atom(atom: Expr, x: Var) -> Expr | None:
    if atom.op not in ("log", "sqrt", "pow") or (du := _derivative(atom.args[0], x)) is None:
        return None
    match atom:
        case App("log", (u,)):
            return du / u
        case App("sqrt", (u,)):
            return atom * du / (2 * u)
        case App("pow", (u, p)) if x not in p.free:
            return p * atom * du / u
    return None
