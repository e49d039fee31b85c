"""docs/trust.md lists exactly what the kernel trusts."""

import re
from pathlib import Path

from verify.kernel.checker import all_rules

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs/trust.md").read_text("utf-8")
ROW = re.compile(r"^\| `([\w.]+)` \| \S", re.MULTILINE)


def test_each_rule_is_listed_under_its_file():
    sections = re.findall(r"^### `(\w+)\.py`\n(.*?)(?=^#)", PAGE, re.MULTILINE | re.DOTALL)
    listed = [(f"verify.kernel.rules.{file}", name) for file, text in sections for name in ROW.findall(text)]
    assert sorted(listed) == sorted((rule.function.__module__, name) for name, rule in all_rules().items())


def test_each_table_of_facts_is_listed():
    listed = ROW.findall(PAGE.partition("\n## Facts\n")[2])
    assert sorted(listed) == sorted(path.name for path in (ROOT / "verify/kernel/facts").iterdir())


def test_the_size_of_the_trusted_base_is_stated_within_a_tenth():
    stated = re.findall(r"^\| `([\w/]+)` \| ([\d,]+) \|", (ROOT / "docs/architecture.md").read_text("utf-8"), re.M)
    assert len(stated) == 4
    for place, size in stated:
        lines = sum(path.read_text("utf-8").count("\n") for path in (ROOT / place).rglob("*.py"))
        assert abs(int(size.replace(",", "")) - lines) < lines / 10, place
