"""From columns to weights that hold for all values of the parameters, and from those to the kernel's rule `weigh`."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from symbolic.language.build import FALSE, eq, le, lt, ne, product, total
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import App, Expr
from verify.kernel.convexity import vector_sum
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.facts import Fact, side_condition
from verify.search.estimation.lines.forms import Ratio, exactly, in_floats, written
from verify.search.estimation.lines.parameters import Parameters, leaves
from verify.search.estimation.lines.program import Column, Program
from verify.search.estimation.lines.weights import Elimination, Weights, rows_of
from verify.search.polynomial.factors import by_shape
from verify.search.terms.linear import factors

MOST_TRIES = 5
POSITIVE = Fact(lt(0, 1))


def column_of(*facts: Fact, scope: int = 0, cost: float = 1) -> Column:
    """The product of their slacks."""
    relations = {fact.statement.op for fact in facts}
    relation = "eq" if "eq" in relations else "le" if "le" in relations else "lt"
    slacks = tuple(slack(fact.statement) for fact in facts)
    doubt = 30 if any(fact.doubts for fact in facts) else 1
    return Column(((scope, App("mul", slacks) if len(slacks) > 1 else slacks[0]),), relation, facts, cost=cost * doubt)


class Combination:
    """`denial` is the negated conclusion. `cases` collects statements that would split the parameters into regimes."""

    def __init__(self, parameters: Parameters, denial: Fact | None) -> None:
        self.parameters, self.known, self.denial = parameters, parameters.known, denial
        self.floats, self.exact = in_floats(parameters), exactly(parameters)
        self.cases: list[Expr] = []
        self._tried: set[tuple[frozenset[Column], tuple[int, ...]]] = set()

    def solutions(self, columns: Sequence[Column], *, squares: bool) -> Iterator[Weights]:
        """Weights with the right signs at every typical point, without the facts that have failed so far."""
        at, program = self.known.at, Program(self.known.at, columns, self.floats)
        self.exact = exactly(self.parameters)  # they may have grown
        units = np.array([self._is_unit(column) for column in columns])
        lengths = [sum(len(self.floats.of(term)) for _, term in column.parts) for column in columns]
        costs = np.array([c.cost * (1 + n / 20) for c, n in zip(columns, lengths, strict=True)])
        costs *= 1 + np.arange(len(columns)) * 0.618034 % 1 / 10  # so that the least cost is at one vertex
        points = list(range(min(3, self.parameters.count)))
        for _ in range(MOST_TRIES):
            costs[[any(map(self.known.has_failed, column.facts)) for column in columns]] = np.inf
            if (found := program.support(points[0], units, costs, squares=squares)) is None:
                return
            chosen, unit = [columns[j] for j in found[0]], columns[found[1]]
            weights = None
            if (name := (frozenset(chosen), tuple(points) if squares else ())) not in self._tried:
                self._tried.add(name)
                weights = Elimination(at, chosen, unit, self.exact, squares).solve(points)
            wrong = [w for w in weights.signed if not (w.values >= 0).all()] if weights else []
            if weights and not wrong:
                yield weights
                costs[found[0]] *= 1 + np.arange(len(chosen)) % 3
                points = [*points[1:], points[0]]
            elif weights:
                self.cases += [self._regime(wrong[0])] if (wrong[0].values > 0).any() else []
                costs[[j for j in found[0] if any(weights.of.get(columns[j]) is w for w in wrong)]] *= 10
                worst = int(np.argmin(np.nan_to_num(wrong[0].values, nan=-np.inf)))
                worst %= self.parameters.count
                points = [worst, *(point for point in points if point != worst)]
            elif len(points) > 1 and points[0] < points[-1]:
                points = [*points[1:], points[0]]
            else:
                return

    def _is_unit(self, column: Column) -> bool:
        """Some term must be positive. If the denial is, it is looked for there."""
        is_strict = self.denial is not None and self.denial.statement.op == "lt"
        is_positive = column.relation == "lt" and column.parts[0][0] == 0
        return is_positive and (not is_strict or set(column.facts) == {self.denial})

    def _regime(self, weight: Ratio) -> Expr:
        """That a factor of the weight which changes its sign has the one that it has at the first point."""
        whole = written(weight, self.parameters)
        for factor, _ in factors(whole)[1]:
            values = self.exact.coefficient(factor).values
            if (values > 0).any() and (values < 0).any():
                return le(0, factor) if values[0] > 0 else le(factor, 0)
        return le(0, whole)

    def has_signs(self, weights: Weights) -> bool:
        """Can it be proved that the weights have values and their signs? If not, a case may be proposed."""
        parameters = self.parameters
        ratios = [*weights.of.values(), *(c for s in weights.squares for c in (s.weight, *s.coordinates.values()))]
        below = (factor for ratio in ratios for factor, n in factors(written(ratio, parameters))[1] if n < 0)
        conditions = [ne(factor, 0) for factor in below] + [le(0, written(w, parameters)) for w in weights.signed]
        for condition in dict.fromkeys(conditions):
            if not parameters.shows(condition):
                if condition.op == "ne" or parameters.may_fail(condition):
                    self.cases.insert(0, condition if condition.op == "le" else eq(*condition.args))
                    return False
                if not parameters.shows(condition, quick=False):
                    return False
        return True

    def conclude(self, weights: Weights) -> bool:
        """Close the goal. False if a premise or a sign could not be proved."""
        if not self.has_signs(weights):
            return False
        at, known = self.known.at, self.known
        uses = [column for column in weights.of if self.denial in column.facts]
        is_direct = len(uses) == 1 and len(uses[0].facts) == 1 and self._is_unit(uses[0])
        own = {column: written(w, self.parameters) for column, w in weights.of.items()}
        signs, weighted, squares = [], [], self._squares(weights)
        for column, weight in own.items():
            signs += [le(0, weight)] if column.relation != "eq" and weight.rational is None else []
            if column.facts and not (is_direct and column is uses[0]):
                *others, last = sorted((fact.statement for fact in column.facts), key=lambda s: s.op == "eq")
                weighted.append((product((weight, *map(slack, others))), last))
                signs += others if column.relation != "eq" else []
            squares += [(weight, column.square)] if column.square else []
        signs += (le(0, weight) for weight, _ in squares if weight.rational is None)
        terms = [at.goal.conclusion, *(term for pair in (*weighted, *squares) for term in pair)]
        definitions = known.definitions(terms)
        try:
            at = known.establish(at, *(fact for column in own for fact in column.facts), *definitions)
            at = at if is_direct or at.goal.conclusion is FALSE else at.then(logic.suppose, FALSE)
            arguments = tuple(d.statement for d in definitions), tuple(dict.fromkeys(signs))
            try:
                sides = at.apply(weigh, *arguments, tuple(weighted), tuple(squares))
            except Stuck:
                at.check_time()
                sides = at.apply(weigh, *arguments, (*weighted, *self._relations(weights)), tuple(squares))
            for side in sides:
                self._settle(side)
        except Stuck:
            at.check_time()
            return False
        return True

    def _settle(self, side: Attempt) -> None:
        conclusion, ours = side.goal.conclusion, {leaf for x in self.parameters.atoms for leaf in leaves(x)}
        if side.goal.evident(conclusion) or not set(leaves(conclusion)) <= ours:
            side_condition(side)
        elif not (side.tries(by_shape) or side.tries(partial(self.parameters.prove, quick=True))):
            self.parameters.prove(side)

    def _squares(self, weights: Weights) -> list[tuple[Expr, Expr]]:
        found = []
        for square in weights.squares:
            parts = [(written(c, self.parameters), x) for x, c in square.coordinates.items()]
            base = vector_sum(parts) if parts[0][1].sort == VECTOR else total(c * x for c, x in parts)
            found.append((written(square.weight, self.parameters), base))
        return found

    def _relations(self, weights: Weights) -> Iterator[tuple[Expr, Expr]]:
        """Coefficients that vanish only through a relation among the parameters, as qᵏ⁺¹ − q·qᵏ does."""
        columns, scales = list(weights.of), list(weights.of.values())
        for weight, base in self._squares(weights):
            columns.append(Column(((0, App("dot" if base.sort == VECTOR else "mul", (base, base))),), "le"))
            scales.append(self.exact.coefficient(weight))
        for (_, monomial), row in rows_of(columns, self.exact).items():
            first, *others = (scales[j] * c for j, c in row.items())
            if not (left := sum(others, first)).top.is_zero():
                top, bottom = map(self.parameters.ring.expression, (left.top, left.bottom))
                yield -product(monomial) / bottom, eq(top, 0)
