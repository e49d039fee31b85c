"""What a written proof leaves out, because a reader takes it in at a glance."""

from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.report.proofs.essence import essence, is_about_powers
from verify.report.proofs.tree import Proof

CLOSING = (
    "assumption",
    "combine",
    "coefficients",
    "decompose",
    "dominant",
    "box",
    "compute",
    "gram",
    "weigh",
    "congruent",
    "inherit",
    "leading_term",
    "leading_term_from",
)
"""The rules that end a line of argument; their subgoals are side conditions."""
REWRITING = ("rewrite", "name", "entrywise", "pointwise")
_LOGIC = (
    "assumption",
    "nearby",
    "have",
    "cases",
    "split",
    "suppose",
    "either",
    "fix",
    "choose",
    "instantiate",
    "all_terms",
    "keep",
)
_ALGEBRA = (
    "unfold",
    "recur",
    "congruent",
    "class_trait",
    "inherit",
    "fact",
    "combine",
    "coefficients",
    "decompose",
    "compute",
    "box",
    "logarithms",
    "split_range",
)
_ELEMENTARY = frozenset((*_LOGIC, *_ALGEBRA, *REWRITING))
_WITH_LETTERS = _ELEMENTARY - {"box", "logarithms", "recur", "split_range"}
_SMALL, _FEW_STEPS = 10, 16
_OWN_DEFINITION = ("sqrt", "csqrt", "abs", "sign", "min", "max", "floor", "ceil", "re", "im", "conj", "pow")


def printed_size(formula: Expr) -> int:
    """A term of a run prints as its name, whatever its lines hold."""
    if "run" not in formula.ops:
        return formula.size
    sizes: dict[Expr, int] = {}
    for node in subterms(formula, under_binders=True):
        sizes[node] = 1 if node.op == "component" else 1 + sum(sizes[child] for child in node.children)
    return sizes[formula]


def is_elementary(proof: Proof) -> bool:
    return proof.rules <= _ELEMENTARY


def is_routine(proof: Proof) -> bool:
    """A side condition such as the sign of a product of positive terms, or a short comparison with a short proof."""
    conclusion = essence(proof.goal.conclusion)
    while conclusion.op in ("forall", "implies", "near"):
        conclusion = conclusion.children[-1]
    if proof.rule == "assumption" or conclusion.op in ("is_integer", "at") or proof.rules == {"compute"}:
        return True
    if is_about_powers(conclusion) or (conclusion.op in ("le", "eq") and conclusion.args[0] is conclusion.args[1]):
        return True
    if not is_elementary(proof):
        return False
    is_sign = conclusion.op in ("lt", "le") and conclusion.args[0].rational == 0
    if conclusion.op == "ne" or (is_sign and _looks_positive(conclusion.args[1])):
        return True
    if conclusion.op == "exists" and conclusion.children[-1].op == "true":
        return True
    return printed_size(conclusion) <= _SMALL and proof.steps <= _FEW_STEPS


def _looks_positive(term: Expr, is_summand: bool = False) -> bool:
    """Is it made of squares and letters by sums and products? A factor of the whole may also be short, as 1 - x is."""
    if term.op in ("sqrt", "exp", "abs", "norm", "factorial", "at") or term.size <= (1 if is_summand else 3):
        return (term.rational or 0) >= 0
    if term.op == "pow":
        return term.args[1].rational == 2 or _looks_positive(term.args[0], is_summand)
    is_combined = term.op in ("add", "mul", "div") and term.size < 1000
    return is_combined and all(_looks_positive(arg, is_summand or term.op == "add") for arg in term.args)


def is_mere_logic(proof: Proof) -> bool:
    return proof.rules <= set(_LOGIC)


def is_minor(proof: Proof) -> bool:
    """A premise that is a line of the recurrence or a known fact, or that is short and takes a step or two."""
    is_quoted = proof.rule in ("recur", "fact", "unfold") and _only_concludes(proof)
    is_short = proof.steps <= 3 and printed_size(proof.goal.conclusion) <= 2 * _SMALL
    return is_elementary(proof) and (is_quoted or is_short)


def is_plain_algebra(proof: Proof) -> bool:
    """Does a short argument only add up hypotheses, or give letters to their terms and compare the letters?"""
    if len(proof.needs) > 4 or not proof.needs or proof.goal.conclusion.op not in ("lt", "le"):
        return False
    if proof.rule == "suppose" and (last := proof.children[-1]).rule == "gram":
        return not any(last.arguments[3:]) and all(map(is_routine, last.children))
    if proof.rule != "name" or proof.steps > 3 * _FEW_STEPS or not proof.rules <= _WITH_LETTERS:
        return False
    return (proof.rules == {"name", "combine"} and all(h.size > _SMALL for h in proof.needs)) or _is_near(proof)


def _is_near(proof: Proof) -> bool:
    """Does one hypothesis, at least, compare the same terms as the conclusion?"""
    terms = {term for term in subterms(proof.goal.conclusion) if term.size > _SMALL}
    return any(all(not terms.isdisjoint(subterms(side)) for side in h.args) for h in proof.needs if h.args)


def is_restatement(proof: Proof) -> bool:
    """Is the conclusion one hypothesis with its terms moved, or a term's equality with itself?"""
    conclusion = proof.goal.conclusion
    if proof.rule != "combine" or proof.steps > 1:
        return False
    if not proof.needs:
        return len(set(conclusion.args)) == 1
    return len(proof.needs) == 1 and all(h.op == conclusion.op and h.free == conclusion.free for h in proof.needs)


def speaks_for_itself(proof: Proof) -> bool:
    """Is it one step, or the collection of statements that are each announced?"""
    if proof.goal.conclusion.op == "and" and proof.rule in ("have", "optimal", "bounded", "converges"):
        return True
    return proof.rule in CLOSING or (proof.rule != "have" and bool(proof.children) and _only_concludes(proof))


def _only_concludes(proof: Proof) -> bool:
    return proof.goal.conclusion in proof.assumed() and proof.children[-1].rule == "assumption"


def is_familiar(term: Expr) -> bool:
    """Does every reader know this term's definition?"""
    return term.op in (*_OWN_DEFINITION, "eq", "ne", "is_integer")


def goes_without_saying(statement: Expr) -> bool:
    """That a root is not negative, that its square is its radicand, or that a term of a run has a value."""
    if statement.op == "eq" and statement.args[0].op == "at" and isinstance(free := statement.args[1], Var):
        return free.name.endswith("]")
    if statement.op == "at" or (statement.op in ("eq", "le") and statement.args[0] is statement.args[1]):
        return True
    if statement.op in ("lt", "le") and statement.args[0].rational == 0:
        if statement.op == "le" and statement.args[1].op == "pow" and statement.args[1].args[1].rational == 2:
            return True
        return statement.args[1].op in ("exp", "pi", "e") or (statement.op, statement.args[1].op) in (
            ("le", "sqrt"),
            ("le", "abs"),
        )
    if statement.op != "eq" or statement.args[0].op != "pow":
        return False
    root = statement.args[0].args[0]
    return root.op == "sqrt" and root.args[0] is statement.args[1]
