import pickle
import random
import re
from pathlib import Path

import pytest

from symbolic.language.parse import parse
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import COMPLEX, REAL, VECTOR, Sort
from symbolic.language.text import to_text
from symbolic.language.traversal import canonical, subterms
from verify.claims.load import ClaimFileError, build_claim, load_files, load_text

CLAIMS = Path(__file__).parents[2] / "claims"
CLEAN = """title = "Bounds"
let = ["rate(kappa) = 1 - 1/kappa"]

[[claim]]
id = "3.10"
for = ["kappa in (1, oo)", "k in integers[0, oo)"]
run = ["a[0] = 1", "a[k+1] = rate(kappa)*a[k]"]
show = "0 <= a[k] <= 1"
proof = ["invariant k: 0 <= a[k]"]

[[figure]]
for = "kappa in [1, 9]"
curves = ["rate(kappa)"]
"""


def claim(show, declarations=(), **keys):
    return build_claim({"show": show, "for": declarations, **keys})


def sorts(proposition):
    return {each.variable.name: each.variable.sort for each in proposition.declarations}


def message(text):
    with pytest.raises(ClaimFileError) as caught:
        load_text(text, "a.toml")
    return str(caught.value)


@pytest.mark.parametrize("name", ["paper", "lecture", "traps"])
def test_whole_files_load_print_and_pickle(name):
    (file,) = load_files([CLAIMS / f"{name}.toml"])
    assert pickle.loads(pickle.dumps(file.claims)) == file.claims
    for each in file.claims:
        if not each.wording.run:
            scope = {d.variable.name: d.variable for d in each.proposition.declarations}
            assert parse(to_text(each.proposition.statement), scope) is each.proposition.statement


@pytest.mark.parametrize(
    ("definitions", "show", "meant"),
    [
        (["s(a) = sum(a*x, x in integers[1, 3])"], "s(x) > 0", "sum(x*i, i in integers[1, 3]) > 0"),
        (["a = x", "g(x) = a + x"], "g(2) > 0", "x + 2 > 0"),
        (["unused = 1/0", "first(a, b) = a"], "first(x, 1/0) > 0", "x > 0"),
        (["slope(t) = diff(t*x, t)"], "slope(x) > 0", "diff(t*x, t = x) > 0"),
        (["a = x^2"], "diff(a, x) > 0", "diff(t^2, t = x) > 0"),
        (["a = x^2", "b = a^3"], "diff(b, a) > 0", "diff(t^3, t = x^2) > 0"),
        (["r(a) = sqrt(a)"], "r(x) == r(x*I)", "sqrt(x) == sqrt(x*I)"),
    ],
)
def test_a_name_means_what_it_meant_where_it_was_written(definitions, show, meant):
    expanded = claim(show, "x in reals", let=definitions).proposition.statement
    assert canonical(expanded) is canonical(claim(meant, "x in reals").proposition.statement)


def test_a_shared_definition_keeps_the_constant_e():
    file = load_text('let = "c = e"\n[[claim]]\nid = "a"\nfor = "e in reals"\nshow = "c > e"')
    assert [side.op for side in file.claims[0].proposition.statement.args] == ["e", "variable"]


def test_a_derivative_reaches_into_a_run():
    statement = claim("diff(a[2], c) > 0", "c in {2}", run=["a[0] = 1", "a[k+1] = c*a[k]"]).proposition.statement
    assert statement.args[0].variables[0] in statement.args[0].body.free


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (["x[k+1] = x[k] + a[k]*p[k]", "p[k] = -grad(f, x[k])", "a[k+1] = a[k]/2"], {"x": VECTOR, "a": REAL}),
        (["x[k+1] = x[k] + p[k]*a[k]", "p[k+1] = -grad(f, x[k])", "a[k+1] = sqrt(a[k])"], {"p": VECTOR, "a": REAL}),
        (["y[0] = x[0] + d[0]", "g[0] = f(y[0])"], {"d": VECTOR, "x": VECTOR}),
        (["x[k+1] = I*x[k]"], {"x": COMPLEX}),
        (["x[k+1] = [[0, 1], [1, 1]]*x[k]"], {"x": Sort("real", (2, 1))}),
        (["x[k+1] = [[0, 1], [1, 1]]*x[k] + eye(2)"], {"x": Sort("real", (2, 2))}),
    ],
)
def test_the_sorts_of_sequences(run, expected):
    found = sorts(claim("norm(x[1]) >= 0", "f in smooth_convex(1)", run=run).proposition)
    assert {name: found[f"{name}[0]"] for name in expected} == expected


