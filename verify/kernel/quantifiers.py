"""A claim's `for` as nested quantifiers, in which a constant may not win by leaving no point to the variables after it.

For `a in A, exists C in D, x in X` with the assumptions P(a) and Q(a, C, x), the statement S is claimed as

    for all a in A with P:  there is a C in D such that  some x in X has Q,  and each x in X with Q has S.

Trusted: this is what `proved` means.
"""

from collections.abc import Mapping, Sequence

from symbolic.language.build import TRUE, all_of, conjuncts, exists, forall, implies, membership
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import Declaration
from verify.kernel.goal import require
from verify.kernel.meaning import defined

_WITHOUT_DIMENSION = ("statement", "integer", "real", "complex", "infinity", "domain", "structure")


def quantified(
    declarations: Sequence[Declaration], conditions: Expr, conclusion: Expr, chosen: Mapping[str, Expr]
) -> Expr:
    """A constant that is `chosen` takes that value, which is to be shown to lie in its domain."""
    statement = _nested(declarations, conjuncts(conditions), conclusion, chosen)
    earlier: list[Declaration] = []
    for declaration in declarations:
        if declaration.quantifier != "forall":
            value = chosen.get((x := declaration.variable).name)
            if value is not None:
                require(value.sort.within(x.sort), f"the value chosen for {x.name} is of another sort")
                require(value.free <= {d.variable for d in earlier}, f"{x.name} may hold only the variables before it")
            # In a goal the dimension is fixed from the start, so only an explicit value is known not to depend on it.
            is_after = any(needs_dimension(d.variable, d.domain) for d in (*earlier, declaration))
            is_free = not needs_dimension(statement if value is None else value)
            require(is_after or is_free, f"{x.name} must be chosen, and without regard to the dimension")
        earlier.append(declaration)
    return statement


def needs_dimension(*exprs: Expr) -> bool:
    nodes = subterms(*exprs, under_binders=True)
    sorts = (sort for node in nodes for sort in (node.sort, *(x.sort for x in getattr(node, "variables", ()))))
    return any("dim" in expr.ops for expr in exprs) or any(sort.kind not in _WITHOUT_DIMENSION for sort in sorts)


def _nested(
    declarations: Sequence[Declaration], conditions: Sequence[Expr], conclusion: Expr, chosen: Mapping[str, Expr]
) -> Expr:
    first = next((i for i, d in enumerate(declarations) if d.quantifier != "forall"), None)
    if first is None:
        return _for_all(declarations, conditions, conclusion)
    x, domain, later = declarations[first].variable, declarations[first].domain, declarations[first + 1 :]
    inner = [condition for condition in conditions if condition.free & {x, *(d.variable for d in later)}]
    body = all_of(leaves_room(x, later, inner), _nested(later, inner, conclusion, chosen))
    if (value := chosen.get(x.name)) is None:
        body = exists(x, domain, body)
    else:
        body = all_of(defined(value), membership(value, domain), substitute(body, {x: value}))
    outer = [condition for condition in conditions if condition not in inner]
    return _for_all(declarations[:first], outer, all_of(defined(domain), body))


def _for_all(declarations: Sequence[Declaration], conditions: Sequence[Expr], conclusion: Expr) -> Expr:
    statement = implies(all_of(*conditions), conclusion)
    for declaration in reversed(declarations):
        statement = implies(defined(declaration.domain), forall(declaration.variable, declaration.domain, statement))
    return statement


def leaves_room(x: Var, later: Sequence[Declaration], conditions: Sequence[Expr]) -> Expr:
    """That the later variables which x constrains have values, whatever the values of the others."""
    names, tied, size = {d.variable for d in later}, {x}, 0
    while size < len(tied):
        size = len(tied)
        tied |= {d.variable for d in later if d.domain.free & tied}
        tied |= {y for condition in conditions if condition.free & tied for y in condition.free & names}
    room = all_of(*(condition for condition in conditions if condition.free & tied))
    for d in reversed(later):
        if d.variable in tied:
            room = all_of(defined(d.domain), exists(d.variable, d.domain, room))
    if room is TRUE:
        return TRUE
    return _for_all([d for d in later if d.variable not in tied], [c for c in conditions if not c.free & tied], room)
