"""The rule `gram`: what it accepts, what it leaves to be proved, and where it must refuse."""

import pytest

from symbolic.language.build import FALSE, call, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import COMPLEX, FUNCTION, VECTOR
from symbolic.language.tree import Num, Var
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.expansion import Expansion
from verify.kernel.goal import Goal, Rejected

SCOPE = {name: Var(name, VECTOR) for name in "uvw"} | {name: Var(name) for name in "abL"}
SCOPE |= {"f": Var("f", FUNCTION), "z": Var("z", COMPLEX)}
MEMBER = call("member", SCOPE["f"], call("smooth_convex", 0, SCOPE["L"]))


def read(text):
    return normal(parse(text, SCOPE))


def left_to_prove(weighted, squares=(), pairs=(), signs=(), definitions=(), given=()):
    weighted = tuple((read(weight), read(premise)) for weight, premise in weighted)
    arguments = (
        tuple(map(read, definitions)),
        tuple(map(read, signs)),
        weighted,
        tuple((read(weight), MEMBER, read(x), read(y)) for weight, x, y in pairs),
        tuple(
            (read(weight), tuple(map(read, basis)), tuple(tuple(read(str(q)) for q in row) for row in Q))
            for weight, basis, Q in squares
        ),
    )
    goal = Goal.of((*given, weighted[0][1]), FALSE)
    return [subgoal.conclusion for subgoal in infer(goal, Step("gram", arguments))]


MEAN = [("1", "norm(u)^2 + norm(v)^2 < 2*dot(u, v)")]


def test_a_square_refutes_its_negative():
    assert left_to_prove(MEAN, [("1", "uv", [[1, -1], [-1, 1]])]) == []


@pytest.mark.parametrize(
    ("weighted", "squares", "reason"),
    [
        (MEAN, [("1", "uv", [[1, 0], [0, 1]])], "add up"),
        (MEAN, [("1", "uv", [[1, -2], [0, 1]])], "symmetric"),
        (MEAN, [("1", "uv", [[1, -1, 0], [-1, 1, 0], [0, 0, -1]])], None),
        ([("1", "norm(u)^2 + norm(v)^2 <= 2*dot(u, v)")], [("1", "uv", [[1, -1], [-1, 1]])], "positive"),
        ([("0", "norm(u)^2 < 0")], [], "positive"),
        ([("a^2", "norm(u)^2 < 0")], [("a^2", "u", [[1]])], "positive"),
        ([("1", "0 < norm(u)^2")], [("-1", "u", [[1]])], "negative"),
        ([("1", "0 < norm(u)^2")], [("1", "u", [[-1]])], "semidefinite"),
        ([("1", "0 < norm(v)^2")], [("1", "uv", [[0, 0], [0, -1]])], "semidefinite"),
        ([("1", "0 < 2*dot(u, v)")], [("1", "uv", [[0, -1], [-1, 0]])], "semidefinite"),
        ([("1", "0 < a"), ("-1", "0 <= a")], [], "negative"),
        ([("1", "0 < a"), ("b", "0 <= a")], [], "negative"),
        ([("1", "a != a + 1"), ("1", "0 < 1")], [], "order or equation"),
        ([("1", "z^2 + 1 == 0")], [], "positive"),
        ([("1", "a^2 < 0")], [("1", "a", [[1]])], "form"),
        # Each of these holds on the line only.
        ([("1", "dot(u, v)^2 < norm(u)^2*norm(v)^2")], [], "add up"),
        ([("1", "dot(u, v)*dot(u, w) < norm(u)^2*dot(v, w)")], [], "add up"),
        ([("1", "dot(u, v)*w != dot(u, w)*v")], [], "add up"),
        ([("1", "norm(u)^4 < dot(u, u)*dot(u, u) - dot(u, v)^2 + norm(u)^2*norm(v)^2")], [], "add up"),
    ],
)
def test_refuses(weighted, squares, reason):
    with pytest.raises((Rejected, ValueError), match=reason):
        left_to_prove(weighted, squares)


def test_every_premise_sign_and_divisor_is_left_to_prove():
    weighted = [("1", "norm(u/b)^2*a < 0"), ("1", "norm(v)^2 <= 0")]
    left = left_to_prove(weighted, [("a", ["u/b"], [[1]]), ("1", "v", [[1]])], signs=["0 <= a"])
    assert left == [read("0 <= a"), read("norm(v)^2 <= 0"), read("b != 0")]


def test_a_definition_and_a_radicand_are_left_to_prove():
    assert left_to_prove([("1", "u != 2*v")], definitions=["u == v + v"]) == [read("u == v + v")]
    assert left_to_prove([("1", "sqrt(a)^2 < a")]) == [read("0 <= a")]


def test_a_matrix_with_unknown_entries_is_left_to_prove():
    left = left_to_prove([("1", "a*norm(u)^2 + norm(v)^2 < 0")], [("1", "uv", [["a", 0], [0, 1]])])
    assert left == [read("psd([[a, 0], [0, 1]])")]


def test_interpolation_gives_cocoercivity_and_no_more():
    pairs = [("1", "u", "v"), ("1", "v", "u")]
    violation = "L*dot(grad(f, u) - grad(f, v), u - v) < {}*norm(grad(f, u) - grad(f, v))^2"
    assert left_to_prove([("1", violation.format(1))], pairs=pairs, given=[MEMBER]) == []
    assert left_to_prove([("1", violation.format(1))], pairs=pairs) == [MEMBER]
    with pytest.raises(Rejected, match="add up"):
        left_to_prove([("1", violation.format("1.001"))], pairs=pairs, given=[MEMBER])


@pytest.mark.parametrize(
    ("show", "same"),
    [
        ("grad(f, 2*x[0] - x[0]) == grad(f, x[0])", True),
        ("grad(f, 2*x[0]) == 2*grad(f, x[0])", False),
        ("x[2] == x[0] - grad(f, x[0]) - grad(f, x[0] - grad(f, x[0]))", True),
        ("x[2] == x[0] - 2*grad(f, x[0])", False),
        ("sum(x[i], i in integers(0, 2]) == x[1] + x[2]", True),
        ("sum(x[i], i in integers[0, 2)) == x[1] + x[2]", False),
        ("sum(x[i], i in integers[2, 1]) == 0", True),
    ],
)
def test_expansion(show, same):
    claim = {"for": "f in smooth_convex(1)", "run": "x[k+1] = x[k] - grad(f, x[k])", "show": show}
    a, b = build_claim(claim).proposition.statement.args
    ring = Expansion([a, b, Num(0)])
    assert (ring.quotient(a) == ring.quotient(b)) is same
