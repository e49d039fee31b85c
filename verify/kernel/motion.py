"""The chain rule in time: for solutions, vectors, matrices, values of functions, and integrals up to the present.

Where `smooth(f)` is true, f has the derivative `rate(f)`. On any set where `continuous(f)` is true, f is continuous
relative to that set. Both take the statements `known` to be true. A subterm without the time is a constant, whatever it
is. Each method raises `Rejected` on an operation that it does not know.

Reference: Rudin, Principles of Mathematical Analysis, Theorems 5.5, 6.20 and 9.15.
Trusted: the rules for integrals and solutions rely on this module.
"""

from collections.abc import Sequence
from functools import cache

from symbolic.language.build import (
    MINUS_OO,
    OO,
    TRUE,
    admissible,
    all_of,
    call,
    forall,
    interval,
    le,
    lt,
    membership,
)
from symbolic.language.classes import CLASSES
from symbolic.language.operations.continuous import is_state
from symbolic.language.sizes import dimensions, is_sized, same, sizes_to_agree
from symbolic.language.sorts import INT, REAL, VECTOR
from symbolic.language.traversal import body_at, fresh, rebuild, substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel import derivatives
from verify.kernel.goal import Rejected, require

_LINEAR = ("neg", "transpose", "coordinates", "point", "scalar", "trace", "column", "rows", "stack", "beside")
_BILINEAR = ("mul", "matmul", "dot")


