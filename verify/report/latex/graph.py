"""The graph of `uses` and `given`, with a row for each statement, in the order of the report.

Each row that is relied on has a track at the left, which ends in an arrow. The rows that rely on it join that track at
a dot. Claims of one source share a row, unless one is false and the other is not.
"""

from collections.abc import Iterator, Mapping, Sequence

from verify.engine.results import FALSE
from verify.report.latex.escape import escape
from verify.report.latex.ledger import Ledger
from verify.report.phrases import shortened

_IN_A_ROW, _MOST_ROWS = 4, 50
_TRACKS_WIDTH, _NODE_WIDTH = 6.0, 2.3
"""In em, so that a picture fits a narrow column."""

Row = tuple[str, ...]


def dependency_graph(ledger: Ledger) -> str:
    """Empty if no claim uses another. A picture holds whole connected parts, as far as they fit on a page."""
    uses = {
        name: [other for other in used if other in ledger.results and other != name]
        for name, used in ledger.uses.items()
    }
    rows = _rows(ledger, uses)
    row_of = {name: row for row in rows for name in row}
    edges = {row: list(dict.fromkeys(row_of[other] for name in row for other in uses[name])) for row in rows}
    pages: list[list[Row]] = []
    for part in _parts(edges):
        if not pages or len(pages[-1]) + len(part) > _MOST_ROWS:
            pages.append([])
        pages[-1] += part
    return "\n\\par\\medskip\n".join(_picture(ledger, page, edges) for page in pages)


def _rows(ledger: Ledger, uses: Mapping[str, Sequence[str]]) -> list[Row]:
    """A claim never shares its row with one that it uses."""
    linked = {name for user, used in uses.items() if used for name in (user, *used)}
    rows: list[list[str]] = []
    by_source: dict[tuple[str, bool], list[list[str]]] = {}
    for name, result in ledger.results.items():
        if name in linked:
            alike = by_source.setdefault((result.claim.source or name, result.verdict in FALSE), [])
            fitting = (
                row
                for row in alike
                if len(row) < _IN_A_ROW and not any(other in uses[name] or name in uses[other] for other in row)
            )
            if (row := next(fitting, None)) is None:
                rows.append(row := [])
                alike.append(row)
            row.append(name)
    return [tuple(row) for row in rows]


def _parts(edges: Mapping[Row, Sequence[Row]]) -> Iterator[list[Row]]:
    neighbours = {row: list(used) for row, used in edges.items()}
    for row, used in edges.items():
        for other in used:
            neighbours[other].append(row)
    order, seen = {row: i for i, row in enumerate(edges)}, set()
    for row in edges:
        part, pending = [], [row]
        while pending:
            if (each := pending.pop()) not in seen:
                seen.add(each)
                part.append(each)
                pending += neighbours[each]
        yield sorted(part, key=order.__getitem__)


def _tracks(spans: Mapping[int, tuple[int, int]]) -> dict[int, int]:
    """For each target, the innermost track that is free over its span of rows. Short spans choose first."""
    tracks: dict[int, int] = {}
    for target, (top, bottom) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        busy = {track for other, track in tracks.items() if spans[other][0] <= bottom and top <= spans[other][1]}
        tracks[target] = min(set(range(len(busy) + 1)) - busy)
    return tracks


def _picture(ledger: Ledger, rows: Sequence[Row], edges: Mapping[Row, Sequence[Row]]) -> str:
    places = {row: y for y, row in enumerate(rows[:_MOST_ROWS])}
    users: dict[int, list[int]] = {}
    for row, y in places.items():
        for other in filter(places.__contains__, edges[row]):
            users.setdefault(places[other], []).append(y)
    spans = {target: (min(target, *ys), max(target, *ys)) for target, ys in users.items()}
    tracks = _tracks(spans)
    gap = min(0.6, _TRACKS_WIDTH / (1 + max(tracks.values(), default=0)))
    lines = [r"\begin{tikzpicture}[x=1em,y=-1.08em]"]
    for target, track in tracks.items():
        x, style = -0.8 - gap * track, "vcfalse" if ledger.results[rows[target][0]].verdict in FALSE else "vctrue"
        for y in users[target]:
            lines.append(rf"\draw[vctrue,thin] (0,{y + 0.2}) -- ({x:.2f},{y + 0.2});")
            lines.append(rf"\filldraw[{style}] ({x:.2f},{target - 0.2}) -- ({x:.2f},{y + 0.2}) circle (.9pt);")
        lines.append(rf"\draw[{style},-stealth] ({x:.2f},{target - 0.2}) -- (0,{target - 0.2});")
    for row, y in places.items():
        for i, name in enumerate(row):
            style = f"vcnode={ledger.results[name].verdict}" + ",vcflagged" * (name in ledger.false_steps)
            lines.append(rf"\node[{style}] at ({i * _NODE_WIDTH:.1f},{y}) {{{ledger.reference(name)}}};")
        source = ledger.results[row[0]].claim.source or row[0]
        wide, narrow = escape(shortened(source, 64)), escape(shortened(source, 40 - 6 * len(row)))
        lines.append(rf"\node[vcname] at ({len(row) * _NODE_WIDTH:.1f},{y}) {{\vcfit{{{wide}}}{{{narrow}}}}};")
    if left_out := len(rows) - len(places):
        lines.append(rf"\node[vcname] at (0,{len(places)}) {{{left_out} more rows; each claim lists what it uses.}};")
    return "\n".join([*lines, r"\end{tikzpicture}"])
