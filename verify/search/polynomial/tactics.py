"""The order in which logic and algebra are tried."""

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
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, LooksFalse, tactic
from verify.search.logic import connectives as structure
from verify.search.polynomial import equations, factors, radicals, squaring
from verify.search.polynomial import piecewise as branches
from verify.search.polynomial import remainders as integers
from verify.search.polynomial.cells import by_cells, by_few_constraints, fails_somewhere, usable_premises
from verify.search.polynomial.coefficients import by_coefficients
from verify.search.polynomial.combinations import by_combination
from verify.search.signs.premises import is_arithmetic, needs_more_than_algebra, relevant, with_evident_signs
from verify.search.terms.rational import atoms, identity, nonzero_divisors, occurring, tidy, vanishes

_ROOTS = ("sqrt", "pow")
_ALGEBRAIC = frozenset(
    ("number", "variable", "add", "sub", "mul", "div", "neg", "re", "im", "conj", "I", "and", "or", "implies", "false")
).union(_ROOTS, branches.PIECEWISE, RELATIONS)
_ELIMINATIONS = (
    branches.by_real_parts,
    radicals.by_squares_of_roots,
    radicals.by_simpler_radicals,
    radicals.by_new_variable,
    squaring.by_squared_hypothesis,
    branches.by_one_branch,
    branches.by_branches,
)
_PLAIN = ("variable", "re", "im")

by_absurdity = tactic(rank=0, quick=True)(structure.by_absurdity)


@tactic(rank=1, on=("forall", "implies"), quick=True, final=True)
def by_introduction(at: Attempt) -> None:
    if (rest := structure.introduced(at)) is not at:
        rest.solve()


@tactic(rank=4, on=("and", "iff"), quick=True, final=True)
def by_parts(at: Attempt) -> None:
    if at.goal.conclusion.op in ("and", "iff"):
        at.close(logic.split)


@tactic(rank=5, on=("exists", "implies", "or", "eq"), quick=True, final=True)
def by_plain_hypotheses(at: Attempt) -> None:
    rest = at
    while not rest.closed and (simpler := structure.with_plain_hypotheses(rest)) is not rest:
        rest = simpler
    if rest is not at and not rest.closed:
        rest.solve()


by_shape = tactic(rank=7, quick=True)(factors.by_shape)


