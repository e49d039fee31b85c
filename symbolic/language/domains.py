"""Reading domains: in `for`, in a binder, and after `in` as a statement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from symbolic.language import any_size, build, overloads
from symbolic.language.build import MINUS_OO, OO, WHOLE, all_of, call, eq, lt
from symbolic.language.classes import CLASSES, UNATTAINED
from symbolic.language.declared import classes_of, parts_of
from symbolic.language.finiteness import compared, is_diameter
from symbolic.language.operations.blocks import SQUARE_DOMAINS
from symbolic.language.operations.chance import OUTCOME
from symbolic.language.signatures import INTERVALS, MAY_BE_INFINITE
from symbolic.language.sorts import (
    COMPLEX,
    FUNCTION,
    INFINITY,
    INT,
    REAL,
    SET,
    VECTOR,
    Sort,
    SortError,
    map_sort,
    widest,
)
from symbolic.language.syntax import LanguageError, Node, did_you_mean
from symbolic.language.traversal import replace
from symbolic.language.tree import ZERO, App, Expr, Var

if TYPE_CHECKING:
    from symbolic.language.checker import Checker
    from symbolic.language.names import Scope

Ranged = tuple[Sort, Expr]
"""The sort of a variable that ranges over a domain, and the domain."""

NAMED_DOMAINS: dict[str, Ranged] = {
    "reals": (REAL, build.LINE),
    "integers": (INT, build.LINE),
    "complex": (COMPLEX, WHOLE),
    "vectors": (VECTOR, WHOLE),
}
_SIZES = {"matrices": "nm", "vectors": "n", **dict.fromkeys(SQUARE_DOMAINS, "n")}
_ADVICE = "A domain looks like `[0, 1)`, `reals`, `integers[1, oo)`, `{2, 3}`, `vectors` or `sequences(reals)`."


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


def domain(checker: Checker, node: Node, scope: Scope) -> Ranged:
    node = node.bare
    word = node.head or (node.label if node.kind == "name" else "")
    items = node.children[1:] if node.kind == "call" else node.children
    if node.kind == "name" and word in NAMED_DOMAINS:
        return NAMED_DOMAINS[word]
    if (node.kind == "group" or word in ("integers", "reals")) and node.label in INTERVALS and len(items) == 2:
        low, high = (checker.real(item, scope, infinite=True) for item in items)
        return INT if word == "integers" else REAL, build.interval(low, high, node.label)
    if node.kind == "group" and node.label == "{}" and items:
        values = [overloads.number(checker.term(item, scope)) for item in items]
        if not all(value.sort.is_number for value in values):
            raise LanguageError("a set holds numbers only", node.span, "write a claim for each case")
        return widest(*(value.sort for value in values)), App("set", tuple(values))
    if word in _SIZES and node.kind == "call" and node.label == "()" and not scope.get(word):
        return _matrices(checker, node, scope, word, items)
    if node.kind == "meet":
        return _meet(checker, node, scope)
    is_plain = node.kind == "name" or node.label == "()"
    if (
        is_plain
        and word in CLASSES
        and not word.startswith(UNATTAINED)
        and (CLASSES[word].attained or not scope.get(word))
    ):
        return _class(checker, node, scope, word, items)
    if is_plain and word in COMPOUND_DOMAINS and not scope.get(word):
        checker.is_extended = True
        if ranged := COMPOUND_DOMAINS[word][1](checker, scope, items):
            return ranged
        raise LanguageError(f"`{word}` is not typed this way", node.span, f"write `{COMPOUND_DOMAINS[word][0]}`")
    if node.kind in ("sum", "product", "neg") or (word and (scope.get(word) or checker.is_function(word))):
        return _set_of_vectors(checker, node, scope)
    raise LanguageError("this is not a domain", node.span, _advice(word))


def _advice(word: str) -> str:
    """A near name is no safe guess for a class: another class is other mathematics."""
    forms = sorted({row.form for row in CLASSES.values()})
    if did_you_mean(word, CLASSES):
        return f"The classes are: {', '.join(forms)}."
    return (
        did_you_mean(word, (*NAMED_DOMAINS, *COMPOUND_DOMAINS, *_SIZES)) if word not in NAMED_DOMAINS else ""
    ) + _ADVICE


def _class(checker: Checker, node: Node, scope: Scope, word: str, items: Sequence[Node]) -> Ranged:
    row = CLASSES[word]
    if len(items) != len(row.parameters) - row.implied:
        raise LanguageError("this class takes other parameters", node.span, f"write `{row.form}`")
    checker.is_extended |= not row.attained
    name = UNATTAINED + word if row.attained and not checker.promises_minimisers else word
    where = App(name, (*[ZERO] * row.implied, *(checker.real(item, scope) for item in items)))
    checker.classes.append((where, node))
    return row.sort, where


def _matrices(checker: Checker, node: Node, scope: Scope, word: str, items: Sequence[Node]) -> Ranged:
    checker.is_extended = True
    if len(items) != len(_SIZES[word]):
        raise LanguageError(f"`{word}` is not typed this way", node.span, f"write `{word}({', '.join(_SIZES[word])})`")
    try:
        return any_size.matrix_domain(word, [checker.real(item, scope) for item in items])
    except SortError as error:
        message, _, advice = str(error).partition("; ")
        raise LanguageError(message, node.span, advice) from None


def require_size(value: Expr, where: Expr) -> Expr:
    """`value`, as a member of a domain that may give it a size."""
    if (size := any_size.size_in(parts_of(where))) is None:
        return value
    value = call("zeros", *size) if value is overloads.as_matrix(ZERO) else value
    if not any_size.has_size(value, size):
        wanted = any_size.sort_of_size(*size)
        raise overloads.Mismatch(f"{wanted} is needed here, not {any_size.described(value)}", [(value, wanted)])
    return value


def _meet(checker: Checker, node: Node, scope: Scope) -> Ranged:
    checker.is_extended = True
    parts = [domain(checker, child, scope) for child in node.children]
    sort = next((a for a, _ in parts if all(a.within(b) for b, _ in parts)), None)
    if sort is None or any(other != sort and not (other.is_real and where.op in INTERVALS) for other, where in parts):
        kinds = " and ".join(dict.fromkeys(str(other) for other, _ in parts))
        raise LanguageError(f"these domains hold different things: {kinds}", node.span, "keep one of them")
    first, *others = [where for _, where in parts if where not in (WHOLE, build.LINE)] or [parts[0][1]]
    for other in others:
        first = call("meet", first, other)
    return sort, first


def _set_of_vectors(checker: Checker, node: Node, scope: Scope) -> Ranged:
    members = checker.term(node, scope)
    is_value = members.sort == VECTOR and "apply" in members.ops  # of an operator, which is a set of one
    if members.sort != SET and not is_value:
        raise LanguageError(f"this is not a domain, but {members.sort}", node.span, _ADVICE)
    if node.head == "minimisers" and len(node.children) == 2:
        return VECTOR, minimisers_of(checker, checker.term(node.children[1], scope), members)
    return VECTOR, call("within", overloads.as_set(members))


def minimisers_of(checker: Checker, f: Expr, members: Expr) -> Expr:
    """The domain of the `members`, which minimise f: where its gradient vanishes, if that says the same."""
    rows = classes_of(f, checker.domains) if isinstance(f, Var) and f.sort == FUNCTION else []
    is_smooth_convex = any(row.single for row in rows) and any(row.convex for row in rows)
    return call("minimisers", f) if is_smooth_convex else call("within", members)


def _sequences(checker: Checker, scope: Scope, items: Sequence[Node]) -> Ranged | None:
    if len(items) != 1:
        return None
    sort, each = domain(checker, items[0], scope)
    return sort.sequences, WHOLE if each in (WHOLE, build.LINE) else call("sequences", each)


def _family(checker: Checker, scope: Scope, items: Sequence[Node]) -> Ranged | None:
    if len(items) != 2:
        return None
    if (size := checker.real(items[0], scope)).sort != INT:
        raise LanguageError("a size is an integer", items[0].span, "declare it, as in `n in integers[1, oo)`")
    sort, each = domain(checker, items[1], scope)
    return sort.sequences, call("family", size, each)


def _functions(checker: Checker, scope: Scope, items: Sequence[Node]) -> Ranged | None:
    if not items or items[-1].kind != "->":
        return None
    sorts, parts = zip(*(domain(checker, item, scope) for item in (*items[:-1], *items[-1].children)), strict=True)
    return map_sort(*sorts), App("functions", parts)


def _random(checker: Checker, scope: Scope, items: Sequence[Node]) -> Ranged | None:
    if len(items) != 1:
        return None
    sort, values = domain(checker, items[0], scope)
    return None if OUTCOME in sort.signature else (map_sort(OUTCOME, sort), call("functions", WHOLE, values))


COMPOUND_DOMAINS: dict[str, tuple[str, Callable[[Checker, Scope, Sequence[Node]], Ranged | None]]] = {
    "sequences": ("sequences(DOMAIN)", _sequences),
    "family": ("family(n, DOMAIN)", _family),
    "functions": ("functions(DOMAIN, … -> DOMAIN)", _functions),
    "random": ("random(DOMAIN)", _random),
    "convex_sets": ("convex_sets", lambda _checker, _scope, items: None if items else (SET, call("convex_sets"))),
}
"""How each is typed, and its reader, which gives None for other arguments than it takes."""


def inside_of(value: Expr, where: Expr) -> Expr:
    """That a value of the right size lies in the domain."""
    size, inside = any_size.size_in(parts_of(where)), build.membership(value, where)
    return replace(inside, {call("sized", value, *size): value}) if size else inside


def membership(checker: Checker, node: Node, scope: Scope) -> Expr:
    """`a in DOMAIN` as a statement."""
    element, typed = node.children
    sort, where = domain(checker, typed, scope)
    if not sort.is_real:
        checker.is_extended = True
        value = require_size(overloads.as_sort(checker.term(element, scope), sort), where)
        inside = inside_of(value, where)
        if inside is build.TRUE:
            raise LanguageError("this is a declaration, not a statement", node.span, "move it to `for`")
        return inside
    value = checker.real(element, scope, infinite=True)
    may_be_infinite = value.op in (*MAY_BE_INFINITE, "expectation") or value.sort == INFINITY
    if where is build.LINE and sort == REAL and isinstance(value, Var):
        raise LanguageError("this is a declaration, not a statement", node.span, "move it to `for`")
    if sort == INT and where.op != "set":
        finite = overloads.number(value)
        return all_of(eq(call("floor", finite), finite), build.membership(finite, where))
    if where.op not in INTERVALS:
        return build.membership(overloads.number(value) if where.op == "meet" else value, where)
    brackets = typed.bare.label if typed.bare.label in INTERVALS else "()"
    if (where.args[1] is OO or is_diameter(value)) and (bounded := compared("lt", value, OO, checker.domains)):
        number = value.args[0] if is_diameter(value) else value
        inside = build.membership(number, where)
        takes_infinity = where.args[1] is OO and brackets[1] == "]"
        return call("or", call("not", bounded), inside) if takes_infinity else all_of(bounded, inside)
    ends = zip(where.args, brackets, (MINUS_OO, OO), (lt(MINUS_OO, value), lt(value, OO)), strict=True)
    beyond = [short for end, bracket, infinity, short in ends if end is infinity and bracket in "()"]
    inside = build.membership(value, where)
    if inside is build.TRUE and not beyond:
        return build.le(value, OO)
    return all_of(inside, *(beyond if may_be_infinite or inside is build.TRUE else ()))
