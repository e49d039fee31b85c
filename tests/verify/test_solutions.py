"""Lines about functions of time: what the reader refuses, how long a solution counts, and its figure in the report."""

import re

import pytest

from verify.claims.errors import ClaimFileError
from verify.claims.load import build_claim
from verify.engine.flows import check_solutions
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.kernel.obligation import obligation
from verify.numeric.results import GridSettings
from verify.report.latex.solutions import solutions_figure
from verify.search.core.attempt import Search
from verify.search.strategy import quick_witness


def proposition(run, show, variables="t in [0, oo)"):
    return build_claim({"id": "c", "for": variables, "run": run, "show": show}).proposition


@pytest.mark.parametrize(
    ("run", "show", "message"),
    [
        (["X'(t) = -X(t - 1)"], "X(t) <= 1", "at another time"),
        (["X'(t) = -X(t)", "X'(t) <= 1"], "X(t) <= 1", "two lines give a derivative"),
        (["X(t) = exp(-t)"], "X(t) <= 1", "gives a derivative"),
        (["X'(t) = Y'(t)", "Y'(t) = X'(t)"], "X(t) <= 1", "through itself"),
        (["X''(t) = -X'(t)/t"], "X''(t) <= 1", "need not exist at time 0"),
    ],
)
def test_a_line_with_no_one_meaning_is_refused(run, show, message):
    with pytest.raises(ClaimFileError, match=message):
        proposition(run, show)


def test_a_start_cannot_refute_a_claim_about_all_time():
    with pytest.raises(Rejected, match="for all time"):
        obligation(proposition(["X'(t) = X(t)^2", "X(0) = 1"], "limit(X(s), s -> oo) == 0", []), "refuted", {}, None)


@pytest.mark.parametrize(
    ("run", "height"),
    [(["X'(t) = 1", "X(0) = 0"], lambda t: t), (["X'(t) = 3*abs(X(t))^(2/3)", "X(0) = 0"], lambda t: t**3)],
    ids=["from a start", "by a formula"],
)
def test_the_figure_shows_the_solution_of_the_counterexample(run, height):
    class Plain:
        def inline(self, node):
            return node.label

    claim = proposition(run, "X(t) <= 0")
    certificate = quick_witness(claim, Search.lasting(20)).certificate
    assert check(claim, certificate).verdict == "refuted"
    figure = solutions_figure(claim, certificate.witness, Plain())
    points = [tuple(map(float, pair)) for pair in re.findall(r"\(([-\d.e]+),([-\d.e]+)\)", figure)]
    assert len(points) > 50
    assert [x for _, x in points] == pytest.approx([height(t) for t, _ in points], abs=1e-3)


@pytest.mark.parametrize(("show", "outcome"), [("X(1) <= 1/2", "holds"), ("X(1) <= 1/3", "violated")])
def test_the_grid_follows_a_claim_with_no_variable(show, outcome):
    claim = proposition(["X'(t) = -X(t)", "X(0) = 1"], show, [])
    assert check_solutions(claim, GridSettings())[0].outcome == outcome
