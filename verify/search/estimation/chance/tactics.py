"""The tactics for expectations. The solvers load when one is first needed."""

from importlib import import_module

import numpy as np

from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.moments import laws
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.expectations import integrable
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import from_the_law, law_at
from verify.search.estimation.lines.tactics import by_abstract_line
from verify.search.estimation.terms import parts_of

FEW_SUMMANDS = 3


def _run(at: Attempt, module: str, name: str) -> None:
    with np.errstate(all="ignore"):  # a weight may have no value at some typical point
        getattr(import_module(f"verify.search.estimation.chance.{module}"), name)(at)


def is_about_means(at: Attempt) -> bool:
    conclusion = at.goal.conclusion
    return "expectation" in conclusion.ops and (conclusion.op == "eq" or is_comparison(conclusion))


def by_growth(at: Attempt) -> None:
    if at.goal.conclusion.op == "finite" and at.goal.conclusion.args[0].op == "expectation":
        at.apply(integrable)


def by_law(at: Attempt) -> None:
    """That a draw lies in its range."""
    conclusion = at.goal.conclusion
    for d in (t for t in conclusion.args if conclusion.op == "le" and t.op == "at" and t.args[0].op == "draws"):
        if (law := law_at(at.goal.hypotheses, *d.args)) and law.op == "uniform":
            from_the_law(at, law).apply(logic.assumption)


def by_naming_the_count(at: Attempt) -> None:
    """A mean of ten summands is written out term by term, and one of n is not."""
    for law in laws(at.goal.hypotheses):
        if law.op == "uniform" and (law.args[5].rational or 0) > FEW_SUMMANDS:
            at.then(logic.name, at.fresh("n", INT), law.args[5]).solve()


def by_given_means(at: Attempt) -> None:
    """Many lines only add up what is given of expectations."""
    if any(h.op == "forall" and "expectation" in h.ops for h in at.goal.hypotheses):
        by_abstract_line(at)


def is_local(at: Attempt) -> bool:
    """False if the conclusion ties a general step to the start, and no hypothesis speaks of that step's mean."""
    indices = [t.args[1] for t in parts_of(at.goal.conclusion) if t.op == "at" and t.args[0].op == "component"]
    general = {x for index in indices for x in index.free}
    is_told = any(h.op != "finite" and "expectation" in h.ops and h.free & general for h in at.goal.hypotheses)
    return is_told or not general or all(index.free for index in indices)


def by_averaging(at: Attempt) -> None:
    if is_local(at):
        _run(at, "averaging", "by_averaging")


def by_tangent(at: Attempt) -> None:
    if is_local(at):
        _run(at, "outcomewise", "by_tangent")


def by_moments(at: Attempt) -> None:
    """Linear comparisons gain nothing from them."""
    conclusion = at.goal.conclusion
    curved = (t for t in subterms(conclusion) if t.op in ("mul", "pow", "sqrt", "norm", "abs", "value"))
    if conclusion.op in ("contains", "in_domain") and conclusion.args[1].op == "expectation":
        _run(at, "moments", "by_convex_set")
    elif is_about_means(at) and is_local(at) and any(map(_is_curved, curved)):
        _run(at, "moments", "by_moments")


def _is_curved(term: Expr) -> bool:
    held = ["expectation" in arg.ops for arg in term.args]
    return all(held) if term.op == "mul" else any(held)


def by_majorant(at: Attempt) -> None:
    if at.goal.conclusion.op == "le":
        _run(at, "moments", "by_majorant")


def by_induction(at: Attempt) -> None:
    _run(at, "recursions", "by_induction")
