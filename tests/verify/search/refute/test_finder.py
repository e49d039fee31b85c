import pytest

from verify.claims.load import build_claim
from verify.kernel.certificate import Certificate
from verify.kernel.checker import check
from verify.report.phrases import point_text
from verify.search.core.attempt import Search
from verify.search.refute.finder import find_witness
from verify.search.refute.text import witness_terms


def found(variables, show, **more):
    claim = build_claim({"for": variables, "show": show, **more})
    result = find_witness(claim.proposition, Search.lasting(60, claim.proof), effort=20)
    if result is None:
        return None
    assert isinstance(result, Certificate)
    return check(claim.proposition, result).verdict, point_text(witness_terms(claim.proposition, result.witness))


@pytest.mark.parametrize(
    ("variables", "show", "witness"),
    [
        ("t in integers[1, oo)", "2^t < 20*t - 13", {"t": "7"}),
        ("x in (0, 1)", "x^2 > x", {"x": "1/2"}),
        ("x in [0, 3]", "x^3 - 3*x > -2", {"x": "1"}),
        ("x in [0, 2]", "x^3 - x > -2*sqrt(3)/9", {"x": "sqrt(3)/3"}),
        ("x in reals", "x^5 - x != 1", {"x": "root(x^5 - x - 1, 1)"}),
        ("x, y in reals", "(7*x - 2)^2 + (11*y - 3*x)^2 > 0", {"x": "2/7", "y": "6/77"}),
        ("x, y in (0, oo)", "(x^2 - 7)^2 + (y - x)^2 > 0", {"x": "sqrt(7)", "y": "sqrt(7)"}),
        ("x in [0, 1]", "exp(-1e60*(x - 1/e)^2) < 1/2", {"x": "1/e"}),
        ("x in (0, oo)", "4*(x - 7/2)*atan(4*(x - 7/2)) >= 1e-40", {"x": "7/2"}),
        ("x in (0, oo)", "norm([[3, x - 11/3], [0, 3]]) - 3 >= 1e-40", {"x": "11/3"}),
        ("x, y in reals", "cosh(3*x - 7*y) + cosh(x + y - 5) - 2 >= 1e-40", {"x": "7/2", "y": "3/2"}),
        ("z in complex", "sqrt(z^2) == z", {"z": "-1"}),
        ("x in [-1, 1]", "1/x > 0", {"x": "-1"}),
    ],
)
def test_the_witness_is_the_simplest(variables, show, witness):
    assert found(variables, show) == ("refuted", witness)


@pytest.mark.parametrize(
    ("variables", "show", "witness"),
    [
        ("x in [1, 2]", "(x^2 - 3)/(x^2 - 3) == 1", {"x": "sqrt(3)"}),
        ("x in [1, 2]", "1/(x^3 - 2)^2 > 0", {"x": "root(x^3 - 2, 1)"}),
        ("x in [0, 1]", "log(x) <= 0", {"x": "0"}),
    ],
)
def test_a_point_without_a_value(variables, show, witness):
    assert found(variables, show) == ("undefined", witness)


def test_an_equation_among_the_assumptions_is_solved_exactly():
    verdict, witness = found("x, y in (0, oo)", "x < y", assume=["x^3 + y^3 + x*y == 3"])
    assert (verdict, witness) == ("refuted", {"x": "1", "y": "1"})


def test_a_system_of_equations_is_solved_exactly():
    verdict, witness = found("x, y in reals", "x > 0", assume=["x^2 + y^2 == 3", "x^3 - y == 1"])
    assert (verdict, witness["x"]) == ("refuted", "root(x^6 - 2*x^3 + x^2 - 2, 1)")


def test_the_authors_witness_is_kept():
    assert found("x in (0, oo)", "x < 1", proof="witness x = 100") == ("refuted", {"x": "100"})


def test_a_wrong_hint_costs_nothing():
    assert found("x in (0, oo)", "x < 1", proof="witness x = 1/2") == ("refuted", {"x": "1"})


def test_the_terms_of_a_sequence_under_an_inequality_are_given():
    _, witness = found("k in {2}", "a[k] <= 3", run=["a[0] = 1", "a[k+1] <= 2*a[k]"])
    assert witness == {"k": "2", "a[1]": "2", "a[2]": "4"}


def test_a_tight_true_claim_has_no_witness():
    assert found("x, y in reals", "2*x*y <= x^2 + y^2") is None