def test_step_sizes_that_owe_nothing_to_the_function_stand_apart():
    run = ["t[k+1] = t[k] + 1", "x[k+1] = x[k] - grad(f, x[k])/t[k]", "g[k] = f(x[k])", "h[k] = g[k]*t[k]"]
    steps, gaps = claim("t[2] >= h[2]", "f in smooth_convex(1)", run=run).proposition.statement.args
    assert {x.name for x in steps.free} == {"t[0]", "t[]"}
    assert {x.name for x in gaps.free} == {"t[0]", "t[]", "f", "x[0]", "x[]", "g[]", "h[]"}
    assert steps.args[0] in subterms(recurrence_of(gaps.args[0]).line(2))


def test_free_terms_become_variables():
    run = ["x[k+1] = x[k] - grad(f, x[k]) + (x[k] - x[k-1])/2"]
    proposition = claim("f(x[k]) >= f(xstar)", ["f in quadratic(1, 2)", "k in integers[0, oo)"], run=run).proposition
    assert list(sorts(proposition)) == ["f", "k", "xstar", "x[-1]", "x[0]", "x[]"]
    unreached = claim("t[k] > 0", "k in integers[1, oo)", run=["t[1] = 1", "t[k+1] = t[k] + 1"]).proposition
    assert list(sorts(unreached)) == ["k", "t[]"]


@pytest.mark.parametrize(("sign", "line"), [("<=", "a[2]/2 - abs(a_free[3])"), (">", "a[2]/2 + exp(a_free[3])")])
def test_an_inequality_line_leaves_a_free_slack(sign, line):
    term = claim("a[3] < 1", run=[f"a[k+1] {sign} a[k]/2"]).proposition.statement.args[0]
    assert to_text(recurrence_of(term.args[0]).line(3)).replace("2 + 1", "3") == line


