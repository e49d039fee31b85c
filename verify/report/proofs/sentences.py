"""What each rule of the kernel is called in a written proof. A rule with no entry here is told by its name."""

from collections.abc import Callable, Iterable, Sequence

from symbolic.language.build import FALSE, TRUE, call
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.rules.arithmetic import slack
from verify.report.phrases import counted
from verify.report.proofs.tree import Proof

Part = str | Expr
Sentence = tuple[Part, ...]

LARGEST = 220
"""Nodes of a formula that is still worth printing."""
_MOST_LISTED = 8

REASONS = {
    "unfold": "By definition",
    "recur": "By the recurrence",
    "differentiate": "By the rules of differentiation",
    "logarithms": "Taking logarithms",
    "definite": "By the test for a definite matrix",
    "spectral_bound": "In terms of the matrix itself",
    "spectrum": "From the characteristic polynomial",
    "stability": "By the Schur–Cohn and Routh–Hurwitz tests",
    "split_range": "Splitting the range",
    "reindex": "Shifting the index",
    "termwise": "Summing term by term",
    "dominated": "By the comparison test",
    "diverges": "By comparison with a divergent series",
    "partial_sums": "By the definition of a series",
    "matrix_power": "By the law of exponents",
    "bounded": "Since the function is bounded",
    "optimal": "Since no point does better",
    "extreme": "By the definition of the extreme value",
    "converges": "By the definition of a limit",
    "approaches": "By the definition of a limit",
    "neighbourhood": "By the definition of a limit",
    "nearby": "Near the point",
    "from_each_side": "Approaching from each side",
    "along": "Along a path to the point",
    "instantiate": "In particular",
}


def listed(formulas: Iterable[Expr], word: str = "and") -> Sentence:
    items = list(dict.fromkeys(formulas))
    shown: list[Part] = [shown_or_sized(item) for item in items[:_MOST_LISTED]]
    if len(items) > _MOST_LISTED:
        shown.append(f"{len(items) - _MOST_LISTED} more")
    parts = [part for item in shown for part in (", ", item)][1:]
    if len(parts) > 1:
        parts[-2] = f" {word} "
    return tuple(parts)


def shown_or_sized(formula: Expr) -> Part:
    if formula is FALSE:
        return "a contradiction"
    if printed_size(formula) <= LARGEST:
        return formula
    return f"a formula of {printed_size(formula):,} operations"


def printed_size(formula: Expr) -> int:
    """A term of a run prints as its name, whatever its lines hold."""
    if "run" not in formula.ops:
        return formula.size
    sizes: dict[Expr, int] = {}
    for node in subterms(formula, under_binders=True):
        sizes[node] = 1 if node.op == "component" else 1 + sum(sizes[child] for child in node.children)
    return sizes[formula]


def reason(proof: Proof) -> Sentence:
    """The opening of a sentence that goes on to say what the step gives."""
    match proof.rule, proof.arguments:
        case "monotone", (Expr() as x, Expr() as f, Expr() as a, Expr() as b, _):
            return "As ", shown_or_sized(f), " increases with ", x, " from ", a, " to ", b
        case "taylor", (Expr() as x, Expr() as f, Expr() as a, Expr() as b, int(order)):
            theorem = "the mean value theorem" if order == 1 else "Taylor’s theorem"
            return f"By {theorem} for ", shown_or_sized(f), ", with some ", x, " between ", a, " and ", b
        case "schur", (int(k), *others):
            if any(others):
                return (f"As row {k + 1} vanishes",)
            return (f"By the Schur complement of the positive entry ({k + 1}, {k + 1})",)
        case "spectral", (Expr() as membership, _, _, Expr() as a, Expr() as c):
            f = membership.args[0]
            return (
                "In a basis of eigenvectors ",
                f,
                " is a sum of terms with a curvature ",
                a,
                " and a constant ",
                c,
                "; so",
            )
    return (REASONS.get(proof.rule) or f"By the rule “{proof.rule.replace('_', ' ')}”",)


def _combine(proof: Proof, premises: Sequence[Expr], form: Expr) -> Sentence:
    conclusion = proof.goal.conclusion
    since = (", since ", *listed(premises)) if premises else ()
    if conclusion is FALSE:
        if _is_linear(form, premises) or printed_size(form) > LARGEST:
            return "No point satisfies ", *listed(premises), "."
        return "But ", form, " is identically zero, and must be positive", *since, "."
    if form is ZERO:
        return shown_or_sized(conclusion), " is an identity."
    if _is_linear(form, premises) or conclusion.op == "eq":
        return shown_or_sized(conclusion), *((" follows from ", *listed(premises)) if premises else ()), "."
    sign = {"lt": "positive", "le": "not negative"}.get(conclusion.op, "not zero")
    if printed_size(form) > LARGEST or printed_size(conclusion) > LARGEST:
        return f"The difference of the two sides is identically a sum of products that is {sign}", *since, "."
    difference = slack(conclusion)
    return (difference if difference is form else call("eq", difference, form)), f" is {sign}", *since, "."


