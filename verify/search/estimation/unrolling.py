"""Terms of a run near a symbolic index k, expressed through the state of the method at step k."""

from collections.abc import Iterable

from symbolic.language.build import ORIGIN, call, eq
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.numerals import rational_value


def counter(*terms: Expr) -> Var | None:
    """The integer variable on which the indices of vectors depend, if there is just one."""
    found = {k for t in subterms(*terms) if t.op == "at" and t.sort == VECTOR for k in t.args[1].free}
    found.update(
        k for t in subterms(*terms) if t.op in ("sum", "inf", "sup") and is_over_steps(t) for k in t.args[0].free
    )
    return k if len(found) == 1 and (k := found.pop()).sort == INT else None


def is_over_steps(binder: Expr) -> bool:
    """Does its variable index a sequence of vectors?"""
    return isinstance(binder, Bind) and counter(binder.body) is binder.variables[0]


def stationary(goal: Goal) -> list[Expr]:
    """The hypotheses grad(f, x) == 0."""
    return [h for h in goal.hypotheses if h.op == "eq" and h.args[0].op == "grad" and h.args[1] is ORIGIN]


def minimisers(goal: Goal, f: Expr | None = None) -> list[Expr]:
    """The points at which the hypotheses say that the gradient vanishes: of this function, or of any."""
    return [h.args[0].args[1] for h in stationary(goal) if f in (None, h.args[0].args[0])]


def shift(index: Expr, k: Var) -> int | None:
    """The j of an index k + j."""
    j, *others = (rational_value(substitute(index, {k: n}) - n) for n in (0, 1, 7))
    return int(j) if j is not None and j.q == 1 and all(other == j for other in others) else None


class Unrolling:
    """Each term that is given by a general line at step k + `cut` or later is defined by that line.

    definitions   equations in the order of use, valid from k = `first` on
    state         the vectors that are left, and `numbers` the terms of sequences of numbers
    """

    def __init__(self, k: Var, terms: Iterable[Expr], cut: int = 0) -> None:
        self.k, self._cut, self._terms = k, cut, list(terms)
        self._redundant: set[Expr] = set()
        self._walk()
        for term in self.state:  # as x[k] is, beside x[k-1] and p[k-1], if x[k+1] = x[k] + p[k]
            if (line := self._line(term)) and not any(t.op == "grad" for t in subterms(line)):
                parts = {part for part in self._near(line) if part.sort == VECTOR}
                if parts and parts <= set(self.state) - self._redundant:
                    self._redundant.add(term)
        if self._redundant:
            self._walk()

    def _walk(self) -> None:
        self.definitions: dict[Expr, Expr] = {}
        self.state: list[Expr] = []
        self.numbers: list[Expr] = []
        self.first = -(1 << 30)
        seen: set[Expr] = set()

        def visit(expr: Expr) -> None:
            for term in self._near(expr):
                if term not in seen:
                    seen.add(term)
                    if (line := self._line(term)) and (self._step(term) >= self._cut or term in self._redundant):
                        visit(line)
                        r, step = recurrence_of(term.args[0]), self._step(term)
                        self.first = max(self.first, -step, *(n - r.offset - step + 1 for n in r.starts))
                        self.definitions[eq(term, line)] = self.k + step
                    else:
                        (self.state if term.sort == VECTOR else self.numbers).append(term)

        for term in self._terms:
            visit(term)

    def _near(self, expr: Expr) -> list[Expr]:
        terms = (
            t
            for t in subterms(expr)
            if t.op == "at" and (t.sort == VECTOR or t.sort.is_real) and self.k in t.args[1].free
        )
        shifts = ((t, shift(t.args[1], self.k)) for t in terms)
        return [call("at", t.args[0], self.k + j) for t, j in shifts if j is not None]

    def _step(self, term: Expr) -> int:
        return (shift(term.args[1], self.k) or 0) - recurrence_of(term.args[0]).offset

    def _line(self, term: Expr) -> Expr | None:
        step = recurrence_of(term.args[0]).step if term.args[0].op == "component" else None
        return step and body_at(step, self.k + self._step(term))
