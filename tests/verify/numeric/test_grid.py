import pickle

import pytest

from symbolic.language.parse import parse
from symbolic.language.text import to_text
from verify.claims.load import build_claim
from verify.numeric.grid import check_grid
from verify.numeric.multiprecision import Multiprecision
from verify.numeric.results import GridSettings
from verify.numeric.screening import suspects


def claim(domains, show, **more):
    return build_claim({"for": domains.split("; ") if domains else [], "show": show, **more}).proposition


def grid(domains, show, points=100, values=None, library="arb", **more):
    return check_grid(claim(domains, show, **more), GridSettings(50, points, values or {}, 60, library))


def texts(point):
    return {x.name: to_text(value) for x, value in point.items() if not x.sort.sequence}


def test_the_default_grid():
    report = grid("kappa in (1, oo); t in integers[1, oo)", "(1 - 1/kappa)^t <= exp(-t/kappa)", 2000)
    assert (report.outcome, report.complete, report.estimated) == ("holds", True, False)
    assert report.libraries["mpmath"] == 2000 and report.points == sum(report.libraries.values())
    assert float(report.ranges["kappa"][1]) > 1e12 and report.ranges["t"][0] == "1"
    assert 0 < float(report.tightest.margin) < 1e-20
    assert pickle.loads(pickle.dumps(report)) == report


@pytest.mark.parametrize(
    ("domains", "show", "more"),
    [
        ("x in [3, oo)", "log(log(x)) < 5", {}),
        ("x in [0, 1]", "exp(-1e80*(x - 1/pi)^2) < 1/2", {}),
        ("x in [0, 2]", "x^3 - 2*x >= -4*sqrt(6)/9 + 1e-40", {}),
        ("x in (0, pi/2]", "sin(x) > 2*x/pi", {}),
        ("x in (0, 1)", "sin(x) >= x - x^3/6 + x^5/120", {}),
        ("x, y in reals", "(x + y)^2 == x^2 + 2*x*y + y^2 + 1e-70", {}),
        ("x, y in reals", "x + y <= 1.414", {"assume": "x^2 + y^2 == 1"}),
        ("a in (0, 3); z in complex", "z^3 + a*z^2 + z + 1 == 0 implies re(z) < 0", {}),
        ("z in complex", "sqrt(conj(z)) == conj(sqrt(z))", {}),
        ("k in integers[0, oo)", "a[k] < 30", {"run": ["a[0] = 1", "a[k+1] = a[k] + 1/a[k]"]}),
        ("k in integers[0, oo)", "a[k] >= 0", {"run": ["a[0] = 1", "a[k+1] <= a[k]/2"]}),
        ("rho in (0, 1)", "sup(t^2*rho^t, t in integers[0, oo)) <= 1/(2*(1 - rho)^2)", {}),
    ],
)
def test_a_false_claim_is_violated_and_suspected(domains, show, more):
    report = grid(domains, show, **more)
    assert report.outcome == "violated" and report.violation.sides[0].holds is False
    assert next(suspects(claim(domains, show, **more), 60)).kind == "false"


@pytest.mark.parametrize(
    ("domains", "show", "more"),
    [
        ("x in [0, 200]", "cosh(x)^2 - sinh(x)^2 == 1", {}),
        ("x in (0, oo)", "1 + exp(-x) > 1", {}),
        ("x in (1, oo)", "sum(1/i^x, i in integers[1, oo)) <= x/(x - 1)", {}),
        ("x in (0, oo)", "sup(t*exp(-t/x), t in (0, oo)) == x/e", {}),
        ("x in reals", "sum(x^(2*i)/factorial(2*i), i in integers[0, oo)) == cosh(x)", {}),
        ("x in (0, oo)", "floor(1 - exp(-x)) == 0", {}),
        ("x in [-1, 1]", "sqrt(1 - x^2) + x^2 >= 1", {}),
        ("x, y in reals", "x + y <= sqrt(2)", {"assume": "x^2 + y^2 == 1"}),
        ("x in reals", "0.79 < x < 0.8", {"assume": "exp(x) + x == 3"}),
        ("n in {2, 3}; mu in (0, 1)", "pd(mu*eye(n))", {}),
        ("rho in [1/e, 1)", "argmax(t*rho^t, t in [1, oo)) == -1/log(rho)", {}),
        ("r in reals; n in integers[0, oo)", "(1 - r)*sum(r^i, i in integers[0, n - 1]) == 1 - r^n", {}),
    ],
)
def test_a_true_claim_holds(domains, show, more):
    report = grid(domains, show, **more)
    assert report.outcome == "holds" and report.points > 0
    assert report.estimated == ("argmax" in show or "oo))" in show)


def test_a_strict_inequality_whose_sides_meet_does_not_hold():
    assert grid("x in [0, 2]", "x^3 - 2*x > -4*sqrt(6)/9", 2000).outcome == "unknown"
    assert grid("x in [0, 2]", "x^3 - 2*x >= -4*sqrt(6)/9", 2000).outcome == "holds"


