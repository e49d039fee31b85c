"""Terms as quotients of polynomials with rational coefficients, in opaque atoms.

An atom is any number that is not built by + - * / or a power with a small integer numeral. The quotient equals the
term wherever every one of the ring's `divisors` is non-zero.
"""

from collections.abc import Iterable, Sequence

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symbolic.language.build import product, total
from symbolic.language.traversal import canonical
from symbolic.language.tree import Expr, Num
from verify.kernel import confirmed
from verify.kernel.goal import require
from verify.kernel.numerals import rational_value

Polynomial = fmpq_mpoly
Quotient = tuple[Polynomial, Polynomial]
MAX_EXPONENT = 4096
MAX_PRODUCT_TERMS = 4_000_000


def operands(expr: Expr) -> tuple[Expr, ...] | None:
    """The operands of an arithmetic operation; None for an atom."""
    if rational_value(expr) is not None:
        return ()
    if expr.op in ("add", "sub", "mul", "div", "neg"):
        return expr.args
    if expr.op == "pow" and (n := rational_value(expr.args[1])) is not None and n.q == 1 and abs(n) <= MAX_EXPONENT:
        return expr.args[:1]
    return None


def atoms_of(*terms: Expr) -> list[Expr]:
    atoms, seen, stack = [], set(), list(reversed(terms))
    while stack:
        expr = stack.pop()
        if expr not in seen:
            seen.add(expr)
            parts = operands(expr)
            if parts is None:
                atoms.append(expr)
            stack.extend(reversed(parts or ()))
    return atoms


class Ring:
    """The polynomials in the atoms of some terms, and in `spare` further generators after them."""

    def __init__(self, terms: Iterable[Expr], spare: int = 0) -> None:
        terms = list(terms)
        require(all(term.sort.is_number for term in terms), "arithmetic is on numbers")
        self.atoms = list({canonical(atom): atom for atom in atoms_of(*terms)}.values())
        self.context = fmpq_mpoly_ctx.get(("x", max(1, len(self.atoms) + spare)), "lex")
        self.generators: Sequence[Polynomial] = self.context.gens()
        self.one = self.context.constant(1)
        self.divisors: list[Expr] = []
        self._positions = {canonical(atom): i for i, atom in enumerate(self.atoms)}
        self._quotients: dict[Expr, Quotient] = {}

    def position(self, atom: Expr) -> int:
        require(canonical(atom) in self._positions, "the term named is not an atom here")
        return self._positions[canonical(atom)]

    def quotient(self, expr: Expr) -> Quotient:
        """In lowest terms; a constant denominator is 1."""
        if expr not in self._quotients:
            self._quotients[expr] = self._quotient(expr)
        return self._quotients[expr]

    def polynomial(self, expr: Expr) -> Polynomial:
        top, bottom = self.quotient(expr)
        require(bottom.is_one(), "the term is not a polynomial")
        return top

    def expression(self, polynomial: Polynomial) -> Expr:
        """A term with this value, with its positive coefficients first."""
        plus: list[Expr] = []
        minus: list[Expr] = []
        for exponents, coefficient in polynomial.terms():
            powers = (atom ** int(n) for atom, n in zip(self.atoms, exponents, strict=False) if n)
            (plus if coefficient > 0 else minus).append(product((Num(abs(coefficient)), *powers)))
        return total((*plus, *(-part for part in minus))) if len(minus) < 16 else total(plus) - total(minus)

    def _quotient(self, expr: Expr) -> Quotient:
        parts = operands(expr)
        if parts is None:
            return self.generators[self.position(expr)], self.one
        if not parts:
            return self.context.constant(fmpq(rational_value(expr) or 0)), self.one
        a, b = self.quotient(parts[0])
        if expr.op == "neg":
            return -a, b
        if expr.op == "pow":
            n = int((rational_value(expr.args[1]) or fmpq()).p)
            if n >= 0:
                return power(a, n), power(b, n)
            self._divide_by(parts[0], a)
            return lowest(power(b, -n), power(a, -n))
        c, d = self.quotient(parts[1])
        if expr.op == "div":
            self._divide_by(parts[1], c)
        if expr.op in ("mul", "div"):
            return quotient_product((a, b), (c, d) if expr.op == "mul" else (d, c))
        return quotient_sum((a, b), (c if expr.op == "add" else -c, d))

    def _divide_by(self, divisor: Expr, top: Polynomial) -> None:
        require(not top.is_zero(), "a divisor is identically zero")
        if divisor not in self.divisors:
            self.divisors.append(divisor)


def times(a: Polynomial, b: Polynomial) -> Polynomial:
    require(len(a) * len(b) <= MAX_PRODUCT_TERMS, "a polynomial is too large")
    return confirmed.product(a, b)


def power(base: Polynomial, n: int) -> Polynomial:
    if n <= 1:
        return base if n else base.context().constant(1)
    half = power(base, n // 2)
    square = times(half, half)
    return times(square, base) if n % 2 else square


def coefficients_in(polynomial: Polynomial, position: int) -> list[Polynomial]:
    """The coefficients of one generator's powers, lowest first."""
    rows: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(max(0, int(polynomial.degrees()[position])) + 1)]
    for exponents, coefficient in polynomial.terms():
        rows[exponents[position]][(*exponents[:position], 0, *exponents[position + 1 :])] = coefficient
    return [polynomial.context().from_dict(row) for row in rows]


def with_quotient(polynomial: Polynomial, position: int, top: Polynomial, bottom: Polynomial) -> Polynomial:
    """bottom^d times the polynomial at top/bottom, where d is its degree in that generator."""
    result, *lower = reversed(coefficients_in(polynomial, position))
    scale = bottom
    for coefficient in lower:
        result = times(result, top) + times(coefficient, scale)
        scale = times(scale, bottom)
    return result


def quotient_sum(p: Quotient, q: Quotient) -> Quotient:
    (a, b), (c, d) = p, q
    return lowest(a + c, b) if b == d else lowest(times(a, d) + times(c, b), times(b, d))


def quotient_product(p: Quotient, q: Quotient) -> Quotient:
    return lowest(times(p[0], q[0]), times(p[1], q[1]))


def lowest(top: Polynomial, bottom: Polynomial) -> Quotient:
    if bottom.is_one():
        return top, bottom
    top, bottom = confirmed.cofactors(top, bottom)
    leading = bottom.leading_coefficient()
    return top / leading, bottom / leading
