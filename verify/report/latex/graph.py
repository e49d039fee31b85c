"""The graph of `uses`, drawn in layers: each claim stands above those on which its printed proof relies."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from verify.report.latex.ledger import FALSE, Ledger

_ACROSS = 7
"""Nodes in one row, so that a picture fits a narrow column."""
_MOST_ROWS = 14


def dependency_graph(ledger: Ledger) -> str:
    """A picture for each connected part, flowing like words; empty if no claim uses another."""
    uses = {
        name: [other for other in dict.fromkeys(result.claim.uses) if other in ledger.results and other != name]
        for name, result in ledger.results.items()
    }
    pictures = [_picture(ledger, part, uses) for part in _parts(uses) if len(part) > 1]
    return "\\hskip1.6em plus 1em\n".join(pictures)


def _parts(uses: Mapping[str, Sequence[str]]) -> Iterator[list[str]]:
    neighbours = {name: list(used) for name, used in uses.items()}
    for name, used in uses.items():
        for other in used:
            neighbours[other].append(name)
    order, seen = {name: i for i, name in enumerate(uses)}, set()
    for name in uses:
        part, pending = [], [name]
        while pending:
            if (each := pending.pop()) not in seen:
                seen.add(each)
                part.append(each)
                pending += neighbours[each]
        yield sorted(part, key=order.__getitem__)


def _rows(part: Sequence[str], uses: Mapping[str, Sequence[str]]) -> list[dict[str, float]]:
    """From the bottom up, each node with its horizontal place, near the middle of those that it uses."""
    places: dict[str, float] = {}
    rows: list[dict[str, float]] = []
    waiting = list(part)
    while waiting and len(rows) < _MOST_ROWS:
        ready = [name for name in waiting if all(other in places for other in uses[name])] or waiting[:1]
        ready.sort(key=lambda name: fmean([places[other] for other in uses[name] if other in places] or [0]))
        ready = ready[:_ACROSS]
        rows.append({name: i - (len(ready) - 1) / 2 for i, name in enumerate(ready)})
        places |= rows[-1]
        waiting = [name for name in waiting if name not in places]
    return rows


def _picture(ledger: Ledger, part: Sequence[str], uses: Mapping[str, Sequence[str]]) -> str:
    rows = _rows(part, uses)
    heights = {name: y for y, row in enumerate(rows) for name in row}
    lines = [r"\begin{tikzpicture}[x=3em,y=3.2em,baseline=0pt]"]
    for name, y in heights.items():
        style = f"vcnode={ledger.results[name].verdict}" + ",vcflagged" * (name in ledger.false_steps)
        lines.append(rf"\node[{style}] ({ledger.numbers[name]}) at ({rows[y][name]},{y}) {{{ledger.reference(name)}}};")
    if left_out := len(part) - len(heights):
        lines.append(rf"\node[font=\scriptsize] at (0,{len(rows) - 0.5}) {{and {left_out} more}};")
    for name, y in heights.items():
        for other in filter(heights.__contains__, uses[name]):
            style = "vcusesfalse" if ledger.results[other].verdict in FALSE else "vcuses"
            bend = "" if y - heights[other] == 1 else "[bend left=28]"
            lines.append(rf"\draw[{style}] ({ledger.numbers[name]}) to{bend} ({ledger.numbers[other]});")
    return "\n".join([*lines, r"\end{tikzpicture}"])
