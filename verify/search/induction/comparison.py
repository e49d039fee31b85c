"""The comparison principle: where each line of a run rises with the earlier terms, equality is the worst case."""

from dataclasses import replace as changed
from typing import cast

from symbolic.language.build import all_of, le
from symbolic.language.runs import at as term_at
from symbolic.language.runs import components, recurrences, solutions
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Num, Var
from verify.search.core.attempt import Attempt
from verify.search.induction.principle import at_index, from_index, indices, induction, settled_from
from verify.search.sequences.atom_bounds import eliminated
from verify.search.sequences.moves import is_inequality, without_sequences
from verify.search.sequences.reduction import beyond, is_slack, normal_forms, outermost, seems_of_terms, simplify
from verify.search.sequences.unfolding import is_term

LONGEST_MEMORY = 3


def by_comparison_run(at: Attempt) -> None:
    goal = at.goal.conclusion
    terms = [x for x in outermost([goal], is_term) if x.sort.is_real]
    for k in indices(at, is_term)[:1] if terms and is_inequality(goal) else ():
        run, start = cast(Bind, terms[0].args[0].args[0]), settled_from(goal, k)
        if start is None or (extreme := _with_equalities(run)) is None:
            return
        twins = {x: y for x, y, r in zip(components(run), extreme, recurrences(run), strict=True) if r.step}
        later = [term_at(x, k + j) for x in twins for j in range(LONGEST_MEMORY)]
        state = [
            x
            for x in outermost(normal_forms(beyond(at, k, Num(start + 1)), [*terms, *later])[1], is_term)
            if x.args[0] in twins
        ]
        if len(state) < 2:  # plain induction does the same
            return
        below = {x: le(x, term_at(twins[x.args[0]], x.args[1])) for x in state}
        bounds = {x: s if seems_of_terms(at, s) else le(*s.args[::-1]) for x, s in below.items()}
        at = at_index(from_index(induction(at, k, all_of(*bounds.values()), start), k, start), k)
        at = simplify(at)
        for x in outermost([at.goal.conclusion], bounds.__contains__):
            at = eliminated(at, x, bounds[x], sure=True) or at
        if not outermost([at.goal.conclusion], bounds.__contains__):
            without_sequences(at).solve()


def _with_equalities(run: Bind) -> tuple[Expr, ...] | None:
    """The solutions of the same lines without their slack, if they have any."""
    slacks = {t: ZERO for t in subterms(run.body, under_binders=True) if is_slack(t) and t.args[0].args[0] in run.args}
    names = {x: Var(f"{x.name}_eq", x.sort) for x in run.variables}

    def exact(line: Expr) -> Expr:
        return substitute(replace(line, slacks), names)

    system = [
        changed(
            r,
            x=names[r.x],
            starts={n: exact(value) for n, value in r.starts.items()},
            step=r.step and Bind("sequence", r.step.variables, (), exact(r.step.body)),
        )
        for r in recurrences(run)
    ]
    return solutions(system) if slacks else None
