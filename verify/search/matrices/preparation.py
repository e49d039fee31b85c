"""What is done to a goal about matrices before any test is applied."""

from symbolic.language.sorts import REAL
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Num
from verify.kernel.matrices import expanded
from verify.kernel.rules import matrices
from verify.kernel.rules.spectra import SPECTRAL
from verify.numeric.probe import looks_false
from verify.search.algebra.radicals import rationalised
from verify.search.attempt import Attempt, tactic
from verify.search.matrices.polynomials import in_powers_of

SOURCES = ("column", "eye", "zeros", "vector", "matrix", "entry", "matmul", "matpow")
"""Each matrix is built from one of these."""
TESTED = frozenset((*SPECTRAL, "psd", "pd"))


@tactic(rank=30, on=SOURCES, quick=True, final=True)
def by_entries(at: Attempt) -> None:
    if any(expanded(statement) is not statement for statement in at.goal.statements):
        at.close(matrices.entrywise)


@tactic(rank=31, on=TESTED, share=0.6)
def by_fewer_matrices(at: Attempt) -> None:
    """Each hypothesis on a matrix turns into several on its entries, so forget those that the others seem to imply."""
    kept = list(at.goal.hypotheses)
    for h in reversed(at.goal.hypotheses):
        others = [other for other in kept if other is not h]
        if not TESTED.isdisjoint(h.ops) and _can_be_sampled(at) and not looks_false(others, h):
            kept = others
    if len(kept) < len(at.goal.hypotheses):
        at.keep(kept.__contains__).solve()


def _can_be_sampled(at: Attempt) -> bool:
    ordinary = all(x.sort.is_number for x in at.goal.free)
    return ordinary and not any(isinstance(t, Bind) for t in subterms(*at.goal.statements))


def without_radicals(at: Attempt) -> Attempt:
    """A square root of a linear function of a variable takes that variable's place, so that polynomials factor."""
    roots = [r for r in subterms(at.goal.conclusion) if r.op == "sqrt"]
    for r, x in ((r, x) for r in roots for x in sorted(r.free, key=repr) if x.sort == REAL):
        p = in_powers_of(r.args[0], x) if sum(x in other.free for other in roots) == 1 else None
        if p and len(p) == 2 and isinstance(p[0], Num) and x not in p[1].free:
            return without_radicals(rationalised(at, r, x, *p))
    return at
