"""What the evaluator asks of a number system, and what every system shares: relations and finite binders.

A system raises `Undefined` only where a term certainly has no value, and `CannotTell` wherever it is not sure.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce

from flint import fmpq

from symbolic.language.matrices import MatrixAlgebra, entries, entrywise
from symbolic.language.matrix_functions import MatrixFunctions
from symbolic.language.sorts import INT
from symbolic.language.tree import Bind, Var
from symbolic.language.truth import (
    EITHER,
    FAILS,
    HOLDS,
    UNDEFINED,
    CannotTell,
    Truth,
    Undefined,
    both,
    negation,
)
from symbolic.language.values import Body, Domain, Infinity, Interval, Matrix, Number, Value, finite

Table = Mapping[str, Callable[..., Value]]


class Numbers(ABC):
    """`table` has a row for each scalar operation of `signatures`, by its name; `min` and `max` take two operands.

    Its rows on matrices are `operator_norm` (at least two rows and columns), `spectral_radius`, `eig_min`, `eig_max`,
    and `psd` and `pd`, which give a `Truth`; the last four check symmetry themselves. An operation with no row cannot
    be told. A row also replaces a shared one of the same name, such as `matmul`, `det` or `at`.
    """

    work = 2_000_000
    """How many more operations loops and matrices may cost."""
    longest = 100_000
    """The most members of a domain that are listed, and the furthest term of a recurrence."""
    obstacle = ""
    """The last reason why the truth of a statement could not be told."""

    def __init__(self, table: Table) -> None:
        self.matrices = MatrixAlgebra(self)
        self.table: dict[str, Callable[..., Value]] = {
            "oo": lambda: Infinity.PLUS,
            "-oo": lambda: Infinity.MINUS,
            "as_number": finite,
            "true": lambda: HOLDS,
            "false": lambda: FAILS,
            "is_integer": self.is_integer,
            "at": lambda sequence, index: sequence(self.integer(index)),
            "field": lambda *parts: parts,
            "along": lambda course, i, time: course.at(time)[self.integer(i)],
            "reaches": lambda course, time: course.reaches(time),
            **self.matrices.table(),
            **MatrixFunctions(self).table(),
            **table,
        }

    @abstractmethod
    def number(self, value: fmpq) -> Number: ...

    @abstractmethod
    def compare(self, op: str, a: Number, b: Number) -> Truth:
        """`lt`, `le` or `eq`; `EITHER` where the numbers are too close to call."""

    @abstractmethod
    def integer(self, a: Number) -> int:
        """Raises `Undefined` if `a` is not an integer."""

    def infinite(self, node: Bind, body: Body, *args: Value) -> Value:
        """A binder that no list of cases settles: any over a domain that is not listed, and limit, near, diff, root."""
        raise CannotTell(f"`{node.op}` needs more than finitely many values")

    def ever(self, truth: Truth) -> bool:
        """Is any bit set?"""
        return bool(truth)

    def spend(self, work: int) -> None:
        if work > self.work:
            raise CannotTell("too many operations")
        self.work -= work

    def function(self, op: str) -> Callable[..., Value]:
        return self.table.get(op) or partial(_missing, op)

    def whole(self, n: int) -> Number:
        return self.number(fmpq(n))

    def is_integer(self, a: Number) -> Truth:
        try:
            self.integer(a)
        except Undefined:
            return FAILS
        except CannotTell:
            return EITHER
        return HOLDS

    def relation(self, op: str, a: Value, b: Value) -> Truth:
        """`lt`, `le` or `eq` between numbers or infinities."""
        if not isinstance(a, Infinity) and not isinstance(b, Infinity):
            return self.compare(op, a, b)
        i, j = (x.value if isinstance(x, Infinity) else 0 for x in (a, b))
        return HOLDS if {"lt": i < j, "le": i <= j, "eq": i == j}[op] else FAILS

    def same_matrix(self, a: Matrix, b: Matrix) -> Truth:
        return reduce(both, entries(entrywise(partial(self.compare, "eq"), a, b)))

    def integer_ends(self, interval: Interval) -> tuple[Value, Value]:
        """The least and the greatest integer of an interval. An infinite end stays as it is."""
        floor, ceil, add = self.function("floor"), self.function("ceil"), self.function("add")
        low, high = interval.low, interval.high
        if not isinstance(low, Infinity):
            low = ceil(low) if interval.brackets[0] == "[" else add(floor(low), self.whole(1))
        if not isinstance(high, Infinity):
            high = floor(high) if interval.brackets[1] == "]" else add(ceil(high), self.whole(-1))
        return low, high

    def members(self, x: Var, domain: Domain) -> Iterable[Value] | None:
        """None unless they are certainly few."""
        if not isinstance(domain, Interval):
            return domain
        low, high = domain.low, domain.high
        if low is Infinity.PLUS or high is Infinity.MINUS:
            return ()
        if low is Infinity.MINUS or high is Infinity.PLUS:
            return None
        if x.sort == INT:
            first, last = map(self.integer, self.integer_ends(domain))
            return map(self.whole, range(first, last + 1)) if last - first < self.longest else None
        if not self.ever(self.compare("le" if domain.brackets == "[]" else "lt", low, high) != FAILS):
            return ()
        return None if domain.brackets != "[]" or self.ever(self.compare("eq", low, high) != HOLDS) else (low,)

    def bind(self, node: Bind, body: Body, *args: Value) -> Value:
        """The value of any binder but `run` and `sequence`."""
        if node.op in ("limit", "near", "diff", "root", "integral", "moves", "course"):
            return self.infinite(node, body, *args)
        lists = [cases for cases in map(self.members, node.variables, args) if cases is not None]
        if len(lists) < len(args):
            return self.infinite(node, body, *args)
        return self.over(node, body, *lists)

    def over(self, node: Bind, body: Body, cases: Iterable[Value], columns: Iterable[Value] = ()) -> Value:
        """The value of a binder whose variable takes just these values."""
        match node.op:
            case "forall":
                return self.every(map(body, cases))
            case "exists":
                return negation(self.every(negation(body(x)) for x in cases))
            case "sum" | "product":
                return self._accumulate(node, map(body, cases))
            case "vector" | "matrix":
                rows, columns = list(cases), list(columns)
                self.matrices.allot(len(rows), len(columns) if node.op == "matrix" else 1)
                return tuple([tuple([body(i, j) for j in columns]) if columns else (body(i),) for i in rows])
            case "such_that":
                raise CannotTell("a domain that a condition narrows")
        graph = [(x, body(x)) for x in cases]
        if not graph:
            raise Undefined(f"`{node.op}` over an empty domain")
        if node.op in ("sup", "inf"):
            return reduce(self.function("max" if node.op == "sup" else "min"), [y for _, y in graph])
        return reduce(partial(self._better, node.op), graph)[0]

    def every(self, cases: Iterable[Truth]) -> Truth:
        result = HOLDS
        for case in cases:
            result = both(result, case)
            if not self.ever(result != FAILS):
                break
        return result

    def _accumulate(self, node: Bind, terms: Iterable[Value]) -> Value:
        terms = iter(terms)
        first, combine = next(terms, None), self.function("add" if node.op == "sum" else "mul")
        if first is not None:
            return reduce(combine if node.sort.is_number else partial(entrywise, combine), terms, first)
        if node.sort.is_number:
            return self.whole(0 if node.op == "sum" else 1)
        rows, columns = node.sort.shape or (None, None)
        if rows is None or columns is None:
            raise CannotTell("the size of an empty sum")
        return self.matrices.zeros(rows, columns)

    def _better(self, op: str, best: tuple[Number, Number], other: tuple[Number, Number]) -> tuple[Number, Number]:
        """Of two points with their values, the one that `argmax` or `argmin` prefers."""
        left, right = (best, other) if certain(self.compare("le", best[0], other[0])) else (other, best)
        worse, better = (left[1], right[1]) if op == "argmax" else (right[1], left[1])
        return right if certain(self.compare("lt", worse, better)) else left


def certain(truth: Truth) -> bool:
    """The answer, for a branch that cannot be taken without it."""
    if truth == UNDEFINED:
        raise Undefined("a condition with no value")
    if truth not in (HOLDS, FAILS):
        raise CannotTell("a comparison is too close to call")
    return bool(truth == HOLDS)


def _missing(op: str, *_: Value) -> Value:
    raise CannotTell(f"no method for `{op}`")
