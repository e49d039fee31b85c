"""The least or greatest constant for which a claim holds, with a counterexample just beyond it.

The value comes from the claim's semidefinite program where it has one, and else from bisection between constants with
and without a counterexample. A simple number inside the bracket is tried first, and then a decimal just outside it.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from time import process_time

from flint import fmpq

from symbolic.language.build import membership
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Num
from verify.claims.model import Declaration, Hint, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors
from verify.kernel.obligation import Decided
from verify.kernel.parts import fixed, merged, universal
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.givens import refute
from verify.search.refute.members.throughout import prover_for
from verify.search.repairs.frontier import ENDLESS, Frontier, Hopeless, failure
from verify.search.repairs.programs import worst
from verify.search.strategy import thorough_witness
from verify.search.terms.constants import approximate, complexity, recognised

_FINE, _BEYOND = fmpq(1, 10**7), fmpq(95, 10**8)
"""Relative: the width of the last bracket, and how far past the constant a counterexample is sought."""
_SIMPLE = 16


@dataclass(frozen=True, slots=True)
class Guess:
    """A value that may be the best, and a point at which a better one may fail. It is `sharp` if it seems the best."""

    value: Expr
    witness: Mapping[str, Expr] | None = None
    sharp: bool = True


def guesses(proposition: Proposition, search: Search, by_program: bool) -> Iterator[Guess]:
    """For a claim without givens, whose only constant is its first variable."""
    constant = proposition.declarations[0]
    arguments = universal(proposition), _direction(constant), search
    for guess in (_by_program if by_program else _by_bisection)(*arguments):
        if guess.value.sort.within(constant.variable.sort) and _is_allowed(guess.value, constant):
            yield guess


def _direction(constant: Declaration) -> int:
    """The side on which the claim is easier."""
    return 1 if constant.quantifier == "least" else -1


def _is_allowed(value: Expr, constant: Declaration) -> bool:
    return bool(decide(membership(value, constant.domain), stages=3))


def _by_program(family: Proposition, direction: int, search: Search) -> Iterator[Guess]:
    if not has_vectors(family) or family.declarations[0].variable.sort == INT:
        return
    with search.limited(0.6 * search.seconds_left):
        found = worst(family, direction, search)
    if found:
        yield from (Guess(value, found.witness, found.is_attained) for value in found.exact)
        yield from [_just_beyond(found.estimate, direction, found.witness)] * found.is_attained


def _just_beyond(estimate: fmpq, direction: int, witness: Mapping[str, Expr] | None) -> Guess:
    size = abs(estimate) or fmpq(1)
    return Guess(_decimal(estimate + direction * 4 * _FINE * size, _FINE * size), witness)


def _by_bisection(family: Proposition, direction: int, search: Search) -> Iterator[Guess]:
    constant = family.declarations[0]
    ends = [approximate(end) if end.sort.is_real else None for end in constant.domain.args][::direction]
    if constant.domain.op == "set" or len(ends) != 2:
        yield from (
            Guess(v, sharp=False) for v in sorted(constant.domain.args, key=lambda v: direction * (approximate(v) or 0))
        )
        return
    limit = direction * ENDLESS if ends[1] is None else ends[1]
    if ends[1] is not None and constant.variable.sort != INT:  # at the very end, the domain may well be empty
        limit -= direction * _FINE**2 * (1 + abs(limit))
    with suppress(Hopeless):
        frontier = _start(family, direction, ends[0], limit, search)
        if frontier is None:
            yield from (Guess(end, sharp=False) for end in constant.domain.args[::direction][:1] if end.sort.is_real)
            return
        frontier.locate()
        if frontier.is_whole:
            yield Guess(Num(frontier.good), frontier.witness)
            return
        if exact := frontier.exact():
            yield Guess(exact, frontier.witness)
        frontier.deadline = process_time() + search.seconds_left / 2
        with suppress(Hopeless):
            frontier.narrow(_FINE)
        yield from around(frontier.good, direction, frontier.witness)


def _start(family: Proposition, direction: int, best: fmpq | None, limit: fmpq, search: Search) -> Frontier | None:
    """At a constant for which the claim fails, if one is seen. `best` is the end of the domain on the harder side."""
    constant, deadline = family.declarations[0], process_time() + search.seconds_left / 2
    outward = (fmpq(1), fmpq(0), *(-direction * fmpq(10) ** power for power in (0, 3, 12)))
    inward = [fmpq(1)] if constant.variable.sort == INT else [fmpq(1, 10**power) for power in (0, 3, 12)]
    for value in outward if best is None else (*(best + direction * step for step in inward), best):
        if Num(value).sort.within(constant.variable.sort) and _is_allowed(Num(value), constant):
            with suppress(Hopeless):
                if (witness := failure(fixed(family, {constant.variable.name: Num(value)}), deadline)) is not None:
                    return Frontier(family, value, witness, direction, limit, deadline)
    return None


def around(estimate: fmpq, direction: int, witness: Mapping[str, Expr] | None) -> Iterator[Guess]:
    """Samples fall short of a bound that is only approached, so simple numbers a little farther out are tried too."""
    size = abs(estimate) or fmpq(1)

    def exact(tolerance: fmpq) -> Iterator[Guess]:
        value = recognised(estimate, tolerance * size / (1 + size)) if size > _FINE else Num(0)
        if value is not None and complexity(value) <= _SIMPLE:
            yield Guess(value, witness)

    yield from exact(2 * _FINE)
    yield _just_beyond(estimate, direction, witness)
    for tolerance in (fmpq(1, 10**4), fmpq(1, 200)):
        yield from exact(tolerance)
    for slack in (fmpq(1, 500), fmpq(1, 3)):
        yield Guess(_decimal(estimate + direction * slack * size, slack * size / 2), sharp=False)


def _decimal(value: fmpq, within: fmpq) -> Expr:
    rounded = (
        fmpq((value * fmpq(10) ** digits + fmpq(1, 2)).floor()) / fmpq(10) ** digits for digits in range(-30, 200)
    )
    return Num(next((q for q in rounded if abs(q - value) <= within), value))


def refute_beyond(proposition: Proposition, known: Collection[str], guess: Guess, search: Search) -> Certificate | None:
    """A counterexample to the claim for all constants, at one that is slightly better than the guess."""
    constant, best = proposition.declarations[0], approximate(guess.value)
    if best is None:
        return None
    size, direction = abs(best) or fmpq(1), _direction(constant)
    is_whole = constant.variable.sort == INT
    value = Num(best - direction) if is_whole else _decimal(best - direction * _BEYOND * size, 2 * _FINE * size / 5)
    if not _is_allowed(value, constant):
        return None
    there = {constant.variable.name: value}

    def confirmed(verdict: Decided, witness: Mapping[str, Expr]) -> Certificate | None:
        with suppress(Stuck, Rejected):
            whole = certify(
                merged(universal(proposition), known), verdict, search, {**witness, **there}, by=prover_for(witness)
            )
            return replace(whole, without=tuple(sorted(known)))
        return None

    with search.limited(search.seconds_left / 2):
        if guess.witness and has_vectors(proposition) and (at_once := confirmed("refuted", guess.witness)):
            return at_once
    plain, search.hints = fixed(proposition, there), (Hint("witness", values=guess.witness),) if guess.witness else ()
    with search.limited(search.seconds_left / 2):
        found = refute(plain, known, search).certificate
    with search.limited(0.7 * search.seconds_left):
        found = found or thorough_witness(merged(plain, known), search).certificate
    return found and confirmed(found.verdict, found.witness)
