"""What a name can stand for. Each entity is its own object, so a name keeps the meaning it had where it was written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from symbolic.language.syntax import LanguageError, Node
from symbolic.language.tree import Expr


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    """A variable, or the argument that a parameter was given."""

    expr: Expr


@dataclass(frozen=True, slots=True, eq=False)
class Deferred:
    """A name whose value is worked out when it is used, such as a sequence of `run`."""

    compute: Callable[[Node], Expr]
    is_variable: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Definition:
    """A line of `let`, with the names that it could see."""

    line: Node
    name: str
    parameters: tuple[str, ...]
    body: Node
    scope: Scope


Call = tuple[str, tuple[Expr, ...]]
"""The name of a definition, and its arguments."""
Entity = Value | Deferred | Definition


class Scope:
    """Names in layers. A later line of `let` is hidden from an earlier one by `visible`, with no copying."""

    def __init__(self, entities: Mapping[str, Entity], outer: Scope | None = None) -> None:
        self._entities = {name: (i, entity) for i, (name, entity) in enumerate(entities.items())}
        self._outer, self._visible = outer, len(entities)

    def get(self, name: str) -> Entity | None:
        return next(self.every(name), None)

    def every(self, name: str) -> Iterator[Entity]:
        """What the name stands for, and then each entity that this one hides."""
        scope: Scope | None = self
        while scope:
            position, entity = scope._entities.get(name, (scope._visible, None))
            if entity and position < scope._visible:
                yield entity
            scope = scope._outer

    def is_hidden_later(self, name: str) -> bool:
        """Does a later line of `let` give this name another meaning?"""
        if name in self._entities:
            return self._entities[name][0] > self._visible
        return bool(self._outer and self._outer.is_hidden_later(name))

    def names(self) -> Iterator[str]:
        yield from list(self._entities)[: self._visible]
        if self._outer:
            yield from self._outer.names()

    def is_defined_later(self, name: str) -> bool:
        return name in self._entities or bool(self._outer and self._outer.is_defined_later(name))

    def define(self, line: Node) -> Definition:
        """Add `name = expr` or `name(parameters) = expr` to this layer."""
        if line.kind != "=":
            raise LanguageError("this is not a definition", line.span, "write `name = expr` or `name(x, y) = expr`")
        left, body = line.children
        name, *parameters = left.children if left.kind == "call" and left.label == "()" else (left,)
        for part in (name, *parameters):
            if part.kind != "name":
                advice = "write `name = expr` or `name(x, y) = expr`; a recurrence such as `x[k+1] = …` goes in `run`"
                raise LanguageError("a name was expected here", part.span, advice)
        labels = tuple(parameter.label for parameter in parameters)
        if len(set(labels)) < len(labels):
            raise LanguageError("two parameters have the same name", left.span, "rename one")
        if name.label in self._entities:
            raise LanguageError(f"`{name.label}` is defined twice", name.span, "rename one of them")
        earlier = Scope({}, self._outer)
        earlier._entities, earlier._visible = self._entities, self._visible
        definition = Definition(line, name.label, labels, body, earlier)
        self._entities[name.label] = (self._visible, definition)
        self._visible += 1
        return definition
