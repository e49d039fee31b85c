"""Invariants in the mean, read off the claim.

What a bound says of the start, said of the step j instead, is a potential. A bound on a sum over the steps is then that
the first j terms and the potential together stay below the same bound. The potential may lack what vanishes at the
start, as the error of an estimate that begins exact does. The weights of such terms come from the program for one step.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, cast

from symbolic.language.build import TRUE, WHOLE, call, le, total
from symbolic.language.runs import components, recurrence_of
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA
from symbolic.language.traversal import body_at, rebuild, replace, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.averaging import weights_of
from verify.search.estimation.lines.ranges import Range, range_of
from verify.search.estimation.terms import is_arithmetic, parts_of, with_index
from verify.search.terms.linear import affine
from verify.search.terms.rational import atoms, tidy


class Invariant(NamedTuple):
    j: Var
    first: Expr
    last: Expr
    statement: Expr


def shadow(expr: Expr) -> Expr:
    """With its body for each expectation."""
    if "expectation" not in expr.ops:
        return expr
    if expr.op == "expectation":
        return shadow(body_at(cast(Bind, expr), OMEGA))
    return rebuild(expr, [shadow(child) for child in expr.children])


def in_the_mean(term: Expr) -> Expr:
    return Bind("expectation", (OMEGA,), (WHOLE,), term) if OMEGA in term.free else term


def from_the_start(at: Attempt, n: Var, first: Expr, j: Var) -> Iterator[Invariant]:
    conclusion = at.goal.conclusion
    later = _Later(conclusion, j)
    summed = [t for t in atoms(slack(conclusion)) if "expectation" in t.ops and (s := _span(t)) and n in s.last.free]
    if summed and conclusion.op == "le" and later.has_start(conclusion):
        yield from _for_a_sum(at, summed[0], n, later)
    yield Invariant(j, first, n, with_index(conclusion, n, j))
    if not summed and conclusion.op == "le" and later.has_start(bound := conclusion.args[1]):
        potential = later.potential(with_index(bound, n, first))
        moved = in_the_mean(substitute(later.of(potential), {j: affine(j - first).term}))
        yield Invariant(j, first, n, le(moved, with_index(bound, n, j)))
        yield from _with_the_last_term(
            conclusion, potential, later.potential(bound), Invariant(j, first, n, TRUE), later
        )


def _with_the_last_term(
    claim: Expr, start: Expr, faded: Expr, steps: Invariant, later: "_Later"
) -> Iterator[Invariant]:
    """Where the start's share fades like 1/k, the claim times k has room for the potential, now or a step later."""
    j, first, n, _ = steps
    scale = tidy(start / faded)
    if n in scale.free and not later.has_start(scale) and all(n not in t.free or t is n for t in atoms(scale)):
        room = with_index(tidy(scale * slack(claim)), n, j)
        for potential, shift in product(later.aliases(start), (0, 1)):
            moved = substitute(later.of(potential), {j: affine(j - first + shift).term})
            yield steps._replace(statement=le(in_the_mean(moved), room))


def _terms(atom: Expr) -> Expr:
    return atom.children[-1] if atom.op == "expectation" else atom


def _span(atom: Expr) -> Range | None:
    """Of a sum, or of the expectation of one."""
    return range_of(_terms(atom)) if _terms(atom).op == "sum" else None


