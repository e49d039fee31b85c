"""What is added to a goal about matrices before any method is tried: the laws of the functions in it."""

from collections.abc import Iterable
from functools import partial
from itertools import combinations, islice

from symbolic.language.build import call, eq, le, lt, ne
from symbolic.language.signatures import RELATIONS
from symbolic.language.traversal import subterms
from symbolic.language.tree import App, Expr, Var
from verify.kernel.rules import words
from verify.kernel.words.letters import Word
from verify.kernel.words.relations import symmetric_in
from verify.kernel.words.scalars import atoms_in
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import abstractly
from verify.search.words import facts as table
from verify.search.words.identities import with_equal_arguments
from verify.search.words.numbers import as_numbers
from verify.search.words.setting import Setting, is_letter, is_relation, is_solvability
from verify.search.words.spectra import by_each_eigenvalue, is_function_of, with_stability

KRONECKER_ROUNDS = 3


def with_laws(at: Attempt) -> Attempt:
    at = _with_plain_logarithms(_without_squared_roots(at))
    at = with_stability(_with_definite_letters(table.with_uses(at)))
    for _ in range(KRONECKER_ROUNDS if "kron" in at.goal.conclusion.ops else 1):
        before = at
        statements = [s for s in at.goal.statements if not is_solvability(s) and not _is_used_bound(at, s)]
        at = with_equal_arguments(table.with_facts(at, "law", statements, 2, partial(_is_of_use, at)))
        if at is before:
            break
    for root in [t for t in subterms(*at.goal.statements) if t.op == "sqrt" and isinstance(t.args[0], Var)]:
        if at.shows(le(0, root.args[0]), eq(root**2, root.args[0])):
            at = at.have(eq(root**2, root.args[0]))
    for extreme in (t for t in subterms(at.goal.conclusion) if t.op in ("min", "max")):
        for part in extreme.args if at.goal.conclusion.op in words.DEFINITE else ():
            at = at.have(le(part, extreme) if extreme.op == "max" else le(extreme, part))
    return _with_commuting_products(at)


def squared(c: Expr) -> Expr:
    """With no square root that is a factor."""
    match c:
        case App("sqrt", (u,)):
            return u
        case App("mul" | "div" as op, parts) if "sqrt" in c.ops:
            return call(op, *map(squared, parts))
    return c**2


def _without_squared_roots(at: Attempt) -> Attempt:
    for power in [t for t in subterms(at.goal.conclusion) if t.op == "pow" and t.args[1].rational == 2]:
        if (plain := squared(power.args[0])) is not power and at.shows(eq(power, plain), quick=False, seconds=0.3):
            at = at.rewrite(power, plain)
    return at


def _with_plain_logarithms(at: Attempt) -> Attempt:
    """The table speaks of the logarithm of one determinant."""
    for log in [t for t in subterms(at.goal.conclusion) if t.op == "log" and t.args[0].op in ("mul", "div")]:
        a, b = log.args[0].args
        if "det" in (a.op, b.op) and at.shows(lt(0, a), lt(0, b), quick=False):
            parts = call("add" if log.args[0].op == "mul" else "sub", call("log", a), call("log", b))
            at = at.have(lt(0, a)).have(lt(0, b))
            at = at.rewrite(log, parts, lambda side: abstractly(side, lt(0, a), lt(0, b), hiding=(a, b)))  # noqa: B023
    return at


def _with_definite_letters(at: Attempt) -> Attempt:
    """As when a symmetric matrix is on the diagonal of a definite one, or lies above one."""
    goal = at.goal
    blocks = [h for h in goal.hypotheses if h.op in words.DEFINITE and not is_letter(h.args[0])]
    for P in filter(is_letter, filter(None, map(symmetric_in, goal.hypotheses))):
        for op in ("pd", "psd") if any(P in subterms(h) for h in blocks) and P not in goal.conclusion.args else ():
            if at.shows(call(op, P), seconds=0.2):
                at = at.have(call(op, P))
                break
    return at


