"""For an algebraic claim in a few real variables, a cylindrical decomposition finds a failing point if there is one."""

from collections.abc import Iterator
from contextlib import suppress

from symbolic.language.build import all_of, conjuncts, negate
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected
from verify.kernel.matrices import expanded
from verify.kernel.meaning import defined, fails, holds
from verify.kernel.rules.decomposition import solve_system
from verify.kernel.rules.definitions import definition
from verify.numeric.judge import hypotheses_of
from verify.search.algebra.cells import WORK_PER_SECOND, elimination_order
from verify.search.algebra.premises import is_arithmetic
from verify.search.witness.constants import written
from verify.search.witness.simple import default

MOST_ATOMS = 5
_ALGEBRAIC = ("sqrt", "abs", "min", "max", "sign")


def solutions(proposition: Proposition, seconds: float) -> Iterator[dict[Var, Expr]]:
    """A point where the claim is false, and one where it has no value."""
    inside = all_of(*map(holds, hypotheses_of(proposition)))
    for failure in (fails(proposition.statement), negate(defined(proposition.statement))):
        with suppress(Rejected):
            system = expanded(all_of(inside, failure))
            system = all_of(system, *(definition(t) for t in subterms(system) if t.op in _ALGEBRAIC))
            if not system.free or not is_arithmetic(system):
                continue
            order = elimination_order([system])
            if len(order) > MOST_ATOMS or not all(isinstance(x, Var) or x.op in _ALGEBRAIC for x in order):
                continue
            if point := solve_system(conjuncts(system), order, int(WORK_PER_SECOND * seconds))[0]:
                values = dict(zip(order, map(written, point), strict=True))
                yield {d.variable: values.get(d.variable, default(d.variable)) for d in proposition.declarations}
