"""An inequality for all x from some number on, by an expansion whose remainder is enclosed there."""

from collections.abc import Iterator
from contextlib import suppress

from flint import fmpq

from symbolic.language.build import conjuncts, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, App, Expr, Num, Var
from verify.kernel.asymptotics.scale import LEAST_START
from verify.kernel.goal import Goal, Rejected
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import limits, logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.search.attempt import Attempt, Stuck, tactic
from verify.search.binders.asymptote import Bounds
from verify.search.binders.squeezes import expansions

_BEYOND_ALGEBRA = ("exp", "log", "sin", "cos", "tan", "atan", "asin", "acos", "sinh", "cosh", "tanh", "atanh")
_ON = (*_BEYOND_ALGEBRA, "asinh", "acosh", "pow", "sqrt", "floor", "ceil", "factorial", "binomial", "sum")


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

    def start(self) -> fmpq:
        """A tidy number from which the expansion shows the sign, and the conditions of its squeezes hold."""
        start = self.asymptote.start(self.slack)
        for bounds in self.asymptote.bounds.values():
            for condition in conjuncts(bounds.provided):
                with suppress(Stuck, Rejected):
                    start = max(start, Tail(self.asymptote.at, self.x, condition).start())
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
    if is_comparison(claim) and claim.op != "eq" and not claim.ops.isdisjoint(_ON):
        match [x for x in claim.free if x.sort.is_real and constant_bounds(at.goal, x)[1] is None]:
            case [x]:
                low = constant_bounds(at.goal, x)[0]
                yield x, None if low is None else rational_value(low)


@tactic(rank=39, on=_ON, share=0.3)
def from_the_lower_bound(at: Attempt) -> None:
    for x, low in _unbounded(at):
        if low is not None and low >= LEAST_START and not _is_rational(at.goal.conclusion):
            tail = Tail(at, x, at.goal.conclusion)
            if tail.holds_from(low):
                tail.prove(at, low)


@tactic(rank=79, on=_BEYOND_ALGEBRA, share=0.5)
def tail_and_the_rest(at: Attempt) -> None:
    """What the expansion leaves is a bounded range."""
    for x, _ in _unbounded(at):
        tail = Tail(at, x, at.goal.conclusion)
        start = tail.start()
        far, rest = at.apply(logic.cases, le(start, x))
        tail.prove(far, start)
        rest.solve()


@tactic(rank=88, on=_BEYOND_ALGEBRA, share=0.5)
def toward_an_open_end(at: Attempt) -> None:
    """Near an end a of its range, x is a ± 1/y for a large y."""
    claim = at.goal.conclusion
    if not is_comparison(claim) or claim.op == "eq" or len(claim.free) != 1:
        return
    (x,), y = claim.free, at.fresh("y")
    for end, side in zip(constant_bounds(at.goal, x), (1, -1), strict=True):
        if x.sort != INT and end is not None and lt(*(end, x)[::side]) in at.goal.hypotheses:
            tail = Tail(at, y, substitute(claim, {x: end + side / y}))
            start, distance = tail.start(), x - end if side > 0 else end - x
            close, rest = at.apply(logic.cases, le(*(x, end + side / Num(start))[::side]))
            close = close.have(le(start, 1 / distance)).then(logic.name, y, App("div", (ONE, distance)))
            close = close.rewrite(x, end + side / y, within=(claim,))
            tail.prove(close.keep(lambda h: x not in h.free), start)
            rest.solve()
            return


def _is_rational(comparison: Expr) -> bool:
    return all(not atom.args or not atom.free for atom in atoms_of(*comparison.args))
