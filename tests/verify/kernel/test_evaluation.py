import random

import mpmath
import pytest
from flint import arb, ctx
from flint.types._gr import gr_real_qqbar_ctx

from symbolic.language.build import call, lt
from symbolic.language.parse import parse
from symbolic.language.tree import Bind, Num, Var
from symbolic.language.truth import UNDEFINED
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.evaluation import decide, enclose, truth_at_stage
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import holds

CHAIN = "matrix((-1)^(i+j)*max(0, 2 - abs(i - j)), i in integers[1, {0}], j in integers[1, {0}])".format
TRUE = [
    "0.1 + 0.2 == 0.3",
    "sqrt(2) + sqrt(3) == sqrt(5 + 2*sqrt(6))",
    "2^(1/3)*4^(1/3) == 2",
    "floor(1/(1732050807568877294 - 10^18*sqrt(3))) == 2",
    "floor(sqrt(2)^2) == 2 and ceil(sqrt(2)^2) == 2 and ceil(-pi) == -3",
    "exp(2^-100) > 1 + 2^-100",
    "log(cos(1e-40)) < 0",
    "(1 + 1e-45)^(10^48) > 10^96",
    "(-1)^(10^48 + 1) == -1 and 0^0 == 1 and 0^pi == 0 and (-pi)^3 < 0",
    "factorial(10^6) > 10^5565708 and binomial(10, 3) == 120 and binomial(3, 5) == 0",
    "exp(0) == 1 and log(1) == 0 and pi/2 <= pi/2 and sign(pi - 3) == 1",
    "exp(-1e80) < 1/2",
    "root(x^3 - x - 1, 1)^3 == root(x^3 - x - 1, 1) + 1",
    "root((x^2 - 2)^2, 2) == sqrt(2)",
    "sqrt(-1 + 0*I) == I and sqrt(3 - 4*I) == 2 - I and (1 + I)^-2 == -I/2",
    "im(log(-1 + 0*I)) > 3 and abs(I^I - 0.2078795) < 1e-6 and abs(sin(I) - I*sinh(1)) < 1e-20",
    "spectral_radius([[0, 1], [-81/100, 9/5]]) == 9/10",
    "spectral_radius([[0, 1, 0], [0, 0, 1], [2, 0, 0]]) == 2^(1/3)",
    "abs(spectral_radius([[pi, 1, 0], [0, pi, 1], [0, 0, pi]]) - pi) < 1e-20",
    "abs(spectral_radius([[I, 1], [0, 2*I]]) - 2) < 1e-20",
    "norm([[1, 1], [0, 1]]) == (1 + sqrt(5))/2 and norm([[I, 0], [0, 2*I]]) == 2",
    f"eig_max({CHAIN(3)}) == 2 + sqrt(2)",
    "abs(eig_min([[2*pi, -pi, 0], [-pi, 2*pi, -pi], [0, -pi, 2*pi]]) - pi*(2 - sqrt(2))) < 1e-20",
    f"abs(eig_max({CHAIN(30)}) - 4*cos(pi/62)^2) < 1e-20",
    "psd([[1, 1], [1, 1]]) and not pd([[1, 1], [1, 1]]) and not psd([[0, 0], [0, -1e-40]])",
    "not psd([[1, 1, 1], [1, 1, 1], [1, 1, 1 - 1e-35]])",
    "sum(1/i^2, i in integers[1, 3000]) < pi^2/6",
    "abs(-pi) > 3 and abs(sin(pi)) < 1e-20 and max(sin(pi), 0) < 1e-20 and min(pi, 1) == 1 and max(pi, 1) > 3",
    "max(sqrt(2), 1) == sqrt(2) and max(2, 1) == 2 and sqrt(2) != sqrt(2 + 1e-200)",
    "asin(1) > 1.5 and acosh(1) == 0 and lambertw(-1/4) < 0 and root(2*x - 1, 1) == 1/2",
    "binomial(5, 0) == 1 and binomial(5, 5) == 1 and binomial(10^30, 10^30 - 1) == 10^30 and factorial(25) > 0",
    "abs(binomial(10^6, 4*10^5)/binomial(10^6 - 1, 4*10^5 - 1) - 5/2) < 1e-9",
    "abs(binomial(10^6, 4*10^5)*factorial(4*10^5)*factorial(6*10^5)/factorial(10^6) - 1) < 1e-9",
    "1 != 1 + I and abs((-8 + 0*I)^(1/3) - 1 - sqrt(3)*I) < 1e-20 and (0*I)^0 == 1 and (1/2)^3 == 1/8",
    "sqrt(2 - sqrt(2)) < 1 and sqrt(2 - sqrt(2))^2 == 2 - sqrt(2)",
    f"abs((pi*eye(5)*{CHAIN(5)}*(e*eye(5)))[2, 1] + pi*e) < 1e-20",
    f"pd({CHAIN(9)} + pi*eye(9)) and not psd({CHAIN(9)} - pi/10*eye(9))",
    "not is_integer(pi) and not is_integer(1/2) and not is_integer(sqrt(2))",
]
NO_VALUE = [
    *("1/(sqrt(2)^2 - 2) == 0", "sqrt(-1e-40) >= 0", "(-8)^(1/3) == -2", "psd([[1, 1], [-1, 1]])", "0^-1 == 1"),
    *(f"{term} < 9" for term in ("log(0)", "0^-pi", "0^(-1/2)", "atanh(1)", "asin(2)", "acosh(1/2)", "lambertw(-1)")),
    *(f"{term} < 9" for term in ("root(x^2 + 1, 1)", "factorial(-1)", "binomial(-1, 0)", "(-1)^pi")),
    "trace(inv([[1, 1, 1], [1, 1, 1], [0, 0, 1]])) < 9",
]
TOO_CLOSE = ["log(6) == log(2) + log(3)", "sin(pi) < 0", "1/sin(pi) != 0", "sqrt(sin(pi))^0 == 1", "9^9^9^9^9 < 0"]
TOO_CLOSE += ["sign(sin(pi)) == 1", "sign(sin(pi)) == -1", "is_integer(log(exp(1)))", "limit(x, x -> 0) == 0"]


