"""A claim in SMT-LIB, as a user of z3 or cvc5 would write it: assert the domain and the denial, and ask for a model.

Complex numbers are pairs and matrices are written out. Roots, logarithms and eigenvalues are new constants with their
defining conditions. Sums, runs and integer powers are recursive functions. A supremum is compared through a quantifier,
and a limit through epsilon and delta. Function classes, series, argmax, derivatives and symbolic powers of matrices
have no encoding.
"""

import re
from itertools import count

import cvc5
import z3

from symbolic.language.build import (
    FALSE,
    LINE,
    MINUS_OO,
    OO,
    all_of,
    call,
    eq,
    exists,
    forall,
    implies,
    le,
    lt,
    membership,
    negate,
    normal,
)
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import BOOL, COMPLEX, INT
from symbolic.language.traversal import body_at, replace, substitute
from symbolic.language.tree import App, Bind, Num, Var
from verify.kernel.goal import Rejected
from verify.kernel.matrices import characteristic, expanded, grid, matrix_product, principal_minors, shifted
from verify.kernel.numerals import rational_value
from verify.kernel.rules.definitions import cartesian

OPERATORS = {"add": "+", "sub": "-", "neg": "-", "mul": "*", "div": "/", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPERATORS |= {"eq": "=", "iff": "=", "ne": "distinct", "implies": "=>"} | {
    op: op for op in ("and", "or", "not", "sin", "cos", "tan")
}
FORMS = {
    "abs": "(let ((u {0})) (ite (< u 0.0) (- u) u))",
    "sign": "(let ((u {0})) (ite (< u 0.0) (- 1.0) (ite (> u 0.0) 1.0 0.0)))",
    "floor": "(to_real (to_int {0}))",
    "ceil": "(- (to_real (to_int (- {0}))))",
    "is_integer": "(is_int {0})",
    "true": "true",
    "false": "false",
}
DIALECTS = {
    "z3": {"pi": "pi", "e": "euler", "exp": "(^ euler {0})", "atan": "(atan {0})", "sqrt": "(^ {0} 0.5)"},
    "cvc5": {"pi": "real.pi", "e": "(exp 1.0)", "exp": "(exp {0})", "atan": "(arctan {0})", "sqrt": "(sqrt {0})"},
}


class NoEncoding(Exception):
    pass


def semidefinite(A, below=le):
    return all_of(*(below(0, minor) for k in range(1, len(A) + 1) for minor in principal_minors(A, k)))


class Script:
    def __init__(self, solver):
        self.solver, self.lines, self.names, self.serial, self.constants = solver, [], {}, count(), set()

    def new(self, sort=None):
        return Var(f"v{next(self.serial)}", *([sort] if sort else []))

    def declare(self, x):
        self.constants.add(x)
        for part in (call("re", x), call("im", x)) if x.sort == COMPLEX else (x,) if x.sort.is_number else ():
            name = f"c{next(self.serial)}"
            self.lines.append(f"(declare-const {name} {'Int' if x.sort == INT else 'Real'})")
            self.names[part] = f"(to_real {name})" if x.sort == INT else name

    def require(self, statement):
        self.lines.append(f"(assert {self.text(expanded(normal(statement)))})")

    def such_that(self, term, condition):
        if not term.free <= self.constants:
            raise NoEncoding("a defined constant under a binder")
        self.declare(y := self.new())
        self.names[term] = self.names[y]
        self.require(condition(y))
        return self.names[y]

    def bound(self, x, body):
        name, before = f"b{next(self.serial)}", self.names.get(x)
        self.names[x] = f"(to_real {name})" if x.sort == INT else name
        constant, self.constants = self.constants, self.constants - {x}
        try:
            return name, body()
        finally:
            self.names[x], self.constants = before, constant

    def recursive(self, key, body):
        """The name of a function of one integer, whose `body` may call it."""
        if key not in self.names:
            self.names[key] = name = f"f{next(self.serial)}"
            parameter, text = self.bound(n := self.new(INT), lambda: body(n, name))
            self.lines.append(f"(define-fun-rec {name} (({parameter} Int)) Real {text})")
        return self.names[key]

    def iterated(self, key, first, last, start, step):
        """`start` before `first`, and then step(previous, n)."""

        def body(n, name):
            previous = f"({name} (to_int {self.text(n - 1)}))"
            return f"(ite {self.text(lt(n, first))} {start} {step(previous, n)})"

        return f"({self.recursive(key, body)} (to_int {self.text(last)}))"

    def text(self, e):
        if self.names.get(e) and (isinstance(e, Var) or e.free <= self.constants):
            return self.names[e]
        if (q := rational_value(e)) is not None:
            size = f"(/ {abs(q.p)}.0 {q.q}.0)"
            return size if q >= 0 else f"(- {size})"
        if e.sort == BOOL and (plain := self.without_binder_values(e)) is not e:
            return self.text(plain)
        if form := (FORMS | DIALECTS[self.solver]).get(e.op):
            if e.op == "sqrt" and e.free <= self.constants:
                return self.such_that(e, lambda y: implies(le(0, e.args[0]), all_of(le(0, y), eq(y * y, e.args[0]))))
            if not any(arg.sort == COMPLEX for arg in e.args):
                return form.format(*map(self.text, e.args))
        return self.compound(e)

    def compound(self, e):
        match e:
            case App("eq" | "ne" as op, (a, b)) if COMPLEX in (a.sort, b.sort):
                same = all_of(*(eq(part, 0) for part in cartesian(a - b)[:2]))
                return self.text(same if op == "eq" else negate(same))
            case App("re" | "im" | "abs" as op, (z,)):
                x, y, _ = cartesian(z)
                if (value := {"re": x, "im": y, "abs": call("sqrt", x**2 + y**2)}[op]) is not e:
                    return self.text(value)
            case App(op, args) if op in OPERATORS:
                return f"({OPERATORS[op]} {' '.join(map(self.text, args))})"
            case App("max" | "min" as op, (a, *others)):
                b = self.text(call(op, *others) if others[1:] else others[0])
                return f"(let ((u {self.text(a)}) (w {b})) (ite ({'<' if op == 'min' else '>'} u w) u w))"
            case App("sinh" | "cosh" | "tanh" as op, (u,)):
                up, down = call("exp", u), call("exp", -u)
                return self.text(
                    {"sinh": (up - down) / 2, "cosh": (up + down) / 2, "tanh": (up - down) / (up + down)}[op]
                )
            case App("log", (u,)):
                return self.such_that(e, lambda y: implies(lt(0, u), eq(call("exp", y), u)))
            case App("pow", (a, n)):
                return self.power(e, a, n)
            case App("factorial", (n,)):
                return self.iterated("factorial", Num(1), n, "1.0", lambda last, i: f"(* {last} {self.text(i)})")
            case App("psd" | "pd" as op, (M,)):
                return self.text(semidefinite(grid(M), le if op == "psd" else lt))
            case App("eig_max" | "eig_min" | "norm" | "spectral_radius" as op, (M,)):
                return self.such_that(e, lambda y: self.spectral(op, grid(M), y))
            case App("at", (App("component") as x, n)):
                return f"({self.recursive(x, lambda k, _: self.line(x, k))} (to_int {self.text(n)}))"
            case Bind("forall" | "exists" as op, (x,), (domain,), body) if x.sort.is_real:
                inside = (implies if op == "forall" else all_of)(membership(x, domain), body)
                name, text = self.bound(x, lambda: self.text(inside))
                return f"({op} (({name} {'Int' if x.sort == INT else 'Real'})) {text})"
            case Bind("sum" | "product" as op, _, (App("[]", (first, last)),)) if e.free <= self.constants:
                sign, start = ("+", "0.0") if op == "sum" else ("*", "1.0")
                return self.iterated((e,), first, last, start, lambda s, i: f"({sign} {s} {self.text(body_at(e, i))})")
        raise NoEncoding(e.op)

    def power(self, e, a, n):
        q = rational_value(n)
        if q is not None and q.q == 1:
            factors = f"(let ((u {self.text(a)})) (* 1.0 1.0 {'u ' * abs(int(q.p))}))"
            return factors if q >= 0 else f"(/ 1.0 {factors})"
        if q is not None and q.q <= 12:
            return self.such_that(e, lambda y: implies(le(0, a), all_of(le(0, y), eq(y**q.q, a**q.p))))
        if n.sort == INT and a.free <= self.constants:
            up = [
                self.iterated((a, "^"), Num(1), k, "1.0", lambda last, _: f"(* {last} {self.text(a)})") for k in (n, -n)
            ]
            return f"(/ {up[0]} {up[1]})"
        return (
            f"(^ {self.text(a)} {self.text(n)})" if self.solver == "z3" else self.text(call("exp", n * call("log", a)))
        )

    def line(self, x, k):
        r = recurrence_of(x)
        text = self.text(body_at(r.step, k - r.offset)) if r.step else "0.0"
        text = f"(ite {self.text(lt(k, r.offset))} 0.0 {text})"
        for n, value in r.starts.items():
            text = f"(ite {self.text(eq(k, n))} {self.text(value)} {text})"
        return text

    def spectral(self, op, A, y):
        if op == "spectral_radius":
            a, b, z = self.new(), self.new(), self.new(COMPLEX)
            root = eq(sum(c * z**k for k, c in enumerate(reversed(characteristic(A)))), 0)
            root = substitute(root, {z: a + call("I") * b})
            within = forall(a, LINE, forall(b, LINE, implies(root, le(a**2 + b**2, y**2))))
            return all_of(le(0, y), within, exists(a, LINE, exists(b, LINE, all_of(root, eq(a**2 + b**2, y**2)))))
        if op == "norm":
            return all_of(le(0, y), self.spectral("eig_max", matrix_product(tuple(zip(*A, strict=True)), A), y**2))
        gap = shifted(y, A) if op == "eig_max" else shifted(-y, tuple(tuple(-x for x in row) for row in A))
        return all_of(semidefinite(gap), eq(principal_minors(gap, len(A))[0], 0))

    def without_binder_values(self, e):
        match e:
            case App("le" | "lt" | "eq" as op, (a, b)) if "limit" in (a.op, b.op) and op == "eq":
                limit, value = (a, b) if a.op == "limit" else (b, a)
                return self.tends(limit, value)
            case App("ne", (a, b)) if "limit" in (a.op, b.op) or {a.op, b.op} & {"sup", "inf"}:
                return App("not", (eq(a, b),))
            case App("eq", (a, b)) if {a.op, b.op} & {"sup", "inf"}:
                return all_of(le(a, b), le(b, a))
            case App("lt", (a, b)) if {a.op, b.op} & {"sup", "inf"}:
                return App("not", (le(b, a),))
            case App("le", (a, b)) if a.op == "sup" or b.op == "inf":
                binder = a if a.op == "sup" else b
                x = self.new(binder.variables[0].sort)
                return forall(x, binder.args[0], replace(e, {binder: body_at(binder, x)}))
            case App("le", (a, b)) if b.op == "sup" or a.op == "inf":
                binder, eps = (b if b.op == "sup" else a), self.new()
                x = self.new(binder.variables[0].sort)
                close = exists(x, binder.args[0], replace(le(a, b + eps), {binder: body_at(binder, x)}))
                return forall(eps, LINE, implies(lt(0, eps), close))
        return e

    def tends(self, limit, value):
        (domain, point), x, eps, delta = limit.args, self.new(limit.variables[0].sort), self.new(), self.new()
        if value.sort.kind == "infinity":
            raise NoEncoding("an infinite limit")
        near = (
            lt(delta, x)
            if point is OO
            else lt(x, -delta)
            if point is MINUS_OO
            else all_of(lt(0, call("abs", x - point)), lt(call("abs", x - point), delta))
        )
        close = forall(x, domain, implies(near, lt(call("abs", body_at(limit, x) - value), eps)))
        return forall(eps, LINE, implies(lt(0, eps), exists(delta, LINE, all_of(lt(0, delta), close))))


def script(proposition, solver, conclusion):
    """Satisfiable just if `conclusion` fails."""
    out = Script(solver)
    conditions = [membership(d.variable, d.domain) for d in proposition.declarations]
    if any(d.variable.sort.element.kind in ("function", "vector") for d in proposition.declarations):
        raise NoEncoding("a function class")
    failure = all_of(*conditions, *proposition.assumptions, App("not", (conclusion,)))
    if proposition.eventually:
        threshold = out.new()
        failure = all_of(le(threshold, proposition.eventually), failure)
        for d in reversed(proposition.declarations):
            failure = exists(d.variable, LINE, failure) if d.variable.sort.is_real else failure
        failure = forall(threshold, LINE, failure)
    for d in proposition.declarations if not proposition.eventually else ():
        out.declare(d.variable)
    out.require(failure)
    return "\n".join(out.lines)


def logic(text):
    """The narrowest one, since cvc5 chooses its methods by it."""
    if re.search(r"Int|_int|_real", text):
        return "ALL"
    quantified, transcendental = (
        re.search(r"\((forall|exists) ", text),
        re.search(r"\((exp|sin|cos|tan|arctan|sqrt) |real.pi", text),
    )
    return f"{'' if quantified else 'QF_'}NRA{'T' if transcendental else ''}"


def satisfiable(text, solver):
    if solver == "z3":
        engine = z3.Solver()
        engine.from_string(text)
        return {"sat": True, "unsat": False}.get(str(engine.check()))
    engine = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(engine)
    options = "(set-option :fmf-fun true)" if "define-fun-rec" in text else ""
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, f"{options}(set-logic {logic(text)})\n{text}", "claim")
    while not (command := parser.nextCommand()).isNull():
        command.invoke(engine, parser.getSymbolManager())
    answer = engine.checkSat()
    return True if answer.isSat() else False if answer.isUnsat() else None


def decide(proposition, solver):
    """Yields its verdict, and then perhaps a better one: an empty domain takes a second question."""
    try:
        found = satisfiable(script(proposition, solver, proposition.statement), solver)
        yield {True: "refuted", False: "proved", None: "undecided"}[found]
        if found is False and satisfiable(script(proposition, solver, FALSE), solver) is False:
            yield "vacuous"
    except (NoEncoding, Rejected):
        return
