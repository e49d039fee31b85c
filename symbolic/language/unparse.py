"""From the expression tree back to a surface tree, which the text and LaTeX printers share.

The result has no parentheses: a printer adds them by `precedence`. A graph of shared subterms can stand for a tree
too large to write, so what lies beyond a budget of nodes is left out, and shown as `…`.
"""

from collections.abc import Callable

from flint import fmpq

from symbolic.language.build import LINE, conjuncts
from symbolic.language.classes import CLASSES
from symbolic.language.names import Call
from symbolic.language.operations.chance import LAWS, values_of
from symbolic.language.overloads import RELATION_SIGNS, SIGNS
from symbolic.language.runs import name_of
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import COMPLEX, INT, VECTOR, Sort
from symbolic.language.syntax import Node
from symbolic.language.tree import ONE, Bind, Expr, Num, Var

ELLIPSIS = Node("name", "…")
_DEPTH = 250
_SAME_AS = {"matmul": "mul", "matpow": "pow", "cpow": "pow", "csqrt": "sqrt", "clog": "log", "diagonal": "diag"}
_ORDER = ("=", "iff", "implies", "or", "and", "not", "chain", "meet", "sum", "product", "neg", "pow", "atom")
LEVEL = {kind: level for level, kind in enumerate(_ORDER)} | {
    "->": 0,
    "~": 0,
    "quantified": 0,
    "in": _ORDER.index("chain"),
}


def precedence(node: Node) -> int:
    """How tightly a node binds: an operand below the level that its place needs goes in parentheses."""
    return LEVEL["neg"] if node.kind == "number" and node.label[0] == "-" else LEVEL.get(node.kind, LEVEL["atom"])


def unparse(expr: Expr, budget: int = 100_000, as_call: Callable[[Expr], Call | None] = lambda _: None) -> Node:
    """A subterm for which `as_call` gives the call of a definition is written as that call."""
    return _Writer(expr, budget, as_call).node(expr, 0)


def declaration(x: Var, domain: Expr) -> Node:
    """`x in DOMAIN`."""
    return _Writer(domain, 100_000, lambda _: None).declaration(x, domain, 0)


def name(label: str) -> Node:
    return Node("name", label)


def applied(head: str, *args: Node, brackets: str = "()") -> Node:
    return Node("call", brackets, (name(head), *args))


def _numeral(value: fmpq) -> Node:
    top, bottom = str(value.p), str(value.q)
    if value.q == 1:
        return Node("number", top)
    if len(bottom) > 7 and bottom.rstrip("0") == "1" and len(top) < len(bottom) - 4:
        return Node("number", f"{top}e-{len(bottom) - 1}")
    return Node("product", "/", (Node("number", top), Node("number", bottom)))


