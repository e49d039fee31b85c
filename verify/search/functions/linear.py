"""Reading a comparison as a combination of inner products and values, and adding comparisons up by hand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbolic.language.build import call, le, lt, negate, product, total
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import Weighted, gram
from verify.numeric.probe import samples, values
from verify.search.algebra.forms import tidy
from verify.search.attempt import Attempt, Stuck
from verify.search.functions.chart import occurring
from verify.search.functions.forms import is_scalar
from verify.search.functions.setting import unit_of
from verify.search.functions.signs import contrary
from verify.search.functions.unrolling import stationary


def summands(expr: Expr, factor: Expr = ONE) -> Iterator[tuple[Expr, Expr]]:
    """Pairs of a coefficient without vectors and a term, which is 1 where it has no vector either."""
    match expr:
        case _ if is_scalar(expr):
            if expr is not ZERO:
                yield factor * expr, ONE
        case App("add" | "sub" | "neg" as op, (*first, last)):
            yield from summands(first[0], factor) if first else ()
            yield from summands(last, factor if op == "add" else -factor)
        case App("mul", (a, b)) if is_scalar(a) or is_scalar(b):
            yield from summands(b, factor * a) if is_scalar(a) else summands(a, factor * b)
        case App("div", (a, b)) if is_scalar(b):
            yield from summands(a, factor / b)
        case _:
            yield factor, expr


def is_linear(expr: Expr) -> bool:
    """In inner products, squared norms and values."""
    return all(
        term is ONE
        or term.op in ("dot", "value")
        or (term.op == "pow" and term.args[0].op == "norm" and rational_value(term.args[1]) == 2)
        or (term.op == "sum" and not term.args[0].free and is_linear(term.children[-1]))
        for _, term in summands(expr)
    )


def collected(expr: Expr) -> dict[Expr, Expr]:
    """The coefficient of each of the `summands`."""
    parts: dict[Expr, Expr] = {}
    for c, term in summands(expr):
        parts[term] = parts.get(term, ZERO) + c
    return parts


def sign_of(at: Attempt, number: Expr) -> Expr:
    """A guess: 1 or -1."""
    found = values(number, samples(filter(is_scalar, at.goal.hypotheses), number.free, 16))
    return Num(-1 if (found < 0).sum() > (found > 0).sum() else 1)


def add_up(at: Attempt, weighted: Sequence[Weighted], weight: Expr = ONE) -> None:
    """Close an inequality whose slack, times the positive `weight`, is the weighted sum of the premises' slacks."""
    refuted = negate(at.goal.conclusion)
    signs = (lt(0, weight), *(le(0, w) for w, premise in weighted if premise.op != "eq"))
    if refuted.op == "le":
        signs = (*signs, *(lt(0, w) for w, premise in weighted if premise.op == "lt"))
    contrary(at).close(gram, (), signs, ((weight, refuted), *weighted), (), ())


@dataclass(frozen=True, slots=True)
class Rate:
    """`weight` times the goal's slack is factor·power·initial − current, and each step multiplies `power` by `ratio`.

    `current` and `initial` are free of the scale; `order` is the degree in k of the denominator of `factor`.
    """

    k: Var
    weight: Expr
    current: Expr
    initial: Expr
    factor: Expr
    order: int
    power: Expr
    ratio: Expr


def read_rate(at: Attempt, k: Var) -> Rate:
    minima = {h.args[0].args[0]: call("value", *h.args[0].args) for h in stationary(at.goal)}
    parts = [
        (c, term - minima[term.args[0]] if term.op == "value" and term.args[0] in minima else term)
        for term, c in collected(slack(at.goal.conclusion)).items()
        if term not in minima.values()
    ]
    now, before = ([(c, term) for c, term in parts if (k in term.free) == wanted] for wanted in (True, False))
    if not now or not before:
        raise Stuck(at.goal)
    current, initial = (total(tidy(c / group[0][0]) * term for c, term in group) for group in (now, before))
    if k in initial.free:
        raise Stuck(at.goal)
    first, second = (sign_of(at, c) / unit_of(at.goal) ** _degree(term) for c, term in (now[0], before[0]))
    first = tidy(-first)
    weight = tidy(first / -now[0][0])
    factor, order, power, ratio = _split(weight * before[0][0] / second, k, at)
    return Rate(k, weight, first * current, second * initial, factor, order, power, ratio)


def _degree(term: Expr) -> int:
    """Of an inner product or a value, in the scale of f."""
    if term is ONE or term.op not in ("dot", "pow"):
        return int(term is not ONE)
    vectors = term.args if term.op == "dot" else term.args[0].args * 2
    return sum(all(part.op == "grad" for _, part in summands(u)) for u in vectors)


def _split(size: Expr, k: Var, at: Attempt) -> tuple[Expr, int, Expr, Expr]:
    """A rational function of k and the degree of its denominator; a product of powers and its ratio."""
    ring = Ring([size, k])
    sides, powers, ratios = list(ring.quotient(size)), [], []
    for i, atom in enumerate(ring.atoms):
        if (
            k in atom.free
            and atom.op not in ("variable", "at")
            and (n := int(sides[0].degrees()[i] - sides[1].degrees()[i]))
        ):
            exponent = atom.args[-1] if atom.op == "pow" else ZERO
            slope = tidy(substitute(exponent, {k: k + 1}) - exponent).rational
            if not slope or k in atom.args[0].free:
                raise Stuck(at.goal)
            sides[n < 0] //= ring.generators[i] ** abs(n)
            powers.append(atom**n)
            ratios.append(atom.args[0] ** Num(n * slope))
    if tuple(map(len, sides)) != tuple(map(len, ring.quotient(size))):
        raise Stuck(at.goal)
    if any(
        k in ring.atoms[i].free and ring.atoms[i].op not in ("variable", "at")
        for side in sides
        for i in occurring(side)
    ):
        raise Stuck(at.goal)
    top, bottom = sides
    order = max(int(side.degrees()[ring.position(k)]) for side in sides)
    return ring.expression(top) / ring.expression(bottom), order, product(powers), product(ratios)
