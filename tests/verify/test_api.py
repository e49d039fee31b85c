import subprocess
from pathlib import Path

import pytest
import sympy

from verify.api import ClaimFileError, UnknownClaim, ask, check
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
    Path("other.toml").write_text(FILE)
    options = ["-p", "verify.pytest_plugin", "--continue-on-collection-errors", "-o", "claims_timeout=5"]
    environment = {"PYTHONPATH": str(Path(__file__).parents[2]), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    out = subprocess.run([python, "-m", "pytest", *options], capture_output=True, text=True, env=environment).stdout
    assert "1 failed, 1 passed, 1 error" in out
    assert "FAILED a.claims.toml::bad" in out
    assert "`y` is not declared" in out
    assert "Traceback" not in out
