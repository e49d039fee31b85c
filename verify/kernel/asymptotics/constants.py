"""The coefficients of an expansion: exact quotients of polynomials in atoms that do not grow with the variable.

Each atom has a ball that holds all its values, which is `nan` if the atom depends on a parameter. A sign that the
balls leave open is taken from `believes`, and recorded in `assumed` so that the rule can make it a subgoal.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from flint import arb, ctx, fmpq

from symbolic.language.build import E, call, eq, lt, ne
from symbolic.language.tree import Expr, Num, Rational
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Rejected, require
from verify.kernel.polynomials import MAX_EXPONENT, Polynomial, Ring, lowest, power, times

MAX_ATOMS = 24
MAX_FACTORED_BITS = 48


class UnknownSign(Rejected):
    def __init__(self, coefficient: Expr) -> None:
        super().__init__("the sign of a coefficient is not given")
        self.coefficient = coefficient


@dataclass(frozen=True, eq=False)
class Constant:
    field: Constants
    top: Polynomial
    bottom: Polynomial

    def __add__(self, other: Constant) -> Constant:
        if self.bottom == other.bottom:
            return self.field.quotient(self.top + other.top, self.bottom)
        top = times(self.top, other.bottom) + times(other.top, self.bottom)
        return self.field.quotient(top, times(self.bottom, other.bottom))

    def __mul__(self, other: Constant) -> Constant:
        bottom = self.bottom if other.bottom.is_one() else times(self.bottom, other.bottom)
        return self.field.quotient(times(self.top, other.top), bottom)

    def __neg__(self) -> Constant:
        return Constant(self.field, -self.top, self.bottom)

    def __pow__(self, n: int) -> Constant:
        """For n < 0 the caller knows that the constant is not zero."""
        top, bottom = (self.top, self.bottom) if n >= 0 else (self.bottom, self.top)
        return self.field.quotient(power(top, abs(n)), power(bottom, abs(n)))

    @cached_property
    def key(self) -> tuple[str, str]:
        return str(self.top), str(self.bottom)

    @property
    def rational(self) -> fmpq | None:
        return sum(self.top.coeffs(), fmpq()) if self.top.is_constant() and self.bottom.is_one() else None

    @cached_property
    def expr(self) -> Expr:
        return self.field.ring.expression(self.top) / self.field.ring.expression(self.bottom)

    @cached_property
    def ball(self) -> arb:
        return self.field.ball_of(self.top) / self.field.ball_of(self.bottom)


class Constants:
    def __init__(self, believes: Callable[[Expr], bool]) -> None:
        self.ring = Ring((), spare=MAX_ATOMS)
        self.assumed: dict[Expr, None] = {}
        self._believes = believes
        self._balls: list[arb] = []
        self._square_roots: list[Polynomial] = []
        self.zero, self.one = self.number(0), self.number(1)

    def number(self, value: Rational) -> Constant:
        return Constant(self, self.ring.context.constant(value), self.ring.one)

    def atom(self, term: Expr, ball: arb | None = None) -> Constant:
        atoms = self.ring.atoms
        if term not in atoms:
            require(len(atoms) < MAX_ATOMS, "the expansion has too many constants")
            if ball is None and not term.free:
                with suppress(Rejected):
                    ball = enclose(term, ctx.prec)
            if term.op == "sqrt" and (square := term.args[0].rational) is not None and square > 0:
                self._square_roots.append(power(self.ring.generators[len(atoms)], 2) - square)
            atoms.append(term)
            self._balls.append(arb.nan() if ball is None else ball)
        return Constant(self, self.ring.generators[atoms.index(term)], self.ring.one)

    def quotient(self, top: Polynomial, bottom: Polynomial) -> Constant:
        if self._square_roots and not (top.is_constant() and bottom.is_constant()):
            for relation in self._square_roots:
                top, bottom = top % relation, bottom % relation
        return Constant(self, *lowest(top, bottom))

    def ball_of(self, polynomial: Polynomial) -> arb:
        if polynomial.is_constant():  # as most are; listing the exponents of the terms is slow
            return arb(sum(polynomial.coeffs(), fmpq()))
        result = arb(0)
        for exponents, coefficient in polynomial.terms():
            value = arb(coefficient)
            for ball, n in zip(self._balls, exponents, strict=False):
                for _ in range(n):  # `**` has no value on a ball around 0
                    value *= ball
            result += value
        return result

    def sign(self, c: Constant) -> int:
        if c.top.is_zero() or c.ball > 0 or c.ball < 0:
            return (c.ball > 0) - (c.ball < 0)
        for sign, statement in ((0, eq(c.expr, 0)), (1, lt(0, c.expr)), (-1, lt(c.expr, 0))):
            if self._assume(statement):
                return sign
        raise UnknownSign(c.expr)

    def vanishes(self, c: Constant) -> bool:
        try:
            return self.sign(c) == 0
        except UnknownSign:
            if self._assume(ne(c.expr, 0)):
                return False
            raise

    def exp(self, c: Constant) -> Constant:
        if (n := _small_integer(c)) is not None:
            return self.atom(E) ** n if n else self.one
        return self.atom(call("exp", c.expr), c.ball.exp())

    def log(self, c: Constant) -> Constant:
        """Of a positive constant. A short fraction is split into primes, so that log(4) and 2·log(2) cancel."""
        if (q := c.rational) is not None and q.height_bits() <= MAX_FACTORED_BITS:
            powers = [*q.p.factor(), *((p, -n) for p, n in q.q.factor())]
            return sum((self.number(n) * self.atom(call("log", p)) for p, n in powers), self.zero)
        return self.one if c.expr is E else self.atom(call("log", c.expr), c.ball.log())

    def power(self, c: Constant, exponent: Constant) -> Constant:
        """Of a positive constant."""
        if (n := _small_integer(exponent)) is not None or c.rational == 1:
            return c ** (n or 0)
        if (n := _small_integer(exponent + exponent)) is None:
            return self.atom(c.expr**exponent.expr, (c.ball.log() * exponent.ball).exp())
        if (q := c.rational) is None:
            return self.atom(call("sqrt", c.expr), c.ball.sqrt()) ** n
        whole, root = q.p * q.q, self.number(fmpq(1, q.q))
        for p, k in whole.factor() if q.height_bits() <= MAX_FACTORED_BITS else [(whole, 1)]:
            root *= self.number(p ** (k // 2)) * (self.atom(call("sqrt", Num(p))) if k % 2 else self.one)
        return root**n

    def circular(self, op: str, c: Constant) -> Constant:
        """sin, cos or atan."""
        if c.top.is_zero():
            return self.one if op == "cos" else self.zero
        return self.atom(call(op, c.expr), getattr(c.ball, op)())

    def _assume(self, statement: Expr) -> bool:
        if statement in self.assumed or self._believes(statement):
            self.assumed[statement] = None
        return statement in self.assumed


def _small_integer(c: Constant) -> int | None:
    q = c.rational
    return int(q.p) if q is not None and q.q == 1 and abs(q) <= MAX_EXPONENT else None
