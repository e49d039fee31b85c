"""Checking domains, and the calls that bind a variable: sums, extrema, quantifiers, limits, derivatives, roots."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language import build, overloads
from symbolic.language.names import Definition, Scope, Value
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import COMPLEX, FUNCTION, INFINITY, INT, REAL, VECTOR, Sort, widest
from symbolic.language.syntax import LanguageError, Node, did_you_mean
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Num, Var

if TYPE_CHECKING:
    from symbolic.language.checker import Checker

FORMS = {
    **{op: f"{op}(expr, i in integers[a, b])" for op in ("sum", "product", "vector")},
    **{op: f"{op}(expr, x in DOMAIN)" for op in ("sup", "inf", "argmax", "argmin")},
    **{op: f"{op}(statement, x in DOMAIN)" for op in ("forall", "exists")},
    "matrix": "matrix(expr, i in integers[1, m], j in integers[1, n])",
    "limit": "limit(expr, x -> a)` or `limit(expr, x -> a, x in DOMAIN)",
    "diff": "diff(expr, x)` or `diff(expr, x = a)",
    "root": "root(x^3 - x - 1, k)",
}
"""Each binder, with the way to type it."""

FUNCTION_CLASSES = ("quadratic", "smooth_convex", "smooth_strongly_convex")
NAMED_DOMAINS = {
    "reals": (REAL, build.LINE),
    "integers": (INT, build.LINE),
    "complex": (COMPLEX, build.WHOLE),
    "vectors": (VECTOR, build.WHOLE),
}
_DOMAIN_ADVICE = "A domain looks like `[0, 1)`, `reals`, `integers[1, oo)`, `{2, 3}` or `smooth_convex(L)`."


def declared(items: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Each name of `x, y in A, z in B`, with its domain."""
    pairs: list[tuple[Node, Node]] = []
    waiting: list[Node] = []
    for item in items:
        name = item.children[0] if item.kind == "in" else item
        if name.kind != "name":
            advice = "write `x in (0, oo)`, not `x > 0`; other conditions go in `assume`"
            raise LanguageError("a declaration such as `x in DOMAIN` was expected", name.span, advice)
        waiting.append(name)
        if item.kind == "in":
            pairs += [(each, item.children[1]) for each in waiting]
            waiting = []
    if waiting:
        name = waiting[-1]
        raise LanguageError(f"`{name.label}` has no domain", name.span, f"write `{name.label} in reals`, for instance")
    return pairs


def domain(checker: Checker, node: Node, scope: Scope) -> tuple[Sort, Expr]:
    """The sort of a variable that ranges over the domain, and the domain."""
    if node.kind == "name" and node.label in NAMED_DOMAINS:
        return NAMED_DOMAINS[node.label]
    items = node.children[1:] if node.kind == "call" else node.children
    if (node.kind == "group" or node.head in ("integers", "reals")) and node.label in INTERVALS and len(items) == 2:
        low, high = (_real(checker, item, scope, infinite=True) for item in items)
        return INT if node.head == "integers" else REAL, build.interval(low, high, node.label)
    if node.kind == "group" and node.label == "{}" and items:
        values = [overloads.number(checker.term(item, scope)) for item in items]
        if not all(value.sort.is_number for value in values):
            raise LanguageError("a set holds numbers only", node.span, "write a claim for each case")
        return widest(*(value.sort for value in values)), App("set", tuple(values))
    if node.head in FUNCTION_CLASSES and node.label == "()":
        convex = node.head == "smooth_convex"
        if len(items) != (1 if convex else 2):
            form = f"{node.head}({'L' if convex else 'm, L'})"
            raise LanguageError("this class takes other parameters", node.span, f"write `{form}`")
        return FUNCTION, App(node.head, (*[ZERO] * convex, *(_real(checker, item, scope) for item in items)))
    word = node.head or (node.label if node.kind == "name" else "")
    near = did_you_mean(word, (*NAMED_DOMAINS, *FUNCTION_CLASSES)) if word not in NAMED_DOMAINS else ""
    raise LanguageError("this is not a domain", node.span, near + _DOMAIN_ADVICE)


def _real(checker: Checker, node: Node, scope: Scope, infinite: bool = False) -> Expr:
    value = checker.term(node, scope)
    if not value.sort.is_real and value.sort != INFINITY:
        raise LanguageError(f"a real number was expected, but this is {value.sort}", node.span, "take `abs` or `norm`")
    return value if infinite else overloads.number(value)


def membership(checker: Checker, node: Node, scope: Scope) -> Expr:
    """`a in DOMAIN` as a statement."""
    value, (sort, where) = _real(checker, node.children[0], scope), domain(checker, node.children[1], scope)
    if not sort.is_real or (where is build.LINE and sort == REAL):
        raise LanguageError("this is a declaration, not a statement", node.span, "move it to `for`")
    is_whole = build.eq(build.call("floor", value), value) if sort == INT and where.op != "set" else build.TRUE
    return build.all_of(is_whole, build.membership(value, where))


