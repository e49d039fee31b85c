"""Name and type checks: from the surface tree to the expression tree, with definitions expanded.

A call of a definition is expanded once for each list of arguments, so nested definitions give a graph and not a tree.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from flint import fmpq, fmpz

from symbolic.language import any_size, calls, domains, expectations, limits, overloads
from symbolic.language.binders import FORMS, Typed
from symbolic.language.build import DIM, FALSE, OO, ORIGIN, PI, TRUE, E, I, call, conjuncts, disjuncts
from symbolic.language.declared import domains_of
from symbolic.language.finiteness import compared
from symbolic.language.grammar import read_one
from symbolic.language.names import Deferred, Definition, Entity, Scope, Value
from symbolic.language.operations import ABBREVIATIONS, ARITIES, BINDERS, OPERATIONS, row_of
from symbolic.language.overloads import LOEWNER_SIGNS, RELATION_SIGNS, SIGNS
from symbolic.language.runs import name_of
from symbolic.language.sizes import Pair
from symbolic.language.sorts import BOOL, COMPLEX, FUNCTION, INFINITY, OPERATOR, REAL, VECTOR, Sort, SortError
from symbolic.language.syntax import LanguageError, Node, Source, did_you_mean
from symbolic.language.traversal import fresh, substitute, subterms
from symbolic.language.tree import App, Expr, Num, Var

CONSTANTS = {"e": E, "pi": PI, "I": I, "oo": OO, "inf": OO, "infinity": OO, "true": TRUE, "false": FALSE, "dim": DIM}
ALIASES = {"ln": "log", "arctan": "atan", "arcsin": "asin", "arccos": "acos", "tr": "trace", "sgn": "sign"}
_OPERATIONS = {sign: op for op, sign in (SIGNS | RELATION_SIGNS).items()}
_LONGHAND = {"cot": "cos(x)/sin(x)", "sec": "1/cos(x)", "csc": "1/sin(x)", "coth": "1/tanh(x)"}
_LONGHAND |= {"cbrt": "x^(1/3)", "pow": "x^y", "log1p": "log(1 + x)", "expm1": "exp(x) - 1"}
_MISPLACED = {
    "=": ("a single `=` defines, and does not compare", "write `==`"),
    "->": ("`->` belongs in a limit", "write `implies`, or `limit(expr, x -> a)`"),
    "~": ("`~` makes a draw, in a line of `run`", "write `not` for a negation, and a `limit` for an asymptote"),
    "meet": ("`&` joins domains, after `in`", "write `and`"),
    "latex": ("LaTeX is not read here", "write it in the plain language"),
    "string": ("quotes hold a label", 'as in `equation("LABEL")`, in a claim or a context'),
    "quantified": ("this belongs in `for`", "in a statement write `exists(statement, x in DOMAIN)`"),
}
_WRITTEN_OUT = calls.CHOICES | expectations.CALLS
_RUN_OF_TERMS = 30
"""A long sum is grouped in runs of this many terms, so that its tree stays shallow."""


class Checker:
    """Reads the formulas of one claim, and notes what the claim as a whole is then checked for.

    internal             admits the operations that only the kernel's own statements hold, such as `finite` and `near`
    promises_minimisers  each member of a class that had one in format 1 as first released still has a minimiser
    is_strict            refuses a name whose two meanings could change the claim. Proof steps cannot, and need not be
    is_extended          something was read that the first release could not say
    domains              of the variables that are in scope
    sizes                of the terms of those sequences of the run that hold matrices of any size
    hidden               the unknown maps that make the claim's choices
    wishes               real terms that stand where a term of a wider sort may have been meant
    """

    def __init__(self, variables: Iterable[str] = (), internal: bool = False, promises_minimisers: bool = True) -> None:
        self.internal, self.promises_minimisers = internal, promises_minimisers
        self.is_strict, self.is_extended = not internal, False
        self.used: dict[Definition, None] = {}
        self.domains: dict[Var, Expr] = {}
        self.sizes: dict[str, Pair] = {}
        self.hidden: dict[Var, None] = {}
        self.wishes: list[tuple[Expr, Sort]] = []
        self.classes: list[tuple[Expr, Node]] = []
        self.expectations: list[Expr] = []
        self.derivatives: list[tuple[Expr, Node]] = []
        self._live = set(variables)
        self._standing_in: Mapping[Entity, Expr] = {}
        self._expanded: dict[Hashable, tuple[Expr, int]] = {}
        self._ranges: tuple[Expr, ...] = ()  # each bound variable in scope, and its domain
        self._bits: dict[Entity, int] = {}
        self._reached = 0  # the variables and definitions that the formula at hand has used, as bits
        self._square_zeros: set[Expr] = set()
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
            expr = self.with_its_size(expectations.realised(_RULES[node.kind](self, node, scope)))
        except SortError as error:
            message, _, advice = str(error).partition("; ")
            raise LanguageError(message, node.span, advice or "check the sorts and sizes of the operands") from error
        if expr.size > limits.EXPANDED_SIZE or self._steps > limits.EXPANSION_STEPS:
            advice = "split the claim, or state a recurrence in `run`"
            raise LanguageError("this is too large once definitions are expanded", node.span, advice)
        self.is_extended |= not row_of(expr).is_reserved or (expr.sort == FUNCTION and bool(expr.children))
        return expr

    def with_its_size(self, term: Expr) -> Expr:
        """A variable, a term of a sequence or a value of a map carries the size that its domain gives it."""
        whole = term.args[0] if term.op == "provided" else term
        if not term.sort.is_matrix or whole.op not in ("variable", "at", "apply"):
            return term
        size = any_size.size_in(domains_of(term, self.domains)) or self.sizes.get(name_of(whole) * (whole.op == "at"))
        return any_size.as_member(term, size) if size else term

    def statement(self, node: Node, scope: Scope) -> Expr:
        return require_statement(self.term(node, scope), node)

    def real(self, node: Node, scope: Scope, infinite: bool = False) -> Expr:
        value = self.term(node, scope)
        if not value.sort.is_real and value.sort != INFINITY:
            message = f"a real number was expected, but this is {value.sort}"
            raise LanguageError(message, node.span, "take `abs` or `norm`")
        return value if infinite else overloads.number(value)

    def is_function(self, name: str) -> bool:
        """Can it be called with no declaration?"""
        return name in _callable() and (self.internal or name != "near")

    def fitting(self, a: Expr, b: Expr) -> None:
        """Note that a is added to b, or compared with it."""
        for x, y in ((a, b), (b, a)):
            if x.sort == REAL and y.sort == COMPLEX:
                self.wishes.append((x, COMPLEX))
            if x in self._square_zeros and overloads.fitted(x, y) is not x:
                raise SortError(f"{x.sort} is not {y.sort}; write `0`, or `zeros(n, 1)` for a column")

    @contextmanager
    def hiding(self, name: Node, entities: Iterable[Entity]) -> Iterator[None]:
        """Within this the name is rebound. A definition that still uses what it hides would not vary with it."""
        outer, self._reached = self._reached, 0
        yield
        if self.is_strict and any(self._reached & self._bits.get(entity, 0) for entity in entities):
            x = name.label
            advice = (
                f"if it is to vary, give it a parameter, as in `step({x}) = …`; if not, rename one of the two `{x}`"
            )
            raise LanguageError(f"a definition or run that is used here depends on another `{x}`", name.span, advice)
        self._reached |= outer

    def binding(
        self, name: Node, sort: Sort, domain: Expr, scope: Scope, body: Callable[[Scope], Expr]
    ) -> tuple[Var, Expr]:
        """A variable of a binder, and the body as read in its scope."""

        def read(x: Var) -> Expr:
            self.domains[x], outer, self._ranges = domain, self._ranges, (*self._ranges, x, domain)
            with self.hiding(name, scope.every(name.label)):
                expr = body(Scope({name.label: Value(x)}, scope))
            del self.domains[x]
            self._ranges = outer
            return expr

        return self.bound(name.label, sort, read)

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
        if isinstance(entity, Value):
            return self._standing_in.get(entity, entity.expr)
        if entity.is_variable if isinstance(entity, Deferred) else not entity.parameters:
            self._reached |= self._bits.setdefault(entity, 1 << len(self._bits))
        if entity in self._standing_in:
            return self._standing_in[entity]
        key = entity, args, self._ranges if any(x in self._ranges for arg in args for x in arg.free) else ()
        if key not in self._expanded:
            outer, self._reached = self._reached, 0
            expr = entity.compute(node) if isinstance(entity, Deferred) else self._expand(entity, node, args)
            self._expanded[key], self._reached = (expr, self._reached), outer
        expr, reached = self._expanded[key]
        self._reached |= reached
        return expr

    def _expand(self, definition: Definition, node: Node, args: tuple[Expr, ...]) -> Expr:
        if len(args) != len(definition.parameters):
            message = f"`{definition.name}` takes {_count(len(definition.parameters))}, not {len(args)}"
            raise LanguageError(message, node.span, f"it is defined as `{definition.line.children[0].span.text}`")
        given = dict(zip(definition.parameters, map(Value, args), strict=True))
        expr = self.term(definition.body, Scope(given, definition.scope))
        self.used[definition] = None
        return expr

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
        if scope.is_hidden_later(node.label):
            advice = "a definition sees only those before it; move that line up, or state a recurrence in `run`"
            raise LanguageError(f"`{node.label}` is defined only in a later line", node.span, advice)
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
            return calls.indexed(self, self.term(head, scope), [self.term(item, scope) for item in items])
        if node.label != "()":
            advice = "a call is `f(x)` and an index `x[k]`; a domain goes after `in`"
            raise LanguageError("these brackets make neither a call nor an index", node.span, advice)
        name = ALIASES.get(node.head, node.head)
        if scope.is_hidden_later(node.head):
            return self._name(head, scope)
        if isinstance(entity, Definition) and entity.parameters:
            return self.value(entity, node, tuple([self.term(item, scope) for item in items]))
        if entity or head.kind != "name":
            f, row = self.term(head, scope), OPERATIONS.get(name) or BINDERS.get(name)
            if f.sort in (FUNCTION, OPERATOR) or (f.sort.kind == "map" and not f.sort.sequence):
                return calls.applied(self, f, [self.term(item, scope) for item in items])
            if row and row.is_reserved and len(items) == 1 and f.sort.is_number and self.is_strict:
                if self.term(items[0], scope).sort.is_number:
                    advice = f"write `{node.head}*(…)` for the product, or rename the variable"
                    raise LanguageError(f"`{node.head}` could be the variable or the function", head.span, advice)
            elif not row or not row.is_reserved:
                raise _not_a_function(node)
        return self._built_in(name, node, scope)

    def _built_in(self, name: str, node: Node, scope: Scope) -> Expr:
        head, *items = node.children
        is_binder = name not in ARITIES or (len(items) > 1 and items[-1].kind == "in")
        if name in FORMS and is_binder and self.is_function(name):
            self.is_extended |= name not in BINDERS
            return FORMS[name][1](Typed(self, name, node, scope))
        is_internal = self.internal and name in OPERATIONS
        if not self.is_function(name) and not is_internal:
            raise _not_a_function(node) if scope.get(node.head) or name in CONSTANTS else undeclared(head, scope, True)
        args = [self.term(item, scope) for item in items]
        if is_internal and (name not in ARITIES or not OPERATIONS[name].is_reserved or name == "grad"):
            return call(name, *([args[0], overloads.as_sort(args[-1], VECTOR)] if name == "grad" else args))
        row = ABBREVIATIONS.get(name)
        least, most = (len(row.parameters),) * 2 if row else ARITIES.get(name) or _WRITTEN_OUT[name]
        if not least <= len(args) <= (most or len(args)):
            advice = "write `log(x)/log(b)` for another base" if name == "log" else "check the commas"
            raise LanguageError(f"`{name}` takes {_count(least)}, not {len(args)}", node.span, advice)
        if row:
            return self._written_out(row.meaning, dict(zip(row.parameters, map(Value, args), strict=True)), node)
        if name in expectations.CALLS:
            return expectations.expectation(self, name, args)
        expr = calls.function(self, name, args)
        self.is_extended |= name in calls.CHOICES or not OPERATIONS[name].is_reserved
        if name == "zeros" and len(args) == 2:
            self._square_zeros.add(expr)
        return expr

    def _written_out(self, meaning: str, arguments: Mapping[str, Entity], node: Node) -> Expr:
        self.is_extended = True
        try:
            return self.term(read_one(Source(meaning)), Scope(arguments))
        except LanguageError as error:
            raise LanguageError(error.message, node.span, error.suggestion) from error.__cause__

    def _arithmetic(self, node: Node, scope: Scope) -> Expr:
        ops = ["add", *(_OPERATIONS[sign] for sign in node.label.split() or "^")]
        terms = list(zip(ops, [self.term(child, scope) for child in node.children], strict=True))
        if node.kind == "pow" and terms[0][1].sort.is_matrix and node.children[1].is_name("T") and self.is_strict:
            advice = "write `transpose(A)`, or `A^(T)` for the power"
            raise LanguageError("`^T` could be a transpose or a power", node.span, advice)
        is_long = node.kind == "sum" and len(terms) > 3 * _RUN_OF_TERMS
        while is_long and len(terms) > _RUN_OF_TERMS:
            terms = [("add", self._fold(terms[i : i + _RUN_OF_TERMS])) for i in range(0, len(terms), _RUN_OF_TERMS)]
        return self._fold(terms)

    def _fold(self, terms: Sequence[tuple[str, Expr]]) -> Expr:
        sign, result = terms[0]
        if sign == "sub":
            result = overloads.negative(overloads.number(result))
        for op, operand in terms[1:]:
            result = self._binary(op, result, operand)
        return result

    def _binary(self, op: str, a: Expr, b: Expr) -> Expr:
        if op in ("add", "sub", "eq", "ne"):
            self.fitting(a, b)
        return (compared(op, a, b, self.domains) if op in RELATION_SIGNS else None) or overloads.binary(op, a, b)

    def _negative(self, node: Node, scope: Scope) -> Expr:
        return overloads.negative(self.term(node.children[0], scope))

    def _chain(self, node: Node, scope: Scope) -> Expr:
        sides = [self.term(child, scope) for child in node.children]
        links = tuple(map(self._link, node.label.split(), sides, sides[1:]))
        return App("and", links) if len(links) > 1 else links[0]

    def _link(self, sign: str, a: Expr, b: Expr) -> Expr:
        self.is_extended |= sign in LOEWNER_SIGNS
        return overloads.loewner(sign, a, b) if sign in LOEWNER_SIGNS else self._binary(_OPERATIONS[sign], a, b)

    def _connective(self, node: Node, scope: Scope) -> Expr:
        parts = [self.statement(child, scope) for child in node.children]
        if flatten := {"and": conjuncts, "or": disjuncts}.get(node.kind):
            parts = [inner for part in parts for inner in flatten(part) or (part,)]
        return App(node.kind, tuple(parts))

    def _misplaced(self, node: Node, scope: Scope) -> Expr:
        message, advice = _MISPLACED[node.kind]
        raise LanguageError(message, node.span, advice)


_RULES: dict[str, Callable[[Checker, Node, Scope], Expr]] = {
    "number": Checker._number,
    "name": Checker._name,
    "group": Checker._group,
    "call": Checker._call,
    "neg": Checker._negative,
    "chain": Checker._chain,
    "in": domains.membership,
    **dict.fromkeys(("sum", "product", "pow"), Checker._arithmetic),
    **dict.fromkeys(("not", "and", "or", "implies", "iff"), Checker._connective),
    **dict.fromkeys(_MISPLACED, Checker._misplaced),
}


def require_statement(expr: Expr, node: Node) -> Expr:
    if expr.sort != BOOL:
        advice = "compare it with `==`, `<=` or the like"
        raise LanguageError(f"a statement was expected, but this is {expr.sort}", node.span, advice)
    return expr


def undeclared(node: Node, scope: Scope, called: bool = False) -> LanguageError:
    name, functions = node.label, _callable() - {"near"}
    if scope.is_defined_later(name):
        advice = "a definition sees only those before it; state a recurrence in `run`"
    elif name in functions:
        advice = f"it is a function: write `{name}(…)`"
    elif name.endswith("'"):
        advice = "a prime marks a derivative that `run` gives; otherwise write `diff(g(s), s = t)` or `transpose(…)`"
    elif name == "xstar":
        advice = "with exactly one function in `for` it is a minimiser; otherwise write `xstar in minimisers(f + h)`"
    elif called and (base := re.fullmatch(r"log_?([0-9]+)", name)):
        advice = f"write `log(x)/log({base[1]})`"
    elif called and name in _LONGHAND:
        advice = f"write `{_LONGHAND[name]}`"
    elif not called and len(name) > 1 and all(map(scope.get, name)):
        advice = f"write a product with `*`, as in `{'*'.join(name)}`"
    else:
        known = (*((*sorted(functions), *ALIASES) if called else CONSTANTS), *scope.names())
        advice = did_you_mean(name, known) + "Names are declared in `for` or `let`."
    return LanguageError(f"`{name}` is not declared", node.span, advice)


def _not_a_function(node: Node) -> LanguageError:
    head = node.children[0].span.text[:30]
    advice = f"write a product with `*`, as in `{head}*(…)`, and a term of a sequence as `x[k]`"
    return LanguageError(f"`{head}` is not a function of these arguments", node.span, advice)


def _callable() -> set[str]:
    return {*ARITIES, *FORMS, *ABBREVIATIONS, *_WRITTEN_OUT}


def _count(arguments: int) -> str:
    return f"{arguments} argument{'' if arguments == 1 else 's'}"


def _depth(expr: Expr) -> int:
    depths: dict[Expr, int] = {}
    for node in subterms(expr, under_binders=True):
        depths[node] = 1 + max([depths[child] for child in node.children], default=0)
    return depths[expr]
