import operator
from collections import Counter
from itertools import product

import pytest
from flint import fmpq

from symbolic.language.evaluator import Program, evaluate
from symbolic.language.numbers import Numbers
from symbolic.language.parse import parse
from symbolic.language.tree import Var
from symbolic.language.truth import (
    ANYTHING,
    EITHER,
    FAILS,
    HOLDS,
    UNDEFINED,
    CannotTell,
    Undefined,
    both,
    conjunction,
    equivalence,
    negation,
)
from verify.claims.load import build_claim


class Rationals(Numbers):
    """The least that a number system must give. It has no `exp`, so that stands for what cannot be told."""

    def __init__(self):
        self.calls = Counter()
        table = {op: getattr(operator, op) for op in ("add", "sub", "neg", "abs")}
        table |= {"floor": lambda a: fmpq(a.floor()), "ceil": lambda a: fmpq(a.ceil()), "min": min, "max": max}
        super().__init__(table | {"mul": self.multiply, "div": self.divide, "pow": lambda a, b: a ** self.integer(b)})

    def multiply(self, a, b):
        self.calls["mul"] += 1
        return a * b

    def divide(self, a, b):
        if b == 0:
            raise Undefined
        return a / b

    def number(self, value):
        return value

    def compare(self, op, a, b):
        return HOLDS if getattr(operator, op)(a, b) else FAILS

    def integer(self, a):
        if a.q != 1:
            raise Undefined
        return int(a.p)


def truth(show, run=()):
    proposition = build_claim({"show": show, "run": list(run)}).proposition
    free = [d.variable for d in proposition.declarations]
    point = {x: (lambda n: fmpq(7)) if x.sort.sequence else fmpq(7) for x in free}
    return evaluate(proposition.statement, Rationals(), point)


@pytest.mark.parametrize(
    ("show", "expected"),
    [
        ("1 < 0 and 1/0 == 1", FAILS),
        ("1/0 == 1 and 1 < 0", UNDEFINED),
        ("0 < 1 or 1/0 == 1", HOLDS),
        ("1 < 0 or 1/0 == 1", UNDEFINED),
        ("1 < 0 implies 1/0 == 1", HOLDS),
        ("1 < 0 iff 1/0 == 1", UNDEFINED),
        ("2 > 1 iff 1 != 1", FAILS),
        ("not 1/0 == 1", UNDEFINED),
        ("0*(1/0) == 0", UNDEFINED),
        ("exp(1) > 0", ANYTHING),
        ("exp(1) > 0 and 1 < 0", FAILS | UNDEFINED),
        ("forall(1/i > 0, i in {0, -1})", FAILS),
        ("forall(1/i > 0, i in integers[0, 2])", UNDEFINED),
        ("exists(1/i > 0, i in integers[0, 2])", HOLDS),
        ("exists(1/i > 0, i in integers[-1, 0])", UNDEFINED),
        ("forall(1/0 > x, x in [1, 1)) and not exists(x == x, x in [2, 1])", HOLDS),
        ("exists(x == 1, x in [1, 1])", HOLDS),
        ("forall(x < 1, x in [0, 1])", ANYTHING),
        ("-oo < 5 < oo and oo >= oo and not oo < oo", HOLDS),
        ("oo - 1 == oo", UNDEFINED),
        ("sum(i, i in integers[5, 2]) == 0 and product(i, i in integers[5, 2]) == 1", HOLDS),
        ("sum(i, i in integers(1, 4)) == 5 == sum(i, i in integers[3/2, 7/2])", HOLDS),
        ("sum(i + sum(i, i in integers[1, i]) + i, i in integers[1, 3]) == 22", HOLDS),
        ("sum(1/i, i in integers[-1, 1]) == 0", UNDEFINED),
        ("sup(i, i in integers[1, 0]) == 0", UNDEFINED),
        ("argmax(x^2, x in {2, -2, 1}) == -2 and argmin(x^2, x in {2, 1, -1}) == -1", HOLDS),
        ("sup(x^2, x in {2, -3}) == 9 and inf(i, i in integers(0, 4]) == 1", HOLDS),
        ("[[1, 1], [1, 0]]^10 == [[89, 55], [55, 34]] and [[0, 0], [0, 0]]^0 == eye(2)", HOLDS),
        ("[[1, 2], [3, 4]]^-1 == [[-2, 1], [3/2, -1/2]]", HOLDS),
        ("inv([[1, 2], [2, 4]]) == eye(2)", UNDEFINED),
        ("det([[0, 1, 2], [3, 0, 5], [6, 7, 0]]) == 72", HOLDS),
        ("matrix(10*i + j, i in integers[1, 2], j in integers[1, 3]) == [[11, 12, 13], [21, 22, 23]]", HOLDS),
        ("dot([1, 2], 2*[3, 4] - [1, 1]) == 19 and trace(transpose([[1, 2], [3, 4]])/5) == 1", HOLDS),
        ("forall([1, 2][i] > 0, i in {0, 1})", UNDEFINED),
        ("forall(eye(n) == eye(2), n in {3})", UNDEFINED),
        ("forall(trace(eye(n)) > 0, n in {1000000})", ANYTHING),
        ("sum(sum(sum(i*j*k, i in integers[1, 999]), j in integers[1, 999]), k in integers[1, 999]) > 0", ANYTHING),
    ],
)
def test_truth(show, expected, monkeypatch):
    monkeypatch.setattr(Rationals, "work", 50_000)
    assert truth(show) == expected


