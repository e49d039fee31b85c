"""Blocks, and further functions of a matrix, over any number system.

Each comes from the characteristic polynomial or from a linear system, so that it is exact on rational entries:
    rank, pinv      the coefficients of AᴴA's polynomial are non-zero up to the rank, and give the pseudo-inverse
    hurwitz         the leading minors of the polynomial's Hurwitz matrix are positive
    lyap, dlyap     the equation is a linear system in the entries, whose matrix is made of Kronecker products
    sqrtm           (A + √det A)/√(tr A + 2√det A) at order 2, by Cayley–Hamilton; entry by entry for a diagonal matrix

References: Decell, SIAM Review 7 (1965); Gantmacher, The Theory of Matrices, volume 2, chapter XV, section 6; Horn and
Johnson, Topics in Matrix Analysis, section 4.3.
Trusted: the kernel evaluates closed statements with this module, and writes out matrices of fixed size with it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from itertools import chain
from typing import TYPE_CHECKING, Any

from symbolic.language.matrices import entries, entrywise, order, shape, transpose
from symbolic.language.truth import HOLDS, CannotTell, Truth, Undefined, both
from symbolic.language.values import Matrix, Number

if TYPE_CHECKING:
    from symbolic.language.numbers import Numbers


def stack(*blocks: Matrix) -> Matrix:
    if len({len(block[0]) for block in blocks}) > 1:
        raise Undefined("blocks whose sizes do not fit")
    return tuple(chain(*blocks))


def beside(*blocks: Matrix) -> Matrix:
    return transpose(stack(*map(transpose, blocks)))


class MatrixFunctions:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers, self.f = numbers, numbers.function

    def table(self) -> dict[str, Callable[..., Any]]:
        names = ("sized", "ones", "diagonal", "kron", "frobenius", "sigma_min", "rank", "pinv", "sqrtm", "hurwitz")
        return {"stack": stack, "beside": beside} | {name: getattr(self, name) for name in (*names, "lyap", "dlyap")}

    def sized(self, a: Matrix, rows: Number, columns: Number) -> Matrix:
        if shape(a) != (self.numbers.integer(rows), self.numbers.integer(columns)):
            raise CannotTell("a matrix of another size than its domain's")
        return a

    def ones(self, n: Number) -> Matrix:
        self.numbers.matrices.allot(count := self.numbers.integer(n), 1)
        return ((self.numbers.whole(1),),) * count

    def diagonal(self, v: Matrix) -> Matrix:
        zeros = self.numbers.matrices.zeros(len(v), len(v))
        return tuple([(*row[:i], v[i][0], *row[i + 1 :]) for i, row in enumerate(zeros)])

    def kron(self, a: Matrix, b: Matrix) -> Matrix:
        self.numbers.spend(len(a) * len(a[0]) * len(b) * len(b[0]))
        mul = self.f("mul")
        return tuple([tuple([mul(x, y) for x in row for y in other]) for row in a for other in b])

    def frobenius(self, a: Matrix) -> Number:
        return self.numbers.matrices.norm((tuple(entries(a)),))

    def _adjoint(self, a: Matrix) -> Matrix:
        return entrywise(self.f("conj"), transpose(a))

    def _gram(self, a: Matrix) -> Matrix:
        """The smaller of AᴴA and AAᴴ."""
        factors = (self._adjoint(a), a) if len(a) >= len(a[0]) else (a, self._adjoint(a))
        gram: Matrix = self.f("matmul")(*factors)
        return gram

    def real_form(self, a: Matrix) -> Matrix:
        """[[X, −Y], [Y, X]] is unitarily similar to X + iY beside its conjugate."""
        x, y = entrywise(self.f("re"), a), entrywise(self.f("im"), a)
        return stack(beside(x, entrywise(self.f("neg"), y)), beside(y, x))

    def _as_real(self, a: Matrix) -> Matrix:
        zero, im = self.numbers.whole(0), self.f("im")
        is_real = all(not self.numbers.ever(self.numbers.compare("eq", im(x), zero) != HOLDS) for x in entries(a))
        return entrywise(self.f("re"), a) if is_real else self.real_form(a)

    def sigma_min(self, a: Matrix) -> Number:
        gram = self._gram(self._as_real(a))
        mirrored = tuple(tuple(gram[min(i, j)][max(i, j)] for j in range(len(gram))) for i in range(len(gram)))
        least = gram[0][0] if len(gram) == 1 else self.f("eig_min")(mirrored)
        return self.f("sqrt")(self.f("max")(least, self.numbers.whole(0)))

    def rank(self, a: Matrix) -> Number:
        coefficients = self.numbers.matrices.characteristic(self._gram(a))[0]
        return self.numbers.matrices.total(self.f("sign")(self.f("abs")(c)) for c in coefficients)

    def pinv(self, a: Matrix) -> Matrix:
        if len(a) < len(a[0]):
            return transpose(self.pinv(transpose(a)))
        algebra, rank, gram = self.numbers.matrices, self.numbers.integer(self.rank(a)), self._gram(a)
        if rank == 0:
            return algebra.zeros(len(a[0]), len(a))
        *earlier, last = algebra.characteristic(gram)[0][:rank]
        result = self._adjoint(a)
        for c in earlier:
            scaled = entrywise(lambda x: self.f("mul")(c, x), self._adjoint(a))  # noqa: B023
            result = entrywise(self.f("add"), self.f("matmul")(gram, result), scaled)
        return entrywise(lambda x: self.f("div")(x, self.f("neg")(last)), result)

    def sqrtm(self, a: Matrix) -> Matrix:
        numbers, f, n = self.numbers, self.f, order(a)
        semidefinite = f("psd")(a)
        if not numbers.ever(semidefinite & HOLDS):
            raise Undefined("a matrix that is not semidefinite")
        if numbers.ever(semidefinite != HOLDS):
            raise CannotTell("a matrix that may not be semidefinite")
        diagonal = tuple((row[i],) for i, row in enumerate(a))
        if not numbers.ever(numbers.same_matrix(a, self.diagonal(diagonal)) != HOLDS):
            return self.diagonal(entrywise(f("sqrt"), diagonal))
        if n > 2:
            raise CannotTell("the root of a matrix of order above 2")
        root = f("sqrt")(f("det")(a))
        scale = f("sqrt")(f("add")(f("trace")(a), f("add")(root, root)))
        return entrywise(lambda x, y: f("div")(f("add")(x, y), scale), a, self.diagonal(((root,),) * 2))

    def hurwitz_minors(self, a: Matrix) -> list[Number]:
        """Of a real matrix, which is stable exactly when all are positive."""
        n, zero = order(a), self.numbers.whole(0)
        c = [self.numbers.whole(1), *self.numbers.matrices.characteristic(a)[0]]
        H = tuple(tuple(c[k] if 0 <= (k := 2 * j - i + 1) <= n else zero for j in range(n)) for i in range(n))
        return [*(self.f("det")(tuple(row[:k] for row in H[:k])) for k in range(1, n)), c[n]]

    def hurwitz(self, a: Matrix) -> Truth:
        zero = self.numbers.whole(0)
        return reduce(
            both, [self.numbers.compare("lt", zero, minor) for minor in self.hurwitz_minors(self._as_real(a))]
        )

    def lyap(self, a: Matrix, q: Matrix) -> Matrix:
        one = self.numbers.matrices.identity(order(a))
        return self._solution(entrywise(self.f("add"), self.kron(a, one), self.kron(one, a)), q)

    def dlyap(self, a: Matrix, q: Matrix) -> Matrix:
        one = self.numbers.matrices.identity(order(a) ** 2)
        return self._solution(entrywise(self.f("sub"), self.kron(a, a), one), q)

    def _solution(self, system: Matrix, q: Matrix) -> Matrix:
        """The X with system·x + q = 0, where x and q list the entries of X and Q row by row."""
        n = order(q)
        x = entries(self.f("matmul")(self.f("inv")(system), tuple((self.f("neg")(y),) for y in entries(q))))
        return tuple(tuple(x[i * n : i * n + n]) for i in range(n))
