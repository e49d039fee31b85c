"""Runs of vectors and matrices: unfolding their lines, and induction along them.

The invariant is the goal itself; or that a matrix of the run stays semidefinite; or that a quadratic form, whose matrix
is known to be semidefinite, falls at the rate that the goal names.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice, product

from symbolic.language.build import OO, all_of, call, conjuncts, eq, le
from symbolic.language.runs import at as term_at
from symbolic.language.runs import recurrence_of
from symbolic.language.sizes import dimensions, is_sized, same
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.meaning import value
from verify.kernel.rules import definitions, logic
from verify.kernel.rules.sums import ends
from verify.kernel.words.relations import symmetric_in
from verify.search.core.attempt import Attempt, Prover
from verify.search.induction.principle import extent, induction
from verify.search.logic.matching import instances
from verify.search.logic.moves import abstractly
from verify.search.sequences.moves import repeatedly
from verify.search.sequences.powers import normalise_powers
from verify.search.sequences.ranges import normalise_ranges, split
from verify.search.sequences.unfolding import is_term, numeric_term, shifted_term, tidy_index
from verify.search.terms.linear import affine
from verify.search.words.laws import with_laws
from verify.search.words.numbers import measures
from verify.search.words.prover import fitted, prove
from verify.search.words.sampling.goals import looks_false
from verify.search.words.setting import Setting, as_array, has_arrays, is_array, is_letter
from verify.search.words.sums import by_terms

MOST_INSTANCES, LEMMA_SHARE = 6, 0.25
Choices = tuple[Expr, ...]
"""Invariants, the strongest first."""


def unfolded(at: Attempt) -> Attempt:
    """With the lines of runs put in, and each quantified hypothesis used at the goal's terms."""
    for _ in range(2):
        before = at
        if not at.goal.ops.isdisjoint(("sum", "product")):
            at = repeatedly(normalise_ranges(at), _shorter_sum)
        at = fitted(with_instances(_unrolled(at)))
        if at is before:
            break
    has_powers = any(t.op == "pow" and t.args[1].free for t in subterms(*at.goal.statements))
    return normalise_powers(at) if has_powers else at


def _unrolled(at: Attempt) -> Attempt:
    if "run" in at.goal.ops:
        at = repeatedly(at, tidy_index, partial(numeric_term, wanted=bool), partial(shifted_term, wanted=bool))
    return fitted(at)


def _shorter_sum(at: Attempt) -> Attempt:
    """Write out a short sum of matrices, or take the last term from one that is a term longer than another."""
    found = [t for t in subterms(*at.goal.statements) if isinstance(t, Bind) and t.op == "sum" and has_arrays(t)]
    for whole in (t for t in found if is_sized(t) and OO not in t.args[0].args):
        first, last = ends(whole)
        direction, count = affine(last + 1 - first)
        if not direction and count <= MOST_INSTANCES:
            return split(at, whole, [affine(first + j).term for j in range(count)])
        for other in (
            t for t in found if (t.variables, t.body) == (whole.variables, whole.body) and ends(t)[0] is first
        ):
            if ends(other)[1] is not OO and affine(last - ends(other)[1]) == ((), 1):
                return split(at, whole, [other, affine(last).term])
    return at


def with_instances(at: Attempt) -> Attempt:
    goal = at.goal
    for h in (h for h in goal.hypotheses if h.op in ("forall", "implies")):
        for values, premises, result in islice(instances(h, goal), MOST_INSTANCES):
            if not all(map(at.goal.evident, conjuncts(result))) and at.shows(*premises, seconds=0.2):
                at = at.then(logic.instantiate, h, values)
    return at


def directly(at: Attempt) -> None:
    """With no induction."""
    at = unfolded(at)
    if at.goal.conclusion.op == "and":
        for part in at.apply(logic.split):
            directly(part)
    elif at.goal.evident(at.goal.conclusion) or at.goal.conclusion.op in ("or", "implies", "forall", "exists"):
        at.solve()
    else:
        prove(at)


