"""Closed forms of M^t for a companion matrix.

For a root μ of multiplicity m, the sequence μ^t and its first m - 1 derivatives in μ solve the recurrence. Let V(t)
have these solutions, at the times t, …, t + n - 1, as its columns. Then V(t) = M^t·V(0), so M^t = V(t)·V(0)⁻¹.
"""

from collections.abc import Mapping, Sequence

import sympy

from symbolic.bridge import Symbolic
from symbolic.derivations.companion import Z, companion_matrix
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

T = sympy.Symbol("t", integer=True, positive=True)
RHO = sympy.Symbol("rho", positive=True)


def mode_weights(roots: Mapping[Symbolic, int]) -> dict[Symbolic, Symbolic]:
    """Matrices W, polynomial in t, such that M^t is the sum of μ^t·W[μ]. A root 0 adds nothing for large t."""
    n, mu = sum(roots.values()), sympy.Dummy()
    modes = [(root, j) for root, multiplicity in roots.items() for j in range(multiplicity)]
    start = sympy.Matrix([[sympy.diff(mu**i, mu, j).subs(mu, root) for root, j in modes] for i in range(n)])
    inverse = start.inv()
    weights = {root: sympy.zeros(n) for root in roots if root != 0}
    for column, (root, j) in enumerate(modes):
        if root != 0:
            solution = sympy.Matrix([sympy.expand_func(sympy.ff(T + i, j)) * root ** (i - j) for i in range(n)])
            weights[root] += solution * inverse[column, :]
    return {root: weight.applyfunc(sympy.factor) for root, weight in weights.items()}


def matrix_power(roots: Mapping[Symbolic, int]) -> Symbolic:
    """M^t for the companion matrix with these roots and multiplicities, where t is at least the multiplicity of 0."""
    weights, n = mode_weights(roots), sum(roots.values())

    def entry(i: int, j: int) -> Symbolic:
        terms = [sympy.powsimp(root**T * weight[i, j], combine="exp") for root, weight in weights.items()]
        return sympy.Add(*terms)

    return sympy.Matrix(n, n, entry)


def squared_gain(power: Symbolic) -> Symbolic:
    """The square of the largest singular value of the first row of a real matrix."""
    return sum(sympy.powsimp(entry**2, combine="exp") for entry in power[0, :])


def two_step_powers() -> Derivation:
    """M^t for `distinct`, `repeated` and `complex` eigenvalues, its first row as `sums`, the `gain` and its `bound`."""
    mu, mu1, mu2 = sympy.symbols("mu mu1 mu2")
    r, theta = sympy.Symbol("r", positive=True), sympy.Symbol("theta", real=True)
    times = "t in integers[1, oo)"
    writer = Writer("powers", "Powers of a two-step method's matrix", [times])
    M, pair = companion_matrix((Z - mu1) * (Z - mu2)), ["mu1 in complex", "mu2 in complex"]
    writer.define("In terms of its eigenvalues, the matrix is", "M(mu1, mu2)", M)

    distinct = matrix_power({mu1: 1, mu2: 1})
    numerators = distinct.applyfunc(lambda entry: sympy.Add(*((mu1 - mu2) * term for term in entry.args)))
    text = "For distinct eigenvalues, the two geometric solutions of the recurrence give"
    writer.result("distinct", text, "M(mu1, mu2)^t == {}/({})", numerators, mu1 - mu2, over=pair, assume=["mu1 != mu2"])

    text = "For a repeated eigenvalue, the second solution is the derivative of the first in μ:"
    writer.result("repeated", text, "M(mu, mu)^t == {}", matrix_power({mu: 2}), over=["mu in complex"])

    conjugates = {mu1: r * sympy.exp(sympy.I * theta), mu2: r * sympy.exp(-sympy.I * theta)}
    polar = [matrix.subs(conjugates).applyfunc(_real_form) for matrix in (M, numerators)]
    polar[1] = (polar[1] / _real_form((mu1 - mu2).subs(conjugates))).applyfunc(sympy.powsimp)
    text, over = "For complex eigenvalues of modulus r and argument ±θ, this is", ["r in (0, oo)", "theta in (0, pi)"]
    writer.result("complex", text, "{}^t == {}", *polar, over=over)

    # The last entry of the first row is the response to an impulse: the convolution of the two geometric sequences.
    i = sympy.Symbol("i", integer=True)
    terms = [
        (sympy.powsimp(factor * mu1**i * mu2 ** (last - i)), last) for factor, last in ((-M[1, 0], T - 2), (1, T - 1))
    ]
    sums = [sympy.Sum(term, (i, 0, last)) for term, last in terms]
    row = sympy.Matrix([[-sums[0], sums[1]]])
    text = "In every case the first row, which maps the start to the error, is a pair of sums:"
    writer.result("sums", text, "[[1, 0]]*M(mu1, mu2)^t == {}", row, over=pair)

    gain = squared_gain(matrix_power({RHO: 2}))
    writer.define("With a repeated eigenvalue ρ, the squared gain of the first row is", "gain2(t, rho)", gain)
    template = "norm([[1, 0]]*M(r, r)^t)^2 == gain2(t, r)"
    writer.result("gain", "That is,", template, gain, over=["r in [0, oo)"])
    _worst_gain(writer, sums, pair)
    return writer.finished()


def _worst_gain(writer: Writer, sums: Sequence[Symbolic], pair: Sequence[str]) -> None:
    writer.define("For any eigenvalues, let the spectral radius be", "rho", "max(abs(mu1), abs(mu2))")
    for j, whole in enumerate(sums, 1):
        term, (index, *ends) = whole.function, whole.limits[0]
        largest = sympy.powsimp(term.subs(dict.fromkeys(term.free_symbols - {index, T}, RHO)))
        chain = [sympy.Sum(each, (index, *ends)) for each in (sympy.Abs(term, evaluate=False), largest)]
        total = chain[-1].doit()
        text = "By the triangle inequality," if j == 1 else "and"
        writer.result(f"triangle-{j}", text, "abs({}) <= {} <= {} <= {}", whole, *chain, total, over=pair)
    text = "So no matrix of that spectral radius has a larger gain than with a repeated eigenvalue:"
    writer.result("bound", text, "norm([[1, 0]]*M(mu1, mu2)^t)^2 <= gain2(t, rho)", over=pair)


def _real_form(expr: Symbolic) -> Symbolic:
    waves = sympy.powsimp(sympy.expand_power_base(expr, force=True), combine="exp")
    polar = waves.replace(sympy.exp, lambda angle: sympy.exp(sympy.factor(angle)).rewrite(sympy.cos))
    return sympy.factor_terms(polar)
