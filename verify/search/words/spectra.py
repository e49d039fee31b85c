"""Goals about eigenvalues: one eigenvalue at a time, by a Lyapunov matrix, or at a vector where an extreme is taken."""

from itertools import product

from symbolic.language.build import call, le, lt
from symbolic.language.sizes import dimensions, is_sized
from symbolic.language.sorts import REAL, SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.rules import eigenvalues, logic, words
from verify.kernel.words.relations import symmetric_in
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import with_plain_hypotheses
from verify.search.words.facts import sources
from verify.search.words.identities import with_equation
from verify.search.words.numbers import as_numbers, by_bounds, measures
from verify.search.words.setting import Setting, has_arrays, is_letter, is_of_open_size

_EXTREMES = {"eig_max": "matrix-form-greatest-is-eigenvalue", "eig_min": "matrix-form-least-is-eigenvalue"}
_ATTAINED = {
    "eig_max": "matrix-form-greatest-eigenvector",
    "eig_min": "matrix-form-least-eigenvector",
    "norm": "matrix-form-singular-vector",
}


def is_function_of(A: Expr, statement: Expr) -> bool:
    try:
        eigenvalues.Diagonal(A, Var("")).sufficient(statement)
    except (Rejected, SortError):
        return False
    return A in subterms(statement)


def _at_the_eigenvalue(at: Attempt) -> None:
    """Blocks of a fixed size are left to the tactics for those."""
    if not has_arrays(at.goal.conclusion) or is_of_open_size(at.goal.conclusion):
        by_bounds(at)
    elif not at.tries(lambda at: as_numbers(at).solve(), 0.1):
        at.keep(lambda h: not is_of_open_size(h)).solve()


def by_each_eigenvalue(at: Attempt, then: Prover = _at_the_eigenvalue) -> None:
    for A in sorted(filter(None, map(symmetric_in, at.goal.hypotheses)), key=lambda A: A.size):
        if is_function_of(A, at.goal.conclusion):
            eigenvalue = at.fresh("lambda", REAL)
            at = at.then(eigenvalues.each_eigenvalue, A, eigenvalue)
            for h in at.goal.hypotheses:
                if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == REAL and "det" in h.ops:
                    at = with_plain_hypotheses(at.then(logic.instantiate, h, (eigenvalue,)).without(h))
            then(at.keep(lambda h: h is not eigenvalues.Diagonal(A, eigenvalue).is_eigenvalue))  # noqa: B023
            return


def by_one_eigenvalue(at: Attempt) -> None:
    """Where a number is an eigenvalue, by assumption or as an extreme one, what is known of the matrix holds of it."""
    for t in measures([at.goal.conclusion]):
        if t.op in _EXTREMES and any(
            is_function_of(t.args[0], le(u, u)) for u in measures([at.goal.conclusion]) if u.args != t.args
        ):
            at = at.fact(_EXTREMES[t.op], dimensions(t.args[0]).rows, t.args[0])
    goal, known = at.goal, at
    for A, h in product(filter(None, map(symmetric_in, goal.hypotheses)), goal.hypotheses):
        match h:
            case App("eq", (App("det", (App("sub", (B, App("mul", (eigenvalue, App("eye"))))),)), zero)):
                own = (le(t, t) for t in measures([goal.conclusion]) if t.op not in _EXTREMES or t.args[0] is not A)
                statements = (*filter(_is_plain, goal.hypotheses), *own)
                for statement in statements if B is A and zero is ZERO else ():
                    if statement.op != "eq" and is_function_of(A, statement) and at.shows(*_conditions(A, statement)):
                        known = known.have(statement, lambda same: same.close(words.congruences, (), 0, (), ()))
                        known = known.then(eigenvalues.one_eigenvalue, A, eigenvalue, statement)
    if known is not at:
        as_numbers(known).solve()