def _for_a_sum(at: Attempt, main: Expr, n: Var, later: "_Later") -> Iterator[Invariant]:
    gap, span, j = slack(at.goal.conclusion), cast(Range, _span(main)), later.j
    gap = gap / tidy(replace(gap, {main: ZERO}) - replace(gap, {main: ONE}))
    potential = later.potential(gap)
    gap = tidy(gap - potential)
    sums = {t: _first_terms(t, j) for t in atoms(gap) if (own := _span(t)) and own.length is span.length}
    rest = tidy(replace(gap, dict.fromkeys(sums, ZERO)))
    steady = potential + replace(tidy(gap - rest), sums) - in_the_mean(later.of(potential))
    shares = [j * tidy(rest / span.length)]
    shares += [with_index(rest, n, affine(n - span.length + j).term)] * (n in shares[0].free)
    for share in shares:
        yield Invariant(j, ZERO, span.length, le(0, steady + share))
        if errors := [in_the_mean(error) for error in later.errors()]:
            rising = [le(error, substitute(error, {j: j + 1})) for error in errors]
            assumed = le(0, j), le(j + 1, span.length), le(0, steady + share), *rising
            weights = weights_of(at.aside(le(0, substitute(steady + share, {j: j + 1})), *assumed), rising)
            if any(weight is not ZERO for weight in weights):
                hidden = total(weight * error for weight, error in zip(weights, errors, strict=True))
                yield Invariant(j, ZERO, span.length, le(hidden, steady + share))


def _first_terms(atom: Expr, j: Var) -> Expr:
    span, terms = cast(Range, _span(atom)), cast(Bind, _terms(atom))
    shorter = Bind("sum", terms.variables, (call("[]", span.first, affine(span.first + j - 1).term),), terms.body)
    return shorter if terms is atom else rebuild(atom, [*atom.args, shorter])


class _Later:
    """Start values, and the terms that stand in their place j steps later."""

    def __init__(self, statement: Expr, j: Var) -> None:
        terms = [t for t in parts_of(shadow(statement)) if t.op == "at" and t.args[0].op == "component"]
        runs = dict.fromkeys(cast(Bind, t.args[0].args[0]) for t in terms)
        self.j, self.starts = j, {t: call("at", t.args[0], j + t.args[1]) for t in terms if not t.args[1].free}
        self._given: dict[Expr, Expr] = {}
        for x in (x for run in runs for x in components(run) if recurrence_of(x).step):
            for index, start in recurrence_of(x).starts.items():
                self._given[call("at", x, index)] = start
                if isinstance(start, Var) and start.sort == VECTOR:
                    self.starts.setdefault(start, call("at", x, j + index))

    def has_start(self, term: Expr) -> bool:
        return any(part in self.starts for part in parts_of(term)) and not _is_mean(term)

    def of(self, term: Expr) -> Expr:
        numbered = [t for t in parts_of(term) if t.op == "at" and t.args[0].op == "component"]
        moved = {t: t if t.args[1].free else call("at", t.args[0], self.j + t.args[1]) for t in numbered}
        return replace(term, {**moved, **self.starts})

    def potential(self, bound: Expr) -> Expr:
        """The part with start values. f(x[0]) − f* stays together, so that it keeps its sign."""
        names = {group: Var(f"#{i}") for i, group in enumerate(dict.fromkeys(self._groups(bound)))}
        named = replace(bound, names)
        varying = tidy(named - substitute(named, dict.fromkeys(names.values(), ZERO)))
        return substitute(varying, {x: group for group, x in names.items()})

    def _groups(self, term: Expr) -> Iterator[Expr]:
        is_gap = term.op == "sub" and self.has_start(term.args[0]) and not self.has_start(term.args[1])
        if is_gap and "expectation" not in term.ops and not is_arithmetic(_unscaled(term.args[0])):
            yield term
        elif is_arithmetic(term):
            yield from (group for arg in term.args for group in self._groups(arg))
        elif self.has_start(term):
            yield term

    def aliases(self, term: Expr) -> list[Expr]:
        """The term, and the same in each sequence that starts where one of its own does."""
        same = [{start: other} for other, start in self._given.items() if start in self.starts]
        return list(dict.fromkeys((*(replace(term, each) for each in same), term)))

    def errors(self) -> Iterator[Expr]:
        for term, start in self._given.items():
            if start.sort == VECTOR and not isinstance(start, Var) and (error := self.of(term - start)):
                yield call("norm", error) ** 2


def _is_mean(term: Expr) -> bool:
    return "expectation" in term.ops and term.op in ("expectation", "sum")


def _unscaled(term: Expr) -> Expr:
    return term.args[0] if term.op == "div" else term
