"""Choosing the operation that a sign or a function's name stands for, from the sorts of its operands.

The choice is made once, here. A 1×1 matrix is a number, and `0` serves as a zero vector or matrix.
"""

from collections.abc import Sequence
from itertools import accumulate

from symbolic.language import any_size, limits
from symbolic.language.any_size import as_column, described, is_open, require_fit
from symbolic.language.build import MINUS_OO, OO, ORIGIN, I, call
from symbolic.language.signatures import ORDERINGS, integer_value
from symbolic.language.sizes import dimensions, is_declared, is_sized
from symbolic.language.sorts import BOOL, COMPLEX, INFINITY, INT, SET, VECTOR, Sort, SortError
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var

SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "^"}
RELATION_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
LOEWNER_SIGNS = {"⪯": "psd", "≺": "pd", "⪰": "psd", "≻": "pd"}

_MATRIX_FUNCTIONS = ("transpose", "det", "trace", "inv", "norm", "spectral_radius", "eig_min", "eig_max", "psd", "pd")
_AT_SIZE_ONE = {"frobenius": "abs", "sigma_min": "abs", "sqrtm": "sqrt", "expm": "exp"}
_ON_MATRICES = (*_AT_SIZE_ONE, "transpose", "rank", "pinv", "kron", "hurwitz", "hinf", "lyap", "dlyap")


class Mismatch(SortError):
    """Operands do not fit together. Each of `wanted` is an operand, with a sort that would have served in its place."""

    def __init__(self, message: str, wanted: Sequence[tuple[Expr, Sort]]) -> None:
        super().__init__(message)
        self.wanted = wanted


def number(value: Expr) -> Expr:
    """An operand of arithmetic, where infinity has no value."""
    return call("as_number", value) if value.sort == INFINITY else value


def settled(value: Expr) -> Expr:
    """A result as the rest of the formula sees it: a 1×1 matrix is a number."""
    if not value.sort.is_matrix or value.sort.shape is None:
        return value
    if max(size or 0 for size in value.sort.shape) > limits.MATRIX_SIDE:
        raise SortError(f"a matrix may have at most {limits.MATRIX_SIDE:,} rows and columns")
    if value.sort.shape != (1, 1):
        return any_size.as_point(value)
    return settled(value.args[0]) if value.op in ("column", "rows") else call("scalar", value)


def as_matrix(value: Expr) -> Expr:
    return (
        value.args[0] if value.op == "scalar" else call("column", value) if value.sort.is_number else as_column(value)
    )


def fitted(value: Expr, other: Expr) -> Expr:
    """`value`, where it is added to `other` or set equal to it."""
    if value is ZERO and other.sort == VECTOR:
        return ORIGIN
    if value.sort == VECTOR and other.sort.is_matrix:
        return as_column(value)
    if value.op == "zeros" and value.args[0] is value.args[1] and other.sort.shape and other.sort.shape[1] == 1:
        return call("zeros", value.args[0], 1)
    if not value.sort.is_number or not other.sort.is_matrix or other.sort.shape is None:
        return value
    if is_declared(other) and is_sized(other):
        return call("zeros", dimensions(other).rows, dimensions(other).columns) if value is ZERO else value
    if value is ZERO:
        rows, columns = other.sort.shape
        return call("zeros", rows or call("height", other), columns or call("width", other))
    return as_matrix(value) if set(other.sort.shape) <= {1, None} else value


def as_sort(value: Expr, sort: Sort) -> Expr:
    """`value`, where one of this sort is needed."""
    value = ORIGIN if value is ZERO and sort == VECTOR else number(value)
    if sort.is_matrix and sort.shape:
        value = fitted(value, Var("", sort)) if None not in sort.shape else as_matrix(value)
    if not value.sort.within(sort):
        advice = "; use a term of `run`, `xstar` or `x in vectors`" * (sort == VECTOR)
        wanted = "a vector of any dimension" if sort == VECTOR else sort
        raise Mismatch(f"{wanted} is needed here, not {value.sort}{advice}", [(value, sort)])
    return value


def as_set(value: Expr) -> Expr:
    return value if value.sort == SET else call("singleton", as_sort(value, VECTOR))


def negative(value: Expr) -> Expr:
    if value.sort == INFINITY:
        return MINUS_OO if value is OO else OO
    return Num(-value.value) if isinstance(value, Num) else call("neg", value)


