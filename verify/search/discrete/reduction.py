"""From a goal about sequences to one about real numbers.

The *discrete atoms* of a goal are its terms of sequences, sums, products, factorials and integer powers. They are
written through as few as possible, what is known of those is added, and each is replaced by a new variable.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from symbolic.language.build import FALSE, TRUE, call, exists, le
from symbolic.language.sorts import BOOL, COMPLEX, INT, REAL, widest
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.algebra.forms import identity, vanishes
from verify.search.attempt import Attempt, Stuck, tactic
from verify.search.discrete.factorials import bound_factorials, normalise_factorials, undecided_binomial
from verify.search.discrete.forms import is_power
from verify.search.discrete.powers import bernoulli, bound_powers, normalise_powers
from verify.search.discrete.ranges import is_range, normalise_ranges
from verify.search.discrete.steps import repeatedly
from verify.search.discrete.terms import unfold_terms

DISCRETE = ("pow", "at", "sum", "product", "factorial", "binomial", "matpow")
TRANSCENDENTAL = frozenset(("exp", "log", "e", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "atanh"))
_NAMES = {"pow": "P", "sum": "S", "product": "P", "factorial": "F", "binomial": "B"}


def is_state(expr: Expr) -> bool:
    """A discrete atom other than a power."""
    if expr.op == "entry":
        return expr.args[0].op in ("matpow", "at")
    return expr.sort.is_number and (expr.op in ("at", "factorial", "binomial") or is_range(expr))


def is_discrete(expr: Expr) -> bool:
    return is_power(expr) or is_state(expr)


def atoms(exprs: Iterable[Expr], wanted: Callable[[Expr], bool] = is_discrete) -> list[Expr]:
    """The outermost wanted subterms."""
    found: dict[Expr, None] = {}
    seen: set[Expr] = set()
    stack = list(exprs)[::-1]
    while stack:
        if (node := stack.pop()) not in seen:
            seen.add(node)
            if wanted(node):
                found[node] = None
            elif node.op not in ("finite", "component"):
                stack.extend(reversed(node.args))
    return list(found)


def simplify(at: Attempt) -> Attempt:
    """Write the discrete atoms through as few as possible."""
    return repeatedly(at, unfold_terms, normalise_ranges, normalise_factorials, normalise_powers)


def normal_forms(at: Attempt, terms: Sequence[Expr]) -> tuple[Attempt, tuple[Expr, ...]]:
    """What `simplify` makes of these numbers together, with the scratch attempt that holds them."""
    scratch = simplify(plain(at.aside(exists(at.fresh("z", COMPLEX), call("set", *terms), TRUE))))
    return scratch, scratch.goal.conclusion.args[0].args


def plain(at: Attempt) -> Attempt:
    """Forget the hypotheses about sequences, but for those on their start values."""
    return at.keep(lambda h: not about_sequences(h))


def parameters(at: Attempt) -> tuple[Expr, ...]:
    """The hypotheses that `plain` keeps."""
    return tuple(h for h in at.goal.hypotheses if not about_sequences(h))


def beyond(at: Attempt, k: Var, start: Expr) -> Attempt:
    """A scratch attempt that knows nothing of k but that it is at least `start`."""
    return Attempt(Goal.of((*(h for h in parameters(at) if k not in h.free), le(start, k)), FALSE), at.search)


@lru_cache(maxsize=1 << 14)
def about_sequences(statement: Expr) -> bool:
    return any(
        (is_discrete(node) or node.op == "at") and any(x.sort == INT for x in node.free)
        for node in subterms(statement, under_binders=True)
    )


def bound_atoms(at: Attempt) -> Attempt:
    return bound_factorials(bound_powers(at))


def abstract(at: Attempt, wanted: Callable[[Expr], bool] = is_discrete) -> Attempt:
    """Put a new variable for each wanted atom, and forget all else that is known of it."""
    at = at.keep(lambda h: not any(node.sort == BOOL and _speaks_of_all(node) for node in subterms(h)))
    while found := atoms(at.goal.statements, wanted):
        at = generalise(at, max(found, key=lambda atom: atom.size))
    return at


def _speaks_of_all(statement: Expr) -> bool:
    return statement.op in ("at", "finite") or (statement.op == "forall" and about_sequences(statement))


def generalise(at: Attempt, term: Expr) -> Attempt:
    x = at.fresh(term.name if isinstance(term, Var) else _NAMES.get(term.op, "X"), widest(REAL, term.sort))
    named = at.then(logic.name, x, term)
    return named.keep(lambda h: h is not logic.equal(x, term))


def relax(at: Attempt) -> Attempt:
    """Let each integer variable be any real number."""
    for k in sorted((x for x in at.goal.free if x.sort == INT), key=repr):
        at = generalise(at, k)
    return at


def conclude(at: Attempt) -> None:
    """Close a goal that follows from the definitions of its discrete atoms and from their standard bounds."""
    at = simplify(at)
    goal = at.goal.conclusion
    if goal.op == "eq" and is_comparison(goal) and vanishes(slack(goal)):
        return identity(at)
    if (condition := undecided_binomial(at)) is not None:
        for case in at.apply(logic.cases, condition):
            conclude(case)
        return None
    bounded = bound_atoms(at)
    if not atoms(bounded.goal.statements, is_power):
        return abstract(bounded).solve()
    if bounded.tries(lambda at: abstract(at).solve(), 0.5):
        return None
    if at.search.quick:
        raise Stuck(at.goal)
    if bounded.tries(lambda at: abstract(bernoulli(at)).solve(), 0.3):
        return None
    return relax(abstract(at, is_state)).solve() if atoms(at.goal.statements, is_state) else None


def exactly(at: Attempt) -> None:
    """Close an equation that holds by the definitions alone."""
    conclude(plain(at))


@tactic(rank=70, on=DISCRETE, quick=True, share=0.4)
def by_atoms(at: Attempt) -> None:
    if any(atom.free or atom.op != "pow" for atom in atoms(at.goal.statements)):
        conclude(at)
