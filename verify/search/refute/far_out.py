"""Counterexamples that lie farther along an unbounded variable than any sample does.

The other variables stay at a simple point while the index, or the size, doubles. A linear run is a power of its
companion matrix, so an eigenvalue just outside the unit circle shows however late. Where the terms become too many to
add up, the expansion of a falling margin says when it will be gone, and proves it there.
A real variable goes beyond the point at which the two sides cross.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from time import process_time

from symbolic.language.build import FALSE, OO, all_of, call, conjuncts, le, negate, normal
from symbolic.language.sorts import INT, REAL, Sort, SortError
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import Expr, Num, Var
from symbolic.language.truth import FAILS, HOLDS
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.evaluation import truth_at_stage
from verify.kernel.goal import Goal, Rejected
from verify.kernel.rules.arithmetic import slack
from verify.numeric.judge import hypotheses_of
from verify.search.asymptotics.squeezes import FAR
from verify.search.asymptotics.tails import Tail
from verify.search.asymptotics.thresholds import written
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.core.certify import certify
from verify.search.induction.far_terms import as_matrix_power
from verify.search.refute.simple import SimplePoints
from verify.search.sequences.moves import is_inequality
from verify.search.sequences.unfolding import is_term
from verify.search.terms.constants import approximate, plain
from verify.search.terms.roots import roots

Point = Mapping[Var, Expr]
INDEX = FAMILY_INDEX
LENGTHS = (*(2**j + j % 3 for j in range(5, 23)), *(10**j for j in (7, 8, 9, 12, 18, 30, 100, 1000)))
"""Not all even, nor all alike modulo 3, so that no short period hides from them."""
HUGE_EXPONENTS = (30, 1000)
MOST_CORNERS, SECONDS_EACH, PROOF_SECONDS = 6, 0.25, 2.5


def refute_far_out(proposition: Proposition, search: Search, seconds: float = SECONDS_EACH) -> Certificate | None:
    """Only at points where the claim is seen, or foreseen, to fail. `seconds` is for each direction."""
    with suppress(Rejected, SortError):
        return _first_refutation(proposition, search, _suspects(proposition, search, seconds))
    return None


def refute_by_long_sums(proposition: Proposition, search: Search) -> Certificate | None:
    """Once a proof has failed: a series, or a sum of huge length, has no value to compute, but it may have bounds."""
    if proposition.statement.ops.isdisjoint(("sum", "product")):
        return None
    corners = islice(SimplePoints(proposition).corners(dict.fromkeys(_endless(proposition), INDEX)), 1)
    points = (_at(corner, 10**n) for corner in corners for n in HUGE_EXPONENTS[: 1 + bool(_endless(proposition))])
    return _first_refutation(proposition, search, points)


def _first_refutation(proposition: Proposition, search: Search, points: Iterator[Point]) -> Certificate | None:
    for point in points:
        if search.seconds_left <= 0:
            break
        with suppress(Stuck, Rejected), search.limited(min(PROOF_SECONDS, 0.9 * search.seconds_left)):
            return certify(proposition, "refuted", search, {x.name: value for x, value in point.items()})
    return None


def _endless(proposition: Proposition, sort: Sort = INT) -> list[Var]:
    return [d.variable for d in proposition.declarations if d.variable.sort == sort and OO in d.domain.args]


def _at(corner: Point, n: int) -> Point:
    large = written(Num(n).value)
    point = {x: substitute(value, {INDEX: Num(n)}) for x, value in corner.items()}
    return {
        x: large if corner[x] is INDEX and large.sort == INT else plain(value) if x.sort.is_real else value
        for x, value in point.items()
    }


def _suspects(proposition: Proposition, search: Search, seconds: float) -> Iterator[Point]:
    simple, domain = SimplePoints(proposition), all_of(*hypotheses_of(proposition))
    for x in _endless(proposition, REAL):
        for corner in islice(simple.corners({x: x}), 2):
            yield from _beyond_a_crossing(proposition.statement, domain, corner, x)
    if integers := _endless(proposition):
        corners = simple.corners(dict.fromkeys(integers, INDEX))
        inside = (c for c in corners if truth_at_stage(substitute(domain, _at(c, LENGTHS[0])), 0) & HOLDS)
        for corner in islice(inside, MOST_CORNERS):
            if search.seconds_left > 0:
                ray = _Ray(substitute(proposition.statement, corner), search, seconds)
                yield from (_at(corner, n) for n in ray.failures())


def _beyond_a_crossing(statement: Expr, domain: Expr, corner: Point, x: Var) -> Iterator[Point]:
    for part in filter(is_inequality, conjuncts(normal(substitute(statement, corner)))):
        for crossing in roots(slack(part), x):
            beyond = call("exp", call("ceil", crossing.args[0]) + 1) if crossing.op == "exp" else 2 * crossing
            point = {y: substitute(value, {x: beyond}) for y, value in corner.items()}
            if [truth_at_stage(substitute(s, point), 0) for s in (domain, statement)] == [HOLDS, FAILS]:
                yield point


class _Ray:
    """A statement in the one integer `INDEX`."""

    def __init__(self, statement: Expr, search: Search, seconds: float) -> None:
        scratch = Attempt(Goal((), FALSE), search)
        powers: dict[Expr, Expr] = {}
        for term in (t for t in subterms(statement) if is_term(t) and INDEX in t.free):
            with suppress(Stuck, Rejected):
                if found := as_matrix_power(scratch, term, INDEX):
                    powers[term] = found.formula
        self.statement, self.search = replace(statement, powers), search
        self.deadline = process_time() + min(seconds, search.seconds_left / 2)

    def truth(self, n: int) -> int:
        closed = substitute(self.statement, {INDEX: Num(n)})
        return int(truth if (truth := truth_at_stage(closed, 0)) in (HOLDS, FAILS) else truth_at_stage(closed, 1))

    def failures(self) -> Iterator[int]:
        held: list[int] = []
        for n in LENGTHS:
            start = process_time()
            if (truth := self.truth(n)) == FAILS:
                yield self._earliest(held[-1] if held else n - 1, n)
                return
            if truth != HOLDS:
                break
            held.append(n)
            if process_time() + 3 * (process_time() - start) > self.deadline:
                break
        if len(held) < len(LENGTHS):
            yield from self._foreseen(held[:5][-3:])

    def _earliest(self, good: int, bad: int) -> int:
        deadline = process_time() + SECONDS_EACH
        while good + 1 < bad < 10**7 and process_time() < deadline:
            middle = (good + bad) // 2
            good, bad = (good, middle) if self.truth(middle) == FAILS else (middle, bad)
        return bad

    def _foreseen(self, lengths: list[int]) -> Iterator[int]:
        """Where the expansion of a margin that is falling shows it to be gone."""
        at = Attempt(Goal.of([le(FAR, INDEX)], FALSE), self.search)
        for part in filter(is_inequality, conjuncts(normal(self.statement))) if len(lengths) == 3 else ():
            a, b, c = (approximate(substitute(slack(part), {INDEX: Num(n)})) for n in lengths)
            if a is None or b is None or c is None or not a > b > c:
                continue
            with suppress(Stuck, Rejected):
                with self.search.limited(self.search.portion(0.5)):
                    start = Tail(at, INDEX, negate(part)).start()
                yield int(start.ceil())
