"""The sign of a polynomial from its coefficients, once each variable is measured from the ends of its range."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from math import prod

from symbolic.language.build import lt
from symbolic.language.tree import Expr
from verify.kernel.goal import Goal
from verify.kernel.polynomials import coefficients_in
from verify.kernel.rules.arithmetic import Range, coefficients, slack
from verify.search.core.attempt import Attempt
from verify.search.signs.oracle import sampled_signs
from verify.search.signs.premises import relevant
from verify.search.terms.rational import atoms, ordered_ring

MOST_TERMS = 60_000


@lru_cache(maxsize=1 << 14)
def slopes(comparison: Expr) -> dict[Expr, Expr]:
    """For each atom in which the slack is a polynomial of degree one, its coefficient."""
    ring = ordered_ring([slack(comparison)])
    top, bottom = ring.quotient(slack(comparison))
    linear = [i for i, degree in enumerate(top.degrees()) if degree == 1 and bottom.is_one()]
    return {ring.atoms[i]: ring.expression(coefficients_in(top, i)[1]) for i in linear}


def by_coefficients(at: Attempt, tries: int) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op not in ("lt", "le"):
        return
    ring = ordered_ring([slack(conclusion)])
    top, bottom = ring.quotient(slack(conclusion))
    if not bottom.is_one() or prod(int(d) + 1 for d in top.degrees()) > MOST_TERMS:
        return
    bounds = [h for h in relevant(at.goal) if h.op in ("lt", "le")]
    present = tuple(x for x, degree in zip(ring.atoms, top.degrees(), strict=False) if degree > 0)
    for ranges in islice(_plans(at.goal, bounds, present), tries):
        at.check_time()
        if at.tries(lambda at, ranges=ranges: at.close(coefficients, ranges)):  # type: ignore[misc]
            return


def _plans(goal: Goal, bounds: list[Expr], present: tuple[Expr, ...]) -> Iterator[tuple[Range, ...]]:
    """Orders of elimination with a choice of bounds. The first takes later variables first, as they were declared."""
    age = {x: i for i, x in enumerate(dict.fromkeys(x for h in goal.hypotheses for x in atoms(h)))}

    def ends(x: Expr, done: frozenset[Expr], side: int) -> list[Expr | None]:
        usable = [
            h for h in bounds if x in slopes(h) and done.isdisjoint(atoms(h)) and _side(goal, slopes(h)[x]) == side
        ]
        own = [h for h in usable if all(age[y] <= age[x] for y in atoms(h))]
        ranked = sorted(usable, key=lambda h: (h not in own, -len(atoms(h)), -bounds.index(h)))
        return list(ranked[:3]) or [None]

    def extend(pending: frozenset[Expr], done: frozenset[Expr], detours: int) -> Iterator[tuple[Range, ...]]:
        """Those that leave the first choice exactly `detours` times."""
        if not pending:
            yield from [()] if detours == 0 else []
            return
        for i, x in enumerate(sorted(pending, key=lambda x: (-age.get(x, len(age)), hash(x)))[: detours + 1]):
            lower, upper = (ends(x, done, side) if x in age else [None] for side in (1, -1))
            for j, low in enumerate(lower):
                for k, high in enumerate(upper):
                    if i + j + k <= detours:
                        more = {y for h in (low, high) if h for y in atoms(h)}
                        for rest in extend((pending | more) - {x}, done | {x}, detours - i - j - k):
                            yield ((x, low, high), *rest) if low or high else rest

    seen = set()
    for detours in range(4):
        for plan in extend(frozenset(present), frozenset(), detours):
            if plan not in seen:
                seen.add(plan)
                yield plan


def _side(goal: Goal, slope: Expr) -> int:
    if slope.rational is not None:
        return 1 if slope.rational > 0 else -1
    if goal.evident(lt(0, slope)) or goal.evident(lt(0, -slope)):
        return 1 if goal.evident(lt(0, slope)) else -1
    return sum(sampled_signs(goal, slope))
