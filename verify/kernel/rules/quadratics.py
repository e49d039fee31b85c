"""A statement about every quadratic of a class, in every dimension, from the same statement on the line.

Move the origin to a minimiser of f, and take an orthonormal basis of eigenvectors of its Hessian, so that
f(x) = Σ (λᵢ·xᵢ²/2 + c). Linear combinations and gradients then act on each coordinate by itself, while inner products
and values of f are sums over the coordinates. So an equation of vectors holds if it holds in each coordinate, and so
does an inequality that is linear and homogeneous in inner products and values. Nothing else may be reduced like this:
‖g‖·‖x‖ <= ⟨g, x⟩ holds on the line and fails in the plane, and so can any bound on a method whose step sizes depend on
its iterates. A quotient a/b is read as a·(1/b).
"""

from functools import cache
from typing import cast

from symbolic.language.build import ORIGIN, call, eq, le, lt
from symbolic.language.dependencies import well_founded
from symbolic.language.explicit import Coordinates, is_abstract
from symbolic.language.runs import recurrences
from symbolic.language.sorts import FUNCTION, REAL, VECTOR
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.classes import curvature, row_of
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring


@rule
def spectral(goal: Goal, membership: Expr, points: tuple[Var, ...], centre: Var | None, a: Var, c: Var) -> Subgoals:
    """Prove the conclusion on the line, for f(x) = a·x²/2 + c with any a in [m, L]. At m = L each class is quadratic.

    `points` are the variables and sequences that move with the origin, and `centre` is a minimiser among them to which
    it is moved. A hypothesis is kept if it holds in each coordinate.
    """
    match membership:
        case App("member", (Var() as f, _)) if f.sort == FUNCTION:
            goal.must_have(membership)
            goal.must_lack(a, c)
        case _:
            raise Rejected("this is not a membership of a class")
    row, (m, L) = row_of(membership), curvature(membership)
    if not row.convex or m is None or L is None:
        raise Rejected("the class is not one of smooth convex functions")
    reader = Separability(f, frozenset(points))
    require(a.sort == c.sort == REAL and reader.is_constant(m) and reader.is_constant(L), "the spectrum is not fixed")
    require(
        reader.is_coordinatewise(goal.conclusion) or reader.is_sum(goal.conclusion), "it is not a sum over coordinates"
    )
    require(centre is None or centre in points, "the centre does not move with the origin")
    on_the_line = Coordinates(1, {f: call("spline", 0, c, a)})
    at_centre = {on_the_line.variable(centre): ZERO} if centre else {}
    kept = [h for h in goal.hypotheses if reader.is_constant(h) or reader.is_coordinatewise(h)]
    statements = (goal.conclusion, *kept)
    conclusion, *hypotheses = (substitute(on_the_line(s), at_centre) for s in statements)
    conditions = [eq(call("grad", f, centre), ORIGIN)] if centre else []
    if not centre and not row.attained:
        conditions.append(lt(0, m))
    if not row.quadratic:
        conditions.append(eq(m, L))
    return *goal.needs(*conditions), Goal.of((*hypotheses, le(on_the_line(m), a), le(a, on_the_line(L))), conclusion)


class Separability:
    """Which terms split by coordinates, and do not depend on where the origin is."""

    def __init__(self, f: Var, points: frozenset[Var]) -> None:
        self.f, self.points = f, points
        self.drift, self.is_constant = cache(self._drift), cache(self._is_constant)

    def is_coordinatewise(self, statement: Expr) -> bool:
        if statement.op != "eq" or statement.args[0].sort != VECTOR:
            return False
        return self.moves(statement.args[0] - statement.args[1], ZERO)

    def is_sum(self, term: Expr) -> bool:
        match term:
            case App("le" | "eq" | "add" | "sub" | "neg", parts):
                return all(part.sort.is_real and self.is_sum(part) for part in parts)
            case App("mul", (a, b)):
                return any(self.is_constant(u) and self.is_sum(v) for u, v in ((a, b), (b, a)))
            case App("div", (a, b)):
                return self.is_constant(b) and self.is_sum(a)
            case App("dot", (u, v)):
                return self.moves(u, ZERO) and self.moves(v, ZERO)
            case App("pow", (App("norm", (u,)), n)):
                return rational_value(n) == 2 and self.moves(u, ZERO)
            case App("value", (f, x)):
                return f is self.f and self.moves(x, ONE)
            case Bind("sum", _, (domain,), body):
                return self._is_bounded(domain) and self.is_sum(body)
        return term is ZERO

    def moves(self, vector: Expr, amount: Expr) -> bool:
        drift = self.drift(vector)
        if drift is None:
            return False
        ring = Ring([drift - amount])
        return ring.quotient(drift - amount)[0].is_zero() and all(map(rational_value, ring.divisors))

    def _drift(self, u: Expr) -> Expr | None:
        """The multiple of w by which a vector, or each term of a sequence, moves as f and the points move by w."""
        if u.sort.kind != "vector":
            return None
        match u:
            case Var():
                return ONE if u in self.points else ZERO
            case App("origin"):
                return ZERO
            case App("add" | "sub" | "neg" as op, parts):
                drifts = [drift for part in parts if (drift := self.drift(part)) is not None]
                return call(op, *drifts) if len(drifts) == len(parts) else None
            case App("mul" | "div" as op, (a, b)):
                factor, v = (b, a) if a.sort == VECTOR else (a, b)
                if self.is_constant(factor) and (drift := self.drift(v)) is not None:
                    return ZERO if self.moves(v, ZERO) else drift * (factor if op == "mul" else 1 / factor)
            case App("grad", (f, x)) if f is self.f and self.moves(x, ONE):
                return ZERO
            case App("at", (sequence, index)) if self.is_constant(index):
                return self.drift(sequence)
            case App("component", (Bind() as run, i)) if self._is_linear(run):
                return self.drift(run.variables[int(i.rational or 0)])
            case Bind("sum", _, (domain,), body) if self._is_bounded(domain) and self.moves(body, ZERO):
                return ZERO
        return None

    def _is_linear(self, run: Bind) -> bool:
        for r in recurrences(run):
            parts = [r.rest, *r.starts.values(), *([r.step.body] if r.step else [])]
            own = self.drift(r.x)
            if not all(self.is_constant(part) if own is None else self.moves(part, own) for part in parts):
                return False
        return well_founded(run)

    def _is_bounded(self, domain: Expr) -> bool:
        return self.is_constant(domain) and all(end.sort.is_real for end in domain.args)

    def _is_constant(self, expr: Expr) -> bool:
        """Does it depend on no vector, and not on the dimension?"""
        if expr.op == "component":
            return not is_abstract(expr) and self._is_linear(cast(Bind, expr.args[0]))
        bound = expr.variables if isinstance(expr, Bind) else ()
        return not any(map(is_abstract, (expr, *bound))) and all(map(self.is_constant, expr.children))
