"""Functions, operators, maps and sets on the claim's space of vectors.

    origin, dim                   its zero and its dimension
    value(f, x), grad(f, x)       `value` is a real number everywhere. It means something where `in_domain(f, x)`
    apply(T, x, …)                the value of an unknown map, or of an operator that is `single_valued` at every point
    subdiff(f, x)                 the g with f(z) >= f(x) + ⟨g, z − x⟩ on the domain of f; empty if x is not in it
    normal_cone(C, x)             the g with ⟨g, z − x⟩ <= 0 on C; empty if x is not in it
    image(A, x)                   the values of an operator
    singleton(v), everywhere      one vector, and all of them
    span(x, d, …)                 x plus the span of the d
    argmins                       a binder: the members of its domain at which its body is least
    pick(S, w)                    w if that is in S; else some member of S, if there is one
    diameter(S)                   a real number, which means something where `bounded(S)`

A sum or multiple of functions or operators is never the first operand of `value`, `grad`, `in_domain`, `apply` or
`image` in a claim: see `symbolic.language.oracles`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.binders import over_a_domain
from symbolic.language.operations.row import TOTAL, Abbreviation, Binder, Operation, Row, either, takes
from symbolic.language.sorts import BOOL, FUNCTION, INT, OPERATOR, REAL, SET, VECTOR, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr


def _of_a_map(args: Sequence[Expr]) -> Sort | None:
    if not args or args[0].sort.kind != "map" or args[0].sort.sequence or not args[0].sort.signature:
        return None
    *wanted, result = args[0].sort.signature
    return takes(*wanted, gives=result)(args[1:])


ROWS: tuple[Row, ...] = (
    Operation("origin", takes(gives=VECTOR), TOTAL, is_reserved=True),
    Operation("dim", takes(gives=INT), TOTAL),
    Operation("value", takes(FUNCTION, VECTOR, gives=REAL), TOTAL, is_reserved=True),
    Operation("grad", takes(FUNCTION, VECTOR, gives=VECTOR), TOTAL, (2, 2), is_reserved=True),
    Operation("in_domain", takes(FUNCTION, VECTOR, gives=BOOL), TOTAL),
    Operation("apply", either(takes(OPERATOR, VECTOR, gives=VECTOR), _of_a_map), TOTAL),
    Operation("single_valued", takes(OPERATOR, gives=BOOL), TOTAL),
    Abbreviation("bregman", ("h", "x", "y"), "h(x) - h(y) - dot(grad(h, y), x - y)"),
    Operation("subdiff", takes(FUNCTION, VECTOR, gives=SET), TOTAL, (2, 2)),
    Operation("normal_cone", takes(SET, VECTOR, gives=SET), TOTAL, (2, 2)),
    Operation("image", takes(OPERATOR, VECTOR, gives=SET), TOTAL),
    Operation("singleton", takes(VECTOR, gives=SET), TOTAL),
    Operation("everywhere", takes(gives=SET), TOTAL),
    Operation("span", lambda args: SET if args and all(arg.sort == VECTOR for arg in args) else None, TOTAL),
    Binder("argmins", over_a_domain(lambda z, body: SET if z == VECTOR and body.is_real else None), TOTAL),
    Operation("contains", takes(SET, VECTOR, gives=BOOL), TOTAL),
    Operation("nonempty", takes(SET, gives=BOOL), TOTAL),
    Operation("bounded", takes(SET, gives=BOOL), TOTAL),
    Operation("diameter", takes(SET, gives=REAL), TOTAL, (1, 1), latex=r"\operatorname{diam}"),
    Operation("pick", takes(SET, VECTOR, gives=VECTOR), TOTAL),
    # The reader adds that the function, set or operator is convex or monotone, unless its declaration says so.
    Operation("prox", takes(FUNCTION, VECTOR, REAL, gives=VECTOR), "0 < c", (3, 3)),
    Operation("proj", takes(SET, VECTOR, gives=VECTOR), TOTAL, (2, 2)),
    Operation("resolvent", takes(OPERATOR, VECTOR, REAL, gives=VECTOR), "0 < c", (3, 3)),
)
