"""What each rule of the kernel is called in a written proof. A rule with no entry here is told by its name."""

from collections.abc import Callable, Container, Iterable, Sequence

from symbolic.language.build import FALSE, TRUE, call
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Bind, Expr
from symbolic.language.unparse import unparse
from verify.kernel.matrices import literal
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.weighing import square
from verify.report.phrases import counted
from verify.report.proofs.essence import essential, is_about_powers
from verify.report.proofs.notation import LARGEST
from verify.report.proofs.routine import goes_without_saying, printed_size
from verify.report.proofs.tidying import tidied
from verify.report.proofs.tree import Proof
from verify.search.terms.rational import tidy, vanishes

Part = str | Expr
Sentence = tuple[Part, ...]

_MOST_LISTED, _MOST_NAMED = 8, 5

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
    "dot_sum": "By linearity",
    "exchange": "Exchanging the sums",
    "attained": "As the range is finite",
    "class_law": "By the inequalities of the class",
    "class_trait": "As for every member of the class",
    "characterise": "By the condition that defines this term",
    "spell_out": "By definition",
    "first_order": "By the first-order condition for a minimiser",
    "convexity": "By convexity",
    "average": "Taking expectations, as what is drawn is fair given the past",
    "integrable": "As it grows at most quadratically in the noise",
    "jensen": "By Jensen’s inequality",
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
    "instantiate": "By assumption",
    "symmetric_size": "As the matrix is symmetric",
    "norm_law": "By the laws of a norm",
    "pairing": "Pairing two semidefinite matrices",
    "log_of_product": "Taking logarithms",
    "difference_quotient": "By the definition of the derivative",
    "intermediate_value": "By the intermediate value theorem",
    "bounded_between": "As the range is closed and bounded",
    "marginal": "By the Schur–Cohn test in its weak form",
    "row_sums": "By Gershgorin’s theorem on weighted row sums",
}
_METHODS = {
    "induct": "induction",
    "monotone": "monotonicity",
    "taylor": "Taylor’s theorem",
    "schur": "Schur complements",
    "spectrum": "the characteristic polynomial",
    "gram": "sums of squares",
    "leading_term": "an asymptotic expansion",
    "leading_term_from": "an asymptotic expansion",
    "box": "interval arithmetic",
    "decompose": "real algebra",
}
_SUBSTITUTIONS = {
    "recur": "the recurrence",
    "matrix_power": "the law of exponents",
    "differentiate": "the rules of differentiation",
    "split_range": "splitting the range",
    "reindex": "shifting the index",
}
"""Rules that only write a term in another way, and the words for them."""


def listed(formulas: Iterable[Expr], word: str = "and") -> Sentence:
    items = list(dict.fromkeys(formulas))
    shown: list[Part] = [*items[:_MOST_LISTED]]
    if len(items) > _MOST_LISTED:
        shown.append(f"{len(items) - _MOST_LISTED} more")
    parts = [part for item in shown for part in (", ", item)][1:]
    if len(parts) > 1:
        parts[-2] = f" {word} "
    return tuple(parts)


def premises_of(statements: Iterable[Expr]) -> list[Expr]:
    """Those that a sentence names."""
    kept = (each for each in essential(statements) if each.free or not _is_zero(each))
    return [each for each in kept if not goes_without_saying(each) and not is_side_condition(each)]


def _is_zero(statement: Expr) -> bool:
    """Are both its sides written as 0?"""
    return all(tidied(unparse(side, LARGEST)).label == "0" for side in statement.args)


def is_side_condition(statement: Expr) -> bool:
    return statement.op in ("ne", "finite", "is_integer") or is_about_powers(statement)


