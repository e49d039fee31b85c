"""Real algebra's last resort: choosing the premises and the order of atoms for a cylindrical decomposition."""

from collections.abc import Iterator

from symbolic.language.build import FALSE, negate
from symbolic.language.sorts import REAL
from symbolic.language.tree import Expr, Var
from verify.kernel.algebraic import sign_at
from verify.kernel.cylinders import Point
from verify.kernel.goal import Goal
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.kernel.rules.decomposition import comparisons, decompose, solve_system
from verify.numeric.probe import is_bound
from verify.search.core.attempt import Attempt, Stuck
from verify.search.signs.oracle import needs_more_than_algebra
from verify.search.signs.premises import is_arithmetic, relevant
from verify.search.terms.rational import atoms, nonzero_divisors

WORK_PER_SECOND = 500_000
MOST_ATOMS = 8
LEAST_WORK_TO_REFINE = 300_000


def by_cells(at: Attempt, work: int) -> None:
    """`work` is the most that one decomposition may do."""
    conclusion = at.goal.conclusion
    if not is_arithmetic(conclusion):
        return None
    usable = usable_premises(at)
    for premises in _selections(conclusion, usable):
        order = elimination_order([conclusion, *premises])
        cheaper_than_samples = len(order) <= 2 and work < LEAST_WORK_TO_REFINE
        if len(order) > MOST_ATOMS or (not cheaper_than_samples and needs_more_than_algebra(conclusion, premises)):
            continue
        allowed = min(work, int(WORK_PER_SECOND * at.search.seconds_left))
        try:
            return at.close(decompose, premises, order, allowed)
        except Stuck as stuck:
            at.check_time()
            # Cut short by the time, it has run out and not failed, so that a later round tries it again.
            at.search.overruns += allowed < work and "too large" in str(stuck.__cause__)
            if "too large" in str(stuck.__cause__) and work <= LEAST_WORK_TO_REFINE:
                break  # more premises would only add to it
    if work >= LEAST_WORK_TO_REFINE:
        by_few_constraints(at, usable, work)
    return None


def fails_somewhere(goal: Goal, work: int) -> bool:
    """For a goal in real variables alone. This sees what samples do not: a failure on a boundary, or at one point."""
    statements = (negate(goal.conclusion), *goal.hypotheses)
    if not all(is_arithmetic(s) and all(isinstance(x, Var) and x.sort == REAL for x in atoms(s)) for s in statements):
        return False
    order = elimination_order(list(statements))
    return len(order) <= MOST_ATOMS and solve_system(statements, order, work)[0] is not None


def usable_premises(at: Attempt) -> list[Expr]:
    return [h for h in relevant(at.goal) if all(at.shows(*nonzero_divisors(slack(c))) for c in comparisons(h))]


def by_few_constraints(at: Attempt, usable: list[Expr], work: int) -> None:
    """A decomposition for some of the premises either closes the goal, or gives a point; one that this breaks is added.

    That is far cheaper than one decomposition for all, where a stability test or a norm has brought in many.
    """
    denial = negate(at.goal.conclusion)
    order = elimination_order([denial, *usable])
    chosen = [h for h in usable if is_bound(h)]
    if len(order) > MOST_ATOMS or len(usable) < len(chosen) + 2 or needs_more_than_algebra(at.goal.conclusion, usable):
        return None
    while True:
        at.check_time()
        allowed = min(work, max(LEAST_WORK_TO_REFINE, int(WORK_PER_SECOND * at.search.seconds_left)))
        point, _ = solve_system((*chosen, denial), order, allowed)
        if point is None:
            return at.close(decompose, tuple(chosen), order, allowed)
        if not (broken := [h for h in usable if h not in chosen and not _holds(h, order, point)]):
            return None
        chosen.append(min(broken, key=lambda h: (len(atoms(h)), h.size)))


def _holds(statement: Expr, order: tuple[Expr, ...], point: Point) -> bool:
    """True of what is not a comparison, a conjunction or a disjunction, which is then never chosen."""
    if not is_comparison(statement):
        parts = (_holds(part, order, point) for part in statement.args)
        return any(parts) if statement.op == "or" else statement.op != "and" or all(parts)
    top, bottom = Ring([*order, slack(statement)]).quotient(slack(statement))
    return sign_at(top, point) * sign_at(bottom, point) in SLACK_SIGNS[statement.op]


def _selections(conclusion: Expr, hypotheses: list[Expr]) -> Iterator[tuple[Expr, ...]]:
    """From few to many: simple bounds on the conclusion's own atoms, all that is about them, and everything."""
    own = set(atoms(conclusion))
    local = [h for h in hypotheses if own.issuperset(atoms(h))]
    bounds = list(filter(is_bound, local))
    near = own.union(*(atoms(h) for h in hypotheses if h.op != "ne" and not own.isdisjoint(atoms(h))))
    wider = [h for h in hypotheses if h.op != "ne" and near.issuperset(atoms(h))]
    ordering = [h for h in local if h.op != "ne"]
    choices = [bounds, ordering, local, wider, hypotheses] if conclusion is not FALSE else [hypotheses]
    yield from dict.fromkeys(map(tuple, choices))


def elimination_order(statements: list[Expr]) -> tuple[Expr, ...]:
    """Brown's heuristic: an atom of low degree, in few and simple terms, is eliminated first, so it comes last."""
    slacks = [slack(c) for statement in statements for c in comparisons(statement)]
    ring = Ring(slacks)
    monomials = [m for term in slacks for part in ring.quotient(term) for m in part.monoms()]

    def weight(x: Expr) -> tuple[int, int, int]:
        own = [m for m in monomials if m[ring.position(x)]]
        return max((m[ring.position(x)] for m in own), default=0), max(map(sum, own), default=0), len(own)

    return tuple(sorted(ring.atoms, key=weight, reverse=True))
