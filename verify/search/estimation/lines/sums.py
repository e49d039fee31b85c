"""Lines with sums of symbolic length.

One program holds the line itself and, in a scope for each range, a typical term. Columns that span two scopes say that
a sum is the sum of its terms, that differences T(i + 1) − T(i) telescope, and that a constant is counted once for each
term. Their weights give a comparison of the typical terms. That, and the line with its sum, are then routine steps.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, cast

from symbolic.language.build import call, le, product, total
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, fresh, replace, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.polynomials import Ring
from verify.kernel.rules import sums
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, run_terms, side_condition
from verify.search.estimation.lines.forms import written
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.ranges import Range, Ranges, exchanges, range_of
from verify.search.estimation.lines.step import Line, both_ways, by_step
from verify.search.estimation.lines.weights import Weights
from verify.search.estimation.terms import free_parts, is_call, is_function_of_numbers, is_measure, with_index
from verify.search.logic.connectives import introduced
from verify.search.terms.linear import affine
from verify.search.terms.rational import tidy

MOST_RANGES, MOST_POTENTIALS = 3, 24


class Link(NamedTuple):
    """What a column across scopes stands for: `factor` times a sum, or else the potential `factor`."""

    scope: int
    factor: Expr
    total: Bind | None = None


def by_sums(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    conclusion = at.goal.conclusion
    if conclusion.op == "eq":
        methods: list[Prover] = [_by_splitting, partial(both_ways, by=by_sums)]
    else:
        methods = [
            _by_splitting,
            _by_typical_terms,
            *([partial(_by_typical_terms, peeled=True)] * _may_start_late(conclusion)),
        ]
    if any(t.op == "sum" and "sum" in t.children[-1].ops for t in free_parts(conclusion)):
        methods = [_term_by_term, _by_exchange, *methods]
    if not any(at.tries(method, 0.7) for method in methods):
        raise Stuck(at.goal)


def _may_start_late(conclusion: Expr) -> bool:
    """A strict sum has a positive first term; and a varying weight may be known to fall only from its first value."""
    bodies = (t for t in free_parts(conclusion) if isinstance(t, Bind) and t.op == "sum")
    weights = ((s, t.args[1]) for s in bodies for t in free_parts(s.body) if t.op == "div")
    return conclusion.op == "lt" or any(s.variables[0] in weight.free for s, weight in weights)


def _ranged(known: Known) -> list[Expr]:
    """The sums and extremes of the conclusion and of the facts, but none inside another."""
    return [t for t in known.calls.values() if range_of(t)]


def _by_splitting(at: Attempt) -> None:
    """Some lines only split terms off, as the step of an induction does."""
    known = Known(at, corollaries=False, passes=1)
    if facts := Ranges(known, _ranged(known)).facts:
        by_step(known.establish(at, *facts), splits=1, most_rounds=1)


def _by_typical_terms(at: Attempt, peeled: bool = False) -> None:
    outer = Known(at, corollaries=False, passes=2)
    for widened in (False, True):
        before = len(_ranged(outer))
        if widened and not (outer.widen() and len(_ranged(outer)) > before):
            return
        ranges = Ranges(outer, _ranged(outer), peeled)
        if 0 < len(ranges.sums) <= MOST_RANGES and at.tries(partial(_over, outer=outer, ranges=ranges), 0.7):
            return


def _over(at: Attempt, outer: Known, ranges: Ranges) -> None:
    at = outer.establish(at, *ranges.facts)
    indices: list[Var] = []
    for _ in ranges.sums:
        indices.append(fresh("i", (*at.goal.free, *indices), INT))
    spans = dict(zip(indices, ranges.sums, strict=True))
    bounds = [bound for i, span in spans.items() for bound in (le(span.first, i), le(i, span.last))]
    seeds = [body_at(s, i) for i, span in spans.items() for s in ranges.sums[span]]
    seeds += (
        body_at(cast(Bind, t), i)
        for i, span in spans.items()
        for t in _ranged(outer)
        if t.op != "sum" and range_of(t) == span
    )
    seeds += [substitute(t, {i: i + 1}) for seed in seeds for t in run_terms(seed) for i in t.free.intersection(spans)]
    stated = [at.goal.conclusion, *(f.statement for f in outer.comparisons if f.source.rule in ("", "have"))]
    guessed = {i: [T for s in stated for T in _from_the_ends(s, i, span)] for i, span in spans.items()}
    seeds += (substitute(T, {i: i + n}) for i, own in guessed.items() for T in own for n in (0, 1))
    known = Known(at.aside(at.goal.conclusion, *bounds), seeds)
    for widened in (False, True):
        if widened and not known.widen():
            return
        line = SummedLine(known, spans, ranges, guessed)
        for weights in line.solutions() if line.parameters.count else ():
            if at.tries(partial(line.conclude, weights=weights), 0.7):
                return


def _potentials(statement: Expr) -> Iterator[Expr]:
    """The real terms that might telescope: values, terms of sequences, measures, and products of those."""
    for t in free_parts(statement):
        if t.sort.is_real and t.sort != INT and not range_of(t) and t.op != "norm":
            is_square = t.op == "pow" and t.args[1].rational == 2
            if is_call(t) or is_measure(t) or is_square or t.op in ("mul", "div"):
                yield from [t, *_distributed(t)] if "sum" not in {part.op for part in free_parts(t)} else []


def _distributed(term: Expr) -> Iterator[Expr]:
    """c·(a − b) offers c·a and c·b."""
    for place, part in enumerate(term.args[: 1 if term.op == "div" else 2] if term.op in ("mul", "div") else ()):
        for addend in part.args if part.op in ("add", "sub") else ():
            yield App(term.op, (*term.args[:place], addend, *term.args[place + 1 :]))


def _varies_twice(term: Expr, i: Var) -> bool:
    """A constant multiple of a potential is nothing new."""
    return term.op not in ("mul", "div") or (i in term.args[1].free and (term.op == "div" or i in term.args[0].free))


def _from_the_ends(statement: Expr, i: Var, span: Range) -> Iterator[Expr]:
    """The statement's terms at the start or just past the end of the range, at the typical index instead."""
    for term in _potentials(statement):
        sequences = [t for t in free_parts(term) if t.op == "at" and t.args[1].sort == INT]
        gaps = {t: affine(t.args[1] - span.first) for t in sequences}
        moved = {
            t: call("at", t.args[0], i + gap.offset)
            for t, gap in gaps.items()
            if not gap.direction and abs(gap.offset) <= 1
        }
        found = [replace(term, {**{t: t for t in sequences}, **moved})]
        match affine(span.last + 1):
            case ((Var() as n, 1),), offset if sequences:
                found.append(with_index(term, n, i - offset))
        yield from (
            T for T in found if i in T.free and _varies_twice(T, i) and not (is_call(T) and is_function_of_numbers(T))
        )