@pytest.mark.parametrize(
    ("run", "show", "expected"),
    [
        (["a[0] = 0", "a[k+1] = a[k] + k"], "a[20000] == 20000*19999/2", HOLDS),
        (["a[0] = 0", "a[k+1] = a[k] + k"], "a[10^9] > 0", ANYTHING),
        (["a[0] = 1", "b[k] = 2*a[k]", "a[k+1] = b[k] + 1"], "b[3] == 30", HOLDS),
        (["a[0] = 1", "a[k+1] = sum(a[i], i in integers[0, k])"], "a[11] == 1024", HOLDS),
        (["a[0] = 2", "a[3] = 5", "a[k+1] = 1/(a[k] - 2)"], "a[4] == 1/3", HOLDS),
        (["a[0] = 2", "a[k+1] = 1/(a[k] - 2)"], "a[4] == 1/3", UNDEFINED),
        (["a[0] = 2", "a[k+1] = a[k]"], "forall(a[i] == 7, i in {-500})", HOLDS),
        (["v[0] = [0, 1]", "v[k+1] = [[0, 1], [1, 1]]*v[k]"], "v[10] == [55, 89]", HOLDS),
    ],
)
def test_runs(run, show, expected):
    assert truth(show, run) == expected


def test_a_connective_gives_just_the_results_that_its_operands_allow():
    T, F, U = HOLDS, FAILS, UNDEFINED
    definitions = {
        conjunction: lambda a, b: b if a == T else a,
        equivalence: lambda a, b: U if U in (a, b) else T if a == b else F,
        both: lambda a, b: F if F in (a, b) else U if U in (a, b) else T,
    }
    for (connective, meaning), a, b in product(definitions.items(), range(1, 8), range(1, 8)):
        results = {meaning(i, j) for i in (T, F, U) if a & i for j in (T, F, U) if b & j}
        assert connective(a, b) == sum(results)
    assert [negation(a) for a in (T, F, U, EITHER)] == [F, T, U, EITHER]


def test_a_shared_or_unchanged_subterm_is_computed_once():
    x, y, numbers = Var("x"), Var("y"), Rationals()
    expr = parse("x*x + y + x*x + sum(x*x + i, i in integers[1, 9])", {"x": x, "y": y})
    frame = Program(numbers, expr).frame()
    frame.assign(x, fmpq(2))
    for value in range(3):
        frame.assign(y, fmpq(value))
        assert frame.value(expr) == 89 + value
    assert numbers.calls["mul"] == 1
    frame.assign(x, fmpq(0))
    assert frame.value(expr) == 47


def test_a_variable_with_no_value_cannot_be_told():
    with pytest.raises(CannotTell):
        evaluate(Var("x") + 1, Rationals())
