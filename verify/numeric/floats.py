"""Floating point, at thousands of points at once.

A number is an array whose last axis runs over the points; nan stands for any value that is missing. The axis before
that holds three runs of the same computation. The first is plain, and the other two have every result disturbed by
several hundred rounding errors, so the runs drift apart as far as rounding could have moved the answer, and further. A
comparison is decided only where its gap is well clear of that drift.

Reference: Vignes, A stochastic arithmetic for reliable scientific computation, Math. Comput. Simul. 35 (1993).
"""

import math
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import cycle
from typing import Any

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from symbolic.language.evaluator import Closure
from symbolic.language.matrices import entries, entrywise, order, transpose
from symbolic.language.numbers import Numbers
from symbolic.language.sorts import INT
from symbolic.language.tree import Bind
from symbolic.language.truth import ANYTHING, EITHER, FAILS, HOLDS, CannotTell, Truth, Undefined, negation
from symbolic.language.values import Body, Interval, Matrix, Value
from verify.numeric import quadrature
from verify.numeric.spectra import spectral_table
from verify.numeric.stepping import Stepper

Array = NDArray[Any]

_CLEARANCE = 8.0
_TINY = 1e-300
_LOST = np.array([[0], [_TINY], [0]])
_rng = np.random.default_rng(0)
_DISTURBANCES = list(
    1 + 1e-13 * _rng.uniform(0.1, 1, (1009, 3, 1)) * _rng.choice([-1, 1], (1009, 1, 1)) * np.array([[0], [1], [-1]])
)


def constant(value: complex) -> Array:
    return np.array([[value]])


def plain(a: Array) -> Array:
    """The undisturbed run."""
    return a[..., :1, :]


def drift(a: Array) -> Array:
    result: Array = np.abs(a - plain(a)).max(axis=-2, keepdims=True)
    return result


