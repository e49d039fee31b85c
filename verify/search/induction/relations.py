"""Linear relations among the entries of powers of matrices.

Where one matrix is similar to a block diagonal of others, each entry of its power is a fixed combination of the entries
of theirs. The combinations are read off the first few powers, and proved together by induction.
"""

from functools import partial
from itertools import accumulate, repeat

from symbolic.language.build import all_of, call, eq, total
from symbolic.language.matrices import entries, entrywise
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Expr, Var
from verify.kernel.matrices import determinant, grid, is_fixed, matrix_product
from verify.kernel.rules import arithmetic, logic, matrices
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.spectra import SPECTRAL
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.invariants import by_invariant
from verify.search.induction.principle import induction
from verify.search.sequences.moves import without_sequences
from verify.search.sequences.reduction import abstract, is_state, outermost, seems_of_terms
from verify.search.sequences.unfolding import unfold_terms, with_entries
from verify.search.terms.linear import combination
from verify.search.terms.rational import identity, tidy

LARGEST_ORDER = 6


def by_relations(at: Attempt) -> None:
    found = (p for p in subterms(at.goal.conclusion) if p.op == "matpow" and is_fixed(p))
    powers = sorted(found, key=lambda p: (len(grid(p)), p.size))
    exponents = {p.args[1] for p in powers}
    if len(powers) < 2 or len(exponents) > 1 or len(grid(powers[-1])) > LARGEST_ORDER:
        return
    (t,) = exponents
    if not isinstance(t, Var) or t.sort != INT or any(t in p.args[0].free for p in powers):
        return
    values = _relations(at, powers)
    if all(y.args[0] is x.args[0] for x, value in values.items() for y in outermost([value], is_state)):
        return
    abstract(_with_relations(without_sequences(at), t, values), is_state).solve()


def by_determinant(at: Attempt) -> None:
    """The power of a matrix of order two has only two independent entries, and a known determinant."""
    goal = at.goal.conclusion
    for whole in outermost([goal], lambda t: t.op in SPECTRAL and t.args[0].op == "matpow")[:1]:
        power = whole.args[0]
        if power.sort.shape != (2, 2) or not isinstance(t := power.args[1], Var) or t in power.args[0].free:
            return
        size = determinant(grid(power))
        stated = (x**j for x in outermost([goal], lambda x: x.op == "pow" and t in x.args[1].free) for j in (2, 1))
        natural = tidy(determinant(grid(power.args[0]))) ** t
        value = next((x for x in stated if seems_of_terms(at, eq(size, x))), natural)
        at = without_sequences(at).have(eq(size, value), by_invariant)
        abstract(_with_relations(at, t, _relations(at, [power])), is_state).solve()


def _with_relations(at: Attempt, t: Var, values: dict[Expr, Expr]) -> Attempt:
    equations, given = [eq(x, value) for x, value in values.items()], at.goal.hypotheses
    at = induction(with_entries(at), t, all_of(*equations), 0, step=partial(_step, equations), base=_base)
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (t,))
    for x, value in values.items():
        at = at.rewrite(x, value, within=(s for s in at.goal.statements if s not in equations))
    return at.keep(lambda h: h not in equations and (h in given or h.op != "forall"))


def _relations(at: Attempt, powers: list[Expr]) -> dict[Expr, Expr]:
    """Each entry that is a combination of earlier ones, with that combination."""
    z, count = at.fresh("z"), len(grid(powers[-1])) + 1
    basis: dict[Expr, Expr] = {}
    values: dict[Expr, Expr] = {}
    for power in powers:
        M = entrywise(tidy, grid(power.args[0]))
        first = accumulate(
            repeat(M, count - 1), lambda A, B: entrywise(tidy, matrix_product(A, B)), initial=grid(call("eye", len(M)))
        )
        for x, *terms in zip(entries(grid(power)), *map(entries, first), strict=True):
            at.check_time()
            series = total(term * z**j for j, term in enumerate(terms))
            if (weights := combination(series, list(basis.values()), lambda atom: atom is z)) is None:
                basis[x] = series
            else:
                values[x] = total(w * y for w, y in zip(weights, basis, strict=True) if w is not ZERO)
    return values if len(basis) < count else {}


def _base(at: Attempt) -> None:
    at = at.then(matrices.entrywise)
    for part in at.apply(logic.split) if at.goal.conclusion.op == "and" else [at]:
        part.solve() if part.goal.evident(part.goal.conclusion) else identity(part)


def _step(equations: list[Expr], at: Attempt) -> None:
    """The error in each relation is a combination of the errors one step before."""
    at = unfold_terms(at)
    for part in at.apply(logic.split) if at.goal.conclusion.op == "and" else [at]:
        weights = combination(slack(part.goal.conclusion), list(map(slack, equations)), is_state)
        if weights is None:
            raise Stuck(part.goal)
        used = [(w, h) for w, h in zip(weights, equations, strict=True) if w is not ZERO]
        part.close(arithmetic.combine, tuple(h for _, h in used), total(w * slack(h) for w, h in used))
