"""Plainer steps in place of a certificate's own, for a person to read. The kernel checks each one that is put in.

a sign by cells, boxes or coefficients    a factorisation or a combination, if there is one; else fewer premises
a semidefinite form                       its squares
a sum that refutes the goal's denial      the same sum, which proves the goal
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import gcd, lcm

from flint import fmpq

from symbolic.language.build import FALSE, le, negate, normal
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.kernel.certificate import Step
from verify.kernel.checker import Inference, infer
from verify.kernel.convexity import vector_sum
from verify.kernel.goal import Goal, Rejected
from verify.kernel.matrices import Grid
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.vectors import Pair, Square, Weighted, interpolation
from verify.report.proofs.essence import essential
from verify.report.proofs.signs import Signs
from verify.report.proofs.simplifying import printed_size
from verify.report.proofs.tree import Proof, joined, terms_in
from verify.search.terms.rational import atoms, tidy

_BY_MACHINE = ("decompose", "coefficients", "box", "leading_term_from")
_BOUND, _PREMISE, _SMALL_GOAL, _GOAL, _MOST_PREMISES = 7, 160, 20, 600, 14


def shortened(proof: Proof) -> Proof:
    conclusion = proof.goal.conclusion
    if proof.rule == "gram":
        return _with_squares(proof, *proof.arguments) or proof  # type: ignore[arg-type]
    if not is_comparison(conclusion) and conclusion is not FALSE:
        return proof
    is_refutation = proof.rule == "suppose" and proof.arguments[0] is FALSE
    if is_refutation and (direct := _directly(proof.goal, *proof.children) or _by_roots(proof.goal, *proof.children)):
        return direct
    if proof.rule in ("cases", "fact", "have") and proof.steps > 6 and (pinned := _pinned(proof.goal)):
        return pinned
    is_roundabout = proof.rule in ("suppose", "either", "cases") and printed_size(conclusion) <= _SMALL_GOAL
    if is_roundabout or (proof.rule in _BY_MACHINE and printed_size(conclusion) <= _GOAL):
        proof = _with_fewer_premises(proof)
        return _plainly(proof.goal, _signs(proof)) or proof
    return proof


def absurdity(goal: Goal) -> Proof | None:
    """A proof of `false`, if the bounds on the variables leave no point."""
    bounds = [h for h in goal.hypotheses if h.op in ("lt", "le") and h.size <= 3 and is_comparison(h)]
    return Signs(bounds, {}).proof(goal.showing(FALSE), 1) if len(bounds) <= _MOST_PREMISES else None


def _plainly(goal: Goal, signs: Signs) -> Proof | None:
    """An equation may follow from two inequalities. One that gives a variable, as κ = s² does, is substituted."""
    if found := signs.proof(goal):
        return found
    if goal.conclusion.op == "eq" and goal.conclusion.args[0].sort.is_real:
        return _after(goal, [Step("fact", ("antisymmetry", goal.conclusion.args))], Step("assumption"), signs)
    for equation in (h for h in goal.hypotheses if h.op == "eq"):
        for x, value in (equation.args, equation.args[::-1]):
            if isinstance(x, Var) and x.sort.is_real and x in goal.conclusion.free - value.free and value.op == "pow":
                step = Step("rewrite", (x, value, None))
                *sides, rest = subgoals = infer(goal, step)
                premises = [h for h in rest.hypotheses if h in {normal(replace(p, {x: value})) for p in signs.premises}]
                children = [*map(Signs([equation], {}).proof, sides), Signs(premises, {}).proof(rest)]
                if None not in children:
                    return joined(Inference(goal, step, subgoals), tuple(filter(None, children)))
    return None


def _pinned(goal: Goal) -> Proof | None:
    """Where the bounds leave an index one small value, at which the goal is plain."""
    signs = Signs((), {})
    for k in goal.conclusion.free if len(goal.conclusion.free) == 1 else ():
        for value in map(Num, range(4) if k.sort == INT else ()):
            if (above := signs.proof(goal.showing(le(k, value)))) is not None:
                step = Step("rewrite", (k, value, (goal.conclusion,)))
                *sides, rest = subgoals = infer(goal, step)
                bounds = Signs((), {above.goal.conclusion: above})
                children = [*(_plainly(side, bounds) for side in sides), signs.proof(rest)]
                return (
                    None if None in children else joined(Inference(goal, step, subgoals), tuple(filter(None, children)))
                )
    return None


def _by_roots(goal: Goal, refutation: Proof) -> Proof | None:
    """Where a sum multiplies the denial of a ≤ b by a + b, to meet a² ≤ b²."""
    if refutation.rule != "weigh" or goal.conclusion.op not in ("lt", "le"):
        return None
    helper, denial = _signs(refutation), negate(goal.conclusion)
    premises = dict.fromkeys(p for p in (*helper.premises, *refutation.reads) if p is not denial)
    step = Step("fact", (f"squares-{goal.conclusion.op}", goal.conclusion.args))
    return _after(goal, [step], Step("assumption"), Signs(list(premises), helper.proved))


def _signs(proof: Proof) -> Signs:
    """From the short premises that the proof has drawn on, and from the bounds on their atoms."""
    conclusion = proof.goal.conclusion
    proved = {child.goal.conclusion: child for child in proof.children if child.goal.conclusion is not conclusion}
    named = [h for h in proof.goal.hypotheses if h in proof.needs and printed_size(h) <= _PREMISE and is_comparison(h)]
    named += [statement for statement in terms_in(proof.arguments) if statement in proved and is_comparison(statement)]
    terms = set(subterms(conclusion, *named))
    bounds = (h for h in proof.goal.hypotheses if printed_size(h) <= _BOUND and h.op in ("lt", "le", "eq"))
    named += [h for h in bounds if is_comparison(h) and not terms.isdisjoint(atoms(h))]
    return Signs(essential(named)[:_MOST_PREMISES], proved)


def _with_fewer_premises(proof: Proof) -> Proof:
    """The longest is the first to go. A cover by boxes depends on its premises, unless it is one box."""
    goal, signs = proof.goal, _signs(proof)
    match proof.rule, proof.arguments:
        case "decompose", (tuple(premises), tuple(order), int(work)):
            for premise in sorted(premises, key=printed_size, reverse=True)[: 2 * _MOST_PREMISES]:
                rest = tuple(other for other in premises if other is not premise)
                if (printed_size(premise) > 3) and (
                    found := signs.applied(goal, Step("decompose", (rest, order, work)))
                ):
                    proof, premises = found, rest
        case "box", (_, ()):
            step, kept = Step(proof.rule, proof.arguments), goal.hypotheses
            short = tuple(h for h in kept if printed_size(h) <= _BOUND)
            for trial in (short, *sorted(kept, key=printed_size, reverse=True)):
                rest = trial if isinstance(trial, tuple) else tuple(h for h in kept if h is not trial)
                if rest != kept and (found := signs.applied(Goal(rest, goal.conclusion), step)):
                    proof, kept = found, rest
            return Proof(goal, "box", proof.arguments, (), (), frozenset(kept), frozenset(kept), 1)
    return proof


def _with_squares(
    proof: Proof,
    definitions: tuple[Expr, ...],
    signs: tuple[Expr, ...],
    weighted: tuple[Weighted, ...],
    pairs: tuple[Pair, ...],
    forms: tuple[Square, ...],
) -> Proof | None:
    """Each inequality of the class is stated, and then all are added up."""
    squares = [(weight, pivot, u) for weight, basis, Q in forms for pivot, u in _squares(basis, Q)]
    pivots = (le(0, pivot) for _, pivot, _ in squares if pivot.rational is None)
    weighted += tuple((weight, interpolation(member, x, y)) for weight, member, x, y in pairs)
    weighing = definitions, (*signs, *pivots), weighted, tuple((weight * pivot, u) for weight, pivot, u in squares)
    laws = [Step("class_law", (member, 0, x, None, y, None, ())) for _, member, x, y in pairs]
    return _after(proof.goal, laws, Step("weigh", weighing), _signs(proof))


def _after(goal: Goal, first: Sequence[Step], last: Step, signs: Signs) -> Proof | None:
    if not first:
        return signs.applied(goal, last)
    with suppress(Rejected):
        subgoals = infer(goal, first[0])
        children = [*map(signs.side, subgoals[:-1]), _after(subgoals[-1], first[1:], last, signs)]
        if None not in children:
            return joined(Inference(goal, first[0], subgoals), tuple(filter(None, children)))
    return None


def _squares(basis: Sequence[Expr], Q: Grid) -> Iterator[tuple[Expr, Expr]]:
    """Weights and vectors, by completing the square: the shortest row first, and with whole coefficients."""
    rows = [[tidy(q) for q in row] for row in Q]
    while left := [i for i, row in enumerate(rows) if row[i] is not ZERO]:
        i = min(left, key=lambda i: sum(len(repr(q)) for q in rows[i] if q is not ZERO))
        row, pivot = rows[i], rows[i][i]
        weights = [tidy(q / pivot) for q in row]
        numbers = [w.rational for w in weights if w.rational is not None]
        scale = Num(fmpq(lcm(*(int(w.q) for w in numbers)), gcd(*(int(w.p) for w in numbers))))
        yield (
            tidy(pivot / scale**2),
            vector_sum([(tidy(scale * w), b) for w, b in zip(weights, basis, strict=True) if w is not ZERO]),
        )
        rows = [
            [tidy(q - w * r) for q, r in zip(other, row, strict=True)] for other, w in zip(rows, weights, strict=True)
        ]


def _directly(goal: Goal, refutation: Proof) -> Proof | None:
    """The steps before the sum stay, if they only add hypotheses."""
    first, denial = [], negate(goal.conclusion)
    proved: dict[Expr, Proof] = {}
    while refutation.rule == "class_law":
        first.append(Step(refutation.rule, refutation.arguments))
        proved |= {child.goal.conclusion: child for child in refutation.children[:-1]}
        refutation = refutation.children[-1]
    match refutation.rule, refutation.arguments:
        case "weigh", (definitions, tuple(signs), tuple(weighted), tuple(squares)) if denial.op in ("lt", "le"):
            own = [weight for weight, premise in weighted if premise is denial]
            if len(own) == 1 and denial not in signs:
                others = tuple((weight / own[0], premise) for weight, premise in weighted if premise is not denial)
                weighing = definitions, signs, others, tuple((weight / own[0], u) for weight, u in squares)
                helper = _signs(refutation)
                premises = [premise for premise in helper.premises if premise is not denial]
                return _after(goal, first, Step("weigh", weighing), Signs(premises, {**helper.proved, **proved}))
    return None