def test_a_violation_that_rests_on_a_tie_is_an_estimate():
    assert grid("", "1 + exp(-10^6) > 1").estimated
    assert grid("x in [10^6, oo)", "x < 0", assume="1 + exp(-x) <= 1").estimated
    assert grid("k in integers[0, 40]", "x[k] > sqrt(2)", run=["x[0] = 2", "x[k+1] = x[k]/2 + 1/x[k]"]).estimated
    assert not grid("x in [0, 1]", "x < 1").estimated


def test_a_given_value_of_the_wrong_kind_is_left_out():
    assert grid("n in integers", "n == floor(n)", values={"n": (parse("3/2"), parse("2"))}).points == 1
    assert grid("x in reals", "x < 0", values={"x": (parse("I"),)}).outcome == "empty"


def test_a_pole_is_found_exactly():
    report = grid("x in [1, 2]", "(x^2 - 2)/(x^2 - 2) == 1")
    assert (report.outcome, texts(report.violation.point)) == ("undefined", {"x": "sqrt(2)"})
    assert report.violation.sides[0].left == "undefined"


def test_a_suspect_at_an_end_is_the_bound_itself():
    found = next(suspects(claim("x in [1/e, 1)", "log(x) > -1"), 60))
    assert (found.kind, texts(found.point)) == ("false", {"x": "1/e"})


def test_a_true_claim_has_only_tight_suspects():
    found = list(suspects(claim("x in (0, oo)", "x + 1/x >= 2"), 60))
    assert {suspect.kind for suspect in found} == {"tight"} and texts(found[0].point) == {"x": "1"}


def test_an_empty_domain_has_no_points():
    report = grid("x, y in reals", "x + y >= 0", assume=["x^2 + y^2 < 2", "x*y >= 1"])
    assert (report.outcome, report.points) == ("empty", 0)


def test_a_point_counts_once():
    assert grid("n in integers[1, 7]; s in {-1, 1}", "n*s < 8").points == 14
    assert grid("k in integers[0, 4]", "a[k] > 0", run=["a[0] = 1", "a[k+1] = a[k]/2"]).points == 5


def test_given_values_are_the_grid():
    values = {"x": tuple(map(parse, ("1/2", "1/e", "7"))), "y": tuple(map(parse, "12"))}
    report = grid("x in [0, 1]; y in reals", "x < y", values=values)
    assert (report.outcome, report.points, report.skipped) == ("holds", 4, {"outside the domain": 2})
    assert texts(report.tightest.point) == {"x": "1/2", "y": "1"}


def test_eventually_gives_the_observed_threshold():
    report = grid("n in integers[1, oo)", "n^2 > 100*n", 300, eventually="n")
    assert report.outcome == "holds" and 101 <= float(report.threshold) < 120
    assert [reading.sides[0].holds for reading in report.decades[:5]] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("domains", "show"),
    [
        ("n in integers[1, oo)", "(1 + 1e-45)^n <= n^2"),
        ("eps in (0, 1); n in integers[1, oo)", "(1 - eps)^n <= 1/2"),
        ("n in [1, oo)", "1 + exp(-n) <= 1"),
    ],
)
def test_eventually_is_not_fooled_by_a_stretch_that_holds(domains, show):
    assert grid(domains, show, eventually="n").outcome == "violated"


@pytest.mark.parametrize("library", ["arb", "mpmath"])
def test_points_past_the_default_grid_run_in_blocks(library):
    report = grid("a, b in (0, oo)", "log(a*b) == log(a) + log(b)", 9000, library=library)
    assert report.outcome == "holds" and report.points >= 9000 and report.libraries[library] >= 6500


@pytest.mark.parametrize("library", ["arb", "mpmath"])
def test_blocks_find_what_the_default_grid_cannot(library):
    report = grid("x in (1, 2)", "sin(1e20*x^3) < 1 - 1e-7", 10**6, library=library)
    assert report.outcome == "violated" and report.points > 2500


def test_a_point_on_which_the_libraries_disagree_is_not_counted(monkeypatch):
    monkeypatch.setattr(Multiprecision, "_log", lambda self, a: a + 1)
    report = grid("", "log(2) < 1")
    assert (report.outcome, report.skipped) == ("unknown", {"mpmath and Arb disagree": 1})


def test_a_grid_of_costly_points_gives_way():
    costly = claim("a in (0, 1)", "sup(sup(sup(a/(1 + x^2 + y^2 + z^2), x in reals), y in reals), z in reals) <= 1")
    assert not check_grid(costly, GridSettings(seconds=3600, patience=0.05)).complete


@pytest.mark.parametrize(
    ("show", "cause"),
    [
        ("det(eye(10^6)) == 1", "too many operations"),
        ("norm(vector(1, i in integers[1, 10^6])) > 0", "a matrix that is too large"),
        ("a[10^12] > 0", "too far along a recurrence"),
    ],
)
def test_a_grid_that_cannot_decide_says_why(show, cause):
    report = grid("", show, run=["a[0] = 1", "a[k+1] = a[k]/2"])
    assert report.outcome == "unknown" and cause in report.reason


def test_no_time_gives_no_evidence():
    report = check_grid(claim("x in reals", "x^2 >= 0"), GridSettings(seconds=0))
    assert (report.outcome, report.complete) == ("unknown", False)