def test_proof_steps():
    steps = ["substitute s = sqrt(x)", "have s > 0", "cases s < 2", "threshold 4", "witness x = n^2"]
    proof = claim("x > 1", "x in (0, oo)", eventually="x", proof=steps).proof
    assert [(hint.kind, hint.name) for hint in proof[:2]] == [("substitute", "s"), ("have", "")]
    assert [to_text(hint.expr) for hint in proof[:4]] == ["sqrt(x)", "s > 0", "s < 2", "4"]
    assert to_text(proof[4].values["x"]) == "n^2"


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("kappa", "κ").replace("<=", "≤").replace(" in ", " ∈\u00a0").replace("oo", "∞"),
        CLEAN.replace("oo)", "inf)").replace("*", "·").replace(" - ", " − "),
        CLEAN.replace('"0 <= a[k] <= 1"', '"""\n0 <=\n\ta[k] \\\n  <= 1\n"""'),
        CLEAN.replace('"3.10"', "3.10"),
        CLEAN.replace("[[claim]]", "[claim]"),
    ],
    ids=range(6),
)
def test_files_as_people_type_them(typed, tmp_path):
    path = tmp_path / "typed.toml"
    path.write_bytes(typed.replace("pr∞f", "proof").encode())
    assert load_files([path])[0].claims == load_text(CLEAN).claims


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[[claim]]", "[[claims]]", "did you mean `claim`"),
        ("show", "shwo", "did you mean `show`"),
        ("0 <= a[k] <= 1", r"\rho <= 1", r"`\rho` is LaTeX"),
        ("0 <= a[k] <= 1", r"\beta <= 1", r"`\beta` is LaTeX"),
        ("0 <= a[k] <= 1", r"\tau <= 1", r"`\tau` is LaTeX"),
        ("0 <= a[k] <= 1", r"\nu <= 1", r"`\nu` is LaTeX"),
        ("0 <= a[k] <= 1", r"\kappa <= 1", "not LaTeX"),
        ("0 <= a[k] <= 1", r"a[k] \ne 1", r"`\ne` is LaTeX"),
        ("Bounds", r"Bounds on \rho", "use 'single quotes'"),
        ("proof", 'note = "small \\beta"\nproof', r"`\beta` is LaTeX"),
        ('"3.10"', "3.1.2", '`id = "2.1.3"`'),
        ("[[claim]]", "", "put a line `[[claim]]` above it"),
        ('"Bounds"', "“Bounds”", "straight double quotes"),
        ("0 <= a[k] <= 1", "a[k] + 1", "a statement was expected"),
        ("kappa in (1, oo)", "kappa > 1", "not `x > 0`"),
        ("kappa in (1, oo)", "kappa in (k, oo)", "not declared yet"),
        ("k in integers[0, oo)", "k in integer", "did you mean `integers`"),
        ("k in integers[0, oo)", "k in integers[0, a[0]]", "in `assume`"),
        ("*a[k]", "*a[k+1]", "through itself"),
        ("a[0] = 1", "a[j+2] = 1", "given twice"),
        ("a[k+1] =", "a[2*k] =", "a name plus an integer"),
        ("1 - 1/kappa", "rate(kappa)", "sees only those before"),
        ("proof", 'assume = "0 < k, kappa < 2"\nproof', "its own string"),
        ("proof", 'eventually = "kapa"\nproof', "did you mean `kappa`"),
        ("proof", 'expect = "proven"\nproof', "did you mean `proved`"),
        ("invariant k: 0 <= a[k]", "use 3.10", "circular"),
        ("invariant k: 0 <= a[k]", "use 3.1", "no claim has the id"),
        ("invariant k", "invariant kappa", "not an integer variable"),
        ("kappa in [1, 9]", "kappa in [1, oo)", "bounded range"),
        ("show =", "show\u00a0=", "hard space"),
        ("title", "```toml\ntitle", "Markdown"),
        ("a[0] = 1", "a[0] = " + " + ".join(f"b{i}[0]" for i in range(70)), "at most 64 sequences"),
        (CLEAN, "", "no claims"),
        (CLEAN, "a = " + "[" * 100_000, "nested too deeply"),
        (CLEAN, "#" * 5_000_001, "longer than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_message_names_the_cause(old, new, words):
    assert words in message(CLEAN.replace(old, new))


def test_a_line_of_a_formula_may_start_like_the_rest_of_a_latex_command():
    text = '[[claim]]\nid = "a"\nfor = "u in reals"\nshow = """1 +\nu^2 +\ne^u > 0"""\nnote = """See\neq. (3)"""'
    assert to_text(load_text(text).claims[0].proposition.statement) == "1 + u^2 + e^u > 0"


def test_every_error_is_shown_at_its_place():
    text = '[[claim]]\nid = "a"\nfor = [\n  "rho in (0, 1)",\n]\nshow = "\\u03c1 <= roh"\n'
    text += '[[claim]]\nid = "a"\nshow = "2x"\n'
    assert message(text).splitlines()[:4] == [
        'a.toml:6:19: error in claim "a": `roh` is not declared',
        '    6 | show = "\\u03c1 <= roh"',
        "      |                   ^^^",
        "did you mean `rho`? Names are declared in `for` or `let`.",
    ]
    assert "a.toml:8:1: " in message(text)
    assert "a.toml:9:10: " in message(text)


def test_messages_hold_no_terminal_codes():
    assert "\x1b" not in message('[[claim]]\nid = "\\u001b[31m"\nshow = "\\u001b[2J"')


def test_a_file_that_cannot_be_read(tmp_path):
    (tmp_path / "wide.toml").write_bytes(CLEAN.encode("utf-16"))
    with pytest.raises(ClaimFileError, match=r"(?s)not UTF-8.*cannot read"):
        load_files([tmp_path / "wide.toml", tmp_path / "missing.toml"])


@pytest.mark.parametrize(
    "line", ["a{1}(x) = a{0}(x) + a{0}(x)", "a{1}(x) = a{0}(a{0}(x))", "a{1}(x) = a{0}(x + 1)*a{0}(2*x)"]
)
def test_doubling_definitions_are_refused(line):
    definitions = ["a0(x) = x + 1", *(line.format(i, i + 1) for i in range(80))]
    with pytest.raises(ClaimFileError, match="once definitions are expanded"):
        claim("a80(1) > 0", let=definitions)


def test_the_deepest_formula_pickles():
    deepest = claim("sin(" * 195 + "1" + ")" * 195 + " > 0")
    assert pickle.loads(pickle.dumps(deepest)) == deepest


def test_a_damaged_file_loads_or_gives_a_message():
    rng, refused = random.Random(4), 0
    pieces = [*"[]{}=,\"'#\\\n.1k", "[[claim]]\n", '"""', "true", "{a = [1]}", "a[k]", "xstar", "\nlet = 3\n"]
    for _ in range(1200):
        at = rng.randrange(len(CLEAN))
        try:
            load_text(CLEAN[:at] + rng.choice(pieces) + CLEAN[at + rng.randint(0, 4) :], "a.toml")
        except ClaimFileError as error:
            refused += 1
            assert str(error).startswith("a.toml")
    assert 600 < refused < 1200


@pytest.mark.parametrize(("page", "counts"), [("language", [2, 2]), ("report", [1])])
def test_the_files_in_the_manual_load(page, counts):
    text = (CLAIMS.parents[1] / "docs" / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"```toml\n(.*?)```", text, re.DOTALL)
    assert [len(load_text(example).claims) for example in examples] == counts
