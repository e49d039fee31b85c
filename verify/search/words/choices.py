"""Values for a vector or a matrix that is to exist, or that minimises a quadratic."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from symbolic.language.build import TRUE, all_of, call, eq, le, ne, with_size
from symbolic.language.declared import parts_of
from symbolic.language.operations.blocks import MATRIX_DOMAINS
from symbolic.language.sizes import dimensions, is_sized, same
from symbolic.language.traversal import body_at, fresh, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.goal import Goal, require
from verify.kernel.rules import extrema, logic, words
from verify.kernel.words.algebra import Table, table
from verify.kernel.words.letters import SINGLE
from verify.kernel.words.scalars import UNIT, parts, scalar
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import put_in
from verify.search.words.prover import fitted
from verify.search.words.setting import Setting

MOST_CANDIDATES = 8


def _size(binder: Expr) -> tuple[Expr, Expr] | None:
    kinds = (
        [d for d in parts_of(binder.args[0]) if d.op in MATRIX_DOMAINS]
        if isinstance(binder, Bind) and binder.args
        else []
    )
    return (kinds[0].args[0], kinds[0].args[-1]) if kinds else None


def _stationary(at: Attempt, y: Var, n: Expr, quadratic: Expr) -> tuple[Expr, Expr]:
    """H and −inv(H)·g, where the gradient in y is a multiple of Hy + g."""
    setting = Setting(Attempt(Goal(at.goal.hypotheses, le(0, quadratic)), at.search), 0)
    algebra, column = setting.algebra, setting.algebra.of(with_size(y, n, ONE))
    require(len(column.rows) == 1, "the vector is cut into blocks")
    (((letter,),),) = column.blocks.values()
    top, bottom = parts(algebra.of(quadratic).number)
    H, g = Table(column.rows, column.rows, {}), Table(column.rows, (SINGLE,), {})
    for monomial, c in top.items():
        own = [x for x in monomial if y in setting.atom(x).free]
        require(
            len(own) <= 1 and all(isinstance(algebra.atoms[x], tuple) for x in own), "the function is not quadratic"
        )
        for word in (w for x in own if isinstance(w := algebra.atoms[x], tuple)):
            weight = scalar({tuple(x for x in monomial if x not in own): c}, bottom)
            for w in (w[1:] for w in (word, algebra.transposed(word)) if w[0] == algebra.flip[letter]):
                if w[-1] == letter:
                    H += table(H.rows, H.columns, [((0, 0), {w[:-1]: weight})])
                else:
                    g += table(g.rows, g.columns, [((0, 0), {w: weight})])
    require(H.blocks, "the function is linear")
    scale = UNIT / next(iter(H.blocks[0, 0].values()))
    scale = scale if isinstance(scale, type(UNIT)) else UNIT
    M = setting.matrix(H.times(scale))
    return M, call("inv", M) * setting.matrix(g.times(-scale))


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


def _candidates(at: Attempt, binder: Bind, n: Expr, m: Expr) -> Iterator[Expr]:
    body, goal = binder.body, at.goal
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
