import subprocess
from pathlib import Path

import pytest
import sympy

from verify.api import ClaimFileError, Method, UnknownClaim, ask, check, derive
from verify.claims.load import load_text

FILE = """
[[claim]]
id = "<b>$good$"
for = "x, y in reals"
show = "x^2 + y^2 >= 0"
[[claim]]
id = "bad"
show = "2 < 1"
"""


@pytest.mark.parametrize(
    ("assumed", "domains", "verdict"),
    [
        ({"positive": True}, (), "proved"),
        ({"nonnegative": True}, (), "refuted"),
        ({"positive": True}, ("x in [-1, 1]",), "proved"),
        ({}, ("x in [-1, 1]",), "refuted"),
        ({"negative": True}, ("x in [1, 2]",), "vacuous"),
    ],
)
def test_assumptions_are_honoured(assumed, domains, verdict):
    x = sympy.Symbol("x", **assumed)
    assert ask(sympy.Gt(x**3, 0, evaluate=False), *domains, points=20).verdict == verdict


@pytest.mark.parametrize(("name", "constant"), [("e", sympy.E), ("pi", sympy.pi), ("π", sympy.pi)])
def test_a_symbol_never_hides_a_constant(name, constant):
    x = sympy.Symbol(name, positive=True)
    answer = ask(x >= constant, points=20)
    assert (x >= constant).subs(answer.witness) is sympy.false
    y = sympy.Symbol("y", real=True)
    assert ask(y >= constant, "y in [4, 5]", f"{name} in [6, 7]", points=20).verdict == "proved"
    assert ask(y >= constant, "y in [1, 2]", let=f"{name} = 0", points=20).verdict == "refuted"


def test_a_witness_goes_back_into_the_expression():
    kappa, n = sympy.Symbol(r"\kappa", positive=True), sympy.Symbol("n_{1}")
    answer = ask(sympy.Ne(kappa**2, n), (n, sympy.FiniteSet(2)), kappa > 1, points=20)
    assert dict(answer.witness) == {kappa: sympy.sqrt(2), n: 2}
    assert (answer.witness["kappa"], (kappa**2 - n).subs(answer.witness)) == (sympy.sqrt(2), 0)
    late = ask(kappa**2 > 100, eventually=kappa, points=20)
    assert late.verdict == "proved" and late.threshold >= 10
    with pytest.raises(TypeError):
        bool(late)


def test_a_piecewise_needs_a_value_only_on_each_piece():
    x = sympy.Symbol("x", real=True)
    pieces = (sympy.sqrt(x), x > 0), (-x, x < -1)
    assert ask(sympy.Piecewise(*pieces, (0, True)) + 1 >= 1, points=20).verdict == "proved"
    assert ask(sympy.Piecewise(*pieces, (x, True)) + 1 >= 1, points=20).witness[x] < 0
    assert ask(sympy.Piecewise(*pieces) + 1 >= 1, points=20).verdict == "undefined"


def test_one_string_is_one_line_and_parts_have_names():
    rule = "x[k+1] = x[k] - alpha*grad(f, x[k])"
    assert Method(rule, "alpha = 1/L") == Method([rule], ["alpha = 1/L"])
    analysis = derive(rule, let="alpha = (1 - r)/m", points=5)
    assert (analysis["stability"], analysis["method-noise"]) == (analysis[0], analysis["noise"])
    assert {step.verdict for step in analysis["tuning"].steps if step.claim} == {"proved"}
    with pytest.raises(KeyError, match="it has stability, noise, tuning"):
        analysis["rate"]


def test_errors_are_exceptions():
    with pytest.raises(ClaimFileError, match="`x` is not declared"):
        ask(sympy.Symbol("x") > 0)
    with pytest.raises(ValueError, match="already made a formula True or False"):
        ask(sympy.Symbol("x", positive=True) > 0)
    with pytest.raises(ValueError, match="digits must be"):
        ask("1 < 2", digits=0)
    with pytest.raises(UnknownClaim):
        check(load_text(FILE), only="worse")


