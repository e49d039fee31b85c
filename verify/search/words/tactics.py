"""The lines of the schedule for matrices of any size."""

from symbolic.language.build import FALSE
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.tree import Bind
from verify.kernel.rules import continuity, logic
from verify.search.calculus import tactics as calculus
from verify.search.core.attempt import Attempt, LooksFalse
from verify.search.words import limits, runs
from verify.search.words.numbers import is_about_numbers
from verify.search.words.prover import fitted, has_letters, prove
from verify.search.words.sampling.goals import looks_false
from verify.search.words.setting import has_arrays, is_of_open_size

_COMPOUND = ("and", "or", "implies", "iff", "forall", "exists", "finite", "at")


class Exhausted(LooksFalse):
    """No other tactic has a hold on a statement about matrices of any size."""


def is_about_letters(at: Attempt) -> bool:
    return (has_letters(at.goal) and bool(at.goal.free)) or not at.goal.conclusion.ops.isdisjoint(MATRIX_DOMAINS)


def by_fitting_sizes(at: Attempt) -> None:
    if (rest := fitted(at)) is not at:
        rest.solve()


def by_continuity(at: Attempt) -> None:
    near = at.goal.conclusion
    if isinstance(near, Bind) and near.op == "near" and near.body.op in ("lt", "ne") and has_arrays(near.body):
        at.close(continuity.holds_nearby)


def by_convergence(at: Attempt) -> None:
    if is_of_open_size(at.goal.conclusion):
        limits.by_convergence(at)


def by_differentiating(at: Attempt) -> None:
    """A derivative is put in before the algebra takes it for a letter."""
    calculus.derivatives(at)


def without_matrices(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion is not FALSE and not has_arrays(conclusion) and not any(x.sort.shape for x in conclusion.free):
        at.keep(lambda h: not has_arrays(h) and not any(x.sort.shape for x in h.free)).solve()


def by_words(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "or" and not all(map(is_about_numbers, conclusion.args)):
        return at.then(logic.suppose, conclusion.args[-1]).solve()
    if conclusion.op in _COMPOUND:
        return None
    if conclusion.op == "not":
        return at.then(logic.suppose, FALSE).solve()
    if looks_false(at):
        raise LooksFalse(at.goal)
    if at.search.quick:
        prove(at)
    else:
        at.tries(runs.along_the_run)
    if not at.closed and is_of_open_size(conclusion) and (at.search.quick or not _has_other_means(at)):
        raise Exhausted(at.goal)
    return None


def _has_other_means(at: Attempt) -> bool:
    """Cases, extrema and function classes are left to their own tactics."""
    others = ("abs", "min", "max", "sup", "inf", "limit", "diff", "sum", "integral", "entry")
    compound = any(h.op in ("or", "implies", "iff", "member") or "moves" in h.ops for h in at.goal.hypotheses)
    return compound or not at.goal.conclusion.ops.isdisjoint(others)
