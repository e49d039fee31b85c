"""Counterexamples that hold more terms than can be added up: a series, or a sum that first fails at a huge length."""

from contextlib import suppress
from itertools import islice

from symbolic.language.build import OO
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Num
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.search.asymptotics.families import families
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.terms.rational import tidy

LENGTHS = (Num(10**30), Num(10**1000))
SECONDS_EACH = 2


def refute_far_out(proposition: Proposition, search: Search) -> Certificate | None:
    """Once a proof has failed: try to prove the claim false where its last unbounded integer is huge."""
    declarations = proposition.declarations
    lengths = [d.variable for d in declarations if d.variable.sort == INT and OO in d.domain.args]
    if proposition.statement.ops.isdisjoint(("sum", "product")) or "at" in proposition.statement.ops:
        return None
    for family in islice(families(declarations, dict.fromkeys(lengths[-1:], FAMILY_INDEX)), 1):
        for n in LENGTHS if lengths else LENGTHS[:1]:
            witness = {x.name: tidy(substitute(value, {FAMILY_INDEX: n})) for x, value in family.items()}
            with suppress(Stuck, Rejected), search.limited(min(SECONDS_EACH, search.seconds_left / 2)):
                return certify(proposition, "refuted", search, witness)
    return None
