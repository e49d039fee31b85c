"""Telling which terms are equal, quickly, and as the kernel's expansion will (`verify.kernel.entries`).

A term's key is its value in a pseudo-random model modulo a prime: arithmetic is what it is, and each atom is a hash of
its operation and of the keys of its operands. A defined atom has the key of its definition. Equal keys are only a
guess; the kernel checks whatever rests on one.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from zlib import crc32

from symbolic.language.build import ORIGIN
from symbolic.language.sorts import BOOL, DOMAIN, VECTOR
from symbolic.language.traversal import canonical, rebuild, replace
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.expansion import is_expanded, written_out
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import operands
from verify.search.terms.rational import tidy

PRIME = 2**61 - 1
Coordinates = Mapping[Expr, Expr]
"""The coefficient of each vector atom."""


def is_arithmetic(term: Expr) -> bool:
    return is_expanded(term) and operands(term) is not None


def is_measure(term: Expr) -> bool:
    """An inner product or a norm of abstract vectors."""
    return term.op in ("dot", "norm") and term.args[0].sort == VECTOR


def is_function_of_numbers(term: Expr) -> bool:
    """As a root or a maximum is."""
    return isinstance(term, App) and term.sort.is_number and all(arg.sort.is_number for arg in term.args)


def is_call(term: Expr) -> bool:
    """An atom of which only facts can tell: a term of a sequence, a value, a gradient, a sum."""
    if not term.children or term.sort in (BOOL, DOMAIN) or term.op in ("component", "run"):
        return False
    return not (operands(term) is not None or is_measure(term))


@lru_cache(maxsize=1 << 12)
def parts_of(expr: Expr) -> tuple[Expr, ...]:
    """The subterms, each after its parts: also those in a binder's body, but none in the lines of a run."""
    if expr.op == "component" or (expr.op == "at" and expr.sort == BOOL):
        return ()
    return (*dict.fromkeys(part for child in expr.children for part in parts_of(child)), expr)


@lru_cache(maxsize=1 << 12)
def free_parts(expr: Expr) -> tuple[Expr, ...]:
    """Those of `parts_of` that mention no variable that is bound in the term."""
    parts = parts_of(expr)
    bound = {x for part in parts if isinstance(part, Bind) for x in part.variables}
    if not bound:
        return parts
    inner = (
        part for child in expr.children for part in free_parts(child) if child in expr.args or _outside(part, expr)
    )
    return (*dict.fromkeys(inner), expr)


def _outside(part: Expr, binder: Expr) -> bool:
    return not isinstance(binder, Bind) or part.free.isdisjoint(binder.variables)


def addends(term: Expr) -> Iterator[Expr]:
    if term.op in ("add", "sub", "neg"):
        yield from addends(term.args[0]) if term.op != "neg" else ()
        yield from (t if term.op == "add" else -t for t in addends(term.args[-1]))
    else:
        yield term


def with_index(expr: Expr, n: Var, value: Expr) -> Expr:
    """With a value for n, but not where n is a parameter of a run."""
    runs = {t.args[0]: t.args[0] for t in parts_of(expr) if t.op == "at" and t.args[0].op == "component"}
    return replace(expr, {**runs, n: value})


