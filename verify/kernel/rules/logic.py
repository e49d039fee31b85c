"""Natural deduction with equality, and induction."""

from typing import cast

from symbolic.language.build import (
    FALSE,
    OO,
    all_of,
    call,
    disjuncts,
    eq,
    implies,
    le,
    membership,
    negate,
    throughout,
)
from symbolic.language.signatures import ABOUT_BINDERS
from symbolic.language.sorts import BOOL, INT
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import App, Bind, Expr, Var
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.numerals import truth


@rule
def assumption(goal: Goal) -> Subgoals:
    """The conclusion is a hypothesis or a true comparison of numerals, or a hypothesis is plainly false."""
    require(
        goal.evident(goal.conclusion)
        or any(truth(h) is False or negate(h) in goal.hypotheses for h in goal.hypotheses),
        "the conclusion is not a hypothesis",
    )
    return ()


@rule
def have(goal: Goal, statement: Expr) -> Subgoals:
    """What has been proved may be assumed."""
    return goal.showing(statement), goal.assuming(statement)


@rule
def cases(goal: Goal, statement: Expr) -> Subgoals:
    """A statement is true or false."""
    return goal.assuming(statement), goal.assuming(negate(statement))


@rule
def split(goal: Goal) -> Subgoals:
    """Prove each part of a conjunction, given those before it; or each direction of an equivalence."""
    match goal.conclusion:
        case App("and", parts):
            return tuple(goal.assuming(*parts[:i]).showing(part) for i, part in enumerate(parts))
        case App("iff", (a, b)):
            return goal.assuming(a).showing(b), goal.assuming(b).showing(a)
    raise Rejected("the conclusion is not a conjunction or an equivalence")


@rule
def suppose(goal: Goal, wanted: Expr) -> Subgoals:
    """To prove `a implies b`, or `not a or b`, assume a and prove b. With `false` for b: by contradiction."""
    if goal.conclusion.op == "implies" and goal.conclusion.args[1] is wanted:
        return (goal.assuming(goal.conclusion.args[0]).showing(wanted),)
    parts = disjuncts(goal.conclusion)
    require(wanted is FALSE or wanted in parts, "the statement named is not a part of the conclusion")
    return (goal.assuming(*(negate(part) for part in parts if part is not wanted)).showing(wanted),)


@rule
def either(goal: Goal, hypothesis: Expr) -> Subgoals:
    """One case for each way in which a disjunction, an implication or an equivalence can be true."""
    rest = goal.without(hypothesis)
    match hypothesis:
        case App("or", parts):
            return tuple(map(rest.assuming, parts))
        case App("implies", (a, b)):
            return rest.assuming(negate(a)), rest.assuming(a, b)
        case App("iff", (a, b)):
            return rest.assuming(negate(a), negate(b)), rest.assuming(a, b)
    raise Rejected("the hypothesis is not a disjunction, an implication or an equivalence")


@rule
def keep(goal: Goal, hypotheses: tuple[Expr, ...]) -> Subgoals:
    """Hypotheses may be forgotten."""
    require(set(hypotheses) <= set(goal.hypotheses), "a statement named is not a hypothesis")
    return (Goal(hypotheses, goal.conclusion),)


@rule
def fix(goal: Goal, x: Var) -> Subgoals:
    """To prove `forall`, prove it of a new variable in the domain."""
    binder = _quantifier(goal.conclusion, "forall")
    _require_new(goal, x, binder)
    return (goal.assuming(membership(x, binder.args[0])).showing(body_at(binder, x)),)


@rule
def choose(goal: Goal, value: Expr) -> Subgoals:
    """To prove `exists`, prove it of one value in the domain."""
    binder = _quantifier(goal.conclusion, "exists")
    body = body_at(binder, value)
    return (goal.showing(all_of(membership(value, binder.args[0]), body)),)


