"""Values for a vector or a matrix that is to exist, or that minimises a quadratic."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from symbolic.language.build import TRUE, all_of, call, conjuncts, eq, le, ne, with_size
from symbolic.language.declared import parts_of
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.sizes import dimensions, is_sized, same
from symbolic.language.sorts import SortError
from symbolic.language.traversal import body_at, fresh, replace, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import plain
from verify.kernel.rules import extrema, logic, words
from verify.kernel.words.scalars import UNIT
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.logic.moves import put_in
from verify.search.words.forms import quadratic
from verify.search.words.prover import fitted
from verify.search.words.setting import Setting, as_array
from verify.search.words.spectra import by_an_extreme_vector

MOST_CANDIDATES = 8


def _size(binder: Expr) -> tuple[Expr, Expr] | None:
    kinds = (
        [d for d in parts_of(binder.args[0]) if d.op in MATRIX_DOMAINS]
        if isinstance(binder, Bind) and binder.args
        else []
    )
    return (kinds[0].args[0], kinds[0].args[-1]) if kinds else None


def _stationary(at: Attempt, y: Var, n: Expr, function: Expr) -> tuple[Expr, Expr]:
    """H and −inv(H)·g, where the gradient in y is a multiple of Hy + g."""
    setting = Setting(Attempt(Goal(at.goal.hypotheses, le(0, function)), at.search), 0)
    H, g = quadratic(setting, with_size(y, n, ONE), function)
    scale = UNIT / next(c for p in H.blocks.values() for c in p.values())
    scale = scale if isinstance(scale, type(UNIT)) else UNIT
    M = as_array(setting.matrix(H.times(scale)))
    return M, as_array(call("inv", M) * as_array(setting.matrix(g.times(-scale))))


def by_quadratic_extremum(at: Attempt) -> None:
    """Put its value for the least or the greatest value of a quadratic on all vectors."""
    for binder in subterms(*at.goal.statements):
        if isinstance(binder, Bind) and binder.op in extrema.VALUES and (size := _size(binder)) and size[1] is ONE:
            y = at.fresh("y", binder.variables[0].sort)
            M, point = _stationary(at, y, size[0], body_at(binder, y))
            at, best = at.have(ne(call("det", M), 0)), body_at(binder, point)
            known = all_of(call("finite", binder), eq(binder, best))
            fitted(put_in(at.have(known, partial(_attained, binder, point)), known)).solve()
            return


def with_extrema_solved(statement: Expr) -> Expr:
    """With its stationary value for each extremum of a quadratic. That is only a guess, for a search to go by."""

    def solved(node: Expr) -> Expr:
        binder = node.args[0] if node.op == "provided" else node
        if isinstance(binder, Bind) and binder.op in extrema.VALUES and (size := _size(binder)) and size[1] is ONE:
            y, at = fresh("y", statement.free, binder.variables[0].sort), Attempt(Goal((), TRUE), Search.lasting(1))
            with suppress(Rejected, SortError, Stuck):
                return body_at(binder, _stationary(at, y, size[0], plain(body_at(binder, y)))[1])
        return node

    return replace(statement, {node: new for node in subterms(statement) if (new := solved(node)) is not node})


def _attained(binder: Bind, point: Expr, at: Attempt) -> None:
    best = body_at(binder, point)
    at = at.then(extrema.bounded, binder, best).then(extrema.extreme, binder)
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (point,))
    at.fact("antisymmetry", binder, best).solve()


def by_a_candidate(at: Attempt) -> None:
    binder = at.goal.conclusion
    if isinstance(binder, Bind) and binder.op == "exists" and (size := _size(binder)):
        fitting = (
            value
            for value in _candidates(at, binder, *size)
            if same(dimensions(value).rows, size[0]) and same(dimensions(value).columns, size[1])
            if value.sort.within(binder.variables[0].sort)
        )
        for value in islice(dict.fromkeys(fitting), MOST_CANDIDATES):
            if at.tries(lambda at: fitted(at.then(logic.choose, value)).solve(), 0.4):  # noqa: B023
                return
        by_an_extreme_vector(at)


def _candidates(at: Attempt, binder: Bind, n: Expr, m: Expr) -> Iterator[Expr]:
    body, goal = (conjuncts(binder.body) or (TRUE,))[-1], at.goal
    if isinstance(body, Bind) and body.op == "forall" and body.body.op == "le" and m is ONE:
        y = fresh("y", (*goal.free, *binder.variables), body.variables[0].sort)
        yield _stationary(at, y, n, words.gap(body_at(body, y)))[1]
    if body is TRUE:
        yield call("zeros", n, m)
    named = [t for t in subterms(binder, under_binders=True) if t.op in ("sized", "variable") and t.free <= goal.free]
    named = [t for t in named if t.sort.is_matrix and is_sized(t)]
    for h in goal.hypotheses:
        solver, A = (
            ("lyap", h.args[0])
            if h.op == "hurwitz"
            else ("dlyap", h.args[0].args[0])
            if h.op == "lt" and h.args[0].op == "spectral_radius"
            else ("", h)
        )
        for Q in (Q for Q in named if solver and Q is not A and dimensions(Q).fit(dimensions(A))):
            one = call("eye", dimensions(A).rows)
            yield from (call(solver, B, R) for B in (call("transpose", A), A) for R in (Q, Q + one))
        if solver:
            yield from (call(solver, B, call("eye", dimensions(A).rows)) for B in (call("transpose", A), A))
    assumed = (
        t for t in subterms(*goal.hypotheses) if t.op in ("sized", "variable") and t.sort.is_matrix and is_sized(t)
    )
    yield from (t for t in assumed if t not in named)
    for A in named:
        is_square = same(dimensions(A).rows, dimensions(A).columns)
        inverse = call("inv" if is_square and goal.evident(ne(call("det", A), 0)) else "pinv", A)
        if is_square and (goal.evident(call("psd", A)) or goal.evident(call("pd", A))):
            yield call("sqrtm", A)
        yield from (
            A,
            inverse,
            *(inverse * b for b in named if b is not A and same(dimensions(b).rows, dimensions(A).rows)),
        )
    yield from (call("eye", n), call("zeros", n, m))
