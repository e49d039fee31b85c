import pytest

from symbolic.language.latex import to_latex
from symbolic.language.parse import parse
from symbolic.language.sorts import FUNCTION, REAL
from symbolic.language.symbols import symbol
from symbolic.language.tree import Var

SCOPE = {name: Var(name) for name in ("a", "b", "c", "xstar")} | {"x": Var("x", REAL.sequences)}


def typeset(text, *width):
    return to_latex(parse(text, SCOPE), *width).replace(" ", "").replace(r"\,", "")


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a - (b - c)", "a-(b-c)"),
        ("a - (-b)", "a+b"),
        ("a + -(b + c)*a", "a-(b+c)a"),
        ("a + -(b + c)", "a-(b+c)"),
        ("(-a)^2", "(-a)^{2}"),
        ("-a^2", "-a^{2}"),
        ("(a^b)^c", r"\bigl(a^{b}\bigr)^{c}"),
        ("(a/b)^2", r"\Bigl(\frac{a}{b}\Bigr)^{2}"),
        ("a/b*c", r"\frac{a}{b}c"),
        ("a^(b/(2*c))", "a^{b/(2c)}"),
        ("2*3^a", r"2\cdot3^{a}"),
        ("2*(1/3)", r"2\cdot\tfrac{1}{3}"),
        ("xstar^2", r"(x^{\star})^{2}"),
        ("x[a + 1]^2", "x_{a+1}^{2}"),
        ("0 < a <= b", r"0<a\leb"),
        ("sum(a, i in integers[1, 3])*b", r"\Bigl(\sum_{i=1}^{3}a\Bigr)b"),
        ("sum(a + i, i in integers[1, 3))", r"\sum_{i\in\mathbb{Z}\cap[1,3)}(a+i)"),
    ],
)
def test_brackets_keep_the_meaning(text, latex):
    assert typeset(text) == latex


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("kappa", r"\kappa"),
        ("mu1", r"\mu_{1}"),
        ("rhoP", r"\rho_{P}"),
        ("t_max", r"t_{\mathrm{max}}"),
        ("x[-1]", "x_{-1}"),
        (r"\input{a}%", r"\mathrm{?input?a??}"),
    ],
)
def test_names(name, latex):
    assert symbol(name).latex() == latex


@pytest.mark.parametrize(("text", "rigid"), [("(#)/a", r"\frac"), ("sqrt(#)", r"\sqrt"), ("[#, a]", "bmatrix")])
def test_a_part_wider_than_the_line_is_set_so_that_it_can_break(text, rigid):
    text = text.replace("#", " + ".join("abc" * 8))
    assert rigid in typeset(text)
    assert rigid not in typeset(text, 20)


def test_the_name_of_a_domain_has_no_subscript():
    statement = parse("f in lipschitz_convex(a)", SCOPE | {"f": Var("f", FUNCTION)})
    assert r"\text{lipschitz-convex}" in to_latex(statement)
