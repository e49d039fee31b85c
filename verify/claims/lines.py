"""The parsed lines of one table of a claim file, and the names that they give and need."""

from dataclasses import dataclass, field

from symbolic.language.syntax import Node
from symbolic.latex.nodes import free_names
from symbolic.latex.notation import Entry
from verify.claims.reading import quantified


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """Those of the file, of one context, or a claim's own. `guesses` are those that are marked as not confirmed."""

    declarations: list[tuple[Node, ...]] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    assumptions: list[Node] = field(default_factory=list)
    run: list[Node] = field(default_factory=list)
    notation: list[Entry] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    has_latex: bool = False

    @property
    def roots(self) -> tuple[Node, ...]:
        declared = (item for items in self.declarations for item in items)
        return (*declared, *self.assumptions, *self.run, *self.definitions)

    @property
    def names(self) -> set[str]:
        return {part.label for root in self.roots for part in root.walk() if part.kind == "name"}

    @property
    def variables(self) -> set[str]:
        return {name.label for items in self.declarations for name, _, _ in quantified(items)}

    @property
    def defined(self) -> set[str]:
        return {_left(line)[0] for line in self.definitions}

    @property
    def stepped(self) -> set[str]:
        """The sequences for which a line gives more than a start value."""
        return {name for name, counters in map(_left, self.run) if counters}

    @property
    def subjects(self) -> set[str]:
        return self.variables | self.defined | {_left(line)[0] for line in self.run}

    @property
    def needs(self) -> set[str]:
        """The names in the lines, but for their own parameters and counters."""
        declared = (item for items in self.declarations for item in items)
        stated = (free_names(node) for node in (*declared, *self.assumptions))
        return set[str]().union(*stated, *(free_names(x) - _left(x)[1] for x in (*self.definitions, *self.run)))


def _left(line: Node) -> tuple[str, set[str]]:
    """The first name on the left of a line, and the names in the brackets after it."""
    left = line.children[0] if line.children else line
    node = next((part for part in left.walk() if part.kind in ("call", "name")), left)
    inner: set[str] = set()
    while node.kind == "call":
        inner.update(*map(free_names, node.children[1:]))
        node = node.children[0]
    return node.label.rstrip("'"), inner
