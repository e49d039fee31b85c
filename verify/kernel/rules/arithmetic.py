"""Identities and signs of rational functions."""

from collections.abc import Callable
from functools import cache

from symbolic.language.build import FALSE, lt, ne
from symbolic.language.tree import ZERO, App, Expr
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in, times, with_quotient

Signs = frozenset[int]
"""The signs that a term may have. A complex number that may be non-zero has both -1 and 1."""
ANY_SIGN, POSITIVE = frozenset((-1, 0, 1)), frozenset((1,))
SLACK_SIGNS = {"lt": POSITIVE, "le": frozenset((0, 1)), "eq": frozenset((0,)), "ne": frozenset((-1, 1))}


def is_comparison(statement: Expr) -> bool:
    return statement.op in SLACK_SIGNS and all(side.sort.is_number for side in statement.args)


def slack(comparison: Expr) -> Expr:
    """b - a for `a < b` and `a <= b`; a - b for `a == b` and `a != b`."""
    require(is_comparison(comparison), "the statement is not a comparison of numbers")
    a, b = comparison.args
    return b - a if comparison.op in ("lt", "le") else a - b


@rule
def combine(goal: Goal, premises: tuple[Expr, ...], form: Expr) -> Subgoals:
    """The conclusion's slack is identically `form`, whose sign can be read off from the slacks of the premises.

    An identity has the form 0, or a sum of multiples of equations; a factorisation is a product; a sum of squares times
    premises is a Positivstellensatz certificate. `false` is read as 0 < 0. The premises come first among the subgoals.
    """
    conclusion = lt(0, 0) if goal.conclusion is FALSE else goal.conclusion
    signs = sign_reader(premises)
    require(is_comparison(conclusion) and form.sort.is_number, "the conclusion is not a comparison of numbers")
    require(signs(form) <= SLACK_SIGNS[conclusion.op], "the form does not have the sign that is needed")
    difference = slack(conclusion) - form
    ring = Ring([difference])
    require(ring.quotient(difference)[0].is_zero(), "the identity is false")
    return goal.needs(*premises, *(ne(d, 0) for d in ring.divisors if 0 in signs(d)))


def sign_reader(premises: tuple[Expr, ...]) -> Callable[[Expr], Signs]:
    """The signs that a term may have, judged by its shape and by which of its subterms are slacks of premises."""
    known: dict[Expr, Signs] = {}
    for premise in premises:
        known[slack(premise)] = known.get(slack(premise), ANY_SIGN) & SLACK_SIGNS[premise.op]

    @cache
    def signs(term: Expr) -> Signs:
        # Contradictory premises leave no sign at all; they are subgoals, so anything does follow from them.
        return by_shape(term) & known.get(term, ANY_SIGN)

    def by_shape(term: Expr) -> Signs:
        if (number := rational_value(term)) is not None:
            return frozenset(((number > 0) - (number < 0),))
        match term:
            case App("neg", (a,)):
                return frozenset(-s for s in signs(a))
            case App("add" | "sub" as op, (a, b)):
                pairs = [(s, t if op == "add" else -t) for s in signs(a) for t in signs(b)]
                return ANY_SIGN if any(s * t < 0 for s, t in pairs) else frozenset(s or t for s, t in pairs)
            case App("mul" | "div" as op, (a, b)) if op == "mul" or 0 not in signs(b):
                return frozenset(s * t for s in signs(a) for t in signs(b))
            case App("pow", (a, n)) if (
                (k := rational_value(n)) is not None and k.q == 1 and (k > 0 or 0 not in signs(a))
            ):
                if a.sort.is_real:
                    return signs(a) if k.p % 2 else frozenset(map(abs, signs(a)))
                return frozenset(sign * s for s in signs(a) for sign in (-1, 1))
            case App("pow", (a, _)) if a.sort.is_real and signs(a) == POSITIVE:
                return POSITIVE
            case App("e" | "pi" | "exp" | "cosh") if term.sort.is_real:
                return POSITIVE
            case App("abs", (a,)):
                return frozenset(map(abs, signs(a)))
            case App("sqrt", (a,)):
                return frozenset(max(s, 0) for s in signs(a))
            case App("norm" | "spectral_radius" | "frobenius" | "sigma_min" | "rank"):
                return SLACK_SIGNS["le"]
        return ANY_SIGN

    return signs


