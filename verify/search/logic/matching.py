"""Values for the variables of a quantified statement, from the terms of a goal that its own terms match."""

from collections.abc import Iterator

from symbolic.language.build import membership, normal
from symbolic.language.traversal import body_at, canonical, fresh, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.polynomials import operands
from verify.search.terms.rational import tidy

Binding = dict[Var, Expr]


def opened(
    statement: Expr, values: tuple[Expr, ...] | None = None, avoid: frozenset[Var] = frozenset()
) -> tuple[list[Expr], list[Expr], Expr]:
    """The values (new variables, if none are given), the premises and the conclusion of a chain of quantifiers."""
    taken: list[Expr] = []
    premises: list[Expr] = []
    while statement.op == "implies" or (statement.op == "forall" and (values is None or len(taken) < len(values))):
        if isinstance(statement, Bind):
            (x,) = statement.variables
            value = (
                fresh(x.name, avoid.union(*(t.free for t in taken)), x.sort) if values is None else values[len(taken)]
            )
            taken.append(value)
            premises.append(membership(value, statement.args[0]))
            statement = body_at(statement, value)
        else:
            premises.append(statement.args[0])
            statement = statement.args[1]
    return taken, premises, normal(statement)


def match(pattern: Expr, term: Expr, holes: frozenset[Var], binding: Binding) -> Binding | None:
    """Extend the binding so that the pattern becomes the term. A hole plus a constant matches any number."""
    if pattern.free.isdisjoint(holes):
        return binding if canonical(pattern) is canonical(term) else None
    if pattern.op == "sized" and pattern.args[0] in holes:
        return match(pattern.args[0], term, holes, binding)
    if isinstance(pattern, Var):
        fits = term.sort.within(pattern.sort) and binding.get(pattern, term) is term
        return {**binding, pattern: term} if fits else None
    if pattern.op == term.op and len(pattern.args) == len(term.args):
        pairs = list(zip(pattern.args, term.args, strict=True))
        if isinstance(pattern, Bind) and isinstance(term, Bind):
            if [x.sort for x in pattern.variables] != [x.sort for x in term.variables]:
                return None
            pairs.append((body_at(pattern, *term.variables), term.body))
        found: Binding | None = binding
        for a, b in pairs:
            found = None if found is None else match(a, b, holes, found)
        if found is not None:
            return found
    if pattern.op in ("add", "sub") and pattern.args[1].rational is not None and term.sort.is_number:
        return match(pattern.args[0], tidy(term - (pattern - pattern.args[0])), holes, binding)
    return None


def instances(hypothesis: Expr, goal: Goal) -> Iterator[tuple[tuple[Expr, ...], list[Expr], Expr]]:
    """Values, with the premises and the conclusion at them. A variable that no match fixes takes its namesake."""
    taken, _, conclusion = opened(hypothesis, avoid=goal.free)
    variables = [x for x in taken if isinstance(x, Var)]
    holes = frozenset(variables)
    named = {x.name: x for x in goal.free}
    originals = [x.name for x in opened(hypothesis, avoid=hypothesis.free)[0] if isinstance(x, Var)]
    ground = [t for t in subterms(goal.conclusion, *(h for h in goal.hypotheses if h.op != "forall")) if t.args]
    patterns = [
        t for t in subterms(conclusion) if t.args and t.free & holes and (not t.sort.is_number or operands(t) is None)
    ]
    bindings = [
        binding
        for pattern in sorted(patterns, key=lambda t: -t.size)[:12]
        for term in ground
        if pattern.op == term.op and (binding := match(pattern, term, holes, {}))
    ]
    seen = set()
    for binding in (*bindings, {}):
        values = tuple(binding.get(x) or named.get(name, x) for x, name in zip(variables, originals, strict=True))
        fits = all(v.free <= goal.free and v.sort.within(x.sort) for v, x in zip(values, variables, strict=True))
        if fits and values not in seen:
            seen.add(values)
            yield values, *opened(hypothesis, values)[1:]
