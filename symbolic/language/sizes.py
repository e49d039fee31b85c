"""The size of a matrix term, as expressions in integer variables.

A matrix variable whose sort leaves its size open is read as `sized(A, n, m)`, which is A cut or padded with zeros to
n × m. So the size of a term can be read off its tree, with no hypothesis, and two sizes are the same if they are one
polynomial. The size that is read off is the true one wherever each of the sizes that it is built from is at least 1.

Trusted: the reader refuses sizes that differ, and the kernel's algebra of matrices rests on these sizes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from symbolic.language.sorts import INT, SortError
from symbolic.language.tree import ONE, App, Bind, Expr, Num

Size = frozenset[tuple[frozenset[tuple[Expr, int]], int]]
"""A polynomial: each monomial, as its atoms with their exponents, with its coefficient."""
MOST_TERMS = 256

Pair = tuple[Expr, Expr]
DIM = App("dim")

_FUNCTIONS = ("inv", "matpow", "sqrtm", "expm", "lyap", "dlyap")
_KEEP_THE_SIZE = (*_FUNCTIONS, "add", "sub", "neg", "conj", "mul", "div", "provided")
_ON_SQUARES = (*_FUNCTIONS, "det", "trace", "spectral_radius", "eig_min", "eig_max", "psd", "pd", "hurwitz")
_ON_EQUALS = ("add", "sub", "eq", "ne", "dot", "lyap", "dlyap")
_DECLARED = ("sized", "ones", "coordinates", "stack", "beside", "kron", "lyap", "dlyap")


class Unsized(SortError):
    """The tree does not say what size a term has."""


@dataclass(frozen=True, slots=True)
class Dimensions:
    """`parts` are the sizes that must be at least 1."""

    rows: Expr
    columns: Expr
    parts: frozenset[Expr] = frozenset()

    def fit(self, other: "Dimensions") -> bool:
        return same(self.rows, other.rows) and same(self.columns, other.columns)


@lru_cache(maxsize=1 << 12)
def polynomial(size: Expr) -> Size:
    terms: Counter[frozenset[tuple[Expr, int]]] = Counter()
    match size:
        case Num(value) if size.sort == INT:
            terms[frozenset()] = int(value.p)
        case App("add" | "sub" | "neg" as op, (*first, last)):
            terms.update(dict(polynomial(first[0])) if first else {})
            terms.update({m: c if op == "add" else -c for m, c in polynomial(last)})
        case App("mul", (a, b)):
            for m, c in polynomial(a):
                for n, d in polynomial(b):
                    terms[frozenset((Counter(dict(m)) + Counter(dict(n))).items())] += c * d
        case App("pow", (a, Num(n))) if size.sort == INT and 1 <= n <= 8:
            return polynomial(a if n == 1 else App("mul", (a, a ** (n - 1))))
        case _:
            terms[frozenset(((size, 1),))] = 1
    if len(terms) > MOST_TERMS:
        raise SortError(f"a size may have at most {MOST_TERMS} terms")
    return frozenset((m, c) for m, c in terms.items() if c)


def same(a: Expr, b: Expr) -> bool:
    return a is b or polynomial(a) == polynomial(b)


def is_declared(term: Expr) -> bool:
    """Are its sizes compared when it is read? Those of `eye`, `zeros` and `matrix` alone are compared by value."""
    return not term.ops.isdisjoint(_DECLARED)


def is_sized(term: Expr) -> bool:
    try:
        dimensions(term)
    except SortError:
        return False
    return True


@lru_cache(maxsize=1 << 14)
def dimensions(term: Expr) -> Dimensions:
    """A number is 1 × 1, and a vector of the claim's space is a column. Raises `SortError` if operands do not fit."""
    if term.sort.is_number:
        return Dimensions(ONE, ONE)
    if term.op == "coordinates" or (term.sort.kind == "vector" and not term.sort.sequence):
        return Dimensions(DIM, ONE)
    rows, columns = term.sort.shape or (None, None)
    if rows and columns and term.sort.is_matrix:
        return Dimensions(Num(rows), Num(columns))
    if term.sort.is_matrix:
        match term:
            case App("sized" | "zeros", (*_, n, m)):
                return _given(n, m)
            case App("eye" | "ones" as op, (n,)):
                return _given(n, n if op == "eye" else ONE)
            case Bind("vector" | "matrix", _, (down, *across)):
                return _given(_count(down), _count(across[0]) if across else ONE)
            case Bind("sum" | "limit" | "diff" | "integral" | "expectation", variables, _, body):
                inside = dimensions(body)
                if all(size.free.isdisjoint(variables) for size in inside.parts):
                    return inside
            case App(op, args):
                operands = [dimensions(arg) for arg in args if arg.sort.is_matrix]
                if operands:
                    return Dimensions(*_result(op, operands), frozenset().union(*(a.parts for a in operands)))
    raise Unsized("the size of this matrix is not known")


def _given(n: Expr, m: Expr) -> Dimensions:
    if n.sort != INT or m.sort != INT:
        raise Unsized("a size is made of whole numbers, integer variables and `dim`")
    return Dimensions(n, m, frozenset((n, m)))


def _count(interval: Expr) -> Expr:
    low, high = interval.args
    if low.sort != INT or high.sort != INT:
        raise Unsized("the size of this matrix is not known")
    extra = 1 - interval.op.count("(") - interval.op.count(")")
    return high + (extra - low)


def sizes_to_agree(op: str, shapes: Sequence[Pair]) -> list[Pair]:
    """The sizes that an operation needs to be equal, from the rows and columns of those operands that are matrices."""
    (rows, columns), *others = shapes
    if op == "matmul":
        return [(columns, others[0][0])]
    if op == "point":
        return [(rows, DIM)]
    if op == "hinf":
        b, c, d = others
        return [(rows, columns), (rows, b[0]), (rows, c[1]), (c[0], d[0]), (b[1], d[1])]
    pairs = [(rows, columns)] if op in _ON_SQUARES else []
    for other in others:
        pairs += [(rows, other[0])] if op in (*_ON_EQUALS, "beside") else []
        pairs += [(columns, other[1])] if op in (*_ON_EQUALS, "stack") else []
    return pairs


def _result(op: str, operands: list[Dimensions]) -> Pair:
    for a, b in sizes_to_agree(op, [(each.rows, each.columns) for each in operands]):
        if not same(a, b):
            raise SortError("the sizes of the operands do not fit")
    first, last = operands[0], operands[-1]
    match op:
        case "matmul":
            return first.rows, last.columns
        case "transpose" | "pinv":
            return first.columns, first.rows
        case "diagonal":
            return first.rows, first.rows
        case "kron":
            return first.rows * last.rows, first.columns * last.columns
        case "stack":
            return sum((each.rows for each in operands[1:]), first.rows), first.columns
        case "beside":
            return first.rows, sum((each.columns for each in operands[1:]), first.columns)
    if op not in _KEEP_THE_SIZE:
        raise Unsized("the size of this matrix is not known")
    return first.rows, first.columns
