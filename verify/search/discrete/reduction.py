"""From a goal about sequences to one about real numbers.

The *discrete atoms* of a goal are its terms of sequences, sums, products, factorials and integer powers. They are
written through as few as possible, what is known of those is added, and each is replaced by a new variable.
"""

from collections.abc import Callable, Iterable, Sequence

from symbolic.language.build import FALSE, TRUE, call, exists, le, lt
from symbolic.language.sorts import BOOL, COMPLEX, INT, REAL, widest
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.polynomials import operands
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, sign_reader, slack
from verify.search.algebra.forms import identity, occurring, vanishes
from verify.search.algebra.radicals import with_definitions
from verify.search.attempt import Attempt, Stuck
from verify.search.discrete.factorials import bound_factorials, normalise_factorials, undecided_binomial
from verify.search.discrete.forms import is_power
from verify.search.discrete.powers import bernoulli, bound_powers, normalise_powers
from verify.search.discrete.ranges import is_range, normalise_ranges
from verify.search.discrete.steps import about_sequences, knows, parameters, plain, repeatedly
from verify.search.discrete.terms import unfold_terms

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
    return repeatedly(at, unfold_terms, normalise_ranges, normalise_factorials, normalise_powers, without_roots)


def normal_forms(at: Attempt, terms: Sequence[Expr]) -> tuple[Attempt, tuple[Expr, ...]]:
    """What `simplify` makes of these numbers together, with the scratch attempt that holds them."""
    scratch = simplify(plain(at.aside(exists(at.fresh("z", COMPLEX), call("set", *terms), TRUE))))
    return scratch, scratch.goal.conclusion.args[0].args


def beyond(at: Attempt, k: Var, start: Expr) -> Attempt:
    """A scratch attempt that knows nothing of k but that it is at least `start`."""
    return Attempt(Goal.of((*(h for h in parameters(at) if k not in h.free), le(start, k)), FALSE), at.search)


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


def by_sizes(at: Attempt) -> Attempt:
    """Put a real variable for each |z|, where the complex atoms occur only so."""
    sizes = atoms([at.goal.conclusion], lambda t: t.op == "abs" and t.args[0].sort == COMPLEX)
    rest = replace(at.goal.conclusion, dict.fromkeys(sizes, Var("#")))
    if all(operands(size.args[0]) is None for size in sizes) and all(t.sort != COMPLEX for t in subterms(rest)):
        for size in sizes:
            at = generalise(at.have(le(0, size)), size)
    return at


def without_roots(at: Attempt) -> Attempt:
    """The square of a norm is a sum of squares."""
    squares = occurring(at, lambda t: t.op == "pow" and t.args[0].op == "sqrt" and t.args[1] is Num(2))
    root = next((t.args[0] for t in squares if -1 not in sign_reader(())(t.args[0].args[0])), None)
    if root is None:
        return at
    return with_definitions(at, [root])[0].rewrite(root**2, root.args[0]).keep(lambda h: h is not le(0, root))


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
    bounded = bound_atoms(at := by_sizes(at))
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


def by_atoms(at: Attempt) -> None:
    if atoms(at.goal.statements):
        conclude(at)


def by_naming_base(at: Attempt) -> None:
    """Where a claim depends on its parameters only through a rate, all that matters of the rate is often 0 < ρ < 1."""
    goal = at.goal.conclusion
    bases = (t.args[0] for t in subterms(goal, under_binders=True) if is_power(t) and t.sort.is_real)
    for base in dict.fromkeys(b for b in bases if b.size > 4 and b.free and b.free <= goal.free):
        if base.free.isdisjoint(replace(goal, {base: Var("#", base.sort)}).free):
            for options in ((lt(1, base), le(1, base), lt(0, base), le(0, base)), (lt(base, 1), le(base, 1))):
                at = next((at.have(bound) for bound in options if knows(at, bound)), at)
            at = generalise(at, base)
            at.then(logic.keep, tuple(h for h in at.goal.hypotheses if h.free.isdisjoint(base.free))).solve()
            return
