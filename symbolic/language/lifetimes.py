"""The times at which a formula looks at the solutions of a run, and what it takes for them to exist that long.

A claim is made for every solution on every range [0, lifetime), where the times that it names lie in that range. Each
solution extends to one that cannot go on, so this is the claim for every solution, for as long as it exists.
"""

from collections.abc import Collection

from symbolic.language.build import OO, TRUE, all_of, call, conjuncts, implies, is_total, lt, throughout
from symbolic.language.declared import Domains, domains_of
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Var

LIFETIME = Var("lifetime()")
NOT_NEGATIVE, POSITIVE = 1, 2


class Endless(Exception):
    """A formula looks at a solution at times without end."""


def evident_sign(term: Expr, domains: Domains) -> int:
    """`POSITIVE` or `NOT_NEGATIVE`, if its form and the declared lower ends show that wherever it has a value; or 0."""
    if term.rational is not None:
        return (term.rational >= 0) + (term.rational > 0)
    if isinstance(term, Var):
        others = {x: domain for x, domain in domains.items() if x is not term}
        signs = [0]
        for domain in domains_of(term, domains):
            if domain.op == "set":
                signs.append(min(evident_sign(value, others) for value in domain.args))
            elif domain.op in INTERVALS and (sign := evident_sign(domain.args[0], others)):
                signs.append(POSITIVE if domain.op[0] == "(" else sign)
        return max(signs)
    if term.op in ("exp", "cosh", "e", "pi", "oo") and not term.sort.is_matrix:
        return POSITIVE * (term.sort.kind != "complex")
    if term.op not in ("add", "mul", "div", "pow", "sqrt", "abs", "norm", "min", "max") or not term.sort.is_real:
        return 0
    signs = [evident_sign(arg, domains) for arg in term.args]
    if term.op == "pow":
        is_even = term.args[1].sort == INT and (n := term.args[1].rational) is not None and n.p % 2 == 0
        return signs[0] or NOT_NEGATIVE * is_even
    if term.op in ("sqrt", "abs", "norm"):
        return signs[0] or NOT_NEGATIVE
    return max(signs) if term.op == "max" or (term.op == "add" and min(signs)) else min(signs)


def alive(expr: Expr, solutions: Collection[Var]) -> Expr:
    """That the solutions exist at each time that the expression names. Raises `Endless`."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if node not in done:
            done[node] = TRUE if node.free.isdisjoint(solutions) else look(node)
        return done[node]

    def look(node: Expr) -> Expr:
        found = [visit(arg) for arg in node.args]
        if node.op == "apply" and node.args[0] in solutions and node.args[1] is not ZERO:
            found.append(lt(node.args[1], LIFETIME))
        if isinstance(node, Bind):
            inner = conjuncts(visit(node.body))
            found += [part if part.free.isdisjoint(node.variables) else _all_along(node, part) for part in inner]
        return all_of(*found)

    return visit(expr)


def _all_along(binder: Bind, condition: Expr) -> Expr:
    """A condition on a time that depends on the binder's variable, wherever that variable goes."""
    x, time = binder.variables[0], condition.args[0] if condition.op == "lt" else None
    where = binder.args[0] if binder.args else TRUE
    end = binder.args[-1] if binder.op in ("limit", "diff") else where.args[1] if where.op in INTERVALS else None
    if where.op == "set":
        return throughout(binder, condition)
    if end is None or binder.op in ("run", "matrix") or (time and not _is_tame(time, x)):
        raise SortError("it is unclear how far this looks along the solution; use a time such as `t`, `2*t` or `t - s`")
    if end is OO or (time is not x and any(each.op in ("oo", "-oo") for each in (end, *where.args[:1]))):
        raise Endless
    if end.op == "-oo" or (time is x and end is ZERO):
        return TRUE
    if time is x:
        return lt(end, LIFETIME)
    return substitute(condition, {x: end}) if binder.op in ("limit", "diff") else throughout(binder, condition)


def _is_tame(time: Expr, x: Var) -> bool:
    """Is it bounded where x is?"""
    moving = (node for node in subterms(time) if x in node.free and node is not x)
    return all(
        node.op in ("add", "sub", "neg", "mul", "exp", "sqrt", "abs", "min", "max")
        or (node.op == "div" and x not in node.args[1].free)
        or (node.op == "pow" and (node.args[1].rational or 0) > 0)
        for node in moving
    )


def while_alive(link: Expr, solutions: Collection[Var], known: Collection[Expr] = ()) -> Expr:
    """The link where its times are reached. Each instance of a `forall` that it claims counts by itself."""
    match link:
        case _ if link.free.isdisjoint(solutions):
            return link
        case App("and", parts):
            return App("and", tuple(while_alive(part, solutions, known) for part in parts))
        case Bind("forall", (x,), args, body):
            inner = while_alive(body, solutions, [each for each in known if x not in each.free])
            named, link = args[0], Bind("forall", (x,), args, inner)
        case App("implies", (premise, conclusion)):
            named = premise
            known_there = (*known, *conjuncts(alive(premise, solutions)))
            link = call("implies", premise, while_alive(conclusion, solutions, known_there))
        case _:
            named = link
    guard = all_of(*(part for part in conjuncts(alive(named, solutions)) if part not in known))
    # A time that has no value must leave the link without one, and not excuse it.
    return implies(guard if is_total(guard) else call("not", call("surely", call("not", guard))), link)


def always_needed(link: Expr, solutions: Collection[Var]) -> set[Expr]:
    """Conditions on the lifetime without which the link says nothing."""
    match link:
        case App("and", parts):
            return set.intersection(*(always_needed(part, solutions) for part in parts))
        case Bind("forall"):
            return set()
        case App("implies", (premise, conclusion)):
            return always_needed(call("not", premise), solutions) | always_needed(conclusion, solutions)
    return set(filter(is_total, conjuncts(alive(link, solutions))))
