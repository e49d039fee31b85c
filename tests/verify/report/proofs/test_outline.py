import random

import pytest

from symbolic.language.build import FALSE, call, le, lt, negate, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import VECTOR
from symbolic.language.text import surface_text
from symbolic.language.traversal import substitute
from symbolic.language.tree import Num, Var
from symbolic.language.unparse import unparse
from verify.api import ask
from verify.claims.load import build_claim
from verify.kernel.certificate import Step
from verify.kernel.goal import Goal
from verify.kernel.meaning import holds
from verify.kernel.numerals import rational_value
from verify.report.proofs import reasons
from verify.report.proofs.essence import essence
from verify.report.proofs.notation import Notation
from verify.report.proofs.shortening import absurdity, shortened
from verify.report.proofs.simplifying import Simplifier
from verify.report.proofs.tree import proof_tree

x, y = Var("x"), Var("y")


def read(text):
    return parse(text, {"x": x, "y": y})


def test_simplifying_keeps_the_value():
    rng = random.Random(1)

    def term(depth):
        if not depth:
            return rng.choice(["x", "y", "0", "1", "2", "(-1)", "(-3)", "(1/2)", "(-2/3)"])
        shape = rng.choice(["({} + {})", "({} - {})", "({}*{})", "({}/{})", "(-{})", "({}^(-2))", "({}^1)", "({}^0)"])
        return shape.format(term(depth - 1), term(rng.randrange(depth)))

    def value(expr):
        return rational_value(substitute(expr, {x: Num(7) / 5, y: Num(-11) / 3}))

    compared = 0
    for expr in (read(term(4)) for _ in range(400)):
        if (before := value(expr)) is not None:
            assert value(read(surface_text(unparse(Simplifier(thoroughly=True)(expr))))) == before, expr
            compared += 1
    assert compared > 200


def test_conditions_for_a_value_are_not_told():
    statement = read("sqrt(y)*x^y <= log(x)/y")
    assert essence(normal(holds(statement))) is statement
    assert essence(normal(holds(read("x < 1 and y < 1")))).op == "and"


def test_each_of_the_authors_steps_is_told():
    steps = ["have x^y <= 1", "have y*x^y <= y"]
    lines = ask("y*x^y < y + 1", "x in (0, 1)", "y in (0, oo)", proof=steps, timeout=60, points=10).explain()
    assert "y*x^y <= y" in lines.partition("Proof:")[2] and "is_integer" not in lines


def test_a_lemma_that_nothing_draws_on_is_left_out():
    idle, used = le(0, y**2), lt(0, x + 1)
    steps = (
        Step("have", (idle,)),
        Step("combine", ((), y**2)),
        Step("have", (used,)),
        Step("combine", ((lt(0, x),), x + 1)),
        Step("combine", ((used,), (x + 1) ** 3)),
    )
    proof = proof_tree(Goal.of([lt(0, x), lt(0, y)], lt(0, (x + 1) ** 3)), steps)
    assert (proof.rule, proof.arguments, proof.steps) == ("have", (used,), 3)
    assert proof.needs == {lt(0, x)}


def test_a_lemma_that_is_a_side_condition_of_a_later_rule_is_kept():
    equation = read("(x + y)^2 == x^2 + 2*x*y + y^2")
    steps = (
        Step("have", (equation,)),
        Step("combine", ((), read("0"))),
        Step("rewrite", equation.args),
        Step("assumption"),
    )
    goal = Goal.of([lt(1, equation.args[1])], lt(1, equation.args[0]))
    assert proof_tree(goal, steps).rule == "have"


def test_a_factorisation_is_shown():
    text = ask("3*x <= x^3 + 2", "x in [-2, oo)", points=10).explain()
    assert "the sides differ by (x - 1)^2*(x + 2)" in text or "the sides differ by (x + 2)*(x - 1)^2" in text


