"""The statement in mpmath, at a point that balls have just judged, so that the two libraries check each other.

mpmath takes over the values that only balls have a method for: the estimates, and the determinant, inverse, powers and
spectrum of a matrix larger than 2×2.
"""

from symbolic.language.evaluator import Frame, Program
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Bind, Expr, Var
from symbolic.language.truth import HOLDS, UNDEFINED, CannotTell
from symbolic.language.values import Value
from verify.numeric.judge import Judge, is_estimate
from verify.numeric.multiprecision import Multiprecision
from verify.numeric.pointwise import WORK

_DENSE = ("eig_min", "eig_max", "psd", "pd", "spectral_radius", "norm", "det", "inv", "matpow")


def _needs_balls(node: Expr) -> bool:
    if node.op in _DENSE and (shape := node.args[0].sort.shape):
        return all(size is None or size > 2 for size in shape)
    return node.op == "root" or is_estimate(node)


class SecondOpinion:
    def __init__(self, judge: Judge) -> None:
        parts = [
            node
            for node in subterms(judge.statement)
            if _needs_balls(node)
            or (
                isinstance(node, Bind)
                and node.op != "run"
                and any(map(_needs_balls, subterms(node, under_binders=True)))
            )
        ]
        names = {node: Var(f"#{i}", node.sort) for i, node in enumerate(parts)}
        self.judge, self.statement = judge, replace(judge.statement, dict(names))
        sources: dict[Var, Expr] = {x: node for node, x in names.items()}
        self._inputs = [(x, sources.get(x, x)) for x in self.statement.free]
        self._frames: dict[tuple[int, bool], tuple[Multiprecision, Frame, list[Value]]] = {}

    def agrees(self, level: int) -> bool | None:
        """That the statement holds; None if mpmath cannot evaluate it. `level` is that of the judge's finding."""
        if isinstance(self.statement, Var):
            return None
        for again in (False, True):
            if (truth := self._truth(level, again)) & HOLDS:
                return None if truth & UNDEFINED else True
        return False

    def _truth(self, level: int, again: bool) -> int:
        if (level, again) not in self._frames:
            bits, close = self.judge.precision(level), self.judge.bits // (4 if self.judge.estimated else 3)
            numbers = Multiprecision(2 * bits if again else bits // 2, close, absolute=again)
            self._frames[level, again] = numbers, Program(numbers, self.statement).frame(), [None] * len(self._inputs)
        numbers, frame, known = self._frames[level, again]
        numbers.work, numbers.deadline = WORK, self.judge.numbers.deadline
        for i, (x, source) in enumerate(self._inputs):
            if (value := self.judge.frame.known(source)) is not known[i]:
                known[i] = value
                try:
                    frame.assign(x, numbers.convert(value))
                except CannotTell:
                    frame.assign(x, None)
        return int(frame.value(self.statement))
