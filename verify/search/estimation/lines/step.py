"""The routine step: a comparison from the facts near it.

The facts come in widening rounds. In each, the cheaper programs are tried first. Where weights exist but change their
form with the parameters, or where a fact holds only in some cases, the cases are proved apart.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import islice

from symbolic.language.build import FALSE, le, negate
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import definition, unfold
from verify.kernel.rules.vectors import squared
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.collect import Known, has_much_unstated
from verify.search.estimation.facts import Fact, close_by, is_about_integers, is_about_numbers
from verify.search.estimation.lines import lengths
from verify.search.estimation.lines.combination import POSITIVE, Combination, column_of
from verify.search.estimation.lines.forms import Monomial
from verify.search.estimation.lines.lengths import MOST_LENGTHS, is_length
from verify.search.estimation.lines.numbers import by_numbers, from_parameters, is_curved
from verify.search.estimation.lines.parameters import Parameters, Reading, is_measured, leaves
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.tangents import has_tangents, tangents
from verify.search.estimation.lines.totals import add_signs
from verify.search.estimation.lines.weights import Weights
from verify.search.estimation.sources import scaled_length
from verify.search.estimation.terms import free_parts, is_call, is_function_of_numbers
from verify.search.terms.rational import atoms

MOST_SPLITS, MOST_ROUNDS = 4, 4
_SIGNED = ("norm", "sqrt", "abs", "exp")


def by_step(at: Attempt, splits: int = MOST_SPLITS, most_rounds: int = MOST_ROUNDS) -> None:
    """Close the goal, or raise `Stuck`."""
    again = partial(by_step, splits=splits, most_rounds=most_rounds)
    conclusion = at.goal.conclusion
    if at.goal.evident(conclusion):
        at.apply(logic.assumption)
    elif conclusion.op in ("eq", "le") and _by_expansion(Known(at, corollaries=False, passes=0)):
        pass
    elif conclusion.op == "eq":
        if not _by_expansion(Known(at, depth=1, corollaries=False)):
            both_ways(at, again)
    elif not (at.tries(partial(_by_squares, by=again), 0.6) or _inequality(at, splits, most_rounds)):
        raise Stuck(at.goal)


by_nearest_facts = partial(by_step, splits=0, most_rounds=1)


def _by_squares(at: Attempt, by: Prover) -> None:
    """c·‖u‖ <= d·‖v‖ follows from its square."""
    if at.goal.conclusion.op == "le":
        small, large = (scaled_length(side) for side in at.goal.conclusion.args)
        if small and large and (small[1], large[1]) != (ONE, ONE):
            squares = le(*(c**2 * length**2 for c, length in (small, large)))
            lengths.from_squares(at.have(squares, by), squares)


def _by_expansion(known: Known) -> bool:
    at = known.at
    if known.terms.key(at.goal.conclusion.args[0] - at.goal.conclusion.args[1]):
        return False
    return at.tries(lambda goal: known.establish(goal, known.by_expansion(goal.goal.conclusion)).solve())


def both_ways(at: Attempt, by: Prover) -> None:
    """An equation of numbers by two inequalities, and one of vectors by the squared distance of its sides."""
    a, b = at.goal.conclusion.args
    if a.sort == VECTOR:
        apart, null = negate(at.goal.conclusion), le(squared(a - b), 0)
        close_by(at.have(null, by).then(logic.suppose, FALSE), weigh, ((), (), ((ONE, apart), (ONE, null)), ()))
    else:
        at = at.have(le(a, b), by).have(le(b, a), lambda goal: by(goal.keep(lambda h: h is not le(a, b))))
        at.fact("antisymmetry", a, b).apply(logic.assumption)


def _inequality(at: Attempt, splits: int, most_rounds: int) -> bool:
    stated = cache(lambda: add_signs(Known(at, stated=True)))
    if has_much_unstated(at) and (_by_stated_facts(stated()) or _by_harmless_premise(stated(), splits)):
        return True
    curved = is_curved(*(at.goal.statements if most_rounds > 1 else [at.goal.conclusion]))
    numbers: list[Callable[[], bool]] = [lambda: by_numbers(stated(), by_nearest_facts)] if curved else []  # tried once
    if numbers and is_curved(at.goal.conclusion) and numbers.pop()():
        return True
    for known in islice(_rounds(at), most_rounds):
        if has_tangents(known) and _by_weights(Line(known, reading="tangent")):
            return True
        line = Line(known)
        if _by_line(line, splits) or (numbers and numbers.pop()()):
            return True
        if not line.parameters.is_linear and _by_line(Line(known, reading="linear"), splits):
            return True
        if line.parameters.count == 0:
            return False
    wishes = [] if line.is_hopeless and "sum" in at.goal.conclusion.ops else list(known.wishes)[:2]
    return bool(splits) and (_by_alternatives(known, splits) or any(_by_cases(at, wish, 1) for wish in wishes))


def _by_stated_facts(known: Known) -> bool:
    line = Line(known)
    is_short = line.parameters.count > 0 and line.is_hopeless
    return _by_weights(Line(known) if is_short and known.widen() else line)


def _by_harmless_premise(known: Known, splits: int) -> bool:
    """A given holds only where a gap is positive, say, and elsewhere the conclusion is plain."""
    at, conclusion = known.at, known.at.goal.conclusion
    doubts = dict.fromkeys(
        d for fact in known.comparisons for d in fact.doubts if d.op in ("le", "lt") and not at.goal.evident(negate(d))
    )
    for doubt in [d for d in doubts if is_measured(d) and set(leaves(d)) <= set(leaves(conclusion))][:1]:
        if at.aside(conclusion, negate(doubt)).tries(lambda goal: goal.remembering(by_nearest_facts), 0.2):
            holds, fails = at.apply(logic.cases, doubt)
            return fails.tries(Attempt.solve) and holds.tries(
                partial(by_step, splits=max(splits - 1, 0), most_rounds=2), 0.7
            )
    return False


def _by_weights(line: "Line") -> bool:
    return line.parameters.count > 0 and any(map(line.combination.conclude, line.solutions()))


def _by_line(line: "Line", splits: int) -> bool:
    at, cases = line.known.at, line.combination.cases
    if line.parameters.count == 0:
        return at.tries(lambda goal: goal.have(FALSE, line.parameters.prove).apply(logic.assumption))
    if line.is_about_parameters and at.tries(partial(from_parameters, line.parameters), 0.5):
        return True
    if any(map(line.combination.conclude, line.solutions())):
        return True
    if line.is_implied_by_signs and at.tries(_by_contradiction, 0.5):
        return True
    if splits and cases and (pieces := pieces_in(line.parameters.atoms)):
        return at.tries(partial(_by_branches, term=pieces[0], splits=splits + 1))
    return bool(splits and cases) and _by_cases(at, cases[0], splits)


def _by_contradiction(at: Attempt) -> None:
    by_nearest_facts(at.then(logic.suppose, FALSE))


def _rounds(at: Attempt) -> Iterator[Known]:
    """Ever more facts; at last with the lines of the run followed one step further back."""
    known = add_signs(Known(at))
    yield known
    for _ in range(MOST_ROUNDS - 2):
        count = len(known.comparisons) + len(known.equations)
        yield from [known] if known.widen() and len(known.comparisons) + len(known.equations) > count else []
    if any(t.op == "at" and t.args[0].op == "component" and t.args[1].free for t in known.calls.values()):
        deeper = Known(at, depth=1)
        yield from [deeper] if deeper.equations.keys() - known.equations.keys() else []
        known.wishes.update(deeper.wishes)


class Line:
    """The columns of one round. `scopes` gives the index of each sum's scope; `further` are columns across scopes."""

    def __init__(
        self, known: Known, indices: Sequence[Var] = (), further: Sequence[Column] = (), reading: Reading = "plain"
    ) -> None:
        self.known, self.indices, self.further = known, indices, list(further)
        conclusion = known.at.goal.conclusion
        self.denial = None if conclusion is FALSE else Fact(negate(conclusion))
        facts = [*known.comparisons, *(tangents(known) if reading == "tangent" else ())]
        self.facts = [f for f in facts if not any(d in known.wishes and "at" not in d.ops for d in f.doubts)]
        slacks = [slack(fact.statement) for fact in (*filter(None, [self.denial]), *self.facts)]
        self.parameters = Parameters(
            known, [*slacks, *(term for c in further for _, term in c.parts)], self.facts, indices, reading
        )
        self.combination = Combination(self.parameters, self.denial)

    @property
    def is_about_parameters(self) -> bool:
        if self.denial is None or any(self.combination.floats.of(slack(self.denial.statement))):
            return False
        return not self.parameters.may_fail(self.known.terms.plain(self.known.at.goal.conclusion))

    @property
    def is_implied_by_signs(self) -> bool:
        """May a conclusion in the parameters alone come from dividing a fact by a positive unknown?"""
        forms, strict = self.combination.floats, (f.statement for f in self.facts if f.statement.op == "lt")
        is_plain = self.denial is not None and not any(forms.of(slack(self.denial.statement)))
        return is_plain and any(len(m) == 1 and m[0].op == "dot" for s in strict for m in forms.of(slack(s)))

    @cached_property
    def is_hopeless(self) -> bool:
        """Does the conclusion hold a value or a sum, say, of which nothing is known?"""
        forms = self.combination.floats
        wanted = forms.of(slack(self.denial.statement)) if self.denial else {}
        needed = {m[0] for m, c in wanted.items() if len(m) == 1 and is_call(m[0]) and abs(c).max() > 1e-9}
        terms = (*(slack(fact.statement) for fact in self.facts), *(t for c in self.further for _, t in c.parts))
        known = {x for term in terms for monomial in forms.of(term) for x in monomial}
        return any(x.op not in _SIGNED for x in needed - known)

    def solutions(self, *, lemmas: bool = True) -> Iterator[Weights]:
        """The facts with a doubtful premise come last, as do those about norms unless the conclusion has one."""
        sure = [fact for fact in self.facts if not fact.doubts]
        for facts in [] if self.is_hopeless else [sure, self.facts] if len(sure) < len(self.facts) else [sure]:
            facts = [*filter(None, [self.denial]), *facts]
            linear = [*self.further, *self._columns(facts), *self._evident()]
            curved = cache(partial(self._curved, facts, linear, lemmas))
            stages = [(False, False), (False, True), (True, False), (True, True)]
            if self._is_curved(linear[len(self.further) :][:1]):
                stages[1:3] = stages[2:0:-1]
            for has_products, squares in stages:
                columns = curved() if has_products else linear
                if squares:
                    columns = [c for c in columns if c.square is None and not any(map(self._is_dual, c.facts))]
                if columns:
                    yield from self.combination.solutions(self.completed(columns), squares=squares)

    def _is_curved(self, columns: Sequence[Column]) -> bool:
        return any(len(m) > 1 or (m and m[0].op in ("norm", "sqrt")) for m in self._monomials(columns))

    def _monomials(self, columns: Sequence[Column]) -> list[Monomial]:
        stated = (term for column in columns if column.facts and column.cost > 0.5 for _, term in column.parts)
        return [monomial for term in stated for monomial in self.combination.floats.of(term)]

    def completed(self, columns: list[Column]) -> list[Column]:
        return columns

    def _is_dual(self, fact: Fact) -> bool:
        return any(
            self.known.origins[x].parents[0].rule == "fact" for x in fact.statement.free if x in self.known.origins
        )

    def scopes(self, *terms: Expr) -> list[int]:
        """Those in which all the terms mean something."""
        held = [n for n, i in enumerate(self.indices, 1) if any(i in term.free for term in terms)]
        return held if len(held) == 1 else [] if held else list(range(len(self.indices) + 1))

    def _columns(self, facts: Sequence[Fact]) -> Iterator[Column]:
        for fact in facts:
            if fact is self.denial:
                yield column_of(fact)
            elif fact.statement.op != "ne" and any(self.combination.floats.of(slack(fact.statement))):
                yield from (column_of(fact, scope=scope, cost=_cost(fact)) for scope in self.scopes(fact.statement))

    def _evident(self) -> Iterator[Column]:
        """What has a sign by its shape, and what ties norms and roots to their squares."""
        known, unknowns = self.known, sorted(self.parameters.unknowns, key=hash)
        for scope in range(len(self.indices) + 1):
            yield column_of(POSITIVE, scope=scope, cost=0.001 if scope else 0.02)
            own = [x for x in (*unknowns, *self.parameters.atoms) if scope in self.scopes(x)]
            yield from (
                c for c in lengths.identities(filter(is_measured, own), scope) if self.parameters.admit(c.parts[0][1])
            )
            signed = (x for x in own if x in self.parameters.unknowns and x.op in _SIGNED)
            yield from (column_of(Fact(le(0, x)), scope=scope, cost=0.02) for x in signed)
            bases = {known.terms.key(t**2): t.args[0] for t in known.by_operation["norm"] if scope in self.scopes(t)}
            for u in bases.values():
                if known.terms.key(u) and self.parameters.admit(squared(u)):
                    yield Column(((scope, squared(u)),), "le", square=u, cost=0.05)
            for x in (x for x in own if x in self.parameters.unknowns and x in self.parameters.squared):
                yield Column(((scope, x**2),), "le", square=x, cost=0.05)

    def _curved(self, facts: Sequence[Fact], columns: Sequence[Column], lemmas: bool) -> list[Column]:
        """With the facts about norms and products; nothing, if the line has none."""
        known, forms = self.known, self.combination.floats
        if not self._is_curved(columns) and not any(map(is_length, self.parameters.atoms)):
            return []
        linear = [*lengths.roots(known, facts), *(lengths.contractions(known, _by_own_facts) if lemmas else ())]
        linear = [fact for fact in linear if self.parameters.admit(slack(fact.statement))]
        found = [*self.further, *self._columns([*facts, *linear]), *self._evident()]
        held = list(dict.fromkeys(x for m in self._monomials(found) for x in m if is_length(x)))[:MOST_LENGTHS]
        held += (x for x in self.parameters.atoms if is_length(x))
        found += self._columns(list(lengths.cauchy_schwarz(known, held)))
        found += [column for scope in range(len(self.indices) + 1) for column in lengths.products(found, forms, scope)]
        return [*found, *self._columns(list(lengths.triangles(known, held)))]