def _closing(at: Attempt) -> None:
    provers: list[Prover] = [directly, lambda at: by_terms(directly, _unrolled(at))]
    if "sum" not in at.goal.conclusion.ops or not any(at.tries(prover, 0.5) for prover in provers):
        directly(at)
    at.steps()  # raises `Stuck` if a goal is left


def _by_step(k: Var, at: Attempt) -> None:
    if not any(at.tries(partial(prover, k), 0.5) for prover in (_by_contraction, _by_monotonicity)):
        _closing(at)


def _by_contraction(k: Var, at: Attempt) -> None:
    """For V[k + 1] <= C·r^(k + 1): one step lowers V by the factor r. That leaves the power out of the program."""
    conclusion = at.goal.conclusion
    powers = [t for t in subterms(conclusion.args[-1]) if t.op == "pow" and k in t.args[1].free]
    known = [h for h in at.goal.hypotheses if h.op == "le" and substitute(h, {k: k + 1}) is conclusion]
    if len(powers) == 1 and known and (slope := dict(affine(powers[0].args[1]).direction).get(k)):
        step = le(conclusion.args[0], powers[0].args[0] ** slope * known[0].args[0])
        at = at.have(step, lambda side: _closing(side.without(known[0])))
        rate = le(0, powers[0].args[0] ** slope)
        kept = [step, known[0], rate, *(h for h in at.goal.hypotheses if not has_arrays(h))]
        abstractly(at.have(rate), *kept, hiding=measures(kept), by=lambda at: normalise_powers(at).solve())


def _by_monotonicity(k: Var, at: Attempt) -> None:
    """For S[k + 1] ⪯ S[k + 2], or the reverse: each is the same function of the term before it."""
    terms = sorted((t for t in subterms(at.goal.conclusion) if is_term(t)), key=lambda t: affine(t.args[1]).offset)
    if at.goal.conclusion.op != "psd" or len(terms) != 2 or terms[0].args[0] is not terms[1].args[0]:
        return
    for h in at.goal.hypotheses:
        if k in h.free and (h.op in ("psd", "pd") or symmetric_in(h)) and is_letter(h.args[0]):
            at = at.have(substitute(h, {k: k + 1}), _closing)
    for term in terms:
        line = at.then(definitions.recur, term, affine(term.args[1] - recurrence_of(term.args[0]).offset).term)
        equation = line.goal.hypotheses[-1]
        at = line.rewrite(term, equation.args[1], within=[line.goal.conclusion]).without(equation)
    prove(fitted(repeatedly(at, tidy_index)))


def _plainly(at: Attempt) -> None:
    """By multiplying out, or by the first sums of congruences."""
    at = with_laws(unfolded(at))
    with at.search.glancing(at.search.seconds_left, quick=True):
        at.solve()


def counter(at: Attempt) -> Var | None:
    """The variable that counts the steps."""
    terms = [t for t in subterms(at.goal.conclusion) if is_term(t) or t.op in ("matpow", "sum")]
    found = [x for t in terms for x in sorted(t.args[-1].free, key=repr) if x.sort == INT]
    return max(found, key=found.count, default=None)