@tactic(rank=7, quick=True)
def by_identity(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op in ("eq", "le") and is_comparison(conclusion) and vanishes(slack(conclusion)):
        identity(at)


@tactic(rank=8, quick=True)
def by_linear_combination(at: Attempt) -> None:
    if is_arithmetic(at.goal.conclusion):
        by_combination(with_evident_signs(at), 1)


@tactic(rank=9, quick=True)
def unless_false(at: Attempt) -> None:
    if looks_false(at.goal.hypotheses, at.goal.conclusion):
        raise LooksFalse(at.goal)


by_settled_conditions = tactic(rank=6, on=("or",), quick=True, final=True)(structure.by_settled_conditions)


@tactic(rank=9, on=("or",), share=0.3)
def by_few_disjuncts(at: Attempt) -> None:
    """The negation of a stability test is a long disjunction, of which a proof needs few parts."""
    conclusion = at.goal.conclusion
    if len(disjuncts(conclusion)) >= 4 and is_arithmetic(conclusion) and len(atoms(conclusion)) <= 5:
        at = at.then(logic.suppose, FALSE)
        by_few_constraints(at, [h for h in usable_premises(at) if h.free <= conclusion.free], 20_000_000)


by_one_disjunct = tactic(rank=10, on=("or",), quick=True)(structure.by_one_disjunct)
by_a_point = tactic(rank=10, on=("exists",), quick=True)(structure.by_a_point)


@tactic(rank=10, on=("or",), share=0.6)
def by_joint_decomposition(at: Attempt) -> None:
    """Among many disjuncts there is no telling which to aim for."""
    if len(disjuncts(at.goal.conclusion)) > 2 and all(x.op in _PLAIN for x in atoms(at.goal.conclusion)):
        by_cells(at, 4_000_000)


by_identity_of_radicals = tactic(rank=16, on=("sqrt",), quick=True, share=0.4)(squaring.by_identity_of_radicals)
by_root_of_equation = tactic(rank=37, on=("eq",), share=0.6)(radicals.by_root_of_equation)
by_complex_parameter = tactic(rank=37, on=("eq",), share=0.5)(equations.by_complex_parameter)
by_residues = tactic(rank=48, on=("floor", "ceil"), share=0.4)(integers.by_residues)
by_given_value = tactic(rank=15, on=("eq",), share=0.4)(equations.by_given_value)


@tactic(rank=12, share=0.9)
def by_few_values(at: Attempt) -> None:
    structure.by_enumeration(at, everywhere=False)


@tactic(rank=38, on=(*branches.PIECEWISE, *_ROOTS, "re", "im", "conj", "I"), share=0.9)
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


@tactic(rank=40, quick=True, final=True)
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


by_real_parts = tactic(rank=41, on=("re", "im", "abs", "conj", "I", "eq", "ne"), quick=True, share=0.8)(
    branches.by_real_parts
)
by_simpler_radicals = tactic(rank=41, on=_ROOTS, quick=True, share=0.8)(radicals.by_simpler_radicals)


def _by_ranges(at: Attempt) -> None:
    if at.goal.conclusion.op in ("lt", "le", "false") and is_arithmetic(at.goal.conclusion):
        rest = factors.with_polynomial_hypotheses(with_evident_signs(at))
        if not rest.tries(lambda rest: by_combination(rest, 1)):
            by_coefficients(rest, 3 if at.search.quick else 24)


def _is_plain(at: Attempt) -> bool:
    """A comparison of rational functions of the variables: no rewriting of the hypotheses should come before it."""
    conclusion = at.goal.conclusion
    return is_comparison(conclusion) and is_arithmetic(conclusion) and all(x.op in _PLAIN for x in atoms(conclusion))


@tactic(rank=14, quick=True, share=0.3)
def by_plain_algebra(at: Attempt) -> None:
    if _is_plain(at) and not at.tries(_by_ranges):
        by_cells(at, 10_000)
        if not at.closed and fails_somewhere(at.goal, 10_000):
            raise LooksFalse(at.goal)


@tactic(rank=42, quick=True, share=0.3)
def by_ranges(at: Attempt) -> None:
    if not _is_plain(at):
        _by_ranges(at)


by_factors = tactic(rank=43, quick=True, share=0.7)(factors.by_factors)


by_nonzero_hypothesis = tactic(rank=13, on=("ne",), quick=True, share=0.4)(factors.by_nonzero_hypothesis)


@tactic(rank=44, on=("ne",), quick=True, share=0.7)
def by_sign(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "ne" and is_arithmetic(conclusion) and (sign := factors.likely_sign(at, slack(conclusion))):
        premise = lt(*conclusion.args[::-sign])
        at.close(combine, (premise,), sign * slack(premise))


by_one_branch = tactic(rank=45, on=branches.PIECEWISE, quick=True, share=0.8)(branches.by_one_branch)
by_reduction = tactic(rank=46, on=("eq",), quick=True, share=0.4)(equations.by_reduction)
by_solving = tactic(rank=46, on=("eq",), quick=True, share=0.6)(equations.by_solving)
by_new_variable = tactic(rank=47, on=_ROOTS, quick=True, share=0.5)(radicals.by_new_variable)


@tactic(rank=48, on=_ROOTS, quick=True, share=0.5)
def by_squaring(at: Attempt) -> None:
    if any(map(radicals.exponent, atoms(at.goal.conclusion))):
        squaring.by_squaring(at)


by_squared_hypothesis = tactic(rank=47, on=("sqrt",), quick=True, share=0.5)(squaring.by_squared_hypothesis)
by_rounding = tactic(rank=49, on=("floor", "ceil", "is_integer"), quick=True, share=0.5)(branches.by_rounding)


def _by_decomposition(at: Attempt, work: int) -> None:
    if is_arithmetic(at.goal.conclusion):
        by_cells(with_evident_signs(radicals.with_definitions(at, radicals.radicals(at))[0]), work)


@tactic(rank=50, quick=True, share=0.3)
def by_small_decomposition(at: Attempt) -> None:
    _by_decomposition(at, 15_000 if at.search.quick else 300_000)


by_branches = tactic(rank=51, on=branches.PIECEWISE, quick=True, share=0.6)(branches.by_branches)


def _by_products(at: Attempt, degree: int) -> None:
    if is_arithmetic(at.goal.conclusion):
        at = factors.with_polynomial_hypotheses(with_evident_signs(at))
        if not needs_more_than_algebra(at.goal.conclusion, relevant(at.goal)):
            by_combination(at, degree)


@tactic(rank=52, quick=True, share=0.2)
def by_pairs(at: Attempt) -> None:
    _by_products(at, 2)


by_instances = tactic(rank=53, on=("forall",), share=0.5)(structure.by_instances)
by_excluding_the_others = tactic(rank=11, on=("or",), quick=True, share=0.85)(structure.by_excluding_the_others)
by_disjunction = tactic(rank=55, on=("or", "implies", "iff"), share=0.5)(structure.by_disjunction)


@tactic(rank=56, on=("ne", "not"), share=0.4)
def by_contradiction(at: Attempt) -> None:
    if at.goal.conclusion.op in ("ne", "not"):
        at.then(logic.suppose, FALSE).solve()


by_denying_a_hypothesis = tactic(rank=57, share=0.7)(structure.by_denying_a_hypothesis)


@tactic(rank=89, share=0.5)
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


@tactic(rank=90, share=0.6)
def by_large_decomposition(at: Attempt) -> None:
    _by_decomposition(at, 20_000_000)


@tactic(rank=92, share=0.4)
def by_triples(at: Attempt) -> None:
    _by_products(at, 3)


by_antisymmetry = tactic(rank=93, on=("eq",), share=0.8)(equations.by_antisymmetry)


@tactic(rank=94, share=0.9)
def by_all_values(at: Attempt) -> None:
    structure.by_enumeration(at, everywhere=True)