@pytest.mark.parametrize("text", TRUE)
def test_a_true_statement_is_confirmed_and_its_negation_refused(text):
    assert infer(Goal.of((), holds(parse(text, {}))), Step("compute")) == ()
    assert decide(parse(f"not ({text})", {})) is False


@pytest.mark.parametrize("text", NO_VALUE + TOO_CLOSE)
def test_no_answer_without_a_value_or_a_certain_sign(text):
    assert decide(parse(text, {})) is None
    with pytest.raises(Rejected):
        infer(Goal.of((), parse(text, {})), Step("compute"))


@pytest.mark.parametrize("text", NO_VALUE)
def test_a_term_outside_its_domain_is_known_to_have_no_value(text):
    assert truth_at_stage(parse(text), 2) == UNDEFINED


@pytest.mark.parametrize("body", ["x - pi + floor(2)", "x*(0/(floor(1) - 1) + 1)", "floor(0)*x", "x - sin(x)", "1"])
def test_a_root_is_taken_only_of_a_rational_polynomial(body):
    x = Var("x")
    assert decide(lt(Bind("root", (x,), (Num(1),), parse(body, {"x": x})), 9), 2) is None


def test_a_statement_with_a_variable_is_refused():
    statement = build_claim({"for": "x in reals", "show": "0*x == 0"}).proposition.statement
    with pytest.raises(Rejected, match="not closed"):
        infer(Goal.of((), statement), Step("compute"))


def test_a_long_run_passes_from_rationals_to_balls():
    run = ["a[0] = 1", "a[k+1] = a[k] + 1/a[k]"]
    assert decide(holds(build_claim({"run": run, "show": "a[4997] < 100 < a[4998]"}).proposition.statement))


def test_an_enclosure_has_the_bits_asked_for_despite_cancellation():
    found = enclose(parse("log(cos(1e-40))", {}), 100)
    with ctx.workprec(2000):
        assert found.contains((arb(10) ** -40).cos().log())
    assert found.rel_accuracy_bits() >= 98


def test_a_term_without_a_value_has_no_enclosure():
    with pytest.raises(Rejected):
        enclose(parse("log(0)", {}), 64)


def test_complex_functions_take_the_branches_that_mpmath_takes():
    mp, rng = mpmath.mp.clone(), random.Random(2)
    mp.dps = 60
    unary = {"csqrt": mp.sqrt, "clog": mp.log, "conj": mp.conj, "abs": abs, "re": mp.re, "im": mp.im}
    unary |= {name: getattr(mp, name) for name in ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")}
    binary = {"add": mp.fadd, "sub": mp.fsub, "mul": mp.fmul, "div": mp.fdiv, "cpow": mp.power}

    def draw():
        a, b = rng.choice([-4, -3, -1, 1, 2, 3]), rng.choice([-1, 0, 0, 2])
        return call("add", Num(a) / 2, call("mul", b, call("I"))), mp.mpc(mp.mpf(a) / 2, b)

    for op, f in [*unary.items(), *binary.items()] * 12:
        terms, values = zip(*(draw() for _ in range(1 + (op in binary))), strict=True)
        for part in ("re", "im"):
            with ctx.workprec(200):
                expected = arb(str(unary[part](f(*values))), "1e-50")
                assert enclose(call(part, call(op, *terms)), 100).overlaps(expected), (op, values)


def test_signs_of_nested_surds_agree_with_flint():
    field, rng = gr_real_qqbar_ctx.new(), random.Random(1)

    def draw(depth):
        if not depth:
            return Num(n := rng.randint(1, 4)), field(n)
        (a, x), (b, y) = draw(depth - 1), draw(rng.randrange(depth))
        root = call("sqrt", call("abs", a)), (x * field.cmp(x, field(0))).sqrt()
        return rng.choice([(call("sub", a, b), x - y), (call("mul", a, b), x * y), root, root])

    for _ in range(80):
        (a, x), (b, y) = draw(3), draw(2)
        assert decide(lt(a, b)) is (field.cmp(x, y) < 0)
