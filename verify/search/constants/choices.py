"""Values for the constants of a claim, the simplest first, sifted by a brief look for a counterexample.

A constant is tried at round numbers; at the values for which the statement is tight when each later variable sits at an
end of its range; and at products of the earlier variables and of their distances from their bounds.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations, product
from time import process_time

from symbolic.language.build import MINUS_OO, OO, all_of, call, membership, normal, total
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, REAL, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors
from verify.kernel.meaning import defined
from verify.kernel.parts import constants, fixed, universal
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.judge import hypotheses_of
from verify.numeric.probe import looks_false
from verify.search.constants.recursions import by_recursion
from verify.search.core.attempt import Search
from verify.search.repairs.frontier import Hopeless, failure
from verify.search.terms.rational import tidy
from verify.search.terms.roots import roots

Choice = Mapping[str, Expr]

_SIZES = tuple(map(Num, (1, 2, 4, 10, 100, 10**4, 10**8)))
_MOST_CANDIDATES, _MOST_CORNERS = 400, 8


def likely_choices(proposition: Proposition, search: Search, given: Choice) -> Iterator[Choice]:
    """Those with which nothing is seen to fail. `given` holds the values that are settled already."""
    declarations, lists = proposition.declarations, {}
    for constant in constants(proposition):
        if (name := constant.variable.name) not in given:
            lists[name] = list(islice(_admissible(proposition, declarations.index(constant)), _MOST_CANDIDATES))
    most = round((10 * _MOST_CANDIDATES) ** (1 / max(1, len(lists))))
    for ranks in sorted(product(*(range(min(most, len(values))) for values in lists.values())), key=sum):
        if search.seconds_left <= 0:
            return
        choice = {**given, **{name: lists[name][rank] for name, rank in zip(lists, ranks, strict=True)}}
        with suppress(Hopeless, Rejected, SortError):
            if _seems_to_serve(proposition, choice, process_time() + search.seconds_left):
                yield choice


def _seems_to_serve(proposition: Proposition, choice: Choice, deadline: float) -> bool:
    for i, constant in enumerate(proposition.declarations):
        if (value := choice.get(constant.variable.name)) is not None:
            inside = all_of(defined(value), membership(value, constant.domain))
            before = fixed(Proposition(proposition.declarations[:i], (), inside), choice)
            narrowing = (a for a in proposition.assumptions if a.free <= {d.variable for d in before.declarations})
            if before.statement.free:
                if looks_false((*hypotheses_of(before), *narrowing), normal(before.statement)):
                    return False
            elif not decide(before.statement, stages=3):
                return False
    plain = universal(fixed(proposition, choice))
    if not has_vectors(plain) and not plain.eventually and looks_false(hypotheses_of(plain), normal(plain.statement)):
        return False
    return failure(plain, deadline) is None


def _admissible(proposition: Proposition, position: int) -> Iterator[Expr]:
    x, seen = proposition.declarations[position].variable, set()
    earlier = {d.variable for d in proposition.declarations[:position]}
    for value in _candidates(proposition, position) if x.sort.is_number else ():
        value = call("ceil", value) if x.sort == INT and value.sort != INT and value.free else value
        if value.free <= earlier and value.sort.within(x.sort) and value not in seen:
            seen.add(value)
            yield value


def _candidates(proposition: Proposition, position: int) -> Iterator[Expr]:
    own = proposition.declarations[position]
    tight = list(_tight_values(proposition, position))
    ends = _ends(own)
    scales = _scales(proposition.declarations[:position])
    yield from by_recursion(proposition, own.variable)
    yield from (value for size in _SIZES[:4] for value in (size, 1 / size))
    yield from (*tight, *ends, ZERO, *(-size for size in _SIZES[:4]))
    # Samples cannot tell a huge number from a term that grows slowly, so the plainest terms come before those.
    yield from (value for scale in scales[:12] for value in (scale, 1 / scale))
    yield from (value for scale in _shares(proposition.declarations[:position]) for value in _inward(own, scale))
    yield from (value for size in _SIZES[4:] for value in (size, 1 / size, -size))
    yield from (tidy((a + b) / 2) for a, b in combinations(ends, 2))
    for value in (*tight, *ends):
        yield from (value + 1, value - 1, 2 * value, value / 2, call("abs", value) + 1, call("min", 1, value) / 2)
    for a, b in combinations(tight[:4], 2):
        yield from (call("max", a, b), call("min", a, b), (a + b) / 2)
    if len(ends) == 2:
        inward = [(ends[1] - ends[0]) / size for size in _SIZES[2:6]]
        yield from (tidy(value) for step in inward for value in (ends[1] - step, ends[0] + step))
    for size, scale in product((ONE, Num(2), Num(10), Num(1000)), scales):
        yield from (size * scale, 1 / (size * scale))


def _shares(earlier: Sequence[Declaration]) -> Iterator[Expr]:
    """Terms that may be small, as m/L is, and by which a rate may stay below 1."""
    xs = [d.variable for d in earlier if d.variable.sort == REAL][:4]
    small = [*(a / b for a, b in permutations(xs, 2)), *xs, *(a * b for a, b in combinations(xs, 2))]
    yield from (scale / size for size in (1, 4) for scale in small)


def _inward(constant: Declaration, step: Expr) -> list[Expr]:
    return [ends[1] - step, ends[0] + step] if len(ends := _ends(constant)) == 2 else []


def _ends(declaration: Declaration) -> list[Expr]:
    return [end for end in declaration.domain.args if end.sort.is_real]


def _tight_values(proposition: Proposition, position: int) -> Iterator[Expr]:
    x, later = proposition.declarations[position].variable, proposition.declarations[position + 1 :]
    statement, numbers = normal(proposition.statement), [d for d in later if d.variable.sort.is_real]
    slacks = [slack(s) for s in subterms(statement) if is_comparison(s) and slack(s).sort.is_real]
    for picks in islice(product(*([*_ends(d), None] for d in numbers)), _MOST_CORNERS):
        corner: dict[Var, Expr] = {}
        with suppress(Rejected, SortError, ZeroDivisionError):
            for d, end in zip(numbers, picks, strict=True):
                corner |= {} if end is None else {d.variable: substitute(end, corner)}
            for gap in slacks:
                yield from map(tidy, roots(substitute(gap, corner), x))


def _scales(earlier: Sequence[Declaration]) -> list[Expr]:
    """Positive terms, up to one that outgrows each power of the earlier variables at the ends of their ranges."""
    near: list[Expr] = []
    far: list[Expr] = []
    for d in (d for d in earlier if d.variable.sort.is_real):
        x, ends = d.variable, d.domain.args if d.domain.op in INTERVALS else (MINUS_OO, OO)
        open_ends = [(end, bracket) for end, bracket in zip(ends, d.domain.op, strict=False) if bracket in "()"]
        near += [tidy(x - end if bracket == "(" else end - x) for end, bracket in open_ends if end.sort.is_real]
        is_signed = ends[0].rational is not None and ends[0].rational >= 0
        far += [1 + (x if is_signed else call("abs", x))] * any(end.rational is None for end in ends)
    if not (gaps := [*near, *far]):
        return []
    large = total((*(1 / gap for gap in near), *far))
    pairs = [scale for a, b in combinations(gaps[:6], 2) for scale in (a * b, a / b, a + b, a + 1 / b)]
    singles = [*gaps, *(gap**2 for gap in gaps), *(1 + 1 / gap for gap in gaps)]
    return [*singles, *pairs, large, large**2, large**4, call("exp", large)]
