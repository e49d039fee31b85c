"""The transcendental terms of a goal, and the linear relations among their arguments."""

from collections.abc import Iterable, Sequence
from functools import reduce

from flint import fmpq, fmpq_mat

from symbolic.language.operations import OPERATIONS
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring

FUNCTIONS = frozenset(name for name, row in OPERATIONS.items() if row.slope not in ("", "0")) - {"sqrt", "abs"}
HYPERBOLIC, CIRCULAR = ("sinh", "cosh", "tanh"), ("sin", "cos", "tan")
Relation = dict[int, fmpq]


def is_power(t: Expr) -> bool:
    """A real power whose exponent is not a numeral."""
    return t.op == "pow" and t.sort.is_real and rational_value(t.args[1]) is None


def is_exponential(t: Expr) -> bool:
    return t.op == "exp" or is_power(t)


def is_transcendental(t: Expr) -> bool:
    return is_power(t) or (t.op in FUNCTIONS and t.sort.is_real)


def transcendentals(*exprs: Expr) -> list[Expr]:
    """Those outside binders, innermost first."""
    return [t for t in subterms(*exprs) if is_transcendental(t)]


def relations(terms: Sequence[Expr]) -> dict[int, Relation]:
    """Each term that is a rational combination of earlier ones, in terms of those that are not."""
    ring = Ring(terms)
    quotients = [ring.quotient(term) for term in terms]
    common = reduce(lambda a, b: a * (b / a.gcd(b)), (bottom for _, bottom in quotients), ring.one)
    columns = [(top * (common / bottom)).to_dict() for top, bottom in quotients]
    monomials = list(dict.fromkeys(m for column in columns for m in column))
    echelon, rank = fmpq_mat(len(monomials), len(terms), [c.get(m, 0) for m in monomials for c in columns]).rref()
    rows = echelon.tolist()[:rank]
    pivots = [next(j for j, entry in enumerate(row) if entry) for row in rows]
    return {
        j: {i: row[j] for i, row in zip(pivots, rows, strict=True) if row[j]}
        for j in range(len(terms))
        if j not in pivots
    }


def denominator(numbers: Iterable[fmpq]) -> int:
    return int(reduce(lambda a, b: a.lcm(b), (number.q for number in numbers), fmpq(1).q))


def by_size(terms: Iterable[Expr]) -> list[Expr]:
    return sorted(dict.fromkeys(terms), key=lambda t: t.size)
