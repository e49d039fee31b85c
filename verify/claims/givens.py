"""What a claim takes from another under `given`.

The variables and sequences of the contexts that both share are the same objects. For all values of the rest of its
variables, the given claim supplies that its assumptions imply its statement. A term carries its whole run, so the given
claim is read again with a variable for each shared sequence, and the taker's sequences are then put in for those.
"""

from collections.abc import Collection, Sequence

from symbolic.language.build import LINE, TRUE, all_of, implies, is_total, le, surely
from symbolic.language.runs import at
from symbolic.language.syntax import LanguageError, Span
from symbolic.language.traversal import canonical, fresh, substitute
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.model import Declaration, Given, Proposition
from verify.claims.papers import Lines
from verify.claims.reading import XSTAR, Reading

_Recurrence = dict[int | None, Expr]
"""The lines of one sequence: each start by its index, and the general line, with its offset, under None."""


def given(name: str, giver: Reading, taker: Reading, contexts: Sequence[Lines], own: Proposition, span: Span) -> Given:
    """`contexts` are those that both share, and `own` is the taker without its givens."""
    names = {x for each in contexts for x in each.variables | (each.names & giver.sorts.keys())}
    shared = [x for x in {**giver.declared, **giver.sorts} if x in names and x in {**taker.declared, **taker.sorts}]
    borrowed = {x: Var(f"{x} shared", giver.sorts[x].sequences) for x in shared if x in giver.sorts}
    ours = {x: borrowed.get(x) or giver.declared[x].variable for x in shared}
    values = {ours[x]: taker.sequence(x) for x in shared}
    for x, variable in ours.items():
        theirs, mine = _lines(taker, x), _lines(giver, x)
        outside = {y.name for line in mine.values() for y in line.free} - {*shared, XSTAR.name}
        is_ours = all(y.endswith(("]", ")")) for y in outside)  # the free terms and the choices
        if values[variable].sort != variable.sort or not mine.items() <= theirs.items() or not is_ours:
            advice = f"declare `{x}` and all that its lines use in the context, and give all of those lines there"
            raise LanguageError(f"`{x}` is not the same in this claim and in `{name}`", span, advice)
    free_terms = [term for term in giver.choices.free_terms if term[0] not in borrowed]
    reading = giver.again(borrowed=borrowed, free_terms=free_terms) if borrowed else giver
    if reading.errors:
        raise LanguageError(f"`{name}` cannot be read with the sequences of this claim", span, str(reading.errors[0]))
    other = reading.proposition()
    reached = frozenset().union(*(value.free for value in values.values()))
    declared = {*own.declarations, *taker.proposition(list(values.values())).declarations}
    is_implicit = [d for d in other.declarations if d.variable.name not in reading.declared and d in declared]
    same = {d.variable for d in is_implicit if _is_common(d, own, reached, values)}
    bound = [d for d in other.declarations if d.variable not in values and d.variable not in same]
    assumed, inner = set(map(canonical, own.assumptions)), {d.variable for d in bound}
    open_ = [s for s in other.assumptions if s.free & inner or canonical(substitute(s, values)) not in assumed]
    alike = all(
        _lines(taker, x) == _lines(giver, x)
        and giver.declared.get(x) == taker.declared.get(x)
        and (x not in giver.declared or giver.declared[x].quantifier == "forall")
        for x in shared
    )
    return Given(name, substitute(_closed(other, bound, open_), values), alike)


def _is_common(declaration: Declaration, own: Proposition, reached: frozenset[Var], shared: Collection[Var]) -> bool:
    """`xstar` of a shared function, and the maps that make choices, are shared once the taker names them."""
    x = declaration.variable
    is_named = x in reached or declaration in own.declarations
    return is_named and (x.sort.kind == "map" or (x is XSTAR and declaration.domain.free <= set(shared)))


def _lines(reading: Reading, name: str) -> _Recurrence:
    lines: _Recurrence = {}
    for r in reading.system:
        for line in reading.lines:
            if r.x.name == line.name == name:
                value = r.step if line.variable and r.step else r.starts[line.offset]
                lines[None if line.variable else line.offset] = canonical(
                    at(value, line.offset) if line.variable else value
                )
    return lines


def _closed(proposition: Proposition, bound: Sequence[Declaration], assumptions: Sequence[Expr]) -> Expr:
    """A threshold or a constant becomes an `exists` that may depend on what is shared, which only says less."""
    conditions = list(map(surely, assumptions))
    if large := proposition.eventually:
        start = fresh("start", {large, *(d.variable for d in proposition.declarations), *proposition.statement.free})
        bound, conditions = [Declaration(start, LINE, "exists"), *bound], [le(start, large), *conditions]
    statement = implies(all_of(*conditions), proposition.statement)
    for each in reversed(bound):
        x, domain = (each.variable,), (each.domain,)
        statement = Bind("forall" if each.quantifier == "forall" else "exists", x, domain, statement)
        if not is_total(each.domain):
            statement = implies(surely(Bind("forall", x, domain, TRUE)), statement)
    return statement
