"""Intervals and Taylor forms hold the values that mpmath computes at points inside them."""

from random import Random

import mpmath
import pytest
from flint import arb, ctx

from symbolic.language.build import call, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Num, Var
from verify.kernel.boxes import Constraints, middle
from verify.kernel.evaluation import decide
from verify.kernel.expansions import coefficient
from verify.kernel.intervals import FUNCTIONS, LINE, Empty, Interval, point
from verify.kernel.rules.subdivision import remainder

OO = float("inf")
ENDS = [-OO, -1e13, -7, -2, -1, -0.5, 0, 0, 0.25, 1, 1, 2, 3, 4.75, 40, 1e13, OO]
mp = mpmath.mp.clone()
mp.dps = 80
BINARY = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "max": max,
    "min": min,
}
REFERENCE = BINARY | {"neg": lambda a: -a, "abs": abs, "sqrt": lambda a: mp.sqrt(max(a, 0))}


def reference(op, *args):
    """None outside the function's real domain."""
    try:
        value = (REFERENCE.get(op) or getattr(mp, op))(*map(mp.mpf, args))
    except ZeroDivisionError:
        return None
    return value if isinstance(value, mp.mpf) and mp.isfinite(value) else None


def holds(interval, value):
    low, high = (mp.ldexp(*map(int, end.man_exp())) if end.is_finite() else float(end) for end in ends_of(interval))
    return (low < value if interval.open_low else low <= value) and (
        value < high if interval.open_high else value <= high
    )


def ends_of(interval):
    return interval.low, interval.high


def random_interval(random):
    low, high = sorted(random.choices(ENDS, k=2))
    if low == high:
        return LINE if abs(low) == OO else point(arb(low))
    return Interval(arb(low), arb(high), random.random() < 0.5, random.random() < 0.5)


def random_point(random):
    return random.choice([*ENDS[2:-2], *(random.uniform(-5, 5) for _ in range(6))])


@pytest.mark.parametrize("op", FUNCTIONS)
def test_an_image_holds_every_value(op):
    random, checked = Random(op), 0
    while checked < 400:
        operands = [random_interval(random) for _ in range(2 if op in BINARY else 1)]
        values = [random_point(random) for _ in operands]
        if all(map(holds, operands, values)) and not (op == "erf" and abs(values[0]) > 9):
            image, exact = FUNCTIONS[op](*operands), reference(op, *values)
            assert not image.bounded and image.low < 0 < image.high if exact is None else holds(image, exact)
            checked += 1


def test_open_ends_give_strict_signs():
    unit = Interval(arb(0), arb(1), True, True)
    assert FUNCTIONS["log"](unit).negative and FUNCTIONS["sin"](unit).positive
    assert not FUNCTIONS["log"](Interval(arb(0), arb(1), True, False)).negative
    with pytest.raises(Empty):
        unit.integers()


def random_term(random, variables, depth):
    """A term, and its value as a function of a point."""
    if depth == 0:
        leaf = random.choice([*variables, *variables, 2, 3, -1])
        return leaf, lambda at: at.get(leaf, leaf)
    op = random.choice([*FUNCTIONS, *BINARY, *BINARY, "mul", "sub", "pow"])
    depths = [depth - 1, 0 if op == "pow" else random.randrange(depth)][: 2 if op in BINARY else 1]
    terms, functions = zip(*(random_term(random, variables, d) for d in depths), strict=True)

    def value(at):
        args = [f(at) for f in functions]
        return None if None in args or max(map(abs, args)) > 9 else reference(op, *args)

    return call(op, *terms), value


@pytest.mark.parametrize("count", [1, 2])
def test_narrowing_and_taylor_forms_keep_a_point_that_satisfies_the_statements(count):
    random, variables, checked = Random(count), [Var("x"), Var("y")][:count], 0
    while checked < 600:
        term, value = random_term(random, variables, 3)
        at = {x: random.randint(-160, 160) / 64 for x in variables}
        if not term.free or (exact := value(at)) is None or abs(exact) > 1e6:
            continue
        level = call("div", int(mp.floor(exact * 4096)), 4096)
        statements = [call("le", level - call("div", 1, 4096), term), call("lt", term, level + call("div", 2, 4096))]
        with ctx.workprec(64):
            constraints = Constraints(statements)
            box = constraints.whole()
            for x in term.free:
                below, above = (random.choice([0, 1 / 64, 1 / 8, 1]) for _ in range(2))
                box = constraints.restricted(
                    box, constraints.positions[x], Interval(arb(at[x] - below), arb(at[x] + above))
                )
            constraints.sharpen(box)
        assert all(holds(box[constraints.positions[x]], at[x]) for x in term.free), term
        checked += 1


