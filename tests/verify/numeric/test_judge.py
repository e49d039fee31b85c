import pytest

from symbolic.language.parse import parse
from verify.claims.load import build_claim
from verify.numeric.judge import Judge, sides_at


def status(show):
    return Judge(build_claim({"show": show}).proposition).at({}).status


@pytest.mark.parametrize(
    "show",
    [
        "log(cos(1e-40)) < 0",
        "exp(2^-600) > 1 + 2^-600",
        "log(6) == log(2) + log(3)",
        "floor(sqrt(2)^2) == 2 and (-2)^(sqrt(3)^2) == -8",
        "sqrt(1 - 3*(1/3)) == 0",
        "sqrt(exp(I*pi)) == I",
        "inf(cos(x)*cos(6*x), x in reals) == -1",
        "sup(x*exp(-x), x in [0, oo)) == 1/e and argmax(x*exp(-x), x in [0, oo)) == 1",
        "argmax(-(x - 1e-30)^2, x in [0, 1]) > 0",
        "argmax(t*(1 - 1e-12)^t, t in integers[0, oo)) == 10^12 - 1",
        "sup(1 - abs(x - 1/pi), x in (0, 1)) == 1",
        "sup(atan(x), x in reals) == pi/2 and sup(log(x), x in [1, oo)) == oo and inf(log(x), x in (0, 1)) == -oo",
        "limit((1 - cos(x))/x^2, x -> 0) == 1/2 and limit(sqrt(x + 1) - sqrt(x), x -> oo) == 0",
        "limit(n*(1 - sqrt(pi*n)*binomial(2*n, n)/4^n), n -> oo, n in integers[1, oo)) == 1/8",
        "limit(sum(1/i^2, i in integers[1, n]), n -> oo, n in integers[1, oo)) == pi^2/6",
        "sum((-1)^i/i, i in integers[1, oo)) == -log(2) and sum(0.999^i, i in integers[0, oo)) == 1000",
        "product(1 - 1/i^2, i in integers[2, oo)) == 1/2",
        "sum([[1/2, 1], [0, 1/3]]^i, i in integers[0, oo)) == inv([[1/2, -1], [0, 2/3]])",
        "diff(x^3, x = 0) == 0 and diff(x^x, x = 1) == 1",
        "exists(x^3 + x == 5, x in reals) and forall(exp(x) > 0, x in [-5, 5])",
        "spectral_radius([[0, 1, 0], [0, 0, 1], [0, 0, 2]]) == 2",
        "psd([[1, 1, 1], [1, 1, 1], [1, 1, 1]])",
        "eig_max(matrix(max(0, 2 - abs(i - j)), i in integers[1, 20], j in integers[1, 20])) == 2 + 2*cos(pi/21)",
        "root(x^2 - 2, 2) == sqrt(2)",
    ],
)
def test_holds(show):
    assert status(show) == "holds"


@pytest.mark.parametrize(
    "show",
    [
        "sinh(log(6) - log(2) - log(3)) < 0",
        "1 + exp(-1000) <= 1",
        "exp(pi*sqrt(163)) == 262537412640768744",
        "psd([[1, 1, 1], [1, 1, 1], [1, 1, 1 - 1e-35]])",
        "sup(x*exp(-x), x in [0, oo)) <= 1/e - 1e-40",
        "forall(log(x) < 50, x in [1, oo))",
    ],
)
def test_false(show):
    assert status(show) == "false"


@pytest.mark.parametrize(
    "show",
    [
        "1/(sqrt(2)^2 - 2) > 0",
        "(-8)^(1/3) < 0",
        "tan(pi/2) > 0",
        "limit(1/x, x -> 0) == oo",
        "limit(abs(x)/x, x -> 0) == 1",
        "sum(1/i, i in integers[1, oo)) > 0",
        "sum((-1)^i, i in integers[0, oo)) == 1/2",
        "sum(2^i, i in integers[0, oo)) == -1",
        "diff(abs(x), x = 0) == 0",
        "argmax(x, x in [0, 1)) == 1",
        "sup(x, x in [0, oo)) + 1 > 0",
        "psd([[1, 1], [-1, 1]])",
    ],
)
def test_undefined(show):
    assert status(show) == "undefined"


@pytest.mark.parametrize(
    "show",
    [
        "9^9^9^9 > 0",
        "factorial(factorial(10^12)) > 1",
        "floor(exp(10^12)) > sin(exp(10^12))",
        "forall(trace(eye(n)) > 0, n in {1000000})",
        "sum(i, i in integers[1, 10^12]) > 0",
        "limit(sin(x), x -> oo) == 0",
        "sum(1/(n*log(n)^2), n in integers[2, oo)) < 2.05",
    ],
)
def test_what_is_out_of_reach_is_unknown(show):
    assert status(show) == "unknown"


def test_sides_put_the_deciding_comparison_first_with_digits_enough_to_differ():
    proposition = build_claim({"for": "x in reals", "show": "0 < x <= 1/4"}).proposition
    deciding, other = sides_at(proposition, {proposition.declarations[0].variable: parse("1/4 + 1e-30")})
    assert (deciding.left, deciding.right, deciding.holds) == ("0.250000000000000000000000000001", "0.25", False)
    assert (other.left, other.right, other.holds) == ("0", "0.25", True)


@pytest.mark.parametrize(
    ("show", "left"),
    [("1/3*10^-400 <= 0", "3.33333333333333e-401"), ("-10^10^30/3 > 0", "-10^(1e30)")],
)
def test_a_side_is_no_longer_than_it_need_be(show, left):
    assert sides_at(build_claim({"show": show}).proposition, {})[0].left == left


def test_a_series_is_summed_at_few_digits_too():
    claim = build_claim({"show": "1.6 < sum(1/i^2, i in integers[1, oo)) < 1.7"})
    assert Judge(claim.proposition, digits=10).at({}).status in ("holds", "unknown")
