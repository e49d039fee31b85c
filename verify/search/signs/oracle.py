"""Guessing from sample points whether a statement holds, and which sign a term has. A guess only chooses what to try.

These use the floats of `numeric/probe.py`. Near a tight point calculus needs more digits, and asks `samples.py`.
"""

from collections.abc import Iterable

import numpy as np

from symbolic.language.build import le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace
from symbolic.language.tree import Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.numerals import truth
from verify.kernel.rules.extrema import POINTS, VALUES
from verify.numeric.probe import looks_false, samples, values
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import atoms

ROUNDING = 1e-12
_BEYOND_FLOATS = ("forall", "exists", "near", "limit", "finite", *VALUES, *POINTS)


def seems_true(at: Attempt, statement: Expr, *assumed: Expr) -> bool:
    """A hypothesis that floats cannot evaluate would hide every counterexample, so those are left out."""
    known = [h for h in at.goal.assuming(*assumed).hypotheses if h.ops.isdisjoint(_BEYOND_FLOATS)]
    known = [h for h in known if h.free or "sum" not in h.ops]
    return truth(statement) is not False and not looks_false(known, statement)


def likely_sign(at: Attempt, term: Expr) -> int:
    """1 or -1 if the term seems to be on that side of zero throughout, else 0."""
    if at.goal.evident(lt(0, term)) or at.goal.evident(le(0, term)):
        return 1
    if at.goal.evident(lt(term, 0)) or at.goal.evident(le(term, 0)):
        return -1
    seen = sampled_signs(at.goal, term)
    if seen:
        return next(iter(seen)) if len(seen) == 1 else 0
    return 1 if at.shows(le(0, term)) else -1 if at.shows(le(term, 0)) else 0


def sampled_signs(goal: Goal, term: Expr) -> frozenset[int]:
    """The signs, zero apart, that the term clearly takes at sample points. Empty if there is no evidence."""
    points = samples(goal.hypotheses, term.free)
    found = values(term, points)
    seen = [sign for sign in (1, -1) if np.any(sign * found > 0)]
    if len(seen) == 2:  # rounding may be to blame for one of them
        sizes = {sign: np.nanmax(sign * found) for sign in seen}
        clear = [sign for sign in seen if sizes[sign] > ROUNDING * min(1, sizes[-sign])]
        seen = [sign for sign in seen if looks_false(goal.hypotheses, le(sign * term, 0))] or clear
    return frozenset(seen)


def needs_more_than_algebra(conclusion: Expr, premises: Iterable[Expr]) -> bool:
    """Does the goal look false once each atom is taken for a variable of its own?"""
    statements = (conclusion, *premises)
    opaque = dict.fromkeys(x for s in statements for x in atoms(s) if not isinstance(x, Var) or x.sort == INT)
    names: dict[Expr, Expr] = {x: Var(f"atom {i}") for i, x in enumerate(opaque)}
    conclusion, *premises = (replace(s, names) for s in statements)
    return bool(names) and looks_false(premises, conclusion)
