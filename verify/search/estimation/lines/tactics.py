"""The tactics for single lines of a proof. The solvers load when one is first needed."""

from functools import lru_cache, partial
from importlib import import_module

from symbolic.language.build import FALSE, OO, ORIGIN, call, conjuncts, disjuncts, negate
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.tree import Bind, Expr
from verify.kernel.rules import logic, oracles, sums
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.probe import is_bound
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import by_known_signs, side_condition
from verify.search.estimation.instantiate import instances
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.membership import JUSTIFIED, close_by_reason
from verify.search.estimation.tactics import is_rate
from verify.search.estimation.terms import free_parts, parts_of
from verify.search.terms.rational import atoms

MANY_NUMBERS, MOST_CANDIDATES = 5, 4


def _is_line(conclusion: Expr) -> bool:
    if is_comparison(conclusion):
        return slack(conclusion).sort.is_real
    return conclusion is FALSE or (conclusion.op == "eq" and conclusion.args[0].sort == VECTOR)


@lru_cache(maxsize=1 << 12)
def _is_unspecified(statement: Expr) -> bool:
    """Does it speak of vectors, maps or free sequences, of which only hypotheses can tell?"""
    if "apply" in statement.ops or any(map(is_abstract, statement.free)):
        return True
    return any(_is_free(t.args[0]) for t in parts_of(statement) if t.op == "at")


def _is_free(sequence: Expr) -> bool:
    """A free sequence, or a run whose lines read one."""
    run = sequence.args[0] if sequence.op == "component" else None
    read = run.body.free.difference(run.variables) if isinstance(run, Bind) else sequence.free
    return any(x.sort.sequence for x in read)


def _prove(at: Attempt) -> None:
    import_module("verify.search.estimation.lines.order").prove(at)


def by_abstract_line(at: Attempt) -> None:
    is_abstract_line = _is_line(at.goal.conclusion) and any(map(_is_unspecified, at.goal.statements))
    if is_abstract_line and not at.tries(by_known_signs) and _is_unspecified(at.goal.conclusion):
        _prove(at)


def needs_potential(at: Attempt) -> bool:
    """Is it a rate, with no hypothesis that compares one step with the next?"""
    steps = (h for h in at.goal.hypotheses if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == INT)
    indices = ({t.args[1] for t in parts_of(h) if t.op == "at" and t.args[1].free} for h in steps if _compares(h))
    return is_rate(at) and not any(len(own) > 1 for own in indices)


def _compares(statement: Expr) -> bool:
    return any(t.op in ("le", "lt") and t.ops & {"value", "norm", "dot"} for t in parts_of(statement))


def by_provided_point(at: Attempt) -> None:
    if any(h.op != "exists" and "exists" in h.ops for h in at.goal.hypotheses):
        by_known_point(at)


def by_line_of_numbers(at: Attempt) -> None:
    """It may follow from facts about vectors, from instances, or from long hypotheses in many variables."""
    conclusion, hypotheses = at.goal.conclusion, at.goal.hypotheses
    if _is_line(conclusion) and conclusion.op != "ne" and not _is_unspecified(conclusion):
        is_wide = sum(x.op == "variable" for x in _linked_atoms(at)) >= MANY_NUMBERS
        if is_wide or any(_is_unspecified(h) for h in hypotheses if h.op not in ("member", "at")):
            _prove(at)


def by_line_of_atoms(at: Attempt) -> None:
    """Likewise in many terms of a few variables, once the tactics that look into those terms have failed."""
    linked = _linked_atoms(at) if _is_line(at.goal.conclusion) and at.goal.conclusion.op != "ne" else ()
    if sum(x.op == "variable" for x in linked) < MANY_NUMBERS <= len(linked):
        _prove(at)


def _linked_atoms(at: Attempt) -> set[Expr]:
    long = [h for h in at.goal.hypotheses if is_comparison(h) and h.op != "ne" and not is_bound(h)]
    return {x for h in (at.goal.conclusion, *long) for x in atoms(h)} if long else set()


def by_finite_extremes(at: Attempt) -> None:
    """The least of finitely many terms has a value, so no bound on them need be guessed."""
    conclusion = at.goal.conclusion
    extremes = [t for t in free_parts(conclusion) if isinstance(t, Bind) and t.op != "sum" and range_of(t)]
    if extremes and _is_unspecified(conclusion):
        for term in extremes:
            at = at.have(call("finite", term), partial(_is_attained, term))
        parts = [p for p in disjuncts(conclusion) if not any(negate(c) in at.goal.hypotheses for c in conjuncts(p))]
        if conclusion.op == "and":
            at.close(logic.split)
        elif conclusion.op == "or" and len(parts) == 1:
            at.then(logic.suppose, parts[0]).solve()
        elif at.goal.evident(conclusion):
            at.apply(logic.assumption)
        else:
            by_abstract_line(at)


