"""Deciding a closed statement, and enclosing a closed term, by evaluation at rising precision.

The evaluator is three-valued. A statement that it finds true or false has a value, and so has the same one in the
kernel's logic of total functions; one that it finds undefined is left undecided.

Trusted: the rule `compute`, and every rule that encloses a constant, rely on this module.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial

from flint import arb, ctx, fmpq, fmpq_poly

from symbolic.language.evaluator import Closure, evaluate
from symbolic.language.numbers import Numbers, Table
from symbolic.language.tree import Bind, Expr
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED, CannotTell, Truth, Undefined
from symbolic.language.values import Body, Value
from verify.kernel import reals
from verify.kernel.algebraic import real_roots
from verify.kernel.complexes import Complexes, Number
from verify.kernel.eigenvalues import Spectra
from verify.kernel.gains import exponential, peak_gain
from verify.kernel.goal import Rejected, require
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.trajectories import ENCLOSED

STAGES = ((96, False), (384, False), (384, True), (2048, False), (8192, False), (1 << 15, False))
"""The bits of precision, and whether algebraic numbers are exact. Rationals are exact up to 32 times those bits."""
MAX_ROOT_DEGREE = 128


class Exact(Numbers):
    """To be used at the working precision that it was made for."""

    longest = 1_000_000

    def __init__(self, bits: int, algebraic: bool) -> None:
        self.reals = reals.Reals(32 * bits, algebraic)
        self.complexes = Complexes(self.reals)
        self.work = 20_000 if algebraic else 4_000_000 // (1 + bits // 128)
        gains: Table = {"expm": partial(exponential, self.reals), "hinf": partial(peak_gain, self)}
        super().__init__({**self.complexes.table(), **Spectra(self, self.reals).table(), **gains})

    def number(self, value: fmpq) -> Number:
        return value

    def compare(self, op: str, a: Number, b: Number) -> Truth:
        return self.complexes.compare(op, a, b)

    def integer(self, a: reals.Real) -> int:
        return reals.integer(a)

    def infinite(self, node: Bind, body: Body, *args: Value) -> Value:
        """`root` counts the distinct real roots of a rational polynomial. Integrals and solutions are enclosed."""
        if node.op in ENCLOSED and isinstance(body, Closure):
            return ENCLOSED[node.op](self, self.reals.settle, body, *args)
        if node.op != "root" or not isinstance(body, Closure):
            return super().infinite(node, body, *args)
        roots = real_roots(self._polynomial(node, body.frame.value))
        if not 1 <= (k := self.integer(args[0])) <= len(roots):
            raise Undefined("the polynomial has no such root")
        root = self.reals.settle(roots[k - 1])
        return root if self.reals.algebraic or isinstance(root, fmpq) else reals.ball(root)

    def _polynomial(self, node: Bind, value: Callable[[Expr], Value]) -> fmpq_poly:
        (x,), ring = node.variables, Ring([node.body, *node.variables])
        try:
            coefficients = coefficients_in(ring.polynomial(node.body), ring.position(x))
        except Rejected as refusal:
            raise CannotTell(str(refusal)) from None
        if any(x in part.free for part in (*ring.divisors, *(atom for atom in ring.atoms if atom is not x))):
            raise CannotTell("`root` of something other than a polynomial")
        values = [reals.ZERO if atom is x else value(atom) for atom in ring.atoms]
        if not all(isinstance(v, fmpq) for v in values) or not 1 < len(coefficients) <= MAX_ROOT_DEGREE + 1:
            raise CannotTell("the polynomial is not rational, or its degree is out of range")
        for divisor in ring.divisors:
            reals.demand(value(divisor), -1, 1)
        if (p := fmpq_poly([c(*values) for c in coefficients])).degree() < 1:
            raise CannotTell("the polynomial is constant")
        return p


def is_closed(expr: Expr) -> bool:
    """A run always has a variable for its free terms. That counts only once one of them is read."""
    return all(x.sort.sequence for x in expr.free)


def _free_term(_: int) -> Value:
    raise CannotTell("a free term of a sequence")


def at_stage(expr: Expr, bits: int, algebraic: bool) -> Value:
    """Raises `Undefined` or `CannotTell` as the evaluator does."""
    require(is_closed(expr), "the expression is not closed")
    with ctx.workprec(bits):
        return evaluate(expr, Exact(bits, algebraic), dict.fromkeys(expr.free, _free_term))


@lru_cache(maxsize=1 << 12)
def truth_at_stage(statement: Expr, stage: int) -> Truth:
    return at_stage(statement, *STAGES[stage])


def decide(statement: Expr, stages: int = len(STAGES)) -> bool | None:
    """Whether a closed statement is true; None if evaluation cannot tell."""
    for truth in map(partial(truth_at_stage, statement), range(stages)):
        if truth in (HOLDS, FAILS, UNDEFINED):
            return {HOLDS: True, FAILS: False}.get(truth)
    return None


@lru_cache(maxsize=1 << 12)
def enclose(term: Expr, bits: int) -> arb:
    """A finite ball around a closed real term that has a value: with about `bits` good bits, if they can be had."""
    require(term.sort.is_real, "only a real term can be enclosed")
    best = None
    for best in _enclosures(term, bits):
        if best.rel_accuracy_bits() >= bits - 2:
            break
    if best is None:
        raise Rejected("the term cannot be enclosed")
    return best


def _enclosures(term: Expr, bits: int) -> Iterator[arb]:
    for precision, algebraic in (
        (bits + 32, False),
        (2 * bits + 256, False),
        (2 * bits + 256, True),
        (bits + 4096, False),
    ):
        try:
            value = rational_value(term) or at_stage(term, precision, algebraic)
        except Undefined:
            return
        except CannotTell:
            continue
        with ctx.workprec(precision):
            enclosure = reals.ball(value)
        yield enclosure
