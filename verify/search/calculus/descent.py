"""Proving 0 <= f by calculus: f falls toward some point and rises after it, and is not negative there.

Each step trades the goal for the sign of a derivative and for the value at one point, which has one variable less.
Repeated at a tight point, this is Taylor's theorem. Where no point serves for the whole domain, it is cut: the
derivative settles the piece next to a tight, singular or infinite end, and boxes settle the rest. Sample points choose
among the steps, so that few are tried in vain.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import le
from symbolic.language.sorts import REAL, SortError
from symbolic.language.traversal import replace
from symbolic.language.tree import ONE, ZERO, Expr
from verify.kernel.goal import Goal, Rejected
from verify.kernel.intervals import Interval
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.search.calculus import anchors, renaming, reshaping, substitution
from verify.search.calculus.boxes import Unclosed, subdivide
from verify.search.calculus.dominance import by_dominance
from verify.search.calculus.means import by_means
from verify.search.calculus.monotonicity import Cut, Move, Survey
from verify.search.calculus.multiples import Form, cleared, divisors, isolated, slope
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.taylor import by_amplitude, by_dropping, by_tangents
from verify.search.calculus.term_bounds import by_known_bounds
from verify.search.core.attempt import Attempt, OutOfTime, Prover, Stuck
from verify.search.polynomial.squaring import by_squaring
from verify.search.signs.samples import Samples
from verify.search.terms.rational import atoms, tidy, vanishes
from verify.search.terms.roots import plain_roots
from verify.search.terms.transcendental import is_power, transcendentals

_MAX_DEPTH, _MAX_MOVES, _MAX_SIZE = 32, 6, 6000
_FEW_CUTS, _SOME_CUTS, MANY_CUTS = 6, 120, 40_000
_SHORT_TRIES = (1.0, 0.7, 0.5, 0.5, 0.5, 0.5)
_SAFE = 0.05
"""A move that costs no more than this loses nothing."""
_CASES = (
    reshaping.at_each_solution,
    reshaping.at_a_gap,
    reshaping.without_corner,
    reshaping.at_a_zero_base,
    reshaping.at_a_trivial_end,
)


def descend(at: Attempt, depth: int = 0) -> None:
    """Close an inequality, or raise `Stuck`. The answer is remembered, since a longer try repeats a short one."""
    search, overruns = at.search, at.search.overruns
    if (key := (at.goal, search.quick, descend)) in search.failed:
        raise Stuck(at.goal)
    try:
        at.remembering(partial(_descend, depth=depth))
    except Stuck as stuck:
        if depth < 3 and search.overruns == overruns and not isinstance(stuck, OutOfTime):  # deeper, it tries less
            search.failed.add(key)
        raise


def _descend(at: Attempt, depth: int) -> None:
    conclusion, deeper = at.goal.conclusion, partial(descend, depth=depth + 1)
    f, samples = slack(conclusion), Samples.of(at.goal)
    signs = samples.signs(f)
    if (
        depth > _MAX_DEPTH
        or conclusion.size > _MAX_SIZE
        or -1 in signs
        or (conclusion.op == "lt" and (set(signs) == {0} or _touches_zero(at.goal, samples)))
    ):
        raise Stuck(at.goal)
    if not any(t.free for t in transcendentals(conclusion)) or vanishes(f):
        return _by_algebra(at, samples)
    if at.tries(partial(subdivide, limit=_FEW_CUTS)):
        return None
    if (simpler := reshaping.prepared(at)) is not at:
        return descend(simpler, depth)
    trouble: dict[Expr, Interval] = {}
    if 1 in signs:
        try:
            return subdivide(at, _SOME_CUTS if len(f.free) == 1 or depth == 0 else 4 * _FEW_CUTS)
        except Unclosed as unclosed:
            trouble = unclosed.place
    if any(cases(at, deeper) for cases in _CASES):
        return None
    normal = normalise(at, hypotheses=False)
    longer = normal.goal.conclusion.size > 1.5 * conclusion.size + 8
    if normal.goal.conclusion is not conclusion and not longer and normal.tries(deeper, 0.8):
        return None
    if (len(f.free) > 1 or 1 not in signs or f.size < 8) and at.shows(conclusion, seconds=0.1):
        return at.solve()
    moves = list(_moves(at, samples, trouble, deeper)) if samples.points else []
    if longer:
        moves.append(Move((1.1,), lambda at: deeper(normalise(at, hypotheses=False))))
    moves.sort(key=lambda move: move.cost)
    moves = [move for i, move in enumerate(moves) if all(move.run != other.run for other in moves[:i])]
    if _by_some_move(at, moves[: _MAX_MOVES if depth < 4 else 4], depth):
        return None
    return subdivide(at, MANY_CUTS if depth < 3 else 4 * _SOME_CUTS)


def _touches_zero(goal: Goal, samples: Samples) -> bool:
    """Does the slack of a goal in one variable vanish at a special point of the domain, which no sample would hit?"""
    f = slack(goal.conclusion)
    if len(goal.free) != 1 or not f.free or not all(map(is_comparison, goal.hypotheses)):
        return False
    (x,) = f.free
    return any(
        samples.sign(replace(f, {x: c})) == 0
        and all(samples.sign(replace(slack(h), {x: c})) in SLACK_SIGNS[h.op] for h in goal.hypotheses)
        for c in anchors.coincidences(f, x)
        if x.sort == REAL and samples.is_inside(x, c)
    )


def _by_algebra(at: Attempt, samples: Samples) -> None:
    """Without the values at earlier anchors, which would only mislead it, and with its constants enclosed."""
    if samples.points and at.goal.conclusion.free:
        at = at.keep(lambda h: h.free)
        if at.goal.ops & {"sqrt"} and at.tries(partial(subdivide, limit=_FEW_CUTS)):
            return
        if any(at.tries(reduction, 0.8) for reduction in reshaping.by_roots(at, Attempt.solve)):
            return
    at.solve()


def _by_some_move(at: Attempt, moves: list[Move], depth: int) -> bool:
    """Most proofs are short, so while there is time each move has a short try before any has a long one."""
    unfinished = []
    for move, seconds in zip(moves, _SHORT_TRIES, strict=False):
        before, safe = at.search.seconds_left, move.cost[0] <= _SAFE
        brief = before > 2 * _SHORT_TRIES[0] and not safe
        if at.tries(move.run, seconds / before if brief else 0.9 if safe else 0.6):
            return True
        if brief and before - at.search.seconds_left > seconds / 2:
            unfinished.append(move)
    return any(at.tries(move.run, 0.7) for move in unfinished)


def _is_tower(t: Expr) -> bool:
    """An exponential that no derivative removes, though a logarithm does."""
    if is_power(t):
        return bool(t.args[0].free and t.args[1].free)
    return t.op == "exp" and any(x in tidy(slope(t.args[0], x)).free for x in t.free)


def _moves(at: Attempt, samples: Samples, trouble: dict[Expr, Interval], by: Prover) -> Iterator[Move]:
    f = slack(at.goal.conclusion)
    base, terms = cleared(f, samples), transcendentals(f)
    if factoring := reshaping.by_factors(at, by):
        yield Move((0,), factoring)
    if logarithms := reshaping.by_logarithms(at, by):
        both, prover = logarithms
        yield Move(((0.3 if any(map(_is_tower, terms)) else 1.8) if both else 2.3,), prover)
    if any(t.op == "sqrt" and transcendentals(t) for t in atoms(f)):
        yield Move((0.5,), partial(by_squaring))
    yield from (Move((0.1,), reduction) for reduction in reshaping.by_roots(at, by))
    if any(h.op in ("lt", "le") and len(h.free) > 1 and "log" in h.ops for h in at.goal.hypotheses) and not any(
        map(is_power, terms)
    ):
        yield Move((0.1,), partial(by_known_bounds, seconds=0.4))
    yield from renaming.moves(at, by)
    if base:
        yield from by_means(at, base, by)
        yield from by_amplitude(at, base, by)
        yield from by_tangents(at, base, by)
        yield from by_dropping(at, base, by)
    yield from (Move((cost,), prover) for cost, prover in reshaping.by_exponentials(at, by))
    if any(t.op in reshaping.DEFINED for t in terms):
        yield Move((2.4,), partial(reshaping.by_definitions, by=by))
    for x in sorted(f.free, key=repr):
        at.check_time()
        if periodic := substitution.periodic(at, x, by):
            yield Move((0.2,), periodic)
        elif reciprocal := substitution.reciprocal(at, x, by):
            yield Move((2.2 if len(f.free) == 1 else 6,), reciprocal)
        if base and len(f.free) == 1:
            yield from by_dominance(at, base, x, by)
        forms = [Form(f)] + ([base] if base and base.factors else [])
        for divisor in dict.fromkeys(divisors(base.g, x)) if base else ():
            if (sign := samples.sign(divisor)) and base:
                forms.append(isolated(base, divisor if sign > 0 else -divisor, x))
            else:
                crossings = (c for c in plain_roots(divisor, x) if not c.free and samples.sign(x - c) is None)
                yield from (Move((3,), Cut(le(x, c), by, by)) for c in crossings)
        found = list(anchors.recognised(trouble[x])) if x in trouble and len(f.free) == 1 else []
        yield from (Move((3.5,), Cut(le(x, c), by, by)) for c in found if samples.sign(x - c) is None)
        ends = anchors.ends(at.goal, x)
        others = sorted(f.free - {x}, key=repr)
        points = [*ends, *found, *anchors.coincidences(f, x), ZERO, ONE, *others, *(-y for y in others)]
        for form in forms:
            with suppress(Rejected, SortError):
                yield from Survey(at, samples, x, form, by).moves(points, ends, trouble.get(x))
