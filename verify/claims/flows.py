"""The lines of `run` about functions of time, such as `X''(t) = -3/t*X'(t) - grad(f, X(t))` and `X'(0) = 0`.

A solution X and each of its derivatives below the highest is an unknown map, and the lines are assumptions about them
(see `symbolic.language.operations.continuous`). Where an equation gives the highest derivative, its right side stands
for it. Under a bound the highest derivative is one more map.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from symbolic.language.any_size import SizedSort
from symbolic.language.build import LINE, OO, TRUE, WHOLE, all_of, call, forall, interval, le, provided
from symbolic.language.checker import Checker, require_statement
from symbolic.language.classes import CLASSES
from symbolic.language.declared import Domains, classes_of
from symbolic.language.lifetimes import LIFETIME, POSITIVE, Endless, alive, always_needed, evident_sign, while_alive
from symbolic.language.names import Definition, Scope
from symbolic.language.operations.continuous import is_state
from symbolic.language.sorts import INT, REAL, VECTOR, Sort, SortError, map_sort
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import body_at, rebuild, subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Var
from verify.claims.model import Declaration

MOST_ORDER = 6
_FORM = "write `X'(t) = …`, `X''(t) = …`, `V'(t) <= …` or `X(0) = …`"
_RELATIONS = ("==", "<=", "<", ">=", ">")
_AFTER_THE_START = interval(0, OO, "()")
_CONTINUOUS = (
    *("variable", "add", "sub", "neg", "mul", "abs", "min", "max", "exp", "sin", "cos", "tanh", "atan", "sinh", "cosh"),
    *("norm", "dot", "matmul", "transpose", "sized", "coordinates", "point", "scalar", "column", "rows", "entry"),
)


def is_about_time(line: Node) -> bool:
    """Has the line a call on its left, and not a term of a sequence?"""
    is_line = line.kind in ("=", "in") or (line.kind == "chain" and line.label in _RELATIONS)
    return is_line and bool(line.children[0].head) and line.children[0].label == "()"


def stem(name: str) -> str:
    return name.rstrip("'")


def solution_in(term: Expr) -> str:
    """The name of the solution, if the term may be its value or that of a derivative."""
    return stem(term.args[0].name) if term.op == "apply" and isinstance(term.args[0], Var) else ""


@dataclass(frozen=True, slots=True)
class _Law:
    """A line that holds at every t > 0.

    `stated` is the line for all such t; or for an equation the integral of its right side, which only serves to bind t.
    """

    node: Node
    highest: Var
    stated: Bind

    @property
    def is_equation(self) -> bool:
        return self.stated.op != "forall"


class Flows:
    """`sorts` has the sort of each solution's values, and `maps` the solutions and their derivatives, by name."""

    def __init__(self, lines: Sequence[Node], sorts: Mapping[str, Sort]) -> None:
        self.general = [line for line in lines if _is_general(line)]
        self.starts = [line for line in lines if line not in self.general]
        self.orders: dict[str, int] = {}
        for line in self.general:
            self._add(line)
        for left in (line.children[0] for line in self.starts if stem(line.children[0].head) not in self.orders):
            advice = f"{_FORM}; a formula for a function of time goes in `let`, and a condition in `assume`"
            raise LanguageError(f"no line gives a derivative of `{stem(left.head)}`", left.span, advice)
        self.sorts = {name: sorts.get(name, REAL) for name in self.orders}
        self.maps = {
            name + "'" * n: Var(name + "'" * n, map_sort(REAL, Sort(sort.kind, sort.shape)))
            for name, sort in self.sorts.items()
            for n in range(self.orders[name] + 1)
        }
        self.is_endless = False
        self.assumptions: list[Expr] = []
        self._laws: list[_Law] = []
        self._rates: dict[Expr, Bind | None] = {}
        self._starts: list[Expr] = []

    def _add(self, line: Node) -> None:
        left = line.children[0]
        name, order = stem(left.head), left.head.count("'")
        if order > MOST_ORDER:
            raise LanguageError(f"a line may give at most derivative {MOST_ORDER}", left.span, "write a system")
        others = [other for other in self.general[: self.general.index(line)] if stem(other.children[0].head) == name]
        if others and (self.orders[name] != order or any(map(_is_equation, (line, *others)))):
            advice = "keep one line, and state any further condition in `assume`; a start is `X'(0) = …`"
            raise LanguageError(f"two lines give a derivative of `{name}` at every time", left.span, advice)
        self.orders[name] = order

    def declare(self, checker: Checker, variables: Mapping[str, object]) -> None:
        for line in self.general:
            name = stem(line.children[0].head)
            if name in variables:
                advice = f"remove it from `for`; a start such as `{name}(0) = x0` gives its sort"
                raise LanguageError(f"`{name}` is both a variable and a solution", line.children[0].span, advice)
        for name, X in self.maps.items():
            checker.reserve(name)
            checker.domains[X] = call("functions", LINE, _values(self.sorts[stem(name)]))
        checker.is_extended |= bool(self.maps)

    def read(self, checker: Checker, line: Node, scope: Scope) -> None:
        left, right = line.children
        whole = Node("chain", "==", (left, right), line.span) if _is_equation(line) else line
        sort = self.sorts[stem(left.head)]

        def statement(inner: Scope) -> Expr:
            found = require_statement(checker.formula(whole, inner), whole)
            if _is_equation(line) and not (found.op == "eq" and is_state(found.args[1].sort)):
                raise LanguageError("a solution holds real numbers, matrices or vectors", right.span, _FORM)
            return found

        if line in self.starts:
            self._starts.append(statement(scope))
            return
        counter = left.children[1]
        if isinstance(scope.get(counter.label), Definition):
            advice = "use a new letter for every time, or a numeral for one"
            raise LanguageError(
                f"`{counter.label}` could be the line's own time or the definition", counter.span, advice
            )
        t, stated = checker.binding(counter, REAL, _AFTER_THE_START, scope, statement)
        if _values(sort) is WHOLE and None in (sort.shape or ()):
            advice = f"start it from a variable, as in `{stem(left.head)}(0) = x0` with `x0 in vectors(n)`"
            raise LanguageError(f"nothing fixes the size of `{stem(left.head)}`", left.span, advice)
        self._require_present(stated, {t}, line)
        op, body = ("integral", stated.args[1]) if _is_equation(line) else ("forall", stated)
        binder = Bind(op, (t,), (_AFTER_THE_START,), body)
        self._laws.append(_Law(line, self.maps[left.head], binder))

    def _require_present(self, expr: Expr, present: set[Var], line: Node) -> None:
        """A line looks at its own time, at the start, or over the range between them."""
        for node in subterms(expr):
            if solution_in(node) in self.orders and node.args[1] is not ZERO and node.args[1] not in present:
                advice = "a line may name its own time, 0, and an integral between them"
                raise LanguageError("this line looks at a solution at another time", line.span, advice)
            if isinstance(node, Bind) and not node.free.isdisjoint(self.maps.values()):
                where = node.args[0] if node.args else TRUE
                is_past = node.op == "integral" and where.args[0] is ZERO and where.args[1] in present
                is_inside = is_past or (node.op == "diff" and where in present)
                own = set(node.variables)
                self._require_present(node.body, present | own if is_inside else present - own, line)

    def resolved(self, expr: Expr, domains: Domains, at: Node) -> Expr:
        """With its right side for each highest derivative that an equation gives, and no value before the start."""
        try:
            return self._resolved(expr, domains, {}) if self.maps else expr
        except SortError as error:
            raise _error(error, at) from None

    def _resolved(self, expr: Expr, domains: Domains, done: dict[Expr, Expr]) -> Expr:
        if expr.free.isdisjoint(self.maps.values()):
            return expr
        if expr not in done:
            args = [self._resolved(arg, domains, done) for arg in expr.args]
            if isinstance(expr, Bind):
                ranges = [_range(expr, domains)] if expr.op in ("diff", "limit") else expr.args
                outer = {x: d for x, d in domains.items() if x not in expr.variables}
                inner = outer | {x: d for x, d in zip(expr.variables, ranges, strict=False) if x not in d.free}
                args.append(self._resolved(expr.body, inner, {}))
            is_value = expr.op == "apply" and expr.args[0] in self.maps.values()
            is_given = expr.op == "sized" and expr.args[0].op == "apply" and self._equation(expr.args[0].args[0])
            done[expr] = self._value(args[0], args[1], domains) if is_value else rebuild(expr, args)
            done[expr] = args[0] if is_given else done[expr]
        return done[expr]

    def _equation(self, X: Expr) -> _Law | None:
        return next((law for law in self._laws if law.highest is X and law.is_equation), None)

    def _value(self, X: Expr, time: Expr, domains: Domains) -> Expr:
        sign, law = evident_sign(time, domains), self._equation(X)
        value = body_at(self._rate(law, domains), time) if law else call("apply", X, time)
        is_highest = any(each.highest is X for each in self._laws)
        if is_highest and sign != POSITIVE and not (law and self._holds_at_the_start(law, domains)):
            raise SortError(f"`{X!r}` need not exist at time 0; name it at times in `(0, oo)` alone")
        return value if sign else provided(value, le(0, time))

    def _rate(self, law: _Law, domains: Domains) -> Bind:
        if law.highest not in self._rates:
            self._rates[law.highest] = None
            found = self._resolved(law.stated, domains, {})
            self._rates[law.highest] = found if isinstance(found, Bind) else None
        if (rate := self._rates[law.highest]) is None:
            raise SortError(f"`{law.highest!r}` is given through itself; solve the lines for the highest derivatives")
        return rate

    def _holds_at_the_start(self, law: _Law, domains: Domains) -> bool:
        """If the right side is continuous there, the equation holds at 0 for the derivative from the right."""
        rate = self._rate(law, domains)
        (t,), highest = rate.variables, {each.highest for each in self._laws}
        inner = {**domains, t: interval(0, OO)}

        def is_continuous(node: Expr) -> bool:
            match node:
                case App("apply", (X, _)) if X in self.maps.values():
                    return X not in highest
                case App("grad" | "apply", (f, _)):
                    return any(row.single and row is not CLASSES["differentiable"] for row in classes_of(f, domains))
                case App("div", (_, u)) | App("log", (u,)):
                    return t not in u.free or evident_sign(u, inner) == POSITIVE
                case App("pow" | "sqrt", (u, *exponent)):
                    is_rising = not exponent or (exponent[0].rational or 0) > 0
                    is_whole = bool(exponent) and exponent[0].sort == INT
                    return evident_sign(u, inner) + is_rising >= POSITIVE or (is_rising and is_whole)
            return node.op in _CONTINUOUS

        return all(is_continuous(node) for node in subterms(rate.body) if t in node.free)

    def lived(self, assumptions: Sequence[Expr], links: Sequence[Expr], domains: Domains) -> list[list[Expr]]:
        """Both, each where the solutions reach its times. The lines become `self.assumptions`."""
        if len(self._laws) + len(self._starts) < len(self.general) + len(self.starts) or not self.maps:
            return [list(assumptions), list(links)]
        solutions, first = list(self.maps.values()), self.general[0]
        starts = [self.resolved(s, domains, line) for s, line in zip(self._starts, self.starts, strict=True)]
        try:
            needed = sorted(set.intersection(*(always_needed(link, solutions) for link in links)), key=repr)
            guarded = [all_of(alive(s, solutions), s) for s in (*assumptions, *starts)]
            links = [while_alive(link, solutions, needed) for link in links]
        except Endless:
            self.is_endless, needed, guarded = True, [], [*assumptions, *starts]
        except SortError as error:
            raise _error(error, first) from None
        end = OO if self.is_endless else LIFETIME
        lines = (s for law in self._laws for s in self._stated(law, end, domains))
        self.assumptions = [*dict.fromkeys(lines), *guarded[len(assumptions) :], *needed]
        return [guarded[: len(assumptions)], list(links)]

    def _stated(self, law: _Law, end: Expr, domains: Domains) -> Iterator[Expr]:
        stated = self.resolved(law.stated, domains, law.node)
        assert isinstance(stated, Bind)
        (t,), name = stated.variables, stem(law.highest.name)
        size = Checker()
        size.domains.update(domains)
        values = [size.with_its_size(call("apply", self.maps[name + "'" * n], t)) for n in range(self.orders[name] + 1)]
        for u, v in pairwise(values):
            is_last = v is values[-1]
            is_closed = not is_last or (law.is_equation and self._holds_at_the_start(law, domains))
            changes = call("changes", u, stated.body if is_last and law.is_equation else v)
            yield Bind("moves", (t,), (interval(0, end, "[)" if is_closed else "()"),), changes)
        if not law.is_equation:
            yield forall(t, interval(0, end, "()"), stated.body)

    def declarations(self, domains: Domains) -> list[Declaration]:
        found = [Declaration(X, domains[X]) for X in self.maps.values() if not self._equation(X)]
        return found + [Declaration(LIFETIME, _AFTER_THE_START)] * (bool(found) and not self.is_endless)

    def times(self) -> dict[Node, str]:
        """When each line holds, in words."""
        reach = "for the solutions that exist for all time" if self.is_endless else "for as long as a solution exists"
        return {line: f"for {line.children[0].children[1].label} > 0, {reach}" for line in self.general}


