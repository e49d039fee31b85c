"""Derivatives agree with mpmath and state where they are valid; `box` closes only true goals."""

import mpmath
import pytest

from symbolic.language.build import normal
from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.tree import Var
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.derivatives import continuous, derivative, differentiable
from verify.kernel.goal import Goal, Rejected

x, a, b, n = Var("x"), Var("a"), Var("b"), Var("n", INT)
SHARPEN = -1


def read(text):
    return normal(parse(text, {"x": x, "a": a, "b": b, "n": n}))


def goal(conclusion, *hypotheses):
    return Goal.of(map(read, hypotheses), read(conclusion))


def conclusions(start, rule, *arguments):
    return [subgoal.conclusion for subgoal in infer(start, Step(rule, arguments))]


def value(term, at):
    if not term.args:
        return at if term is x else getattr(mpmath, term.op, None) or mpmath.mpf(int(term.value.p)) / int(term.value.q)
    names = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "neg": "fneg", "pow": "power", "abs": "fabs"}
    function = {"min": min, "max": max}.get(term.op) or getattr(mpmath, names.get(term.op, term.op))
    return function(*(value(arg, at) for arg in term.args))


UNARY = "exp log sqrt abs sin cos tan sinh cosh tanh asin acos atan asinh atanh erf lambertw floor ceil sign"


@pytest.mark.parametrize(
    "text",
    [
        *(f"x*{name}(x^2 + 1/5)" for name in UNARY.split()),
        *(
            "acosh(1 + x)",
            "abs(x - 1)",
            "x^x",
            "e^(2*x)",
            "3^-x",
            "x^(2/3)/(1 - x)^-2",
            "max(x, x^2, 0)",
            "min(x, x^2)",
        ),
    ],
)
def test_a_derivative_is_the_numerical_one(text):
    f, at = read(text), mpmath.mpf("0.37")
    assert abs(value(derivative(f, x), at) - mpmath.diff(lambda t: value(f, t), at)) < 1e-12


@pytest.mark.parametrize(
    ("text", "to_be_smooth", "to_be_continuous"),
    [
        ("sqrt(x)", "0 < x", None),
        ("abs(x)", "x != 0", None),
        ("a/x", "x != 0", "x != 0"),
        ("x^(1/3)", "0 < x", "0 <= x"),
        ("x^(-1/3)", "0 < x", "0 < x"),
        ("x^a", "0 < x", "0 < x or (0 <= x and 0 < a)"),
        ("x^n", "0 <= n or x != 0", "0 <= n or x != 0"),
        ("a^x", "0 < a", "0 < a or (0 <= a and 0 < x)"),
        ("tan(x)", "cos(x) != 0", "cos(x) != 0"),
        ("floor(x)", "x != floor(x)", "x != floor(x)"),
        ("sign(x)", "x != 0", "x != 0"),
        ("acosh(x)", "1 < x", "1 <= x"),
        ("asin(x)", "-1 < x and x < 1", "-1 <= x and x <= 1"),
        ("atanh(x)", "-1 < x and x < 1", "-1 < x and x < 1"),
        ("x^0*log(x)", "0 < x", "0 < x"),
        ("x^0", "true", None),
        ("a^floor(x)", "x != floor(x) and 0 < a", "x != floor(x) and (0 < a or (0 <= a and 0 < floor(x)))"),
        ("sum(1/(x - i), i in integers[1, n])", *["forall(x - i != 0, i in integers[1, n])"] * 2),
        ("diff(abs(t), t = 1/x)", "x != 0 and 1/x != 0 and abs(1/x) != 0", "x != 0 and 1/x != 0 and abs(1/x) != 0"),
        ("diff(t, t = 1/x)", "x != 0", "x != 0"),
        ("diff(log(x), x)", "0 < x and x != 0", "0 < x and x != 0"),
    ],
)
def test_the_conditions_of_validity(text, to_be_smooth, to_be_continuous):
    assert differentiable(read(text), x) is read(to_be_smooth)
    assert continuous(read(text), x) is read(to_be_continuous or "true")


