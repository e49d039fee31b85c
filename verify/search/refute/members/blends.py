"""A change of unknowns where a claim assumes sums of its functions to be convex, as relative smoothness does.

Samples of f and h tell nothing of L·h − f between them. But if f and L·h − f are taken for the unknown functions, each
is any convex function, and h is a sum of them.

Reference: Dragomir, Taylor, d'Aspremont and Bolte, Optimal complexity and certification of Bregman first-order methods,
Mathematical Programming 194 (2022).
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations

from flint import fmpq, fmpq_mat

from symbolic.language.build import call, total
from symbolic.language.sorts import FUNCTION
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.goal import Rejected
from verify.search.refute.members.tidying import tidied
from verify.search.refute.members.unknowns import Unknowns

MOST_SUMS = 8
_PART = (call("convex"), call("differentiable"))


class Blending:
    """`classes` and `atoms` are those of the new unknowns. `sums` gives each function that they replace."""

    def __init__(self, classes: Mapping[Var, Sequence[Expr]], atoms: Sequence[Expr]) -> None:
        self.classes = {x: list(given) for x, given in classes.items()}
        self.sums: dict[Var, dict[Var, fmpq]] = {}
        convex: list[Mapping[Expr, fmpq]] = []
        for f, domain in (atom.args for atom in atoms if atom.op == "member"):
            if isinstance(f, Var) and f in self.classes:
                self.classes[f] += [domain] * (domain not in self.classes[f])
            elif domain.op == "convex":
                with suppress(Rejected):
                    convex.append(Unknowns(()).parts(f))
        involved = [f for f in self.classes if any(f in weights for weights in convex)]
        if involved and all(_PART[1] in self.classes[f] and set(self.classes[f]) <= set(_PART) for f in involved):
            convex += [{f: fmpq(1)} for f in involved if _PART[0] in self.classes[f]]
            self._change(involved, convex)
        written = {f: reduce(Expr.__add__, (Num(c) * g for g, c in parts.items())) for f, parts in self.sums.items()}
        self.atoms = [substitute(atom, written) for atom in dict.fromkeys(atoms) if atom.op != "member"]

    def _change(self, functions: Sequence[Var], convex: Sequence[Mapping[Expr, fmpq]]) -> None:
        """To those of the convex sums of which all the others are sums with weights that are not negative."""
        rows = [[weights.get(f, fmpq()) for f in functions] for weights in convex[:MOST_SUMS]]
        for chosen in map(fmpq_mat, map(list, combinations(rows, len(functions)))):
            if chosen.det() != 0 and min((fmpq_mat(rows) * chosen.inv()).entries()) >= 0:
                parts = [Var(f"#part {i}", FUNCTION) for i in range(len(functions))]
                for f, weights in zip(functions, chosen.inv().tolist(), strict=True):
                    self.sums[f] = {g: c for g, c in zip(parts, weights, strict=True) if c}
                    del self.classes[f]
                self.classes |= {g: list(_PART) for g in parts}
                return

    def restored(self, members: Mapping[Var, Expr]) -> dict[Var, Expr]:
        return {**members, **{f: _sum([(c, members[g]) for g, c in parts.items()]) for f, parts in self.sums.items()}}


def _sum(terms: Sequence[tuple[fmpq, Expr]]) -> Expr:
    if terms[0][1].op != "piecewise":
        return call("blend", *(part for term in terms for part in term))
    polynomial = (total(c * f.args[i] for c, f in terms) for i in range(3))
    parts = (call(part.op, part.args[0], c * part.args[1]) for c, f in terms for part in f.args[3:])
    return tidied(call("piecewise", *polynomial, *parts))
