"""The tactics of real algebra that join several of its methods: each prepares the goal, and says how hard to try.

In order of cost, the methods are an identity, a linear combination of the hypotheses, the signs of coefficients,
products of hypotheses, sums of squares, and a cylindrical decomposition.
"""

from functools import lru_cache
from importlib import import_module

from symbolic.language.build import FALSE, disjuncts, lt
from symbolic.language.signatures import RELATIONS
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import operands
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.core.attempt import Attempt, LooksFalse
from verify.search.polynomial import factors, piecewise, radicals, squaring
from verify.search.polynomial.cells import by_cells, by_few_constraints, fails_somewhere, usable_premises
from verify.search.polynomial.coefficients import by_coefficients
from verify.search.polynomial.combinations import by_combination
from verify.search.signs.oracle import likely_sign, needs_more_than_algebra
from verify.search.signs.premises import is_arithmetic, relevant, with_evident_signs
from verify.search.terms.rational import atoms, identity, nonzero_divisors, occurring, tidy, vanishes

ROOTS = ("sqrt", "pow")
_ALGEBRAIC = frozenset(
    ("number", "variable", "add", "sub", "mul", "div", "neg", "re", "im", "conj", "I", "and", "or", "implies", "false")
).union(ROOTS, piecewise.PIECEWISE, RELATIONS)
_ELIMINATIONS = (
    piecewise.by_real_parts,
    radicals.by_squares_of_roots,
    radicals.by_simpler_radicals,
    radicals.by_new_variable,
    squaring.by_squared_hypothesis,
    piecewise.by_one_branch,
    piecewise.by_branches,
)
_PLAIN = ("variable", "re", "im")


def by_identity(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op in ("eq", "le") and is_comparison(conclusion) and vanishes(slack(conclusion)):
        identity(at)


def by_linear_combination(at: Attempt) -> None:
    if is_arithmetic(at.goal.conclusion):
        by_combination(with_evident_signs(at), 1)


def by_few_disjuncts(at: Attempt) -> None:
    """The negation of a stability test is a long disjunction, of which a proof needs few parts."""
    conclusion = at.goal.conclusion
    if len(disjuncts(conclusion)) >= 4 and is_arithmetic(conclusion) and len(atoms(conclusion)) <= 5:
        at = at.then(logic.suppose, FALSE)
        by_few_constraints(at, [h for h in usable_premises(at) if h.free <= conclusion.free], 20_000_000)


def by_elimination(at: Attempt) -> None:
    """In real algebra nothing is lost by taking cases or by naming roots, so the first that applies has the time."""
    if all(map(_is_algebraic, (at.goal.conclusion, *relevant(at.goal)))) and at.goal.conclusion.op != "or":
        for step in _ELIMINATIONS:
            step(at)
            if at.step:
                return


@lru_cache(maxsize=1 << 12)
def _is_algebraic(statement: Expr) -> bool:
    powers = (t.args[1] for t in subterms(statement) if t.op == "pow")
    return statement.ops <= _ALGEBRAIC and all(rational_value(n) is not None for n in powers)


def by_equal_arguments(at: Attempt) -> None:
    """Make f(x + y) and f(y + x) one atom."""
    first: dict[tuple[str, tuple[Expr, ...]], Expr] = {}
    applications = list(occurring(at, lambda t: t.args and t.sort.is_number and t.op != "at" and operands(t) is None))
    for t in applications:
        if sum(other.op == t.op for other in applications) > 1 and all(arg.sort.is_number for arg in t.args):
            twin = first.setdefault((t.op, tuple(map(tidy, t.args))), t)
            for a, b in zip(t.args, twin.args, strict=True):
                old, new = (a, b) if (a.size, hash(a)) > (b.size, hash(b)) else (b, a)
                if old is not new and at.shows(*nonzero_divisors(old - new)):
                    return at.rewrite(old, new, identity).solve()
    return None


def _by_ranges(at: Attempt) -> None:
    if at.goal.conclusion.op in ("lt", "le", "false") and is_arithmetic(at.goal.conclusion):
        rest = factors.with_polynomial_hypotheses(signed := with_evident_signs(at))
        if rest is signed or not rest.tries(lambda rest: by_combination(rest, 1)):
            by_coefficients(rest, 3 if at.search.quick else 24)


def _is_plain(at: Attempt) -> bool:
    """A comparison of rational functions of the variables: no rewriting of the hypotheses should come before it."""
    conclusion = at.goal.conclusion
    return is_comparison(conclusion) and is_arithmetic(conclusion) and all(x.op in _PLAIN for x in atoms(conclusion))


def by_plain_algebra(at: Attempt) -> None:
    if _is_plain(at) and not at.tries(_by_ranges):
        by_cells(at, 10_000)
        if not at.closed and fails_somewhere(at.goal, 10_000):
            raise LooksFalse(at.goal)


def by_ranges(at: Attempt) -> None:
    if not _is_plain(at):
        _by_ranges(at)


def by_sign(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "ne" and is_arithmetic(conclusion) and (sign := likely_sign(at, slack(conclusion))):
        premise = lt(*conclusion.args[::-sign])
        at.close(combine, (premise,), sign * slack(premise))


def by_squaring(at: Attempt) -> None:
    if any(map(radicals.exponent, atoms(at.goal.conclusion))):
        squaring.by_squaring(at)


def _by_decomposition(at: Attempt, work: int) -> None:
    if is_arithmetic(at.goal.conclusion):
        by_cells(with_evident_signs(radicals.with_definitions(at, radicals.radicals(at))[0]), work)


def by_small_decomposition(at: Attempt) -> None:
    _by_decomposition(at, 15_000 if at.search.quick else 300_000)


def by_pairs(at: Attempt) -> None:
    """A combination of the hypotheses and of their products in pairs."""
    if is_arithmetic(at.goal.conclusion):
        at = factors.with_polynomial_hypotheses(with_evident_signs(at))
        if not needs_more_than_algebra(at.goal.conclusion, relevant(at.goal)):
            by_combination(at, 2)


def by_sums_of_squares(at: Attempt) -> None:
    if at.goal.conclusion.op in ("lt", "le", "false") and is_arithmetic(at.goal.conclusion):
        at = factors.with_polynomial_hypotheses(
            with_evident_signs(radicals.with_definitions(at, radicals.radicals(at))[0])
        )
        if not needs_more_than_algebra(at.goal.conclusion, relevant(at.goal)):
            start = at.search.clock
            squares = import_module("verify.search.polynomial.squares")  # SciPy is slow to load
            at.search.refund(start)
            squares.by_squares(at)


def by_large_decomposition(at: Attempt) -> None:
    _by_decomposition(at, 20_000_000)