def test_a_sum_and_a_derivative_are_differentiated_inside():
    assert derivative(read("sum(i*x, i in integers[1, n])"), x) is read("sum(i, i in integers[1, n])")
    assert derivative(read("diff(sin(t), t = 2*x)"), x) is read("-sin(2*x)*2")
    with pytest.raises(Rejected):
        derivative(read("n^2"), n)


@pytest.mark.parametrize(
    "text",
    [
        *("factorial(x)", "sup(a*x, a in [0, 1])", "sum(x^i, i in integers[0, oo))", "sum(1, i in integers[0, x])"),
        *("abs(I*x)", "diff(abs(t*x), t = a)"),
    ],
)
def test_an_unknown_operation_has_no_derivative(text):
    with pytest.raises(Rejected):
        derivative(read(text), x)


@pytest.mark.parametrize(
    ("start", "cuts"),
    [
        (goal("log(x) < 0", "0 < x", "x < 1"), ()),
        (goal("exp(-x) < 1/2", "1 <= x"), ()),
        (goal("2^n > 1.9", "0 < n"), ()),
        (goal("x < 2", "a < 0 or (x < 1 and b < 1)", "0 < a"), ()),
        (goal("x < 2", "(a < 0 and b < 0) or (a < -1 and b < 1)", "0 < a"), ()),
        (goal("x < 2", "false"), ()),
        (goal("x^n <= 1", "-1 <= x", "x <= 1", "0 <= n"), ()),
        (goal("x < 3", "x/a < 1", "1 < a", "a < 2"), ()),
        (goal("x < 1", "exp(x) < 2"), ()),
        (goal("a < 1", "exp(x) < 2", "log(b) < 1", "0 < b", "a < x*b/2", "0 < x"), ()),
        (goal("3.1 < pi and pi < 3.2 and 2.7 < e and e < 2.8"), ()),
        (goal("x < 2", "0 < a implies x < 1", "1 < a"), ()),
        (goal("0 <= abs(I*x)", "I*x == a", "is_integer(x)"), ()),
        (goal("sin(x) < x", "1/10 <= x", "x <= 1/5"), (SHARPEN,)),
    ],
)
def test_box_closes(start, cuts):
    assert conclusions(start, "box", 64, cuts) == []


@pytest.mark.parametrize(
    "start",
    [
        goal("log(x) < 0", "0 < x", "x <= 1"),
        goal("log(x) < 1", "-1 <= x", "x <= 1"),
        goal("1/x > 0", "0 <= x", "x <= 1"),
        goal("x^a >= 0", "-1 <= x", "1 <= a"),
        goal("2^x >= 2", "0 < x"),
        goal("exp(x) - x > 1", "0 <= x", "x <= 1/4"),
        goal("x - 1/x < 0 or x < 0", "-1 <= x", "x <= 1/2"),
        goal("tan(x) > 0", "1 <= x", "x <= 2"),
        goal("x < 2", "0 < a implies x < 1"),
        goal("5 <= x", "8 <= x^(3/2)", "0 <= x"),
        goal("0 < x", "log(x) < 1"),
        goal("a < 1", "0 < a implies x < 1"),
        goal("I*I*x != -1", "0 < x"),
        goal("abs(I*x) < 1", "0 < x", "x < 2"),
        goal("x*(1 - x) > 1/10 and x*(1 - x) < 1", "0 <= x", "x <= 1/2"),
    ],
)
@pytest.mark.parametrize("cuts", [(), (SHARPEN,), (0, SHARPEN), (0, SHARPEN, SHARPEN), (-2,), (99,)])
def test_box_refuses_a_false_goal(start, cuts):
    with pytest.raises(Rejected):
        conclusions(start, "box", 64, cuts)
