"""The rules for integrals and solutions in explicit models: where all premises hold, so does what is gained.

A model gives X a formula, and random functions stand for the rule's arguments. mpmath evaluates both.
"""

import operator
from functools import cache
from random import Random

import mpmath
import pytest

from symbolic.language.build import FALSE, OO, call, interval
from symbolic.language.parse import parse
from symbolic.language.sorts import INT, REAL, map_sort
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Bind, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.rules import flows, integrals

mp = mpmath.mp.clone()
mp.dps = 20
s, t, X, i = Var("s"), Var("t"), Var("X", map_sort(REAL, REAL)), Var("i", INT)
SCOPE = {"s": s, "t": t, "X": X, "i": i}
EMPTY, OWN, TOLERANCE = Goal.of((), FALSE), ("value", ZERO), 1e-9
MODELS = [
    ("-X(t)", lambda t: 2 * mp.exp(-t)),
    ("X(t)^2", lambda t: 1 / (5 - t)),
    ("3*abs(X(t))^(2/3)", lambda t: max(t - 1, 0) ** 3),  # it leaves 0 by itself
    ("i*cos(t)", lambda t: 3 * mp.sin(t)),
]
TERMS = ["X(s)", "-X(s)", "X(s)^2", "s*X(s)", "exp(s)*X(s)", "X(s) - 1", "abs(X(s) - 1)", "s", "1 - s", "1/(s - 3/2)"]
TERMS += ["sin(3*s)", "sum(i*X(s), i in integers[1, 2])", "integral(X(t), t in [0, s])", "floor(s)"]
RATES = ["0", "1", "-1", "4", "3/(s - 1)", "X(s)", "s"]
FUNCTIONS = {op: getattr(mp, op) for op in ("exp", "log", "sin", "cos", "floor", "sqrt")} | {
    op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "pow", "abs")
}


def value(expr, point):
    """Total, as in the kernel. A comparison allows for rounding."""
    if isinstance(expr, Num):
        return mp.mpf(int(expr.value.p)) / int(expr.value.q)
    if isinstance(expr, Var):
        return point[expr]
    if expr.op in ("finite", "moves"):
        return expr.op == "moves" or all(
            abs(value(expr.args[0].body, point | {expr.args[0].variables[0]: x})) < 1e3 for x in samples(0, 4)
        )
    if isinstance(expr, Bind):
        a, b = (value(end, point) for end in expr.args[0].args)

        def body(x):
            return value(expr.body, point | {expr.variables[0]: x})

        if expr.op == "integral":
            return (
                mp.quad(body, [a, *(k for k in (1, 2, 3) if a < k < b), b], method="gauss-legendre", maxdegree=3)
                if a < b
                else 0
            )
        cases = range(int(a), int(b) + 1) if expr.variables[0].sort == INT else samples(a, b)
        return (sum if expr.op == "sum" else all)(map(body, cases))
    args = [value(arg, point) for arg in expr.args]
    match expr.op:
        case "apply":
            return args[0](args[1])
        case "div":
            return args[0] / args[1] if args[1] else 0
        case "lt" | "le" | "eq" | "ne":
            gap = args[1] - args[0]
            return {
                "lt": gap > TOLERANCE,
                "le": gap > -TOLERANCE,
                "eq": abs(gap) < TOLERANCE,
                "ne": abs(gap) > TOLERANCE,
            }[expr.op]
        case "and" | "or":
            return (all if expr.op == "and" else any)(args)
        case "is_integer" | "not":
            return args[0] == int(args[0]) if expr.op == "is_integer" else not args[0]
    return FUNCTIONS[expr.op](*args)


def samples(a, b):
    return [a + (b - a) * mp.mpf(k) / 16 for k in range(17)] + [a + (b - a) * (k + 0.01) / 4 for k in range(4)]


def is_valid(goal, point):
    times = samples(0, 4) if s in goal.free else [0]
    return all(
        value(goal.conclusion, point | {s: x}) for x in times if all(value(h, point | {s: x}) for h in goal.hypotheses)
    )


@cache
def law(rate):
    return Bind("moves", (t,), (interval(0, 4, "[)"),), call("changes", call("apply", X, t), parse(rate, SCOPE)))


