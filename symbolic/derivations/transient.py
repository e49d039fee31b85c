"""The transient: how far the error can grow before it decays.

The gain at time t is the norm of the first row of M^t. With a double eigenvalue ρ its square is ρ^(2t) times a
quadratic in t, so the peak solves a quadratic. With distinct eigenvalues it is a sum of exponentials, whose peak has no
closed form; but on the time scale 1/(1 - ρ) it tends to a profile whose peak may have one.
"""

from collections.abc import Mapping

import sympy

from symbolic.bridge import Symbolic
from symbolic.derivations.companion import KAPPA
from symbolic.derivations.powers import RHO, T, matrix_power, mode_weights, squared_gain
from symbolic.derivations.rate import Tuned, rational_roots
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

_TIME, _TAU = sympy.Symbol("t", positive=True), sympy.Symbol("tau", positive=True)


def resonant_peak() -> Derivation:
    """For a double eigenvalue ρ: the `slope` and `difference` of the gain, and its `real-time` and `integer-time`."""
    writer = Writer("peak", "The peak of the gain for a repeated eigenvalue", ["rho in [1/e, 1)"])
    gain = squared_gain(matrix_power({RHO: 2}))
    writer.define("The squared gain is", "gain2(t, rho)", gain)
    scale, real, whole = RHO ** (2 * T - 2), "t in [1, oo)", "t in integers[1, oo)"
    slope = sympy.Poly(sympy.expand(gain.diff(T) / scale), T)
    text = "Its slope has the sign of a quadratic in t:"
    writer.result("slope", text, "diff(gain2(t, rho), t) == {}*({})", scale, slope, over=[real])
    time = _larger_root(slope)
    writer.define("The larger root is", "t_peak(rho)", time)
    template = f"argmax(gain2(t, rho), {real}) == t_peak(rho)"
    writer.result(
        "real-time", "It is the time of the peak, whose height is the root of the squared gain there:", template, time
    )
    difference = sympy.factor(sympy.expand((gain.subs(T, T + 1) - gain) / scale))
    difference = difference.replace(lambda part: part.is_Add, lambda part: sympy.collect(part, T))
    template = "gain2(t + 1, rho) - gain2(t, rho) == {}*{}"
    writer.result("difference", "From one step to the next it changes by", template, scale, difference, over=[whole])
    (turn,) = sympy.solve(difference, T)
    text = "so among whole numbers of steps the peak is at"
    writer.result("integer-time", text, f"argmax(gain2(t, rho), {whole}) == {{}}", sympy.ceiling(turn))
    return writer.finished()


def _larger_root(slope: Symbolic) -> Symbolic:
    """As the vertex plus a square root. The leading coefficient is negative, since log ρ is."""
    a, b, c = slope.all_coeffs()
    return sympy.apart(-b / (2 * a), sympy.log(RHO)) + sympy.sqrt(sympy.factor(b**2 - 4 * a * c)) / sympy.factor(-2 * a)


def slow_roots(tuned: Tuned) -> Mapping[Symbolic, int] | None:
    """The eigenvalues at λ = m as rational functions of the rate, if they are such."""
    roots = rational_roots(tuned.at_end("m")) if tuned.root_in_rate else None
    return roots and {tuned.in_rate(root): count for root, count in roots.items()}


def transient(tuned: Tuned) -> Derivation:
    """At λ = m: the `power` M^t, the `gain`, and the `time` and `height` of the peak for large κ."""
    writer, n = tuned.writer("transient", "transient"), tuned.matrix.rows
    if n == 1 or not (roots := slow_roots(tuned)):
        none = "The eigenvalues at λ = m have no closed form in the rate, so neither has the peak; numbers follow."
        writer.remark("The gain is a power of the one eigenvalue, so there is no transient." if n == 1 else none)
        return writer.finished()
    assert tuned.rate
    rate, rates = tuned.in_kappa(tuned.rate[0]), ["rho in (0, 1)"]
    writer.define("In terms of the rate", "rate(kappa)", rate)
    writer.define("the matrix at λ = m is", "A(rho)", tuned.at_end("m").applyfunc(tuned.in_rate))
    writer.result("matrix", "That is,", "M(1) == A(rate(kappa))", over=["kappa in (1, oo)"])
    power, times = matrix_power(roots), [f"t in integers[{max(1, roots.get(0, 0))}, oo)"]
    writer.result("power", "Its powers are", "A(rho)^t == {}", power, over=rates + times)
    gain, first = squared_gain(power), sympy.eye(n)[0, :]
    writer.define("The largest squared error at time t, over all starts of norm 1, is", "gain2(t, rho)", gain)
    writer.result("gain", "That is,", "norm({}*A(rho)^t)^2 == gain2(t, rho)", first, over=rates + times)
    if roots == {RHO: 2}:
        _resonant_expansions(writer, gain, rate)
    else:
        writer.remark("This is a sum of several exponentials, so the time of its peak has no closed form.")
        _profile(writer, roots, rate)
    return writer.finished()


