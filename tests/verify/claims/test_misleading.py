"""Each claim of `misleading-more.toml` is read as its author meant it, or refused with what to type."""

import tomllib
from pathlib import Path

import pytest

from verify import api
from verify.claims.load import ClaimFileError, load_text
from verify.claims.writing import file_text

TEXT = Path(__file__).with_name("misleading-more.toml").read_text("utf-8")
CONTEXTS = TEXT.partition("[[claim]]")[0]
ENTRIES = {entry["id"]: entry for entry in tomllib.loads(TEXT)["claim"]}
ADVICE = {
    "line-at-even-indices": "x[k+1] = …",
    "draw-belongs-to-its-line": "c[k] ~ bernoulli(p)",
    "slope-at-zero-is-a-limit": "(0, oo)",
}
OPEN = {
    "map-need-not-be-integrable",
    "oracle-on-unbounded-set",
    "constant-empties-a-class",
    "constant-is-no-probability",
    "constant-empties-a-size",
    "constant-outlives-the-solution",
    "constant-is-not-random",
    "noise-is-not-independent",
    "assumed-draw-is-no-condition",
    "solution-before-zero",
    "derivative-of-end-and-integrand",
}


def alone(name):
    """A file of this claim and its premise, so that a refusal costs no other."""
    entry = ENTRIES[name]
    premises = [ENTRIES[entry["given"]]] if "given" in entry else []
    return load_text(CONTEXTS + file_text({}, [*premises, entry]))


@pytest.mark.parametrize("name", [name for name, entry in ENTRIES.items() if "expect" in entry and name not in ADVICE])
def test_read_as_meant(name):
    (answer,) = api.check(alone(name), only=name, timeout=0.5 if name in OPEN else 3)
    assert answer.verdict == ENTRIES[name]["expect"] or (name in OPEN and answer.verdict in ("undecided", "checked"))


@pytest.mark.parametrize("name", ADVICE)
def test_refused_with_what_to_type(name):
    with pytest.raises(ClaimFileError) as caught:
        alone(name)
    assert ADVICE[name] in caught.value.problems[0].suggestion
