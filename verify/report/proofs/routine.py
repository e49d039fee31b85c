"""What a written proof leaves out, because a reader takes it in at a glance."""

from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.report.proofs.tree import Proof

REWRITING = ("rewrite", "name", "entrywise", "pointwise")
_LOGIC = ("assumption", "have", "cases", "split", "suppose", "either", "fix", "choose", "instantiate", "all_terms")
_ALGEBRA = ("unfold", "recur", "fact", "combine", "coefficients", "decompose", "compute", "split_range")
_ELEMENTARY = frozenset((*_LOGIC, *_ALGEBRA, *REWRITING))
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
    conclusion = proof.goal.conclusion
    while conclusion.op in ("forall", "implies"):
        conclusion = conclusion.children[-1]
    if proof.rule == "assumption" or conclusion.op in ("is_integer", "at") or proof.rules == {"compute"}:
        return True
    if not is_elementary(proof):
        return False
    is_sign = conclusion.op in ("lt", "le") and conclusion.args[0].rational == 0
    if conclusion.op == "ne" or (is_sign and not any(map(_may_be_negative, subterms(conclusion)))):
        return True
    if conclusion.op == "exists" and conclusion.children[-1].op == "true":
        return True
    return printed_size(conclusion) <= _SMALL and proof.steps <= _FEW_STEPS


def _may_be_negative(node: Expr) -> bool:
    return node.op in ("sub", "neg", "log", "sin", "cos") and node.size > 3


def is_familiar(term: Expr) -> bool:
    """Does every reader know this term's definition?"""
    return term.op in (*_OWN_DEFINITION, "eq", "ne", "is_integer")


def goes_without_saying(statement: Expr) -> bool:
    """That a root or an exponential is not negative, or that a root's square is its radicand."""
    if statement.op in ("lt", "le") and statement.args[0].rational == 0:
        return statement.args[1].op in ("exp", "pi", "e") or (statement.op, statement.args[1].op) in (
            ("le", "sqrt"),
            ("le", "abs"),
        )
    if statement.op != "eq" or statement.args[0].op != "pow":
        return False
    root = statement.args[0].args[0]
    return root.op == "sqrt" and root.args[0] is statement.args[1]
