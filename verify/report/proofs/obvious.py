"""What a written proof leaves unsaid, because a reader takes it in at a glance."""

from symbolic.language.build import FALSE, TRUE
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.kernel.numerals import truth
from verify.kernel.words.relations import symmetric_in
from verify.report.proofs.essence import is_about_powers
from verify.report.proofs.facts import Fact
from verify.report.proofs.simplifying import printed_size

_TINY, _SHORT, _CLOSED = 4, 8, 12


def is_elementary(fact: Fact) -> bool:
    """Does it rest on nothing but the ranges of variables, and on elementary steps?"""
    grounds = (*fact.premises, *(block.result for block in fact.blocks))
    is_short_supposition = bool(fact.supposed_in) and printed_size(fact.statement) <= 2 * _SHORT
    return (
        is_short_supposition
        or fact.is_obvious
        or (fact.reason.elementary and all(each.is_elementary for each in grounds))
    )


def is_obvious(fact: Fact, statement: Expr, size: int) -> bool:
    """`statement` is the fact's own as it would be printed, which has that size."""
    if fact.introduces or statement is FALSE:
        return False
    if fact.supposed_in:
        return fact.supposed_in.kind in ("general", "premise", "step") and (is_bound(statement) or is_idle(statement))
    if is_idle(statement) or (
        ((size <= _TINY and ZERO in statement.args) or _is_sign_of_letters(statement)) and is_elementary(fact)
    ):
        return True
    grounds = (*fact.premises, *(block.result for block in fact.blocks))
    if not fact.reason.elementary or not all(each.is_obvious for each in grounds):
        return False
    is_restated = (
        fact.reason.effort is not None and fact.reason.effort <= 0.3 and (statement.op != "eq" or size <= 4 * _SHORT)
    )
    return (is_restated and all(b.scope.kind != "case" for b in fact.blocks)) or size <= _SHORT or _is_plain(statement)


def is_idle(statement: Expr) -> bool:
    """Does it compare a term with itself, or only say that a term has a value?"""
    if statement.op in ("and", "forall", "implies", "near"):
        return all(map(is_idle, statement.args)) if statement.op == "and" else is_idle(statement.children[-1])
    if statement.op in ("eq", "le", "iff") and statement.args[0] is statement.args[1]:
        return True
    if symmetric_in(statement) is not None:  # a declaration says so, or `psd` needs it to have a value
        return True
    if statement.op == "exists":
        return statement.children[-1] is TRUE and statement.args[0].op != "within"
    if statement.op == "not":  # that a point is a limit point
        return statement.args[0].op == "near" and statement.args[0].children[-1] is FALSE
    if statement.op == "or" and any(truth(part) for part in statement.args):
        return True
    if statement.op in ("lt", "le") and statement.args[1] is LIFETIME:  # that a solution has a value then
        return True
    if statement.op == "ne":
        return statement.args[1] is ZERO
    if statement.op == "eq" and statement.args[0].op == "at" and isinstance(free := statement.args[1], Var):
        return free.name.endswith(f"[{statement.args[0].args[1].rational}]")
    return statement.op in ("at", "finite", "is_integer") or bool(truth(statement)) or is_about_powers(statement)


def is_bound(statement: Expr) -> bool:
    """Is it what a declaration says: that a variable lies in a class, or beyond a simple end?"""
    if statement.op == "and":
        return all(map(is_bound, statement.args))
    is_range = statement.op in ("lt", "le") and any(isinstance(side, Var) for side in statement.args)
    return statement.op == "member" or (
        printed_size(statement) <= (_SHORT if is_range else 5) and statement.op in ("lt", "le")
    )


def _is_sign_of_letters(statement: Expr) -> bool:
    def is_monomial(term: Expr) -> bool:
        parts = term.args[:1] if term.op == "pow" else term.args
        return isinstance(term, Var | Num) or (term.op in ("mul", "div", "pow") and all(map(is_monomial, parts)))

    return statement.op in ("lt", "le") and statement.args[0] is ZERO and is_monomial(statement.args[1])


def _is_plain(statement: Expr) -> bool:
    if statement.op in ("and", "forall"):
        return all(map(_is_plain, statement.args)) if statement.op == "and" else _is_plain(statement.children[-1])
    is_sign = statement.op in ("lt", "le") and statement.args[0] is ZERO
    size = printed_size(statement)
    return size <= (_SHORT if statement.free else _CLOSED) or (is_sign and _looks_positive(statement.args[1]))


def _looks_positive(term: Expr, is_summand: bool = False) -> bool:
    """Is it made of squares and letters by sums and products? A factor of the whole may also be short, as 1 - x is."""
    if term.op in ("sqrt", "exp", "abs", "norm", "factorial") or printed_size(term) <= (2 if is_summand else 4):
        return (term.rational or 0) >= 0 and term.op != "neg"
    if term.op == "pow":
        return term.args[1].rational == 2 or _looks_positive(term.args[0])
    is_combined = term.op in ("add", "mul", "div") and term.size < 1000
    return is_combined and all(_looks_positive(arg, is_summand or term.op == "add") for arg in term.args)
