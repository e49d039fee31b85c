"""Faults that no sample shows, since a binder over an unbounded range hides them at every point."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from symbolic.language.build import MINUS_OO, OO
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Bind, Expr, Num
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.kernel.obligation import Decided
from verify.search.asymptotics.families import families, growths
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.logic.moves import EXTREMA
from verify.search.terms.rational import tidy

_MOST_POINTS = 3
_MOST_LATE_POINTS = 5
_SECONDS_EACH = 0.7
_FAULTS: tuple[Decided, ...] = ("refuted", "undefined")
_INDEX = Num(4)


def refute_unseen(proposition: Proposition, search: Search) -> Certificate | None:
    """Try to prove the claim false at the author's witness, and then at a few simple points."""
    binders = (term for term in subterms(proposition.statement, under_binders=True) if isinstance(term, Bind))
    hiding = ("exists", "forall") if proposition.declarations else ("exists", "forall", "sup", "inf", "sum")
    if not any(b.op in hiding and {OO, MINUS_OO} & {*b.args[0].args} for b in binders):
        return None
    given = [hint.values for hint in search.hints if hint.kind == "witness"]
    for witness in (*given, *islice(_simple_points(proposition), _MOST_POINTS)):
        with suppress(Stuck, Rejected), search.limited(search.portion(0.6 if witness else 1)):
            return certify(proposition, "refuted", search, witness)
    return None


def fault_at_simple_points(proposition: Proposition, search: Search) -> Certificate | None:
    """Once a proof has failed: a numerical limit or maximiser is an estimate, which cannot show that there is none."""
    if proposition.statement.ops.isdisjoint(("limit", "diff", *EXTREMA)):
        return None
    points = list(islice(_simple_points(proposition), _MOST_LATE_POINTS))
    for verdict, witness in product(_FAULTS, points):
        with suppress(Stuck, Rejected), search.limited(min(_SECONDS_EACH, search.seconds_left / 3)):
            return certify(proposition, verdict, search, witness)
    return None


def _simple_points(proposition: Proposition) -> Iterator[dict[str, Expr]]:
    """First those at which a square root of the statement is a whole number."""
    variables = [d.variable for d in proposition.declarations if d.variable.sort.is_real]
    rooted = ({x: value} for x in variables for value in islice(growths(proposition, x), 1, 2))
    for family in (family for given in (*rooted, {}) for family in families(proposition.declarations, given)):
        yield {x.name: tidy(substitute(value, {FAMILY_INDEX: _INDEX})) for x, value in family.items()}
