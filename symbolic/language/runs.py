"""Recurrences as part of the tree.

The term `x[k]` is `at(component(run, i), k)`: it carries its whole system of lines, so its free variables are the
parameters of the recurrence, and substitution needs no special case. The binder `run` binds one variable for each
sequence. Its body is `system(lines(…), …)`, where a line is `start(n, value)` or `step(offset, sequence(value, k))`.
Its `args` are the sequences from which the terms that no line gives are read.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import App, Bind, Expr, Num, Operand, Var, term


@dataclass(frozen=True, slots=True)
class Recurrence:
    """x[n] is starts[n] where that is given; else `step` at k = n - offset if n >= offset; else rest[n]."""

    x: Var
    starts: Mapping[int, Expr]
    offset: int
    step: Bind | None
    rest: Expr

    def line(self, n: int) -> Expr:
        """What x[n] is set equal to."""
        if n in self.starts:
            return self.starts[n]
        return body_at(self.step, n - self.offset) if self.step and n >= self.offset else at(self.rest, n)


def at(sequence: Expr, index: Operand) -> Expr:
    return App("at", (sequence, term(index)))


def entry(row: Expr, j: Expr) -> Expr:
    """Of a table's row, which a line may give by a formula in its column."""
    return body_at(row, j) if isinstance(row, Bind) and row.op == "sequence" and j.sort == INT else at(row, j)


def solutions(system: Sequence[Recurrence]) -> tuple[Expr, ...]:
    """The sequences that the recurrences define. Their lines refer to one another as `at(recurrence.x, index)`."""
    lines = tuple(
        App(
            "lines",
            tuple(App("start", (Num(n), value)) for n, value in sorted(r.starts.items()))
            + ((App("step", (Num(r.offset), r.step)),) if r.step else ()),
        )
        for r in system
    )
    run = Bind("run", tuple(r.x for r in system), tuple(r.rest for r in system), App("system", lines))
    return components(run)


def components(run: Bind) -> tuple[Expr, ...]:
    return tuple(App("component", (run, Num(i))) for i in range(len(run.variables)))


@lru_cache(maxsize=1024)
def recurrences(run: Bind) -> tuple[Recurrence, ...]:
    """The inverse of `solutions`."""
    return tuple(map(_read, run.variables, run.body.args, run.args))


@lru_cache(maxsize=1024)
def recurrence_of(component: Expr) -> Recurrence:
    """The recurrence of one solution, with the solutions themselves in place of the run's bound variables."""
    run, i = cast(Bind, component.args[0]), _numeral(component.args[1])
    lines = substitute(run.body.args[i], dict(zip(run.variables, components(run), strict=True)))
    return _read(run.variables[i], lines, run.args[i])


def name_of(sequence: Expr) -> str:
    if sequence.op == "component" and isinstance(run := sequence.args[0], Bind):
        return run.variables[integer_value(sequence.args[1]) or 0].name
    if sequence.op == "draws":
        return name_of(sequence.args[0]).rstrip("~")
    if sequence.op in ("at", "provided"):
        return name_of(sequence.args[0])
    return sequence.name if isinstance(sequence, Var) else ""


def _read(x: Var, lines: Expr, rest: Expr) -> Recurrence:
    starts = {_numeral(line.args[0]): line.args[1] for line in lines.args if line.op == "start"}
    step = next((line for line in lines.args if line.op == "step"), None)
    if step is None:
        return Recurrence(x, starts, 0, None, rest)
    return Recurrence(x, starts, _numeral(step.args[0]), cast(Bind, step.args[1]), rest)


def _numeral(expr: Expr) -> int:
    return cast(int, integer_value(expr))
