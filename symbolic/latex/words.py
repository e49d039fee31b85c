"""The English that mathematics is set in: which words give a reason, and which narrow what is claimed."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


REASONS = words("""by since because using from as due via cf see use follows recall note apply applying""")
QUANTIFIERS = frozenset(["all", "any", "every", "each"])
CONDITIONS = words("""if when whenever provided where with""")
NARROWING = words(
    """for if when whenever unless otherwise else provided where some exists almost surely probability eventually
    sufficiently enough subject such only not or assuming assume suppose iff"""
)
KEYWORDS = REASONS | CONDITIONS | NARROWING | {"and", "so", "hence", "thus", "then", "therefore"}

_ABBREVIATION = re.compile(r"\b(a\W{1,3}[se]|w\W{1,3}(h\W{1,3})?p|s\W{1,3}t|whp)\b")


def has_condition(text: str) -> bool:
    """Does this remark narrow the claim? "By convexity, for x = y" may; the reason alone does not."""
    text = re.sub(r"\\(?:eq|c|C|auto)?ref\{[^{}]*\}", " ", text).lower()
    return bool(_ABBREVIATION.search(text) or NARROWING.intersection(re.findall(r"(?<![\\a-z])[a-z]+", text)))


def changes_relation(mark: str) -> bool:
    """A mark such as `a.s.`, `d`, `?` or `n → ∞` says how the relation holds, and not why."""
    bare = re.sub(r"\\(text\w*|math\w+|rm)|[{}\s]", "", mark)
    return has_condition(mark) or bare in ("d", "D", "p", "P", "law") or bool(re.search(r"\?|^!$|\\to\b|arrow", mark))
