"""Guessing what the symbols of one result are, from how it uses them and what the paper says of them. Not trusted.

A formula is read until it stops at a name that is not declared. That name is then guessed, and the reading tried again.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise
from typing import TypeVar

from symbolic.language.syntax import NOWHERE, LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, Atoms, has_relation, sides, walk
from symbolic.latex.displays import Setting
from symbolic.latex.domains import range_of
from symbolic.latex.habits import Habits, arity, constants, formulas, prose
from symbolic.latex.nodes import free_names, plain
from symbolic.latex.paper import Formula, Paper, Passage
from symbolic.latex.scripts import is_bracketed
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import BARE, SEQUENCE, Undeclared, declared_name, new_name
from symbolic.latex.vocabulary import Kind, Vocabulary

T = TypeVar("T")
_MOST_NAMES, _DEEPEST, _FURTHEST = 60, 6, 12
_DEFINING = re.compile(r"\b(let|defin\w+|denot\w+|where|write|given by)\b[^.]{0,50}$", re.IGNORECASE)
_SMOOTH = re.compile(r"(?<!non)(?<!non-)smooth|gradient.{0,30}Lipschitz|Lipschitz.{0,30}gradient", re.DOTALL)
_FUNCTIONS = ("f", "F", "g", "h", "phi", "Phi", "psi", "ell", "L")


@dataclass(frozen=True, slots=True)
class Guess:
    """A line for `key`. `formula` is where the paper says so, if it does."""

    key: str
    line: Node
    formula: Formula | None = None


class Survey:
    """What the guesses for all results share: each formula, cut up with nothing declared.

    about      for each stem, the formulas outside proofs in which a side starts with it
    defining   the formulas that follow words such as "let" or "is defined by"
    bounded    the names for which a result supposes a bound, and which are therefore not defined
    """

    def __init__(self, paper: Paper) -> None:
        self.paper, blank = paper, Setting(Vocabulary())
        self.atoms: Callable[[Formula], Atoms] = cache(lambda formula: blank.atoms(formula)[0])
        self.statements = cache(blank.statements)
        found = list(formulas(paper.passages, self.atoms))
        self.habits = Habits([atoms for _, _, atoms in found])
        in_proofs = {at for block in paper.proofs if block.kind == "proof" for at in range(block.start, block.end)}
        self.in_theorems = {at: block for block in paper.theorems for at in range(block.start, block.end)}
        self.about: dict[str, list[tuple[int, Formula]]] = {}
        for at, formula, atoms in found:
            if has_relation(atoms) and at not in in_proofs:
                heads = (part[0] for part in sides([x for x in atoms if x.kind != "layout"])[0] if part)
                rows = (after for before, after in pairwise(atoms) if before.kind == "layout")
                for stem in {atom.stem for atom in (*heads, *rows) if atom.kind == "letter"}:
                    self.about.setdefault(stem, []).append((at, formula))
        self.defining = {
            formula for at, formula, _ in found if _DEFINING.search(prose(paper.passages[at - 1 : at])[-80:])
        }
        self.bounded = {
            new_name(part[0])
            for at, formula, atoms in found
            if at in self.in_theorems
            and not formula.environment
            and any(mark.text[0] in "<>" for mark in sides(atoms)[1])
            for part in sides(atoms)[0][:-1]
            if len(part) == 1
        }


class Guesser:
    """`passages` are the result's own, and `stated` its statement. What is nearest before `position` counts most."""

    def __init__(self, survey: Survey, passages: Sequence[Passage], position: int, stated: Sequence[Passage]) -> None:
        self.survey, self.position, self.stated = survey, position, stated
        self.setting = Setting(Vocabulary(), is_closed=True)
        self.guesses: dict[str, Guess] = {}
        self.rules: dict[str, Guess | None] = {}
        self._busy: list[str] = []
        self._own = Habits([atoms for _, _, atoms in formulas(passages, survey.atoms)])
        for stem, (atom, following) in self._own.fonts.items():
            name = atom.text + "cal" + stem.removeprefix(atom.text)
            self._add(name, self._guess(Undeclared(name, atom, following)))
        calls = {**(survey.habits.calls if self._own.starred else {}), **self._own.calls}
        if "f" in calls:  # first, so that a starred point can minimise it
            self.learn(Undeclared("f", *calls["f"]))
            if star := self._own.starred.get("x"):
                self.learn(Undeclared("xstar", star))

    def reading(self, read: Callable[[], T]) -> T:
        """The result of `read`, once all the names that it needs are guessed."""
        for _ in range(_MOST_NAMES):
            try:
                return read()
            except Undeclared as missing:
                if not self.learn(missing):
                    raise
        return read()

    def learn(self, missing: Undeclared) -> bool:
        """False if there is no new guess to be made."""
        if missing.name in self._busy or self.setting.vocabulary.of(missing.name) or not _is_name(missing.name):
            return False
        self._busy.append(missing.name)
        try:
            self._add_both(missing) if self._is_twofold(missing) else self._add(missing.name, self._guess(missing))
        finally:
            self._busy.pop()
        return True

    def reached(self, names: set[str]) -> set[str]:
        """These, and the names in their lines and recurrences, and so on."""
        pending = sorted(names)
        for name in pending:
            lines = (guess.line for guess in (self.guesses.get(name), self.rule(name)) if guess)
            pending += sorted({x for line in lines for x in _needs(line)}.difference(pending))
        return set(pending)

    def mentioned(self, formula: Formula) -> set[str]:
        """The guessed names in it, whether or not it can be read."""
        with suppress(LanguageError):
            reader = self.setting.reader(())
            letters = (atom for atom in walk(self.survey.atoms(formula)) if atom.kind in ("letter", "word"))
            return {found[0] for atom in letters if (found := declared_name(reader, atom))}
        return set()

    def _is_twofold(self, missing: Undeclared) -> bool:
        """The names of a point and of the iterates are the same all through a paper."""
        stem, every = missing.atom.stem, self.survey.habits
        habits = every if self._element(missing) == "vectors" else self._own
        is_sequence = stem in habits.counted or (habits is every and stem in every.usage.raised)
        return missing.name == stem and stem in habits.bare and is_sequence and stem not in _FUNCTIONS

    def _add_both(self, missing: Undeclared) -> None:
        name, element = missing.name, self._element(missing)
        one, terms = (name + BARE, name) if element else (name, name + SEQUENCE)
        number = "integers[0, oo)" if name in self._own.usage.indices else "(0, oo)"
        self._add(one, self._declare(one, element or number))
        self._add(terms, self._declare(terms, f"sequences({element or 'reals'})"))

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
        is_usual = (atom.text in tuple("xyzuvw") and atom.font != "cal") or (
            atom.font == "bf" and not stem[0].isupper()
        )
        is_star = missing.name == "xstar" and bool(self._names_of(Kind("function")))
        is_vector = stem in own.usage.vectors or is_star
        is_vector |= is_usual and not {stem, atom.text}.isdisjoint(self.survey.habits.usage.vectors - own.usage.scalars)
        return (
            "vectors" if is_vector and stem not in own.squared else "matrices(dim, dim)" if stem in own.matrices else ""
        )

    def _guess(self, missing: Undeclared) -> Guess:
        name, atom, own = missing.name, missing.atom, self._own
        stem, is_bare, element = atom.stem, not atom.scripts, self._element(missing)
        is_raised = is_bracketed(atom.script("^")) or (stem in own.usage.raised and element == "vectors")
        is_indexed = missing.is_indexed or (name == stem and is_raised and not is_bare)
        is_constant = stem in own.fonts and atom.font != "cal"
        is_differentiated = stem in own.differentiated or (
            stem in _FUNCTIONS and stem in self.survey.habits.differentiated
        )
        is_map = stem in own.maps and not is_differentiated
        if (
            missing.following
            and not is_constant
            and (is_differentiated or is_map or (stem in _FUNCTIONS and self._takes_point(missing.following)))
        ):
            if defined := self._definition(name, stem, as_sum=is_differentiated):
                return defined
            count = min(
                arity(missing.following), arity(self.survey.habits.calls.get(stem, (atom, missing.following))[1])
            )
            kind = f"functions({', '.join(['vectors'] * count)} -> {'vectors' if is_map else 'reals'})"
            if count == 1:
                kind = self._operator() or kind if is_map else self._class_of(stem, is_differentiated)
            return self._declare(name, f"sequences({kind})" if is_indexed else kind)
        if not is_indexed and stem in tuple("ijklstnmNKT") and name == stem and stem in self._counters():
            return self._declare(name, f"integers[{int(stem not in 'kst')}, oo)")
        functions, sets = (self._names_of(Kind(base)) for base in ("function", "set"))
        functions.sort(key=lambda each: self.guesses[each].key != "let")
        if name == f"{stem}star" and element == "vectors" and functions:
            return self._declare(name, f"minimisers({', '.join([functions[0], *sets[:1]])})")
        if name == f"{stem}star" and stem in functions and not missing.following:
            self.learn(Undeclared("xstar", replace(atom, text="x", font="")))
            return Guess("let", plain(f"{name} = {stem}(xstar)", NOWHERE))
        if (is_indexed or element != "vectors") and (defined := self._definition(name, stem)):
            return defined
        if (
            stem in self.survey.habits.sets - own.usage.scalars - set("KNT") | own.sets
            and is_bare
            and stem[0].isupper()
        ):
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
        return (
            self._own.usage.indices
            | (self.survey.habits.usage.indices - self._own.bare)
            | {"i", "j", "k", "n", "N", "K", "T"}
        )

    def _names_of(self, kind: Kind) -> list[str]:
        return [name for name in self.guesses if self.setting.vocabulary.of(name) == kind]

    def _nearest(self, stem: str) -> Iterator[tuple[Formula, Statement]]:
        """Statements outside proofs and other results in which a side starts with the letter, from `position` back."""
        every, theorems = self.survey.about.get(stem, ()), self.survey.in_theorems
        earlier = [formula for at, formula in every if at < self.position and at not in theorems]
        for formula in reversed(earlier[-_FURTHEST:]) if len(self._busy) < _DEEPEST else ():
            with suppress(LanguageError):
                yield from ((formula, each) for each in self.survey.statements(formula) if not each.joints)

    def _definition(self, name: str, stem: str, as_sum: bool = False) -> Guess | None:
        """An equation counts if its sign or the words before it say that it defines, or if it is about every term."""
        for formula, statement in () if any(True for _ in self._updates(stem)) else self._nearest(stem):
            parts, marks = sides(statement.chains[0].atoms)
            if len(marks) == 1 and marks[0].text in ("==", ":=") and parts[0] and parts[0][0].stem == stem:
                with suppress(LanguageError):
                    left = self.setting.defined(parts[0], statement.atoms)[0]
                    is_said = marks[0].text == ":=" or formula in self.survey.defining or left.kind == "call"
                    is_said &= name not in self.survey.bounded and [x.kind for x in parts[1]] != ["number"]
                    if (left.head or left.label) == name and is_said and (self._is_sum(parts[1]) or not as_sum):
                        return Guess("let", self.reading(partial(self.setting.definition, statement)), formula)
        return None

    def _is_sum(self, atoms: Atoms) -> bool:
        """In `F := f + h` the letters are functions, though they have no argument. They are guessed here."""
        calls = self.survey.habits.calls
        if not all(atom.is_sign("+") or (atom.is_lone_letter and atom.stem in calls) for atom in atoms):
            return False
        for stem in (atom.stem for atom in atoms if atom.stem in _FUNCTIONS and atom.stem not in self._busy):
            if not self.setting.vocabulary.of(stem):
                self.learn(Undeclared(stem, *calls[stem]))
        return True

    def _range(self, name: str, stem: str) -> Guess | None:
        for formula, statement in self._nearest(stem):
            atoms = tuple(statement.chains[0].atoms)
            found = range_of(self.setting.reader(atoms), atoms, scripted=True)
            if found and not formula.environment and (found.low or found.within):
                for letter in (each for each in found.letters if new_name(each) == name):
                    with suppress(LanguageError):
                        domain = self.reading(partial(found.domain, self.setting.reader(atoms), letter, False))
                        if (
                            domain
                            and domain.kind != "name"
                            and not any(x.scripts for x in walk(atoms) if x is not letter)
                        ):
                            return self._declare(name, surface_text(domain), formula)
        return None

    def _words(self) -> tuple[str, dict[str, str]]:
        """Those of the statement if it speaks of a class, and else all before it; and the constants that they name."""
        before = self.survey.paper.passages[: self.position]
        own = constants(self.stated, self.survey.atoms)
        is_told = bool(own) or re.search(r"smooth|convex|Lipschitz|monotone", prose(self.stated))
        found = {**constants(before, self.survey.atoms), **own}
        words = prose(self.stated) + " ".join(own) if is_told else prose(before).replace("strongly", "")
        return words, {word: name for word, name in found.items() if _is_name(name) and name not in _FUNCTIONS[:-1]}

    def _constants(self, largest: str | None, *others: str | None) -> None:
        for name in filter(None, (largest, *others)):
            if name not in self.guesses and name not in self._busy:
                self._add(name, self._declare(name, f"(0, {largest}]" if largest and name != largest else "(0, oo)"))

    def _class_of(self, stem: str, is_differentiated: bool) -> str:
        words, found = self._words()
        has_gradient = is_differentiated or ("smooth" in words and not self._own.differentiated and stem == "f")
        smooth = found.get("smooth") or found.get("Lipschitz") or "L"
        smooth = smooth if has_gradient and smooth != stem and _SMOOTH.search(words) else ""
        strong = found.get("strongly", "mu") if re.search(r"strongly.convex", words) and (smooth or stem == "f") else ""
        bound = found.get("Lipschitz") if "Lipschitz" in words and not (smooth or strong) and stem == "f" else ""
        self._constants(smooth, strong, bound)
        is_convex = bool(re.search(r"(?<!non-)(?<!non)convex(?! set)", words))
        if smooth:
            return (
                f"smooth_strongly_convex({strong}, {smooth})" if strong else f"smooth{'_convex' * is_convex}({smooth})"
            )
        kind = (
            f"strongly_convex({strong})" if strong else f"lipschitz_convex({bound})" if bound else "convex" * is_convex
        )
        return " & ".join(filter(None, (kind, "differentiable" * (is_differentiated or not kind))))

    def _operator(self) -> str:
        words, found = self._words()
        if "monotone" not in words:
            return "nonexpansive" * bool(re.search("non-?expansive", words))
        bound, strong = found.get("Lipschitz", "L"), found.get("strongly") if "strongly" in words else ""
        self._constants(bound, strong)
        return f"{f'strongly_monotone({strong})' if strong else 'monotone'} & lipschitz({bound})"

    def _updates(self, stem: str) -> Iterator[tuple[Formula, Statement]]:
        """Statements that start as `x_{k+1} =` does, or that give `x_k` from other terms of x."""
        for formula, statement in self._nearest(stem):
            parts, marks = sides(statement.chains[0].atoms)
            if len(marks) == 1 and marks[0].text in ("==", ":=", "←") and len(parts[0]) == 1:
                index = parts[0][0].script("_") or parts[0][0].script("^")
                index = index[0].parts[0] if is_bracketed(index) else index
                is_own = len(index) == 1 and any(atom.stem == stem and atom.scripts for atom in walk(parts[1]))
                is_next = [each.text for each in index[1:]] == ["+", "1"]
                if parts[0][0].stem == stem and index and index[0].kind == "letter" and (is_next or is_own):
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


def _needs(line: Node) -> set[str]:
    """The names in a line, but for its own parameters and counter."""
    return free_names(line) - set[str]().union(*map(free_names, line.children[0].children[1:]))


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
