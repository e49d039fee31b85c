"""Putting values in for sizes and for matrices of any size.

Trusted: facts about matrices, and witnesses that name a map of matrices, are checked through this module.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from symbolic.language import traversal
from symbolic.language.build import eq, le, with_size
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.operations.domains import part_sorts
from symbolic.language.operations.row import fixed_size
from symbolic.language.sizes import dimensions, is_sized
from symbolic.language.sorts import Sort
from symbolic.language.traversal import rebuild, substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.goal import require


def unwrapped(statements: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """With A for each `sized(A, n, m)` in which A has that size; and the conditions on sizes for that."""
    changes: dict[Expr, Expr] = {}
    sizes: dict[Expr, None] = {}
    free = frozenset[Var]().union(*(statement.free for statement in statements))
    for node in subterms(*statements, under_binders=True):
        is_whole = node.op == "sized" and is_sized(A := node.args[0]) and A.sort.within(node.sort)
        if is_whole and node.free <= free and (size := dimensions(A)).fit(dimensions(node)):
            changes[node] = traversal.replace(A, changes)
            sizes.update(dict.fromkeys(sorted(size.parts, key=hash)))
    changed = [traversal.replace(statement, changes) if changes else statement for statement in statements]
    return changed, [le(1, n) for n in sizes if n.op != "dim"]


def size_variables(proposition: Proposition) -> list[Var]:
    """The declared variables on which the size of a matrix depends."""
    formulas = (proposition.statement, *proposition.assumptions, *(d.domain for d in proposition.declarations))
    nodes = [node for node in subterms(*formulas, under_binders=True) if node.op in (*MATRIX_DOMAINS, "sized", "ones")]
    used = {x for node in nodes for size in node.args[node.op == "sized" :] for x in size.free}
    return [d.variable for d in proposition.declarations if d.variable in used]


def sort_in(domain: Expr, sort: Sort) -> Sort:
    """The sort, with each size that the domain gives as a numeral."""
    if domain.op in MATRIX_DOMAINS:
        return replace(sort, shape=(fixed_size(domain.args[0]), fixed_size(domain.args[-1])))
    if domain.op not in ("meet", "sequences", "family", "functions"):
        return sort
    parts = list(map(sort_in, [arg for arg in domain.args if arg.sort.kind == "domain"], part_sorts(sort, domain)))
    if domain.op == "functions":
        return replace(sort, signature=tuple(parts))
    return next((part for part in parts if part != sort), sort) if domain.op == "meet" else parts[0].sequences


def fix_sizes(proposition: Proposition, sizes: Mapping[Var, int]) -> Proposition:
    """The claim at these sizes. Each point of its domain is one of the claim's, at which the statement has that value.

    A size stays declared, and is assumed to have its value. Each variable keeps its name, in a narrower sort.
    """
    numerals = {x: Num(n) for x, n in sizes.items()}
    names = [d.variable.name for d in proposition.declarations]
    require(len(set(names)) == len(names), "two variables have one name")

    def narrower(x: Var, domain: Expr) -> Var:
        return Var(x.name, sort_in(domain, x.sort))

    @cache
    def narrowed(expr: Expr, outer: tuple[tuple[Var, Var], ...]) -> Expr:
        if isinstance(expr, Var):
            return dict(outer).get(expr, expr)
        args = tuple(narrowed(arg, outer) for arg in expr.args)
        if not isinstance(expr, Bind):
            return with_size(*args) if expr.op == "sized" else rebuild(expr, args) if isinstance(expr, App) else expr
        variables = (*map(narrower, expr.variables, args), *expr.variables[len(args) :])
        inner = tuple((dict(outer) | dict(zip(expr.variables, variables, strict=True))).items())
        meant = [dict(inner).get(x, x) for x in expr.body.free]
        require(len(set(meant)) == len(meant), "two variables have one name")
        return Bind(expr.op, variables, args, narrowed(expr.body, inner))

    declared = tuple(
        (d.variable, narrower(d.variable, substitute(d.domain, numerals))) for d in proposition.declarations
    )

    def fixed(expr: Expr) -> Expr:
        return narrowed(substitute(expr, numerals), declared)

    return replace(
        proposition,
        declarations=tuple(
            replace(d, variable=y, domain=fixed(d.domain))
            for d, (_, y) in zip(proposition.declarations, declared, strict=True)
        ),
        assumptions=(*(eq(x, n) for x, n in numerals.items()), *map(fixed, proposition.assumptions)),
        statement=fixed(proposition.statement),
    )
