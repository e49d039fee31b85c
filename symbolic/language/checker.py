"""Name and type checks: from the surface tree to the expression tree, with definitions expanded.

A call of a definition is expanded once for each list of arguments, so nested definitions give a graph and not a tree.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from flint import fmpq, fmpz

from symbolic.language import binders, limits, overloads
from symbolic.language.build import FALSE, OO, ORIGIN, PI, TRUE, E, I, call, conjuncts, disjuncts
from symbolic.language.names import Deferred, Definition, Entity, Scope, Value
from symbolic.language.operations import ARITIES
from symbolic.language.overloads import RELATION_SIGNS, SIGNS
from symbolic.language.sorts import BOOL, FUNCTION, Sort, SortError
from symbolic.language.syntax import LanguageError, Node, did_you_mean
from symbolic.language.traversal import fresh, substitute, subterms
from symbolic.language.tree import App, Expr, Num, Var

CONSTANTS = {"e": E, "pi": PI, "I": I, "oo": OO, "inf": OO, "infinity": OO, "true": TRUE, "false": FALSE}
ALIASES = {"ln": "log", "arctan": "atan", "arcsin": "asin", "arccos": "acos", "tr": "trace", "sgn": "sign"}
INTERNAL_FUNCTIONS = ("is_integer", "finite", "rises", "falls", "height", "width", "csqrt", "clog", "cpow")
_OPERATIONS = {sign: op for op, sign in (SIGNS | RELATION_SIGNS).items()}
_LONGHAND = {"cot": "cos(x)/sin(x)", "sec": "1/cos(x)", "csc": "1/sin(x)", "coth": "1/tanh(x)"}
_LONGHAND |= {"cbrt": "x^(1/3)", "pow": "x^y", "log1p": "log(1 + x)", "expm1": "exp(x) - 1"}
_RUN_OF_TERMS = 30
"""A long sum is grouped in runs of this many terms, so that its tree stays shallow."""


class Checker:
    """`internal` admits the operations that only the kernel's own statements hold, such as `finite` and `near`."""

    def __init__(self, variables: Iterable[str] = (), internal: bool = False) -> None:
        self.internal = internal
        self.used: dict[Definition, None] = {}
        self._live = set(variables)
        self._standing_in: Mapping[Entity, Expr] = {}
        self._expanded: dict[tuple[Entity, tuple[Expr, ...]], Expr] = {}
        self._steps = 0

    def reserve(self, name: str) -> None:
        """Note a further free variable, so that no binder captures it."""
        self._live.add(name)

    def formula(self, node: Node, scope: Scope) -> Expr:
        """A whole formula, held to the limits on size."""
        too_deep = f"this is nested more than {limits.NESTING} levels deep once definitions are expanded"
        try:
            expr = self.term(node, scope)
        except RecursionError:
            raise LanguageError(too_deep, node.span, "split the claim, or state a recurrence in `run`") from None
        if expr.size > limits.NESTING and _depth(expr) > limits.NESTING:
            raise LanguageError(too_deep, node.span, "split the claim, or state a recurrence in `run`")
        return expr

    def term(self, node: Node, scope: Scope) -> Expr:
        self._steps += 1
        try:
            expr = _RULES[node.kind](self, node, scope)
        except SortError as error:
            message, _, advice = str(error).partition("; ")
            raise LanguageError(message, node.span, advice or "check the sorts and sizes of the operands") from error
        if expr.size > limits.EXPANDED_SIZE or self._steps > limits.EXPANSION_STEPS:
            advice = "split the claim, or state a recurrence in `run`"
            raise LanguageError("this is too large once definitions are expanded", node.span, advice)
        return expr

    def statement(self, node: Node, scope: Scope) -> Expr:
        return require_statement(self.term(node, scope), node)

    @contextmanager
    def standing_in(self, values: Mapping[Entity, Expr]) -> Iterator[None]:
        """For a while, let entities have other values, also inside the definitions that mention them."""
        before = self._standing_in, self._expanded
        self._standing_in, self._expanded = {**self._standing_in, **values}, {}
        try:
            yield
        finally:
            self._standing_in, self._expanded = before

    def bound(self, name: str, sort: Sort, body: Callable[[Var], Expr]) -> tuple[Var, Expr]:
        """A variable that captures nothing, and the body built with it. It is called `name` where that is free."""
        x = Var(name, sort)
        while x.name in self._live:
            x = Var(x.name + "'", sort)
        self._live.add(x.name)
        try:
            expr = body(x)
        finally:
            self._live.remove(x.name)
        if x.name == name:
            return x, expr
        renamed = fresh(name, expr.free, sort)
        return renamed, substitute(expr, {x: renamed})

    def value(self, entity: Entity, node: Node, args: tuple[Expr, ...] = ()) -> Expr:
        if entity in self._standing_in:
            return self._standing_in[entity]
        if isinstance(entity, Value):
            return entity.expr
        if (entity, args) not in self._expanded:
            if isinstance(entity, Deferred):
                expr = entity.compute(node)
            else:
                if len(args) != len(entity.parameters):
                    message = f"`{entity.name}` takes {_count(len(entity.parameters))}, not {len(args)}"
                    raise LanguageError(message, node.span, f"it is defined as `{entity.line.children[0].span.text}`")
                given = dict(zip(entity.parameters, map(Value, args), strict=True))
                expr = self.term(entity.body, Scope(given, entity.scope))
                self.used[entity] = None
            self._expanded[entity, args] = expr
        return self._expanded[entity, args]

    def _number(self, node: Node, scope: Scope) -> Expr:
        digits, _, exponent = node.label.lower().partition("e")
        whole, _, fraction = digits.partition(".")
        if len(exponent) > 9 or len(digits) + abs(int(exponent or 0)) > limits.DIGITS:
            message = f"this number has more than {limits.DIGITS:,} digits"
            raise LanguageError(message, node.span, "write a power, such as `10^n`")
        if len(whole) == 3 and whole.startswith("0") and node.span.source.text[: node.span.start].endswith(","):
            raise LanguageError("a comma separates items, not thousands", node.span, "write `1000`, not `1,000`")
        return Num(fmpz(whole + fraction) * fmpq(10) ** (int(exponent or 0) - len(fraction)))

    def _name(self, node: Node, scope: Scope) -> Expr:
        if entity := scope.get(node.label):
            return self.value(entity, node)
        if node.label in CONSTANTS:
            return CONSTANTS[node.label]
        if self.internal and node.label == "origin":
            return ORIGIN
        raise undeclared(node, scope)

    def _group(self, node: Node, scope: Scope) -> Expr:
        if node.bare is not node:
            return self.term(node.bare, scope)
        if node.label == "{}" and len(node.children) == 1:
            raise LanguageError("braces do not group", node.span, "write `x^(n + 1)`, not `x^{n + 1}`")
        if node.label != "[]" or not node.children:
            advice = "an interval or set goes after `in`; a column is `[u, v]`, and an inner product `dot(u, v)`"
            raise LanguageError("these brackets do not make a value", node.span, advice)
        is_row = [item.kind == "group" and item.label == "[]" and bool(item.children) for item in node.children]
        if any(is_row) and not all(is_row):
            raise LanguageError("rows are mixed with single entries", node.span, "write `[[a, b], [c, d]]` or `[u, v]`")
        rows = [item.children if all(is_row) else (item,) for item in node.children]
        return overloads.blocks([[self.term(entry, scope) for entry in row] for row in rows])

    def _call(self, node: Node, scope: Scope) -> Expr:
        head, *items = node.children
        entity = scope.get(node.head)
        if node.label == "[]" and items:
            if not entity and (free_term := scope.get("".join(node.span.text.split()))):
                return self.value(free_term, node)
            if not entity and len(node.head) > 2 and node.head.lower() in ARITIES:
                raise LanguageError("a call takes round brackets", node.span, f"write `{node.head.lower()}(…)`")
            return overloads.indexed(self.term(head, scope), [self.term(item, scope) for item in items])
        if node.label != "()":
            advice = "a call is `f(x)` and an index `x[k]`; a domain goes after `in`"
            raise LanguageError("these brackets make neither a call nor an index", node.span, advice)
        name = ALIASES.get(node.head, node.head)
        if isinstance(entity, Definition) and entity.parameters:
            return self.value(entity, node, tuple([self.term(item, scope) for item in items]))
        if (entity or head.kind != "name") and (f := self.term(head, scope)).sort == FUNCTION and len(items) == 1:
            return overloads.function("value", [f, self.term(items[0], scope)])
        if name in binders.FORMS or (self.internal and name == "near"):
            return binders.bind(self, name, node, scope)
        if self.internal and name in INTERNAL_FUNCTIONS:
            return call(name, *[self.term(item, scope) for item in items])
        if name in ARITIES:
            least, most = ARITIES[name]
            if not least <= len(items) <= (most or len(items)):
                advice = "write `log(x)/log(b)` for another base" if name == "log" else "check the commas"
                raise LanguageError(f"`{name}` takes {_count(least)}, not {len(items)}", node.span, advice)
            return overloads.function(name, [self.term(item, scope) for item in items])
        if head.kind == "name" and not entity and name not in CONSTANTS:
            raise undeclared(head, scope, called=True)
        advice = f"write a product with `*`, as in `{head.span.text[:30]}*(…)`, and a term of a sequence as `x[k]`"
        raise LanguageError(f"`{head.span.text[:30]}` is not a function of these arguments", node.span, advice)

    def _arithmetic(self, node: Node, scope: Scope) -> Expr:
        ops = ["add", *(_OPERATIONS[sign] for sign in node.label.split() or "^")]
        terms = list(zip(ops, [self.term(child, scope) for child in node.children], strict=True))
        is_long = node.kind == "sum" and len(terms) > 3 * _RUN_OF_TERMS
        while is_long and len(terms) > _RUN_OF_TERMS:
            terms = [("add", _fold(terms[i : i + _RUN_OF_TERMS])) for i in range(0, len(terms), _RUN_OF_TERMS)]
        return _fold(terms)

    def _negative(self, node: Node, scope: Scope) -> Expr:
        return overloads.negative(self.term(node.children[0], scope))

    def _chain(self, node: Node, scope: Scope) -> Expr:
        sides = [self.term(child, scope) for child in node.children]
        links = tuple(map(overloads.binary, map(_OPERATIONS.__getitem__, node.label.split()), sides, sides[1:]))
        return App("and", links) if len(links) > 1 else links[0]

    def _connective(self, node: Node, scope: Scope) -> Expr:
        parts = [self.statement(child, scope) for child in node.children]
        if flatten := {"and": conjuncts, "or": disjuncts}.get(node.kind):
            parts = [inner for part in parts for inner in flatten(part) or (part,)]
        return App(node.kind, tuple(parts))

    def _misplaced(self, node: Node, scope: Scope) -> Expr:
        if node.kind == "=":
            raise LanguageError("a single `=` defines, and does not compare", node.span, "write `==`")
        raise LanguageError("`->` belongs in a limit", node.span, "write `implies`, or `limit(expr, x -> a)`")


