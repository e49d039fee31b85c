"""From a goal about quadratics in every dimension to one about a single eigenvalue."""

from itertools import combinations

from symbolic.language.build import call, le, total
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.quadratics import Separability, spectral
from verify.search.algebra.equations import equations
from verify.search.algebra.forms import identity
from verify.search.attempt import Attempt, Stuck
from verify.search.discrete.forms import combination
from verify.search.discrete.terms import unfold_terms
from verify.search.discrete.two_step import by_root_bound
from verify.search.functions.norms import Side, square_hypothesis
from verify.search.functions.unrolling import stationary

MOST_NAMES = 6


def on_the_line(at: Attempt, membership: Expr) -> Attempt:
    """The sequences that move with the origin are found by trial, as many as possible."""
    f, conclusion = membership.args[0], at.goal.conclusion
    nodes = list(subterms(*at.goal.statements, under_binders=True))
    variables = {x for node in nodes for x in (node.variables if isinstance(node, Bind) else node.free)}
    vectors = sorted((x for x in variables if x.sort.kind == "vector"), key=repr)
    centres = (h.args[0].args[1] for h in stationary(at.goal) if h.args[0].args[0] is f)
    centre = next((x for x in centres if isinstance(x, Var)), None)
    names = list(dict.fromkeys(_stem(x) for x in vectors if x is not centre))
    if isinstance(f, Var) and len(names) <= MOST_NAMES:
        for fixed in (chosen for count in range(len(names) + 1) for chosen in combinations(names, count)):
            points = tuple(x for x in vectors if _stem(x) not in fixed)
            reader = Separability(f, frozenset(points))
            if reader.is_coordinatewise(conclusion) or reader.is_sum(conclusion):
                eigenvalue = at.fresh("lambda")
                line = at.then(spectral, membership, points, centre, eigenvalue, at.fresh("minimum"))
                return _tidied(line, eigenvalue, *membership.args[1].args)
    raise Stuck(at.goal)


def _tidied(at: Attempt, eigenvalue: Var, m: Expr, L: Expr) -> Attempt:
    """Without the zeros that the minimiser left; and where m = 0, with the eigenvalue as a fraction of L."""
    for term in subterms(*at.goal.statements):
        if term.op == "sub" and term.args[1] is ZERO:
            at = at.rewrite(term, term.args[0], identity)
    if m is ZERO and L.free:
        fraction = at.fresh("t")
        at = at.have(le(0, eigenvalue / L)).have(le(eigenvalue / L, 1)).then(logic.name, fraction, eigenvalue / L)
        at = at.rewrite(eigenvalue, fraction * L).keep(lambda h: not {fraction, *L.free} <= h.free or h.op == "at")
    return at


def on_one_eigenvalue(at: Attempt) -> None:
    """The bound by the characteristic roots goes first: splitting absolute values would hide it."""
    if not at.tries(_by_linear_equations if at.goal.conclusion.op == "eq" else by_root_bound, 0.8):
        at.solve()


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
