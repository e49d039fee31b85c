"""Limits, and what holds near a point."""

from typing import cast

from flint import ctx

from symbolic.language.build import ge
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.kernel.asymptotics.expansion import PRECISION, Expansion
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.limits import Squeeze
from verify.report.proofs.reasons import Reason, Words, by, fixed, listed, routine, tells
from verify.report.proofs.tree import Proof
from verify.search.asymptotics.long_sums import written_monomial

fixed(
    converges=by("the definition of a limit"),
    approaches=by("the definition of a limit"),
    neighbourhood=by("the definition of a limit"),
    nearby=routine(effort=0.2),
    from_each_side=by("approaching the point from each side"),
)


@tells("along")
def along(step: Proof, n: Var, path: Expr) -> Reason:
    return by("following ", path, " for large ", n)


@tells("leading_term")
def leading_term(step: Proof, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]) -> Reason:
    claim = cast(Bind, step.goal.conclusion)
    return Reason((), (": ", *_expansion(step, claim.body, claim.variables[0], order, bounds, signs)))


@tells("leading_term_from")
def leading_term_from(
    step: Proof, x: Var, start: Num, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]
) -> Reason:
    expansion = _expansion(step, step.goal.conclusion, x, order, bounds, signs)
    rest = f". The kernel has enclosed the rest of its expansion to {order} terms in balls: it is smaller wherever "
    return Reason((), (": for large ", x, " ", *expansion, rest, ge(x, start)), elementary=True)


def _expansion(
    step: Proof, comparison: Expr, x: Var, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]
) -> Words:
    with ctx.workprec(PRECISION):
        squeezed = {term: (low, high) for term, low, high in bounds}
        expansion = Expansion(x, None, order, squeezed, signs.__contains__, step.goal.free | comparison.free)
        terms = expansion.scale.significant(expansion.of(slack(comparison)).terms)
    if not terms:
        return ("the difference of the sides is 0",)
    leading = terms[0][1].expr * written_monomial(terms[0][0], expansion.scale, x)
    thetas = [theta for theta in expansion.thetas if theta in leading.free]
    where: Words = (", for some ", *listed(thetas), " in [0, 1] that the bounds leave open") if thetas else ()
    return "the difference of the sides is asymptotic to ", leading, *where
