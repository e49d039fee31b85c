"""The counterexample functions that are found, and the families that the grid samples."""

import pytest

from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.kernel.evaluation import enclose
from verify.search.core.attempt import Search
from verify.search.refute.members.display import iterates, member_text
from verify.search.refute.members.families import families
from verify.search.refute.members.refutation import worst_cases
from verify.search.refute.members.witness import find_function_witness
from verify.search.terms.constants import plain

DESCENT = "x[k+1] = x[k] - grad(f, x[k])"


def proposition(domain, show, run=(), **more):
    return build_claim({"for": domain, "run": list(run), "show": show, **more}).proposition


def witness(claim):
    certificate = find_function_witness(claim, Search.lasting(20), effort=2)
    assert check(claim, certificate).verdict == "refuted"
    return certificate.witness


def test_a_bound_that_no_quadratic_breaks_gets_a_huber_function():
    claim = proposition("f in smooth_convex(1)", "f(x[2]) - f(xstar) <= norm(x[0] - xstar)^2/10.01", [DESCENT])
    found = witness(claim)
    start = iterates(claim, found)["x[0]"]
    assert member_text(found["f"]) == f"1/2*x^2 - 1/2*max(0, x - {plain(start / 5).rational})^2"
    points = {name: float(enclose(term / start, 64)) for name, term in iterates(claim, found).items()}
    assert points == pytest.approx({"x[0]": 1, "x[1]": 0.8, "x[2]": 0.6})


def test_heavy_ball_cycles():
    run = ["x[k+1] = x[k] - grad(f, x[k])/9 + 4/9*(x[k] - x[k-1])"]
    show = "x[2] == x[-1] and x[3] == x[0] implies x[0] == xstar"
    assert witness(proposition("f in smooth_strongly_convex(1, 25)", show, run))["f"].op in ("spline", "piecewise")


def test_a_bound_that_first_fails_after_hundreds_of_steps():
    show = "f(x[k]) - f(xstar) <= 0.2495*norm(x[0] - xstar)^2/k"
    found = witness(proposition(["f in smooth_convex(1)", "k in integers[1, oo)"], show, [DESCENT]))
    assert 250 <= found["k"].rational < 300


def test_a_claim_that_holds_on_the_line_gets_a_hessian():
    show = "norm(grad(f, x))*norm(x - xstar) <= dot(grad(f, x), x - xstar)"
    found = witness(proposition(["f in quadratic(1, 4)", "x in vectors"], show))
    assert member_text(found["f"]) in ("1/2*x1^2 + 2*x2^2", "2*x1^2 + 1/2*x2^2")


def test_a_tight_bound_has_no_worst_case_beyond_it():
    claim = proposition("f in smooth_convex(1)", "f(x[2]) - f(xstar) <= norm(x[0] - xstar)^2/10", [DESCENT])
    assert not list(worst_cases(claim, Search.lasting(10), 10))


def test_the_grid_gets_ordinary_claims_that_state_their_horizon():
    claim = proposition(["f in smooth_convex(1)", "k in integers[0, oo)"], "f(x[k]) <= f(x[0])", [DESCENT])
    found = [family.within(40) for family in families(claim)]
    assert found[0].description == "quadratics on the line, k up to 4"
    assert found[1].description == "piecewise quadratics on the line, k up to 40"
    assert all(d.variable.sort.kind in ("real", "integer") for each in found for d in each.proposition.declarations)


def test_momentum_from_a_sequence_of_numbers_gets_a_counterexample_too():
    run = [
        "t[0] = 1",
        "t[k+1] = (1 + sqrt(1 + 4*t[k]^2))/2",
        "y[0] = x[0]",
        "x[k+1] = y[k] - grad(f, y[k])",
        "y[k+1] = x[k+1] + (t[k] - 1)/t[k+1]*(x[k+1] - x[k])",
    ]
    show = "f(x[k]) - f(xstar) <= 1.5*norm(x[0] - xstar)^2/(k + 1)^2"
    claim = proposition(["f in smooth_convex(1)", "k in integers[1, oo)"], show, run)
    assert check(claim, find_function_witness(claim, Search.lasting(30), 2)).verdict == "refuted"