def by_extreme_over_vectors(at: Attempt) -> None:
    binders = [t for t in free_parts(at.goal.conclusion) if isinstance(t, Bind) and t.op in ("inf", "sup")]
    if any(t.variables[0].sort == VECTOR and not at.goal.evident(call("finite", t)) for t in binders):
        import_module("verify.search.estimation.lines.extremes").by_best_point(at)


def by_falling_potential(at: Attempt) -> None:
    """For a series, or a limit, of which nothing is known yet."""
    binders = [t for t in free_parts(at.goal.conclusion) if isinstance(t, Bind) and t.op in ("sum", "limit")]
    endless = [t for t in binders if OO in (*t.args, *t.args[0].args) and _is_unspecified(t)]
    if endless and not any(t in free_parts(h) for t in endless for h in at.goal.hypotheses):
        import_module("verify.search.estimation.lines.series").by_bounded_series(at)


def _is_attained(extreme: Bind, at: Attempt) -> None:
    at.then(sums.attained, extreme).apply(logic.assumption)


def by_known_point(at: Attempt) -> None:
    """For `exists`, a point that the goal holds or that a hypothesis provides."""
    conclusion = at.goal.conclusion
    if (
        isinstance(conclusion, Bind)
        and conclusion.op == "exists"
        and conclusion.variables[0].sort == VECTOR
        and not conclusion.free
    ):
        at.close(logic.choose, ORIGIN)
    elif isinstance(conclusion, Bind) and conclusion.op == "exists" and _is_unspecified(conclusion):
        known = Known(at, corollaries=False)
        if known.widen() and not known.origins:
            known.widen()
        provided: list[Expr] = [x for x in known.origins if x.sort == conclusion.variables[0].sort]
        matched = (values[0] for _, values in instances(negate(conclusion), known.ground))
        sets = {known.terms.key(members) for members in conclusion.args[0].args if conclusion.args[0].op == "within"}
        placed = (f.statement.args for f in known.found.values() if f.statement.op == "contains")
        provided += (point for members, point in placed if known.terms.key(members) in sets)
        for value in list(dict.fromkeys((*provided, *matched)))[:MOST_CANDIDATES]:
            origins = [known.origins[x] for x in value.free if x in known.origins]
            if at.tries(lambda goal: known.establish(goal, *origins).close(logic.choose, value), 0.4):  # noqa: B023
                return
        _prove(at)


def where_finite(at: Attempt) -> None:
    """A link is claimed only where its values are finite, so they may be taken to be."""
    parts = at.goal.conclusion.args if at.goal.conclusion.op == "or" else ()
    claimed = [part for part in parts if not _says_infinite(part)]
    if len(claimed) == 1:
        at.then(logic.suppose, claimed[0]).solve()


def _says_infinite(statement: Expr) -> bool:
    if statement.op in ("exists", "and"):
        return _says_infinite(statement.children[-1])
    if statement.op == "or":
        return all(map(_says_infinite, statement.args))
    denied = statement.args[0] if statement.op == "not" else statement
    is_a_mean = denied.op == "finite" and denied.args[0].op == "expectation"
    return denied is not statement and (denied.op == "in_domain" or is_a_mean)


def _by_inheritance(at: Attempt) -> None:
    """Only a hypothesis can say that a set is closed and convex, or bounded."""
    sides = at.apply(oracles.inherit)
    if not any("convex_sets" in side.goal.conclusion.ops or side.goal.conclusion.op == "bounded" for side in sides):
        for side in sides:
            side_condition(side)


def _by_reason(at: Attempt) -> None:
    """What is known of a minimiser rests on the classes of the functions, so it is not read in order to find them."""
    is_of_a_class = at.goal.conclusion.op == "member"
    close_by_reason(Known(at.keep(lambda h: not is_of_a_class or "argmins" not in h.ops), corollaries=False))


def by_membership(at: Attempt) -> None:
    """That a point lies in a set, or a function in a class."""
    conclusion = at.goal.conclusion
    methods: tuple[Prover, ...] = (
        _by_inheritance,
        _by_reason,
        lambda goal: goal.close(oracles.spell_out, conclusion),
    )
    for method in methods if conclusion.op in JUSTIFIED else ():
        if at.tries(method, 0.7):
            return
