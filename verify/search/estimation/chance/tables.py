"""A sum over a table in which a uniform draw has renewed one entry: the sum as it was, with that term exchanged.

The line of such a table tells its column j from the draw d by some formula in the two. Its values for j = d and for
j ≠ d are read off an example, and then proved.
"""

from collections.abc import Iterator
from typing import cast

from symbolic.language.build import eq, interval
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.evaluation import decide
from verify.kernel.rules import sums
from verify.kernel.rules.definitions import recur
from verify.kernel.rules.expectations import drawn
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import is_before
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, is_about_integers, side_condition
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.step import by_nearest_facts
from verify.search.estimation.terms import is_function_of_numbers
from verify.search.logic.connectives import introduced
from verify.search.terms.linear import affine
from verify.search.terms.rational import forget_value


def renewed_sums(facts: Known, law: Expr) -> Iterator[Fact]:
    for whole in cast(list[Bind], list(facts.by_operation["sum"])):
        is_later = range_of(whole) == law.args[4:] and not is_before(facts, whole, law)
        if is_later and whole.sort.is_real and not facts.terms.value(whole):
            renewal = _Renewal(whole, law)
            if renewal.tests and is_before(facts, renewal.old, law):
                yield facts.lemma(renewal.equation, renewal.prove)


class _Renewal:
    def __init__(self, whole: Bind, law: Expr) -> None:
        self.whole, self.d, self.j = whole, drawn(law), fresh("j", whole.free, INT)
        body = body_at(whole, self.j)
        entries = (t for t in subterms(body) if t.op == "at" and t.args[0].op == "at")
        self.lines = {t: line for t in entries if (line := _line(t, law.args[3]))}
        body = replace(body, self.lines)
        self.tests = {t: values for t in self._tests(body) if (values := self._values(t))}
        self.on, off = (replace(body, {t: values[n] for t, values in self.tests.items()}) for n in (0, 1))
        self.old = Bind("sum", (self.j,), whole.args, off)
        self.equation = eq(whole, self.old + substitute(self.on - off, {self.j: self.d}))

    def _tests(self, term: Expr) -> Iterator[Expr]:
        """The largest terms in the column and the draw alone."""
        named = replace(term, {self.d: _DRAW})
        if named.free == {self.j, _DRAW} and is_function_of_numbers(term):
            yield term
        else:
            yield from (test for arg in term.args if self.j in arg.free for test in self._tests(arg))

    def _values(self, test: Expr) -> tuple[Expr, ...]:
        examples = (replace(test, {self.d: ONE, self.j: Num(j)}) for j in (1, 2))
        found = tuple(value for example in examples for value in (ZERO, ONE) if decide(eq(example, value)))
        return found if len(found) == 2 else ()

    def prove(self, at: Attempt) -> None:
        """Both sums are cut before and after the draw."""
        first, last = self.whole.args[0].args
        ranges = interval(first, self.d - 1), interval(self.d + 1, last)
        parts = [[Bind("sum", s.variables, (span,), s.body) for span in ranges] for s in (self.whole, self.old)]
        for s, (earlier, later) in zip((self.whole, self.old), parts, strict=True):
            at = at.then(sums.split_range, s, (earlier, self.d, later))
        for pair in zip(*parts, strict=True):
            *sides, at = at.apply(sums.termwise, "eq", pair, (ONE, -ONE), Bind("sequence", (self.j,), (), ZERO))
            for side in sides:
                (self._term if side.goal.conclusion.op == "forall" else side_condition)(side)
        at = at.have(eq(body_at(self.whole, self.d), substitute(self.on, {self.j: self.d})), self._term)
        by_nearest_facts(at.keep(lambda h: h.op == "eq" or is_about_integers(h)))

    def _term(self, at: Attempt) -> None:
        free, at = at.goal.free, introduced(at)
        column = {self.j: next(iter(at.goal.free - free), self.d)}
        for entry, line in self.lines.items():
            entry, row = substitute(entry, column), entry.args[0]
            at = at.then(recur, entry, affine(row.args[1] - recurrence_of(row.args[0]).offset).term)
            at = at.rewrite(entry, substitute(line, column), within=[at.goal.conclusion])
        for test, values in self.tests.items():
            at = at.rewrite(substitute(test, column), values[column[self.j] is not self.d], self._by_integers)
        by_nearest_facts(at.keep(is_about_integers))

    def _by_integers(self, at: Attempt) -> None:
        forget_value(at.keep(is_about_integers), self.d, at.fresh("d", INT)).solve()


_DRAW = Var("#draw", INT)


def _line(entry: Expr, k: Expr) -> Expr | None:
    """Of an entry that the step k gives."""
    row, j = entry.args
    r = recurrence_of(row.args[0]) if row.args[0].op == "component" else None
    if r and r.step and affine(row.args[1] - r.offset) == affine(k) and r.step.body.op == "sequence":
        return body_at(cast(Bind, body_at(r.step, affine(k).term)), j)
    return None
