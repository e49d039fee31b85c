"""Making the weights of a certificate evidently non-negative, and setting aside the cases in which one vanishes."""

from collections.abc import Iterable
from functools import partial

from symbolic.language.build import FALSE, all_of, eq, le, lt, ne, product
from symbolic.language.tree import Expr, Num
from verify.kernel.polynomials import Polynomial, Quotient
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.forms import Forms, Unbounded
from verify.search.estimation.setting import is_scalar
from verify.search.terms.linear import factors


def by_scalars(at: Attempt) -> None:
    at.keep(is_scalar).solve()


def solve_without(*hypotheses: Expr) -> Prover:
    return lambda at: at.without(*hypotheses).solve()


def contrary(at: Attempt) -> Attempt:
    """With the conclusion's negation as a hypothesis."""
    return at if at.goal.conclusion is FALSE else at.then(logic.suppose, FALSE)


class Factors:
    """Writes ratios as products of factors that are positive at the chart's sample point, and collects the factors."""

    def __init__(self, forms: Forms) -> None:
        self.forms = forms
        self.found: dict[Expr, None] = {}

    def of(self, ratio: Quotient) -> Expr:
        top, bottom = map(self._factored, ratio)
        return top / bottom

    def _factored(self, polynomial: Polynomial) -> Expr:
        constant, powers = polynomial.factor()
        parts = [(self.forms.expression(p * self.forms.chart.sign(p)), int(n)) for p, n in powers]
        self.found.update((part, None) for part, _ in parts)
        return product((Num(abs(constant)), *(part**n for part, n in parts)))


def positive(at: Attempt, terms: Iterable[Expr], by: Prover = Attempt.solve) -> Attempt:
    """Assume that each term is positive. Where one of its factors may be zero, that case is proved apart."""
    for term in terms:
        if not at.shows(lt(0, term), seconds=1):
            if not at.shows(le(0, term), seconds=1):
                raise Stuck(at.goal.showing(le(0, term)))
            for factor, _ in factors(term)[1]:
                if not at.shows(ne(factor, 0)):
                    zero, at = at.apply(logic.cases, eq(factor, 0))
                    by(zero)
        at = at.have(lt(0, term))
    return at


def with_sign(at: Attempt, unbounded: Unbounded) -> None:
    """Solve the goal with a sign for a parameter that has no bound: the sign it has, or else each in turn."""
    (p,) = unbounded.args
    if any(map(at.goal.evident, (le(1, p), le(0, p), lt(0, p), lt(p, 0)))):
        raise Stuck(at.goal)
    shows = partial(at.shows, seconds=2, quick=p.op != "at")
    lower = next((bound for bound in (le(1, p), lt(0, p), le(0, p)) if shows(bound)), None)
    bounds = [lower, le(p, 1)] if lower and lower is not le(1, p) and shows(le(p, 1)) else [lower] if lower else []
    for case in [at.have(all_of(*bounds))] if bounds else at.apply(logic.cases, le(0, p)):
        case.solve()
