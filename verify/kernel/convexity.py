"""Reading a real term as a function of one vector z: its gradient, and which of its parts are convex.

Each function refuses a term that it cannot read. What must be known of the functions in it is added to `conditions`.
"""

from collections.abc import Iterator, Mapping

from symbolic.language.build import ORIGIN, TRUE, all_of, call, conjuncts, forall
from symbolic.language.oracles import finite_at
from symbolic.language.sorts import INFINITY, VECTOR
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value


def is_in(subject: Expr, name: str) -> Expr:
    """Membership of a class that has no parameters."""
    return call("member", subject, call(name))


def multiples(term: Expr, z: Var, factor: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """The term as a sum of parts that hold z, each with a factor that does not; the rest is left out."""
    match term:
        case _ if z not in term.free:
            pass
        case App("add" | "sub" | "neg" as op, (*first, last)):
            yield from multiples(first[0], z, factor) if first else ()
            yield from multiples(last, z, factor if op == "add" else -factor)
        case App("mul", (a, b)) if any(z not in part.free and part.sort.is_real for part in (a, b)):
            yield from multiples(a, z, factor * b) if z in a.free else multiples(b, z, factor * a)
        case App("div", (a, b)) if z not in b.free:
            yield from multiples(a, z, factor / b)
        case _:
            yield factor, term


def slope(u: Expr, z: Var) -> Expr:
    """The number a, where the vector u is a·z + b."""
    parts = list(multiples(u, z))
    require(
        u.sort == VECTOR and all(part is z for _, part in parts), "a point does not depend affinely on the variable"
    )
    return sum((factor for factor, _ in parts), ZERO)


def vector_sum(parts: Iterator[tuple[Expr, Expr]] | list[tuple[Expr, Expr]]) -> Expr:
    scaled = [factor * u for factor, u in parts if factor is not ZERO and u is not ORIGIN]
    return sum(scaled[1:], scaled[0]) if scaled else ORIGIN


def gradient(term: Expr, z: Var, conditions: list[Expr]) -> Expr:
    """Under the conditions the term is differentiable in z everywhere."""
    require(term.sort.is_real, "only a real term has a gradient")
    return vector_sum([(factor, _gradient(part, z, conditions)) for factor, part in multiples(term, z)])


def _gradient(term: Expr, z: Var, conditions: list[Expr]) -> Expr:
    match term:
        case App("dot", (u, v)):
            return vector_sum([(slope(u, z), v), (slope(v, z), u)])
        case App("pow", (App("norm", (u,)), n)) if rational_value(n) == 2:
            return vector_sum([(2 * slope(u, z), u)])
        case App("pow", (a, n)) if rational_value(n) == 2:
            return vector_sum([(2 * a, gradient(a, z, conditions))])
        case App("mul", (a, b)):
            return vector_sum([(a, gradient(b, z, conditions)), (b, gradient(a, z, conditions))])
        case App("value", (f, u)) if z not in f.free:
            conditions.append(is_in(f, "differentiable"))
            return vector_sum([(slope(u, z), call("grad", f, u))])
        case Bind("sum", (i,), (indices,)) if z not in indices.free and all(e.sort != INFINITY for e in indices.args):
            j, inner = fresh(i.name, term.free, i.sort), list[Expr]()
            each = gradient(body_at(term, j), z, inner)
            conditions.append(forall(j, indices, all_of(*inner)))
            return Bind("sum", (j,), (indices,), each)
    raise Rejected("a part of the term has no known gradient")


def convex_domain(domain: Expr, z: Var, rough: Mapping[Expr, Expr], conditions: list[Expr]) -> list[Expr]:
    """Under the conditions the domain is convex. Returns its constraints on z, but for those that every z meets.

    A function that is not among the `rough` ones must be differentiable, and so is finite everywhere.
    """
    match domain:
        case App("whole") | App("within", (App("everywhere"),)):
            return []
        case App("within", (members,)):
            conditions.append(TRUE if members.op in ("span", "singleton") else is_in(members, "convex_sets"))
            return [call("contains", members, z)]
        case App("meet", parts):
            return [constraint for part in parts for constraint in convex_domain(part, z, rough, conditions)]
        case Bind("such_that", _, (wider,)):
            return [
                *convex_domain(wider, z, rough, conditions),
                *_finite_parts(body_at(domain, z), z, rough, conditions),
            ]
    raise Rejected("the domain is not known to be convex")


def _finite_parts(statement: Expr, z: Var, rough: Mapping[Expr, Expr], conditions: list[Expr]) -> Iterator[Expr]:
    for part in conjuncts(statement):
        if z not in part.free:  # it holds at the minimiser, and so at every z
            continue
        require(part.op == "in_domain" and z not in part.args[0].free, "the domain is not known to be convex")
        f, u = part.args
        slope(u, z)
        if f in rough:
            yield finite_at(f, u)
        else:
            conditions.append(is_in(f, "differentiable"))
