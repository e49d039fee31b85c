"""Noise amplification: the steady-state variance of the iterates, when each gradient has an error of variance 1.

On one eigenvector the errors w enter as D(z)·x = N(z)·w. So x is a fixed combination c of the state of D(z)·u = w,
whose covariance S solves the Lyapunov equation S = A·S·Aᵀ + e·eᵀ, with A the companion matrix of D and e its last unit
vector. The variance of x is c·S·cᵀ. Errors at different points are independent, so their variances add.

Whether the worst eigenvalue is m or L is judged from numbers. That is only a guess, which the claims then settle.
"""

import numpy as np
import sympy

from symbolic.bridge import Symbolic, from_sympy
from symbolic.derivations.companion import EIGENVALUE, KAPPA, MOST_STEPS, Linearised, Z, companion_matrix
from symbolic.derivations.lyapunov import ENTRIES, general_matrix, lyapunov_matrix
from symbolic.derivations.numbers import EIGENVALUES, outward
from symbolic.derivations.rate import ENDS, SAMPLES, Tuned
from symbolic.derivations.stability import characteristic, declarations, jury_conditions
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

_SPECTRUM = ["lambda in [1, kappa]"]
_TINY = 1e-100


def covariance(M: Symbolic) -> Symbolic:
    """The S with S = M·S·Mᵀ + e·eᵀ, for a companion matrix."""
    general = general_matrix(M.rows)
    P = lyapunov_matrix(general)
    S = (P / (P - general * P * general.T)[-1, -1]).applyfunc(sympy.factor)
    return S.subs(dict(zip(ENTRIES, M[-1, :], strict=False)), simultaneous=True)


def realisation(linear: Linearised) -> tuple[Symbolic, list[Symbolic]] | None:
    """A, and a row c for each error. A is M, unless an error is felt for longer than the method remembers."""
    spans = [[weights.get(j, 0) for j in range(min(weights), max(weights) + 1)] for weights in linear.noise.values()]
    n = max(linear.matrix.rows, *map(len, spans))
    if n > MOST_STEPS:
        return None
    A = companion_matrix(characteristic(linear.matrix) * Z ** (n - linear.matrix.rows))
    return A, [sympy.Matrix([[0] * (n - len(span)) + span]) for span in spans]


def variance(A: Symbolic, rows: list[Symbolic]) -> Symbolic:
    S = covariance(A)
    return sympy.factor(sum((c * S * c.T)[0] for c in rows))


def noise(linear: Linearised) -> Derivation:
    """For any parameters: the `recurrence` with errors, and in the stability region the `covariance` and `variance`."""
    method, x, n = linear.method, linear.sequence, linear.matrix.rows
    writer = Writer(f"{method.name}-noise", f"{method.title}: noise", declarations(linear), linear.conditions)
    opening = "Let each gradient have an independent error, with mean 0 and variance 1 along the eigenvector:"
    for i, line in enumerate(linear.noisy_lines):
        writer.display("and" if i else opening, line)
    terms = [(c, x, j) for j, c in enumerate(linear.matrix[-1, :]) if c != 0]
    terms += [(c, w, j) for w, weights in linear.noise.items() for j, c in weights.items()]
    right = " ".join(_signed(c, _term(sequence, j)) for c, sequence, j in terms).removeprefix("+ ")
    over = [f"k in integers[{linear.first}, oo)"]
    writer.result("recurrence", "Then", f"{_term(x, n)} == {right}", over=over, run=linear.noisy_lines)
    if (realised := realisation(linear)) is None:
        writer.remark(f"An error is felt for more than {MOST_STEPS} steps, which is the limit.")
        return writer.finished()
    A, rows = realised
    stable = [f"{from_sympy(condition)} > 0" for condition in jury_conditions(characteristic(linear.matrix))]
    writer.define("So the iterate is a combination of a state that has the matrix", "A", _plain(A))
    S = covariance(A).applyfunc(sympy.factor)
    writer.define(
        "In the stability region, an error in its last entry brings that state's covariance to", "S", _plain(S)
    )
    template, last = f"S == A*S*{'transpose(A)' if A.rows > 1 else 'A'} + {{}}", sympy.diag(*[0] * (A.rows - 1), 1)
    writer.result("covariance", "which solves the Lyapunov equation", template, _plain(last), assume=stable)
    template = " + ".join(f"({from_sympy(_plain(c))})*S*({from_sympy(_plain(c.T))})" for c in rows) + " == {}"
    writer.result("variance", "The steady-state variance of the iterate is", template, variance(A, rows), assume=stable)
    return writer.finished()


