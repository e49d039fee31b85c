"""From a goal about quadratics in every dimension to one about a single eigenvalue."""

from functools import partial
from itertools import combinations

from symbolic.language.build import call, eq, le, lt, product, total
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel import classes
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.quadratics import Separability, spectral
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.linear import sign_of
from verify.search.estimation.norms import Side, square_hypothesis
from verify.search.estimation.parameters import rational_goal
from verify.search.estimation.potentials.descent import by_potential
from verify.search.estimation.setting import curvatures, memberships
from verify.search.estimation.unrolling import Unrolling, counter, minimisers
from verify.search.induction.linear import by_recurrence, closed_form, natural_start, recurrence
from verify.search.induction.principle import from_index
from verify.search.induction.two_step import by_root_bound
from verify.search.polynomial.equations import equations
from verify.search.sequences.powers import normalise_powers
from verify.search.sequences.reduction import focused
from verify.search.sequences.unfolding import unfold_terms, with_start_values
from verify.search.terms.linear import combination, factors, is_power, shifted
from verify.search.terms.rational import identity, tidy, vanishes

MOST_NAMES = 6


def has_quadratics(at: Attempt) -> bool:
    return any(classes.row_of(h).quadratic for h in memberships(at.goal))


def by_eigenvalue(at: Attempt) -> None:
    on_quadratics(at, on_one_eigenvalue)


def on_quadratics(at: Attempt, prover: Prover) -> bool:
    """Is the class one of quadratics, and does the prover close the goal on the line?"""

    def reduce(method: Prover, goal: Attempt) -> None:
        goal = rational_goal(goal)
        method(on_the_line(goal, memberships(goal.goal)[0]))

    if not (ends := curvatures(at.goal)) or not (has_quadratics(at) or vanishes(ends[1] - ends[0])):
        return False
    # A bound on the values, or on a method without memory, often holds on the whole class, which is quick to show.
    k = counter(at.goal.conclusion)
    memoryless = k and len(Unrolling(k, [shifted(at.goal.conclusion, k, j) for j in (1, 2)]).state) == 1
    if k and (memoryless or "value" in at.goal.conclusion.ops) and at.tries(by_potential, 0.1 if memoryless else 0.35):
        return True
    if memoryless and at.tries(partial(reduce, by_powers), 0.6):
        return True
    return at.tries(partial(reduce, prover), 0.85)


def on_the_line(at: Attempt, membership: Expr) -> Attempt:
    """The sequences that move with the origin are found by trial, as many as possible."""
    f, conclusion = membership.args[0], at.goal.conclusion
    nodes = list(subterms(*at.goal.statements, under_binders=True))
    variables = {x for node in nodes for x in (node.variables if isinstance(node, Bind) else node.free)}
    vectors = sorted((x for x in variables if x.sort.kind == "vector"), key=repr)
    centres = minimisers(at.goal, f)
    centre = next((x for x in centres if isinstance(x, Var)), None)
    names = list(dict.fromkeys(_stem(x) for x in vectors if x is not centre))
    if isinstance(f, Var) and len(names) <= MOST_NAMES:
        for fixed in (chosen for count in range(len(names) + 1) for chosen in combinations(names, count)):
            points = tuple(x for x in vectors if _stem(x) not in fixed)
            reader = Separability(f, frozenset(points))
            if reader.is_coordinatewise(conclusion) or reader.is_sum(conclusion):
                eigenvalue = at.fresh("lambda")
                line = at.then(spectral, membership, points, centre, eigenvalue, at.fresh("minimum"))
                return _tidied(line, eigenvalue, *curvatures(at.goal))
    raise Stuck(at.goal)


