"""Meeting the equations that a counterexample needs, by Newton's method in one variable for each.

Explicit members are piecewise quadratic, so most such equations are piecewise affine: a fixed point, a diameter, a
cycle. Floats find the piece. One exact step then lands on the solution, for the whole system or one equation at a time.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from flint import fmpq

from symbolic.language.evaluator import Frame
from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.members.terms import entries
from verify.numeric.cloud import number_or_nan
from verify.numeric.floats import Array
from verify.search.terms.constants import plain

Equations = Sequence[tuple[Var, Expr]]
"""Each unknown, with a term that must vanish."""
MOST_EQUATIONS, _MOST_CANDIDATES, _ROUNDS = 16, 8, 5
_STEP, _EXACT_STEP = 2.0**-10, fmpq(1, 10**9)


def gaps(statement: Expr) -> Iterator[Expr]:
    """Real terms that vanish where the statement holds."""
    if statement.op == "eq" and all(
        side.sort.is_real or (side.sort.shape or (0, 0))[1] == 1 for side in statement.args
    ):
        yield from (a - b for a, b in zip(*map(entries, statement.args), strict=True))
    elif statement.op in ("and", "surely"):
        yield from (gap for part in statement.args for gap in gaps(part))
    elif (
        isinstance(statement, Bind)
        and statement.op == "forall"
        and statement.variables[0].sort == INT
        and "eq" in statement.ops
    ):
        low, high = map(integer_value, statement.args[0].args) if statement.args[0].op == "[]" else (None, None)
        for j in range(low, high + 1)[:MOST_EQUATIONS] if low is not None and high is not None else ():
            yield from gaps(body_at(statement, j))


def assigned(terms: Iterable[Expr], variables: Sequence[Var], frame: Frame) -> Equations:
    """To each term that does not vanish by itself, a variable in which it is affine at most points of the frame."""
    chosen: dict[Var, Expr] = {}
    for gap in terms:
        if (np.abs(number_or_nan(frame, gap)) > 1e-9).any():
            earlier = frozenset().union(*(each.free for each in chosen.values()))
            free = sorted(
                (x for x in variables[::-1] if x in gap.free and x not in chosen),
                key=lambda x: (x not in gap.args, x in earlier),
            )
            candidates = dict.fromkeys(free[:_MOST_CANDIDATES] + free[-_MOST_CANDIDATES:])
            shares = {x: _affine_share(frame.copy(), x, gap) * (0.8 if x in earlier else 1) for x in candidates}
            if shares and shares[x := max(shares, key=shares.__getitem__)] > 0.2:
                chosen[x] = gap
    return list(chosen.items())


def _affine_share(frame: Frame, x: Var, gap: Expr) -> float:
    start, found = frame.value(x), []
    for step in (0, 2**-6, 2**-5):
        frame.assign(x, start + step)
        found.append(number_or_nan(frame, gap))
    a, b, c = found
    return float(np.mean((np.abs(b - a) > 1e-9) & (np.abs(a - 2 * b + c) < 1e-11)))


def solve(equations: Equations, frame: Frame, count: int) -> None:
    """At each of the frame's points. Where the method fails, the equations are simply left false."""

    def residuals(at: Frame) -> Array:
        return np.stack([np.broadcast_to(number_or_nan(at, gap), (1, count))[0] for _, gap in equations], axis=-1)

    unmet = count + 1
    for _ in range(_ROUNDS if equations else 0):
        here = residuals(frame)
        before, unmet = unmet, int((np.abs(here) > 1e-13).any(axis=1).sum())
        if not unmet or (unmet == before and _ > 2):
            return
        columns = []
        for x, _gap in equations:
            (moved := frame.copy()).assign(x, frame.value(x) + _STEP)
            columns.append((residuals(moved) - here) / _STEP)
        slopes = np.nan_to_num(np.stack(columns, axis=-1), posinf=0, neginf=0)
        slopes[(np.abs(slopes) < 1e-9) | (np.abs(slopes) > 1e100)] = 0
        inverse = np.linalg.pinv(slopes) if len(equations) > 1 else np.where(slopes != 0, 1 / slopes, 0)
        for (x, _gap), step in zip(equations, (inverse @ here[..., None])[..., 0].T, strict=True):
            frame.assign(x, frame.value(x) - step)


def solved(equations: Equations, near: Mapping[Var, Expr]) -> dict[Var, Expr]:
    """Exactly, if the terms are affine around that point."""
    values = dict(near)
    for x, gap in equations:
        if (here := plain(substitute(gap, values))) is not ZERO and (slope := _slope(gap, here, x, values)) is not ZERO:
            values[x] = plain(values[x] - here / slope)
    if all(plain(substitute(gap, values)) is ZERO for _, gap in equations[:-1]):
        return values
    values, unknowns = dict(near), [x for x, _ in equations]
    heights = [plain(substitute(gap, values)) for _, gap in equations]
    rows = [
        [*(_slope(gap, here, x, values) for x in unknowns), here]
        for (_, gap), here in zip(equations, heights, strict=True)
    ]
    pivots: dict[int, int] = {}
    for j in range(len(unknowns)):
        if (i := next((i for i, row in enumerate(rows) if row[j] is not ZERO and i not in pivots), None)) is not None:
            pivots[i], pivot = j, [plain(entry / rows[i][j]) for entry in rows[i]]
            rows = [[plain(a - row[j] * b) for a, b in zip(row, pivot, strict=True)] for row in rows]
            rows[i] = pivot
    return values | {unknowns[j]: plain(values[unknowns[j]] - rows[i][-1]) for i, j in pivots.items()}


def _slope(gap: Expr, here: Expr, x: Var, values: Mapping[Var, Expr]) -> Expr:
    return plain((substitute(gap, {**values, x: values[x] + _EXACT_STEP}) - here) / _EXACT_STEP)
