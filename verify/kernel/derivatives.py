"""Derivatives of real terms, and conditions under which they are valid.

`differentiable(f, x)` describes an open set of x on which f has the derivative `derivative(f, x)`. On any set where
`continuous(f, x)` is true, f is continuous relative to that set. A subterm without x is a constant, whatever it is.
Each function raises `Rejected` on an operation that it does not know.

Reference: Rudin, Principles of Mathematical Analysis, chapters 4, 5 and 8.
Trusted: the rules of calculus rely on this module.
"""

from functools import lru_cache

from symbolic.language.build import MINUS_OO, OO, TRUE, E, all_of, any_of, call, le, lt, ne, throughout
from symbolic.language.operations import OPERATIONS
from symbolic.language.operations.row import OPERANDS
from symbolic.language.parse import formula_at
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel import directions
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value

_ARITHMETIC = ("variable", "add", "sub", "neg", "mul", "div", "pow", "min", "max")


@lru_cache(maxsize=1 << 14)
def derivative(f: Expr, x: Var) -> Expr:
    if x not in f.free and f.sort.is_number:
        return ZERO
    if directions.is_of_matrices(f):
        require(x.sort == REAL, "calculus is on real functions of a real variable")
        plain = directions.smooth_form(f) if x in f.free else f
        return directions.slope(f, x, derivative) if plain is f else derivative(plain, x)
    _require_known(f, x)
    if isinstance(f, Bind):
        if f.op == "diff":
            return derivative(slope_at(f)[0], x)
        return Bind("sum", f.variables, f.args, derivative(f.body, x))
    if f is x:
        return ONE
    if f.op not in _ARITHMETIC and OPERATIONS[f.op].slope == "0":
        return ZERO
    if f.op in ("min", "max"):
        return derivative(_by_absolute_value(f), x)
    u, v = f.args[0], f.args[-1]
    du, dv = derivative(u, x), derivative(v, x)
    match f.op:
        case "neg":
            return -du
        case "add" | "sub":
            return du + dv if f.op == "add" else du - dv
        case "mul":
            return du * v + u * dv
        case "div":
            return (ZERO if du is ZERO else du / v) - (ZERO if dv is ZERO else u * dv / v**2)
        case "pow" if x not in v.free:
            n = _numeral(v)
            return n * u ** (n - 1) * du
        case "pow":
            return f * (dv * (ONE if u is E else call("log", u)) + (ZERO if du is ZERO else v * du / u))
    return formula_at(OPERATIONS[f.op].slope, OPERANDS, f.args) * du


def differentiable(f: Expr, x: Var) -> Expr:
    return _regular(f, x, True)


def continuous(f: Expr, x: Var) -> Expr:
    return _regular(f, x, False)


def slope_at(binder: Bind) -> tuple[Expr, Expr]:
    """The value of a `diff`, and a condition under which it exists and has that value."""
    (x,), (point,) = binder.variables, binder.args
    return substitute(derivative(binder.body, x), {x: point}), substitute(differentiable(binder.body, x), {x: point})


@lru_cache(maxsize=1 << 14)
def _regular(f: Expr, x: Var, smooth: bool) -> Expr:
    if x not in f.free:
        return TRUE
    if directions.is_of_matrices(f):
        require(x.sort == REAL, "calculus is on real functions of a real variable")
        if (plain := directions.smooth_form(f)) is not f:
            return _regular(plain, x, smooth)
        return all_of(*(_regular(arg, x, smooth) for arg in f.args), directions.condition(f))
    _require_known(f, x)
    if isinstance(f, Bind):
        if f.op == "sum":
            return throughout(f, _regular(f.body, x, smooth))
        slope, condition = slope_at(f)
        return all_of(_regular(f.args[0], x, smooth), condition, _regular(slope, x, smooth))
    if f.op in ("min", "max"):
        return _regular(_by_absolute_value(f), x, smooth)
    return all_of(*(_regular(arg, x, smooth) for arg in f.args), _own_condition(f, x, smooth))


def _own_condition(f: Expr, x: Var, smooth: bool) -> Expr:
    if f.op not in _ARITHMETIC:
        row = OPERATIONS[f.op]
        return formula_at((row.smooth if smooth else row.continuous) or row.domain, OPERANDS, f.args)
    match f:
        case App("div", (_, v)):
            return ne(v, 0)
        case App("pow", (u, v)) if _numeral(v).sort == INT and x not in v.free:
            n = _numeral(v)
            return any_of(le(0, n), ne(u, 0)) if n.rational is None else TRUE if n.rational >= 0 else ne(u, 0)
        case App("pow", (u, v)):
            q = rational_value(v)
            if smooth or (q is not None and q < 0):
                return lt(0, u)
            return le(0, u) if q is not None else any_of(lt(0, u), all_of(le(0, u), lt(0, v)))
    return TRUE


def _require_known(f: Expr, x: Var) -> None:
    require(x.sort == REAL and f.sort.is_real, "calculus is on real functions of a real variable")
    match f:
        case Bind("sum", _, (domain,)) if x not in domain.free and not {OO, MINUS_OO}.intersection(domain.args):
            return
        case Bind("diff", variables, _, body) if x in variables or x not in body.free:
            return
    if f.op not in _ARITHMETIC and not (f.op in OPERATIONS and OPERATIONS[f.op].slope):
        raise Rejected(f"`{f.op}` has no known derivative here")


def _by_absolute_value(extreme: Expr) -> Expr:
    a, *others = extreme.args
    if not others:
        return a
    b = others[0] if len(others) == 1 else App(extreme.op, tuple(others))
    gap = call("abs", a - b)
    return (a + b + gap if extreme.op == "max" else a + b - gap) / 2


def _numeral(term: Expr) -> Expr:
    value = rational_value(term)
    return term if value is None else Num(value)
