"""A sum over the terms of a run, against the same sum over a straight line that bounds those terms."""

from collections.abc import Iterator
from functools import partial
from itertools import product as cartesian_product

import numpy as np

from symbolic.language.build import OO, le
from symbolic.language.traversal import body_at, replace
from symbolic.language.tree import Bind, Expr, Num
from verify.kernel.rules import logic
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Prover
from verify.search.induction.invariants import by_invariant
from verify.search.induction.linear import values_at
from verify.search.induction.states import trajectories
from verify.search.sequences.atom_bounds import conclude, eliminated
from verify.search.sequences.moves import first_proof, without_sequences
from verify.search.sequences.ranges import index_for, termwise, with_body
from verify.search.sequences.reduction import is_state, outermost, seems_of_terms, seems_termwise
from verify.search.sequences.unfolding import is_free, is_term
from verify.search.sums.summation import concluded_sums
from verify.search.terms.constants import fraction_near
from verify.search.terms.linear import shifted
from verify.search.terms.rational import tidy


def by_linear_growth(at: Attempt) -> None:
    first_proof(at, (way for binder in concluded_sums(at) for way in _ways(at, binder)), 0.7)


def _ways(at: Attempt, binder: Bind) -> Iterator[Prover]:
    i, (first, last) = index_for(at, binder), ends(binder)
    f = body_at(binder, i)
    terms = outermost([f], is_state)
    if len(terms) != 1 or not is_term(x := terms[0]) or not x.sort.is_real or is_free(x) or last is OO:
        return
    if (true := trajectories(at.aside(le(x, x + 1), le(first, i)), i, first)) is None:
        return
    increments = true.values(shifted(x, i, 1) - x)
    if not np.isfinite(increments).all():
        return
    for increment in (increments.min(), increments.max()):
        c = fraction_near(float(increment), 1 / 8)
        line = tidy(values_at(at, x, i, [first])[0] + Num(c) * (i - first))
        simple = with_body(binder, i, replace(f, {x: line}))
        if seems_of_terms(at, replace(at.goal.conclusion, {binder: simple})):
            for bound, sign in cartesian_product((le(line, x), le(x, line)), (1, -1)):
                if all(seems_termwise(at, i, first, last, s) for s in (bound, le(sign * f, sign * simple.body))):
                    yield partial(_compare, binder, simple, sign, bound)


def _compare(binder: Bind, simple: Bind, sign: int, bound: Expr, at: Attempt) -> None:
    (i,) = simple.variables

    def each(side: Attempt) -> None:
        conclude(without_sequences(side.then(logic.fix, i)).have(bound, by_invariant))

    at = termwise(at, "le", (binder, simple), (Num(sign), Num(-sign)), by=each)
    if rest := eliminated(at, binder, at.goal.hypotheses[-1], sure=True):
        without_sequences(rest).solve()
