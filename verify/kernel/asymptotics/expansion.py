"""The expansion of a real term as its variable tends to infinity.

A subterm that is squeezed between two others is low + θ·(high - low), for some θ in [0, 1] that varies with x. This θ
is one more atom of the coefficients. Signs are assumed for all its values, so each coefficient is continuous on a
compact cube, and whatever is said of large x holds uniformly.
"""

from collections.abc import Callable, Mapping

from flint import arb, fmpq

from symbolic.language.build import PI, all_of, call, le
from symbolic.language.traversal import fresh
from symbolic.language.tree import App, Expr, Var
from verify.kernel.asymptotics.constants import Constants
from verify.kernel.asymptotics.scale import Scale
from verify.kernel.asymptotics.series import Algebra, Series
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import operands

MAX_ORDER = 24
PRECISION = 256
"""Bits; an expansion is made within `ctx.workprec(PRECISION)`."""
# Wherever a right side can be expanded, its roots and logarithms are of positive terms, and so the identity holds.
_IN_OTHER_TERMS: dict[str, Callable[[Expr], Expr]] = {
    "tan": lambda u: call("sin", u) / call("cos", u),
    "sinh": lambda u: (call("exp", u) - call("exp", -u)) / 2,
    "cosh": lambda u: (call("exp", u) + call("exp", -u)) / 2,
    "tanh": lambda u: 1 - 2 / (call("exp", 2 * u) + 1),
    "atanh": lambda u: call("log", (1 + u) / (1 - u)) / 2,
    "asinh": lambda u: call("log", u + call("sqrt", u**2 + 1)),
    "acosh": lambda u: call("log", u + call("sqrt", u**2 - 1)),
    "asin": lambda u: 2 * call("atan", u / (1 + call("sqrt", 1 - u**2))),
    "acos": lambda u: PI / 2 - call("asin", u),
}


class NoExpansion(Rejected):
    def __init__(self, term: Expr) -> None:
        super().__init__("a term has no expansion, and no bounds are given for it")
        self.term = term


class Expansion:
    def __init__(
        self,
        x: Var,
        start: fmpq | None,
        order: int,
        bounds: Mapping[Expr, tuple[Expr, Expr]],
        believes: Callable[[Expr], bool],
        taken: frozenset[Var],
    ) -> None:
        """`taken` holds the variables of the goal and of the terms to be expanded."""
        require(1 <= order <= MAX_ORDER, f"an expansion has 1 to {MAX_ORDER} terms")
        self.constants = Constants(believes)
        self.scale = Scale(self.constants, start)
        self.algebra = Algebra(self.scale, order)
        self.x, self.bounds = x, bounds
        self.thetas: list[Var] = []
        self._taken = taken.union((x,), *(end.free for ends in bounds.values() for end in ends))
        self._varying = {x, *bounds}
        self._known: dict[Expr, Series] = {}

    @property
    def cube(self) -> Expr:
        return all_of(*(all_of(le(0, theta), le(theta, 1)) for theta in self.thetas))

    def of(self, term: Expr) -> Series:
        if term not in self._known:
            require(term.sort.is_real, "only a real term has an expansion")
            self._known[term] = self._squeezed(term) if term in self.bounds else self._expand(term)
        return self._known[term]

    def _squeezed(self, term: Expr) -> Series:
        low, high = self.bounds[term]
        if low is high:
            return self.of(low)
        self.thetas.append(fresh("theta", (*self._taken, *self.thetas)))
        theta = self.algebra.constant(self.constants.atom(self.thetas[-1], arb(0).union(arb(1))))
        return self.of(low) + theta * self.of(high - low)

    def _expand(self, term: Expr) -> Series:
        algebra, of = self.algebra, self.of
        if (number := rational_value(term)) is not None:
            return algebra.number(number)
        if term is self.x:
            return algebra.series([(self.scale.x, self.constants.one)])
        simplifies = term.op in ("sqrt", "log") and (rational_value(term.args[0]) or 0) > 0
        if term.free.isdisjoint(self._varying) and operands(term) is None and not simplifies:
            return algebra.constant(self.constants.atom(term))
        match term:
            case App("neg", (u,)):
                return -of(u)
            case App("add" | "sub" as op, (u, v)):
                return of(u) + of(v) if op == "add" else of(u) - of(v)
            case App("mul" | "div" as op, (u, v)):
                return of(u) * (of(v) if op == "mul" else of(v).inverse())
            case App("pow", (u, v)) if operands(term):
                return of(u) ** int((rational_value(v) or fmpq()).p)
            case App("pow", (u, v)) if of(u).sign() > 0:
                return of(u).power(of(v))
            case App("sqrt", (u,)) if of(u).sign() > 0:
                return of(u).sqrt()
            case App("exp" | "log" as op, (u,)):
                return of(u).exp() if op == "exp" else of(u).log()
            case App("abs" | "sign" as op, (u,)):
                sign = algebra.number(fmpq(of(u).sign()))
                return sign * of(u) if op == "abs" else sign
            case App("max" | "min" as op, (best, *others)):
                for u in others:
                    best = u if of(u - best).sign() == (1 if op == "max" else -1) else best
                return of(best)
            case App("sin" | "cos" as op, (u,)) if not self._is_large(u):
                _, c, delta = of(u).parts()
                sin, cos = (algebra.constant(self.constants.circular(name, c)) for name in ("sin", "cos"))
                first, second = (sin, cos) if op == "sin" else (cos, -sin)
                return first * delta.taylor("cos") + second * delta.taylor("sin")
            case App("atan", (u,)) if self._is_large(u):
                return of(of(u).sign() * PI / 2) - of(u).inverse().taylor("atan")
            case App("atan", (u,)):
                # atan u = atan c + atan((u - c)/(1 + u·c)), where the denominator is positive: it keeps its sign.
                _, c, delta = of(u).parts()
                centre = algebra.constant(c)
                turn = delta * (algebra.number(fmpq(1)) + (centre + delta) * centre).inverse()
                return algebra.constant(self.constants.circular("atan", c)) + turn.taylor("atan")
            case App(op, (u,)) if op in _IN_OTHER_TERMS:
                return of(_IN_OTHER_TERMS[op](u))
        raise NoExpansion(term)

    def _is_large(self, u: Expr) -> bool:
        return bool(self.scale.significant(tuple(t for t in self.of(u).terms if self.scale.growth(t[0]) > 0)))
