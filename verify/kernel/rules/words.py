"""Matrices of any size: identities, and inequalities that are sums of congruences.

Each rule multiplies out with the help of `premises` and so many `overlaps` of them (see `Relations`). A number counts
as a 1 × 1 matrix, and a vector as a column. Where numbers are compared, each matrix stands for its trace.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, Observations 7.1.6 and 7.1.8, and Problem 7.2.P14.
"""

from functools import reduce

from symbolic.language.build import all_of, call, eq, le, lt, product, total
from symbolic.language.sizes import dimensions
from symbolic.language.tree import ONE, Expr, Num
from verify.kernel.goal import Goal, Rule, Subgoals, require, rule
from verify.kernel.sizes import unwrapped
from verify.kernel.words.algebra import Table, identity
from verify.kernel.words.letters import SINGLE
from verify.kernel.words.relations import Relations

Multiple = tuple[Expr, Expr, Expr]
"""L, an equation A == B, and R: the matrix L·(A − B)·R, which is zero. A number for L or R scales it."""
Congruence = tuple[Expr, Expr | None, Expr, Expr | None]
"""w, H, X and G: the matrix w·XᵀHX·G. H and G are `psd` or `pd` of a matrix, or `<=` or `<` of numbers, and stand for
that matrix or for the gap; None is the identity. G goes only with a trace."""

Product = tuple[Expr, tuple[Expr, ...]]
"""A number, and the size of each factor."""

WordRule = Rule[...]
DEFINITE, SIZES = ("psd", "pd"), ("norm", "frobenius", "abs")


@rule
def multiply_out(goal: Goal, premises: tuple[Expr, ...], overlaps: int, multiples: tuple[Multiple, ...]) -> Subgoals:
    """Two sides are equal if their difference multiplies out to a sum of multiples of equations.

    Anything follows from premises that give 1 == 0.
    """
    algebra = Relations(goal.statements, premises, overlaps)
    if algebra.is_absurd:
        return goal.needs(*premises, *algebra.conditions)
    require(goal.conclusion.op == "eq", "the conclusion is not an equation")
    left, right = map(algebra.of, goal.conclusion.args)
    return goal.needs(*premises, *_balanced(algebra, left - right, multiples, ()))


@rule
def congruences(
    goal: Goal,
    premises: tuple[Expr, ...],
    overlaps: int,
    multiples: tuple[Multiple, ...],
    terms: tuple[Congruence, ...],
) -> Subgoals:
    """If w >= 0 and H is semidefinite, so is w·XᵀHX, and so is a sum of such. If G is too, trace(w·XᵀHX·G) >= 0.

    The sum is definite, or positive, if its first term has w > 0, a definite H and G, and the identity for X.
    """
    conclusion, algebra = goal.conclusion, Relations(goal.statements, premises, overlaps)
    needed = _balanced(algebra, semidefinite(algebra, conclusion), multiples, terms)
    if conclusion.op in ("pd", "lt"):
        require(terms, "no term is definite")
        weight, H, X, G = terms[0]
        x = algebra.of(X)
        require(_is_strict(H) and _is_strict(G) and x == identity(x.rows), "the first term is not definite")
        needed.append(lt(0, weight))
    return goal.needs(*premises, *needed)


@rule
def vanishing(
    goal: Goal,
    premises: tuple[Expr, ...],
    overlaps: int,
    multiples: tuple[Multiple, ...],
    terms: tuple[Congruence, ...],
) -> Subgoals:
    """If the traces of such terms add up to zero, each is zero. Then w·H·X·G == 0, and a definite H or G cancels."""
    algebra = Relations(goal.statements, premises, overlaps)
    needed = _balanced(algebra, Table((SINGLE,), (SINGLE,), {}), multiples, terms)
    return *goal.needs(*premises, *needed), goal.assuming(all_of(*map(vanished, terms)))


def vanished(term: Congruence) -> Expr:
    weight, H, X, G = term
    X = call("coordinates", X) if X.sort.kind == "vector" else X
    left, right = (ONE if _is_strict(premise) or premise is None else gap(premise) for premise in (H, G))
    product, size = weight * (left * X * right), dimensions(X)
    return eq(product, 0 if product.sort.is_number else call("zeros", size.rows, size.columns))


def gap(statement: Expr) -> Expr:
    """The matrix or the number that a statement says is semidefinite."""
    if statement.op in DEFINITE:
        return statement.args[0]
    is_order = statement.op in ("le", "lt") and all(side.sort.is_real for side in statement.args)
    require(is_order, "the statement is not `psd`, `pd` or an inequality of numbers")
    return statement.args[1] - statement.args[0]