class Terms:
    """`unfolded` gives the equation `term == line` for an atom that is to be replaced, as a term of a run is."""

    def __init__(self, unfolded: Callable[[Expr], Expr | None]) -> None:
        self._unfolded = unfolded
        self._equations: dict[int, Expr | None] = {}
        self._first: dict[int, Expr] = {}
        self._keys: dict[Expr, int] = {}
        self._names: dict[Expr, int] = {}
        self._coordinates: dict[Expr, Coordinates] = {}
        self._calls: dict[Expr, dict[int, Expr]] = {}

    def define(self, equation: Expr) -> None:
        """From now on the right side stands for the atom on the left. That may rename the atoms defined before."""
        equations = [*filter(None, self._equations.values()), equation]
        self._equations[self.name(equation.args[0])] = equation
        while True:
            for cache in (self._keys, self._names, self._coordinates, self._calls, self._first):
                cache.clear()
            renamed = {self.name(e.args[0]): e for e in equations}
            if all(self._equations.get(name) for name in renamed):
                return
            self._equations |= {name: e for name, e in renamed.items() if not self._equations.get(name)}

    def name(self, atom: Expr) -> int:
        """The key that the atom has if it is not defined."""
        if atom not in self._names:
            if isinstance(atom, App):
                keys = [self.key(arg) for arg in atom.args]
                keys = [keys[0] * keys[-1] % PRIME] if is_measure(atom) else keys
                self._names[atom] = pow(hash((crc32(atom.op.encode()), *keys)), 17, PRIME)  # a hash is nearly additive
            else:
                self._names[atom] = hash((hash(canonical(atom)), 0))
        return self._names[atom]

    def equation(self, atom: Expr) -> Expr | None:
        if not is_expanded(atom):
            return None
        if (name := self.name(atom)) not in self._equations and atom.op in (
            "at",
            "pow",
            "sum",
            "product",
            "sqrt",
            "log",
            "exp",
        ):
            self._equations[name] = self._unfolded(atom)
        return self._equations.get(name)

    def value(self, atom: Expr) -> Expr | None:
        """What stands for the atom, if anything does."""
        if (atom.op == "at" or (atom.op == "sum" and is_expanded(atom))) and (line := written_out(atom)):
            return line
        equation = self.equation(atom)
        return equation and equation.args[1]

    def atom(self, term: Expr) -> Expr:
        """The first that was seen of the atoms that are equal to this one."""
        return self._first.setdefault(self.name(term), term)

    def key(self, expr: Expr) -> int:
        if expr not in self._keys:
            self._keys[expr] = self._key(expr) % PRIME
        return self._keys[expr]

    def _key(self, expr: Expr) -> int:
        if (number := rational_value(expr)) is not None:
            return int(number.p) * pow(int(number.q), -1, PRIME)
        if is_arithmetic(expr) or (expr.op == "dot" and is_measure(expr)):
            if expr.op == "pow":
                base, n = expr.args[0], int(rational_value(expr.args[1]) or 0)
                if base.op == "norm" and is_measure(base) and n % 2 == 0:
                    base = base.args[0]
                return pow(self.key(base) or int(n < 0), n, PRIME)
            a, b = self.key(expr.args[0]), self.key(expr.args[-1])
            if expr.op in ("mul", "dot", "div"):
                return a * (pow(b or 1, -1, PRIME) if expr.op == "div" else b)
            return a + b if expr.op == "add" else a - b if expr.op == "sub" else -a
        if expr is ORIGIN or (is_measure(expr) and self.key(expr.args[0]) == 0):
            return 0
        value = self.value(expr)
        return self.key(value) if value else self.name(expr)

    def coordinates(self, vector: Expr) -> Coordinates:
        if vector not in self._coordinates:
            self._coordinates[vector] = self._expanded(vector)
        return self._coordinates[vector]

    def _expanded(self, vector: Expr) -> Coordinates:
        match vector:
            case App("origin"):
                return {}
            case App("add" | "sub" as op, (u, v)):
                found = dict(self.coordinates(u))
                for atom, c in self.coordinates(v).items():
                    found[atom] = found.get(atom, ZERO) + (c if op == "add" else -c)
                return {atom: c for atom, c in found.items() if self.key(c)}
            case App("neg", (u,)):
                return {atom: -c for atom, c in self.coordinates(u).items()}
            case App("mul" | "div" as op, (a, b)):
                u, factor = (a, b) if a.sort == VECTOR else (b, a)
                parts = self.coordinates(u).items() if self.key(factor) else ()
                return {atom: c / factor if op == "div" else factor * c for atom, c in parts}
        value = self.value(vector)
        return self.coordinates(value) if value else {self.atom(vector): ONE}

    def ratio(self, u: Expr, v: Expr) -> Expr | None:
        """The number t with u = t·v, for a vector v that is not 0."""
        own, other = self.coordinates(u), self.coordinates(v)
        t = next((own.get(atom, ZERO) / c for atom, c in other.items()), None)
        return tidy(self.plain(t)) if t and own.keys() <= other.keys() and self.key(u) == self.key(t * v) else None

    def plain(self, expr: Expr) -> Expr:
        """A number or a comparison with its definitions put in, and with one way to write each atom."""
        if rational_value(expr) is not None:
            return expr
        if expr.sort == BOOL or is_arithmetic(expr):
            return rebuild(expr, [self.plain(arg) for arg in expr.args])
        if value := self.value(expr) or (is_measure(expr) and self.key(expr) == 0 and ZERO):
            return self.plain(value)
        first = self.atom(expr)
        return rebuild(first, [self.plain(arg) for arg in first.args]) if is_function_of_numbers(first) else first

    def calls(self, expr: Expr) -> Mapping[int, Expr]:
        """By their names, each after those that it is made from; those in definitions too."""
        if expr not in self._calls:
            found: dict[int, Expr] = {}
            for part in free_parts(expr):
                if is_call(part) or (isinstance(part, Var) and is_expanded(part)):
                    if value := self.value(part):
                        found.update(self.calls(value))
                    found.setdefault(self.name(part), part)
            self._calls[expr] = found
        return self._calls[expr]

    def definitions(self, exprs: Iterable[Expr]) -> list[Expr]:
        """The equations that the kernel needs to expand these terms as they are here, each after those that it uses."""
        seen: set[Expr] = set()

        def visit(expr: Expr) -> Iterator[Expr]:
            if expr not in seen and expr.op != "component":
                seen.add(expr)
                for arg in expr.args if isinstance(expr, App) else ():
                    yield from visit(arg)
                if not is_arithmetic(expr) and (value := self.value(expr)):
                    equation = None if written_out(expr) else self.equation(expr)
                    for part in (*equation.args[0].args, value) if equation else (value,):
                        yield from visit(part)
                    yield from [equation] if equation else []

        return list(dict.fromkeys(equation for expr in exprs for equation in visit(expr)))
