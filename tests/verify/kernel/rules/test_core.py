"""Logic, arithmetic, definitions and facts: what each rule asks for, and where it must refuse."""

import pytest

from symbolic.language.build import FALSE, normal
from symbolic.language.parse import parse
from symbolic.language.runs import Recurrence, at, solutions
from symbolic.language.sorts import COMPLEX, INT, REAL
from symbolic.language.traversal import canonical
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import defined

SCOPE = {name: Var(name) for name in "xyuv"} | {"n": Var("n", INT), "k": Var("k", INT), "z": Var("z", COMPLEX)}


def read(argument):
    if isinstance(argument, tuple):
        return tuple(map(read, argument))
    return normal(parse(argument[1:], SCOPE)) if isinstance(argument, str) and argument[0] == "$" else argument


def goal(text):
    hypotheses, conclusion = text.split("|-")
    last = FALSE if conclusion.strip() == "false" else parse(conclusion, SCOPE)
    return Goal.of((parse(h, SCOPE) for h in hypotheses.split(";") if h.strip()), last)


def apply(text, rule, *arguments):
    return infer(goal(text), Step(rule, read(arguments)))


@pytest.mark.parametrize(
    ("given", "rule", "arguments", "subgoals"),
    [
        ("forall(u^2 >= 0, u in reals) |- forall(v^2 >= 0, v in reals)", "assumption", (), []),
        ("x < 1; 1 <= x |- y > 0", "assumption", (), []),
        ("|- x > 0", "have", ("$x > 1",), ["|- x > 1", "x > 1 |- x > 0"]),
        ("|- y > 0", "cases", ("$x < 1",), ["x < 1 |- y > 0", "x >= 1 |- y > 0"]),
        ("|- x > 0 and y > 0", "split", (), ["|- x > 0", "x > 0 |- y > 0"]),
        ("|- x > 0 iff y > 0", "split", (), ["x > 0 |- y > 0", "y > 0 |- x > 0"]),
        ("|- x > 0 or y > 0", "suppose", ("$y > 0",), ["x <= 0 |- y > 0"]),
        ("|- x > 0 implies y > 0", "suppose", (FALSE,), ["x > 0; y <= 0 |- false"]),
        (
            "x > 0 implies y > 0 |- u > 0",
            "either",
            ("$x > 0 implies y > 0",),
            ["x <= 0 |- u > 0", "x > 0; y > 0 |- u > 0"],
        ),
        (
            "x > 0 iff y > 0 |- u > 0",
            "either",
            ("$x > 0 iff y > 0",),
            ["x <= 0; y <= 0 |- u > 0", "x > 0; y > 0 |- u > 0"],
        ),
        ("|- forall(u > x, u in (x, 2])", "fix", ("$y",), ["x < y; y <= 2 |- y > x"]),
        ("|- exists(u > x, u in [0, 1))", "choose", ("$y",), ["|- 0 <= y and y < 1 and y > x"]),
        (
            "exists(u > x, u in [0, oo)) |- x < 0",
            "obtain",
            ("$exists(u > x, u in [0, oo))", "$y"),
            ["0 <= y; y > x |- x < 0"],
        ),
        ("|- sqrt(x) > 0", "name", ("$y", "$sqrt(x)"), ["y == sqrt(x) |- y > 0"]),
        ("|- x > 0", "rewrite", ("$x", "$y"), ["|- x == y", "|- y > 0"]),
        ("|- forall(x > u, x in reals)", "rewrite", ("$x", "$y"), ["|- x == y", "|- forall(x > u, x in reals)"]),
        (
            "|- forall(k < x, k in integers[n, oo))",
            "induct",
            ("$k",),
            ["|- n < x", "n <= k; n <= k + 1; k < x |- k + 1 < x"],
        ),
        ("|- x/x == 1", "combine", ((), "$0"), ["|- x != 0"]),
        ("|- x*y > 0", "combine", (("$x > 0", "$y > 0"), "$x*y"), ["|- x > 0", "|- y > 0"]),
        ("|- x^2 <= x", "coefficients", ((("$x", "$0 <= x", "$x <= 1"),),), ["|- 0 <= x", "|- x <= 1"]),
        ("y*x >= 1 |- x > 0", "coefficients", ((("$x", "$y*x >= 1", None),),), ["y*x >= 1 |- y > 0"]),
        ("|- x^2 + y^2 >= 2*x*y", "decompose", ((), ("$x", "$y"), 10**6), []),
        ("|- x/x > 0", "decompose", ((), ("$x",), 10**6), ["|- x != 0"]),
        ("|- y > 0", "unfold", ("$floor(x)",), ["floor(x) <= x; x < floor(x) + 1 |- y > 0"]),
        ("|- y > 0", "unfold", ("$sqrt(x)",), ["0 <= sqrt(x); 0 <= x implies sqrt(x)^2 == x |- y > 0"]),
        ("|- y > 0", "fact", ("integer-gap", ("$n", "$k")), ["|- n < k", "n + 1 <= k |- y > 0"]),
    ],
)
def test_a_rule_asks_for_just_its_premises(given, rule, arguments, subgoals):
    assert apply(given, rule, *arguments) == tuple(map(goal, subgoals))


