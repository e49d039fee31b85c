"""Which goals are for the methods of this package. Their modules, and so the solvers, load when one is first needed."""

from functools import cache
from importlib import import_module

from symbolic.language.build import FALSE
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr
from verify.kernel.numerals import rational_value
from verify.kernel.rules.arithmetic import is_comparison
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.setting import is_vector_relation, vector_premises
from verify.search.estimation.terms import parts_of
from verify.search.logic.connectives import integer_range

_OTHERS = frozenset(("or", "implies", "exists", "sup", "inf", "limit", "product", "floor", "ceil"))
_ORACLES = frozenset(("grad", "apply", "prox", "proj", "resolvent", "pick"))
_MANY_STEPS, _MANY_CALLS = 2, 6


@cache
def method(path: str) -> Prover:
    """A function of this package, by the names of its module and of itself. The search knows it again by identity."""
    module, _, name = f"{__package__}.{path}".rpartition(".")

    def run(at: Attempt) -> None:
        getattr(import_module(module), name)(at)

    run.__module__, run.__name__ = module, name
    return run


def _has_vectors(statement: Expr) -> bool:
    return any(map(is_abstract, statement.free))


def compares_vectors(at: Attempt) -> bool:
    """Or numbers that are made from vectors, or that the premises tie to such."""
    conclusion = at.goal.conclusion
    is_plain = conclusion is FALSE or is_comparison(conclusion) or is_vector_relation(conclusion)
    return is_plain and (_has_vectors(conclusion) or bool(vector_premises(at.goal)))


def has_many_points(at: Attempt) -> bool:
    """A fixed number of them, too large for a single line of a proof."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("le", "lt") or not _has_vectors(conclusion) or any(x.sort == INT for x in conclusion.free):
        return False
    parts = parts_of(conclusion)
    steps = (rational_value(t.args[1]) or 0 for t in parts if t.op == "at" and t.sort == VECTOR)
    is_ranged = any(isinstance(t, Bind) and t.op != "argmins" for t in parts)
    return is_ranged or max(steps, default=0) >= _MANY_STEPS or sum(t.op in _ORACLES for t in parts) >= _MANY_CALLS


def has_premise_under_a_root(at: Attempt) -> bool:
    """As where a number of steps is given in terms of the distance at the start."""
    roots = (t for h in at.goal.hypotheses if is_comparison(h) for t in subterms(h) if t.op == "sqrt")
    return any(map(_has_vectors, roots)) and "sqrt" not in at.goal.conclusion.ops and compares_vectors(at)


def has_extreme_step(at: Attempt) -> bool:
    """The conclusion compares the least or greatest of finitely many terms that are made from vectors."""
    if not is_comparison(at.goal.conclusion):
        return False
    extremes = (t for t in subterms(at.goal.conclusion) if isinstance(t, Bind) and t.op in ("inf", "sup"))
    return any(t.variables[0].sort == INT and t.args[0].op == "[]" and _has_vectors(t) for t in extremes)


def is_rate(at: Attempt) -> bool:
    """The conclusion holds a term of a run of vectors at a step n, and one at its start."""
    conclusion = at.goal.conclusion
    if conclusion.op != "le" or "expectation" in conclusion.ops or not _has_vectors(conclusion):
        return False
    terms = [t for t in parts_of(conclusion) if t.op == "at" and t.sort == VECTOR and t.args[0].op == "component"]
    return any(t.args[1].free for t in terms) and any(not t.args[1].free for t in terms)


def has_few_powers(at: Attempt) -> bool:
    """Where a bound has a power of the step, induction is cheaper than a proof for each of a few steps."""
    powers = (t for t in subterms(at.goal.conclusion) if t.op == "pow" and _has_vectors(at.goal.conclusion))
    ranges = (integer_range(at, k) for t in powers for k in t.args[1].free if k.sort == INT)
    return any(ends and ends[1] - ends[0] > 1 for ends in ranges) and compares_vectors(at)


def without_vectors(at: Attempt) -> None:
    """A conclusion about numbers alone seldom needs a hypothesis about vectors."""
    conclusion = at.goal.conclusion
    if conclusion is not FALSE and not _has_vectors(conclusion) and any(map(_has_vectors, at.goal.hypotheses)):
        at.keep(lambda h: not _has_vectors(h)).solve()


def is_about_numbers(at: Attempt) -> bool:
    """Not a plain inequality in vectors, which the tactics for numbers would only hand back in another shape."""
    goal = at.goal
    plain = goal.conclusion.op in ("le", "lt") and _has_vectors(goal.conclusion) and _OTHERS.isdisjoint(goal.ops)
    return at.search.quick or not plain
