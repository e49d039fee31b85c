"""The value of an expression, in any number system.

A tree is compiled to straight-line programs over one bank of registers, with a register for each distinct subterm. An
instruction runs only while its register is empty, and assigning a variable empties just the registers that depend on
it. So a shared subterm is computed once, and whatever does not change in a loop is computed outside it. Statements and
binders are single instructions, which run their parts on demand; a binder works on its own copy of the registers.

Trusted: the kernel evaluates closed statements with this module.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import cast

from symbolic.language.matrices import entrywise
from symbolic.language.numbers import Numbers
from symbolic.language.runs import Recurrence, recurrences
from symbolic.language.signatures import ABOUT_BINDERS, INTERVALS, MAY_BE_INFINITE, RELATIONS, integer_value
from symbolic.language.sorts import BOOL
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.truth import (
    ANYTHING,
    FAILS,
    HOLDS,
    UNDEFINED,
    CannotTell,
    Truth,
    Undefined,
    conjunction,
    equivalence,
    negation,
)
from symbolic.language.values import Body, Infinity, Interval, Value, finite

_TAKES_INFINITY = (*RELATIONS, *INTERVALS, *ABOUT_BINDERS)
_CONNECTIVES = ("not", "and", "or", "implies", "iff", "surely", "regardless")

_Instruction = tuple[int, Callable[..., Value], int, int]
"""The register to fill, a function, and the registers of its one or two operands. With none, it takes the frame."""


def evaluate(expr: Expr, numbers: Numbers, point: Mapping[Var, Value] | None = None) -> Value:
    """A statement gives a `Truth`. A term gives its value, or raises `Undefined` or `CannotTell`."""
    frame = Program(numbers, expr).frame()
    for x, value in (point or {}).items():
        frame.assign(x, value)
    return frame.value(expr)


class Frame:
    """Values for variables, and all that has been computed from them."""

    __slots__ = ("program", "registers")

    def __init__(self, program: Program, registers: list[Value]) -> None:
        self.program, self.registers = program, registers

    def copy(self) -> Frame:
        return Frame(self.program, self.registers.copy())

    def assign(self, x: Var, value: Value) -> None:
        if (dependents := self.program.dependents.get(id(x))) is not None:
            registers = self.registers
            for register in dependents:
                registers[register] = None
            registers[dependents[0]] = value

    def value(self, expr: Expr) -> Value:
        """Of any subterm of the program's expressions."""
        program, registers = self.program, self.registers
        result = program.register[id(expr)]
        if registers[result] is None:
            for register, f, a, b in program.plans[result] or program.plan(expr):
                if registers[register] is None:
                    if b >= 0:
                        registers[register] = f(registers[a], registers[b])
                    else:
                        registers[register] = f(registers[a]) if a >= 0 else f(self)
        return registers[result]

    def known(self, expr: Expr) -> Value:
        """The value if it has been computed, or else None."""
        return self.registers[self.program.register[id(expr)]]

    def body(self, binder: Bind) -> Body:
        return Closure(self.copy(), binder)


class Closure:
    """The body of a binder as a function of its variables. `frame` holds the values of the free ones."""

    __slots__ = ("binder", "cost", "frame")

    def __init__(self, frame: Frame, binder: Bind) -> None:
        self.frame, self.binder, self.cost = frame, binder, frame.program.cost(binder.variables[-1])

    def __call__(self, *values: Value) -> Value:
        frame = self.frame
        frame.program.numbers.spend(self.cost)
        for x, value in zip(self.binder.variables, values, strict=True):
            frame.assign(x, value)
        if isinstance(result := frame.value(self.binder.body), Infinity):
            raise CannotTell("an infinite value under a binder")
        return result


