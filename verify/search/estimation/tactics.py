"""The tactics for goals with function classes or abstract vectors. The solvers load when one is first needed."""

from importlib import import_module

from symbolic.language.build import FALSE
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.goal import Goal
from verify.search.core.attempt import Attempt
from verify.search.estimation.unrolling import stationary
from verify.search.logic.connectives import integer_range

_OTHERS = frozenset(("or", "implies", "exists", "sup", "inf", "limit", "product", "floor", "ceil"))


def _has_vectors(statement: Expr) -> bool:
    return any(map(is_abstract, statement.free))


def _rests_on_the_class(goal: Goal) -> bool:
    """An inequality about f with no steps to count and nothing assumed of vectors: no other tactic has a hold on it."""
    assumed = (h for h in goal.hypotheses if h.op != "member" and h not in stationary(goal))
    return (
        goal.conclusion.op == "le"
        and "value" in goal.conclusion.ops
        and all(x.sort != INT for x in goal.free)
        and not any(map(_has_vectors, assumed))
    )


def by_mean(at: Attempt) -> None:
    if _has_vectors(at.goal.conclusion):
        import_module("verify.search.estimation.averages").by_mean(at)


def by_interpolation(at: Attempt) -> None:
    if _rests_on_the_class(at.goal):
        _prove(at)


def for_all_steps_at_once(at: Attempt) -> None:
    """Where a bound has a power of the step, induction is cheaper than a proof for each of a few steps."""
    powers = (t for t in subterms(at.goal.conclusion) if t.op == "pow" and _has_vectors(at.goal.conclusion))
    ranges = (integer_range(at, k) for t in powers for k in t.args[1].free if k.sort == INT)
    if any(ends and ends[1] - ends[0] > 1 for ends in ranges):
        by_vectors(at)


def without_vectors(at: Attempt) -> None:
    """A conclusion about numbers alone seldom needs a hypothesis about vectors."""
    conclusion = at.goal.conclusion
    if conclusion is not FALSE and not _has_vectors(conclusion) and any(map(_has_vectors, at.goal.hypotheses)):
        at.keep(lambda h: not _has_vectors(h)).solve()


def by_vectors(at: Attempt) -> None:
    if any(map(_has_vectors, at.goal.statements)) and not _rests_on_the_class(at.goal):
        _prove(at)


def _prove(at: Attempt) -> None:
    import_module("verify.search.estimation.plan").prove(at)


def is_about_numbers(at: Attempt) -> bool:
    """Not a plain inequality in vectors, which the tactics for numbers would only hand back in another shape."""
    goal = at.goal
    plain = goal.conclusion.op in ("le", "lt") and _has_vectors(goal.conclusion) and _OTHERS.isdisjoint(goal.ops)
    return at.search.quick or not plain
