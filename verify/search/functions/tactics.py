"""The tactics for goals with function classes or abstract vectors. The solvers load when one is first needed."""

from importlib import import_module

from symbolic.language.build import FALSE
from symbolic.language.explicit import is_abstract
from symbolic.language.tree import Expr
from verify.search.attempt import Attempt, tactic


def _has_vectors(statement: Expr) -> bool:
    return any(map(is_abstract, statement.free))


@tactic(rank=19, quick=True)
def without_vectors(at: Attempt) -> None:
    """A conclusion about numbers alone seldom needs a hypothesis about vectors."""
    if not _has_vectors(at.goal.conclusion) and any(map(_has_vectors, at.goal.hypotheses)):
        if at.goal.conclusion is not FALSE:
            at.keep(lambda h: not _has_vectors(h)).solve()


@tactic(rank=25, share=0.95)
def by_vectors(at: Attempt) -> None:
    if any(map(_has_vectors, at.goal.statements)):
        import_module("verify.search.functions.plan").prove(at)
