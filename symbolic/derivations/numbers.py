"""Numbers for one κ, where closed forms are lacking or unwieldy. Floats find them; each is rounded outward.

If ‖M^T‖ ≤ 1, then the gain at time q·T + r is at most the gain at time r, so the times before T hold the peak.
"""

import math

import numpy as np
import sympy

from symbolic.bridge import Symbolic, from_sympy
from symbolic.derivations.lyapunov import ENTRIES, general_matrix, lyapunov_matrix
from symbolic.derivations.rate import Tuned
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

EIGENVALUES = 200
HORIZON = 20_000


def numbers(tuned: Tuned, kappa: Symbolic) -> Derivation:
    """`rate-upper` and `rate-lower`; at the worst λ tried, the `peak`, `highest`, `contracts` and `lyapunov`."""
    writer = tuned.writer("numbers", f"numbers for κ = {from_sympy(kappa)}", (), f"kappa = {from_sympy(kappa)}")
    spectrum = [1 + (kappa - 1) * sympy.Rational(i, EIGENVALUES) for i in range(EIGENVALUES + 1)]
    matrices = tuned.floats(kappa, spectrum)
    radii = abs(np.linalg.eigvals(matrices)).max(axis=1)
    slowest = int(np.argmax(radii >= radii.max() - 1e-7))
    low, high = outward(radii.max(), 5 if radii.max() < 0.999 else 7)
    text, template = "The rate is at least", f"spectral_radius(M({{}})) >= {low}"
    writer.result("rate-lower", text, template, spectrum[slowest])
    template = f"spectral_radius(M(lambda)) <= {high}"
    writer.result("rate-upper", "and at most", template, over=["lambda in [1, kappa]"])
    if radii.max() >= 1 - 1e-7:
        writer.remark("The rate is not safely below 1, so the error has no peak and no Lyapunov matrix bounds it.")
    elif tuned.matrix.rows > 1:
        _peak(writer, spectrum, matrices)
    return writer.finished()


def _peak(writer: Writer, spectrum: list[Symbolic], matrices: np.ndarray) -> None:
    n = matrices.shape[1]
    powers = np.broadcast_to(np.eye(n), matrices.shape)
    gains: list[np.ndarray] = []
    while len(gains) < n or np.linalg.norm(powers, axis=(1, 2)).max() > 0.99:
        if len(gains) > HORIZON:
            writer.remark(f"The transient outlasts {HORIZON:,} steps; a smaller κ gives numbers for its peak.")
            return
        gains.append(np.linalg.norm(powers[:, 0], axis=1))
        powers = powers @ matrices
    worst = int(np.argmax(np.max(gains, axis=0) >= np.max(gains) * (1 - 1e-9)))
    time, (low, high) = int(np.argmax(np.array(gains)[:, worst])), outward(np.max(gains), 5)
    text = f"Of {len(spectrum)} evenly spaced eigenvalues, the gain is largest with"
    writer.define(text, "A", f"M({from_sympy(spectrum[worst])})")
    first = from_sympy(sympy.eye(n)[0, :])
    writer.result("peak", f"It peaks at step {time}:", f"{low} <= norm({first}*A^{time}) <= {high}")
    template = f"sup(norm({first}*A^t), t in integers[0, {len(gains)}]) <= {high}"
    writer.result("highest", "No early step is higher,", template)
    writer.result("contracts", "and no later one can be, since", f"norm(A^{len(gains)}) <= 1")
    P, entries = lyapunov_matrix(general_matrix(n)), ", ".join(map(str, ENTRIES[:n]))
    writer.definitions.append(f"lyapunov({entries}) = {from_sympy(P)}")
    writer.define("Its Lyapunov matrix is", "P", f"lyapunov({', '.join(f'A[{n}, {j + 1}]' for j in range(n))})")
    sizes = np.linalg.eigvalsh(np.array(P.subs(dict(zip(ENTRIES, matrices[worst, -1], strict=False))), dtype=float))
    template = f"sqrt(eig_max(P)/eig_min(P)) <= {outward(math.sqrt(sizes[-1] / sizes[0]), 4)[1]}"
    writer.result("lyapunov", "which bounds the norm of every power of A by", template)


def outward(value: float, digits: int, least: float = 0.1) -> tuple[str, str]:
    """Decimals of so many digits that lie at least half a unit of the last digit below and above the value."""
    places = max(0, digits - 1 - math.floor(math.log10(max(value, least))))
    nearest = round(value * 10**places)
    return f"{(nearest - 1) / 10**places:.{places}f}", f"{(nearest + 1) / 10**places:.{places}f}"