def semidefinite(algebra: Relations, statement: Expr) -> Table:
    return algebra.of(gap(statement))


def congruence(algebra: Relations, H: Expr | None, X: Table, Y: Table, G: Expr | None) -> Table:
    """XᵀHY·G."""
    middle = algebra.reduced(algebra.multiply(semidefinite(algebra, H), Y)) if H else Y
    product = algebra.multiply(algebra.transpose(X), middle)
    return algebra.multiply(product, semidefinite(algebra, G)) if G else product


def multiple(algebra: Relations, L: Table, equation: Table, R: Table) -> Table:
    def times(a: Table, b: Table) -> Table:
        if a.columns == b.rows:
            return algebra.multiply(a, b)
        return b.times(a.number) if a.is_number else a.times(b.number)

    return times(times(L, equation), R)


def compared(algebra: Relations, part: Table, whole: Table) -> Table:
    """What a part adds to the whole: its trace, if the whole is a number."""
    return algebra.reduced(identity((SINGLE,)).times(algebra.trace_of(part)) if whole.is_number else part)


def _balanced(
    algebra: Relations, whole: Table, multiples: tuple[Multiple, ...], terms: tuple[Congruence, ...]
) -> list[Expr]:
    """The conditions under which the whole is the sum of the multiples and the terms."""
    rest, needed = algebra.reduced(whole), []
    for L, equation, R in multiples:
        require(equation.op == "eq", "a multiple is not of an equation")
        zero = multiple(algebra, algebra.of(L), algebra.equations(equation)[0], algebra.of(R))
        rest -= compared(algebra, zero, whole)
        needed.append(equation)
    for weight, H, X, G in terms:
        require(weight.sort.is_real and X.sort.kind != "complex", "a weight or a factor is not real")
        require(G is None or whole.is_number, "a product of two semidefinite matrices need not be semidefinite")
        x = algebra.of(X)
        rest -= compared(algebra, congruence(algebra, H, x, x, G), whole).times(algebra.of(weight).number)
        needed += [le(0, weight), *filter(None, (H, G))]
    require(not algebra.reduced(rest).blocks, "the two sides do not multiply out alike")
    return [*needed, *algebra.conditions]


def _is_strict(premise: Expr | None) -> bool:
    return premise is None or premise.op in ("pd", "lt")


@rule
def fit_sizes(goal: Goal) -> Subgoals:
    """A matrix that has a size is not changed by being given that size."""
    (conclusion, *hypotheses), conditions = unwrapped(goal.statements)
    require((conclusion, *hypotheses) != goal.statements, "no matrix is given its own size")
    return *goal.needs(*conditions), Goal.of(hypotheses, conclusion)


@rule
def norm_bound(
    goal: Goal, premises: tuple[Expr, ...], overlaps: int, size: Expr, terms: tuple[Product, ...]
) -> Subgoals:
    """If X is the sum of some c·F₁·F₂⋯, its norm is at most the sum of the |c|·‖F₁‖·‖F₂‖⋯.

    Each size is a `norm`, a `frobenius` or an `abs`. Where X has `frobenius`, so must a factor of each product, unless
    that factor is a row or a column (Horn and Johnson, section 5.6).
    """
    algebra = Relations(goal.statements, premises, overlaps)
    require(all(each.op in SIZES for each in (size, *(f for _, factors in terms for f in factors))), "this is no norm")
    rest = algebra.of(size.args[0])
    for c, factors in terms:
        tables = [algebra.of(factor.args[0]) for factor in factors]
        thin = any(
            f.op == "frobenius" or (SINGLE,) in (a.rows, a.columns)
            for f, a in zip(factors, tables, strict=True)
            if not a.is_number
        )
        require(size.op != "frobenius" or thin, "no factor is measured by its Frobenius norm")
        rest -= reduce(algebra.multiply, tables, identity(rest.rows)).times(algebra.of(c).number)
    require(not algebra.reduced(rest).blocks, "the two sides do not multiply out alike")
    moduli = (Num(abs(c.value)) if isinstance(c, Num) else call("abs", c) for c, _ in terms)
    bound = total(product((c, *factors)) for c, (_, factors) in zip(moduli, terms, strict=True))
    return *goal.needs(*premises, *algebra.conditions), goal.assuming(le(size, bound))