_RULES: dict[str, Callable[[Checker, Node, Scope], Expr]] = {
    "number": Checker._number,
    "name": Checker._name,
    "group": Checker._group,
    "call": Checker._call,
    "neg": Checker._negative,
    "chain": Checker._chain,
    "in": binders.membership,
    **dict.fromkeys(("sum", "product", "pow"), Checker._arithmetic),
    **dict.fromkeys(("not", "and", "or", "implies", "iff"), Checker._connective),
    **dict.fromkeys(("=", "->"), Checker._misplaced),
}


def require_statement(expr: Expr, node: Node) -> Expr:
    if expr.sort != BOOL:
        advice = "compare it with `==`, `<=` or the like"
        raise LanguageError(f"a statement was expected, but this is {expr.sort}", node.span, advice)
    return expr


def undeclared(node: Node, scope: Scope, called: bool = False) -> LanguageError:
    name, functions = node.label, (*ARITIES, *binders.FORMS)
    if scope.is_defined_later(name):
        advice = "a definition sees only those before it; state a recurrence in `run`"
    elif name in functions:
        advice = f"it is a function: write `{name}(…)`"
    elif name == "xstar":
        advice = "it needs exactly one function in `for`, such as `f in smooth_convex(L)`"
    elif called and (base := re.fullmatch(r"log_?([0-9]+)", name)):
        advice = f"write `log(x)/log({base[1]})`"
    elif called and name in _LONGHAND:
        advice = f"write `{_LONGHAND[name]}`"
    elif not called and len(name) > 1 and all(map(scope.get, name)):
        advice = f"write a product with `*`, as in `{'*'.join(name)}`"
    else:
        known = (*((*functions, *ALIASES) if called else CONSTANTS), *scope.names())
        advice = did_you_mean(name, known) + "Names are declared in `for` or `let`."
    return LanguageError(f"`{name}` is not declared", node.span, advice)


def _fold(terms: Sequence[tuple[str, Expr]]) -> Expr:
    sign, result = terms[0]
    if sign == "sub":
        result = overloads.negative(overloads.number(result))
    for op, operand in terms[1:]:
        result = overloads.binary(op, result, operand)
    return result


def _count(arguments: int) -> str:
    return f"{arguments} argument{'' if arguments == 1 else 's'}"


def _depth(expr: Expr) -> int:
    depths: dict[Expr, int] = {}
    for node in subterms(expr, under_binders=True):
        depths[node] = 1 + max([depths[child] for child in node.children], default=0)
    return depths[expr]
