import re
import tomllib
from fnmatch import filter as matching
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CLAIMS = [
    claim
    for path in sorted(ROOT.glob("verify/audits/*.toml"))
    for claim in tomllib.loads(path.read_text("utf-8"))["claim"]
]
IDS = [claim["id"] for claim in CLAIMS]
FAULTY = [claim["id"] for claim in CLAIMS if claim["expect"] in ("refuted", "undefined", "vacuous")]
TABLE_ROWS = [line for line in (ROOT / "docs/audits.md").read_text("utf-8").splitlines() if line.endswith("` |")]
PATTERNS = [pattern for row in TABLE_ROWS for pattern in re.findall("`(.*?)`", row.split("|")[-2])]


def corrected(claim):
    ids = claim.get("corrects", [])
    return [ids] if isinstance(ids, str) else ids


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_has_a_repair_and_a_row_in_the_docs(name):
    assert any(name in corrected(claim) and claim["expect"] == "proved" for claim in CLAIMS)
    assert any(matching([name], pattern) for pattern in PATTERNS)


def test_the_docs_name_only_claims_that_exist():
    assert PATTERNS
    assert [pattern for pattern in PATTERNS if not matching(IDS, pattern)] == []
