"""The entries of a matrix of fixed size, as terms.

Each identity here is a definition, so it holds at every point. That fixes the total functions outside their domains:
the entries of M/c are those of M over c, inv(M) is the adjugate over the determinant, and a series or a limit of
matrices is taken entry by entry. A matrix that no definition opens, such as M^t, has the entries `entry(M^t, i, j)`.

Reference: Horn and Johnson, Matrix Analysis, sections 0.3.1 (Laplace), 0.8.2 (adjugate) and 1.2 (minors).
Trusted: the rules on matrices rest on this module.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import combinations
from operator import add, mul, neg, sub, truediv
from typing import cast

from flint import fmpq

from symbolic.language.build import all_of, call, eq, lt, negate, total
from symbolic.language.matrices import entries, entrywise, shape, transpose
from symbolic.language.matrix_functions import MatrixFunctions
from symbolic.language.numbers import Numbers
from symbolic.language.signatures import ABOUT_BINDERS, integer_value
from symbolic.language.traversal import body_at, rebuild
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num
from symbolic.language.truth import EITHER, CannotTell, Truth
from symbolic.language.values import Value
from verify.kernel.goal import require
from verify.kernel.numerals import rational_value

Grid = tuple[tuple[Expr, ...], ...]
MAX_ENTRIES = 1024
MAX_EXPONENT = 64
MAX_SOLVED_ORDER, MAX_TESTED_ORDER = 3, 6
MAX_MINORS = 1 << 14


def is_fixed(expr: Expr) -> bool:
    """Is it a matrix whose size is known, and small enough to write out?"""
    rows, columns = expr.sort.shape or (None, None)
    return expr.sort.is_matrix and rows is not None and columns is not None and rows * columns <= MAX_ENTRIES


def literal(rows: Sequence[Sequence[Expr]]) -> Expr:
    if len(rows[0]) == 1:
        return call("column", *(row[0] for row in rows))
    return call("rows", *(call("column", *row) for row in rows))


def grid(M: Expr) -> Grid:
    require(is_fixed(M), "the size of the matrix is not fixed")
    return _read(expanded(M))


@lru_cache(maxsize=1 << 14)
def expanded(expr: Expr) -> Expr:
    """An equal expression, in which each matrix that a definition opens is written out. Runs are left as they are."""
    if not expr.children or expr.op == "run":
        return expr
    if expr.op in ABOUT_BINDERS:
        binder = expanded(expr.args[0])
        if binder.op in ("column", "rows"):
            return all_of(*(call("finite", part) for part in entries(_read(binder))))
        return call(expr.op, binder)
    node = rebuild(expr, [expanded(child) for child in expr.children])
    matrices = [child for child in node.children if child.sort.is_matrix]
    if not all(map(is_fixed, matrices)):
        return node
    if is_fixed(node):
        opened = _open(node)
        return literal(opened) if opened else node
    return _measure(node) if matrices else node


def _read(M: Expr) -> Grid:
    if M.op == "column":
        return tuple((x,) for x in M.args)
    if M.op == "rows":
        return tuple(transpose(_read(row))[0] for row in M.args)
    rows, columns = cast(tuple[int, int], M.sort.shape)
    return tuple(tuple(call("entry", M, i + 1, j + 1) for j in range(columns)) for i in range(rows))


def _open(M: Expr) -> Grid | None:
    rows, columns = cast(tuple[int, int], M.sort.shape)
    match M:
        case App("eye" | "zeros" as op):
            return tuple(tuple(ONE if op == "eye" and i == j else ZERO for j in range(columns)) for i in range(rows))
        case App("add" | "sub" | "neg" as op, parts):
            return entrywise(neg if op == "neg" else add if op == "add" else sub, *map(_read, parts))
        case App("conj", (A,)):
            return entrywise(lambda x: x if x.sort.is_real else call("conj", x), _read(A))
        case App("mul", (c, A)) if c.sort.is_number:
            return entrywise(lambda x: c * x, _read(A))
        case App("mul" | "div" as op, (A, c)):
            return entrywise(lambda x: x * c if op == "mul" else x / c, _read(A))
        case App("transpose", (A,)):
            return transpose(_read(A))
        case App("matmul", (A, B)):
            return matrix_product(_read(A), _read(B))
        case App("inv", (A,)):
            return _inverse(_read(A))
        case App("matpow", (A, t)) if (n := rational_value(t)) is not None and n.q == 1 and abs(n) <= MAX_EXPONENT:
            return _power(_read(A) if n >= 0 else _inverse(_read(A)), abs(int(n.p)))
        case App("sized", (A, _, _)) if A.sort.shape == M.sort.shape:
            return _read(A)
        case App("ones"):
            return ((ONE,),) * rows
        case App("stack" | "beside" | "diagonal" | "kron" as op, parts):
            return cast(Grid, _Terms().function(op)(*map(_read, parts)))
        case App("lyap" | "dlyap" as op, parts) if rows <= MAX_SOLVED_ORDER:
            return cast(Grid, _Terms().function(op)(*map(_read, parts)))
        case Bind("vector", _, (domain,)):
            return tuple((expanded(body_at(M, i)),) for i in _indices(domain, rows))
        case Bind("matrix", _, (down, across)):
            js = _indices(across, columns)
            return tuple(tuple(expanded(body_at(M, i, j)) for j in js) for i in _indices(down, rows))
        case Bind("sum" | "limit" | "diff" as op, variables, args, body):
            return entrywise(lambda x: Bind(op, variables, args, x), _read(body))
    return None


def _measure(node: Expr) -> Expr:
    """A number or a statement, from matrices of fixed size."""
    match node:
        case App("entry", (M, row, column)):
            A, i, j = _read(M), integer_value(row), integer_value(column)
            if i is not None and j is not None and 1 <= i <= len(A) and 1 <= j <= len(A[0]):
                return A[i - 1][j - 1]
        case App("scalar", (M,)):
            return _read(M)[0][0]
        case App("height" | "width" as op, (M,)):
            return Num(shape(_read(M))[op == "width"])
        case App("trace", (M,)):
            return total(row[i] for i, row in enumerate(_read(M)))
        case App("det", (M,)):
            return determinant(_read(M))
        case App("dot", (u, v)):
            return matrix_product(transpose(_read(u)), _read(v))[0][0]
        case App("hurwitz", (M,)) if M.sort.kind == "real" and len(_read(M)) <= MAX_TESTED_ORDER:
            return all_of(*(lt(0, minor) for minor in MatrixFunctions(_Terms()).hurwitz_minors(_read(M))))
        case App("rank", (M,)) if M.sort.kind == "real" and min(shape(_read(M))) <= MAX_TESTED_ORDER:
            return total(call("sign", call("abs", c)) for c in characteristic(gram(_read(M)))[1:])
        case App("sigma_min", (M,)) if M.sort.kind == "real":
            G = gram(_read(M))
            return call("sqrt", call("eig_min", literal(G)) if len(G) > 1 else G[0][0])
        case App("norm" | "frobenius" as op, (M,)) if op == "frobenius" or 1 in shape(_read(M)):
            parts = [x for x in entries(_read(M)) if x is not ZERO] or [ZERO]
            squares = ((x if x.sort.is_real else call("abs", x)) ** 2 for x in parts)
            return call("abs", parts[0]) if len(parts) == 1 else call("sqrt", total(squares))
        case App("eq" | "ne" as op, (A, B)):
            same = equality(_read(A), _read(B))
            return same if op == "eq" else negate(same)
    return node


class _Terms(Numbers):
    """Terms as a number system, in which the definitions of `MatrixFunctions` write themselves out."""

    def __init__(self) -> None:
        arithmetic: dict[str, Callable[..., Value]] = {"add": add, "sub": sub, "mul": mul, "div": truediv, "neg": neg}
        super().__init__(arithmetic | {"det": determinant, "inv": _inverse})

    def number(self, value: fmpq) -> Expr:
        return Num(value)

    def compare(self, op: str, a: Expr, b: Expr) -> Truth:
        return EITHER

    def integer(self, a: Expr) -> int:
        raise CannotTell("a term is not evaluated")


def gram(A: Grid) -> Grid:
    """The smaller of AᵀA and AAᵀ, which have the same non-zero eigenvalues."""
    rows = A if len(A) < len(A[0]) else transpose(A)
    G = matrix_product(rows, transpose(rows))
    return tuple(tuple(G[min(i, j)][max(i, j)] for j in range(len(G))) for i in range(len(G)))


def equality(A: Grid, B: Grid) -> Expr:
    pairs = {frozenset(pair): pair for pair in zip(entries(A), entries(B), strict=True)}
    return all_of(*(eq(a, b) for a, b in pairs.values() if a is not b))


def _indices(interval: Expr, count: int) -> range:
    first = cast(int, integer_value(interval.args[0])) + (interval.op[0] == "(")
    return range(first, first + count)


def matrix_product(A: Grid, B: Grid) -> Grid:
    return tuple(tuple(total(map(mul, row, column)) for column in transpose(B)) for row in A)


def _power(A: Grid, n: int) -> Grid:
    if n <= 1:
        return A if n else grid(call("eye", len(A)))
    return matrix_product(half := _power(A, n // 2), matrix_product(half, A) if n % 2 else half)


def _inverse(A: Grid) -> Grid:
    def cofactor(i: int, j: int) -> Expr:
        minor = determinant(tuple((*row[:j], *row[j + 1 :]) for row in (*A[:i], *A[i + 1 :])))
        return -minor if (i + j) % 2 else minor

    whole = determinant(A)
    return tuple(tuple(cofactor(j, i) / whole for j in range(len(A))) for i in range(len(A)))


def determinant(A: Grid) -> Expr:
    """By Laplace's expansion along the first row, with each minor built once."""

    @cache
    def minor(columns: tuple[int, ...]) -> Expr:
        require(minor.cache_info().currsize < MAX_MINORS, "the determinant is too large to write out")
        result: Expr = ZERO if columns else ONE
        for position, j in enumerate(columns):
            if (x := A[-len(columns)][j]) is not ZERO:
                part = x * minor((*columns[:position], *columns[position + 1 :]))
                result = result - part if position % 2 else result + part
        return result

    return minor(tuple(range(len(A))))


def principal_minors(A: Grid, size: int) -> list[Expr]:
    """The leading one comes first."""
    require(1 << len(A) <= MAX_ENTRIES, "the matrix has too many minors to write out")
    return [determinant(tuple(tuple(A[i][j] for j in S) for i in S)) for S in combinations(range(len(A)), size)]


def characteristic(A: Grid) -> tuple[Expr, ...]:
    """The coefficients of det(z − A), from that of the highest power, which is 1."""
    sums = (total(principal_minors(A, k)) for k in range(len(A) + 1))
    return tuple(-c if k % 2 else c for k, c in enumerate(sums))


def shifted(c: Expr, A: Grid) -> Grid:
    """c·1 − A."""
    return tuple(tuple(c - x if i == j else -x for j, x in enumerate(row)) for i, row in enumerate(A))