def _is_equation(line: Node) -> bool:
    return line.kind == "=" or line.label == "=="


def _is_general(line: Node) -> bool:
    left = line.children[0]
    if len(left.children) != 2:
        raise LanguageError("a solution has one argument, the time", left.span, _FORM)
    time = left.children[1]
    if time.kind != "name" or time.is_name("pi", "e"):
        if any(part.kind == "name" and not part.is_name("pi", "e") for part in time.walk()):
            advice = "write a letter for every time, or a numeral for one; any other condition goes in `assume`"
            raise LanguageError("it is unclear at which times this line holds", time.span, advice)
        return False
    if not left.head.endswith("'"):
        advice = "a formula for a function of time goes in `let`, and a condition in `assume`"
        raise LanguageError("a line for every time gives a derivative", left.span, advice)
    return True


def _values(sort: Sort) -> Expr:
    if isinstance(sort, SizedSort):
        return call("matrices", *sort.sizes)
    rows, columns = sort.shape or (None, None)
    return call("matrices", rows, columns) if rows and columns else WHOLE if sort == VECTOR or sort.shape else LINE


def _range(binder: Bind, domains: Domains) -> Expr:
    """Where the variable of a derivative or a limit lies, as far as its sign goes. At 0, `diff` looks right."""
    point = binder.args[-1]
    sign = evident_sign(point, domains)
    if sign == POSITIVE or (binder.op == "diff" and sign):
        return interval(0, OO, "()" if sign == POSITIVE else "[)")
    return LINE if binder.op == "diff" else binder.args[0]


def _error(error: SortError, node: Node) -> LanguageError:
    message, _, advice = str(error).partition("; ")
    return LanguageError(message, node.span, advice or _FORM)