def applications(rule, rng, known):
    F, G, K = (parse(rng.choice(options), SCOPE) for options in (TERMS, TERMS[:9], RATES))
    a, b, relation = Num(rng.choice([0, 1, 2])), Num(rng.choice([1, 2, 3])), rng.choice(["le", "lt", "eq"])
    if rule is flows.persists:
        return s, call(relation, F, rng.choice([ZERO, Num(1), G])), K, a, b, known
    term = (Num(rng.choice([1, -1])), Bind("integral", (s,), (interval(a, b),), G))
    return s, F, interval(a, b), (OWN, OWN), relation, rng.choice([(), (term,)]), known


@pytest.mark.parametrize("rule", [flows.persists, integrals.accumulate], ids=lambda rule: rule.name)
def test_what_a_rule_gains_is_true_where_its_premises_are(rule):
    rng, applied, false_gains = Random(0), 0, 0
    for _ in range(260):
        rate, solution = rng.choice(MODELS)
        point = {X: solution, i: 3}
        *premises, rest = rule.function(EMPTY, *applications(rule, rng, (law(rate),)))
        is_true = all(value(h, point) for h in rest.hypotheses)
        false_gains += not is_true
        if (not is_true or applied < 20) and all(is_valid(premise, point) for premise in reversed(premises)):
            assert is_true, (rate, rest.hypotheses)
            applied += 1
    assert min(applied, false_gains) >= 10


@pytest.mark.parametrize("term", TERMS[:-1])
@pytest.mark.parametrize(("rate", "solution"), MODELS)
def test_the_chain_rule_agrees_with_a_difference_quotient(rate, solution, term):
    f, point, now, h = parse(term, SCOPE), {X: solution, i: 3}, mp.mpf(9) / 4, mp.mpf(10) ** -6
    *premises, rest = flows.chain_rule.function(
        EMPTY, Var("r"), Bind("diff", (s,), (Num(9) / 4,), f), Num(3), (law(rate),)
    )
    assert all(is_valid(premise, point) for premise in premises)
    quotient = (value(f, point | {s: now + h}) - value(f, point | {s: now - h})) / (2 * h)
    assert abs(value(rest.hypotheses[-1].args[1], point) - quotient) < 1e-7


@pytest.mark.parametrize(("phi", "where", "sign"), [("s^2", (1, 2), 1), ("4/s", (1, 4), -1), ("3*s + 1", (0, 1), 1)])
def test_a_change_of_variable_keeps_the_value(phi, where, sign):
    integral = parse("integral(exp(-t)*X(t), t in [1, 4])", SCOPE)
    *_, rest = integrals.change_variable.function(EMPTY, s, integral, parse(phi, SCOPE), interval(*where), sign)
    old, new = (value(side, {X: mp.cos}) for side in rest.hypotheses[-1].args[1].args)
    assert abs(old - new) < 1e-6


def test_an_integral_is_the_sum_of_its_parts():
    *_, rest = integrals.split_integral.function(EMPTY, parse("integral(t*X(t), t in [0, 3])", SCOPE), Num(5) / 4)
    assert value(rest.hypotheses[-1].args[1], {X: mp.cos})


@pytest.mark.parametrize(
    ("show", "verdict"),
    [
        ("finite(integral(1/t, t in [1, oo)))", integrals.summable),
        ("not finite(integral(1/t^2, t in [1, oo)))", integrals.not_summable),
    ],
)
@pytest.mark.parametrize("F", ["log(s)", "-log(s)", "1/s", "-1/s", "1/sqrt(s)", "s", "0"])
def test_no_antiderivative_gives_the_wrong_answer_on_convergence(show, verdict, F):
    integral, far = next(x for x in subterms(parse(show)) if x.op == "integral"), [mp.mpf(10) ** k for k in (0.1, 1, 3)]
    F = parse(F, SCOPE)
    if verdict is integrals.summable:
        *_, comparison, _ = verdict.function(EMPTY, s, integral, F, (OWN, ("bound", ZERO)), (), ())
        meets_the_end = all(value(F, {s: x}) >= 0 for x in far)
    else:
        *_, comparison, _ = verdict.function(EMPTY, s, integral, F, interval(1, OO), 1)
        meets_the_end = value(F, {s: far[-1]}) > 5
    assert not (meets_the_end and all(value(comparison.conclusion, {s: x}) for x in far))