class Program:
    """Nodes are looked up by `id`, which is faster than their structural hash; `nodes` keeps them alive."""

    def __init__(self, numbers: Numbers, *exprs: Expr) -> None:
        self.numbers = numbers
        self.nodes = list(subterms(*exprs, under_binders=True))
        self.register = {id(node): i for i, node in enumerate(self.nodes)}
        self.plans: list[list[_Instruction]] = [[] for _ in self.nodes]
        self._instructions: dict[int, _Instruction] = {}
        self.dependents: dict[int, list[int]] = {}  # a variable precedes all that depends on it, so it comes first
        for i, node in enumerate(self.nodes):
            for x in node.free:
                self.dependents.setdefault(id(x), []).append(i)

    def frame(self) -> Frame:
        return Frame(self, [None] * len(self.nodes))

    def cost(self, x: Var) -> int:
        """How many operations a new value of x costs, loops aside."""
        return 1 + len(self.dependents.get(id(x), ()))

    def plan(self, expr: Expr) -> list[_Instruction]:
        needed, stack = set(), [expr]
        while stack:
            node = stack.pop()
            if (register := self.register[id(node)]) not in needed:
                needed.add(register)
                stack.extend(() if node.sort == BOOL else node.args)
        for register in needed - self._instructions.keys():
            self._instructions[register] = self._compile(register, self.nodes[register])
        plan = self.plans[self.register[id(expr)]] = [self._instructions[register] for register in sorted(needed)]
        return plan

    def _compile(self, register: int, node: Expr) -> _Instruction:
        if node.op in _CONNECTIVES:
            return register, partial(self._connect, node), -1, -1
        if isinstance(node, Bind):
            run = partial(self._bind, node)
            return register, partial(_truth_of, run) if node.sort == BOOL else run, -1, -1
        f = self._operation(node)
        if node.op not in _TAKES_INFINITY and any(arg.op in MAY_BE_INFINITE for arg in node.args):
            f = partial(_on_finite, f)
        if node.sort == BOOL:
            return register, partial(_truth_of, partial(_apply, f, node.args)), -1, -1
        match [self.register[id(arg)] for arg in node.args]:
            case [a]:
                return register, f, a, -1
            case [a, b]:
                return register, f, a, b
        return register, partial(_apply, f, node.args), -1, -1

    def _operation(self, node: Expr) -> Callable[..., Value]:
        numbers, op, args = self.numbers, node.op, node.args
        if isinstance(node, Num):
            return partial(numbers.number, node.value)
        if op in RELATIONS:
            return self._relation(node)
        if op in INTERVALS:
            return partial(Interval, op)
        f = numbers.function(op)
        match op:
            case "add" | "sub" | "neg" | "conj" if node.sort.is_matrix:
                return partial(self._entrywise, f)
            case "mul" | "div" if args[0].sort.is_matrix:
                return lambda a, c: self._entrywise(lambda x: f(x, c), a)
            case "mul" if args[1].sort.is_matrix:
                return lambda c, a: self._entrywise(partial(f, c), a)
            case "min" | "max":
                return lambda *values: reduce(f, values)
            case "set":
                return lambda *values: values
            case "indicator":
                return partial(_indicator, numbers)
            case "provided" if op not in numbers.table:
                return partial(_provided, numbers)
            case "whole":
                return lambda: None
            case "finite":
                return lambda value: FAILS if isinstance(value, Infinity) else HOLDS
            case "rises" | "falls":
                return lambda value: HOLDS if value is (Infinity.PLUS if op == "rises" else Infinity.MINUS) else FAILS
            case "table":
                indices = [cast(int, integer_value(index)) for index in args[1::2]]
                return lambda default, *pairs: lambda n: pairs[2 * indices.index(n) + 1] if n in indices else default
            case "component":
                return lambda run, _: partial(run.term, integer_value(args[1]))
        return f

    def _relation(self, node: Expr) -> Callable[..., Truth]:
        op = {"gt": "lt", "ge": "le", "ne": "eq"}.get(node.op, node.op)
        f = self.numbers.same_matrix if node.args[0].sort.is_matrix else partial(self.numbers.relation, op)
        if node.op == "ne":
            return lambda a, b: negation(f(a, b))
        return f if op == node.op else lambda a, b: f(b, a)

    def _entrywise(self, f: Callable[..., Value], *matrices: Value) -> Value:
        self.numbers.spend(len(matrices[0]) * len(matrices[0][0]))
        return entrywise(f, *matrices)

    def _connect(self, node: Expr, frame: Frame) -> Truth:
        """`a or b` is `not (not a and not b)`, and `a implies b` is `not (a and not b)`."""
        op, first = node.op, frame.value(node.args[0])
        if op == "not":
            return negation(first)
        if op == "surely":
            return (first & (HOLDS | FAILS)) | (first & UNDEFINED) >> 1
        if op == "regardless":
            return (first & (HOLDS | FAILS)) | (first & UNDEFINED) >> 2
        if op == "iff":
            return equivalence(first, frame.value(node.args[1]))
        result = negation(first) if op == "or" else first
        for part in node.args[1:]:
            if self.numbers.ever(result & HOLDS):
                result = conjunction(result, frame.value(part) if op == "and" else negation(frame.value(part)))
        return result if op == "and" else negation(result)

    def _bind(self, node: Bind, frame: Frame) -> Value:
        args = [frame.value(arg) for arg in node.args]
        if node.op == "run":
            return _Run(node, frame.copy(), args)
        if node.op == "sequence":
            body = frame.body(node)
            return lambda n: body(self.numbers.whole(n))
        return self.numbers.bind(node, frame.body(node), *(map(finite, args) if node.op == "diff" else args))


