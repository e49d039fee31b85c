"""Reading matrices of any size: their domains, their blocks, and the comparison of their sizes.

A column of `dim` entries is a vector of the claim's space, as a matrix of size 1 × 1 is a number.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from symbolic.language import limits
from symbolic.language.build import DIM, LINE, OO, WHOLE, call, interval, with_size
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.signatures import integer_value
from symbolic.language.sizes import Pair, dimensions, is_declared, is_sized, polynomial, same, sizes_to_agree
from symbolic.language.sorts import INT, REAL, VECTOR, Sort, SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr

_NUMBERS = {"positive_semidefinite": interval(0, OO), "positive_definite": interval(0, OO, "()")}


@dataclass(frozen=True, slots=True)
class SizedSort(Sort):
    """A sort with its sizes: for messages, and for finding the sorts of a run. No term has one."""

    sizes: Pair = field(default=(ONE, ONE))

    @property
    def plain(self) -> Sort:
        return Sort(self.kind, self.shape, self.sequence)

    def __str__(self) -> str:
        return "a sequence" if self.sequence else "a matrix of size {} × {}".format(*map(_spelled, self.sizes))


def _spelled(size: Expr) -> str:
    terms = (
        "*".join(
            [*([str(c)] if c != 1 or not monomial else []), *sorted(repr(x) for x, n in monomial for _ in range(n))]
        )
        for monomial, c in polynomial(size)
    )
    text = " + ".join(sorted(terms, key=lambda term: (term.lstrip("-").isdigit(), term))).replace("+ -", "- ") or "0"
    return f"({text})" if " " in text else text


def sort_of_size(rows: Expr, columns: Expr, kind: str = "real") -> Sort:
    sort = call("zeros", rows, columns).sort
    if kind == "real" and sort.shape and sort.shape[1] == 1 and same(rows, DIM):
        return VECTOR
    shape, entries = sort.shape, "complex" if kind == "complex" else "real"
    return SizedSort(entries, shape, sizes=(rows, columns)) if None in (shape or ()) else Sort(entries, shape)  # type: ignore[arg-type]


def described(term: Expr) -> Sort:
    if not term.sort.is_matrix or not is_sized(term):
        return term.sort
    return sort_of_size(dimensions(term).rows, dimensions(term).columns, term.sort.kind)


def matrix_domain(name: str, sizes: Sequence[Expr]) -> tuple[Sort, Expr]:
    """`vectors(n)` is `matrices(n, 1)`."""
    for size in sizes:
        parts = {part.op for part in subterms(size)}
        if size.sort != INT or not parts <= {"number", "variable", "dim", "add", "sub", "mul", "pow"}:
            raise SortError(
                "a size is made of whole numbers, integer variables and `dim`; declare `n in integers[1, oo)`"
            )
        if not 1 <= (1 if (n := integer_value(size)) is None else n) <= limits.MATRIX_SIDE:
            raise SortError(
                f"a size is at least 1, and at most {limits.MATRIX_SIDE:,}; use a variable for a larger one"
            )
    name, sizes = ("matrices", [*sizes, ONE]) if name == "vectors" else (name, sizes)
    sort = sort_of_size(sizes[0], sizes[-1])
    if sort.shape == (1, 1):
        return REAL, _NUMBERS.get(name, LINE)
    return (VECTOR, WHOLE) if sort == VECTOR else (Sort("real", sort.shape), call(name, *sizes))


def size_in(domains: Sequence[Expr]) -> Pair | None:
    """The size of a member of all these domains."""
    found = [(d.args[0], d.args[-1]) for d in domains if d.op in MATRIX_DOMAINS]
    if any(not same(a, b) for other in found[1:] for a, b in zip(found[0], other, strict=True)):
        raise SortError("this lies in two domains of different sizes; keep one of them")
    return found[0] if found else None


def as_member(term: Expr, size: Pair) -> Expr:
    """A variable, a term of a sequence or a value of a map, as a formula sees it."""
    return as_point(with_size(term, *size))


def as_point(term: Expr) -> Expr:
    if not term.sort.is_matrix or term.ops.isdisjoint(("dim", "coordinates")) or described(term) != VECTOR:
        return term
    return term.args[0] if term.op == "coordinates" else call("point", term)


def as_column(term: Expr) -> Expr:
    return term if term.sort != VECTOR else term.args[0] if term.op == "point" else call("coordinates", term)


def require_fit(term: Expr) -> Expr:
    """Of an operation on matrices, one of which is declared."""
    operands = [dimensions(arg) for arg in term.args if arg.sort.is_matrix] if is_declared(term) else []
    if operands and not all(same(*pair) for pair in sizes_to_agree(term.op, [(a.rows, a.columns) for a in operands])):
        sorts = " and ".join(str(described(arg)) for arg in term.args if arg.sort.is_matrix)
        raise SortError(f"`{term.op}` cannot take {sorts}")
    return term


def has_size(term: Expr, size: Pair) -> bool:
    return is_sized(term) and same(dimensions(term).rows, size[0]) and same(dimensions(term).columns, size[1])


def joined(grid: Sequence[Sequence[Expr]]) -> Expr:
    """The matrix with these rows of blocks. A `0` is a zero block of the size that its neighbours leave."""
    ragged = len(set(map(len, grid))) > 1

    def common(line: Sequence[Expr], axis: int) -> Expr:
        sizes = [(dimensions(b).rows, dimensions(b).columns)[axis] for b in line if b is not ZERO]
        if not sizes and all(len(row) == 1 for row in grid) and axis == 0 and common([r[0] for r in grid], 1) is ONE:
            return ONE
        if not sizes:
            raise SortError(
                "nothing gives the size of this `0` block; write `zeros(m, n)`, or `zeros(1, n)` for one row"
            )
        if not all(same(size, sizes[0]) for size in sizes):
            what = ("row differ in height", "column differ in width")[axis]
            raise SortError(f"the blocks of one {what}: {', '.join(dict.fromkeys(map(_spelled, sizes)))}")
        return sizes[0]

    def block(row: Sequence[Expr], j: int) -> Expr:
        height, width = common(row, 0), common([row[j]] if ragged else [other[j] for other in grid], 1)
        if row[j] is ZERO:
            return call("zeros", height, width)
        return as_column(row[j]) if not row[j].sort.is_number else call("column", row[j])

    lines = [_together("beside", [block(row, j) for j in range(len(row))]) for row in grid]
    common(lines, 1)
    return as_point(_together("stack", lines))


def block_diagonal(parts: Sequence[Expr]) -> Expr:
    if len(parts) == 1:
        v = as_column(parts[0])
        if 1 not in (shape := v.sort.shape or (None, None)):
            raise SortError("`diag` takes numbers, blocks or one column; write `M[i, i]` for a diagonal entry")
        return call("diagonal", v if shape[1] == 1 else call("transpose", v))
    own = [call("column", part) if part.sort.is_number else part for part in parts]
    return joined([[part if i == j else ZERO for j in range(len(own))] for i, part in enumerate(own)])


def _together(op: str, blocks: Sequence[Expr]) -> Expr:
    return call(op, *blocks) if len(blocks) > 1 else blocks[0]


def is_open(term: Expr) -> bool:
    """Is it a vector or a matrix whose size is not a numeral?"""
    return term.sort == VECTOR or (term.sort.is_matrix and None in (term.sort.shape or ()))
