"""Counterexamples to random claims: short runs, and two or three outcomes with simple probabilities.

On each such space the claim has no randomness left (`verify.kernel.outcomes`), and goes to the other searches.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, product

from flint import fmpq

from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import INT, SortError
from symbolic.language.stages import OMEGA
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.kernel.outcomes import Space, on_a_finite_space
from verify.kernel.parts import merged
from verify.search.core.attempt import Search

MOST_SPACES, MOST_PATHS, REACH = 40, 4, 4
_CHANCES = ((1, 1), (1, 3), (3, 1), (1,), (1, 1, 1), (1, 9), (1, 99))
"""The odds of the outcomes of a space for variables of `random`."""


@dataclass(frozen=True)
class Instance:
    """`witness` is the part that names the space."""

    proposition: Proposition
    witness: Mapping[str, Expr]


def instances(proposition: Proposition) -> Iterator[Instance]:
    """The smallest first, but for those whose runs are too short to draw anything."""
    proposition = merged(proposition)
    for integers in islice(_integers(proposition), MOST_SPACES):
        with suppress(Rejected, SortError):
            for rest in _spaces(proposition, integers):
                witness = {**integers, **rest}
                yield Instance(on_a_finite_space(proposition, witness)[0], witness)


def _integers(proposition: Proposition) -> Iterator[dict[str, Expr]]:
    counters = [d for d in proposition.declarations if d.variable.sort == INT][:4]
    for steps in sorted(
        product(range(REACH), repeat=len(counters)), key=lambda steps: sum(map((1.5, 1, 2, 4).__getitem__, steps))
    ):
        values: dict[Var, Expr] = {}
        for d, step in zip(counters, steps, strict=True):
            if (n := _nth(substitute(d.domain, values), step)) is not None:
                values[d.variable] = Num(n)
        if len(values) == len(counters):
            yield {x.name: n for x, n in values.items()}


def _nth(domain: Expr, step: int) -> int | None:
    if domain.op == "set":
        return integer_value(domain.args[step]) if step < len(domain.args) else None
    low, high = map(integer_value, domain.args) if domain.op in INTERVALS else (None, None)
    n = (0 if low is None else low + (domain.op[0] == "(")) + step
    return n if high is None or n <= high - (domain.op[1] == ")") else None


def _spaces(proposition: Proposition, integers: Mapping[str, Expr]) -> Iterator[dict[str, Expr]]:
    space = Space(proposition, integers)
    if not space.laws:
        for odds in _CHANCES:
            yield {f"P({i})": Num(fmpq(n, sum(odds))) for i, n in enumerate(odds, 1)}
        return
    draws = space.draws_in(space.statement, OMEGA)
    for path in islice(product(*map(space.options, draws)), MOST_PATHS):
        yield {space.name(draw): Num(value) for draw, value in zip(draws, path, strict=True)}


def find_random_witness(
    proposition: Proposition, search: Search, effort: float, find: Callable[[Proposition, Search, float], object]
) -> Certificate | None:
    """`find` is the search for claims with no randomness. Its certificate serves the claim once the space is named."""
    most = 6 if effort <= 1 else MOST_SPACES
    for n, each in enumerate(islice(instances(proposition), most)):
        if search.seconds_left <= 0:
            break
        with search.limited(min(0.25 * effort, search.seconds_left / min(4, most - n))):
            found = find(each.proposition, search, 1)
        if isinstance(found, Certificate) and found.verdict == "refuted":
            return replace(found, witness={**found.witness, **each.witness})
    return None