Range = tuple[Expr, Expr | None, Expr | None]
"""An atom x, a premise that bounds it from below, and one that bounds it from above."""


@rule
def coefficients(goal: Goal, ranges: tuple[Range, ...]) -> Subgoals:
    """A polynomial is non-negative where it is a sum of products of non-negative quantities (Pólya, Bernstein).

    If A·x + B >= 0 and D - C·x >= 0 with A, C > 0, then x = (D·u - B·v)/(C·u + A·v) for some u, v >= 0, not both
    zero, and a strict lower or upper bound makes u or v positive. With one bound, x is (u - B)/A or (D - v)/C. Each
    atom is replaced in turn, and the denominator cleared. Then no coefficient may be negative, and any atom that is
    left must have even exponents. For a strict conclusion some term must be positive, whichever of the u and v vanish.
    """
    require(goal.conclusion.op in ("lt", "le"), "the conclusion is not an inequality")
    premises = [bound for _, *bounds in ranges for bound in bounds if bound is not None]
    require(all(premise.op in ("lt", "le") for premise in premises), "a bound is not an inequality")
    ring = Ring([*map(slack, (goal.conclusion, *premises)), *(x for x, _, _ in ranges)], spare=2 * len(ranges))
    polynomial = ring.polynomial(slack(goal.conclusion))
    slopes: list[Polynomial] = []
    positive: set[int] = set()
    alternatives: list[tuple[int, int]] = []
    for i, (x, lower, upper) in enumerate(ranges):
        position, at_u = ring.position(x), len(ring.atoms) + 2 * i
        u, v = ring.generators[at_u], ring.generators[at_u + 1]
        B, A = _linear(ring, lower, position) if lower is not None else (ring.one, ring.one)
        D, minus_C = _linear(ring, upper, position) if upper is not None else (ring.one, -ring.one)
        require(lower or upper, "a range has no bound")
        if lower and upper:
            top, bottom = times(D, u) - times(B, v), times(A, v) - times(minus_C, u)
        else:
            top, bottom = (u - B, A) if lower else (D - v, -minus_C)
        polynomial = with_quotient(polynomial, position, top, bottom)
        slopes += [A, -minus_C]
        positive.update(at_u + j for j, bound in enumerate((lower, upper)) if bound and bound.op == "lt")
        if lower and upper and lower.op == upper.op == "le":
            alternatives.append((at_u, at_u + 1))
    require(all(c > 0 for c in polynomial.coeffs()), "a coefficient is negative")
    monomials = polynomial.monoms()
    require(all(n % 2 == 0 for m in monomials for n in m[: len(ring.atoms)]), "an atom with an odd exponent is left")
    if goal.conclusion.op == "lt":
        supports = {frozenset(j for j, n in enumerate(m) if n) - positive for m in monomials}
        require(_never_all_zero(supports, alternatives), "every term may vanish at once")
    return goal.needs(*premises, *(lt(ZERO, ring.expression(s)) for s in slopes), *(ne(d, 0) for d in ring.divisors))


def _linear(ring: Ring, premise: Expr, position: int) -> tuple[Polynomial, Polynomial]:
    match coefficients_in(ring.polynomial(slack(premise)), position):
        case [constant, slope]:
            return constant, slope
    raise Rejected("a bound is not linear in its atom")


def _never_all_zero(supports: set[frozenset[int]], alternatives: list[tuple[int, int]]) -> bool:
    """Whichever one of each pair is positive, is there a monomial all of whose generators are?"""
    if frozenset() in supports or not supports or not alternatives:
        return frozenset() in supports
    (u, v), *others = alternatives
    return all(_never_all_zero({s - {a} for s in supports if b not in s}, others) for a, b in ((u, v), (v, u)))
