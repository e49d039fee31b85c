"""Normal forms of rational functions, and the one-step proofs that go with them."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from flint import fmpq

from symbolic.language.build import ne, product
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial, Ring, atoms_of, coefficients_in, lowest
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.core.attempt import Attempt, Prover

Power = tuple[Polynomial, int]


@lru_cache(maxsize=1 << 14)
def atoms(expr: Expr) -> tuple[Expr, ...]:
    """Of a number, or of all the numbers that a statement compares."""
    if expr.sort.is_number:
        return tuple(atoms_of(expr))
    return tuple(dict.fromkeys(x for part in expr.args for x in atoms(part))) if expr.sort.kind == "statement" else ()


def ordered_ring(terms: Iterable[Expr]) -> Ring:
    """Its atoms are in an order that does not depend on how the terms were written."""
    terms = list(terms)
    return Ring([*sorted(atoms_of(*terms), key=lambda x: (x.size, x.op, getattr(x, "name", ""), hash(x))), *terms])


def factorisation(top: Polynomial, bottom: Polynomial) -> tuple[fmpq, list[Power]]:
    (a, above), (b, below) = top.factor(), bottom.factor()
    return fmpq(a / b), [*((p, int(n)) for p, n in above), *((p, -int(n)) for p, n in below)]


def powers_product(constant: fmpq, powers: Iterable[tuple[Expr, int]]) -> Expr:
    powers = list(powers)
    top = product((Num(abs(constant)), *(base**n for base, n in powers if n > 0)))
    quotient = top / product(base**-n for base, n in powers if n < 0)
    return -quotient if constant < 0 else quotient


def factored(ring: Ring, top: Polynomial, bottom: Polynomial | None = None) -> Expr:
    constant, powers = factorisation(top, ring.one if bottom is None else bottom)
    return powers_product(constant, ((ring.expression(p), n) for p, n in powers))


@lru_cache(maxsize=1 << 14)
def tidy(term: Expr) -> Expr:
    """One term for all that are the same rational function of their atoms: a polynomial, or a factored quotient."""
    ring = ordered_ring([term])
    top, bottom = ring.quotient(term)
    return ring.expression(top) if bottom.is_one() else factored(ring, top, bottom)


def vanishes(term: Expr) -> bool:
    return bool(Ring([term]).quotient(term)[0].is_zero())


@lru_cache(maxsize=1 << 14)
def nonzero_divisors(term: Expr) -> tuple[Expr, ...]:
    """The side conditions under which the term equals its normal form."""
    ring = Ring([term])
    ring.quotient(term)
    return tuple(ne(divisor, 0) for divisor in ring.divisors if rational_value(divisor) is None)


def identity(at: Attempt) -> None:
    at.close(combine, (), ZERO)


def by_form(premises: tuple[Expr, ...], form: Expr) -> Prover:
    return lambda at: at.close(combine, premises, form)


def same_as(at: Attempt, premise: Expr, factor: Expr | int = 1) -> None:
    """The conclusion's slack is a multiple of the premise's."""
    at.close(combine, (premise,), factor * slack(premise))


def forget_value(at: Attempt, term: Expr, name: Var) -> Attempt:
    """Go on with a new variable in place of a term."""
    return at.then(logic.name, name, term).without(logic.equal(name, term))


def occurring(at: Attempt, wanted: Callable[[Expr], object]) -> Iterator[Expr]:
    """Subterms of the goal outside binders: the conclusion's first, and inner ones before outer ones."""
    return (t for t in subterms(*at.goal.statements) if wanted(t))


@lru_cache(maxsize=1 << 12)
def coefficients(term: Expr, atom: Expr) -> tuple[Expr, ...]:
    """Of the powers of an atom, lowest first; none if the atom is in a denominator."""
    ring = ordered_ring([term, atom])
    (top, bottom), position = ring.quotient(term), ring.position(atom)
    parts = coefficients_in(top, position) if bottom.degrees()[position] <= 0 else ()
    return tuple(ring.expression(c) if bottom.is_one() else factored(ring, *lowest(c, bottom)) for c in parts)


def as_linear(term: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """The slope and the rest, if the term is of degree one in the atom x, which no other atom holds."""
    others = (y for y in atoms(term) if y is not x)
    if x in atoms(term) and x not in subterms(*others, under_binders=True) and len(parts := coefficients(term, x)) == 2:
        return parts[1], parts[0]
    return None
