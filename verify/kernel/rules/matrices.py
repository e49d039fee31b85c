"""Matrices of fixed size: their entries, and definiteness.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, sections 6.1, 7.1, 7.2 and 7.7.
"""

from operator import mul
from typing import Literal

from symbolic.language.build import LINE, TRUE, all_of, any_of, call, eq, forall, implies, le, lt, ne, total
from symbolic.language.matrices import entries, transpose
from symbolic.language.traversal import fresh
from symbolic.language.tree import ZERO, Expr, Var
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.matrices import Grid, equality, expanded, grid, literal, matrix_product, principal_minors
from verify.kernel.rules.logic import equal

Test = Literal["form", "minors", "coefficients"]


@rule
def entrywise(goal: Goal) -> Subgoals:
    """Sums, products, inverses, determinants and equations of matrices are what their entries define them to be."""
    return (Goal.of(map(expanded, goal.hypotheses), expanded(goal.conclusion)),)


@rule
def definite(goal: Goal, statement: Expr, test: Test) -> Subgoals:
    """Each of these says that a symmetric A is positive semidefinite, or, with strict signs, definite.

    form           vᵀAv >= 0 for every v (> 0 for every v other than 0)
    minors         every principal minor is >= 0 (every leading one is > 0: Sylvester)
    coefficients   for each size, the sum of the principal minors is >= 0 (> 0)
    """
    _, symmetric = _symmetric(statement)
    return *goal.needs(symmetric), goal.assuming(equal(statement, criterion(statement, test)))


def criterion(statement: Expr, test: Test) -> Expr:
    A, strict = grid(statement.args[0]), statement.op == "pd"
    above = lt if strict else le
    if test == "form":
        v: list[Var] = []
        for _ in A:
            v.append(fresh("v1", (*statement.free, *v)))
        result = above(0, matrix_product((tuple(v),), matrix_product(A, transpose((tuple(v),))))[0][0])
        result = implies(any_of(*(ne(x, 0) for x in v)) if strict else TRUE, result)
        for x in reversed(v):
            result = forall(x, LINE, result)
        return result
    minors = [principal_minors(A, size) for size in range(1, len(A) + 1)]
    if test == "coefficients":
        return all_of(*(above(0, total(row)) for row in minors))
    return all_of(*(above(0, minor) for row in minors for minor in (row[:1] if strict else row)))


@rule
def schur(goal: Goal, k: int, vanishes: bool = False) -> Subgoals:
    """A symmetric [[a, bᵀ], [b, D]] with a > 0 is (semi)definite if the Schur complement D − bbᵀ/a is.

    If a and b vanish, it is semidefinite if D is. The pivot a is the diagonal entry in row k, counted from 0.
    """
    statement = goal.conclusion
    A, symmetric = _symmetric(statement)
    require(0 <= k < len(A) and len(A) > 1, "there is no such pivot")
    require(not vanishes or statement.op == "psd", "a definite matrix has no zero row")
    pivot = all_of(*(eq(x, 0) for x in A[k])) if vanishes else lt(0, A[k][k])
    rest = complement(A, k, vanishes)
    above = lt if statement.op == "pd" else le
    smaller = call(statement.op, literal(rest)) if len(rest) > 1 else above(0, rest[0][0])
    return *goal.needs(symmetric, pivot), goal.assuming(pivot).showing(smaller)


def complement(A: Grid, k: int, vanishes: bool) -> Grid:
    def entry(i: int, j: int) -> Expr:
        cross = ZERO if vanishes else A[k][i] * A[k][j]
        return A[i][j] if cross is ZERO else A[i][j] - cross / A[k][k]

    others = [i for i in range(len(A)) if i != k]
    return tuple(tuple(entry(min(i, j), max(i, j)) for j in others) for i in others)


@rule
def dominant(goal: Goal) -> Subgoals:
    """A symmetric matrix is semidefinite if no diagonal entry is below the sum of the moduli of the rest of its row.

    It is definite if each is above that sum (Gershgorin).
    """
    return goal.needs(_symmetric(goal.conclusion)[1], dominance(goal.conclusion))


def dominance(statement: Expr) -> Expr:
    A, above = grid(statement.args[0]), lt if statement.op == "pd" else le
    rests = (total(call("abs", x) for j, x in enumerate(row) if j != i and x is not ZERO) for i, row in enumerate(A))
    return all_of(*(above(rest, A[i][i]) for i, rest in enumerate(rests)))


@rule
def pairing(goal: Goal, hypothesis: Expr, G: Expr) -> Subgoals:
    """trace(AG) >= 0 for semidefinite A and G (Fejér), and strictly so if A is definite and trace(G) > 0."""
    goal.must_have(hypothesis)
    (A, symmetric), (B, also) = _symmetric(hypothesis), _symmetric(call("psd", G))
    require(len(A) == len(B), "the matrices have different sizes")
    inner = total(map(mul, entries(A), entries(B)))
    strictly = implies(lt(0, expanded(call("trace", G))), lt(0, inner)) if hypothesis.op == "pd" else TRUE
    return *goal.needs(symmetric, also, call("psd", G)), goal.assuming(le(0, inner), strictly)


def _symmetric(statement: Expr) -> tuple[Grid, Expr]:
    require(statement.op in ("psd", "pd"), "the statement is not `psd` or `pd`")
    A = grid(statement.args[0])
    return A, equality(A, transpose(A))