class _Writer:
    def __init__(self, whole: Expr, budget: int, as_call: Callable[[Expr], Call | None]) -> None:
        self.budget, self.as_call = budget, as_call
        self.taken = {x.name for x in whole.free}

    def node(self, expr: Expr, depth: int) -> Node:
        self.budget -= 1
        if isinstance(expr, Num):
            return _numeral(expr.value)
        if isinstance(expr, Var):
            return name(expr.name)
        if expr.children and (self.budget < 0 or depth > _DEPTH):
            return ELLIPSIS
        if (call := self.as_call(expr)) and call[0] not in self.taken:
            return applied(call[0], *[self.node(arg, depth + 1) for arg in call[1]]) if call[1] else name(call[0])
        if expr.op == "draws":
            return name(name_of(expr))
        if expr.op == "apply" and expr.args[1].sort.kind == "outcome":
            return self.node(expr.args[0], depth)
        if isinstance(expr, Bind):
            return self.binder(expr, depth + 1)
        op = _SAME_AS.get(expr.op, expr.op)
        if op in ("add", "sub", "mul", "div"):
            return self.flat(expr, depth + 1)
        if op == "component" and isinstance(run := expr.args[0], Bind):
            return name(run.variables[int(expr.args[1].rational or 0)].name)
        if op in ("provided", "surely", "regardless", "within", "sized", "coordinates", "point"):
            return self.node(expr.args[0], depth)
        if op in ("stack", "beside"):
            return self.blocks(expr, depth + 1)
        if op == "pick" and (choice := expr.args[1]).op == "apply" and isinstance(chooser := choice.args[0], Var):
            head = chooser.name.rstrip("()0123456789")
            return applied(head, *[self.node(arg, depth + 1) for arg in choice.args[1:]])
        if op == "zeros" and any(arg.op in ("height", "width") for arg in expr.args):
            return _numeral(fmpq(0))
        return self.application(expr, op, [self.node(arg, depth + 1) for arg in expr.args])

    def blocks(self, expr: Expr, depth: int) -> Node:
        lines = [
            line.args if line.op == "beside" else (line,) for line in (expr.args if expr.op == "stack" else (expr,))
        ]
        rows = [
            [self.node(b.args[0] if b.op == "column" and len(b.args) == 1 else b, depth) for b in row] for row in lines
        ]
        if all(len(row) == 1 and row[0].kind != "group" for row in rows):
            return Node("group", "[]", tuple(row[0] for row in rows))
        return Node("group", "[]", tuple(Node("group", "[]", tuple(row)) for row in rows))

    def flat(self, expr: Expr, depth: int) -> Node:
        """A sum or product with all the operands down its left side, which may be long."""
        kind, ops = ("sum", ("add", "sub")) if expr.op in ("add", "sub") else ("product", ("mul", "matmul", "div"))
        signs: list[str] = []
        operands: list[Expr] = []
        while expr.op in ops and not (operands and self.as_call(expr)):
            signs.append(SIGNS[_SAME_AS.get(expr.op, expr.op)])
            operands.append(expr.args[1])
            expr = expr.args[0]
        return Node(kind, " ".join(signs[::-1]), tuple([self.node(each, depth) for each in (expr, *operands[::-1])]))

    def application(self, expr: Expr, op: str, args: list[Node]) -> Node:
        if op in RELATION_SIGNS:
            return Node("chain", RELATION_SIGNS[op], tuple(args))
        if op in ("pow", "neg", "not", "and", "or", "implies", "iff"):
            return Node(op, "", tuple(args))
        if op in ("as_number", "scalar"):
            return args[0]
        if op in (*INTERVALS, "set", "column", "rows"):
            return Node("group", op if op in INTERVALS else "{}" if op == "set" else "[]", tuple(args))
        if op == "entry" and expr.args[2] is ONE and (expr.args[0].sort.shape or (0, 0))[1] == 1:
            args = args[:2]
        if op == "at" and args[0].kind == "name":
            args[0] = name(args[0].label.removesuffix("[]") + "_free" * args[0].label.endswith("[]"))
        if op in ("at", "entry", "value", "apply", "image"):
            return Node("call", "[]" if op in ("at", "entry") else "()", tuple(args))
        if op in LAWS:
            term = Node("call", "[]", (name(name_of(expr.args[0]).rstrip("~")), args[3]))
            return Node("~", "", (term, applied(op, *args[4:])))
        if op == "in_domain":
            return Node("chain", "<", (Node("call", "()", tuple(args)), name("oo")))
        if op == "bounded":
            return Node("chain", "<", (applied("diameter", *args), name("oo")))
        if op in ("member", "contains"):
            return Node("in", "", tuple(args if op == "member" else args[::-1]))
        if op in ("singleton", "everywhere"):
            return args[0] if args else name("vectors")
        if op in CLASSES:
            op, args = CLASSES[op].typed, args[CLASSES[op].implied :]
        if op == "zeros" and expr.args[0] is expr.args[1]:
            args = args[1:]
        if op == "matrices" and expr.args[1] is ONE:
            op, args = "vectors", args[:1]
        if op == "origin":
            return _numeral(fmpq(0))
        if op == "-oo":
            return Node("neg", "", (name("oo"),))
        if op in ("e", "pi", "I") and op in self.taken:  # the constant's name is a variable's here
            return {"e": applied("exp", Node("number", "1")), "pi": applied("acos", Node("number", "-1"))}.get(
                op, name("ⅈ")
            )
        return applied(op, *args) if args else name(op)

    def declaration(self, x: Var, domain: Expr, depth: int) -> Node:
        return Node("in", "", (name(x.name), self.domain(x.sort, domain, depth)))

    def domain(self, sort: Sort, domain: Expr, depth: int) -> Node:
        if domain is LINE or domain.op == "whole":
            if sort.sequence:
                return applied("sequences", self.domain(sort.element, domain, depth))
            if sort.is_matrix or sort.kind in ("map", "set", "operator", "function"):
                return name("matrices" if sort.is_matrix else f"{sort.kind}s")
            return name({INT: "integers", COMPLEX: "complex", VECTOR: "vectors"}.get(sort, "reals"))
        if domain.op in ("sequences", "family"):
            size = [self.node(n, depth) for n in domain.args[:-1]]
            return applied(domain.op, *size, self.domain(sort.element, domain.args[-1], depth))
        if domain.op == "functions" and (values := values_of(sort)):
            return applied("random", self.domain(values, domain.args[1], depth))
        if domain.op == "functions":
            parts = [self.domain(*pair, depth) for pair in zip(sort.signature, domain.args, strict=True)]
            return applied("functions", *parts[:-2], Node("->", "", tuple(parts[-2:])))
        if domain.op == "meet":
            return Node("meet", "", tuple(self.domain(sort, part, depth) for part in domain.args))
        if isinstance(domain, Bind) and all(part.op == "in_domain" for part in conjuncts(domain.body)):
            return self.domain(sort, domain.args[0], depth)  # the reader narrows it so again
        where = self.node(domain, depth)
        is_counted = sort == INT and domain.op in INTERVALS
        return applied("integers", *where.children, brackets=domain.op) if is_counted else where

    def binder(self, expr: Bind, depth: int) -> Node:
        if expr.op == "run":
            return applied("run", *(name(x.name) for x in expr.variables))
        if expr.variables[0].sort.kind == "outcome":  # the outcome is never written
            is_chance = expr.body.op == "indicator"
            body = self.node(expr.body.args[0] if is_chance else expr.body, depth)
            given = [self.node(step, depth) for step in expr.args[2:]]
            if expr.op == "expectation":
                return applied("prob" if is_chance else "E", body, *given)
            return body if expr.op == "forall" else applied("sometimes", body)
        outside = self.taken
        self.taken = outside | {x.name for x in expr.variables}
        x, point = expr.variables[0], expr.args[0] if expr.args else None
        body = self.node(expr.body, depth)
        self.taken = outside
        if expr.op == "argmins":
            among = expr.args[0].args[0] if expr.args[0].op == "such_that" else expr.args[0]
            if expr.body.op == "value" and expr.body.args[1] is x and x not in expr.body.args[0].free:
                return applied("minimisers", body.children[0], *[self.node(C, depth) for C in among.args[:1]])
            return applied("minimisers", body, self.declaration(x, among, depth))
        if expr.op == "diff" and point is not None:
            at_itself = isinstance(point, Var) and point.name == x.name
            where = name(x.name) if at_itself else Node("=", "", (name(x.name), self.node(point, depth)))
            return applied("diff", body, where)
        if expr.op == "moves" and body is not ELLIPSIS:
            u, v = body.children[1:]
            is_value = (
                "apply" in expr.body.args[0].ops
                and u.head
                and u.label == "()"
                and len(u.children) == 2
                and u.children[1].is_name(x.name)
            )
            is_solution = is_value and v.head != f"{u.head}'"
            slope = applied(f"{u.head}'", name(x.name)) if is_solution else applied("diff", u, name(x.name))
            return applied("forall", Node("chain", "==", (slope, v)), self.declaration(x, expr.args[0], depth))
        if expr.op in ("root", "sequence"):
            return applied(expr.op, body, self.node(point or x, depth))
        ranges = [self.declaration(y, where, depth) for y, where in zip(expr.variables, expr.args, strict=False)]
        if expr.op in ("limit", "near"):
            approach = Node("->", "", (name(x.name), self.node(expr.args[1], depth)))
            ranges = [approach] if point is LINE and x.sort != INT else [approach, *ranges]
        return applied(expr.op, body, *ranges)