def _apply(f: Callable[..., Value], args: tuple[Expr, ...], frame: Frame) -> Value:
    return f(*map(frame.value, args))


def _indicator(numbers: Numbers, truth: Truth) -> Value:
    for value, certain in ((1, HOLDS), (0, FAILS)):
        if not numbers.ever(truth != certain):
            return numbers.whole(value)
    raise CannotTell("whether an event occurs")


def _provided(numbers: Numbers, value: Value, condition: Truth) -> Value:
    if not numbers.ever(condition & HOLDS):
        raise Undefined("a term outside its domain")
    if numbers.ever(condition != HOLDS):
        raise CannotTell("whether a term lies in its domain")
    return value


def _on_finite(f: Callable[..., Value], *values: Value) -> Value:
    return f(*map(finite, values))


def _truth_of(run: Callable[[Frame], Truth], frame: Frame) -> Truth:
    try:
        return run(frame)
    except Undefined:
        return UNDEFINED
    except CannotTell as obstacle:
        frame.program.numbers.obstacle = str(obstacle)
        return ANYTHING


class _Needed(Exception):
    """A line has met a term that is not yet known. Its arguments are the run, the sequence's number and the index."""


class _Run:
    """The terms of a system of recurrences, each computed once. A stack of our own stands in for recursion."""

    def __init__(self, node: Bind, frame: Frame, rests: list[Value]) -> None:
        self.system, self.frame, self.rests = recurrences(node), frame, rests
        self.terms: dict[tuple[int, int], Value] = {}
        for i, x in enumerate(node.variables):
            frame.assign(x, partial(self._read, i))
        self.is_in_a_line = False
        self.reached = [max(r.offset, -frame.program.numbers.longest) for r in self.system]
        self.steps = [frame.body(r.step) if r.step else None for r in self.system]

    def term(self, i: int, n: int) -> Value:
        """The earlier terms come first, so that a line seldom has to wait."""
        if self.steps[i] and n <= self.frame.program.numbers.longest:
            while self.reached[i] < n:
                self._compute(i, self.reached[i])
                self.reached[i] += 1
        self._compute(i, n)
        return self._known(i, n)

    def _compute(self, i: int, n: int) -> None:
        waiting = {} if (i, n) in self.terms else {(i, n): None}  # a stack that is quick to search
        while waiting:
            key = next(reversed(waiting))
            try:
                self.is_in_a_line = True
                self.terms[key] = self._line(self.system[key[0]], *key)
            except (Undefined, CannotTell) as failure:
                self.terms[key] = type(failure)(*failure.args)
            except _Needed as needed:
                run, other = needed.args[0], needed.args[1:]
                if run is not self:
                    raise
                if other in waiting:
                    raise CannotTell("a term is given through itself") from None
                waiting[other] = None
                continue
            finally:
                self.is_in_a_line = False
            waiting.popitem()

    def _read(self, i: int, n: int) -> Value:
        """The entries of a table are worked out only when they are read, which may be after its line is done."""
        return self._known(i, n) if self.is_in_a_line or (i, n) in self.terms else self.term(i, n)

    def _known(self, i: int, n: int) -> Value:
        value = self.terms.get((i, n))
        if value is None:
            raise _Needed(self, i, n)
        if isinstance(value, Exception):
            raise type(value)(*value.args)
        return value

    def _line(self, recurrence: Recurrence, i: int, n: int) -> Value:
        numbers, step = self.frame.program.numbers, self.steps[i]
        if n in recurrence.starts:
            return finite(self.frame.value(recurrence.starts[n]))
        if step is None or n < recurrence.offset:
            return self.rests[i](n)
        if n > numbers.longest:
            raise CannotTell("a term too far along a recurrence")
        return step(numbers.whole(n - recurrence.offset))
