"""The whole analysis of a first-order method on quadratics."""

import sympy

from symbolic.bridge import to_sympy
from symbolic.derivations.companion import linearise
from symbolic.derivations.lyapunov import lyapunov
from symbolic.derivations.methods import KAPPA_FOR_NUMBERS, Method, MethodError
from symbolic.derivations.noise import noise, worst_noise
from symbolic.derivations.numbers import numbers
from symbolic.derivations.powers import RHO, two_step_powers
from symbolic.derivations.rate import Tuned, rate
from symbolic.derivations.stability import stability
from symbolic.derivations.steps import Derivation
from symbolic.derivations.transient import resonant_peak, slow_roots, transient
from symbolic.derivations.tuning import tuning
from symbolic.language.parse import parse
from symbolic.language.syntax import LanguageError

LARGEST_KAPPA = 10**8


def analyse(method: Method, kappa: str = KAPPA_FOR_NUMBERS) -> tuple[Derivation, ...]:
    """In reading order: what holds for any parameters, then for the method's own, last numbers for this κ."""
    condition_number, linear = _condition_number(kappa), linearise(method)
    n = linear.matrix.rows
    derivations = [stability(linear), *[two_step_powers()] * (n == 2)]
    if n > 1:
        derivations.append(lyapunov(n))
    derivations.append(noise(linear))
    if None not in linear.tuning.values():
        tuned = Tuned(linear)
        if not tuned.exists_at(condition_number):
            raise MethodError(f"at kappa = {condition_number} a parameter is not a real number, or is enormous")
        derivations.append(rate(tuned))
        if slow_roots(tuned) == {RHO: 2}:
            derivations.append(resonant_peak())
        derivations += [transient(tuned), numbers(tuned, condition_number), worst_noise(tuned, condition_number)]
    elif any(value is not None for value in linear.tuning.values()):
        derivations.append(tuning(linear))
    return tuple(derivations)


def _condition_number(text: str) -> sympy.Rational:
    try:
        value = parse(text)
    except LanguageError as error:
        raise MethodError(f"kappa: {error}") from error
    if value.rational is None or not 1 < value.rational <= LARGEST_KAPPA:
        raise MethodError(f"kappa must be a number such as 100 or 5/2, more than 1 and at most {LARGEST_KAPPA:,}")
    return to_sympy(value, {})
