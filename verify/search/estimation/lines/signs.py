"""The signs of sums and of terms of runs that divide, multiply or stand under a root.

Such a number is a parameter of the line, and a weight that holds it has a sign only if the number is known to.
"""

from collections.abc import Iterator

from symbolic.language.build import OO, forall, interval, le, lt
from symbolic.language.runs import at as term_at
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.lines.parameters import is_measured
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.step import by_nearest_facts
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.lines.totals import add_signs
from verify.search.estimation.terms import free_parts, is_call, parts_of

_SECONDS = 0.5


def with_signs(at: Attempt) -> Attempt:
    conclusion = at.goal.conclusion
    scales = [part for term in _scales(conclusion) for part in parts_of(term)]
    free = set(free_parts(conclusion))
    for total in dict.fromkeys(t for t in scales if t.op == "sum" and t in free and t.sort.is_real and range_of(t)):
        if not is_measured(total) or total in _divisors(conclusion):
            known = add_signs(Known(at, corollaries=False, passes=0))
            is_alone = total in _divisors(conclusion) and not _is_added_to(total, conclusion)
            if evident := known.lookup(lt(0, total)) or (not is_alone and known.lookup(le(0, total))):
                at = known.establish(at, evident)
            else:
                at = _with_one_of(at, total, (lt(0, total), le(0, total)), by_sums)
    for x in _scaling_runs(conclusion):
        j = at.fresh("j", INT)
        signs = tuple(forall(j, interval(0, OO), sign(0, term_at(x, j))) for sign in (lt, le))
        at = _with_one_of(at, x, signs, _by_induction)
    return at


def needs_signs(conclusion: Expr) -> bool:
    """That takes an induction, so a line is first tried without."""
    return bool(_scaling_runs(conclusion))


def _scaling_runs(conclusion: Expr) -> list[Expr]:
    terms = (t for scale in _scales(conclusion) for t in parts_of(scale) if t.op == "at")
    runs = dict.fromkeys(t.args[0] for t in terms if t.args[0].op == "component")
    return [x for x in runs if x.sort.element.is_real and is_measured(x)]


def _divisors(conclusion: Expr) -> list[Expr]:
    below = (t.args[-1] for t in parts_of(conclusion) if t.op in ("div", "sqrt", "log"))
    return [part for term in (*below, *conclusion.args * (conclusion.op == "ne")) for part in parts_of(term)]


def _is_added_to(total: Expr, conclusion: Expr) -> bool:
    return any(t.op == "add" and total in parts_of(t) for t in _divisors(conclusion))


def _scales(conclusion: Expr) -> Iterator[Expr]:
    yield from _divisors(conclusion)
    for t in parts_of(conclusion):
        for a, b in (t.args, t.args[::-1]) if t.op == "mul" else ():
            yield from [a] if any(map(is_call, parts_of(b))) else []


def _with_one_of(at: Attempt, subject: Expr, signs: tuple[Expr, ...], by: Prover) -> Attempt:
    """Hypotheses about vectors have no bearing on a subject that holds none."""

    def prove(goal: Attempt) -> None:
        with goal.search.limited(_SECONDS):
            goal.keep(lambda h: is_measured(subject) or not is_measured(h)).remembering(by)

    return next(
        (at.have(sign, prove) for sign in signs if at.goal.evident(sign) or at.aside(sign).tries(prove, 0.3)), at
    )


def _by_induction(at: Attempt) -> None:
    for case in at.apply(logic.induct, at.fresh("j", INT)):
        by_nearest_facts(case)
