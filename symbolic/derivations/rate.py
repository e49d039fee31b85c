"""The rate of a method with its parameters set: the largest spectral radius of M(λ) for λ in [1, κ].

The closed form is looked for among the moduli of the eigenvalues at the two ends, and chosen by comparing numbers at
sample values of κ and λ. That is only a guess, which the claims then settle. A square root in the parameters is first
made the variable, so that the characteristic polynomial can be factored over the rational functions.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import sympy

from symbolic.bridge import Symbolic
from symbolic.derivations.companion import EIGENVALUE, KAPPA, Linearised, Z
from symbolic.derivations.lyapunov import ENTRIES, eigenvalue_ratio, general_matrix, lyapunov_matrix
from symbolic.derivations.powers import RHO
from symbolic.derivations.stability import characteristic
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

SAMPLES = tuple(
    map(sympy.Rational, ("1001/1000", "101/100", "11/10", "3/2", "2", "3", "5", "10", "30", "1000", "100000"))
)
_ROOT = sympy.Symbol("s", positive=True)
ENDS = {"m": sympy.S.One, "L": KAPPA}


@dataclass(frozen=True)
class Tuned:
    """A method all of whose parameters have values."""

    linear: Linearised

    @cached_property
    def matrix(self) -> Symbolic:
        return self.linear.matrix.subs(self.linear.tuning, simultaneous=True)

    @cached_property
    def radical(self) -> Symbolic:
        """The one square root of a linear function of κ in the matrix; κ itself if there is none, or several."""
        radicands = {
            power.base for power in self.matrix.atoms(sympy.Pow) if not power.exp.is_Integer and power.has(KAPPA)
        }
        if len(radicands) == 1 and (base := radicands.pop()).is_polynomial(KAPPA) and sympy.degree(base, KAPPA) == 1:
            return sympy.sqrt(base)
        return KAPPA

    def in_root(self, expr: Symbolic) -> Symbolic:
        (kappa,) = sympy.solve(self.radical - _ROOT, KAPPA)
        return sympy.factor(expr.subs(KAPPA, kappa).replace(lambda part: part.is_Pow, sympy.expand_multinomial))

    def in_kappa(self, expr: Symbolic) -> Symbolic:
        return sympy.factor(expr).subs(_ROOT, self.radical)

    def at_end(self, end: str) -> Symbolic:
        """The matrix at λ = m or λ = L, in the root."""
        return self.matrix.subs(EIGENVALUE, ENDS[end]).applyfunc(self.in_root)

    def exists_at(self, kappa: Symbolic) -> bool:
        """Do the parameters give a real matrix, of a size that floats can work with?"""
        entries = [*self.linear.tuning.values(), *self.matrix.subs(EIGENVALUE, KAPPA)]
        values = [sympy.S(entry).subs(KAPPA, kappa).evalf() for entry in entries]
        return all(value.is_real and abs(value) < 1e100 for value in values)

    def floats(self, kappa: Symbolic, eigenvalues: Iterable[Symbolic]) -> np.ndarray:
        matrix = self.matrix.subs(KAPPA, kappa).evalf(30)
        return np.array([matrix.xreplace({EIGENVALUE: value}).tolist() for value in eigenvalues], dtype=float)

    @cached_property
    def rate(self) -> tuple[Symbolic, str] | None:
        """The rate in the root, and an end at which it is reached; None if no one formula fits every κ."""
        if not all(map(self.exists_at, SAMPLES)):
            return None
        spread = [sympy.Rational(i, 16) for i in range(17)]
        radii = [abs(np.linalg.eigvals(self.floats(k, (1 + (k - 1) * u for u in spread)))).max() for k in SAMPLES]
        # A root of multiplicity n is found to only 1/n of the digits.
        tolerance = 10 * 1e-15 ** (1 / max(2, self.matrix.rows))
        for end in ENDS:
            for modulus in _moduli(self.at_end(end)):
                if all(abs(a - b) < tolerance for a, b in zip(self.sampled(modulus), radii, strict=True)):
                    return modulus, end
        return None

    def is_stable_at(self, kappa: Symbolic) -> bool:
        spectrum = (1 + (kappa - 1) * sympy.Rational(i, 16) for i in range(17))
        return bool(abs(np.linalg.eigvals(self.floats(kappa, spectrum))).max() < 1 - 1e-7)

    def largest(self, formulas: Sequence[Symbolic]) -> Symbolic:
        """The maximum of formulas in the root, written in κ, without those that are never the largest.

        Rational functions change their order only at a zero or pole of a difference: a point between each two tells.
        """
        kept = formulas = list(dict.fromkeys(formulas))
        parts = [part for a, b in combinations(formulas, 2) for part in sympy.fraction(sympy.cancel(a - b))]
        start = self.radical.subs(KAPPA, 1)
        if all(part.is_polynomial(_ROOT) and sympy.Poly(part, _ROOT).domain in (sympy.ZZ, sympy.QQ) for part in parts):
            roots = {root for part in parts if part.has(_ROOT) for root in sympy.Poly(part, _ROOT).real_roots()}
            cuts = sorted(cut.evalf(60) for cut in {start, *roots} if cut >= start)
            points = [(a + b) / 2 for a, b in pairwise([*cuts, 2 * cuts[-1]])]
            winners = {max(formulas, key=lambda each: each.subs(_ROOT, point)) for point in points}
            kept = [each for each in formulas if each in winners]
        return sympy.Max(*map(self.in_kappa, kept), evaluate=False) if kept[1:] else self.in_kappa(kept[0])

    def sampled(self, expr: Symbolic) -> list[complex]:
        return [complex(self.in_kappa(expr).evalf(30, subs={KAPPA: kappa})) for kappa in SAMPLES]

    @cached_property
    def root_in_rate(self) -> Symbolic | None:
        """The root as a rational function of ρ, if the rate rises from 0 to 1 with κ and can be inverted so."""
        if self.rate is None or not (rate := self.rate[0]).is_rational_function(_ROOT):
            return None
        equation = sympy.Poly(sympy.numer(sympy.together(rate - RHO)), _ROOT)
        ends = rate.subs(_ROOT, self.radical.subs(KAPPA, 1)), sympy.limit(rate, _ROOT, sympy.oo)
        return sympy.solve(equation, _ROOT)[0] if equation.degree() == 1 and ends == (0, 1) else None

    def in_rate(self, expr: Symbolic) -> Symbolic:
        """In ρ where that is possible, else in κ."""
        return sympy.factor(expr.subs(_ROOT, self.root_in_rate)) if self.root_in_rate else self.in_kappa(expr)

    def writer(self, name: str, title: str, declarations: Iterable[str] = (), *definitions: str) -> Writer:
        """One whose claims know the parameters and M(λ)."""
        method, writer = self.linear.method, Writer("", "")
        for parameter, value in self.linear.tuning.items():
            writer.define("", parameter.name, value)
        writer.define("", "M(lambda)", self.linear.matrix)
        known = [*definitions, *writer.definitions]
        return Writer(f"{method.name}-{name}", f"{method.title}: {title}", list(declarations), (), known)


def rational_roots(matrix: Symbolic) -> Mapping[Symbolic, int] | None:
    """The eigenvalues with their multiplicities, if the characteristic polynomial has only linear factors."""
    factors = _factors(matrix)
    if any(factor.degree() > 1 for factor, _ in factors):
        return None
    return {sympy.factor(-factor.TC()): multiplicity for factor, multiplicity in factors}


def _factors(matrix: Symbolic) -> list[tuple[Symbolic, int]]:
    product = sympy.factor(sympy.numer(sympy.together(characteristic(matrix))))
    powers = (factor.as_base_exp() for factor in sympy.Mul.make_args(product) if factor.has(Z))
    return [(sympy.Poly(base, Z).monic(), int(exponent)) for base, exponent in powers]


def _moduli(matrix: Symbolic) -> list[Symbolic]:
    """Formulas among which is the modulus of each eigenvalue that a linear or quadratic factor gives."""
    moduli = []
    for factor, _ in _factors(matrix):
        if factor.degree() <= 2:
            moduli += [sign * root for root in sympy.roots(factor) for sign in (1, -1)]
            moduli += [sympy.sqrt(factor.TC())] * (factor.degree() == 2)
    return moduli


def rate(tuned: Tuned) -> Derivation:
    """`upper` and `reached` give the rate; `at-m`, `at-L` the eigenvalues at the ends; `lyapunov` a bound on ‖M^t‖²."""
    writer, n = tuned.writer("rate", "rate", ["kappa in (1, oo)"]), tuned.matrix.rows
    spectrum = ["lambda in [1, kappa]"]
    for i, line in enumerate(writer.definitions[:-1]):
        writer.display("and" if i else "With m = 1 and L = κ, the parameters are", line)
    if tuned.rate is None:
        writer.remark("No one closed form was found for the rate at every κ; numbers for one κ follow.")
        return writer.finished()
    modulus, end = tuned.rate
    in_kappa = tuned.in_kappa(modulus)
    writer.define("The rate is", "rho", in_kappa)
    text, template = "No eigenvalue of the Hessian gives a slower mode,", "spectral_radius(M(lambda)) <= rho"
    writer.result("upper", text, template, in_kappa, over=spectrum)
    writer.result("reached", f"and λ = {end} reaches it:", f"spectral_radius(M({ENDS[end]})) == rho", in_kappa)
    for name, value in ENDS.items():
        if (roots := rational_roots(tuned.at_end(name))) and n > 1:
            factored = sympy.Mul(*((Z - tuned.in_rate(root)) ** count for root, count in roots.items()))
            text, template = f"At λ = {name} the eigenvalues are the roots of", f"det(z*eye({n}) - M({value})) == {{}}"
            writer.result(f"at-{name}", text, template, factored, over=["z in reals"])
    if n == 2 and all(abs(value) < 1 for value in tuned.sampled(modulus)):
        _lyapunov_bound(tuned, writer)
    return writer.finished()


def _lyapunov_bound(tuned: Tuned, writer: Writer) -> None:
    P, spectrum = lyapunov_matrix(general_matrix(2)), ["lambda in [1, kappa]"]
    entries = dict(zip(ENTRIES, tuned.matrix[1, :].applyfunc(tuned.in_root), strict=False))
    row = dict(zip(ENTRIES, tuned.linear.matrix[1, :], strict=False))
    text = "Here the Lyapunov matrix of a two-step method is"
    writer.define(text, "P(lambda)", P.subs(row, simultaneous=True).applyfunc(sympy.factor))
    template = "pd(P(lambda)) and psd(P(lambda) - M(lambda)*P(lambda)*transpose(M(lambda)))"
    writer.result("schur", "It meets the Schur conditions:", template, over=spectrum)
    ratio = eigenvalue_ratio(P).subs(entries)
    ratios = [tuned.in_root(ratio.subs(EIGENVALUE, end) ** sign) for end in ENDS.values() for sign in (1, -1)]
    bound = tuned.largest(ratios)
    text = (
        "The quotient of its eigenvalues, which bounds the squared norm of every power of M(λ), is largest at an end:"
    )
    writer.result("lyapunov", text, "eig_max(P(lambda))/eig_min(P(lambda)) <= {}", bound, over=spectrum)