def _tidied(at: Attempt, eigenvalue: Var, m: Expr, L: Expr) -> Attempt:
    """Without the zeros that the minimiser left; and where m = 0, with the eigenvalue in units of the step."""
    for term in subterms(*at.goal.statements):
        if term.op == "sub" and term.args[1] is ZERO:
            at = at.rewrite(term, term.args[0], identity)
    step = _step(at, eigenvalue) or 1 / L
    if m is ZERO and step.free and at.shows(lt(0, step)):
        fraction, bounds = at.fresh("t"), (le(eigenvalue * step, n) for n in (1, 2))
        at = at.have(le(0, eigenvalue * step)).have(next(filter(at.shows, bounds), le(eigenvalue * step, L * step)))
        at = at.then(logic.name, fraction, eigenvalue * step).rewrite(eigenvalue, tidy(fraction / step))
        at = at.keep(
            lambda h: fraction not in h.free or h.free.isdisjoint(step.free) or "at" in h.ops or L * step in h.args
        )
    return at


def _step(at: Attempt, eigenvalue: Var) -> Expr | None:
    """The h of a method that multiplies its term by 1 − h·eigenvalue at each step."""
    for x, k in _iterates(at):
        if (start := natural_start(at, x, k)) is not None and (found := recurrence(at, x, k, start, most=1)):
            step = tidy((1 - found[0]) / eigenvalue)
            return None if eigenvalue in step.free else step
    return None


def _iterates(at: Attempt) -> list[tuple[Expr, Var]]:
    return [(x, k) for x in subterms(at.goal.conclusion) if x.op == "at" for k in x.args[1].free]


def on_one_eigenvalue(at: Attempt) -> None:
    """The bound by the characteristic roots goes first: splitting absolute values would hide it."""
    if not at.tries(_by_linear_equations if at.goal.conclusion.op == "eq" else by_root_bound, 0.8):
        at.solve()


def by_powers(at: Attempt) -> None:
    """Each term is a power times the start. The start and the scale then factor out, and leave a bound on the power."""
    for x, k in _iterates(at):
        if (found := closed_form(at, x, k)) is None:
            raise Stuck(at.goal)
        formula, coefficients, start = found
        at = by_recurrence(from_index(at, k, start), k, eq(x, formula), coefficients, start).rewrite(x, formula)
    at = normalise_powers(with_start_values(at).keep(lambda h: "component" not in h.ops))
    gap = slack(at.goal.conclusion)
    bounds = [tidy(sign_of(at, p) * p) for p, n in factors(gap)[1] if n % 2 and any(map(is_power, subterms(p)))]
    parts = [tidy(gap / product(bounds)), *bounds]
    for part in parts:
        at = at.have(le(0, part), by=focused)
    at.close(combine, tuple(le(0, part) for part in parts), product(parts))


def _by_linear_equations(at: Attempt) -> None:
    """The conclusion is a combination of the equations, wherever their determinant does not vanish."""
    at = unfold_terms(at)
    given = equations(at)
    weights = (
        combination(slack(at.goal.conclusion), [slack(h) for h in given], lambda atom: "[" in repr(atom))
        if given
        else None
    )
    if weights is not None:
        at.close(combine, tuple(given), total(weight * slack(h) for weight, h in zip(weights, given, strict=True)))


def _stem(x: Var) -> str:
    return x.name.partition("[")[0]


def by_absolute_values(at: Attempt) -> None:
    """a²·u² <= b²·v² from a·|u| <= b·|v|, which is the form in which such a bound is inductive."""
    small, large = map(_root, at.goal.conclusion.args)
    roots = le(small[0] * small[1], large[0] * large[1])
    at = at.have(roots, by=on_one_eigenvalue)
    for _, size in (small, large):
        at = at.then(logic.name, at.fresh("u"), size.args[0])
    at = at.keep(lambda h: h.op != "eq")
    small, large = map(_root, at.goal.conclusion.args)
    at = square_hypothesis(at, le(small[0] * small[1], large[0] * large[1]), (small, large))
    for _, size in (small, large):
        at = at.rewrite(size**2, size.args[0] ** 2, by=lambda goal: goal.keep(lambda _: False).solve())
    at.solve()


def _root(square: Expr) -> Side:
    match square:
        case App("mul", (App("pow", (c, _)), App("pow", (u, _)))):
            return c, call("abs", u)
        case App("mul", (c, App("pow", (u, _)))) if c.rational is not None:
            return call("sqrt", c), call("abs", u)
    return ONE, call("abs", square.args[0])
