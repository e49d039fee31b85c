"""Why a point lies in a convex set or in a function's domain, and why a function has a property of a wider class.

A point is there by a known fact; or as a convex combination of points that are; or as a term of a run whose lines
keep their terms there, by induction.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

from symbolic.language.build import OO, all_of, call, forall, interval, le, total
from symbolic.language.runs import at as term_at
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import ONE, App, Bind, Expr, Var
from verify.kernel.rules import logic, oracles
from verify.kernel.rules.oracles import inside
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.facts import Fact
from verify.search.estimation.terms import parts_of
from verify.search.terms.rational import tidy

if TYPE_CHECKING:
    from verify.search.estimation.collect import Known

JUSTIFIED = ("contains", "in_domain", "member", "single_valued", "nonempty")
_TRAITS: dict[str, oracles.Trait] = {"differentiable": "single", "convex": "convex", "monotone": "convex"}
_ANY_STEP = Var("#k", INT)


def justify(known: Known, statement: Expr) -> Fact | None:
    if fact := known.lookup(statement):
        return fact
    subject = statement.args[0]
    if statement.op == "nonempty":  # mostly an assumption of the run
        return (
            subject.op == "subdiff" and _by_trait(known, statement, subject.args[0], subject.args[1], "subgradient")
        ) or Fact(statement)
    if statement.op in ("member", "single_valued"):
        trait = _TRAITS.get(statement.args[1].op) if statement.op == "member" else "single"
        found = trait and _by_trait(known, statement, subject, call("origin"), trait)
        return found or (None if subject.op == "variable" else Fact(statement))
    point = statement.args[1]
    if subject.sort == FUNCTION and (fact := _by_trait(known, statement, subject, point, "finite")):
        return fact
    if (key := known.terms.key(statement)) in known.outside:
        return None
    known.outside.add(key)
    known.visit()
    fact = known.lookup(statement) or _by_convexity(known, subject, point) or _by_invariance(known, subject, point)
    if fact:
        known.found[key] = fact
    return fact


def _by_trait(known: Known, statement: Expr, f: Expr, point: Expr, trait: oracles.Trait) -> Fact | None:
    for member, _ in known.samples.rows(f):
        for fact in known.derive(oracles.class_trait, member, trait, point):
            return _as(known, statement, fact)
    return None


def _as(known: Known, statement: Expr, fact: Fact) -> Fact | None:
    known.found.setdefault(known.terms.key(fact.statement), fact)
    return known.lookup(statement)


def _by_convexity(known: Known, subject: Expr, point: Expr) -> Fact | None:
    if (member := known.samples.convex(subject)) is None:
        return None
    if mean := mean_of(known, point):
        found = known.derive(oracles.jensen, member, *mean)
        return _as(known, inside(subject, point), found[0]) if found else None
    statements = (fact.statement for fact in known.found.values())
    others = [s.args[1] for s in statements if s.op in ("contains", "in_domain") and s.args[0] is subject]
    for weights, points in combinations_of(known, point, others):
        found = known.derive(oracles.convexity, member, weights, points)
        if found and all(doubt.op == "le" for doubt in found[0].doubts):
            return _as(known, inside(subject, point), found[0])
    return None


def combinations_of(
    known: Known, point: Expr, others: Sequence[Expr]
) -> Iterator[tuple[tuple[Expr, ...], tuple[Expr, ...]]]:
    """Weights that add up to 1, with points: the point's own atoms, or two of the others."""
    terms = known.terms
    own = terms.coordinates(point)
    if len(own) > 1 and terms.key(total(own.values())) == 1:
        yield tuple(tidy(terms.plain(c)) for c in own.values()), tuple(own)
    for u, v in combinations(others, 2) if own else ():
        if (t := terms.ratio(point - v, u - v)) and t.rational not in (0, 1):
            yield (t, tidy(1 - t)), (u, v)


