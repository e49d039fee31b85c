"""Multiples of a function that have its sign and a simpler derivative.

Dividing A + B·log(u) by B leaves an algebraic derivative, and so does dividing A + B·exp(u) by A or by B·exp(u), up to
a positive factor. Reference: Achatz, McCallum and Weispfenning, Deciding polynomial-exponential problems (2008).
"""

from collections.abc import Iterator
from dataclasses import dataclass

from symbolic.language.build import lt, product
from symbolic.language.sorts import REAL
from symbolic.language.traversal import fresh, replace, substitute
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.polynomials import Polynomial, Ring
from verify.search.signs.samples import Samples
from verify.search.terms.linear import by_monomial
from verify.search.terms.rational import factored
from verify.search.terms.transcendental import is_exponential, is_power, transcendentals

_MAX_GROUPS = 5


@dataclass(frozen=True)
class Form:
    """f is g times the product of powers of `factors`, each of which seems to be positive."""

    g: Expr
    factors: tuple[tuple[Expr, int], ...] = ()
    isolating: bool = False

    @property
    def premises(self) -> tuple[Expr, ...]:
        return tuple(lt(0, factor) for factor, _ in self.factors)

    def scaling(self, g: Expr) -> Expr:
        return product((g, *(factor**n for factor, n in self.factors)))


def slope(f: Expr, x: Var) -> Expr:
    """The derivative, for an integer variable too."""
    if x.sort == REAL:
        return derivative(f, x)
    t = fresh(x.name, f.free)
    return substitute(derivative(replace(f, {x: t}), t), {t: x})


def signed_factors(
    ring: Ring, polynomial: Polynomial, samples: Samples
) -> tuple[list[tuple[Polynomial, int]], Polynomial]:
    """The factors that seem to keep a strict sign, made positive, and the rest of the polynomial."""
    found = []
    for factor, n in polynomial.factor()[1]:
        term = ring.expression(factor)
        if (sign := samples.sign(term)) and 0 not in samples.signs(term):
            found.append((sign * factor, int(n)))
            polynomial = polynomial / (sign * factor) ** n
    return found, polynomial


def cleared(f: Expr, samples: Samples) -> Form | None:
    """Without denominators, and without the factors that are plainly positive. None if a denominator changes sign."""
    ring = Ring([f])
    top, bottom = ring.quotient(f)
    below, rest = signed_factors(ring, bottom, samples)
    if not rest.is_constant():
        return None
    above = [(p, n) for p, n in signed_factors(ring, top, samples)[0] if len(p) == 1 and _is_exponential(ring, p)]
    for p, n in above:
        top /= p**n
    factors = [(ring.expression(p), n) for p, n in above] + [(ring.expression(p), -n) for p, n in below]
    return Form(ring.expression(top / rest), tuple(factors))


def _is_exponential(ring: Ring, monomial: Polynomial) -> bool:
    return all(is_exponential(atom) for atom, n in zip(ring.atoms, monomial.degrees(), strict=False) if n)


def groups(ring: Ring, polynomial: Polynomial, x: Var | None, roots: bool = False) -> dict[tuple[int, ...], Polynomial]:
    """The coefficient of each monomial in the transcendental atoms that vary: with x, or with any variable."""

    def varies(atom: Expr) -> bool:
        hard = [atom] if roots and atom.op == "sqrt" else transcendentals(atom)
        return any(t.free and (x is None or x in t.free) for t in hard)

    return by_monomial(ring, polynomial, varies)


def summands(g: Expr, roots: bool = False) -> list[Expr]:
    """The groups of a polynomial, each as a term. With `roots`, square roots count as transcendental."""
    ring = Ring([g])
    found = groups(ring, ring.polynomial(g), None, roots)
    return [ring.expression(c * ring.context.from_dict({outer: 1})) for outer, c in found.items()]


def divisors(g: Expr, x: Var) -> Iterator[Expr]:
    """Of a polynomial g: what to divide it by, so that one of its groups of terms becomes simple."""
    ring = Ring([g])
    found = groups(ring, ring.quotient(g)[0], x)
    for outer, coefficient in sorted(found.items(), key=lambda item: -sum(item[0]))[: _MAX_GROUPS * (len(found) > 1)]:
        varying = [(p, n) for p, n in coefficient.factor()[1] if x in ring.expression(p).free]
        kept = (
            atom**n
            for atom, n in zip(ring.atoms, outer, strict=False)
            if atom.op in ("exp", "pow", "sin", "cos", "sinh", "cosh")
        )
        if (divisor := product((*(ring.expression(p) ** n for p, n in varying), *kept))) is not ONE:
            yield divisor


def isolated(form: Form, divisor: Expr, x: Var) -> Form:
    """Divided by a positive term, group by group, so that what cancels has no pole."""
    ring = Ring([form.g, divisor])
    bottom = ring.polynomial(divisor)
    g: Expr = ZERO
    for outer, coefficient in groups(ring, ring.polynomial(form.g), x).items():
        top = coefficient * ring.context.from_dict({outer: 1})
        common = top.gcd(bottom)
        g += factored(ring, top / common) / factored(ring, bottom / common)
    return Form(g, (*form.factors, (divisor, 1)), isolating=True)


def intricacy(f: Expr, x: Var | None, several: bool = False) -> tuple[float, int, int]:
    """How far the sign of f is from being a question of algebra. After `several` variables, one alone is progress."""
    f = plain_exponents(f)
    ring = Ring([f])
    worst: tuple[float, int, int] = (0, 0, 0)
    for factor, multiplicity in ring.quotient(f)[0].factor()[1]:
        found = groups(ring, factor, x)
        if multiplicity % 2 and len(factor) > 1:
            present = [atom for outer in found for atom, n in zip(ring.atoms, outer, strict=False) if n]
            by_logarithms = len(found) == 2 and all(map(is_exponential, present))
            terms = 1.9 if by_logarithms else len(found) - 1 + len(transcendentals(*present))
            if several and len(ring.expression(factor).free) == 1:
                terms = min(terms, 0.3 + terms / 20)
            roots = [t for t, n in zip(ring.atoms, factor.degrees(), strict=False) if n and t.free and t.op == "sqrt"]
            worst = max(worst, (terms + max(0, len(roots) - 2), max(map(sum, found)), len(factor)))
    return worst


def plain_exponents(f: Expr) -> Expr:
    """With u^v/u for the u^(v - 1) that a derivative leaves."""
    lowered = [t for t in transcendentals(f) if is_power(t) and t.args[1].op == "sub" and t.args[1].args[1] is ONE]
    plain = replace(f, {t: t.args[0] ** t.args[1].args[0] / t.args[0] for t in lowered})
    return plain_exponents(plain) if lowered else f
