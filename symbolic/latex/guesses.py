"""Guessing what the symbols of one result are, from how it uses them and what the paper says of them. Not trusted.

A formula is read until it stops at a name that is not declared. That name is then guessed, and the reading tried again.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from typing import TypeVar

from symbolic.language.syntax import NOWHERE, LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, Atoms, has_relation, sides, walk
from symbolic.latex.displays import Setting
from symbolic.latex.domains import range_of
from symbolic.latex.habits import Habits, constants, formulas, prose
from symbolic.latex.nodes import names_in, plain
from symbolic.latex.paper import Formula, Paper, Passage
from symbolic.latex.scripts import is_bracketed
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import SEQUENCE, Undeclared, declared_name, new_name
from symbolic.latex.vocabulary import Kind, Vocabulary

T = TypeVar("T")
_MOST_NAMES, _DEEPEST, _FURTHEST = 60, 6, 12
_FUNCTIONS = ("f", "F", "g", "h", "phi", "Phi", "psi", "ell", "L")


@dataclass(frozen=True, slots=True)
class Guess:
    """A line for `key`. `formula` is where the paper says so, if it does."""

    key: str
    line: Node
    formula: Formula | None = None


class Survey:
    """What the guesses for all results share: each formula, cut up with nothing declared."""

    def __init__(self, paper: Paper) -> None:
        self.paper, blank = paper, Setting(Vocabulary())
        self.atoms: Callable[[Formula], Atoms] = cache(lambda formula: blank.atoms(formula)[0])
        self.statements = cache(blank.statements)
        found = list(formulas(paper.passages, self.atoms))
        self.habits = Habits([atoms for _, _, atoms in found])
        in_proofs = {at for block in paper.proofs if block.kind == "proof" for at in range(block.start, block.end)}
        self.about: dict[str, list[tuple[int, Formula]]] = {}
        for at, formula, atoms in found:
            if has_relation(atoms) and at not in in_proofs:
                heads = (part[0] for part in sides([x for x in atoms if x.kind != "layout"])[0] if part)
                rows = (after for before, after in pairwise(atoms) if before.kind == "layout")
                for stem in {atom.stem for atom in (*heads, *rows) if atom.kind == "letter"}:
                    self.about.setdefault(stem, []).append((at, formula))


class Guesser:
    """`passages` are the result's own, and what stands nearest before `position` counts most."""

    def __init__(self, survey: Survey, passages: Sequence[Passage], position: int) -> None:
        self.survey, self.position = survey, position
        self.setting = Setting(Vocabulary(), is_closed=True)
        self.guesses: dict[str, Guess] = {}
        self.rules: dict[str, Guess | None] = {}
        self._busy: list[str] = []
        self._words, self._own = prose(passages), Habits([atoms for _, _, atoms in formulas(passages, survey.atoms)])
        for stem, (atom, following) in self._own.fonts.items():
            name = atom.text + "cal" + stem.removeprefix(atom.text)
            self._add(name, self._guess(Undeclared(name, atom, following)))
        if "f" in self._own.calls:  # first, so that a starred point can minimise it
            self._add("f", self._guess(Undeclared("f", *self._own.calls["f"])))

    def reading(self, read: Callable[[], T]) -> T:
        """The result of `read`, once all the names that it needs are guessed."""
        for _ in range(_MOST_NAMES):
            try:
                return read()
            except Undeclared as missing:
                name = missing.name
                if name in self._busy or self.setting.vocabulary.of(name) or not _is_name(name):
                    raise
                self._busy.append(name)
                try:
                    self._add_both(missing) if self._is_twofold(missing) else self._add(name, self._guess(missing))
                finally:
                    self._busy.pop()
        return read()

    def mentioned(self, formula: Formula) -> set[str]:
        """The guessed names in it, whether or not it can be read."""
        with suppress(LanguageError):
            reader = self.setting.reader(())
            letters = (atom for atom in walk(self.survey.atoms(formula)) if atom.kind in ("letter", "word"))
            return {found[0] for atom in letters if (found := declared_name(reader, atom))}
        return set()

    def _is_twofold(self, missing: Undeclared) -> bool:
        stem = missing.atom.stem
        return missing.name == stem and stem in self._own.bare & self._own.counted and stem not in _FUNCTIONS

    def _add_both(self, missing: Undeclared) -> None:
        element = self._element(missing)
        number = "integers[0, oo)" if missing.name in self._own.usage.indices else "(0, oo)"
        self._add(missing.name, self._declare(missing.name, element or number))
        self._add(missing.name + SEQUENCE, self._declare(missing.name + SEQUENCE, f"sequences({element or 'reals'})"))

    def _add(self, name: str, guess: Guess) -> None:
        self.guesses[name] = guess
        if guess.key == "let":
            self.setting.vocabulary.define(guess.line)
        else:
            self.setting.vocabulary.declare_all([guess.line])

    def _declare(self, name: str, domain: str, formula: Formula | None = None) -> Guess:
        return Guess("for", plain(f"{name} in {domain}", NOWHERE), formula)

    def _element(self, missing: Undeclared) -> str:
        """`vectors`, a domain of matrices, or nothing for a number."""
        atom, own, stem = missing.atom, self._own, missing.atom.stem
        is_usual = atom.text in tuple("xyzuvw") or (atom.font == "bf" and not stem[0].isupper())
        is_vector = stem in own.usage.vectors or (
            is_usual and stem in self.survey.habits.usage.vectors - own.usage.scalars
        )
        return "vectors" if is_vector else "matrices(dim, dim)" if stem in own.matrices else ""

    def _guess(self, missing: Undeclared) -> Guess:
        name, atom, own = missing.name, missing.atom, self._own
        stem, is_bare, element = atom.stem, not atom.scripts, self._element(missing)
        is_raised = is_bracketed(atom.script("^")) or (stem in own.usage.raised and element == "vectors")
        is_indexed = missing.is_indexed or (name == stem and is_raised and not is_bare)
        is_constant = stem in own.fonts and atom.font != "cal"
        is_differentiated = stem in own.differentiated or (
            stem in _FUNCTIONS and stem in self.survey.habits.differentiated
        )
        if (
            missing.following
            and not is_constant
            and (is_differentiated or (stem in _FUNCTIONS and self._takes_point(missing.following)))
        ):
            arguments = 1 + sum(each.is_sign(",", ";") for each in missing.following.parts[0])
            if not is_differentiated and stem != "f" and (defined := self._definition(name, stem)):
                return defined
            kind = (
                self._class_of(stem, is_differentiated)
                if arguments == 1
                else f"functions({', '.join(['vectors'] * arguments)} -> reals)"
            )
            return self._declare(name, f"sequences({kind})" if is_indexed else kind)
        if not is_indexed and stem in tuple("ijklstnmNKT") and name == stem and stem in self._counters():
            return self._declare(name, f"integers[{int(stem not in 'kst')}, oo)")
        functions, sets = (self._names_of(Kind(base)) for base in ("function", "set"))
        if name == f"{stem}star" and element == "vectors" and functions:
            return self._declare(name, f"minimisers({', '.join([functions[0], *sets[:1]])})")
        if name == f"{stem}star" and stem in functions:
            return Guess("let", plain(f"{name} = inf({stem}(z_), z_ in vectors)", NOWHERE))
        if (is_indexed or element != "vectors") and (defined := self._definition(name, stem)):
            return defined
        if stem in own.sets and is_bare and stem[0].isupper():
            return self._declare(name, "convex_sets")
        if is_indexed:
            return self._declare(name, f"sequences({element or 'reals'})")
        if missing.following and len(missing.following.parts[0]) == 1 and stem not in own.usage.factors:
            is_time = missing.following.parts[0][0].text in ("k", "t", "0")
            return self._declare(name, f"sequences({element or 'reals'})" if is_time else "functions(reals -> reals)")
        return (None if element else self._range(name, stem)) or self._declare(name, element or "(0, oo)")

    def _takes_point(self, bracket: Atom) -> bool:
        inner = bracket.parts[0]
        return bool(inner) and inner[0].kind == "letter" and (len(inner) == 1 or inner[1].is_sign(",", ";"))

    def _counters(self) -> set[str]:
        return self._own.usage.indices | {"i", "j", "k", "n", "N", "K", "T"}

    def _names_of(self, kind: Kind) -> list[str]:
        return [name for name in self.guesses if self.setting.vocabulary.of(name) == kind]

    def _nearest(self, stem: str) -> Iterator[tuple[Formula, Statement]]:
        """Statements outside proofs in which a side starts with the letter, from `position` back."""
        earlier = [formula for at, formula in self.survey.about.get(stem, ()) if at < self.position]
        for formula in reversed(earlier[-_FURTHEST:]) if len(self._busy) < _DEEPEST else ():
            with suppress(LanguageError):
                yield from ((formula, each) for each in self.survey.statements(formula) if not each.joints)

    def _definition(self, name: str, stem: str) -> Guess | None:
        for formula, statement in () if any(True for _ in self._updates(stem)) else self._nearest(stem):
            parts, marks = sides(statement.chains[0].atoms)
            if len(marks) == 1 and marks[0].text in ("==", ":=") and parts[0] and parts[0][0].stem == stem:
                with suppress(LanguageError):
                    left = self.setting.defined(parts[0], statement.atoms)[0]
                    is_value = len(parts[1]) == 1 and parts[1][0].kind == "number" and marks[0].text == "=="
                    if (left.head or left.label) == name and not is_value:
                        return Guess("let", self.reading(partial(self.setting.definition, statement)), formula)
        return None

    def _range(self, name: str, stem: str) -> Guess | None:
        for formula, statement in self._nearest(stem):
            atoms = tuple(statement.chains[0].atoms)
            found = range_of(self.setting.reader(atoms), atoms, scripted=True)
            if found and not formula.environment and (found.low or found.within):
                for letter in (each for each in found.letters if new_name(each) == name):
                    with suppress(LanguageError):
                        domain = self.reading(partial(found.domain, self.setting.reader(atoms), letter, False))
                        if domain and domain.kind != "name":
                            return self._declare(name, surface_text(domain), formula)
        return None

    def _class_of(self, stem: str, is_differentiated: bool) -> str:
        before = self.survey.paper.passages[: self.position]
        found = {
            word: name for word, name in constants(before, self.survey.atoms).items() if name != stem and _is_name(name)
        }
        smooth = found.get("smooth") or (
            found.get("Lipschitz") if is_differentiated and "gradient" in self._words else ""
        )
        smooth = smooth if is_differentiated or "smooth" in self._words else ""
        strong = found.get("strongly") if "strongly" in self._words else ""
        bound = found.get("Lipschitz") if "Lipschitz" in self._words and not (smooth or strong) else ""
        for name in filter(None, (smooth, strong, bound)):
            if name not in self.guesses and name not in self._busy:
                self._add(name, self._declare(name, f"(0, {smooth}]" if smooth and name != smooth else "(0, oo)"))
        is_convex = bool(re.search(r"(?<!non-)(?<!non)convex", prose(before)))
        if smooth:
            return (
                f"smooth_strongly_convex({strong}, {smooth})" if strong else f"smooth{'_convex' * is_convex}({smooth})"
            )
        kind = (
            f"strongly_convex({strong})" if strong else f"lipschitz_convex({bound})" if bound else "convex" * is_convex
        )
        return " & ".join(filter(None, (kind, "differentiable" * (is_differentiated or not kind))))

    def _updates(self, stem: str) -> Iterator[tuple[Formula, Statement]]:
        """Statements that start as `x_{k+1} =` does."""
        for formula, statement in self._nearest(stem):
            parts, marks = sides(statement.chains[0].atoms)
            if len(marks) == 1 and marks[0].text in ("==", ":=", "←") and len(parts[0]) == 1:
                index = parts[0][0].script("_") or parts[0][0].script("^")
                index = index[0].parts[0] if is_bracketed(index) else index
                if parts[0][0].stem == stem and [each.text for each in index[1:]] == ["+", "1"]:
                    yield formula, statement

    def rule(self, name: str) -> Guess | None:
        """The line of `run` for a guessed sequence, if the nearest that the paper prints can be read."""
        kind = self.setting.vocabulary.of(name)
        if name not in self.rules and kind and kind.depth:
            self.rules[name] = None
            for formula, statement in list(self._updates(name.removesuffix(SEQUENCE)))[:1]:
                with suppress(LanguageError):
                    self.rules[name] = Guess("run", self.reading(partial(self.setting.step, statement)), formula)
        return self.rules.get(name)

    def needs(self, guess: Guess) -> list[str]:
        """The guessed names in a line, but for its own parameters and counter."""
        left = guess.line.children[0]
        names = names_in(guess.line) - (names_in(left) - ({left.head} if guess.key == "run" else set()))
        return [name for name in self.guesses if name in names]


def _is_name(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", name)) and name not in (
        "in",
        "and",
        "or",
        "not",
        "iff",
        "oo",
        "E",
    )
