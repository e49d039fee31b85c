"""Computed points as a pgfplots picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

_RANGE = 1e100
"""pgfplots loses its way on values much beyond this."""

Points = Sequence[tuple[float, float]]


@dataclass(frozen=True, slots=True)
class Series:
    """`label` is LaTeX, and `style` holds pgfplots options."""

    points: Points
    label: str = ""
    style: str = ""


DOTS = "mark=*,mark size=1pt,mark options={solid}"
MARKED = "only marks,mark=o,mark size=2.5pt,black,solid"


def plot(
    series: Sequence[Series], xlabel: str, ylabel: str = "", log_x: bool = False, log_y: bool = False, height: int = 12
) -> str:
    """Empty if no series has a point that the axes can show. `height` is in em."""

    def shows(value: float, is_log: bool) -> bool:
        return isfinite(value) and abs(value) < _RANGE and (not is_log or value > 1 / _RANGE)

    drawn = [each for each in series if any(shows(x, log_x) and shows(y, log_y) for x, y in each.points)]
    if not drawn:
        return ""
    labels = [each.label for each in drawn if each.label]
    longest = max(map(len, labels), default=0)
    options = [f"vcplot={height}em", f"xlabel={{{xlabel}}}", f"ylabel={{{ylabel}}}"]
    options += [f"legend columns={1 if longest > 19 else 2 if longest > 10 else 3}"]
    options += ["xmode=log"] * log_x + ["ymode=log"] * log_y
    lines = [r"\begin{tikzpicture}", rf"\begin{{axis}}[{','.join(options)}]"]
    for each in drawn:
        cells = (f"({x:.7g},{f'{y:.7g}' if shows(y, log_y) else 'nan'})" for x, y in each.points if shows(x, log_x))
        lines.append(rf"\addplot+[{each.style}] coordinates {{{' '.join(cells)}}};")
        lines += [rf"\addlegendentry{{{each.label}}}"] * bool(each.label)
    return "\n".join([*lines, r"\end{axis}", r"\end{tikzpicture}"])


def figure(picture: str, caption: str) -> str:
    return picture and rf"\vcfigure{{{picture}}}{{{caption}}}"