def test_the_authors_definitions_come_back_at_any_argument():
    claim = build_claim({"for": "x, y in reals", "let": "g(t) = t*exp(-t) + t^2", "show": "g(x) > y"})
    term = read("(y + 1)*exp(-(y + 1)) + (y + 1)^2 < x*exp(-y) + x^2")
    assert surface_text(Notation(claim).node(term)) == "g(y + 1) < x*(x + exp(-y))"


def test_a_recurring_term_gets_a_free_letter():
    notation = Notation(build_claim({"for": "x, y, r in reals", "show": "x > y"}))
    term = read("sqrt(x^2 + x*y + y^2)/(1 + exp(x - y))")
    notation.choose_letters([lt(n, term) for n in range(6)])
    assert surface_text(notation.node(lt(0, term))) == "0 < s"
    assert surface_text(notation.definition(notation.letters[0])) == "s = sqrt(x^2 + x*y + y^2)/(1 + exp(x - y))"


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("x*1^2 + 1*y^1/1", "x + y"),
        ("2 - x - 3 + 1", "-x"),
        ("1 - 3", "-2"),
        ("1*1/x*y", "y/x"),
        ("-1*(-x)*y^(-2)", "x/y^2"),
        ("x + -y*(-2) + 0*x", "x + 2*y"),
        ("1/8*x/(-1*log(y))", "-x/(8*log(y))"),
        ("x^0*y - (-x)", "y + x"),
        ("-x <= -y", "y <= x"),
        ("0 < -(x - y)", "x < y"),
        ("x*x*sqrt(y + 1)^2/(y*y)", "x^2*(y + 1)/y^2"),
        ("-x < y", "-x < y"),
        ("[[x, 1], [0, y]]^(-1)*x", "[[x, 1], [0, y]]^(-1)*x"),
        ("x/1/y - (1 - 1)", "x/y"),
        ("1 - x", "1 - x"),
    ],
)
def test_leftovers_of_a_substitution_are_dropped(text, tidied):
    assert surface_text(Notation(build_claim({"show": "1 > 0"})).node(read(text))) == tidied


def test_a_rule_with_no_telling_is_cited_by_its_name(monkeypatch):
    answer = ask("log(x) <= x - 1", "x in (0, oo)", points=10)
    monkeypatch.setattr(reasons, "tellings", lambda: {"split": lambda _: reasons.routine()})
    assert "By the rule “" in answer.explain()


def test_a_notebook_tells_the_proof_that_explain_does():
    answer = ask("3*x <= x^3 + 2", "x in [-2, oo)", points=10)
    assert ": the sides differ by " in answer._repr_html_()


def test_a_semidefinite_form_is_written_as_squares_and_the_proof_is_direct():
    u, v = Var("u", VECTOR), Var("v", VECTOR)
    wanted = le(2 * call("dot", u, v), call("norm", u) ** 2 + 3 * call("norm", v) ** 2)
    form = (Num(2), (u, v), ((Num(1), Num(-1)), (Num(-1), Num(3))))
    steps = (Step("suppose", (FALSE,)), Step("gram", ((), (), ((Num(2), negate(wanted)),), (), (form,))))
    proof = proof_tree(Goal.of([], wanted), steps, shortened)
    assert proof.rule == "weigh" and not proof.arguments[2]
    assert [(weight.rational, Simplifier()(vector)) for weight, vector in proof.arguments[3]] == [(1, u - v), (2, v)]


def test_a_decomposition_gives_way_to_a_factorisation():
    goal = Goal.of([le(1, x), lt(0, y)], le(x * y, x**2 * y))
    proof = proof_tree(goal, (Step("decompose", (goal.hypotheses, (x, y), 10_000)),), shortened)
    assert proof.rule == "combine"


def test_bounds_that_leave_no_point_are_found():
    assert absurdity(Goal.of([le(1, x), lt(x, y), lt(y, 1)], lt(0, call("sin", x)))).goal.conclusion is FALSE
    assert absurdity(Goal.of([le(1, x), lt(x, y)], lt(0, call("sin", x)))) is None
