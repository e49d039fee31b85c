"""Every operation of the tree, with the sorts that it takes and gives.

Trusted: the kernel relies on a node of sort INT having an integer value, and so on for each sort.

Applications
    e pi I oo -oo true false origin     constants; `origin` is the zero of the sort VECTOR
    as_number(oo)                       infinity where a number is needed; it has no value, and prints as its operand
    add sub neg mul div                 numbers, matrices and vectors; `mul` has a number on at least one side
    pow sqrt log                        real functions (`pow` also takes a complex base with an integer exponent)
    cpow csqrt clog                     their principal branches. The type checker chooses once, so putting in a
                                        real value never changes the function
    column(a, …) rows(column, …)        `[a, b]`, and a matrix by its rows, each written as a column
    scalar(M)                           the entry of a 1×1 matrix
    matmul matpow entry(M, i, j) eye(n) zeros(r, c) height(M) width(M), and the named matrix functions
    lt le gt ge eq ne not and or implies iff psd pd is_integer
    value(f, x) grad(f, x) member(f, class)
    at(sequence, index) table(default, index, value, …), and the parts of a run (see `runs`)
    finite(B) rises(B) falls(B)         about a binder B: it has a finite value; the limit B is oo; it is -oo
    spline paraboloid interpolant       explicit functions, with their parts above, below, sample (see `explicit`)
Domains
    [] [) (] () with two ends · set(…) · whole (all of the variable's sort) · minimisers(f) · a function class (m, L)
Binders, with their `args`
    sum product sup inf argmax argmin forall exists vector (domain) · matrix (domain, domain) · diff (point) ·
    root (k) · limit (domain, point) · sequence () · run (see `runs`) ·
    near (domain, point): the body holds at all points of the domain close enough to `point`, other than `point`
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.sorts import (
    BOOL,
    COMPLEX,
    DOMAIN,
    FUNCTION,
    INFINITY,
    INT,
    REAL,
    STRUCTURE,
    VECTOR,
    Shape,
    Sort,
    SortError,
    widest,
)

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

INTERVALS = ("[]", "[)", "(]", "()")
ORDERINGS = ("lt", "le", "gt", "ge")
RELATIONS = (*ORDERINGS, "eq", "ne")
FUNCTION_CLASSES = ("quadratic", "smooth_convex", "smooth_strongly_convex")
REAL_FUNCTIONS = ("sqrt", "log", "atan", "asin", "acos", "atanh", "asinh", "acosh", "erf", "lambertw")
MEROMORPHIC_FUNCTIONS = ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")
ABOUT_BINDERS = ("finite", "rises", "falls")

_FIXED: dict[str, tuple[tuple[Sort, ...], Sort]] = {
    **dict.fromkeys(("e", "pi"), ((), REAL)),
    **dict.fromkeys(("oo", "-oo"), ((), INFINITY)),
    **dict.fromkeys(("true", "false"), ((), BOOL)),
    **dict.fromkeys(REAL_FUNCTIONS, ((REAL,), REAL)),
    **dict.fromkeys(("floor", "ceil", "sign", "factorial"), ((REAL,), INT)),
    **dict.fromkeys(("re", "im"), ((COMPLEX,), REAL)),
    **dict.fromkeys(("csqrt", "clog"), ((COMPLEX,), COMPLEX)),
    **dict.fromkeys(("implies", "iff"), ((BOOL, BOOL), BOOL)),
    **dict.fromkeys(FUNCTION_CLASSES, ((REAL, REAL), DOMAIN)),
    "I": ((), COMPLEX),
    "as_number": ((INFINITY,), REAL),
    "origin": ((), VECTOR),
    "cpow": ((COMPLEX, COMPLEX), COMPLEX),
    "binomial": ((REAL, REAL), INT),
    "not": ((BOOL,), BOOL),
    "is_integer": ((REAL,), BOOL),
    "whole": ((), DOMAIN),
    "minimisers": ((FUNCTION,), DOMAIN),
    "member": ((FUNCTION, DOMAIN), BOOL),
    "value": ((FUNCTION, VECTOR), REAL),
    "grad": ((FUNCTION, VECTOR), VECTOR),
    **dict.fromkeys(("above", "below"), ((REAL, REAL), STRUCTURE)),
}


def application_sort(op: str, args: Sequence[Expr]) -> Sort:
    sorts = [arg.sort for arg in args]
    if op in _FIXED:
        wanted, result = _FIXED[op]
        if len(sorts) == len(wanted) and all(map(Sort.within, sorts, wanted)):
            return result
    elif sort := _number_sort(op, args, sorts) or _array_sort(op, args, sorts) or _other_sort(op, args, sorts):
        return sort
    raise SortError(f"`{op}` cannot take {' and '.join(map(str, sorts)) or 'no arguments'}")


def _number_sort(op: str, args: Sequence[Expr], sorts: list[Sort]) -> Sort | None:
    if not sorts or not all(sort.is_number for sort in sorts):
        return None
    match op, len(sorts):
        case ("add" | "sub" | "mul", 2) | ("neg" | "conj", 1):
            return widest(*sorts)
        case "div", 2:
            return widest(REAL, *sorts)
        case "pow", 2 if sorts[1] == INT or COMPLEX not in sorts:
            natural = sorts[1] == INT and (exponent := args[1].rational) is not None and exponent >= 0
            return sorts[0] if natural else widest(REAL, sorts[0])
        case _, 1 if op in MEROMORPHIC_FUNCTIONS:
            return widest(REAL, *sorts)
        case "abs", 1:
            return INT if sorts[0] == INT else REAL
        case "min" | "max", _ if COMPLEX not in sorts:
            return widest(*sorts)
        case "eq" | "ne", 2:
            return BOOL
        case "set", _:
            return DOMAIN
        case "column", n:
            return _matrix((n, 1), *sorts)
        case ("eye", 1) | ("zeros", 2) if COMPLEX not in sorts:
            return _matrix((_size(args[0]), _size(args[-1])), REAL)
    return None


def _array_sort(op: str, args: Sequence[Expr], sorts: list[Sort]) -> Sort | None:
    match op, sorts:
        case "mul", [a, b] if a.is_number:
            return _scaled(b, a)
        case "mul" | "div", [a, b] if b.is_number:
            return _scaled(a, b)
    if sorts and all(sort == VECTOR for sort in sorts):
        results = {("add", 2): VECTOR, ("sub", 2): VECTOR, ("neg", 1): VECTOR, ("norm", 1): REAL, ("dot", 2): REAL}
        return (results | {("eq", 2): BOOL, ("ne", 2): BOOL}).get((op, len(sorts)))
    if not sorts or not sorts[0].is_matrix or sorts[0].shape is None:
        return None
    first, (rows, columns) = sorts[0], sorts[0].shape
    square, real = _agree(rows, columns), all(sort.kind != "complex" for sort in sorts)
    shapes = [sort.shape for sort in sorts if sort.is_matrix and sort.shape]
    alike = len(shapes) == len(sorts) and all(_agree(rows, r) and _agree(columns, c) for r, c in shapes)
    match op, len(sorts):
        case "add" | "sub", 2 if alike:
            return _matrix((rows, columns), *sorts)  # one operand alone gives the size, in case the two differ
        case "eq" | "ne", 2 if alike:
            return BOOL
        case "rows", n if alike and rows is not None and all(shape == (rows, 1) for shape in shapes):
            return _matrix((n, rows), *sorts)
        case "matmul", 2 if len(shapes) == 2 and _agree(columns, shapes[1][0]):
            return _matrix((rows, shapes[1][1]), *sorts)
        case "matpow", 2 if square and sorts[1].is_real:
            return first
        case "neg" | "conj", 1:
            return first
        case "inv", 1 if square:
            return first
        case "transpose", 1:
            return _matrix((columns, rows), first)
        case "entry", 3 if sorts[1].is_real and sorts[2].is_real:
            return widest(first)
        case "scalar", 1 if (rows, columns) == (1, 1):
            return widest(first)
        case "det" | "trace", 1 if square:
            return widest(first)
        case "dot", 2 if alike and real and all(c == 1 for _, c in shapes):
            return REAL
        case "norm", 1:
            return REAL
        case "spectral_radius", 1 if square:
            return REAL
        case "eig_min" | "eig_max", 1 if square and real:
            return REAL
        case "psd" | "pd", 1 if square and real:
            return BOOL
        case "height" | "width", 1:
            return INT
    return None


def _other_sort(op: str, args: Sequence[Expr], sorts: list[Sort]) -> Sort | None:
    match op, args:
        case _, [a, b] if op in (*RELATIONS, *INTERVALS) and _is_extended_real(a) and _is_extended_real(b):
            return BOOL if op in RELATIONS else DOMAIN
        case "and" | "or", [_, _, *_] if all(sort == BOOL for sort in sorts):
            return BOOL
        case "finite", [binder] if binder.op in (
            "sum",
            "product",
            "sup",
            "inf",
            "argmax",
            "argmin",
            "limit",
            "diff",
            "root",
        ):
            return BOOL
        case "rises" | "falls", [binder] if binder.op == "limit" and binder.sort == REAL:
            return BOOL
        case "at", [sequence, index] if sequence.sort.sequence and index.sort.is_real:
            return sequence.sort.element
        case "table", [default, *pairs] if len(pairs) % 2 == 0 and all(map(_is_integer_numeral, pairs[::2])):
            sort = widest(REAL, *sorts) if all(sort.is_number for sort in sorts) else default.sort
            if not sort.sequence and all(value.sort.within(sort) for value in pairs[1::2]):
                return sort.sequences
        case "spline", [s, c, a, *knots] if all(knot.op in ("above", "below") for knot in knots):
            return FUNCTION if s.sort.is_real and c.sort.is_real and a.sort.is_real else None
        case "paraboloid", [s, c, diagonal] if s.op == diagonal.op == "column" and s.sort == diagonal.sort:
            return FUNCTION if s.sort.kind == "real" and c.sort.is_real else None
        case "sample", [x, g, v] if v.sort.is_real:
            columns = x.op == g.op == "column" and x.sort == g.sort and x.sort.kind == "real"
            return STRUCTURE if columns or (x.sort.is_real and g.sort.is_real) else None
        case "interpolant", [first, *_] if all(sample.op == "sample" for sample in args):
            return FUNCTION if all(sample.args[0].sort.shape == first.args[0].sort.shape for sample in args) else None
        case "start", [index, _] if _is_integer_numeral(index):
            return STRUCTURE
        case "step", [offset, value] if _is_integer_numeral(offset) and value.op == "sequence":
            return STRUCTURE
        case "lines", _ if all(line.op in ("start", "step") for line in args):
            return STRUCTURE
        case "system", _ if all(lines.op == "lines" for lines in args):
            return STRUCTURE
        case "component", [run, index] if run.op == "run" and _is_integer_numeral(index):
            variables: tuple[Var, ...] = getattr(run, "variables", ())
            return next((x.sort for i, x in enumerate(variables) if index.rational == i), None)
    return None


def binder_sort(op: str, variables: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort:
    sort, real = body.sort, all(x.sort.is_real for x in variables)
    ranges = len(args) >= len(variables) and all(map(ranges_over, variables, args))
    counted = ranges and all(x.sort == INT for x in variables) and all(arg.op in INTERVALS for arg in args)
    summand = widest(REAL, sort) if sort.is_number else sort
    match op, len(variables), len(args):
        case _ if len(set(variables)) < len(variables):
            pass
        case "forall" | "exists", 1, 1 if ranges and sort == BOOL:
            return BOOL
        case "sum", 1, 1 if counted and (sort.is_number or sort.is_matrix or sort == VECTOR):
            return summand
        case "product", 1, 1 if counted and sort.is_number:
            return summand
        case "sup" | "inf", 1, 1 if ranges and sort.is_real and variables[0].sort.is_number:
            return REAL
        case "argmax" | "argmin", 1, 1 if ranges and sort.is_real and real:
            return variables[0].sort
        case "limit" | "near", 1, 2 if ranges and real and args[0].op in INTERVALS and _is_extended_real(args[1]):
            if (sort == BOOL) if op == "near" else (sort.is_number or sort.is_matrix):
                return summand
        case "diff", 1, 1 if variables[0].sort == REAL and args[0].sort.is_real and sort.is_number:
            return summand
        case "root", 1, 1 if variables[0].sort == REAL and _is_integer_numeral(args[0]) and sort.is_real:
            return REAL
        case ("vector", 1, 1) | ("matrix", 2, 2) if counted and sort.is_number:
            return _matrix((_count(args[0]), _count(args[1]) if op == "matrix" else 1), sort)
        case "sequence", 1, 0 if variables[0].sort == INT and not sort.sequence:
            return sort.sequences
        case "run", n, m if body.op == "system" and n == m == len(body.args):
            if all(map(_defines, variables, args, body.args)):
                return STRUCTURE
    raise SortError(f"`{op}` cannot take {sort} over this domain")


def ranges_over(x: Var, domain: Expr) -> bool:
    """Can a variable of this sort range over this domain?"""
    if domain.op in INTERVALS:
        return x.sort.is_real
    if domain.op == "set":
        return all(value.sort.within(x.sort) for value in domain.args)
    if domain.op == "whole":
        return not x.sort.is_real and x.sort not in (FUNCTION, DOMAIN, STRUCTURE, INFINITY)
    return x.sort == (VECTOR if domain.op == "minimisers" else FUNCTION) and domain.sort == DOMAIN


def _defines(x: Var, rest: Expr, lines: Expr) -> bool:
    return (
        x.sort.sequence
        and rest.sort.within(x.sort)
        and all(line.args[1].sort.within(x.sort if line.op == "step" else x.sort.element) for line in lines.args)
    )


def _scaled(array: Sort, factor: Sort) -> Sort | None:
    if array.is_matrix and array.shape:
        return _matrix(array.shape, array, factor)
    return VECTOR if array == VECTOR and factor.is_real else None


def _matrix(shape: Shape, *entries: Sort) -> Sort:
    return Sort(widest(REAL, *entries).kind, shape)


def _agree(a: int | None, b: int | None) -> bool:
    return a is None or b is None or a == b


def _is_extended_real(expr: Expr) -> bool:
    return expr.sort.is_real or expr.op in ("oo", "-oo")


def _is_integer_numeral(expr: Expr) -> bool:
    return expr.rational is not None and expr.sort == INT


def integer_value(expr: Expr) -> int | None:
    """The value of a short sum or product of integer numerals, as in a size or an index."""
    if expr.rational is not None:
        return int(expr.rational.p) if expr.sort == INT else None
    if expr.op not in ("add", "sub", "mul", "neg") or expr.size > 64:
        return None
    a, b = integer_value(expr.args[0]), integer_value(expr.args[-1])
    if a is None or b is None:
        return None
    return {"add": a + b, "sub": a - b, "mul": a * b, "neg": -a}[expr.op]


def _size(expr: Expr) -> int | None:
    size = integer_value(expr)
    return size if size is not None and size >= 1 else None


def _count(interval: Expr) -> int | None:
    low, high = map(integer_value, interval.args)
    if low is None or high is None:
        return None
    count = high - low + 1 - interval.op.count("(") - interval.op.count(")")
    return count if count >= 1 else None