class Motion:
    """`known` holds statements `moves` and `member`. An integral up to the time is looked at as far as `end`."""

    def __init__(self, time: Var, known: Sequence[Expr], end: Expr) -> None:
        require(time.sort == REAL and all(time not in each.free for each in (*known, end)), "the time is not new")
        require(all(each.op in ("moves", "member") for each in known), "this says nothing of a derivative")
        self.time, self.known, self.end = time, known, end
        self._rate, self._regular = cache(self._rate), cache(self._regular)  # type: ignore[method-assign]

    @property
    def premises(self) -> Expr:
        classes = (each.args[1] for each in self.known if each.op == "member" and each.args[1].op in CLASSES)
        return all_of(*self.known, *map(admissible, classes))

    def rate(self, f: Expr) -> Expr:
        return _zero(f) if (found := self._rate(f)) is ZERO else found

    def smooth(self, f: Expr) -> Expr:
        return self._regular(f, True)

    def continuous(self, f: Expr) -> Expr:
        return self._regular(f, False)

    def _rate(self, f: Expr) -> Expr:
        """The number 0 stands for the zero of any sort."""
        t = self.time
        if t not in f.free or f is t:
            return ONE if f is t else ZERO
        if law := self._law(f):
            (moves, u), speed = law, self._rate(law[1])
            return ZERO if speed is ZERO else speed * body_at(moves, u).args[1]
        self._require_fit(f)
        match f:
            case Bind("integral"):
                return body_at(f, t)
            case Bind("sum"):
                i = self._new(f)
                return Bind("sum", (i,), f.args, self.rate(body_at(f, i)))
            case App("add" | "sub" as op, (u, v)):
                return self._rate(u) + self._rate(v) if op == "add" else self._rate(u) - self._rate(v)
            case App(op, (u, v)) if op in _BILINEAR:
                return _product(op, self._rate(u), v) + _product(op, u, self._rate(v))
            case App("div", (u, v)) if not u.sort.is_number:
                du, dv = self._rate(u), self._rate(v)
                return (ZERO if du is ZERO else du / v) - _product("mul", ZERO if dv is ZERO else dv / v**2, u)
            case App(op, args) if op in _LINEAR:
                return rebuild(f, list(map(self.rate, args)))
            case App("entry" | "sized", (M, *place)):
                return rebuild(f, [self.rate(M), *place])
            case App("pow", (App("norm", (u,)), n)) if n.rational == 2 and _is_column(u):
                return 2 * _product("dot", u, self._rate(u))
            case App("norm", (u,)) if _is_column(u):
                return _product("dot", u, self._rate(u)) / f
            case App("value", (g, u)) if self._classes(g):
                return _product("dot", call("grad", g, u), self._rate(u))
            case App("expm", (M,)) if self._is_a_multiple(M):
                return call("matmul", self.rate(M), f)
        parts = (substitute(derivatives.derivative(g, x), {x: u}) * self._rate(u) for g, x, u in self._partial(f))
        return sum(parts, ZERO)

    def _regular(self, f: Expr, smooth: bool) -> Expr:
        t = self.time
        if t not in f.free or f is t:
            return TRUE
        if law := self._law(f):
            moves, u = law
            inside = membership(u, moves.args[0] if smooth else with_brackets(moves.args[0], "[)"))
            return all_of(self._regular(u, smooth), inside)
        self._require_fit(f)
        match f:
            case Bind("integral"):
                return self._accumulates(f, smooth)
            case Bind("sum"):
                i = self._new(f)
                return forall(i, f.args[0], self._regular(body_at(f, i), smooth))
            case App("pow", (App("norm", (u,)), n)) if n.rational == 2 and _is_column(u):
                return self._regular(u, smooth)
            case App("value" | "grad" | "apply" as op, (g, u)) if t not in g.free and u.sort == VECTOR:
                is_regular = self._classes(g) if op == "value" else not smooth and self._classes(g) - {"differentiable"}
                require(is_regular, "the class does not promise this")
                return self._regular(u, smooth)
        return all_of(*(self._regular(arg, smooth) for arg in f.args), self._own_condition(f, smooth))

    def _own_condition(self, f: Expr, smooth: bool) -> Expr:
        match f:
            case App(op) if op in (*_LINEAR, *_BILINEAR, "add", "sub", "sized"):
                return TRUE
            case App("div", (_, v)):
                return call("ne", v, 0)
            case App("entry", (M, i, j)):
                return all_of(le(1, i), le(i, dimensions(M).rows), le(1, j), le(j, dimensions(M).columns))
            case App("norm", (u,)) if _is_column(u) or not smooth:
                return lt(0, f) if smooth else TRUE
            case App("expm", (M,)) if self._is_a_multiple(M) or not smooth:
                return TRUE
        condition = derivatives.differentiable if smooth else derivatives.continuous
        return all_of(*(substitute(condition(g, x), {x: u}) for g, x, u in self._partial(f)))

    def _partial(self, f: Expr) -> list[tuple[Expr, Var, Expr]]:
        """A real function as one of each operand that moves: that function, its variable, and the operand."""
        if not isinstance(f, App) or not all(part.sort.is_real for part in (f, *f.args)):
            raise Rejected(f"`{f.op}` has no known derivative here")
        x = fresh("x", f.free)
        moving = [(i, u) for i, u in enumerate(f.args) if self.time in u.free]
        return [(App(f.op, (*f.args[:i], x, *f.args[i + 1 :])), x, u) for i, u in moving]

    def _law(self, f: Expr) -> tuple[Bind, Expr] | None:
        """The statement that says how f moves, and the time at which f is taken."""
        value = f.args[0] if f.op == "sized" else f
        if value.op == "apply" and len(value.args) == 2 and (u := value.args[1]).sort.is_real:
            for each in self.known:
                if isinstance(each, Bind) and body_at(each, u).args[0] is f:  # so only u moves in f
                    return each, u
        return None

    def _classes(self, g: Expr) -> set[str]:
        """Those that give g one gradient or value at each point. In all but `differentiable`, that is Lipschitz."""
        names = {each.args[1].op for each in self.known if each.op == "member" and each.args[0] is g}
        return {name for name in names if name in CLASSES and CLASSES[name].single}

    def _new(self, binder: Bind) -> Var:
        """A name for its variable that captures nothing of what is known."""
        (x,) = binder.variables
        return fresh(x.name, binder.free.union(self.end.free, *(each.free for each in self.known)), x.sort)

    def _require_fit(self, f: Expr) -> None:
        """Sizes, indices and ranges stand still, and fit together."""
        t = self.time
        require(is_state(f.sort), "only real numbers, real matrices and vectors move")
        if isinstance(f, Bind):
            is_finite_sum = f.op == "sum" and t not in f.args[0].free and {OO, MINUS_OO}.isdisjoint(f.args[0].args)
            is_known = is_finite_sum or (f.op == "integral" and self._is_up_to_now(f))
            require(is_known and f.sort.is_real, f"`{f.op}` has no known derivative here")
            return
        matrices = [arg for arg in f.args if arg.sort.is_matrix]
        require(all(map(is_sized, matrices)), "the size of a matrix is not known")
        sizes = [(dimensions(M).rows, dimensions(M).columns) for M in matrices]
        require(all(t not in n.free for pair in sizes for n in pair), "a size moves")
        require(not sizes or all(same(*pair) for pair in sizes_to_agree(f.op, sizes)), "the sizes do not fit")
        if f.op in ("entry", "sized"):
            require(all(n.sort == INT and t not in n.free for n in f.args[1:]), "an index or a size moves")
            require(f.op == "entry" or all(map(same, sizes[0], f.args[1:])), "the sizes do not fit")

    def _is_a_multiple(self, M: Expr) -> bool:
        """Of a constant matrix, so that it commutes with its derivative."""
        moving = [arg for arg in M.args if self.time in arg.free]
        if M.op in ("mul", "div", "neg"):
            return all(arg.sort.is_real or self._is_a_multiple(arg) for arg in moving)
        return self.time not in M.free

    def _is_up_to_now(self, f: Bind) -> bool:
        """The time is the upper end of the integral, and nothing else in it moves."""
        low, high = f.args[0].args
        is_still = low.sort.is_real and self.time not in low.free | f.body.free.difference(f.variables)
        return is_still and high is self.time

    def _accumulates(self, f: Bind, smooth: bool) -> Expr:
        (low, t), x = f.args[0].args, self._new(f)
        steady = forall(x, interval(low, self.end), Motion(x, self.known, self.end).continuous(body_at(f, x)))
        return all_of(steady, membership(t, interval(low, self.end, "()") if smooth else interval(MINUS_OO, self.end)))


def with_brackets(where: Expr, brackets: str) -> Expr:
    return interval(where.args[0], where.args[1], brackets)


def _is_column(u: Expr) -> bool:
    return u.sort == VECTOR or (is_state(u.sort) and (u.sort.shape or (0, 0))[1] == 1)


def _product(op: str, u: Expr, v: Expr) -> Expr:
    return ZERO if ZERO in (u, v) else u * v if op == "mul" else call(op, u, v)


def _zero(f: Expr) -> Expr:
    if f.op == "column":
        return rebuild(f, [ZERO] * len(f.args))
    return ZERO if f.sort.is_number else call("mul", 0, f)
