"""The facts about the points that a goal holds.

Each call of the goal is visited once, and each of the `SOURCES` may then offer facts: the optimality condition of a
proximal point, say. Each fact is taken apart until comparisons are left. The inequalities of the classes, and the
instances of quantified facts that bring no new call, are added until nothing changes. `widen` then admits some that do.

To serve a new operation, add a source for its terms to `SOURCES`, or a reader of its statements to `READERS`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from symbolic.language.build import eq, le, lt, ne, negate
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import fresh
from symbolic.language.tree import ONE, Bind, Expr
from verify.kernel.convexity import vector_sum
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.definitions import Definitions
from verify.search.estimation.facts import Fact, is_about_numbers, settle_doubt
from verify.search.estimation.instantiate import Ground, instances
from verify.search.estimation.membership import JUSTIFIED, justify
from verify.search.estimation.sources import READERS, SOURCES, Samples
from verify.search.estimation.terms import free_parts, is_call, is_function_of_numbers, is_measure
from verify.search.polynomial.coefficients import slopes
from verify.search.terms.linear import Direction, affine
from verify.search.terms.rational import tidy

MOST_PASSES, MOST_NEW, MOST_POINTS, MOST_CALLS, LONGEST_CHAIN = 5, 6, 16, 400, 4
_NAMED = ("diameter", "abs", "min", "max", "sum")
"""Atoms that an equation defines, whatever they are made of."""


class Known(Definitions):
    """`seeds` are further terms to be treated as the conclusion's. Without `corollaries`, a class gives only its laws.
    With `stated` there is no comparison but those that the hypotheses state: most lines of a proof need no other.
    Nor is a run then followed, unless to see that its terms lie in a set.

    comparisons   the facts that compare real numbers, and `alternatives` the disjunctions
    calls         the variables and calls that they hold, by their names in `terms`
    is_sparing    while this holds, a class gives its inequalities between neighbours alone
    """

    is_sparing = False

    def __init__(
        self,
        at: Attempt,
        seeds: Iterable[Expr] = (),
        depth: int = 0,
        *,
        corollaries: bool = True,
        passes: int = MOST_PASSES,
        stated: bool = False,
    ) -> None:
        ground = [h for h in at.goal.hypotheses if h.ops.isdisjoint(("forall",)) or is_comparison(h)]
        self.seeds = seeds = [at.goal.conclusion, *seeds]
        super().__init__(at, [*seeds, *ground], None if stated and at.goal.ops.isdisjoint(JUSTIFIED[:2]) else depth)
        self.stated = stated
        self.comparisons: list[Fact] = []
        self.alternatives: list[Fact] = []
        self.calls: dict[int, Expr] = {}
        self.by_operation: defaultdict[str, list[Expr]] = defaultdict(list)
        self.samples = Samples(self, corollaries)
        self.outside: set[int] = set()
        """The keys of statements that a point lies in a set, for which no reason was found."""
        self._quantified: list[tuple[Fact, set[tuple[int, ...]]]] = []
        self._waiting: list[Fact] = []
        self._unvisited: list[Expr] = []
        self._compared: dict[tuple[str, int], Fact] = {}
        self._near, self._is_wide = set[Direction](), False
        self._remote: list[Expr] = []
        """Statements about other steps than the seeds' are used as they are, until the first widening."""
        hypotheses = [Fact(h) for h in at.goal.hypotheses]
        self.found.update((self.terms.key(fact.statement), fact) for fact in hypotheses)
        for seed in seeds:
            self.register(seed)
        for fact in sorted(hypotheses, key=lambda fact: fact.statement.op != "member"):
            self._read(fact)
        self.saturate(passes)

    def support(self, premise: Expr) -> Fact | None:
        if premise.op in JUSTIFIED and not self.at.goal.evident(premise):
            return justify(self, premise)
        return super().support(premise)

    def register(self, expr: Expr) -> None:
        self._near |= _directions(expr)
        for name, term in self.terms.calls(expr).items():
            if name not in self.calls:
                self.calls[name] = term
                self.by_operation[term.op].append(term)
                self._unvisited.append(term)
        for term in free_parts(expr):
            if is_measure(term) and term not in self.by_operation[term.op]:
                self.by_operation[term.op].append(term)

    def novelty(self, expr: Expr) -> int:
        """How many of its calls are new. A value is not new where the gradient is known, nor the reverse."""
        new = (term for name, term in self.terms.calls(expr).items() if name not in self.calls and term.children)
        return sum(not (is_function_of_numbers(t) or self.terms.value(t) or self.samples.has(t)) for t in new)

    def add(self, facts: Iterable[Fact], *, if_familiar: bool = False) -> None:
        for fact in facts:
            statement = fact.statement
            if statement.op == "at" or ((old := self.found.get(self.terms.key(statement))) and not old.doubts):
                continue
            if if_familiar and (statement.op == "exists" or self.novelty(statement)):
                self._waiting.append(fact)
            elif not old or not fact.doubts:
                self.found[self.terms.key(statement)] = fact
                self._read(fact)

    def saturate(self, passes: int = MOST_PASSES) -> None:
        for _ in range(passes):
            count = len(self.found)
            self.visit()
            if not self.stated:
                self.samples.offer()
            self._instantiate(0)
            if len(self.found) == count and not self._unvisited:
                break

    def widen(self) -> bool:
        """Admit the facts that bring the fewest new calls. False if there are none."""
        count = len(self.found)
        if len(self.calls) < MOST_CALLS:
            self._is_wide = True
            while self._remote:
                self.register(self._remote.pop(0))
            self._instantiate(MOST_NEW)
            waiting, self._waiting = self._waiting, []
            self.add(waiting)
            if not self.stated:
                self.samples.add_steps()
            self.saturate()
        return len(self.found) > count

    def visit(self) -> None:
        while self._unvisited:
            self.at.check_time()
            term = self._unvisited.pop(0)
            for source in SOURCES.get(term.op, ()):
                self.add(source(self, term))

    @property
    def points(self) -> list[Expr]:
        """The vectors that have a name, or at which something is called."""
        found = (u for term in self.calls.values() for u in (*term.args, term) if u.sort == VECTOR and u.op != "grad")
        return list({self.terms.key(u): u for u in reversed(list(found))}.values())[::-1]

    @property
    def ground(self) -> Ground:
        variables = {x.name: x for x in self.at.goal.free}
        return Ground(self.terms, self.by_operation, self.points[:MOST_POINTS], variables, self.novelty, self.support)

    def is_worth_instances(self, fact: Fact) -> bool:
        return True

    def ends_of_chains(self) -> Iterator[Fact]:
        """a <= c from the stated a <= b and b <= c, where b holds an unknown."""
        key, stated = self.terms.key, (f for f in self.found.values() if not (f.doubts or f.is_derived))
        links = [f for f in stated if f.statement.op in ("le", "lt", "eq") and f.statement.args[0].sort.is_real]
        links = [f for f in links if key(slack(f.statement))]
        following = defaultdict(list)
        for link in (f for f in links if any(map(is_call, free_parts(f.statement.args[0])))):
            following[key(link.statement.args[0])].append(link)
        paths = [[link] for link in links if link.statement.args[0].rational is None]
        for _ in range(LONGEST_CHAIN):
            paths = [[*p, f] for p in paths for f in following[key(p[-1].statement.args[1])] if f not in p][
                :MOST_POINTS
            ]
            for path in paths:
                relation = lt if any(f.statement.op == "lt" for f in path) else le
                ends = relation(path[0].statement.args[0], path[-1].statement.args[1])
                yield self.by_adding(ends, [(-ONE if f.statement.op == "eq" else ONE, f) for f in path])

    def _instantiate(self, most_new: int) -> None:
        ground = self.ground
        for fact, done in (pair for pair in self._quantified if self.is_worth_instances(pair[0])):  # the list grows
            self.at.check_time()
            new = 0
            for cost, values in instances(fact.statement, ground):
                if (keys := tuple(map(self.terms.key, values))) not in done and (cost == 0 or new < most_new):
                    done.add(keys)
                    found = self.derive(logic.instantiate, fact.statement, values, parent=fact)
                    new += bool(cost and found)
                    self.add(found, if_familiar=True)

    def _read(self, fact: Fact) -> None:
        statement = fact.statement
        if self.stated and fact.is_derived and statement.op in ("forall", "le", "lt"):
            return
        if _directions(statement) <= self._near or self._is_wide:
            self.register(statement)
        else:
            self._remote.append(statement)
        match statement:
            case Bind("forall"):
                self._quantified.append((fact, set()))
            case Bind("exists", (x,)):
                name = fresh(x.name, (*self.at.goal.free, *self.origins), x.sort)
                for each in (found := self.derive(logic.obtain, statement, name, parent=fact)):
                    self.origins.setdefault(name, each)
                self.add(found)
            case _ if statement.op == "implies":
                self.visit()
                self.add(self.derive(logic.instantiate, statement, (), parent=fact), if_familiar=bool(fact.rule))
            case _ if statement.op == "or":
                self._read_alternatives(fact)
            case _ if statement.op == "eq" and statement.args[0].sort == VECTOR:
                self._solve(fact)
            case _ if is_comparison(statement) and slack(statement).sort.is_real:
                self._compare(fact)
        for reader in READERS.get(statement.op, ()):
            self.add(reader(self, fact))

    def _compare(self, fact: Fact) -> None:
        statement = fact.statement
        if statement.op == "eq" and not fact.doubts and self._isolate(fact):
            return
        key = self.terms.key(slack(statement))
        old = self._compared.get((statement.op, key))
        if (key or statement.op in ("lt", "ne")) and (old is None or len(fact.doubts) < len(old.doubts)):
            self._compared[statement.op, key] = fact
            self.comparisons.append(fact)

    def _read_alternatives(self, fact: Fact) -> None:
        """A user's `a implies b` comes as `not a or b`."""
        self.alternatives += [] if fact.doubts else [fact]
        *others, last = fact.statement.args
        reasons = [reason for part in others if (reason := self.support(negate(part)))]
        if len(reasons) == len(others) and (fact.rule or not any(reason.doubts for reason in reasons)):
            whole = self.lemma(last, partial(_by_exclusion, fact), (fact, *reasons))
            parts = last.args if last.op == "and" else (last,)
            self.add((replace(whole, statement=part) for part in parts), if_familiar=bool(fact.rule))

    def _isolate(self, fact: Fact) -> bool:
        """An equation defines its left side if that is a maximum, say; else a plain number in which it is linear."""
        left, right = fact.statement.args
        if left.op in _NAMED and not self.terms.value(left) and right.sort.within(left.sort):
            return self._define(fact, left, right, ONE)
        if not is_about_numbers(fact.statement):
            return False
        gap = self.terms.plain(slack(fact.statement))
        found = ((x, c) for x, c in slopes(eq(gap, 0)).items() if x.op in ("variable", "at"))
        for atom, c in sorted(
            found,
            key=lambda pair: (pair[1].rational is None, pair[0].sort == INT, -pair[0].size),
        ):
            value = tidy(atom - gap / c)
            if value.sort.within(atom.sort) and self._define(fact, atom, value, c):
                return True
        return False

    def _solve(self, fact: Fact) -> None:
        """An equation of vectors is solved for an atom on which the others do not depend: a late one, if possible."""
        gap = self.terms.coordinates(fact.statement.args[0] - fact.statement.args[1])
        if not gap or not all(self.at.shows(doubt, quick=False) for doubt in fact.doubts):
            return
        for atom in sorted(gap, key=lambda atom: (gap[atom].rational is None, atom.op == "variable", -atom.size)):
            value = vector_sum([(-c / gap[atom], other) for other, c in gap.items() if other is not atom])
            if self._define(fact, atom, value, gap[atom]):
                return

    def _define(self, fact: Fact, atom: Expr, value: Expr, coefficient: Expr) -> bool:
        """The fact's slack is coefficient·(atom − value). False if that does not define the atom."""
        if self.terms.name(atom) in self.terms.calls(value) or not self.is_sure(ne(self.terms.plain(coefficient), 0)):
            return False
        equation = eq(atom, value)
        self.equations[equation] = (
            fact if equation is fact.statement else self.by_expansion(equation, 1 / coefficient, fact)
        )
        self.terms.define(equation)
        self.found = {self.terms.key(each.statement): each for each in reversed(self.found.values())}
        self.calls = {self.terms.name(term): term for term in self.calls.values()}
        self._compared = {(op, self.terms.key(slack(each.statement))): each for (op, _), each in self._compared.items()}
        self.outside.clear()
        return True


def has_much_unstated(at: Attempt) -> bool:
    """Are there stated comparisons of unknowns, and definitions that would bury them under many more?"""
    goal = at.goal
    stated = any(
        h.ops & {"le", "lt", "eq"} and h.ops & {"value", "dot", "norm"} for h in goal.hypotheses if h.op != "at"
    )
    averages = any(t.op == "value" and "sum" in t.args[1].ops for t in free_parts(goal.conclusion))
    return stated and not averages and not goal.ops.isdisjoint(("member", "run", "prox", "proj", "resolvent", "pick"))


def _directions(*exprs: Expr) -> set[Direction]:
    indexed = (t for expr in exprs for t in free_parts(expr) if t.op == "at" and t.sort == VECTOR)
    return {affine(t.args[1]).direction for t in indexed}


def _by_exclusion(fact: Fact, at: Attempt) -> None:
    *others, _ = fact.statement.args
    for part in others:
        at = at.have(negate(part), partial(settle_doubt, source=fact.source.statement))
    for case in at.apply(logic.either, fact.statement):
        case.solve()
