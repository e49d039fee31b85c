import random

import mpmath
import pytest
from flint import arb, ctx
from flint.types._gr import gr_real_qqbar_ctx

from symbolic.language.build import call, lt
from symbolic.language.parse import parse
from symbolic.language.tree import Num
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.evaluation import decide, enclose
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
]
NO_VALUE = ["1/(sqrt(2)^2 - 2) == 0", "sqrt(-1e-40) >= 0", "(-8)^(1/3) == -2", "psd([[1, 1], [-1, 1]])", "0^-1 == 1"]
TOO_CLOSE = ["log(6) == log(2) + log(3)", "sin(pi) < 0", "1/sin(pi) != 0", "sqrt(sin(pi))^0 == 1", "9^9^9^9^9 < 0"]


@pytest.mark.parametrize("text", TRUE)
def test_a_true_statement_is_confirmed_and_its_negation_refused(text):
    assert infer(Goal.of((), holds(parse(text, {}))), Step("compute")) == ()
    assert decide(parse(f"not ({text})", {})) is False


@pytest.mark.parametrize("text", NO_VALUE + TOO_CLOSE)
def test_no_answer_without_a_value_or_a_certain_sign(text):
    assert decide(parse(text, {})) is None
    with pytest.raises(Rejected):
        infer(Goal.of((), parse(text, {})), Step("compute"))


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
