"""The closed statement behind each verdict, and the witnesses and thresholds that must be refused."""

from dataclasses import replace

import pytest

from symbolic.language.build import call, normal
from symbolic.language.parse import parse
from symbolic.language.traversal import canonical, substitute
from symbolic.language.tree import Num, Var
from verify.claims.load import build_claim
from verify.claims.model import FAMILY_INDEX
from verify.kernel.certificate import Certificate, Step
from verify.kernel.checker import check, first_goal
from verify.kernel.goal import Rejected

PLAIN = {"for": ["a in reals", "x in [0, 1/a)"], "assume": "log(x) < 1", "show": "0 < 1/x"}
LARGE = {"for": "x in [1, oo)", "eventually": "x", "show": "0 < 1/x"}
INEXACT = "min(sup(t, t in reals), 1)"
SCOPE = {"n": FAMILY_INDEX, "y": Var("y")}


def asserted(entry, verdict, threshold=None, **witness):
    witness = {name: parse(text, SCOPE) if isinstance(text, str) else text for name, text in witness.items()}
    certificate = Certificate(verdict, (), witness, threshold and parse(threshold, SCOPE))
    return canonical(first_goal(build_claim(entry).proposition, certificate).conclusion)


def read(text):
    return canonical(normal(parse(text)))


@pytest.mark.parametrize(("verdict", "conclusion"), [("proved", "x != 0 and 0 < 1/x"), ("vacuous", "false")])
def test_a_claim_is_about_the_points_where_bounds_and_assumptions_have_a_value(verdict, conclusion):
    inner = f"forall(0 < x and log(x) < 1 implies {conclusion}, x in [0, 1/a))"
    assert asserted(PLAIN, verdict) is read(f"forall(a != 0 implies {inner}, a in reals)")


@pytest.mark.parametrize(("verdict", "there"), [("refuted", "pi != 0 and 1/pi <= 0"), ("undefined", "pi == 0")])
def test_a_witness_has_a_value_and_lies_in_the_domain(verdict, there):
    inside = "0 <= e and sqrt(e) != 0 and 0 <= pi and pi < 1/sqrt(e) and 0 < pi and log(pi) < 1"
    assert asserted(PLAIN, verdict, a="sqrt(e)", x="pi") is read(f"{inside} and {there}")


def test_a_threshold_has_a_value():
    beyond = "forall(1/pi <= x implies x != 0 and 0 < 1/x, x in [1, oo))"
    assert asserted(LARGE, "proved", "1/pi") is read(f"pi != 0 and {beyond}")


def test_a_family_grows_without_bound():
    member = "n <= 2*n and 1 <= 2*n and 2*n != 0 and 1/(2*n) <= 0"
    family = f"pi != 0 and forall({member}, n in integers[floor(1/pi), oo))"
    assert asserted(LARGE, "refuted", "floor(1/pi)", x="2*n") is read(family)


def test_a_real_witness_does_not_let_a_complex_limit_be_infinite():
    entry = {"for": "z in complex", "show": "limit(z*x, x -> oo) == 0"}
    assert asserted(entry, "refuted", z="1") is read("finite(limit(1*x, x -> oo)) and limit(1*x, x -> oo) != 0")


def test_values_settle_conditions_where_no_complex_limit_is_at_stake():
    assert asserted({"for": "z in complex", "show": "limit(x, x -> 1) == 0 and 1/z == 0"}, "undefined", z="2") is read(
        "not (finite(limit(x, x -> 1)) or rises(limit(x, x -> 1)) or falls(limit(x, x -> 1)))"
    )


def test_a_sum_of_matrices_of_different_sizes_has_no_value():
    claim = build_claim({"for": "n in integers[1, oo)", "show": "norm(sum(eye(i), i in integers[1, n])) >= 0"})
    assert check(claim.proposition, Certificate("undefined", (Step("compute"),), {"n": Num(2)})).verdict == "undefined"


def test_a_sum_of_two_open_sizes_has_the_first_whichever_is_known():
    assert parse("eye(n) + eye(2)", SCOPE).sort.shape == (None, None)
    assert parse("eye(3) + eye(n)", SCOPE).sort.shape == (3, 3)


A_TERM = build_claim({"run": "a[0] = 1", "show": "a[0] > 0"}).proposition.statement.args[0]


@pytest.mark.parametrize(
    ("entry", "verdict", "threshold", "witness", "reason"),
    [
        (PLAIN, "proved", "1", {}, "goes with"),
        (LARGE, "refuted", None, {"x": "1"}, "goes with"),
        (LARGE, "proved", "y", {}, "one real number"),
        (LARGE, "proved", "oo", {}, "one real number"),
        (LARGE, "refuted", "1/2", {"x": "n"}, "at an integer"),
        (LARGE, "refuted", "1", {"x": "y"}, "written out"),
        (PLAIN, "proved", None, {"a": "1", "x": "0"}, "takes no witness"),
        (PLAIN, "refuted", None, {"a": "1", "x": "n"}, "written out"),
        (PLAIN, "refuted", None, {"a": "1"}, "exactly"),
        (PLAIN, "refuted", None, {"a": "1", "x": "0", "y": "0"}, "exactly"),
        (PLAIN, "refuted", None, {"a": "1", "x": "I"}, "does not fit"),
        ({"for": "k in integers", "show": "2*k != 1"}, "refuted", None, {"k": "1/2"}, "does not fit"),
        ({"for": "u in vectors", "show": "norm(u) < 0"}, "refuted", None, {}, "exactly"),
        ({"for": "u, v in vectors", "show": "u == v"}, "refuted", None, {"v": "1"}, "exactly"),
        ({"show": f"{INEXACT} > 0"}, "undefined", None, {}, "not supported"),
        ({"assume": f"{INEXACT} > 0", "show": "1 > 2"}, "vacuous", None, {}, "not supported"),
        ({"for": f"x in [0, {INEXACT}]", "assume": "x > 0", "show": "x > 2"}, "proved", None, {}, "not supported"),
    ],
)
def test_what_cannot_be_a_witness_or_a_threshold_is_refused(entry, verdict, threshold, witness, reason):
    with pytest.raises(Rejected, match=reason):
        asserted(entry, verdict, threshold, **witness)


def test_a_witness_is_no_term_of_a_run():
    (rest,) = A_TERM.free
    with pytest.raises(Rejected, match="written out"):
        asserted(PLAIN, "refuted", a="1", x=substitute(A_TERM, {rest: call("table", 0)}))


def test_a_claim_with_an_undeclared_variable_is_refused():
    proposition = build_claim(PLAIN).proposition
    with pytest.raises(Rejected, match="undeclared"):
        first_goal(replace(proposition, declarations=proposition.declarations[1:]), Certificate("proved", ()))
