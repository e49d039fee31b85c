"""The links of a paper's proof, each as a proposition that is given the links of the displays before it.

An earlier link is given as it stands. Where the later one reads other indices or has a binder, it is also given for
all values of its generic variables: the counters and points on which no domain, run or other given depends.

Trusted: each such given holds throughout the domain if its link does. Changing generic variables within their domains,
and so that the assumptions which name them hold, leads from a point of the domain to a point of the domain.
"""

from collections.abc import Iterator
from dataclasses import replace

from symbolic.language.build import all_of, implies, is_total, surely
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.model import Given, Proposition
from verify.kernel.parts import showing


def link_name(position: int) -> str:
    """No claim has it as its id, which holds no space."""
    return f"link {position + 1}"


def link_propositions(proposition: Proposition) -> Iterator[Proposition]:
    generic = _generic_variables(proposition)
    everywhere = [_for_all(proposition, link, generic & link.free) for link in proposition.links]
    places = [_places(link, generic) for link in proposition.links]
    for position, (link, count) in enumerate(zip(proposition.links, proposition.earlier, strict=True)):
        givens = list(proposition.givens)
        has_binder = any(isinstance(term, Bind) and term.op != "run" for term in subterms(link))
        for j in range(min(count, position)):
            givens.append(Given(link_name(j), proposition.links[j], inherited=True))
            is_about_points = any(x.sort == VECTOR for x in generic & proposition.links[j].free)
            if everywhere[j] is not proposition.links[j] and (
                has_binder or is_about_points or places[position] - places[j]
            ):
                givens.append(Given(link_name(j), everywhere[j], inherited=True))
        yield replace(showing(proposition, link), givens=tuple(givens))


def _places(link: Expr, generic: frozenset[Var]) -> set[Expr]:
    """The indices that it reads; with none, the generic variables that it lacks stand for themselves."""
    indices = {term.args[1] for term in subterms(link) if term.op == "at"}
    return indices or {link, *generic - link.free}


def _generic_variables(proposition: Proposition) -> frozenset[Var]:
    statements = (*proposition.assumptions, *proposition.links)
    runs = (term for each in statements for term in subterms(each, under_binders=True) if term.op == "run")
    fixed = frozenset[Var]().union(
        *(each.domain.free for each in proposition.declarations),
        *(run.free for run in runs),
        *(given.statement.free for given in proposition.givens),
    )
    return frozenset(
        each.variable
        for each in proposition.declarations
        if each.variable.sort in (INT, VECTOR) and each.variable not in fixed and is_total(each.domain)
        if each.domain.ops.isdisjoint(("minimisers", "argmins")) and not each.variable.name.endswith("]")
    )


def _for_all(proposition: Proposition, link: Expr, variables: frozenset[Var]) -> Expr:
    statement = implies(all_of(*(surely(each) for each in proposition.assumptions if each.free & variables)), link)
    for each in reversed(proposition.declarations):
        if each.variable in variables:
            statement = Bind("forall", (each.variable,), (each.domain,), statement)
    return statement if variables else link
