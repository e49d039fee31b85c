"""Checking a certificate: the only way to a `Theorem`, and so to `proved`, `refuted`, `undefined` or `vacuous`."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import MappingProxyType, NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from symbolic.language.sorts import SortError
from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel import rules
from verify.kernel.certificate import Certificate, Step
from verify.kernel.goal import Goal, Rejected, Rule, Subgoals, require
from verify.kernel.obligation import Decided, obligation

NO_LEMMAS: Mapping[str, "Theorem"] = MappingProxyType({})


@dataclass(frozen=True, slots=True)
class Theorem:
    """A verdict that the kernel has confirmed, and the closed statement that it proved to do so."""

    verdict: Decided
    statement: Expr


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
    return Theorem(certificate.verdict, goal.conclusion)


def first_goal(proposition: Proposition, certificate: Certificate, lemmas: Mapping[str, Theorem] = NO_LEMMAS) -> Goal:
    for name in certificate.lemmas:
        require(name in lemmas, f"it rests on `{name}`, which is not established")
    try:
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
