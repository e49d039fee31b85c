"""Derivatives agree with mpmath, and the rules of calculus ask for every premise of their theorems."""

import mpmath
import pytest

from symbolic.language.build import conjuncts, normal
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
    ],
)
def test_the_conditions_of_validity(text, to_be_smooth, to_be_continuous):
    assert differentiable(read(text), x) is read(to_be_smooth)
    assert conjuncts(continuous(read(text), x)) == ((read(to_be_continuous),) if to_be_continuous else ())


@pytest.mark.parametrize("text", ["factorial(x)", "sup(a*x, a in [0, 1])", "sum(x^i, i in integers[0, oo))"])
def test_an_unknown_operation_has_no_derivative(text):
    with pytest.raises(Rejected):
        derivative(read(text), x)


def test_a_diff_at_a_corner_is_not_given_a_value():
    term = parse("diff(abs(x), x)", {"x": x})
    assert read("x != 0") in conclusions(goal("0 < 1"), "differentiate", term)


def test_monotone_asks_for_order_continuity_and_slope():
    *premises, _ = infer(goal("a < 1"), Step("monotone", (x, read("a - 1/x"), a, b, True)))
    assert [p.conclusion for p in premises[:3]] == [read("a < b"), read("x != 0"), read("x != 0")]
    assert read("a <= x") in premises[1].hypotheses and premises[3].conclusion.op == "lt"


@pytest.mark.parametrize("rule", ["monotone", "taylor"])
@pytest.mark.parametrize(("variable", "end"), [(a, b), (x, x), (n, b)])
def test_the_variable_of_a_function_is_new_real_and_absent_from_the_ends(rule, variable, end):
    with pytest.raises(Rejected):
        conclusions(goal("a < 1"), rule, variable, variable**2, read("0"), end, False if rule == "monotone" else 2)


def test_taylor_gives_lagranges_remainder():
    (after,) = infer(goal("a < 1"), Step("taylor", (x, read("exp(x)"), read("0"), a, 2)))
    assert after.hypotheses[-1] is read("exp(a) == exp(0) + exp(0)*a + exp(x)*a^2/2")


def test_logarithms_need_each_factor_positive():
    found = conclusions(goal("a < 1"), "logarithms", read("a*b^2 <= exp(x)"), (), False)
    assert found[:3] == [read("0 < a"), read("0 < b"), read("log(a) + 2*log(b) <= x")]
    assert conclusions(goal("a < 1"), "log_of_product", read("a^2"), ())[0] is read("0 < a")


@pytest.mark.parametrize(
    ("start", "cuts"),
    [
        (goal("log(x) < 0", "0 < x", "x < 1"), ()),
        (goal("exp(-x) < 1/2", "1 <= x"), ()),
        (goal("2^n > 1.9", "0 < n"), ()),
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
    ],
)
@pytest.mark.parametrize("cuts", [(), (SHARPEN,), (0, SHARPEN), (0, SHARPEN, SHARPEN), (-2,), (99,)])
def test_box_refuses_a_false_goal(start, cuts):
    with pytest.raises(Rejected):
        conclusions(start, "box", 64, cuts)
