"""Next to an infinite or singular end, one group of terms outweighs the others together.

It is then shared out among them: D + A + B >= 0 if a·D + A >= 0 and b·D + B >= 0, where a + b < 1 and D > 0. Each of
these has two groups only, and so a form whose derivative is simple.
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import le, lt, total
from symbolic.language.traversal import replace
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.anchors import close_to, ends, singular_end
from verify.search.calculus.monotonicity import Cut, Move
from verify.search.calculus.multiples import Form, summands
from verify.search.calculus.reshaping import from_premises
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.constants import simplest_between

_MAX_GROUPS, _SHARED_OUT = 8, 0.85


def by_dominance(at: Attempt, form: Form, x: Var, by: Prover) -> Iterator[Move]:
    samples, parts = Samples.of(at.goal), summands(form.g, roots=True)
    for side in (1, -1) if 2 < len(parts) <= _MAX_GROUPS else ():
        end = singular_end(samples, form.g, x, side, ends(at.goal, x))
        far = [samples.values(replace(part, {x: close_to(end, side)}))[0] for part in parts] if end else [None]
        sizes = [abs(value).mid() for value in far if value is not None]
        if len(sizes) < len(parts) or samples.sign(main := parts[sizes.index(max(sizes))]) is None:
            continue
        others = [part for part in parts if part is not main]
        if found := _shares(samples, x, side, main, others):
            cut, shares = found
            run = partial(_shared_out, form, main, dict(zip(others, shares, strict=True)), by=by)
            yield Move((2.15,), Cut(le(x, cut) if side > 0 else le(cut, x), run, by))


def _shares(samples: Samples, x: Var, side: int, main: Expr, others: list[Expr]) -> tuple[Expr, list[Expr]] | None:
    """A cut, and the part of the main group that each other one needs between the end and that cut."""
    rows = zip(samples.values(x), samples.values(main), *(samples.values(-part / main) for part in others), strict=True)
    known = ([float(value) for value in row if value is not None] for row in rows if None not in row)
    places: list[float] = []
    needs = [0.0] * len(others)
    for place, size, *ratios in sorted(known, key=lambda row: side * row[0])[: 3 * len(samples.points) // 4]:
        more = list(map(max, needs, ratios))
        if size < 0 or sum(more) > _SHARED_OUT:
            break
        places, needs = [*places, place], more
    if len(places) < 3:
        return None
    spare = (1 - sum(needs)) / len(needs)
    shares = [simplest_between(need, need + spare) if need > 0 else Num(0) for need in needs]
    return simplest_between(*places[-2:]), shares


def _shared_out(form: Form, main: Expr, shares: dict[Expr, Expr], at: Attempt, by: Prover) -> None:
    premises = (lt(0, main), *(le(0, share * main + part) for part, share in shares.items()))
    value = total(((1 - total(shares.values())) * main, *map(slack, premises[1:])))
    from_premises((*premises, *form.premises), form.scaling(value), at, by)
