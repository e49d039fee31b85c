"""A rough count of the operations that a new value of a variable costs, from the shape of the claim alone."""

from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr
from verify.numeric.space import Space

_LOOP = 12
"""The usual number of turns."""


def axes_by_cost(space: Space, statement: Expr) -> list[int]:
    """The numbers of the axes that take more than a few values, the cheapest to change first."""
    nodes = list(subterms(statement, *space.hypotheses))

    def cost(i: int) -> int:
        changed = {space.axes[i].variable}
        for later in space.axes[i + 1 :]:
            if later.equation or changed & later.usual.formula.free:
                changed.add(later.variable)
        return sum(_cost(node) for node in nodes if changed & node.free)

    varying = [i for i, axis in enumerate(space.axes) if any(p.draw != "fixed" for p in axis.placements)]
    return sorted(varying, key=lambda i: (cost(i), -i))


def _cost(node: Expr) -> int:
    if isinstance(node, Bind):
        return _LOOP * sum(map(_cost, subterms(node.body)))
    rows, columns = node.sort.shape or (1, 1)
    return (rows or _LOOP) * (columns or _LOOP) * (_LOOP if node.op == "matpow" else 1)