def _is_used_bound(at: Attempt, statement: Expr) -> bool:
    """A bound on a norm has given its own inequality of matrices, which has one parameter less than the norm's."""
    return statement.op in ("le", "lt") and statement.args[0].op == "norm" and statement is not at.goal.conclusion


def _is_of_use(at: Attempt, law: Expr) -> bool:
    """A product of Kronecker products must occur in the goal. A bound by a trace serves only a product of numbers, and
    one by the norm of a vector only an inequality of matrices.
    """
    norms = (t for t in subterms(law) if t.op == "norm")
    if any(1 in (t.args[0].sort.shape or (1,)) for t in norms):
        return at.goal.conclusion.op in words.DEFINITE
    if (
        law.op == "and"
        and (part := law.args[-1].args[0]).op == "sub"
        and "norm" in part.ops
        and part.args[1].op == "add"
    ):
        A = part.args[1].args[0]  # the numerical radius
        return is_letter(A) and not at.goal.evident(eq(A, call("transpose", A)))
    if law.op == "psd" and "trace" in law.ops:
        products = (t for t in subterms(at.goal.conclusion) if t.op in ("mul", "div", "pow"))
        return any(part.op == "trace" and part in subterms(law) for t in products for part in t.args)
    if law.op != "eq" or law.args[0].op not in ("matmul", "transpose") or any(a.op != "kron" for a in law.args[0].args):
        return True
    setting = Setting(at, 0)
    present = _words_in(setting, at.goal.statements)
    present += map(setting.algebra.transposed, list(present)) if law.args[0].op == "matmul" else ()
    own = [w for p in setting.value(law.args[0]).blocks.values() for w in p]
    return any(w[i : i + len(v)] == v for v in own for w in present for i in range(len(w)))


def _with_commuting_products(at: Attempt) -> Attempt:
    """Two semidefinite functions of one symmetric matrix have a semidefinite product, which no congruence shows."""
    goal = at.goal
    for A in (A for A in map(symmetric_in, goal.hypotheses) if A and is_letter(A) and A in subterms(goal.conclusion)):
        own = [h.args[0] for h in goal.hypotheses if h.op in words.DEFINITE and is_function_of(A, h)]
        linear = [M for M in dict.fromkeys(own) if M.ops.isdisjoint(("matmul", "matpow", "inv", "sqrtm"))]
        has_inverse = goal.evident(ne(call("det", A), 0)) and call("inv", A) in subterms(goal.conclusion)
        for M, N in islice(combinations(linear, 2), 3 if has_inverse or _has_square(at, A) else 0):
            for product in (M * N, *([M * N * call("inv", A)] if has_inverse else [])):
                if at.aside(call("psd", product)).tries(lambda side: side.remembering(_by_plain_eigenvalues), 0.1):
                    at = at.have(call("psd", product))
    return at


def _has_square(at: Attempt, A: Expr) -> bool:
    setting = Setting(at, 0)
    own = {w + w for p in setting.algebra.of(A).blocks.values() for w in p}
    return any(w[i : i + 2] in own for w in _words_in(setting, [at.goal.conclusion]) for i in range(len(w)))


def _words_in(setting: Setting, statements: Iterable[Expr]) -> list[Word]:
    """A trace is read from any start."""
    sides = (side for s in statements if is_relation(s, *RELATIONS, *words.DEFINITE) for side in s.args)
    sums = [p for side in sides for p in setting.value(side).blocks.values()]
    traces = (setting.algebra.atoms[x] for p in sums for c in p.values() for x in atoms_in(c))
    return [*(w for p in sums for w in p), *(w + w * (len(w) > 1) for w in traces if isinstance(w, tuple))]


def _by_plain_eigenvalues(at: Attempt) -> None:
    with at.search.glancing(at.search.seconds_left, quick=True):
        by_each_eigenvalue(at, lambda at: as_numbers(at).solve())
