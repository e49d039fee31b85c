"""Writing a potential as a person would: with its squares completed, and equal weights taken out."""

from collections.abc import Mapping
from functools import reduce

from symbolic.language.build import total
from symbolic.language.tree import ZERO, Expr
from verify.kernel.convexity import vector_sum
from verify.kernel.expansion import common_denominator
from verify.kernel.polynomials import Polynomial, Ring
from verify.kernel.rules.vectors import squared
from verify.search.estimation.linear import summands
from verify.search.terms.linear import factors
from verify.search.terms.rational import factored, tidy, vanishes


def with_squares(weights: Mapping[Expr, Expr], products: Mapping[tuple[Expr, Expr], Expr]) -> Expr:
    """The weighted sum of the terms, some of which are the `products` of pairs of vectors."""
    left = {term: tidy(c) for term, c in weights.items()}
    vectors = list(dict.fromkeys(u for u, _ in products))

    def entry(u: Expr, v: Expr) -> Expr:
        return left.get(products.get((u, v)) or products[v, u], ZERO) / (1 if u is v else 2)

    for u in vectors:
        if sum(entry(u, v) is not ZERO for v in vectors) > 1 and entry(u, u) is not ZERO:
            column = dict(zip(vectors, _primitive([entry(u, v) for v in vectors], vectors.index(u)), strict=True))
            weight = tidy(entry(u, u) / column[u] ** 2)
            if _divisors(weight) <= set().union(*map(_divisors, weights.values())):
                for (v, w), term in products.items():
                    left[term] = tidy(left.get(term, ZERO) - (1 if v is w else 2) * weight * column[v] * column[w])
                left[squared(_combined(column))] = weight
    return _grouped({term: c for term, c in left.items() if c is not ZERO})


def _divisors(weight: Expr) -> set[Expr]:
    return {factor for factor, n in factors(weight)[1] if n < 0}


def _primitive(numbers: list[Expr], pivot: int) -> list[Expr]:
    """Polynomials in the same ratios, with no common factor."""
    ring = Ring(numbers)
    tops = common_denominator([ring.quotient(number) for number in numbers])[0]
    common = reduce(Polynomial.gcd, tops)
    return [factored(ring, top / common / (tops[pivot] / common).leading_coefficient()) for top in tops]


def _combined(column: Mapping[Expr, Expr]) -> Expr:
    parts: dict[Expr, Expr] = {}
    for c, x in (part for u, factor in column.items() for part in summands(u, factor)):
        parts[x] = tidy(parts.get(x, ZERO) + c)
    return vector_sum([(c, x) for x, c in parts.items() if c is not ZERO])


def _grouped(weights: Mapping[Expr, Expr]) -> Expr:
    groups: dict[Expr, Expr] = {}
    for term, c in sorted(weights.items(), key=lambda pair: (pair[0].op != "value", "at" not in pair[0].ops)):
        if opposite := next((other for other in groups if term.op == "value" and vanishes(other + c)), None):
            groups[opposite] -= term
        else:
            groups[c] = groups.get(c, ZERO) + term
    return total(c * terms for c, terms in groups.items())
