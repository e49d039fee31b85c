"""Terms of runs and powers of a matrix, written through as few earlier ones as their definitions allow.

At a numeric index that means the start values. Otherwise it means the state at the lowest index that the goal mentions:
with x[k] and x[k + 2] in the goal, a two-step recurrence leaves x[k] and x[k + 1].
"""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import cache, partial

from symbolic.language.build import all_of, eq, forall, interval, le, ne
from symbolic.language.runs import at as term_at
from symbolic.language.runs import components, recurrence_of
from symbolic.language.sorts import BOOL, INT, VECTOR
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import App, Bind, Expr, Num
from verify.kernel.matrices import expanded, grid, is_fixed, literal
from verify.kernel.numerals import rational_value
from verify.kernel.rules import definitions, logic, matrices, sums
from verify.kernel.rules.spectra import SPECTRAL
from verify.search.core.attempt import Attempt, Stuck
from verify.search.sequences.moves import parameters_show, repeatedly, use_equation
from verify.search.terms.linear import Affine, Direction, affine
from verify.search.terms.rational import identity, occurring

FURTHEST_INDEX = 400
FURTHEST_SHIFT = 12


def is_term(expr: Expr) -> bool:
    """A term of a run; the terms that say whether those are defined are left to `terms_defined`."""
    return expr.op == "at" and expr.args[0].op == "component" and expr.sort != BOOL


def is_free(term: Expr) -> bool:
    """Is this term's sequence given by no general line?"""
    return term.args[0].op != "component" or recurrence_of(term.args[0]).step is None


def unfold_terms(at: Attempt, wanted: Callable[[Expr], bool] = lambda term: True) -> Attempt:
    """Normalise every index, and unfold the wanted terms of runs and the powers of matrices."""
    return repeatedly(
        at,
        tidy_index,
        _by_entries,
        lambda at: numeric_term(at, wanted),
        lambda at: shifted_term(at, wanted),
        shifted_matrix_power,
        _tabulated,
    )


def tidy_index(at: Attempt) -> Attempt:
    for node in occurring(at, lambda node: node.op in ("at", "matpow")):
        index = node.args[1]
        if index.sort == INT and (tidy := affine(index).term) is not index:
            return at.rewrite(index, tidy, identity)
    return at


def numeric_term(at: Attempt, wanted: Callable[[Expr], bool]) -> Attempt:
    """The latest term goes first, so that each is unfolded once."""
    ready = [
        (n, node)
        for node in occurring(at, lambda node: node.op == "at" and node.args[0].op in ("component", "table"))
        if node.sort != BOOL and wanted(node) and (n := node.args[1].rational) is not None and n.q == 1
    ]
    if not ready or max(n for n, _ in ready) > FURTHEST_INDEX:
        return at
    _, latest = max(ready, key=lambda pair: pair[0])
    return _by_entries(use_equation(at.then(definitions.unfold, latest), latest))


def shifted_term(at: Attempt, wanted: Callable[[Expr], bool]) -> Attempt:
    terms = [node for node in occurring(at, is_term) if node.args[1].sort == INT and affine(node.args[1]).direction]
    floors: dict[tuple[Expr, Direction], int] = {}
    for node in terms:
        floors[_track(node)] = min(_offset(node), floors.get(_track(node), _offset(node)))
    for node in sorted(filter(wanted, terms), key=_offset, reverse=True):
        floor = floors[_track(node)]
        if (
            _offset(node) - floor <= FURTHEST_SHIFT
            and _rests_above(node, floor)
            and parameters_show(at, line_applies(node))
        ):
            return unfold_term(at, node)
    return at


def unfold_term(at: Attempt, node: Expr) -> Attempt:
    """Put its general line for one term of a run."""
    return _by_entries(use_equation(at.then(definitions.recur, node, _step_index(node)), node))


def line_applies(node: Expr) -> Expr:
    r = recurrence_of(node.args[0])
    return all_of(le(0, _step_index(node)), *(ne(node.args[1], n) for n in r.starts if n >= r.offset))


def _step_index(node: Expr) -> Expr:
    return affine(node.args[1] - recurrence_of(node.args[0]).offset).term


def _track(node: Expr) -> tuple[Expr, Direction]:
    return node.args[0].args[0], affine(node.args[1]).direction


def _offset(node: Expr) -> int:
    return affine(node.args[1]).offset


@cache
def _rests_above(node: Expr, floor: int) -> bool:
    """Has the term a general line that refers to nothing below the floor?"""
    step = recurrence_of(node.args[0]).step
    if step is None:
        return False
    earlier = [t for t in subterms(body_at(step, _step_index(node))) if is_term(t) and _track(t) == _track(node)]
    return all(_offset(t) >= floor for t in earlier)


def shifted_matrix_power(at: Attempt) -> Attempt:
    """M^(t + 2) becomes M²·M^t if M^t occurs too."""
    powers = list(occurring(at, lambda p: p.op == "matpow" and p.args[1].sort == INT))
    for high in powers:
        M, (direction, offset) = high.args[0], affine(high.args[1])
        lowest = min(_offset(p) for p in powers if p.args[0] is M and affine(p.args[1]).direction == direction)
        n = Affine(direction, lowest).term
        if direction and 0 < offset - lowest <= FURTHEST_SHIFT and parameters_show(at, le(0, n)):
            return _by_entries(use_equation(at.then(sums.matrix_power, high, Num(offset - lowest), n), high))
    return at


