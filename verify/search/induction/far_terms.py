"""A term of a run at an index that is too large to step to.

If the run is linear, x[k] is an entry of Cᵏ times its first terms, where C is the companion matrix, and squaring
reaches any k. Otherwise the goal may hold of every index from this one on, which is a matter for expansions.
"""

from dataclasses import dataclass
from functools import partial
from typing import cast

from symbolic.language.build import OO, eq, forall, interval, total
from symbolic.language.sorts import BOOL, INT
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.matrices import grid, literal
from verify.kernel.numerals import rational_value
from verify.kernel.rules import logic
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt
from verify.search.induction.linear import by_recurrence, natural_start, recurrence, values_at
from verify.search.logic.moves import introduce
from verify.search.sequences.moves import is_inequality
from verify.search.sequences.ranges import is_range
from verify.search.sequences.unfolding import terms_defined
from verify.search.terms.linear import affine

FAR, OUT_OF_REACH = 500, 10**5


@dataclass(frozen=True)
class MatrixPower:
    """A formula for a term, the recurrence that both satisfy, and the index from which they agree."""

    formula: Expr
    coefficients: list[Expr]
    start: Expr


def as_matrix_power(at: Attempt, x: Expr, k: Var) -> MatrixPower | None:
    start = natural_start(at, x, k) if x.sort.is_number else None
    if start is None or not (coefficients := recurrence(at, x, k, start, most=4)):
        return None
    order, n = len(coefficients), affine(k - start).term
    shift = [[ONE if j == i + 1 else ZERO for j in range(order)] for i in range(order - 1)]
    weights = grid(literal([*shift, coefficients]) ** n)[0] if shift else [coefficients[0] ** n]
    first = values_at(at, x, k, [start + j for j in range(order)])
    return MatrixPower(total(w * value for w, value in zip(weights, first, strict=True)), coefficients, start)


def _by_recurrence(found: MatrixPower, k: Var, equation: Expr, at: Attempt) -> None:
    by_recurrence(introduce(at, k), k, equation, found.coefficients, found.start).solve()


def by_far_index(at: Attempt) -> None:
    goal = at.goal.conclusion
    terms = (t for t in subterms(goal) if t.op == "at" and t.args[0].op == "component")
    x = next((t for t in terms if (rational_value(t.args[1]) or 0) > FAR), None)
    if x is None or goal.op == "and":
        return at.close(logic.split) if x else None
    if x.sort == BOOL:
        return terms_defined(at)
    index, k = x.args[1], at.fresh("k", INT)
    if found := as_matrix_power(at, general := replace(x, {index: k}), k):
        equation = eq(general, found.formula)
        always = Bind("forall", (k,), (interval(found.start, OO),), equation)
        at = at.have(always, partial(_by_recurrence, found, k, equation))
        instance = body_at(always, index)
        at = at.then(logic.instantiate, always, (index,)).rewrite(x, instance.args[1], within=(goal,))
        at.without(always, instance).solve()
    else:
        _from_there_on(at, index)
    return None


def by_far_end(at: Attempt) -> None:
    """The same for a sum or a product of more terms than can be added up."""
    goal = at.goal.conclusion
    lasts = (ends(cast(Bind, t))[1] for t in subterms(goal) if is_range(t) and is_inequality(goal))
    if index := next((n for n in subterms(*lasts) if (rational_value(n) or 0) > OUT_OF_REACH), None):
        _from_there_on(at, index)


def _from_there_on(at: Attempt, index: Expr) -> None:
    """Only near the root of the proof: deeper down, such an index is the base case of an induction from there on."""
    if (n := rational_value(index) or 0) > OUT_OF_REACH and len(at.search.active) <= 3:
        k = at.fresh("k", INT)
        always = forall(k, interval(Num(n), OO), replace(at.goal.conclusion, {index: k}))
        at.have(always).then(logic.instantiate, always, (index,)).solve()
