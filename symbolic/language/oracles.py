"""The value, gradient, domain and image of a sum or multiple of functions or operators, from those of its parts.

So in a claim each of these operations is applied only to a single function or operator, such as `f` or `f[i]`.
"""

from collections.abc import Callable, Iterator

from symbolic.language.build import all_of, call, forall
from symbolic.language.traversal import body_at, fresh, transform
from symbolic.language.tree import App, Bind, Expr

ORACLES = ("value", "grad", "apply", "image")


def oracle(op: str, f: Expr, x: Expr) -> Expr:
    """One of `ORACLES`. An image under a sum of symbolic length stays as it is."""
    match f:
        case App("add" | "sub" | "neg"):
            return App(f.op, tuple(oracle(op, part, x) for part in f.args))
        case App("mul" | "div"):
            return App(f.op, tuple(part if part.sort.is_number else oracle(op, part, x) for part in f.args))
        case App("provided", (inner, condition)):
            return call("provided", oracle(op, inner, x), condition)
        case Bind("sum", (i,), domain) if op != "image":
            j = fresh(i.name, (*f.free, *x.free), i.sort)
            return Bind("sum", (j,), domain, oracle(op, body_at(f, j), x))
    return call(op, f, x)


def of_each_part(f: Expr, statement: Callable[[Expr], Expr], *others: Expr) -> Expr:
    """That a statement, which may mention the `others`, is true of each single function or operator in f."""
    match f:
        case App("add" | "sub" | "neg" | "mul" | "div" | "provided"):
            return all_of(*(of_each_part(part, statement, *others) for part in f.args if part.sort == f.sort))
        case Bind("sum", (i,), (domain,)):
            j = fresh(i.name, f.free.union(*(other.free for other in others)), i.sort)
            return forall(j, domain, of_each_part(body_at(f, j), statement, *others))
    return statement(f)


def parts(f: Expr) -> Iterator[Expr]:
    """The single functions or operators in f. One under a sum mentions the sum's variable."""
    if f.op in ("add", "sub", "neg", "mul", "div", "provided", "sum"):
        for child in f.children:
            if child.sort == f.sort:
                yield from parts(child)
    else:
        yield f


def finite_at(f: Expr, x: Expr) -> Expr:
    """That f(x) < oo."""
    return of_each_part(f, lambda part: call("in_domain", part, x), x)


def distributed(expr: Expr) -> Expr:
    """With each oracle outside binders applied to single functions and operators only."""

    def change(node: Expr) -> Expr:
        if node.op in ORACLES and node.args[0].sort.kind != "map":
            return oracle(node.op, *node.args)
        return finite_at(*node.args) if node.op == "in_domain" else node

    return transform(expr, change)
