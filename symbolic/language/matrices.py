"""Matrix operations over any number system. None of them branches on an entry, so they serve balls and arrays too.

The determinant and the inverse come from the Faddeev–LeVerrier recurrence: with B₁ = 1, cₖ = −tr(A·Bₖ)/k and
Bₖ₊₁ = A·Bₖ + cₖ, the characteristic polynomial is xⁿ + c₁xⁿ⁻¹ + … + cₙ, and A·Bₙ = −cₙ.

Reference: Gantmacher, The Theory of Matrices, volume 1, chapter IV, section 5.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TYPE_CHECKING, Any

from symbolic.language.truth import Undefined
from symbolic.language.values import Matrix, Number, Value

if TYPE_CHECKING:
    from symbolic.language.numbers import Numbers


def shape(a: Matrix) -> tuple[int, int]:
    return len(a), len(a[0])


def transpose(a: Matrix) -> Matrix:
    return tuple(zip(*a))  # noqa: B905  (the rows are equally long, and `strict` doubles the cost)


def entries(a: Matrix) -> list[Number]:
    return [x for row in a for x in row]


def entrywise(f: Callable[..., Value], a: Matrix, other: Matrix | None = None) -> Matrix:
    if other is None:
        return tuple([tuple(map(f, row)) for row in a])
    if shape(a) != shape(other):
        raise Undefined("matrices of different sizes")
    return tuple([tuple(map(f, row, other[i])) for i, row in enumerate(a)])


def order(a: Matrix) -> int:
    if len(a) != len(a[0]):
        raise Undefined("a matrix that is not square")
    return len(a)


class MatrixAlgebra:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers

    def table(self) -> dict[str, Any]:
        numbers = self.numbers
        return {
            "column": lambda *xs: tuple([(x,) for x in xs]),
            "rows": lambda *columns: tuple([transpose(column)[0] for column in columns]),
            "scalar": lambda a: a[0][0],
            "height": lambda a: numbers.whole(len(a)),
            "width": lambda a: numbers.whole(len(a[0])),
            "eye": lambda n: self.identity(numbers.integer(n)),
            "zeros": lambda r, c: self.zeros(numbers.integer(r), numbers.integer(c)),
            "transpose": transpose,
            "matmul": self.product,
            "matpow": lambda a, t: self.power(a, numbers.integer(t)),
            "entry": self.entry,
            "trace": self.trace,
            "det": self.determinant,
            "inv": self.inverse,
            "dot": lambda u, v: self.product(transpose(u), v)[0][0],
            "norm": self.norm,
        }

    def total(self, terms: Iterable[Number]) -> Number:
        return reduce(self.numbers.function("add"), terms)

    def allot(self, rows: int, columns: int) -> None:
        if rows < 1 or columns < 1:
            raise Undefined("a matrix with no entries")
        self.numbers.spend(rows * columns)

    def zeros(self, rows: int, columns: int) -> Matrix:
        self.allot(rows, columns)
        return ((self.numbers.whole(0),) * columns,) * rows

    def identity(self, n: int) -> Matrix:
        one = self.numbers.whole(1)
        return tuple([(*row[:i], one, *row[i + 1 :]) for i, row in enumerate(self.zeros(n, n))])

    def entry(self, a: Matrix, row: Number, column: Number) -> Number:
        i, j = self.numbers.integer(row), self.numbers.integer(column)
        if not (1 <= i <= len(a) and 1 <= j <= len(a[0])):
            raise Undefined("an index outside the matrix")
        return a[i - 1][j - 1]

    def product(self, a: Matrix, b: Matrix) -> Matrix:
        if len(a[0]) != len(b):
            raise Undefined("a product of matrices whose sizes do not fit")
        self.numbers.spend(len(a) * len(b) * len(b[0]))
        add, mul, columns = self.numbers.function("add"), self.numbers.function("mul"), transpose(b)
        if len(b) == 2:
            return tuple([tuple([add(mul(p, r), mul(q, s)) for r, s in columns]) for p, q in a])
        return tuple([tuple([reduce(add, map(mul, row, column)) for column in columns]) for row in a])

    def power(self, a: Matrix, t: int) -> Matrix:
        n, product = order(a), self.numbers.function("matmul")
        if t == 0:
            return self.identity(n)
        result = base = a if t > 0 else self.numbers.function("inv")(a)
        for bit in bin(abs(t))[3:]:
            result = product(result, result)
            if bit == "1":
                result = product(result, base)
        return result

    def trace(self, a: Matrix) -> Number:
        return self.total(a[i][i] for i in range(order(a)))

    def characteristic(self, a: Matrix) -> tuple[list[Number], Matrix]:
        """The coefficients c₁, …, cₙ, and Bₙ."""
        add, div = self.numbers.function("add"), self.numbers.function("div")
        n = order(a)
        b, ab, coefficients = self.identity(n), a, []
        for k in range(1, n + 1):
            coefficients.append(c := div(self.trace(ab), self.numbers.whole(-k)))
            if k < n:
                b = tuple([(*row[:i], add(row[i], c), *row[i + 1 :]) for i, row in enumerate(ab)])
                ab = self.numbers.function("matmul")(a, b)
        return coefficients, b

    def determinant(self, a: Matrix) -> Number:
        last = self.characteristic(a)[0][-1]
        return self.numbers.function("neg")(last) if len(a) % 2 else last

    def inverse(self, a: Matrix) -> Matrix:
        coefficients, b = self.characteristic(a)
        div, divisor = self.numbers.function("div"), self.numbers.function("neg")(coefficients[-1])
        return entrywise(lambda x: div(x, divisor), b)

    def norm(self, a: Matrix) -> Number:
        function = self.numbers.function
        if 1 not in shape(a):
            return function("operator_norm")(a)
        sizes = list(map(function("abs"), entries(a)))
        return sizes[0] if len(sizes) == 1 else function("sqrt")(self.total(map(function("mul"), sizes, sizes)))
