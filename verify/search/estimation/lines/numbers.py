"""A line that is not linear in a few of its numbers, such as a gap and the norm of a gradient.

Those become variables of a problem for the search for numbers. It is told the facts that hold no other number, the
comparisons between the ends of a chain, and such signs as a routine step can find.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from symbolic.language.build import le
from symbolic.language.sorts import INT
from symbolic.language.tree import ONE, Expr
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact
from verify.search.estimation.lines.parameters import Parameters, is_measured, leaves
from verify.search.estimation.terms import is_arithmetic, is_function_of_numbers, parts_of

MOST_NUMBERS, MOST_SIGNS = 8, 3


def is_curved(*statements: Expr) -> bool:
    return any(next(_curved(statement), None) for statement in statements)


def by_numbers(known: Known, by: Prover) -> bool:
    """`by` finds the signs."""
    at, plain = known.at, known.terms.plain
    own = _unnamed(plain(at.goal.conclusion))
    stated = [fact for fact in known.comparisons if not fact.doubts and not fact.is_derived]
    stated = [
        fact
        for fact in stated
        if not _unnamed(plain(fact.statement)) or not own.isdisjoint(leaves(plain(fact.statement)))
    ]
    curved = [t for s in (at.goal.conclusion, *(fact.statement for fact in stated)) for t in _curved(s)]
    if not own or len(own) > MOST_NUMBERS or not curved:
        return False
    stated += known.ends_of_chains()
    stated += _signs(known, [t for t in dict.fromkeys(curved) if _unnamed(t) <= own and t.op != "norm"], by)
    others = {fact: _unnamed(plain(fact.statement)) - own for fact in stated}
    commonest = Counter(x for extra in others.values() if len(extra) == 1 for x in extra).most_common(MOST_SIGNS)
    spares = [set(), *({x} for x, _ in commonest), {x for extra in others.values() if len(extra) <= 2 for x in extra}]
    nearest = [[fact for fact in stated if others[fact] <= spare] for spare in spares]
    doubtful = [f for f in known.comparisons if f.doubts and set() < _unnamed(plain(f.statement)) <= own]
    for facts in (*nearest, *([*nearest[0], replace(fact, doubts=())] for fact in doubtful[:MOST_SIGNS])):
        if len(own.union(*(_unnamed(plain(fact.statement)) for fact in facts))) <= MOST_NUMBERS:
            slacks = [slack(at.goal.conclusion), *(slack(fact.statement) for fact in facts)]
            parameters = Parameters(known, slacks, facts, (), "numbers")
            if not parameters.may_fail(plain(at.goal.conclusion)):
                return at.tries(partial(from_parameters, parameters), 0.6)
    return False


def from_parameters(parameters: Parameters, at: Attempt) -> None:
    known = parameters.known
    plain = known.lemma(known.terms.plain(at.goal.conclusion), parameters.prove)
    known.establish(at, known.by_expansion(at.goal.conclusion, ONE, plain)).apply(logic.assumption)


def _unnamed(term: Expr) -> set[Expr]:
    return {x for x in leaves(term) if x.children and x.sort != INT}


def _curved(statement: Expr) -> Iterator[Expr]:
    """The terms with unknowns in them that are squared, divide, multiply another such term or stand in a function."""
    for t in filter(is_function_of_numbers, parts_of(statement)):
        held = [arg for arg in t.args if _unnamed(arg)]
        if t.op == "mul" and len({is_measured(arg) for arg in held}) > 1:
            continue  # a term of a sequence of numbers is a weight
        if not is_arithmetic(t) or (t.op == "pow" and t.args[0].op != "norm") or (t.op == "mul" and len(held) == 2):
            yield from held
        elif t.op == "div" and t.args[1] in held:
            yield t.args[1]


def _signs(known: Known, terms: Sequence[Expr], by: Prover) -> Iterator[Fact]:
    def is_shown(sign: Expr) -> bool:
        return known.at.aside(sign).tries(lambda goal: goal.remembering(by), 0.3)

    for term in [t for t in terms if is_measured(t) and t.op not in ("mul", "div", "pow")][:MOST_SIGNS]:
        signs = () if known.is_sure(le(0, term)) else (le(0, term), le(term, 0))
        yield from [known.lemma(sign, by)] if (sign := next(filter(is_shown, signs), None)) else []
