"""Checking a certificate: the only way to a `Theorem`, and so to `proved`, `refuted`, `undefined` or `vacuous`."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from types import MappingProxyType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from symbolic.language.build import TRUE, normal
from symbolic.language.sorts import SortError
from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel import rules
from verify.kernel.certificate import Certificate, Step
from verify.kernel.displays import link_propositions
from verify.kernel.goal import Goal, Rejected, Rule, Subgoals, require
from verify.kernel.meaning import defined
from verify.kernel.obligation import Decided, obligation
from verify.kernel.parts import constants, merged, showing

NO_LEMMAS: Mapping[str, "Theorem"] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Theorem:
    """A verdict that the kernel has confirmed for `proposition`, and the closed statement that it proved to do so.

    `premises` names the givens that the statement still assumes: those that the proof kept, and that are not known.
    """

    verdict: Decided
    statement: Expr
    proposition: Proposition | None = field(default=None, compare=False, repr=False)
    premises: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Inference:
    goal: Goal
    step: Step
    subgoals: Subgoals


def check(proposition: Proposition, certificate: Certificate, lemmas: Mapping[str, Theorem] = NO_LEMMAS) -> Theorem:
    """Raises `Rejected`, with the reason, unless the certificate establishes its verdict for this proposition."""
    goal = first_goal(proposition, certificate, lemmas)
    for _ in inferences(goal, certificate.steps):
        pass
    kept = {given.name for given in proposition.givens}.difference(certificate.without)
    if certificate.verdict != "proved" or constants(proposition) or not kept & known_givens(proposition, lemmas):
        return Theorem(certificate.verdict, goal.conclusion, proposition, frozenset(kept))
    return _proved(proposition, kept - known_givens(proposition, lemmas), certificate.threshold)


def known_givens(proposition: Proposition, lemmas: Mapping[str, Theorem]) -> set[str]:
    """Those that hold at every point of the domain: each is inherited from a claim that is proved outright."""
    outright = {name for name, theorem in lemmas.items() if theorem.verdict == "proved" and not theorem.premises}
    names = {given.name for given in proposition.givens}
    return (names & outright).difference(given.name for given in proposition.givens if not given.inherited)


def from_links(proposition: Proposition, theorems: Sequence[Theorem | None]) -> Theorem:
    """A conjunction is proved if each link is; and refuted where a link is, if all before it have values there."""
    links = proposition.links
    is_shared = not constants(proposition) and not proposition.eventually  # or each proof has chosen for itself
    is_whole = list(dict.fromkeys(_parts(*links))) == list(dict.fromkeys(_parts(proposition.statement)))
    require(is_whole and len(theorems) == len(links), "these are not the claim's links")
    for link, theorem in zip(links, theorems, strict=True):
        require(not theorem or theorem.proposition == showing(proposition, link), "a theorem is about another link")
        if theorem and theorem.verdict in ("refuted", "vacuous"):
            return theorem
        if not (is_shared and theorem and theorem.verdict == "proved") and defined(link) is not TRUE:
            break
    proved = [theorem for theorem in theorems if theorem and theorem.verdict == "proved"]
    require(is_shared and len(proved) == len(links), "the links do not settle the claim")
    return _proved(proposition, frozenset[str]().union(*(theorem.premises for theorem in proved)), None)


def from_displays(proposition: Proposition, theorems: Sequence[Theorem]) -> Theorem:
    """A paper's proof holds if each link is proved from those before it: by induction on the links."""
    is_whole = set(_parts(*proposition.links)) == set(_parts(proposition.statement))
    require(is_whole and not constants(proposition) and not proposition.eventually, "these links are not the claim")
    about = (theorem.proposition for theorem in theorems if theorem.verdict == "proved")
    proved = [each and replace(each, presumed=()) for each in about]  # that only narrows counterexamples
    require(proved == list(link_propositions(replace(proposition, presumed=()))), "the links are not all proved")
    premises = frozenset[str]().union(*(theorem.premises for theorem in theorems))
    return _proved(proposition, premises & {given.name for given in proposition.givens}, None)


