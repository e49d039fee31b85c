"""The tactics for expectations. The solvers load when one is first needed."""

from importlib import import_module

import numpy as np

from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.expectations import integrable
from verify.search.core.attempt import Attempt
from verify.search.estimation.lines.tactics import by_abstract_line


def _run(at: Attempt, module: str, name: str) -> None:
    with np.errstate(all="ignore"):  # a weight may have no value at some typical point
        getattr(import_module(f"verify.search.estimation.chance.{module}"), name)(at)


def is_about_means(at: Attempt) -> bool:
    conclusion = at.goal.conclusion
    return "expectation" in conclusion.ops and (conclusion.op == "eq" or is_comparison(conclusion))


def by_growth(at: Attempt) -> None:
    if at.goal.conclusion.op == "finite" and at.goal.conclusion.args[0].op == "expectation":
        at.apply(integrable)


def by_given_means(at: Attempt) -> None:
    """Many lines only add up what is given of expectations."""
    if any(h.op == "forall" and "expectation" in h.ops for h in at.goal.hypotheses):
        by_abstract_line(at)


def by_averaging(at: Attempt) -> None:
    _run(at, "averaging", "by_averaging")


def by_induction(at: Attempt) -> None:
    _run(at, "recursions", "by_induction")
