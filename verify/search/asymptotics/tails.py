"""An inequality for all x from some number on, by an expansion whose remainder is enclosed there."""

from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from symbolic.language.build import all_of, conjuncts, le, lt, ne
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.asymptotics.scale import LEAST_START
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import defined
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import limits, logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.search.asymptotics.asymptote import Bounds
from verify.search.asymptotics.squeezes import expansions
from verify.search.calculus.boxes import subdivide
from verify.search.core.attempt import Attempt, Prover, Stuck

_FAR_OUT = 20
_UNWIELDY = 60
_MOST_BOXES = 2000
_BEYOND_ALGEBRA = ("exp", "log", "sin", "cos", "tan", "atan", "asin", "acos", "sinh", "cosh", "tanh", "atanh")
EXPANDED = (
    *_BEYOND_ALGEBRA,
    "e",
    "pi",
    "asinh",
    "acosh",
    "erf",
    "pow",
    "sqrt",
    "floor",
    "ceil",
    "factorial",
    "binomial",
    "sum",
    "at",
)


class Tail:
    """A comparison in x, and in parameters with constant bounds, that holds for large x."""

    def __init__(self, at: Attempt, x: Var, comparison: Expr) -> None:
        self.x, self.slack, self.asymptote = x, slack(comparison), expansions(at, x)
        for parameter in sorted(comparison.free - {x}, key=repr):
            low, high = constant_bounds(at.goal, parameter)
            if low is None or high is None:
                raise Stuck(at.goal)
            self.asymptote.bounds[parameter] = Bounds(low, high)
        if self.asymptote.sign(self.slack) not in SLACK_SIGNS[comparison.op]:
            raise Stuck(at.goal)

    def holds_from(self, start: fmpq) -> bool:
        if not self.asymptote.settles_from(self.slack, start):
            self.asymptote.sharpen()
        return self.asymptote.settles_from(self.slack, start)

    def start(self, least: fmpq | int = LEAST_START) -> fmpq:
        """A tidy number from which the expansion shows the sign, and the conditions of its squeezes hold."""
        start = self.asymptote.start(self.slack, least)
        for bounds in self.asymptote.bounds.values():
            for condition in conjuncts(bounds.provided):
                with suppress(Stuck, Rejected):
                    start = Tail(self.asymptote.at, self.x, condition).start(start)
        return start

    def prove(self, at: Attempt, start: fmpq) -> None:
        self.holds_from(start)
        for term, bounds in self.asymptote.bounds.items():
            at = at.have(bounds.provided).have(limits.between(term, bounds.low, bounds.high), by=bounds.prove)
        at.close(limits.leading_term_from, self.x, Num(start), *self.asymptote.arguments)


def constant_bounds(goal: Goal, x: Var) -> tuple[Expr | None, Expr | None]:
    """The best numerals that the hypotheses put below and above x; other constants if there is no numeral."""
    orders = [h.args for h in goal.hypotheses if h.op in ("le", "lt") and h.free == {x}]
    lows, highs = ([pair[i] for pair in orders if pair[1 - i] is x and not pair[i].free] for i in (0, 1))
    return _best(lows, 1), _best(highs, -1)


def _best(ends: list[Expr], direction: int) -> Expr | None:
    numerals = [end for end in ends if rational_value(end) is not None]
    return max(numerals, key=lambda end: direction * (rational_value(end) or 0), default=next(iter(ends), None))


def _unbounded(at: Attempt) -> Iterator[tuple[Var, fmpq | None]]:
    """The conclusion's one variable with no upper bound, and a number below it."""
    claim = at.goal.conclusion
    if is_comparison(claim) and claim.op != "eq" and not claim.ops.isdisjoint(EXPANDED):
        match [x for x in claim.free if x.sort.is_real and constant_bounds(at.goal, x)[1] is None]:
            case [x]:
                low = constant_bounds(at.goal, x)[0]
                yield x, None if low is None else rational_value(low)


def from_far_out(at: Attempt) -> None:
    """Induction has no base case within reach here."""
    _from_the_lower_bound(at, _FAR_OUT)


