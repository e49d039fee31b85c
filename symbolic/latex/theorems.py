"""What a theorem supposes and what it concludes, as far as its words tell. Only guesses rest on this."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from symbolic.language.syntax import NOWHERE, LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import has_relation, sides, walk
from symbolic.latex.conditions import is_implied
from symbolic.latex.guesses import Guess, Guesser, Survey
from symbolic.latex.habits import prose
from symbolic.latex.nodes import conjuncts, free_names, plain
from symbolic.latex.paper import Block, Formula, Passage
from symbolic.latex.prose import suppositions
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import declared_name
from symbolic.latex.vocabulary import INTEGER, NUMBER

_LIPSCHITZ_GRADIENT = re.compile(r"norm\(grad\((\w+), \w+\) - grad\(\1, \w+\)\) <= \w+\*norm\(\w+ - \w+\)")
_EXISTENTIAL = re.compile(r"there (exists?|is an?|are)\b|for some (constant|universal|absolute)|probability at", re.I)
_UNIVERSAL = re.compile(r"\W*(holds )?for (all|any|every|each)\b")


@dataclass(frozen=True, slots=True)
class Conclusion:
    """`number` counts the displays after the theorem's label. `hypotheses` are those stated since the first one."""

    formula: Formula
    number: int
    hypotheses: list[Guess]


