import pytest

from symbolic.language.build import FALSE, call, normal
from symbolic.language.parse import parse
from symbolic.language.traversal import canonical
from symbolic.language.tree import ONE, Num, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal, Rejected

x = Var("x")


def read(text):
    return normal(parse(text, {"x": x}))


def premises(rule, binder, *arguments):
    subgoals = infer(Goal((), FALSE), Step(rule, (read(binder), *arguments)))
    return [canonical(subgoal.conclusion) for subgoal in subgoals[:-1]]


def test_a_bound_needs_a_domain_that_is_not_empty():
    nonempty, _ = premises("bounded", "sup(x, x in (1, 1))", ONE)
    assert nonempty.op == "exists"


def test_an_infimum_is_bounded_from_below_and_the_bound_is_not_captured():
    assert premises("bounded", "inf(x^2, x in reals)", x)[1] is canonical(read("forall(x <= t^2, t in reals)"))


def test_a_maximiser_must_strictly_beat_each_earlier_point():
    wanted = canonical(read("forall(t < 1 implies t^2 < 1^2, t in [-1, 1])"))
    assert wanted in premises("optimal", "argmax(x^2, x in [-1, 1])", ONE)


def test_a_supremum_bounds_its_body_only_if_it_is_finite():
    assert premises("extreme", "sup(x, x in reals)") == [canonical(call("finite", read("sup(x, x in reals)")))]


@pytest.mark.parametrize(
    ("rule", "binder", "arguments"),
    [
        ("optimal", "argmax(-(k - 1/2)^2, k in integers)", (Num(1) / 2,)),
        ("optimal", "sup(x, x in [0, 1])", (ONE,)),
        ("bounded", "argmax(x, x in [0, 1])", (ONE,)),
        ("extreme", "limit(x, x -> 0)", ()),
    ],
)
def test_what_does_not_fit_is_refused(rule, binder, arguments):
    with pytest.raises(Rejected):
        premises(rule, binder, *arguments)
