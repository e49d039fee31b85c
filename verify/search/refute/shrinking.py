"""From a failing point to a simple one that fails in the same way.

One coordinate moves at a time, to the simplest value that will do. The others stay; or follow, so that the equations
and active bounds of the point remain true; or keep their relative places in their intervals.
"""

from collections.abc import Callable
from functools import cache
from time import process_time

from flint import fmpq

from symbolic.language.signatures import RELATIONS
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.numeric.judge import Status
from verify.search.refute.points import Chart
from verify.search.terms.constants import approximate, complexity, plain, simpler
from verify.search.terms.solutions import Plan, Values, plan, size_at, solved

ROUNDS = 3
FAR = 10**6
NEGLIGIBLE = fmpq(1, 10**45)


def critical_terms(chart: Chart, ops: tuple[str, ...] = (*RELATIONS, "div", "log", "inv", "pow")) -> list[Expr]:
    """The differences of the sides of comparisons, and the terms that must not vanish."""
    found: list[Expr] = []
    for node in chart.nodes:
        if node.op in ops and all(arg.sort.is_number for arg in node.args):
            if node.op in RELATIONS:
                found += chart.real_parts(node.args[0] - node.args[1])
            elif node.op != "pow" or not (node.args[1].rational or -1) > 0:
                found += chart.real_parts(node.args[node.op == "div"])
    return list(dict.fromkeys(found))


def vanishing(terms: list[Expr], values: Values, tolerance: fmpq = NEGLIGIBLE) -> list[Expr]:
    return [g for g in terms if (size := size_at(g, values)) is not None and size <= tolerance]


def shrink(chart: Chart, values: Values, wanted: Status, deadline: float) -> Values:
    shrinker = _Shrinker(chart, values, wanted, deadline)
    for _ in range(ROUNDS):
        before = shrinker.values
        for x in chart.origin:
            shrinker.simplify(x)
        if shrinker.values == before:
            break
    return shrinker.values


class _Shrinker:
    def __init__(self, chart: Chart, values: Values, wanted: Status, deadline: float) -> None:
        self.chart, self.values, self.wanted, self.deadline = chart, values, wanted, deadline
        self.critical = critical_terms(chart)

    def simplify(self, x: Var) -> None:
        start = self.values

        @cache
        def following() -> list[Plan]:
            """With any others as the unknowns, and with only the most complicated ones."""
            equations = vanishing(self.critical, start)
            others = sorted((y for y in start if y is not x), key=lambda y: complexity(start[y]))
            plans = (plan(equations, start, unknowns) for unknowns in (others[-len(equations) :], others))
            return [steps for steps in dict.fromkeys(plans) if steps]

        for value in self._candidates(x):
            if process_time() > self.deadline:
                return
            moved = {**start, x: value}
            if self._accepts(moved) or self._accepts(self._in_proportion(x, moved)):
                break
            if any(self._accepts(solved(steps, moved)) for steps in following()):
                break
        size = abs(q := self.values[x].rational or fmpq(0))
        if size > FAR or 0 < size * FAR < 1:
            power = len(str(size.p)) - len(str(size.q))
            self._bisect(x, power + (1 if power > 0 else -1), lambda n: q / size * fmpq(10) ** n)
        if x.sort == INT and abs(q := self.values[x].rational or fmpq(0)) < FAR:
            self._bisect(x, int(q.p), fmpq)

    def _candidates(self, x: Var) -> list[Expr]:
        present = self.values[x]
        ends = (plain(substitute(end, self.values)) for end in self.chart.ends(x))
        options = dict.fromkeys((*simpler(approximate(present) or fmpq(0)), *ends))
        better = [v for v in options if v.sort.within(x.sort) and complexity(v) < complexity(present)]
        return sorted(better, key=complexity)

    def _accepts(self, values: Values | None) -> bool:
        if values is None or _cost(values) >= _cost(self.values) + 2 or self.chart.status(values) != self.wanted:
            return False
        self.values = values
        return True

    def _in_proportion(self, moved: Var, values: Values) -> Values | None:
        result = dict(values)
        for y, value in values.items():
            ends = self.chart.ends(y)
            if y is not moved and any(result[z] is not self.values[z] for end in ends for z in end.free):
                old, new = ([substitute(end, point) for end in ends] for point in (self.values, result))
                scale = (new[1] - new[0]) / (old[1] - old[0]) if len(ends) == 2 else Num(1)
                result[y] = plain(new[0] + (value - old[0]) * scale)
                if not result[y].sort.within(y.sort):
                    return None
        return result if result != values else None

    def _bisect(self, x: Var, bad: int, scale: Callable[[int], fmpq]) -> None:
        """Toward the first failure along a scale, which starts from 0."""
        good = 0
        while abs(bad - good) > 1 and process_time() < self.deadline:
            moved = {**self.values, x: Num(scale(middle := (good + bad) // 2))}
            if self.chart.status(moved) == self.wanted:
                self.values, bad = moved, middle
            else:
                good = middle


def _cost(values: Values) -> float:
    return sum(map(complexity, values.values()))
