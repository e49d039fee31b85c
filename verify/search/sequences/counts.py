"""A rate raised to a count of steps such as ceil(log(1/ε)/c). Only the count's bounds matter, not that it is whole."""

from symbolic.language.build import lt
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Var
from verify.kernel.rules import definitions
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import is_inequality, parameters_show
from verify.search.sequences.reduction import focused, generalise, outermost
from verify.search.terms.linear import is_power


def by_rounded_exponent(at: Attempt) -> None:
    goal = at.goal.conclusion
    if not is_inequality(goal) or len(powers := outermost([goal], is_power)) != 1:
        return
    (power,), rest = powers, replace(goal, {powers[0]: Var("#")})
    counts = outermost(power.args[1:], lambda t: t.op in ("ceil", "floor"))
    if len(counts) == 1 and counts[0] not in subterms(rest) and parameters_show(at, lt(0, power.args[0])):
        at = at.then(definitions.unfold, counts[0])
        focused(generalise(at, counts[0]))
