"""The decision procedure for polynomial statements."""

from symbolic.language.build import FALSE, TRUE, all_of, any_of, ne, negate
from symbolic.language.tree import App, Expr
from verify.kernel.cylinders import Condition, Decomposition, Junction, Point
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack


@rule
def decompose(goal: Goal, premises: tuple[Expr, ...], atoms: tuple[Expr, ...], work: int) -> Subgoals:
    """No real values of the atoms make the premises true and the conclusion false. See `cylinders`."""
    point, divisors = solve_system((*premises, negate(goal.conclusion)), atoms, work)
    require(point is None, "the statement fails for some values of the atoms")
    return goal.needs(*premises, *(ne(d, 0) for d in divisors))


def solve_system(statements: tuple[Expr, ...], atoms: tuple[Expr, ...], work: int) -> tuple[Point | None, list[Expr]]:
    """A solution, if there is one at which none of the divisors vanishes. The last atom is eliminated first."""
    ring = Ring([*atoms, *(slack(c) for statement in statements for c in comparisons(statement))])
    require(tuple(ring.atoms) == atoms and all(x.sort.is_real for x in atoms), "the atoms must be listed, and real")
    cells = Decomposition(len(atoms), work)

    def formula(statement: Expr) -> Condition | Junction:
        if is_comparison(statement):
            return cells.condition(*ring.quotient(slack(statement)), SLACK_SIGNS[statement.op])
        statement = _junction(statement)
        require(statement.op in ("and", "or", "true", "false"), "a statement is not about polynomials")
        return Junction(statement.op in ("and", "true"), tuple(map(formula, statement.args)))

    return cells.solution(Junction(True, tuple(map(formula, statements)))), ring.divisors


def comparisons(statement: Expr) -> list[Expr]:
    """The parts that the connectives join."""
    if statement.op in ("and", "or", "implies", "iff") or statement in (TRUE, FALSE):
        return [leaf for part in statement.args for leaf in comparisons(part)]
    return [statement]


def _junction(statement: Expr) -> Expr:
    match statement:
        case App("implies", (a, b)):
            return App("or", (negate(a), b))
        case App("iff", (a, b)):
            return App("or", (all_of(a, b), negate(any_of(a, b))))
    return statement
