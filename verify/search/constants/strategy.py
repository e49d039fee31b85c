"""The order of attempts on a claim with constants: the author's choice, a witness, the best value, any value."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from symbolic.language.build import FALSE, eq, le, lt
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Hint, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Goal, Rejected
from verify.kernel.parts import constants, fixed, merged, showing, universal
from verify.kernel.rules import logic
from verify.search.constants.adversary import likely_witnesses
from verify.search.constants.best import Guess, guesses, refute_beyond
from verify.search.constants.choices import Choice, likely_choices
from verify.search.constants.slopes import along_the_slope
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.core.certify import certify
from verify.search.domain import completed, prove_empty
from verify.search.givens import prove, settle
from verify.search.hints import with_steps
from verify.search.logic.connectives import introduced
from verify.search.strategy import may_be_empty

_MOST_WITNESSES, _MOST_CHOICES = 4, 5
_SCANNING_SHARE = 0.15


@dataclass
class Choosing:
    """One search. `tried` is the first choice with which nothing was seen to fail, `stuck` where its proof ended."""

    proposition: Proposition
    known: Collection[str]
    search: Search
    fails_at: Certificate | None = None
    tried: Choice | None = None
    stuck: Goal | None = None

    def __post_init__(self) -> None:
        self.plain, self.hints = merged(self.proposition, self.known), self.search.hints
        self.names = [d.variable.name for d in constants(self.proposition)]
        self.asks_best = self.proposition.declarations[0].quantifier in ("least", "greatest")
        self.done: list[Choice] = []

    def decide(self) -> Certificate | None:
        search, chooses = self.search, (hint for hint in self.hints if hint.kind == "choose")
        own = {name: value for hint in chooses for name, value in hint.values.items() if name in self.names}
        if len(own) == len(self.names) and (found := self._prove(own, 0.6)):
            return self._with_beyond(found, Guess(own[self.names[0]]))
        if found := self._best(by_program=True) or self._vacuous() or self.refute(0.4) or self._best(by_program=False):
            return found
        choices = likely_choices(self.plain, search, own if len(own) < len(self.names) else {})
        likely = []
        with search.limited(0.5 * search.seconds_left):
            for choice in islice(choices, _MOST_CHOICES):  # a wrong one that samples let through must not take it all
                likely.append(choice)
                if found := self._prove(choice, 0.2):
                    return found
        if not (self.asks_best or self.proposition.eventually) and (found := self._prove({}, 0.25)):
            return found
        self.done.clear()
        return next(filter(None, (self._prove(choice, 0.6) for choice in likely)), None)

    def _best(self, by_program: bool) -> Certificate | None:
        for guess in guesses(self.plain, self.search, by_program) if self._has_frontier() else ():
            if found := self._prove({self.names[0]: guess.value}, 0.5):
                return self._with_beyond(found, guess)
        return None

    def refute(self, share: float = 1) -> Certificate | None:
        search, threshold = self.search, Num(1) if self.proposition.eventually else None
        with search.limited(share * search.seconds_left):
            for witness in self._witnesses():
                with suppress(Stuck, Rejected), search.limited(search.portion(0.5)):
                    found = certify(self.plain, "refuted", search, witness, threshold, _with_integers_named)
                    return replace(found, without=tuple(sorted(self.known)))
        return None

    def _witnesses(self) -> Iterator[Mapping[str, Expr]]:
        seconds = _SCANNING_SHARE * self.search.seconds_left
        for hint in (hint for hint in self.hints if hint.kind == "witness"):
            yield completed(self.plain, hint.values)
        yield from islice(likely_witnesses(self.plain, seconds), _MOST_WITNESSES)

    def _vacuous(self) -> Certificate | None:
        domain = showing(universal(self.plain), FALSE)
        with suppress(Rejected), self.search.limited(0.2 * self.search.seconds_left):
            if (
                not domain.eventually
                and may_be_empty(domain, self.search)
                and (found := prove_empty(domain, self.search, None))
            ):
                return replace(found, without=tuple(sorted(self.known)))
        return None

    def _has_frontier(self) -> bool:
        is_real = self.proposition.declarations[0].variable.sort.is_real
        return self.asks_best and is_real and len(self.names) == 1 and not self.proposition.eventually

    def _with_beyond(self, proof: Certificate, guess: Guess) -> Certificate:
        if self._has_frontier() and guess.sharp:
            self.fails_at = refute_beyond(self.proposition, self.known, guess, self.search)
        return proof

    def _prove(self, choice: Choice, share: float) -> Certificate | None:
        """With no choice, the constants are left to the tactics for `exists`, which need not name a value."""
        search, threshold = self.search, None
        if choice in self.done:
            return None
        self.done.append(choice)
        with suppress(SortError), search.limited(share * search.seconds_left):
            values = {d.variable: choice[d.variable.name] for d in constants(self.plain) if d.variable.name in choice}
            search.hints = tuple(_with_values(hint, values) for hint in self.hints if _is_further(hint, choice))
            if self.proposition.eventually:
                found = settle(replace(fixed(self.proposition, choice), presumed=()), self.known, search).certificate
                if found is None or found.verdict != "proved":
                    return None
                threshold = found.threshold
            by = partial(_by_parts, len(self.names)) if choice else with_steps
            finding = prove(self.proposition, search, search.seconds_left, choice, threshold, by)
            if self.tried is None and choice:
                self.tried, self.stuck = choice, finding.stuck
            return finding.certificate
        return None


def _is_further(hint: Hint, choice: Choice) -> bool:
    return hint.kind != "witness" and not (hint.kind == "choose" and hint.values.keys() <= choice.keys())


def _with_values(hint: Hint, values: Mapping[Var, Expr]) -> Hint:
    given = {name: substitute(value, values) for name, value in hint.values.items()}
    return replace(hint, expr=hint.expr and substitute(hint.expr, values), values=given)


def _with_integers_named(at: Attempt) -> None:
    """Induction and closed forms need a variable, so an index `ceil(u)` becomes any integer n with u <= n < u + 1."""
    if not {"run", "ceil", "max"} <= at.goal.ops and at.tries(Attempt.solve, 0.3):
        return
    at = introduced(at)
    if at.goal.conclusion.op == "and" and any(part.op == "forall" for part in at.goal.conclusion.args):
        for part in at.apply(logic.split):
            _with_integers_named(part.keep(lambda h: h in at.goal.hypotheses))
        return
    for whole in [term for term in subterms(at.goal.conclusion) if term.op == "ceil"][:1]:
        n, (u,) = at.fresh("n", INT), whole.args
        at = (
            at.have(le(u, whole))
            .have(lt(whole, u + 1))
            .have(le(1, whole))
            .then(logic.name, n, whole)
            .without(eq(n, whole))
        )
        at = along_the_slope(at, n)
    at.solve()


def _by_parts(depth: int, at: Attempt) -> None:
    """Each constant adds a conjunction: that its value is allowed and leaves room, and last the rest of the claim."""
    at = introduced(at)
    if not depth or at.goal.conclusion.op != "and":
        return with_steps(at)
    *conditions, rest = at.apply(logic.split)
    for condition in conditions:
        condition.solve()
    return _by_parts(depth - 1, rest.keep(lambda h: h in at.goal.hypotheses or h.op not in ("forall", "exists")))