class SummedLine(Line):
    def __init__(self, known: Known, spans: dict[Var, Range], ranges: Ranges, guessed: dict[Var, list[Expr]]) -> None:
        self.spans, self.links = spans, dict[Column, Link]()
        self.inner_products: list[Fact] = []
        for scope, (i, span) in enumerate(spans.items(), 1):
            for T in self._telescoping(known, i, guessed[i]):
                values = [substitute(T, {i: index}) for index in (i + 1, affine(span.last + 1).term, span.first)]
                for value in values:
                    known.register(value)
                self._link(Link(scope, T), values[0] - T, values[1] - values[2])
        known.saturate()
        for scope, (i, span) in enumerate(spans.items(), 1):
            self._link(Link(scope, i), ONE, span.length)
            for s in ranges.sums[span]:
                for each in self._paired(known, s) if s.sort == VECTOR else [s]:
                    self._link(Link(scope, ONE, each), body_at(each, i), each)
        super().__init__(known, list(spans), list(self.links))
        self.further = [self._priced(column) for column in self.further]

    def _priced(self, column: Column) -> Column:
        """At a typical point a sum of parameters is not the sum of its terms, and a program would exploit that."""
        link = self.links[column]
        if (
            not self.parameters.count
            or link.factor in self.spans
            or any(self.combination.floats.of(column.parts[1][1]))
        ):
            return column
        dear = dataclasses.replace(column, cost=20)
        self.links[dear] = link
        return dear

    def _link(self, link: Link, typical: Expr, whole: Expr) -> Column:
        column = Column(((link.scope, typical), (0, -whole)), "eq", cost=0.3 if link.total else 0.5)
        self.links[column] = link
        return column

    def _telescoping(self, known: Known, i: Var, guessed: Sequence[Expr]) -> list[Expr]:
        """Those whose neighbour holds no new call. The terms of class inequalities would only repeat the others."""
        statements = [fact.statement for fact in known.comparisons if fact.rule != "class_law"]
        terms = (T for s in (*known.seeds, *statements) if i in s.free for T in _potentials(s) if i in T.free)
        found = {known.terms.key(T): T for T in guessed}
        for T in dict.fromkeys(T for T in terms if _varies_twice(T, i) and T.free.isdisjoint(set(self.spans) - {i})):
            for start, neighbour in ((T, substitute(T, {i: i + 1})), (substitute(T, {i: i - 1}),) * 2):
                if not known.novelty(neighbour) and any(t.op == "at" for t in free_parts(T)):
                    found.setdefault(known.terms.key(start), start)
        return sorted(found.values(), key=lambda T: len(free_parts(T)))[:MOST_POTENTIALS]

    def _paired(self, known: Known, vectors: Bind) -> Iterator[Bind]:
        """The inner products of a sum with the vectors that do not depend on an index."""
        atoms = (t for t in list(known.calls.values()) if t.sort == VECTOR and t.free.isdisjoint(self.spans))
        for v in (t for t in atoms if not known.terms.value(t)):
            for fact in known.derive(sums.dot_sum, vectors, v):
                known.add([fact])
                self.inner_products.append(fact)
                yield cast(Bind, fact.statement.args[1])

    def completed(self, columns: list[Column]) -> list[Column]:
        """A monomial without the index is counted once for each term, or by each sum that is a parameter."""
        forms, counted = self.combination.floats, []
        for scope, (i, span) in enumerate(self.spans.items(), 1):
            typical = (
                m for column in columns for where, term in column.parts if where == scope for m in forms.of(term)
            )
            masses = [k.total for k in self.links.values() if k.scope == scope and k.total in self.parameters.atoms]
            for monomial in dict.fromkeys(m for m in typical if m and not any(i in x.free for x in m)):
                M = monomial[0] if len(monomial) == 1 else App("mul", (product(monomial[:-1]), monomial[-1]))
                counted.append(self._link(Link(scope, i * M), M, span.length * M))
                counted += (self._link(Link(scope, M, s), body_at(s, i) * M, s * M) for s in dict.fromkeys(masses) if s)
        return [*columns, *counted]

    def conclude(self, at: Attempt, weights: Weights) -> None:
        """`at` is the goal without the typical indices."""
        used = {self.links[c]: written(w, self.parameters) for c, w in weights.of.items() if c in self.links}
        if any(i in w.free for w in used.values() for i in self.spans):
            return
        at = self.known.establish(at, *(f for f in self.inner_products if any(f in c.facts for c in weights.of)))
        for scope, (i, span) in enumerate(self.spans.items(), 1):
            if own := {link: w for link, w in used.items() if link.scope == scope}:
                totals = [(link.total, w * link.factor) for link, w in own.items() if link.total]
                potential = Bind(
                    "sequence", (i,), (), -total(w * link.factor for link, w in own.items() if not link.total)
                )
                nothing = span.sum_of(Bind("sequence", (i,), (), ZERO)), ZERO
                at = _summed(at, "le", totals or [nothing], potential, by_step)
        by_step(at, splits=1)