def _plain(matrix: Symbolic) -> Symbolic:
    return matrix[0] if len(matrix) == 1 else matrix


def _signed(coefficient: Symbolic, term: str) -> str:
    if not coefficient.is_Add and coefficient.could_extract_minus_sign():
        return f"- ({from_sympy(-coefficient)})*{term}"
    return f"+ ({from_sympy(coefficient)})*{term}"


def _term(sequence: str, shift: int) -> str:
    return f"{sequence}[{from_sympy(sympy.Symbol('k') + shift)}]"


def worst_noise(tuned: Tuned, kappa: Symbolic) -> Derivation:
    """`upper` and `reached` give the largest variance for λ in [m, L]; `at-least` and `at-most` bound it for one κ."""
    writer = tuned.writer("amplification", "noise amplification")
    spectrum = [1 + (kappa - 1) * sympy.Rational(i, EIGENVALUES) for i in range(EIGENVALUES + 1)]
    if (realised := realisation(tuned.linear)) is None or not tuned.is_stable_at(kappa):
        writer.remark("No steady state was found for every eigenvalue in [m, L], so there is no worst one.")
        return writer.finished()
    general = variance(*realised)
    writer.define("With the method's parameters, the steady-state variance is", "variance(lambda)", general)
    own = general.subs(tuned.linear.tuning, simultaneous=True)
    ends = [tuned.in_root(own.subs(EIGENVALUE, end)) for end in ENDS.values()]
    if all(tuned.exists_at(each) and tuned.is_stable_at(each) and _is_worst_at_end(own, each) for each in SAMPLES):
        worst, over = tuned.largest(ends), ["kappa in (1, oo)"]
        text, template = "Its worst case over the eigenvalues is", "variance(lambda) <= {}"
        writer.result("upper", text, template, worst, over=over + _SPECTRUM)
        template = "max(variance(1), variance(kappa)) == {}"
        writer.result("reached", "and an end of [m, L] reaches that:", template, worst, over=over)
    else:
        writer.remark("No one closed form was found for its worst case at every κ.")
    writer.definitions.insert(0, f"kappa = {from_sympy(kappa)}")
    values = _values(own, kappa, spectrum)
    (low, high), at = outward(values.max(), 5, _TINY), spectrum[int(np.argmax(values >= values.max() * (1 - 1e-9)))]
    writer.result("at-least", f"For κ = {from_sympy(kappa)} the worst case is at least", f"variance({{}}) >= {low}", at)
    if 0 < (i := spectrum.index(at)) < EIGENVALUES:  # the peak lies between two of the eigenvalues tried
        nearby = np.linspace(float(spectrum[i - 1]), float(spectrum[i + 1]), EIGENVALUES)
        high = outward(_values(own, kappa, list(nearby)).max(), 5, _TINY)[1]
    writer.result("at-most", "and at most", f"variance(lambda) <= {high}", over=_SPECTRUM)
    return writer.finished()


def _values(expr: Symbolic, kappa: Symbolic, eigenvalues: list[Symbolic]) -> np.ndarray:
    at_kappa = expr.subs(KAPPA, kappa).evalf(40)
    return np.array([at_kappa.xreplace({EIGENVALUE: sympy.S(value)}) for value in eigenvalues], dtype=float)


def _is_worst_at_end(expr: Symbolic, kappa: Symbolic) -> bool:
    values = _values(expr, kappa, [1 + (kappa - 1) * sympy.Rational(i, 16) for i in range(17)])
    return bool(values.max() <= max(values[0], values[-1]) * (1 + 1e-12))