class Floats(Numbers):
    """Use inside `with numbers.watching()`. Points that need a loop longer than `longest` get nan."""

    def __init__(self, longest: int = 64, work: int = 20_000) -> None:
        self.longest, self.work = longest, work
        self._faults: set[str] = set()
        self._disturbances = cycle(_DISTURBANCES)
        rounded: dict[str, Any] = {op: partial(self._disturbed, f) for op, f in _ROUNDED.items()}
        table: dict[str, Any] = (
            rounded
            | _EXACT
            | spectral_table(self)
            | {"matpow": self._matrix_power, "at": self._at, "is_integer": _is_integer}
            | {"eigenvalue_range": self._eigenvalue_range, "as_symmetric": self._symmetric}
        )
        super().__init__(table)

    def watching(self) -> np.errstate:
        return np.errstate(all="ignore", under="call", over="call", call=lambda fault, _: self._faults.add(fault))

    def number(self, value: fmpq) -> Array:
        if value.height_bits() <= 53:
            return constant(int(value.p) / int(value.q))
        nearest = float(arb(value))
        return self._disturbed(constant, nearest if 0 < abs(nearest) < math.inf else math.nan)

    def whole(self, n: int) -> Array:
        return constant(float(n))

    def integer(self, a: Array) -> int:
        first = plain(a).flat[0]
        if not np.isfinite(first) or (plain(a) != first).any():
            raise CannotTell("a size or an index differs from point to point")
        if first != int(first):
            raise Undefined("not an integer")
        return int(first)

    def compare(self, op: str, a: Array, b: Array) -> Truth:
        gap = b - a
        first, spread = plain(gap), drift(gap)
        clear = np.abs(first) > _CLEARANCE * spread
        truth = np.where(clear, FAILS if op == "eq" else np.where(first > 0, HOLDS, FAILS), EITHER)
        truth[(first == 0) & (spread == 0)] = FAILS if op == "lt" else HOLDS
        truth[np.isnan(spread)] = ANYTHING
        if (endless := np.isinf(first)).any():
            truth = np.where(endless, np.where((first > 0) & (op != "eq"), HOLDS, FAILS), truth)
        return truth

    def ever(self, truth: Truth) -> bool:
        return bool(np.any(truth))

    def integer_ends(self, interval: Interval) -> tuple[Array, Array]:
        low, high = super().integer_ends(Interval(interval.brackets, plain(interval.low), plain(interval.high)))
        return plain(low), plain(high)

    def bind(self, node: Bind, body: Body, *args: Value) -> Value:
        if node.op == "integral":
            return self.blurred(*quadrature.in_floats(node, body, args[0]))
        if node.op == "course" and isinstance(body, Closure):
            return Stepper(self, body, args)
        counted = node.variables[0].sort == INT and isinstance(args[0], Interval)
        if node.op in ("argmax", "argmin"):
            return self.infinite(node, body, *args)
        if not counted or node.op not in ("sum", "product", "forall", "exists", "sup", "inf"):
            return super().bind(node, body, *args)
        low, high = self.integer_ends(args[0])
        count = np.maximum(high - low + 1, 0)
        short = count <= self.longest
        if not short.any() or (node.op in ("sup", "inf") and not short.all()):
            return self.infinite(node, body, *args)
        cases = ((j < count, body(low + j)) for j in range(max(1, int(count[short].max()))))
        return _masked_binder(self, node, cases, short)

    def blurred(self, estimate: Array, error: Array) -> Array:
        """With its error for drift."""
        result: Array = estimate + error * np.array([[0], [1], [-1]])
        return result

    def _disturbed(self, f: Callable[..., Array], *args: Any) -> Array:
        result: Array = f(*args) * next(self._disturbances)
        if self._faults:
            if "underflow" in self._faults:  # what was lost becomes drift, which later products carry on
                result = result + (np.abs(plain(result)) < _TINY) * _LOST
            if "overflow" in self._faults:
                result = np.where(np.isinf(result), np.nan, result)
            self._faults.clear()
        return result

    def _matrix_power(self, a: Matrix, exponent: Array) -> Matrix:
        t = plain(exponent)
        usable = (t == np.round(t)) & (np.abs(t) < 2.0**53)
        bits = np.where(usable, np.abs(t), 0).astype(np.int64)
        square = entrywise(partial(np.where, t < 0), self.matrices.inverse(a), a) if (t < 0).any() else a
        result = entrywise(lambda x: np.where(usable, x, np.nan), self.matrices.identity(order(a)))
        while bits.any():
            result = entrywise(partial(np.where, bits & 1), self.matrices.product(result, square), result)
            square, bits = self.matrices.product(square, square), bits >> 1
        return result

    def _at(self, sequence: Callable[[int], Value], index: Array) -> Value:
        n = plain(index)
        if n.size == 1:
            return sequence(self.integer(n))
        wanted = np.unique(n[(n == np.round(n)) & (np.abs(n) <= self.longest)])
        result: Value = None
        for k in wanted:
            term, here = sequence(int(k)), n == k
            if callable(term):  # a table, whose rows are sequences
                return lambda j: self._at(lambda i: sequence(i)(j), index)
            if isinstance(term, tuple):
                result = entrywise(partial(np.where, here), term, result or entrywise(lambda _: np.nan, term))
            else:
                missing = ANYTHING if np.asarray(term).dtype.kind == "i" else np.nan
                result = np.where(here, term, missing if result is None else result)
        if result is None:
            raise CannotTell("a term too far along a recurrence")
        return result

    def _symmetric(self, a: Matrix) -> Matrix:
        lopsided = self.same_matrix(a, transpose(a)) == FAILS
        return entrywise(lambda x: np.where(lopsided, np.nan, x), a) if order(a) and lopsided.any() else a

    def _eigenvalue_range(self, a: Matrix) -> tuple[Array, Array]:
        self.spend(len(a) ** 3)
        values = _spectrum(np.linalg.eigvalsh, a)
        size = np.abs(values).max(axis=-1)  # the error of each eigenvalue is relative to the largest
        return tuple(values[..., i] + size * (next(self._disturbances) - 1) for i in (0, -1))


def _masked_binder(numbers: Floats, node: Bind, cases: Iterable[tuple[Array, Value]], known: Array) -> Value:
    """Each case comes with the points at which it counts."""
    if node.op in ("forall", "exists"):
        flip = negation if node.op == "exists" else lambda truth: truth
        return np.where(known, flip(numbers.every(np.where(m, flip(y), HOLDS) for m, y in cases)), ANYTHING)
    op, unit = {"sum": ("add", 0.0), "product": ("mul", 1.0), "sup": ("max", -np.inf), "inf": ("min", np.inf)}[node.op]
    lift: Callable[..., Value] = entrywise if node.sort.is_matrix else lambda f, *args: f(*args)
    terms = (lift(partial(_kept, mask, unit), y) for mask, y in cases)
    result = reduce(partial(lift, numbers.function(op)), terms)
    return lift(lambda x: np.where(known & np.isfinite(x), x, np.nan), result)


