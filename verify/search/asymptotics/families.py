"""Families of points of a claim's domain, along which its `eventually` variable grows with the integer n."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from symbolic.language.build import MINUS_OO, OO, all_of, call
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.claims.model import FAMILY_INDEX, Declaration, Proposition
from verify.numeric.probe import values
from verify.search.asymptotics.oscillation import phases
from verify.search.terms.rational import tidy

Family = dict[Var, Expr]
MOST_COMPANIONS = 120
_CHOICES = 9


def growths(proposition: Proposition, x: Var) -> Iterator[Expr]:
    """Values for x that are at least n: first n, then those that hold an oscillating or a stepping term still."""
    n = FAMILY_INDEX
    yield n
    stand_in = Var(f"{x.name}'", x.sort)
    whole = substitute(all_of(proposition.statement, *proposition.assumptions), {x: stand_in})
    for phase in dict.fromkeys(phases(whole, stand_in, n)):
        for value in (phase, substitute(phase, {n: n**2})):
            if value.free == {n} and _outgrows(value, n):
                yield tidy(value)
                break


def _outgrows(value: Expr, n: Var) -> bool:
    """Judged at the largest index at which floats do not overflow."""
    gaps = values(value - n, {n: np.array([1e6, 50, 3])})
    return bool(next((gap >= 0 for gap in gaps if np.isfinite(gap)), False))


def families(declarations: Sequence[Declaration], given: Family, n: Var = FAMILY_INDEX) -> Iterator[Family]:
    """With the given values, the simplest choices for the other variables first."""
    others = [d for d in declarations if d.variable not in given]
    if not all(d.variable.sort.is_number for d in others):
        return
    picks = sorted(islice(product(range(_CHOICES), repeat=len(others)), 10_000), key=sum)
    for pick in picks[:MOST_COMPANIONS]:
        family = dict(given)
        for declaration, i in zip(others, pick, strict=True):
            options = _options(declaration, family, n)
            if i >= len(options):
                break
            family[declaration.variable] = options[i]
        else:
            yield family


def _options(declaration: Declaration, earlier: Family, n: Var) -> list[Expr]:
    domain, whole = substitute(declaration.domain, earlier), declaration.variable.sort == INT
    if domain.op == "set":
        return list(domain.args)
    (low, high), brackets = (domain.args, domain.op) if domain.op in INTERVALS else ((MINUS_OO, OO), "()")
    options = [end for end, bracket in zip((low, high), brackets, strict=True) if bracket in "[]"]
    if low is MINUS_OO and high is OO:
        options += [ONE, ZERO, -ONE, n, -n, n**2, 1 / n, -1 / n]
    elif low is MINUS_OO or high is OO:
        end, side = (low, 1) if high is OO else (high, -1)
        outward = [ONE, n, n**2, 1 / n, 1 / n**2, 2 * n, n**4, call("exp", n), call("exp", -n)]
        options += [
            step if end is ONE and side > 0 and step in (n, n**2) else end + step if side > 0 else end - step
            for step in outward
        ]
    elif whole:
        options += [low + 1, high - 1, call("floor", (low + high) / 2), low + call("floor", call("sqrt", high - low))]
    else:
        inward = [(high - low) * step for step in (1 / n, 1 / n**2, call("exp", -n))]
        options += [(low + high) / 2, *(point for step in inward for point in (low + step, high - step))]
    return [option for option in options if option.sort.within(declaration.variable.sort)]
