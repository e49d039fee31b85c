"""Sines and cosines of an angle that grows with the index, written through those at the earliest index."""

from itertools import permutations

from symbolic.language.sorts import INT
from symbolic.language.tree import ZERO, Expr
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import repeatedly
from verify.search.sequences.unfolding import FURTHEST_SHIFT
from verify.search.terms.linear import shifted
from verify.search.terms.rational import identity, occurring, tidy


def normalise_angles(at: Attempt) -> Attempt:
    return repeatedly(at, _turned) if not at.goal.ops.isdisjoint(("sin", "cos")) else at


def _turned(at: Attempt) -> Attempt:
    waves = list(occurring(at, is_wave))
    for late, early in permutations(waves, 2):
        u, v = late.args[0], early.args[0]
        for k in sorted((k for k in u.free & v.free if k.sort == INT), key=repr):
            turn = tidy(shifted(u, k, 1) - u)
            steps = None if turn is ZERO or k in turn.free else tidy((u - v) / turn).rational
            if steps == 0 and (v.size, hash(v)) < (u.size, hash(u)):
                return at.rewrite(u, v, identity)
            if steps is not None and steps.q == 1 and 0 < steps <= FURTHEST_SHIFT:
                return at.rewrite_by(
                    "sin-sum" if late.op == "sin" else "cos-sum", u, v if steps == 1 else tidy(u - turn), turn
                )
    return at


def is_wave(expr: Expr) -> bool:
    return expr.op in ("sin", "cos") and expr.sort.is_real and any(x.sort == INT for x in expr.free)
