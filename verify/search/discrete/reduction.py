"""From a goal about sequences to one about real numbers.

The *discrete atoms* of a goal are its terms of sequences, sums, products, factorials and integer powers. They are
written through as few as possible, what is known of those is added, and each is replaced by a new variable.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations, product

from symbolic.language.build import FALSE, LINE, TRUE, all_of, call, exists, forall, implies, le, lt, total
from symbolic.language.sorts import BOOL, COMPLEX, INT, REAL, widest
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.polynomials import operands
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, is_comparison, sign_reader, slack
from verify.numeric.probe import looks_false
from verify.search.algebra.equations import reduced
from verify.search.algebra.forms import identity, occurring, tidy, vanishes
from verify.search.algebra.radicals import radicals, with_definitions
from verify.search.analysis.terms import transcendentals
from verify.search.attempt import Attempt, Prover, Stuck
from verify.search.discrete.factorials import bound_factorials, normalise_factorials, undecided_binomial
from verify.search.discrete.forms import combination, is_power
from verify.search.discrete.powers import bernoulli, bound_powers, normalise_powers
from verify.search.discrete.ranges import is_range, normalise_ranges
from verify.search.discrete.steps import (
    about_sequences,
    first_proof,
    knows,
    parameters,
    plain,
    repeatedly,
)
from verify.search.discrete.terms import unfold_terms

MOST_PREMISES = 5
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
    if (condition := undecided_binomial(at)) is not None or goal.op == "and":
        for case in at.apply(logic.cases, condition) if condition else at.apply(logic.split):
            conclude(case)
        return None
    at = by_sizes(at)
    powers, state = (bool(atoms(at.goal.statements, kind)) for kind in (is_power, is_state))
    if at.search.quick or not (powers or state):
        return _as_numbers(at)
    ways: list[Prover] = (
        [by_elimination, _by_weights, _as_numbers, _by_monotone_map] if state else [_by_weights, _as_numbers]
    )
    if not first_proof(at, (*ways, _by_bernoulli) if powers else ways, 0.75):
        raise Stuck(at.goal)
    return None


def _by_weights(at: Attempt) -> None:
    """The goal is a positive combination of two hypotheses in which all the discrete atoms cancel."""
    goal = at.goal.conclusion
    given = [h for h in at.goal.hypotheses if h.op in ("le", "lt") and is_comparison(h) and atoms([h])][-MOST_PREMISES:]
    if goal.op not in ("le", "lt") or not is_comparison(goal) or len(given) < 2:
        return
    at, relations = with_definitions(at, [r for r in radicals(at) if not atoms([r])])
    for pair in combinations(given, 2):
        target, *terms = (reduced(slack(s), relations)[0] for s in (goal, *pair))
        if found := combination(target, [*terms, ONE], lambda atom: bool(atoms([atom]))):
            signs = [le(0, found[0]), le(0, found[1]), call(goal.op, 0, found[2])]
            if not any(looks_false(parameters(at), sign) for sign in signs):
                form = found[0] * slack(pair[0]) + found[1] * slack(pair[1]) + found[2]
                _, multiples, used = reduced(slack(goal) - form, relations)
                for side in at.apply(combine, (*pair, *signs, *used), form + multiples):
                    (side if atoms([side.goal.conclusion]) else plain(side)).solve()
                return


def _by_bernoulli(at: Attempt) -> None:
    if (bounded := bernoulli(at)) is not at:
        _as_numbers(bounded)


def _by_monotone_map(at: Attempt) -> None:
    """From a <= b to F(a) <= F(b), where F(a) is one side of the goal; it remains to compare F(b) with the other."""
    goal = at.goal.conclusion
    inequalities = [h for h in at.goal.hypotheses if h.op in ("le", "lt") and is_comparison(h)]
    for h, end in product(reversed(inequalities), (0, 1)) if goal.op in ("le", "lt") and is_comparison(goal) else ():
        x, y = at.fresh("u"), at.fresh("v")
        (a, b), F = h.args, replace(goal.args[end], {h.args[end]: x})
        if atoms([h.args[end]], is_state) and x in F.free and not atoms([F], is_state) and _slope(le(F, 0), x) is None:
            signs = [le(0, x)] if at.shows(le(0, a)) else []
            rising = forall(x, LINE, forall(y, LINE, implies(all_of(*signs, le(x, y)), le(F, replace(F, {x: y})))))
            mapped, rest = (replace(F, {x: u}) for u in (h.args[end], h.args[1 - end]))
            remaining = replace(goal, {mapped: rest})
            if at.aside(rising).tries(lambda side: plain(side).solve(), 0.5):
                at = at.have(rising, lambda side: plain(side).solve()).then(logic.instantiate, rising, (a, b))
                step = le(*(replace(F, {x: u}) for u in (a, b)))
                at = at.have(remaining, lambda side: _as_numbers(plain(side)))
                at.close(combine, (step, remaining), slack(step) + slack(remaining))
                return


def _as_numbers(at: Attempt) -> None:
    abstract(bound_atoms(at)).solve()


def at_extreme(at: Attempt, tops: Mapping[Expr, Expr], prover: Prover = conclude) -> None:
    """Close a goal from hypotheses t <= top. If it is linear in those t, it is proved with each top in its place."""
    goal = at.goal.conclusion
    present, extreme = atoms([goal], tops.__contains__), replace(goal, tops)
    names = {t: Var(f"#{j}") for j, t in enumerate(present)}
    weights = combination(-slack(replace(goal, names)), [*names.values(), ONE], set(names.values()).__contains__)
    if weights is None or "at" in extreme.ops or "matpow" in extreme.ops:
        return conclude(abstract(at, is_state))
    below, signs = [le(t, tops[t]) for t in present], [le(0, w) for w in weights[:-1]]
    form = slack(extreme) + total(w * slack(bound) for w, bound in zip(weights, below, strict=False))
    return at.have(extreme, lambda side: prover(plain(side))).close(combine, (extreme, *below, *signs), form)


def by_elimination(at: Attempt) -> None:
    """Cancel a term of a sequence against a hypothesis that bounds it, where both are linear in it, and go on."""
    goal = at.goal.conclusion
    slopes = {x: slope for x in atoms([goal], is_state) if (slope := _slope(goal, x)) not in (None, ZERO)}
    for x, h in product(slopes, reversed(at.goal.hypotheses)):
        if (other := _slope(h, x)) is not None and other is not ZERO:
            ratio = tidy(slopes[x] / other)
            rest = replace(goal, {x: h.args[h.args[0] is x] if x in h.args else tidy(x - slack(h) / other)})
            if not any(looks_false(at.goal.hypotheses, s) for s in (le(0, ratio), rest)):
                needed, proved = at.have(le(0, ratio)).apply(logic.have, rest)
                proved.close(combine, (h, rest, le(0, ratio)), ratio * slack(h) + slack(rest))
                needed = needed.then(logic.keep, tuple(g for g in needed.goal.hypotheses if x not in subterms(g)))
                return (conclude if atoms([rest], is_state) else _with_calculus)(needed)
    if any(not is_power(t) for t in transcendentals(goal)):
        relax(abstract(at, is_state)).solve()
    return None


def _with_calculus(at: Attempt) -> None:
    at = at.keep(lambda h: not atoms([h], is_state) and not _speaks_of_all(h))
    if not (atoms([at.goal.conclusion]) and at.tries(conclude, 0.5)):
        (relax(at) if transcendentals(at.goal.conclusion) else at).solve()


def _slope(statement: Expr, x: Expr) -> Expr | None:
    if statement.op not in ("le", "lt") or not is_comparison(statement):
        return None
    found = combination(slack(statement), [x, ONE], lambda atom: x in subterms(atom))
    return found[0] if found else None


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
