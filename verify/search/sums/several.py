"""A goal that holds several sums or products, such as a quotient of two: a bound for each, then the goal at those."""

from collections.abc import Iterator
from functools import partial
from itertools import product as cartesian_product
from typing import cast

from symbolic.language.build import FALSE, call, le, lt
from symbolic.language.traversal import replace
from symbolic.language.tree import Bind, Expr
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Prover
from verify.search.sequences.atom_bounds import slope, with_calculus
from verify.search.sequences.moves import is_inequality, parameters, without_sequences
from verify.search.sequences.ranges import is_range, long_enough
from verify.search.sequences.reduction import (
    abstract,
    focused,
    generalise,
    outermost,
    relaxed,
    seems_for_any_terms,
    seems_of_terms,
)
from verify.search.sums.products import by_logarithms
from verify.search.sums.telescoping import explicit_bounds
from verify.search.terms.rational import tidy

MOST_RANGES = 3
MOST_BOUNDS = 6


def by_bounding_each(at: Attempt) -> None:
    goal = at.goal.conclusion
    binders = cast(list[Bind], outermost([goal], is_range))
    if (
        not is_inequality(goal)
        or not 0 < len(binders) <= MOST_RANGES
        or not all(x.sort.is_real and "at" not in x.ops for x in binders)
    ):
        return None
    if len(binders) == 1 and slope(goal, binders[0]):
        return None
    for binder in binders:
        at = long_enough(at, binder, 1)
    signs = [lt(0, binder) for binder in binders if seems_of_terms(at, lt(0, binder))]
    options = [dict(_bounds(at, binder, signs)) for binder in binders]
    simplest = (sorted(option, key=lambda bound: bound.size)[:MOST_BOUNDS] for option in options)
    for bounds in sorted(cartesian_product(*simplest), key=lambda bounds: sum(bound.size for bound in bounds)):
        at.check_time()
        values: dict[Expr, Expr] = {x: bound.args[bound.args[0] is x] for x, bound in zip(binders, bounds, strict=True)}
        *given, extreme = relaxed(*parameters(at), replace(goal, values))
        if not looks_false(given, extreme) and seems_for_any_terms(at.aside(FALSE, *signs, *bounds), goal):
            return _conclude(at, values, {b: o[b] for b, o in zip(bounds, options, strict=True)}, signs)
    return None


def _bounds(at: Attempt, binder: Bind, signs: list[Expr]) -> Iterator[tuple[Expr, Prover]]:
    """Those on the side that the goal needs."""
    X = at.fresh("X")
    smaller = (le(X, binder), *(replace(sign, {binder: X}) for sign in signs))
    above = seems_for_any_terms(
        at.aside(FALSE, *signs, at.goal.conclusion, *smaller), replace(at.goal.conclusion, {binder: X})
    )
    (i,), f = binder.variables, binder.body
    summed = binder if binder.op == "sum" else Bind("sum", (i,), binder.args, tidy(f - 1 if above else 1 - 1 / f))
    for value, prover in explicit_bounds(at, summed, 1 if above else -1):
        bound = value if summed is binder else call("exp", value)
        yield le(binder, bound) if above else le(bound, binder), prover if summed is binder else by_logarithms


def _conclude(at: Attempt, values: dict[Expr, Expr], known: dict[Expr, Prover], signs: list[Expr]) -> None:
    """That the goal follows from its value at the bounds is algebra, whatever numbers those are."""
    goal = at.goal.conclusion
    at = at.have(replace(goal, values), lambda side: with_calculus(without_sequences(side)))
    for statement, prover in (*known.items(), *((sign, Attempt.solve) for sign in signs)):
        at = at.have(statement, partial(_apart, prover))
    for x, value in values.items():
        at = at.have(lt(0, value)) if le(value, x) in known and lt(0, x) in signs else at
    opaque = [*values, *values.values(), *(side for side in goal.args if not outermost([side], is_range))]
    for term in sorted(opaque, key=lambda term: -term.size):
        at = generalise(at, term) if term.args and term.free else at
    focused(abstract(at))


def _apart(prover: Prover, at: Attempt) -> None:
    prover(without_sequences(at))
