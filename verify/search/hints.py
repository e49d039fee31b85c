"""Following the author's proof steps. A step that cannot be carried out is passed over."""

from collections.abc import Sequence
from contextlib import suppress

from symbolic.language.build import conjuncts
from symbolic.language.sorts import SortError
from symbolic.language.tree import Expr, Var
from verify.claims.model import Hint
from verify.kernel.meaning import holds, value
from verify.kernel.rules import logic
from verify.search.algebra.matching import opened
from verify.search.algebra.structure import introduced
from verify.search.attempt import Attempt, Stuck

_FOLLOWED = ("use", "have", "cases", "substitute")


def with_steps(at: Attempt) -> None:
    """Close the obligation of `proved`, whose hypotheses are the lemmas that the steps use."""
    if at.goal.conclusion.op == "and" and at.search.hints:
        for part in at.apply(logic.split):
            with_steps(part) if part.goal.conclusion.op in ("forall", "implies") else _follow(part, at.search.hints)
    else:
        _follow(introduced(at), at.search.hints)


def _follow(at: Attempt, hints: Sequence[Hint]) -> None:
    steps = [hint for hint in hints if hint.kind in _FOLLOWED]
    for i, step in enumerate(steps):
        if step.kind == "cases" and step.expr:
            for case in at.apply(logic.cases, value(step.expr)):
                _follow(case, steps[i + 1 :])
            return
        with suppress(Stuck, SortError), at.search.limited(0.7 * at.search.seconds_left):
            at = _after(at, step)
    _without_lemmas(at).solve()


def _without_lemmas(at: Attempt) -> Attempt:
    lemmas = {
        part for theorem in at.search.lemmas.values() for part in conjuncts(theorem.statement) if part.op == "forall"
    }
    return at.keep(lambda h: h not in lemmas)


def _after(at: Attempt, step: Hint) -> Attempt:
    if step.kind == "have" and step.expr:
        return at.have(holds(step.expr), lambda side: _without_lemmas(side).solve())
    if step.kind == "substitute" and step.expr:
        return _substituted(at, Var(step.name, step.expr.sort), step.expr)
    if step.name in at.search.lemmas:
        for lemma in conjuncts(at.search.lemmas[step.name].statement):
            at = _used(at, lemma, step) if lemma.op == "forall" else at
    return at


def _substituted(at: Attempt, s: Var, term: Expr) -> Attempt:
    return at.then(logic.name, s, term)


def _used(at: Attempt, lemma: Expr, step: Hint) -> Attempt:
    """A variable takes the value given, or else its namesake; one with neither stays quantified."""
    named: dict[str, Expr] = {x.name: x for x in at.goal.free} | dict(step.values)
    variables = [x for x in opened(lemma)[0] if isinstance(x, Var)]
    values = []
    for x in variables:
        if x.name not in named or not named[x.name].sort.within(x.sort):
            break
        values.append(named[x.name])
    *sides, rest = at.apply(logic.instantiate, lemma, tuple(values))
    for side in sides:
        _without_lemmas(side).solve()
    return rest