class Theorem:
    """`hypotheses` hold for all its conclusions, and for its proof."""

    def __init__(self, survey: Survey, block: Block) -> None:
        paper, self.survey = survey.paper, survey
        self.label, passages = block.labels[0], paper.passages[block.start : block.end]
        self.proofs = paper.proofs_of(self.label)
        cited = [paper.passages[each.start : each.end] for each in _cited(survey, block)]
        later = [each for proof in self.proofs for each in paper.passages[proof.start : proof.end]]
        stated = [each for part in (*cited, passages) for each in part]
        self.guesser = Guesser(survey, [*stated, *later], block.end, stated)
        supposed = {each.formula: each.start for each in suppositions(passages) if each.formula}
        displays = paper.displays(paper.labels[self.label][0].passage, block.end)
        relations = [(at, x) for at, x in enumerate(passages) if isinstance(x, Formula) and self._has_relation(x)]
        supposed |= {x: at for at, x in relations if x not in supposed and _precedes_then(passages, at)}
        shown = [(at, x) for at, x in relations if x in displays and x not in supposed]
        concluding = next((at for at, x in enumerate(passages) if isinstance(x, str) and _concludes(x)), -1)
        shown = shown or [(at, x) for at, x in relations if at > concluding and x not in supposed and self._compares(x)]
        first = shown[0][0] if shown else len(passages)
        self._points = set[str]().union(*(self._letters(formula) for _, formula in shown))
        given = [
            (supposed.get(x, at), at) for at, x in relations if x in supposed or (at < first and not x.environment)
        ]
        self.hypotheses = [guess for part in cited for guess in self._standing(part)]
        self.hypotheses += [x for start, at in given if start <= first for x in self._hypothesis(passages, at)]
        self.is_existential = bool(_EXISTENTIAL.search(prose(passages)))
        self.conclusions = []
        for (before, _), (end, formula) in zip([(first, None), *shown], shown, strict=False):
            own = [x for start, at in given if before < start <= end for x in self._hypothesis(passages, at)]
            self.conclusions.append(Conclusion(formula, displays.index(formula) + 1 if formula in displays else 0, own))

    def _has_relation(self, formula: Formula) -> bool:
        with suppress(LanguageError):
            return has_relation(self.survey.atoms(formula))
        return bool(formula.environment)

    def _compares(self, formula: Formula) -> bool:
        """Is it a comparison in the text?"""
        return not formula.environment and all(x.text != "in" for x in sides(self.survey.atoms(formula))[1])

    def _letters(self, formula: Formula) -> set[str]:
        with suppress(LanguageError):
            return {x.stem for x in walk(self.survey.atoms(formula)) if x.kind == "letter" and not x.script("_")}
        return set()

    def _standing(self, passages: list[Passage]) -> Iterator[Guess]:
        """An assumption that names a class of functions is taken to say just that."""
        if not re.search(r"smooth|convex|Lipschitz|monotone", prose(passages)):
            for at, passage in enumerate(passages):
                if isinstance(passage, Formula) and self._has_relation(passage):
                    yield from self._hypothesis(passages, at, is_universal=True)

    def _hypothesis(self, passages: list[Passage], at: int, is_universal: bool = False) -> list[Guess]:
        formula, found = passages[at], list[Guess]()
        assert isinstance(formula, Formula)
        is_universal |= bool(_UNIVERSAL.match(prose(passages[at + 1 : at + 2])))
        try:
            statements = self.survey.statements(formula)
        except LanguageError:
            statements = []
        for statement in statements:
            if not any(atom.font == "bb" and atom.text != "E" for atom in walk(statement.atoms)):
                try:
                    found += self._lines(statement, formula, is_universal)
                except LanguageError as error:
                    found.append(Guess("unread", Node("name", error.message), formula))
        return found

    def _lines(self, statement: Statement, formula: Formula, is_universal: bool) -> list[Guess]:
        guesser, setting = self.guesser, self.guesser.setting
        atoms, marks = tuple(statement.chains[0].atoms), sides(statement.chains[0].atoms)[1]
        if [mark.text for mark in marks] in (["=="], [":="], ["←"]) and (given := self._giving(statement, formula)):
            return [given]
        if any(mark.text == "->" for mark in marks):
            return []
        node = guesser.reading(partial(setting.claimed, [statement], True))
        if _LIPSCHITZ_GRADIENT.search(surface_text(node)):
            return []
        links = conjuncts(node)
        if declared := self._range(links):
            return [Guess("for", declared, formula)]
        if is_implied(setting.reader(atoms), atoms):
            return []
        is_particular = node.kind == "in" or (node.label == "==" and node.children[0].kind == "name")
        for name in sorted(free_names(node)):
            domain, kind = setting.vocabulary.domains.get(name), setting.vocabulary.of(name)
            is_index = kind == INTEGER and any(x.label == "[]" and name in free_names(x) for x in node.walk())
            is_point = domain and domain.is_name("vectors") and (is_universal or name.rstrip("_") not in self._points)
            if domain and ((is_index and name.islower()) or (is_point and not is_particular)):
                node = plain(f"forall(_1, {name} in _2)", node.span, node, domain)
        return [Guess("assume", node, formula)]

    def _giving(self, statement: Statement, formula: Formula) -> Guess | None:
        """A line of `run` or `let`, for an equation with a term or a name on its left."""
        guesser, setting = self.guesser, self.guesser.setting
        left = sides(statement.chains[0].atoms)[0][0]
        with suppress(LanguageError):
            guesser.reading(partial(setting.reader(statement.atoms).expression, left))
        found = declared_name(setting.reader(left), left[0]) if len(left) == 1 and left[0].kind == "letter" else None
        kind = found and setting.vocabulary.of(found[0])
        with suppress(LanguageError):
            if found and kind and kind.depth:
                line = guesser.reading(partial(setting.step, statement))
                is_start = not free_names(line.children[0]) - {found[0]}
                if is_start or found[0] in free_names(line.children[1]) or "+" in surface_text(line.children[0]):
                    return Guess("run", line, formula) if not is_start or guesser.rule(found[0]) else None
            line = guesser.reading(partial(setting.definition, statement))
            name = line.children[0].head or line.children[0].label
            if name not in guesser.reached(free_names(line.children[1])) and name[-4:] != "star" and kind != INTEGER:
                setting.vocabulary.define(line)
                return Guess("let", line, formula)
        return None

    def _range(self, links: list[Node]) -> Node | None:
        """For `0 \\\\le c < 1` or `c \\\\in [0, 1)`, in place of a guess that it is positive."""
        ends: dict[bool, tuple[str, Node]] = {}
        for link in links if all(each.kind == "chain" and each.label[0] in "<>" for each in links) else ():
            if (at := next((n for n in (1, 0) if link.children[n].kind == "name"), None)) is not None:
                is_low = (at == 1) == (link.label[0] == "<")
                ends[is_low] = ("([" if is_low else ")]")["=" in link.label], link.children[1 - at]
        names = set[str]().union(*map(free_names, links)) - {"oo"}
        name = names.pop() if len(names) == 1 else ""
        if self.guesser.setting.vocabulary.of(name) != NUMBER or self.guesser.guesses[name].key != "for":
            return None
        if links[0].kind == "in" and links[0].children[0].kind == "name":
            return links[0]
        if True not in ends or len(ends) < len(links):
            return None
        closing, high = ends.get(False, (")", plain("oo", NOWHERE)))
        return plain(f"{name} in {ends[True][0]}_1, _2{closing}", NOWHERE, ends[True][1], high)


def _concludes(text: str) -> bool:
    return bool(re.search(r"\b(then|we have|it holds)\b", text, re.IGNORECASE))


def _precedes_then(passages: list[Passage], at: int) -> bool:
    """Is it in a sentence that starts to suppose, before that sentence or the next says "then"?"""
    before, after = prose(passages[:at]).rpartition(".")[2], prose(passages[at + 1 :])
    opens = re.search(r"\b(if|let|suppose|assume)\b", before, re.IGNORECASE) and not _concludes(before)
    return bool(opens and re.match(r"[^.]*(\.\s*)?\bthen\b", after, re.IGNORECASE))


def _cited(survey: Survey, block: Block) -> list[Block]:
    """The assumptions that it names by their labels; for "Assumptions 1–3", those between too."""
    words, every = prose(survey.paper.passages[block.start : block.end]), survey.paper.assumptions
    named = [
        at for at, each in enumerate(every) if any(re.search(f"[{{,]{re.escape(x)}[,}}]", words) for x in each.labels)
    ]
    is_range = len(named) == 2 and re.search(r"\}\W*(-|to\b|through)\W*\{", words)
    return every[named[0] : named[1] + 1] if is_range else [every[at] for at in named]
