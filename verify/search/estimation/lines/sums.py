"""Lines with sums of symbolic length.

One program holds the line itself and, in a scope for each range, a typical term. Columns that span two scopes say that
a sum is the sum of its terms, that differences T(i + 1) − T(i) telescope, and that a constant is counted once for each
term. Their weights give a comparison of the typical terms. That, and the line with its sum, are then routine steps.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations_with_replacement
from itertools import product as product_of
from typing import NamedTuple, cast

from symbolic.language.build import conjuncts, le, product, total
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.definitions import definition, unfold
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.collect import Known, has_much_unstated
from verify.search.estimation.facts import Fact, run_terms
from verify.search.estimation.lines import telescopes
from verify.search.estimation.lines.forms import written
from verify.search.estimation.lines.parameters import Reading, is_measured, leaves
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.ranges import Range, Ranges, range_of
from verify.search.estimation.lines.step import Line, both_ways, by_step, pieces_in
from verify.search.estimation.lines.tangents import has_tangents
from verify.search.estimation.lines.telescopes import from_the_ends, potentials, varies_twice
from verify.search.estimation.lines.termwise import by_cauchy_schwarz, by_exchange, is_curved, term_by_term
from verify.search.estimation.lines.totals import add_signs, summed
from verify.search.estimation.lines.weights import Weights
from verify.search.estimation.terms import free_parts, is_measure, parts_of
from verify.search.terms.linear import affine
from verify.search.terms.rational import atoms, tidy

MOST_RANGES, MOST_POTENTIALS, MOST_FIXED = 3, 24, 4


class Link(NamedTuple):
    """What a column across scopes stands for: `factor` times a sum, or else the potential `factor`."""

    scope: int
    factor: Expr
    total: Bind | None = None


def by_sums(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    conclusion = at.goal.conclusion
    methods: list[Prover] = [_by_splitting]
    if has_much_unstated(at) and len({_heads(side) for side in conclusion.args}) == 1:
        methods.append(_by_algebra)
    if any(isinstance(t, Bind) and t.op == "sum" and _is_nested(t) for t in free_parts(conclusion)):
        methods += (partial(method, by=_by_any_means) for method in (term_by_term, by_exchange))
    if conclusion.op == "eq":
        methods.append(partial(both_ways, by=by_sums))
    else:
        curved: list[Prover] = [by_cauchy_schwarz, partial(term_by_term, by=_by_any_means)]
        methods += [*curved[:1] * is_curved(conclusion), _by_typical_terms]
        branches = [partial(_by_branches, term=t) for t in pieces_in(atoms(conclusion)) if _is_ranged(t)]
        methods += branches[-1:] or curved[1:] * (is_curved(conclusion) or _has_mass(at))
        methods += [partial(_by_typical_terms, peeled=True)] * _may_start_late(conclusion)
    if not any(at.tries(method, 0.7) for method in methods):
        raise Stuck(at.goal)


def _heads(term: Expr) -> frozenset[Expr]:
    return frozenset(t.args[0] for t in parts_of(term) if t.op in ("at", "value", "grad", "apply"))


def _by_algebra(at: Attempt) -> None:
    """Sides that speak of the same things are often a rearrangement, which no hypothesis on vectors helps."""
    at = at.keep(lambda h: not is_measured(h) or h.op == "at" or h.ops.isdisjoint(("member", "value", "dot", "norm")))
    if at.goal.conclusion.op == "eq":
        both_ways(at, _by_typical_terms)
    else:
        _by_typical_terms(at)


def _is_nested(total: Bind) -> bool:
    """A sum that is the same in each term, as a mean is, counts only as a summand."""
    inner = (t for t in free_parts(total.body) if range_of(t))
    return any(total.variables[0] in t.free or t in atoms(total.body) for t in inner)


def _is_ranged(term: Expr) -> bool:
    return any(map(range_of, free_parts(term)))


def _has_mass(at: Attempt) -> bool:
    return any(h.op == "eq" and h.args[0].op == "sum" and "sum" not in h.args[1].ops for h in at.goal.hypotheses)


def _by_any_means(at: Attempt) -> None:
    """For the typical term of a sum, whose index is the last variable."""
    index = at.goal.hypotheses[-1].args[0]
    inner = any(range_of(t) and index in t.free for t in free_parts(at.goal.conclusion))
    if not (inner and at.tries(by_sums)):
        by_step(at, splits=2)


def _by_branches(at: Attempt, term: Expr) -> None:
    for case in at.then(unfold, term).apply(logic.either, definition(term)):
        *_, condition, equation = case.goal.hypotheses
        case.rewrite(term, equation.args[1]).keep(lambda h: term.op != "abs" or h is not condition).solve()  # noqa: B023


def _may_start_late(conclusion: Expr) -> bool:
    """A strict sum has a positive first term; and a varying weight may be known to fall only from its first value."""
    bodies = (t for t in free_parts(conclusion) if isinstance(t, Bind) and t.op == "sum")
    weights = ((s, t.args[1]) for s in bodies for t in free_parts(s.body) if t.op == "div")
    return (
        conclusion.op == "lt" or "log" in conclusion.ops or any(s.variables[0] in weight.free for s, weight in weights)
    )


def _ranged(known: Known) -> list[Expr]:
    """The sums and extremes of the conclusion and of the facts, but none inside another."""
    return [t for t in known.calls.values() if range_of(t)] or counted_steps(known.at)


def counted_steps(at: Attempt) -> list[Expr]:
    """Where the conclusion counts the steps at which something is assumed, the least slack of that has their range."""
    counts = {n for n in atoms(at.goal.conclusion) if n.sort == INT}
    steps = (h for h in at.goal.hypotheses if isinstance(h, Bind) and h.op == "forall" and counts & h.args[0].free)
    stated = ((h, part) for h in steps for part in conjuncts(h.body) if part.op in ("le", "lt") and "at" in part.ops)
    return [t for h, part in stated if range_of(t := Bind("inf", h.variables, h.args, slack(part)))]


def _by_splitting(at: Attempt) -> None:
    """Some lines only split terms off, as the step of an induction does."""
    known = Known(at, corollaries=False, passes=1)
    if facts := Ranges(known, _ranged(known)).facts:
        by_step(known.establish(at, *facts), splits=1, most_rounds=1)


def _by_typical_terms(at: Attempt, peeled: bool = False) -> None:
    """Sums on both sides mostly compare term by term, and the program is much smaller with nothing to telescope."""
    spans = [{range_of(t) for t in free_parts(side)} - {None} for side in at.goal.conclusion.args]
    has_ends = any(t.op == "at" for t in free_parts(at.goal.conclusion))
    is_plain = (len(spans) == 2 and spans[0] == spans[1] != set()) or not has_ends
    stages = product_of((True, False)[not has_much_unstated(at) :], (False, True)[peeled or not is_plain :])
    for stated, telescoping in stages:
        outer = Known(at, corollaries=False, passes=2, stated=stated)
        for widened in (False, True):
            before = len(_ranged(outer))
            if widened and not (outer.widen() and len(_ranged(outer)) > before):
                break
            ranges = Ranges(outer, _ranged(outer), peeled)
            if 0 < len(ranges.sums) <= MOST_RANGES and at.tries(partial(_over, outer, ranges, telescoping), 0.7):
                return


def _over(outer: Known, ranges: Ranges, telescoping: bool, at: Attempt) -> None:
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
    guessed = {i: _guessed(outer, i, span, ranges.sums[span]) for i, span in spans.items() if telescoping}
    seeds += [
        substitute(t, {i: i + 1}) for seed in seeds for t in run_terms(seed) for i in t.free.intersection(guessed)
    ]
    seeds += (substitute(T, {i: i + n}) for i, own in guessed.items() for T in own for n in (0, 1))
    known = add_signs(Known(at.aside(at.goal.conclusion, *bounds), seeds, stated=outer.stated))
    for widened in (False, True):
        if widened and not known.widen():
            return
        readings: list[Reading] = ["tangent", "plain"] if has_tangents(known) else ["plain"]
        for line in (SummedLine(known, spans, ranges, guessed, reading) for reading in readings):
            for weights in line.solutions() if line.parameters.count else ():
                if at.tries(partial(line.conclude, weights=weights), 0.7):
                    return


def _weighs_by_index(statement: Expr) -> bool:
    """Does a bound integer stand in a divisor or under a root, other than as an index?"""
    parts = parts_of(statement)
    bound = {i for t in parts if isinstance(t, Bind) for i in t.variables if i.sort == INT}
    return any(not bound.isdisjoint(leaves(t.args[-1])) for t in parts if t.op in ("div", "sqrt", "log"))


def _guessed(outer: Known, i: Var, span: Range, totals: Sequence[Bind]) -> list[Expr]:
    conclusion = outer.at.goal.conclusion
    stated = [conclusion, *(f.statement for f in outer.comparisons if f.source.rule in ("", "have"))]
    return [
        *(T for statement in stated for T in from_the_ends(statement, i, span)),
        *telescopes.along_a_difference(conclusion, i, span),
        *(telescopes.of_the_end(conclusion, i, span) if any(map(_weighs_by_index, outer.at.goal.statements)) else ()),
        *(T for s in totals if s.sort.is_real for T in telescopes.geometric(body_at(s, i), i)),
    ]


class SummedLine(Line):
    """Only the indices that are `guessed` have potentials."""

    def __init__(
        self, known: Known, spans: dict[Var, Range], ranges: Ranges, guessed: dict[Var, list[Expr]], reading: Reading
    ) -> None:
        self.spans, self.links = spans, dict[Column, Link]()
        self.inner_products: list[Fact] = []
        for scope, (i, span) in enumerate(spans.items(), 1):
            bodies = [body_at(s, i) for s in ranges.sums[span]]
            recursions = [f.statement for f in known.comparisons if f.rule == "instantiate" and i in f.statement.free]
            scaled = telescopes.weighted(known.terms, bodies, recursions, i)
            for T in self._telescoping(known, i, [*guessed[i], *scaled]) if i in guessed else ():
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
        super().__init__(known, list(spans), list(self.links), reading)
        self._counts = self._weighs = True

    def solutions(self, *, lemmas: bool = True) -> Iterator[Weights]:
        """At a typical point a sum of parameters is not the sum of its terms. A program would set it against the count
        of the terms, and find a contradiction; so the two are first offered apart."""
        weighing = [c for c in self.further if self.links[c].factor not in self.spans and self._is_of_parameters(c)]
        every = self.further
        for self._counts, self._weighs in [(False, True), (True, False), (True, True)] if weighing else [(True, False)]:
            self.further = [
                c
                for c in every
                if (self._weighs if c in weighing else self._counts or self.links[c].factor not in self.spans)
            ]
            yield from super().solutions(lemmas=lemmas)

    def _is_of_parameters(self, column: Column) -> bool:
        return not any(any(self.combination.floats.of(term)) for _, term in column.parts)

    def _link(self, link: Link, typical: Expr, whole: Expr) -> Column:
        column = Column(((link.scope, typical), (0, -whole)), "eq", cost=0.3 if link.total else 0.5)
        self.links[column] = link
        return column

    def _telescoping(self, known: Known, i: Var, guessed: Sequence[Expr]) -> list[Expr]:
        """Those whose neighbour holds no new call. The terms of class inequalities would only repeat the others."""
        statements = [fact.statement for fact in known.comparisons if fact.rule != "class_law"]
        terms = (T for s in (*known.seeds, *statements) if i in s.free for T in potentials(s) if i in T.free)
        found = {known.terms.key(T): T for T in guessed}
        for T in dict.fromkeys(T for T in terms if varies_twice(T, i) and T.free.isdisjoint(set(self.spans) - {i})):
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
        """A monomial without the index is counted once for each term, by the index, or by a sum of parameters."""
        forms, counted = self.combination.floats, []
        for scope, (i, span) in enumerate(self.spans.items(), 1):
            typical = [m for c in columns for where, term in c.parts if where == scope for m in forms.of(term)]
            paired = (
                u for m in typical for x in m if x.op == "dot" and is_measure(x) for u in x.args if i not in u.free
            )
            pairs = combinations_with_replacement(sorted(set(paired), key=hash)[:MOST_FIXED], 2)
            totals = (link.total for link in self.links.values() if link.scope == scope and self._weighs)
            masses = [s for s in dict.fromkeys(totals) if s and not any(forms.of(s))]
            weights = (body_at(link.total, i) for link in self.links.values() if link.scope == scope and link.total)
            powers = [i, i**2] if any(i in atoms(term) for term in weights) else [i]
            for monomial in dict.fromkeys((*typical, *((App("dot", pair),) for pair in pairs))):
                if monomial and not any(i in x.free for x in monomial):
                    M = monomial[0] if len(monomial) == 1 else App("mul", (product(monomial[:-1]), monomial[-1]))
                    for P in powers if self._counts else ():
                        following, last, first = (substitute(P, {i: n}) for n in (i + 1, span.last + 1, span.first))
                        counted.append(self._link(Link(scope, P * M), tidy(following - P) * M, tidy(last - first) * M))
                    counted += (self._link(Link(scope, M, s), body_at(s, i) * M, s * M) for s in masses)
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
                at = summed(at, "le", totals or [nothing], potential, by_step)
        by_step(at, splits=1)
