import random

import pytest
import sympy
from sympy import Rational, Symbol

from symbolic.bridge import Untranslatable, from_sympy, to_sympy
from symbolic.language.parse import parse
from symbolic.language.tree import Var
from symbolic.questions import as_claim, assumptions

x, y = sympy.symbols("x y")


def random_expression(rng, depth):
    if not depth:
        return rng.choice([x, y, x, sympy.E, sympy.pi, Rational(rng.choice([-7, -2, -1, 1, 3]), rng.randint(1, 3))])
    a, b = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    power = rng.choice([-3, -2, -1, 2, 3, Rational(1, 2), Rational(-3, 2), -x])
    return rng.choice(
        [lambda: a + b, lambda: a - b, lambda: -a * b, lambda: a / b, lambda: a**power, lambda: sympy.exp(-b)]
    )()


def test_there_and_back_keeps_the_value():
    rng, point, compared = random.Random(1), {x: Rational(5, 7), y: Rational(13, 11)}, 0
    for _ in range(120):
        expr = random_expression(rng, 3)
        if (value := expr.evalf(subs=point)).is_real and not expr.has(sympy.I):
            back = to_sympy(parse(from_sympy(expr), {"x": Var("x"), "y": Var("y")}), {Var("x"): x, Var("y"): y})
            assert complex(back.evalf(subs=point)) == pytest.approx(complex(value)), expr
            compared += 1
    assert compared > 60


@pytest.mark.parametrize(
    ("expr", "text"),
    [
        (-1 / (x - 1), "1/(1 - x)"),
        (x / sympy.E, "x/e"),
        (sympy.Sum(1 / x**2, (x, 1, sympy.oo)), "sum(1/x^2, x in integers[1, oo))"),
        (sympy.Implies(x > 0, sympy.Ne(x, y)), "x > 0 implies x != y"),
        (sympy.Matrix([[0, 1], [-x, y]]), "[[0, 1], [-x, y]]"),
        (sympy.Derivative(sympy.Abs(x), x), "diff(abs(x), x)"),
    ],
)
def test_text(expr, text):
    assert from_sympy(expr) == text


@pytest.mark.parametrize(
    "expr", [x + 0.1, sympy.gamma(x), sympy.zoo, Symbol("1) or (1"), sympy.LambertW(x, -1)], ids=str
)
def test_what_has_no_counterpart_is_refused(expr):
    with pytest.raises(Untranslatable):
        from_sympy(expr)


@pytest.mark.parametrize(
    ("assumed", "expected"),
    [
        ({}, (None, [])),
        ({"complex": True}, ("complex", [])),
        ({"nonzero": True}, ("reals", ["n != 0"])),
        ({"integer": True, "nonnegative": True}, ("integers", ["n >= 0"])),
        ({"odd": True, "positive": True}, ("integers", ["n > 0", "n != 2*floor(n/2)"])),
    ],
)
def test_assumptions_become_conditions(assumed, expected):
    assert assumptions(Symbol("n", **assumed)) == expected


@pytest.mark.parametrize("fact", ["prime", "rational", "irrational", "imaginary", "extended_positive", "algebraic"])
def test_other_assumptions_are_refused(fact):
    with pytest.raises(Untranslatable, match="cannot state all"):
        assumptions(Symbol("n", **{fact: True}))


def test_a_given_domain_narrows_an_assumption_and_never_replaces_it():
    n = Symbol("n", integer=True)
    assert as_claim([n**2 >= n], ["n in [0, 5]"], [])[:2] == (["n^2 >= n", "n == floor(n)"], ["n in [0, 5]"])


@pytest.mark.parametrize(
    "formula",
    [
        x < Symbol("x", real=True),
        Symbol("e") > 2,
        Symbol("inf") > 2,
        Symbol("κ") < Symbol(r"\kappa"),
        sympy.Sum(x * sympy.Dummy("x"), (x, 1, 3)) > 0,
        sympy.Eq(Symbol("I", complex=True), sympy.I),
        sympy.exp(x) > Symbol("exp", real=True),
        sympy.Lt(Symbol("oo", real=True), sympy.oo, evaluate=False),
        sympy.Sum(sympy.Piecewise((x, x > 1), (0, True)), (x, 1, 3)) > 0,
    ],
    ids=str,
)
def test_an_ambiguous_name_is_refused(formula):
    with pytest.raises(Untranslatable):
        as_claim([formula], [], [])


@pytest.mark.parametrize(
    ("domain", "declarations", "conditions"),
    [
        (sympy.Interval.Lopen(0, 1), ["x in (0, 1]"], []),
        ((x, sympy.Interval(0, sympy.oo)), ["x in [0, oo)"], []),
        ({x: sympy.Naturals0}, ["x in integers[0, oo)"], []),
        ((x, sympy.Range(2, 5)), ["x in integers[2, 4]"], []),
        ((x, sympy.Range(-sympy.oo, 5)), ["x in integers(-oo, 4]"], []),
        (sympy.Contains(x, sympy.FiniteSet(1, 2)), ["x in {1, 2}"], []),
        ((x, sympy.Interval(0, 1) | sympy.Interval(2, 3)), ["x in reals"], ["x in [0, 1] or x in [2, 3]"]),
        ((x > 0) & (x < y), ["x in reals", "y in reals"], ["x > 0 and x < y"]),
    ],
    ids=str,
)
def test_domains(domain, declarations, conditions):
    assert as_claim([x > 5], [domain], [])[:2] == (["x > 5", *conditions], declarations)


@pytest.mark.parametrize("domain", [(x, sympy.Range(0, 9, 2)), (x, sympy.Rationals), x + 1, x, (x, 0, 1)], ids=str)
def test_other_domains_are_refused(domain):
    with pytest.raises(Untranslatable):
        as_claim([x > 5], [domain], [])


def test_matrices_and_roots_come_back():
    assert to_sympy(parse("[[1, 2], [3, 4]]"), {}) == sympy.Matrix([[1, 2], [3, 4]])
    assert to_sympy(parse("[1, 2]"), {}) == sympy.Matrix([1, 2])
    assert to_sympy(parse("root((x + 3)^2*(x^2 - 2), 2)"), {}) == -sympy.sqrt(2)


def test_a_symbol_is_not_placed_among_quantifiers_by_guessing():
    n = Symbol("n", integer=True)
    assert as_claim([n < x], ["least x in (0, oo)"], [])[1] == ["least x in (0, oo)", "n in integers"]
    with pytest.raises(Untranslatable, match="the order matters"):
        as_claim([n < x], ["exists x in reals"], [])
