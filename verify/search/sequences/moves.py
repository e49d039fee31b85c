"""Small proof steps that need no search."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from symbolic.language.build import FALSE, all_of, conjuncts, disjuncts, eq, ne
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Operand, term
from verify.kernel.goal import Goal
from verify.kernel.rules import facts, logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.premises import linked
from verify.search.terms.linear import is_power
from verify.search.terms.rational import same_as

SEQUENCES = ("at", "sum", "product", "factorial", "binomial", "matpow")
Simplifier = Callable[[Attempt], Attempt]
"""Returns the attempt that it was given if it has nothing to do."""


def is_inequality(statement: Expr) -> bool:
    return statement.op in ("le", "lt") and is_comparison(statement)


def replace_by_fact(at: Attempt, old: Expr, new: Operand, name: str, *values: Operand) -> Attempt:
    """Put `new` for `old`, where a fact says that they are equal, up to rearrangement."""
    equation = conjuncts(facts.instance(name, tuple(map(term, values)))[1])[-1]

    def by_fact(side: Attempt) -> None:
        side = use_fact(side, name, *values)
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


def parameters_show(at: Attempt, *conditions: Expr) -> bool:
    """`Attempt.shows`, from the hypotheses on the parameters that bear on each condition, which is far quicker."""
    parts = (part for part in conjuncts(all_of(*conditions)) if not at.goal.evident(part))
    return all(Attempt(Goal(bearing_on(at, part), FALSE), at.search).shows(part, seconds=0.3) for part in parts)


def bearing_on(at: Attempt, expr: Expr) -> tuple[Expr, ...]:
    return tuple(linked(informative(parameters(at), any(x.sort == COMPLEX for x in expr.free)), expr))


@lru_cache(maxsize=1 << 10)
def informative(hypotheses: tuple[Expr, ...], about_complex: bool) -> tuple[Expr, ...]:
    """No sample satisfies an equation, so those that hold anyway, or that only name complex numbers, are left out."""
    others = tuple(h for h in hypotheses if h.op != "eq")
    return tuple(
        h
        for h in hypotheses
        if h.op != "eq" or ((about_complex or all(x.sort != COMPLEX for x in h.free)) and looks_false(others, h))
    )


def use_fact(at: Attempt, name: str, *values: Operand) -> Attempt:
    """`Attempt.fact`, for side conditions on the parameters; of two alternatives it tries the later first."""
    *sides, rest = at.apply(facts.fact, name, tuple(map(term, values)))
    for side in sides:
        options = disjuncts(side.goal.conclusion)
        if len(options) > 1:
            side = side.then(
                logic.suppose, next((part for part in options[:0:-1] if parameters_show(at, part)), options[0])
            )
        parts = side.apply(logic.split) if side.goal.conclusion.op == "and" else [side]
        for part in parts:
            parameters_show(at, part.goal.conclusion)
            part.solve()
    return rest


def is_nonzero(at: Attempt, x: Expr) -> bool:
    """Random samples miss a zero, so one is looked for."""
    if at.goal.evident(ne(x, 0)):
        return True
    return not looks_false((*bearing_on(at, x), eq(x, 0)), FALSE) and parameters_show(at, ne(x, 0))


def parameters(at: Attempt) -> tuple[Expr, ...]:
    return tuple(h for h in at.goal.hypotheses if h.op != "forall" and "finite" not in h.ops and not about_sequences(h))


def without_sequences(at: Attempt) -> Attempt:
    """Forget the hypotheses about sequences, but for those on their start values."""
    return at.keep(parameters(at).__contains__)


@lru_cache(maxsize=1 << 14)
def about_sequences(statement: Expr) -> bool:
    return any(
        (is_power(node) or node.op in SEQUENCES) and any(x.sort == INT for x in node.free)
        for node in subterms(statement, under_binders=True)
    )


def across(at: Attempt, wanted: Expr, equivalence: Expr) -> Attempt:
    """Add one side of an equivalence whose other side is a hypothesis."""

    def prove(side: Attempt) -> None:
        for case in side.apply(logic.either, equivalence):
            case.apply(logic.assumption)

    return at.have(wanted, prove).without(equivalence)