def from_the_lower_bound(at: Attempt) -> None:
    _from_the_lower_bound(at, LEAST_START)


def _from_the_lower_bound(at: Attempt, least: int) -> None:
    for x, low in _unbounded(at):
        if low is not None and low >= least and not _is_rational(at.goal.conclusion):
            tail = Tail(at, x, at.goal.conclusion)
            if tail.holds_from(low):
                tail.prove(at, low)


def unwieldy_by_ends(at: Attempt) -> None:
    """Derivatives are of no use on a term that jumps, and only make a long one longer."""
    claim = at.goal.conclusion
    if not claim.ops.isdisjoint(_BEYOND_ALGEBRA) and (claim.size > _UNWIELDY or claim.ops & {"floor", "ceil"}):
        _by_ends(at, _by_boxes)


def through_the_integers(at: Attempt) -> None:
    """A power whose base and exponent both vary satisfies no recurrence; the first few integers are left to boxes."""
    powers = (term.args for term in subterms(at.goal.conclusion) if term.op == "pow")
    if all(x.sort == INT for x in at.goal.conclusion.free) and any(u.free and v.free for u, v in powers):
        _by_ends(at, _by_boxes)


def _by_boxes(at: Attempt) -> None:
    subdivide(at, _MOST_BOXES)


def by_ends(at: Attempt) -> None:
    if not _is_rational(at.goal.conclusion):
        _by_ends(at, Attempt.solve)


def _by_ends(at: Attempt, between: Prover) -> None:
    """An inequality in one variable: by expansions at the ends of its range, and by `between` on what they leave."""
    claim = at.goal.conclusion
    if not is_comparison(claim) or claim.op == "eq" or len(claim.free) != 1:
        return
    (x,), rest = claim.free, at
    if not x.sort.is_real:
        return
    for end, side in reversed(list(zip(constant_bounds(at.goal, x), (1, -1), strict=True))):
        if end is None or (x.sort != INT and not _is_clear_at(claim, x, end)):
            rest = _near_end(rest, x, end, side)
    if rest is not at or between is not Attempt.solve:
        between(rest)


def _is_clear_at(claim: Expr, x: Var, end: Expr) -> bool:
    at_end = substitute(claim, {x: end})
    return bool(decide(all_of(defined(at_end), at_end, ne(slack(at_end), 0)), stages=1))


def _near_end(at: Attempt, x: Var, end: Expr | None, side: int) -> Attempt:
    """Settle the points near the lower end (side 1) or the upper one (-1), as values of a large y; return the rest."""
    claim = at.goal.conclusion
    if end is None and side < 0:
        tail = Tail(at, x, claim)
        far, rest = at.apply(logic.cases, le(start := tail.start(), x))
        tail.prove(far, start)
        return rest
    y = at.fresh("y", x.sort)
    place = -y if end is None else end + 1 / y if side > 0 else end - 1 / y
    tail = Tail(at, y, substitute(claim, {x: place}))
    start = tail.start()
    close, rest = at.apply(logic.cases, le(*(x, substitute(place, {y: Num(start)}))[::side]))
    if end is not None and not close.goal.evident(inside := lt(*(end, x)[::side])):
        close, on_the_end = close.apply(logic.cases, inside)
        on_the_end.rewrite(x, end, by=_from_bounds).solve()
    size = -x if end is None else 1 / (x - end if side > 0 else end - x)
    close = close.have(le(start, size), by=_from_bounds).then(logic.name, y, size)
    close = close.rewrite(x, place, by=_from_bounds, within=(claim,))
    tail.prove(close.keep(lambda h: x not in h.free), start)
    return rest


def _from_bounds(at: Attempt) -> None:
    at.keep(lambda h: h.size < _UNWIELDY and h.ops.isdisjoint(("log", "floor", "ceil"))).solve()


def _is_rational(comparison: Expr) -> bool:
    return not is_comparison(comparison) or all(isinstance(atom, Var) for atom in atoms_of(*comparison.args))
