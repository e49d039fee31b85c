"""Values for the variables of a quantified statement, from the terms that a goal holds.

A variable's candidates are the values that make one of the statement's calls a call of the goal, up to a shift of an
index and to vector arithmetic; its namesake; the members of a short range; and, where no call mentions it, the goal's
points. An instance is worth as much as it brings few calls that are new.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product

from symbolic.language.build import ORIGIN
from symbolic.language.sorts import BOOL, INT, REAL, VECTOR
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.convexity import multiples
from verify.kernel.numerals import rational_value
from verify.search.estimation.terms import Terms, free_parts, is_call, is_function_of_numbers, is_measure, parts_of
from verify.search.logic.matching import match, opened
from verify.search.terms.linear import affine

MOST_UNROLLED, MOST_TUPLES = 24, 400
_TWINS = {"value": "grad", "grad": "value"}


@dataclass(frozen=True)
class Leaf:
    """One of the statements that an instance asserts, by its outermost calls that hold a variable."""

    statement: Expr
    holes: frozenset[Var]
    calls: tuple[Expr, ...]


@dataclass(frozen=True)
class Quantified:
    names: tuple[str, ...]
    holes: tuple[Var, ...]
    premises: tuple[Expr, ...]
    patterns: tuple[Expr, ...]
    leaves: tuple[Leaf, ...]


@dataclass(frozen=True)
class Ground:
    """What a goal holds: calls and measures by their operation, points, variables by name, and memberships."""

    terms: Terms
    calls: Mapping[str, Sequence[Expr]]
    points: Sequence[Expr]
    variables: Mapping[str, Var]
    novelty: Callable[[Expr], int]
    allows: Callable[[Expr], object]
    """Whether a premise on one variable may hold."""


@lru_cache(maxsize=1 << 10)
def read(statement: Expr) -> Quantified:
    variables = [x for x in opened(statement, avoid=statement.free)[0] if isinstance(x, Var)]
    holes = tuple(Var(f"?{i}", x.sort) for i, x in enumerate(variables))
    _, given, conclusion = opened(statement, holes)
    premises = tuple(part for premise in given for part in (premise.args if premise.op == "and" else (premise,)))
    asserted = list(dict.fromkeys(_asserted(conclusion)))
    quantifiers = (part for part in parts_of(conclusion) if isinstance(part, Bind) and part.op in ("forall", "exists"))
    bound = {x for part in quantifiers for x in part.variables}
    searched = (part for source in (*asserted, *premises) for part in parts_of(source) if part.free & set(holes))
    patterns = (part for part in searched if is_call(part) or is_measure(part) or part.op == "member")
    leaves = (Leaf(part, part.free.intersection(holes), _outermost(part, holes, bound)) for part in asserted)
    names = tuple(x.name for x in variables)
    return Quantified(names, holes, premises, tuple(dict.fromkeys(patterns)), tuple(dict.fromkeys(leaves)))


def _asserted(statement: Expr) -> Iterator[Expr]:
    """Without the conditions under which terms have values."""
    if statement.op in ("and", "or", "implies", "forall", "exists", "iff"):
        for part in statement.args if statement.op in ("and", "iff") else statement.children[-1:]:
            yield from _asserted(part)
    elif statement.op != "at":
        yield statement


def _outermost(statement: Expr, holes: Sequence[Var], bound: set[Var]) -> tuple[Expr, ...]:
    calls = [t for t in free_parts(statement) if is_call(t) and t.free & set(holes) and t.free.isdisjoint(bound)]
    calls = [t for t in calls if not is_function_of_numbers(t)]
    inner = {part for t in calls for part in parts_of(t)[:-1]}
    return tuple(t for t in calls if t not in inner)


def instances(statement: Expr, ground: Ground) -> list[tuple[int, tuple[Expr, ...]]]:
    """Values, each with the least number of new calls that one of its assertions brings; the fewest first."""
    quantified = read(statement)
    leaves = [leaf for leaf in quantified.leaves if not _is_identity(leaf.statement, ground.terms)]
    if not leaves:
        return []
    candidates = [list(_candidates(quantified, hole, ground)) for hole in quantified.holes]
    costs: dict[tuple[Expr, ...], int] = {}
    for leaf in leaves:
        choices = (
            own if hole in leaf.holes else own[:1] for hole, own in zip(quantified.holes, candidates, strict=True)
        )
        for values in islice(product(*choices), MOST_TUPLES):
            if costs.get(values) != 0:
                binding = dict(zip(quantified.holes, values, strict=True))
                cost = sum(ground.novelty(_instance(t, tuple(binding.items()))) for t in leaf.calls)
                costs[values] = min(cost, costs.get(values, cost))
    return sorted(((cost, values) for values, cost in costs.items()), key=lambda pair: pair[0])


def _is_identity(statement: Expr, terms: Terms) -> bool:
    return statement.op in ("eq", "le") and terms.key(statement.args[0]) == terms.key(statement.args[1])


def _instance(pattern: Expr, binding: tuple[tuple[Var, Expr], ...]) -> Expr:
    return _substituted(pattern, tuple(pair for pair in binding if pair[0] in pattern.free))


@lru_cache(maxsize=1 << 14)
def _substituted(pattern: Expr, binding: tuple[tuple[Var, Expr], ...]) -> Expr:
    return substitute(pattern, dict(binding))


def _candidates(quantified: Quantified, hole: Var, ground: Ground) -> Iterator[Expr]:
    holes = frozenset(quantified.holes)
    own = [premise for premise in quantified.premises if premise.free & holes == {hole}]
    patterns = [pattern for pattern in quantified.patterns if hole in pattern.free]
    called = [pattern for pattern in patterns if not is_measure(pattern)]
    namesake = ground.variables.get(quantified.names[quantified.holes.index(hole)])
    found: list[Expr] = [namesake] if namesake else []
    measured = [pattern for pattern in patterns if hole in pattern.args]
    matched = ([value for p in own for value in _matches(p, hole, holes, ground)] for own in (called, measured))
    found += next(filter(None, matched), [])
    if hole.sort == VECTOR and not any(call.sort != BOOL for call in called):
        found += ground.points
    ends = [[p.args[side] for p in own if p.op == "le" and p.args[1 - side] is hole] for side in (0, 1)]
    if hole.sort == INT and ends[0] and ends[1]:
        low, high = rational_value(ends[0][0]), rational_value(ends[1][0])
        if low is not None and high is not None and high - low < MOST_UNROLLED:
            found += map(Num, range(int(low.ceil()), int(high.floor()) + 1))
    seen: set[int] = set()
    for values in (found, (*ends[0], *ends[1], ONE)):
        for value in values if not seen else ():
            if value.sort.within(hole.sort) and (key := ground.terms.key(value)) not in seen:
                plain = (_instance(premise, ((hole, value),)) for premise in own if premise.op != "forall")
                if all(map(ground.allows, plain)):
                    seen.add(key)
                    yield value


def _matches(pattern: Expr, hole: Var, holes: frozenset[Var], ground: Ground) -> Iterator[Expr]:
    for term in (*ground.calls.get(pattern.op, ()), *ground.calls.get(_TWINS.get(pattern.op, ""), ())):
        pairs = list(zip(_operands(pattern), _operands(term), strict=False))
        fixed = ((a, b) for a, b in pairs if a.free.isdisjoint(holes))
        if len(pattern.args) == len(term.args) and all(ground.terms.key(a) == ground.terms.key(b) for a, b in fixed):
            for a, b in pairs:
                if hole in a.free and (value := _solved(a, b, hole, holes, ground.terms)):
                    yield value
            if isinstance(pattern, Bind) and (value := (match(pattern, term, holes, {}) or {}).get(hole)):
                yield value


def _operands(term: Expr) -> tuple[Expr, ...]:
    return term.args[0].args if isinstance(term, Bind) and term.args else term.args


def _solved(pattern: Expr, term: Expr, hole: Var, holes: frozenset[Var], terms: Terms) -> Expr | None:
    """The value at which the pattern is the term."""
    if pattern is hole:
        return term
    if pattern.free & holes == {hole} and hole.sort == pattern.sort == term.sort == INT:
        slope = dict(affine(pattern).direction).get(hole, 0)
        rest = affine(pattern - slope * hole).term
        return affine(slope * (term - rest)).term if abs(slope) == 1 and hole not in rest.free else None
    if pattern.free & holes == {hole} and hole.sort == pattern.sort == term.sort == VECTOR:
        parts = list(multiples(pattern, hole))
        if all(part is hole for _, part in parts):
            return (term - substitute(pattern, {hole: ORIGIN})) / sum((factor for factor, _ in parts), ZERO)
    if pattern.free & holes == {hole} and hole.sort == REAL and pattern.sort == VECTOR:
        start = substitute(pattern, {hole: ZERO})
        return terms.ratio(term - start, substitute(pattern, {hole: ONE}) - start)
    return (match(pattern, term, holes, {}) or {}).get(hole)