@rule
def instantiate(goal: Goal, hypothesis: Expr, values: tuple[Expr, ...]) -> Subgoals:
    """A hypothesis `forall` is true of any value in the domain, and `a implies b` gives b once a is proved.

    Leading quantifiers take the values in turn, and each implication on the way, or right after, is discharged.
    """
    goal.must_have(hypothesis)
    premises, remaining = [], list(values)
    while remaining or hypothesis.op == "implies":
        if hypothesis.op == "implies":
            premise, hypothesis = hypothesis.args
        else:
            binder, value = _quantifier(hypothesis, "forall"), remaining.pop(0)
            hypothesis, premise = body_at(binder, value), membership(value, binder.args[0])
        premises.append(premise)
    return *goal.needs(*premises), goal.assuming(*premises, hypothesis)


@rule
def obtain(goal: Goal, hypothesis: Expr, x: Var) -> Subgoals:
    """What a hypothesis `exists` provides may be given a new name."""
    binder = _quantifier(hypothesis, "exists")
    _require_new(goal, x, binder)
    return (goal.without(hypothesis).assuming(membership(x, binder.args[0]), body_at(binder, x)),)


@rule
def name(goal: Goal, x: Var, value: Expr) -> Subgoals:
    """A term may be given a new name. The name replaces it throughout, and `x == value` is assumed."""
    goal.must_lack(x)
    require(x not in value.free and value.sort.within(x.sort), "the name cannot stand for this term")
    return (_replaced(goal, {value: x}).assuming(equal(x, value)),)


@rule
def rewrite(goal: Goal, old: Expr, new: Expr, within: tuple[Expr, ...] | None = None) -> Subgoals:
    """Equals may be put for equals: everywhere, or only within the statements named."""
    return *goal.needs(equal(old, new)), _replaced(goal, {old: new}, within)


@rule
def pointwise(goal: Goal, binder: Bind, body: Expr) -> Subgoals:
    """A binder depends only on the values that its body takes in the domain, so an equal body may replace its own."""
    require(binder.op not in ("run", "sequence"), "the lines of a run are not rewritten")
    require(None not in (*(binder.body.sort.shape or ()), *(body.sort.shape or ())), "a size is not fixed")
    new = Bind(binder.op, binder.variables, binder.args, body)
    changes: dict[Expr, Expr] = {binder: new}
    for node in subterms(*goal.statements, under_binders=True):
        if node.op in ABOUT_BINDERS and node.args[0] is binder:
            changes[node] = App(node.op, (new,))
    return goal.showing(throughout(binder, equal(binder.body, body))), _replaced(goal, changes)


@rule
def induct(goal: Goal, k: Var) -> Subgoals:
    """P holds on the integers from a up to b, if it holds at a, and at k + 1 whenever it holds at k and a <= k < b."""
    binder = _quantifier(goal.conclusion, "forall")
    _require_new(goal, k, binder)
    domain = binder.args[0]
    require(
        k.sort == INT and domain.op in ("[]", "[)") and domain.args[0].sort == INT, "the range has no first integer"
    )
    first = domain.args[0]
    base = (
        body_at(binder, first) if domain.args[1] is OO else implies(membership(first, domain), body_at(binder, first))
    )
    step = goal.assuming(le(first, k), membership(k + 1, domain), body_at(binder, k))
    return goal.showing(base), step.showing(body_at(binder, k + 1))


def equal(a: Expr, b: Expr) -> Expr:
    return call("iff", a, b) if a.sort == BOOL else eq(a, b)


def _quantifier(statement: Expr, op: str) -> Bind:
    require(statement.op == op, f"the statement does not begin with `{op}`")
    return cast(Bind, statement)


def _require_new(goal: Goal, x: Var, binder: Bind) -> None:
    goal.must_lack(x)
    require(x.sort == binder.variables[0].sort, "the new variable has another sort than the bound one")


def _replaced(goal: Goal, changes: dict[Expr, Expr], within: tuple[Expr, ...] | None = None) -> Goal:
    require(all(term.sort.kind != "infinity" for pair in changes.items() for term in pair), "oo is not a number")
    conclusion, *hypotheses = (replace(s, changes) if within is None or s in within else s for s in goal.statements)
    return Goal.of((h for h in hypotheses if h.op not in ("eq", "iff") or h.args[0] is not h.args[1]), conclusion)
