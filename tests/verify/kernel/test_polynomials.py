"""Arithmetic on numerals and on polynomials: exact where it answers, and silent past its limits."""

import pytest

from symbolic.language.build import total
from symbolic.language.parse import parse
from symbolic.language.tree import Var
from verify.kernel.goal import Rejected
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring, atoms_of, times

x = Var("x")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *(("0^0", 1), ("0^3", 0), ("4*2^-2", 1), ("-(1 + 2*3 - 4/(1 + 1))^2", -25)),
        *((text, None) for text in ("0^-1", "1/0", "1 + 1/0", "1/0 + 1", "4^(1/2)", "3^1000000")),
    ],
)
def test_the_value_of_numerals(text, value):
    assert rational_value(parse(text)) == value


def test_a_polynomial_is_written_with_its_value():
    for count in (3, 20):
        term = 7 - total(k * x**k for k in range(1, count))
        ring = Ring([term])
        assert ring.polynomial(ring.expression(ring.polynomial(term))) == ring.polynomial(term)


def test_only_a_negative_power_divides():
    term = parse("x^0 + (x + 1)^-1", {"x": x})
    ring = Ring([term])
    ring.quotient(term)
    assert ring.divisors == [x + 1]


def test_what_is_too_large_or_no_number_is_not_expanded():
    assert atoms_of(x**5000) == [x**5000]
    ring = Ring([x])
    long = ring.context.from_dict({(k,): 1 for k in range(2001)})
    for refused in (lambda: times(long, long), lambda: Ring([x, parse("[1, 2]")]), lambda: ring.position(Var("y"))):
        with pytest.raises(Rejected):
            refused()
