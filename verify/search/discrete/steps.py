"""Small proof steps that need no search."""

from collections.abc import Callable, Iterator

from symbolic.language.build import conjuncts, eq
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Expr, Operand, term
from verify.kernel.rules import arithmetic, facts
from verify.kernel.rules.arithmetic import slack
from verify.search.attempt import Attempt

Simplifier = Callable[[Attempt], Attempt]
"""Returns the attempt that it was given if it has nothing to do."""


def occurring(at: Attempt, wanted: Callable[[Expr], bool]) -> Iterator[Expr]:
    """The subterms of the goal outside binders, innermost first."""
    return filter(wanted, subterms(*at.goal.statements))


def identity(at: Attempt) -> None:
    at.close(arithmetic.combine, (), ZERO)


def by_equation(at: Attempt, equation: Expr) -> None:
    """Close an equation whose two sides differ by as much as those of a hypothesis."""
    at.close(arithmetic.combine, (equation,), slack(equation))


def replace_by_fact(at: Attempt, old: Expr, new: Operand, name: str, *values: Operand) -> Attempt:
    """Put `new` for `old`, where a fact says that they are equal, up to rearrangement."""
    equation = conjuncts(facts.instance(name, tuple(map(term, values)))[1])[-1]

    def by_fact(side: Attempt) -> None:
        side = side.fact(name, *values)
        if equation is eq(old, new):
            side.solve()
        else:
            by_equation(side, equation)

    return at.rewrite(old, new, by_fact)


def use_equation(at: Attempt, old: Expr) -> Attempt:
    """Rewrite by the latest hypothesis that gives the value of `old`."""
    for h in reversed(at.goal.hypotheses):
        if h.op in ("eq", "iff") and h.args[0] is old:
            return at.rewrite(old, h.args[1])
    return at


def repeatedly(at: Attempt, *simplifiers: Simplifier) -> Attempt:
    """Apply the first simplifier that has something to do, until none has."""
    while True:
        for simplifier in simplifiers:
            if (simpler := simplifier(at)) is not at:
                at = simpler
                break
        else:
            return at
