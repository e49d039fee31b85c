"""Enclosures of integrals and solutions hold what mpmath finds, and none is given where a solution may not exist."""

import mpmath
import pytest
from flint import arb

from symbolic.language.parse import parse
from symbolic.language.traversal import substitute
from symbolic.language.tree import Num
from verify.claims.load import build_claim
from verify.kernel.evaluation import decide, enclose
from verify.kernel.goal import Rejected
from verify.kernel.meaning import holds
from verify.kernel.starts import from_starts

mp = mpmath.mp.clone()
mp.dps = 30


def contains(ball, value, width=1e-8):
    return ball.overlaps(arb(mp.nstr(value, 28), "1e-25")) and ball.rad() < width


def started(run, show, time):
    """The assumptions and the first side of the statement, at this time."""
    instance = from_starts(build_claim({"id": "c", "for": "t in (0, oo)", "run": run, "show": show}).proposition)
    (t,) = (d.variable for d in instance.declarations)
    now = {t: parse(time)}
    return [holds(substitute(h, now)) for h in instance.assumptions], substitute(instance.statement.args[0], now)


@pytest.mark.parametrize(
    ("integral", "value"),
    [
        ("integral(exp(-t^2), t in [0, 1])", mp.sqrt(mp.pi) / 2 * mp.erf(1)),
        ("integral(sqrt(1 - t^2), t in [0, 1])", mp.pi / 4),
        ("integral(abs(sin(t)), t in [1, 2*pi])", 3 + mp.cos(1)),
        ("integral(1/(5 + 3*cos(t)), t in [0, 2*pi])", mp.pi / 2),
        ("integral(min(t, 1/t), t in [1/2, 3])", mp.mpf(3) / 8 + mp.log(3)),
        ("integral(t^t*atan(t), t in [1, 2])", mp.quad(lambda t: t**t * mp.atan(t), [1, 2])),
        (
            "integral(erf(t)*tanh(t) + asinh(t), t in [-1, 2])",
            mp.quad(lambda t: mp.erf(t) * mp.tanh(t) + mp.asinh(t), [-1, 2]),
        ),
        ("integral(t, t in [2, 1])", 0),
    ],
)
def test_an_integral_is_enclosed(integral, value):
    assert contains(enclose(parse(integral), 24), value)


@pytest.mark.parametrize(
    "integral", ["1/t^2, t in [-1, 1]", "tan(t), t in [0, 2]", "sign(t), t in [-1, 2]", "exp(-t), t in [0, oo)"]
)
def test_no_enclosure_across_a_pole_or_a_jump_or_to_infinity(integral):
    with pytest.raises(Rejected):
        enclose(parse(f"integral({integral})"), 8)


@pytest.mark.parametrize(
    ("run", "term", "time", "value"),
    [
        (["X'(t) = 1 + X(t)^2", "X(0) = 0"], "X(t)", "3/2", mp.tan(1.5)),
        (["X''(t) = -X(t)", "X(0) = 1", "X'(0) = 0"], "X'(t)", "7", -mp.sin(7)),
        (["X''(t) = -3/t*X'(t) - X(t)", "X(0) = 1", "X'(0) = 0"], "X(t)", "5", 2 * mp.besselj(1, 5) / 5),
        (["X''(t) = -(1/t + 0)*X'(t) - X(t)", "X(0) = 1", "X'(0) = 0"], "X(t)", "3", mp.besselj(0, 3)),
        (["X'(t) = -min(X(t), 1)", "X(0) = 2"], "X(t)", "3", mp.exp(-2)),
        (["X'(t) = -X(t)", "X(0) = 1"], "integral(s*X(s), s in [1, t])", "2", 2 / mp.e - 3 * mp.exp(-2)),
        (["X'(t) = -X(t)", "X(0) = 1"], "diff(X(t)^2, t)", "1", -2 * mp.exp(-2)),
        (["X'(t) = -integral(X(s), s in [0, t])", "X(0) = 1"], "X(t)", "2", mp.cos(2)),
    ],
)
def test_a_solution_is_enclosed(run, term, time, value):
    assumptions, side = started(run, f"{term} <= 0", time)
    assert all(decide(each, 2) for each in assumptions)
    assert contains(enclose(side, 24), value, 1e-6)


@pytest.mark.parametrize(
    ("run", "time"),
    [
        (["X'(t) = X(t)^2", "X(0) = 1"], "2"),  # it blows up at 1, though 1/(1 - t) goes on
        (["X'(t) = -1 + 0*log(X(t))", "X(0) = 1"], "2"),
        (["X'(t) = -1 + 0*sqrt(X(t))", "X(0) = 1"], "2"),
        (["X'(t) = -sign(X(t))", "X(0) = 1"], "2"),
        (["X''(t) = -3/t*X'(t)", "X(0) = 0", "X'(0) = 1"], "1"),
        (["X'(t) = 1/t", "X(0) = 0"], "1"),
    ],
)
def test_a_solution_that_ends_is_not_taken_to_go_on(run, time):
    assumptions, _ = started(run, "X(t) <= 0", time)
    assert not all(decide(each, 2) for each in assumptions)


def test_an_enclosure_favours_none_of_several_solutions():
    _, side = started(["X'(t) = 3*abs(X(t))^(2/3)", "X(0) = 0"], "X(t) <= 0", "1")
    for excluding_one in (side - Num(1) / 2, Num(1) / 2 - side):
        assert decide(parse("x < 0", {"x": excluding_one}), 2) is None
