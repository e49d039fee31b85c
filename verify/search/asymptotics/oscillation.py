"""Sequences along which an oscillating or a stepping term stands still."""

from collections.abc import Iterator

from flint import fmpq

from symbolic.language.build import PI, call
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.search.terms.rational import tidy
from verify.search.terms.roots import roots

_HALF_TURNS = tuple(fmpq(k, 4) for k in (0, 2, 4, 6, 1, 3, 5, 7))
_LONGEST_PERIOD = 24
_SLOW = ("log", "sqrt", "pow")
_FRACTIONS = (fmpq(0), fmpq(1, 2), fmpq(1, 4), fmpq(3, 4))


def phases(expr: Expr, x: Var, n: Var) -> Iterator[Expr]:
    """Values of x, in the integer n; some may fail to grow with it."""
    inside = [term for term in subterms(expr, under_binders=True) if x in term.free]
    own = [term for term in inside if term.free <= expr.free]
    if x.sort == INT:
        for term in own:
            turn = tidy(term.args[0] / (2 * PI)) if term.op in ("sin", "cos") else ZERO
            step = tidy(substitute(turn, {x: x + 1}) - turn).rational
            if step is not None and 4 < step.q <= _LONGEST_PERIOD:
                yield from (int(step.q) * n + k for k in range(int(step.q)))
        if any(term.op in ("pow", "floor", "ceil", "sin", "cos", "matpow", "at") for term in inside):
            yield from (period * n + k for period in (2, 3, 4) for k in range(period))
        yield from (value for term in own if term.op == "sqrt" for value in (n**2, n**2 + n, n**2 + 2 * n))
        for term in (term for term in own if term.op in ("floor", "ceil") and not term.ops.isdisjoint(_SLOW)):
            for jump in roots(term.args[0] - n, x):
                yield from (call("ceil", jump) + 1, call("floor", jump) - 1)
        return
    for term in own:
        if term.op in ("sin", "cos", "tan"):
            for k in _HALF_TURNS:
                yield from roots(term.args[0] - 2 * PI * n - (k * PI if k else ZERO), x)
        elif term.op in ("floor", "ceil", "sqrt"):
            level = term if term.op == "sqrt" else term.args[0]
            for multiple in (1, 2) if term.op == "sqrt" else (1,):
                for fraction in (*_FRACTIONS, *range(1, multiple)):
                    yield from roots(level - multiple * n - Num(fraction), x)
