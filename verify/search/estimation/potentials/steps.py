"""The step of a potential, or the bound from it, by the program that found the potential, with nothing left open.

Its field knows the relations among a method's own numbers, such as t[k + 1]² − t[k + 1] = t[k]², and its points are
true terms of those sequences. The signs of the weights are proved last, as statements about numbers.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import islice

import numpy as np

from symbolic.language.build import FALSE, le, lt, negate, product
from symbolic.language.tree import ONE, Expr, Num
from verify.kernel.expansion import Expansion
from verify.kernel.goal import Goal
from verify.kernel.polynomials import Polynomial
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import Square
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.facts import Fact
from verify.search.estimation.linear import is_linear
from verify.search.estimation.norms import with_null_vector, with_squared_premises
from verify.search.estimation.parameters import rational_goal
from verify.search.estimation.potentials.bound import last_step
from verify.search.estimation.potentials.condition import TARGET, Condition, Support, Unknown
from verify.search.estimation.potentials.field import Field, Number, eliminate
from verify.search.estimation.potentials.points import Points, typical_points
from verify.search.estimation.potentials.sparse import Program, Solution
from verify.search.estimation.potentials.table import Table
from verify.search.estimation.potentials.tight import Tight
from verify.search.estimation.setting import is_scalar
from verify.search.estimation.signs import by_scalars, positive
from verify.search.estimation.supply import Supply, signed, signs_of
from verify.search.terms.rational import factored

_ROUNDS, _TRIALS = 3, 24
Weighing = tuple[dict[int, Number], list[tuple[Number, Polynomial]]]
"""The weight of each fact that is used, by its column; and weighted vectors to be squared."""


def by_tight_weights(at: Attempt) -> None:
    """A single inequality with parameters, which the weights of a routine line do not reach."""
    conclusion = at.goal.conclusion
    has_parameters = any(x.sort.is_real for x in at.goal.free)
    if has_parameters and conclusion.op == "le" and is_linear(slack(conclusion)) and not last_step(at.goal):
        by_weights(at)


def by_weights(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    supply, target = Supply(at), slack(negate(at.goal.conclusion))
    facts = supply.facts
    terms = signed(facts)
    ring = Expansion([target, *terms], supply.definitions([target, *terms]))
    premises = [(sign, fact) for fact in facts for sign in signs_of(fact)]
    twins = {n: n - 1 for n, (sign, _) in enumerate(premises) if sign is not ONE}
    points, chosen = typical_points(at.goal, _TRIALS), [0, 1]
    for _ in range(_ROUNDS):
        condition = Condition(ring, points[chosen], target, (), terms)
        if (weighing := _weighing(Program(at, [condition]), Field(ring), twins)) is None:
            break
        signs = [w for n, w in weighing[0].items() if n not in twins.values()] + [w for w, _ in weighing[1]]
        if (failure := _failure(Table(ring, points), signs)) is None:
            _certify(_with_bounds(at, ring, points), supply, condition, premises, weighing)
            return
        chosen.append(failure)
    raise Stuck(at.goal)


def _weighing(program: Program, field: Field, twins: Mapping[int, int]) -> Weighing | None:
    """Fewer columns may determine the weights. If they do not, the runs at which the proof is tight may.

    An equation has a column for each sign. The first of these `twins` stands for both, with a weight of any sign.
    """

    def merged(solution: Solution) -> Support:
        support = solution.choice.supports[0]
        return Support(tuple(dict.fromkeys(twins.get(n, n) for n in support.own)), support.span)

    (condition,) = program.conditions
    found, solutions = program.solve(program.everything()), list[Solution]()
    for solution in program.sparser(found, 0) if found else ():
        solutions.append(solution)
        if weights := _determined(condition.equations(field, (), merged(solution)), field):
            return _completed(condition, weights, solution.choice.supports[0].span)
    for solution in solutions[-1:]:
        support, tight = merged(solution), Tight(program.at, condition, field, solution)
        equations = condition.equations(field, (), support)
        for run in tight.runs():
            there = {b: tight.at_run(condition.primitive(b), run) for b in support.span}
            equations += ({("form", min(a, b), max(a, b)): c for b, c in there.items()} for a in support.span)
            if weights := _determined(equations, field):
                return _completed(condition, weights, support.span)
    return None


def _determined(equations: Sequence[dict[Unknown, Number]], field: Field) -> dict[Unknown, Number] | None:
    unknowns = {j for equation in equations for j in equation} - {TARGET}
    solved, left = eliminate(equations, unknowns)
    if left or len(solved) < len(unknowns):
        return None
    return {TARGET: field.one} | {j: value.get(TARGET, field.zero) for j, value in solved.items()}


def _completed(condition: Condition, weights: dict[Unknown, Number], span: Sequence[int]) -> Weighing | None:
    """The form becomes squares by its LDLᵀ factorisation."""
    own = {j[1]: weight for j, weight in weights.items() if j[0] == "own" and weight}
    squares = [(own.pop(n), condition.primitive(u)) for n in list(own) if (u := condition.squared(n)) is not None]
    Q = {(a, b): weights["form", min(a, b), max(a, b)] for a in span for b in span}
    while diagonal := [a for a in span if Q[a, a]]:
        p = min(diagonal, key=lambda a: len(Q[a, a]))
        column = {a: Q[a, p] / Q[p, p] for a in span}
        common = _denominator(list(column.values()))
        vector = sum((c.top * (common / c.bottom) * condition.primitive(a) for a, c in column.items()), 0 * common)
        squares.append((Q[p, p] * Q[p, p].field.number(common**0, common**2), vector))
        Q = {(a, b): entry - column[a] * Q[p, b] for (a, b), entry in Q.items()}
    return None if any(Q.values()) else (own, squares)


def _denominator(numbers: Sequence[Number]) -> Polynomial:
    return reduce(lambda a, b: a * (b / a.gcd(b)), (number.bottom for number in numbers))


def _weights(weighing: Weighing) -> list[Number]:
    return [*weighing[0].values(), *(weight for weight, _ in weighing[1])]


def _failure(table: Table, weights: Sequence[Number]) -> int | None:
    """The first point at which a weight is negative by more than rounding explains."""
    wrong = np.full(table.points.count, False)
    for weight in weights:
        wrong |= table.number(weight.top) * np.sign(table.number(weight.bottom)) < -1e-9 * table.size(weight.top)
    return int(np.argmax(wrong)) if wrong.any() else None


def _with_bounds(at: Attempt, ring: Expansion, points: Points) -> Attempt:
    """Bounds on sums and on the terms of sequences take an induction each: once here, for all the signs that follow."""
    numbers = Attempt(Goal(tuple(filter(is_scalar, at.goal.hypotheses)), FALSE), at.search)
    for term in (atom for atom in ring.atoms if atom.op in ("at", "sum", "pow") and is_scalar(atom)):
        below, above = (lt(1, term), le(1, term), lt(0, term), le(0, term)), (lt(term, 1), le(term, 1))
        for options in (below, above) if term.op == "at" else (below[2:],):
            likely = (
                b for b in options if (points.of(slack(b)) > 0).all() and not looks_false(numbers.goal.hypotheses, b)
            )
            at = reduce(Attempt.have, islice((b for b in likely if numbers.shows(b, seconds=1, quick=False)), 1), at)
    return at


def _certify(
    at: Attempt, supply: Supply, condition: Condition, facts: Sequence[tuple[Expr, Fact]], weighing: Weighing
) -> None:
    ring, (own, squares) = condition.ring, weighing
    common = _denominator(_weights(weighing)) if own or squares else ring.one
    common *= 1 if condition.table.number(common)[0] > 0 else -1
    signs: dict[Expr, None] = {}

    def oriented(polynomial: Polynomial) -> Expr:
        """As a product of factors that are positive in floats: each is then a smaller statement to prove."""
        constant, powers = polynomial.factor()
        parts = [(ring.expression(p * (1 if condition.table.number(p)[0] > 0 else -1)), int(n)) for p, n in powers]
        signs.update((le(0, part), None) for part, n in parts if n % 2)
        return product((Num(abs(constant)), *(part**n for part, n in parts)))

    def cleared(weight: Number, *, is_free: bool = False) -> Expr:
        top = weight.top * (common / weight.bottom)
        return factored(ring, top) if is_free else oriented(top)

    leading, premises = oriented(common), [*facts, (ONE, Fact(le(0, 1)))]
    weighted = [(leading, Fact(negate(at.goal.conclusion)))]
    for (sign, fact), weight in ((premises[n], weight) for n, weight in own.items()):
        weighted.append((sign * cleared(weight, is_free=fact.statement.op == "eq"), fact))
    forms: list[Square] = [(cleared(weight), (condition.expression(u),), ((ONE,),)) for weight, u in squares]
    for sign in sorted(signs, key=lambda sign: "at" in sign.ops):
        at = at.have(sign, by=_by_linked_numbers)
    supply.conclude(positive(at, [leading], _at_an_end), (lt(0, leading), *signs), weighted, forms)


def _at_an_end(at: Attempt) -> None:
    """Of a parameter's range, where some weight is infinite: a tolerance is zero there, and so is the error."""
    at = rational_goal(at)
    if not at.tries(lambda goal: by_weights(_without_errors(goal)), 0.5):
        at.solve()


def _without_errors(at: Attempt) -> Attempt:
    at = with_squared_premises(at)
    while simpler := with_null_vector(at):
        at = simpler
    return at


def _by_linked_numbers(at: Attempt) -> None:
    """From the hypotheses on its own variables, if they will do: an induction then has less to carry."""
    own = at.goal.conclusion.free
    if not at.tries(lambda goal: goal.keep(lambda h: h.free <= own).solve(), 0.8):
        by_scalars(at)
