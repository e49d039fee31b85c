"""Derivatives, logarithms, extreme values and continuity."""

from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.derivatives import derivative
from verify.report.proofs.reasons import Reason, Words, by, fixed, routine, tells
from verify.report.proofs.simplifying import Simplifier, printed_size
from verify.report.proofs.tree import Proof

_SHORT = 16
fixed(
    differentiate=by("the rules of differentiation"),
    log_of_product=routine(),
    difference_quotient=by("the definition of the derivative"),
    intermediate_value=by("the intermediate value theorem"),
    bounded_between=by("compactness"),
)


@tells("logarithms")
def logarithms(step: Proof, comparison: Expr, *_: object) -> Reason:
    if comparison.op == "eq":
        return routine(effort=0.1)
    return Reason(("the monotonicity of log",), effort=0.7, elementary=True)


@tells("monotone")
def monotone(step: Proof, x: Var, f: Expr, a: Expr, b: Expr, strict: bool) -> Reason:
    is_falling = f.op == "neg"
    sign = ("negative" if strict else "not positive") if is_falling else ("positive" if strict else "not negative")
    function = f.args[0] if is_falling else f
    slope = Simplifier(thoroughly=True)(derivative(function, x))
    value: Words = (slope, ", which is ") if printed_size(slope) <= _SHORT else ()
    since = ", as the derivative of ", function, " in ", x, " is ", *value, f"{sign} from ", a, " to ", b
    unsaid = tuple(i for i in range(len(step.subgoals) - 2) if step.assumed(i))
    return Reason(("the mean value theorem",), since, unsaid=unsaid)


@tells("taylor")
def taylor(step: Proof, x: Var, f: Expr, a: Expr, b: Expr, order: int) -> Reason:
    theorem = "the mean value theorem" if order == 1 else "Taylor’s theorem"
    return Reason((theorem, " for ", f, " at ", a), unsaid=tuple(range(len(step.subgoals) - 1)))


@tells("bounded")
def bounded(step: Proof, binder: Bind, *_: object) -> Reason:
    return routine(f"the definition of {binder.op}", effort=0.5)


@tells("optimal")
def optimal(step: Proof, binder: Bind, *_: object) -> Reason:
    return by(f"the definition of {binder.op} as the first best point")


@tells("extreme")
def extreme(step: Proof, binder: Bind) -> Reason:
    return by(f"the definition of {binder.op}")
