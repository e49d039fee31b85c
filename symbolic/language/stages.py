"""Which draws a term depends on (see `symbolic.language.operations.chance` for outcomes and stages).

A term of a run is known at its index plus a lag. The least lags that the lines allow are found by raising them until
nothing changes; by induction along the run they then bound every term.

Trusted: the rules for expectations take a term as known where this module says so.
"""

from functools import lru_cache
from typing import NamedTuple, cast

from symbolic.language.build import FALSE, TRUE, all_of, any_of, le, lt
from symbolic.language.declared import shifted
from symbolic.language.dependencies import well_founded
from symbolic.language.operations.chance import OUTCOME
from symbolic.language.runs import components, recurrence_of
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.tree import ZERO, App, Bind, Expr, Var

OMEGA = Var("omega'", OUTCOME)
"""The outcome at hand. No user can type its name."""

_MOST_ROUNDS = 200
_Lag = tuple[int, int]


class Stage(NamedTuple):
    step: Expr
    place: int = 0


START = Stage(ZERO)


class Unbounded(Exception):
    """No stage is known to settle the term."""


def stage_of(expectation: Expr) -> Stage:
    """What an expectation is given."""
    return Stage(expectation.args[2]) if len(expectation.args) > 1 else START


def no_later(a: Stage, b: Stage) -> Expr:
    """A condition under which b knows all that a does. Nothing is drawn before the step 0."""
    (x, m), (y, n) = shifted(a.step), shifted(b.step)
    m += a.place > b.place
    if (x is y and m <= n) or (x is ZERO and (shifted(a.step)[1], a.place) <= (0, 0)):
        return TRUE
    early = FALSE if x is ZERO else lt(a.step, 0) if a.place else le(a.step, 0)
    return any_of(FALSE if x is y else (lt if a.place > b.place else le)(a.step, b.step), early)


def known(term: Expr, outcome: Var, stage: Stage) -> Expr:
    """A condition under which the term has one value at all outcomes that agree up to the stage."""
    try:
        return all_of(*(no_later(each, stage) for each in needs(term, outcome)))
    except Unbounded:
        return FALSE


@lru_cache(maxsize=1 << 12)
def needs(term: Expr, outcome: Var) -> tuple[Stage, ...]:
    """Stages, the latest of which settles the term. Raises `Unbounded`."""
    return _Reader(outcome, {}).needs(term)


class _Reader:
    """`lags` are those of the sequences whose lines are being read; None while one is taken to be deterministic."""

    def __init__(self, outcome: Var, lags: dict[Expr, _Lag | None]) -> None:
        self.outcome, self.lags = outcome, lags
        self.done: dict[Expr, tuple[Stage, ...]] = {}

    def needs(self, term: Expr) -> tuple[Stage, ...]:
        if term not in self.done:
            self.done[term] = tuple(dict.fromkeys(self._needs(term))) if self.outcome in term.free else ()
        return self.done[term]

    def _needs(self, term: Expr) -> tuple[Stage, ...]:
        match term:
            case App("at", (App("draws" | "component") as sequence, index)) if self.outcome in sequence.free:
                lag = self.lag(sequence)
                return (self.stage(index + lag[0], lag[1]),) if lag else self.needs(index)
            case Bind("expectation", _, (_, given, step)) if given is self.outcome:
                others = self.needs(term.body) if self.outcome not in term.variables else ()
                return self.stage(step, 0), *others
            case Var() | App("draws" | "component"):
                raise Unbounded
            case Bind(_, variables, args, body):
                inner = () if self.outcome in variables else self.needs(body)
                return *(s for arg in args for s in self.needs(arg)), *(_outside(term, s) for s in inner)
        return tuple(stage for arg in term.args for stage in self.needs(arg))

    def stage(self, step: Expr, place: int) -> Stage:
        if self.outcome in step.free or step.sort != INT:
            raise Unbounded
        base, shift = shifted(step)
        return Stage(base + shift, place)

    def lag(self, sequence: Expr) -> _Lag | None:
        if sequence.op == "draws":
            if self.outcome in sequence.args[0].free:
                raise Unbounded
            return 0, shifted(sequence.args[2])[1]
        return (
            self.lags[sequence]
            if sequence in self.lags
            else _lags(cast(Bind, sequence.args[0]), self.outcome)[sequence]
        )


def _outside(binder: Bind, stage: Stage) -> Stage:
    """A stage that is no earlier for any value of the binder's variable."""
    if stage.step.free.isdisjoint(binder.variables):
        return stage
    base, shift = shifted(stage.step)
    if binder.variables != (base,) or binder.op in ("limit", "near", "diff") or not binder.args:
        raise Unbounded
    domain = binder.args[0].args[0] if binder.args[0].op == "such_that" else binder.args[0]
    if domain.op not in INTERVALS or domain.args[1].sort != INT or any(x.sort == OUTCOME for x in domain.free):
        raise Unbounded
    last, offset = shifted(domain.args[1])
    return Stage(last + (offset + shift - (domain.op[1] == ")")), stage.place)


@lru_cache(maxsize=1 << 8)
def _lags(run: Bind, outcome: Var) -> dict[Expr, _Lag | None]:
    if not well_founded(run) or any(outcome in rest.free for rest in run.args):
        raise Unbounded
    lags: dict[Expr, _Lag | None] = dict.fromkeys(components(run))
    for _ in range(_MOST_ROUNDS):
        reader = _Reader(outcome, lags)
        raised = {x: _least_lag(x, reader) for x in lags}
        if raised == lags:
            return lags
        lags = raised
    raise Unbounded


def _least_lag(sequence: Expr, reader: _Reader) -> _Lag | None:
    """A line's counter is at least 0, so a numeral c is no later than the counter plus c."""
    r, found = recurrence_of(sequence), []
    lines: list[tuple[int, Expr, Expr]] = [(n, ZERO, value) for n, value in r.starts.items()]
    lines += [(r.offset, r.step.variables[0], r.step.body)] if r.step else []
    for index, counter, value in lines:
        for step, place in reader.needs(value):
            base, shift = shifted(step)
            if base not in (counter, ZERO):
                raise Unbounded
            if base is not ZERO or (shift, place) > (0, 0):
                found.append((shift - index, place))
    return max(found, default=None)
