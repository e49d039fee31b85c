"""Small moves that the tactics of this package share."""

from collections.abc import Iterable, Iterator
from typing import TypeGuard, cast

from symbolic.language.build import FALSE, TRUE, conjuncts, le, lt
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.rules import logic
from verify.kernel.rules.extrema import POINTS, VALUES
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.terms.rational import forget_value, same_as

EXTREMA = (*VALUES, *POINTS)


class NeedsCases(Stuck):
    """The answer depends on a statement about the parameters."""

    def __init__(self, goal: Goal, statement: Expr) -> None:
        super().__init__(goal)
        self.statement = statement


def by_cases(prover: Prover) -> Prover:
    """The prover, with a split into cases wherever it asks for one."""

    def splitting(at: Attempt) -> None:
        try:
            prover(at)
        except NeedsCases as needed:
            if needed.goal.hypotheses != at.goal.hypotheses:
                raise
            for case in at.apply(logic.cases, needed.statement):
                case.solve()

    return splitting


def binders_in(statements: Iterable[Expr], *ops: str) -> Iterator[Bind]:
    """Those outside all other binders."""
    return (cast(Bind, term) for term in subterms(*statements) if term.op in ops)


def exists_in_interval(statement: Expr) -> TypeGuard[Bind]:
    return statement.op == "exists" and statement.args[0].op in INTERVALS


def opened(at: Attempt, binder: Bind) -> tuple[Var, Expr]:
    """A new variable, and the body at it."""
    (x,) = binder.variables
    x = at.fresh(x.name, x.sort)
    return x, body_at(binder, x)


def introduce(at: Attempt, x: Var) -> Attempt:
    """Fix x for a conclusion `forall`, and assume its premise."""
    if at.goal.conclusion.op == "forall":
        at = at.then(logic.fix, x)
    return at.then(logic.suppose, at.goal.conclusion.args[1]) if at.goal.conclusion.op == "implies" else at


def put_in(at: Attempt, known: Expr, *, forget: bool = True) -> Attempt:
    """Use what has been found about a binder wherever it occurs: its value, and whether it has one."""
    for part in reversed(conjuncts(known)):
        others = [s for s in at.goal.statements if s is not part or s is at.goal.conclusion]
        old, new = part.args if part.op == "eq" else (part.args[0], FALSE) if part.op == "not" else (part, TRUE)
        mentions = [s for s in others if old in subterms(s, under_binders=True)]
        if mentions:
            at = at.rewrite(old, new, by=_evidently, within=mentions)
    return at.without(*conjuncts(known)) if forget else at


def _evidently(at: Attempt) -> None:
    for part in at.apply(logic.split) if at.goal.conclusion.op == "iff" else [at]:
        part.apply(logic.assumption)


def abstractly(at: Attempt, *premises: Expr, hiding: Iterable[Expr] = (), by: Prover = Attempt.solve) -> None:
    """Close the goal from these hypotheses alone, whatever the values of the hidden terms."""
    at = at.keep(lambda h: h in premises)
    for term in sorted(dict.fromkeys(hiding), key=lambda term: -term.size):
        if term.args and term in subterms(*at.goal.statements):
            at = forget_value(at, term, at.fresh("u"))
    by(at)


def by_integer_gaps(at: Attempt) -> None:
    """Between integers, a <= b follows from a < b + 1."""
    claim = at.goal.conclusion
    if claim.op in ("le", "eq") and all(side.sort == INT for side in claim.args):
        for a, b in (claim.args, claim.args[::-1])[: 1 + (claim.op == "eq")]:
            at = at.fact("integer-gap", a, b + 1)
    at.solve()


def quickly(at: Attempt) -> None:
    """Solve, with the quick tactics first: a sign that the factors show needs no calculus."""
    at.shows(at.goal.conclusion)
    at.solve()


def with_roots(at: Attempt, a: Expr, b: Expr, *, strict: bool) -> Attempt:
    """From 0 <= a and a <= b, or a < b, add the same of their square roots."""
    at = at.have(le(a, b), by=lambda at: same_as(at, lt(a, b))).fact("square-root-rises", a, b)
    return at.then(logic.instantiate, at.goal.hypotheses[-1], ()) if strict else at


def latest(at: Attempt) -> Bind:
    """The quantified hypothesis that the last rule gave."""
    return cast(Bind, at.goal.hypotheses[-1])


def solve_unquantified(at: Attempt) -> None:
    """Solve without what is known of extrema, and without quantified hypotheses."""
    at.keep(lambda h: h.ops.isdisjoint(EXTREMA) and h.op != "forall").solve()


def with_instance(at: Attempt, hypothesis: Expr, value: Expr, by: Prover = solve_unquantified) -> Attempt:
    *premises, at = at.apply(logic.instantiate, hypothesis, (value,))
    for premise in premises:
        by(premise)
    return at
