"""Invariants that are equations: a sum of terms of a run that telescopes, and a polynomial relation among the terms.

Where a line of the run is an inequality, the sum is bounded by what it would telescope to.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations_with_replacement
from operator import mul
from typing import cast

import numpy as np

from symbolic.language.build import eq, interval, le, ne, product, total
from symbolic.language.runs import at as term_at
from symbolic.language.runs import components, recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt
from verify.search.induction.linear import by_recurrence, natural_start, values_at
from verify.search.induction.principle import at_index, from_index, indices, induction, starting_index
from verify.search.induction.states import Sample, trajectories
from verify.search.sequences.atom_bounds import conclude, eliminated
from verify.search.sequences.gosper import antidifference
from verify.search.sequences.moves import is_inequality, without_sequences
from verify.search.sequences.reduction import beyond, is_slack, is_state, normal_forms, outermost, seems_of_terms
from verify.search.sequences.unfolding import is_term
from verify.search.sums.summation import concluded_sums
from verify.search.terms.constants import fraction_near
from verify.search.terms.linear import affine, combination, depends_on, kinds, shifted
from verify.search.terms.rational import same_as, tidy


def by_telescoping(at: Attempt) -> None:
    for binder in concluded_sums(at):
        last = ends(binder)[1]
        for k in (k for k in last.free if k.sort == INT and k not in binder.body.free and "at" in binder.body.ops):
            start = natural_start(at, binder, k)
            if start is not None and (known := _telescoped(at, binder, k, start)) is not None:
                at = at_index(from_index(induction(at, k, known, start), k, start), k)
                rest = (
                    at.rewrite(binder, known.args[1]) if known.op == "eq" else eliminated(at, binder, known, sure=True)
                )
                return (rest or at).solve()
    return None


def _terms(at: Attempt, index: Expr) -> list[Expr]:
    """At this index, of each sequence of numbers that has a general line."""
    runs = dict.fromkeys(t for t in subterms(*at.goal.statements, under_binders=True) if t.op == "run")
    found = (term_at(x, index) for run in runs for x in components(cast(Bind, run)) if recurrence_of(x).step)
    return [x for x in found if x.sort.is_real]


def _telescoped(at: Attempt, binder: Bind, k: Var, start: Expr) -> Expr | None:
    """The sum against a combination of terms and other sums with the same difference, but for slack and known terms."""
    terms = _terms(at, affine(ends(binder)[1] + 1).term)
    parts: list[Expr] = [other for other in concluded_sums(at) if other is not binder and k in other.free]
    parts += [k**j * x**d for j, d in ((0, 1), (0, 2), (1, 1), (2, 1)) for x in terms]
    forms = normal_forms(beyond(at, k, start), [shifted(x, k, j) for x in (binder, *parts) for j in (0, 1)])[1]
    differences = [after - now for now, after in zip(forms[::2], forms[1::2], strict=True)]
    slacks = outermost(differences, is_slack)

    def varies(atom: Expr) -> bool:
        return k in atom.free and bool(outermost([atom], is_state))

    exact = [tidy(replace(d, dict.fromkeys(slacks, ZERO))) for d in differences]
    target, *columns = (total(term for term in kinds(d, k) if any(map(varies, atoms_of(tidy(term))))) for d in exact)
    if (weights := combination(target, columns, depends_on(k))) is None:
        return None
    rest = combination(differences[0] - total(map(mul, weights, differences[1:])), [ONE, *slacks], varies)
    if rest is None or (bound := total(map(mul, weights, parts))) is ZERO:
        return None
    drift, *errors = rest
    i = at.fresh("i", INT)
    bound += antidifference(drift, k) or Bind("sum", (i,), (interval(start, k - 1),), substitute(drift, {k: i}))
    bound += tidy(values_at(at, binder - bound, k, [start])[0])
    if all(u is ZERO for u in errors):
        return eq(binder, bound)
    return le(binder, bound) if all(seems_of_terms(at, le(u, 0)) for u in errors) else le(bound, binder)


def by_quadratic_form(at: Attempt) -> None:
    """A linear map of the plane multiplies one quadratic form by its determinant: an energy, or Cassini's identity."""
    goal = at.goal.conclusion
    for k in indices(at, is_term)[:1] if is_inequality(goal) else ():
        if (start := natural_start(at, goal, k)) is None:
            return
        onward = beyond(at, k, start)
        state = [
            x
            for x in outermost(normal_forms(onward, outermost([goal, shifted(goal, k, 1)], is_term))[1], is_term)
            if k in x.free
        ]
        successors = (
            normal_forms(onward, [*state, *(shifted(x, k, 1) for x in state)])[1][2:] if len(state) == 2 else ()
        )
        if len(rows := [row for y in successors if (row := combination(y, state, depends_on(k)))]) == 2:
            (a, b), (c, d), (x, y) = *rows, state
            form, rate = c * x**2 + (d - a) * x * y - b * y**2, tidy(a * d - b * c)
            energy = eq(
                form,
                tidy(values_at(at, form, k, [start])[0]) * (ONE if rate is ONE else rate ** affine(k - start).term),
            )
            known = by_recurrence(from_index(at, k, start), k, energy, [rate], start)
            conclude(known)


def by_relation(at: Attempt) -> None:
    """Write a term through the others, by a relation of degree two that the sampled terms all satisfy."""
    for k in indices(at, is_term)[:1]:
        start = starting_index(at, at.goal.conclusion, k)
        for x in [x for x in outermost([at.goal.conclusion], is_term) if k in x.free and x.sort.is_real][:2]:
            others = [y for y in _terms(at, x.args[1]) if y is not x]
            if start is not None and 0 < len(others) <= 2 and (true := trajectories(at, k, start)) is not None:
                for relation in _relations(true, x, [*others, *([] if len(others) > 1 else [k])]):
                    line = cast(list[Expr], combination(relation, [x, ONE], lambda atom, x=x: atom is x))  # type: ignore[misc]
                    at = from_index(at, k, start).have(eq(relation, 0)).have(ne(line[0], 0))
                    value = tidy(-line[1] / line[0])
                    at = at.rewrite(x, value, partial(same_as, premise=eq(relation, 0), factor=1 / line[0]))
                    return without_sequences(at).solve()
    return None


def _relations(true: Sample, x: Expr, others: list[Expr]) -> Iterator[Expr]:
    """Polynomials with small rational coefficients that are linear in x."""
    lower = [product(part) for degree in range(3) for part in combinations_with_replacement(others, degree)]
    for count in (len(others) + 1, len(lower)):
        monomials = [*lower, *(x * m for m in lower[:count])]
        table = np.array([true.values(m) for m in monomials]).T
        table = table[np.isfinite(table).all(axis=1)]
        if len(np.unique(table, axis=0)) <= len(monomials):
            return
        _, sizes, rows = np.linalg.svd(table / np.linalg.norm(table, axis=1, keepdims=True), full_matrices=False)
        if sizes[-1] < 1e-13 and sizes[-2] > 1e3 * sizes[-1]:
            ratios = [fraction_near(float(c), 1e-4) for c in rows[-1] / abs(rows[-1]).max()]
            relation = total(Num(c) * m for c, m in zip(ratios, monomials, strict=True) if c)
            if (
                x in subterms(relation)
                and np.nanmax(abs(table @ np.array([float(c) for c in ratios])) / abs(table).max(axis=1)) < 1e-10
            ):
                yield relation
