"""Formal computation with terms: indices as affine forms, factors, and linear dependence.

Nothing here asks whether a divisor may vanish or an exponent may be negative. The results are guesses to be proved.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import fmpq

from symbolic.language.build import call, product, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import rebuild, substitute, transform
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial, Ring, operands
from verify.search.terms.rational import factorisation, ordered_ring, powers_product, tidy, vanishes

Direction = tuple[tuple[Expr, int], ...]
"""Integer terms with their multiples, in a fixed order."""


class Affine(NamedTuple):
    direction: Direction
    offset: int

    @property
    def term(self) -> Expr:
        parts = sorted(self.direction, key=lambda part: part[1] < 0)
        return total(c * x if c > 0 else -(-c * x) for x, c in parts) + self.offset


@lru_cache(maxsize=1 << 14)
def affine(index: Expr) -> Affine:
    """An integer term as a sum of multiples of monomials, and a constant."""
    if index.sort != INT:
        return Affine(((index, 1),), 0)
    ring = Ring([index])
    multiples: dict[Expr, int] = {}
    for exponents, c in ring.polynomial(index).terms():
        powers = sorted(((atom, int(n)) for atom, n in zip(ring.atoms, exponents, strict=False) if n), key=repr)
        multiples[product(atom**n for atom, n in powers)] = int(c.p)
    offset = multiples.pop(ONE, 0)
    return Affine(tuple(sorted(multiples.items(), key=repr)), offset)


def shifted(expr: Expr, k: Var, by: int | Expr) -> Expr:
    return substitute(expr, {k: k + by})


def is_power(expr: Expr) -> bool:
    """A number to an integer exponent that is not a numeral."""
    return expr.op == "pow" and expr.args[1].sort == INT and rational_value(expr.args[1]) is None


@lru_cache(maxsize=1 << 12)
def factors(expr: Expr) -> tuple[fmpq, tuple[tuple[Expr, int], ...]]:
    """A constant, and irreducible polynomials with their exponents, which are negative in the denominator."""
    ring = ordered_ring([expr])
    constant, powers = factorisation(*ring.quotient(expr))
    return constant, tuple((ring.expression(f), n) for f, n in powers)


def generic(expr: Expr) -> Expr:
    """Powers, factorials and binomials through independent atoms: a^(2n + 1) as a·(a^n)², (n + 1)! as (n + 1)·n!."""
    return transform(expr, _generic)


def _generic(node: Expr) -> Expr:
    match node:
        case App("pow", (base, exponent)) if is_power(node) and not vanishes(base):
            direction, offset = affine(exponent)
            parts = ((call("pow", f, x), n * c) for f, n in _written_factors(base) for x, c in direction)
            return product(power ** (n % 2 if power.args[0] is Num(-1) else n) for power, n in parts) * base**offset
        case App("binomial", (n, k)):
            return _generic(call("factorial", n)) / _generic(call("factorial", k)) / _generic(call("factorial", n - k))
        case App("factorial", (n,)) if abs((form := affine(n)).offset) <= 64:
            m = Affine(form.direction, 0).term
            above = product(m + j for j in range(1, form.offset + 1))
            return (ONE if m is ZERO else call("factorial", m)) * above / product(m - j for j in range(-form.offset))
        case App(_, args) if args and operands(node) is None and node.sort.is_number:
            return rebuild(
                node, [affine(a).term if a.sort == INT else tidy(a) if a.sort.is_number else a for a in args]
            )
    return node


def _written_factors(base: Expr) -> list[tuple[Expr, int]]:
    """The factors of a base as it is written: (s - 1)/(s + 1) stays whole, since that is what is known to be small."""
    if rational_value(base) is not None:
        return primes(base)
    match base:
        case App("neg", (a,)):
            return [(Num(-1), 1), *_written_factors(a)]
        case App("mul" | "div" as op, (a, b)) if op == "mul" or not (a.free and b.free):
            return [*_written_factors(a), *((f, n if op == "mul" else -n) for f, n in _written_factors(b))]
        case App("pow", (a, Num() as m)) if m.sort == INT:
            return [(f, n * affine(m).offset) for f, n in _written_factors(a)]
    return [(tidy(base), 1)]


def primes(expr: Expr) -> list[tuple[Expr, int]]:
    """The irreducible factors of a term that is not zero, with those of its constant, and -1."""
    constant, parts = factors(expr)
    numbers = [
        (Num(p), sign * int(n))
        for sign, whole in ((1, constant.p), (-1, constant.q))
        for p, n in (abs(whole).factor() if constant.height_bits() <= 64 else [(abs(whole), 1)])
    ]
    return [*([(Num(-1), 1)] if constant < 0 else []), *numbers, *parts]


def depends_on(k: Var) -> Callable[[Expr], bool]:
    return lambda atom: k in atom.free


def combination(target: Expr, terms: Sequence[Expr], varies: Callable[[Expr], bool]) -> list[Expr] | None:
    """Coefficients c, free of the atoms that vary, with target = Σ cⱼ·termsⱼ; None if there are none."""
    ring = ordered_ring([*terms, target])
    quotients = [ring.quotient(term) for term in (*terms, target)]
    common = reduce(lambda a, b: a * (b / a.gcd(b)), (bottom for _, bottom in quotients))
    columns = [by_monomial(ring, top * (common / bottom), varies) for top, bottom in quotients]
    rows = [[column.get(m, 0 * ring.one) for column in columns] for m in sorted(set().union(*columns))]
    pivots: dict[int, list[Polynomial]] = {}
    for j in range(len(terms)):
        if usable := [row for row in rows if not row[j].is_zero()]:
            pivot = min(usable, key=lambda row: len(row[j]))
            rows = [_eliminated(row, pivot, j) for row in rows if row is not pivot]
            pivots = {i: _eliminated(row, pivot, j) for i, row in pivots.items()} | {j: pivot}
    if any(not row[-1].is_zero() for row in rows):
        return None
    return [
        tidy(ring.expression(pivots[j][-1]) / ring.expression(pivots[j][j])) if j in pivots else ZERO
        for j in range(len(terms))
    ]


def by_monomial(
    ring: Ring, polynomial: Polynomial, varies: Callable[[Expr], bool]
) -> dict[tuple[int, ...], Polynomial]:
    """The coefficient of each monomial in the atoms that vary."""
    mask = [varies(atom) for atom in ring.atoms] or [False]
    groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
    for exponents, c in polynomial.terms():
        inside = tuple(int(n) * chosen for n, chosen in zip(exponents, mask, strict=True))
        groups.setdefault(inside, {})[tuple(int(n) - m for n, m in zip(exponents, inside, strict=True))] = c
    return {monomial: ring.context.from_dict(group) for monomial, group in groups.items()}


def kinds(f: Expr, i: Var) -> list[Expr]:
    """The parts of f that differ by more than a rational function."""
    ring = Ring([f])
    top, bottom = ring.quotient(f)
    groups = by_monomial(ring, top, lambda atom: i in atom.free and atom is not i)
    kinds = [product(atom**n for atom, n in zip(ring.atoms, monomial, strict=False)) for monomial in groups]
    return [ring.expression(c) * kind / ring.expression(bottom) for c, kind in zip(groups.values(), kinds, strict=True)]


def _eliminated(row: list[Polynomial], pivot: list[Polynomial], j: int) -> list[Polynomial]:
    if row[j].is_zero():
        return row
    new = [x * pivot[j] - y * row[j] for x, y in zip(row, pivot, strict=True)]
    content = reduce(Polynomial.gcd, new)
    return new if content.is_zero() else [x / content for x in new]


def absorbed(expr: Expr) -> Expr:
    """Factored, with a·a^n written a^(n + 1), which is the safer form where a may be zero."""
    constant, powers = factors(expr)
    left = dict(powers)
    for power in [f for f, n in powers if is_power(f) and n == 1]:
        if (base := tidy(power.args[0])) in left and base.rational is None:
            del left[power]
            left[power.args[0] ** affine(power.args[1] + left.pop(base)).term] = 1
    return powers_product(constant, left.items())