def _words(names: Iterable[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def summary(proof: Proof) -> str:
    """For an argument that there is no room for."""
    methods = [words for rule, words in _METHODS.items() if rule in proof.rules][:3]
    return f" The certificate does so in {proof.steps:,} steps{f', by {_words(methods)}' if methods else ''}."


def is_substitution(proof: Proof) -> bool:
    return proof.rule in _SUBSTITUTIONS


def is_plain_step(proof: Proof) -> bool:
    """Is the conclusion an identity, a sum of hypotheses with numbers for weights, or as plain as that?"""
    if proof.rule in ("decompose", "coefficients"):
        return all(statement.size <= 3 for statement in (proof.goal.conclusion, *proof.needs))
    match proof.rule, proof.arguments:
        case "combine", (tuple(premises), Expr() as form):
            rest = _without_equations(form, premises)
            return _is_linear(rest, premises) or ("sqrt" in rest.ops and tidied(unparse(rest, LARGEST)).label == "0")
    return False


def by_hand(proof: Proof, is_stated: bool, laws: Container[Expr] = ()) -> Sentence:
    """For an argument that only substitutes, expands and adds. `laws` are hypotheses that every reader knows."""
    conclusion = proof.goal.conclusion
    subject = "This" if is_stated and conclusion is not FALSE else conclusion
    means = [words for rule, words in _SUBSTITUTIONS.items() if rule in proof.rules]
    named = premises_of(h for h in proof.goal.hypotheses if h in proof.needs and h not in laws)
    weighty = [h for h in named if h.op == "eq" or h.size > 5 or len(h.free) > 1]
    named = weighty if weighty or "eq" in conclusion.ops else named
    if len(named) > _MOST_NAMED:
        return subject, " follows from the above."
    if conclusion is FALSE:
        return ("No point satisfies ", *listed(named), ".") if named else ("This case cannot occur.",)
    if named:
        return subject, " follows from ", *listed(named), f", by {_words(means)}." if means else "."
    return subject, f" holds by {_words(means)}." if means else " is a direct computation."


def reason(proof: Proof) -> Sentence:
    """The opening of a sentence that goes on to say what the step gives."""
    match proof.rule, proof.arguments:
        case "monotone", (Expr() as x, Expr() as f, Expr() as a, Expr() as b, _):
            return (
                "As ",
                *((f.args[0], " decreases with ") if f.op == "neg" else (f, " increases with ")),
                x,
                " from ",
                a,
                " to ",
                b,
            )
        case "taylor", (Expr() as x, Expr() as f, Expr() as a, Expr() as b, int(order)):
            theorem = "the mean value theorem" if order == 1 else "Taylor’s theorem"
            return f"By {theorem} for ", f, ", with some ", x, " between ", a, " and ", b
        case "schur", (int(k), *others):
            if any(others):
                return (f"As row {k + 1} of the matrix is zero",)
            return (f"By the Schur complement of the positive entry ({k + 1}, {k + 1})",)
        case "spectral_bound", (Expr() as bound, *_) if "spectral_radius" in bound.ops:
            return ("By the Schur–Cohn test",)
        case "lyapunov", (Expr() as P, *_):
            return "With the Lyapunov matrix ", P
        case "spectral", (Expr() as membership, _, _, Expr() as a, _):
            return "Working along one eigenvector of the Hessian of ", membership.args[0], ", with the eigenvalue ", a
    return (REASONS.get(proof.rule) or f"By the rule “{proof.rule.replace('_', ' ')}”",)


def _combine(proof: Proof, subject: Part, premises: Sequence[Expr], form: Expr) -> Sentence:
    conclusion = proof.goal.conclusion
    named = premises_of(premises) if conclusion.op != "ne" else list(premises)
    since = (", since ", *listed(named)) if named else ()
    rest = _without_equations(form, premises)
    is_plain = _is_linear(rest, premises) or _is_chain(rest, premises)
    if conclusion is FALSE:
        if is_plain or printed_size(rest) > LARGEST:
            return "No point satisfies ", *listed(premises), "."
        return "But ", rest, " comes to zero, and must be positive", *since, "."
    if rest is ZERO and not named:
        return subject, " is a direct computation."
    if is_plain or conclusion.op == "eq":
        return (subject, " follows from ", *listed(named), ".") if named else (subject, " is plain.")
    sign = {"lt": "positive", "le": "not negative"}.get(conclusion.op, "not zero")
    if slack(conclusion) is rest:
        return subject, " holds", *(since or (" by the signs of its terms",)), "."
    if printed_size(rest) > LARGEST:
        return subject, f" holds, as the difference of its sides is a sum of products that is {sign}", *since, "."
    opening = (subject, " holds: its sides differ by ") if subject is conclusion else ("The sides differ by ",)
    return *opening, rest, f", which is {sign}", *since, "."


def _without_equations(form: Expr, premises: Sequence[Expr]) -> Expr:
    return _without_multiples(form, {slack(premise) for premise in premises if premise.op == "eq"})


def _without_multiples(form: Expr, zeros: set[Expr]) -> Expr:
    """The form without its terms that have one of `zeros` for a factor."""
    if form in zeros:
        return ZERO
    if not zeros or form.op not in ("add", "sub", "mul", "div", "neg"):
        return form
    a, b = (_without_multiples(arg, zeros) for arg in (form.args[0], form.args[-1]))
    if form.op in ("add", "sub"):
        return a + b if form.op == "add" else a - b
    return ZERO if a is ZERO or (b is ZERO and form.op == "mul") else form


def _is_linear(form: Expr, premises: Sequence[Expr]) -> bool:
    """Is it a sum of the premises' slacks, with numbers for weights?"""
    passed, pending = set(map(slack, premises)), [form]
    while pending:
        node = pending.pop()
        if node not in passed and node.rational is None:
            passed.add(node)
            is_scaled = node.op in ("mul", "div") and any(arg.rational is not None for arg in node.args)
            if not is_scaled and node.op not in ("add", "sub", "neg"):
                return False
            pending += node.args
    return True


def _is_chain(form: Expr, premises: Sequence[Expr]) -> bool:
    """Does it go from one side to the other by one premise, and then by a multiple of another?"""
    slacks = set(map(slack, premises))
    return form.op == "add" and form.args[0] in slacks and not slacks.isdisjoint(subterms(form.args[1]))


def _coefficients(proof: Proof, subject: Part, ranges: Sequence[tuple[Expr, Expr | None, Expr | None]]) -> Sentence:
    bounds = [bound for _, *both in ranges for bound in both if bound is not None]
    if not bounds:
        return subject, " holds, as the difference of its sides expands to a sum of even powers."
    opening = subject, " holds: written in the gaps of ", *listed(bounds)
    return *opening, ", the difference of its sides is a polynomial with no negative coefficient."


def _box(proof: Proof, subject: Part, bits: int, cuts: Sequence[int]) -> Sentence:
    pieces = 1 + sum(cut >= 0 for cut in cuts)
    if pieces == 1:
        return subject, " holds by the ranges of its terms."
    return subject, f" holds by interval arithmetic on each of {pieces:,} pieces of the range."


def _decompose(proof: Proof, subject: Part, premises: Sequence[Expr], *_: object) -> Sentence:
    named = [premise for premise in premises_of(premises) if not (premise.op == "eq" and vanishes(slack(premise)))]
    given = (" follows from ", *listed(named)) if named else (" holds",)
    return subject, *given, ", by real algebra."


def _dominant(proof: Proof, subject: Part) -> Sentence:
    return subject, " holds by Gershgorin’s theorem: in each row the diagonal entry outweighs the rest."


def _compute(proof: Proof, subject: Part, *_: object) -> Sentence:
    return subject, " holds by exact or ball arithmetic."


def _gram(
    proof: Proof,
    subject: Part,
    definitions: Sequence[Expr],
    signs: Sequence[Expr],
    weighted: Sequence[tuple[Expr, Expr]],
    pairs: Sequence[tuple[Expr, Expr, Expr, Expr]],
    squares: Sequence[tuple[Expr, Sequence[Expr], Sequence[Sequence[Expr]]]],
) -> Sentence:
    terms: list[Sentence] = []
    weighted = [(weight, premise) for weight, premise in weighted if len(set(premise.args)) > 1]
    terms += [(premise, *_weighted(weight)) for weight, premise in weighted[:_MOST_LISTED]]
    terms += [(f"{len(weighted) - _MOST_LISTED} more hypotheses",)] * (len(weighted) > _MOST_LISTED)
    if len(pairs) > _MOST_LISTED:
        terms.append((f"the interpolation inequalities of {len(pairs)} pairs of points",))
    for i, (weight, _, x, y) in enumerate(pairs if len(pairs) <= _MOST_LISTED else ()):
        opening = "for " if i else "the interpolation inequality for "
        terms.append((opening, x, " and ", y, *_weighted(weight)))
    terms += [_square(*square) for square in squares[:_MOST_LISTED]]
    terms += [(f"{len(squares) - _MOST_LISTED} more semidefinite forms",)] * (len(squares) > _MOST_LISTED)
    parts = [part for term in terms for part in ("; ", *term)][1:]
    return "Add up the gaps in ", *parts, ". The sum is positive, and yet every term cancels."


def _weigh(
    proof: Proof,
    subject: Part,
    definitions: Sequence[Expr],
    signs: Sequence[Expr],
    weighted: Sequence[tuple[Expr, Expr]],
    squares: Sequence[tuple[Expr, Expr]],
) -> Sentence:
    named = [(weight, premise) for weight, premise in weighted if premise.free]
    terms = [(premise, *_weighted(weight)) for weight, premise in named[:_MOST_LISTED]]
    terms += [(f"{len(named) - _MOST_LISTED} more",)] * (len(named) > _MOST_LISTED)
    added = [part for term in terms for part in ("; ", *term)][1:]
    bases = [square(u) for _, u in squares]
    if proof.goal.conclusion is FALSE:
        return "Add up ", *added, *((", and a multiple of ", *listed(bases)) if bases else ()), ". This gives 0 < 0."
    dropped = (", and dropping a multiple of ", *listed(bases)) if bases else ()
    if not added:
        return subject, " holds by expanding", *dropped, "."
    return subject, " follows by adding up " if len(terms) > 1 else " follows from ", *added, *dropped, "."


def _congruent(proof: Proof, subject: Part, definitions: Sequence[Expr], premise: Expr) -> Sentence:
    return subject, " is another way to write ", premise, "."


def _inherit(proof: Proof, subject: Part) -> Sentence:
    return subject, " follows from what is known of its parts."


def _square(weight: Expr, basis: Sequence[Expr], form: Sequence[Sequence[Expr]]) -> Sentence:
    if len(basis) == 1 and isinstance(factor := _weight(weight * form[0][0]), Expr):
        return (factor * call("norm", basis[0]) ** 2,)
    entries = [_weight(weight * entry) for row in form for entry in row] if len(basis) <= 4 else [""]
    shown = [entry for entry in entries if isinstance(entry, Expr)]
    if len(shown) < len(entries):
        return (f"a semidefinite form in {counted(len(basis), 'vector')}",)
    matrix = literal(tuple(tuple(shown[i : i + len(basis)]) for i in range(0, len(shown), len(basis))))
    return "the form in ", *listed(basis), " with the semidefinite matrix ", matrix


def _weighted(weight: Expr) -> Sentence:
    return () if weight.rational == 1 else (" with the weight ", _weight(weight))


def _weight(weight: Expr) -> Part:
    weight = tidy(weight) if weight.sort.is_number else weight
    is_long = any(node.rational is not None and node.rational.height_bits() > 40 for node in subterms(weight))
    return "given in the certificate" if is_long or weight.size > 40 else weight


def _leading_term(proof: Proof, subject: Part, *arguments: object) -> Sentence:
    conclusion = proof.goal.conclusion
    if isinstance(conclusion, Bind):
        opening = "In an expansion for large ", conclusion.variables[0], ", the leading term gives "
        return *opening, conclusion.body, "."
    x, start = (argument for argument in arguments[:2] if isinstance(argument, Expr))
    opening_from = "For ", call("ge", x, start), " the leading term of the expansion outweighs the enclosed rest, so "
    return *opening_from, conclusion, "."


def _assumption(proof: Proof, subject: Part) -> Sentence:
    conclusion = proof.goal.conclusion
    return () if conclusion is TRUE or proof.goal.evident(conclusion) else ("This case cannot occur.",)


_ENDINGS: dict[str, Callable[..., Sentence]] = {
    "assumption": _assumption,
    "combine": _combine,
    "coefficients": _coefficients,
    "decompose": _decompose,
    "dominant": _dominant,
    "box": _box,
    "compute": _compute,
    "gram": _gram,
    "weigh": _weigh,
    "congruent": _congruent,
    "inherit": _inherit,
    "leading_term": _leading_term,
    "leading_term_from": _leading_term,
}


def closing(proof: Proof, is_stated: bool) -> Sentence:
    """A conclusion that has just been stated is not printed again."""
    conclusion = proof.goal.conclusion
    subject = "This" if is_stated and conclusion is not FALSE else conclusion
    if proof.rule in _ENDINGS:
        return _ENDINGS[proof.rule](proof, subject, *proof.arguments)
    if proof.children:
        return by_hand(proof, is_stated)
    return *reason(proof), ", ", conclusion, "."