def binary(op: str, a: Expr, b: Expr) -> Expr:
    """Arithmetic or a relation. Only a quotient of two numerals is computed, since that is how a fraction is typed."""
    if op in ORDERINGS and COMPLEX in (a.sort, b.sort):
        raise SortError("complex numbers have no order; compare `abs`, `re` or `im` of them")
    if op not in RELATION_SIGNS or not all(x.sort.is_real or x.sort == INFINITY for x in (a, b)):
        a, b = number(a), number(b)
    if op == "div" and isinstance(a, Num) and isinstance(b, Num) and b is not ZERO:
        return Num(a.value / b.value)
    chosen, operands = op, (a, b)
    if op in ("add", "sub") and SET in (a.sort, b.sort):
        operands = as_set(a), as_set(b)
    elif op == "mul" and a.sort.is_matrix and b is I:
        raise SortError("`I` is the imaginary unit; write `eye(n)` for the identity, or `I*M` for an imaginary matrix")
    elif op in ("add", "sub", "eq", "ne"):
        operands = fitted(a, b), fitted(b, a)
    elif op == "mul" and a.sort.is_matrix and b.sort.is_matrix:
        chosen = "matmul"
    elif op == "mul" and b.sort == VECTOR and a.op == "transpose" and a.args[0].op == "coordinates":
        chosen, operands = "dot", (a.args[0].args[0], b)
    elif op == "mul" and VECTOR in (a.sort, b.sort) and (a.sort.is_matrix or b.sort.is_matrix):
        chosen, operands = "matmul", (as_column(a), as_column(b))
    elif op == "pow" and a.sort.is_matrix:
        chosen = "matpow"
    elif op == "pow" and COMPLEX in (a.sort, b.sort) and b.sort != INT:
        chosen = "cpow"
    try:
        return settled(require_fit(App(chosen, operands)))
    except SortError:
        left, right = (described(x) if is_declared(a) or is_declared(b) else x.sort for x in (a, b))
        message = f"`{(SIGNS | RELATION_SIGNS)[op]}` cannot take {left} and {right}{_advice(op, a.sort, b.sort)}"
        wanted = [(a, described(b)), (b, described(a))] if op in ("add", "sub", "eq", "ne") else []
        if chosen == "matmul" and is_declared(a) and is_sized(a):
            wanted = [(b, any_size.sort_of_size(dimensions(a).columns, ONE))]
        raise Mismatch(message, wanted) from None


def loewner(sign: str, a: Expr, b: Expr) -> Expr:
    """`a ⪯ b` is `psd(b - a)`."""
    low, high = map(number, (a, b) if sign in "⪯≺" else (b, a))
    gap = high if low is ZERO else negative(low) if high is ZERO else binary("sub", high, low)
    return function(LOEWNER_SIGNS[sign], [gap])


def _advice(op: str, a: Sort, b: Sort) -> str:
    if BOOL in (a, b):
        return "; join statements with `and`, `or`, `implies` or `iff`"
    if SET in (a, b):
        return "; a set goes after `in`, and an operator's value is a set unless its class is single-valued"
    if op in ORDERINGS:
        return "; write `psd(B - A)` or `A ⪯ B` to order matrices, or compare norms"
    if op in ("mul", "pow") and a == VECTOR:
        return "; write `dot(u, v)` or `norm(u)^2`"
    if op == "div" and b.is_matrix:
        return "; write `inv(M)`"
    if op in ("add", "sub") and a.is_number != b.is_number and VECTOR not in (a, b):
        return "; write `c*eye(n)` for a multiple of the identity"
    return ""


def function(name: str, args: Sequence[Expr]) -> Expr:
    """A call of one of `ARITIES`."""
    args = [number(arg) for arg in args]
    first = args[0]
    if name == "dot":
        return _dot(*args)
    if name == "diag":
        return _diagonal(args)
    if name in _MATRIX_FUNCTIONS and first.sort.is_number:
        return _of_number(name, first)
    if name in ("sqrt", "log") and first.sort == COMPLEX:
        name = f"c{name}"
    if name == "zeros" and len(args) == 1:
        args = [first, first]
    if name in _AT_SIZE_ONE and first.sort.is_number and (name != "sqrtm" or first.sort.is_real):
        return call(_AT_SIZE_ONE[name], first)
    if name in _ON_MATRICES:
        args = _system(args) if name == "hinf" else list(map(as_matrix, args))
    return settled(require_fit(call(name, *args)))


def _system(args: Sequence[Expr]) -> list[Expr]:
    """With `0` for D."""
    A, B, C, D = map(as_matrix, args)
    return [A, B, C, call("zeros", dimensions(C).rows, dimensions(B).columns) if args[3] is ZERO else D]


def _dot(u: Expr, v: Expr) -> Expr:
    if u.sort.is_real and v.sort.is_real:
        return call("mul", u, v)
    try:
        return require_fit(call("dot", fitted(u, v), fitted(v, u)))
    except SortError:
        message = f"`dot` takes two real vectors of one size, not {described(u)} and {described(v)}"
        raise Mismatch(message, [(u, described(v)), (v, described(u))]) from None


def _of_number(name: str, a: Expr) -> Expr:
    """A matrix function of a 1×1 matrix."""
    if name in ("norm", "spectral_radius"):
        return call("abs", a)
    if name == "inv":
        return binary("div", ONE, a)
    if name not in ("transpose", "det", "trace") and not a.sort.is_real:
        raise SortError(f"`{name}` cannot take {a.sort}")
    return call("ge" if name == "psd" else "gt", a, ZERO) if name in ("psd", "pd") else a


