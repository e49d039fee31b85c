"""Sums of congruences that are written as such: each summand reads w·XᵀHX, with H known to be semidefinite."""

from collections.abc import Iterator
from functools import reduce
from operator import mul

from symbolic.language.build import call
from symbolic.language.sizes import dimensions
from symbolic.language.tree import ONE, App, Expr
from verify.kernel.rules.words import Congruence
from verify.search.terms.rational import tidy
from verify.search.words.setting import Setting, combination, has_arrays
from verify.search.words.squares import Decomposition

Product = tuple[Expr, tuple[Expr, ...]]


def as_written(setting: Setting, M: Expr) -> Decomposition | None:
    for H in setting.semidefinite:
        if dimensions(H.args[0]).fit(dimensions(M)) and not setting.value(M - H.args[0]).blocks:
            return Decomposition((), ((ONE, H, call("eye", dimensions(M).rows), None),))
    terms = [_congruence(setting, *summand) for summand in _summands(M, ONE) if summand[1][0].op != "zeros"]
    return Decomposition((), tuple(filter(None, terms))) if all(terms) else None


def subtracted_square(setting: Setting, M: Expr) -> tuple[Expr, Expr, Expr] | None:
    """X, u and c, where M is written as X − uuᵀ/c with a c that is not a numeral."""
    summands = list(_summands(M, ONE))
    for weight, factors in summands:
        last = next((i for i, factor in enumerate(factors[:-1], 1) if dimensions(factor).columns is ONE), 0)
        others = [(tidy(c), reduce(mul, fs)) for c, fs in summands if fs is not factors]
        if (
            last
            and others
            and weight.op != "number"
            and has_arrays(c := tidy(-1 / weight))
            and c.op not in ("neg", "div")
        ):
            u = reduce(mul, factors[:last])
            if setting.value(u * call("transpose", u)) == setting.value(reduce(mul, factors)):
                return combination(others), u, c
    return None


def _summands(M: Expr, weight: Expr) -> Iterator[Product]:
    if M.op in ("add", "sub", "neg"):
        for i, part in enumerate(M.args, 1):
            yield from _summands(part, -weight if M.op != "add" and i == len(M.args) else weight)
    else:
        c, factors = _factors(M)
        yield from _summands(factors[0], weight * c) if len(factors) == 1 and c is not ONE else [(weight * c, factors)]


def _factors(M: Expr) -> Product:
    match M:
        case App("matmul", (a, b)):
            (c, left), (d, right) = _factors(a), _factors(b)
            return c * d, (*left, *right)
        case App("mul" | "div", (a, b)):
            a, b = (b, a) if a.sort.is_number else (a, b)
            c, factors = _factors(a)
            return c * b if M.op == "mul" else c / b, factors
    return ONE, (M,)


def _congruence(setting: Setting, weight: Expr, factors: tuple[Expr, ...]) -> Congruence | None:
    """The factors left of the middle must be the transpose of those right of it."""
    weight, known = tidy(weight), {H.args[0]: H for H in setting.semidefinite}
    if weight.op == "neg" or (weight.rational or 0) < 0:
        return None
    whole = setting.value(reduce(mul, factors))
    for i in range(len(factors)):
        one = call("eye", dimensions(factors[-1]).columns)
        for H, rest in ((None, factors[i:]), (known.get(factors[i]), factors[i + 1 :])):
            X = reduce(mul, rest) if rest else one
            if setting.value(call("transpose", X) * (H.args[0] * X if H else X)) == whole:
                return weight, H, X, None
    return None
