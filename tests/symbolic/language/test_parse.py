import random

import pytest
from flint import fmpq

from symbolic.language.build import LINE, MINUS_OO, OO, ORIGIN, call
from symbolic.language.latex import to_latex
from symbolic.language.parse import parse
from symbolic.language.sorts import COMPLEX, FUNCTION, INT, REAL, VECTOR, Sort
from symbolic.language.syntax import LanguageError
from symbolic.language.text import to_text
from symbolic.language.tree import App, Bind, Num, Var

x, y, n, z = Var("x"), Var("y"), Var("n", INT), Var("z", COMPLEX)
SCOPE = {
    each.name: each
    for each in (x, y, n, z, Var("kappa"), Var("mu1"), Var("M", Sort("real", (2, 2))), Var("v", Sort("real", (2, 1))))
} | {"f": Var("f", FUNCTION), "p": Var("p", VECTOR)}


def read(text):
    return parse(text, SCOPE)


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.1", fmpq(1, 10)), ("1e-30", fmpq(1, 10**30)), ("-2.50E+1", -25), (".5", fmpq(1, 2)), ("-1/3", fmpq(-1, 3))],
)
def test_numbers_are_exact(text, value):
    assert read(text) is Num(value)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("-x^2", "-(x^2)"),
        ("2^3^x", "2^(3^x)"),
        ("2^-x*y", "(2^(-x))*y"),
        ("x/y/n", "(x/y)/n"),
        ("x - y - n", "(x - y) - n"),
        ("x**2", "x^2"),
        ("x⁺² ‐ 1", "x^2 - 1"),
        ("0 < x <= y", "0 < x and x <= y"),
        ("not x < 1 and y < 1 or x < 2", "((not (x < 1)) and y < 1) or x < 2"),
        ("x < 1 implies y < 1 implies x < y", "x < 1 implies (y < 1 implies x < y)"),
        ("x < 1 iff y < 1 implies x < y", "x < 1 iff (y < 1 implies x < y)"),
        ("κ² − √κ·μ₁ ≥ 2×π", "kappa^2 - sqrt(kappa)*mu1 >= 2*pi"),
        ("𝜅⁻¹\u00a0≠\n\tln(𝑥)", "kappa^-1 != log(x)"),
        ("sup(x, x ∈ [0, ∞]) ≤ inf", "sup(x, x in [0, oo)) <= oo"),
        ("x in (0, 1]", "0 < x <= 1"),
        ("diag(x, y)", "[[x, 0], [0, y]]"),
        ("diag([x, y])", "[[x, 0], [0, y]]"),
        ("diag(M, x)", "[[M[1, 1], M[1, 2], 0], [M[2, 1], M[2, 2], 0], [0, 0, x]]"),
        ("[[eye(2), v], [0, x]]", "[[1, 0, v[1]], [0, 1, v[2]], [0, 0, x]]"),
        ("[v, x]", "[v[1], v[2], x]"),
        ("norm([[x]])", "abs(x)"),
        ("v == zeros(2)", "v == 0"),
        ("forall(x < y, x, y in reals)", "forall(forall(x < y, y in reals), x in reals)"),
    ],
)
def test_two_spellings_give_one_tree(typed, meant):
    assert read(typed) is read(meant)


@pytest.mark.parametrize(
    ("text", "op"),
    [
        ("sqrt(x)", "sqrt"),
        ("sqrt(z)", "csqrt"),
        ("sqrt(abs(z))", "sqrt"),
        ("log(0*I + x)", "clog"),
        ("z^n", "pow"),
        ("z^x", "cpow"),
        ("x^z", "cpow"),
        ("M^n", "matpow"),
        ("M*v", "matmul"),
        ("x*M", "mul"),
        ("transpose(v)*v", "scalar"),
        ("f(p)", "value"),
    ],
)
def test_the_sorts_choose_the_operation(text, op):
    assert read(text).op == op


def test_a_sum_of_matrices_has_the_size_of_its_first_operand():
    assert read("eye(n) + eye(2)").sort.shape == (None, None)


def test_what_was_typed_is_kept():
    assert read("x/x") is App("div", (x, x))
    assert read("0*(1/0)") is call("mul", 0, call("div", 1, 0))


def test_zero_and_infinity():
    assert read("grad(f, 0) == 0") is call("eq", call("grad", SCOPE["f"], ORIGIN), ORIGIN)
    assert read("M == 0").args[1] is call("zeros", 2, 2)
    assert read("-oo < oo") is call("lt", MINUS_OO, OO)
    assert read("oo + 1") is call("add", call("as_number", OO), 1)


def test_a_derivative_in_an_integer_varies_a_real():
    varied = Var("n", REAL)
    assert read("diff(z^n, n)") is Bind("diff", (varied,), (n,), call("cpow", z, varied))