def indexed(array: Expr, indices: Sequence[Expr]) -> Expr:
    indices = [number(index) for index in indices]
    if not all(index.sort.is_real for index in indices):
        raise SortError("an index must be an integer")
    if array.sort.sequence:
        if len(indices) != 1:
            raise SortError("a sequence takes one index; write `x[k][i]` for an entry of a term")
        return call("at", array, *indices)
    matrix = as_matrix(array)
    if matrix.sort.shape is None:
        raise SortError(f"{array.sort} has no entries")
    if len(indices) == 1 and matrix.sort.shape[1] != 1 and matrix.sort.shape[0] == 1:
        indices = [ONE, *indices]
    elif len(indices) == 1 and matrix.sort.shape[1] == 1:
        indices = [*indices, ONE]
    if len(indices) != 2:
        raise SortError(f"an entry of {array.sort} takes two indices, as in `M[1, 2]`")
    if array.sort.is_number and any(integer_value(index) not in (1, None) for index in indices):
        raise Mismatch(f"{array.sort} has no such entry", [])
    return call("entry", matrix, *indices)


def blocks(grid: Sequence[Sequence[Expr]]) -> Expr:
    """The matrix with these rows of numbers or blocks. A `0` is a zero block of the size that its neighbours leave."""
    grid = [[number(block) for block in row] for row in grid]
    if all(block.sort.is_number for row in grid for block in row):
        if len(set(map(len, grid))) > 1:
            raise SortError("the rows of this matrix differ in length")
        return _written(grid)
    if any(is_open(block) for row in grid for block in row):
        return any_size.joined(grid)
    ragged = len(set(map(len, grid))) > 1
    is_column = all(len(row) == 1 and _shape(row[0])[1] == 1 for row in grid)
    heights = [_common_size([ONE] if is_column and row[0] is ZERO else row, 0) for row in grid]
    entries: list[list[Expr]] = []
    for row, height in zip(grid, heights, strict=True):
        columns = [[ONE if b is ZERO else b] if ragged else [other[j] for other in grid] for j, b in enumerate(row)]
        widths = [_common_size(column, 1) for column in columns]
        _check_entries(sum(heights), sum(widths))
        entries += [
            [_entry(block, i, j) for block, width in zip(row, widths, strict=True) for j in range(width)]
            for i in range(height)
        ]
    return blocks(entries)


def _written(entries: Sequence[Sequence[Expr]]) -> Expr:
    if len(entries[0]) == 1:
        return settled(call("column", *(row[0] for row in entries)))
    return settled(call("rows", *(call("column", *row) for row in entries)))


def _shape(block: Expr) -> tuple[int, int]:
    rows, columns = as_matrix(block).sort.shape or (None, None)
    if rows is None or columns is None:
        raise SortError(f"an entry or block must be a number or a matrix of a fixed size, not {block.sort}")
    return rows, columns


def _common_size(line: Sequence[Expr], axis: int) -> int:
    sizes = {_shape(block)[axis] for block in line if block is not ZERO}
    if len(sizes) > 1:
        raise SortError(f"the blocks of one {('row differ in height', 'column differ in width')[axis]}")
    if not sizes:
        raise SortError("nothing gives the size of this `0` block; write `zeros(m, n)`, or `zeros(1, n)` for one row")
    return sizes.pop()


def _check_entries(rows: int, columns: int) -> None:
    if rows * columns > limits.WRITTEN_ENTRIES:
        raise SortError(f"a `diag` or block matrix may have at most {limits.WRITTEN_ENTRIES:,} entries")


def _entry(block: Expr, i: int, j: int) -> Expr:
    """Entry (i, j), counted from 0. Every entry of a block is used, so none of its undefined points is lost."""
    if block.sort.is_number:
        return block
    if block.op in ("column", "rows"):
        return _entry(block.args[i], j, 0)
    if block.op in ("eye", "zeros"):
        return ONE if block.op == "eye" and i == j else ZERO
    return call("entry", block, i + 1, j + 1)


def _diagonal(parts: Sequence[Expr]) -> Expr:
    if any(map(is_open, parts)):
        return any_size.block_diagonal(parts)
    if len(parts) == 1 and max(shape := _shape(parts[0])) > 1:
        if min(shape) > 1:
            raise SortError("`diag` takes numbers, blocks or one column; write `M[i, i]` for a diagonal entry")
        parts = [_entry(parts[0], i, j) for i in range(shape[0]) for j in range(shape[1])]
    shapes = [_shape(part) for part in parts]
    lefts = [0, *accumulate(width for _, width in shapes)]
    _check_entries(sum(height for height, _ in shapes), lefts[-1])
    return _written(
        [
            [_entry(part, i, j - left) if 0 <= j - left < width else ZERO for j in range(lefts[-1])]
            for part, (height, width), left in zip(parts, shapes, lefts, strict=False)
            for i in range(height)
        ]
    )
