"""Expectations: linear and monotone, with the tower rule, and with draws that are fair given the past.

All of that is one theorem. A sum of terms whose means are at most 0, each given some stage, is a local supermartingale.
If it is bounded below by what is known at the start it is a true one, so its mean there is at most 0.
Markov's inequality follows from it by one inequality that holds at every outcome, and so does Jensen's by a tangent.

Reference: Jacod and Shiryaev, Local martingales and the fundamental asset pricing theorems in the discrete-time case,
Finance and Stochastics 2 (1998), Theorem 2.
"""

from symbolic.language.build import TRUE, WHOLE, all_of, call, eq, forall, interval, le, total
from symbolic.language.declared import length
from symbolic.language.operations.chance import LAWS, OUTCOME
from symbolic.language.oracles import oracle
from symbolic.language.runs import at
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.stages import Stage, known, no_later, stage_of
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.moments import has_a_mean
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.oracles import convex_subject, inside

Centred = tuple[Expr, Bind]
"""A weight a and an expectation of u: the term ⟨a, u − E u⟩."""
Fair = tuple[Expr, Expr, Expr]
"""A law, a weight a, and a third part. For a draw d from finitely many values that is a sequence U, and the term is
⟨a, U[d] − the mean of U⟩. For noise w it is a weight μ >= 0, and the term is ⟨a, w⟩ + μ·(‖w‖² − v)."""


@rule
def average(goal: Goal, outcome: Var, step: Expr, centred: tuple[Centred, ...], fair: tuple[Fair, ...]) -> Subgoals:
    """An inequality that is known before a step holds, if it does at every outcome once fair terms are added to it.

    Each term's weights must be known when its randomness is drawn, and that must not be before the step.
    Of what is assumed of the outcome at hand, only what is known before the step is kept.
    """
    require(outcome.sort == OUTCOME and step.sort == INT and outcome not in step.free, "this is not a stage")
    require(goal.conclusion.op in ("le", "lt"), "the conclusion is not an inequality")
    start, gap = Stage(step), slack(goal.conclusion)
    terms, conditions = [], [known(gap, outcome, start)]
    for term, stage, given, premise in (
        *(centred_term(outcome, *each) for each in centred),
        *(fair_term(outcome, *each) for each in fair),
    ):
        require(outcome not in stage.step.free, "a stage is random")
        terms.append(term)
        conditions += [no_later(start, stage), *(known(part, outcome, stage) for part in given), premise]
    anywhere = Goal(settled(goal.hypotheses, outcome, start), goal.conclusion)
    return *anywhere.needs(*conditions), anywhere.showing(call(goal.conclusion.op, 0, gap + total(terms)))


@rule
def bounded_mean(
    goal: Goal, bound: Expr, outcome: Var, step: Expr, centred: tuple[Centred, ...], fair: tuple[Fair, ...]
) -> Subgoals:
    """An expectation is finite if its body lies between 0 and a known bound plus fair terms, as for `average`."""
    mean = goal.conclusion.args[0] if goal.conclusion.op == "finite" else None
    if not isinstance(mean, Bind) or mean.op != "expectation" or not mean.sort.is_real:
        raise Rejected("the conclusion is not that a real expectation is finite")
    require(outcome not in centred_term(outcome, ONE, mean)[1].step.free, "a stage is random")
    *conditions, rest = average.function(goal.showing(le(0, bound)), outcome, step, centred, fair)
    body, is_later = body_at(mean, outcome), no_later(Stage(step), stage_of(mean))
    above = le(0, slack(rest.conclusion) - body)
    return *conditions, *rest.needs(is_later), rest.showing(le(0, body)), rest.showing(above)


@rule
def mean_of_sum(goal: Goal, means: Bind) -> Subgoals:
    """Finitely many finite expectations, each given the same, add up to the expectation of the sum."""
    mean = means.body
    if means.op != "sum" or not isinstance(mean, Bind) or mean.op != "expectation":
        raise Rejected("this is not a sum of expectations")
    (i,), (indices,) = means.variables, means.args
    require(all(end.sort == INT for end in indices.args) and i.sort == INT, "the range is not finite")
    require(all(x.sort != OUTCOME for x in indices.free), "the range is random")
    require(all(i not in given.free for given in mean.args), "what is given changes from term to term")
    whole = Bind("expectation", mean.variables, mean.args, Bind("sum", (i,), (indices,), mean.body))
    each = forall(i, indices, call("finite", mean))
    return *goal.needs(each), goal.assuming(call("finite", whole), eq(means, whole))


