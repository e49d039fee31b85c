"""Derivatives of matrices, and of the numbers that are computed from them, in a real variable.

    (AB)′ = A′B + AB′        inv(A)′ = −inv(A)·A′·inv(A)        det(A)′ = det(A)·trace(inv(A)·A′)

The last two hold where det(A) != 0, which is an open set.

Reference: Magnus and Neudecker, Matrix Differential Calculus, chapter 8, sections 2 to 4.
Trusted: the rules of calculus rely on this module.
"""

from collections.abc import Callable
from functools import reduce
from operator import mul

from symbolic.language.build import TRUE, call, ne
from symbolic.language.signatures import integer_value
from symbolic.language.sizes import dimensions, is_declared
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import App, Expr, Var
from verify.kernel.goal import Rejected, require

MOST_EXPONENT = 16
_LINEAR = (
    "add",
    "sub",
    "neg",
    "transpose",
    "trace",
    "scalar",
    "point",
    "coordinates",
    "stack",
    "beside",
    "column",
    "rows",
)
_BILINEAR = ("mul", "matmul", "dot", "kron")


def is_of_matrices(f: Expr) -> bool:
    """Is it a matrix, or a number that is computed from declared ones at once?"""
    if f.sort.is_matrix or f.sort == VECTOR:
        return f.sort.kind != "complex"
    own = f.args[0] if _is_square_of_norm(f) else f
    declared = is_declared(f) or any(x.sort.shape for x in f.free)
    return f.sort.is_real and declared and any(arg.sort.is_matrix or arg.sort == VECTOR for arg in own.args)


def _is_square_of_norm(f: Expr) -> bool:
    return f.op == "pow" and f.args[0].op in ("norm", "frobenius") and f.args[1].rational == 2


def smooth_form(f: Expr) -> Expr:
    """With a power as a product, and the square of a Euclidean norm as a trace."""
    if f.op == "matpow" and (n := integer_value(f.args[1])) and abs(n) <= MOST_EXPONENT:
        return reduce(mul, [f.args[0] if n > 0 else call("inv", f.args[0])] * abs(n))
    if _is_square_of_norm(f) or f.op in ("norm", "frobenius"):
        size = f.args[0] if f.op == "pow" else f
        M = call("coordinates", size.args[0]) if size.args[0].sort == VECTOR else size.args[0]
        require(size.op == "frobenius" or 1 in (M.sort.shape or ()), "the operator norm has no known derivative")
        require(M.sort.kind == "real", "calculus is on real matrices")
        square = call("trace", call("transpose", M) * M)
        return square if f.op == "pow" else call("sqrt", square)
    return f


def slope(f: Expr, x: Var, derivative: Callable[[Expr, Var], Expr]) -> Expr:
    """From the derivatives of its operands, for an f that is its own `smooth_form`."""
    if x not in f.free:
        size = dimensions(f)
        return call("origin") if f.sort == VECTOR else call("zeros", size.rows, size.columns)
    match f:
        case App(op, parts) if op in _LINEAR:
            return App(op, tuple(derivative(part, x) for part in parts))
        case App(op, (a, b)) if op in _BILINEAR:
            first, second = App(op, (derivative(a, x), b)), App(op, (a, derivative(b, x)))
            return first if x not in b.free else second if x not in a.free else first + second
        case App("div", (a, c)):
            return derivative(a, x) / c - derivative(c, x) / c**2 * a
        case App("inv", (A,)):
            return -(f * derivative(A, x) * f)
        case App("det", (A,)):
            return f * call("trace", call("inv", A) * derivative(A, x))
    raise Rejected(f"`{f.op}` has no known derivative here")


def condition(f: Expr) -> Expr:
    """Where f is differentiable, given that its operands are."""
    require(f.op in (*_LINEAR, *_BILINEAR, "div", "inv", "det"), f"`{f.op}` has no known derivative here")
    return ne(f.args[1], 0) if f.op == "div" else ne(call("det", f.args[0]), 0) if f.op in ("inv", "det") else TRUE
