"""An inequality as a positive combination of hypotheses, or of their products: Farkas, and Handelman with squares.

Each monomial is treated as a variable of its own, so the weights come from a linear program.
"""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, combinations_with_replacement

from flint import fmpq

from symbolic.language.build import FALSE, negate, total
from symbolic.language.tree import ONE, Expr, Num
from verify.kernel.polynomials import Polynomial, Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.core.attempt import Attempt
from verify.search.polynomial.simplex import nonnegative_solution
from verify.search.signs.premises import relevant

MOST_ENTRIES = 60_000


@dataclass(frozen=True)
class Part:
    """A product of slacks and squares that is positive ("lt"), non-negative ("le") or zero ("eq")."""

    polynomial: Polynomial
    form: Expr
    op: str
    premises: tuple[Expr, ...] = ()

    def __mul__(self, other: "Part") -> "Part":
        op = "eq" if "eq" in (self.op, other.op) else "lt" if self.op == other.op == "lt" else "le"
        return Part(self.polynomial * other.polynomial, self.form * other.form, op, self.premises + other.premises)


def by_combination(at: Attempt, degree: int) -> None:
    """With products of up to `degree` factors."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("lt", "le", "false"):
        return
    denial = () if conclusion is FALSE else (negate(conclusion),)
    premises = [*denial, *(h for h in relevant(at.goal) if h.op in ("lt", "le", "eq"))]
    ring, given = parts_of(premises)
    parts = [Part(ring.one, ONE, "lt"), *given, *_squares(ring, given)]
    if not given:
        return
    if degree > 1:
        parts += _products(ring, given, degree)
    parts = useful([*parts, *(Part(-p.polynomial, -p.form, "eq", p.premises) for p in parts if p.op == "eq")])
    columns: list[dict[Hashable, fmpq]] = [dict(p.polynomial.terms()) for p in parts]
    if len(columns) * len({m for column in columns for m in column}) > MOST_ENTRIES:
        return
    for column, part in zip(columns, parts, strict=True):
        if part.op == "lt":
            column["strict"] = fmpq(1)
    if weights := nonnegative_solution(columns, {"strict": fmpq(1)}, at.check_time):
        conclude(at, [(weight, parts[j]) for j, weight in weights.items()])


def parts_of(premises: list[Expr]) -> tuple[Ring, list[Part]]:
    """Those that are polynomials."""
    ring = Ring(map(slack, premises))
    quotients = [(h, *ring.quotient(slack(h))) for h in premises]
    usable = [(h, top) for h, top, bottom in quotients if bottom.is_one() and not top.is_zero()]
    return ring, [Part(top, slack(h), h.op, (h,)) for h, top in usable]


def conclude(at: Attempt, weighted: list[tuple[fmpq, Part]]) -> None:
    """From parts that add up to zero, one of them positive. Where it can, the proof is put directly."""
    denial = negate(at.goal.conclusion)
    using = [(w, p) for w, p in weighted if denial in p.premises]
    if len(using) == 1 and using[0][1].form is slack(denial):
        weighted = [(w / using[0][0], p) for w, p in weighted if denial not in p.premises]
    elif at.goal.conclusion is not FALSE:
        at = at.then(logic.suppose, FALSE)
    premises = tuple(dict.fromkeys(h for _, p in weighted for h in p.premises))
    at.close(combine, premises, total(Num(w) * p.form for w, p in weighted))


def _squares(ring: Ring, given: list[Part]) -> Iterator[Part]:
    for m in dict.fromkeys(m for part in given for m in part.polynomial.monoms()):
        if any(m) and all(n % 2 == 0 for n in m):
            monomial = ring.context.from_dict({m: 1})
            yield Part(monomial, ring.expression(monomial), "le")


def _products(ring: Ring, given: list[Part], degree: int) -> list[Part]:
    """Those of no higher degree, in any atom, than the given parts and the least product that they call for."""
    limit = [max(degree - 1, *column) for column in zip(*(p.polynomial.degrees() for p in given), strict=True)]
    most = max(degree, *(p.polynomial.total_degree() for p in given))
    inequalities = [p for p in given if p.op != "eq"]
    linear = list(zip(ring.generators, ring.atoms, strict=False))
    bases = [*linear, *((x + s * y, a + s * b) for (x, a), (y, b) in combinations(linear[:6], 2) for s in (1, -1))]
    squares = [Part(x**2, a**2, "le") for x, a in bases]
    chosen = (c for n in range(2, degree + 1) for c in combinations_with_replacement(inequalities, n))
    found = [
        *(reduce(Part.__mul__, c) for c in chosen if sum(p.polynomial.total_degree() for p in c) <= most + 1),
        *squares,
        *(p * square for p in inequalities for square in squares if p.polynomial.total_degree() + 2 <= most),
        *(p * Part(x, a, "le") for p in given if p.op == "eq" for x, a in linear),
    ]
    return [p for p in found if all(d <= top + 1 for d, top in zip(p.polynomial.degrees(), limit, strict=True))]


def useful(parts: list[Part]) -> list[Part]:
    """A part is of no use if one of its terms cannot be cancelled by any other part."""
    signed = [[(m, c > 0) for m, c in p.polynomial.terms()] for p in parts]
    kept, size = list(range(len(parts))), -1
    while size != len(kept):
        size = len(kept)
        seen = Counter(term for j in kept for term in signed[j])
        kept = [j for j in kept if all(seen[m, not positive] for m, positive in signed[j])]
    return [parts[j] for j in kept]
