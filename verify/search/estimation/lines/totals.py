"""What is known of a finite sum from its terms alone: a comparison of terms may be summed, and so may their sign."""

from collections.abc import Iterator, Sequence
from functools import partial

from symbolic.language.build import interval, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import ONE, ZERO, Bind, Expr
from verify.kernel.goal import Goal
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import POSITIVE, combine, sign_reader, slack
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, close_by, side_condition
from verify.search.estimation.lines.parameters import is_measured
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.terms import free_parts
from verify.search.logic.connectives import introduced

MOST_SIGNED = 8


def summed(at: Attempt, relation: str, totals: Sequence[tuple[Bind, Expr]], potential: Bind, by: Prover) -> Attempt:
    """With the sum of a comparison between the weighted terms and the potential's increment, which `by` proves."""
    binders, weights = zip(*totals, strict=True)
    *sides, rest = at.apply(sums.termwise, relation, binders, weights, potential)
    for side in sides:
        (by if side.goal.conclusion.op == "forall" else side_condition)(introduced(side))
    return rest


def constant(like: Bind, value: Expr = ZERO) -> Bind:
    return Bind("sequence", like.variables, (), value)


def add_signs(known: Known) -> Known:
    """Of the sums whose terms are not negative by their shape, and by the ranges of the numbers in them."""
    for total in known.by_operation["sum"][:MOST_SIGNED]:
        if isinstance(total, Bind) and total.sort.is_real and range_of(total) and not known.terms.value(total):
            known.add(list(_signs(known, total)))
    return known


def by_signs_of_sums(at: Attempt) -> None:
    """That a divisor or a radicand with a sum in it has its sign."""
    if at.goal.conclusion.op in ("lt", "le", "ne") and ZERO in at.goal.conclusion.args:
        known = add_signs(Known(at, corollaries=False, passes=0))
        if fact := known.by_signs(at.goal.conclusion):
            known.establish(at, fact).apply(logic.assumption)


def _signs(known: Known, total: Bind) -> Iterator[Fact]:
    goal, span = known.at.goal, range_of(total)
    if not span or goal.evident(lt(0, total)) or known.lookup(lt(0, total)):
        return
    i = fresh("i", goal.free | total.free, INT)
    typical = goal.assuming(le(span.first, i), le(i, span.last)).showing(le(0, body_at(total, i)))
    bounds = _bounds(Attempt(typical, known.at.search))[1]
    signs = sign_reader(tuple(fact.statement for fact in bounds))(body_at(total, i))
    if signs == POSITIVE and known.follows(le(*span)):
        yield known.lemma(lt(0, total), partial(_by_first_term, total))
    elif -1 not in signs:
        yield known.lemma(le(0, total), partial(_by_each_term, total))


def _bounds(at: Attempt) -> tuple[Known, list[Fact]]:
    """The known signs of parts of the conclusion."""
    ranges = tuple(h for h in at.goal.hypotheses if not is_measured(h) and "sum" not in h.ops)
    known = add_signs(Known(Attempt(Goal(ranges, at.goal.conclusion), at.search), corollaries=False, passes=1))
    parts = free_parts(at.goal.conclusion)
    counts = [Fact(lt(0, n)) for n in parts if n.sort == INT and n.free and known.follows(lt(0, n))]
    return known, [*counts, *(f for f in known.comparisons if not f.doubts and slack(f.statement) in parts)]


def _by_shape(at: Attempt) -> None:
    known, bounds = _bounds(at)
    close_by(
        known.establish(at, *bounds), combine, (tuple(fact.statement for fact in bounds), slack(at.goal.conclusion))
    )


def _by_each_term(total: Bind, at: Attempt) -> None:
    at = summed(at, "le", [(total, -ONE)], constant(total), _by_shape)
    close_by(at, weigh, ((), (), ((ONE, le(-ONE * total, ZERO)),), ()))


def _by_first_term(total: Bind, at: Attempt) -> None:
    first, last = sums.ends(total)
    rest, head = Bind("sum", total.variables, (interval(first + 1, last),), total.body), body_at(total, first)
    at = at.have(le(0, rest), partial(_by_each_term, rest)).have(lt(0, head), _by_shape)
    *sides, at = at.apply(sums.split_range, total, (first, rest))
    for side in sides:
        side_condition(side)
    weighted = (ONE, le(0, rest)), (ONE, lt(0, head)), (ONE, at.goal.hypotheses[-1])
    close_by(at, weigh, ((), (), weighted, ()))