def _kept(mask: Array, other: float, a: Array) -> Array:
    return np.where(mask, a, other)


def _spectrum(solver: Callable[[Array], Array], a: Matrix) -> Array:
    stack = np.stack(np.broadcast_arrays(*entries(a)), axis=-1)
    usable = np.isfinite(stack).all(axis=-1, keepdims=True)
    try:
        return np.where(usable, solver(np.where(usable, stack, 0).reshape(*stack.shape[:-1], len(a), len(a))), np.nan)
    except np.linalg.LinAlgError as error:
        raise CannotTell("the eigenvalues did not converge") from error


def _is_integer(a: Array) -> Truth:
    off = np.abs(plain(a) - np.round(plain(a)))
    return np.where(np.isfinite(off), np.where(off == 0, HOLDS, np.where(off > 1e-6, FAILS, EITHER)), ANYTHING)


def _provided(value: Value, condition: Truth) -> Value:
    if isinstance(value, tuple):
        return tuple(_provided(part, condition) for part in value)
    if callable(value):
        return lambda n: _provided(value(n), condition)
    return np.where((condition == HOLDS) | (condition == EITHER), value, np.nan)


def _nonzero(a: Array) -> Array:
    return a if a.all() else np.where(a == 0, np.nan, a)


def _complex(a: Array) -> Array:
    return a + 0j  # adding +0 also clears a negative zero, which would pick the other side of a branch cut


def _power(a: Array, b: Array) -> Array:
    if b.size == 1 and b.flat[0] == 2:
        return a * a
    b = np.where(plain(b) == np.round(plain(b)), plain(b), b) if b.shape[-2] > 1 and (a.real < 0).any() else b
    return np.where((a == 0) & (b < 0), np.nan, a**b)


def _complex_power(a: Array, b: Array) -> Array:
    return np.where(a == 0, np.where(b == 0, 1, np.where(b.real > 0, 0, np.nan)), _complex(a) ** b)


def _lambert(a: Array) -> Array:
    """Newton's method on w·exp(w) = a, from a start on the principal branch."""
    w = np.where(a > 0, np.log1p(a), np.sqrt(2 + 2 * math.e * a) - 1)
    for _ in range(12):
        w = w - np.where(w == -1, 0, (w - a * np.exp(-w)) / (1 + w))
    return w


_FACTORIALS = np.array([*(float(math.factorial(n)) for n in range(171)), np.nan])


def _factorial(a: Array) -> Array:
    n = plain(a)
    return np.take(_FACTORIALS, np.where((n == np.round(n)) & (n >= 0) & (n <= 170), n, -1).astype(int))


def _binomial(top: Array, bottom: Array) -> Array:
    n, k = plain(top), plain(bottom)
    outside = ((k < 0) | (k > n)) & (k == np.round(k))
    return np.where(outside, 0 * _factorial(n), np.round(_factorial(n) / _factorial(k) / _factorial(n - k)))


_ROUNDED: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": lambda a, b: a / _nonzero(b),
    "pow": _power,
    "cpow": _complex_power,
    "log": lambda a: np.log(_nonzero(a)),
    "clog": lambda a: np.log(_complex(_nonzero(a))),
    "csqrt": lambda a: np.sqrt(_complex(a)),
    "atanh": lambda a: np.arctanh(np.where(np.abs(a) < 1, a, np.nan)),
    "erf": np.vectorize(math.erf, otypes=[float]),
    "lambertw": _lambert,
    "factorial": _factorial,
    "binomial": _binomial,
    "e": partial(constant, math.e),
    "pi": partial(constant, math.pi),
    "eigenvalue_radius": lambda a: np.abs(_spectrum(np.linalg.eigvals, a)).max(axis=-1),
    **{op: getattr(np, op) for op in ("sqrt", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{op: getattr(np, op) for op in ("asin", "acos", "atan", "asinh", "acosh")},
}
_EXACT: dict[str, Any] = {
    "neg": np.negative,
    "provided": _provided,
    "min": np.minimum,
    "max": np.maximum,
    "re": np.real,
    "im": np.imag,
    "I": partial(constant, 1j),
    "oo": partial(constant, math.inf),
    "-oo": partial(constant, -math.inf),
    "as_number": lambda _: constant(math.nan),
    **{op: getattr(np, op) for op in ("abs", "sign", "floor", "ceil", "conj")},
}
