"""Sums and products in a goal, brought to common ranges and to bodies that are linearly independent."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations, permutations
from typing import cast

from symbolic.language.build import MINUS_OO, OO, call, interval, le, lt, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, canonical, fresh
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Operand, Var, term
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.connectives import introduced
from verify.search.sequences.factorials import normalise_factorials
from verify.search.sequences.moves import (
    across,
    is_nonzero,
    parameters_show,
    repeatedly,
    use_equation,
    without_sequences,
)
from verify.search.sequences.powers import normalise_powers
from verify.search.sequences.unfolding import FURTHEST_SHIFT
from verify.search.terms.linear import Affine, affine, combination, depends_on, factors, generic
from verify.search.terms.rational import occurring, same_as, vanishes

MOST_TERMS = 200


def is_range(expr: Expr) -> bool:
    """A sum or a product of numbers that has a first index."""
    return (
        expr.op in ("sum", "product")
        and expr.sort.is_number
        and expr.args[0].args[0].sort.is_real
        and expr.args[0].args[1] is not MINUS_OO
    )


def ranges_in(at: Attempt, *, infinite: bool = False) -> list[Bind]:
    found = cast(list[Bind], list(occurring(at, is_range)))
    return [binder for binder in found if (ends(binder)[1] is OO) == infinite]


def over(binder: Bind, first: Operand, last: Operand) -> Bind:
    """The same terms over another range."""
    low, high = (end if end is OO else affine(end).term for end in (term(first), term(last)))
    return Bind(binder.op, binder.variables, (interval(low, high),), binder.body)


def with_body(binder: Bind, i: Var, body: Expr) -> Bind:
    return Bind(binder.op, (i,), binder.args, body)


def index_for(at: Attempt, *binders: Bind) -> Var:
    return fresh(binders[0].variables[0].name, at.goal.free.union(*(binder.free for binder in binders)), INT)


def normalise_ranges(at: Attempt) -> Attempt:
    return repeatedly(at, list_terms, _tidy_ends, _empty, _align, _peel, _extend, _dependent)


def split(at: Attempt, binder: Bind, parts: Sequence[Expr]) -> Attempt:
    """Put its parts for a sum or product."""
    return use_equation(with_parts(at, binder, parts), binder)


def with_parts(at: Attempt, binder: Bind, parts: Sequence[Expr]) -> Attempt:
    """Add that it is made of its parts. Of a series, the whole or the tail must be known to converge."""
    at = at.then(sums.split_range, binder, tuple(parts))
    if ends(binder)[1] is OO:
        at = both_converge(at, binder, parts[-1])
        at = at.then(logic.instantiate, next(h for h in reversed(at.goal.hypotheses) if h.op == "implies"), ())
    return at


def long_enough(at: Attempt, binder: Bind, count: int) -> Attempt:
    """The goal when the range has at least this many terms, once the other cases are solved."""
    first, last = ends(binder)
    if last is OO or parameters_show(at, condition := _at_least(last + 1 - first, count)):
        return at
    onward, short = at.apply(logic.cases, condition)
    (short if count else split(short, binder, ())).solve()
    return onward


def _at_least(length: Expr, count: int) -> Expr:
    direction, offset = affine(length)
    return le(count - offset, Affine(direction, 0).term)


def both_converge(at: Attempt, a: Expr, b: Expr) -> Attempt:
    """From the hypothesis that a converges exactly when b does, and one that either does."""
    equivalence = call("iff", is_finite(a), is_finite(b))
    return across(at, is_finite(b if at.goal.evident(is_finite(a)) else a), equivalence) if a is not b else at


def list_terms(at: Attempt) -> Attempt:
    """Write out a range whose length is a small numeral."""
    for binder in ranges_in(at):
        first, last = ends(binder)
        direction, count = affine(last + 1 - first)
        if not direction and count <= MOST_TERMS:
            return split(at, binder, [affine(first + j).term for j in range(count)])
    return at


def _tidy_ends(at: Attempt) -> Attempt:
    seen: dict[Expr, Bind] = {}
    for binder in ranges_in(at):
        tidy = over(binder, *ends(binder))
        tidy = seen.setdefault(canonical(tidy), tidy)
        if tidy is not binder:
            return reindex(at, binder, tidy, ZERO).rewrite(binder, tidy)
    return at


def _empty(at: Attempt) -> Attempt:
    for binder in ranges_in(at):
        first, last = ends(binder)
        if parameters_show(at, lt(last, first)):
            return split(at, binder, ())
    return at


def _align(at: Attempt) -> Attempt:
    """Shift or reverse the index of one binder, if it then has the terms of another."""
    for a, b in combinations(ranges_in(at), 2):
        (first, last), (low, high), j = ends(a), ends(b), index_for(at, a, b)
        if a.op != b.op or canonical(over(a, low, high)) is canonical(b):
            continue
        for shift, direction in ((ZERO, 1), (low - first, 1), (high - last, 1), (low + last, -1), (high + first, -1)):
            image = shift + j if direction == 1 else shift - j
            if vanishes(generic(body_at(b, image) - body_at(a, j))):
                moved = over(a, low - shift, high - shift) if direction == 1 else over(a, shift - high, shift - low)
                return reindex(at, b, moved, shift, direction).rewrite(b, moved)
    return at


def _peel(at: Attempt) -> Attempt:
    """Take terms off the ends, down to the range that is common to all whose ends differ by numerals."""
    binders = ranges_in(at)
    for binder in binders:
        first, last = map(affine, ends(binder))
        others = [tuple(map(affine, ends(other))) for other in binders]
        alike = [(a, b) for a, b in others if (a.direction, b.direction) == (first.direction, last.direction)]
        low, high = max(a.offset for a, _ in alike), min(b.offset for _, b in alike)
        before = [Affine(first.direction, n).term for n in range(first.offset, low)]
        after = [Affine(last.direction, n + 1).term for n in range(high, last.offset)]
        core = over(binder, Affine(first.direction, low).term, Affine(last.direction, high).term)
        if 0 < len(before) + len(after) <= 2 * FURTHEST_SHIFT and parameters_show(
            at, le(ends(core)[0], ends(core)[1] + 1)
        ):
            return split(at, binder, (*before, core, *after))
    return at


def _extend(at: Attempt) -> Attempt:
    """Split a range where another with the same terms and the same first index ends."""
    for whole, part in permutations(ranges_in(at), 2):
        (first, last), (low, high) = ends(whole), ends(part)
        alike = low is first and over(whole, low, high) is part
        if alike and affine(last - high).direction and parameters_show(at, le(low, high + 1), le(high, last)):
            return split(at, whole, (part, over(whole, high + 1, last)))
    return at


def _dependent(at: Attempt) -> Attempt:
    """Write a sum as a combination of simpler ones over the same range."""
    binders = sorted((binder for binder in ranges_in(at) if binder.op == "sum"), key=lambda binder: binder.size)
    for position, binder in enumerate(binders):
        if simpler := [other for other in binders[:position] if other.args == binder.args]:
            i = index_for(at, binder, *simpler)
            bodies = [generic(body_at(other, i)) for other in simpler]
            weights = combination(generic(body_at(binder, i)), bodies, depends_on(i))
            if weights is not None and all(is_nonzero(at, f) for w in weights for f, n in factors(w)[1] if n < 0):
                new = total(w * other for w, other in zip(weights, simpler, strict=True))
                with suppress(Stuck), at.search.limited(at.search.portion(0.3)):
                    return at.rewrite(binder, new, by_linearity(binder, simpler, weights))
    return at


def by_linearity(binder: Bind, others: Sequence[Bind], weights: Sequence[Expr]) -> Prover:
    def prove(at: Attempt) -> None:
        at = termwise(at, "eq", (binder, *others), (ONE, *(-w for w in weights)))
        same_as(at, at.goal.hypotheses[-1])

    return prove


def termwise(
    at: Attempt,
    relation: str,
    binders: Sequence[Bind],
    weights: Sequence[Expr],
    i: Var | None = None,
    F: Expr = ZERO,
    by: Prover | None = None,
) -> Attempt:
    """Add what `sums.termwise` concludes, with F a term in i. `by` proves what it asks of every term."""
    sequence = Bind("sequence", (i or Var("i", INT),), (), F)
    return _with_terms(at.apply(sums.termwise, relation, tuple(binders), tuple(weights), sequence), by)


def reindex(at: Attempt, old: Bind, new: Bind, shift: Expr, direction: int = 1) -> Attempt:
    return _with_terms(at.apply(sums.reindex, old, new, affine(shift).term, direction))


def _with_terms(subgoals: Sequence[Attempt], by: Prover | None = None) -> Attempt:
    """Solve all but the last. An equation between terms is most often an identity, once its powers are normalised."""
    for side in subgoals[:-1]:
        if by and side.goal.conclusion.op == "forall":
            by(side)
            continue
        if side.goal.conclusion.op == "forall":
            side = introduced(side)
            if is_comparison(side.goal.conclusion) and side.goal.conclusion.ops.isdisjoint(("at", "sum", "product")):
                side = repeatedly(without_sequences(side), normalise_factorials, normalise_powers)
        side.solve()
    return subgoals[-1]


def is_finite(series: Expr) -> Expr:
    return call("finite", series)


def by_listing_terms(at: Attempt) -> None:
    if (listed := repeatedly(at, list_terms)) is not at:
        listed.solve()