def _parts(*statements: Expr) -> Iterator[Expr]:
    for statement in statements:
        yield from _parts(*statement.args) if statement.op == "and" else (statement,)


def _proved(proposition: Proposition, premises: Set[str], threshold: Expr | None) -> Theorem:
    without = {given.name for given in proposition.givens} - premises
    statement = normal(obligation(merged(proposition, without), "proved", {}, threshold))
    return Theorem("proved", statement, proposition, frozenset(premises))


def first_goal(proposition: Proposition, certificate: Certificate, lemmas: Mapping[str, Theorem] = NO_LEMMAS) -> Goal:
    for name in certificate.lemmas:
        require(name in lemmas, f"it rests on `{name}`, which is not established")
    if certificate.verdict in ("refuted", "undefined"):
        unmet = sorted(set(certificate.without) - known_givens(proposition, lemmas))
        require(not unmet, f"the witness leaves out the given `{''.join(unmet[:1])}`, which is not established")
    try:
        proposition = merged(proposition, certificate.without)
        statement = obligation(proposition, certificate.verdict, certificate.witness, certificate.threshold)
        return Goal.of((lemmas[name].statement for name in certificate.lemmas), statement)
    except Rejected:
        raise
    except Exception as error:  # a witness may be any term at all
        raise Rejected(f"the witness does not fit the claim: {error}") from error


def inferences(goal: Goal, steps: tuple[Step, ...]) -> Iterator[Inference]:
    """Replay the steps depth first. The iterator ends without `Rejected` only if they prove the goal."""
    open_goals = [goal]
    for number, step in enumerate(steps, 1):
        require(open_goals, "there are steps after the end of the proof")
        goal = open_goals.pop()
        try:
            subgoals = infer(goal, step)
        except Exception as error:  # whatever a hostile argument makes a rule raise, the step is refused
            raise Rejected(f"step {number} ({step.rule}): {error}") from error
        open_goals.extend(reversed(subgoals))
        yield Inference(goal, step, subgoals)
    require(not open_goals, "the steps leave a goal open")


def infer(goal: Goal, step: Step) -> Subgoals:
    require(step.rule in all_rules(), "there is no such rule")
    types = _argument_types(step.rule)
    require(
        len(step.arguments) <= len(types) and all(map(_conforms, step.arguments, types)), "its arguments are damaged"
    )
    try:
        return all_rules()[step.rule].function(goal, *step.arguments)
    except SortError as error:
        raise Rejected(str(error)) from error


@cache
def all_rules() -> Mapping[str, Rule[...]]:
    modules = [import_module(f"{rules.__name__}.{module.name}") for module in pkgutil.iter_modules(rules.__path__)]
    found = {item for module in modules for item in vars(module).values() if isinstance(item, Rule)}
    by_name = {item.name: item for item in found}
    assert len(by_name) == len(found), "two rules have one name"
    return MappingProxyType(by_name)


@cache
def _argument_types(name: str) -> tuple[Any, ...]:
    hints = get_type_hints(all_rules()[name].function)
    return tuple(hint for parameter, hint in hints.items() if parameter != "return")[1:]


def _conforms(argument: object, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (UnionType, Union):
        return any(_conforms(argument, part) for part in parts)
    if origin is Literal:
        return any(type(argument) is type(part) and argument == part for part in parts)
    if origin is tuple and isinstance(argument, tuple):
        wanted = parts[:1] * len(argument) if parts[-1] is Ellipsis else parts
        return len(argument) == len(wanted) and all(map(_conforms, argument, wanted))
    if hint in (int, str, bool, NoneType):
        return type(argument) is hint
    return origin is None and issubclass(hint, Expr) and isinstance(argument, hint)
