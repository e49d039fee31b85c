"""A tight point of a function of one variable, where its first derivatives vanish too.

If g and its derivatives below the n-th vanish at c, and the n-th is positive next to c, then so is each of the others
in turn. Boxes can show the sign of the n-th, since it is not tight at c. This is Taylor's theorem, one order at a time.
"""

from functools import partial

from symbolic.language.build import le
from symbolic.language.traversal import replace
from symbolic.language.tree import Expr, Var
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.boxes import subdivide
from verify.search.calculus.multiples import slope
from verify.search.calculus.two_points import from_anchor, value_at
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.rational import tidy

_MAX_ORDER, _MAX_SIZE, _CUTS = 14, 20_000, 600


def leading_derivative(samples: Samples, g: Expr, x: Var, c: Expr, side: int) -> tuple[int, Expr] | None:
    """The order and value of the first derivative that is not zero at c, if it makes g rise on that side of c."""
    for n in range(_MAX_ORDER):
        sign = samples.sign(replace(g, {x: c}))
        if sign != 0 or g.size > _MAX_SIZE:
            return (n, g) if sign == 1 else None
        g = tidy(side * slope(g, x))
    return None


def by_contact(c: Expr, side: int, order: int, at: Attempt, by: Prover) -> None:
    """`by` proves the values at c."""
    conclusion = at.goal.conclusion
    if order == 0 or not conclusion.free:
        subdivide(at, _CUTS)
        return
    (x,), g = conclusion.free, tidy(slack(conclusion))
    at = at.have(start := le(0, replace(g, {x: c})), by=partial(value_at, x, by=by))
    from_anchor(at, x, g, start, c, side, conclusion.op == "lt", partial(by_contact, c, side, order - 1, by=by))
