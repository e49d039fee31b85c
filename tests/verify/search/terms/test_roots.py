import math

import pytest
from flint import fmpq

from symbolic.language.parse import parse
from symbolic.language.tree import Var
from verify.search.terms.constants import approximate, fraction_near
from verify.search.terms.rational import as_linear
from verify.search.terms.roots import roots

X, Y = Var("x"), Var("y")


def term(text):
    return parse(text, {"x": X, "y": Y})


@pytest.mark.parametrize(
    ("text", "reach", "expected"),
    [
        ("(2*x - 1)*(x^2 - x - 1)/(x + 3)", "monotone", [0.5, (1 + 5**0.5) / 2, (1 - 5**0.5) / 2]),
        ("exp(2*x) - 3", "monotone", [math.log(3) / 2]),
        ("2*log(x) - log(x + 2)", "monotone", [2, -1]),
        ("2^x - 3*exp(x)", "monotone", [math.log(3) / (math.log(2) - 1)]),
        ("2*sin(x) - 1", "monotone", []),
        ("2*sin(x) - 1", "principal", [math.pi / 6, 5 * math.pi / 6]),
        ("sin(x) - cos(x)", "principal", [math.pi / 4, 5 * math.pi / 4]),
        ("sqrt(x + 2) - x", "principal", [2, -1]),
        ("abs(x - 1) - 2*x", "principal", [1 / 3, -1]),
        ("tan(x)", "all", [k * math.pi for k in range(-2, 4)]),
        ("x^3 - x - 1", "all", [1.324717957244746]),
    ],
)
def test_the_candidates_for_a_zero(text, reach, expected):
    found = {float(approximate(root)) for root in roots(term(text), X, reach)}
    assert sorted(found) == pytest.approx(sorted(expected))


@pytest.mark.parametrize("text", ["x^2 + y", "x + exp(x)", "1/x", "y"])
def test_a_term_is_linear_only_if_it_holds_its_atom_once_and_plainly(text):
    assert as_linear(term(text), X) is None
    assert as_linear(term("x*y + 3"), X) == (Y, term("3"))


def test_the_fraction_near_a_number_is_the_simplest_convergent():
    assert [fraction_near(math.pi, d) for d in (0.5, 0.01, 1e-6)] == [3, fmpq(22, 7), fmpq(355, 113)]
