"""Putting a family's free values where the assumptions want them, so that no sample is spent outside the domain.

A vector that must lie in a set is the point of that set nearest to a free one. A term of a sequence that an assumption
bounds by earlier terms lies at that bound, less a free slack: recursions are at their worst where they are tight.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from symbolic.language.build import WHOLE, all_of, call, conjuncts, membership, normal
from symbolic.language.classes import CLASSES
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import INT, REAL, VECTOR, SortError
from symbolic.language.traversal import substitute, subterms, transform
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel import meaning
from verify.kernel.expansion import written_out
from verify.kernel.goal import Rejected
from verify.kernel.instance import classes_in
from verify.kernel.members.coordinates import Members
from verify.kernel.members.terms import greatest_of, if_positive
from verify.search.refute.members.shapes import NOT_NEGATIVE, Maker


def aim_vectors(proposition: Proposition, concrete: Members, points: dict[Var, Expr], is_centred: bool) -> None:
    """Move each vector into the first set that it must lie in, if that set does not depend on it."""
    z, moved = Var("#z", VECTOR), set[Var]()
    stated = [membership(d.variable, d.domain) for d in proposition.declarations if d.variable.sort == VECTOR]
    for part in conjuncts(
        all_of(*stated, *(meaning.value(each) for each in proposition.assumptions if "contains" in each.ops))
    ):
        if part.op == "eq" and part in stated:
            (f, v) = part.args[0].args
            part = call("contains", Bind("argmins", (z,), (WHOLE,), call("value", f, z)), v)
        if part.op != "contains":
            continue
        where, v = part.args
        while line := written_out(v):
            v = line
        with suppress(SortError, Rejected):
            if isinstance(v, Var) and v not in where.free and (x := concrete.variable(v)) not in moved:
                inside = meaning.plain(concrete.region(where).pick(points[x]))
                if is_centred and isinstance(where, Bind) and where.body.op == "value" and not _is_convex(proposition):
                    inside = concrete.origin
                points[x] = substitute(inside, {y: value for y, value in points.items() if value is not y})
                moved |= {x, *inside.free}


def _is_convex(proposition: Proposition) -> bool:
    return any(CLASSES[each.op].convex for d in proposition.declarations for each in classes_in(d.domain))


@dataclass(frozen=True, slots=True)
class _Recursion:
    """x[k + shift] lies on this `side` of the bound, or at it for 0, for k from `first` on."""

    x: Var
    k: Var
    first: int
    shift: int
    side: int
    bound: Expr


def aim_terms(
    proposition: Proposition, makers: Mapping[Var, Maker], points: dict[Var, Expr], length: int
) -> list[Expr]:
    """The tables get at least this length. The result says that their new terms lie in their domains."""
    tables = {x: points[x].args for x in makers if x.sort == REAL.sequences and points[x].op == "table"}
    aims = {each.x: each for each in list(_recursions(proposition))[::-1] if each.x in tables}
    terms = {x: dict(zip(tables[x][1::2], tables[x][2::2], strict=True)) for x in aims}
    domains, conditions = {d.variable: d.domain for d in proposition.declarations}, []
    counters = [x for x in domains if x.sort == INT]
    reach = greatest_of(points[x] for x in counters)  # later terms are left out, so that a table is short

    def read(node: Expr) -> Expr:
        if node.op == "at" and isinstance(x := node.args[0], Var) and x in terms:
            index = integer_value(node.args[1])
            return call("at", points[x], node.args[1]) if index is None else terms[x].get(Num(index), tables[x][0])
        return node

    for j in range(max([length, *map(len, terms.values())]) if aims else 0):
        for x, aim in aims.items():
            if j - aim.shift >= aim.first:
                bound = transform(substitute(aim.bound, {aim.k: Num(j - aim.shift)}), read)
                bound = substitute(bound, {y: value for y, value in points.items() if value is not y})
                makers[x].declarations[:] = [
                    d for d in makers[x].declarations if d.variable is not terms[x].get(Num(j))
                ]
                term = bound + aim.side * makers[x].number("p", NOT_NEGATIVE) if aim.side else bound
                is_read = if_positive(reach + 2 - j) if counters else ONE
                terms[x][Num(j)] = is_read * term + (1 - is_read) * tables[x][0]
                points[x] = call("table", tables[x][0], *(part for pair in terms[x].items() for part in pair))
                conditions += [
                    membership(terms[x][Num(j)], each) for each in domains[x].args[-1:] if each.op in INTERVALS
                ]
    return conditions


def _recursions(proposition: Proposition) -> Iterator[_Recursion]:
    """Those in which one side is the latest term that they name of its sequence."""
    for binder in conjuncts(all_of(*map(meaning.plain, proposition.assumptions))):
        if not isinstance(binder, Bind) or binder.op != "forall" or binder.variables[0].sort != INT:
            continue
        (k,), (domain,) = binder.variables, binder.args
        first = integer_value(domain.args[0]) if domain.op in ("[]", "[)") else None
        for part in conjuncts(normal(binder.body)) if first is not None else ():
            for side in (-1, 1) if part.op in ("le", "eq") else ():
                own, bound = part.args[::-side]
                if own.op == "at" and isinstance(x := own.args[0], Var) and (shift := _shift(own, k)) is not None:
                    others = [_shift(t, k) for t in subterms(bound) if t.op == "at" and t.args[0] is x]
                    if others and all(other is not None and other < shift for other in others):
                        yield _Recursion(x, k, first or 0, shift, side * (part.op == "le"), bound)


def _shift(term: Expr, k: Var) -> int | None:
    at_0, at_1 = (integer_value(substitute(term.args[1], {k: value})) for value in (ZERO, Num(1)))
    return at_0 if at_0 is not None and at_1 == at_0 + 1 else None
