"""What the two high-precision systems share: they take one point at a time, and a grid asks them for the same sums."""

from abc import abstractmethod
from time import process_time

from symbolic.language.evaluator import Closure
from symbolic.language.matrices import transpose
from symbolic.language.numbers import Numbers, Table
from symbolic.language.tree import Bind
from symbolic.language.truth import FAILS, CannotTell, Undefined
from symbolic.language.values import Body, Infinity, Interval, Matrix, Number, Value
from verify.numeric.spectra import spectral_table

WORK = 1_000_000
"""Operations allowed at one point and one precision."""


class OutOfTime(Exception):
    pass


class Pointwise(Numbers):
    longest = 40_000

    def __init__(self, table: Table) -> None:
        self.deadline = float("inf")
        self.spent = self._clocked = 0
        self._partials: dict[tuple[int, int], tuple[list[Value], int, list[Number]]] = {}
        super().__init__({**spectral_table(self), "as_symmetric": self._symmetric, **table})

    @property
    @abstractmethod
    def bits(self) -> int: ...

    def spend(self, work: int) -> None:
        if work > self.work:
            raise CannotTell("too many operations")
        self.work -= work
        self.spent += work
        if self.spent > self._clocked + 2000:
            self._clocked = self.spent
            if process_time() > self.deadline:
                raise OutOfTime

    def bind(self, node: Bind, body: Body, *args: Value) -> Value:
        if node.op in ("sum", "product") and node.sort.is_number and isinstance(body, Closure):
            domain: Interval = args[0]
            if not isinstance(domain.low, Infinity) and not isinstance(domain.high, Infinity):
                return self._partial(node, body, *map(self.integer, self.integer_ends(domain)))
        return super().bind(node, body, *args)

    def _partial(self, node: Bind, body: Closure, first: int, last: int) -> Number:
        """While only the upper end changes, the partial sums or products are kept and extended."""
        if last - first >= self.longest:
            raise CannotTell("too many terms")
        given = [body.frame.value(x) for x in node.body.free if x is not node.variables[0]]
        before, start, partials = self._partials.get((id(node), self.bits), (given, first, []))
        if not partials or start != first or any(a is not b for a, b in zip(before, given, strict=True)):
            partials = [self.whole(int(node.op == "product"))]
            self._partials[id(node), self.bits] = given, first, partials
        combine = self.function("add" if node.op == "sum" else "mul")
        for i in range(first + len(partials) - 1, last + 1):
            partials.append(combine(partials[-1], body(self.whole(i))))
        return partials[max(0, last - first + 1)]

    def _symmetric(self, a: Matrix) -> Matrix:
        if len(a) != len(a[0]) or self.same_matrix(a, transpose(a)) == FAILS:
            raise Undefined("a matrix that is not symmetric")
        return a