def test_answers_display_as_mathematics_and_text_stays_text():
    answers = check(load_text(FILE), points=20)
    assert [answer.verdict for answer in answers] == ["proved", "refuted"]
    assert r"x^{2} + y^{2} \ge 0" in answers[0]._repr_latex_()
    assert r"x \in \mathbb{R}" in answers[0]._repr_latex_()
    assert "<code>&lt;b&gt;$good$</code>" in answers._repr_html_()


def test_a_script_needs_no_main_guard(python):
    Path("script.py").write_text('from verify.api import ask\nprint("once")\nprint(ask("1 < 2"))\n')
    run = subprocess.run([python, "script.py"], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("once\nproved\n", "")


def test_the_pytest_plugin_makes_a_test_of_each_claim(python):
    Path("a.claims.toml").write_text(FILE)
    Path("broken.claims.toml").write_text('[[claim]]\nid = "a"\nshow = "y > 0"')
    Path("below").mkdir()
    Path("below/lemma.claims.toml").write_text('[[claim]]\nid = "lemma"\nfor = "x in reals"\nshow = "x^2 >= 0"')
    Path("user.claims.toml").write_text('[[claim]]\nid = "user"\nshow = "pi^2 >= 0"\nproof = "use lemma with x = pi"')
    for name in ("verify", "symbolic"):
        Path(f"{name}.py").write_text("MINE = True")
    Path("test_own.py").write_text("import symbolic, verify\ndef test_own(): assert symbolic.MINE and verify.MINE")
    Path("other.toml").write_text(FILE)
    options = ["-p", "verify_claims_pytest", "--continue-on-collection-errors", "-o", "claims_timeout=5"]
    environment = {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    out = subprocess.run([python, "-m", "pytest", *options], capture_output=True, text=True, env=environment).stdout
    assert "1 failed, 4 passed, 1 error" in out
    assert "FAILED a.claims.toml::bad" in out
    assert "`y` is not declared" in out
    assert "Traceback" not in out


def test_matrix_symbols_range_over_real_matrices_of_every_size():
    n, m = sympy.symbols("n m")
    A, P, B = sympy.MatrixSymbol("A", n, n), sympy.MatrixSymbol("P", n, n), sympy.MatrixSymbol("B", n, m)
    definite = sympy.Q.positive_definite
    assert ask(definite(B.T * P.inv() * B + sympy.Identity(m)), definite(P), points=20).verdict == "proved"
    block = sympy.BlockMatrix([[P, A], [A.T, P]])
    assert ask(definite(P - A * P.inv() * A.T), assume=definite(block), points=20).verdict == "proved"
    assert ask(sympy.Trace(B.T * B) >= 0, points=20).verdict == "proved"
    assert ask(sympy.Eq(A.inv() * P * A, P), sympy.Q.invertible(A)).verdict == "refuted"


def test_a_witness_gives_the_sizes_and_the_matrices():
    n = sympy.Symbol("n", integer=True, positive=True)
    A, B = sympy.MatrixSymbol("A", n, n), sympy.MatrixSymbol("B", n, n)
    witness = ask(sympy.Eq(2 * A * B, A * B + B * A)).witness
    assert witness[n] == 2
    assert witness[A] * witness[B] != witness[B] * witness[A]


def test_the_entries_of_a_matrix_symbol_count_from_zero():
    P = sympy.MatrixSymbol("P", 2, 2)
    assert ask(P[0, 1] ** 2 < P[0, 0] * P[1, 1], sympy.Q.positive_definite(P), points=20).verdict == "proved"
    assert ask(P[0, 1] > 0, sympy.Q.positive_definite(P)).witness[P][0, 1] <= 0
    with pytest.raises(ValueError, match="nothing like"):
        ask(sympy.Q.upper_triangular(P))