def along_the_run(at: Attempt) -> None:
    """Cheap invariants come first, since a goal about one step may need them too."""
    k = counter(at)
    if k is None or (first := extent(at, k)[0]) is None:
        directly(at)
        return
    if at.tries(_plainly, 0.15) or ("run" not in at.goal.conclusion.ops and at.tries(partial(by_terms, directly), 0.3)):
        return
    for invariant in _hinted(at, k):
        at = _with_invariant(at, k, invariant, first) or at
    cheap = (*_conserved(at, k), *islice(_of_forms(at, k), 3), *islice(_of_powers(at, k), 2))
    for choices, by in (*product(_of_matrices(at, k), [_closing]), *product(cheap, [_plainly])):
        plausible = (s for s in choices if _is_plausible(at, s, substitute(s, {k: first})))
        at = next(filter(None, (_with_invariant(at, k, s, first, 0.4, by) for s in plausible)), at)
    for stronger in islice(filter(partial(_is_plausible, at), _with_storage(at, k)), 6):
        if (known := _with_invariant(at, k, stronger, first, by=_plainly)) and known.tries(directly, 0.5):
            return
    is_global = any(t.op in ("pow", "sum") and k in t.args[-1].free for t in subterms(at.goal.conclusion))
    has_lemmas = any(k in h.free and h.op == "le" and "run" in h.ops for h in at.goal.hypotheses)
    if (has_lemmas or not is_global) and at.tries(directly, 0.4):
        return
    at = _with_contraction(at, k)
    if known := _with_invariant(at, k, at.goal.conclusion, first, 0.8, partial(_by_step, k)):
        known.solve()
    elif is_global and not has_lemmas:
        directly(at)


def _is_plausible(at: Attempt, *statements: Expr) -> bool:
    return not any(looks_false(at.aside(part)) for statement in statements for part in conjuncts(statement))


def _with_storage(at: Attempt, k: Var) -> Iterator[Expr]:
    """A bound on a sum, with what the state has stored added to its smaller side."""
    conclusion = at.goal.conclusion
    sums = [t for t in subterms(conclusion) if t.op == "sum" and k in t.args[0].free]
    numbers = sorted((x for x in conclusion.free if x.sort == REAL), key=repr)
    scales = [ONE, ONE / 2, 2 * ONE, *(c for x in numbers for c in (x, 1 / x))]
    for scale, V in product(scales, _forms(at, k)) if conclusion.op == "le" and sums else ():
        last = substitute(V, {k: affine(sums[0].args[0].args[1] + 1).term})
        yield le(conclusion.args[0] + scale * last, conclusion.args[1])


def _with_contraction(at: Attempt, k: Var) -> Attempt:
    """Add that the matrix which multiplies the state in its line has a norm of at most the goal's rate."""
    rates = [t.args[0] for t in subterms(at.goal.conclusion) if t.op == "pow" and k in t.args[1].free]
    for x, rate in product(_states(at, k), rates[:1] if "norm" in at.goal.conclusion.ops else ()):
        if (A := _transition(at, x, k)) and at.aside(bound := le(call("norm", A), rate)).tries(Attempt.solve, 0.15):
            at = at.have(bound)
    return at


def transitions(at: Attempt, k: Var) -> Iterator[Expr]:
    return filter(None, (_transition(at, x, k) for x in _states(at, k)))


def _transition(at: Attempt, x: Expr, k: Var) -> Expr | None:
    """The fixed matrix that multiplies the state x[k] in its line."""
    r = recurrence_of((x.args[0] if x.op == "sized" else x).args[0])
    if not r.step or r.offset != 1 or dimensions(x).columns is not ONE:
        return None
    setting = Setting(at, 0)
    line, own = setting.algebra.of(body_at(r.step, k)), setting.algebra.of(x)
    if len(own.rows) > 1 or own.is_number:
        return None
    ((state,),) = own.blocks[0, 0]
    factor = {w[:-1]: c for w, c in line.blocks.get((0, 0), {}).items() if w[-1] == state}
    return A if factor and k not in (A := setting.block(factor, *own.rows * 2)).free else None


def _with_invariant(
    at: Attempt, k: Var, invariant: Expr, first: Expr, share: float = LEMMA_SHARE, by: Prover = _closing
) -> Attempt | None:
    found: list[Attempt] = []

    def prove_it(at: Attempt) -> None:
        known = induction(at, k, invariant, first, last=extent(at, k)[1], base=by, step=by)
        for h in [h for h in known.goal.hypotheses if h not in at.goal.hypotheses]:
            known = known.then(logic.instantiate, h, (k,))
        found.append(known)

    if not all(map(at.goal.evident, conjuncts(invariant))):
        at.tries(prove_it, share)
    return next(iter(found), None)


