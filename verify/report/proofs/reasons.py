"""How a rule of the kernel is told. Each file of `tellings/` registers the rules of one family:

    @tells("jensen")
    def jensen(step: Proof, member: Expr, *_: object) -> Reason:
        return by("Jensen’s inequality for ", member.args[0])

A telling gets the step and the rule's own arguments. The printer states what the step gives, proves its premises first,
and cites them: "By Jensen’s inequality for f and (2), …". A rule with no telling is cited by its name.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TypeVar

from flint import fmpq

from symbolic.language.tree import Expr
from verify.report.proofs.tree import Proof


@dataclass(frozen=True, slots=True)
class Cite:
    """A premise at a certain place in the sentence: its number, or itself if it is short and need not be `numbered`."""

    statement: Expr
    numbered: bool = False


@dataclass(frozen=True, slots=True)
class Grouped:
    """A term whose grouping is the point, such as a factorisation. It is tidied only inside the `parts`."""

    term: Expr
    parts: tuple[Expr, ...] = ()


@dataclass(frozen=True, slots=True)
class Lemma:
    """Another claim, by its id."""

    name: str


@dataclass(frozen=True, slots=True)
class Approximately:
    """A closed term, and a number close to it."""

    term: Expr
    value: fmpq


Word = str | Expr | Approximately | Cite | Grouped | Lemma
Words = tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Reason:
    """The sentence is "By ⟨by⟩ and ⟨the other premises⟩, ⟨statement⟩⟨since⟩."

    A step with an `effort` is routine: it gets no line, and the line that draws on it cites its `by` and its premises,
    until too much has gathered. 1 is a substitution followed by some expanding. A step that `restates` the goal and
    the hypotheses one by one, as rewriting does, is traced through each of them. An `elementary` one goes unsaid where
    its statement is short and its premises are obvious. The subgoals at the places `unsaid` only say that a function is
    smooth or has a value.
    """

    by: Words = ()
    since: Words = ()
    effort: float | None = None
    restates: bool = False
    elementary: bool = False
    unsaid: tuple[int, ...] = ()


def by(*words: Word) -> Reason:
    """A step that gets a line."""
    return Reason(words)


def routine(*words: Word, effort: float = 0.3) -> Reason:
    return Reason(words, effort=effort, elementary=not words)


def listed(items: Iterable[Word | Words], word: str = "and") -> Words:
    """With commas, and the word before the last."""
    groups = [item if isinstance(item, tuple) else (item,) for item in items]
    joints = ["", *[", "] * (len(groups) - 2), f" {word} "]
    return tuple(part for joint, group in zip(joints, groups, strict=False) for part in (joint, *group) if part != "")


Telling = TypeVar("Telling", bound=Callable[..., Reason])
_TELLINGS: dict[str, Callable[..., Reason]] = {}


def tells(*rules: str) -> Callable[[Telling], Telling]:
    def register(telling: Telling) -> Telling:
        assert _TELLINGS.keys().isdisjoint(rules), "a rule is told twice"
        _TELLINGS.update(dict.fromkeys(rules, telling))
        return telling

    return register


def fixed(**reasons: Reason) -> None:
    """For rules whose telling does not depend on their arguments."""
    for rule, reason in reasons.items():
        tells(rule)(lambda *_, reason=reason: reason)


@cache
def tellings() -> Mapping[str, Callable[..., Reason]]:
    package = import_module(f"{__package__}.tellings")
    for module in pkgutil.iter_modules(package.__path__):
        import_module(f"{package.__name__}.{module.name}")
    return _TELLINGS


def reason_for(step: Proof) -> Reason:
    if telling := tellings().get(step.rule):
        return telling(step, *step.arguments)
    return by(f"the rule “{step.rule.replace('_', ' ')}”")