@pytest.mark.parametrize(
    ("given", "rule", "arguments"),
    [
        ("x <= 1 |- x < 1", "assumption", ()),
        ("forall(u > 0, u in (0, 1)) |- forall(u > 0, u in [0, 1))", "assumption", ()),
        ("forall(u^2 >= u, u in integers) |- forall(u^2 >= u, u in reals)", "assumption", ()),
        ("|- x > 0", "have", ("$x + 1",)),
        ("|- x > 0", "cases", ("$x",)),
        ("|- x > 0 or y > 0", "split", ()),
        ("|- x > 0 or y > 0", "suppose", ("$1 > 0",)),
        ("|- x > 0 implies y > 0", "suppose", ("$x > 0",)),
        ("|- x > 0", "either", ("$x > 0 or x > 1",)),
        ("x != 0 |- x > 0", "either", ("$x != 0",)),
        ("|- x > 0", "keep", (("$x > 0",),)),
        ("x > 0 |- forall(u > 0, u in reals)", "fix", ("$x",)),
        ("|- forall(u^2 >= u, u in reals)", "fix", ("$n",)),
        ("|- exists(u > 0, u in reals)", "fix", ("$x",)),
        ("|- exists(2*u == 1, u in integers)", "choose", ("$1/2",)),
        ("|- exists(u^2 == -1, u in reals)", "choose", ("$I",)),
        ("|- exists(u > x, u in reals)", "choose", ("$oo",)),
        ("|- forall(u > 0, u in reals)", "choose", ("$1",)),
        ("|- x > 0", "instantiate", ("$forall(u > 0, u in reals)", ("$x",))),
        ("forall(u^2 >= u, u in integers) |- x > 0", "instantiate", ("$forall(u^2 >= u, u in integers)", ("$x",))),
        ("exists(u > 0, u in reals) |- x > 0", "instantiate", ("$exists(u > 0, u in reals)", ("$x",))),
        ("exists(u > 0, u in reals) |- x > 0", "obtain", ("$exists(u > 0, u in reals)", "$x")),
        ("exists(2*u == 1, u in reals) |- x > 0", "obtain", ("$exists(2*u == 1, u in reals)", "$n")),
        ("|- x > 0", "name", ("$x", "$1")),
        ("|- x > 0", "name", ("$y", "$y + 1")),
        ("|- x > 0", "name", ("$n", "$1/2")),
        ("|- forall(u < 1, u in (0, oo))", "rewrite", ("$oo", "$1")),
        ("|- forall(u > 0, u in [0, oo))", "induct", ("$x",)),
        ("|- forall(k > 0, k in integers)", "induct", ("$k",)),
        ("n > 0 |- forall(k >= 0, k in integers[0, oo))", "induct", ("$n",)),
        ("|- x^2 > 0", "combine", ((), "$x^2")),
        ("|- x^3 >= 0", "combine", ((), "$x^3")),
        ("|- x + 1 >= 0", "combine", ((), "$x^2")),
        ("|- x*y >= 0", "combine", (("$x > 0", "$y != 0"), "$x*y")),
        ("|- x - y >= 0", "combine", (("$x > 0", "$y > 0"), "$x - y")),
        ("|- x/y >= 0", "combine", (("$x > 0", "$y >= 0"), "$x/y")),
        ("|- x^-2 >= 0", "combine", ((), "$x^-2")),
        ("|- z^2 + 1 != 0", "combine", ((), "$z^2 + 1")),
        ("|- exp(z) + 1 != 0", "combine", ((), "$exp(z) + 1")),
        ("|- x^y > 0", "combine", (("$x >= 0",), "$x^y")),
        ("|- sqrt(x) > 0", "combine", (("$x >= 0",), "$sqrt(x)")),
        ("|- sqrt(x) != 0", "combine", (("$x != 0",), "$sqrt(x)")),
        ("|- false", "combine", ((), "$0")),
        ("|- 1/(x - x) == 1/(x - x)", "combine", ((), "$0")),
        ("|- x^2 < x", "coefficients", ((("$x", "$0 < x", "$x <= 1"),),)),
        ("|- x^2 < x", "coefficients", ((("$x", "$0 <= x", "$x < 1"),),)),
        ("|- x^2 <= x", "coefficients", ((("$x", "$0 <= x", None),),)),
        ("|- x*y >= 0", "coefficients", ((("$x", "$0 <= x", None),),)),
        ("|- x*y^2 > 0", "coefficients", ((("$x", "$0 < x", None),),)),
        ("|- x >= 0", "coefficients", ((("$x", "$x != 0", None),),)),
        ("|- x >= 0", "coefficients", ((("$x", "$x^2 >= 0", None),),)),
        ("|- x >= 0", "coefficients", ((("$x", None, None),),)),
        ("|- x^2 + y^2 > 2*x*y", "decompose", ((), ("$x", "$y"), 10**6)),
        ("|- (x^2 - 2)^2 + (y^2 - x)^2 > 0", "decompose", ((), ("$x", "$y"), 10**6)),
        ("|- x^2 + y^2 >= 2*x*y", "decompose", ((), ("$x",), 10**6)),
        ("|- x^2 + y^2 >= 2*x*y", "decompose", ((), ("$x", "$y"), 1)),
        ("|- z^2 + 1 != 0", "decompose", ((), ("$z",), 10**6)),
        ("|- x > 0", "unfold", ("$exp(x)",)),
        ("|- x > 0", "recur", ("$x", "$k")),
        ("|- x > 0", "all_terms", ()),
        ("|- x > 0", "fact", ("integer-gap", ("$x", "$y"))),
        ("|- x > 0", "fact", ("integer-gap", ("$n",))),
        ("|- x > 0", "fact", ("anything-goes", ())),
        ("|- x > 0", "have", (1,)),
        ("|- x > 0", "believe", ()),
    ],
)
def test_a_rule_refuses(given, rule, arguments):
    with pytest.raises(Rejected):
        apply(given, rule, *arguments)