def test_narrowing_and_cutting_keep_a_point_at_which_a_compound_statement_is_true():
    random, x, n, checked = Random(0), Var("x"), Var("n", INT), 0
    terms = [x, n, -x, x / n, x * x, x**3, x * n, call("pow", x, n), call("abs", x), call("floor", x), x + n]

    def statement(depth):
        if depth == 0:
            return call(random.choice(("lt", "le", "eq", "ne")), *random.sample([*terms, -1, 0, 2], 2))
        return call(random.choice(("and", "or", "implies")), statement(depth - 1), statement(random.randrange(depth)))

    while checked < 150:
        at = {x: Num(random.randint(-4, 4)) / 2, n: Num(random.randint(-2, 3))}
        bounds = [call("le", *ends) for v, c in at.items() for ends in ((c - 1, v), (v, c + random.randint(0, 2)))]
        statements = [*bounds, normal(statement(2))]
        if not decide(substitute(statements[-1], at), 1):
            continue
        with ctx.workprec(64):
            constraints = Constraints(statements)
            box = constraints.whole()
            places = {constraints.positions[v]: mp.mpf(float(c.value)) for v, c in at.items()}
            parts = remainder(constraints, box, random.randrange(len(box)))
        assert any(all(holds(part[i], value) for i, value in places.items()) for part in parts), statements
        checked += 1


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        *((-1, 3, 0), (0, 1, 0.5), (-1, 0, -0.5), (0, 0, 0), (1, 16, 8.5), (1 / 64, 1, 1 / 8), (0, 16, 8), (0, 64, 1)),
        *((0, OO, 1), (1, OO, 2), (-OO, -3, -12), (0, 2**-8, 2**-12), (0, 2**-6, 2**-7), (2**-9, 2**-7, 5 / 1024)),
    ],
)
def test_a_cut_stays_where_stored_certificates_expect_it(low, high, cut):
    assert middle(Interval(arb(low), arb(high))) == cut


def series_at(op, *centres):
    variables = [Var("x"), Var("y")][: len(centres)]
    constraints = Constraints(())
    target = constraints.include(call(op, *variables))
    at = {constraints.positions[x]: arb(centre) for x, centre in zip(variables, centres, strict=True)}
    return constraints.expansions.series(target, at, constraints.positions[variables[0]], 4)


@pytest.mark.parametrize("op", sorted(FUNCTIONS.keys() - {"floor", "ceil", "sign"}))
def test_a_taylor_series_is_the_numerical_one_and_there_is_none_at_a_singular_point(op):
    found = 0
    for x in (-2, -1, -0.25, 0, 0.5, 1, 3):
        for others in [[y] for y in (-2, 0, 0.5, 3)] if op in BINARY else [[]]:
            if (jet := series_at(op, x, *others)) is not None:
                sides = [mp.taylor(lambda t, rest=others: reference(op, t, *rest), x, 2, direction=d) for d in (-1, 1)]
                assert all(abs(float(coefficient(jet, k)) - c) < 1e-9 for side in sides for k, c in enumerate(side))
                found += 1
    assert found


def interval(text):
    low, high = (arb(float(end.replace("oo", "inf"))) for end in text[1:-1].split(","))
    return Interval(low, high, text[0] == "(", text[-1] == ")")


@pytest.mark.parametrize(
    "row",
    [
        *("add (0,1] [1,2) (1,3)", "add [1,2) (0,1] (1,3)", "sub (0,1] (1,2] (-2,0)", "sub [0,1) [1,2) (-2,0)"),
        *("mul (1,2] [3,4) (3,8)", "mul (0,1] [3,4] (0,4]", "mul [3,4] (0,1] (0,4]", "mul (0,1] (0,1] (0,1]"),
        *(
            "mul [0,oo) [-1,0] (-oo,0]",
            "mul [-2,1] [0,3] [-6,3]",
            "div [1,2] [1,2] [0.5,2]",
            "div [1,2] [-2,-1] [-2,-0.5]",
        ),
        *("pow [0,0] [0.5,2] [0,0]", "pow [0,1] [0,0.5] [0,1]", "pow [-1,1] [0,0] [1,1]", "abs [-2,0) (0,2]"),
        *("floor [0,2) [0,1]", "sqrt [-1,4] [0,2]", "sqrt (0,4] (0,2]", "max (0,1] [0,0] (0,1]", "cos [0,0] [1,1]"),
    ],
)
def test_an_image_is_as_small_as_it_can_be(row):
    op, *operands, image = row.split()
    assert repr(FUNCTIONS[op](*map(interval, operands))) == repr(interval(image))


def test_an_open_end_meets_nothing():
    assert not interval("(1,2]").parts(interval("[0,1]")) and not interval("[1,2]").parts(interval("[0,1)"))
    assert interval("[0,1]").within(interval("[0,1]"))
    assert not interval("[0,oo)").bounded and not interval("(-oo,0]").bounded


@pytest.mark.parametrize(
    ("text", "sides", "least", "most", "excess"),
    [
        ("x*x + x - x", ["[-1,1]"], 0, 1, 1e-6),
        ("cos(x) + x^4", ["[-0.25,0.25]"], mp.cos(0.25) + 0.25**4, 1, 0.005),
        ("exp(x) - x", ["[1,2]"], mp.e - 1, mp.e**2 - 2, 1e-12),
        ("x - exp(x)", ["[1,2]"], 2 - mp.e**2, 1 - mp.e, 1e-12),
        ("x*y - x - y^3", ["[1,2]", "[2,3]"], -25, -6, 1e-12),
        ("x*x - x + y*y - y", ["[0.375,0.625]"] * 2, -0.5, -0.46875, 0.07),
    ],
)
def test_a_taylor_form_holds_the_range_and_little_more(text, sides, least, most, excess):
    variables = {name: Var(name) for name in "xy"}
    with ctx.workprec(64):
        constraints = Constraints(())
        target = constraints.include(parse(text, variables))
        box = constraints.whole()
        for x, side in zip(variables.values(), sides, strict=False):
            box[constraints.positions[x]] = interval(side)
        both, below, above = (constraints.expansions.enclose(target, box, side) for side in (0, -1, 1))
    assert holds(both, least) and holds(both, most)
    assert float(least) - excess < below.low == both.low and both.high == above.high < float(most) + excess
