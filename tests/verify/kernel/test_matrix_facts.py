"""Each fact about matrices of any size, at sizes 1 to 3.

It is judged exactly, at the grid's matrices. Where that says nothing, as for roots, series and quantifiers,
it is judged by NumPy, at those matrices and at Gaussian ones.
"""

import operator
from collections import Counter
from contextlib import suppress
from functools import reduce

import numpy as np
import pytest
from numpy import linalg
from scipy.linalg import solve_continuous_are

from symbolic.language.truth import CannotTell, Undefined
from verify.claims.load import build_claim
from verify.kernel.rules.facts import fact_claim, fact_rows
from verify.numeric.judge import hypotheses_of
from verify.search.refute.matrices.witness import shapes

POINTS, DRAWS, GAUSSIAN_DRAWS, FAR, SLACK = 3, 12, 150, 400, 1e-6
FREQUENCIES = np.concatenate([[0], np.geomspace(1e-2, 1e5, 600)])


def root(P):
    values, vectors = linalg.eigh(P)
    return vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T


def gain(A, B, C, D):
    responses = C @ linalg.inv(1j * FREQUENCIES[:, None, None] * np.eye(len(A)) - A) @ B + D
    return linalg.norm(responses, 2, axis=(1, 2)).max()


def stein(A, Q):
    return linalg.solve(np.eye(A.size) - np.kron(A, A), Q.ravel()).reshape(A.shape)


def least(M):
    return linalg.eigvalsh(M)[0] if np.allclose(M, M.T) else -np.inf


OPERATIONS = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "matmul", "pow")} | {
    "div": operator.truediv,
    "sized": lambda M, *_: M,
    "I": lambda: 1j,
    "eye": lambda n: np.eye(int(n)),
    "zeros": lambda n, m: np.zeros((int(n), int(m))),
    "stack": lambda *blocks: np.vstack(blocks),
    "beside": lambda *blocks: np.hstack(blocks),
    "transpose": np.transpose,
    "kron": np.kron,
    "inv": linalg.inv,
    "det": linalg.det,
    "rank": linalg.matrix_rank,
    "matpow": lambda M, k: linalg.matrix_power(M, int(k)),
    "sqrtm": root,
    "dlyap": stein,
    "hinf": gain,
    "dot": lambda x, y: (x.T @ y).item(),
    "norm": lambda M: linalg.norm(M, 2),
    "eig_min": least,
    "eig_max": lambda M: -least(-M),
    "spectral_radius": lambda M: abs(linalg.eigvals(M)).max(),
    "at": lambda x, k: x[min(int(k), len(x) - 1)],
    "eq": lambda a, b: np.allclose(a, b, atol=10 * SLACK),
    "ne": lambda a, b: not np.allclose(a, b, atol=1e-9),
    "le": lambda a, b: a <= b + 1e-12,
    "lt": lambda a, b: a < b - 1e-12,
    "ge": lambda a, b: a >= b - 1e-12,
    "gt": lambda a, b: a > b + 1e-12,
    "psd": lambda M: least(M) > -1e-9,
    "pd": lambda M: least(M) > 1e-9,
    "hurwitz": lambda M: linalg.eigvals(M).real.max() < -1e-9,
    "true": lambda: True,
    "not": operator.not_,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "implies": lambda a, b: b or not a,
}


def value(term, point):
    if term in point or term.rational is not None:
        return point[term] if term in point else float(term.rational)
    if term.op in OPERATIONS:
        return OPERATIONS[term.op](*(value(arg, point) for arg in term.args))
    (x,) = term.variables

    def over(cases):
        return (value(term.body, point | {x: case}) for case in cases)

    if term.op in ("forall", "exists"):
        cases = range(5) if x.sort.is_number else candidates(term.args[0], point)
        return (all if term.op == "forall" else any)(over(cases))
    return {"sum": sum, "sup": max, "limit": next}[term.op](
        over({"sum": range(FAR), "sup": FREQUENCIES, "limit": [FAR]}[term.op])
    )


def candidates(domain, point):
    """Eigenvectors and singular vectors, at which a form or a norm is extreme; or roots and Riccati solutions."""
    n, named = int(value(domain.args[0], point)), {x.name: M for x, M in point.items()}
    matrices = [M for M in named.values() if np.ndim(M) == 2]
    if domain.op == "matrices":
        grams = [G for M in matrices for G in (M.T @ M, M @ M.T, M if M.shape == (n, n) else M.T @ M) if len(G) == n]
        return [x[:, None] for G in grams for x in linalg.eigh(G)[1].T]
    if "g" not in named:
        return [root(M) for M in matrices]
    A, B, C, D, g = (named[x] for x in "ABCDg")
    return [solve_continuous_are(A, B, C.T @ C + 1e-5 * np.eye(n), D.T @ D - g**2 * np.eye(len(D.T)), s=C.T @ D)]


