"""What a goal offers to a performance estimate: its functions, their points, and its linear premises."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import permutations
from operator import is_
from typing import NamedTuple

from flint import fmpq

from symbolic.language.build import call, eq
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import FUNCTION, VECTOR
from symbolic.language.tree import ONE, ZERO, Expr
from verify.kernel import classes
from verify.kernel.expansion import Expansion, reachable
from verify.kernel.goal import Goal
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.estimation.unrolling import Unrolling, minimisers, stationary
from verify.search.terms.linear import combination
from verify.search.terms.rational import tidy

Link = tuple[Expr, Expr, Expr]
"""A hypothesis `member(f, class)` and two points, between which an interpolation inequality holds."""


class Links(NamedTuple):
    """Each list holds the one before it.

    usual   what most proofs need: the tangent at each point, under the minimiser and under the point before it; with
            strong convexity, also under the point after it
    near    both ways, between neighbours in the run and between each point and the minimiser
    """

    usual: list[Link]
    near: list[Link]
    every: list[Link]


def is_scalar(expr: Expr) -> bool:
    return not any(map(is_abstract, expr.free))


def scalar_bounds(goal: Goal) -> list[Expr]:
    """The hypotheses that order real numbers and hold no vector."""
    return [h for h in goal.hypotheses if h.op in ("le", "lt") and is_comparison(h) and is_scalar(h)]


def memberships(goal: Goal) -> list[Expr]:
    return [h for h in goal.hypotheses if classes.is_membership(h)]


def unit_of(goal: Goal) -> Expr:
    """The L of the first smooth function."""
    bounds = (classes.curvature(h)[1] for h in memberships(goal) if h.args[0].sort == FUNCTION)
    return next(filter(None, bounds), ONE)


def curvatures(goal: Goal) -> list[Expr]:
    """The m and L of the goal's class, if it has just one, and that is of smooth convex functions."""
    match memberships(goal):
        case [h] if h.args[0].sort == FUNCTION and classes.row_of(h).convex:
            m, L = classes.curvature(h)
            return [m, L] if m and L else []
    return []


def is_vector_relation(statement: Expr) -> bool:
    return statement.op in ("eq", "ne") and statement.args[0].sort == VECTOR


def vector_premises(goal: Goal) -> list[Expr]:
    """The hypotheses that compare vectors, or real numbers made from vectors; but not those that name a minimiser."""
    comparisons = (h for h in goal.hypotheses if not is_scalar(h) and h not in stationary(goal))
    return [
        h for h in comparisons if is_vector_relation(h) or (is_comparison(h) and h.op != "ne" and slack(h).sort.is_real)
    ]


def rational_root(q: fmpq | None) -> fmpq | None:
    return fmpq((q.p * q.q).isqrt(), q.q) if q is not None and q >= 0 and (q.p * q.q).is_square() else None


def _given_terms(goal: Goal) -> Iterator[Expr]:
    """Equations solved for a term of a sequence of numbers. No rewriting reaches such a term inside a run's lines."""
    for h in (h for h in goal.hypotheses if h.op == "eq" and is_comparison(h) and is_scalar(h)):
        for term in [atom for atom in atoms_of(slack(h)) if atom.op == "at"][:1]:
            if line := combination(slack(h), [term, ONE], partial(is_, term)):
                yield eq(term, tidy(-line[1] / line[0]))


class Setting:
    """`ring` covers the terms, and the value and gradient of each function wherever the terms use either."""

    def __init__(self, goal: Goal, terms: Sequence[Expr], unrolling: Unrolling | None = None) -> None:
        self.goal = goal
        self._lines = list(unrolling.definitions) if unrolling else []
        self.definitions = (*stationary(goal), *_given_terms(goal), *self._lines)
        uses = self._uses([*terms, *(side for equation in self.definitions for side in equation.args)])
        oracle = [call(op, *use.args) for use in uses for op in ("grad", "value")]
        ends = (end for h in memberships(goal) for end in h.args[1].args)
        covered = [*terms, *oracle, *ends, *map(slack, scalar_bounds(goal))]
        self.ring = Expansion(covered, self.definitions)
        if any("sqrt" in term.ops for term in covered):
            roots = [t for t in reachable(covered) if t.op == "sqrt"]
            radicands = ((t, self.ring.quotient(t.args[0])) for t in roots)
            numerals = ((t, self.ring.expression(top).rational) for t, (top, bottom) in radicands if bottom.is_one())
            exact = [eq(t, root) for t, q in numerals if (root := rational_root(q)) is not None]
            self.definitions = (*exact, *self.definitions)
            self.ring = Expansion(covered, self.definitions)

    @staticmethod
    def _uses(terms: Iterable[Expr]) -> list[Expr]:
        return [node for node in reachable(terms) if node.op in ("grad", "value")]

    def points(self, f: Expr, terms: Sequence[Expr]) -> list[Expr]:
        """The distinct points at which the terms use f, directly or through definitions, in the order of the run."""
        direct = self._uses(terms)
        atoms = {i for term in (*terms, *(use.args[1] for use in direct)) for i in self._support(term)}
        uses = (use for use in self._uses(line.args[1] for line in self._lines) if self._support(use) & atoms)
        found = {str(self.ring.quotient(use.args[1])): use.args[1] for use in (*uses, *direct) if use.args[0] is f}
        return list(found.values())

    def _support(self, term: Expr) -> set[int]:
        if not self._lines:
            return set()
        top = (self.ring.quotient if term.sort == VECTOR else self.ring.form)(term)[0]
        return {i for i, degree in enumerate(top.degrees()) if degree > 0}

    def links(self, terms: Sequence[Expr]) -> Links:
        found = Links([], [], [])
        for membership in memberships(self.goal):
            f, backward = membership.args[0], classes.curvature(membership)[0] is not ZERO
            centres = minimisers(self.goal, f)
            points = [x for x in self.points(f, terms) if x not in centres]
            for (i, x), (j, y) in permutations(enumerate([*points, *centres]), 2):
                link = membership, x, y
                found.every.append(link)
                if abs(i - j) == 1 or max(i, j) >= len(points):
                    found.near.append(link)
                    if j < len(points) and (i < j or i >= len(points) or backward):
                        found.usual.append(link)
        return found
