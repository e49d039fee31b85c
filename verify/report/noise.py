"""The noise of a counterexample, as a person would give it: plus or minus one term, on a fair coin."""

from collections.abc import Mapping

from symbolic.language.build import call
from symbolic.language.expectations import law_of
from symbolic.language.syntax import Node
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr
from symbolic.language.unparse import unparse
from verify.claims.model import Proposition
from verify.kernel.meaning import plain as unmarked
from verify.kernel.parts import merged
from verify.kernel.rules.expectations import drawn
from verify.search.terms.constants import plain

DIRECTION = ".direction"
COIN = "with probability 1/2 each"


def without_directions(witness: Mapping[str, Expr]) -> dict[str, Expr]:
    return {name: value for name, value in witness.items() if not name.endswith(DIRECTION)}


def spreads(proposition: Proposition, witness: Mapping[str, Expr]) -> list[tuple[Node, Node]]:
    """Each noise at a general step, with the term that it is plus or minus."""
    numbers = {d.variable: witness.get(d.variable.name) for d in proposition.declarations if d.variable.sort.is_real}
    found = []
    for law in filter(None, map(law_of, merged(proposition).assumptions)):
        if (u := witness.get(getattr(law.args[0], "name", "").rstrip("~") + DIRECTION)) is not None:
            known = {x: value for x, value in numbers.items() if value is not None and x is not law.args[3]}
            spread = call("sqrt", substitute(unmarked(law.args[4]), known))
            spread = (spread if spread.free else plain(spread)) * u
            found.append((unparse(drawn(law)), unparse(spread if spread.free or not u.sort.is_real else plain(spread))))
    return found
