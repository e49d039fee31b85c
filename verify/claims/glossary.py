"""The table `[symbols]`: a paper's notation, declared once. A claim takes from it the lines for the names that it uses.

A name that the claim or one of its contexts declares, defines or gives a recurrence for is theirs, and the other lines
of the table then speak of that one.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from symbolic.language.syntax import LanguageError, Node
from verify.claims.lines import Lines
from verify.claims.reading import Formulas, quantified


@dataclass(frozen=True, slots=True)
class Glossary:
    """Each entry is one line: of `for` with one name, of `let`, or of `run`."""

    entries: Sequence[Lines] = ()

    def beside(self, stack: Sequence[Lines]) -> list[Lines]:
        """The entries that these lines do not replace."""
        if not self.entries:
            return []
        own = {name for lines in stack for name in lines.variables | lines.defined}
        stepped = {name for lines in stack for name in lines.stepped}
        return [each for each in self.entries if each.subjects.isdisjoint(own if each.declarations else own | stepped)]

    def taken(self, stack: Sequence[Lines], names: Iterable[str]) -> list[Lines]:
        """The entries that these lines need, and those for these further names."""
        if not (left := self.beside(stack)):
            return []
        needed = {*names, *(name for lines in stack for name in lines.needs)}
        taken: set[Lines] = set()
        while more := [each for each in left if each not in taken and not needed.isdisjoint(each.subjects)]:
            taken.update(more)
            needed.update(*(each.needs for each in more))
        return [each for each in left if each in taken]

    def common(self, mine: Sequence[Lines], theirs: Sequence[Lines]) -> list[Lines]:
        """The lines that two claims share, but for those that speak of a symbol which one of the two has replaced."""
        symbols = {name for each in self.entries for name in each.subjects}
        shared = [lines for lines in mine if lines in theirs]
        while symbols:
            others = (lines for lines in (*mine, *theirs) if lines not in shared)
            apart = symbols & {name for lines in others for name in lines.variables | lines.defined | lines.stepped}
            kept = [lines for lines in shared if apart.isdisjoint(lines.needs | lines.subjects)]
            if len(kept) == len(shared):
                break
            shared = kept
        return shared


def completed(formulas: Formulas, taken: Sequence[Lines]) -> Formulas:
    """With those entries, each after the lines that it needs."""
    if not taken:
        return formulas
    declarations = [items for lines in taken for items in lines.declarations]
    marks = [item for items in formulas.declarations for item in items if item.kind == "quantified"]
    if declarations and (mark := next((item for item in marks if item.label == "exists"), None)):
        names = ", ".join(name for lines in taken for name in lines.variables)
        advice = f"declare these in the claim too, before it or after it: {names}"
        raise LanguageError("`[symbols]` does not say on which variables this may depend", mark.span, advice)
    first = 1 if marks else 0
    every = [*formulas.declarations[:first], *declarations, *formulas.declarations[first:]]
    definitions = [*(line for lines in taken for line in lines.definitions), *formulas.definitions]
    ordered = _in_order([*(Lines([tuple(items)]) for items in every), *(Lines([], [line]) for line in definitions)])
    return replace(
        formulas,
        declarations=[items for lines in ordered for items in lines.declarations],
        definitions=[line for lines in ordered for line in lines.definitions],
        run=[*(line for lines in taken for line in lines.run), *formulas.run],
    )


def singly(lines: Lines) -> list[Lines]:
    """One entry for each name that is declared, and for each other line."""
    declared = [each for items in lines.declarations for each in quantified(items)]
    for name, _, quantifier in declared:
        if quantifier != "forall":
            raise LanguageError(f"`{quantifier}` belongs to one claim", name.span, "move it to that claim's `for`")
    blank = replace(lines, declarations=[], definitions=[], run=[])
    return [
        *(replace(blank, declarations=[(Node("in", "", (name, domain), name.span),)]) for name, domain, _ in declared),
        *(replace(blank, definitions=[line]) for line in lines.definitions),
        *(replace(blank, run=[line]) for line in lines.run),
    ]


def _in_order(every: Sequence[Lines]) -> list[Lines]:
    """A circle is left for the reading of the claim to report."""
    owners = {name: at for at, lines in enumerate(every) for name in lines.subjects}
    seen, ordered, pending = set[int](), list[Lines](), [(at, False) for at in reversed(range(len(every)))]
    while pending:
        at, is_ready = pending.pop()
        if is_ready:
            ordered.append(every[at])
        elif at not in seen:
            seen.add(at)
            before = sorted((owners[name] for name in every[at].needs if name in owners), reverse=True)
            pending += [(at, True), *((each, False) for each in before)]
    return ordered
