"""Following the author's proof steps. One that cannot be carried out is passed over, and the search notes that."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from symbolic.language.build import conjuncts
from symbolic.language.sorts import SortError
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import App, Bind, Expr, Var
from verify.claims.model import Hint
from verify.kernel.goal import Rejected
from verify.kernel.meaning import holds, plain, value
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.logic.connectives import introduced
from verify.search.logic.matching import opened
from verify.search.polynomial.equations import with_inverse
from verify.search.polynomial.radicals import rationalised, rationalisers

Changes = Sequence[Mapping[Expr, Expr]]
"""The replacements that the substitutions so far have made in the goal, and that later steps must undergo too."""
_FOLLOWED = ("use", "have", "cases", "substitute", "choose")


def has_steps(search: Search) -> bool:
    return any(hint.kind in _FOLLOWED for hint in search.hints)


def with_steps(at: Attempt) -> None:
    """Close a verdict's obligation, whose hypotheses are the lemmas that the steps use."""
    steps = [hint for hint in at.search.hints if hint.kind in _FOLLOWED]
    for part in at.apply(logic.split) if steps and at.goal.conclusion.op == "and" and _is_quantified(at) else [at]:
        _follow(introduced(part), steps if part is at or _is_quantified(part) else (), ())


def _is_quantified(at: Attempt) -> bool:
    return conjuncts(at.goal.conclusion)[-1].op in ("forall", "implies")


def follow_use(at: Attempt, step: Hint) -> None:
    """Follow the search's steps, and then this `use`. Raises `Stuck` at a condition of its lemma that stays open."""
    changes: Changes = ()
    for earlier in at.search.hints:
        with suppress(Stuck, Rejected, SortError):
            at, changes = _taken(at, earlier, changes)
    _used(at, step, changes)


def _follow(at: Attempt, steps: Sequence[Hint], changes: Changes) -> None:
    for i, step in enumerate(steps):
        if step.kind == "cases" and step.expr:
            for case in at.apply(logic.cases, value(_changed(step.expr, changes))):
                _follow(case, steps[i + 1 :], changes)
            return
        try:
            with at.search.limited(0.7 * at.search.seconds_left):
                at, changes = _taken(at, step, changes)
        except (Stuck, Rejected, SortError):
            at.search.passed_over = True
    _solve_without_lemmas(at)


def _taken(at: Attempt, step: Hint, changes: Changes) -> tuple[Attempt, Changes]:
    if step.kind == "use":
        return _used(at, step, changes), changes
    if step.kind == "have" and step.expr:
        return at.have(holds(_changed(step.expr, changes)), _solve_without_lemmas), changes
    if step.kind == "substitute" and step.expr:
        at, more = _substituted(at, Var(step.name, step.expr.sort), plain(_changed(step.expr, changes)))
        return at, (*changes, *more)
    return at, changes


def _solve_by_choices(at: Attempt) -> None:
    """`choose` gives a value for an `exists` at the head of the conclusion, also inside `forall` and `and`."""
    choices = {name: term for step in at.search.hints if step.kind == "choose" for name, term in step.values.items()}
    binders = (node for node in subterms(at.goal.conclusion, under_binders=True) if isinstance(node, Bind))
    if not any(binder.op == "exists" and binder.variables[0].name in choices for binder in binders):
        return at.solve()
    at = introduced(at)
    match at.goal.conclusion:
        case Bind("exists", (x,)) if x.name in choices:
            parts = at.apply(logic.choose, plain(choices[x.name]))
        case App("and"):
            parts = at.apply(logic.split)
        case _:
            return at.solve()
    for part in parts:
        _solve_by_choices(part)
    return None


def _changed(expr: Expr, changes: Changes) -> Expr:
    for change in changes:
        expr = replace(expr, change)
    return expr


def _solve_without_lemmas(at: Attempt) -> None:
    """A lemma stays as it is only if its `use` could give it no value; otherwise its instance has taken its place."""
    named = {name for step in at.search.hints if step.kind == "use" for name in step.values} | {
        x.name for x in at.goal.free
    }
    lemmas = {part for theorem in at.search.lemmas.values() for part in conjuncts(theorem.statement)}
    used = [h for h in lemmas if any(isinstance(x, Var) and x.name in named for x in opened(h)[0][:1])]
    at = at.without(*used)
    if not (any(step.kind == "choose" for step in at.search.hints) and at.tries(_solve_by_choices, 0.7)):
        at.solve()


def _substituted(at: Attempt, s: Var, term: Expr) -> tuple[Attempt, Changes]:
    """Name the term; and where that can be solved for one of its variables, let the name take that variable's place."""
    for x, slope, rest in rationalisers(term):
        at, inverse = rationalised(at, term, x, slope, rest, s)
        return at, ({term: s}, {x: inverse})
    at, solved = with_inverse(at.then(logic.name, s, term), s, term)
    return at, ({term: s}, solved)


def _used(at: Attempt, step: Hint, changes: Changes) -> Attempt:
    """A variable takes the value given, or else its namesake; from the first that has neither, they stay quantified."""
    named: dict[str, Expr] = {x.name: x for x in at.goal.free}
    named |= {x.name: _changed(x, changes) for change in changes for x in change if isinstance(x, Var)}
    named |= {name: plain(_changed(given, changes)) for name, given in step.values.items()}
    if (theorem := at.search.lemmas.get(step.name)) is None:
        raise Stuck(at.goal)
    for lemma in conjuncts(theorem.statement):
        if lemma.op in ("forall", "implies"):
            values = []
            for x in opened(lemma)[0]:
                if not isinstance(x, Var) or x.name not in named or not named[x.name].sort.within(x.sort):
                    break
                values.append(named[x.name])
            *sides, at = at.apply(logic.instantiate, lemma, tuple(values))
            for side in sides:
                _solve_without_lemmas(side)
    return at
