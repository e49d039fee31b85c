"""Whether the lines of a run define their sequences: no term may depend on itself, or on ever later terms.

Each reference x[index] in a line is given bounds a·k + b on its index, valid for k = 0, 1, 2, …. Only references among
sequences that depend on each other can lie on an endless chain. Suppose that each of those has an index at most k + c,
or at most a constant, or names a sequence with no step. If the shifts of the first kind add up to a negative number
around every cycle, a chain of them ends, since only finitely many terms below any index are given by a line. So an
endless chain returns again and again to a start or to the target of a constant reference. These are finitely many,
and a search of the terms that they reach shows that none of them lies on a cycle.

Trusted: the kernel unfolds only runs that pass. Where the bounds do not settle it, the answer is False.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import product

from flint import fmpq

from symbolic.language import limits
from symbolic.language.runs import Recurrence, recurrences
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.tree import Bind, Expr, Var

_Line = tuple[fmpq, fmpq]
"""(a, b) for a·k + b."""
_Bounds = tuple[_Line | None, _Line | None]
_Term = tuple[int, int]
"""The position of a sequence in its run, and an index."""

_RANGING = ("sum", "product", "sup", "inf", "argmax", "argmin", "forall", "exists", "vector", "matrix")
_MOST_WORK = 500_000


class _Unsure(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Reference:
    target: int
    low: _Line | None
    high: _Line | None


@lru_cache(maxsize=1024)
def well_founded(run: Bind) -> bool:
    if run.op != "run" or len(run.variables) > limits.SEQUENCES:
        return False
    system = recurrences(run)
    if any(len(r.starts) + bool(r.step) != len(lines.args) for r, lines in zip(system, run.body.args, strict=True)):
        return False
    try:
        return _Analysis(system).ends()
    except (_Unsure, RecursionError):
        return False


class _Analysis:
    def __init__(self, system: Sequence[Recurrence]) -> None:
        self.system, self.work = system, 0
        sequences = {r.x: i for i, r in enumerate(system)}
        self.lines: dict[tuple[int, int | None], list[_Reference]] = {}
        for i, r in enumerate(system):
            for n, value in r.starts.items():
                self.lines[i, n] = list(self.references(value, sequences, {}))
            if r.step:
                k, itself = r.step.variables[0], (fmpq(1), fmpq(0))
                self.lines[i, None] = list(self.references(r.step.body, sequences, {k: (itself, itself)}))

    def spend(self, amount: int = 1) -> None:
        self.work += amount
        if self.work > _MOST_WORK:
            raise _Unsure

    def references(
        self, expr: Expr, sequences: Mapping[Var, int], known: Mapping[Expr, _Bounds]
    ) -> Iterator[_Reference]:
        stack, seen, bounds = [expr], set(), dict(known)
        while stack:
            node = stack.pop()
            if node in seen or node.free.isdisjoint(sequences):
                continue
            seen.add(node)
            self.spend()
            if isinstance(node, Var):  # a whole sequence is handed on, so any of its terms may be read
                yield _Reference(sequences[node], None, None)
            elif node.op == "at" and isinstance(x := node.args[0], Var) and x in sequences:
                yield _Reference(sequences[x], *self.bounds(node.args[1], bounds))
                stack.append(node.args[1])
            else:
                stack += node.args
            if isinstance(node, Bind):
                inner = {y: both for y, both in known.items() if y not in node.variables}
                if node.op in _RANGING:
                    inner |= {y: self.range(y, d, bounds) for y, d in zip(node.variables, node.args, strict=True)}
                visible = {y: i for y, i in sequences.items() if y not in node.variables}
                yield from self.references(node.body, visible, inner)

    def range(self, x: Var, domain: Expr, known: dict[Expr, _Bounds]) -> _Bounds:
        if domain.op not in INTERVALS:
            return None, None
        low, high = domain.args
        last = high - 1 if domain.op[1] == ")" and x.sort == high.sort == INT else high
        first = low + 1 if domain.op[0] == "(" and x.sort == low.sort == INT else low
        return self.bounds(first, known)[0], self.bounds(last, known)[1]

    def bounds(self, expr: Expr, known: dict[Expr, _Bounds]) -> _Bounds:
        if expr not in known:
            self.spend()
            known[expr] = self.derived_bounds(expr, known) if expr.sort.is_real else (None, None)
        return known[expr]

    def derived_bounds(self, expr: Expr, known: dict[Expr, _Bounds]) -> _Bounds:
        if expr.rational is not None:
            return (fmpq(0), expr.rational), (fmpq(0), expr.rational)
        if expr.op not in ("add", "sub", "neg", "mul", "div", "floor", "min", "max"):
            return None, None
        parts = [self.bounds(arg, known) for arg in expr.args]
        first, last = expr.args[0].rational, expr.args[-1].rational
        match expr.op:
            case "add" | "sub":
                other = parts[1] if expr.op == "add" else _scaled(parts[1], fmpq(-1))
                return _added(parts[0][0], other[0]), _added(parts[0][1], other[1])
            case "neg":
                return _scaled(parts[0], fmpq(-1))
            case "mul" if first is not None:
                return _scaled(parts[1], first)
            case "mul" | "div" if last is not None and last != 0:
                return _scaled(parts[0], last if expr.op == "mul" else 1 / last)
            case "floor":
                return _added(parts[0][0], (fmpq(0), fmpq(-1))), parts[0][1]
            case "min":
                return None, min((high for _, high in parts if high), default=None)
            case "max":
                highs = [high for _, high in parts if high]
                above = (max(a for a, _ in highs), max(b for _, b in highs)) if len(highs) == len(parts) else None
                return max((low for low, _ in parts if low), default=None), above
        return None, None

    def ends(self) -> bool:
        size = len(self.system)
        reaches = {(i, ref.target) for (i, _), refs in self.lines.items() for ref in refs}
        for via, i, j in product(range(size), repeat=3):
            if (i, via) in reaches and (via, j) in reaches:
                reaches.add((i, j))
        for (i, n), refs in self.lines.items():
            self.lines[i, n] = [ref for ref in refs if (ref.target, i) in reaches]

        shifts: dict[tuple[int, int], int] = {}
        returns = [(i, n) for i, n in self.lines if n is not None]
        for i, r in enumerate(self.system):
            for ref in self.lines.get((i, None), ()):
                if self.system[ref.target].step is None:
                    continue
                if ref.high is None or ref.high[0] > 1:
                    return False
                if ref.high[0] <= 0:
                    returns += self.terms(_Reference(ref.target, None, ref.high), 0)
                else:
                    shift = int(ref.high[1].floor()) - r.offset
                    shifts[i, ref.target] = max(shift, shifts.get((i, ref.target), shift))
        for via, i, j in product(range(size), repeat=3):
            if (i, via) in shifts and (via, j) in shifts:
                shift = shifts[i, via] + shifts[via, j]
                if i == j and shift >= 0:
                    return False
                shifts[i, j] = max(shift, shifts.get((i, j), shift))
        return self.has_no_cycle(returns)

    def terms(self, ref: _Reference, k: int) -> list[_Term]:
        """The terms given by a line that the reference may name, at this value of k."""
        r = self.system[ref.target]
        low = None if ref.low is None else int((ref.low[0] * k + ref.low[1]).floor())
        high = None if ref.high is None else int((ref.high[0] * k + ref.high[1]).floor())
        self.spend(len(r.starts))
        found = [n for n in r.starts if (low is None or low <= n) and (high is None or n <= high)]
        if r.step:
            if high is None:
                raise _Unsure
            first = r.offset if low is None else max(low, r.offset)
            self.spend(max(1, high - first))
            found += range(first, high + 1)
        return [(ref.target, n) for n in found]

    def has_no_cycle(self, pending: list[_Term]) -> bool:
        needs: dict[_Term, list[_Term]] = {}
        while pending:
            i, n = term = pending.pop()
            if term not in needs:
                refs, k = (
                    (self.lines[term], 0) if term in self.lines else (self.lines[i, None], n - self.system[i].offset)
                )
                needs[term] = [needed for ref in refs for needed in self.terms(ref, k)]
                pending += needs[term]
        try:
            TopologicalSorter(needs).prepare()
        except CycleError:
            return False
        return True


def _added(p: _Line | None, q: _Line | None) -> _Line | None:
    return (p[0] + q[0], p[1] + q[1]) if p and q else None


def _scaled(bounds: _Bounds, factor: fmpq) -> _Bounds:
    low, high = (line and (factor * line[0], factor * line[1]) for line in bounds)
    return (low, high) if factor >= 0 else (high, low)
