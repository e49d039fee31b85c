"""A claim about abstract vectors, for one dimension and an explicit member for each function, operator, set and map.

Each point of the instance's domain is a point of the claim's, and the statement has the same value at both, unless it
has none in the instance. So a statement that is false of the instance is false of the claim.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from symbolic.language.build import LINE, TRUE, WHOLE, all_of, membership
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import EXPLICIT_FUNCTIONS, belongs, dimension_of, is_abstract, is_object
from symbolic.language.signatures import integer_value
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Rejected, require
from verify.kernel.members.conditions import interpolates
from verify.kernel.members.coordinates import Members
from verify.kernel.members.objects import Samples
from verify.kernel.members.regions import Region, is_region
from verify.kernel.outcomes import is_random, on_a_finite_space
from verify.kernel.sizes import fix_sizes, size_variables
from verify.kernel.starts import bounds_in, from_starts, names_starts

DIMENSION = "dim"
"""A witness gives the dimension under this name, where none of its other values shows it."""
MOST_DIMENSIONS = 1024


def has_vectors(proposition: Proposition) -> bool:
    """Does the claim range over functions, operators, sets or maps, or speak of vectors of every dimension?"""
    declared = any(is_abstract(d.variable) or is_object(d.variable) for d in proposition.declarations)
    statements = (proposition.statement, *proposition.assumptions, *(d.domain for d in proposition.declarations))
    return declared or any(
        is_abstract(node)
        for s in statements
        if "whole" in s.ops or "dim" in s.ops
        for node in subterms(s, under_binders=True)
    )


def instance(proposition: Proposition, dimension: int, members: Mapping[Var, Expr]) -> Proposition:
    return in_coordinates(proposition, coordinates(proposition, dimension, members))


def in_coordinates(proposition: Proposition, concrete: Members) -> Proposition:
    """That each member lies in its class, and each vector in its domain, become the first assumptions."""
    declarations, conditions = [], []
    for declaration in proposition.declarations:
        x, domain = declaration.variable, declaration.domain
        if is_object(x):
            conditions.append(_is_member(concrete, x, domain))
        elif is_abstract(x) or not domain.ops.isdisjoint(("within", "such_that")):
            y = concrete.variable(x)
            declarations.append(Declaration(y, LINE if y.sort.is_real else WHOLE))
            inside = all_of(concrete.has_value(domain), concrete(membership(x, domain)))
            conditions += [inside] if inside is not TRUE else []
        else:
            declarations.append(Declaration(concrete.variable(x), concrete(domain)))
    return replace(
        proposition,
        declarations=tuple(declarations),
        assumptions=(*conditions, *map(concrete, proposition.assumptions)),
        statement=concrete(proposition.statement),
    )


def coordinates(proposition: Proposition, dimension: int, members: Mapping[Var, Expr]) -> Members:
    classes = {d.variable: list(classes_in(d.domain)) for d in proposition.declarations if is_object(d.variable)}
    return Members(dimension, members, classes)


def classes_in(domain: Expr) -> Iterator[Expr]:
    """The classes to which each member of the domain belongs, or each of its terms."""
    if domain.op in CLASSES:
        yield domain
    elif domain.op in ("meet", "sequences", "family"):
        yield from (each for part in domain.args if part.sort.kind == "domain" for each in classes_in(part))


def _is_member(concrete: Members, x: Var, domain: Expr) -> Expr:
    written = concrete.functions[x]
    if written.op in EXPLICIT_FUNCTIONS and domain.op in CLASSES and CLASSES[domain.op].attained:
        return belongs(written, domain.op, *map(concrete, domain.args))
    conditions = [concrete.has_value(domain), concrete(membership(x, domain))]
    for each in () if x.sort.kind == "map" else dict.fromkeys(written.args[::2] if x.sort.sequence else [written]):
        member = concrete.member(x, each)
        if isinstance(member, Region | Samples):
            conditions.append(is_region(member) if isinstance(member, Region) else interpolates(member))
    return all_of(*conditions)


def _at_its_sizes(proposition: Proposition, witness: Mapping[str, Expr]) -> Proposition:
    """A map is written out for one size of its arguments."""
    sizes = {x: integer_value(witness.get(x.name, x)) for x in size_variables(proposition)}
    return fix_sizes(proposition, {x: n for x, n in sizes.items() if n is not None}) if sizes else proposition


def members_of(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[int, dict[Var, Expr]] | None:
    """The dimension and the members that a witness names; None if it needs neither."""
    variables = [d.variable for d in proposition.declarations]
    abstract = [x for x in variables if is_abstract(x) or is_object(x)]
    stated = witness.get(DIMENSION) if all(x.name != DIMENSION for x in variables) else None
    if not abstract and not stated:
        return None
    require(all(x.name in witness for x in abstract), "the witness does not give exactly the claim's variables")
    shown = max((dimension_of(witness[x.name]) for x in abstract if x.sort.kind != "map"), default=1)
    dimension = integer_value(stated) if stated else shown
    if dimension is None or not 1 <= dimension <= MOST_DIMENSIONS:
        raise Rejected("the dimension is not a small positive integer")
    return dimension, {x: witness[x.name] for x in abstract if is_object(x)}


def instance_at(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Proposition, dict[str, Expr]]:
    """The instance that a witness names, and the rest of the witness. Other claims are their own instance."""
    if is_random(proposition):
        proposition, witness = on_a_finite_space(proposition, witness)
    if names_starts(proposition, witness):
        proposition = from_starts(proposition)
    if (named := members_of(proposition, witness)) is None:
        return proposition, dict(witness)
    proposition = _at_its_sizes(proposition, witness)
    named = members_of(proposition, witness) or named
    used = {x.name for x in named[1]} | ({DIMENSION} - {d.variable.name for d in proposition.declarations})
    return instance(proposition, *named), {name: value for name, value in witness.items() if name not in used}


def loses_values(proposition: Proposition, witness: Mapping[str, Expr]) -> bool:
    """May the statement lack a value in the witness's instance, and yet have one in the claim?"""
    if is_random(proposition):
        return True
    if names_starts(proposition, witness):
        return bool(bounds_in(proposition)) or loses_values(from_starts(proposition), witness)
    if (named := members_of(proposition, witness)) is None:
        return False
    return Members(*named, {}).is_partial(instance_at(proposition, witness)[0].statement)
