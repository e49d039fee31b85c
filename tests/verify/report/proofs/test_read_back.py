"""Every printed formula is true. `tests/benchmarks/read_back.py` does this for all of the bundled audits."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from read_back import outcomes

from symbolic.language.grammar import read_one
from symbolic.language.syntax import Node, Source
from verify.api import check
from verify.report.proofs.outline import outline

AUDIT = Path(__file__).parents[4] / "verify/audits/paper.toml"
IDS = (
    "gd-convex-rate",
    "lemma2-bound",
    "lemma3-decrease",
    "thm2-root-bounds",
    "thm2-tmax-formula",
    "gamma-eigenvalues",
)


@pytest.fixture(scope="module")
def proofs():
    results = [answer.result for answer in check(AUDIT, only=IDS, points=10, timeout=60)]
    return {r.claim.id: [(part.claim, outline(part.claim, part.own)) for _, part in r.arguments] for r in results}


@pytest.mark.parametrize("name", IDS)
def test_each_displayed_step_holds(proofs, name):
    found = [pair for claim, lines in proofs[name] for pair in outcomes(claim, lines)]
    assert [text for text, outcome in found if outcome == "violated"] == []
    assert Counter(outcome for _, outcome in found)["holds"] >= max(3, 0.8 * len(found))
    assert not any("certificate" in text or "the rule “" in text for text, _ in found)


def test_a_step_stays_under_the_suppositions_that_it_rests_on():
    result = check(AUDIT.with_name("lecture.toml"), only="lec-hb-no-cycle-quadratic", points=10, timeout=60)[0].result
    assert "violated" not in {outcome for _, outcome in outcomes(result.claim, outline(result.claim, result.own))}


def misprinted(lines, after):
    """With 7 for the first formula that follows these words."""

    def changed(line):
        pairs = zip(("", *line.parts), line.parts, strict=False)
        parts = tuple(read_one(Source("7")) if a == after and isinstance(b, Node) else b for a, b in pairs)
        return replace(line, parts=parts, below=tuple(map(changed, line.below)))

    return list(map(changed, lines))


@pytest.mark.parametrize(
    ("name", "after"), [("lemma3-decrease", ": the sides differ by "), ("gd-convex-rate", "adding ")]
)
def test_a_misprint_is_found(proofs, name, after):
    ((claim, lines),) = proofs[name]
    assert "violated" in dict(map(reversed, outcomes(claim, misprinted(lines, after))))
