"""Claims that could be misread: each is read as its author meant it, or refused with what to type."""

import json
import tomllib
from pathlib import Path

import pytest

from verify.claims.load import ClaimFileError, build_claim, load_text
from verify.claims.writing import file_text

HERE = Path(__file__).parent
MISREADS, CONTROLS = (
    {entry["id"]: entry for entry in tomllib.loads((HERE / name).read_text("utf-8"))["claim"]}
    for name in ("misreads.toml", "controls.toml")
)
ADVICE = {
    "diff-of-parameter": "diff(…, t = x)",
    "run-index-3": "new letter",
    "sequence-stays-real-1": "x in sequences(complex)",
    "sequence-stays-real-2": "w in sequences(complex)",
    "bound-cancels-bound": "state this one in `assume`",
    "matrix-capture": "rename one of the two `i`",
    "points-drop-out-2": "limit(sum(",
    "number-indexed": "a in sequences(reals)",
    "let-not-rebound": "give it a parameter",
    "free-term-size": "x in sequences(vectors(n))",
    "zeros-shape": "zeros(n, 1)",
    "class-parameters": "(m, L)`",
    "arrow-assignment": "`< -`",
    "e-in-numeral": "2*e - 1",
    "space-separated": "[1, -2]",
    "transpose-as-power": "transpose(A)",
    "root-captures": "a^(1/n)",
    "identity-as-i": "eye(n)",
    "mistyped-sequence": "`run` gives x",
    "limit-real-index": "k in integers",
    "line-fires-too-early": "x[k+1]",
    "line-fires-too-late": "starts at `x[1]`",
    "zero-block-size": "zeros(m, n)",
    "entries-renumbered": "integers[1, n]",
    "real-root-in-complex": "0*I",
    "diff-by-definition": "in `kappa` itself",
    "diff-ignores-constraint": "define it in `let`",
    "local-name-hides-sequence": "no other name may hide it",
    "later-definition-ignored": "move that line up",
    "one-argument-max": "max(expr, x in DOMAIN)",
    "subscript-is-not-the-term": "x[0] = x0",
    "range-sees-outer-name": "list a variable before",
    "lines-run-together": "its own string",
    "letters-merged": "rename one",
    "declared-name-called": "tr*(…)",
}
REFUSED = {name: advice for name in MISREADS for kind, advice in ADVICE.items() if name.startswith(kind)}


@pytest.mark.parametrize("name", REFUSED)
def test_two_readings_are_refused_with_what_to_type(name):
    with pytest.raises(ClaimFileError) as caught:
        build_claim(MISREADS[name])
    assert REFUSED[name] in caught.value.problems[0].suggestion


def verdicts(command, entries):
    Path("claims.toml").write_text(file_text({}, entries), "utf-8")
    found = json.loads(command("check", "claims.toml", "--json", "--timeout", "4").out)
    return {claim["id"]: claim["verdict"] for claim in found["claims"]}


def test_one_reading_gets_the_verdict_for_what_was_meant(command):
    read = {name: entry for name, entry in MISREADS.items() if name not in REFUSED}
    found = verdicts(command, read.values())
    assert found.pop("assume-at-one-index-1") == "undecided"
    for name in ("infinite-in-interval-3", "bound-lacks-value-1"):
        assert found.pop(name) in ("proved", "checked", "undecided")
    assert found == {name: read[name]["expect"] for name in found}


def test_ordinary_claims_keep_their_verdicts(command):
    assert verdicts(command, CONTROLS.values()) == {name: entry["expect"] for name, entry in CONTROLS.items()}


def test_a_claims_variable_does_not_reach_into_the_files_definitions():
    text = 'let = ["L = 1", "h = 1/L"]\n[[claim]]\nid = "a"\nfor = "L in (0, oo)"\nshow = "h <= 1"'
    with pytest.raises(ClaimFileError, match=r"h\(L\) = "):
        load_text(text)


@pytest.mark.parametrize(
    "entry",
    [
        {"for": "x in reals", "let": ["a = x^2", "slope(x) = diff(a, x)"], "show": "slope(3) == 0"},
        {"for": "c in reals", "run": ["a[0] = 1", "a[k+1] = c*a[k]"], "show": "sup(a[1], c in [0, 1]) == c"},
        {"for": "N in integers[1, oo)", "run": "x[N] = 1", "show": "x[0] == 1"},
        {"run": ["g[k] = x[k]", "d[k] = g[k] - g[k-1]"], "show": "d[0] == x[0] - x[-1]"},
        {"for": ["kappa in [1, oo)", "m in (0, oo)", "f in quadratic(kappa*m, m)"], "show": "kappa == 1"},
        {"for": ["m, L in (0, oo)", "f in quadratic(L, m)"], "assume": "m <= L", "show": "m == L"},
        {"for": "k in [0, oo)", "assume": "a[k] > 0", "show": "k == floor(k)"},
    ],
)
def test_the_same_causes_in_other_shapes(entry):
    with pytest.raises(ClaimFileError):
        build_claim(entry)


@pytest.mark.parametrize(
    "entry",
    [
        {"for": ["m in (0, oo)", "L in (0, 1/1000)", "f in quadratic(m, L)"], "show": "m <= L"},
        {"for": "z in complex", "run": ["t[0] = 1", "t[k+1] = t[k]/2"], "show": "im(z + t[2]) == im(z)"},
        {"for": ["a in [0, 1]", "z in complex"], "assume": "z == a + I*sqrt(1 - a^2)", "show": "abs(z) == 1"},
        {"for": "T in integers[0, 3]", "show": "[[1, 1], [0, 1]]^(T) == [[1, T], [0, 1]]"},
        {"for": "x0 in reals", "run": "x[k+1] = x[k]/2", "assume": "x[0] == x0", "show": "x[1] == x0/2"},
        {"run": ["m[-1] = 0", "m[k] = m[k-1]/2 + g[k]"], "show": "m[0] == g[0]"},
    ],
)
def test_what_has_one_reading_is_not_refused(entry):
    assert build_claim(entry).proposition.statement.sort.kind == "statement"