def _is_linear(form: Expr, premises: Sequence[Expr]) -> bool:
    """Is it a sum of the premises' slacks, with numbers for weights?"""
    slacks, pending = set(map(slack, premises)), [form]
    while pending:
        node = pending.pop()
        if node not in slacks and node.rational is None:
            is_scaled = node.op in ("mul", "div") and any(arg.rational is not None for arg in node.args)
            if not is_scaled and node.op not in ("add", "sub", "neg"):
                return False
            pending += node.args
    return True


def _coefficients(proof: Proof, ranges: Sequence[tuple[Expr, Expr | None, Expr | None]]) -> Sentence:
    bounds = [bound for _, *both in ranges for bound in both if bound is not None]
    if not bounds:
        return "Multiplied out, the gap in ", shown_or_sized(proof.goal.conclusion), " is a sum of even powers."
    opening = "Written in the gaps of ", *listed(bounds), ", the gap in ", shown_or_sized(proof.goal.conclusion)
    return *opening, " is a polynomial with no negative coefficient."


def _box(proof: Proof, bits: int, cuts: Sequence[int]) -> Sentence:
    pieces = 1 + sum(cut >= 0 for cut in cuts)
    where = "on the whole range" if pieces == 1 else f"on each of {pieces:,} pieces of the range"
    return f"Interval arithmetic {where} gives ", shown_or_sized(proof.goal.conclusion), "."


def _decompose(proof: Proof, premises: Sequence[Expr], *_: object) -> Sentence:
    given = (" from ", *listed(premises)) if premises else ()
    return "A cylindrical algebraic decomposition gives ", shown_or_sized(proof.goal.conclusion), *given, "."


def _compute(proof: Proof, *_: object) -> Sentence:
    return "Exact or ball arithmetic gives ", shown_or_sized(proof.goal.conclusion), "."


def _gram(
    proof: Proof,
    definitions: Sequence[Expr],
    signs: Sequence[Expr],
    weighted: Sequence[tuple[Expr, Expr]],
    pairs: Sequence[tuple[Expr, Expr, Expr, Expr]],
    squares: Sequence[tuple[Expr, Sequence[Expr], Sequence[Sequence[Expr]]]],
) -> Sentence:
    parts: list[Part] = ["Add up "]
    for weight, premise in weighted[:_MOST_LISTED]:
        parts += [shown_or_sized(premise), " with the weight ", _weight(weight), "; "]
    parts += [f"{len(weighted) - _MOST_LISTED} more hypotheses; "] * (len(weighted) > _MOST_LISTED)
    if len(pairs) > _MOST_LISTED:
        parts.append(f"the interpolation inequalities of the class for {len(pairs)} pairs of points; ")
    elif pairs:
        parts.append("the interpolation inequality of the class ")
        for weight, _, x, y in pairs:
            parts += ["from ", shown_or_sized(x), " to ", shown_or_sized(y), " with the weight ", _weight(weight), "; "]
    for weight, basis, form in squares[:_MOST_LISTED]:
        if len(basis) == 1 and weight.size + form[0][0].size < 40:
            parts += [shown_or_sized(weight * form[0][0] * call("norm", basis[0]) ** 2), "; "]
        else:
            parts.append(f"a semidefinite form in {counted(len(basis), 'vector')}; ")
    return *parts, "every term cancels, although the sum must be positive."


def _weight(weight: Expr) -> Part:
    is_long = any(node.rational is not None and node.rational.height_bits() > 40 for node in subterms(weight))
    return "given in the certificate" if is_long or weight.size > 40 else weight


def _leading_term(proof: Proof, *arguments: object) -> Sentence:
    conclusion = proof.goal.conclusion
    if isinstance(conclusion, Bind):
        opening = "In an expansion for large ", conclusion.variables[0], ", the leading term gives "
        return *opening, shown_or_sized(conclusion.body), "."
    x, start = (argument for argument in arguments[:2] if isinstance(argument, Expr))
    opening_from = "For ", call("ge", x, start), " the leading term of the expansion outweighs the enclosed rest, so "
    return *opening_from, shown_or_sized(conclusion), "."


def _assumption(proof: Proof) -> Sentence:
    conclusion = proof.goal.conclusion
    return () if conclusion is TRUE or proof.goal.evident(conclusion) else ("This case cannot occur.",)


CLOSING: dict[str, Callable[..., Sentence]] = {
    "assumption": _assumption,
    "combine": _combine,
    "coefficients": _coefficients,
    "decompose": _decompose,
    "box": _box,
    "compute": _compute,
    "gram": _gram,
    "leading_term": _leading_term,
    "leading_term_from": _leading_term,
}
"""The rules that end a line of argument; their subgoals are side conditions. Each takes the proof and its arguments."""


def closing(proof: Proof) -> Sentence:
    if proof.rule in CLOSING:
        return CLOSING[proof.rule](proof, *proof.arguments)
    return *reason(proof), ", ", shown_or_sized(proof.goal.conclusion), "."
