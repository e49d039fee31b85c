"""Induction over an integer variable of the goal."""

from collections.abc import Callable
from typing import cast

from symbolic.language.build import OO, forall, interval, le, membership
from symbolic.language.runs import components, recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Num, Operand, Var
from verify.kernel.rules import logic
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.sequences.atom_bounds import conclude
from verify.search.sequences.moves import about_sequences, parameters_show
from verify.search.sequences.ranges import is_range
from verify.search.sequences.reduction import outermost
from verify.search.sequences.unfolding import is_free, is_term
from verify.search.terms.linear import affine

FURTHEST_START = 200


def induction(
    at: Attempt,
    k: Var,
    invariant: Expr,
    first: Operand,
    *,
    last: Expr = OO,
    base: Prover = Attempt.solve,
    step: Prover = conclude,
) -> Attempt:
    """Add `forall(invariant, k in [first, last])` to the hypotheses; `at_index` then gives its instances.

    The base case and the step see the hypotheses that are free of k. The step is from k to k + 1, for this same
    variable, and has what earlier inductions showed at k.
    """

    def prove(lemma: Attempt) -> None:
        start, onward = lemma.apply(logic.induct, k)
        step(at_index(onward, k).keep(lambda h: h.op != "forall" or k in h.free or not about_sequences(h)))
        if not onward.closed:
            raise Stuck(onward.goal)
        base(start)

    statement = forall(k, interval(first, last), invariant)  # another plan often needs the same lemma
    return at.have(statement, lambda lemma: lemma.keep(lambda h: k not in h.free).remembering(prove))


def at_index(at: Attempt, index: Expr) -> Attempt:
    """Add what each hypothesis about all the terms of a sequence says at this index."""
    for h in at.goal.hypotheses:
        if h.op == "forall" and (binder := cast(Bind, h)).variables[0].sort == INT and about_sequences(binder.body):
            given = any(t.op == "at" and is_free(t) for t in subterms(binder.body))
            for n in (index, affine(index + 1).term) if given else (index,):
                if parameters_show(at, membership(n, h.args[0])):
                    at = at.then(logic.instantiate, h, (n,))
    return at


def from_index(at: Attempt, k: Var, start: Operand) -> Attempt:
    """The goal for k >= start, once the cases below it are solved."""
    if parameters_show(at, le(start, k)):
        return at.have(le(start, k))
    onward, before = at.apply(logic.cases, le(start, k))
    before.solve()
    return onward


def indices(at: Attempt, wanted: Callable[[Expr], bool] | None = None) -> list[Var]:
    """The integer variables on which the discrete atoms of the conclusion depend, the most used first."""
    found = outermost([at.goal.conclusion], wanted) if wanted else outermost([at.goal.conclusion])
    used = [x for atom in found for x in sorted(atom.free, key=repr) if x.sort == INT]
    return sorted(dict.fromkeys(used), key=used.count, reverse=True)


def extent(at: Attempt, k: Var) -> tuple[Expr | None, Expr]:
    """The first value of k that the hypotheses allow, if they state one, and a last value or `oo`."""
    lows: list[Expr] = []
    highs: list[Expr] = []
    for h in at.goal.hypotheses:
        if h.op in ("le", "lt") and all(side.sort == INT for side in h.args):
            gap = h.args[1] - h.args[0] - int(h.op == "lt")
            slope = dict(affine(gap).direction).get(k, 0)
            if abs(slope) == 1 and k not in (bound := affine(k - slope * gap).term).free:
                (lows if slope == 1 else highs).append(bound)
    numerals = sorted(affine(low).offset for low in lows if isinstance(low, Num))
    near = [n for n in numerals if n <= FURTHEST_START] or numerals[:1]
    symbolic = [low for low in lows if not isinstance(low, Num)]
    first = symbolic[0] if symbolic and (not near or parameters_show(at, le(near[-1], symbolic[0]))) else None
    return first or (Num(near[-1]) if near else None), highs[0] if highs else OO


def settled_from(expr: Expr, k: Var) -> int | None:
    """The least k from which every general line applies, no range is reversed and no matrix is inverted."""
    starts: list[int] = []

    def at_least(index: Expr, n: int) -> None:
        direction, offset = affine(index)
        if len(direction) == 1 and direction[0][0] is k and direction[0][1] > 0:
            starts.append(-((offset - n) // direction[0][1]))

    for node in subterms(expr):
        if is_term(node):
            at_least(node.args[1], _first_state(cast(Bind, node.args[0].args[0])))
        elif is_range(node) and (limits := ends(cast(Bind, node)))[1] is not OO:
            at_least(limits[1] + 1 - limits[0], 0)
        elif node.op in ("matpow", "factorial"):
            at_least(node.args[-1], 0)
    return max(starts, default=None)


def _first_state(run: Bind) -> int:
    """The least index n such that the general lines lead on from the terms at n and above."""
    firsts = []
    for r in map(recurrence_of, components(run)):
        if r.step is not None:
            read = [
                affine(t.args[1]).offset for t in subterms(r.step.body) if is_term(t) and affine(t.args[1]).direction
            ]
            firsts.append(max([0, *(n + 1 - r.offset for n in r.starts)]) + min(read, default=r.offset - 1))
    return max(firsts, default=0)


def starting_index(at: Attempt, expr: Expr, k: Var) -> Expr | None:
    """Where an induction about `expr` can start, to cover all but a few of the values of k."""
    first, settled = extent(at, k)[0], settled_from(expr, k)
    if isinstance(first, Num) and settled is not None:
        return Num(max(affine(first).offset, settled))
    return first
