"""Limits, and what holds near a point."""

from symbolic.language.build import ge
from symbolic.language.tree import Expr, Num, Var
from verify.report.proofs.reasons import Reason, by, fixed, routine, tells
from verify.report.proofs.tree import Proof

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
def leading_term(step: Proof, *_: object) -> Reason:
    return Reason(
        (), (": the expansion of the difference of the sides has a leading term of that sign",), elementary=True
    )


@tells("leading_term_from")
def leading_term_from(step: Proof, x: Var, start: Num, order: int, *_: object) -> Reason:
    how = f", to {order} terms, the leading one has that sign, and in ball arithmetic it outweighs the rest for all "
    return Reason(
        (), (": in the expansion of the difference of the sides for large ", x, how, ge(x, start)), elementary=True
    )
