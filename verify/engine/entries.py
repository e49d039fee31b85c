"""What is stored for one claim: its certificate, with those of its links, its point and its best constant inside it.

    {…the certificate…, "links": [certificate or null, …], "inhabited": certificate, "fails_at": certificate}

A claim that its links settle has a "verdict" and no "steps"; one that is still open has only "links". The lines of a
paper that were searched in vain are listed under "open", each as a digest. That only ever saves a search.
"""

import json
from dataclasses import dataclass

from verify.engine.results import Result

_INNER = ("links", "inhabited", "fails_at", "open")


@dataclass(frozen=True, slots=True)
class Entry:
    """Each part as JSON text. Nothing in it is believed."""

    whole: str | None = None
    links: tuple[str | None, ...] = ()
    inhabited: str | None = None
    fails_at: str | None = None
    lemmas: tuple[str, ...] = ()
    claims_verdict: bool = False
    searched: frozenset[str] = frozenset()


def read_entry(text: str | None) -> Entry:
    match json.loads(text) if text else {"links": []}:
        case {"links": list(links)} as table:
            has_steps = "steps" in table
        case dict(table):
            links, has_steps = [], True
        case _:
            return Entry(text, claims_verdict=True)
    whole = {key: value for key, value in table.items() if key not in _INNER} if has_steps else None
    listed = (part.get("lemmas") for part in (table, *links, table.get("fails_at")) if isinstance(part, dict))
    lemmas = (name for names in listed if isinstance(names, list) for name in names if isinstance(name, str))
    inner = (_text(table.get("inhabited")), _text(table.get("fails_at")))
    searched = frozenset(map(str, table["open"] if isinstance(table.get("open"), list) else ()))
    return Entry(
        _text(whole), tuple(map(_text, links)), *inner, tuple(lemmas), has_steps or "verdict" in table, searched
    )


def written_entry(result: Result) -> str | None:
    """None if nothing about the claim is certified or remembered."""
    links = [link.own and json.loads(link.own.entry) for link in result.links]
    table = json.loads(result.own.entry) if result.own else {"verdict": result.verdict} if result.certified else {}
    table |= {"links": links} if any(links) else {}
    if searched := sorted({each.searched for each in (result, *result.links)} - {""}):
        table |= {"links": links, "open": searched}
    for key, part in (("inhabited", result.inhabited), ("fails_at", result.fails_at)):
        table |= {key: json.loads(part.entry)} if part else {}
    return _text(table or None)


def _text(part: object) -> str | None:
    return None if part is None else json.dumps(part, separators=(",", ":"))