def _by_own_facts(at: Attempt) -> None:
    """For a lemma that the search has suggested to itself, and must not use."""

    def prove(goal: Attempt) -> None:
        line = Line(Known(goal))
        any(map(line.combination.conclude, line.solutions(lemmas=False)))

    _by_squares(at, prove)


def _cost(fact: Fact) -> float:
    """The forms of a class's inequalities that proofs quote come before its sharpest one."""
    return 3 if fact.rule == "class_law" and fact.arguments[1] == 0 else 1


def _by_cases(at: Attempt, statement: Expr, splits: int) -> bool:
    def prove(goal: Attempt) -> None:
        for case in goal.apply(logic.cases, statement):
            _in_case(case, splits)

    return at.tries(prove, 0.8)


def _in_case(at: Attempt, splits: int) -> None:
    """A case that leaves an integer few values is for the whole search, which puts them in."""
    condition = at.goal.hypotheses[-1]
    if is_about_integers(condition) and len(condition.free) == 1 and condition.op in ("eq", "lt"):
        at.solve()
    elif is_about_numbers(condition) and at.keep(is_about_numbers).shows(FALSE, seconds=0.05):
        at.have(FALSE, lambda goal: goal.keep(is_about_numbers).solve()).apply(logic.assumption)
    elif is_about_numbers(condition) or not at.tries(_by_absurdity, 0.2):
        by_step(at, splits - 1)


