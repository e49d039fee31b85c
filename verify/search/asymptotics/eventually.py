"""A claim about large values: proved from an explicit threshold, or refuted along a family that grows without bound.

Samples and expansions only say which of the two to try, and from where.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace as changed
from itertools import islice
from typing import cast

from flint import fmpq

from symbolic.language.build import all_of, call, le, lt, membership, normal
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import fails, holds
from verify.kernel.numerals import rational_value
from verify.kernel.obligation import Decided
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.extrema import VALUES
from verify.numeric.judge import Judge
from verify.search.asymptotics.families import Family, families, growths
from verify.search.asymptotics.separation import separated
from verify.search.asymptotics.squeezes import FAR, expansions
from verify.search.asymptotics.tails import Tail
from verify.search.asymptotics.thresholds import bisect, ladder, written
from verify.search.calculus.peaks import Profile, find_peak
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.core.certify import certify
from verify.search.hints import with_steps
from verify.search.logic.moves import EXTREMA
from verify.search.terms.roots import roots

_RUNGS = (2, 3, 5, 10, 30, 100, 1000, 10**4, 10**6, 10**12, 10**30, 10**100, 10**400)
_SCATTER = (97, 131, 173, 229, 313, 419)
_FIRST = fmpq(1)
_FURTHEST_LOGARITHM = 900
"""Of the last rung."""
_CHEAP_SECONDS = 0.6
_VERDICT_OF: dict[str, Decided] = {"false": "refuted", "undefined": "undefined"}
Guess = tuple[Decided, Family, Expr, float]
"""A verdict, its family and its threshold, with the most seconds to be spent on it."""


def decide_eventually(proposition: Proposition, search: Search) -> Certificate:
    """Raises `Stuck`."""
    guesser = _Guesser(proposition, search)
    stuck, tried = Stuck(guesser.at.goal), []
    for verdict, family, threshold, seconds in guesser.guesses():
        if (verdict, family, threshold) not in tried:
            if search.trace:
                search.trace(f"eventually: {verdict} from {threshold!r} {family or ''}")
            tried.append((verdict, family, threshold))
            try:
                with search.limited(seconds), suppress(Rejected):
                    by = Attempt.solve if family else with_steps
                    witness = {x.name: value for x, value in family.items()}
                    return certify(proposition, verdict, search, witness, threshold, by)
            except Stuck as reason:
                stuck = reason
    raise stuck


class _Guesser:
    def __init__(self, proposition: Proposition, search: Search) -> None:
        self.x, self.search = cast(Var, proposition.eventually), search
        domain = [membership(d.variable, d.domain) for d in proposition.declarations]
        self.at = Attempt(Goal.of((*domain, le(FAR, self.x)), holds(proposition.statement)), search)
        self.conditions: list[Expr] = []
        self.proposition = changed(proposition, statement=self._in_closed_form(proposition.statement))
        self.judge = Judge(changed(self.proposition, statement=all_of(*self.conditions, self.proposition.statement)))
        own = next(d.domain for d in proposition.declarations if d.variable is self.x)
        low = rational_value(own.args[0]) if own.args else None
        self.low = fmpq(1 if low is None else low.floor() + 1 if self.conditions else low.ceil())

    def guesses(self) -> Iterator[Guess]:
        hints = {hint.kind: hint for hint in self.search.hints}
        threshold = hints["threshold"].expr if "threshold" in hints else None
        if "witness" in hints:
            given = hints["witness"].values
            family = {
                d.variable: given[d.variable.name] for d in self.proposition.declarations if d.variable.name in given
            }
            for whole in families(self.proposition.declarations, {self.x: FAMILY_INDEX} | family):
                if (status := self._in_the_end(whole)) not in ("holds", "outside"):
                    yield from self._against(_VERDICT_OF.get(status, "refuted"), whole)
        elif threshold is not None:
            yield "proved", {}, threshold, 0.8 * self.search.seconds_left
        yield from self._beyond_reach()
        plain = list(families(self.proposition.declarations, {self.x: FAMILY_INDEX}))
        start = self._start(self.at, self.x, all_of(holds(self.proposition.statement), *self.conditions))
        if start is None or self.proposition.assumptions:
            ends = [(self._in_the_end(family), family) for family in self._families()]
            for status in _VERDICT_OF:
                for family in [family for end, family in ends if end == status][:3]:
                    yield from self._against(_VERDICT_OF[status], family)
                if status == "false" and len(plain) == 1 and ends[0][0] != "false":
                    yield from self._against("refuted", plain[0], only_by_expansion=True)
            if ends and all(end == "outside" for end, _ in ends):
                yield from self._thresholds("vacuous", {}, self._sampled(plain, ("outside",), self.low), None)
        sampled = self._sampled(plain, ("holds", "outside"), self.low)
        yield from self._thresholds("proved", {}, sampled, start)

    def _beyond_reach(self) -> Iterator[Guess]:
        """Where the sides cross too far out for a numeral, the formula of the crossing gives the threshold."""
        statement, x = normal(self.proposition.statement), self.x
        if statement.free != {x} or statement.op not in ("le", "lt") or not is_comparison(statement):
            return
        for crossing in roots(slack(statement), x):
            if crossing.op == "exp" and decide(lt(_FURTHEST_LOGARITHM, crossing.args[0]), stages=1):
                threshold, seconds = call("ceil", call("exp", 2 * crossing.args[0])), self.search.seconds_left / 2
                with suppress(Stuck, Rejected):
                    if (holds_later := decide(substitute(statement, {x: threshold}), stages=1)) is None:
                        holds_later = expansions(self.at, x).sign(slack(statement)) > 0
                    for family in [{}] if holds_later else islice(self._families(), 1):
                        yield "proved" if holds_later else "refuted", family, threshold, seconds

    def _families(self) -> Iterator[Family]:
        for value in growths(self.proposition, self.x):
            yield from families(self.proposition.declarations, {self.x: value})

    def _against(self, verdict: Decided, family: Family, *, only_by_expansion: bool = False) -> Iterator[Guess]:
        n, start = FAMILY_INDEX, None
        if verdict == "refuted":
            wanted = substitute(all_of(fails(self.proposition.statement), *self.conditions), family)
            start = self._start(Attempt(Goal.of((le(FAR, n),), wanted), self.search), n, wanted)
        if start is not None or not only_by_expansion:
            status = "false" if verdict == "refuted" else "undefined"
            yield from self._thresholds(verdict, family, self._sampled([family], (status,), fmpq(1)), start)

    def _thresholds(
        self, verdict: Decided, family: Family, sampled: fmpq | None, start: fmpq | None
    ) -> Iterator[Guess]:
        """The least that the samples allow, if it is cheap or all that there is; then safer ones."""
        if start is not None:
            start = max(start, sampled or start) if family else start
            if sampled is not None and 20 * sampled < start and not family and not self.conditions:
                yield verdict, family, written(sampled), _CHEAP_SECONDS
            yield verdict, family, written(start), 0.7 * self.search.seconds_left
        least = sampled or start or fmpq(1)
        for number in (least, fmpq(10) ** len(str(10 * least)), fmpq(10) ** (2 * len(str(least)) + 4)):
            yield verdict, family, written(number), 0.55 * self.search.seconds_left

    def _in_closed_form(self, statement: Expr) -> Expr:
        for term in list(subterms(statement)):
            if isinstance(term, Bind) and term.op in EXTREMA:
                with suppress(Stuck, Rejected):
                    peak = find_peak(profile := Profile(self.at, term))
                    statement = replace(statement, {term: peak.value if term.op in VALUES else peak.point})
                    self.conditions.append(profile.is_inside(peak))
        return statement

    def _start(self, at: Attempt, x: Var, statement: Expr, least: fmpq = _FIRST) -> fmpq | None:
        """A number from which expansions show the statement."""
        if statement.op == "or":
            return next((s for part in statement.args if (s := self._start(at, x, part, least)) is not None), None)
        if statement.op == "and":
            for part in sorted(statement.args, key=lambda part: -part.size):
                if (later := self._start(at, x, part, least)) is None:
                    return None
                least = later
            return least
        if x not in statement.free or "forall" in statement.ops:
            return least if statement.op == "forall" or at.shows(statement) else None
        with suppress(Stuck, Rejected), self.search.limited(self.search.portion(0.35)):
            if len(statement.free) > 1 and (found := separated(at, statement)):
                statement = found[0]
            if is_comparison(statement) and statement.op != "eq":
                return Tail(at, x, statement).start(least)
        return None

    def _status(self, family: Family, n: fmpq | int) -> str:
        self.at.check_time()
        return self.judge.at({y: substitute(value, {FAMILY_INDEX: Num(n)}) for y, value in family.items()}).status

    def _in_the_end(self, family: Family) -> str:
        """What becomes of the claim at the largest index at which it can be evaluated."""
        for n in (10**400, 10**30, 1000, 30):
            if (status := self._status(family, n)) != "unknown":
                others = (self._status(family, n * k // 97 + 1) for k in _SCATTER)
                return status if all(other in (status, "unknown") for other in others) else "mixed"
        return "unknown"

    def _sampled(self, chosen: list[Family], wanted: tuple[str, ...], low: fmpq) -> fmpq | None:
        """The least tidy index from which each family has a wanted status, as far as the samples tell."""
        least = low
        for family in chosen:

            def is_wanted(n: fmpq, family: Family = family) -> bool:
                return self._status(family, n) in (*wanted, "unknown")

            rungs = [least, *(fmpq(n) for n in _RUNGS if n > least)]
            failing = next((i for i in reversed(range(len(rungs))) if not is_wanted(rungs[i])), None)
            if failing == len(rungs) - 1:
                return None
            if failing is not None:
                least = bisect(is_wanted, ladder(rungs[failing], len(str(rungs[failing + 1]))))
                if self._status(family, least) == "unknown":
                    return None
        return least
