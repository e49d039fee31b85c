"""Counterexamples to claims about solutions of differential equations.

Most are starts: the claim becomes one about numbers, members and enclosed solutions (`verify.kernel.starts`), and goes
to the other searches. A formula is needed where the claim looks to all time, and where a start has several solutions.
For those the claim is cut off at a horizon, which says at which simple starts a formula is worth finding.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import chain, islice, product, zip_longest
from math import log

import numpy as np
from flint import fmpq

from symbolic.language.build import LINE, OO, call, interval, is_total, le, lt
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.matrices import entries, entrywise
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import body_at, rebuild, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.kernel.instance import instance_at
from verify.kernel.matrices import expanded, grid, literal
from verify.kernel.meaning import plain as unmarked
from verify.kernel.parts import merged
from verify.kernel.starts import MARGIN, System, bounds_in, from_starts, laws_of
from verify.numeric.judge import Judge, Status
from verify.numeric.probe import values
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.finder import Suspicion
from verify.search.refute.members.families import Family, families
from verify.search.refute.members.sampler import Sampler
from verify.search.terms.constants import fraction_near, plain
from verify.search.terms.rational import tidy

Witness = dict[str, Expr]
Finding = Certificate | Suspicion | None
HORIZON, NEARLY = Num(12), ONE / 16
MOST_FAMILIES, MOST_STARTS, POINTS = 6, 4, 256
T = Var("t")


def is_about_flows(proposition: Proposition) -> bool:
    return bool(laws_of(proposition))


def find_flow_witness(
    proposition: Proposition, search: Search, effort: float, find: Callable[[Proposition, Search, float], Finding]
) -> Finding:
    """`find` is the search for claims with no solutions. Its certificate serves this claim too."""
    found, claim = None, merged(proposition)
    with suppress(Rejected, SortError), search.limited(0.7 * search.seconds_left):
        if isinstance(found := find(from_starts(claim), search, effort), Certificate):
            return found
    with suppress(Rejected, SortError):
        for witness in _in_closed_form(claim, search, effort):
            with suppress(Stuck, Rejected), search.limited(0.5 * search.seconds_left):
                return certify(proposition, "refuted", search, witness)
    return found


def until_the_horizon(claim: Proposition) -> Proposition:
    """An approximation to a claim that looks to all time, with each comparison of a limit loosened."""
    maps = {*laws_of(claim), *bounds_in(claim)}
    lines = {*laws_of(claim).values(), *bounds_in(claim).values()}

    def cut(expr: Expr) -> Expr:
        if expr.free.isdisjoint(maps):
            return expr
        if isinstance(expr, Bind) and expr.op == "limit" and expr.args[1] is OO:
            return cut(body_at(expr, HORIZON))
        parts = list(map(cut, expr.children))
        if isinstance(expr, Bind) and parts[0].op in INTERVALS and parts[0].args[1] is OO:
            parts[0] = interval(parts[0].args[0], LIFETIME if expr in lines else HORIZON, parts[0].op)
        if expr.op in ("eq", "le", "lt", "ge", "gt") and not expr.ops.isdisjoint(("limit", "integral")):
            a, b = (HORIZON / 2 if x is OO else x for x in parts[:: -1 if expr.op in ("ge", "gt") else 1])
            if expr.op == "eq":
                return le(call("abs" if a.sort.is_number else "norm", a - b), NEARLY)
            return lt(a, b - NEARLY) if expr.op in ("lt", "gt") else le(a, b + NEARLY)
        return rebuild(expr, parts)

    declarations = (*claim.declarations, Declaration(LIFETIME, interval(0, OO, "()")))
    assumptions = (*map(cut, claim.assumptions), lt(HORIZON, LIFETIME))
    return replace(claim, declarations=declarations, assumptions=assumptions, statement=cut(claim.statement))


def _in_closed_form(claim: Proposition, search: Search, effort: float) -> Iterator[Witness]:
    system = System(claim)
    if system.end is OO:
        near = until_the_horizon(claim)
        moving: list[list[Start]] = []
        for points in _points(near, search, failing=True):
            starts = [Start(near, point, True) for point in islice(points, 8 * MOST_STARTS)]
            yield from [start.witness(start.values) for start in starts if start.is_at_rest][:2]
            moving.append([start for start in starts if not start.is_at_rest][:MOST_STARTS])
            if effort <= 1 and (moving[-1] or len(moving) > 1):
                break
        for start in islice(filter(None, chain(*zip_longest(*moving))), None if effort > 1 else 1):
            symbolic = import_module("verify.search.continuous.symbolic")
            path = search.seconds_left > 0 and symbolic.solved(start.rates, start.values, T, search.seconds_left / 2)
            if path and _status(claim, witness := start.witness(path)) != "holds":
                yield witness
    elif any(t.op == "sqrt" or (t.op == "pow" and t.args[1].sort != INT) for t in subterms(*system.rates.values())):
        for point in islice(chain(*_points(claim, search, failing=False)), 12 * MOST_STARTS):
            start = Start(claim, point)
            for path in islice(product(*map(start.ways, start.rates)), 1, 9):
                if _status(claim, witness := start.witness(path)) == "false":
                    yield witness


def _points(claim: Proposition, search: Search, *, failing: bool) -> Iterator[Iterator[Witness]]:
    """For each family of members, simple starts in the domain."""

    def inside(family: Family) -> Iterator[Witness]:
        genes = (sampler := Sampler(family)).lattice(POINTS)
        shortfall, slack = sampler.measure(genes)
        for point in dict.fromkeys(map(tuple, genes[:, (shortfall == 0) & ((slack < 0) | (not failing))].T)):
            if search.seconds_left <= 0:
                return
            yield family.witness(sampler.point(np.array(point)))

    return map(inside, islice(families(from_starts(claim)), MOST_FAMILIES))


def _status(claim: Proposition, witness: Witness) -> Status:
    concrete, numbers = instance_at(claim, witness)
    point = {d.variable: numbers[d.variable.name] for d in concrete.declarations}
    return Judge(replace(concrete, assumptions=()), 15).at(point).status


@dataclass
class Start:
    """The equations at one point, entry by entry."""

    claim: Proposition
    point: Mapping[str, Expr]
    is_endless: bool = False

    def __post_init__(self) -> None:
        concrete, numbers = instance_at(self.claim, self.point)
        known = {d.variable: numbers[d.variable.name] for d in concrete.declarations}
        course, self.lifetime = substitute(unmarked(concrete.assumptions[-1]), known).args
        assert isinstance(course, Bind)
        count = len(laws_of(self.claim))  # the other states are integrals, which the formulas will give
        self.shapes = [start if start.sort.is_real else literal(grid(start)) for start in course.args[:count]]
        self.values = [plain(x) for start in self.shapes for x in _entries(start)]
        self.states = [Var(f"y{i}") for i in range(len(self.values))]
        field = body_at(course, T, *self._shaped(self.states), *course.variables[count + 1 :]).args[: 2 * count + 1]
        self.forces = [x for F in field[2::2] for x in _entries(F)]
        damping = [r for r, start in zip(field[1::2], self.shapes, strict=True) for _ in _entries(start)]
        self.rates = {
            y: F - r * y / T if r is not ZERO else F for y, F, r in zip(self.states, self.forces, damping, strict=True)
        }

    def _shaped(self, numbers: Sequence[Expr]) -> list[Expr]:
        each = iter(numbers)
        return [
            next(each) if x.sort.is_real else literal(entrywise(lambda _: next(each), grid(x))) for x in self.shapes
        ]

    @cached_property
    def _rates_at_first(self) -> list[Expr]:
        first = dict(zip(self.states, self.values, strict=True))
        return [tidy(F) if F.free else plain(F) for F in (substitute(F, first) for F in self.forces)]

    @property
    def is_at_rest(self) -> bool:
        return all(rate is ZERO for rate in self._rates_at_first)

    def ways(self, y: Var) -> Iterator[Expr]:
        """From rest, where its rate is c·|y − y₀|^p with p < 1, a state may stay, or leave like a power of the time."""
        start, rate = self.values[i := self.states.index(y)], self.rates[y]
        if self._rates_at_first[i] is ZERO and rate.free <= {y}:
            yield start
            for sign in (1, -1):
                one, two = sign * values(substitute(rate, {y: start + sign * y}), {y: np.array([1, 2])})
                if 0 < one < two < 1.99 * one:
                    q = 1 - fraction_near(log(two / one, 2), 1e-9)
                    c, power = Num(q * fraction_near(one, 1e-9)), Num(fmpq(1) / q)
                    yield start + sign * plain(c**power) * (T if power.value.q == 1 else call("abs", T)) ** power

    def witness(self, path: Sequence[Expr]) -> Witness:
        """A formula has a value at every time, so one that needs it stands still at the negative ones."""
        system, total = System(self.claim), [_everywhere(x) for x in path]
        speeds = [substitute(rate, dict(zip(self.states, total, strict=True))) for rate in self.rates.values()]
        formulas = dict(zip(system.laws, self._shaped(total), strict=False))
        for law, speed in zip(system.laws.values(), self._shaped(speeds), strict=False):
            formulas |= dict.fromkeys(law.body.args[1].free.intersection(system.bounds), speed)
        own = {d.variable.name for d in system.declarations} - {d.variable.name for d in self.claim.declarations}
        witness = {name: value for name, value in self.point.items() if name not in own}
        witness.pop(LIFETIME.name, None)
        witness |= {} if self.is_endless else {LIFETIME.name: plain(call("ceil", self.lifetime))}
        return {X.name: Bind("formula", (T,), (LINE,), x) for X, x in formulas.items()} | witness


def _entries(value: Expr) -> list[Expr]:
    return [expanded(value)] if value.sort.is_real else entries(grid(value))


def _everywhere(x: Expr) -> Expr:
    is_partial = T in x.free and not is_total(x) and np.isnan(values(x, {T: -np.arange(400) / 16})).any()
    return substitute(x, {T: call("max", T, -MARGIN)}) if is_partial else x
