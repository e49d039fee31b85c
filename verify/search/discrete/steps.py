"""Small proof steps that need no search."""

from collections.abc import Callable, Iterable

from symbolic.language.build import conjuncts
from symbolic.language.tree import Expr, Operand, term
from verify.kernel.rules import facts
from verify.search.algebra.forms import same_as
from verify.search.attempt import Attempt, Prover

Simplifier = Callable[[Attempt], Attempt]
"""Returns the attempt that it was given if it has nothing to do."""


def replace_by_fact(at: Attempt, old: Expr, new: Operand, name: str, *values: Operand) -> Attempt:
    """Put `new` for `old`, where a fact says that they are equal, up to rearrangement."""
    equation = conjuncts(facts.instance(name, tuple(map(term, values)))[1])[-1]

    def by_fact(side: Attempt) -> None:
        side = side.fact(name, *values)
        same_as(side, equation)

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


def first_proof(at: Attempt, provers: Iterable[Prover], share: float) -> bool:
    """Try each in turn, with this part of the time that is then left."""
    return any(at.tries(prover, share) for prover in provers)
