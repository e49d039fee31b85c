"""What a semidefinite program is given: the facts about some terms that are linear in inner products and values."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from symbolic.language.build import ORIGIN, call, eq, le, lt, total
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.traversal import body_at, substitute
from symbolic.language.traversal import replace as replace_terms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel import classes
from verify.kernel.convexity import gradient, multiples, slope
from verify.kernel.evaluation import decide, enclose, is_closed
from verify.kernel.expansion import Expansion, reachable
from verify.kernel.goal import Rejected
from verify.kernel.numerals import rational_value
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.vectors import Pair, Square, Weighted, gram
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import MOST_POINTS, Known
from verify.search.estimation.facts import Fact, close_by, side_condition
from verify.search.estimation.instantiate import MOST_UNROLLED, Ground
from verify.search.estimation.linear import is_linear
from verify.search.estimation.setting import is_scalar, rational_root
from verify.search.estimation.signs import by_scalars, contrary
from verify.search.estimation.terms import free_parts
from verify.search.terms.constants import fraction_near
from verify.search.terms.rational import tidy

MAX_POINTS = 200
_PIECEWISE = ("max", "min", "abs", "floor", "ceil")


class _Everywhere(Known):
    """A program can take many more instances than a line can. Those at convex combinations seldom add anything."""

    is_sparing = True

    @property
    def ground(self) -> Ground:
        points = self.points
        if len(points) > MOST_POINTS:
            points = [u for u in points if not self._is_between(u)]
        return replace(super().ground, points=points[:MAX_POINTS])

    def add(self, facts: Iterable[Fact], *, if_familiar: bool = False) -> None:
        """The length of a line search's step is no parameter, and its optimality condition needs none."""
        kept = (f for f in facts if f.rule != "spell_out" or f.parents[0].statement.args[0].op != "span")
        super().add(kept, if_familiar=if_familiar)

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
        binders = (*at.goal.hypotheses, *free_parts(at.goal.conclusion))
        listed = (body_at(b, index) for b in binders if isinstance(b, Bind) for index in listed_indices(b))
        self.known = _Everywhere(at, [*seeds, *listed], depth, corollaries=False)
        self.known.add(self._squared_diameters())
        if not sparing:
            self.complete()

    def complete(self) -> None:
        self.known.is_sparing = False
        self.known.saturate()

    def widen(self) -> None:
        """Add a subgradient at each point that has none, the points at which a quantified fact is best used, and the
        facts that bring new points."""
        known = self.known
        functions = [f for f in dict.fromkeys(m.statement.args[0] for m in known.samples.members) if f.sort == FUNCTION]
        self._add_choices()
        for f in functions:
            for term in [] if known.samples.is_single(f) else list(self._subgradients(f)):
                known.register(term)
        known.saturate()
        for term in [call("value", f, point) for f in functions for point in self._telling_points(f)]:
            known.register(term)
        known.saturate()
        known.widen()

    def _add_choices(self) -> None:
        """The run has a choice at its last step too, though no later term needs it."""
        indices = dict.fromkeys(t.args[1] for t in self.known.by_operation["at"] if t.sort == VECTOR)
        for h in self.known.at.goal.hypotheses:
            for index in indices if isinstance(h, Bind) and h.op == "forall" and h.body.op == "nonempty" else ():
                self.known.add(self.known.derive(logic.instantiate, h, (index,), parent=Fact(h)))

    def _subgradients(self, f: Expr) -> Iterator[Expr]:
        known, samples = self.known, self.known.samples.of(f)
        sloped = {known.terms.key(s.point) for s in samples if s.slope}
        for x in (s.point for s in samples if known.terms.key(s.point) not in sloped):
            slopes = call("subdiff", f, x)
            if known.lookup(call("nonempty", slopes)) or any(row.finite for _, row in known.samples.rows(f)):
                yield call("pick", slopes, ORIGIN)

    def _telling_points(self, f: Expr) -> Iterator[Expr]:
        """A bound on f from above by a quadratic says most where that has the slope of a tangent. One from below says
        most after a gradient step."""
        known = self.known
        samples = [s for s in known.samples.of(f) if s.slope or known.samples.is_single(f)]
        slopes = [(s.point, classes.slope_of(f, s)) for s in samples if not isinstance(s.point, Var)]
        for h in (h for h in known.at.goal.hypotheses if isinstance(h, Bind) and h.op == "forall" and f in h.free):
            z, bound = h.variables[0], h.body
            while bound.op in ("or", "and"):  # the earlier parts say that values are finite
                bound = bound.args[-1]
            if z.sort != VECTOR or bound.op != "le" or not is_comparison(bound):
                continue
            value = call("value", f, z)
            c = tidy(total(factor for factor, part in multiples(slack(bound), z) if part is value))
            with suppress(Rejected):
                ascent = gradient(replace_terms(slack(bound), {value: ZERO}), z, [])
                if (a := tidy(slope(ascent, z))) is not ZERO and c is not ZERO:
                    yield from ((-c * g - substitute(ascent, {z: ORIGIN})) / a for _, g in slopes)
        for member, row in known.samples.rows(f):
            L = classes.curvature(member)[1]
            is_bounded = any(h.op in ("forall", "contains") and f in h.free for h in known.at.goal.hypotheses)
            if L and is_bounded and not row.convex and known.shows(lt(0, L)):
                yield from (x - g / L for x, g in slopes)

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
        about_vectors = (fact for fact in plain if not is_scalar(fact.statement))
        return [fact for fact in about_vectors if fact.rule == "class_law" or is_linear(slack(fact.statement))]

    def definitions(self, terms: Sequence[Expr]) -> list[Expr]:
        """With the value of each root, maximum and so on that is rational."""
        definitions = self.known.terms.definitions(terms) if self.known.equations else []
        nodes = (
            [t for t in reachable(terms) if t.op in _PIECEWISE or t.op == "sqrt"]
            if any(not t.ops.isdisjoint(("sqrt", *_PIECEWISE)) for t in terms)
            else []
        )
        values = ((t, fraction_near(float(enclose(t, 64)), 1e-12)) for t in nodes if t.op != "sqrt" and is_closed(t))
        definitions = [*(eq(t, q) for t, q in values if decide(eq(t, q), stages=2)), *definitions]
        if roots := [t for t in nodes if t.op == "sqrt"]:
            ring = Expansion(terms, definitions)
            radicands = ((t, ring.quotient(t.args[0])) for t in roots)
            numerals = ((t, ring.expression(top).rational) for t, (top, bottom) in radicands if bottom.is_one())
            return [*(eq(t, root) for t, q in numerals if (root := rational_root(q)) is not None), *definitions]
        return definitions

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


def listed_indices(binder: Bind) -> list[Expr]:
    """Of a statement about a few steps, or of the least or greatest of a few terms."""
    if binder.op in ("forall", "inf", "sup") and binder.variables[0].sort == INT and binder.args[0].op == "[]":
        low, high = map(rational_value, binder.args[0].args)
        if low is not None and high is not None and high - low < MOST_UNROLLED:
            return list(map(Num, range(int(low.ceil()), int(high.floor()) + 1)))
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
