"""A method whose parameters are set in terms of free ones, such as a wanted rate: its results in terms of those."""

import sympy

from symbolic.bridge import from_sympy
from symbolic.derivations.companion import Linearised, conditions_for_value
from symbolic.derivations.noise import realisation, variance
from symbolic.derivations.stability import characteristic, jury_conditions
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer


def tuning(linear: Linearised) -> Derivation:
    """The `characteristic` polynomial, the stability `region`, and there the steady-state `variance`."""
    method, n = linear.method, linear.matrix.rows
    values = {x: value for x, value in linear.tuning.items() if value is not None}
    free = [x for x in linear.tuning if x not in values]
    declarations = ["kappa in (1, oo)", *(f"{x} in reals" for x in (*free, "lambda"))]
    conditions = [*conditions_for_value(values.values(), free), *linear.conditions]
    title = f"{method.title}: in terms of {', '.join(map(str, free))}"
    writer = Writer(f"{method.name}-tuning", title, declarations, list(dict.fromkeys(conditions)))
    for i, (x, value) in enumerate(values.items()):
        writer.define("and" if i else "With m = 1 and L = κ, the parameters are", x.name, value)
    writer.definitions.append(f"M(lambda) = {from_sympy(linear.matrix)}")
    p = characteristic(linear.matrix.subs(values, simultaneous=True))
    text, template = "The characteristic polynomial is", f"det(z*eye({n}) - M(lambda)) == {{}}"
    writer.result("characteristic", text, template, p, over=["z in reals"])
    general = jury_conditions(characteristic(linear.matrix))
    positive = [sympy.factor(condition.subs(values, simultaneous=True)) for condition in general]
    template = "spectral_radius(M(lambda)) < 1 iff " + " and ".join(["{} > 0"] * len(positive))
    writer.result("region", "The stability region is", template, *positive)
    if realised := realisation(linear):
        each = variance(*realised)
        own, stable = sympy.factor(each.subs(values, simultaneous=True)), [f"{from_sympy(c)} > 0" for c in positive]
        if not own.has(sympy.zoo, sympy.nan):
            text = "and there the steady-state variance is"
            writer.result("variance", text, f"{from_sympy(each)} == {{}}", own, assume=stable)
    return writer.finished()