def _summed(at: Attempt, relation: str, totals: Sequence[tuple[Bind, Expr]], potential: Bind, by: Prover) -> Attempt:
    summed, weights = zip(*totals, strict=True)
    *sides, rest = at.apply(sums.termwise, relation, summed, weights, potential)
    for side in sides:
        (by if side.goal.conclusion.op == "forall" else side_condition)(introduced(side))
    return rest


def _term_by_term(at: Attempt) -> None:
    """For nested sums. What stands outside the sums is shared evenly among the terms."""
    conclusion, known = at.goal.conclusion, Known(at, corollaries=False, passes=0)
    ring = Ring([slack(conclusion)])
    top, bottom = ring.quotient(slack(conclusion))
    own = {
        cast(Bind, x): -ring.expression(top.derivative(n)) / ring.expression(bottom)
        for n, x in enumerate(ring.atoms)
        if range_of(x) and x.op == "sum"
    }
    spans = {range_of(s) for s in own}
    if len(spans) == 1 and (span := spans.pop()) and not any(s in free_parts(w) for s in own for w in own.values()):
        totals = {s if s.args[0].args == span else span.sum_of(s): w for s, w in own.items()}
        moved = (
            known.derive(sums.reindex, old, new, ZERO, 1)
            for old, new in zip(own, totals, strict=True)
            if old is not new
        )
        at, i = known.establish(at, *(fact for facts in moved for fact in facts)), at.fresh("i", INT)
        rest = tidy(replace(slack(conclusion), dict.fromkeys(own, ZERO)))
        potential = Bind("sequence", (i,), (), i * tidy(rest / span.length))
        by_step(_summed(at, "eq" if conclusion.op == "eq" else "le", list(totals.items()), potential, Attempt.solve), 1)


def _by_exchange(at: Attempt) -> None:
    def prove(old: Bind, new: Bind, goal: Attempt) -> None:
        _term_by_term(goal.then(sums.exchange, old, new).rewrite(old, new))

    for term in free_parts(at.goal.conclusion):
        if any(at.tries(partial(prove, cast(Bind, term), other)) for other in exchanges(term)):
            return