def mean_of(known: Known, point: Expr) -> tuple[Expr, Bind, Expr, Expr] | None:
    """For c·Σ wᵢxᵢ: c, the sum, wᵢ and xᵢ."""
    match list(known.terms.coordinates(point).items()):
        case [(Bind("sum") as points, scale)]:
            match points.body:
                case App("mul", (a, b)):
                    return (scale, points, a, b) if b.sort == VECTOR else (scale, points, b, a)
                case App("div", (a, b)):
                    return scale, points, 1 / b, a
            return scale, points, ONE, points.body
    return None


def _by_invariance(known: Known, subject: Expr, point: Expr) -> Fact | None:
    match list(known.terms.coordinates(point)):
        case [App("at", (App("component") as x, index)) as term] if index.sort == INT and index.free:
            kept: dict[Expr, None] = {}
            if not _keeps(known, subject, term, kept):
                return None
        case _:
            return None
    sequences = [y for y in kept if y is x or recurrence_of(y).offset > 0]
    for first in (n for n in range(3) if known.follows(le(n, index))):
        starts = [term_at(y, first) for y in sequences]
        if all(_starts_inside(known, subject, start) for start in starts):
            j = fresh("j", subject.free.union(x.free), INT)
            invariant = forall(j, interval(first, OO), all_of(*(inside(subject, term_at(y, j)) for y in sequences)))
            lemma = known.lemma(invariant, partial(_by_induction, type(known), index.free - x.free - subject.free))
            for fact in known.derive(logic.instantiate, invariant, (index,), parent=lemma):
                known.found.setdefault(known.terms.key(fact.statement), fact)
            return known.lookup(inside(subject, point))
    return None


def _starts_inside(known: Known, subject: Expr, start: Expr) -> bool:
    atoms = known.terms.coordinates(start)
    return bool(known.support(inside(subject, start))) or all(
        _lands_in(subject, atom) or known.support(inside(subject, atom)) for atom in atoms or [start]
    )


def _keeps(known: Known, subject: Expr, atom: Expr, kept: dict[Expr, None]) -> bool:
    """Does the atom seem to lie inside if earlier terms do? The sequences that this rests on are added to `kept`."""
    if atom.op != "at" or atom.args[0].op != "component":
        return _lands_in(subject, atom) or (_ANY_STEP not in atom.free and bool(known.support(inside(subject, atom))))
    if (x := atom.args[0]) in kept:
        return True
    kept[x], step = None, recurrence_of(x).step
    line = known.terms.coordinates(body_at(step, _ANY_STEP)) if step else {}
    return known.terms.key(total(line.values())) == 1 and all(_keeps(known, subject, part, kept) for part in line)


def _lands_in(subject: Expr, atom: Expr) -> bool:
    if atom.op == "pick":
        members = atom.args[0]
        return members is subject or (members.op == "argmins" and subject in parts_of(members.args[0]))
    return atom.op in ("proj", "prox") and subject in parts_of(atom.args[0])


def _by_induction(collection: type[Known], counters: frozenset[Var], at: Attempt) -> None:
    def prove(lemma: Attempt) -> None:
        for case in lemma.apply(logic.induct, lemma.fresh("j", INT)):
            for part in case.apply(logic.split) if case.goal.conclusion.op == "and" else [case]:
                close_by_reason(collection(part), without_induction=True)

    if not at.tries(lambda goal: goal.keep(lambda h: counters.isdisjoint(h.free)).remembering(prove), 0.7):
        prove(at)


def close_by_reason(known: Known, *, without_induction: bool = False) -> None:
    """Close the goal, whose conclusion is one of the `JUSTIFIED` statements."""
    at = known.at
    fact = Fact(at.goal.conclusion) if at.goal.evident(at.goal.conclusion) else justify(known, at.goal.conclusion)
    if fact is None or not (fact.rule or at.goal.evident(fact.statement)) or (without_induction and _inducts(fact)):
        raise Stuck(at.goal)
    known.establish(at, fact).apply(logic.assumption)


def _inducts(fact: Fact) -> bool:
    return (fact.rule == "have" and fact.statement.op == "forall") or any(map(_inducts, fact.parents))
