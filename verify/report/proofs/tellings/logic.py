"""Logic, equality and definitions."""

from symbolic.language.tree import Bind, Expr
from verify.report.proofs.reasons import Grouped, Reason, fixed, routine, tells
from verify.report.proofs.tree import Proof

_LOGIC = routine(effort=0)
_RECURRENCE = routine("the recurrence", effort=0.3)
fixed(
    assumption=_LOGIC,
    have=_LOGIC,
    split=_LOGIC,
    keep=_LOGIC,
    suppose=routine(effort=0.1),
    either=routine(effort=0.1),
    cases=routine(effort=0.8),
    instantiate=_LOGIC,
    all_terms=_LOGIC,
    induct=Reason(),
    obtain=Reason(),
    name=Reason(effort=0, restates=True, elementary=True),
    rewrite=Reason(effort=0.1, restates=True, elementary=True),
    pointwise=Reason(effort=0.3, restates=True, elementary=True),
    recur=_RECURRENCE,
    compute=Reason(("numerical evaluation, in exact or ball arithmetic",), elementary=True),
)


@tells("choose")
def choose(step: Proof, value: Expr) -> Reason:
    binder = step.goal.conclusion
    assert isinstance(binder, Bind)
    return Reason(("the choice ", Grouped(binder.variables[0]), " = ", value), elementary=True)


@tells("unfold")
def unfold(step: Proof, term: Expr) -> Reason:
    if term.op == "at":
        return _RECURRENCE if term.args[0].op == "component" else routine()
    return routine(effort=0.2)
