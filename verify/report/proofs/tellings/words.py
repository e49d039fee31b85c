"""Matrices of any size: multiplying out, sums of congruences, and one eigenvalue at a time."""

from symbolic.language.build import call, total
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.rules.words import DEFINITE, Congruence, Multiple, gap
from verify.kernel.words.relations import symmetric_in
from verify.report.proofs.reasons import Cite, Grouped, Reason, Words, by, fixed, listed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    fit_sizes=Reason(effort=0, restates=True),
    norm_bound=by("the triangle inequality, and as norms are submultiplicative"),
    holds_nearby=routine("continuity"),
)


@tells("multiply_out")
def multiply_out(step: Proof, premises: tuple[Expr, ...], *_: object) -> Reason:
    conclusion = step.goal.conclusion
    if symmetric_in(conclusion) or all(side.sort.is_number and side.size < 24 for side in conclusion.args):
        return routine(effort=0.1)
    return by("multiplying out") if conclusion.size > 30 or len(premises) > 2 else routine("multiplying out")


@tells("congruences")
def congruences(
    step: Proof,
    premises: tuple[Expr, ...],
    overlaps: int,
    multiples: tuple[Multiple, ...],
    terms: tuple[Congruence, ...],
) -> Reason:
    conclusion = step.goal.conclusion
    is_matrix = conclusion.op in DEFINITE
    if not terms:
        return routine("multiplying out")
    if all(X.op == "eye" or X is ONE for _, _, X, _ in terms) and not any(G for *_, G in terms):
        return routine(effort=0.4 * len(terms))
    is_difference = not is_matrix or conclusion.args[0].op == "sub"
    opening = ", since the sides differ by " if is_difference else ", since it equals "
    return Reason((), (opening, *_sum(terms, is_matrix), *_because(terms)))


@tells("vanishing")
def vanishing(
    step: Proof,
    premises: tuple[Expr, ...],
    overlaps: int,
    multiples: tuple[Multiple, ...],
    terms: tuple[Congruence, ...],
) -> Reason:
    return Reason((), (", since the terms of ", *_sum(terms, False), " add up to at most 0 and none is negative"))


def _sum(terms: tuple[Congruence, ...], is_matrix: bool) -> Words:
    def written(term: Congruence) -> Expr:
        weight, H, X, G = term
        X = call("coordinates", X) if X.sort.kind == "vector" else X
        if X.sort.is_number:
            return weight * X**2 * (gap(H) if H else ONE) if X is not ONE else weight * (gap(H) if H else ONE)
        middle = [gap(H)] if H else []
        first, *others = [*middle] if X.op == "eye" and H else [_transposed(X), *middle, X]
        for factor in (*others, *([gap(G)] if G else [])):
            first = first * factor
        return weight * (
            first
            if is_matrix or first.sort.is_number
            else call("scalar" if first.sort.shape == (1, 1) else "trace", first)
        )

    parts = [part for _, H, X, G in terms for part in (X, *(gap(each) for each in (H, G) if each))]
    return (Grouped(total(map(written, terms)), tuple(parts)),)


def _transposed(X: Expr) -> Expr:
    return X.args[0] if X.op == "transpose" else call("transpose", X)


def _because(terms: tuple[Congruence, ...]) -> Words:
    known = dict.fromkeys(each for _, H, _, G in terms for each in (H, G) if each)
    return (", with ", *listed(map(Cite, known))) if known else ()


@tells("each_eigenvalue")
def each_eigenvalue(step: Proof, A: Expr, eigenvalue: Var) -> Reason:
    return by("the spectral theorem, with ", eigenvalue, " for each eigenvalue of ", A)


@tells("one_eigenvalue")
def one_eigenvalue(step: Proof, A: Expr, eigenvalue: Expr, statement: Expr) -> Reason:
    return by("the spectral theorem, at the eigenvalue ", eigenvalue, " of ", A)
