"""Witnesses against every value of a claim's constants, and so written in terms of them.

The variables before the first constant take simple values. Those after it run along a family in n, as for an
`eventually` claim, with an n that outgrows the constants or their reciprocals. Samples say which are worth a proof.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from time import process_time

from symbolic.language.build import call, membership, total
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import fresh, substitute, transform
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import FAMILY_INDEX, Declaration, Proposition
from verify.kernel.evaluation import decide
from verify.kernel.instance import has_vectors
from verify.kernel.parts import constants, universal
from verify.numeric.judge import Judge
from verify.numeric.pointwise import OutOfTime
from verify.search.asymptotics.families import Family, families
from verify.search.refute.simple import default
from verify.search.terms.rational import tidy

_SAMPLES = tuple(sign * Num(size) ** power for size in (1, 3, 30, 1000, 10**6) for power in (1, -1) for sign in (1, -1))
_MOST_STARTS, _MOST_SAMPLES = 5, 40
_LATE = Num(50)


def likely_witnesses(proposition: Proposition, seconds: float) -> Iterator[dict[str, Expr]]:
    """Those that are seen to fail for each sample of the constants; then those that do unless they leave the domain."""
    unknown = constants(proposition)
    if has_vectors(proposition) or not all(d.variable.sort.is_real for d in unknown):
        return
    judge, partial, left = Judge(universal(proposition), 20), [], seconds
    for family in _families(proposition):
        judge.numbers.deadline = process_time() + left
        try:
            statuses = _statuses(judge, family, unknown)
        except OutOfTime:
            break
        if (left := judge.numbers.deadline - process_time()) <= 0:
            break
        witness = {x.name: value for x, value in family.items() if value is not x}
        if "false" in statuses and statuses <= {"false", "unknown"}:
            yield witness
        elif "false" in statuses and "holds" not in statuses:
            partial.append(witness)
    yield from partial


def _statuses(judge: Judge, family: Family, unknown: Sequence[Declaration]) -> set[str]:
    found: set[str] = set()
    for sample in islice(_samples(unknown, family), _MOST_SAMPLES):
        with suppress(SortError):
            point = {x: substitute(value, {FAMILY_INDEX: _LATE, **sample}) for x, value in family.items()}
            found.add(judge.at(point).status)
        if "holds" in found:
            break
    return found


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


def _families(proposition: Proposition) -> Iterator[Family]:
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
                    yield found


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
