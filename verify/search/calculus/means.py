"""The weighted inequality of the means, of which Young's is a case: B + C >= (B/θ)^θ·(C/(1 - θ))^(1 - θ).

The weight θ is the one for which the right side is the same power of some variable as the term A that it must bound.
The proof is by the tangent of the logarithm at 1, at B/(θA) and at C/((1 - θ)A).
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import call, le, lt, total
from symbolic.language.tree import Expr, Var
from verify.kernel.rules.arithmetic import slack
from verify.search.calculus.monotonicity import Move
from verify.search.calculus.multiples import Form, plain_exponents, slope, summands
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.reshaping import from_premises
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.rational import tidy
from verify.search.terms.transcendental import is_exponential, transcendentals


def by_means(at: Attempt, form: Form, by: Prover) -> Iterator[Move]:
    samples, parts = Samples.of(at.goal), summands(form.g)
    signs = [samples.sign(part) for part in parts]
    if (
        len(parts) != 3
        or signs.count(1) != 2
        or -1 not in signs
        or not any(map(is_exponential, transcendentals(form.g)))
    ):
        return
    A = tidy(-parts.pop(signs.index(-1)))
    for x in sorted(form.g.free, key=repr):
        a, b, c = (_growth(part, x) for part in (A, *parts))
        if b is not c and x not in (theta := tidy((a - c) / (b - c))).free and samples.sign(theta * (1 - theta)) == 1:
            ratios = {weight: tidy(part / (weight * A)) for weight, part in zip((theta, 1 - theta), parts, strict=True)}
            if len(ratios) == 2 and samples.allows(mean := total(w * call("log", u) for w, u in ratios.items())):
                yield Move((0.15,), partial(_by_tangents, form, A, ratios, call(at.goal.conclusion.op, 0, mean), by=by))
                return


def _growth(term: Expr, x: Var) -> Expr:
    """The derivative of its logarithm."""
    return tidy(plain_exponents(slope(term, x) / term))


def _by_tangents(form: Form, A: Expr, ratios: dict[Expr, Expr], mean: Expr, at: Attempt, by: Prover) -> None:
    positive = [lt(0, term) for term in (A, *ratios, *ratios.values())]
    for premise in positive:
        at = at.have(premise)
    at = at.have(mean, by=lambda side: by(normalise(side, hypotheses=False)))
    for u in ratios.values():
        at = at.fact("log-tangent", u)
    tangents = [le(call("log", u), u - 1) for u in ratios.values()]
    value = A * total((slack(mean), *(w * slack(tangent) for w, tangent in zip(ratios, tangents, strict=True))))
    from_premises((mean, *tangents, *positive, *form.premises), form.scaling(value), at, by)
