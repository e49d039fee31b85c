"""What the hypotheses already say about a binder, or about all large values of a variable."""

from collections.abc import Iterator

from symbolic.language.build import all_of, call, conjuncts
from symbolic.language.traversal import canonical, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.search.core.attempt import Attempt
from verify.search.logic import matching
from verify.search.logic.moves import EXTREMA, binders_in, put_in

VALUED = ("limit", *EXTREMA)


def by_known_values(at: Attempt) -> None:
    """Put for each binder the value that a hypothesis gives it, or drop the cases in which it would be infinite."""
    rest = at
    for binder in binders_in([at.goal.conclusion], *VALUED):
        finite, known = call("finite", binder), rest.goal.hypotheses
        values = (h for h in known if h.op == "eq" and h.args[0] is binder and binder not in subterms(h.args[1]))
        if finite in known and (equation := next(values, None)):
            rest = put_in(rest, all_of(finite, equation))
        elif finite in known and any(finite in subterms(s) for s in rest.goal.statements if s.op == "or"):
            rest = put_in(rest, finite, forget=False)
    if rest is not at:
        for part in rest.apply(logic.split) if rest.goal.conclusion.op == "and" else [rest]:
            _without_neighbourhoods(part).solve()


def _without_neighbourhoods(at: Attempt) -> Attempt:
    """They would keep the samples from showing that a part is false."""
    return at.keep(lambda h: h.op != "near" or "near" in at.goal.conclusion.ops)


def is_spoken_of(at: Attempt, binder: Bind) -> bool:
    """Is it known to be finite, and compared with something?"""
    known = at.goal.hypotheses
    return call("finite", binder) in known and any(is_comparison(h) and binder in h.args for h in known)


def lemmas_at(at: Attempt, x: Var) -> Iterator[tuple[Expr, Expr, Expr]]:
    """Each hypothesis about all values of one variable, with its premise and its conclusion at x."""
    for h in at.goal.hypotheses:
        if isinstance(h, Bind) and h.op == "forall" and x.sort.within(h.variables[0].sort):
            _, premises, conclusion = matching.opened(h, (x,))
            yield h, all_of(*premises), conclusion


def states(conclusion: Expr, statement: Expr) -> bool:
    return canonical(statement) in map(canonical, conjuncts(conclusion))


def by_lemma(at: Attempt, lemma: Expr, x: Var) -> None:
    """Close a goal that is a part of the lemma at x, or that follows from those parts by logic."""
    at = at.then(logic.instantiate, lemma, (x,))
    at.without(lemma).solve()