def settled(hypotheses: tuple[Expr, ...], outcome: Var, stage: Stage) -> tuple[Expr, ...]:
    return tuple(h for h in hypotheses if known(h, outcome, stage) is TRUE)


Term = tuple[Expr, Stage, tuple[Expr, ...], Expr]
"""Its mean is at most 0 given the stage, if the expressions are known there and the statement is true."""


def centred_term(outcome: Var, weight: Expr, mean: Bind) -> Term:
    require(mean.op == "expectation" and mean.args[1:2] in ((), (outcome,)), "this is not an expectation")
    require(outcome in mean.variables or outcome not in mean.body.free, "the expectation holds the outcome fixed")
    return times(weight, body_at(mean, outcome) - mean), stage_of(mean), (weight,), call("finite", mean)


def fair_term(outcome: Var, law: Expr, weight: Expr, third: Expr) -> Term:
    require(law.op in LAWS and law.args[1] is outcome and outcome not in law.args[0].free, "this is not a law")
    d, (k, *parameters) = drawn(law), law.args[3:]
    before = Stage(k, int(law.args[2].rational or 0) - 1)
    if law.op == "noise":
        term = times(weight, d) + third * (times(d, d) - parameters[0])
        return term, before, (weight, third, *parameters), all_of(law, le(0, k), le(0, third))
    require(isinstance(third, Bind) and third.op == "sequence", "the values of a draw are not given as a sequence")
    assert isinstance(third, Bind)
    ends = parameters if law.op == "uniform" else (ZERO, ONE)
    values = Bind("sum", third.variables, (interval(ends[0], ends[1]),), third.body)
    term = times(weight, body_at(third, d) - mean_over(law, third))
    return term, before, (weight, values, *parameters), all_of(law, le(0, k))


def drawn(law: Expr) -> Expr:
    return at(call("draws", *law.args[:3]), law.args[3])


def mean_over(law: Expr, U: Bind) -> Expr:
    """Of U[d], for a draw d from finitely many values."""
    if law.op == "bernoulli":
        return law.args[4] * body_at(U, 1) + (1 - law.args[4]) * body_at(U, 0)
    values = interval(law.args[4], law.args[5])
    return call("div", Bind("sum", U.variables, (values,), U.body), length(values))


def times(a: Expr, b: Expr) -> Expr:
    """The inner product of two vectors, or of two real numbers."""
    if a is ZERO:
        return ZERO
    require(a.sort == b.sort == VECTOR or (a.sort.is_real and b.sort.is_real), "a weight does not fit its term")
    return call("dot", a, b) if a.sort == VECTOR else a * b


@rule
def jensen_mean(goal: Goal, member: Expr, mean: Bind) -> Subgoals:
    """A closed convex set holds the mean of its points, and so does the domain of a closed convex function, whose value
    there is at most the mean of its values. There may be no subgradient there, so `average` does not give this."""
    require(mean.op == "expectation" and mean.sort == VECTOR, "this is not the expectation of a point")
    (subject, modulus), (outcome,) = convex_subject(member), mean.variables
    require(all(x.sort != OUTCOME for x in member.free), "the set or function is random")
    premises = [member, le(0, modulus), call("finite", mean), forall(outcome, WHOLE, inside(subject, mean.body))]
    statements = [inside(subject, mean)]
    if subject.sort == FUNCTION:
        values = Bind("expectation", mean.variables, mean.args, oracle("value", subject, mean.body))
        premises.append(call("finite", values))
        statements.append(le(oracle("value", subject, mean), values))
    return *goal.needs(*premises), goal.assuming(*statements)


@rule
def integrable(goal: Goal) -> Subgoals:
    """An expectation is finite if its body grows at most quadratically in noise (see `verify.kernel.moments`)."""
    mean = goal.conclusion.args[0] if goal.conclusion.op == "finite" else None
    require(isinstance(mean, Bind) and mean.op == "expectation", "the conclusion is not that an expectation is finite")
    assert isinstance(mean, Bind)
    require(has_a_mean(mean, goal.hypotheses), "the body may grow too fast")
    return ()
