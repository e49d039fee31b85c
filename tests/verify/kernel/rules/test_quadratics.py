"""The rule `spectral` reduces to one eigenvalue only what is a sum over coordinates."""

import pytest

from symbolic.language.sorts import VECTOR
from symbolic.language.text import to_text
from symbolic.language.tree import Var
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import value
from verify.kernel.obligation import everywhere
from verify.search.core.attempt import Attempt, Search
from verify.search.logic.connectives import introduced

DESCENT = "x[k+1] = x[k] - grad(f, x[k])/4"
XSTAR = Var("xstar", VECTOR)
POINTS = (XSTAR, Var("x[0]", VECTOR), Var("x", VECTOR.sequences), Var("x[]", VECTOR.sequences))


def reduced(show, run=DESCENT, assume=(), kind="quadratic(1, 4)", points=POINTS, centre=XSTAR, name="a"):
    row = {"for": ["h in reals", f"f in {kind}"], "run": run, "assume": ["xstar == xstar", *assume], "show": show}
    proposition = build_claim(row).proposition
    closed = everywhere(proposition, value(proposition.statement))
    goal = introduced(Attempt(Goal.of((), closed), Search.lasting(10))).goal
    (membership,) = (h for h in goal.hypotheses if h.op == "member")
    return infer(goal, Step("spectral", (membership, points, centre, Var(name), Var("c"))))


def test_the_line_keeps_the_least_value_and_the_spectrum():
    (line,) = reduced("f(x[0]) <= h*dot(grad(f, x[0]), x[0] - xstar)")
    assert to_text(line.conclusion) == "a/2*x[0]^2 + c <= h*(a*x[0]*(x[0] - 0))"
    assert {"1 <= a", "a <= 4"} <= set(map(to_text, line.hypotheses))


@pytest.mark.parametrize(
    "show",
    [
        "norm(grad(f, x[0]))*norm(x[0] - xstar) <= dot(grad(f, x[0]), x[0] - xstar)",
        "norm(grad(f, x[0]))^2*norm(x[0] - xstar)^2 <= dot(grad(f, x[0]), x[0] - xstar)^2",
        "norm(x[1] - xstar) <= norm(x[0] - xstar)",
        "norm(x[1] - xstar)^2 <= 1",
        "norm(x[1] - xstar)^2 < norm(x[0] - xstar)^2",
        "norm(x[1] - xstar)^2/norm(x[0] - xstar)^2 <= 0",
        "norm(x[1])^2 <= norm(x[0])^2",
        "f(2*x[0]) <= f(x[0])",
        "grad(f, x[0] - xstar) == grad(f, x[0])",
        "x[0] == 2*x[1]",
        "x[1] != x[0]",
        "dot(x[0] - xstar, grad(f, x[0]))*grad(f, x[0]) == norm(grad(f, x[0]))^2*(x[0] - xstar)",
    ],
)
def test_refuses_what_does_not_split_or_depends_on_the_origin(show):
    with pytest.raises(Rejected, match="sum over coordinates"):
        reduced(show)


@pytest.mark.parametrize(
    "run",
    [
        "x[k+1] = x[k] - dot(grad(f, x[k]), x[k] - xstar)/norm(grad(f, x[k]))^2*grad(f, x[k])",
        ["s[k] = norm(grad(f, x[k]))", "x[k+1] = x[k] - s[k]*grad(f, x[k])"],
        "x[k+1] = x[k]/2 - grad(f, x[k])/4",
        "x[k+1] = h/h*x[k] - grad(f, x[k])/4",
    ],
)
def test_refuses_steps_that_depend_on_the_iterates_or_the_origin(run):
    with pytest.raises(Rejected, match="sum over coordinates"):
        reduced("norm(x[1] - xstar)^2 <= 0", run)


def test_a_velocity_does_not_move_with_the_origin():
    run = ["x[k+1] = x[k] + v[k]", "v[k+1] = v[k]/2 - grad(f, x[k])"]
    assert reduced("norm(v[1])^2 <= norm(x[1] - xstar)^2", run)
    with pytest.raises(Rejected, match="sum over coordinates"):
        reduced("v[1] == x[1]", run)


def test_forgets_a_premise_that_need_not_hold_in_each_coordinate():
    premises = ["dot(grad(f, x[0]), grad(f, x[1])) == 0", "x[2] != x[0]", "x[3] == x[0]", "h > 0"]
    (line,) = reduced("x[1] == xstar", assume=premises)
    kept = " and ".join(map(to_text, line.hypotheses))
    assert "x[3] == x[0]" in kept and "0 < h" in kept and "x[1]" not in kept and "x[2]" not in kept


def test_another_class_must_have_equal_ends():
    condition, _ = reduced("x[1] == xstar", kind="smooth_strongly_convex(1, 4)")
    assert to_text(condition.conclusion) == "1 == 4"


def test_the_centre_must_be_a_minimiser_that_moves_and_the_names_new():
    condition, _ = reduced("x[1] == xstar", centre=POINTS[1])
    assert to_text(condition.conclusion) == "grad(f, x[0]) == 0"
    with pytest.raises(Rejected, match="centre"):
        reduced("x[1] == x[0]", points=POINTS[1:])
    with pytest.raises(Rejected, match="not new"):
        reduced("h*(x[1] - xstar) == 0", name="h")
    with pytest.raises(Rejected, match="no one meaning"):
        reduced("x[1] == xstar", run=["x[k+1] = x[k] - sup(a, a in [0, 1])*grad(f, x[k])"])
