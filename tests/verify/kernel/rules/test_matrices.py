"""Each rule's statement is held against direct evaluation, on small integer matrices where ties are common."""

import random

import numpy as np
import pytest

from symbolic.language.build import call, eq
from symbolic.language.parse import parse
from symbolic.language.tree import Num, Var
from verify.kernel.evaluation import decide
from verify.kernel.matrices import characteristic, expanded, grid, literal
from verify.kernel.rules.matrices import criterion, dominance
from verify.kernel.rules.spectra import bound_condition, closed_form, eigenvalue_matrix, law_of_norm, roots_inside

SCOPE = {name: Var(name) for name in "abc"}


def term(text):
    return parse(text, SCOPE)


def matrices(count, symmetric=False, orders=(2, 3)):
    rng = random.Random(count)
    for _ in range(count):
        n = rng.choice(orders)
        A = [[Num(rng.randint(-1, 2)) for _ in range(n)] for _ in range(n)]
        yield literal([[A[min(i, j)][max(i, j)] if symmetric else A[i][j] for j in range(n)] for i in range(n)])


def test_writing_out_a_term_keeps_its_value():
    for A, B in zip(matrices(30, orders=(3,)), matrices(31, orders=(3,)), strict=False):
        C, v = A * call("transpose", B) - 2 * B**3 / 5 + call("eye", 3), A * term("[1, 2, 3]")
        terms = [C, call("det", C), call("trace", C), call("entry", C, 1, 3), call("dot", v, B * v), call("norm", v)]
        for t in terms + [call("inv", A), A**-2] * (not decide(eq(call("det", A), 0))):
            assert expanded(t) is not t
            assert decide(eq(t, expanded(t)))


def test_a_range_with_an_open_end_starts_after_it():
    assert grid(term("vector(i, i in integers(1, 3])")) == ((Num(2),), (Num(3),))


def test_what_no_definition_opens_stays_opaque():
    assert expanded(call("entry", term("[[a, 1], [0, b]]") ** Var("t"), 1, 2)).op == "entry"
    assert expanded(call("entry", term("[[a, 1], [0, b]]"), 0, 1)).op == "entry"


@pytest.mark.parametrize("test", ["minors", "coefficients"])
def test_the_criteria_of_definiteness_agree_with_evaluation(test):
    statements = [call(op, A) for A in matrices(150, symmetric=True) for op in ("psd", "pd")]
    assert [decide(criterion(s, test)) for s in statements] == list(map(decide, statements))
    assert {True, False} == set(map(decide, statements))


def test_the_bounds_on_spectral_terms_agree_with_evaluation():
    for op in ("norm", "eig_min", "eig_max", "spectral_radius"):
        for A in matrices(25, symmetric=op.startswith("eig")):
            for c, strict in [(Num(c), strict) for c in (-2, 0, 1, 2, 3) for strict in (True, False)]:
                if strict or op != "spectral_radius" or len(grid(A)) == 2:
                    comparison, condition = bound_condition(call(op, A), c, strict)
                    assert decide(comparison) is decide(condition) is not None


def test_closed_forms_of_order_two_agree_with_evaluation():
    for op in ("norm", "eig_min", "eig_max"):
        for A in matrices(30, symmetric=op != "norm", orders=(2,)):
            t = call(op, A)
            assert decide(eq(t, closed_form(t, (characteristic(eigenvalue_matrix(t))[1:],))))


@pytest.mark.parametrize("region", ["disc", "half-plane"])
def test_the_stability_tests_agree_with_the_roots(region):
    rng, answers = random.Random(0), set()
    for _ in range(200):
        p, c = [rng.randint(1, 4)] + [rng.randint(-2, 9) for _ in range(rng.randint(1, 6))], rng.randint(1, 2)
        size = max(abs(np.roots(p)) if region == "disc" else np.roots(p).real)
        if abs(size - c) > 1e-3:
            answers.add(answer := decide(roots_inside(tuple(map(Num, p)), region, Num(c))))
            assert answer == (size < c)
    assert answers == {True, False}


def test_the_laws_of_the_norm_agree_with_evaluation():
    for A, B in zip(matrices(12, orders=(2,)), matrices(13, orders=(2,)), strict=False):
        for M in (A + B, A - B, A * B, -3 * A, -A, call("transpose", A)):
            assert (law := law_of_norm(call("norm", M))).args and decide(law)


def test_dominance_implies_definiteness():
    statements = [call(op, A + 2 * call("eye", 3)) for A in matrices(99, True, (3,)) for op in ("psd", "pd")]
    dominant = [s for s in statements if decide(dominance(s))]
    assert dominant and all(map(decide, dominant))
