import numpy as np
import pytest

from symbolic.language.parse import parse
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.tree import Var
from verify.numeric.probe import looks_false, samples, tightest, values

SCOPE = {name: Var(name) for name in "abxyL"} | {"n": Var("n", INT), "k": Var("k", INT), "z": Var("z", COMPLEX)}
x, y, L, n = (SCOPE[name] for name in "xyLn")


def read(text):
    return [parse(part, SCOPE) for part in text.split(";") if part]


@pytest.mark.parametrize(
    ("hypotheses", "conclusion"),
    [
        ("0 < x; x <= L", "x < L"),
        ("0 <= x", "0 < x"),
        ("", "x*y <= x^2 + y^2/5"),
        ("0 < y; y^2 == x", "y <= x"),
        ("x + y == 1; x - y == 0", "x > 0.6"),
        ("exp(x) + x == 3", "x > 1"),
        ("1 <= n; 0 < x < 1", "n*x^n <= 2"),
        ("0 <= k; k + 1 <= n", "sum(i, i in integers[k, n]) >= 2"),
        ("z^3 + z + 1 == 0", "im(z) == 0"),
        ("0 < a < 1; 1 <= n", "norm([[a, 1], [0, a]]^n) <= 2"),
        ("0 <= a <= 1", "psd([[1, a, 0], [a, 1, a], [0, a, 1]])"),
        ("", "2 < 1"),
    ],
)
def test_a_false_goal_looks_false(hypotheses, conclusion):
    assert looks_false(read(hypotheses), *read(conclusion))


@pytest.mark.parametrize(
    ("hypotheses", "conclusion"),
    [
        ("", "(x + y)^2 == x^2 + 2*x*y + y^2"),
        ("", "cosh(x)^2 - sinh(x)^2 == 1"),
        ("", "exp(-x^2) > 0"),
        ("0 < x", "1/exp(x^3) > 0"),
        ("1 < x", "x/log(1 + exp(x^2)) >= 1/(2*x)"),
        ("0 < x", "exp(x) > 1 + x + x^2/2 + x^3/6 + x^4/24"),
        ("0 < x", "sqrt(1 + x^8) - 1 > 0"),
        ("1 + x^6 <= 1", "x == 0"),
        ("0 < a < 1; 0 < b < 1; 500 < x < 900", "(a + b)^x <= 2^(x - 1)*(a^x + b^x)"),
        ("0 < y; y^2 == x", "y == sqrt(x)"),
        ("x < 0; 0 < x", "1 < 0"),
        ("0 <= n", "floor((n + 1)/3*3) == n + 1"),
        ("1 <= n", "(-1)^(2*n - 1) < 0"),
        ("sup(x*t, t in [0, 1]) < 0", "x < -5"),
        ("", "psd([[x^2, x*y, x], [x*y, y^2, y], [x, y, 1]])"),
        ("", "9^9^9^9 + factorial(10^12) + trace(eye(10^6)) > 0"),
    ],
)
def test_rounding_and_what_cannot_be_evaluated_never_look_false(hypotheses, conclusion):
    assert not looks_false(read(hypotheses), *read(conclusion))


def test_samples_satisfy_the_hypotheses_and_reach_closed_ends():
    points = samples(read("0 < x; x <= L; y*x == 2; 3 <= n"), [x, L, y, n], 100)
    assert len(points[x]) == 100
    assert (points[x] > 0).all() and (points[x] <= points[L]).all() and (points[x] == points[L]).any()
    assert points[n].min() == 3 and (points[n] % 1 == 0).all()
    assert np.allclose(values(*read("x*y"), points), 2)


def test_a_value_that_is_missing_is_nan():
    assert np.array_equal(
        values(*read("1/x + sqrt(x)"), {x: np.array([-1, 0, 1])}), [np.nan, np.nan, 2], equal_nan=True
    )


def test_the_tightest_point_is_the_minimiser():
    point = tightest(read("0 < x; 0 < y"), *read("(x - 1.37)^2 + (y - x^2)^2"))
    assert point[x] == pytest.approx(1.37, abs=0.02)
    assert tightest(read("x < 0"), *read("log(x)")) is None
