"""Random matrices with small exact entries, of the kinds on which false claims fail.

Besides plain ones there are sparse, triangular, singular, shrunken, stable and orthogonal matrices, and projections.
"""

from collections.abc import Callable
from random import Random

from flint import fmpq, fmpq_mat

from symbolic.language.values import Matrix

KINDS = "plain, singular, triangular, stable and orthogonal"
SCALES = (fmpq(1, 2), fmpq(1, 3), fmpq(1, 4), fmpq(1, 10), fmpq(2), fmpq(10))


def as_rows(A: fmpq_mat) -> Matrix:
    return tuple(map(tuple, A.tolist()))


def _filled(n: int, m: int, entry: Callable[[int, int], int | fmpq]) -> fmpq_mat:
    return fmpq_mat([[entry(i, j) for j in range(m)] for i in range(n)])


def _eye(n: int, m: int) -> fmpq_mat:
    return _filled(n, m, lambda i, j: int(i == j))


class Draws:
    """`reach` bounds the whole entries."""

    def __init__(self, seed: int) -> None:
        self.rng, self.reach = Random(seed), 1

    def whole(self) -> int:
        return self.rng.randint(-self.reach, self.reach)

    def plain(self, n: int, m: int) -> fmpq_mat:
        density = self.rng.choice((1, 1, 0.5))
        return _filled(n, m, lambda i, j: self.whole() if self.rng.random() < density else 0)

    def matrix(self, kind: str, n: int, m: int) -> Matrix:
        """A member of the domain of this name."""
        A = self._general(n, m) if kind == "matrices" else self._symmetric(kind, n)
        return as_rows(A * self.rng.choice(SCALES) if self.reach > 1 and self.rng.random() < 0.4 else A)

    def _general(self, n: int, m: int) -> fmpq_mat:
        rng = self.rng
        match rng.randrange(14) if m > 1 or rng.random() < 0.3 else -1:
            case 0:
                return self.plain(n, 1) * self.plain(1, m)
            case 1 | 2:
                A = _filled(n, m, lambda i, j: self.whole() * (2 if i < j else i == j))
                return A.transpose() if n == m and rng.random() < 0.5 else A
            case 3 | 4:
                shift = rng.choice((fmpq(-1), fmpq(-1), fmpq(1, 2), fmpq(0)))
                A = _filled(n, m, lambda i, j: shift if i == j else 2 * self.whole() * (i < j))
                return A.transpose() if n == m and rng.random() < 0.5 else A
            case 5:
                return _eye(n, max(n, m)) * self._orthogonal(max(n, m)) * _eye(max(n, m), m)
            case 6 if n == m:
                return self._projection(n, oblique=True)
            case 7 if n == m:
                return self._symmetric("symmetric", n)
            case 8:
                rows = [
                    [rng.randint(0, self.reach) + (j == i % m) * rng.randint(0, 1) for j in range(m)] for i in range(n)
                ]
                return _filled(n, m, lambda i, j: fmpq(rows[i][j], sum(rows[i]) or 1))
        return self.plain(n, m)

    def _symmetric(self, kind: str, n: int) -> fmpq_mat:
        rng, least = self.rng, int(kind == "positive_definite")
        choice = rng.randrange(8)
        if choice == 0:
            low = -self.reach if kind == "symmetric" else least
            return _filled(n, n, lambda i, j: rng.randint(low, self.reach**2 + 1) * (i == j))
        if choice == 1 and not least:
            return self._projection(n, oblique=False)
        if kind == "symmetric" and choice > 3:
            A = self.plain(n, n)
            return _filled(n, n, lambda i, j: A[min(i, j), max(i, j)])
        G = self.plain(n, n if least else rng.randint(1, n))
        P = G * G.transpose()
        return P + _eye(n, n) if least and (choice > 5 or P.det() == 0) else P

    def _orthogonal(self, n: int) -> fmpq_mat:
        """A signed permutation, perhaps times Cayley's transform of a skew matrix."""
        order = self.rng.sample(range(n), n)
        Q, A = _filled(n, n, lambda i, j: self.rng.choice((1, -1)) * (order[i] == j)), self.plain(n, n)
        skew = A - A.transpose()
        return Q * (_eye(n, n) - skew) * (_eye(n, n) + skew).inv() if self.reach > 1 and self.rng.random() < 0.5 else Q

    def _projection(self, n: int, *, oblique: bool) -> fmpq_mat:
        U = self.plain(n, rank := self.rng.randint(1, max(1, n - 1)))
        V = self.plain(rank, n) if oblique else U.transpose()
        return U * (V * U).inv() * V if (V * U).det() != 0 else _eye(n, n)

    def number(self, low: fmpq | None, high: fmpq | None, *, whole: bool) -> fmpq:
        """Between the ends, or at one."""
        rng = self.rng
        if whole:
            start = int(low.ceil()) if low is not None else int(high.floor()) - 3 if high is not None else -1
            return fmpq(
                rng.randint(
                    start, min(start + 1 + self.reach, start + 9 if high is None else max(start, int(high.floor())))
                )
            )
        if low is not None and high is not None:
            parts = rng.choice((2, 2, 3, 4, 10, 100)[: 2 * self.reach])
            return low + (high - low) * fmpq(rng.choice((0, 1, 1, parts - 1, parts, rng.randint(0, parts))), parts)
        size = rng.randint(0, self.reach + 1) * (
            rng.choice(SCALES) if self.reach > 1 and rng.random() < 0.5 else fmpq(1)
        )
        return low + size if low is not None else high - size if high is not None else size * rng.choice((1, -1))
