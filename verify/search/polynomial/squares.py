"""Sums of squares: a Positivstellensatz certificate from a semidefinite program, made exact.

The denied conclusion, plus sums of squares times products of at most two hypotheses, plus multiples of the equations,
is to vanish identically. Reference: Parrilo, Semidefinite programming relaxations for semialgebraic problems (2003).
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, combinations_with_replacement, islice
from math import prod

from flint import fmpq, fmpq_mat

from symbolic.language.build import FALSE, negate
from symbolic.language.tree import ONE
from verify.kernel.polynomials import Polynomial, Ring
from verify.search.core.attempt import Attempt
from verify.search.polynomial.combinations import Part, conclude, parts_of
from verify.search.polynomial.conic.semidefinite import Block, Cone
from verify.search.signs.premises import relevant

MOST_UNKNOWNS = 1500
LARGEST_BLOCK = 36


def by_squares(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    denial = [] if conclusion is FALSE else [negate(conclusion)]
    ring, given = parts_of([*denial, *(h for h in relevant(at.goal) if h.op in ("lt", "le", "eq"))])
    if not given or (denial and given[0].premises != tuple(denial)):
        return
    degree = max(int(part.polynomial.total_degree()) for part in given[: 1 if denial else None])
    target, hypotheses = given[: len(denial)], given[len(denial) :]
    free = [part for part in hypotheses if part.op == "eq"]
    for extra, premises, pairs in (
        (0, free, False),
        (0, hypotheses, True),
        (2, hypotheses, False),
        (2, hypotheses, True),
    ):
        if (extra or premises is free or premises != free) and _tried(
            at, ring, target, premises, degree + degree % 2 + extra, pairs
        ):
            return


def _tried(at: Attempt, ring: Ring, target: list[Part], premises: list[Part], degree: int, pairs: bool) -> bool:
    inequalities = [part for part in premises if part.op != "eq"]
    products = [a * b for a, b in combinations(inequalities, 2)] if pairs else []
    one = Part(ring.one, ONE, "lt")
    atoms = [i for i in range(len(ring.atoms)) if any(p.polynomial.degrees()[i] > 0 for p in (*target, *premises))]
    cone = Cone()
    rows: defaultdict[tuple[int, ...], dict[int, fmpq]] = defaultdict(dict)

    def enter(unknown: int, polynomial: Polynomial) -> None:
        for monomial, c in polynomial.terms():
            rows[monomial][unknown] = c

    def room(part: Part) -> int:
        return degree - int(part.polynomial.total_degree())

    multiples = [
        (part, m, cone.free()) for part in premises if part.op == "eq" for m in _monomials(ring, atoms, room(part))
    ]
    positives = [(part, cone.nonnegative()) for part in (one, *target, *inequalities, *products) if part.op == "lt"]
    weighted = [(part, _monomials(ring, atoms, room(part) // 2)) for part in (*products, *inequalities, *target, one)]
    if not premises and len(target) == 1 and room(target[0]) == 0:
        weighted[-1] = one, _within_half(weighted[-1][1], target[0].polynomial, target[0].op == "le")
    weighted = [(part, basis) for part, basis in weighted if basis]
    sizes = [len(basis) for _, basis in weighted]
    if max(sizes, default=0) > LARGEST_BLOCK or len(multiples) + sum(n * (n + 1) // 2 for n in sizes) > MOST_UNKNOWNS:
        return False
    blocks = [(part, basis, cone.block(len(basis))) for part, basis in weighted]
    for part, m, unknown in multiples:
        enter(unknown, part.polynomial * m)
    for part, unknown in positives:
        enter(unknown, part.polynomial)
    for part, basis, block in blocks:
        for i, j in combinations_with_replacement(range(len(basis)), 2):
            enter(block[i][j], (1 if i == j else 2) * basis[i] * basis[j] * part.polynomial)
    cone.equations += rows.values()
    point = cone.interior_point([unknown for _, unknown in positives], at)
    if point is None:
        return False
    terms = [(point[unknown], part) for part, unknown in positives]
    for part in (part for part in premises if part.op == "eq"):
        factor = sum((point[unknown] * m for other, m, unknown in multiples if other is part), 0 * ring.one)
        terms += [] if factor.is_zero() else [(fmpq(1), Part(factor, ring.expression(factor), "le") * part)]
    for part, basis, block in blocks:
        for weight, root in completed_squares(point, block, basis):
            terms.append((weight, part if root.is_one() else Part(root**2, ring.expression(root) ** 2, "le") * part))
    return at.tries(lambda at: conclude(at, [term for term in terms if term[0] != 0]))


def _monomials(ring: Ring, atoms: list[int], degree: int) -> list[Polynomial]:
    chosen = (c for n in range(degree + 1) for c in combinations_with_replacement(atoms, n))
    return [prod((ring.generators[i] for i in c), start=ring.one) for c in islice(chosen, MOST_UNKNOWNS)]


def _within_half(basis: list[Polynomial], polynomial: Polynomial, strict: bool) -> list[Polynomial]:
    """Only monomials in half the Newton polytope can occur; this tests the box around it, and the total degree."""
    least = 0 if strict else min(map(sum, polynomial.monoms()))
    fits = (m for m in basis if all(2 * a <= b for a, b in zip(m.degrees(), polynomial.degrees(), strict=True)))
    return [m for m in fits if 2 * m.total_degree() >= least]


def completed_squares(point: list[fmpq], block: Block, basis: list[Polynomial]) -> Iterator[tuple[fmpq, Polynomial]]:
    """Lagrange's method: complete the square in each monomial in turn."""
    n = len(basis)
    Q = fmpq_mat([[point[unknown] for unknown in row] for row in block])
    for i in range(n):
        if (pivot := Q[i, i]) > 0:
            row = [Q[i, j] / pivot for j in range(n)]
            yield pivot, sum((c * m for c, m in zip(row, basis, strict=True)), 0 * basis[0])
            Q -= fmpq_mat(n, 1, row) * fmpq_mat(1, n, row) * pivot
