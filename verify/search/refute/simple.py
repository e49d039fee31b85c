"""The simplest points of a domain: its ends and corners, and small numbers. Strict claims fail there by equality."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from random import Random
from time import process_time

from flint import ctx

from symbolic.language.build import I, all_of, call
from symbolic.language.evaluator import Program
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import COMPLEX, INT, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED, CannotTell, Undefined
from verify.claims.model import Declaration, Proposition
from verify.kernel.evaluation import STAGES, Exact
from verify.kernel.matrices import literal
from verify.numeric.judge import hypotheses_of, is_estimate
from verify.search.terms.constants import complexity, plain

MOST_POINTS = 400
_WORK = 20_000


def default(x: Var, entry: Expr = ZERO) -> Expr:
    """The value of the variable's sort that has this entry throughout."""
    sort = x.sort.element
    if sort.sequence:
        entry = default(Var(x.name, sort), entry)
    elif sort.shape:
        rows, columns = (size or 1 for size in sort.shape)
        entry = literal([[entry] * columns] * rows)
    return call("table", entry) if x.sort.sequence else entry


def _options(declaration: Declaration) -> Sequence[Expr]:
    """In terms of the earlier variables. The first lies well inside."""
    x, domain = declaration.variable, declaration.domain
    ends = [end for end in domain.args if end.sort.is_real and domain.op in INTERVALS]
    if domain.op == "set":
        return domain.args
    if not ends or domain.op not in INTERVALS:
        return [default(x, value) for value in (ONE, ZERO, Num(-1), *((I,) if x.sort == COMPLEX else ()))]
    closed = [end for end, bracket in zip(domain.args, domain.op, strict=True) if bracket in "[]" and end in ends]
    if len(ends) == 2 and x.sort != INT:
        return [(ends[0] + ends[1]) / 2, *closed]
    inward = [ends[0] + k if ends[0] is domain.args[0] else ends[0] - k for k in (1, 2)]
    return [v if v.sort.within(x.sort) else call("floor", v) for v in (*inward, *closed)]


class SimplePoints:
    def __init__(self, proposition: Proposition) -> None:
        self.proposition = proposition
        self.options = {d.variable: _options(d) for d in proposition.declarations}
        self._inside: list[Sequence[Expr]] = []

    def doubtful(self, seconds: float) -> Iterator[dict[Var, Expr]]:
        """Those at which a quick evaluation does not show the claim to hold. Infinite binders are left to the grid."""
        deadline = process_time() + seconds
        statement, domain = self.proposition.statement, all_of(*hypotheses_of(self.proposition))
        numbers, values = Exact(*STAGES[0]), (v for options in self.options.values() for v in options)
        program = Program(numbers, statement, domain, *values)
        frame, doubts = program.frame(), not any(map(is_estimate, program.nodes))
        for choice in self._choices():
            if process_time() > deadline:
                return
            numbers.work, truth = _WORK, HOLDS
            with ctx.workprec(STAGES[0][0]), suppress(Undefined, CannotTell):
                for x, value in zip(self.options, choice, strict=True):
                    frame.assign(x, frame.value(value))
                if (within := frame.value(domain)) == HOLDS:
                    self._inside.append(choice)
                if within & HOLDS:
                    truth = frame.value(statement)
            if truth in (FAILS, UNDEFINED) or (truth != HOLDS and doubts):
                yield from self._points([choice])

    def corners(self, given: Mapping[Var, Expr]) -> Iterator[dict[Var, Expr]]:
        """With these values for some of the variables, and the plainest for the others first."""
        choices = (tuple(given.get(x, v) for x, v in zip(self.options, c, strict=True)) for c in self._choices())
        return self._points(sorted(dict.fromkeys(choices), key=lambda c: sum(v.size + complexity(v) for v in c)))

    def bases(self) -> list[dict[Var, Expr]]:
        """One point, inside the domain if `doubtful` has met one."""
        return list(self._points(self._inside[:1] or [next(self._choices())]))

    def _choices(self) -> Iterator[Sequence[Expr]]:
        options, rng = list(self.options.values()), Random(0)
        if prod(map(len, options)) <= MOST_POINTS:
            yield from product(*options)
        else:
            yield [values[0] for values in options]
            for i in range(MOST_POINTS):  # half of them from the first two options, where coincidences are likeliest
                yield [rng.choice(values[:2] if i % 2 else values) for values in options]

    def _points(self, choices: Sequence[Sequence[Expr]]) -> Iterator[dict[Var, Expr]]:
        for choice in choices:
            point: dict[Var, Expr] = {}
            with suppress(SortError):
                for x, value in zip(self.options, choice, strict=True):
                    value = substitute(value, point)
                    point[x] = plain(value) if x.sort.is_real and not value.free else value
                yield point