def test_rewriting_does_not_capture():
    *_, rewritten = apply("|- exists(y > x, y in reals)", "rewrite", "$x", "$y")
    assert canonical(rewritten.conclusion) is canonical(read("$exists(u > y, u in reals)"))


def test_a_binder_is_not_replaced_where_its_existence_is_at_stake():
    given = "|- finite(sup(u, u in reals))"
    assert apply(given, "rewrite", "$sup(u, u in reals)", "$sup(u, u in [0, 1])")[-1] == goal(given)


def test_pointwise_asks_for_equality_on_the_domain():
    binder = parse("sup(u, u in [0, x])", SCOPE)
    same, rest = apply("|- finite(sup(u, u in [0, x]))", "pointwise", binder, Num(1))
    assert (same, rest) == (goal("|- forall(u == 1, u in [0, x])"), goal("|- finite(sup(1, u in [0, x]))"))


def run_term(lines, term) -> Expr:
    return build_claim({"for": "k in integers", "run": lines, "show": f"{term} > 0"}).proposition.statement.args[0]


def test_a_general_line_applies_only_where_no_numeric_one_does():
    term = run_term(["a[2] = 7", "a[k+1] = a[k] + 1"], "a[k+1]")
    *sides, _ = infer(goal("|- x > 0"), Step("recur", (term, SCOPE["k"])))
    assert {side.conclusion for side in sides} >= {read("$0 <= k"), read("$k + 1 != 2")}


def test_the_lines_of_a_run_are_not_rewritten_pointwise():
    run = run_term(["a[0] = 1", "a[k+1] = a[k]"], "a[1]").args[0].args[0]
    with pytest.raises(Rejected):
        infer(goal("|- x > 0"), Step("pointwise", (run, run.body)))


@pytest.mark.parametrize(("rule", "more"), [("unfold", ()), ("recur", (Num(0),))])
def test_a_term_given_through_itself_has_no_definition(rule, more):
    a, k = Var("a", REAL.sequences), SCOPE["k"]
    (solution,) = solutions([Recurrence(a, {}, 0, Bind("sequence", (k,), (), at(a, k) + 1), Var("a[]", a.sort))])
    with pytest.raises(Rejected):
        infer(goal("|- x > 0"), Step(rule, (at(solution, 0), *more)))


def test_all_terms_are_defined_only_if_each_line_is():
    term = run_term(["a[0] = 1", "a[k+1] = 1/a[k]"], "a[k]")
    (lines,) = infer(Goal.of((), defined(term)), Step("all_terms"))
    assert lines.conclusion.op == "forall" and lines.conclusion.body.op == "ne"
