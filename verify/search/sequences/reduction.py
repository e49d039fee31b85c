"""From a goal about sequences to one about real numbers.

The *discrete atoms* of a goal are its terms of sequences, sums, products, factorials and integer powers. They are
written through as few as possible, what is known of those is added, and each is replaced by a new variable.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

from symbolic.language.build import FALSE, OO, TRUE, call, exists, le, lt
from symbolic.language.sorts import BOOL, COMPLEX, INT, REAL, VECTOR, widest
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.polynomials import operands
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import sign_reader
from verify.kernel.rules.spectra import SPECTRAL
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.polynomial.radicals import with_definitions
from verify.search.sequences.angles import normalise_angles
from verify.search.sequences.factorials import bound_factorials, normalise_factorials
from verify.search.sequences.moves import (
    about_sequences,
    informative,
    is_inequality,
    parameters,
    parameters_show,
    repeatedly,
    without_sequences,
)
from verify.search.sequences.powers import bound_powers, normalise_powers
from verify.search.sequences.ranges import is_range, normalise_ranges
from verify.search.sequences.unfolding import unfold_terms
from verify.search.terms.linear import is_power
from verify.search.terms.rational import forget_value, occurring

_OTHERS = frozenset(("sup", "inf", "argmax", "argmin", "limit", "near", "exists", "diff", "grad", "value"))
_NAMES = {"pow": "P", "sum": "S", "product": "P", "factorial": "F", "binomial": "B"}


def is_state(expr: Expr) -> bool:
    """A discrete atom other than a power."""
    if expr.op == "entry":
        return expr.args[0].op in ("matpow", "at")
    return expr.sort.is_number and (expr.op in ("at", "factorial", "binomial") or is_range(expr))


def is_slack(expr: Expr) -> bool:
    """What a line of a run that is an inequality leaves over: the size of a free term."""
    return expr.op == "abs" and expr.args[0].op == "at" and isinstance(expr.args[0].args[0], Var)


def is_discrete(expr: Expr) -> bool:
    return is_power(expr) or is_state(expr)


def outermost(exprs: Iterable[Expr], wanted: Callable[[Expr], bool] = is_discrete) -> list[Expr]:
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
    return repeatedly(
        at, unfold_terms, normalise_ranges, normalise_factorials, normalise_powers, normalise_angles, without_roots
    )


def normal_forms(at: Attempt, terms: Sequence[Expr]) -> tuple[Attempt, tuple[Expr, ...]]:
    """What `simplify` makes of these numbers together, with the scratch attempt that holds them."""
    scratch = simplify(without_sequences(at.aside(exists(at.fresh("z", COMPLEX), call("set", *terms), TRUE))))
    return scratch, scratch.goal.conclusion.args[0].args


def beyond(at: Attempt, k: Var, start: Expr) -> Attempt:
    """A scratch attempt that knows nothing of k but that it is at least `start`."""
    return Attempt(Goal.of((*(h for h in parameters(at) if k not in h.free), le(start, k)), FALSE), at.search)


def bound_atoms(at: Attempt) -> Attempt:
    return bound_factorials(bound_powers(at))


def abstract(at: Attempt, wanted: Callable[[Expr], bool] = is_discrete) -> Attempt:
    """Put a new variable for each wanted atom, and forget all else that is known of it."""
    at = at.keep(lambda h: not any(node.sort == BOOL and speaks_of_all(node) for node in subterms(h)))
    while found := outermost(at.goal.statements, wanted):
        at = generalise(at, max(found, key=lambda atom: atom.size))
    return at


def speaks_of_all(statement: Expr) -> bool:
    return statement.op in ("at", "finite") or (
        statement.op == "forall" and (about_sequences(statement) or cast(Bind, statement).variables[0].sort == INT)
    )


def generalise(at: Attempt, term: Expr) -> Attempt:
    x = at.fresh(term.name if isinstance(term, Var) else _NAMES.get(term.op, "X"), widest(REAL, term.sort))
    return forget_value(at, term, x)


def by_sizes(at: Attempt) -> Attempt:
    """Put a real variable for each |z|, where the complex atoms occur only so."""
    sizes = outermost([at.goal.conclusion], lambda t: t.op == "abs" and t.args[0].sort == COMPLEX)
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
    return with_definitions(at, [root])[0].rewrite(root**2, root.args[0]).without(le(0, root))


def relax(at: Attempt) -> Attempt:
    """Let each integer variable be any real number."""
    for k in sorted((x for x in at.goal.free if x.sort == INT), key=repr):
        at = generalise(at, k)
    return at


def relaxed(*exprs: Expr) -> list[Expr]:
    """With real variables for the integers, where all keep their meaning, so that samples reach far out."""
    if any(x.free for x in outermost(exprs, is_state)):
        return list(exprs)
    real: dict[Expr, Expr] = {n: Var(n.name) for expr in exprs for n in expr.free if n.sort == INT}
    return [replace(expr, real) for expr in exprs]


def seems_termwise(at: Attempt, i: Var, first: Expr, last: Expr, statement: Expr) -> bool:
    """Does it seem to hold for each index of the range?"""
    given = (*parameters(at), le(first, i))
    if last is not OO and not (last.free.isdisjoint(statement.free) and _is_endless(at, last)):
        given += (le(i, last),)
    far = [le(first + 10**6, i)] if not outermost([statement], is_state) else []
    return not looks_false(given, statement) and not (far and looks_false((*given, *far), statement))


def _is_endless(at: Attempt, last: Expr) -> bool:
    """Samples of integers stay near their bounds, so few would have room for a late index below a free end."""
    bounds = [h for h in parameters(at) if not h.free.isdisjoint(last.free) and h.op in ("le", "lt")]
    return bool(last.free) and all(not h.args[0].free and h.args[1].free <= last.free for h in bounds)


def seems_of_terms(at: Attempt, statement: Expr) -> bool:
    """Does it seem to hold of the sequences as they are?"""
    return not looks_false(informative(parameters(at), True), statement)


def needs_its_terms(at: Attempt) -> bool:
    """Does the conclusion rest on a hypothesis about a sum, a run or a power of a matrix?"""
    given = [h for h in at.goal.hypotheses if h.op != "forall" and about_sequences(h) and outermost([h], is_state)]
    return bool(given) and not at.search.quick and not seems_of_terms(at, at.goal.conclusion)


def is_explicit(at: Attempt, x: Expr) -> bool:
    """A sum or product of known terms, about which nothing is assumed."""
    return is_range(x) and "at" not in x.ops and x not in subterms(*(h for h in at.goal.hypotheses if h.op != "finite"))


def seems_for_any_terms(at: Attempt, *statements: Expr) -> bool:
    """Do they seem to follow from the hypotheses, whatever numbers the terms of runs, sums and products are?"""
    given = [h for h in at.goal.hypotheses if not speaks_of_all(h)]
    unknown = outermost(
        [*statements, *given],
        lambda x: is_state(x) and x.op not in ("factorial", "binomial") and not is_explicit(at, x),
    )
    names = {x: Var(f"#{j}", widest(REAL, x.sort)) for j, x in enumerate(unknown)}
    hypotheses = [replace(h, names) for h in given]
    return not any(looks_false(hypotheses, replace(s, names)) for s in statements)


def focused(at: Attempt) -> None:
    """Solve a goal about numbers, first without the variables and the case distinctions that it seems not to need."""

    def narrowly(at: Attempt) -> None:
        start, at = at, _with_names(at)
        goal, kept = at.goal.conclusion, at.goal.hypotheses
        for x in sorted(at.goal.free - goal.free, key=repr):
            fewer = tuple(h for h in kept if x not in h.free)
            if looks_false(fewer, FALSE) and not looks_false(fewer, goal):
                kept = fewer
        if (at := at.keep(kept.__contains__)) is not start:
            at.solve()

    if at.search.quick or not is_inequality(at.goal.conclusion) or not at.tries(narrowly, 0.8):
        at.solve()


def _with_names(at: Attempt) -> Attempt:
    """Put one variable for a term that holds all the occurrences of several, and for a `max` that is only a bound."""
    goal, name = at.goal.conclusion, Var("#")
    for t in sorted((t for t in subterms(*goal.args) if t.args and t.free and t.sort.is_real), key=lambda t: -t.size):
        rest = replace(goal, {t: name})
        if t in goal.args or not t.ops.isdisjoint(SPECTRAL):
            continue
        if t.op in ("max", "min") and len(t.free) > 2:
            bounds = [le(part, t) if t.op == "max" else le(t, part) for part in t.args]
        elif len(t.free) > 1 and t.free.isdisjoint(rest.free):
            bounds = [s for s in (le(0, t), le(t, 1), le(1, t), le(t, 0)) if not looks_false(at.goal.hypotheses, s)]
        else:
            continue
        if not looks_false([replace(h, {t: name}) for h in (*at.goal.hypotheses, *bounds)], rest):
            for bound in bounds:
                strict = lt(*bound.args)
                at = at.have(strict if goal.op == "lt" and bound.args[0] is ZERO and at.shows(strict) else bound)
            return _with_names(generalise(at, t))
    return at


def by_naming_base(at: Attempt) -> None:
    """Where a claim depends on its parameters only through a rate, all that matters of the rate is often 0 < ρ < 1."""
    goal = at.goal.conclusion
    bases = (t.args[0] for t in subterms(goal, under_binders=True) if is_power(t) and t.sort.is_real)
    for base in dict.fromkeys(b for b in bases if b.size > 4 and b.free and b.free <= goal.free):
        if base.free.isdisjoint(replace(goal, {base: Var("#", base.sort)}).free):
            for options in ((lt(1, base), le(1, base), lt(0, base), le(0, base)), (lt(base, 1), le(base, 1))):
                at = next((at.have(bound) for bound in options if parameters_show(at, bound)), at)
            at = generalise(at, base)
            at.then(logic.keep, tuple(h for h in at.goal.hypotheses if h.free.isdisjoint(base.free))).solve()
            return


def has_discrete_atoms(at: Attempt) -> bool:
    return any(is_discrete(t) or t.op == "matpow" for t in subterms(*at.goal.statements))


def is_about_terms(at: Attempt) -> bool:
    """Is the conclusion about the k-th term, and free of the binders and vectors that have tactics of their own?"""
    conclusion = at.goal.conclusion
    ours = about_sequences(conclusion) or "sum" in conclusion.ops or needs_its_terms(at)
    return ours and _OTHERS.isdisjoint(conclusion.ops) and all(x.sort != VECTOR for x in conclusion.free)
