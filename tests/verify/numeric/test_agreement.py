"""The number systems against each other, on seeded random expressions."""

import random

import numpy as np
import pytest
from flint import acb, arb, ctx, fmpq

from symbolic.language.evaluator import evaluate
from symbolic.language.parse import parse
from symbolic.language.syntax import LanguageError
from symbolic.language.tree import Var
from symbolic.language.truth import CannotTell, Undefined
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Rejected
from verify.numeric.ball_arrays import BallArrays
from verify.numeric.balls import Balls
from verify.numeric.floats import Floats, constant, drift, plain
from verify.numeric.multiprecision import Multiprecision
from verify.numeric.multiprecision_arrays import MultiprecisionArrays

UNARY = "sqrt exp log abs sign floor ceil sin cos tan atan sinh cosh tanh atanh asin acos asinh acosh erf lambertw"
FORMS = [
    *(f"{name}(@)" for name in UNARY.split()),
    *[f"(@ {op} @)" for op in "+-*/"] * 4,
    *["(@)^(@)", "(@)^2", "(@)^-3", "min(@, @)", "max(@, @)", "factorial(floor(@))", "binomial(7, ceil(@))"],
    *["re(sqrt(@ + I*@))", "im(log(@ + I*@))", "abs((@ + I)^(@))", "re(exp(I*@)*conj(tan(@ + I)))"],
    *["sum(@*i, i in integers[1, 4])", "product(@ + i, i in integers[0, 2])", "sup(@*u, u in {-1, 2})"],
    *["det([[@, 1], [2, @]]^3)", "norm([[@, 1], [@, 2]]^5)", "spectral_radius([[@, 1], [@, 2]])"],
    *["inv([[@, 1], [2, @]])[1, 2]", "eig_min([[@, 1], [1, @]])", "norm([@, @, 1])"],
]
LEAVES = ["x", "x", "y", "y", "0", "1", "2", "-1", "3/7", "pi", "e"]
x, y = Var("x"), Var("y")


def text(rng, depth):
    if depth == 0:
        return f"({rng.choice(LEAVES)})"
    first, *rest = rng.choice(FORMS).split("@")
    return first + "".join(text(rng, rng.randrange(depth)) + part for part in rest)


def outcome(expr, numbers, point):
    try:
        return evaluate(expr, numbers, point)
    except Undefined:
        return "undefined"
    except CannotTell:
        return None


def compare_systems(seed):
    """Returns how many comparisons were made."""
    rng = random.Random(seed)
    source, at = text(rng, 3), {v: rng.randrange(-24, 25) / 8 for v in (x, y)}
    try:
        expr = parse(source, {"x": x, "y": y})
    except LanguageError:
        return 0
    note, balls, mp, floats = (source, at), Balls(), Multiprecision(300, 100), Floats()
    balls.resolution = arb(2) ** -150
    truth = outcome(expr, balls, {v: arb(a) for v, a in at.items()})
    if truth is None or balls.ties or (truth != "undefined" and not (abs(truth) < 1e100 and truth.rad() < 1e-60)):
        return 0
    arrays, raws = BallArrays(150), MultiprecisionArrays(300, 150)
    in_mp = outcome(expr, mp, {v: mp.mp.mpf(a) for v, a in at.items()})
    in_arrays = outcome(expr, arrays, {v: arrays.exactly(np.array([a])) for v, a in at.items()})
    in_raws = outcome(expr, raws, {v: raws.exactly(np.array([a])) for v, a in at.items()})
    with floats.watching():
        in_floats = outcome(expr, floats, {v: constant(a) for v, a in at.items()})
    try:
        in_kernel = enclose(parse(source, {v.name: parse(str(a)) for v, a in at.items()}), 200)
    except Rejected:
        in_kernel = None
    in_arrays = np.ravel(in_arrays)[0]
    if isinstance(truth, str):
        assert in_mp in ("undefined", None) and in_raws is None, note
        assert in_arrays is None or not in_arrays.is_finite(), note
        return 1
    tolerance = 1e-40 * (1 + abs(truth))
    assert in_mp is None or abs(acb(*map(arb, map(str, (in_mp.real, in_mp.imag)))) - truth) < tolerance, note
    assert in_raws is None or abs(arb(str(mp.mp.mpf(in_raws.flat[0]))) - truth) < tolerance, note
    assert in_arrays is None or not in_arrays.is_finite() or in_arrays.overlaps(truth), note
    assert in_kernel is None or in_kernel.overlaps(truth), note
    if in_floats is not None and np.isfinite(in_floats).all():
        assert (
            abs(plain(in_floats).item() - float(truth))
            <= 8 * drift(in_floats).item() + 1e-14 * abs(float(truth)) + 1e-200
        ), note
    return 1


def test_floats_mpmath_and_balls_agree():
    with ctx.workprec(400):
        assert sum(map(compare_systems, [*range(600), 13240])) > 500


@pytest.mark.parametrize("rows", ["[[1/3, 2], [-1/5, 1/2]]", "[[0, 1], [-81/100, 9/5]]", "[[1/2, 1/3], [I/4, 1/5]]"])
def test_a_high_power_by_eigenvalues_is_the_power_by_squaring(rows):
    with ctx.workprec(1500):
        balls = Balls()
        matrix = evaluate(parse(rows), balls)
        fast, slow = balls.table["matpow"](matrix, balls.number(fmpq(1001))), balls.matrices.power(matrix, 1001)
        assert all(abs(fast[i][j] / slow[i][j] - 1) < 1e-100 for i in (0, 1) for j in (0, 1))
