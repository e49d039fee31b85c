import random
from contextlib import suppress

import pytest
from flint import arb, ctx, fmpq

from symbolic.language.build import call
from symbolic.language.parse import parse
from symbolic.language.traversal import substitute
from symbolic.language.tree import Num, Var
from verify.kernel.asymptotics.constants import UnknownSign
from verify.kernel.asymptotics.expansion import PRECISION, Expansion, NoExpansion
from verify.kernel.asymptotics.series import StartsTooEarly, TooFewTerms
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Rejected

x, a = Var("x"), Var("a")
FUNCTIONS = [
    "exp",
    "log",
    "sqrt",
    "sin",
    "cos",
    "tan",
    "atan",
    "abs",
    "sinh",
    "cosh",
    "tanh",
    "atanh",
    "asinh",
    "acosh",
    "asin",
    "acos",
]


@pytest.fixture(autouse=True)
def precision():
    with ctx.workprec(PRECISION):
        yield


def term(text):
    return parse(text, {"x": x, "a": a})


def expand(expr, start=None, order=6, bounds=None, signs=()):
    start = start and fmpq(start)
    return Expansion(x, start, order, bounds or {}, signs.__contains__, expr.free).of(expr)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("x*((1 + 1/x)^x/e - 1)", "-1/2"),
        ("x^3*(tan(1/x) - sin(1/x))", "1/2"),
        ("x^3*(asin(1/x) - atan(1/x))", "1/2"),
        ("x*(pi/2 - atan(x))", "1"),
        ("x^2*(asinh(x) - acosh(x))", "1/2"),
        ("log(log(x))^(3/2)/sqrt(log(log(x)))^3 + sqrt(8) - 2*sqrt(2)", "1"),
        ("x*(atan(1 + 1/x) - atan(1))", "1/2"),
        ("sqrt(3*x^2 + x)*sqrt(3) - 3*x", "1/2"),
        ("4^x/2^(2*x + 1)", "1/2"),
        ("log(log(x + 1))/log(log(x))", "1"),
        ("exp(x)*(exp(1/x + exp(-x)) - 1 - 1/x)*0 + (3^x + 5^x)^(1/x)/exp(log(5))", "1"),
        ("max(x, x^2/log(x))*log(x)/x^2", "1"),
    ],
)
def test_the_constant_term_is_the_limit(text, limit):
    large, constant, _ = expand(term(text)).parts()
    assert not large
    assert constant.expr is term(limit)


def random_term(rng, depth):
    if depth == 0:
        return rng.choice([x, 1 / x, 1 / x, Num(fmpq(rng.randint(-6, 9), rng.randint(1, 3))), call("log", x)])
    u = random_term(rng, depth - 1)
    if rng.random() < 0.4:
        return call(rng.choice(FUNCTIONS), u)
    return call(rng.choice(["add", "sub", "mul", "div", "pow", "max"]), u, random_term(rng, rng.randrange(depth)))


def value_of(monomial, at):
    exponent = sum((c.ball * value_of(m, at) for m, c in monomial.exponent), arb(0))
    return (monomial.p * at.log().log().log() + exponent).exp()


def test_the_remainder_bounds_the_true_error_from_the_start_on():
    rng, compared = random.Random(0), 0
    for _ in range(700):
        expr, start = random_term(rng, 3), rng.choice([3, 5, 20, 1000])
        with suppress(Rejected):
            series = expand(expr, start, rng.randint(1, 4))
            for point in (start, 2 * start, 50 * start):
                at, true = arb(point), enclose(substitute(expr, {x: point}), 128)
                error = true - sum((c.ball * value_of(m, at) for m, c in series.terms), arb(0))
                allowed = sum((bound * value_of(m, at) for m, bound in series.remainder), arb(0))
                assert not abs(error) > allowed, (expr, start, point)
                compared += bool(series.remainder) and allowed.is_finite()
    assert compared > 300


def test_a_sign_is_refused_before_the_last_crossing():
    slack = term("x^(1/100) - log(x)")
    assert expand(slack, 10**282).sign() == 1
    with pytest.raises(StartsTooEarly):
        expand(slack, 10**281).sign()


def test_a_term_that_rises_before_it_falls_is_bounded_at_its_top():
    with pytest.raises(StartsTooEarly):
        expand(term("1000 - log(x)^12/x^(1/2)"), 3).sign()


def test_a_power_of_log_log_is_not_held_down_by_a_slower_exponent():
    with pytest.raises(StartsTooEarly):
        expand(term("10^9 - log(log(x))^20/exp(sqrt(log(log(x))))"), 10**9).sign()


def test_terms_that_an_assumption_makes_alike_are_added():
    assert expand(term("x^a + 1 - 3/2"), signs=(term("a == 0"),)).sign() == 1


def test_the_sign_of_a_parameter_must_be_given():
    with pytest.raises(UnknownSign):
        expand(term("a*x/(1 + a*x)"))
    with pytest.raises(UnknownSign):
        expand(term("x^a + 1"))
    assert expand(term("a*x - 1"), signs=(term("a == 0"),)).sign() == -1


def test_a_squeezed_term_may_be_anywhere_between_its_bounds():
    wave = term("sin(x)")
    with pytest.raises(NoExpansion):
        expand(wave)
    bounds = {wave: (Num(-1), Num(1))}
    assert expand(term("3/2 + sin(x) - 1/x"), bounds=bounds).sign() == 1
    with pytest.raises(UnknownSign):
        expand(term("1 + sin(x) - 1/x"), bounds=bounds).sign()


def test_cancellation_past_the_last_term_gives_no_sign():
    with pytest.raises(TooFewTerms):
        expand(term("exp(1/x + exp(-x)) - exp(1/x)")).sign()
    with pytest.raises(TooFewTerms):
        expand(term("exp(x + 1)"), order=1)


@pytest.mark.parametrize(
    "text", ["log(1 - x)", "1/(x - x)", "(-x)^(1/3)", "sqrt(-x)", "atanh(x)", "log(log(log(x)))", "log(log(x))^pi"]
)
def test_a_term_outside_its_domain_or_the_scale_is_refused(text):
    with pytest.raises(Rejected):
        expand(term(text))