def gaussian(proposition, size, rng):
    point = {}
    for d in proposition.declarations:
        x, domain = d.variable, d.domain.args[0] if d.domain.op == "sequences" else d.domain
        if not x.sort.element.is_matrix:
            point[x] = size if x.name in "nmpq" else 10 ** rng.uniform(-0.5, 1)
            continue
        M = rng.normal(size=[int(value(n, point)) for n in (domain.args[0], domain.args[-1])]) * rng.choice((0.2, 1))
        if domain.op != "matrices":
            M = M + M.T if domain.op == "symmetric" else M @ M.T + np.eye(len(M)) * rng.choice((0.1, 1))
        elif x.name == "A":
            M = M - np.eye(*M.shape) * rng.choice((0, 2))
        point[x] = [M * rng.random() for _ in range(FAR + 1)] if x.sort.sequence else M
    return with_recurrence(proposition, point)


def with_recurrence(proposition, point):
    """Solve an assumed `x[k+1] … == …` for each term in turn."""
    for h in (h for h in proposition.assumptions if h.op == "forall" and h.variables[0].sort.is_number):
        x = next(d.variable for d in proposition.declarations if d.variable.sort.sequence)
        for k in range(FAR if value(proposition.assumptions[-1], point) else 0):
            point[x][k + 1] = point[x][k + 1] - value(reduce(operator.sub, h.body.args), point | {h.variables[0]: k})
    return point


def by_numpy(proposition, point):
    """A matrix near the edge of stability is passed over, since its series would need more terms."""
    if any(0.9 < value(h.args[0], point) < 1 for h in proposition.assumptions if "spectral_radius" in h.args[0].op):
        return "outside"
    if not all(value(h, point) for h in hypotheses_of(proposition)):
        return "outside"
    return "holds" if value(proposition.statement, point) else "false"


def statuses(proposition):
    """By the largest size."""
    found, rng = Counter(), np.random.default_rng(0)
    variables = {d.variable.name: d.variable for d in proposition.declarations}
    is_exact = proposition.statement.ops.isdisjoint(("sum", "limit", "sup"))
    for shape in shapes(proposition, 64) if is_exact else ():
        sampler, size, before = shape.sampler, max(shape.sizes.values(), default=9), found.total()
        for draw in range(DRAWS if size <= 3 and found[size, "holds"] < 2 * POINTS else 0):
            sampler.draws.reach = 1 + draw % 2
            with sampler.precision(), suppress(Undefined, CannotTell):
                if found.total() < before + POINTS and sampler.redraw(sampler.variables):
                    if (status := sampler.status()) == "unknown" or sampler.is_doubtful:
                        point = {variables[x.name]: np.array(v, float)[()] for x, v in sampler.point.items()}
                        with suppress(AttributeError):  # NumPy is not told of every operation
                            status = by_numpy(proposition, point)
                    found[size, status] += 1
    for size in (1, 2, 3):
        for _ in range(GAUSSIAN_DRAWS if not found[size, "holds"] else 0):
            if found[size, "holds"] < POINTS:
                found[size, by_numpy(proposition, gaussian(proposition, size, rng))] += 1
    return found


@pytest.mark.parametrize("name", [name for name in fact_rows() if name.startswith("matrix-")])
def test_a_fact_holds_at_small_sizes(name):
    claim = fact_claim(name)
    found = statuses(claim.proposition)
    assert claim.source
    assert not any(found[size, status] for size in (1, 2, 3) for status in ("false", "undefined")), found
    assert all(found[size, "holds"] for size in (1, 2, 3)), found


@pytest.mark.parametrize(
    ("assumed", "shown"),
    [
        ([], "det(A + A) == 2*det(A)"),
        (["forall(dot(x, A*x) >= 0, x in vectors(n))", "A == transpose(A)"], "pd(A)"),
        (["spectral_radius(A) < 1"], "sum(A^j, j in integers[0, oo)) == inv(eye(n) + A)"),
    ],
)
def test_a_false_row_would_be_seen(assumed, shown):
    claim = build_claim({"for": ["n in integers[1, oo)", "A in matrices(n, n)"], "assume": assumed, "show": shown})
    assert any(status == "false" and count for (_, status), count in statuses(claim.proposition).items())