def _tabulated(at: Attempt) -> Attempt:
    """A term of a witness's sequence, where it is known whether the index is one of those that are listed."""
    for term, listed in _table_terms(at):
        index = term.args[1]
        if parameters_show(at, *(ne(index, n) for n in listed)):
            at = at.then(definitions.unfold, term)
            if listed:
                known = definitions.definition(term)
                at = at.then(logic.instantiate, known, ()).without(known)
            return use_equation(at, term)
        for n in (n for n in listed if parameters_show(at, eq(index, n))):
            return at.rewrite(term, term_at(term.args[0], n), partial(_at_equal_indices, index, n))
    return at


def _at_equal_indices(index: Expr, n: Expr, at: Attempt) -> None:
    identity(at.rewrite(index, n, within=(at.goal.conclusion,)))


def _table_terms(at: Attempt) -> Iterator[tuple[Expr, tuple[Expr, ...]]]:
    """At an index that is not a number, each with the indices at which its sequence has a value of its own."""
    wanted = occurring(at, lambda t: t.op == "at" and t.sort.is_number and t.args[1].free and t.args[1].sort == INT)
    for term in wanted if "table" in at.goal.ops else ():
        if (x := term.args[0]).op == "table":
            yield term, x.args[1::2]
        elif x.op == "component" and is_free(term) and recurrence_of(x).rest.op == "table":
            yield term, tuple(map(Num, recurrence_of(x).starts))


def undecided_index(at: Attempt) -> Expr | None:
    """Whether an index is one that a witness's sequence lists."""
    equations = (eq(term.args[1], n) for term, listed in _table_terms(at) for n in listed)
    return next((equation for equation in equations if at.decides(equation) is None), None)


def _by_entries(at: Attempt) -> Attempt:
    opens = not at.goal.ops.isdisjoint(("column", "entry")) and any(expanded(s) is not s for s in at.goal.statements)
    return at.then(matrices.entrywise) if opens else at


def with_entries(at: Attempt) -> Attempt:
    """Write out each power of a matrix of which the conclusion takes a norm or an eigenvalue."""
    for whole in [t for t in subterms(at.goal.conclusion) if t.op in SPECTRAL and t.args[0].op == "matpow"]:
        if is_fixed(power := whole.args[0]):
            at = at.rewrite(
                power, literal(grid(power)), lambda side: side.then(matrices.entrywise).solve(), (at.goal.conclusion,)
            )
    return at


def with_start_values(at: Attempt) -> Attempt:
    """Unfold terms at numeric indices, but for points of a function's space, whose tactics keep them as they are."""

    def step(at: Attempt) -> Attempt:
        for node in occurring(at, lambda node: node.op == "at" and node.sort != VECTOR):
            index = node.args[1]
            if not isinstance(index, Num) and (n := rational_value(index)) is not None:
                return at.rewrite(index, Num(n))
        return numeric_term(at, lambda node: node.sort != VECTOR)

    return repeatedly(at, step)


def by_start_values(at: Attempt) -> None:
    if (unfolded := with_start_values(at)) is not at:
        unfolded.solve()


def _defined_up_to(at: Attempt, run: Bind, index: Expr) -> None:
    """By induction, where something is assumed of the first steps alone."""
    if not any(h.op == "forall" and h.args[0].op == "[]" for h in at.goal.hypotheses):
        raise Stuck(at.goal)
    i = at.fresh("i", INT)
    state = all_of(*(term_at(x, i) for x in components(run) if recurrence_of(x).offset > 0))
    each = forall(i, interval(0, index), state)

    def by_lines(goal: Attempt) -> None:
        for _ in range(FURTHEST_SHIFT):
            terms = (t for t in subterms(goal.goal.conclusion) if t.op == "at" and t.sort == BOOL)
            if node := next((t for t in terms if not goal.goal.evident(t)), None):
                goal = unfold_term(goal, node)
        goal.solve()

    def by_induction(goal: Attempt) -> None:
        base, step = goal.apply(logic.induct, i)
        by_lines(step)
        base.solve()

    by_lines(at.have(each, by_induction).then(logic.instantiate, each, (index,)))


def terms_defined(at: Attempt) -> None:
    """That a term of a run has a value: because all its terms have, or else by the lines that lead to it."""
    match at.goal.conclusion:
        case App("at", (App("component", (Bind() as run, _)) as x, index)):
            # Where something is assumed of the first steps alone, the later terms may well have no value.
            is_partial = any(
                h.op == "forall" and h.args[0].op == "[]" and "member" in h.ops for h in at.goal.hypotheses
            )
            with at.search.glancing(0.1) if is_partial else nullcontext():
                if at.tries(lambda at: at.keep(lambda h: h.free <= run.free).close(definitions.all_terms), 0.8):
                    return
                if at.tries(lambda at: at.close(definitions.all_terms), 0.5):
                    return
            if (n := rational_value(index)) is None:
                _defined_up_to(at, run, index)
                return
            node = term_at(x, Num(n))
            use_equation(at.rewrite(index, Num(n)).then(definitions.unfold, node), node).solve()
