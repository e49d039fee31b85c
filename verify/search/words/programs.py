"""Semidefinite programs whose coefficients are rational functions of parameters.

The program is solved exactly at a few values of the parameters. That shows which unknowns are needed, and on which
face of the cone the solutions lie. The equations are then solved on that face for all values at once, and an unknown
that they leave free is given a simple function that serves at each sample. The caller proves the signs.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cache
from itertools import combinations_with_replacement, product
from math import prod
from random import Random

from flint import fmpq, fmpq_mat

from verify.kernel.rules.vectors import is_semidefinite
from verify.kernel.words.letters import add_to, mapped
from verify.kernel.words.scalars import NIL, UNIT, Fraction, Scalar, atoms_in, generator, parts, scalar
from verify.search.core.attempt import Attempt
from verify.search.words.spans import Span, Vector, complexity

Sample = dict[int, fmpq]
"""A value for each atom that is a parameter."""
Unknown = tuple[int, int, int]
"""Entry (i, j), with i <= j, of a block; or (-1, i, i), which may have any sign."""
Solution = dict[Unknown, Scalar]
Support = list[list[int]]
"""The rows of each block that need not be zero."""

SAMPLES, CHECKS, MOST_TRIALS, MOST_ROWS = 3, 16, 24, 80
_VALUES = [
    fmpq(*q) for q in ((2,), (3,), (5,), (7,), (1, 2), (1, 3), (2, 3), (3, 2), (1, 5), (4, 5), (3, 4), (5, 2), (1, 7))
]


def at_sample(c: Scalar, sample: Mapping[int, fmpq]) -> fmpq:
    if not isinstance(c, Fraction):
        return c
    top, bottom = (sum((a * prod(sample[x] for x in m) for m, a in p.items()), NIL) for p in parts(c))
    return top / bottom


def samples_where(positive: Sequence[Scalar], nonzero: Iterable[Scalar], atoms: Sequence[int]) -> list[Sample]:
    """Simple values, different for each atom if that can be had. Positive ones come first."""
    rng, found, nonzero = Random(0), list[Sample](), list(nonzero)
    for trial in range(3000 if atoms else 1):
        pool = _VALUES if trial < 1000 else [*_VALUES, *(q * f for q in _VALUES for f in (-1, 10, fmpq(1, 10)))]
        values = rng.sample(pool, len(atoms)) if len(atoms) < 8 else rng.choices(pool, k=len(atoms))
        sample = dict(zip(atoms, values, strict=True))
        is_new = trial > 300 or len(found) >= SAMPLES or all(sample[x] != other[x] for other in found for x in atoms)
        with suppress(ZeroDivisionError):
            inside = is_new and all(at_sample(c, sample) > 0 for c in positive)
            if inside and all(at_sample(c, sample) for c in nonzero) and sample not in found:
                found.append(sample)
        if len(found) == CHECKS or (trial > 600 and len(found) >= SAMPLES):
            break
    return found


class Program:
    """The sum of each unknown times its column is the `target`, and each block of unknowns is semidefinite.

    With no target, one of the diagonal entries must be positive.
    """

    def __init__(self, at: Attempt, target: Vector | None) -> None:
        self.at, self.target = at, target
        self.orders: list[int] = []
        self.columns: dict[Unknown, Vector] = {}
        self.costs: dict[tuple[int, int], int] = {}
        self._count = 0

    def free(self, column: Vector) -> Unknown:
        self._count += 1
        self.columns[unknown := (-1, self._count, self._count)] = column
        return unknown

    def block(self, order: int, columns: Mapping[tuple[int, int], Vector], costs: Sequence[int] = ()) -> None:
        """The rows that cost most are the first to be left out."""
        self.costs.update(((len(self.orders), i), cost) for i, cost in enumerate(costs))
        self.columns.update(((len(self.orders), i, j), column) for (i, j), column in columns.items())
        self.orders.append(order)

    @property
    def coefficients(self) -> list[Scalar]:
        vectors = (self.target or {}, *self.columns.values())
        return list(dict.fromkeys(c for vector in vectors for c in vector.values() if isinstance(c, Fraction)))

    def solve(self, positive: Sequence[Scalar], *, sparse: bool = True) -> Solution | None:
        """`positive` is what is known of the parameters. A value at which a solution fails joins the samples."""
        coefficients = self.coefficients
        if coefficients and self.target and (constant := self._by_monomials().solve((), sparse=sparse)):
            return constant
        needed = {x for c in coefficients for x in atoms_in(c)}
        while linked := {x for c in positive if needed.intersection(atoms_in(c)) for x in atoms_in(c)} - needed:
            needed |= linked
        bounds = [c for c in positive if needed.intersection(atoms_in(c))]
        checks = samples_where(bounds, (scalar(parts(c)[1]) for c in coefficients), sorted(needed))
        samples, start, everything = (
            checks[:SAMPLES],
            (self.columns, self.target),
            [list(range(n)) for n in self.orders],
        )
        for sample in samples[:2] if coefficients and self.target else ():
            if (vertex := self._vertex(sample)) and self._if_semidefinite(vertex, everything, checks):
                return vertex
        for _ in range(SAMPLES):
            self.columns, self.target = dict(start[0]), start[1]
            if (solution := self._solve(samples, coefficients, [*dict.fromkeys(bounds)], sparse=sparse)) is None:
                break
            failures = (
                sample for sample in checks[SAMPLES:] if self._if_semidefinite(solution, everything, [sample]) is None
            )
            if (failure := next(failures, None)) is None:
                return solution
            samples = [failure, *samples]
        return None

    def _by_monomials(self) -> "Program":
        """For a solution that is the same at all values of the parameters."""

        def split(vector: Vector) -> Vector:
            cells = ((key, *parts(c)) for key, c in vector.items())
            return {(key, frozenset(bottom.items()), m): a for key, top, bottom in cells for m, a in top.items()}

        program = copy(self)
        program.target, program.columns = split(self.target or {}), {u: split(v) for u, v in self.columns.items()}
        return program

    def _vertex(self, sample: Sample) -> Solution | None:
        """A solution in which each square is of one row, or of the sum or the difference of two."""
        from verify.search.words.vertices import support

        self.at.check_time()
        rays: list[Solution] = []
        for u in self._unknowns(self._pruned([list(range(n)) for n in self.orders])):
            b, i, j = u
            corners = {} if b < 0 or i == j else {(b, i, i): UNIT, (b, j, j): UNIT}
            rays += [{**corners, u: sign} for sign in ((UNIT,) if b >= 0 and i == j else (UNIT, -UNIT))]
        value = cache(lambda c: float(at_sample(c, sample)))

        def floats(terms: Iterable[tuple[Vector, Scalar]]) -> dict[Hashable, float]:
            total: defaultdict[Hashable, float] = defaultdict(float)
            for vector, factor in terms:
                for key, c in vector.items():
                    total[key] += value(c) * value(factor)
            return total

        columns = [floats((self.columns[u], c) for u, c in ray.items()) for ray in rays]
        costs = [len(ray) + sum(self.costs.get(u[:2], 0) for u in ray) / 7 + n / 1e4 for n, ray in enumerate(rays)]
        span, solution = Span[int](), Solution()
        for n in support(floats([(self.target or {}, UNIT)]), columns, costs, self.at.search.seconds_left) or ():
            span.add(n, add_to({}, ((key, a * c) for u, c in rays[n].items() for key, a in self.columns[u].items())))
        for n, weight in (span.combination(self.target or {}) or {}).items():
            add_to(solution, rays[n].items(), weight)
        return solution or None

    def _solve(
        self, samples: Sequence[Sample], coefficients: Sequence[Scalar], bounds: Sequence[Scalar], *, sparse: bool
    ) -> Solution | None:
        support = self._pruned([list(range(n)) for n in self.orders])
        if samples and self.target is not None and self._is_determined(support):
            return self._if_semidefinite(self._symbolic(support)[0], support, samples)
        if not samples or (points := self._points(support, samples)) is None:
            return None
        support = self._support(points)
        if self.target is None:
            first = next(b for b, rows in enumerate(support) if rows)
            self.target = {}
            self._impose({(first, support[first][0], support[first][0]): UNIT}, UNIT)
        if self._is_determined(support):
            return self._symbolic(support)[0]
        whole = support
        if sparse:
            support = self._sparser(support, samples)
        if not coefficients:
            return next((Solution(point) for point in self._points(support, samples) or ()), None)
        atoms = sorted({x for c in coefficients for x in atoms_in(c)})
        is_small = len(atoms) <= 3 and sum(map(len, whole)) * (1 + len(atoms)) <= MOST_ROWS
        if is_small and (solution := self._quadratic(whole, [UNIT, *map(generator, atoms)], bounds)):
            return solution
        return self._lifted(support, samples, _guesses(coefficients))

    def _quadratic(self, support: Support, linear: Sequence[Scalar], bounds: Sequence[Scalar]) -> Solution | None:
        """Each block is a sum of squares of rows that are linear in the parameters, and of bounds times others."""
        program, parts_of = Program(self.at, self.target), dict[Unknown, tuple[Unknown, Scalar]]()
        for u, power in product(
            [u for u in self.columns if u[0] < 0], dict.fromkeys(p * q for p in linear for q in linear)
        ):
            parts_of[program.free(mapped(self.columns[u], lambda c: c * power))] = u, power  # noqa: B023
        for (b, kept), bound in product(enumerate(support), (UNIT, *bounds)):
            rows, columns = list(product(kept, linear if bound is UNIT else [UNIT])), {}
            for (r, (i, p)), (s, (j, q)) in combinations_with_replacement(enumerate(rows), 2):
                factor = bound * p * q * fmpq(1 + (i == j and r != s))
                parts_of[len(program.orders), r, s] = (b, i, j), factor
                columns[r, s] = mapped(self.columns[b, i, j], lambda c: c * factor)  # noqa: B023
            program.block(len(rows), columns, [self.costs[b, i] + (p is not UNIT) for i, p in rows])
        found = program._by_monomials().solve(()) or {}
        return add_to({}, ((parts_of[u][0], parts_of[u][1] * c) for u, c in found.items())) or None

    def _if_semidefinite(
        self, solution: Solution | None, support: Support, samples: Sequence[Sample]
    ) -> Solution | None:
        with suppress(ZeroDivisionError):
            used = [
                [i for i in rows if any(u[0] == b and i in u[1:] for u in solution or ())]
                for b, rows in enumerate(support)
            ]
            for (b, rows), sample in product(enumerate(used), samples):
                entries = [[(solution or {}).get((b, min(i, j), max(i, j)), NIL) for j in rows] for i in rows]
                if rows and not is_semidefinite(fmpq_mat([[at_sample(c, sample) for c in row] for row in entries])):
                    return None
        return solution

    def _unknowns(self, support: Support) -> list[Unknown]:
        free = [u for u in self.columns if u[0] < 0]
        return free + [(b, i, j) for b, rows in enumerate(support) for j in rows for i in rows if i <= j]

    def _pruned(self, support: Support) -> Support:
        """Diagonal entries that add up to zero with one sign vanish, and so do their rows."""
        while True:
            rows: dict[Hashable, list[tuple[Unknown, Scalar]]] = {}
            for u in self._unknowns(support):
                for key, c in self.columns[u].items():
                    rows.setdefault(key, []).append((u, c))
            zero = {
                u[:2]
                for key, row in rows.items()
                if key not in (self.target or ()) and all(b >= 0 and i == j for (b, i, j), _ in row)
                if len(row) == 1 or {isinstance(c, fmpq) and 1 + (c > 0) for _, c in row} in ({1}, {2})
                for u, _ in row
            }
            if not zero:
                return support
            support = [[i for i in kept if (b, i) not in zero] for b, kept in enumerate(support)]

    def _points(self, support: Support, samples: Sequence[Sample]) -> list[dict[Unknown, fmpq]] | None:
        points = []
        for sample in samples:
            if (point := self.point(support, sample)) is None:
                return None
            points.append(point)
        return points

    def point(self, support: Support, sample: Sample) -> dict[Unknown, fmpq] | None:
        """In the relative interior of the solutions."""
        from verify.search.polynomial.conic.semidefinite import Cone

        self.at.check_time()
        unknowns = self._unknowns(support)
        if not all(any(key in self.columns[u] for u in unknowns) for key in self.target or ()):
            return None
        cone = Cone()
        places = {u: cone.free() for u in unknowns if u[0] < 0}
        scale = cone.nonnegative() if self.target is not None else None
        for b, rows in sorted(enumerate(support), key=lambda pair: len(pair[1])):
            block = cone.block(len(rows))
            places |= {(b, rows[i], rows[j]): block[i][j] for j in range(len(rows)) for i in range(j + 1)}
        equations: dict[Hashable, dict[int, fmpq]] = {}
        vectors = [(places[u], self.columns[u], 1) for u in unknowns]
        for place, vector, sign in vectors + ([(scale, self.target or {}, -1)] if scale is not None else []):
            for key, c in vector.items():
                if value := at_sample(c, sample):
                    equations.setdefault(key, {})[place] = sign * value
        cone.equations += equations.values()
        wanted = [scale] if scale is not None else [places[u] for u in unknowns if u[0] >= 0 and u[1] == u[2]]
        if not (found := cone.interior_point(wanted, self.at)) or not any(found[place] for place in wanted):
            return None
        return {u: found[place] / (UNIT if scale is None else found[scale]) for u, place in places.items()}

    def _support(self, points: Sequence[Mapping[Unknown, fmpq]]) -> Support:
        return [[i for i in range(n) if any(p.get((b, i, i)) for p in points)] for b, n in enumerate(self.orders)]

    def _sparser(self, support: Support, samples: Sequence[Sample]) -> Support:
        """The costliest rows are left out together if they can be, then whole blocks, and then single rows."""
        rows = sorted(((b, i) for b, kept in enumerate(support) for i in kept), key=self.costs.__getitem__)[::-1]
        levels = [
            {row for row in rows if self.costs[row] >= cost}
            for cost in dict.fromkeys(map(self.costs.__getitem__, rows))
        ]
        blocks = [{row for row in rows if row[0] == b} for b in reversed(range(len(support)))]
        trials, needed = 0, list[set[tuple[int, int]]]()
        for group in (*levels, *(blocks if len(rows) > MOST_TRIALS else ()), *({row} for row in rows)):
            dropped = {(b, i) for b, i in group if i in support[b]}
            if dropped and trials < MOST_TRIALS and not any(dropped >= other for other in needed):
                trials += 1
                smaller = [[i for i in kept if (b, i) not in dropped] for b, kept in enumerate(support)]
                if (points := self._points(self._pruned(smaller), samples)) is None:
                    needed.append(dropped)
                elif self._is_determined(support := self._support(points)):
                    break
        return support

    def _is_determined(self, support: Support) -> bool:
        return len(self._unknowns(support)) < 80 and not self._symbolic(support)[1]

    def _symbolic(self, support: Support) -> tuple[Solution | None, list[Unknown]]:
        """The solution in which the free entries of blocks are zero, and those entries."""
        span: Span[Unknown] = Span()
        free = [u for u in self._unknowns(support) if not span.add(u, self.columns[u]) and u[0] >= 0]
        self.at.check_time()
        return span.combination(self.target or {}), free

    def _impose(self, row: Mapping[Unknown, Scalar], value: Scalar) -> Hashable:
        key = object()
        self.columns |= {u: {**self.columns[u], key: c} for u, c in row.items()}
        self.target = add_to(dict(self.target or {}), [(key, value)])
        return key

    def _lifted(self, support: Support, samples: Sequence[Sample], guesses: Sequence[Scalar]) -> Solution | None:
        for _ in range(MOST_TRIALS):
            solution, free = self._symbolic(support)
            if solution is None or not free:
                return solution
            if (points := self._points(support, samples)) is None:
                return None
            self._impose_kernels(support, samples, points, guesses)
            if len(self._symbolic(support)[1]) == len(free) and not self._fix(
                free[-1], support, samples, points, guesses
            ):
                return None
        return None

    def _impose_kernels(
        self,
        support: Support,
        samples: Sequence[Sample],
        points: Sequence[Mapping[Unknown, fmpq]],
        guesses: Sequence[Scalar],
    ) -> None:
        for b, rows in enumerate(support):
            forms = [
                fmpq_mat([[p[b, min(i, j), max(i, j)] for j in rows] for i in rows]).rref() for p in points if rows
            ]
            pivots = [[next(j for j, x in enumerate(row) if x) for row in R.tolist()[:rank]] for R, rank in forms]
            for j in range(len(rows)) if rows and pivots.count(pivots[0]) == len(pivots) else ():
                if j not in pivots[0]:
                    found = [_recognised([R[r, j] for R, _ in forms], samples, guesses) for r in range(len(pivots[0]))]
                    if None not in found:
                        vector = {rows[j]: -UNIT} | {rows[k]: c for k, c in zip(pivots[0], found, strict=True) if c}
                        for i in rows:
                            self._impose({(b, min(i, k), max(i, k)): c for k, c in vector.items()}, NIL)

    def _fix(
        self,
        unknown: Unknown,
        support: Support,
        samples: Sequence[Sample],
        points: Sequence[Mapping[Unknown, fmpq]],
        guesses: Sequence[Scalar],
    ) -> bool:
        """Give an unknown the simplest function that leaves the program feasible at each sample."""
        values = [point[unknown] for point in points]

        def distance(c: Scalar) -> float:
            return sum(float(abs(at_sample(c, s) - v) / (abs(v) + 1)) for s, v in zip(samples, values, strict=True))

        finite = [g for g in guesses[:40] if all(at_sample(scalar(parts(g)[1]), s) for s in samples)]
        near = sorted((g * fmpq(n, 2) for g in finite for n in (2, -2, 4, -4, 1, -1)), key=distance)
        exact = _recognised(values, samples, guesses)
        for value in dict.fromkeys([*([] if exact is None else [exact]), NIL, *near[:5]]):
            before = dict(self.columns), self.target
            self._impose({unknown: UNIT}, value)
            if self._points(support, samples) is not None:
                return True
            self.columns, self.target = before
        return False


def _guesses(coefficients: Sequence[Scalar]) -> list[Scalar]:
    """Simple functions of the parameters: the coefficients, their parts, and quotients and products of two."""
    atoms = dict.fromkeys(scalar({(x,): UNIT}) for c in coefficients for x in atoms_in(c))
    pieces = (piece for c in coefficients for piece in (c, *map(scalar, parts(c))) if isinstance(piece, Fraction))
    simple = [UNIT, *sorted(dict.fromkeys((*atoms, *(c / c.top[max(c.top)] for c in pieces))), key=complexity)[:10]]
    return sorted(dict.fromkeys(c for a, b in product(simple, simple) for c in (a / b, a * b)), key=complexity)


def _recognised(values: Sequence[fmpq], samples: Sequence[Sample], guesses: Iterable[Scalar]) -> Scalar | None:
    """A multiple of a guess that takes these values."""

    def ratios(guess: Scalar) -> Iterator[fmpq]:
        return (value / at_sample(guess, sample) for value, sample in zip(values, samples, strict=True))

    for guess in guesses:
        with suppress(ZeroDivisionError):
            if len(found := set(ratios(guess))) == 1:
                return guess * found.pop()
    return None


def squares(solution: Mapping[Unknown, Scalar], b: int, order: int) -> list[tuple[Scalar, dict[int, Scalar]]]:
    """A block as a sum of weighted squares of combinations of its rows. Row 0 is the last pivot, if it can be."""
    Q = {i: add_to({}, ((j, solution.get((b, min(i, j), max(i, j)), NIL)) for j in range(order))) for i in range(order)}
    found = []
    while pivots := [i for i, row in Q.items() if i in row]:
        scaled = {i: {j: c / Q[i][i] for j, c in Q[i].items()} for i in pivots}
        k = min(pivots, key=lambda i: (sum(complexity(scalar(parts(c)[1])) - 2 for c in scaled[i].values()), -i))
        found.append((Q[k][k], scaled[k]))
        for i, c in list(Q[k].items()):
            add_to(Q[i], scaled[k].items(), -c)
    return found