def _is_plain(hypothesis: Expr) -> bool:
    """Not one of the laws of a norm, which say nothing new at an eigenvalue."""
    return hypothesis.op not in ("psd", "pd") or "norm" not in hypothesis.ops


def _conditions(A: Expr, statement: Expr) -> list[Expr]:
    (reader := eigenvalues.Diagonal(A, Var(""))).statement(statement)
    return reader.conditions


def stability(solver: str, A: Expr) -> Expr:
    return call("hurwitz", A) if solver == "lyap" else lt(call("spectral_radius", A), 1)


def with_stability(at: Attempt) -> Attempt:
    """Of the matrix of each Lyapunov equation whose solution the goal names."""
    for X in [t for t in subterms(*at.goal.statements) if t.op in ("lyap", "dlyap")]:
        stable = stability(X.op, X.args[0])
        if stable is not at.goal.conclusion and at.shows(stable):
            at = at.have(stable)
    return at


def by_a_stable_twin(at: Attempt) -> None:
    """A matrix is Hurwitz if it multiplies out to one that is, or to the transpose of one."""
    (A,), setting = at.goal.conclusion.args, Setting(at)
    for B in (h.args[0] for h in at.goal.hypotheses if h.op == "hurwitz" and is_sized(h.args[0])):
        for twin in (B, call("transpose", B)) if dimensions(B).fit(dimensions(A)) else ():
            if not setting.value(A - twin).blocks:
                at = at if twin is B else at.fact("matrix-use-stable", dimensions(B).rows, B)
                with_equation(at, setting, A, twin).rewrite(A, twin, within=[at.goal.conclusion]).apply(
                    logic.assumption
                )
                return


def obtained(at: Attempt, name: str = "") -> tuple[Attempt, Expr]:
    """Name what the latest hypothesis says to exist."""
    binder = at.goal.hypotheses[-1]
    assert isinstance(binder, Bind)
    x = at.fresh(name or binder.variables[0].name, binder.variables[0].sort)
    at = at.then(logic.obtain, binder, x)
    return at, next((t for t in subterms(*at.goal.hypotheses) if t.op == "sized" and t.args[0] is x), x)


def by_what_exists(at: Attempt) -> None:
    """Put for each hypothesis of stability its Lyapunov matrix, and for a singular matrix its null vector."""
    used = []
    for name, values, hypothesis in list(sources(at.goal)):
        at = obtained(at.fact(name, *values))[0]
        used.append(hypothesis)
    if used:
        at.without(*used, *(h for h in at.goal.hypotheses if h.op == "hurwitz")).solve()


def by_roots(at: Attempt) -> None:
    """Write a matrix as the square of its root."""
    roots = [t for t in subterms(at.goal.conclusion) if t.op == "sqrtm" and is_letter(t.args[0])]
    for root in roots:
        (A,) = root.args
        at, S = obtained(at.fact("matrix-form-root", dimensions(A).rows, A), "S")
        at = at.rewrite(root, S).rewrite(A, S * S)
    if roots:
        at.solve()


def by_an_extreme_vector(at: Attempt) -> None:
    """A lower bound on a norm or a greatest eigenvalue, or an upper one on a least: from a vector that attains it."""
    conclusion = at.goal.conclusion
    terms = [t for t in subterms(conclusion, under_binders=True) if t.op in _ATTAINED and t.free <= at.goal.free]
    if any(x.name.startswith("extreme") for x in at.goal.free) or any(
        1 in (t.args[0].sort.shape or (1,)) for t in terms
    ):
        return
    for term in terms:
        if conclusion.op == "exists" or term in subterms(conclusion.args[term.op != "eig_min"]):
            size = dimensions(A := term.args[0])
            values = (size.rows, size.columns, A) if term.op == "norm" else (size.rows, A)
            if at.tries(lambda at: obtained(at.fact(_ATTAINED[term.op], *values), "extreme")[0].solve(), 0.5):  # noqa: B023
                return
