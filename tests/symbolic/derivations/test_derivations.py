from functools import cache

import numpy as np
import pytest
import sympy
from sympy import Matrix, Rational, sqrt

from symbolic.derivations.analysis import analyse
from symbolic.derivations.companion import EIGENVALUE, KAPPA, Z, companion_matrix, linearise
from symbolic.derivations.lyapunov import ENTRIES, general_matrix, lyapunov_matrix
from symbolic.derivations.methods import Method, MethodError, named
from symbolic.derivations.noise import noise, realisation, variance
from symbolic.derivations.powers import T, matrix_power
from symbolic.derivations.rate import Tuned, rate
from symbolic.derivations.stability import jury_conditions
from symbolic.derivations.writer import Writer
from verify.api import check
from verify.claims.model import ClaimFile
from verify.engine.deriving import claims_of, with_verdicts
from verify.numeric.grid import check_grid
from verify.numeric.results import GridSettings

alpha, beta = sympy.symbols("alpha beta", real=True)
HEAVY_BALL = Matrix([[0, 1], [-beta, 1 + beta - alpha * EIGENVALUE]])
THREE_STEP = Method(
    ("x[k+1] = x[k] - a*grad(f, x[k]) + (x[k] - x[k-1])/2 + rho*(x[k-1] - x[k-2])",), ("a = 1/L", "rho = 1/10")
)


@cache
def analysis(name):
    return {
        each.name.removeprefix(f"{name}-"): each for each in analyse(THREE_STEP if name == "method" else named(name))
    }


@pytest.mark.parametrize(
    "run",
    [
        ["x[k+1] = x[k] - alpha*grad(f, x[k]) + beta*(x[k] - x[k-1])"],
        ["x[1] = x[0]", "x[t+2] = (1 + beta)*x[t+1] - beta*x[t] - grad(f, x[t+1])*alpha"],
        ["m[k+1] = beta*m[k] + grad(f, w[k])", "w[k+1] = w[k] - alpha*m[k+1]"],
        ["x[k+1] = x[k] − α·grad(f, x[k]) + β·(x[k] − x[k−1])"],
    ],
)
def test_each_way_to_write_heavy_ball_gives_its_matrix(run):
    assert (linearise(Method(tuple(run))).matrix - HEAVY_BALL).expand().is_zero_matrix


def test_a_coefficient_may_be_a_fraction_in_kappa():
    rule = Method(("x[k+1] = x[k] - grad(f, x[k])/L + (x[k] - x[k-1])/(sqrt(L) + sqrt(m))",))
    assert linearise(rule).matrix[1, 0] == -1 / (sqrt(KAPPA) + 1)


def test_a_parameter_that_has_no_value_for_some_kappa():
    method = named("gradient", ["alpha = 1/(L - 2)"])
    assert [len(each.claims) for each in analyse(method, "100")] == [3, 3, 0, 0, 2, 2]
    with pytest.raises(MethodError, match="at kappa = 2 a parameter is not a real number"):
        analyse(method, "2")


def test_a_gradient_inside_a_gradient():
    extragradient = Method(("x[k+1] = x[k] - alpha*grad(f, x[k] - alpha*grad(f, x[k]))",))
    assert linearise(extragradient).matrix.expand() == Matrix([1 - alpha * EIGENVALUE + (alpha * EIGENVALUE) ** 2])


