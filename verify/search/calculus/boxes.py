"""Finding the cuts for the rule `box`. The most suspect box is cut first, so that a hopeless goal fails early."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from flint import arb, ctx

from symbolic.language.tree import Expr
from verify.kernel.boxes import Box, Constraints, middle
from verify.kernel.expansions import coefficient
from verify.kernel.goal import Goal
from verify.kernel.intervals import Empty, Interval
from verify.kernel.rules.subdivision import SHARPEN, box, counterexamples, remainder
from verify.search.core.attempt import Attempt, Stuck
from verify.search.signs.premises import connected

BITS = 128
_FINEST, _LARGEST = arb(2) ** -56, arb(2) ** 400


class Unclosed(Stuck):
    """`place` is the box at which the search gave up: it may hold a counterexample, a tight point or a singular one."""

    def __init__(self, goal: Goal, place: dict[Expr, Interval]) -> None:
        super().__init__(goal)
        self.place = place


@dataclass
class _Piece:
    box: Box
    cuts_made: dict[int, int]
    cut: int = SHARPEN
    parts: list[_Piece] = field(default_factory=list)


def subdivide(at: Attempt, limit: int) -> None:
    """Close the goal with at most `limit` cuts, or raise `Stuck`."""
    at = at.keep(connected(at.goal).__contains__)
    with ctx.workprec(BITS):
        constraints = counterexamples(at.goal)
        roots: list[_Piece] = []
        with suppress(Empty):
            roots.append(_Piece(constraints.whole(), {}))
        pending = list(roots)
        while pending:
            at.check_time()
            piece = pending.pop()
            try:
                constraints.sharpen(list(piece.box))
            except Empty:
                continue
            if (limit := limit - 1) < 0 or (cut := _direction(constraints, piece)) is None:
                leaves = (i for i, node in enumerate(constraints.nodes) if i in node.leaves)
                raise Unclosed(at.goal, {constraints.nodes[i].term: piece.box[i] for i in leaves})
            piece.cut = cut
            made = piece.cuts_made | {piece.cut: piece.cuts_made.get(piece.cut, 0) + 1}
            piece.parts = [_Piece(part, made) for part in remainder(constraints, piece.box, piece.cut)]
            pending += sorted(piece.parts, key=lambda part: _suspicion(constraints, part.box))
    cuts = []
    while roots:
        piece = roots.pop()
        cuts.append(piece.cut)
        roots += piece.parts
    at.apply(box, BITS, tuple(cuts))


def _suspicion(constraints: Constraints, piece: Box) -> float:
    """How nearly the conclusion fails in the middle of a box."""
    target = constraints.slacks.get(constraints.statements[0]) if constraints.statements else None
    if target is None:
        return 0
    leaves = constraints.nodes[target].leaves
    if not all(piece[i].bounded for i in leaves):
        return float("inf")
    value = constraints.expansions.jet(target, {i: piece[i].ball.mid() for i in leaves})
    return float(value) if value is not None and value.is_finite() else float("inf")


def _direction(constraints: Constraints, piece: _Piece) -> int | None:
    """The leaf that adds most to the widths of the comparisons that are still in doubt."""
    sides = piece.box
    doubtful = [i for i in constraints.slacks.values() if sides[i].low <= 0 <= sides[i].high]
    first = constraints.slacks.get(constraints.statements[0]) if constraints.statements else None
    leaves = sorted(set[int]().union(*(constraints.nodes[i].leaves for i in doubtful)))
    candidates = [i for i in leaves if _divisible(sides[i])]
    if not candidates or (first in doubtful and not constraints.nodes[first].leaves.intersection(candidates)):
        return None
    if len(candidates) == 1:
        return candidates[0]
    shares = dict.fromkeys(candidates, 0.0)
    for i in doubtful:
        spread = _spread(constraints, i, sides, candidates)
        for leaf, width in spread.items():
            shares[leaf] += width / sum(spread.values()) * (2 if i == first else len(spread) > 1)
    # A leaf that is never cut could hide the one place where the goal is easy.
    return max(candidates, key=lambda leaf: (shares[leaf] + 0.02) * 0.9 ** piece.cuts_made.get(leaf, 0))


def _spread(constraints: Constraints, target: int, sides: Box, candidates: list[int]) -> dict[int, float]:
    leaves = constraints.nodes[target].leaves
    free = [i for i in candidates if i in leaves]
    if len(free) > 1 and all(sides[i].bounded for i in leaves):
        balls = {i: sides[i].ball for i in leaves}
        jets = {i: constraints.expansions.series(target, balls, i, 2) for i in free}
        if all(jet is not None for jet in jets.values()):
            slopes = {i: coefficient(jet, 1) for i, jet in jets.items()}
            widths = {
                i: float((s.rad() if s > 0 or s < 0 else s.abs_upper()) * balls[i].rad()) for i, s in slopes.items()
            }
            if 0 < sum(widths.values()) < float("inf"):
                return widths
    return {i: 1.0 if sides[i].bounded else 1.5 for i in free}


def _divisible(x: Interval) -> bool:
    size = abs(x)
    return bool(
        x.low < middle(x) < x.high
        and (not x.bounded or x.high - x.low > _FINEST * size.high)
        and size.high * _LARGEST > 1
        and size.low < _LARGEST
    ) or bool(not x.bounded and size.low < _LARGEST)
