"""The figure of a counterexample that is a solution of a differential equation: its numbers against the time."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from flint import ctx

from symbolic.language.build import call
from symbolic.language.evaluator import Program
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.matrices import entries
from symbolic.language.sorts import SortError
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import Bind, Expr, Var
from symbolic.language.truth import CannotTell, Undefined
from symbolic.language.unparse import name
from verify.claims.model import Proposition
from verify.kernel.evaluation import STAGES, Exact
from verify.kernel.goal import Rejected
from verify.kernel.instance import instance_at
from verify.kernel.meaning import plain
from verify.kernel.reals import ball
from verify.kernel.starts import laws_of, names_starts
from verify.report.latex.curves import height, spread
from verify.report.latex.formulas import Formulas
from verify.report.latex.plots import Series, figure, plot

_POINTS, _MOST_CURVES, _HORIZON = 81, 4, 10.0
_TIME = Var("t")


def solutions_figure(proposition: Proposition, witness: Mapping[str, Expr], formulas: Formulas) -> str:
    paths, end = _paths(proposition, witness)
    times, series = spread(_TIME, 0, end, _POINTS), []
    for label, path in paths.items():
        with suppress(CannotTell, Undefined, Rejected, SortError):
            columns = list(zip(*_values(path, times), strict=True))
            for i, column in enumerate(columns, 1):
                legend = formulas.inline(name(label)) + f", entry {i}" * (len(columns) > 1)
                series.append(Series(list(zip(map(height, times), column, strict=True)), legend))
    return figure(plot(series[:_MOST_CURVES], "$t$", height=8), "The solution in the counterexample.")


def _paths(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[dict[str, Expr], float]:
    """Each solution at `_TIME`, and how far the counterexample follows it."""
    names = [X.name for X in laws_of(proposition)]
    if not names_starts(proposition, witness):
        found = {label: body_at(path, _TIME) for label in names if isinstance(path := witness[label], Bind)}
        return found, height(witness[LIFETIME.name]) if LIFETIME.name in witness else _HORIZON
    instance, numbers = instance_at(proposition, witness)
    point = {d.variable: numbers[d.variable.name] for d in instance.declarations}
    course, end = substitute(plain(instance.assumptions[-1]), point).args
    return {label: call("along", course, i, _TIME) for i, label in enumerate(names)}, height(end)


def _values(path: Expr, times: list[Expr]) -> Iterator[list[float]]:
    """One frame serves all the times, so that the solution is followed only once."""
    frame = Program(Exact(*STAGES[0]), path, _TIME).frame()
    for time in times:
        frame.assign(_TIME, time.rational)
        with ctx.workprec(STAGES[0][0]):
            value = frame.value(path)
        yield [float(ball(x)) for x in (entries(value) if isinstance(value, tuple) else [value])]
