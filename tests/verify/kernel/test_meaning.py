"""The translation into two-valued logic must agree with direct three-valued evaluation."""

import random

import pytest

from symbolic.language.build import call, negate
from symbolic.language.parse import parse
from symbolic.language.traversal import substitute
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED
from verify.claims.load import build_claim
from verify.kernel.evaluation import truth_at_stage
from verify.kernel.meaning import defined, fails, holds, is_exact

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
        )
    )


def statement(rng, depth, names=()):
    if depth == 0:
        relation = rng.choice(("<", "<=", "==", "!=", ">"))
        return f"{number(rng, rng.randint(0, 2), names)} {relation} {number(rng, 1, names)}"
    a, b, inner = statement(rng, depth - 1, names), statement(rng, 0, names), statement(rng, depth - 1, (*names, "j"))
    joined = [f"({a}) {op} ({b})" for op in ("and", "or", "implies", "iff")]
    return rng.choice((*joined, f"not ({a})", *(f"{q}({inner}, j in {{0, 1, -1}})" for q in ("forall", "exists"))))


def agrees(expr):
    truth = truth_at_stage(expr, 1)
    if truth in (HOLDS, FAILS, UNDEFINED):
        translated = {HOLDS: holds(expr), FAILS: fails(expr), UNDEFINED: negate(defined(expr))}
        for outcome, meaning in translated.items():
            assert truth_at_stage(meaning, 1) != (FAILS if outcome == truth else HOLDS), expr
    return truth


def test_random_statements():
    rng = random.Random(1)
    seen = [agrees(parse(statement(rng, rng.randint(0, 2)))) for _ in range(500)]
    assert min(seen.count(truth) for truth in (HOLDS, FAILS, UNDEFINED)) > 50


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
    assert is_exact(parse("sup(x, x in reals) > 0")) and not is_exact(parse("min(sup(x, x in reals), 1) > 0"))
