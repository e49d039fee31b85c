"""The plainest way to write a member whose numbers are known: without idle parts, and with its arithmetic done."""

from itertools import groupby

from symbolic.language.build import call, total
from symbolic.language.traversal import rebuild
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.members.regions import Flat
from verify.kernel.members.terms import entries
from verify.numeric.landmarks import folded
from verify.search.terms.constants import approximate, plain


def tidied(value: Expr) -> Expr:
    if value.sort.is_real and not value.free:
        return plain(value)
    if value.sort.is_matrix and not value.free and value.op not in ("column", "rows"):
        return call("column", *map(plain, entries(value)))
    if not value.children:
        return value
    parts = [tidied(child) for child in value.children]
    if value.op == "table":
        listed = [
            pair
            for pair in zip(parts[1::2], parts[2::2], strict=True)
            if pair[1] is not parts[0] or value.sort.kind in ("function", "operator", "set", "map")
        ]
        return call("table", parts[0], *(part for pair in listed for part in pair))
    if value.op == "flat" and not value.free:  # any of its points would do, and this one has no freedom left
        return call("flat", tidied(Flat(parts[0], tuple(parts[1:])).nearest(0 * parts[0])), *parts[1:])
    if value.op == "piecewise":
        return call("piecewise", *parts[:3], *_merged(parts[3:]))
    if value.op == "div" and parts[0] is ZERO:
        return ZERO
    if value.op == "mul" and not isinstance(value, Bind) and (parts[0].rational or 0) < 0:
        return -(-parts[0] * parts[1])
    return folded(rebuild(value, parts))


def _merged(parts: list[Expr]) -> list[Expr]:
    """Parts of one kind at one knot are added up, and left out if they come to nothing."""

    def place(part: Expr) -> tuple[str, object, str]:
        outward = 1 if part.op == "downward" else -1
        return part.op, outward * ((not part.free and approximate(part.args[0])) or 0), repr(part.args[0])

    knots = sorted((part for part in parts if part.sort.kind != "domain"), key=place, reverse=True)
    sums = (
        (op, b, tidied(total(part.args[1] for part in same)))
        for (op, b), same in groupby(knots, lambda part: (part.op, part.args[0]))
    )
    return [
        *(call(op, b, w) for op, b, w in sums if w is not ZERO),
        *(part for part in parts if part.sort.kind == "domain"),
    ]
