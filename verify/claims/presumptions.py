"""An assumption on `a[k]` holds at that k alone, but its author may have meant every index.

A proof under the first reading serves the second too. A counterexample does only if it meets the assumption at the
other indices that it reaches, so those instances are asked of every witness.
"""

from collections.abc import Iterator

from symbolic.language.build import call, forall, interval, is_total
from symbolic.language.runs import name_of
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.text import surface_text
from symbolic.language.traversal import fresh, substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.claims.model import Proposition
from verify.claims.reading import Reading
from verify.claims.recurrences import outside_runs


def presumed(reading: Reading, proposition: Proposition) -> tuple[tuple[Expr, str], ...]:
    """Each statement, with what it is, in words."""
    counters = [d for d in proposition.declarations if d.variable.sort == INT and d.domain.op in INTERVALS]
    solved = {line.name for line in reading.lines if line.variable and line.relation == "="}
    found = []
    for assumption, node in zip(reading.assumptions, reading.formulas.assumptions, strict=True):
        for k, domain in ((d.variable, d.domain) for d in counters):
            terms = [t for t in outside_runs(assumption) if t.op == "at" and k in t.args[1].free & _unbound(assumption)]
            if not terms or domain.args[0].sort != INT or any(k in t.args[0].free for t in terms):
                continue
            first, last = domain.args[0] + int(domain.op[0] == "("), _extreme("max", k)
            if any(name_of(t.args[0]) not in solved for t in terms):  # else it may be the hypothesis of an induction
                first, last = _extreme("min", first, ZERO), _extreme("max", k, *_reach(proposition))
            j = fresh("j", (*assumption.free, *last.free, *first.free), INT)
            instance = substitute(assumption, {k: j})
            lenient = instance if is_total(instance) else call("not", call("surely", call("not", instance)))
            line = f"forall({surface_text(node)}, {k.name} in integers[0, oo))"
            words = "an assumption at another index than the one that it is made at; if that is meant for every index"
            found.append((forall(j, interval(first, last), lenient), f"{words}, assume `{line}`"))
    return tuple(found)


def _unbound(statement: Expr) -> frozenset[Var]:
    inner = (x for node in outside_runs(statement) if isinstance(node, Bind) for x in node.variables)
    return statement.free.difference(inner)


def _reach(proposition: Proposition) -> Iterator[Expr]:
    """The indices in the statement, and the ends of its finite ranges."""
    known = _unbound(proposition.statement)
    for node in outside_runs(proposition.statement):
        end = node.args[-1] if node.op == "at" or node.op in INTERVALS else None
        if end and end.sort == INT and end.free <= known and "at" not in end.ops:
            yield end


def _extreme(op: str, *terms: Expr) -> Expr:
    distinct = list(dict.fromkeys(terms))
    if all(term.rational is not None for term in distinct):
        return (min if op == "min" else max)(distinct, key=lambda term: term.rational or 0)
    return call(op, *distinct) if len(distinct) > 1 else distinct[0]
