"""Asking SymPy for an antiderivative or a solution, briefly. Nothing that it says is believed."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import sympy

from symbolic.bridge import Symbolic, from_sympy, to_sympy
from symbolic.language.build import lt
from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from verify.search.continuous.instants import is_plain
from verify.search.core.attempt import Attempt
from verify.search.core.patience import within

SECONDS = 1.5
_Answer = TypeVar("_Answer")


def symbols_for(variables: Iterable[Var], is_positive: Callable[[Var], bool]) -> dict[Expr, Symbolic]:
    return {
        x: sympy.Symbol(f"x{i}", real=True, positive=is_positive(x) or None, integer=x.sort == INT or None)
        for i, x in enumerate(sorted(variables, key=repr))
    }


def term_of(value: Symbolic, symbols: Mapping[Expr, Symbolic]) -> Expr:
    return parse(from_sympy(value), {symbol.name: x for x, symbol in symbols.items()})


def briefly(question: Callable[[], _Answer], seconds: float) -> _Answer | None:
    try:
        return within(min(SECONDS, seconds), question, None)
    except Exception:  # SymPy gives up in many ways
        return None


def integrated(at: Attempt, g: Expr, s: Var) -> Expr | None:
    symbols = symbols_for(g.free, lambda x: x.sort.is_real and is_plain(at, lt(0, x)))

    def question() -> Expr:
        G = sympy.integrate(to_sympy(g, symbols), symbols[s], conds="none", meijerg=False)
        return term_of(G.replace(sympy.floor, lambda _: 0), symbols)

    return briefly(question, at.search.seconds_left / 3)


def solved(
    rates: Mapping[Var, Expr],
    starts: Sequence[Expr],
    t: Var,
    seconds: float,
    is_positive: Callable[[Var], bool] = lambda _: False,
) -> list[Expr] | None:
    """A formula in t for each state."""
    time = symbols_for(
        {t, *(x for term in (*rates.values(), *starts) for x in term.free)}.difference(rates),
        lambda x: x is not t and is_positive(x),
    )
    states = {y: sympy.Function(f"y{i}")(time[t]) for i, y in enumerate(rates)}

    def question() -> list[Expr]:
        known: dict[Expr, Symbolic] = {**time, **states}  # type: ignore[dict-item]
        lines = [sympy.Eq(states[y].diff(time[t]), to_sympy(rate, known)) for y, rate in rates.items()]
        first = {y.subs(time[t], 0): to_sympy(x, time) for y, x in zip(states.values(), starts, strict=True)}
        found = sympy.dsolve(lines if len(lines) > 1 else lines[0], ics=first)
        paths = {line.lhs: line.rhs for line in (found if isinstance(found, list) else [found])}
        return [term_of(paths[y].replace(sympy.Piecewise, _generic), time) for y in states.values()]

    return briefly(question, seconds)


def _generic(*pieces: Symbolic) -> Symbolic:
    """The piece that needs no coincidence of the parameters."""
    return next(value for value, condition in pieces if not isinstance(condition, sympy.Eq))
