"""Counterexamples from the worst function of a class, for one choice of the parameters after another."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from symbolic.language.build import FALSE, all_of, call, negate
from symbolic.language.explicit import dimension_of, is_abstract
from symbolic.language.sorts import FUNCTION, VECTOR, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import ZERO, Expr, Var
from verify.claims.model import Proposition
from verify.kernel.goal import Goal, Rejected
from verify.kernel.numerals import rational_value
from verify.search.core.attempt import Attempt, OutOfTime, Search
from verify.search.estimation.forms import Unbounded
from verify.search.refute.members.failures import assignments, folded, is_assignable, ways
from verify.search.refute.members.realise import realisations
from verify.search.refute.members.worst_case import WorstCase

MOST_ASSIGNMENTS = 400
MOST_WAYS = 8


def worst_cases(proposition: Proposition, seconds: float) -> Iterator[dict[str, Expr]]:
    if proposition.eventually is None and all(
        d.domain.op != "within"
        and (
            d.variable.sort.kind in ("real", "integer", "vector")
            or d.domain.op in ("smooth_convex", "smooth_strongly_convex")
        )
        for d in proposition.declarations
    ):
        with suppress(Rejected, SortError, OutOfTime, Unbounded):
            yield from _witnesses(proposition, Search.lasting(seconds))


def _witnesses(proposition: Proposition, search: Search) -> Iterator[dict[str, Expr]]:
    declarations = proposition.declarations
    classes = {d.variable: d.domain for d in declarations if d.variable.sort == FUNCTION}
    named = {d.domain.args[0]: d.variable for d in declarations if d.domain.op == "minimisers"}
    centres: dict[Expr, Expr] = {f: named.get(f) or Var(f"{f.name}.minimiser", VECTOR) for f in classes}
    scalars = [d for d in declarations if not is_abstract(d.variable)]
    if any(domain.op == "quadratic" for domain in classes.values()) or not all(
        is_assignable(d.variable) for d in scalars
    ):
        return
    failure = all_of(*proposition.assumptions, negate(proposition.statement))
    seen: set[bytes] = set()
    for values in islice(assignments(scalars), MOST_ASSIGNMENTS):
        members = (call("member", f, folded(substitute(domain, values))) for f, domain in classes.items())
        at = Attempt(Goal.of(members, FALSE), search)
        at.check_time()
        with suppress(Rejected):  # a divisor may vanish at these values
            for way in islice(ways(folded(substitute(failure, values)), at), MOST_WAYS):
                case = WorstCase(at, centres, way)
                if (
                    case.is_small
                    and case.n
                    and (key := case.rows.round(9).tobytes() + repr(case.equations).encode()) not in seen
                ):
                    seen.add(key)
                    for data in case.candidates():
                        for found in realisations(case, centres, data):
                            yield _completed(proposition, dict([*found.items(), *values.items()]))


def _completed(proposition: Proposition, found: Mapping[Expr, Expr]) -> dict[str, Expr]:
    """A vector that the failure does not involve is 0."""
    dimension = max(map(dimension_of, found.values()))
    origin = call("column", *[ZERO] * dimension) if dimension > 1 else ZERO
    witness = {}
    for x in (d.variable for d in proposition.declarations):
        terms = [(rational_value(t.args[1]), value) for t, value in found.items() if t.op == "at" and t.args[0] is x]
        table = call("table", origin, *(part for n, value in terms if n is not None for part in (n, value)))
        witness[x.name] = found.get(x, table if x.sort.sequence else origin)
    return witness
