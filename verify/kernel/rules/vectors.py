"""Inequalities between inner products and function values, in every dimension.

`member(f, class(m, L))` says that 0 <= m <= L, that f has a minimiser, and that f − m‖·‖²/2 and L‖·‖²/2 − f are convex;
for the class `quadratic`, also that f is a quadratic.

Reference: Taylor, Hendrickx and Glineur, Smooth strongly convex interpolation and exact worst-case performance of
first-order methods, Mathematical Programming 161 (2017), Theorem 4.
"""

from flint import fmpq_mat

from symbolic.language.build import TRUE, call, le, ne, total
from symbolic.language.matrices import transpose
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import Expr, Num
from verify.kernel import classes
from verify.kernel.confirmed import product
from verify.kernel.expansion import Expansion, common_denominator
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.matrices import Grid, literal
from verify.kernel.polynomials import Quotient, quotient_product, quotient_sum
from verify.kernel.rules.arithmetic import POSITIVE, SLACK_SIGNS, sign_reader, slack

Weighted = tuple[Expr, Expr]
"""A weight, and a comparison."""
Pair = tuple[Expr, Expr, Expr, Expr]
"""A weight, a hypothesis `member(f, class)`, and two points."""
Square = tuple[Expr, tuple[Expr, ...], Grid]
"""A weight, vectors b, and the rows of a matrix Q: the weight times the sum of Q[i, j]·⟨b[i], b[j]⟩."""


def squared(u: Expr) -> Expr:
    return call("norm", u) ** 2


def interpolation(membership: Expr, x: Expr, y: Expr) -> Expr:
    """The first law of a class that has one gradient or value at each point."""
    p, q = classes.Sample(x), classes.Sample(y)
    statement = classes.between(membership, 0, p, q)
    require(classes.premise(membership, 0, p, q) is TRUE, "the members of this class need not have a gradient")
    return statement


def weighted_slack(weight: Expr, premise: Expr) -> Expr:
    """An equation u == v of vectors has a vector w for its weight, and gives ⟨w, u − v⟩; u != v gives ‖u − v‖²."""
    if premise.op in ("eq", "ne") and premise.args[0].sort == VECTOR:
        gap = premise.args[0] - premise.args[1]
        return call("dot", weight, gap) if premise.op == "eq" else weight * squared(gap)
    require(premise.op != "ne" and slack(premise).sort.is_real, "a premise is not an order or equation of real numbers")
    return weight * slack(premise)


@rule
def gram(
    goal: Goal,
    definitions: tuple[Expr, ...],
    signs: tuple[Expr, ...],
    weighted: tuple[Weighted, ...],
    pairs: tuple[Pair, ...],
    squares: tuple[Square, ...],
) -> Subgoals:
    """Non-negative terms, one of them positive, cannot add up to zero; so the hypotheses are contradictory.

    The terms are weighted slacks of premises and of interpolation inequalities, and semidefinite forms in vectors. The
    sign of a weight is read from its shape and from the comparisons `signs`; an equation may have any weight. The sum
    is expanded with the help of `definitions` (see `Expansion`), and with sqrt(u)² = u.
    """
    premises = [*weighted, *((weight, interpolation(membership, x, y)) for weight, membership, x, y in pairs)]
    sign = sign_reader(signs)
    weights = [*(weight for weight, premise in premises if premise.op != "eq"), *(weight for weight, _, _ in squares)]
    require(all(w.sort.is_real and sign(w) <= SLACK_SIGNS["le"] for w in weights), "a weight may be negative")
    require(any(p.op in ("lt", "ne") and sign(w) == POSITIVE for w, p in weighted), "no term is surely positive")
    linear = total(weighted_slack(weight, premise) for weight, premise in premises)
    entries = (q for _, _, Q in squares for row in Q for q in row if q.rational is None)
    ring = Expansion(
        [linear, *entries, *(term for weight, basis, _ in squares for term in (weight, *basis))], definitions
    )
    result = ring.form(linear)
    for weight, basis, Q in squares:
        result = quotient_sum(result, quotient_product(ring.quotient(weight), _quadratic_form(ring, basis, Q)))
    remainder, radicands = ring.without_squares(result[0])
    require(remainder.is_zero(), "the terms do not add up to zero")
    return goal.needs(
        *definitions,
        *signs,
        *(premise for _, premise in weighted),
        *(membership for _, membership, _, _ in pairs),
        *(le(0, u) for u in radicands),
        *(_semidefinite(Q) for _, _, Q in squares),
        *(ne(d, 0) for d in ring.divisors if 0 in sign(d)),
    )


def _quadratic_form(ring: Expansion, basis: tuple[Expr, ...], Q: Grid) -> Quotient:
    require(all(b.sort == VECTOR for b in basis) and transpose(Q) == Q, "a form is not symmetric")
    tops, common = common_denominator([ring.quotient(b) for b in basis])
    entries = [q.value * ring.one for row in Q for q in row if isinstance(q, Num)]
    n, zero, bottom = len(Q), 0 * common, ring.one
    if len(entries) < n * n:
        entries, bottom = common_denominator([ring.quotient(q) for row in Q for q in row])
    rights = (sum(map(product, tops, entries[i * n : i * n + n]), zero) for i in range(n))
    return sum(map(product, tops, rights), zero), product(bottom, product(common, common))


def _semidefinite(Q: Grid) -> Expr:
    rows = [[q.value for q in row if isinstance(q, Num)] for row in Q]
    if any(len(row) < len(Q) for row in rows):
        return call("psd", literal(Q)) if len(Q) > 1 else le(0, Q[0][0])
    require(is_semidefinite(fmpq_mat(rows)), "a form is not semidefinite")
    return TRUE


def is_semidefinite(Q: fmpq_mat) -> bool:
    """For a symmetric Q the roots of det(z + Q) are real, and none is positive just if no coefficient is negative."""
    return all(c >= 0 for c in (-Q.numer_denom()[0]).charpoly().coeffs())
