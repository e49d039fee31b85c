"""Multiplying out: a matrix term as a table of blocks, each a linear combination of words.

Only the laws that hold for all matrices of fitting sizes are used. A size that some block matrix cuts is cut in that
way everywhere, so that tables multiply block by block. Any other operation gives a new letter or atom, and the same
one for arguments that multiply out alike. All this holds wherever the algebra's `conditions` do.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, sections 0.2 and 0.7.
Trusted: the rules on matrices of any size rest on this module.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from symbolic.language.build import le, ne
from symbolic.language.signatures import integer_value
from symbolic.language.sizes import Size, dimensions, is_sized, polynomial
from symbolic.language.traversal import canonical, subterms
from symbolic.language.tree import ONE, App, Expr, Num
from verify.kernel.goal import require
from verify.kernel.numerals import rational_value
from verify.kernel.words.letters import SINGLE, Alphabet, Sum, add_to, mapped
from verify.kernel.words.scalars import NIL, UNIT, Scalar, atoms_in, multiplied

Cut = tuple[Size, ...]
MOST_EXPONENT, MOST_ENTRIES_IN_LINE = 16, 32
MOST_EXPANDED_ORDER = 3
_COMMUTE_WITH_TRANSPOSE = ("inv", "pinv", "expm", "matpow")
_BLIND_TO_SIGN = ("norm", "frobenius", "rank", "sigma_min", "spectral_radius")
"""These and `det` take one value at a matrix and at its transpose."""


@dataclass(frozen=True, slots=True)
class Table:
    """`blocks` leaves out those that are zero."""

    rows: Cut
    columns: Cut
    blocks: dict[tuple[int, int], Sum]

    @property
    def key(self) -> Hashable:
        return self.rows, self.columns, frozenset((at, frozenset(p.items())) for at, p in self.blocks.items())

    def times(self, c: Scalar) -> "Table":
        return table(self.rows, self.columns, ((at, mapped(p, lambda d: d * c)) for at, p in self.blocks.items()))

    def __add__(self, other: "Table") -> "Table":
        require((self.rows, self.columns) == (other.rows, other.columns), "the sizes of two summands differ")
        return table(self.rows, self.columns, (*self.blocks.items(), *other.blocks.items()))

    def __sub__(self, other: "Table") -> "Table":
        return self + other.times(-UNIT)

    @property
    def is_number(self) -> bool:
        return self.rows == self.columns == (SINGLE,)

    @property
    def number(self) -> Scalar:
        require(self.is_number, "the matrix is not a number")
        return self.blocks.get((0, 0), {}).get((), NIL)


def table(rows: Cut, columns: Cut, parts: Iterable[tuple[tuple[int, int], Sum]]) -> Table:
    blocks: dict[tuple[int, int], Sum] = {}
    for at, p in parts:
        add_to(blocks.setdefault(at, {}), p.items())
    return Table(rows, columns, {at: p for at, p in blocks.items() if p})


def identity(cut: Cut) -> Table:
    return Table(cut, cut, {(i, i): {(): UNIT} for i in range(len(cut))})


def is_linear(term: Expr) -> bool:
    """Is it a number, a vector or a matrix?"""
    return term.sort.is_number or term.sort.is_matrix or (term.sort.kind == "vector" and not term.sort.sequence)


class Algebra(Alphabet):
    """The block matrices in `context` say how sizes are cut. Each of `symmetric` must be equal to its transpose."""

    def __init__(self, context: Iterable[Expr], symmetric: Iterable[Expr] = ()) -> None:
        super().__init__()
        self.conditions: dict[Expr, None] = {}
        self.sizes: dict[Size, Expr] = {SINGLE: ONE}
        self.squares: dict[int, Table] = {}  # by atom: the matrix whose Frobenius norm it is
        self._cuts: dict[Size, Sequence[Expr]] = {}
        self._tables: dict[Expr, Table] = {}
        self._opaque: dict[Hashable, Table] = {}
        self._symmetric = set(symmetric)
        for node in subterms(*context):
            self._note_cuts(node)
        for term in sorted(self._symmetric, key=lambda term: (term.size, hash(term))):
            self.of(term)

    def _note_cuts(self, node: Expr) -> None:
        if node.op in ("stack", "beside", "column", "rows") and is_sized(node):
            along = [dimensions(part).columns if node.op == "beside" else dimensions(part).rows for part in node.args]
            along = [ONE] * len(along) if node.op == "rows" else along
            whole = sum(along[1:], along[0])
            if (count := integer_value(whole)) is None and len(along) > 1:
                self._cuts.setdefault(polynomial(whole), along)
            elif count is not None and count <= MOST_ENTRIES_IN_LINE:
                self._cuts.update(
                    (polynomial(Num(n)), [ONE] * n) for n in (count, *map(integer_value, along)) if n and n > 1
                )

    def cut(self, size: Expr) -> Cut:
        key = polynomial(size)
        self.sizes.setdefault(key, size)
        self._positive([size])
        return tuple(leaf for part in self._cuts[key] for leaf in self.cut(part)) if key in self._cuts else (key,)

    def _positive(self, sizes: Iterable[Expr]) -> None:
        self.conditions.update(dict.fromkeys(le(1, n) for n in sorted(sizes, key=hash) if n.op != "dim"))

    def of(self, term: Expr) -> Table:
        if term not in self._tables:
            require(is_linear(term), "the term is not a number, a vector or a matrix")
            if term.sort.is_number:
                self._tables[term] = identity((SINGLE,)).times(self._number(term))
            else:
                size = dimensions(term)
                self._positive(size.parts)
                rows, columns = self.cut(size.rows), self.cut(size.columns)
                found = self._matrix(term, rows, columns)
                fits = found and (found.rows, found.columns) == (rows, columns)
                self._tables[term] = found if found and fits else self._letters(term, rows, columns)
        return self._tables[term]

    def multiply(self, a: Table, b: Table) -> Table:
        require(a.columns == b.rows, "the sizes of two factors do not fit")
        lines: list[list[tuple[int, Sum]]] = [[] for _ in b.rows]
        for (j, k), q in b.blocks.items():
            lines[j].append((k, q))
        pairs = (((i, k), p, q) for (i, j), p in a.blocks.items() for k, q in lines[j])
        return table(a.rows, b.columns, ((at, self.product(p, q)) for at, p, q in pairs))

    def transpose(self, a: Table) -> Table:
        blocks = {(j, i): {self.transposed(w): c for w, c in p.items()} for (i, j), p in a.blocks.items()}
        return Table(a.columns, a.rows, blocks)

    def trace_of(self, a: Table) -> Scalar:
        require(a.rows == a.columns, "the matrix is not square")
        diagonal = (self.trace_of_sum(p, a.rows[i]) for (i, j), p in a.blocks.items() if i == j)
        return sum(diagonal, NIL)

    def trace_of_sum(self, p: Sum, size: Size) -> Scalar:
        cycles = add_to({}, ((self.cycle(w) if w else w, c) for w, c in p.items()))
        return sum((c * (self.trace(w) if w else self.of(self.sizes[size]).number) for w, c in cycles.items()), NIL)

    def _divisor(self, term: Expr) -> Scalar:
        require(c := self.of(term).number, "a divisor is identically zero")
        self.conditions[ne(term, 0)] = None
        return c

    def _matrix(self, term: Expr, rows: Cut, columns: Cut) -> Table | None:
        of = self.of
        match term:
            case App("zeros" | "origin"):
                return Table(rows, columns, {})
            case App("eye"):
                return identity(rows)
            case App("add" | "sub" as op, (a, b)):
                return of(a) + of(b) if op == "add" else of(a) - of(b)
            case App("neg", (a,)):
                return of(a).times(-UNIT)
            case App("mul", (a, b)):
                return of(b).times(of(a).number) if a.sort.is_number else of(a).times(of(b).number)
            case App("div", (a, b)):
                return of(a).times(UNIT / self._divisor(b))
            case App("matmul", (a, b)):
                return self.multiply(of(a), of(b))
            case App("transpose", (a,)):
                return self.transpose(of(a))
            case App("sized" | "point" | "coordinates", (a, *_)) if is_sized(a):
                return of(a)
            case App("matpow", (a, t)) if (n := _small(t)) is not None:
                return reduce(self.multiply, [of(a if n >= 0 else App("inv", (a,)))] * abs(n), identity(rows))
            case App("stack" | "column", parts):
                return _stacked(list(map(of, parts)))
            case App("rows", parts):
                return _stacked([self.transpose(of(part)) for part in parts])
            case App("beside", parts):
                return self.transpose(_stacked([self.transpose(of(part)) for part in parts]))
        return None

    def _letters(self, term: Expr, rows: Cut, columns: Cut) -> Table:
        key, symmetric = self._key(term), term in self._symmetric or term.op == "sqrtm"
        if key in self._opaque:
            return self._opaque[key]
        if term.op in _COMMUTE_WITH_TRANSPOSE:
            mirror = self._key(term, self.transpose(self.of(term.args[0])))
            if mirror in self._opaque:
                return self.transpose(self._opaque[mirror])
            symmetric |= mirror == key
        require(rows == columns or not symmetric, "a symmetric matrix is not square")
        letters: dict[tuple[int, int], int] = {}
        for i, height in enumerate(rows):
            for j, width in enumerate(columns):
                mirrored = symmetric and j < i
                letters[i, j] = (
                    self.flip[letters[j, i]]
                    if mirrored
                    else self.letter(term, (i, j), height, width, symmetric and i == j)
                )
        blocks: dict[tuple[int, int], Sum] = {
            (i, j): {(): self.trace((x,))} if rows[i] == columns[j] == SINGLE else {(x,): UNIT}
            for (i, j), x in letters.items()
        }
        return self._opaque.setdefault(key, Table(rows, columns, blocks))

    def _key(self, term: Expr, first: Table | None = None) -> Hashable:
        """What is alike in terms that are surely equal; with `first` in place of the first operand."""
        if not isinstance(term, App):
            return canonical(term)
        keys = [self.of(arg).key if is_linear(arg) and is_sized(arg) else self._key(arg) for arg in term.args]
        return term.op, *([first.key, *keys[1:]] if first else keys)

    def _number(self, term: Expr) -> Scalar:
        if (value := rational_value(term)) is not None:
            return value
        of = self.of
        match term:
            case App("add" | "sub" | "mul" as op, (a, b)):
                c, d = of(a).number, of(b).number
                return c + d if op == "add" else c - d if op == "sub" else c * d
            case App("neg", (a,)):
                return -of(a).number
            case App("div", (a, b)):
                return of(a).number / self._divisor(b)
            case App("pow", (a, t)) if (n := _small(t)) is not None:
                return multiplied([of(a).number if n >= 0 else UNIT / self._divisor(a)] * abs(n))
            case App(op, (a, *others)) if not a.sort.is_number and all(map(is_sized, term.args)):
                if (found := self._measure(term, of(a), others)) is not None:
                    return found
        return self.atom(self._key(term), term)

    def _measure(self, term: Expr, a: Table, others: Sequence[Expr]) -> Scalar | None:
        match term.op:
            case "scalar" | "det" | "eig_min" | "eig_max" if a.is_number:
                return a.number
            case "det" if set(a.rows + a.columns) == {SINGLE} and len(a.rows) == len(a.columns) <= MOST_EXPANDED_ORDER:
                return _determinant(a, list(range(len(a.columns))))
            case "trace":
                return self.trace_of(a)
            case "dot":
                return self.multiply(self.transpose(a), self.of(others[0])).number
            case "height" | "width":
                return sum((self.of(self.sizes[n]).number for n in (a.columns if term.op == "width" else a.rows)), NIL)
            case "entry" if set(a.rows + a.columns) == {SINGLE}:
                i, j = (integer_value(index) or 0 for index in others)
                inside = 1 <= i <= len(a.rows) and 1 <= j <= len(a.columns)
                return a.blocks.get((i - 1, j - 1), {}).get((), NIL) if inside else None
            case op if op in (*_BLIND_TO_SIGN, "det"):
                op = "frobenius" if op == "norm" and (SINGLE,) in (a.rows, a.columns) else op
                alike = [b.times(sign) for b in (a, self.transpose(a)) for sign in (UNIT, -UNIT)[: 1 + (op != "det")]]
                atom = self.atom((op, frozenset(b.key for b in alike)), term)
                if op == "frobenius" and term.args[0].sort.kind != "complex":
                    self.squares[atoms_in(atom)[0]] = a
                return atom
        return None


def _determinant(a: Table, columns: list[int]) -> Scalar:
    """Of the last rows and these columns of a table of numbers, by Laplace's expansion."""
    i = len(a.rows) - len(columns)
    terms = (
        a.blocks.get((i, j), {}).get((), NIL) * _determinant(a, [k for k in columns if k != j]) * (-UNIT) ** place
        for place, j in enumerate(columns)
    )
    return sum(terms, NIL) if columns else UNIT


def _small(exponent: Expr) -> int | None:
    n = rational_value(exponent)
    return int(n.p) if n is not None and n.q == 1 and abs(n) <= MOST_EXPONENT else None


def _stacked(parts: Sequence[Table]) -> Table:
    require(len({part.columns for part in parts}) == 1, "the widths of the blocks differ")
    rows: Cut = ()
    blocks: dict[tuple[int, int], Sum] = {}
    for part in parts:
        blocks |= {(len(rows) + i, j): p for (i, j), p in part.blocks.items()}
        rows += part.rows
    return Table(rows, parts[0].columns, blocks)
