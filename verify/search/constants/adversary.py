"""Witnesses against every value of a claim's constants, and so written in terms of them.

The variables before the first constant take simple values. Those after it run along a family in n, as for an
`eventually` claim, with an n that outgrows the constants or their reciprocals. Over functions and vectors, a
counterexample for one value is rescaled instead. Samples say which are worth a proof.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, combinations, islice, product
from time import process_time

from symbolic.language.build import call, membership, total
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import fresh, replace, substitute, subterms, transform
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import FAMILY_INDEX, Declaration, Proposition
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors, instance_at
from verify.kernel.parts import constants, fixed, universal
from verify.numeric.judge import Judge
from verify.numeric.pointwise import OutOfTime
from verify.search.asymptotics.families import Family, families
from verify.search.constants.slopes import far_starts
from verify.search.core.attempt import Search
from verify.search.refute.simple import default
from verify.search.strategy import quick_witness
from verify.search.terms.rational import tidy

Witness = dict[str, Expr]

_SAMPLES = tuple(sign * Num(size) ** power for size in (1, 3, 30, 1000, 10**6) for power in (1, -1) for sign in (1, -1))
_MOST_STARTS, _MOST_SAMPLES, _MOST_NUMBERS = 5, 40, 4
_LATE = Num(50)


def likely_witnesses(proposition: Proposition, seconds: float) -> Iterator[Witness]:
    """Those that are seen to fail for each sample of the constants; then those that do unless they leave the domain."""
    unknown, plain = constants(proposition), universal(proposition)
    if not all(d.variable.sort.is_real for d in unknown):
        return
    names, partial, end = {d.variable.name for d in unknown}, [], process_time() + seconds
    judge = lru_cache(maxsize=1)(Judge)
    horizons = [call("ceil", factor * size) for factor in (100, 10**4) for size in next(_sizes(unknown, None))]
    abstract = chain(far_starts(proposition, horizons), _rescaled(proposition, seconds))
    for point in abstract if has_vectors(proposition) else _families(proposition):
        statuses, begun = set[str](), process_time()
        numbers = (d.variable for d in plain.declarations if d.variable.sort.is_number)
        known = {x: point[x.name] for x in numbers if x.name in point}  # a start leaves out the lifetime
        for sample in islice(_samples(unknown, known), _MOST_SAMPLES):
            with suppress(SortError, Rejected, OutOfTime):
                instance, values = instance_at(
                    plain, {x: substitute(v, {FAMILY_INDEX: _LATE, **sample}) for x, v in point.items()}
                )
                judge(instance).numbers.deadline = end
                statuses.add(
                    judge(instance).at({d.variable: values[d.variable.name] for d in instance.declarations}).status
                )
            if "holds" in statuses or (has_vectors(proposition) and process_time() > begun + seconds / 8):
                break
        if (left := end - process_time()) <= 0:
            break
        witness = {name: value for name, value in point.items() if name not in names}
        if "false" in statuses and statuses <= {"false", "unknown"}:
            yield witness
            end = process_time() + left  # the caller's time does not count
        elif "false" in statuses and "holds" not in statuses:
            partial.append(witness)
    yield from partial


def _rescaled(proposition: Proposition, seconds: float) -> Iterator[Witness]:
    """A counterexample for one value of the constants, with one or two of its numbers made to grow or to shrink."""
    unknown, declarations = constants(proposition), proposition.declarations
    earlier = {d.variable.name for d in declarations[: declarations.index(unknown[0])]}
    integers = {d.variable.name for d in declarations if d.variable.sort == INT}
    for size in (_LATE, 1 / _LATE):
        chosen = {d.variable.name: size for d in unknown}
        with suppress(SortError, Rejected):
            if found := quick_witness(fixed(proposition, chosen), Search.lasting(seconds / 3)).certificate:
                free = {name: value for name, value in found.witness.items() if name not in earlier | integers}
                numbers = [t for t in subterms(*free.values()) if t.rational]
                groups = [group for count in (1, 2) for group in combinations(numbers[:_MOST_NUMBERS], count)]
                for group, factor, power in product(groups, next(_sizes(unknown, None)), (1, -1, 2, -2)):
                    grown: dict[Expr, Expr] = {t: t * factor**power for t in group}
                    scaled = {name: replace(value, grown) for name, value in free.items()}
                    yield {**found.witness, **scaled, **{d.variable.name: d.variable for d in unknown}}
                return


def _samples(unknown: Sequence[Declaration], known: Mapping[Var, Expr]) -> Iterator[dict[Var, Expr]]:
    if not unknown:
        yield {}
        return
    x, domain = unknown[0].variable, substitute(unknown[0].domain, known)
    ends = [end for end in domain.args if end.sort.is_real]
    inner = [(a * 999 + b) / 1000 for a, b in product(ends, ends)]
    for value in (*_SAMPLES, *inner):
        if value.sort.within(x.sort) and not domain.free and decide(membership(value, domain), stages=1):
            here = {y: substitute(term, {x: value}) for y, term in known.items()}
            yield from ({x: value, **rest} for rest in islice(_samples(unknown[1:], here), 0, None, 3))


def _families(proposition: Proposition) -> Iterator[Witness]:
    declarations, unknown = proposition.declarations, constants(proposition)
    first, n = declarations.index(unknown[0]), fresh("n'", (d.variable for d in declarations), INT)
    given: Family = {d.variable: default(d.variable) for d in declarations if not d.variable.sort.is_number}
    given |= {d.variable: d.variable for d in unknown}
    starts = (
        {x: substitute(value, {n: Num(2)}) for x, value in each.items()}
        for each in families(declarations[:first], given, n)
    )
    distinct = list({tuple(start.values()): start for start in islice(starts, 40)}.values())[:_MOST_STARTS]
    later = [
        family
        for group in zip(*(families(declarations, start, n) for start in distinct), strict=False)
        for family in group
    ]
    seen = set()
    for sizes in _sizes(unknown, FAMILY_INDEX if proposition.eventually else None):
        for family, size in product(later, sizes):
            with suppress(SortError):
                found = {x: _at(value, n, size, x) for x, value in family.items()}
                if (key := tuple(found.values())) not in seen and all(v.sort.within(x.sort) for x, v in found.items()):
                    seen.add(key)
                    yield {x.name: value for x, value in found.items()}


def _at(value: Expr, n: Var, size: Expr, x: Var) -> Expr:
    size = call("ceil", size) if x.sort == INT and size.sort != INT else size
    value = transform(value, lambda node: size if node is n else node)
    return tidy(value) if value.sort.is_real and tidy(value).sort == value.sort else value


def _sizes(unknown: Sequence[Declaration], index: Var | None) -> Iterator[list[Expr]]:
    """Terms above 1, in groups that grow ever faster with the constants."""
    lows = [(d.variable, d.domain.args[0].rational if d.domain.args else None) for d in unknown]
    magnitudes = [x if low is not None and low >= 0 else call("abs", x) for x, low in lows]
    ends = [(d.variable, end) for d in unknown for end in d.domain.args if end.sort.is_real and not end.free]
    closeness = [1 / (x if end.rational == 0 and x in magnitudes else call("abs", x - end)) for x, end in ends]
    offset = Num(2) if index is None else index + 2
    plain = [total(magnitudes) + offset, *(term + offset for term in closeness)]
    yield plain
    yield [factor * size for factor in (10, 10**4) for size in plain]
    yield [call("exp", size) for size in plain]
