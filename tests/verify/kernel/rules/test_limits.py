import pytest

from symbolic.language.build import FALSE, OO, call, negate, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.tree import ZERO, Num, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal, Rejected

x, y, a, n = Var("x"), Var("y"), Var("a"), Var("n", INT)


def read(text):
    return normal(parse(text, {v.name: v for v in (x, y, a, n)}))


def apply(conclusion, rule, *arguments, given=()):
    goal = Goal.of(map(read, given), read(conclusion) if isinstance(conclusion, str) else conclusion)
    return infer(goal, Step(rule, arguments))


def test_a_limit_needs_a_limit_point():
    limit = read("limit(x, x -> 5, x in [0, 1])")
    first, *_ = apply(FALSE, "converges", limit, Num(5))
    assert first.conclusion.op == "not"
    assert first.conclusion.args[0].body is FALSE


def test_a_value_is_not_captured_by_the_variable_of_the_limit():
    _, closeness, _ = apply(FALSE, "converges", read("limit(x, x -> 0)"), x)
    assert x in closeness.conclusion.free


def test_an_infinite_limit_is_not_finite():
    limit = read("limit(x, x -> oo)")
    known = apply(FALSE, "converges", limit, OO)[-1].hypotheses
    assert set(known) == {call("rises", limit), negate(call("finite", limit)), negate(call("falls", limit))}


def test_the_definition_is_used_only_of_a_limit_that_exists():
    finite = call("finite", read("limit(sin(x), x -> oo)"))
    assert apply(FALSE, "approaches", finite)[0].conclusion is finite
    with pytest.raises(Rejected):
        apply(FALSE, "approaches", call("finite", read("sup(x, x in [0, 1])")))


def test_a_finite_point_has_two_sides():
    right, left = apply("near(0 < x, x -> 0)", "from_each_side", y)
    assert apply(right.conclusion, "leading_term", 2, (), ()) == ()
    with pytest.raises(Rejected):
        apply(left.conclusion, "leading_term", 2, (), ())


@pytest.mark.parametrize(
    ("claim", "name"),
    [
        ("near(0 < x, x -> 0)", n),
        ("near(a < x, x -> 0)", a),
        ("near(0 < x, x -> oo)", y),
        ("near(x != 0, x -> -oo)", n),
    ],
)
def test_the_variable_of_the_sides_must_fit(claim, name):
    with pytest.raises(Rejected):
        apply(claim, "from_each_side", name)


def test_a_path_through_the_integers_stays_in_them():
    claim = negate(read("near(sin(pi*n) == 0, n -> oo, n in integers)"))
    with pytest.raises(Rejected):
        apply(claim, "along", n, n + Num(1) / 2)


def test_a_path_must_tend_to_the_point():
    arrives, _ = apply(negate(read("near(0 < x, x -> oo)")), "along", n, -n)
    assert arrives.conclusion.body.body is normal(call("lt", Var("M"), -n))


@pytest.mark.parametrize("claim", ["near(x < 1, x -> oo)", "near(0 < x, x -> 0)", "near(1/x == 0, x -> oo)"])
def test_an_expansion_refuses_what_it_does_not_show(claim):
    with pytest.raises(Rejected):
        apply(claim, "leading_term", 4, (), ())


def test_each_sign_and_each_squeeze_becomes_a_subgoal():
    squeeze = (read("sin(x)"), ZERO, ZERO)
    bound, sign = apply("near(sin(x) < a*x, x -> oo)", "leading_term", 2, (squeeze,), (read("0 < a"),))
    assert bound.conclusion is read("near(sin(x) == 0, x -> oo)")
    assert sign.conclusion is read("0 < a")


def test_an_explicit_start_must_be_reached_and_must_suffice():
    (reached,) = apply("log(x)^2 < x", "leading_term_from", x, Num(100), 2, (), ())
    assert reached.conclusion is read("100 <= x")
    for claim, start in (("1000 < x", 100), ("0 < x", 2)):
        with pytest.raises(Rejected):
            apply(claim, "leading_term_from", x, Num(start), 2, (), ())


def test_an_explicit_start_is_never_taken_for_an_unbounded_parameter():
    with pytest.raises(Rejected):
        apply("a < x", "leading_term_from", x, Num(100), 2, (), (read("0 < a"),), given=["0 < a"])
