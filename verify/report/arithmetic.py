"""The arithmetic at a witness: the values there of the claim's own definitions, and its first iterates."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice

from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.traversal import substitute, subterms, transform
from symbolic.language.tree import Expr
from verify.engine.results import Result
from verify.kernel.parts import constants, merged
from verify.report.grid_points import rough_equations
from verify.report.patience import in_time
from verify.report.proofs.notation import Notation
from verify.search.refute.members.display import iterates
from verify.search.terms.constants import plain

_MOST_DEFINITIONS, _MOST_ITERATES, _LARGEST = 6, 8, 400
_NOT_AT_A_GLANCE = frozenset(("sup", "inf", "argmax", "argmin", "limit", "diff", "run", "sum", "product", "integral"))


def worked(result: Result) -> list[Node]:
    """Equations such as `rho(9) = 1/2` and `x[1] ≈ 0.372583`. None for a family of witnesses."""
    evidence = result.certified
    if not evidence or not result.witness or evidence.threshold is not None or constants(result.claim.proposition):
        return []
    equations = chain(
        islice(_definitions(result, evidence.witness), _MOST_DEFINITIONS), _iterates(result, evidence.witness)
    )
    return list(in_time(lambda: tuple(equations), tuple[Node, ...]()))


def valued(node: Node, term: Expr) -> Node | None:
    """That the node has the value of the closed term: exactly if that is short, and else to a few digits."""
    exact = (
        plain(term) if term.sort.is_real else transform(term, lambda part: plain(part) if part.sort.is_real else part)
    )
    for equation in rough_equations({"x": exact}):
        shown = equation.children[1]
        if surface_text(shown) != surface_text(node) and sum(1 for _ in shown.walk()) < 40:
            return Node("chain", equation.label, (node, shown))
    return None


def _definitions(result: Result, witness: Mapping[str, Expr]) -> Iterator[Node]:
    """Inner ones first."""
    proposition, notation = result.claim.proposition, Notation(result.claim)
    variables = (each.variable for each in proposition.declarations)
    point = {x: witness[x.name] for x in variables if x.sort.is_number and x.name in witness}
    seen = set()
    for term in subterms(proposition.statement, under_binders=True):
        is_plain = term.size < _LARGEST and term.free <= point.keys() and term.ops.isdisjoint(_NOT_AT_A_GLANCE)
        if is_plain and (term.sort.is_real or term.op == "rows") and (call := notation.call(term)):
            left = notation.called(call[0], [plain(substitute(arg, point)) for arg in call[1]])
            if surface_text(left) not in seen and (equation := valued(left, substitute(term, point))):
                seen.add(surface_text(left))
                yield equation


def _iterates(result: Result, witness: Mapping[str, Expr]) -> Iterator[Node]:
    """On a function of one variable."""
    proposition = merged(result.claim.proposition, result.certified.without if result.certified else ())
    terms = islice(iterates(proposition, witness).items(), _MOST_ITERATES)
    yield from rough_equations({x: plain(term) for x, term in terms if term.sort.is_real and x not in witness})
