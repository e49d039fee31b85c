"""The translation into two-valued logic must agree with direct three-valued evaluation."""

import random
import tomllib
from pathlib import Path

import pytest

from symbolic.language.build import call, negate, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import COMPLEX, INT, REAL, Sort
from symbolic.language.traversal import canonical, substitute
from symbolic.language.tree import Var
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED
from verify.claims.load import build_claim
from verify.kernel import meaning
from verify.kernel.evaluation import truth_at_stage
from verify.kernel.meaning import defined, fails, holds, is_exact

MEANINGS = tomllib.loads(Path(__file__).with_name("meanings.toml").read_text("utf-8"))
SORTS = {"abxy": REAL, "mn": INT, "zw": COMPLEX, "A": Sort("real", (2, 2)), "MN": Sort("real", (None, None))}
SCOPE = {name: Var(name, sort) for names, sort in SORTS.items() for name in names} | {"s": Var("s", REAL.sequences)}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, rows in MEANINGS.items() for text in rows])
def test_a_meaning_is_the_listed_one(kind, text):
    found, listed = getattr(meaning, kind)(parse(text, SCOPE)), parse(MEANINGS[kind][text], SCOPE)
    assert canonical(normal(found)) is canonical(normal(listed))


UNARY = ("sqrt", "abs", "floor", "factorial", "log", "atanh", "acos", "acosh", "-")


def number(rng, depth, names):
    if depth == 0:
        return rng.choice(("0", "1", "(-1)", "4", "(1/2)", *names, *names))
    a, b = number(rng, depth - 1, names), number(rng, rng.randrange(depth), names)
    inner = number(rng, depth - 1, (*names, "i"))
    return rng.choice(
        (
            *(f"({a} {op} {b})" for op in "+-*//^"),
            f"({rng.choice(UNARY)}({a}))",
            f"binomial({a}, {b})",
            f"sum({inner}, i in integers[0, {b}])",
            f"det([[{a}, 1], [0, 1]]^{b})",
            f"{rng.choice(('sup', 'inf', 'argmax'))}({inner}, i in {{0, {b}}})",
            f"trace(inv(eye({b})*{a}))",
            f"abs(({a} + 0*I)^{b})",
        )
    )


def statement(rng, depth, names=()):
    if depth == 0:
        relation = rng.choice(("<", "<=", "==", "!=", ">"))
        sides = [number(rng, rng.randint(0, 2), names), rng.choice((*[number(rng, 1, names)] * 6, "oo", "-oo"))]
        return f" {relation} ".join(rng.sample(sides, 2))
    a, b, inner = statement(rng, depth - 1, names), statement(rng, 0, names), statement(rng, depth - 1, (*names, "j"))
    joined = [f"({a}) {op} ({b})" for op in ("and", "or", "implies", "iff")]
    return rng.choice((*joined, f"not ({a})", *(f"{q}({inner}, j in {{0, 1, -1}})" for q in ("forall", "exists"))))


def agrees(expr):
    truth = truth_at_stage(expr, 1)
    if truth in (HOLDS, FAILS, UNDEFINED):
        translated = {HOLDS: holds(expr), FAILS: fails(expr), UNDEFINED: negate(defined(expr))}
        for outcome, translation in translated.items():
            assert truth_at_stage(translation, 1) != (FAILS if outcome == truth else HOLDS), expr
    return truth


def test_random_statements():
    rng = random.Random(1)
    seen = [agrees(parse(statement(rng, rng.randint(0, 2)))) for _ in range(500)]
    assert min(seen.count(truth) for truth in (HOLDS, FAILS, UNDEFINED)) > 50


def test_random_runs():
    rng, seen = random.Random(2), []
    for _ in range(80):
        run = [
            f"a[k+1] {rng.choice(('=', '<='))} {number(rng, 1, ('a[k]', 'b[k]', 'a[k - 1]'))}",
            f"b[k] = {number(rng, 1, ('a[k]', 'k', 'a[k/2]'))}",
        ]
        expr = build_claim(
            {"run": run, "show": statement(rng, 0, ("a[2]", "b[1]"))}, internal=True
        ).proposition.statement
        seen.append(agrees(substitute(expr, {x: call("table", 1) if x.sort.sequence else 0 for x in expr.free})))
    assert min(seen.count(truth) for truth in (HOLDS, FAILS, UNDEFINED)) > 5


@pytest.mark.parametrize(("index", "truth"), [(2, HOLDS), (3, UNDEFINED), (5, UNDEFINED)])
def test_a_term_after_an_undefined_one_is_undefined(index, truth):
    claim = build_claim({"run": ["a[0] = 2", "a[k+1] = a[k] - 1 + 0/a[k]"], "show": f"a[{index}] < 5"})
    expr = claim.proposition.statement
    for free in expr.free:
        expr = substitute(expr, {free: call("table", 0)})
    assert agrees(expr) == truth
    assert truth_at_stage(defined(expr), 1) == (HOLDS if truth == HOLDS else FAILS)


def test_infinity_is_compared_and_not_computed_with():
    assert holds(parse("1 < oo")).op == "true" and holds(parse("oo <= 1")).op == "false"
    assert defined(parse("oo - 1 > 0")).op == "false"
    assert is_exact(parse("sup(x, x in reals) > 0"))


@pytest.mark.parametrize("form", ["min({}, 1) > 0", "inf({}, t in reals) > 0", "forall(t > 0, t in [0, {}])"])
def test_an_infinity_that_may_be_meant_is_not_called_undefined(form):
    assert is_exact(parse(form.format(1)))
    assert not is_exact(parse(form.format("sup(x, x in reals)")))


def test_a_run_with_no_general_line_may_lack_a_value():
    expr = build_claim({"run": ["a[0] = 1/0"], "show": "a[0] < 5"}).proposition.statement
    assert truth_at_stage(defined(expr), 1) == FAILS