def test_a_binder_does_not_capture_a_value_of_the_scope():
    expr = parse("forall(a < x, x in reals)", {"a": x})
    assert expr is Bind("forall", (Var("x1"),), (LINE,), call("lt", x, Var("x1")))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("2x", "`2*x`"),
        ("2(x + 1)", "`2*(…)`"),
        ("x(y + 1)", "`x*(…)`"),
        ("|x|", "abs(x)"),
        ("x = 1", "write `==`"),
        ("x =< 1", "`<=`"),
        ("Log(x)", "did you mean `log`"),
        ("kapa", "did you mean `kappa`"),
        ("n!", "factorial"),
        ("Log[x]", "`log(…)`"),
        ("LN(x)", "did you mean `ln`"),
        ("log x", "`log(x)`"),
        ("log10(x)", "`log(x)/log(10)`"),
        ("cot(x)", "`cos(x)/sin(x)`"),
        ("sin²(x)", "`sin(x)^2`"),
        ("xy", "`x*y`"),
        ("x <> 1", "`!=`"),
        ("x > 0 AND y > 0", "small letters"),
        ("x > 0 if y > 0", "implies"),
        ("x < 1 000", "`1000`"),
        ("½", "`1/2`"),
        ("x ＜ 1", "write `<`"),
        ("х", "cyrillic"),
        ("n in ℕ", "integers[0, oo)"),
        ("n in {1, ..., 5}", "integers[1, n]"),
        ("x^{2}", "braces"),
        ("sqrt[x]", "round brackets"),
        (r"\sqrt{x}", "not LaTeX"),
        ("√x^2", "how far"),
        ("max(1,000, x)", "thousands"),
        ("0,5", "point"),
        ("log(x, 2)", "another base"),
        ("z < 1", "no order"),
        ("M <= M", "psd"),
        ("M + 1", "eye"),
        ("p*p", "dot"),
        ("v*v", "2×1 matrix and a 2×1"),
        ("[[1, 2], [3]]", "differ in length"),
        ("[[M, v], [v, x]]", "differ in height"),
        ("sum(i, i in [1, 3])", "integers[a, b]"),
        ("root(x^2 - y, 1)", "rational coefficients"),
        ("(x + 1", "still open"),
        ("", "empty"),
        ("1e999999999", "10,000 digits"),
        ("1e" + "9" * 5000, "10,000 digits"),
        ("(" * 100_000 + "x" + ")" * 100_000, "longer than"),
        ("(" * 5000 + "x" + ")" * 5000, "nested"),
        ("-" * 5000 + "x", "nested"),
        ("*".join("x" * 1000), "nested"),
        ("eye(1000000)", "at most 1,000"),
        ("diag(eye(900), 1)", "at most 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_an_error_names_the_cause(text, words):
    with pytest.raises(LanguageError) as caught:
        read(text)
    assert words in str(caught.value)


def test_a_long_sum_stays_shallow_and_keeps_its_signs():
    expr = read("x" + " - x" * 2000)

    def coefficient(node):
        if node is x:
            return 1
        first, *others = map(coefficient, node.args)
        return {"neg": -first, "add": first + sum(others), "sub": first - sum(others)}[node.op]

    assert coefficient(expr) == -1999
    assert read(to_text(expr)) is expr


FORMS = [
    *(f"(_ {sign} _)" for sign in ["+", "-", "*", "/", "^", "+", "-", "*", "^"]),
    *(
        f"{name}(_)"
        for name in ["sqrt", "log", "abs", "floor", "conj", "norm", "transpose", "det", "inv", "lambertw", "-"]
    ),
    *("max(_, _)", "[_, _]", "[[_, _], [_, _]]", "M[_, _]", "v[_]", "dot(_, _)", "diag(_, _)", "binomial(_, _)"),
    *("sum(_, n in integers[_, _))", "sup(_, x in (_, _])", "argmin(_, y in {_, _})", "limit(_, x -> _)", "diff(_, x)"),
    *("limit(_, n -> oo, n in integers)", "diff(_, y = _)", "matrix(_, n in integers[1, _], x in integers[1, 2])"),
]
LEAVES = [*"xynzxynMv01eI", "-2", "0.25", "1e-20", "pi", "(oo + 1)", "root(x^2 - 2, 1)"]
STATEMENTS = ["_ <= _", "_ != _", "_ < _ == _", "psd(_)", "not #", "exists(#, x in reals)"] + [
    f"(#) {word} (#)" for word in ("and", "or", "implies", "iff")
]


def generated(rng, depth, hole):
    choices = (STATEMENTS if depth > 0 else STATEMENTS[:2]) if hole == "#" else FORMS if depth > 0 else LEAVES
    return "".join(generated(rng, depth - rng.randint(1, 2), c) if c in "_#" else c for c in rng.choice(choices))


def test_printing_then_parsing_gives_the_same_tree():
    rng, accepted = random.Random(1), 0
    for _ in range(2500):
        text = generated(rng, 4, rng.choice("_#"))
        try:
            expr = read(text)
        except LanguageError:
            continue
        accepted += 1
        assert read(to_text(expr)) is expr, text
        latex = to_latex(expr, 12).replace(r"\{", "").replace(r"\}", "")
        assert latex.count("{") == latex.count("}")
    assert accepted > 500


def test_damaged_text_is_read_or_refused_within_its_span():
    rng, refused = random.Random(2), 0
    pieces = [*'()[]{},=<>!-+*/^.0e√²∞\\|"\x00é ', "in", "->", "and", "sum", "integers", "f", "p", "root", "near"]
    for _ in range(4000):
        text = generated(rng, 3, rng.choice("_#"))
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(pieces) + text[at + rng.randint(0, 3) :]
        try:
            read(text)
        except LanguageError as error:
            refused += 1
            assert 0 <= error.span.start <= error.span.end <= len(text) + 1
            assert error.suggestion
    assert 2000 < refused < 4000


def test_a_huge_shared_tree_prints_in_part():
    expr = x
    for _ in range(80):
        expr = call("max", expr, expr)
    assert "…" in to_text(expr)
    assert r"\cdots" in to_latex(expr)
