"""Where facts come from: the conditions that define points, the meaning of sets, and the inequalities of classes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING

from symbolic.language.build import call, le, lt
from symbolic.language.classes import Class
from symbolic.language.oracles import parts
from symbolic.language.sorts import FUNCTION, OPERATOR
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel import classes
from verify.kernel.classes import Sample
from verify.kernel.numerals import rational_value
from verify.kernel.rules import extrema, logic, oracles, sums
from verify.kernel.rules import facts as table
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.kernel.rules.weighing import weigh
from verify.search.estimation.facts import Fact, close_by
from verify.search.estimation.membership import combinations_of, mean_of
from verify.search.estimation.terms import free_parts, is_measure, parts_of
from verify.search.terms.linear import is_power

if TYPE_CHECKING:
    from verify.search.estimation.collect import Known

_MOST_STEPS = 3
Source = Callable[["Known", Expr], Iterable[Fact]]
Reader = Callable[["Known", Fact], Iterable[Fact]]


def _characterised(known: Known, term: Expr) -> Iterable[Fact]:
    return known.derive(oracles.characterise, term)


def _sampled(known: Known, term: Expr) -> Iterable[Fact]:
    """A call under a sum over a family counts too, if its point is the same for each member."""
    free = set(free_parts(term))
    for part in parts_of(term) if term.op == "sum" else (term,):
        if part.op in ("value", "grad", "apply") and part.args[0].sort in (FUNCTION, OPERATOR) and part.args[1] in free:
            known.samples.add(part.args[0], Sample(part.args[1]))
    return ()


def _extreme(known: Known, term: Expr) -> Iterator[Fact]:
    finite = known.derive(sums.attained, term)
    known.add(finite, if_familiar=True)
    yield from known.derive(extrema.extreme, term, parent=finite[0] if finite else None)


def _below_exponential(known: Known, term: Expr) -> Iterator[Fact]:
    """(1 − q)ⁿ <= exp(−qn), where the goal has both."""
    for power in filter(is_power, known.by_operation["pow"]):
        if known.terms.key(term.args[0]) == known.terms.key(power.args[1] * (power.args[0] - 1)):
            yield from known.derive(table.fact, "integer-power-below-exp", power.args)


def _spelt_out(known: Known, fact: Fact) -> Iterator[Fact]:
    members, point = fact.statement.args
    known.outside.clear()
    if members.op in ("subdiff", "image"):
        known.samples.add(members.args[0], Sample(members.args[1], point))
    if isinstance(members, Bind):
        functions = dict.fromkeys(t.args[0] for t in parts_of(members) if t.op in ("value", "in_domain"))
        rough = (known.samples.convex(f) for f in functions if not known.samples.is_single(f))
        yield from known.derive(oracles.first_order, fact.statement, tuple(filter(None, rough)), parent=fact)
    yield from known.derive(oracles.spell_out, fact.statement, parent=fact)


def _member(known: Known, fact: Fact) -> Iterable[Fact]:
    known.by_operation["member"].append(fact.statement)
    known.samples.members.append(fact)
    return ()


def _squared(known: Known, fact: Fact) -> Iterator[Fact]:
    """c·‖u‖ <= d·‖v‖ is linear in inner products once it is squared."""
    statement = fact.statement
    if "norm" in statement.ops and is_comparison(statement):
        small, large = (scaled_length(side) for side in statement.args)
        if small and large and small[1] is not large[1] and small[0] is not ZERO:
            squares = call("eq" if statement.op == "eq" else "le", *(c**2 * length**2 for c, length in (small, large)))
            signs = () if statement.op == "eq" else (statement, le(0, small[0]))
            weight = slack(statement) + 2 * (small[0] * small[1]) if signs else statement.args[0] + statement.args[1]
            if not signs or known.is_sure(signs[1]):
                proof = partial(close_by, rule=weigh, arguments=((), signs, ((weight, statement),), ()))
                yield replace(known.lemma(squares, proof, [fact]), near=fact.near)


def _away_from_zero(known: Known, fact: Fact) -> Iterator[Fact]:
    """A line that is divided by ‖u‖² needs that to be positive."""
    small, large = fact.statement.args
    if small is ZERO and large.op == "norm" and is_measure(large):
        signs = (fact.statement,), large * large
        yield known.lemma(lt(0, large**2), partial(close_by, rule=combine, arguments=signs), [fact])


def scaled_length(term: Expr, power: int = 1) -> tuple[Expr, Expr] | None:
    """As a factor times that power of a norm, or of 1."""
    match term:
        case _ if not any(is_measure(part) or part.op == "value" for part in free_parts(term)):
            return term, ONE
        case App("norm") if power == 1 and is_measure(term):
            return ONE, term
        case App("pow", (App("norm") as length, n)) if rational_value(n) == power and is_measure(length):
            return ONE, length
        case App("mul" | "div" as op, (a, b)) if (p := scaled_length(a, power)) and (q := scaled_length(b, power)):
            if q[1] is ONE or (op == "mul" and p[1] is ONE):
                return p[0] * q[0] if op == "mul" else p[0] / q[0], p[1] * q[1]
    return None


def _finite(known: Known, fact: Fact) -> Iterable[Fact]:
    known.outside.clear()
    return ()


SOURCES: dict[str, tuple[Source, ...]] = {
    **dict.fromkeys(("prox", "proj", "resolvent", "pick", "diameter"), (_characterised,)),
    **dict.fromkeys(("value", "grad", "apply", "sum"), (_sampled,)),
    **dict.fromkeys(("inf", "sup"), (_extreme,)),
    "exp": (_below_exponential,),
}
"""By the operation of a call."""
READERS: dict[str, tuple[Reader, ...]] = {
    "contains": (_spelt_out,),
    "member": (_member,),
    "in_domain": (_finite,),
    **dict.fromkeys(("le", "eq"), (_squared,)),
    "lt": (_squared, _away_from_zero),
}
"""By the operation of a statement."""


def _owner(f: Expr) -> Expr:
    return _owner(f.args[0]) if f.op == "at" else f


class Samples:
    """The points at which each function or operator is called, with the slopes that are known there."""

    def __init__(self, known: Known, corollaries: bool) -> None:
        self.known, self.corollaries = known, corollaries
        self.members: list[Fact] = []
        self._calls: dict[tuple[Expr, Sample], None] = {}
        self._offered: set[tuple[object, ...]] = set()

    def add(self, f: Expr, sample: Sample) -> None:
        self._calls[f, sample] = None

    def has(self, term: Expr) -> bool:
        """Is it a value or a gradient at a point where the function is already called?"""
        key = self.known.terms.key
        return term.op in ("value", "grad") and any(key(s.point) == key(term.args[1]) for s in self.of(term.args[0]))

    def memberships(self, f: Expr) -> list[Expr]:
        key = self.known.terms.key
        return [m.statement for m in self.members if key(m.statement.args[0]) == key(f)]

    def rows(self, f: Expr) -> Iterator[tuple[Expr, Class]]:
        return ((m, classes.row_of(m)) for m in self.memberships(f) if classes.is_membership(m))

    def is_single(self, f: Expr) -> bool:
        """A member of a family may have no membership of its own yet, and is then presumed to be."""
        return any(row.single for _, row in self.rows(f)) or (f.op == "at" and not self.memberships(f))

    def convex(self, f: Expr) -> Expr | None:
        """The membership that says most about how convex the function or set is."""
        found = [m for m in self.memberships(f) if not classes.is_membership(m) or classes.row_of(m).convex]
        return max(found, key=lambda m: len(m.args[1].free), default=None)

    def of(self, f: Expr) -> list[Sample]:
        """In the order in which they were met. A sum of functions is sampled wherever a part is."""
        key, pieces = self.known.terms.key, list(parts(f))
        if pieces == [f]:
            found = [sample for g, sample in self._calls if key(g) == key(f) or self._is_any_of(g, f)]
        else:
            owners = set(map(_owner, pieces))
            found = [s if g is f else Sample(s.point) for g, s in self._calls if g is f or _owner(g) in owners]
        return list({(key(s.point), s.slope and key(s.slope)): s for s in reversed(found)}.values())[::-1]

    def _is_any_of(self, g: Expr, f: Expr) -> bool:
        """Was g called under a sum over the family that f belongs to?"""
        return _owner(g) is _owner(f) and not g.free <= self.known.at.goal.free.union(self.known.origins)

    def offer(self) -> None:
        for member in list(self.members):
            if classes.is_membership(member.statement):
                self.known.at.check_time()
                self._offer(member)

    def _offer(self, member: Fact) -> None:
        known, statement = self.known, member.statement
        f, row = statement.args[0], classes.row_of(statement)
        single = any(row.single for _, row in self.rows(f)) or (
            f.op != "variable" and all(map(self.is_single, parts(f)))
        )
        for sample in self.of(f) if row.single else ():
            if sample.slope and self._is_new(statement, sample):
                for fact in known.derive(oracles.class_trait, statement, "slope", sample.point, parent=member)[-1:]:
                    known.add(known.derive(logic.instantiate, fact.statement, (sample.slope,), parent=fact))
        samples = self.of(f)
        points = list({known.terms.key(s.point): Sample(s.point) for s in reversed(samples)}.values())[::-1]
        slopes = points if single else [s for s in samples if s.slope]
        run = sorted((s.point for s in points if not isinstance(s.point, Var)), key=lambda x: len(known.terms.calls(x)))
        order = {known.terms.key(x): i for i, x in enumerate(run)}
        singles = tuple(m for g in dict.fromkeys((f, *parts(f))) for m, r in self.rows(g) if r.single or r.finite)
        for index, inequality in enumerate(classes.inequalities(row)):
            firsts, seconds = (slopes if f"g{x}" in inequality.names else points for x in "xy")
            pairs = product(firsts, seconds) if inequality.names & {"y", "gy"} else zip(firsts, firsts, strict=True)
            for p, q in pairs if inequality.is_law or self.corollaries else ():
                places = [order.get(known.terms.key(s.point)) for s in (p, q)]
                near = places[0] is None or places[1] is None or abs(places[0] - places[1]) <= 1
                wanted = (p != q or len(inequality.names) <= 2) and (near or not known.is_sparing)
                if wanted and self._is_new(statement, index, p, q):
                    arguments = statement, index, p.point, p.slope, q.point, q.slope, singles
                    known.add(known.derive(oracles.class_law, *arguments, parent=member, near=near))
        if row.convex and f.sort == FUNCTION and not known.is_sparing:
            self._offer_convexity(member, [sample.point for sample in points], single)

    def _offer_convexity(self, member: Fact, points: list[Expr], single: bool) -> None:
        """The class's inequalities say this only with a slope at the point between the others, and only of a few."""
        for point in points:
            if self._is_new(member.statement, "mean", Sample(point)) and (mean := mean_of(self.known, point)):
                self.known.add(self.known.derive(oracles.jensen, member.statement, *mean, parent=member))
            for weights, others in (
                () if single else combinations_of(self.known, point, [x for x in points if x is not point])
            ):
                if self._is_new(member.statement, *map(Sample, (point, *others))):
                    found = self.known.derive(oracles.convexity, member.statement, weights, others, parent=member)
                    self.known.add(fact for fact in found if not fact.doubts)

    def add_steps(self) -> None:
        """Where a smooth function is bounded below by a quantified fact, that is best used after a gradient step."""
        for member in (m.statement for m in self.members if classes.is_membership(m.statement)):
            f, row = member.args[0], classes.row_of(member)
            L = classes.curvature(member)[1] if f.sort == FUNCTION and f.op in ("variable", "at") else None
            is_bounded = not row.convex or any(h.op == "forall" and f in h.free for h in self.known.at.goal.hypotheses)
            if L and is_bounded and self._is_new(member, "steps") and self.known.shows(call("lt", 0, L)):
                parts = (t for seed in self.known.seeds for t in self.known.terms.calls(seed).values())
                for slope in [t for t in parts if t.op == "grad" and t.args[0] is f][:_MOST_STEPS]:
                    self.known.register(call("value", f, slope.args[1] - slope / L))

    def _is_new(self, *parts: object) -> bool:
        key = self.known.terms.key
        name = tuple((key(p.point), p.slope and key(p.slope)) if isinstance(p, Sample) else p for p in parts)
        is_new = name not in self._offered
        self._offered.add(name)
        return is_new
