"""The tactics for single lines of a proof. The solvers load when one is first needed."""

from importlib import import_module

import numpy as np

from symbolic.language.build import FALSE
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import Expr
from verify.kernel.rules import oracles
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.probe import is_bound
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.membership import JUSTIFIED, close_by_reason
from verify.search.estimation.terms import parts_of
from verify.search.terms.rational import atoms

MANY_NUMBERS = 5


def _run(at: Attempt, module: str, name: str) -> None:
    with np.errstate(all="ignore"):  # a weight may have no value at some typical point
        getattr(import_module(f"verify.search.estimation.lines.{module}"), name)(at)


def _is_line(conclusion: Expr) -> bool:
    if is_comparison(conclusion):
        return conclusion.op != "ne" and slack(conclusion).sort.is_real
    return conclusion is FALSE or (conclusion.op == "eq" and conclusion.args[0].sort == VECTOR)


def _is_unspecified(statement: Expr) -> bool:
    """Does it speak of vectors, maps or free sequences, of which only hypotheses can tell?"""
    free = (t.args[0].op == "variable" for t in parts_of(statement) if t.op == "at")
    return "apply" in statement.ops or any(map(is_abstract, statement.free)) or any(free)


def is_abstract_line(at: Attempt) -> bool:
    return _is_line(at.goal.conclusion) and _is_unspecified(at.goal.conclusion)


def is_line_of_numbers(at: Attempt) -> bool:
    """It may follow from facts about vectors, from instances, or from long hypotheses in many numbers."""
    conclusion, hypotheses = at.goal.conclusion, at.goal.hypotheses
    if not _is_line(conclusion) or _is_unspecified(conclusion):
        return False
    if any(_is_unspecified(h) for h in hypotheses if h.op not in ("member", "at")):
        return True
    long = [h for h in hypotheses if is_comparison(h) and h.op != "ne" and not is_bound(h)]
    return bool(long) and len({x for h in (conclusion, *long) for x in atoms(h)}) >= MANY_NUMBERS


def by_routine(at: Attempt) -> None:
    _run(at, "step", "by_step")


def by_summing(at: Attempt) -> None:
    _run(at, "sums", "by_sums")


def by_unrolling(at: Attempt) -> None:
    _run(at, "unrolling", "by_unrolling")


def by_membership(at: Attempt) -> None:
    """That a point lies in a set, or a function in a class."""
    conclusion = at.goal.conclusion
    methods: tuple[Prover, ...] = (
        lambda goal: close_by_reason(Known(goal, corollaries=False)),
        lambda goal: goal.close(oracles.inherit),
        lambda goal: goal.close(oracles.spell_out, conclusion),
    )
    for method in methods if conclusion.op in JUSTIFIED else ():
        if at.tries(method, 0.7):
            return
