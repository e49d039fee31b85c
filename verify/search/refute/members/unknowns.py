"""A claim's terms, at fixed values of its parameters, as linear and quadratic forms in unknown samples.

Each free vector is an unknown, and so is each answer of an oracle: a gradient, a value, a normal, a chosen point. A
step such as `prox` is given by its condition for optimality, x = u − s·g. What is not of that form is `Rejected`.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from flint import fmpq

from symbolic.language.explicit import is_abstract, is_object
from symbolic.language.runs import at
from symbolic.language.sorts import SET, VECTOR
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import App, Bind, Expr, Num, Var
from symbolic.language.truth import CannotTell, Undefined
from verify.kernel.evaluation import STAGES, at_stage
from verify.kernel.expansion import written_out
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value
from verify.search.terms.constants import approximate

Key = TypeVar("Key", bound=Hashable)
Vector = dict[int, fmpq]
Form = dict[Hashable, fmpq]
"""A key is a pair of vector unknowns, for their inner product; a real unknown; a `Length`; or None, for 1."""
MOST_UNKNOWNS, _UNIT = 64, fmpq(1)


@dataclass(frozen=True, eq=False)
class Length:
    """The norm of a vector, or the diameter of a set."""

    of: Vector | Expr


@dataclass(slots=True)
class Sample:
    point: Vector
    slope: Vector
    value: int | None = None
    is_spare: bool = False
    """Nothing is said of its slope yet."""


def combined(*terms: tuple[fmpq | int, Mapping[Key, fmpq]]) -> dict[Key, fmpq]:
    total: dict[Key, fmpq] = defaultdict(fmpq)
    for factor, term in terms:
        for key, c in term.items():
            total[key] += factor * c
    return {key: c for key, c in total.items() if c}


def product(u: Vector, v: Vector) -> Form:
    rows: list[tuple[fmpq, Form]] = [(a, {(min(i, j), max(i, j)): b for j, b in v.items()}) for i, a in u.items()]
    return combined(*rows)


def is_constant(expr: Expr) -> bool:
    return not any(is_abstract(x) or is_object(x) for x in expr.free)


def frozen(vector: Vector) -> Hashable:
    return frozenset((i, str(c)) for i, c in vector.items())


class Unknowns:
    """`single` holds the variables whose functions or operators have one slope at each point.

    samples     of each function, operator and set; the slopes of a set are its normals
    named       each free vector, term of a free sequence and value of a map, under its variable and its arguments
    equations   vectors that are 0; `orthogonal` holds inner products that are
    searches    the move of each search over a span, and its directions. It is their sum with the factors `steps`; where
                those are not given, it is only orthogonal to the new slope, as the directions are
    """

    def __init__(self, single: Iterable[Var], steps: Sequence[Sequence[fmpq]] = ()) -> None:
        self.single, self.steps = frozenset(single), steps
        self.searches: list[tuple[Vector, list[Vector]]] = []
        self.orthogonal: list[Form] = []
        self.samples: dict[Expr, list[Sample]] = defaultdict(list)
        self.named: dict[Hashable, tuple[Var, list[Vector | fmpq], Vector | int]] = {}
        self.equations: list[Vector] = []
        self.owners: list[Expr | None] = []
        """For each vector unknown, the function or operator of which it is a slope."""
        self.reals, self.is_exact = 0, True
        self.minimised: list[tuple[dict[Expr, fmpq], Vector]] = []
        """Sums of functions, each with a global minimiser."""
        self.throughout: set[Expr] = set()
        """The functions of which something is assumed at every point."""
        self._done: dict[Hashable, Vector] = {}

    def _new(self, owner: Expr | None = None) -> Vector:
        require(len(self.owners) < MOST_UNKNOWNS, "the program is too large")
        self.owners.append(owner)
        return {len(self.owners) - 1: _UNIT}

    def _real(self) -> int:
        self.reals += 1
        return self.reals - 1

    def number(self, expr: Expr) -> fmpq:
        require(is_constant(expr) and expr.sort.is_real, "a coefficient depends on the vectors")
        if (value := rational_value(expr)) is not None:
            return value
        with suppress(Undefined, CannotTell):
            if isinstance(value := at_stage(expr, *STAGES[0]), fmpq):
                return value
        if (near := approximate(expr)) is None:
            raise Rejected("a coefficient has no value")
        self.is_exact = False
        return fmpq(*float(near).as_integer_ratio())

    def member(self, expr: Expr) -> Expr:
        """A variable, or a term of a family at a numeral."""
        if expr.op == "provided":
            return self.member(expr.args[0])
        require(isinstance(expr, Var) or (expr.op == "at" and isinstance(expr.args[0], Var)), "this is no one member")
        return expr if isinstance(expr, Var) else at(expr.args[0], self.number(expr.args[1]))

    def parts(self, f: Expr) -> dict[Expr, fmpq]:
        """The weight of each member in a sum of them."""
        terms = self._terms(f)
        return combined(*((c, self.parts(term)) for c, term in terms)) if terms else {self.member(f): _UNIT}

    def sample(self, f: Expr, x: Vector, any_slope: bool = True) -> Sample:
        """One that is there already, if it will do."""
        for sample in self.samples[f]:
            if sample.point == x and (any_slope or f.free <= self.single or sample.is_spare):
                sample.is_spare &= any_slope
                return sample
        sample = self._added(f, x, {} if any_slope and f.sort == SET else self._new(f))
        sample.is_spare = any_slope and f.sort != SET
        return sample

    def _added(self, f: Expr, x: Vector, g: Vector) -> Sample:
        self.samples[f].append(Sample(x, g, self._real() if f.sort.kind == "function" else None))
        return self.samples[f][-1]

    def vector(self, expr: Expr) -> Vector:
        if expr not in self._done:
            self._done[expr] = self._vector(expr)
        return self._done[expr]

    def _vector(self, expr: Expr) -> Vector:
        if terms := self._terms(expr):
            return combined(*((c, self.vector(term)) for c, term in terms))
        match expr:
            case App("origin"):
                return {}
            case App("grad" | "apply", (f, x)) if f.sort.kind != "map":
                return combined(*((c, self.sample(g, self.vector(x)).slope) for g, c in self.parts(f).items()))
            case App("prox" | "resolvent" | "proj", (f, u, *step)):
                f, start, s = self.member(f), self.vector(u), self.number(step[0]) if step else _UNIT
                if (asked := (f, frozen(start), str(s))) not in self._done:
                    g = self._new(f)
                    self._done[asked] = self._added(f, combined((1, start), (-s, g)), g).point
                return self._done[asked]
        choices, free = expr.args if expr.op == "pick" else (None, expr)
        key, x, args = self._name(free)
        if key not in self.named:
            self.named[key] = x, args, self._element(choices) if choices else self._new()
        value = self.named[key][2]
        assert isinstance(value, dict)
        return value

    def _name(self, expr: Expr) -> tuple[Hashable, Var, list[Vector | fmpq]]:
        x, *rest = expr.args if expr.op in ("at", "apply") else (expr,)
        if not isinstance(x, Var):
            raise Rejected(f"`{expr.op}` is not linear in samples")
        args = [self.vector(arg) if arg.sort == VECTOR else self.number(arg) for arg in rest if not is_object(arg)]
        return (x, *(frozen(arg) if isinstance(arg, dict) else str(arg) for arg in args)), x, args

    def _terms(self, expr: Expr) -> list[tuple[fmpq, Expr]] | None:
        """The expression as a weighted sum of simpler ones."""
        match expr:
            case App("add" | "sub" | "neg" as op, (*first, last)):
                return [*((_UNIT, each) for each in first), (_UNIT if op == "add" else -_UNIT, last)]
            case App("mul", (a, b)):
                a, b = (a, b) if a.sort.is_number and is_constant(a) else (b, a)
                return [(self.number(a), b)]
            case App("div", (a, b)):
                require(self.number(b), "a divisor is 0")
                return [(1 / self.number(b), a)]
            case App("provided", (inner, _)):
                return [(_UNIT, inner)]
            case App("at", (App("component") as x, index)) if line := written_out(at(x, self.number(index))):
                return [(_UNIT, line if isinstance(index, Num) else at(x, self.number(index)))]
            case Bind("sum"):
                return [(_UNIT, term) for term in self.instances(expr)] or [
                    (fmpq(), App("origin") if expr.sort == VECTOR else Num(0))
                ]
        return None

    def instances(self, binder: Bind) -> list[Expr]:
        (domain,) = binder.args
        domain = domain.args[0] if domain.op == "such_that" else domain  # that the values are finite, as samples are
        require(
            binder.variables[0].sort.kind == "integer" and domain.op in ("[]", "[)", "(]", "()"),
            "the range is not finite",
        )
        low, high = map(self.number, domain.args)
        first, last = (
            low.ceil() if domain.op[0] == "[" else low.floor() + 1,
            high.floor() if domain.op[1] == "]" else high.ceil() - 1,
        )
        require(last - first < MOST_UNKNOWNS, "the range is too long")
        return [body_at(binder, j) for j in range(int(first), int(last) + 1)]

    def form(self, expr: Expr) -> Form:
        if is_constant(expr):
            return combined((self.number(expr), {None: _UNIT}))
        if terms := self._terms(expr):
            return combined(*((c, self.form(term)) for c, term in terms))
        match expr:
            case App("dot", (u, v)):
                return product(self.vector(u), self.vector(v))
            case App("pow", (App("norm", (u,)), n)) if rational_value(n) == 2:
                return product(self.vector(u), self.vector(u))
            case App("norm" | "diameter" as op, (u,)):
                return {Length(self.vector(u) if op == "norm" else self.member(u)): _UNIT}
            case App("value", (f, x)):
                return {self.sample(g, self.vector(x)).value: c for g, c in self.parts(f).items()}
        key, y, args = self._name(expr)
        if key not in self.named:
            self.named[key] = y, args, self._real()
        value = self.named[key][2]
        assert isinstance(value, int)
        return {value: _UNIT}

    def _element(self, members: Expr) -> Vector:
        """Any member of the set."""
        if terms := self._terms(members):
            return combined(*((c, self._element(term)) for c, term in terms))
        match members:
            case App("singleton", (v,)):
                return self.vector(v)
            case App("subdiff" | "image" | "normal_cone", (f, x)):
                return self._slope(f, self.vector(x))
            case Bind("argmins", _, (App("within", (App("span", (x, *directions)),)),)):
                return self._searched(members, self.vector(x), list(map(self.vector, directions)))
        self.place(new := self._new(), members)
        return new

    def _searched(self, binder: Bind, x: Vector, directions: list[Vector]) -> Vector:
        given = self.steps[len(self.searches)] if self.steps else None
        v = combined((1, x), *zip(given, directions, strict=True)) if given else self._new()
        move, z = combined((1, v), (-1, x)), fresh("#z", binder.free, VECTOR)
        self.searches.append((move, directions))
        slope = self.gradient(body_at(binder, z), z, v)
        self.orthogonal += [product(slope, d) for d in (directions if given else [*directions, move])]
        return v

    def _slope(self, f: Expr, x: Vector) -> Vector:
        if f.op != "provided" and (terms := self._terms(f)):
            return combined(*((c, self._slope(term, x)) for c, term in terms))
        return self.sample(self.member(f), x, any_slope=False).slope

    def place(self, v: Vector, members: Expr) -> None:
        """Make v a member of the set."""
        if isinstance(members, Bind):
            self._minimise(v, members)
        elif members.op in ("variable", "at"):
            self.sample(self.member(members), v)
        elif members.op != "everywhere":
            require(members.op != "span", "a span is not linear in samples")
            self.equations.append(combined((1, v), (-1, self._element(members))))

    def least_point(self, body: Expr, z: Var, domain: Expr) -> Expr:
        """A name for a minimiser of a convex body."""
        name = Var(f"#lowest {len(self.owners)}", VECTOR)
        self._minimise(self.vector(name), Bind("argmins", (z,), (domain,), body))
        return name

    def _minimise(self, v: Vector, binder: Bind) -> None:
        """0 is a subgradient of the body at v, plus a normal."""
        (domain,), z = binder.args, fresh("#z", binder.free, VECTOR)
        domain = domain.args[0] if domain.op == "such_that" else domain
        slope = self.gradient(body_at(binder, z), z, v)
        where = domain.args[0] if domain.args else App("everywhere")
        normal = {} if where.op == "everywhere" else self._slope(where, v)
        self.equations.append(combined((1, slope), (1, normal)))
        with suppress(Rejected):
            body = body_at(binder, z)
            if where.op == "everywhere" and (parts := self._values_at(body, z)):
                self.minimised.append((parts, v))

    def _values_at(self, body: Expr, z: Var) -> dict[Expr, fmpq]:
        """The weight of each function, in a body that is a sum of their values at z."""
        if terms := self._terms(body):
            return combined(*((c, self._values_at(term, z)) for c, term in terms))
        require(body.op == "value" and body.args[1] is z, "the body is no sum of functions")
        return self.parts(body.args[0])

    def gradient(self, body: Expr, z: Var, v: Vector) -> Vector:
        def affine(u: Expr) -> tuple[fmpq, Vector]:
            """Its factor of z, and its value at v."""
            if z not in u.free or u is z:
                return (_UNIT, v) if u is z else (fmpq(), self.vector(u))
            parts = [(c, *affine(term)) for c, term in self._terms(u) or ()]
            require(parts, "the body is not a quadratic plus functions")
            return sum((c * a for c, a, _ in parts), fmpq()), combined(*((c, w) for c, _, w in parts))

        if z not in body.free:
            return {}
        if terms := self._terms(body):
            return combined(*((c, self.gradient(term, z, v)) for c, term in terms))
        match body:
            case App("value", (f, u)) if u is z:
                return self._slope(f, v)
            case App("dot", (u, w)) | App("pow", (App("norm", (u,)), w)) if w.sort == VECTOR or rational_value(w) == 2:
                (a, left), (b, right) = affine(u), affine(w if w.sort == VECTOR else u)
                return combined((a, right), (b, left))
        raise Rejected("the body is not a quadratic plus functions")
