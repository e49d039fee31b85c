"""Factorials and binomial coefficients, written through the least factorial in each direction."""

from math import comb, factorial

from symbolic.language.build import any_of, call, le, lt
from symbolic.language.sorts import INT
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.numerals import rational_value
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import parameters_show, repeatedly, replace_by_fact
from verify.search.sequences.unfolding import FURTHEST_SHIFT
from verify.search.terms.linear import Affine, affine
from verify.search.terms.rational import identity, occurring

LARGEST_NUMERAL = 200


def normalise_factorials(at: Attempt) -> Attempt:
    return repeatedly(at, _argument, _binomial, _factorial)


def _found(at: Attempt, *ops: str) -> list[Expr]:
    return list(occurring(at, lambda node: node.op in ops and all(arg.sort == INT for arg in node.args)))


def _argument(at: Attempt) -> Attempt:
    for node in _found(at, "factorial", "binomial"):
        for n in node.args:
            if affine(n).term is not n:
                return at.rewrite(n, affine(n).term, identity)
        numbers = [int(n.p) for n in map(rational_value, node.args) if n is not None and 0 <= n <= LARGEST_NUMERAL]
        if len(numbers) == len(node.args):
            return at.rewrite(node, Num(factorial(*numbers) if node.op == "factorial" else comb(*numbers)))
    return at


def _binomial(at: Attempt) -> Attempt:
    for node in _found(at, "binomial"):
        n, k = node.args
        if parameters_show(at, le(0, k), le(k, n)):
            return at.rewrite_by("binomial-by-factorials", n, k)
        if parameters_show(at, le(0, n), any_of(lt(k, 0), lt(n, k))):
            return replace_by_fact(at, node, ZERO, "binomial-outside", n, k)
    return at


def _factorial(at: Attempt) -> Attempt:
    nodes = _found(at, "factorial")
    for node in nodes:
        direction, offset = affine(node.args[0])
        lowest = min(form.offset for other in nodes if (form := affine(other.args[0])).direction == direction)
        before = Affine(direction, offset - 1).term
        if direction and 0 < offset - lowest <= 2 * FURTHEST_SHIFT and parameters_show(at, le(0, before)):
            new = node.args[0] * call("factorial", before)
            return replace_by_fact(at, node, new, "factorial-step", node.args[0], before)
    return at


def bound_factorials(at: Attempt) -> Attempt:
    for node in _found(at, "factorial"):
        if parameters_show(at, le(0, node.args[0])):
            at = at.fact("factorial-positive", node.args[0])
    return at


def undecided_binomial(at: Attempt) -> Expr | None:
    """A condition on which it depends whether some binomial coefficient is a quotient of factorials."""
    conditions = (c for node in _found(at, "binomial") for c in (le(0, node.args[1]), le(node.args[1], node.args[0])))
    return next((condition for condition in conditions if at.decides(condition) is None), None)
