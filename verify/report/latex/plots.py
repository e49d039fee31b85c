"""Computed points as a pgfplots picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil, isfinite, log10

from verify.report.latex.numerals import decimal

_RANGE = 1e100
"""pgfplots loses its way on values much beyond this."""
_NARROW = 1e-3
"""It overflows, or repeats one label, on an axis whose length is less than this share of its distance from zero."""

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
    visible = [(x, y) for each in drawn for x, y in each.points if shows(x, log_x)]
    x_options, across = _axis("x", [x for x, _ in visible], log_x)
    y_options, up = _axis("y", [y for _, y in visible if shows(y, log_y)], log_y)
    options += x_options + y_options
    lines = [r"\begin{tikzpicture}", rf"\begin{{axis}}[{','.join(options)}]"]
    for each in drawn:
        cells = (f"({across(x)},{up(y) if shows(y, log_y) else 'nan'})" for x, y in each.points if shows(x, log_x))
        lines.append(rf"\addplot+[{each.style}] coordinates {{{' '.join(cells)}}};")
        lines += [rf"\addlegendentry{{{each.label}}}"] * bool(each.label)
    return "\n".join([*lines, r"\end{axis}", r"\end{tikzpicture}"])


def _axis(name: str, values: Sequence[float], is_log: bool) -> tuple[list[str], Callable[[float], str]]:
    """Its options, and the coordinate of a value. A narrow axis is drawn from 0 to 1, with its ends as labels."""
    low, high = min(values), max(values)
    size, length = max(-low, high), high - low
    is_log = is_log and log10(high / low) > max(0.3, abs(log10(high)) / 20)  # the same overflow, in the logarithms
    if length >= _NARROW * size and (size > 1 / _RANGE or not size):
        return [f"{name}mode=log"] * is_log, lambda value: f"{value:.7g}"
    digits = min(17, 2 + ceil(log10(size / length))) if length else 7
    ends = {"0": low, "1": high} if length else {"0": low}
    labels = ",".join(f"{{{decimal(f'{end:.{digits}g}', digits)}}}" for end in ends.values())
    options = [f"{name}tick={{{','.join(ends)}}}", f"{name}ticklabels={{{labels}}}"]
    return options, lambda value: f"{(value - low) / (length or 1):.7g}"


def figure(picture: str, caption: str) -> str:
    return picture and rf"\vcfigure{{{picture}}}{{{caption}}}"
