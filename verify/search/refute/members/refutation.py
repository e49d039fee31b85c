"""Counterexamples from the worst case of a whole class, for one choice of the parameters after another."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from flint import fmpq

from symbolic.language.build import all_of, membership, negate
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import is_abstract, is_object
from symbolic.language.sorts import VECTOR, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import App, Expr, Var
from verify.claims.model import Proposition
from verify.kernel import meaning
from verify.kernel.goal import Rejected
from verify.kernel.instance import classes_in
from verify.search.core.attempt import Search
from verify.search.refute.members.failures import MOST_WAYS, assignments, conditions, is_assignable, ways
from verify.search.refute.members.realise import realisations
from verify.search.refute.members.unknowns import Unknowns
from verify.search.refute.members.worst_case import WorstCase
from verify.search.terms.constants import plain

MOST_ASSIGNMENTS, MOST_REFUSALS = 400, 6


def worst_cases(proposition: Proposition, seconds: float) -> Iterator[dict[str, Expr]]:
    """Each program is solved once. The time that the caller spends on a witness counts."""
    search, declarations = Search.lasting(seconds), proposition.declarations
    abstract = [d for d in declarations if is_abstract(d.variable) or is_object(d.variable)]
    scalars = [d for d in declarations if d not in abstract]
    if proposition.eventually or not all(is_assignable(d.variable) for d in scalars):
        return
    inside = (membership(d.variable, meaning.plain(d.domain)) for d in abstract if d.variable.sort.kind == "vector")
    failure = all_of(
        *inside, *map(meaning.value, proposition.assumptions), negate(meaning.value(proposition.statement))
    )
    seen: set[bytes] = set()
    refusals = 0
    for values in islice(assignments(scalars), MOST_ASSIGNMENTS):
        if search.seconds_left <= 0 or (refusals >= MOST_REFUSALS and not seen):
            return
        try:
            classes = {d.variable: [_with_numbers(each, values) for each in classes_in(d.domain)] for d in abstract}
            for way in islice(ways(substitute(failure, values)), MOST_WAYS):
                for found in _witnesses(way, classes, search, seen):
                    yield {d.variable.name: (values | found)[d.variable] for d in declarations}
        except (Rejected, SortError):  # a divisor may vanish at these values
            refusals += 1


def _with_numbers(domain: Expr, values: Mapping[Var, Expr]) -> Expr:
    return App(domain.op, tuple(plain(substitute(parameter, values)) for parameter in domain.args))


def _witnesses(
    way: Sequence[Expr],
    classes: Mapping[Var, Sequence[Expr]],
    search: Search,
    seen: set[bytes],
    steps: Sequence[Sequence[fmpq]] = (),
) -> Iterator[dict[Var, Expr]]:
    """The steps of exact searches are read off a first solution, which leaves them open, and are then fixed."""
    rows = {x: [CLASSES[each.op] for each in given] for x, given in classes.items()}
    unknowns = Unknowns((x for x in rows if any(row.single for row in rows[x])), steps)
    found = conditions(way, unknowns)
    for f, samples in list(unknowns.samples.items()):
        has_least = any(sample.slope in unknowns.equations for sample in samples)
        if any(row.attained for x in f.free for row in rows[x]) and not has_least:
            unknowns.equations.append(unknowns.sample(f, unknowns.vector(Var(f"#least {f!r}", VECTOR))).slope)
    if not unknowns.owners:
        return
    case = WorstCase(unknowns, {f: classes[min(f.free, key=repr)] for f in unknowns.samples}, found)
    if case.basis and (key := case.gram.round(9).tobytes() + case.linear.round(9).tobytes()) not in seen:
        seen.add(key)
        for solution in case.solutions(search):
            if unknowns.searches and not steps:
                yield from _witnesses(
                    way, classes, search, seen, [case.factors(solution, *each) for each in unknowns.searches]
                )
            else:
                yield from realisations(case, solution, classes)