def bind(checker: Checker, op: str, node: Node, scope: Scope) -> Expr:
    misuse = LanguageError(f"`{op}` is not typed this way", node.span, f"write `{FORMS.get(op, FORMS['limit'])}`")
    if len(node.children) < 3:
        raise misuse
    _, body, *items = node.children
    if op in ("diff", "root"):
        if len(items) != 1:
            raise misuse
        if op == "diff" and items[0].kind == "=" and (name := items[0].children[0]).kind == "name":
            x, inner = checker.bound(name.label, REAL, lambda x: _body(checker, body, _with(scope, name, x)))
            return Bind(op, (x,), (_real(checker, items[0].children[1], scope),), inner)
        if op == "diff" and items[0].kind != "name":
            raise misuse
        return (_derivative if op == "diff" else _root)(checker, body, items[0], scope)
    if op in ("limit", "near"):
        if items[0].kind != "->" or (name := items[0].children[0]).kind != "name":
            raise misuse
        pairs = declared(items[1:]) or [(name, Node("name", "reals"))]
        if len(pairs) > 1 or pairs[0][0].label != name.label:
            raise misuse
        sort, where = domain(checker, pairs[0][1], scope)
        point = _real(checker, items[0].children[1], scope, infinite=True)
        x, inner = checker.bound(name.label, sort, lambda x: _body(checker, body, _with(scope, name, x)))
        return Bind(op, (x,), (where, point), inner)
    if items[-1].kind != "in":
        raise misuse
    pairs = declared(items)
    if op == "matrix" and len(pairs) == 2:
        return _matrix(checker, body, pairs, scope, misuse)
    if op == "matrix" or (len(pairs) > 1 and op not in ("forall", "exists", "sum", "product")):
        raise misuse
    return _nested(checker, op, body, pairs, scope, misuse)


def _with(scope: Scope, name: Node, value: Expr) -> Scope:
    return Scope({name.label: Value(value)}, scope)


def _body(checker: Checker, body: Node, scope: Scope) -> Expr:
    return overloads.number(checker.term(body, scope))


def _nested(
    checker: Checker, op: str, body: Node, pairs: Sequence[tuple[Node, Node]], scope: Scope, misuse: LanguageError
) -> Expr:
    """One binder for each declaration, the first outermost."""
    if not pairs:
        return checker.statement(body, scope) if op in ("forall", "exists") else _body(checker, body, scope)
    name = pairs[0][0]
    sort, where = domain(checker, pairs[0][1], scope)
    if op in ("sum", "product", "vector") and (sort != INT or where.op not in INTERVALS):
        raise misuse
    x, inner = checker.bound(
        name.label, sort, lambda x: _nested(checker, op, body, pairs[1:], _with(scope, name, x), misuse)
    )
    return overloads.settled(Bind(op, (x,), (where,), inner))


def _matrix(
    checker: Checker, body: Node, pairs: Sequence[tuple[Node, Node]], scope: Scope, misuse: LanguageError
) -> Expr:
    (row, rows), (column, columns) = pairs
    (row_sort, down), (column_sort, across) = domain(checker, rows, scope), domain(checker, columns, scope)
    if {row_sort, column_sort} != {INT} or row.label == column.label:
        raise misuse

    def entries(i: Var) -> Expr:
        outer = _with(scope, row, i)
        j, entry = checker.bound(column.label, INT, lambda j: _body(checker, body, _with(outer, column, j)))
        return Bind("sequence", (j,), (), entry)

    i, inner = checker.bound(row.label, INT, entries)
    assert isinstance(inner, Bind)
    # A row variable that no entry mentions may have come out with the column variable's name.
    i = Var(f"{i.name}_", INT) if i in inner.variables else i
    return overloads.settled(Bind("matrix", (i, *inner.variables), (down, across), inner.body))


def _derivative(checker: Checker, body: Node, name: Node, scope: Scope) -> Expr:
    """The name varies wherever it is meant, also inside definitions; its present value is the point."""
    point, entity = _real(checker, name, scope), scope.get(name.label)
    if entity is None or (isinstance(entity, Definition) and entity.parameters):
        raise LanguageError(f"`{name.label}` is not a variable", name.span, f"write `{FORMS['diff']}`")

    def varied(x: Var) -> Expr:
        with checker.standing_in({entity: x}):
            return _body(checker, body, scope)

    x, inner = checker.bound(name.label, REAL, varied)
    return Bind("diff", (x,), (point,), inner)


def _root(checker: Checker, body: Node, rank: Node, scope: Scope) -> Expr:
    """The polynomial's variable is its one name that is not a definition, whatever else that name may mean outside."""
    names = {part.label: part for part in body.walk() if part.kind == "name"}
    unknowns = [part for label, part in names.items() if not isinstance(scope.get(label), Definition)]
    if len(unknowns) != 1 and "x" in names:
        unknowns = [names["x"]]
    k = integer_value(checker.term(rank, scope))
    if k is None or k < 1:
        raise LanguageError("roots are numbered 1, 2, … from the smallest", rank.span, f"write `{FORMS['root']}`")
    if len(unknowns) == 1:
        x, inner = checker.bound(unknowns[0].label, REAL, lambda x: _body(checker, body, _with(scope, unknowns[0], x)))
        if inner.free == {x} and all(map(_is_polynomial_step, subterms(inner))):
            return Bind("root", (x,), (Num(k),), inner)
    message = "`root` takes a polynomial in one variable, with rational coefficients"
    raise LanguageError(message, body.span, f"write `{FORMS['root']}`; for an n-th root write `a^(1/n)`")


def _is_polynomial_step(node: Expr) -> bool:
    if node.op == "pow":
        return node.args[1].sort == INT and (node.args[1].rational or 0) > 0
    if node.op == "div":
        return bool(node.args[1].rational)
    return node.op in ("number", "variable", "add", "sub", "mul", "neg")
