"""Where to look in an infinite domain: at `origin + scale·s`, for s from a ladder that floats and balls share."""

from dataclasses import dataclass

from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind

_NEAR = (1e-15, 1e-10, 1e-6, 1e-4, 1e-3, 0.004, 0.015)
_FRACTIONS = (0.0, *_NEAR, *(j / 24 for j in range(1, 24)), *(1 - s for s in reversed(_NEAR)), 1.0)
_LARGE = (*(float(round(10 ** (j / 3))) for j in range(4, 27)), *(10.0**j for j in (*range(9, 21), 24, 30)))
_SIZES = (0.0, *_NEAR, 0.05, 0.15, *(j / 3 for j in range(1, 21)), 8.0, 10.0, 14.0, *_LARGE)
_COUNTS = (*map(float, range(13)), 14.0, 17.0, *_LARGE)
_LONGEST_LOOP = 500


@dataclass(frozen=True, slots=True)
class Ladder:
    """`first` and `last` tell whether the outermost steps are ends that the domain holds."""

    steps: tuple[float, ...]
    first: bool
    last: bool


def ladder(node: Bind, brackets: str, bounded_below: bool, bounded_above: bool) -> Ladder:
    """With both ends, s runs from 0 to 1; with one, s is the signed distance from it; with none, s is the point."""
    whole = node.variables[0].sort == INT
    first, last = bounded_below and (whole or brackets[0] == "["), bounded_above and (whole or brackets[1] == "]")
    sizes = tuple(s for s in (_COUNTS if whole else _SIZES) if s <= _LONGEST_LOOP or not loops(node))
    if bounded_below and bounded_above:
        steps = _FRACTIONS
    else:
        below = () if bounded_below else tuple(-s for s in sizes[:0:-1])
        steps = (*below, 0.0, *(() if bounded_above else sizes[1:]))
    return Ladder(steps[bounded_below and not first : len(steps) - (bounded_above and not last)], first, last)


def loops(node: Bind) -> bool:
    """Does the cost of the body grow with the bound variable?"""
    x = node.variables[0]
    parts = subterms(node.body, under_binders=True) if node.body.ops & {"at", "sum", "product"} else ()
    return any(x in part.args[part.op == "at"].free for part in parts if part.op in ("at", "sum", "product"))
