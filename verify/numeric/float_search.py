"""Floats that also estimate `sup`, `argmax`, `diff` and `forall` over infinite domains, at all points at once.

The samples of the bound variable take a new leading axis. What an estimate leaves open is put into the disturbed runs.
"""

from functools import reduce

import numpy as np

from symbolic.language.sorts import INT
from symbolic.language.tree import Bind
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, CannotTell, negation
from symbolic.language.values import Body, Interval, Value
from verify.numeric.floats import Array, Floats, drift, plain
from verify.numeric.scans import ladder

_SPREAD = np.array([[0.0], [1.0], [-1.0]])
_ROUNDS = 8


class SearchingFloats(Floats):
    """`guesses` has, for an outermost extremum, a few values of s at each point: nan where floats are unsure."""

    def __init__(self, longest: int, work: int) -> None:
        super().__init__(longest, work)
        self.guesses: dict[Bind, Array] = {}
        self._nested = False

    def infinite(self, node: Bind, body: Body, *args: Value) -> Value:
        if node.op == "diff":
            x, h = args[0], 1e-4 * (np.abs(args[0]) + 1e-3) * (1 + _SPREAD / 2)
            return (body(x + h) - body(x - h)) / (2 * h)
        if self._nested or node.op in ("sum", "product", "limit", "near", "root") or not isinstance(args[0], Interval):
            return super().infinite(node, body, *args)
        self._nested = True
        try:
            return self._scan(node, body, args[0])
        finally:
            self._nested = False

    def _scan(self, node: Bind, body: Body, domain: Interval) -> Value:
        whole = node.variables[0].sort == INT
        low, high = self.integer_ends(domain) if whole else (domain.low, domain.high)
        below, above = not np.isinf(low).all(), not np.isinf(high).all()
        origin = low if below else high if above else np.zeros((1, 1))
        scale = np.where(low < high, high - low, np.nan) if below and above else 1
        rungs = ladder(node, domain.brackets, below, above)
        steps = np.array(rungs.steps)[:, None, None]

        def place(s: Array) -> Array:
            x: Array = origin + scale * s
            return np.floor(x) if whole else x

        if node.op in ("forall", "exists"):
            truths = body(place(steps)) + np.zeros(steps.shape, int)
            found = ((truths if node.op == "forall" else negation(truths)) == FAILS).any(axis=0)
            return np.where(found, FAILS if node.op == "forall" else HOLDS, ANYTHING)
        sign = 1 if node.op in ("sup", "argmax") else -1
        s, y = _best_three(steps, scanned := sign * body(place(steps)) + 0 * steps)
        at_first, at_last = s[1] == steps[0], s[1] == steps[-1]
        sure = ~np.isnan(plain(scanned)).any(axis=0) & (~at_first | rungs.first) & (~at_last | rungs.last)
        sure &= drift(y[1]) <= 1e-3 * np.abs(plain(y[1]))
        for _ in range(_ROUNDS):
            finer = np.stack([s[0], (2 * s[0] + s[1]) / 3, (s[0] + 2 * s[1]) / 3, s[1]])
            finer = np.concatenate([finer, [(2 * s[1] + s[2]) / 3, (s[1] + 2 * s[2]) / 3, s[2]]])
            if whole and not (below and above):
                finer = np.round(finer)
            s, y = _best_three(finer, sign * body(place(finer)) + 0 * finer)
        ends = [np.full_like(s[0], end) for end, held in ((steps[0], rungs.first), (steps[-1], rungs.last)) if held]
        self.guesses[node] = np.where(sure, np.concatenate([s, ends] if ends else [s]), np.nan)
        settled = whole & (plain(place(s[2]) - place(s[0])) <= 2)
        if node.op in ("sup", "inf"):
            estimate, error = sign * y[1], plain(y[1] - reduce(np.minimum, y))
        else:
            estimate, error = place(s[1]), plain(place(s[2]) - place(s[0]))
        if not sure.any():
            raise CannotTell("floats cannot locate the extremum")
        return np.where(sure, estimate + np.where(settled, 0, error) * _SPREAD / 4, np.nan)


def _best_three(steps: Array, heights: Array) -> tuple[Array, Array]:
    """At each point, the highest sample and the nearest different one on each side."""
    best = np.nan_to_num(plain(heights), nan=-np.inf).argmax(axis=0)[None]
    steps = np.broadcast_to(steps, plain(heights).shape)
    here = np.take_along_axis(steps, best, 0)
    before, after = (steps < here).sum(axis=0) - 1, (steps <= here).sum(axis=0)
    chosen = np.stack([np.maximum(before, 0), best[0], np.minimum(after, len(steps) - 1)])
    return np.take_along_axis(steps, chosen, 0), np.take_along_axis(heights, chosen, 0)
