"""From a goal about quadratics in every dimension to one about a single eigenvalue."""

from itertools import combinations

from symbolic.language.build import call, le
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, App, Bind, Expr, Var
from verify.kernel.rules.quadratics import Separability, spectral
from verify.search.attempt import Attempt, Stuck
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
                return at.then(spectral, membership, points, centre, at.fresh("lambda"), at.fresh("minimum"))
    raise Stuck(at.goal)


def _stem(x: Var) -> str:
    return x.name.partition("[")[0]


def by_absolute_values(at: Attempt) -> None:
    """a²·u² <= b²·v² from a·|u| <= b·|v|, which is the form in which such a bound is inductive."""
    small, large = map(_root, at.goal.conclusion.args)
    roots = le(small[0] * small[1], large[0] * large[1])
    square_hypothesis(at.have(roots), roots, (small, large)).keep(lambda h: "abs" in h.ops and h.op == "le").solve()


def _root(square: Expr) -> Side:
    match square:
        case App("mul", (App("pow", (c, _)), App("pow", (u, _)))):
            return c, call("abs", u)
        case App("mul", (c, App("pow", (u, _)))) if c.rational is not None:
            return call("sqrt", c), call("abs", u)
    return ONE, call("abs", square.args[0])