def _hinted(at: Attempt, k: Var) -> Iterator[Expr]:
    for hint in at.search.hints:
        if hint.name == k.name and hint.expr and hint.expr.free <= at.goal.free:
            if hint.kind == "invariant":
                yield value(hint.expr)
            elif hint.kind == "potential":
                yield le(hint.expr, substitute(hint.expr, {k: extent(at, k)[0] or 0}))


def _states(at: Attempt, k: Var) -> list[Expr]:
    """The terms at k of the runs of vectors and matrices."""
    found: dict[Expr, None] = {}
    for t in subterms(at.goal.conclusion, under_binders=True):
        inner = t.args[0] if t.op == "sized" else t
        if is_term(inner) and is_array(t) and (t.op == "sized" or None not in (t.sort.shape or ())):
            here = term_at(inner.args[0], k)
            found[call("sized", here, *t.args[1:]) if t.op == "sized" else here] = None
    return list(found)


def _of_matrices(at: Attempt, k: Var) -> Iterator[Choices]:
    for S in _states(at, k):
        if S.sort.is_matrix and S.sort.kind == "real" and same(dimensions(S).rows, dimensions(S).columns):
            symmetric = eq(S, call("transpose", S))
            if not at.goal.evident(symmetric):
                yield (all_of(symmetric, call("pd", S)), all_of(symmetric, call("psd", S)), symmetric)


def _of_powers(at: Attempt, k: Var) -> Iterator[Choices]:
    """That a power of a matrix does not raise a definite one, or lowers it at the goal's rate."""
    powers = [t for t in subterms(at.goal.conclusion) if t.op == "matpow" and t.args[1] is k and is_sized(t)]
    known = [h.args[0] for h in at.goal.hypotheses if h.op == "pd" and is_letter(h.args[0]) and is_sized(h.args[0])]
    for M, P in product(powers, known):
        if dimensions(M).fit(dimensions(P)):
            images = (call("transpose", M) * P * M, M * P * call("transpose", M))
            yield tuple(call("psd", rate * P - image) for rate in _rates(at, k) for image in images)


def _rates(at: Attempt, k: Var) -> list[Expr]:
    powers = [t for t in subterms(at.goal.conclusion) if t.op == "pow" and k in t.args[1].free]
    return [rate for t in powers for rate in (t**2, t)] or [ONE]


def _conserved(at: Attempt, k: Var) -> Iterator[Choices]:
    """That a fixed combination of a vector's entries does not change."""
    equations = [h for h in at.goal.hypotheses if h.op == "eq" and k not in h.free]
    fixed = [
        t for t in subterms(*equations) if t.op in ("ones", "sized", "variable") and is_sized(t) and t.sort.is_matrix
    ]
    for x, c in product(map(as_array, _states(at, k)), fixed):
        if dimensions(x).columns is ONE and dimensions(c).fit(dimensions(x)):
            yield (eq(call("dot", c, x), substitute(call("dot", c, x), {k: 0})),)


def _forms(at: Attempt, k: Var) -> Iterator[Expr]:
    known = [h.args[0] for h in at.goal.hypotheses if h.op in ("psd", "pd") and h.args[0].op in ("sized", "variable")]
    known += [t for t in subterms(at.goal.conclusion) if t.op == "dlyap" and k not in t.free]
    for x, P in product(map(as_array, _states(at, k)), known):
        if dimensions(x).columns is ONE and same(dimensions(x).rows, dimensions(P).rows):
            yield call("dot", x, P * x)


def _of_forms(at: Attempt, k: Var) -> Iterator[Choices]:
    for V in _forms(at, k) if at.goal.conclusion.args[:1] and at.goal.conclusion.args[0] not in _forms(at, k) else ():
        if V not in subterms(at.goal.conclusion):
            yield tuple(le(V, rate * substitute(V, {k: 0})) for rate in _rates(at, k))
