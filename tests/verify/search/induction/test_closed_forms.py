"""The formulas that the search proposes, against numerical differences."""

import numpy as np
import pytest

from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.tree import Var
from verify.numeric.probe import values
from verify.search.sequences.antiderivatives import antiderivative
from verify.search.sequences.gosper import antidifference, multiplier, particular

NAMES = {"x": Var("x"), "i": Var("i", INT), "p": Var("p")}
x, i, p = NAMES.values()
PLACES = np.array([2.0, 3.0, 7.0])


def at(expr, shift=0.0):
    return values(expr, {x: PLACES + shift, i: PLACES + shift, p: np.full(3, 0.3)})


@pytest.mark.parametrize(
    "text",
    [
        "1/x^p",
        "log(x)^2",
        "1/(x^2 + p)",
        "log(x)/sqrt(x)",
        "1/(x*(x + 1))",
        "log(1 - p/x)",
        "1/(x*log(x))",
        "1/sqrt(2*x + 1)",
    ],
)
def test_an_antiderivative_has_the_term_as_its_slope(text):
    f = parse(text, NAMES)
    G = antiderivative(f, x)
    assert (at(G, 1e-5) - at(G, -1e-5)) / 2e-5 == pytest.approx(at(f), rel=1e-6)


@pytest.mark.parametrize(
    ("factor", "term"),
    [
        ("1", "i^2*p^i"),
        ("1", "i*factorial(i)"),
        ("1", "1/(i*(i + 3))"),
        ("p", "p^i + i"),
        ("1 - p/(i + 1)", "1/(i + 1)"),
    ],
)
def test_a_particular_solution_satisfies_the_recurrence(factor, term):
    factor, term = parse(factor, NAMES), parse(term, NAMES)
    F = particular(factor, term, i)
    assert at(F, 1) == pytest.approx(at(factor) * at(F) + at(term))


@pytest.mark.parametrize("text", ["(i + 3)/i", "(i + 1)/(i + 2)"])
def test_a_product_that_telescopes_is_a_rational_function(text):
    ratio = parse(text, NAMES)
    H = multiplier(ratio, i)
    assert at(H, 1) / at(H) == pytest.approx(at(ratio))


def test_what_has_no_closed_form_gets_none():
    assert antidifference(parse("1/i", NAMES), i) is None
    assert antiderivative(parse("1/log(x)", NAMES), x) is None
    assert multiplier(parse("(2*i + 1)/(2*i + 2)", NAMES), i) is None
