"""Constants over classes: the published worst cases, with both sides certified, and rates of the wrong order."""

from fractions import Fraction

import pytest
import sympy
from flint import fmpq

from symbolic.language.text import to_text
from verify.api import ask
from verify.search.terms.constants import quadratic_near

DESCENT, GAP = "x[k+1] = x[k] - grad(f, x[k])", "f(x[{0}]) - f(xstar)"
LEAST, STEPS = "least c in (0, oo)", "k in integers[1, oo)"


@pytest.mark.parametrize(
    ("show", "domains", "lines", "best"),
    [
        # Drori and Teboulle: 1/(4n + 2)
        ("f(x[6]) - f(xstar) <= c*norm(x[0] - xstar)^2", ["f in smooth_convex(1)"], {"run": DESCENT}, "1/26"),
        # Taylor, Hendrickx and Glineur: 1/4n for the proximal point method
        ("f(x[2]) - f(xstar) <= c*norm(x[0] - xstar)^2", ["f in convex"], {"run": "x[k+1] = prox(f, x[k], 1)"}, "1/8"),
        # Gu and Yang: (1 - 1/n)^(n - 1)/n, which no operator on the line attains
        (
            "norm(x[3] - x[2])^2 <= c*norm(x[0] - p)^2",
            ["A in monotone", "p in vectors"],
            {"run": "x[k+1] = resolvent(A, x[k], 1)", "assume": "0 in A(p)"},
            "4/27",
        ),
        # 1 - 2sm + s²L² for the square
        (
            "norm(x - y - (A(x) - A(y))/4) <= c*norm(x - y)",
            ["A in strongly_monotone(1) & lipschitz(2)", "x, y in vectors"],
            {},
            "sqrt(3)/2",
        ),
        (
            "norm(x[k] - xstar)^2 <= c^(2*k)*norm(x[0] - xstar)^2",
            ["f in smooth_strongly_convex(1/4, 1)", STEPS],
            {"run": DESCENT},
            "3/4",
        ),
    ],
)
def test_the_least_constant_is_the_worst_case(show, domains, lines, best):
    answer = ask(show, LEAST, *domains, timeout=40, **lines)
    assert answer.best == sympy.sympify(best)
    assert 0 < 1 - answer.fails_at / answer.best <= Fraction(1, 10**6)


def test_a_constant_that_grows_with_the_horizon_is_extrapolated_and_not_called_best():
    show = f"{GAP.format('k')} <= c*norm(x[0] - xstar)^2/k"
    answer = ask(show, LEAST, "f in smooth_convex(1)", STEPS, run=DESCENT, timeout=40)
    assert (answer.best, answer.fails_at) == (sympy.Rational(1, 4), None)


@pytest.mark.parametrize(("order", "verdict"), [(1, "proved"), (2, "refuted")])
def test_no_constant_makes_descent_accelerated(order, verdict):
    show = f"{GAP.format('k')} <= C*norm(x[0] - xstar)^2/k^{order}"
    assert ask(show, "exists C in (0, oo)", "f in smooth_convex(1)", STEPS, run=DESCENT, timeout=40).verdict == verdict


def test_a_member_is_a_lambda_in_python():
    answer = ask("f(x) <= 0", "f in strongly_convex(2)", "x in vectors", assume="f(0*x) == 0")
    assert answer.witness["f"](answer.witness["x"]) > 0


def test_only_a_quadratic_with_small_coefficients_is_recognised():
    near = (quadratic_near(fmpq(digits, 10**10), fmpq(1, 10**9)) for digits in (3819660113, 3141592654))
    assert [root and to_text(root) for root in near] == ["3/2 - sqrt(5)/2", None]
