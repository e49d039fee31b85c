"""Small formulas in coordinates. A condition inside a term is a factor of 0 or 1, and numerals are folded at once."""

from collections.abc import Iterable, Sequence
from functools import reduce

from symbolic.language.build import FALSE, TRUE, any_of, call, eq, le, lt, total
from symbolic.language.explicit import inner
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Operand
from verify.kernel.numerals import truth

NO_VALUE = eq(App("div", (ONE, ZERO)), ZERO)
"""A statement that is neither true nor false. It marks each formula that may lack a value which the claim has."""


def settled(statement: Expr) -> Expr:
    return {True: TRUE, False: FALSE, None: statement}[truth(statement)]


def at_most(a: Operand, b: Operand) -> Expr:
    return TRUE if a is b else settled(le(a, b))


def less(a: Operand, b: Operand) -> Expr:
    return FALSE if a is b else settled(lt(a, b))


def same(a: Operand, b: Operand) -> Expr:
    return TRUE if a is b else settled(eq(a, b))


def known(statement: Expr) -> Expr:
    """True where the statement is, and with no value elsewhere."""
    return any_of(statement, NO_VALUE)


def guarded(term: Expr, condition: Expr) -> Expr:
    """The term, with no value unless the condition holds."""
    return term if condition is TRUE else call("provided", term, known(condition))


def minus(a: Expr, b: Expr) -> Expr:
    return ZERO if a is b and a.sort.is_number else a - b


def sign(a: Expr) -> Expr:
    return call("sign", a) if a.rational is None else Num((a.rational > 0) - (a.rational < 0))


def size(a: Expr) -> Expr:
    return call("abs", a) if a.rational is None else Num(abs(a.rational))


def least(a: Expr, b: Expr) -> Expr:
    below = at_most(a, b)
    return a if below is TRUE else b if below is FALSE else call("min", a, b)


def greatest(a: Expr, b: Expr) -> Expr:
    below = at_most(a, b)
    return b if below is TRUE else a if below is FALSE else call("max", a, b)


def greatest_of(terms: Iterable[Expr]) -> Expr:
    """Of these and 0."""
    return reduce(greatest, [ZERO, *terms])


def positive_part(a: Expr) -> Expr:
    return greatest(ZERO, a)


def if_positive(a: Expr) -> Expr:
    return sign(positive_part(a))


def if_zero(a: Expr) -> Expr:
    return 1 - sign(size(a))


def quotient(a: Expr, b: Expr) -> Expr:
    """a/b, and a itself where b is 0."""
    return a if a is ZERO else a / (b + if_zero(b))


def in_order(values: Iterable[Expr]) -> list[Expr]:
    """Terms that take the same values, from the least to the greatest."""
    result: list[Expr] = []
    for value in dict.fromkeys(values):
        for i, other in enumerate(result):
            result[i], value = least(other, value), greatest(other, value)
        result.append(value)
    return result


def entries(v: Expr) -> tuple[Expr, ...]:
    """The coordinates of a point."""
    if v.sort.shape is None or v.op == "column":
        return v.args if v.op == "column" else (v,)
    return tuple(call("entry", v, i + 1, 1) for i in range(v.sort.shape[0] or 0))


def point(coordinates: Iterable[Expr]) -> Expr:
    first, *others = coordinates
    return call("column", first, *others) if others else first


def dot(u: Sequence[Expr], v: Sequence[Expr]) -> Expr:
    return total(a * b for a, b in zip(u, v, strict=True))


def squared(v: Expr) -> Expr:
    return inner(v, v)


def looked_up(cases: Sequence[tuple[Expr, Expr]]) -> Expr:
    """The mean of the values whose factor is 1. It has no value if there is none."""
    return App("div", (reduce(Expr.__add__, (hit * value for hit, value in cases)), total(hit for hit, _ in cases)))
