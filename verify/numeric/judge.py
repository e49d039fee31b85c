"""A claim at one point, in balls, at a precision that doubles until the answer is clear.

The first precision is twice the digits asked for, and more where the point or the claim holds numbers of extreme size.
An answer that rests on a tie or an estimate is worked again at higher precisions: always if it goes against the claim,
and otherwise at the first few points.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil, log2, nan
from typing import Literal

from flint import acb, arb, ctx

from symbolic.language.build import I, membership
from symbolic.language.evaluator import Frame, Program, evaluate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED, CannotTell, Undefined
from symbolic.language.values import Infinity, Value
from verify.claims.model import Proposition
from verify.numeric.balls import Balls
from verify.numeric.decimals import decimal
from verify.numeric.margins import atoms, margin, premises, sides
from verify.numeric.pointwise import WORK
from verify.numeric.results import Point, Reading, Side
from verify.numeric.space import Position, Space, U, exact, point_of

Status = Literal["holds", "false", "undefined", "outside", "unknown"]

_DOUBLINGS = 3
_DOUBLINGS_FOR_RUNS = 5
"""The radius of a ball may grow by a bit or two at each step of a recurrence."""
_SECOND_LOOKS = {"order": 40, "equality": 8, "domain": 8}


@dataclass(slots=True)
class Finding:
    """`tied`: the answer took two overlapping balls to be equal. `level` is how often the precision was doubled."""

    status: Status
    tied: bool = False
    level: int = 0


def hypotheses_of(proposition: Proposition) -> tuple[Expr, ...]:
    return (*(membership(d.variable, d.domain) for d in proposition.declarations), *proposition.assumptions)


def is_estimate(node: Expr) -> bool:
    """Is this a binder that no finite list of cases settles?"""
    if not isinstance(node, Bind) or node.op in ("run", "sequence", "root"):
        return False
    if node.op in ("limit", "diff", "near", "course") or node.args[0].op == "whole":
        return True
    endless = any(end.op in ("oo", "-oo") for end in node.args[0].args)
    return node.args[0].op in INTERVALS and (endless or node.variables[0].sort != INT)


class Judge:
    """With a `space`, it also takes points by their position in that, and the space's hypotheses are the claim's."""

    def __init__(self, proposition: Proposition, digits: int = 50, space: Space | None = None) -> None:
        self.statement, self.space, self.numbers = proposition.statement, space, Balls()
        self.hypotheses = space.hypotheses if space else hypotheses_of(proposition)
        self.sides = {atom: sides(atom) for atom in atoms(self.statement)}
        shown = (side for pair in self.sides.values() for side in pair or ())
        formulas = space.formulas if space else ()
        self.program = Program(self.numbers, self.statement, *self.hypotheses, *shown, *formulas)
        nodes = list(subterms(self.statement, *self.hypotheses, under_binders=True))
        self.estimated = any(map(is_estimate, nodes))
        self._premises = [atom for atom in premises(self.statement) if atom.op == "forall" and is_estimate(atom)]
        """Samples cannot show one of these to be true, and so cannot show the statement to be false by it."""
        self.bits = ceil(digits * log2(10)) + 4
        self._numeral_bits = _numeral_bits(self.statement, *self.hypotheses)
        self._doublings = (
            _DOUBLINGS_FOR_RUNS if any(node.op == "run" for node in nodes) else _DOUBLINGS - self.estimated
        )
        self._second_looks = Counter(_SECOND_LOOKS)
        self._levels: dict[int, tuple[Frame, list[object], arb, arb]] = {}
        self.frame = self.program.frame()

    def precision(self, level: int) -> int:
        return self.bits << (level + 1)

    def at(self, put: Point | Position) -> Finding:
        """Leaves the point's values in `frame`."""
        if isinstance(put, tuple):
            size = max([abs(log2(abs(float(u)))) for _, u in put if u], default=0)
        else:
            size = _numeral_bits(*put.values())
        needed = self.bits + 3 * max(size, self._numeral_bits)
        level = first = max(0, ceil(log2(needed / self.precision(0))))
        last, before = first + self._doublings, ctx.prec
        try:
            status, ties = self._attempt(put, level), self.numbers.ties
            while status == "unknown" and level < last and self.numbers.work > WORK // 2:
                level += 1
                status = self._attempt(put, level)
            against = status in ("false", "undefined")
            if against and not ties:
                self._attempt(put, level, afresh=True)  # values kept from other points may hide a tie
            if (against and (ties or self.estimated)) or (status == "holds" and ties and self._looks_again()):
                deeper = max(level + 1, first + (_DOUBLINGS if not self.estimated else 1 + against))
                if (again := self._attempt(put, deeper)) in ("false", "undefined") and not ties:
                    self._attempt(put, deeper, afresh=True)
                if again != "unknown" or against:
                    status, level = again, deeper
                else:
                    self._attempt(put, level)
            return Finding(status, bool(ties - {"equality", "premise"}) if status == "holds" else bool(ties), level)
        finally:
            ctx.prec = before

    def _looks_again(self) -> bool:
        kinds = [kind for kind in self.numbers.ties if self._second_looks[kind] > 0]
        self._second_looks.subtract(kinds)
        return bool(kinds)

    def _attempt(self, put: Point | Position, level: int, afresh: bool = False) -> Status:
        numbers, bits = self.numbers, self.precision(level)
        ctx.prec = bits
        if afresh or level not in self._levels:
            resolution = arb(2) ** -(bits // 6 if self.estimated else bits * 4 // 9)
            self._levels[level] = self.program.frame(), [], resolution, arb(2) ** -(bits // 4 if level else 12)
        self.frame, placed, numbers.resolution, numbers.accuracy = self._levels[level]
        numbers.work = WORK
        numbers.ties.clear()
        try:
            self._place(put, placed) if isinstance(put, tuple) else self._put(put)
        except Undefined:
            return "outside"
        except CannotTell:
            return "unknown"
        doubt = False
        for hypothesis in self.hypotheses:
            if (truth := self.frame.value(hypothesis)) != HOLDS:
                if not truth & HOLDS:
                    return "outside"
                doubt = True
        if numbers.ties:
            numbers.ties.clear()
            numbers.ties.add("premise")
        if doubt:
            return "unknown"
        truth = self.frame.value(self.statement)
        if truth == FAILS and any(self.frame.known(sampled) == HOLDS for sampled in self._premises):
            return "unknown"
        return (
            "holds"
            if truth == HOLDS
            else "false"
            if truth == FAILS
            else "undefined"
            if truth == UNDEFINED
            else "unknown"
        )

    def _put(self, point: Point) -> None:
        for x, value in point.items():
            self.frame.assign(x, evaluate(value, self.numbers))

    def _place(self, position: Position, placed: list[object]) -> None:
        """`placed` is the frame's last position. An axis that no change reaches keeps its value."""
        assert self.space
        frame, before, changed = self.frame, placed.copy(), set[Var]()
        placed.clear()
        for i, (axis, (choice, u)) in enumerate(zip(self.space.axes, position, strict=True)):
            formula = axis.placements[choice].formula
            if not before or before[i] != position[i] or (changed and (axis.equation or formula.free & changed)):
                if axis.placements[choice].draw != "fixed":
                    frame.assign(U, arb(exact(u)))
                frame.assign(axis.variable, frame.value(formula))
                if axis.equation:
                    _newton(frame, axis.variable, axis.equation)
                changed.add(axis.variable)
        placed.extend(position)

    def point(self, position: Position) -> dict[Var, Expr]:
        """The exact form of the position that was judged last."""
        assert self.space
        solved = {axis.variable: _numeral(self.frame.value(axis.variable)) for axis in self.space.axes if axis.equation}
        return point_of(self.space, position, solved)

    def margin(self) -> float:
        """At the point that was judged last. An equation that holds leaves the margin to the other comparisons."""
        return float(margin(self.statement, self._atom_margin))

    def deciding(self) -> list[Expr]:
        """The atoms that set the margin, or that leave the statement undefined."""
        if self.frame.value(self.statement) == UNDEFINED:
            return [atom for atom in self.sides if self.frame.known(atom) == UNDEFINED]
        claimed = self.statement
        while claimed.op == "implies" and self.frame.known(claimed.args[0]) == HOLDS:
            claimed = claimed.args[1]  # a premise that just holds, as that a value is finite, is not what fails
        total = abs(float(margin(claimed, self._atom_margin)))
        return [atom for atom in dict.fromkeys(atoms(claimed)) if abs(self._atom_margin(atom)) == total]

    def is_trivial(self) -> bool:
        """Is the margin set by a comparison of 0 with 0?"""
        pairs = (self.sides[atom] or () for atom in self.deciding()[:1] if self._gap(atom) is not None)
        return any(all(self.frame.value(side).contains(0) for side in pair) for pair in pairs)

    def slack(self) -> arb:
        """The size of the margin, in full precision; 0 if no comparison of numbers sets it."""
        return next((gap for gap in map(self._gap, self.deciding()) if gap is not None), arb(0))

    def _atom_margin(self, atom: Expr) -> float:
        truth = self.frame.known(atom)
        if truth not in (HOLDS, FAILS):
            return nan
        size = 0.0 if isinstance(atom, Bind) and truth == FAILS and "order" in self.numbers.ties else 1.0
        if not (atom.op == "eq" and truth == HOLDS) and (gap := self._gap(atom)) is not None:
            size = max(float(gap), 1e-300) if gap > 0 else 0.0
        return size if truth == HOLDS else -size

    def _gap(self, atom: Expr) -> arb | None:
        """Its size relative to the sides."""
        if (pair := self.sides[atom]) is None or not (pair[0].sort.is_number and pair[1].sort.is_number):
            return None
        try:
            a, b = self.frame.value(pair[0]), self.frame.value(pair[1])
        except (Undefined, CannotTell):
            return None
        if isinstance(a, Infinity) or isinstance(b, Infinity):
            return None
        gap: arb = abs(b - a)
        return gap / (1 + gap if a.is_zero() or b.is_zero() else abs(a).max(abs(b))) if gap > 0 else arb(0)

    def reading(self, put: Point | Position, digits: int = 15) -> Reading:
        """Both sides of each comparison, to more than `digits` digits where that is what tells them apart."""
        finding = self.at(put)
        with ctx.workprec(self.precision(max(1, finding.level))):
            self._attempt(put, max(1, finding.level))
            point = self.point(put) if isinstance(put, tuple) else put
            deciding, claimed = self.deciding(), self.statement
            while finding.status == "false" and claimed.op == "implies":  # a true premise is not what went wrong
                claimed = claimed.args[1]
            deciding = [claimed] if claimed in self.sides else deciding
            found = tuple(self._side(atom, digits) for atom in dict.fromkeys((*deciding, *self.sides)))
            gap = self._gap(deciding[0]) if deciding else None
            text = None if gap is None else decimal(-gap if finding.status == "false" else gap, 3)
        return Reading(point, tuple(filter(None, found)), text)

    def _side(self, atom: Expr, digits: int) -> Side | None:
        if (pair := self.sides[atom]) is None:
            return None
        if (gap := self._gap(atom)) is not None and gap > 0 and all(self.frame.value(side) != 0 for side in pair):
            digits = max(digits, min(120, 3 + int(-float(gap.log()) / 2.3)))
        holds = {HOLDS: True, FAILS: False}.get(self.frame.value(atom))
        return Side(atom, self._text(pair[0], digits), self._text(pair[1], digits), holds)

    def _text(self, side: Expr, digits: int) -> str:
        try:
            return decimal(self.frame.value(side), digits)
        except Undefined:
            return "undefined"
        except CannotTell:
            return "unknown"


def sides_at(
    proposition: Proposition, point: Mapping[Var, Expr], status: Status | None = None, digits: int = 15
) -> tuple[Side, ...]:
    """The comparisons of the statement at a point, the one that decides it first.

    With the `status` that the statement is known to have there, none unless their values bear that out.
    """
    judge = Judge(Proposition(proposition.declarations, (), proposition.statement), max(digits, 50))
    judge.hypotheses = ()
    return () if status and judge.at(point).status != status else judge.reading(point, digits).sides


def _numeral_bits(*exprs: Expr) -> int:
    numerals = (node for node in subterms(*exprs, under_binders=True) if isinstance(node, Num))
    return min(2000, max((node.value.height_bits() for node in numerals), default=0))


def _numeral(value: Value) -> Expr:
    if isinstance(value, acb):
        return _numeral(value.real) + I * _numeral(value.imag)
    return Num(value.mid().fmpq() if value != 0 else 0)


def _newton(frame: Frame, x: Var, g: Expr) -> None:
    """Move x to a small ball around a root of g, by the secant method."""

    def at(z: Value) -> Value:
        frame.assign(x, z)
        return frame.value(g).mid()

    z = (frame.value(x) * (acb(1, 0.01) if x.sort == COMPLEX else 1)).mid()
    previous = (z + 1e-6 * (abs(z) + 1e-6)).mid()
    before, enough = at(previous), arb(2) ** (-ctx.prec * 3 // 4)
    for _ in range(60):
        here = at(z)
        step = here if here.is_zero() else here * (z - previous) / (here - before)
        if abs(step) <= enough * abs(z):
            error = arb(0, (enough * abs(z)).upper())
            frame.assign(x, z + (acb(error, error) if x.sort == COMPLEX else error))
            return
        if not step.is_finite():
            break
        previous, before, z = z, here, (z - step / arb(1).max(abs(step) / (1 + abs(z)))).mid()
    raise Undefined("no root was found from this start")
