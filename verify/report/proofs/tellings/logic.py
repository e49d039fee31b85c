"""Logic, equality and definitions."""

from symbolic.language.tree import Bind, Expr
from verify.kernel.rules.arithmetic import is_comparison
from verify.report.proofs.reasons import Approximately, Grouped, Reason, fixed, listed, routine, tells
from verify.report.proofs.tree import Proof
from verify.search.terms.constants import approximate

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
)


@tells("compute")
def compute(step: Proof, *_: object) -> Reason:
    """With the values that decide it: of the sides, or of what is rounded or has its modulus taken there."""
    sides = step.goal.conclusion.args if is_comparison(step.goal.conclusion) else ()
    terms = (side.args[0] if side.op in ("floor", "ceil", "abs") else side for side in sides)
    values = [(term, approximate(term)) for term in terms if term.sort.is_real and term.size > 3]
    found = listed(Approximately(term, value) for term, value in values if value is not None)
    return Reason(("evaluation in exact or ball arithmetic",), (", as ", *found) if found else (), elementary=True)


@tells("choose")
def choose(step: Proof, value: Expr) -> Reason:
    binder = step.goal.conclusion
    assert isinstance(binder, Bind)
    return Reason(("the choice ", Grouped(binder.variables[0]), " = ", value), elementary=True)


@tells("unfold")
def unfold(step: Proof, term: Expr) -> Reason:
    if term.op == "at":
        return _RECURRENCE if term.args[0].op == "component" else routine()
    rounding = {"floor": "x − 1 < ⌊x⌋ ≤ x", "ceil": "x ≤ ⌈x⌉ < x + 1"}.get(term.op)
    return Reason((rounding,), effort=0.2, elementary=True) if rounding else routine(effort=0.2)
