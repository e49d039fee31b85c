"""The plainer propositions that a claim's links, givens and constants stand for.

Trusted: a certificate for one of these says something of the claim itself, and each docstring says what.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

from symbolic.language.build import FALSE, all_of, any_of, call, eq, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Declaration, Proposition

BEST_WITHIN = Num(1) / 10**6


def showing(proposition: Proposition, statement: Expr) -> Proposition:
    """Another statement on the same domain, such as one link."""
    return replace(proposition, statement=statement, links=(), earlier=())


def merged(proposition: Proposition, without: Collection[str] = ()) -> Proposition:
    """With its givens as assumptions, but for those named. The domain can only grow by leaving one out."""
    kept = (given.statement for given in proposition.givens if given.name not in without)
    return replace(proposition, assumptions=(*proposition.assumptions, *kept), givens=(), links=(), earlier=())


def presuming(proposition: Proposition) -> Proposition:
    """With all that a counterexample has to satisfy among its assumptions."""
    plain, presumed = merged(proposition), (statement for statement, _ in proposition.presumed)
    return replace(plain, assumptions=(*plain.assumptions, *presumed), presumed=())


def constants(proposition: Proposition) -> list[Declaration]:
    """The variables for which one value is enough: those of `exists`, `least` and `greatest`."""
    return [declaration for declaration in proposition.declarations if declaration.quantifier != "forall"]


def universal(proposition: Proposition, count: int | None = None) -> Proposition:
    """The claim for every value of its first `count` variables; with None, of all. Its domain has the same points."""
    opened = [replace(declaration, quantifier="forall") for declaration in proposition.declarations[:count]]
    return replace(proposition, declarations=(*opened, *proposition.declarations[len(opened) :]))


def fixed(proposition: Proposition, chosen: Mapping[str, Expr]) -> Proposition:
    """With these variables replaced by their values, each of which may hold the variables before it."""
    values: dict[Var, Expr] = {}
    declarations = []
    for declaration in proposition.declarations:
        if (x := declaration.variable).name in chosen:
            values[x] = substitute(chosen[x.name], values)
        else:
            declarations.append(replace(declaration, domain=substitute(declaration.domain, values)))
    return replace(
        proposition,
        declarations=tuple(declarations),
        assumptions=tuple(substitute(assumption, values) for assumption in proposition.assumptions),
        statement=substitute(proposition.statement, values),
        givens=tuple(replace(given, statement=substitute(given.statement, values)) for given in proposition.givens),
        links=tuple(substitute(link, values) for link in proposition.links),
        presumed=tuple((substitute(statement, values), line) for statement, line in proposition.presumed),
    )


def emptiness(proposition: Proposition, chosen: Mapping[str, Expr], threshold: Expr | None) -> Proposition:
    """That the domain which a proof covers has no point. A counterexample to this is such a point."""
    empty = replace(showing(universal(fixed(proposition, chosen)), FALSE), presumed=())
    if threshold is None or empty.eventually is None:
        return empty
    return replace(empty, assumptions=(le(threshold, empty.eventually), *empty.assumptions), eventually=None)


def are_adjacent(constant: Declaration, holds_at: Expr, fails_at: Expr) -> Expr:
    """That the second value is the better one, by a relative 10⁻⁶ at most: absolute at 0, and 1 among integers."""
    gap = holds_at - fails_at if constant.quantifier == "least" else fails_at - holds_at
    at_zero = all_of(any_of(eq(holds_at, 0), eq(fails_at, 0)), le(gap, BEST_WITHIN))
    is_close = any_of(le(gap, BEST_WITHIN * call("abs", holds_at)), at_zero)
    return all_of(lt(0, gap), le(gap, 1) if constant.variable.sort == INT else is_close)