def _resonant_expansions(writer: Writer, gain: Symbolic, rate: Symbolic) -> None:
    """Series in l = -log ρ, which tends to 0, and then in 1/√κ."""
    time = resonant_peak()["real-time"]
    writer.define(
        "The eigenvalue is repeated, so no other λ has a larger gain, and the peak is at", "t_peak(rho)", time
    )
    l, small = sympy.symbols("l epsilon", positive=True)
    in_l = {RHO: sympy.exp(-l)}
    scaled_time = sympy.series(sympy.simplify(l * time.subs(in_l)), l, 0, 3).removeO()
    scaled_gain = sympy.expand(l**2 * gain.subs(T, _TIME).subs(in_l).subs(_TIME, scaled_time / l))
    scaled_height = sympy.series(sympy.sqrt(sympy.series(scaled_gain, l, 0, 3).removeO()), l, 0, 3).removeO()
    decay = sympy.series(-sympy.log(rate.subs(KAPPA, small**-2)), small, 0, 4).removeO()
    for name, text, quantity, scaled in (
        ("time", "For large κ its time grows as √κ,", "t_peak(rate(kappa))", scaled_time),
        ("height", "and so does its height:", "sqrt(gain2(t_peak(rate(kappa)), rate(kappa)))", scaled_height),
    ):
        series = sympy.expand(sympy.series(small * (scaled / l).subs(l, decay), small, 0, 2).removeO())
        leading, constant = (sympy.simplify(series.coeff(small, power)) for power in (0, 1))
        template = f"limit({quantity} - {{}}, kappa -> oo, kappa in (1, oo)) == {{}}"
        writer.result(name, text, template, leading * sympy.sqrt(KAPPA), constant)


def _profile(writer: Writer, roots: Mapping[Symbolic, int], rate: Symbolic) -> None:
    """With t = τ/(1 - ρ), a root μ that tends to 1 gives μ^t → exp(-τ·dμ/dρ), and the others vanish."""
    row = sympy.zeros(1, sum(roots.values()))
    for root, weight in mode_weights(roots).items():
        if not all(0 < root.subs(RHO, sympy.Rational(i, 10)) < 1 for i in range(1, 10)):
            return
        if root.subs(RHO, 1) == 1:
            scaled = ((1 - RHO) * weight[0, :].subs(T, _TAU / (1 - RHO))).applyfunc(sympy.cancel)
            row += scaled.subs(RHO, 1) * sympy.exp(-_TAU * root.diff(RHO).subs(RHO, 1))
    profile = sympy.factor(row.dot(row))
    if profile == 0 or profile.has(sympy.zoo, sympy.nan):
        return
    turns = [turn for turn in sympy.solve(profile.diff(_TAU), _TAU) if turn.is_positive]
    if len(turns) != 1:
        return
    writer.define("But as κ grows, at the time τ/(1 − ρ) it approaches 1/(1 − ρ)² times", "profile(tau)", profile)
    template = "limit((1 - rho)^2*gain2(tau/(1 - rho), rho), rho -> 1, rho in (0, 1)) == profile(tau)"
    writer.result("profile", "That is,", template, profile, over=["tau in (0, oo)"])
    top = sympy.simplify(profile.subs(_TAU, turns[0]))
    template = "profile(tau) <= profile({}) == {}"
    writer.result("profile-peak", "The profile peaks at", template, turns[0], top, over=["tau in (0, oo)"])
    if (scale := sympy.limit(1 / ((1 - rate) * sympy.sqrt(KAPPA)), KAPPA, sympy.oo)).is_positive and scale.is_finite:
        template = "limit(sqrt(gain2({}, rate(kappa))/kappa), kappa -> oo, kappa in (1, oo)) == {}"
        text = "So the peak's time and height both grow as √κ:"
        writer.result("height", text, template, turns[0] * scale * sympy.sqrt(KAPPA), sympy.sqrt(top) * scale)
