"""What was found in a paper, a line each, as `paper.tex:212: refuted: …`, so that an editor can jump there."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from symbolic.language.text import surface_text
from verify.engine.results import FALSE, Result
from verify.kernel.displays import link_name
from verify.report.phrases import evidence_line, shown, visible


def is_in_paper(result: Result) -> bool:
    return bool(result.claim.unread) or all(link.claim.place for link in result.links or (result,))


def findings(result: Result, claim_file: str, styles: Mapping[Any, str]) -> Iterator[Text]:
    """Each link that is not proved, as it was read, and each display that was not read."""
    if result.claim.guesses or not is_in_paper(result):
        return
    lines = [(each.place, "not read", each.reason) for each in result.claim.unread]
    false = {link_name(i) for i, link in enumerate(result.links) if link.verdict in FALSE}
    for link in result.links or [result] * (not result.claim.unread):
        if link.verdict != "proved":
            evidence = evidence_line(link)
            parts = (
                surface_text(shown(link.claim)),
                evidence.partition(";")[0] if link.verdict == "checked" else evidence,
            )
            lines.append((link.claim.place, link.verdict, "; ".join(filter(None, parts))))
        elif link.certified and link.certified.theorem.premises & false:
            lines.append((link.claim.place, "follows", "from the lines before it, of which one is false"))
        elif result.claim.proposition.earlier and (node := shown(link.claim)).kind == "implies":
            lines.append((link.claim.place, "proved", f"if {surface_text(node.children[0].bare)}"))
    for place, word, text in sorted(
        dict.fromkeys(lines), key=lambda line: (line[0].rpartition(":")[0], int(line[0].rpartition(":")[2]))
    ):
        path = os.path.join(os.path.dirname(claim_file), place)
        yield Text.assemble(visible(f"{path}: "), (word, styles.get(word, "yellow")), visible(f": {text}"))
