"""What a statement says to a reader, without the conditions under which its terms have values."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

from symbolic.language.build import TRUE, all_of, any_of, conjuncts, negate, normal
from symbolic.language.traversal import rebuild
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.goal import Rejected
from verify.kernel.meaning import defined
from verify.kernel.numerals import truth

_OF_THE_KERNEL = ("finite", "near", "is_integer", "rises", "falls")
"""No claim holds these, so `defined` does not know them."""


@lru_cache(maxsize=1 << 12)
def conditions(statement: Expr) -> frozenset[Expr]:
    """Those under which the statement has a value."""
    if statement.op in ("and", "or", "implies"):
        return frozenset[Expr]().union(*map(conditions, statement.args))
    with suppress(Rejected):
        if statement.ops.isdisjoint(_OF_THE_KERNEL):
            return frozenset(conjuncts(normal(defined(statement))))
    return frozenset()


def is_about_powers(statement: Expr) -> bool:
    """Does it say that a power has a value: its exponent is whole or not negative, or its base is not zero?"""
    while statement.op == "forall":
        statement = statement.children[-1]
    if statement.op == "and":
        return all(map(is_about_powers, statement.args))
    kinds = [part.op for part in statement.args]
    return statement.op == "or" and (
        "is_integer" in statement.ops or (kinds == ["le", "ne"] and ZERO in statement.args[0].args)
    )


def _says_defined(statement: Expr) -> bool:
    """That a term of a run has a value."""
    return statement.op == "at" and statement.args[0].op == "component"


def essential(statements: Iterable[Expr]) -> list[Expr]:
    """Without those that only say that the others have values, those that are plain, and `a <= b` beside `a < b`."""
    given = list(dict.fromkeys(statements))
    implied = frozenset().union(*map(conditions, given))
    implied |= {
        each
        for each in given
        if each.op == "finite" and any(each.args[0] in other.args for other in given if other is not each)
    }
    implied |= {each for each in given if each.op in ("le", "eq") and each.args[0] is each.args[1]}
    strict = {each.args for each in given if each.op == "lt"}
    return [
        each
        for each in given
        if each not in implied and truth(each) is not True and not (each.op == "le" and each.args in strict)
    ]


@lru_cache(maxsize=1 << 12)
def essence(statement: Expr) -> Expr:
    if statement.op == "and":
        kept = all_of(*(essence(part) for part in essential(statement.args) if not _says_defined(part)))
        return statement if kept is TRUE else kept
    if statement.op == "or" and len(statement.args) == 2:  # a bound that an infinite `sup` meets too
        bounded, endless = statement.args
        if endless.op == "not" and endless.args[0].op == "finite" and endless.args[0] in conjuncts(bounded):
            return essence(bounded)
    if statement.op == "or":  # an assumed implication, with an alternative for each condition on its premise
        known = conditions(statement)
        parts = [part for part in statement.args if negate(part) not in known and not _says_defined(negate(part))]
        return any_of(*map(essence, parts)) if parts else statement
    if isinstance(statement, Bind) and statement.op in ("forall", "exists", "near"):
        return rebuild(statement, (*statement.args, essence(statement.body)))
    if statement.op in ("implies", "iff"):
        return rebuild(statement, tuple(map(essence, statement.args)))
    return statement
