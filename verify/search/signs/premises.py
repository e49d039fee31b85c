"""Choosing the hypotheses that bear on a conclusion, and what the sample points say about signs."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from symbolic.language.build import FALSE, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace
from symbolic.language.tree import Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.rules.arithmetic import combine, is_comparison, sign_reader
from verify.kernel.rules.decomposition import comparisons
from verify.numeric.probe import looks_false, samples, values
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import atoms

ROUNDING = 1e-12
OPENED_BY_ALGEBRA = ("abs", "min", "max", "sign", "sqrt", "floor", "ceil")
SIGNED_BY_SHAPE = ("e", "pi", "exp", "cosh", "abs", "sqrt", "norm", "spectral_radius", "pow")


@lru_cache(maxsize=1 << 14)
def is_arithmetic(statement: Expr) -> bool:
    """Comparisons of real numbers, joined by connectives."""
    return all(is_comparison(c) and all(side.sort.is_real for side in c.args) for c in comparisons(statement))


def relevant(goal: Goal) -> list[Expr]:
    """The arithmetic hypotheses that a chain of shared atoms links to the conclusion."""
    candidates = [h for h in goal.hypotheses if is_arithmetic(h)]
    if goal.conclusion is FALSE:
        return candidates
    reached, size = set(_links(goal.conclusion)), -1
    while size < len(reached):
        size = len(reached)
        reached.update(x for h in candidates if not reached.isdisjoint(_links(h)) for x in _links(h))
    return [h for h in candidates if not reached.isdisjoint(_links(h))]


@lru_cache(maxsize=1 << 14)
def _links(expr: Expr) -> frozenset[Expr]:
    """The atoms, and those inside an atom that algebra can open."""
    inner = (_links(part) for x in atoms(expr) if x.op in OPENED_BY_ALGEBRA for part in x.args if part.sort.is_real)
    return frozenset(atoms(expr)).union(*inner)


def with_evident_signs(at: Attempt) -> Attempt:
    """Add what the shape of an atom says of its sign, and that a < b between integers means a + 1 <= b."""
    signs = sign_reader(())
    for x in dict.fromkeys(x for s in (at.goal.conclusion, *relevant(at.goal)) for x in atoms(s)):
        if x.op in SIGNED_BY_SHAPE and x.sort.is_real and -1 not in signs(x) and not at.goal.evident(lt(0, x)):
            at = at.have((le if 0 in signs(x) else lt)(0, x), lambda side, x=x: side.close(combine, (), x))  # type: ignore[misc]
    for h in relevant(at.goal):
        if (
            h.op == "lt"
            and all(side.sort == INT for side in h.args)
            and not at.goal.evident(le(h.args[0] + 1, h.args[1]))
        ):
            at = at.fact("integer-gap", *h.args)
    return at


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
