"""Choosing the hypotheses that bear on a conclusion: those linked to it by a chain of shared variables, or atoms."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from symbolic.language.build import FALSE, le, lt
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr
from verify.kernel.goal import Goal
from verify.kernel.rules.arithmetic import combine, is_comparison, sign_reader
from verify.kernel.rules.decomposition import comparisons
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import atoms

OPENED_BY_ALGEBRA = ("abs", "min", "max", "sign", "sqrt", "floor", "ceil")
SIGNED_BY_SHAPE = ("e", "pi", "exp", "cosh", "abs", "sqrt", "norm", "spectral_radius", "pow")


@lru_cache(maxsize=1 << 14)
def is_arithmetic(statement: Expr) -> bool:
    """Comparisons of real numbers, joined by connectives."""
    return all(is_comparison(c) and all(side.sort.is_real for side in c.args) for c in comparisons(statement))


def linked(
    hypotheses: Sequence[Expr], start: Expr, links: Callable[[Expr], frozenset[Expr]] = lambda s: s.free
) -> list[Expr]:
    reached, size = set(links(start)), -1
    while size < len(reached):
        size = len(reached)
        reached.update(*[links(h) for h in hypotheses if not reached.isdisjoint(links(h))])
    return [h for h in hypotheses if not reached.isdisjoint(links(h))]


def connected(goal: Goal) -> set[Expr]:
    """By variables, with the hypotheses that have none; all, if the conclusion has none."""
    found = linked(goal.hypotheses, goal.conclusion) if goal.conclusion.free else goal.hypotheses
    return {*found, *(h for h in goal.hypotheses if not h.free)}


@lru_cache(maxsize=1 << 10)
def relevant(goal: Goal) -> tuple[Expr, ...]:
    """The arithmetic hypotheses, by atoms."""
    candidates = [h for h in goal.hypotheses if is_arithmetic(h)]
    return tuple(candidates if goal.conclusion is FALSE else linked(candidates, goal.conclusion, _links))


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