@pytest.mark.parametrize(
    ("right", "let", "message"),
    [
        ("x[k] - f(x[k])*grad(f, x[k])", (), "not linear on quadratics, because of `f\\(x"),
        ("x[k] - sign(grad(f, x[k]))", (), "not linear on quadratics"),
        ("x[k] - grad(f, x[k])^2", (), "not linear on quadratics"),
        ("x[k] - grad(f, x[k])/(k + 1)", (), "changes with k"),
        ("x[k] - grad(f, x[k+1])", (), "only explicit rules"),
        ("x[k]/2 - grad(f, x[k])", (), "does not rest at the minimiser"),
        ("x[k] - grad(f, 2*x[k])", (), "does not rest at the minimiser"),
        ("x[k] - grad(f, x[0])", (), "is not a term such as"),
        ("x[k] - grad(f, x[k-7])", (), "8-step method"),
        ("2*x[k] - x[k-1]", (), "takes no gradient"),
        ("x[k] - grad(f, x[k])/h", (), "give `h` a value"),
        ("x[k] - h*grad(f, x[k])", ("h = 1/0",), "not a real number"),
        ("x[k] - grad(f, x[k])/L", ("L = 10",), "`L` cannot be defined"),
        ("x[k] - grad(f, y[k])", (), "`y` is not declared"),
    ],
)
def test_a_rule_that_cannot_be_analysed_gets_the_reason(right, let, message):
    with pytest.raises(MethodError, match=message):
        linearise(Method((f"x[k+1] = {right}",), let))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gradient", (KAPPA - 1) / (KAPPA + 1)),
        ("polyak", 1 - 2 / (sqrt(KAPPA) + 1)),
        ("nesterov", 1 - 2 / sqrt(3 * KAPPA + 1)),
        ("triple-momentum", 1 - 1 / sqrt(KAPPA)),
    ],
)
def test_the_published_rates(name, expected):
    assert sympy.simplify(analysis(name)["rate"]["upper"] - expected) == 0


def test_the_published_peak_and_lyapunov_bound():
    polyak = analysis("polyak")
    assert polyak["rate"]["lyapunov"] == KAPPA
    assert polyak["transient"]["time"] == (sqrt(KAPPA) / 2, Rational(1, 2))
    assert polyak["transient"]["height"] == (sqrt(KAPPA / 2) / sympy.E, 0)
    a, b = ENTRIES[:2]
    assert (
        (lyapunov_matrix(general_matrix(2)) - Matrix([[1, b / (1 - a)], [b / (1 - a), 1]]))
        .applyfunc(sympy.cancel)
        .is_zero_matrix
    )


def test_where_there_is_no_closed_form_it_says_so_and_gives_numbers():
    assert "No one closed form" in analysis("method")["rate"].steps[-1].text
    assert "method-numbers-peak" in [claim["id"] for claim in analysis("method")["numbers"].claims]


@pytest.mark.parametrize("roots", [{2: 1, -3: 1}, {2: 2}, {2: 3}, {2: 2, 5: 1}, {0: 2, 3: 2}], ids=str)
def test_powers_agree_with_repeated_multiplication(roots):
    roots = {Rational(root, 7): count for root, count in roots.items()}
    M = companion_matrix(sympy.prod((Z - root) ** count for root, count in roots.items()))
    assert [matrix_power(roots).subs(T, t) for t in (2, 3, 8)] == [M**t for t in (2, 3, 8)]


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_jury_agrees_with_the_roots(n):
    conditions = sympy.lambdify(ENTRIES[:n], jury_conditions(Z**n + sum(c * Z**j for j, c in enumerate(ENTRIES[:n]))))
    samples = np.random.default_rng(n).uniform(-1.3, 1.3, (500, n))
    stable = [abs(np.roots([1, *low[::-1]])).max() < 1 for low in samples]
    assert [min(conditions(*low)) > 0 for low in samples] == stable
    assert 20 < sum(stable) < 480


@pytest.mark.parametrize("name", ["gradient", "nesterov", "triple-momentum", "method"])
def test_every_result_holds_under_direct_computation(name):
    claims = claims_of(analysis(name).values())
    outcomes = {claim.id: check_grid(claim.proposition, GridSettings(points=5, seconds=30)).outcome for claim in claims}
    assert outcomes == dict.fromkeys(outcomes, "holds")


