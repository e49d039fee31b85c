"""Derivatives of real terms, and conditions under which they are valid.

`differentiable(f, x)` describes an open set of x on which f has the derivative `derivative(f, x)`. On any set where
`continuous(f, x)` is true, f is continuous relative to that set. A subterm without x is a constant, whatever it is.
Each function raises `Rejected` on an operation that it does not know.

Reference: Rudin, Principles of Mathematical Analysis, chapters 4, 5 and 8; DLMF 4.13, 4.24, 4.38 and 7.10.
Trusted: the rules of calculus rely on this module.
"""

from collections.abc import Callable
from functools import lru_cache

from symbolic.language.build import MINUS_OO, OO, PI, TRUE, E, all_of, any_of, call, le, lt, ne, throughout
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Num, Var
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value

_SLOPES: dict[str, Callable[[Expr], Expr]] = {
    "exp": lambda u: call("exp", u),
    "log": lambda u: 1 / u,
    "sqrt": lambda u: 1 / (2 * call("sqrt", u)),
    "abs": lambda u: u / call("abs", u),
    "sin": lambda u: call("cos", u),
    "cos": lambda u: -call("sin", u),
    "tan": lambda u: 1 + call("tan", u) ** 2,
    "sinh": lambda u: call("cosh", u),
    "cosh": lambda u: call("sinh", u),
    "tanh": lambda u: 1 - call("tanh", u) ** 2,
    "asin": lambda u: 1 / call("sqrt", 1 - u**2),
    "acos": lambda u: -1 / call("sqrt", 1 - u**2),
    "atan": lambda u: 1 / (1 + u**2),
    "asinh": lambda u: 1 / call("sqrt", 1 + u**2),
    "acosh": lambda u: 1 / call("sqrt", u**2 - 1),
    "atanh": lambda u: 1 / (1 - u**2),
    "erf": lambda u: 2 / call("sqrt", PI) * call("exp", -(u**2)),
    "lambertw": lambda u: 1 / (u + call("exp", call("lambertw", u))),
}
_STEPS = ("floor", "ceil", "sign")
_KNOWN = frozenset((*_SLOPES, *_STEPS, "variable", "add", "sub", "neg", "mul", "div", "pow", "min", "max"))


@lru_cache(maxsize=1 << 14)
def derivative(f: Expr, x: Var) -> Expr:
    if x not in f.free:
        return ZERO
    _require_known(f, x)
    if isinstance(f, Bind):
        if f.op == "diff":
            return derivative(slope_at(f)[0], x)
        return Bind("sum", f.variables, f.args, derivative(f.body, x))
    if f is x or f.op in _STEPS:
        return ONE if f is x else ZERO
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
    return _SLOPES[f.op](u) * du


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
    below = lt if smooth else le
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
        case App("log", (u,)):
            return lt(0, u)
        case App("sqrt", (u,)) if smooth:
            return lt(0, u)
        case App("abs" | "sign" as op, (u,)) if smooth or op == "sign":
            return ne(u, 0)
        case App("floor" | "ceil", (u,)):
            return ne(u, f)
        case App("tan", (u,)):
            return ne(call("cos", u), 0)
        case App("atanh", (u,)):
            return all_of(lt(-1, u), lt(u, 1))
        case App("asin" | "acos", (u,)):
            return all_of(below(-1, u), below(u, 1))
        case App("acosh" | "lambertw" as op, (u,)):
            return below(ONE if op == "acosh" else -1 / E, u)
    return TRUE


def _require_known(f: Expr, x: Var) -> None:
    require(x.sort == REAL and f.sort.is_real, "calculus is on real functions of a real variable")
    match f:
        case Bind("sum", _, (domain,)) if x not in domain.free and not {OO, MINUS_OO}.intersection(domain.args):
            return
        case Bind("diff", variables, _, body) if x in variables or x not in body.free:
            return
    if f.op not in _KNOWN:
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
