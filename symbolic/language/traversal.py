"""Walking and rewriting trees. Each function visits a shared subterm once, and none captures a variable."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count

from symbolic.language.signatures import ABOUT_BINDERS
from symbolic.language.sorts import REAL, Sort, SortError
from symbolic.language.tree import App, Bind, Expr, Operand, Var, term


def rebuild(expr: Expr, children: Sequence[Expr]) -> Expr:
    """The same operation on new children."""
    if isinstance(expr, Bind):
        return Bind(expr.op, expr.variables, tuple(children[:-1]), children[-1])
    return App(expr.op, tuple(children)) if children else expr


def subterms(*exprs: Expr, under_binders: bool = False) -> Iterator[Expr]:
    """Each distinct subterm, children before parents."""
    if len(exprs) == 1:
        return iter(_subterms(exprs[0], under_binders))
    return iter({id(node): node for expr in exprs for node in _subterms(expr, under_binders)}.values())


@lru_cache(maxsize=1 << 12)
def _subterms(root: Expr, under_binders: bool) -> tuple[Expr, ...]:
    found, seen, stack = [], set(), [(root, False)]
    while stack:
        expr, finished = stack.pop()
        if finished:
            found.append(expr)
        elif id(expr) not in seen:
            seen.add(id(expr))
            stack.append((expr, True))
            stack += [(child, False) for child in reversed(expr.children if under_binders else expr.args)]
    return tuple(found)


def transform(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    """Apply `change` to each subterm, children first. The bodies of binders are left alone."""
    done: dict[Expr, Expr] = {}
    for node in subterms(expr):
        done[node] = change(rebuild(node, [*(done[arg] for arg in node.args), *node.children[len(node.args) :]]))
    return done[expr]


def fresh(name: str, avoid: Iterable[Var], sort: Sort = REAL) -> Var:
    """A variable called `name`, or `name` with a number, whose name none of `avoid` has."""
    taken = {x.name for x in avoid}
    numbered = (f"{name.rstrip('0123456789')}{i}" for i in count(1))
    return Var(name if name not in taken else next(other for other in numbered if other not in taken), sort)


def substitute(expr: Expr, values: Mapping[Var, Operand]) -> Expr:
    """Put values in for free variables. A value must lie within its variable's sort."""
    changes: dict[Expr, Expr] = {x: term(value) for x, value in values.items()}
    for x, value in changes.items():
        if not value.sort.within(x.sort):
            raise SortError(f"{x!r} is {x.sort}, and cannot stand for {value.sort}")
    return replace(expr, changes)


def replace(expr: Expr, changes: Mapping[Expr, Expr]) -> Expr:
    """Replace the outermost occurrences of the keys, all at once.

    `finite(B)` is about the binder B and not about its value, so B itself is never replaced there.
    """
    done = dict(changes)
    needed = [old.free for old in changes]

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = descend(node) if node.children and any(free <= node.free for free in needed) else node
        return done[node]

    def descend(node: Expr) -> Expr:
        if node.op in ABOUT_BINDERS:
            return App(node.op, (descend(node.args[0]),))
        args = tuple([visit(arg) for arg in node.args])
        if not isinstance(node, Bind):
            return App(node.op, args)
        inner = {old: new for old, new in changes.items() if old.free <= node.body.free.difference(node.variables)}
        arriving = frozenset().union(*(new.free for new in inner.values()))
        variables: list[Var] = []
        for x in node.variables:
            if any(y.name == x.name for y in arriving):
                inner[x] = renamed = fresh(x.name, (*arriving, *node.body.free, *node.variables, *variables), x.sort)
                variables.append(renamed)
            else:
                variables.append(x)
        return Bind(node.op, tuple(variables), args, replace(node.body, inner) if inner else node.body)

    return visit(expr)


def body_at(binder: Bind, *values: Operand) -> Expr:
    """The body of a binder with these values for its variables."""
    return substitute(binder.body, dict(zip(binder.variables, values, strict=True)))


@lru_cache(maxsize=1 << 16)
def canonical(expr: Expr) -> Expr:
    """One tree for all that differ only in the names of bound variables."""
    if not isinstance(expr, Bind):
        return rebuild(expr, [canonical(child) for child in expr.children])
    variables: list[Var] = []
    for x in expr.variables:
        variables.append(fresh("_", (*expr.free, *variables), x.sort))
    return Bind(expr.op, tuple(variables), tuple(map(canonical, expr.args)), canonical(body_at(expr, *variables)))
