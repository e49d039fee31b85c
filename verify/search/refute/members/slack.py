"""How nearly a statement fails, in plain floats, at many points at once.

The slack of a comparison is its gap over the size of its sides: positive where it holds, negative where it fails, and
nan where it has no value. Sides that differ only by rounding count as equal. A tie of two zeros has the slack 1, so
that a search for the least slack is not drawn to it. A quantifier over infinitely many values is tried on a few.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from symbolic.language.build import MINUS_OO, OO
from symbolic.language.evaluator import Frame
from symbolic.language.matrices import entries
from symbolic.language.signatures import INTERVALS, RELATIONS
from symbolic.language.sorts import INT, Sort
from symbolic.language.tree import App, Bind, Expr
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Value
from verify.numeric.cloud import number_or_nan
from verify.numeric.floats import Array, Floats, constant

RELATIVE, ABSOLUTE = 1e-10, 1e-12
FIRST_INTEGERS, MOST_INTEGERS = 10, 5000
_PROBES = np.array([0, *(s * t for t in (1, 2, 0.5, 3, 0.1, 10, 1.5, 0.25, 5, 1000, 0.01) for s in (1, -1))])


class Rough(Floats):
    """Floats without the disturbed runs."""

    def __init__(self) -> None:
        super().__init__(longest=MOST_INTEGERS, work=10**12)
        self.table["sign"] = lambda a: np.sign(a) * (np.abs(a) > ABSOLUTE)
        self.table["floor"] = lambda a: np.floor(a + ABSOLUTE)
        self.table["ceil"] = lambda a: np.ceil(a - ABSOLUTE)

    def blurred(self, estimate: Array, error: Array) -> Array:
        result: Array = estimate + 0 * error
        return result

    def _disturbed(self, f: Callable[..., Array], *args: Any) -> Array:
        return f(*args)

    def compare(self, op: str, a: Array, b: Array) -> Truth:
        slack = _compared(op, [a], [b])
        return np.where(slack > 0, HOLDS, np.where(slack < 0, FAILS, ANYTHING))


def _compared(op: str, left: Sequence[Array], right: Sequence[Array], floor: float = ABSOLUTE) -> Array:
    size = reduce(np.add, (np.abs(side) for side in (*left, *right)))
    if np.isinf(size).any():
        left, right = ([np.clip(side, -1e150, 1e150) for side in sides] for sides in (left, right))
        size = np.minimum(size, 1e150)
    rounding, size = floor + RELATIVE * size, size + floor
    if op in ("eq", "ne"):
        gap = reduce(np.add, (np.abs(b - a) for a, b in zip(left, right, strict=True)))
        return np.where(gap <= rounding, 1, -gap / size) * (1 if op == "eq" else -1)
    gap = right[0] - left[0] if op in ("lt", "le") else left[0] - right[0]
    result: Array = (gap + (rounding if op in ("le", "ge") else -rounding)) / size
    return result


@dataclass(frozen=True)
class Gauge:
    """`knots` are further values for a real variable, and `density` multiplies the number of values."""

    knots: Sequence[Expr] = ()
    density: int = 1
    rounding: float = ABSOLUTE

    def slack(self, statement: Expr, frame: Frame, depth: int = 0) -> Array:
        match statement:
            case App("not", (inner,)):
                return -self.slack(inner, frame, depth)
            case App("surely", (inner,)):
                return np.nan_to_num(self.slack(inner, frame, depth), nan=-1)
            case App("iff", parts):
                a, b = (self.slack(part, frame, depth) for part in parts)
                return np.asarray(np.sign(a * b) * np.minimum(np.abs(a), np.abs(b)))
            case App("and" | "or" | "implies" as op, (first, *rest)):
                side = 1 if op == "and" else -1
                result = self.slack(first, frame, depth) * (-1 if op == "or" else 1)
                for part in rest:  # a later part may lack a value where an earlier one settles the whole
                    more = side * self.slack(part, frame, depth)
                    result = np.where(result < 0, np.fmin(result, more), np.minimum(result, more))
                return np.asarray(side * result)
            case Bind("forall" | "exists" as op):
                side = 1 if op == "forall" else -1
                try:
                    return side * self._least(statement, side, frame.copy(), depth)
                except (Undefined, CannotTell):
                    return constant(np.nan)
            case App(op, sides) if op in RELATIONS:
                left, right = (number_or_nan(frame, side) for side in sides)
                if isinstance(left, tuple) != isinstance(right, tuple):
                    return constant(np.nan)
                left, right = (entries(side) if isinstance(side, tuple) else [side] for side in (left, right))
                return _compared(op, left, right, self.rounding)
        truth = frame.value(statement)
        return np.atleast_2d(np.where(truth == HOLDS, 1, np.where(truth == FAILS, -1, np.nan)))

    def _least(self, binder: Bind, side: int, frame: Frame, depth: int) -> Array:
        if binder.variables[0].sort == INT or binder.args[0].op == "set":
            cases = [
                np.where(counts, side * self.slack(binder.body, frame, depth), 1) for counts in _listed(binder, frame)
            ]
            return _smallest(np.stack(np.broadcast_arrays(constant(1), *cases)))
        block, body = [binder], binder.body
        while (
            isinstance(body, Bind)
            and body.op == binder.op
            and body.variables[0].sort != INT
            and body.args[0].op != "set"
        ):
            block, body = [*block, body], body.body
        alone = len(block) == 1 and binder.variables[0].sort.is_real
        rng, values = np.random.default_rng(depth), self._values(frame)
        count = len(values) if alone else 48 * self.density * len(block)

        def probe() -> Array:
            chosen = values if alone else values[(len(values) * rng.random(count) ** 2).astype(int)]
            return chosen.reshape(count, *[1] * (depth + 1), -1)

        for each in block:
            (x,), (domain,) = each.variables, each.args
            value = _filled(x.sort, probe)
            frame.assign(x, _clipped(value, domain, frame) if domain.op in INTERVALS else value)
        slack = side * self.slack(body, frame, depth + 1)
        slack = _smallest(slack) if slack.ndim == depth + 3 else slack
        if depth == 0 and slack.shape[:-1] != (1,):  # an extremum in the body has samples of its own
            raise CannotTell("the samples of two binders do not fit together")
        return slack

    def _values(self, frame: Frame) -> Array:
        """A row for each value, and a column for each point."""
        knots = [frame.value(knot) for knot in self.knots]
        scale = reduce(np.maximum, map(np.abs, knots), constant(1e-9))
        steps = np.geomspace(1e-4, 30, 4 * self.density)[:, None]
        evenly = np.linspace(-1.5, 1.5, 6 * self.density + 1)[:, None]
        near = (
            knot + scale * np.vstack([[0], steps[: 2 * self.density], -steps[: 2 * self.density]]) for knot in knots
        )
        rows = [_PROBES[:, None], *([scale * steps, -scale * steps, scale * evenly] if knots else []), *near]
        width = max(row.shape[-1] for row in rows)
        return np.vstack([np.broadcast_to(row, (len(row), width)) for row in rows])


def _smallest(slacks: Array) -> Array:
    """Along the first axis. A case that fails outweighs one with no value."""
    least = np.fmin.reduce(slacks, axis=0)
    return np.asarray(np.where(least < 0, least, slacks.min(axis=0)))


def _listed(binder: Bind, frame: Frame) -> Any:
    """Assigns each case in turn, and yields the points at which it counts."""
    (x,), (domain,) = binder.variables, binder.args
    if domain.op == "set":
        for value in domain.args:
            frame.assign(x, frame.value(value))
            yield True
        return
    if domain.op not in INTERVALS:
        raise CannotTell("the domain is not an interval")
    low, high = frame.program.numbers.integer_ends(frame.value(domain))
    if domain.args[0] is MINUS_OO:
        low = constant(-2) if domain.args[1] is OO else high - FIRST_INTEGERS
    count = np.nan_to_num(np.where(np.isinf(high), FIRST_INTEGERS, high - low + 1))
    for j in range(min(int(count.max()), MOST_INTEGERS)):
        frame.assign(x, low + j if (low != low.flat[0]).any() else constant(low.flat[0] + j))
        yield j < count


def _filled(sort: Sort, probe: Callable[[], Array]) -> Value:
    if sort.sequence:
        terms: dict[int, Value] = {}
        return lambda n: terms[n] if n in terms else terms.setdefault(n, _filled(sort.element, probe))
    if sort.shape:
        return tuple(tuple(probe() for _ in range(sort.shape[1] or 1)) for _ in range(sort.shape[0] or 1))
    return probe()


def _clipped(value: Array, domain: Expr, frame: Frame) -> Array:
    low, high = (
        frame.value(end) + inward * 1e-6 * (bracket in "()")
        for end, bracket, inward in zip(domain.args, domain.op, (1, -1), strict=True)
    )
    return np.where(low <= high, np.clip(value, low, high), np.nan)
