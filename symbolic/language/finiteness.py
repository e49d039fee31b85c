"""Statements about functions that may take the value oo, as statements about real numbers.

`value(h, x)` is always a real number, and `in_domain(h, x)` says that h(x) < oo. A link of `show`, and an instance
under a binder, count only where the values that they name are finite. An assumption is true only where its arithmetic
has a value. A value that is compared with `oo` itself is not taken as finite.
"""

from symbolic.language.build import OO, TRUE, all_of, call, conjuncts, implies, is_total, throughout
from symbolic.language.declared import Domains, classes_of
from symbolic.language.signatures import RELATIONS
from symbolic.language.sorts import BOOL, SortError
from symbolic.language.traversal import rebuild, subterms
from symbolic.language.tree import App, Bind, Expr, Var

SELECTING = ("sup", "inf", "argmax", "argmin", "argmins", "exists")
"""The binders that pass over an instance with an infinite value."""


def finite_values(expr: Expr, domains: Domains) -> Expr:
    """That each value which the expression names is finite, but for those that a binder in it sees to."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = TRUE if "value" not in node.ops or node.op in ("run", "such_that") else look(node)
        return done[node]

    def look(node: Expr) -> Expr:
        found = [visit(arg) for arg in node.args[: 1 if node.op == "provided" else None]]
        if node.op == "value" and not any(row.finite for row in classes_of(node.args[0], domains)):
            found.append(call("in_domain", *node.args))
        if isinstance(node, Bind) and node.op != "forall":
            inner = {**domains, **dict(zip(node.variables, node.args, strict=False))}
            for part in conjuncts(finite_values(node.body, inner)):
                if part.free.isdisjoint(node.variables):
                    found.append(part)
                elif node.op not in SELECTING:
                    found.append(throughout(node, part))
        return all_of(*found)

    return visit(expr)


def where_finite(statement: Expr, domains: Domains) -> Expr:
    """Each link, under the condition that its values are finite."""
    if "value" not in statement.ops:
        return statement
    if statement.op == "and":
        return App("and", tuple(where_finite(link, domains) for link in statement.args))
    said = conjuncts(statement.args[0]) if statement.op == "implies" else ()
    needed = [part for part in conjuncts(finite_values(statement, domains)) if part not in said]
    guard = all_of(*(part for part in needed if part not in subterms(statement)))
    if len(conjuncts(guard)) < len(needed):  # the link itself asks whether a value is finite
        statement = as_assumed(statement, domains)
    if statement.op not in RELATIONS and not is_total(guard):  # a part of the link that is not reached needs no value
        guard = call("not", call("surely", call("not", guard)))
    return implies(guard, statement)


def counted(op: str, x: Var, domain: Expr, body: Expr, domains: Domains) -> Bind:
    """The binder, over the instances that count."""
    inner = {**domains, x: domain}
    if op == "forall":
        return Bind(op, (x,), (domain,), where_finite(body, inner))
    own = all_of(*(part for part in conjuncts(finite_values(body, inner)) if x in part.free))
    if own is TRUE or op not in SELECTING:
        return Bind(op, (x,), (domain,), body)
    if op == "exists":
        return Bind(op, (x,), (domain,), all_of(own, body))
    return Bind(op, (x,), (Bind("such_that", (x,), (domain,), own),), body)


def as_assumed(statement: Expr, domains: Domains) -> Expr:
    """A comparison is false where a value in it is infinite, unless that value alone is the larger side."""
    if "value" not in statement.ops or statement.op == "forall":
        return statement
    if isinstance(statement, App) and all(arg.sort == BOOL for arg in statement.args):
        return rebuild(statement, [as_assumed(arg, domains) for arg in statement.args])
    larger = {"lt": 1, "le": 1, "gt": 0, "ge": 0}.get(statement.op)
    if larger is not None and statement.args[larger].op == "value":
        smaller = finite_values(statement.args[1 - larger], domains)
        return all_of(smaller, implies(finite_values(statement.args[larger], domains), statement))
    return all_of(finite_values(statement, domains), statement)


def with_bounded_values(assumption: Expr) -> Expr:
    """An upper bound that is assumed at each point is not met by `oo`, so it says that the value is finite there."""
    if isinstance(assumption, Bind) and assumption.op == "forall":
        return Bind("forall", assumption.variables, assumption.args, with_bounded_values(assumption.body))
    if assumption.op == "and":
        return App("and", tuple(map(with_bounded_values, assumption.args)))
    guard, link = assumption.args if assumption.op == "implies" else (TRUE, assumption)
    larger = {"lt": 1, "le": 1, "gt": 0, "ge": 0}.get(link.op)
    if larger is None:
        return assumption
    added, others = _added_values(link.args[1 - larger])
    elsewhere = set(subterms(link.args[larger], *others, *(t.args[1] for t in added), under_binders=True))
    bounded = [call("in_domain", *t.args) for t in added if t not in elsewhere]
    asserted = [part for part in conjuncts(guard) if part in bounded]
    rest = [part for part in conjuncts(guard) if part not in bounded]
    if not asserted or any(t in subterms(part, under_binders=True) for part in rest for t in added):
        return assumption
    return implies(all_of(*rest), all_of(*asserted, link))


def _added_values(side: Expr) -> tuple[list[Expr], list[Expr]]:
    """The values that a side adds as they stand, and its other parts."""
    if side.op not in ("add", "sub"):
        return ([side], []) if side.op == "value" else ([], [side])
    first = _added_values(side.args[0])
    second = _added_values(side.args[1]) if side.op == "add" else ([], [side.args[1]])
    return first[0] + second[0], first[1] + second[1]


def compared(op: str, a: Expr, b: Expr, domains: Domains) -> Expr | None:
    """The relation, if a side is a diameter, or a sum of values beside `oo`."""
    if op in ("gt", "ge"):
        op, a, b = "lt" if op == "gt" else "le", b, a
    if OO not in (a, b) and not any(map(is_diameter, (a, b))):
        return None
    left, right = _is_finite(a, domains), _is_finite(b, domains)
    if {left, right} <= {TRUE, None}:
        return None
    if left is None or right is None:
        finite = left or right or TRUE
        if op == "ne" or (op == "lt" and left):
            return finite
        infinite = call("not", finite)
        return infinite if op == "eq" or (op == "le" and right) else App("or" if left else "and", (finite, infinite))
    relation = call(op, *(side.args[0] if is_diameter(side) else side for side in (a, b)))
    if op == "lt":
        return all_of(left, implies(right, relation))
    if op == "le":
        return implies(right, all_of(left, relation))
    if TRUE not in (left, right):
        raise SortError("two diameters may both be infinite; compare them with `<=` both ways")
    return all_of(left, right, relation) if op == "eq" else implies(all_of(left, right), relation)


def is_diameter(term: Expr) -> bool:
    return term.op == "provided" and term.args[0].op == "diameter"


def _is_finite(side: Expr, domains: Domains) -> Expr | None:
    """None for `oo` itself."""
    if side is OO or is_diameter(side):
        return None if side is OO else side.args[1]
    condition = finite_values(side, domains)
    if condition is not TRUE and not _is_sum_of_values(side):
        raise SortError("a value that may be `oo` is in arithmetic here; compare the value itself, as in `h(x) < oo`")
    return condition


def _is_sum_of_values(term: Expr) -> bool:
    if term.op in ("add", "sum", "provided"):
        return all(
            map(_is_sum_of_values, term.args if term.op == "add" else [c for c in term.children if c.sort.is_real])
        )
    if term.op in ("mul", "div"):
        scaled, factor = term.args if "value" in term.args[0].ops else term.args[::-1]
        is_positive = (factor.rational or 0) > 0 or (term.op == "div" and scaled.op == "sum")
        return is_positive and _is_sum_of_values(scaled)
    return term.op == "value"
