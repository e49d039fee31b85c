"""What is assumed of each step, at the steps that a potential looks at."""

from collections.abc import Iterable

from symbolic.language.build import conjuncts, membership
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt
from verify.search.estimation.facts import Facts
from verify.search.estimation.terms import free_parts
from verify.search.terms.linear import affine


def near_step(at: Attempt, j: Var) -> Attempt:
    """Of the step before, only what it says of the terms that it leads to: that they lie in a domain, for instance."""
    return _with_instances(_with_instances(at, [j]), [j - 1], earlier=True)


def near_ends(at: Attempt, first: int, n: Var) -> Attempt:
    return _with_instances(_with_instances(at, map(Num, range(max(first, 0)))), [n - 1], earlier=True)


def _with_instances(at: Attempt, indices: Iterable[Expr], *, earlier: bool = False) -> Attempt:
    numbers = Facts(at)
    quantified = [h for h in at.goal.hypotheses if isinstance(h, Bind) and h.op == "forall" and h.body.op != "nonempty"]
    for index, h in ((index, h) for index in indices for h in quantified if h.variables[0].sort == INT):
        parts = conjuncts(body_at(h, index))
        unwanted = [p for p in parts if earlier and _has_step(p, index) and not at.goal.evident(p)]
        if len(unwanted) < len(parts) and all(map(numbers.is_sure, conjuncts(membership(index, h.args[0])))):
            at = at.then(logic.instantiate, h, (index,)).without(*unwanted)
    return at


def _has_step(statement: Expr, index: Expr) -> bool:
    """Does it hold a term of a run there, beside which the lines of that step would be followed too?"""
    terms = (t for t in free_parts(statement) if t.op == "at" and t.args[0].op == "component")
    given = (t for t in terms if t.sort == VECTOR and recurrence_of(t.args[0]).step)
    return any(affine(t.args[1]) == affine(index) for t in given)
