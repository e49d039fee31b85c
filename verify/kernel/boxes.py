"""Statements about real numbers, as constraints that shrink a box until no point is left in it.

The unknowns, or leaves, are the variables and every term that interval arithmetic does not know. A box gives each
subterm an interval, and stands for the points at which all the statements are true and each subterm is in its interval.
Narrowing keeps every such point: a term lies in the image of its operands, an operand in the preimage of its term, and
the slack of a true comparison on the right side of zero. Whatever cannot be read as a constraint is ignored.

Reference: Benhamou, Goualard, Granvilliers and Puget, Revising hull and box consistency (1999), algorithm HC4.
Trusted: the rule `box` relies on this module.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from flint import arb

from symbolic.language.build import FALSE, any_of, negate
from symbolic.language.sorts import INT
from symbolic.language.tree import App, Expr
from verify.kernel.expansions import Expansions, Node
from verify.kernel.intervals import (
    FUNCTIONS,
    LINE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    ORIGIN,
    POSITIVE,
    Empty,
    Interval,
    exp,
    hull,
    log,
    point,
    root,
)
from verify.kernel.numerals import rational_value
from verify.kernel.rules.arithmetic import is_comparison, slack

Box = list[Interval]
_ALLOWED = {"lt": (POSITIVE,), "le": (NONNEGATIVE,), "eq": (ORIGIN,), "ne": (NEGATIVE, POSITIVE)}
_CORNERS = ("abs", "min", "max", "sign", "floor", "ceil")


class Constraints:
    """Build and use it at one working precision. The methods that narrow a box raise `Empty` when no point is left."""

    def __init__(self, statements: Iterable[Expr]) -> None:
        self.nodes: list[Node] = []
        self.positions: dict[Expr, int] = {}
        self.slacks: dict[Expr, int] = {}
        self._first: Box = []
        self.statements = [self._read(statement) for statement in statements]

    def _read(self, statement: Expr) -> Expr:
        if statement.op == "implies":
            statement = any_of(negate(statement.args[0]), statement.args[1])
        if statement.op in ("and", "or"):
            return App(statement.op, tuple(map(self._read, statement.args)))
        if is_comparison(statement) and all(side.sort.is_real for side in statement.args):
            self.slacks[statement] = self.include(slack(statement))
        return statement

    def include(self, term: Expr) -> int:
        """The position of a real term among the nodes. Terms are included before the first box is made."""
        if term not in self.positions:
            args: tuple[int, ...] = ()
            number = rational_value(term)
            if number is not None or term.op in ("e", "pi"):
                value = arb(number) if number is not None else arb.pi() if term.op == "pi" else arb.const_e()
                leaves, first = frozenset[int](), point(value)
            elif term.op in FUNCTIONS and all(arg.sort.is_real for arg in term.args):
                args = tuple(map(self.include, term.args))
                leaves = frozenset[int]().union(*(self.nodes[i].leaves for i in args))
                first = self._image(term, args, self._first)
            else:
                size = term.op in ("abs", "norm", "spectral_radius")
                leaves, first = frozenset((len(self.nodes),)), NONNEGATIVE if size else LINE
            self.positions[term] = len(self.nodes)
            self.nodes.append(Node(term, args, leaves))
            self._first.append(first)
        return self.positions[term]

    def whole(self) -> Box:
        box = list(self._first)
        self._narrow(box, set(), rounds=8)
        return box

    def part(self, box: Box, leaf: int, upper: bool) -> Box:
        """One of two boxes that together hold all the points of this one."""
        cut = middle(box[leaf])
        return self.restricted(box, leaf, Interval(cut, LINE.high, True) if upper else Interval(LINE.low, cut))

    def restricted(self, box: Box, i: int, interval: Interval) -> Box:
        box, changed = list(box), set[int]()
        self._restrict(box, i, interval, changed)
        self._narrow(box, changed)
        return box

    def sharpen(self, box: Box) -> None:
        """Narrow the box in place by Taylor forms."""
        for i, side in self._repetitive.items():
            changed: set[int] = set()
            self._restrict(box, i, self.expansions.enclose(i, box, side), changed)
            if side == 0:
                self._narrow(box, changed, rounds=1)

    @cached_property
    def expansions(self) -> Expansions:
        return Expansions(self.nodes, self._first)

    @cached_property
    def _repetitive(self) -> dict[int, int]:
        """Slacks, and operands at a corner, in which a leaf occurs twice; with 1 if only the upper end matters."""
        counts: list[Counter[int]] = []
        for node in self.nodes:
            counts.append(sum((counts[j] for j in node.args), Counter()) if node.args else Counter(node.leaves))
        sides = {i: int(s.op in ("lt", "le") and s in self.statements) for s, i in self.slacks.items()}
        corners = {j: 0 for node in self.nodes if node.term.op in _CORNERS for j in node.args}
        return {i: side for i, side in (corners | sides | corners).items() if max(counts[i].values(), default=0) > 1}

    def _image(self, term: Expr, args: tuple[int, ...], box: Box) -> Interval:
        if term.op == "mul" and args[0] == args[1]:
            return box[args[0]] ** point(arb(2))
        if term.op == "pow" and term.args[1].sort == INT and box[args[0]].low < 0:
            base, n = box[args[0]], box[args[1]]
            if n.low < n.high:
                size = abs(base) ** n
                return size.join(-size)
        return FUNCTIONS[term.op](*[box[j] for j in args])

    def _restrict(self, box: Box, i: int, interval: Interval, changed: set[int]) -> None:
        narrower = box[i].meet(interval)
        if narrower is not box[i]:
            box[i] = narrower.integers() if self.nodes[i].term.sort == INT else narrower
            changed.add(i)

    def _narrow(self, box: Box, changed: set[int], rounds: int = 2) -> None:
        for _ in range(rounds):
            binding = self._upward(box, changed)
            changed = set()
            for statement in self.statements:
                self._impose(statement, box, changed)
            for i in range(max(binding | changed, default=-1), -1, -1):
                if i in binding or i in changed:
                    for j, interval in self._preimages(i, box):
                        self._restrict(box, j, interval, changed)
            if not changed:
                return
        self._upward(box, changed)

    def _upward(self, box: Box, changed: set[int]) -> set[int]:
        """Returns the nodes that are known better than their operands tell."""
        binding = set()
        for i, node in enumerate(self.nodes):
            if not changed.isdisjoint(node.args):
                image = self._image(node.term, node.args, box)
                self._restrict(box, i, image, changed)
                if not image.within(box[i]):
                    binding.add(i)
        return binding

    def _impose(self, statement: Expr, box: Box, changed: set[int]) -> None:
        if statement in self.slacks:
            i = self.slacks[statement]
            self._restrict(box, i, hull(box[i].parts(*_ALLOWED[statement.op])), changed)
        elif statement.op == "and":
            for part in statement.args:
                self._impose(part, box, changed)
        elif statement.op == "or" or statement is FALSE:
            possible = [part for part in statement.args if self.possible(part, box)]
            if not possible:
                raise Empty
            if len(possible) == 1:
                self._impose(possible[0], box, changed)

    def possible(self, statement: Expr, box: Box) -> bool:
        if statement in self.slacks:
            return bool(box[self.slacks[statement]].parts(*_ALLOWED[statement.op]))
        if statement.op in ("and", "or"):
            return (all if statement.op == "and" else any)(self.possible(part, box) for part in statement.args)
        return True

    def _preimages(self, i: int, box: Box) -> Iterator[tuple[int, Interval]]:
        node, z = self.nodes[i], box[i]
        if not node.args:
            return
        a, b, op = node.args[0], node.args[-1], node.term.op
        x, y = box[a], box[b]
        if op == "add":
            yield from ((a, z - y), (b, z - x))
        elif op == "sub":
            yield from ((a, z + y), (b, x - z))
        elif op == "mul" and a != b:
            yield from ((a, z / y), (b, z / x))
        elif op == "div" and (y.positive or y.negative):
            yield from ((a, z * y), (b, x / z))
        elif op in ("neg", "exp") or (op == "log" and x.positive):
            yield a, -z if op == "neg" else log(z) if op == "exp" else exp(z)
        elif op == "sqrt":
            yield a, z * z if z.positive else (z * z).join(NONPOSITIVE)
        elif op in ("abs", "mul", "pow"):
            n = 1 if op == "abs" else 2 if op == "mul" else rational_value(node.term.args[1])
            if n is not None and n == int(n) and 0 < n < 1024:
                above, below = ([root(part, int(n)) for part in w.parts(NONNEGATIVE)] for w in (z, -z))
                mirrored = below if op == "pow" and int(n) % 2 else above
                yield a, hull(x.parts(*above, *(-part for part in mirrored)))


def middle(x: Interval) -> arb:
    """Where to cut: at zero, else near the geometric mean of ends of very different size. Any cut would be sound."""
    if x.low < 0 < x.high:
        return arb(0)
    if x.high <= 0:
        return -middle(-x) if x.low < 0 else arb(0)
    if not x.high.is_finite():
        return (x.low * (x.low + 1) if x.low >= 1 else arb(1)).mid()
    if x.low.is_zero() and x.high < 2**-6:
        return (x.high * x.high.sqrt()).mid()
    if x.high > 16 * x.low and (x.low > 0 or x.high > 16):
        return ((x.low if x.low > 0 else 1 / x.high) * x.high).sqrt().mid()
    return ((x.low + x.high) / 2).mid()