def impulse_energy(step, errors):
    """The sum of the squared responses to a unit error of each kind at step 0, which is the steady-state variance."""
    total = 0
    for kind in range(errors):
        x = [0.0, 0.0]
        for k in range(400):
            x.append(step(x[-1], x[-2], lambda i, back=0, k=k, kind=kind: float(i == kind and k == back)))
        total += sum(term**2 for term in x)
    return total


@pytest.mark.parametrize(
    ("run", "errors", "step"),
    [
        (
            ["y[k] = x[k] + (x[k] - x[k-1])/2", "x[k+1] = y[k] - grad(f, y[k])/3"],
            1,
            lambda x, old, w: (1 - 2 / 3) * (x + (x - old) / 2) - w(0) / 3,
        ),
        (
            ["x[k+1] = x[k] - grad(f, x[k] - grad(f, x[k])/3)/3"],
            2,
            lambda x, old, w: x - (2 * (x - (2 * x + w(0)) / 3) + w(1)) / 3,
        ),
        (
            ["x[k+1] = x[k] - grad(f, x[k])/3 + grad(f, x[k-1])/6"],
            1,
            lambda x, old, w: x - (2 * x + w(0)) / 3 + (2 * old + w(0, 1)) / 6,
        ),
    ],
    ids=["nesterov", "extragradient", "optimistic"],
)
def test_the_variance_agrees_with_the_response_to_an_impulse(run, errors, step):
    linear = linearise(Method(run))
    assert float(variance(*realisation(linear)).subs(EIGENVALUE, 2)) == pytest.approx(impulse_energy(step, errors))
    (recurrence, *_) = claims_of([noise(linear)])
    assert check_grid(recurrence.proposition, GridSettings(points=20, seconds=30)).outcome == "holds"


def test_the_worst_noise():
    assert analysis("gradient")["amplification"]["upper"] == 1 / KAPPA
    assert sympy.simplify(analysis("polyak")["amplification"]["upper"] - (KAPPA + 1) / (2 * sqrt(KAPPA) ** 3)) == 0


def test_a_free_parameter_inside_a_definition():
    parts = {each.name: each for each in analyse(named("polyak", ["alpha = (1 - r)^2/m", "beta = r^2/(2 - r)"]))}
    assert parts["polyak-tuning"].claims[0]["for"][:2] == ["kappa in (1, oo)", "r in reals"]
    assert parts["polyak-tuning"].claims[0]["assume"] == ["2 - r != 0"]
    assert parts["polyak"].claims[0]["for"][:3] == ["alpha in reals", "beta in reals", "lambda in reals"]


def test_the_lyapunov_bound_covers_an_end_that_wins_only_near_kappa_1():
    rule = "x[k+1] = x[k] + beta*(x[k] - x[k-1]) - alpha*grad(f, x[k] + eta*(x[k] - x[k-1]))"
    let = [
        "r = 1 - 1/(2*sqrt(kappa))",
        "alpha = (1 + r)*(1 - r)^2/m",
        "beta = r*(L*(1 - r + 2*r^2) - m*(1 + r))/((L - m)*(3 - r))",
        "eta = r*(L*(1 - r^2) - m*(1 + 2*r - r^2))/((L - m)*(3 - r)*(1 - r^2))",
    ]
    bound = rate(Tuned(linearise(Method(rule, let))))["lyapunov"]
    assert float(bound.subs(KAPPA, Rational(101, 100))) == pytest.approx(5.53167867795239)
    assert bound.subs(KAPPA, 100) == 761


def test_a_wrong_guess_is_shown_with_its_witness():
    writer = Writer("guess", "A guess", ["kappa in {2, 3}"])
    writer.result("bound", "It is small:", "kappa <= 2")
    derivations = [writer.finished()]
    answers = check(ClaimFile("", "", claims_of(derivations)), points=5)
    (step,) = with_verdicts(derivations, [answer.result for answer in answers])[0].steps
    assert step.verdict == "refuted" and "fails at kappa = 3." in step.text
