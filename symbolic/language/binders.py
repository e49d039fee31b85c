"""Reading the calls that bind a variable: sums, means, extrema, quantifiers, limits, derivatives, roots."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbolic.language import calls, overloads
from symbolic.language.build import LINE, MINUS_OO, OO, all_of, call, exists, forall, interval, le, lt, provided
from symbolic.language.declared import length, surely_at_most
from symbolic.language.domains import declared, domain
from symbolic.language.finiteness import counted
from symbolic.language.names import Deferred, Definition, Scope
from symbolic.language.operations import BINDERS
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import FUNCTION, INT, REAL, SET, VECTOR
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import body_at, fresh, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var

if TYPE_CHECKING:
    from symbolic.language.checker import Checker

Pairs = Sequence[tuple[Node, Node]]


@dataclass(frozen=True, slots=True)
class Typed:
    """One call of a binder, as it stands in a formula."""

    checker: Checker
    op: str
    node: Node
    scope: Scope

    @property
    def body(self) -> Node:
        self.require(len(self.node.children) > 1)
        return self.node.children[1]

    @property
    def items(self) -> tuple[Node, ...]:
        return self.node.children[2:]

    def require(self, condition: object) -> None:
        if not condition:
            raise LanguageError(f"`{self.op}` is not typed this way", self.node.span, f"write `{FORMS[self.op][0]}`")

    def term(self, scope: Scope) -> Expr:
        return overloads.number(self.checker.term(self.body, scope))

    def pairs(self, most: int | None = None) -> Pairs:
        self.require(self.items and self.items[-1].kind == "in")
        pairs = declared(self.items)
        self.require(len(pairs) <= (most or len(pairs)))
        for i, (_, where) in enumerate(pairs):
            later = {name.label for name, _ in (pairs[:i] if self.op == "matrix" else ()) or pairs[i + 1 :]}
            if part := next(
                (part for part in where.walk() if part.is_name(*later) and self.scope.get(part.label)), None
            ):
                advice = "list a variable before the ranges that use it, or rename the bound one"
                raise LanguageError(
                    f"`{part.label}` could be the outer variable or the one bound here", part.span, advice
                )
        return pairs


def _ranging(typed: Typed) -> Expr:
    return _nested(typed, typed.op, typed.pairs(None if typed.op in ("forall", "exists", "sum", "product") else 1))


def _nested(typed: Typed, op: str, pairs: Pairs, scope: Scope | None = None) -> Expr:
    """One binder for each declaration, the first outermost."""
    checker, scope = typed.checker, scope or typed.scope
    if not pairs:
        return checker.statement(typed.body, scope) if op in ("forall", "exists") else typed.term(scope)
    name, (sort, where) = pairs[0][0], domain(checker, pairs[0][1], scope)
    typed.require(op not in ("sum", "product", "vector", "mean") or (sort == INT and where.op in INTERVALS))
    x, inner = checker.binding(name, sort, where, scope, lambda within: _nested(typed, op, pairs[1:], within))
    if op == "mean":
        return _mean(typed, Bind("sum", (x,), (where,), inner))
    return overloads.settled(counted(op, x, where, inner, checker.domains))


def _mean(typed: Typed, total: Bind) -> Expr:
    typed.require(all(end.sort == INT for end in total.args[0].args))
    count = length(total.args[0])
    quotient = overloads.binary("div", overloads.settled(total), count)
    return quotient if surely_at_most(ZERO, count, typed.checker.domains) else provided(quotient, le(ONE, count))


def _attained(typed: Typed) -> Expr:
    """`min` and `max` over a domain."""
    bound = _nested(typed, "inf" if typed.op == "min" else "sup", typed.pairs(1))
    assert isinstance(bound, Bind)
    (x,), (where,) = bound.variables, bound.args
    wider = where.args[0] if where.op == "such_that" else where
    if wider.op == "set" or (x.sort == INT and wider.op in INTERVALS and {OO, MINUS_OO}.isdisjoint(wider.args)):
        return bound
    x = fresh(x.name, bound.free, x.sort)
    y = fresh(x.name, (x, *bound.free), x.sort)
    sides = (body_at(bound, x), body_at(bound, y))
    return provided(bound, exists(x, where, forall(y, where, le(*sides[:: 1 if typed.op == "min" else -1]))))


def _minimisers(typed: Typed) -> Expr:
    checker, scope = typed.checker, typed.scope
    typed.require(len(typed.node.children) in (2, 3))
    if not typed.items or typed.items[0].kind != "in":
        f = overloads.as_sort(checker.term(typed.body, scope), FUNCTION)
        return calls.minimisers(checker, f, *(overloads.as_sort(checker.term(C, scope), SET) for C in typed.items))
    ((name, typed_domain),) = typed.pairs(1)
    sort, where = domain(checker, typed_domain, scope)
    typed.require(sort == VECTOR)
    z, inner = checker.binding(name, sort, where, scope, typed.term)
    return calls.argmins(checker, z, where, inner)


def _matrix(typed: Typed) -> Expr:
    checker, scope, pairs = typed.checker, typed.scope, typed.pairs(2)
    typed.require(len(pairs) == 2 and pairs[0][0].label != pairs[1][0].label)
    (row, rows), (column, columns) = pairs
    (row_sort, down), (column_sort, across) = domain(checker, rows, scope), domain(checker, columns, scope)
    typed.require(row_sort == column_sort == INT)

    def entries(outer: Scope) -> Expr:
        j, entry = checker.binding(column, INT, across, outer, typed.term)
        return Bind("sequence", (j,), (), entry)

    i, inner = checker.binding(row, INT, down, scope, entries)
    assert isinstance(inner, Bind)
    if i in inner.variables:  # a row variable that no entry mentions may have come out with the column variable's name
        i = fresh(f"{i.name}_", (*inner.variables, *inner.body.free), INT)
    return overloads.settled(Bind("matrix", (i, *inner.variables), (down, across), inner.body))


def _approach(typed: Typed) -> Bind:
    checker, scope, items = typed.checker, typed.scope, typed.items
    typed.require(items and items[0].kind == "->" and items[0].children[0].kind == "name")
    name = items[0].children[0]
    pairs = declared(items[1:]) or [(name, Node("name", "reals"))]
    typed.require(len(pairs) == 1 and pairs[0][0].label == name.label)
    sort, where = domain(checker, pairs[0][1], scope)
    point = checker.real(items[0].children[1], scope, infinite=True)
    x, inner = checker.binding(name, sort, where, scope, typed.term)
    terms = (node for node in subterms(inner, under_binders=True) if node.op == "at")
    if any(x in term.args[1].free and term.args[1].sort != INT for term in terms) and sort != INT:
        advice = f"write `{typed.op}(…, {name.label} -> oo, {name.label} in integers)`"
        raise LanguageError(f"`{name.label}` is an index, and here it runs through the reals", name.span, advice)
    return Bind("near" if typed.op == "near" else "limit", (x,), (where, point), inner)


def _outer_limit(typed: Typed) -> Expr:
    """`limsup` is the limit of the suprema over shrinking neighbourhoods, and `liminf` that of the infima."""
    limit, op = _approach(typed), typed.op.removeprefix("lim")
    (x,), (where, point) = limit.variables, limit.args
    x = fresh(x.name, limit.free, x.sort)
    t = fresh("t", (x, *limit.free), x.sort if point in (OO, MINUS_OO) else REAL)
    if point is OO and where.args[1] is OO:
        return Bind("limit", (t,), (where, OO), Bind(op, (x,), (interval(t, OO),), body_at(limit, x)))
    way: tuple[Expr, Expr]
    if point in (OO, MINUS_OO):
        near, way = le(t, x) if point is OO else le(x, t), (LINE, point)
    else:
        near, way = all_of(lt(0, call("abs", x - point)), lt(call("abs", x - point), t)), (interval(0, OO, "()"), ZERO)
    return Bind("limit", (t,), way, Bind(op, (x,), (Bind("such_that", (x,), (where,), near),), body_at(limit, x)))


def _derivative(typed: Typed) -> Expr:
    """The name varies wherever it is meant, also inside definitions; its present value is the point."""
    checker, scope = typed.checker, typed.scope
    typed.require(len(typed.items) == 1)
    (item,) = typed.items
    if item.kind == "=" and item.children[0].kind == "name":
        x, inner = checker.binding(item.children[0], REAL, LINE, scope, typed.term)
        return Bind("diff", (x,), (checker.real(item.children[1], scope),), inner)
    typed.require(item.kind == "name")
    point, (entity, *hidden) = checker.real(item, scope), (*scope.every(item.label), None)
    if entity is None or (isinstance(entity, Definition) and entity.parameters):
        raise LanguageError(f"`{item.label}` is not a variable", item.span, f"write `{FORMS['diff'][0]}`")

    def varied(x: Var) -> Expr:
        with checker.standing_in({entity: x}), checker.hiding(item, filter(None, hidden)):
            return typed.term(scope)

    x, inner = checker.bound(item.label, REAL, varied)
    still = (inner.free - {x}) & point.free
    if still and isinstance(entity, Definition | Deferred):
        held = min(y.name for y in still)
        advice = (
            f"write the expression in `{item.label}` itself, or name what varies, as in `diff(…, t = {item.label})`"
        )
        raise LanguageError(
            f"it is unclear whether each `{held}` here varies with `{item.label}`", typed.node.span, advice
        )
    checker.derivatives.append((derivative := Bind("diff", (x,), (point,), inner), typed.node))
    return derivative


def _root(typed: Typed) -> Expr:
    """The polynomial's variable is its one name that is not a definition."""
    checker, scope, body, form = typed.checker, typed.scope, typed.body, FORMS["root"][0]
    typed.require(len(typed.items) == 1)
    names = {part.label: part for part in body.walk() if part.kind == "name"}
    unknowns = [part for label, part in names.items() if not isinstance(scope.get(label), Definition)]
    if len(unknowns) != 1 and "x" in names:
        unknowns = [names["x"]]
    k = integer_value(checker.term(typed.items[0], scope))
    if k is None or k < 1:
        raise LanguageError("roots are numbered 1, 2, … from the smallest", typed.items[0].span, f"write `{form}`")
    if len(unknowns) == 1:
        name = unknowns[0]
        if checker.is_strict and scope.get(name.label):
            advice = "give the polynomial a letter of its own; for an n-th root write `a^(1/n)`"
            raise LanguageError(f"`{name.label}` could be the variable or the polynomial's unknown", name.span, advice)
        x, inner = checker.binding(name, REAL, LINE, scope, typed.term)
        if inner.free == {x} and all(map(_is_polynomial_step, subterms(inner))):
            return Bind("root", (x,), (Num(k),), inner)
    message = "`root` takes a polynomial in one variable, with rational coefficients"
    raise LanguageError(message, body.span, f"write `{form}`; for an n-th root write `a^(1/n)`")


def _is_polynomial_step(node: Expr) -> bool:
    if node.op == "pow":
        return node.args[1].sort == INT and (node.args[1].rational or 0) > 0
    if node.op == "div":
        return bool(node.args[1].rational)
    return node.op in ("number", "variable", "add", "sub", "mul", "neg")


_READERS = {"matrix": _matrix, "limit": _approach, "diff": _derivative, "root": _root}
FORMS: dict[str, tuple[str, Callable[[Typed], Expr]]] = {
    **{op: (row.form, _READERS.get(op, _ranging)) for op, row in BINDERS.items() if row.form},
    **{op: (f"{op}(expr, x in DOMAIN)", _attained) for op in ("min", "max")},
    **{op: (BINDERS["limit"].form.replace("limit", op), _outer_limit) for op in ("limsup", "liminf")},
    "mean": ("mean(expr, i in integers[a, b])", _ranging),
    "minimisers": ("minimisers(f)`, `minimisers(f, C)` or `minimisers(expr, z in C)", _minimisers),
    "near": (BINDERS["limit"].form, _approach),
}
"""Each call that binds a variable, with the way to type it and its reader. Only the kernel's statements hold `near`."""
