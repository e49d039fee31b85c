"""Each rule on sums yields what its theorem says, asks for its premises, and refuses what it must."""

import pytest

from symbolic.language.build import FALSE, normal
from symbolic.language.parse import parse
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import canonical
from symbolic.language.tree import Bind, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal, Rejected

i = Var("i", INT)
SCOPE = {"n": Var("n", INT), "m": Var("m", INT), "x": Var("x"), "i": i, "v": Var("v", VECTOR)}


def read(argument):
    if isinstance(argument, tuple):
        return tuple(map(read, argument))
    if not isinstance(argument, str) or argument in ("le", "lt", "eq"):
        return argument
    if argument.startswith("i -> "):
        return Bind("sequence", (i,), (), parse(argument[5:], SCOPE))
    return parse(argument, SCOPE)


def applied(rule, *arguments):
    *premises, last = infer(Goal.of((), FALSE), Step(rule, read(arguments)))
    return {canonical(premise.conclusion) for premise in premises}, set(map(canonical, last.hypotheses))


def statements(*texts):
    return {canonical(normal(read(text))) for text in texts}


def S(body, low="1", high="n"):
    return f"sum({body}, i in integers[{low}, {high}{')' if high == 'oo' else ']'})"


def test_a_term_is_peeled_off_only_a_range_that_has_one():
    needed, known = applied("split_range", S("x^i", high="n + 1"), (S("x^i"), "n + 1"))
    assert needed == statements("1 <= n + 1")
    assert known == statements(f"{S('x^i', high='n + 1')} == {S('x^i')} + x^(n + 1)")


def test_parts_must_meet_and_reach_both_ends():
    needed, _ = applied("split_range", S("i"), ("2", "m"))
    assert needed == statements("3 == m", "1 == 2", "n == m")


def test_an_empty_product_is_one():
    needed, known = applied("split_range", "product(i, i in integers[1, n])", ())
    assert (needed, known) == (statements("n < 1"), statements("product(i, i in integers[1, n]) == 1"))


def test_open_and_fractional_ends_are_rounded_inward():
    needed, _ = applied("split_range", "sum(i, i in integers(x, n))", ())
    assert needed == statements("n - 1 < floor(x) + 1")


def test_a_series_is_split_only_where_it_converges():
    whole, tail = S("x^i", "0", "oo"), S("x^i", "1", "oo")
    _, known = applied("split_range", whole, ("0", tail))
    assert known == statements(
        f"finite({whole}) iff finite({tail})", f"finite({whole}) implies {whole} == x^0 + {tail}"
    )


def test_reversal_compares_the_right_terms():
    needed, _ = applied("reindex", S("x^i"), S("x^i", "0", "n - 1"), "n", -1)
    assert needed == statements("forall(x^(n - i) == x^i, i in integers[0, n - 1])")


def test_a_shift_must_move_the_ends():
    needed, _ = applied("reindex", S("i"), S("1 + i"), "1", 1)
    assert needed == statements("1 == 2", "n == 1 + n")


def test_telescoping_needs_a_range_that_is_not_reversed():
    needed, known = applied("termwise", "le", (S("x"),), ("1",), "i -> i")
    assert needed == statements("1 <= n + 1", "forall(x <= i + 1 - i, i in integers[1, n])")
    assert known == statements(f"{S('x')} <= n + 1 - 1")


def test_a_weight_is_not_captured_by_the_index():
    needed, _ = applied("termwise", "le", (S("i"),), ("i",), "i -> 0")
    assert needed == statements("forall(i*j <= 0, j in integers[1, n])")


def test_an_inequality_shows_no_convergence():
    series = S("-i", high="oo")
    needed, _ = applied("termwise", "le", (series,), ("1",), "i -> 0")
    assert statements(f"finite({series})") <= needed


def test_a_zero_weight_shows_no_convergence():
    series = S("i", high="oo")
    needed, _ = applied("termwise", "eq", (series,), ("0",), "i -> 0")
    assert statements(f"finite({series})") <= needed


def test_a_telescoping_series_needs_its_limit():
    needed, _ = applied("termwise", "eq", (S("1", high="oo"),), ("1",), "i -> i")
    assert statements("limit(i, i -> oo, i in integers[1, oo)) == 0") <= needed


def test_a_majorant_must_converge():
    needed, _ = applied("dominated", S("x^i", high="oo"), S("1", high="oo"))
    assert needed == statements(f"finite({S('1', high='oo')})", "forall(abs(x^i) <= 1, i in integers[1, oo))")


def test_divergence_needs_a_constant_that_is_not_zero():
    needed, _ = applied("diverges", S("x^i", high="oo"), "1", "x")
    assert statements("x != 0") <= needed


def test_partial_sums_do_not_capture_a_parameter():
    series, limit = S("n^i", high="oo"), f"limit({S('n^i', high='m')}, m -> oo, m in integers[1, oo))"
    _, known = applied("partial_sums", series)
    assert known == statements(f"finite({series}) iff finite({limit})", f"finite({limit}) implies {series} == {limit}")


def test_a_matrix_power_splits_into_powers_that_exist():
    needed, _ = applied("matrix_power", "[[x, 1], [0, x]]^n", "1", "m")
    assert needed == statements("n == 1 + m", "0 <= m")


@pytest.mark.parametrize(
    "step",
    [
        ("split_range", S("i"), (S("i^2"),)),
        ("split_range", S("i"), ("product(i, i in integers[1, n])",)),
        ("split_range", S("i"), ("x",)),
        ("split_range", S("i"), (S("i", high="oo"),)),
        ("split_range", S("i", high="oo"), ("1",)),
        ("split_range", S("i", high="oo"), ()),
        ("split_range", S("i", high="oo"), (S("i", high="oo"), S("i", high="oo"))),
        ("split_range", "product(i, i in integers[0, oo))", ("0", "product(i, i in integers[1, oo))")),
        ("split_range", "sup(i, i in integers[1, n])", ()),
        ("split_range", "sum(i, i in integers(-oo, n])", ()),
        ("split_range", S("v"), ()),
        ("reindex", S("i"), S("i"), "1/2", 1),
        ("reindex", S("i"), S("i"), "0", 2),
        ("reindex", S("i"), "product(i, i in integers[1, n])", "0", 1),
        ("reindex", S("i", high="oo"), S("i", high="oo"), "0", -1),
        ("reindex", S("i", high="oo"), S("i"), "0", 1),
        ("termwise", "lt", (S("i"),), ("1",), "i -> 0"),
        ("termwise", "le", (S("i"), S("i", "0")), ("1", "1"), "i -> 0"),
        ("termwise", "le", (S("i"),), (), "i -> 0"),
        ("termwise", "le", (S("I*i"),), ("1",), "i -> 0"),
        ("termwise", "eq", ("product(i, i in integers[1, n])",), ("1",), "i -> 0"),
        ("termwise", "eq", (S("i"),), ("1",), S("i")),
        ("dominated", S("i", high="oo"), S("i")),
        ("dominated", "product(i, i in integers[1, n])", S("i")),
        ("diverges", S("1"), "1", "1"),
        ("diverges", "product(1, i in integers[1, oo))", "1", "1"),
        ("partial_sums", S("i")),
        ("matrix_power", "[[x, 1], [0, x]]^n", "1/2", "n - 1/2"),
        ("matrix_power", "x^n", "1", "n - 1"),
    ],
)
def test_refusals(step):
    with pytest.raises(Rejected):
        applied(*step)
