"""Simple members of each kind of domain, as formulas in a few new numbers.

Each number is a variable with an interval of its own, chosen so that the member lies in its class by construction
wherever that is easy. It is named after its owner (`f.a`, `f.b1`), and no claim file can spell such a name.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import count

from symbolic.language.build import LINE, OO, WHOLE, call, interval, total
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import point_sort
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import FUNCTION, INT, REAL, Sort, SortError
from symbolic.language.traversal import rebuild
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.claims.model import Declaration
from verify.kernel.classes import curvature, parameters
from verify.kernel.instance import classes_in
from verify.kernel.matrices import literal
from verify.kernel.members.terms import entries, greatest, if_zero, least, point, quotient, size
from verify.search.terms.constants import approximate, complexity, plain

LENGTHS, OFFSETS = ("", "b", "c", "p", "r", "w"), ("c", "p")
"""The letters of the numbers that grow with the unit of length, and of those that move a member away from 0."""
SHORT = 10
"""The greatest complexity of a numeral that is left as it is."""
_SIDES = {"upward": 1, "downward": -1}
POSITIVE, NOT_NEGATIVE = interval(0, OO, "()"), interval(0, OO)


@dataclass(frozen=True, slots=True)
class Shape:
    """
    bends, kinks  how often the second derivative changes above and below 0, and how often the slope jumps
    ends          whether a function that may be infinite is so outside an interval
    centred       whether a function or operator that is the claim's only one has the slope 0 at 0
    sets          the kind of set in the plane
    tails         whether a sequence of numbers is a formula that rises or falls for ever
    size          of a family, where the claim leaves it open. With 1, a sequence is constant
    """

    dimension: int = 1
    bends: tuple[int, int] = (0, 0)
    kinks: int = 0
    ends: bool = False
    centred: bool = True
    sets: str = "discs"
    size: int = 2
    tails: bool = False


SHAPES = (
    Shape(centred=False, size=1),
    Shape(bends=(1, 1), kinks=1),
    Shape(tails=True),
    Shape(2),
    Shape(bends=(3, 1), kinks=2, ends=True, size=3),
    Shape(2, sets="lines"),
    Shape(2, (1, 0), 1, sets="boxes"),
    Shape(2, sets="half-planes"),
    Shape(3, sets="boxes", size=3),
)


@dataclass(frozen=True, slots=True)
class Bounds:
    """What some classes say of the second derivative of a function, or of the slope of an operator."""

    low: Expr | None
    high: Expr | None
    steepest: Expr | None
    single: bool
    finite: bool
    quadratic: bool

    @staticmethod
    def of(classes: Sequence[Expr]) -> "Bounds":
        rows = [CLASSES[each.op] for each in classes]
        found: list[tuple[Expr | None, Expr | None, Expr | None]] = []
        for row, domain in zip(rows, classes, strict=True):
            membership = call("member", Var("f", row.sort), domain)
            given = parameters(membership)
            if row.sort == FUNCTION:
                low, high = curvature(membership)
            else:
                high = (1 / given["beta"] if "beta" in given else given.get("L", ONE)) if row.single else None
                low = given.get("m", ZERO) if row.convex else high and -high
            found.append((low, high, given.get("G")))
        lows, highs, slopes = ([each[i] for each in found] for i in range(3))
        single = any(row.single for row in rows)
        return Bounds(
            _tightest(greatest, lows),
            _tightest(least, highs),
            _tightest(least, slopes),
            single,
            single or any(row.finite and row.sort == FUNCTION for row in rows),
            any(row.quadratic for row in rows),
        )

    @property
    def spectrum(self) -> Expr:
        return interval(self.low or LINE.args[0], self.high or OO)


def _tightest(better: Callable[[Expr, Expr], Expr], bounds: Sequence[Expr | None]) -> Expr | None:
    given = [bound for bound in bounds if bound]
    return reduce(better, given) if given else None


@dataclass
class Maker:
    """Makes the value of one variable. `words` say what was made, and `knots` are the places where it changes form."""

    owner: str
    shape: Shape
    indices: range
    is_alone: bool
    is_first: bool
    declarations: list[Declaration] = field(default_factory=list)
    words: dict[str, None] = field(default_factory=dict)
    knots: list[Expr] = field(default_factory=list)
    _serials: Iterator[int] = field(default_factory=lambda: count(1))
    replaced: dict[Var, float] = field(default_factory=dict)

    def number(self, suffix: str, domain: Expr = LINE, sort: Sort = REAL) -> Expr:
        if domain.op == "[]" and domain.args[0] is domain.args[1]:
            return domain.args[0]
        self.declarations.append(Declaration(Var(f"{self.owner}.{suffix}{next(self._serials)}", sort), domain))
        return self.declarations[-1].variable

    def like(self, value: Expr) -> Expr:
        """With a number of its own for each long numeral. That of a bend is the second derivative beyond it."""
        if value.sort.is_real and not value.free and complexity(value) > SHORT and (near := approximate(value)):
            x = self.number("n")
            self.replaced[self.declarations[-1].variable] = float(near)
            return x
        if value.op != "piecewise":
            return rebuild(value, list(map(self.like, value.children))) if value.children else value
        c, p, central = map(self.like, value.args[:3])
        parts = [self.like(part) for part in value.args[3:] if part.op not in _SIDES]
        for op, side in _SIDES.items():
            bends = (part.args for part in value.args[3:] if part.op == op)
            level, last = value.args[2], central
            for b, d in sorted(bends, key=lambda bend: side * (approximate(bend[0]) or 0)):
                level = plain(level + d)
                parts.append(call(op, self.like(b), (a := self.like(level)) - last))
                last = a
        self.knots += [part.args[0] for part in parts if part.sort.kind != "domain"]
        return call("piecewise", c, p, central, *parts)

    def point(self, suffix: str = "") -> Expr:
        return point([self.number(suffix) for _ in range(self.shape.dimension)])

    def offset(self) -> Expr:
        return ZERO if self.shape.centred and self.is_alone else self.number("p")

    def value(self, sort: Sort, domain: Expr) -> Expr:
        if sort.sequence:
            return self._sequence(sort, domain)
        if sort.kind in ("function", "operator"):
            bounds = Bounds.of(list(classes_in(domain)))
            return self._function(bounds) if sort == FUNCTION else self._operator(bounds)
        if sort.kind in ("set", "map", "vector"):
            return (
                self._set() if sort.kind == "set" else self._map(sort, domain) if sort.kind == "map" else self.point()
            )
        if sort.is_real:
            return self.number("", _first(domain, (*INTERVALS, "set")) or LINE, sort)
        if sort.is_number:
            return self.number("re") + call("I") * self.number("im")
        return self._matrix(sort, domain)

    def _matrix(self, sort: Sort, domain: Expr) -> Expr:
        rows, columns = sort.shape or (None, None)
        if not rows or not columns or rows * columns > 16:
            raise SortError("no simple value is known for this variable")
        kind = (_first(domain, ("positive_definite", "positive_semidefinite", "symmetric")) or WHOLE).op
        diagonal = {"positive_definite": POSITIVE, "positive_semidefinite": NOT_NEGATIVE}.get(kind, LINE)
        cells: dict[tuple[int, int], Expr] = {}
        for i in range(rows):
            for j in range(columns):
                cells[i, j] = (
                    cells[j, i] if j < i and kind != "whole" else self.number("", diagonal if i == j else LINE)
                )
        return literal([[cells[i, j] for j in range(columns)] for i in range(rows)])

    def _sequence(self, sort: Sort, domain: Expr) -> Expr:
        """A family repeats its first member outside its range."""
        whole = _first(domain, ("sequences", "family")) or WHOLE
        each, indices = whole.args[-1] if whole.args else WHOLE, self.indices
        if whole.op == "family":
            indices = range(1, min(int(whole.args[0].rational or self.shape.size), 12) + 1)
        elif self.shape.tails and sort == REAL.sequences and "[" not in self.owner:
            return self._tail(_first(each, INTERVALS) or LINE)
        elif sort.sequence > 1 or sort.element.kind not in ("vector", "real", "integer"):
            indices = indices[: self.shape.size + 1]
        self.is_alone = False
        terms = [(j, self.value(sort.element, each)) for j in indices]
        default = terms[0][1] if whole.op == "family" and terms else self.value(sort.element, each)
        table = call("table", default, *(part for pair in terms for part in pair))
        k = Var("k", INT)
        return Bind("sequence", (k,), (), call("floor", call("at", table, k))) if sort.element == INT else table

    def _tail(self, domain: Expr) -> Expr:
        """a + b·|k| + c/(1 + |k|), with the signs that keep it in the interval."""
        k, (low, high) = Var("k", INT), domain.args
        self.words["sequences that rise or fall for ever"], steps = None, call("abs", k)
        if low.sort.is_real and high.sort.is_real:
            last = self.number("", interval(low, high))
            return Bind("sequence", (k,), (), last + (self.number("", domain) - last) / (1 + steps))
        end, side = (low, 1) if low.sort.is_real else (high, -1) if high.sort.is_real else (ZERO, 1)
        signed = LINE if domain is LINE else NOT_NEGATIVE
        falling = self.number("", POSITIVE if domain is not LINE and domain.op[side < 0] in "()" else signed)
        body = self.number("", signed) + self.number("", signed) * steps + falling / (1 + steps)
        return Bind("sequence", (k,), (), end + side * body)

    def _function(self, bounds: Bounds) -> Expr:
        dimension, bent = self.shape.dimension, self.shape.bends != (0, 0)
        if dimension == 2 and not bent and not self.is_first and not bounds.steepest:
            self.words["quadratics in the plane"] = None
            a, d, t = self.number("a", bounds.spectrum), self.number("a", bounds.spectrum), self.number("t")
            cos, sin = (1 - t**2) / (1 + t**2), 2 * t / (1 + t**2)
            turned = a * cos**2 + d * sin**2, (a - d) * cos * sin, a * sin**2 + d * cos**2
            return call("quadric", *turned, self.point("p"), ZERO)
        parts = [self._on_the_line(bounds) for _ in range(dimension)]
        kind = "piecewise quadratics" if any(len(part.args) > 3 for part in parts) else "quadratics"
        self.words[f"{kind} {_PLACES[dimension]}"] = None
        return call("separable", *parts) if dimension > 1 else parts[0]

    def _on_the_line(self, bounds: Bounds, constant: bool = True) -> Expr:
        shape = self.shape
        c = self.number("c") if constant and not shape.centred else ZERO
        if bounds.steepest:
            return self._lipschitz(bounds, bounds.steepest, c)
        p, central = self.offset(), self.number("a", bounds.spectrum)
        parts = []
        for op, side, bends in zip(_SIDES, _SIDES.values(), shape.bends, strict=True):
            b: Expr = ZERO
            last = central
            for _ in range(0 if bounds.quadratic else bends):
                b, a = b + side * self.number("b", NOT_NEGATIVE), self.number("a", bounds.spectrum)
                parts.append(call(op, b, a - last))
                last = a
        for _ in range(0 if bounds.single else shape.kinks):
            parts.append(call("kink", self.number("b"), self.number("w", NOT_NEGATIVE)))
        self.knots += [*(part.args[0] for part in parts), *([] if p is ZERO else [quotient(-p, central)])]
        return call(
            "piecewise", c, p, central, *parts, *([self._interval()] if shape.ends and not bounds.finite else [])
        )

    def _lipschitz(self, bounds: Bounds, G: Expr, c: Expr) -> Expr:
        """A line; a line with kinks; or two lines that a parabola joins."""
        slope = self.number("s", interval(-G, G))
        if not self.shape.kinks or bounds.quadratic:
            return call("piecewise", c, slope, ZERO)
        p, parts, b = slope, [], self.offset()
        for n in range(1 if bounds.single else self.shape.kinks):
            b, rise = b + (self.number("b", NOT_NEGATIVE) if n else ZERO), self.number("s", interval(slope, G)) - slope
            if bounds.single:
                a = self.number("a", interval(0, bounds.high or OO, "(]"))
                start = b + slope / a
                parts += [call("upward", start, a), call("upward", start + rise / a, -a)]
            else:
                p, slope = p + rise / 2, self.declarations[-1].variable
                parts.append(call("kink", b, rise / 2))
        self.knots += [part.args[0] for part in parts]
        return call("piecewise", c, p, ZERO, *parts)

    def _operator(self, bounds: Bounds) -> Expr:
        dimension = self.shape.dimension
        if dimension != 2 or self.shape.kinks:
            parts = [self._on_the_line(bounds, constant=False) for _ in range(dimension)]
            kind = "piecewise linear" if any(len(part.args) > 3 for part in parts) else "affine"
            self.words[f"{kind} operators {_PLACES[dimension]}"] = None
            return call("slopes", call("separable", *parts) if dimension > 1 else parts[0])
        a, turn = (
            self.number("a", bounds.spectrum),
            self.number("t", interval(-bounds.high, bounds.high) if bounds.high else LINE),
        )
        general = self.shape.sets != "discs"
        d, shear = (self.number("a", bounds.spectrum), self.number("t")) if general else (a, ZERO)
        self.words["affine operators in the plane" if general else "scaled rotations of the plane"] = None
        return call("affine", literal([[a, shear - turn], [shear + turn, d]]), point((self.offset(), self.offset())))

    def _interval(self) -> Expr:
        low = self.number("c") - self.number("w", NOT_NEGATIVE)
        self.knots += [low, high := self.declarations[-2].variable + self.number("w", NOT_NEGATIVE)]
        return interval(low, high)

    def _set(self) -> Expr:
        kind = self.shape.sets if self.shape.dimension > 1 else "half-lines" if self.shape.ends else "intervals"
        self.words[kind] = None
        match kind:
            case "discs":
                return call("ball", self.point("c"), self.number("r", POSITIVE))
            case "lines":
                return call("flat", self.point("c"), self.point("d"))
            case "half-planes":
                return call("half_space", self.point("n"), self.number("c"))
            case "half-lines":
                self.knots.append(self.number("c"))
                return call("box", interval(self.knots[-1], OO))
        return call("box", *(self._interval() for _ in range(self.shape.dimension)))

    def _map(self, sort: Sort, domain: Expr) -> Expr:
        """Affine if it gives vectors, and quadratic if it gives numbers; perhaps with a kink or a spike."""
        *sorts, result = (
            point_sort(self.shape.dimension) if each.kind == "vector" else each for each in sort.signature
        )
        target = (_first(domain, ("functions",)) or call("functions", WHOLE, WHOLE)).args[-1]
        xs = [Var("z" + str(i + 1) * (len(sorts) > 1), each) for i, each in enumerate(sorts)]
        if result == INT or any(not x.sort.is_real and (x.sort.shape or (0, 0))[1] != 1 for x in xs):
            return call("cases", self.value(sort.signature[-1], target))
        zs, gives_number = [z for x in xs for z in entries(x)], sort.signature[-1].is_real

        def component() -> Expr:
            squares = [y * z if y is not z else z**2 for i, y in enumerate(zs) for z in zs[i:]] if gives_number else []
            self.knots += [self.number("b")] if self.shape.kinks else []
            odd = [(if_zero if self.shape.ends else size)(zs[0] - b) for b in self.knots[-1:] if self.shape.kinks]
            return total(self.number("d" if term in (*zs, *odd) else "p") * term for term in (*squares, *zs, *odd, ONE))

        if result.is_real:
            body = self._moved_into(component(), _first(target, INTERVALS) if gives_number else None)
        elif result.shape and result.shape[0] and result.shape[1] == 1:
            body = call("column", *(component() for _ in range(result.shape[0])))
        else:
            return call("cases", self.value(result, target))
        odd = "" if not self.shape.kinks else " with a spike" if self.shape.ends else " with a kink"
        self.words[f"{'quadratic' if gives_number else 'affine'} maps{odd} {_PLACES[self.shape.dimension]}"] = None
        return Bind("formula", tuple(xs), tuple(LINE if x.sort.is_real else WHOLE for x in xs), body)

    def _moved_into(self, term: Expr, ends: Expr | None) -> Expr:
        if ends is None or ends is LINE:
            return term
        (low, high), inner = ends.args, self.number("c", ends)
        term = call("max", low if ends.op[0] == "[" else inner, term) if low.sort.is_real else term
        return call("min", high if ends.op[1] == "]" else inner, term) if high.sort.is_real else term


_PLACES = {1: "on the line", 2: "in the plane", 3: "in space"}


def _first(domain: Expr, ops: Sequence[str]) -> Expr | None:
    """The domain, or the first of those that it narrows, that is of one of these kinds."""
    if domain.op in ops:
        return domain
    return (
        next(filter(None, (_first(part, ops) for part in domain.args)), None)
        if domain.op in ("meet", "such_that")
        else None
    )
