"""Limits, and what holds near a point."""

from contextlib import suppress
from typing import cast

from flint import ctx

from symbolic.language.build import ge, total
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.kernel.asymptotics.expansion import PRECISION, Expansion
from verify.kernel.goal import Rejected
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.limits import Squeeze
from verify.report.proofs.reasons import Reason, Words, by, fixed, listed, routine, tells
from verify.report.proofs.simplifying import printed_size
from verify.report.proofs.tree import Proof
from verify.search.asymptotics.long_sums import written_monomial

_LONGEST = 160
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
    """Each side that varies is expanded, which shows its limit and how it gets there."""
    claim = cast(Bind, step.goal.conclusion)
    x, comparison = claim.variables[0], claim.body
    sides = [side for side in comparison.args if x in side.free]
    parts = [(side, " = ", *_expansion(step, side, x, order, bounds, signs)) for side in sides]
    if len(sides) > 1:
        parts.append(("their difference is ", *_expansion(step, slack(comparison), x, order, bounds, signs)))
    rates = (sign for sign in signs if sign.free and sign.op == "lt" and "log" in sign.ops)
    known = listed(sorted(dict.fromkeys(rates), key=printed_size)[:1])
    given: Words = (", as ", *known) if known else ()
    unsaid = tuple(range(len(bounds), len(step.subgoals)))
    return Reason((), (": by orders of growth, ", *listed(parts), *given), unsaid=unsaid)


@tells("leading_term_from")
def leading_term_from(
    step: Proof, x: Var, start: Num, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]
) -> Reason:
    expansion = _expansion(step, slack(step.goal.conclusion), x, order, bounds, signs)
    rest = f". The kernel has expanded to {order} terms, and enclosed all but the first by ball arithmetic: "
    outweighs = "together they are smaller than the first wherever ", ge(x, start)
    return Reason((), (": for large ", x, " the sides differ by ", *expansion, rest, *outweighs))


def _expansion(
    step: Proof, term: Expr, x: Var, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]
) -> Words:
    """Its first two terms, as far as they are known and short."""
    try:
        with ctx.workprec(PRECISION):
            squeezed = {part: (low, high) for part, low, high in bounds}
            expansion = Expansion(x, None, order, squeezed, signs.__contains__, step.goal.free | term.free)
            series = expansion.of(term)
    except Rejected:  # one side alone may need a sign that the difference did not
        return ("…",)
    found = list(series.terms)
    with suppress(Rejected), ctx.workprec(PRECISION):
        found = list(expansion.scale.significant(series.terms))
    terms = [c.expr * written_monomial(m, expansion.scale, x) for m, c in found[:2]]
    terms = terms[: 1 + (printed_size(total(terms)) < _LONGEST)]
    thetas = [theta for theta in expansion.thetas if theta in total(terms).free]
    where: Words = (", for some ", *listed(thetas), " in [0, 1] that the bounds leave open") if thetas else ()
    return total(terms), " + smaller terms" * (bool(series.remainder) or len(found) > len(terms)), *where
