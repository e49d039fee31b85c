"""Functions that are defined by cases, by rounding, or through real and imaginary parts."""

from functools import partial

from symbolic.language.build import call, conjuncts, disjuncts, lt, ne
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import definition, unfold
from verify.search.core.attempt import Attempt
from verify.search.signs.premises import relevant
from verify.search.terms.rational import by_form, occurring

PIECEWISE = ("abs", "min", "max", "sign")


def _pieces(at: Attempt) -> list[Expr]:
    """Those in the conclusion, or in the hypotheses that bear on it, innermost first."""
    statements = (at.goal.conclusion, *relevant(at.goal))
    return [t for t in subterms(*statements) if t.op in PIECEWISE and t.args[0].sort.is_real]


def with_branch(at: Attempt, t: Expr) -> Attempt | None:
    """Put for a piecewise term the one branch that is seen to apply throughout."""
    branches = disjuncts(definition(t))
    for branch in branches:
        *conditions, equation = conjuncts(branch)
        if t.op == "abs" and branch is branches[1]:
            conditions = [call("le", t.args[0], 0)]
        if at.shows(*conditions):
            for condition in conditions:
                at = at.have(condition)
            return at.rewrite(t, equation.args[1], partial(by_branches_of, t))
    return None


def by_one_branch(at: Attempt) -> None:
    for t in _pieces(at):
        if rest := with_branch(at, t):
            rest.solve()
            return


def by_branches(at: Attempt) -> None:
    for t in _pieces(at)[:1]:
        by_branches_of(t, at)


def by_branches_of(t: Expr, at: Attempt) -> None:
    cases = definition(t)
    unfolded = at.then(unfold, t)
    for case, branch in zip(
        unfolded.apply(logic.either, cases) if cases.op == "or" else [unfolded], disjuncts(cases), strict=True
    ):
        case.rewrite(t, conjuncts(branch)[-1].args[1]).solve()


def by_rounding(at: Attempt) -> None:
    rest = at
    for t in occurring(at, lambda t: t.op in ("floor", "ceil")):
        if not all(map(at.goal.evident, conjuncts(definition(t)))):
            rest = rest.then(unfold, t)
    for t in list(occurring(rest, lambda t: t.op == "is_integer")):
        rest = rest.then(unfold, t).rewrite(t, definition(t).args[1])
    if rest is not at:
        rest.solve()


def by_real_parts(at: Attempt) -> None:
    """Until the only complex terms left are atoms inside `re` and `im`."""
    rest = at
    for size in occurring(at, lambda t: t.op == "abs" and t.args[0].op == "div" and t.args[0].args[1].sort == COMPLEX):
        if rest.goal.evident(ne(size.args[0].args[1], 0)):
            rest = rest.rewrite_by("size-of-quotient", *size.args[0].args)
    for power in occurring(at, lambda t: t.op == "exp" and t.args[0].op == "clog"):
        if rest.goal.evident(ne(power.args[0].args[0], 0)):
            rest = rest.rewrite_by("exp-of-complex-log", *power.args[0].args)
    nonzero = [h for h in at.goal.hypotheses if h.op == "ne" and is_comparison(h) and slack(h).sort == COMPLEX]
    for h in nonzero:
        size = call("abs", slack(h))  # one inequality serves better than the two cases that `!=` unfolds to
        rest = rest.have(lt(0, size), by_form((h,), size))
    while t := next(occurring(rest, lambda t: t.op == "csqrt" and not _is_unfolded(rest, t)), None):  # noqa: B023
        rest = rest.then(unfold, t)
    while t := _next_complex(rest, nonzero):
        rest = rest.then(unfold, t)
        stated = definition(t)
        if stated.op == "implies":
            rest = rest.then(logic.instantiate, stated, ()).without(stated)
            stated = stated.args[1]
        rest = rest.rewrite(t, stated.args[1])
    if rest is not at:
        rest.without(*nonzero).solve()


def _is_unfolded(at: Attempt, root: Expr) -> bool:
    return at.goal.evident(conjuncts(definition(root))[1])


def _next_complex(at: Attempt, kept: list[Expr]) -> Expr | None:
    """The outermost first, so that no rewriting is wasted."""

    def opens(t: Expr) -> bool:
        if t.op in ("re", "im"):
            stated = definition(t)
            return stated.op == "implies" or stated.args[1] is not t
        if t.op == "conj":
            return t.args[0].sort.is_real
        return t.op in ("abs", "eq", "ne") and any(arg.sort == COMPLEX for arg in t.args)

    found = [t for t in subterms(*(s for s in at.goal.statements if s not in kept)) if opens(t)]
    return min(found, key=lambda t: (t.op == "ne", -t.size)) if found else None
