"""A numerical picture of one induction step, to tell cheaply which sets of statements are inductive.

True states (the parameters, the index, and the discrete atoms there) are sampled, and then disturbed at several scales.
A set is taken to be inductive if each disturbed state that satisfies it has a successor that does too.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, reduce
from itertools import permutations
from typing import cast

import numpy as np
from numpy.typing import NDArray

from symbolic.language.build import call, conjuncts
from symbolic.language.evaluator import Program
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT, REAL, widest
from symbolic.language.traversal import body_at, replace, substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from symbolic.language.truth import FAILS
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric import probe
from verify.numeric.floats import Floats
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import is_inequality, parameters
from verify.search.sequences.reduction import beyond, bound_atoms, is_discrete, normal_forms, outermost
from verify.search.sequences.unfolding import is_free, is_term
from verify.search.terms.linear import affine, shifted

Mask = NDArray[np.bool_]
STEPS = (0, 0, 1, 1, 2, 2, 3, 4, 5, 6, 8, 11, 16, 23, 32, 40)
SCALES = (0, 0, 0, 1e-3, 0.02, 0.1, 0.3, 0.5, 1, 3)
_PARAMETER_POINTS, _COPIES = 64, 8


class Sample:
    """Where statements may hold and where they surely fail, among some points."""

    def __init__(self, points: probe.Points, rewritten: Callable[[Expr], Expr]) -> None:
        self.points, self._rewritten = points, rewritten
        self.size = max(map(len, points.values()))
        self.steps = np.resize(np.array(STEPS), self.size)
        """How far each point's index is from the lowest."""
        self._failures: dict[Expr, Mask] = {}

    def values(self, expr: Expr) -> NDArray[np.float64]:
        return np.asarray(probe.values(self._rewritten(expr), self.points))

    def fails(self, statement: Expr) -> Mask:
        if statement not in self._failures:
            numbers, written = Floats(), self._rewritten(statement)
            with numbers.watching():
                frame = Program(numbers, written).frame()
                for x, column in self.points.items():
                    frame.assign(x, column.reshape(1, -1) * 1.0)
                self._failures[statement] = np.broadcast_to(np.asarray(frame.value(written)) == FAILS, (1, self.size))[
                    0
                ]
        return self._failures[statement]

    def holds(self, statement: Expr) -> Mask:
        return ~self.fails(statement)


