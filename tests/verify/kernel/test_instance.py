"""A witness function must belong to its class, and the statement must fail for it."""

import pytest

from symbolic.language.build import call
from symbolic.language.parse import parse
from verify.claims.load import build_claim
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.obligation import obligation


def spline(*knots, s="0", a="1"):
    return call("spline", parse(s), 0, parse(a), *(call(side, parse(b), parse(c)) for side, b, c in knots))


def interpolant(*samples):
    return call("interpolant", *(call("sample", *map(parse, sample)) for sample in samples))


def stands(f, show="f(x) < f(xstar)", kind="smooth_convex(1)", x="1", xstar="0", verdict="refuted"):
    proposition = build_claim({"for": [f"f in {kind}", "x in vectors"], "show": show}).proposition
    return decide(obligation(proposition, verdict, {"f": f, "x": parse(x), "xstar": parse(xstar)}, None))


HUBER = spline(("above", "1/2", "0"), ("below", "-1/2", "0"))
PLANE = call("paraboloid", parse("[0, 0]"), 0, parse("[1, 4]"))


@pytest.mark.parametrize(("x", "value", "slope"), [("2", "7/8", "1/2"), ("1/4", "1/32", "1/4"), ("-3", "11/8", "-1/2")])
def test_values_and_gradients_of_a_spline(x, value, slope):
    show = f"not (f(x) - f(xstar) == {value} and dot(grad(f, x), x) == {slope}*({x}))"
    assert stands(HUBER, show, x=x)


@pytest.mark.parametrize(
    ("f", "options"),
    [
        (spline(a="2"), {}),
        (spline(("above", "1", "-1/100")), {}),
        (spline(("above", "2", "0"), ("above", "1/2", "1")), {}),
        (spline(("above", "-1", "0")), {}),
        (spline(("below", "1", "0")), {}),
        (spline(a="1/0"), {}),
        (spline(), {"xstar": "1/2"}),
        (HUBER, {"kind": "smooth_strongly_convex(1/10, 1)"}),
        (HUBER, {"kind": "quadratic(0, 1)"}),
        (spline(a="0"), {"kind": "quadratic(0, 0)"}),
        (spline(a="0"), {"kind": "quadratic(-1, 1)"}),
        (PLANE, {"kind": "quadratic(1, 3)", "x": "[1, 1]", "xstar": "[0, 0]"}),
        (interpolant(("0", "0", "0"), ("1", "1", "0.6")), {}),
        (interpolant(("0", "0", "0"), ("1", "1", "0.4")), {}),
        (interpolant(("0", "0", "0"), ("1", "1", "5")), {"kind": "smooth_strongly_convex(1, 1)"}),
        (interpolant(("0", "0", "0"), ("1", "1", "1/2")), {"kind": "quadratic(0, 1)"}),
        (interpolant(("0", "0", "0"), ("1", "1", "1/2")), {"x": "2"}),
        (interpolant(("1", "1", "1/2"), ("0", "0", "0")), {}),
    ],
)
def test_a_function_outside_the_class_or_a_point_outside_the_data_is_no_witness(f, options):
    assert not stands(f, **options)


def test_members_are_witnesses():
    assert stands(HUBER)
    assert stands(PLANE, kind="quadratic(1, 4)", x="[1, 1]", xstar="[0, 0]")
    assert stands(interpolant(("[0, 0]", "[0, 0]", "0"), ("[1, 1]", "[1, 0]", "1/2")), x="[1, 1]", xstar="[0, 0]")


def test_an_interpolant_does_not_make_a_claim_undefined():
    with pytest.raises(Rejected, match="value is lacking"):
        stands(interpolant(("0", "0", "0")), verdict="undefined")
