"""The routine step of a proof: add up premises with weights, and expand.

Both rules expand terms as `Entries` does. Each of their `definitions` is an equation `atom == term`, and is a subgoal.
"""

from symbolic.language.build import FALSE, le, lt, ne, total
from symbolic.language.sorts import BOOL, VECTOR
from symbolic.language.tree import Expr
from verify.kernel.entries import Entries
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.rules.arithmetic import POSITIVE, SLACK_SIGNS, is_comparison, sign_reader, slack
from verify.kernel.rules.vectors import Weighted, squared, weighted_slack


def square(term: Expr) -> Expr:
    require(
        term.sort == VECTOR or term.sort.is_real, "only a vector or a real number has a square that is not negative"
    )
    return squared(term) if term.sort == VECTOR else term**2


@rule
def weigh(
    goal: Goal,
    definitions: tuple[Expr, ...],
    signs: tuple[Expr, ...],
    weighted: tuple[Weighted, ...],
    squares: tuple[tuple[Expr, Expr], ...],
) -> Subgoals:
    """The conclusion's slack is a weighted sum of the premises' slacks and of squares, each with the right sign.

    An equation, also of vectors, takes equations alone; they may have any weight. The signs of other weights are read
    from their shape and from the comparisons `signs`. A strict conclusion needs a positive term; `false` is 0 < 0.
    """
    conclusion = lt(0, 0) if goal.conclusion is FALSE else goal.conclusion
    sign = sign_reader(signs)
    weights = [*(weight for weight, premise in weighted if premise.op != "eq"), *(weight for weight, _ in squares)]
    require(conclusion.op in ("eq", "le", "lt"), "the conclusion is not an equation or an inequality")
    require(conclusion.op != "eq" or not weights, "an equation does not follow from inequalities")
    require(all(w.sort.is_real and sign(w) <= SLACK_SIGNS["le"] for w in weights), "a weight may be negative")
    strict = any(p.op in ("lt", "ne") and sign(w) == POSITIVE for w, p in weighted)
    require(strict or conclusion.op != "lt", "no term is surely positive")
    if is_comparison(conclusion):
        terms = [weighted_slack(weight, premise) for weight, premise in weighted]
        difference = slack(conclusion) - total((*terms, *(weight * square(u) for weight, u in squares)))
    else:
        require(conclusion.args[0].sort == VECTOR, "the conclusion compares neither numbers nor vectors")
        difference = conclusion.args[0] - conclusion.args[1]
        for weight, premise in weighted:
            difference -= weight * (premise.args[0] - premise.args[1])
    ring = Entries.covering([difference], definitions)
    remainder, radicands = ring.without_squares(ring.quotient(difference)[0])
    require(remainder.is_zero(), "the terms do not add up to the conclusion")
    return goal.needs(
        *definitions,
        *signs,
        *(premise for _, premise in weighted),
        *(le(0, u) for u in radicands),
        *(ne(d, 0) for d in ring.divisors if 0 in sign(d)),
    )


@rule
def congruent(goal: Goal, definitions: tuple[Expr, ...], premise: Expr) -> Subgoals:
    """The conclusion says of some terms what the premise says of terms that expand alike."""
    require(premise.sort == BOOL, "the premise is not a statement")
    ring = Entries.covering([goal.conclusion, premise], definitions)
    require(ring.identity(goal.conclusion) == ring.identity(premise), "the two statements differ")
    return goal.needs(*definitions, premise, *(ne(d, 0) for d in ring.divisors))