def trajectories(at: Attempt, k: Var, lowest: Expr) -> Sample | None:
    """True states from the index `lowest` on. A free sequence is taken to be constant."""
    free = sorted(at.goal.free - {k}, key=repr)
    constants = {x: Var(f"#{x.name}", x.sort.element) for x in free if x.sort.sequence and x.sort.element.is_number}
    variables = [*(x for x in free if x.sort.is_number), *constants.values()]
    hypotheses = [h for h in parameters(at) if k not in h.free]
    hypotheses += [
        h for h in (_at_constants(h, constants) for h in _assumed_at(at, k)) if k not in h.free and not outermost([h])
    ]
    drawn = probe.samples(hypotheses, variables, _PARAMETER_POINTS) if variables else {}
    count = min(map(len, drawn.values()), default=1)
    if count == 0:
        return None
    points = {x: np.repeat(column, len(STEPS)) for x, column in drawn.items()}
    for x in (x for x in constants.values() if not any(x in h.free for h in hypotheses)):
        # A slack of zero is the worst case of an inequality.
        points[x] = points[x] * (np.arange(len(points[x])) // len(STEPS) % 3 == 0)
    points[k] = np.resize(np.array(STEPS, float), count * len(STEPS))
    points[k] = points[k] + probe.values(lowest, points)
    tables = {x: call("table", constant) for x, constant in constants.items()}
    return Sample(points, lambda expr: substitute(expr, tables))


def _assumed_at(at: Attempt, index: Expr) -> list[Expr]:
    """What the hypotheses about all the terms of a sequence say at this index, whether or not it is in their range."""
    general = (cast(Bind, h) for h in at.goal.hypotheses if h.op == "forall" and "at" in h.ops)
    return [
        part
        for h in general
        if h.variables[0].sort == INT
        for part in conjuncts(body_at(h, index))
        if is_comparison(part)
    ]


def _at_constants(statement: Expr, constants: Mapping[Var, Var]) -> Expr:
    terms = [t for t in outermost([statement], lambda t: t.op == "at") if is_free(t)]
    free = {t: recurrence_of(t.args[0]).rest if is_term(t) else t.args[0] for t in terms}
    return replace(statement, {t: constants[x] for t, x in free.items() if isinstance(x, Var) and x in constants})


class Transitions:
    """The step from k to k + 1, for statements made of the atoms of those given.

    Only `varied` atoms are disturbed. Some states lie on the edge of a statement, as a step fails there if anywhere.
    """

    def __init__(
        self,
        at: Attempt,
        k: Var,
        start: Expr,
        true: Sample,
        tight: Sequence[Expr],
        others: Sequence[Expr],
        varied: Callable[[Expr], bool],
    ) -> None:
        self.k, self.true, self._breaks = k, true, cache(self._where_broken)
        statements = (*tight, *others)
        seen = outermost([*statements, *(shifted(s, k, 1) for s in statements)])
        step = beyond(at, k, start)
        scratch, forms = normal_forms(step, seen)
        facts = bound_atoms(scratch).goal.hypotheses
        self.state = [atom for atom in outermost(forms, is_discrete) if k in atom.free]
        names = {atom: Var(f"#{i}", widest(REAL, atom.sort)) for i, atom in enumerate(self.state)}
        meaning: Mapping[Expr, Expr] = {old: replace(new, names) for old, new in zip(seen, forms, strict=True)} | names
        copies = _COPIES * max(1, _PARAMETER_POINTS * len(STEPS) // true.size)
        points = {x: np.tile(column, copies) for x, column in true.points.items()}
        rng = np.random.default_rng(0)
        for atom, x in names.items():
            exact = np.tile(true.values(atom), copies)
            points[x] = _disturbed(exact, rng) if varied(atom) else exact
        varying = [x for atom, x in names.items() if varied(atom) and x.sort.is_real]
        slacks = [replace(slack(s), meaning) for s in tight if is_inequality(s)]
        ways = [(gap, x) for gap in slacks for x in varying if x in gap.free]
        edges = [
            (x, level)
            for s in others
            for x, level in permutations(replace(s, meaning).args)
            if x in varying and is_inequality(s) and s.op == "le"
        ]
        chosen = rng.integers(3 * len(ways) + 1, size=len(points[k]))
        edge = rng.integers(4 * len(edges) + 1, size=len(points[k]))
        for j, (y, level) in enumerate(edges):
            points[y] = np.where(edge == j, probe.values(level, points), points[y])
        for j, (gap, x) in enumerate(ways):
            points[x] = np.where(chosen == j, _nearer_zero(gap, x, points), points[x])
        self.sample = Sample(points, lambda expr: replace(expr, meaning))
        assumed = [
            h for j in (0, 1) for h in _assumed_at(at, affine(k + j).term) if set(outermost([h])) <= set(meaning)
        ]
        self.possible = self._satisfying(fact for fact in (*facts, *assumed) if k in fact.free)

    def _satisfying(self, statements: Iterable[Expr]) -> Mask:
        return reduce(np.logical_and, map(self.sample.holds, statements), np.full(self.sample.size, True))

    def _states(self, given: Iterable[Expr], since: int) -> Mask:
        return self.possible & (self.sample.steps >= since) & self._satisfying(given)

    def is_true(self, statement: Expr, since: int) -> bool:
        return not (self.true.fails(statement) & (self.true.steps >= since)).any()

    def imply(self, given: Iterable[Expr], statement: Expr, since: int) -> bool:
        return not (self._states(given, since) & self.sample.fails(statement)).any()

    def inductive_part(self, statements: Sequence[Expr], since: int, given: Sequence[Expr] = ()) -> list[Expr]:
        """The largest subset that is true and inductive from `since` steps on (Houdini)."""
        kept = [s for s in statements if self.is_true(s, since)]
        while True:
            states = self._states((*given, *kept), since)
            preserved = [s for s in kept if not (states & self._breaks(s)).any()]
            if len(preserved) == len(kept):
                return kept
            kept = preserved

    def _where_broken(self, statement: Expr) -> Mask:
        """Rounding leaves it open whether a term is exactly zero, so a strict sign is given up at a sudden zero."""
        after = shifted(statement, self.k, 1)
        if statement.op != "lt" or ZERO not in statement.args:
            return self.sample.fails(after)
        sizes = [abs(self.sample.values(slack(s))) for s in (statement, after)]
        return self.sample.fails(after) | ((sizes[0] > 1e-3) & (sizes[1] <= 1e-15 * sizes[0]))

    def least(
        self, statements: Sequence[Expr], since: int, enough: Callable[[list[Expr]], bool], given: Sequence[Expr] = ()
    ) -> list[Expr]:
        """A minimal inductive subset that is enough; the later statements are the first to go."""
        kept = list(statements)
        for statement in reversed(statements):
            if statement in kept and enough(
                fewer := self.inductive_part([s for s in kept if s is not statement], since, given)
            ):
                kept = fewer
        return kept


def _disturbed(exact: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    size = len(exact)
    with np.errstate(all="ignore"):
        unit = np.where((rng.random(size) < 0.25) | (exact == 0), abs(rng.permutation(exact)) + 1, abs(exact))
        return np.asarray(exact + unit * rng.choice(SCALES, size) * rng.standard_normal(size))


def _nearer_zero(gap: Expr, x: Var, points: probe.Points) -> NDArray[np.float64]:
    """One secant step in x, which is exact where the gap is linear in it; it stops just inside."""
    with np.errstate(all="ignore"):
        step = abs(points[x]) / 8 + 1e-300
        here, there = probe.values(gap, points), probe.values(gap, points | {x: points[x] + step})
        move = -here * step / (there - here)
        return np.where(np.isfinite(move), points[x] + move * (1 - 1e-9 * np.sign(here)), points[x])
