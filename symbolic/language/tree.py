"""The expression tree: numbers, variables, applications and binders. Statements and domains are expressions too.

Nodes are immutable, well sorted (`operations` lists every operation) and interned, so `a is b` decides equality and a
shared subterm is stored once. `App` and `Bind` keep exactly what they are given. The arithmetic operators fold
constants and drop 0 and 1; that can erase an undefined point, so they are for tactics, not for a user's statement.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TypeVar
from weakref import WeakValueDictionary
from zlib import crc32

from flint import fmpq, fmpz

from symbolic.language.operations import application_sort, binder_sort
from symbolic.language.sorts import INT, REAL, Sort

Rational = int | fmpz | fmpq
_Node = TypeVar("_Node", bound="Expr")
_interned: WeakValueDictionary[Hashable, Expr] = WeakValueDictionary()


class Expr:
    """`size` counts nodes as if nothing were shared; `ops` holds every operation that occurs."""

    __slots__ = ("__weakref__", "_hash", "args", "free", "op", "ops", "size", "sort")
    op: str
    args: tuple[Expr, ...]
    sort: Sort
    free: frozenset[Var]
    ops: frozenset[str]
    size: int
    _hash: int

    def __hash__(self) -> int:
        # Structural, so that the order of a set of nodes is the same in every process.
        return self._hash

    @property
    def children(self) -> tuple[Expr, ...]:
        return self.args

    @property
    def rational(self) -> fmpq | None:
        """The value, if this is a numeral."""
        return None

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.args))})" if self.args else self.op

    def __add__(self, other: Operand) -> Expr:
        return _fold("add", self, term(other))

    def __radd__(self, other: Operand) -> Expr:
        return _fold("add", term(other), self)

    def __sub__(self, other: Operand) -> Expr:
        return _fold("sub", self, term(other))

    def __rsub__(self, other: Operand) -> Expr:
        return _fold("sub", term(other), self)

    def __mul__(self, other: Operand) -> Expr:
        return _fold("mul", self, term(other))

    def __rmul__(self, other: Operand) -> Expr:
        return _fold("mul", term(other), self)

    def __truediv__(self, other: Operand) -> Expr:
        return _fold("div", self, term(other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return _fold("div", term(other), self)

    def __pow__(self, other: Operand) -> Expr:
        return _fold("pow", self, term(other))

    def __neg__(self) -> Expr:
        if isinstance(self, Num):
            return Num(-self.value)
        return self.args[0] if self.op == "neg" else App("neg", (self,))


Operand = Expr | Rational


def _create(cls: type[_Node], key: Hashable, op: str, args: tuple[Expr, ...], sort: Sort, label: str = "") -> _Node:
    node = object.__new__(cls)
    node.op, node.args, node.sort = op, args, sort
    node.free = frozenset().union(*[arg.free for arg in args])
    node.ops = frozenset((op,)).union(*[arg.ops for arg in args])
    node.size = 1 + sum([arg.size for arg in args])
    node._hash = hash((crc32((op + label).encode()), *[arg._hash for arg in args]))
    _interned[key] = node
    return node


class Num(Expr):
    __slots__ = ("value",)
    __match_args__ = ("value",)
    value: fmpq

    def __new__(cls, value: Rational) -> Num:
        value = fmpq(value)
        key = (int(value.p), int(value.q))
        if not isinstance(node := _interned.get(key), Num):
            node = _create(cls, key, "number", (), INT if key[1] == 1 else REAL)
            node.value, node._hash = value, hash(key)
        return node

    @property
    def rational(self) -> fmpq:
        return self.value

    def __reduce__(self) -> tuple[object, ...]:
        return Num, (self.value,)

    def __repr__(self) -> str:
        return str(self.value)


class Var(Expr):
    """A variable ranges over its sort: an interval holds only integers when its variable has sort INT."""

    __slots__ = ("name",)
    __match_args__ = ("name",)
    name: str

    def __new__(cls, name: str, sort: Sort = REAL) -> Var:
        key = (name, sort)
        if not isinstance(node := _interned.get(key), Var):
            node = _create(cls, key, "variable", (), sort, name)
            node.name, node.free = name, frozenset((node,))
        return node

    def __reduce__(self) -> tuple[object, ...]:
        return Var, (self.name, self.sort)

    def __repr__(self) -> str:
        return self.name


class App(Expr):
    __slots__ = ()
    __match_args__ = ("op", "args")

    def __new__(cls, op: str, args: tuple[Expr, ...] = ()) -> App:
        key = (op, *map(id, args))
        if not isinstance(node := _interned.get(key), App):
            node = _create(cls, key, op, args, application_sort(op, args))
        return node

    def __reduce__(self) -> tuple[object, ...]:
        return App, (self.op, self.args)


class Bind(Expr):
    """`variables` are bound in `body` alone; `args` (a domain, a point) lie outside their scope."""

    __slots__ = ("body", "variables")
    __match_args__ = ("op", "variables", "args", "body")
    variables: tuple[Var, ...]
    body: Expr

    def __new__(cls, op: str, variables: tuple[Var, ...], args: tuple[Expr, ...], body: Expr) -> Bind:
        key = (op, tuple(map(id, variables)), *map(id, args), id(body))
        if not isinstance(node := _interned.get(key), Bind):
            node = _create(cls, key, op, (*args, body), binder_sort(op, variables, args, body))
            node.variables, node.args, node.body = variables, args, body
            node.free = body.free.difference(variables).union(*[arg.free for arg in args])
        return node

    @property
    def children(self) -> tuple[Expr, ...]:
        return (*self.args, self.body)

    def __reduce__(self) -> tuple[object, ...]:
        return Bind, (self.op, self.variables, self.args, self.body)

    def __repr__(self) -> str:
        return f"{self.op}({self.body!r}, {', '.join(map(repr, (*self.variables, *self.args)))})"


ZERO, ONE = Num(0), Num(1)


def term(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Num(value)


def _fold(op: str, a: Expr, b: Expr) -> Expr:
    if isinstance(a, Num) and isinstance(b, Num):
        p, q = a.value, b.value
        if op in ("add", "sub", "mul"):
            return Num(p + q if op == "add" else p - q if op == "sub" else p * q)
        if op == "div" and q != 0:
            return Num(p / q)
        if op == "pow" and q.q == 1 and abs(q) * p.height_bits() <= 4096 and (p != 0 or q >= 0):
            return Num(p ** int(q.p))
    if b is (ZERO if op in ("add", "sub") else ONE):
        return a
    if a is ZERO and op in ("add", "sub"):
        return b if op == "add" else -b
    if op in ("add", "sub") and (b.op == "neg" or (isinstance(b, Num) and b.value < 0)):
        return App("sub" if op == "add" else "add", (a, -b))
    if op == "mul" and a is ONE:
        return b
    if op == "mul" and ZERO in (a, b) and a.sort.is_number and b.sort.is_number:
        return ZERO
    if op == "pow" and b is ZERO and a.sort.is_number:
        return ONE
    if op == "mul" and a.sort.is_matrix and b.sort.is_matrix:
        op = "matmul"
    return App("matpow" if op == "pow" and a.sort.is_matrix else op, (a, b))
