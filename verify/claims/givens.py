"""What a claim takes from another under `given`.

The variables and sequences of the contexts that both share are the same objects. For all values of the rest of its
variables, the given claim supplies that its assumptions imply its statement. A term carries its whole run, so the given
claim is read again with the taker's own sequences, whose variables are renamed meanwhile so that none is captured.
"""

from collections.abc import Collection, Mapping, Sequence

from symbolic.language.build import LINE, TRUE, all_of, implies, is_total, le, surely
from symbolic.language.expectations import at_each_step
from symbolic.language.runs import at
from symbolic.language.stages import OMEGA
from symbolic.language.syntax import LanguageError, Span
from symbolic.language.traversal import canonical, fresh, rebuild, substitute
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.flows import is_about_time, stem
from verify.claims.lines import Lines
from verify.claims.model import Declaration, Given, Proposition
from verify.claims.reading import XSTAR, Reading

_Recurrence = dict[int | None, Expr]
"""The lines of one sequence: each start by its index, and the general line, with its offset, under None."""


def given(name: str, giver: Reading, taker: Reading, contexts: Sequence[Lines], own: Proposition, span: Span) -> Given:
    """`contexts` are those that both share, and `own` is the taker without its givens."""
    names = {x for each in contexts for x in each.variables | (each.names & giver.sorts.keys())}
    shared = [x for x in {**giver.declared, **giver.sorts} if x in names and x in {**taker.declared, **taker.sorts}]
    theirs = {x: taker.sequence(x) for x in shared}
    common = {giver.declared[x].variable for x in shared if x not in giver.sorts}
    for x in shared:
        mine, sort = _lines(giver, x), giver.sequence(x).sort
        outside = {y.name for line in mine.values() for y in line.free} - {*shared, XSTAR.name, OMEGA.name}
        is_ours = all(y.endswith(("]", ")", "~")) for y in outside)  # the free terms, the choices and the draws
        if theirs[x].sort != sort or not mine.items() <= _lines(taker, x).items() or not is_ours:
            advice = f"declare `{x}` and all that its lines use in the context, and give all of those lines there"
            raise LanguageError(f"`{x}` is not the same in this claim and in `{name}`", span, advice)
    reached = frozenset().union(*(value.free for value in theirs.values()))
    aside = {y: Var(f"{y.name} of the taker", y.sort) for y in reached - common - {OMEGA}}
    borrowed = {x: substitute(theirs[x], aside) for x in shared if x in giver.sorts or x in taker.sorts}
    free_terms = [term for term in giver.choices.free_terms if term[0] not in borrowed]
    reading = giver.again(borrowed=borrowed, free_terms=free_terms) if borrowed else giver
    if reading.errors:
        raise LanguageError(f"`{name}` cannot be read with the sequences of this claim", span, str(reading.errors[0]))
    other, back = reading.proposition(), {new: old for old, new in aside.items()}
    declared = {*own.declarations, *taker.proposition(list(theirs.values())).declarations}
    is_implicit = [d for d in other.declarations if d.variable.name not in reading.declared and d in declared]
    common |= {d.variable for d in is_implicit if _is_common(d, own, reached, common)}
    solved = {stem(line.children[0].head) for each in contexts for line in each.run if is_about_time(line)}
    common |= {d.variable for d in is_implicit if stem(d.variable.name) in solved}
    if other.eventually in common:
        message = (
            f"`{name}` holds only for large `{other.eventually!r}`, so it says nothing of one that both claims share"
        )
        raise LanguageError(message, span, "declare that variable in each claim, and not in the context")
    bound = [d for d in other.declarations if d.variable not in common]
    assumed, inner = set(map(canonical, own.assumptions)), {d.variable for d in bound}
    open_ = [s for s in other.assumptions if s.free & inner or canonical(substitute(s, back)) not in assumed]
    alike = all(
        _lines(taker, x) == _lines(giver, x)
        and giver.declared.get(x) == taker.declared.get(x)
        and (x not in giver.declared or giver.declared[x].quantifier == "forall")
        for x in shared
    )
    return Given(name, substitute(_closed(other, bound, open_), back), alike)


def _is_common(declaration: Declaration, own: Proposition, reached: frozenset[Var], shared: Collection[Var]) -> bool:
    """`xstar` of a shared function, and the maps that make choices, are shared once the taker names them."""
    x = declaration.variable
    is_named = x in reached or declaration in own.declarations
    return is_named and (x.name.endswith("()") or (x is XSTAR and declaration.domain.free <= set(shared)))


def _lines(reading: Reading, name: str) -> _Recurrence:
    if name in reading.laws:
        bound = {reading.sequence(r.x.name): r.x for r in reading.system}
        return {None: canonical(_renamed(at_each_step(reading.laws[name]), bound))}
    lines: _Recurrence = {}
    for r in reading.system:
        for line in reading.lines:
            if r.x.name == line.name == name:
                value = r.step if line.variable and r.step else r.starts[line.offset]
                lines[None if line.variable else line.offset] = canonical(
                    at(value, line.offset) if line.variable else value
                )
    return lines


def _renamed(expr: Expr, sequences: Mapping[Expr, Var]) -> Expr:
    """With its name for each sequence of the run, which lists other free terms in each claim."""
    if expr in sequences or "component" not in expr.ops:
        return sequences.get(expr, expr)
    return rebuild(expr, [_renamed(child, sequences) for child in expr.children])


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
