"""What a semidefinite program is given: the facts about some terms that are linear in inner products and values."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from symbolic.language.build import ORIGIN, call, eq, le
from symbolic.language.sorts import FUNCTION, INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, Bind, Expr
from verify.kernel import classes
from verify.kernel.expansion import Expansion, reachable
from verify.kernel.numerals import rational_value
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import Pair, Square, Weighted, gram
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import MOST_POINTS, Known
from verify.search.estimation.facts import Fact, close_by, side_condition
from verify.search.estimation.instantiate import MOST_UNROLLED, Ground
from verify.search.estimation.linear import is_linear
from verify.search.estimation.setting import is_scalar, rational_root
from verify.search.estimation.signs import by_scalars, contrary

MAX_POINTS = 200


class _Everywhere(Known):
    """A program can take many more instances than a line can. Those at convex combinations seldom add anything."""

    is_sparing = True

    @property
    def ground(self) -> Ground:
        points = self.points
        if len(points) > MOST_POINTS:
            points = [u for u in points if not self._is_between(u)]
        return replace(super().ground, points=points[:MAX_POINTS])

    def is_worth_instances(self, fact: Fact) -> bool:
        """The definition of a subgradient says no more than the class does between all pairs."""
        members = fact.parents[0].statement.args[0] if fact.rule == "spell_out" else ONE
        return not (self.is_sparing and members.op == "subdiff" and self.samples.convex(members.args[0]))

    def _is_between(self, point: Expr) -> bool:
        weights = [rational_value(self.terms.plain(c)) or 0 for c in self.terms.coordinates(point).values()]
        return len(weights) > 1 and min(weights) > 0 and sum(weights) == 1


class Supply:
    """Of each class it takes the sharpest inequalities alone; with `sparing`, at first only between neighbours."""

    def __init__(self, at: Attempt, seeds: Iterable[Expr] = (), depth: int = 0, *, sparing: bool = False) -> None:
        listed = (statement for h in at.goal.hypotheses for statement in _listed(h))
        self.known = _Everywhere(at, [*seeds, *listed], depth, corollaries=False)
        self.known.add(self._squared_diameters())
        if not sparing:
            self.complete()

    def complete(self) -> None:
        self.known.is_sparing = False
        self.known.saturate()

    def widen(self) -> None:
        """Add a subgradient at each point that has none, and the facts that bring new points."""
        known, samples = self.known, self.known.samples
        for f in dict.fromkeys(member.statement.args[0] for member in samples.members):
            if f.sort == FUNCTION and not samples.is_single(f):
                sloped = {known.terms.key(s.point) for s in samples.of(f) if s.slope}
                for x in (s.point for s in samples.of(f) if known.terms.key(s.point) not in sloped):
                    slopes = call("subdiff", f, x)
                    if known.lookup(call("nonempty", slopes)) or any(row.finite for _, row in samples.rows(f)):
                        known.register(call("pick", slopes, ORIGIN))
        known.widen()

    def _squared_diameters(self) -> Iterator[Fact]:
        """Distances are bounded by a diameter, and it is their squares that are linear."""
        for fact in list(self.known.comparisons):
            small, large = fact.statement.args
            if fact.statement.op == "le" and small.op == "diameter" and is_scalar(large):
                signs = (fact.statement, le(0, small))
                arguments = (), signs, ((slack(fact.statement) + 2 * small, fact.statement),), ()
                yield self.known.lemma(
                    le(small**2, large**2), partial(close_by, rule=weigh, arguments=arguments), [fact]
                )

    @property
    def facts(self) -> list[Fact]:
        """Not those whose premises are in doubt."""
        plain = (fact for fact in self.known.comparisons if not fact.doubts and fact.statement.op != "ne")
        return [fact for fact in plain if not is_scalar(fact.statement) and is_linear(slack(fact.statement))]

    def definitions(self, terms: Sequence[Expr]) -> list[Expr]:
        """With the value of each root that is rational."""
        definitions = self.known.terms.definitions(terms)
        if not any("sqrt" in term.ops for term in terms):
            return definitions
        ring = Expansion(terms, definitions)
        radicands = ((t, ring.quotient(t.args[0])) for t in reachable(terms) if t.op == "sqrt")
        numerals = ((t, ring.expression(top).rational) for t, (top, bottom) in radicands if bottom.is_one())
        return [*(eq(t, root) for t, q in numerals if (root := rational_root(q)) is not None), *definitions]

    def conclude(
        self, at: Attempt, signs: Sequence[Expr], weighted: Sequence[tuple[Expr, Fact]], squares: Sequence[Square]
    ) -> None:
        """Close the goal by the rule `gram`. One of the facts is its negation."""
        pairs = [pair for weight, fact in weighted if (pair := _as_pair(weight, fact))]
        others = [(weight, fact) for weight, fact in weighted if not _as_pair(weight, fact)]
        premises: list[Weighted] = [(weight, fact.statement) for weight, fact in others]
        terms = [term for weight, fact in weighted for term in (weight, *fact.statement.args)]
        definitions = self.definitions([*terms, *(u for _, basis, _ in squares for u in basis)])
        needed = [fact for _, fact in others] + [self.known.equations.get(d) or Fact(d) for d in definitions]
        needed += (parent for weight, fact in weighted if _as_pair(weight, fact) for parent in fact.parents)
        at = contrary(self.known.establish(at, *needed))
        for side in at.apply(gram, tuple(definitions), tuple(signs), tuple(premises), tuple(pairs), tuple(squares)):
            if not (is_scalar(side.goal.conclusion) and side.tries(by_scalars, 0.9)):
                side_condition(side)


def _listed(statement: Expr) -> list[Expr]:
    """The instances of a statement about a few steps."""
    if isinstance(statement, Bind) and statement.op == "forall" and statement.variables[0].sort == INT:
        ends = [rational_value(end) for end in statement.args[0].args] if statement.args[0].op == "[]" else [None]
        if ends[0] is not None and ends[1] is not None and ends[1] - ends[0] < MOST_UNROLLED:
            return [body_at(statement, n) for n in range(int(ends[0].ceil()), int(ends[1].floor()) + 1)]
    return []


def _as_pair(weight: Expr, fact: Fact) -> Pair | None:
    """The rule knows the first law of a class with one slope at each point, which spares a step for each use."""
    match fact.rule, fact.arguments:
        case "class_law", (Expr() as membership, 0, Expr() as x, None, Expr() as y, None, _):
            if classes.row_of(membership).single and membership.args[0].op in ("variable", "at"):
                return weight, membership, x, y
    return None


def signs_of(fact: Fact) -> tuple[Expr, ...]:
    """An equation counts once with each sign."""
    return (ONE, -ONE) if fact.statement.op == "eq" else (ONE,)


def signed(facts: Sequence[Fact]) -> list[Expr]:
    return [sign * slack(fact.statement) for fact in facts for sign in signs_of(fact)]
