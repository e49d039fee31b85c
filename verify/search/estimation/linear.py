"""Reading a comparison as a combination of inner products and values, and adding comparisons up by hand."""

from collections.abc import Iterator, Sequence

from symbolic.language.build import le, lt, negate
from symbolic.language.tree import ONE, ZERO, App, Expr, Num
from verify.kernel.numerals import rational_value
from verify.kernel.rules.vectors import Weighted, gram
from verify.numeric.probe import samples, values
from verify.search.core.attempt import Attempt
from verify.search.estimation.setting import is_scalar
from verify.search.estimation.signs import contrary


def summands(expr: Expr, factor: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a coefficient without vectors and a term, which is 1 where it has no vector either."""
    match expr:
        case _ if is_scalar(expr):
            if expr is not ZERO:
                yield factor * expr, ONE
        case App("add" | "sub" | "neg" as op, (*first, last)):
            yield from summands(first[0], factor) if first else ()
            yield from summands(last, factor if op == "add" else -factor)
        case App("mul", (a, b)) if is_scalar(a) or is_scalar(b):
            yield from summands(b, factor * a) if is_scalar(a) else summands(a, factor * b)
        case App("div", (a, b)) if is_scalar(b):
            yield from summands(a, factor / b)
        case _:
            yield factor, expr


def is_linear(expr: Expr) -> bool:
    """In inner products, squared norms and values."""
    return all(
        term is ONE
        or term.op in ("dot", "value", "apply", "inf", "sup")
        or (term.op == "pow" and term.args[0].op == "diameter")
        or (term.op == "pow" and term.args[0].op == "norm" and rational_value(term.args[1]) == 2)
        or (term.op == "sum" and is_linear(term.children[-1]))
        for _, term in summands(expr)
    )


def collected(expr: Expr) -> dict[Expr, Expr]:
    """The coefficient of each of the `summands`."""
    parts: dict[Expr, Expr] = {}
    for c, term in summands(expr):
        parts[term] = parts.get(term, ZERO) + c
    return parts


def sign_of(at: Attempt, number: Expr) -> Expr:
    """A guess: 1 or -1."""
    found = values(number, samples(filter(is_scalar, at.goal.hypotheses), number.free, 16))
    return Num(-1 if (found < 0).sum() > (found > 0).sum() else 1)


def add_up(at: Attempt, weighted: Sequence[Weighted], weight: Expr = ONE, definitions: Sequence[Expr] = ()) -> None:
    """Close an inequality whose slack, times the positive `weight`, is the weighted sum of the premises' slacks."""
    refuted = negate(at.goal.conclusion)
    signs = (lt(0, weight), *(le(0, w) for w, premise in weighted if premise.op != "eq"))
    if refuted.op == "le":
        signs = (*signs, *(lt(0, w) for w, premise in weighted if premise.op == "lt"))
    contrary(at).close(gram, tuple(definitions), signs, ((weight, refuted), *weighted), (), ())
