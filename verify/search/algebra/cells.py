"""Real algebra's last resort: choosing the premises and the order of atoms for a cylindrical decomposition."""

from collections.abc import Iterator

from symbolic.language.build import FALSE
from symbolic.language.tree import Expr
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.decomposition import comparisons, decompose
from verify.search.algebra.forms import atoms, nonzero_divisors
from verify.search.algebra.premises import is_arithmetic, needs_more_than_algebra, relevant
from verify.search.attempt import Attempt

WORK_PER_SECOND = 500_000
MOST_ATOMS = 8


def by_cells(at: Attempt, work: int) -> None:
    """`work` is the most that one decomposition may do."""
    conclusion = at.goal.conclusion
    if not is_arithmetic(conclusion):
        return
    usable = [h for h in relevant(at.goal) if all(at.shows(*nonzero_divisors(slack(c))) for c in comparisons(h))]
    for premises in _selections(conclusion, usable):
        order = elimination_order([conclusion, *premises])
        if len(order) <= MOST_ATOMS and not needs_more_than_algebra(conclusion, premises):
            allowed = min(work, int(WORK_PER_SECOND * at.search.seconds_left))
            if at.tries(lambda at: at.close(decompose, premises, order, allowed)):  # noqa: B023
                return


def _selections(conclusion: Expr, hypotheses: list[Expr]) -> Iterator[tuple[Expr, ...]]:
    """From few to many: simple bounds on the conclusion's own atoms, all that is about them, and everything."""
    own = set(atoms(conclusion))
    local = [h for h in hypotheses if own.issuperset(atoms(h))]
    bounds = [h for h in local if h.op in ("lt", "le") and h.size <= 7]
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
