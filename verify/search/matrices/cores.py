"""A stability test gives many inequalities, of which a proof needs few.

The negated goal is a list of constraints. A decomposition for some of them either shows that they have no solution, or
gives one; a constraint that this solution breaks is then added. That is far cheaper than one decomposition for all.
"""

from symbolic.language.build import FALSE, negate
from symbolic.language.tree import Expr
from verify.kernel.algebraic import sign_at
from verify.kernel.cylinders import Point
from verify.kernel.polynomials import Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.kernel.rules.decomposition import decompose, solve_system
from verify.search.algebra.cells import WORK_PER_SECOND, elimination_order
from verify.search.algebra.premises import is_arithmetic
from verify.search.attempt import Attempt, tactic

MOST_ATOMS = 5
FEWEST_PARTS = 4
LEAST_WORK = 1_000_000


@tactic(rank=9, on=("or",), share=0.3)
def by_few_constraints(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op != "or" or len(conclusion.args) < FEWEST_PARTS or not is_arithmetic(conclusion):
        return
    at = at.then(logic.suppose, FALSE)
    usable = [h for h in at.goal.hypotheses if is_comparison(h) and is_arithmetic(h) and h.free <= conclusion.free]
    chosen = [h for h in usable if negate(h) not in conclusion.args and h.op != "ne" and h.size <= 7]
    order = elimination_order(usable)
    while len(order) <= MOST_ATOMS:
        at.check_time()
        work = max(LEAST_WORK, int(WORK_PER_SECOND * at.search.seconds_left))
        point, _ = solve_system(tuple(chosen), order, work)
        if point is None:
            at.close(decompose, tuple(chosen), order, work)
            return
        if not (broken := [h for h in usable if h not in chosen and not _holds(h, order, point)]):
            return
        chosen.append(min(broken, key=lambda h: h.size))


def _holds(constraint: Expr, order: tuple[Expr, ...], point: Point) -> bool:
    top, bottom = Ring([*order, slack(constraint)]).quotient(slack(constraint))
    return sign_at(top, point) * sign_at(bottom, point) in SLACK_SIGNS[constraint.op]