def _by_absurdity(at: Attempt) -> None:
    at.have(FALSE, by_nearest_facts).apply(logic.assumption)


def _by_alternatives(known: Known, splits: int) -> bool:
    """The branches of a maximum or an absolute value, or the parts of a disjunction."""
    at = known.at
    statements = (at.goal.conclusion, *(fact.statement for fact in known.comparisons if not fact.doubts))
    if pieces := pieces_in(x for s in filter(is_comparison, statements) for x in atoms(known.terms.plain(s))):
        return at.tries(partial(_by_branches, term=pieces[0], splits=splits))
    for fact in known.alternatives:
        if not any(known.lookup(part) for part in fact.statement.args):
            return at.tries(lambda goal: _by_parts(known.establish(goal, fact), fact.statement, splits))  # noqa: B023
    return False


def pieces_in(terms: Iterable[Expr]) -> list[Expr]:
    """The innermost first."""
    found = (t for term in terms if is_function_of_numbers(term) for t in free_parts(term))
    return [t for t in found if t.op in ("abs", "min", "max") and all(arg.sort.is_real for arg in t.args)]


def _by_branches(at: Attempt, term: Expr, splits: int) -> None:
    _by_parts(at.then(unfold, term), definition(term), splits)


def _by_parts(at: Attempt, disjunction: Expr, splits: int) -> None:
    for case in at.apply(logic.either, disjunction):
        by_step(case, splits - 1)
