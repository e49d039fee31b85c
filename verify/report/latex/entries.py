"""One claim in the report: its statement as it was read, its verdict and its evidence."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby

from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.unparse import declaration, name, unparse
from verify.claims.model import FAMILY_INDEX, Claim, Wording
from verify.engine.results import FALSE, Certified, Repair, Result, Undecided
from verify.kernel.parts import constants
from verify.numeric.results import GridReport, Reading, Side
from verify.report.arithmetic import worked
from verify.report.grid_points import skipped_inside, tightest_inequality
from verify.report.latex.escape import escape, label
from verify.report.latex.figures import counterexample_figure
from verify.report.latex.formulas import Formulas, listed
from verify.report.latex.ledger import Ledger
from verify.report.latex.numerals import decimal, rough_point, two_sides
from verify.report.noise import COIN, spreads, without_directions
from verify.report.patience import in_time
from verify.report.phrases import counted, exact_sides
from verify.report.proofs.outline import outline
from verify.report.proofs.reasons import Lemma
from verify.report.proofs.writing import Line

_LONGEST_CARD = 250
"""Nodes of a statement that is repeated in a box, which cannot break across pages."""
_OPENINGS = {"forall": "for all", "exists": "for some", "least": "for the least", "greatest": "for the greatest"}


def _kind(items: Sequence[Node], quantifiers: Mapping[str, str]) -> str:
    names = (part.label for part in items[0].walk() if part.kind == "name" and part.label in quantifiers)
    return next((quantifiers[name] for name in names), "forall")


def wording(claim: Claim) -> Wording:
    """As it was typed, or else printed from the proposition."""
    proposition = claim.proposition
    declarations = tuple((declaration(each.variable, each.domain),) for each in proposition.declarations)
    assumptions = tuple(map(unparse, proposition.assumptions))
    return claim.wording or Wording(unparse(proposition.statement), declarations, assumptions, (), (), ())


def guarded(part: str, write: Callable[[], str]) -> str:
    """No verdict rests on a plot, so a fault in one costs only that part, and is shown."""
    try:
        return write()
    except Exception as error:
        return rf"\vcwarning{{A fault in verify-claims itself kept this {part} out: {escape(repr(error)[:200])}}}"


class Entry:
    def __init__(self, ledger: Ledger, result: Result) -> None:
        self.ledger, self.result, self.claim = ledger, result, result.claim
        self.variables = [each.variable for each in self.claim.proposition.declarations]
        self.formulas = Formulas(frozenset(x.name.removesuffix("[]") for x in self.variables if x.sort.sequence))
        self.wording = wording(self.claim)

    def latex(self) -> str:
        return "\n".join(filter(None, (self.heading(), self.statement(), *self._links(), *self._evidence())))

    def heading(self) -> str:
        claim = self.claim
        source = f"{escape(claim.source)}\\enspace " * (self.ledger.detail == "findings" and bool(claim.source))
        head = rf"\vcclaim{{{label(claim.id)}}}{{{self.ledger.numbers[claim.id]}}}{{{self.result.verdict}}}"
        return rf"{head}{{{source}\vcid{{{escape(claim.id)}}}}}"

    def card(self) -> str:
        """The statement in brief, to stand beside another."""
        words = self.wording
        nodes = (words.show, *words.assumptions, *words.run, *words.definitions)
        is_short = sum(1 for node in nodes for _ in node.walk()) <= _LONGEST_CARD
        heading = rf"\textbf{{{self.ledger.reference(self.claim.id)}}}\enspace\vcverdict{{{self.result.verdict}}}\par"
        return f"{heading}\n{self.statement() if is_short else 'The statement is too long to repeat here.'}"

    def statement(self, alone: bool = False) -> str:
        """`alone`: with the definitions that it shares with the other claims of its file."""
        return self._setting(alone) + self._shown()

    def _shown(self) -> str:
        """A list of statements is kept compact."""
        show = self.wording.show
        return (
            f" {self.formulas.sentence((show, '.'))}"
            if self.ledger.detail == "statements"
            else self.formulas.display(show)
        )

    def _setting(self, alone: bool = False) -> str:
        words, formulas = self.wording, self.formulas
        definitions = (*words.shared_definitions, *words.definitions) if alone else words.definitions
        clauses = []
        if words.declarations:
            clauses.append(self._quantifiers())
        if large := self.claim.proposition.eventually:
            clauses.append(f"with {formulas.inline(large)} large enough")
        for opening, nodes in (("where", definitions), ("with", words.run), ("if", words.assumptions)):
            if nodes:
                clauses.append(f"{opening} {self._listed(nodes)}")
        if free := [x for x in self.variables if x.name.endswith("]") and not x.sort.sequence]:
            clauses.append(f"for any {listed([formulas.inline(x) for x in free])}")
        text = "; ".join(clauses)
        return text and f"{text[0].upper()}{text[1:]}:"

    def _quantifiers(self) -> str:
        kinds = {each.variable.name: each.quantifier for each in self.claim.proposition.declarations}
        parts = []
        for kind, lines in groupby(self.wording.declarations, lambda items: _kind(items, kinds)):
            parts.append(f"{_OPENINGS[kind]} {listed([self.formulas.declaration(items) for items in lines])}")
        return ", ".join(parts)

    def _listed(self, nodes: Sequence[Node]) -> str:
        return listed([self.formulas.inline(node) for node in nodes])

    def _links(self) -> Iterator[str]:
        claim, ledger = self.claim, self.ledger
        if claim.place:
            yield rf"\vcfield{{Read from}}{escape(claim.place)}."
        for each in claim.unread:
            yield rf"\vcfield{{Not read,}}at {escape(each.place)}: {escape(each.reason)}."
        if claim.note and ledger.detail == "proofs":
            yield rf"\vcfield{{Note.}}{escape(claim.note)}"
        if claim.corrects:
            yield rf"\vcfield{{Repairs}}{ledger.references(claim.corrects)}."
        if claim.uses:
            yield rf"\vcfield{{The source's proof uses}}{ledger.references(claim.uses)}."
        yield from self.given()
        if doubtful := [name for name in self.result.unproved if name not in ledger.false_steps.get(claim.id, ())]:
            yield rf"\vcwarning{{It rests on what is not proved: {ledger.references(doubtful)}.}}"
        if steps := ledger.false_steps.get(claim.id):
            yield rf"\vcwarning{{The source's proof rests on a false step: {ledger.references(steps)}.}}"
        if claim.expect and not self.result.as_expected:
            yield rf"\vcwarning{{The claim file expects the verdict {claim.expect}.}}"
        for fault in self.result.faults:
            yield rf"\vcwarning{{A fault in verify-claims itself: {escape(fault)}}}"

    def given(self) -> Iterator[str]:
        if self.result.given:
            yield rf"\vcfield{{Given}}{self.ledger.references(self.result.given)}."

    def failure(self) -> Iterator[str]:
        """The witness, and the arithmetic at it."""
        if self.result.verdict == "vacuous":
            yield r"\vcfield{Vacuous.}No point meets its domain and assumptions."
            return
        opening = "Counterexample." if self.result.verdict == "refuted" else "No value."
        values = worked(self.result) if self.ledger.detail != "statements" else []
        arithmetic = f" Then {self._listed(values)}." * bool(values)
        yield rf"\vcfield{{{opening}}}{self.witness()}{arithmetic} {self._sides(exact_sides(self.result))}"

    def corrections(self) -> Iterator[str]:
        """The true claims that correct it, and those that the search found."""
        for repair in self.ledger.true_repairs(self.claim.id):
            other, verdict = Entry(self.ledger, repair), rf"\vcverdict{{{repair.verdict}}}"
            if self.ledger.detail == "findings":
                is_known = {*map(surface_text, self.wording.shared_definitions)}.issuperset(
                    map(surface_text, other.wording.shared_definitions)
                )
                is_alike = is_known and other._setting() == self._setting()
                shown = f"In the same setting:{other._shown()}" if is_alike else other.statement(alone=not is_known)
                yield rf"\vcfield{{Repair}}({verdict}). {shown}"
            else:
                yield rf"\vcfield{{Repaired by}}{self.ledger.reference(repair.claim.id)} ({verdict})."
        if repairs := self.repairs():
            yield rf"\vcfield{{Nearest true claims found.}}{repairs}"

    def _evidence(self) -> Iterator[str]:
        result, evidence = self.result, self.result.evidence
        yield from self._open_links()
        if isinstance(evidence, Certified):
            yield from self._certified(evidence)
        elif isinstance(evidence, Undecided):
            yield rf"\vcfield{{Not decided:}}{escape(evidence.reason.rstrip('.'))}."
            if (suspect := evidence.suspect) and suspect.point:
                yield f"A failure is suspected, but not confirmed, at {rough_point(self.formulas, suspect.point)}."
                yield self._sides(suspect.sides)
        else:
            yield r"\vcfield{Not proved.}"
        is_listed = self.ledger.detail == "statements" and result.certified
        if result.grid and result.verdict not in FALSE and not is_listed:
            yield rf"\vcsmall{{{' '.join(filter(None, self._grid(result.grid)))}}}"

    def _open_links(self) -> Iterator[str]:
        """Each link that is not proved, with both of its sides at its own witness."""
        for number, link in enumerate(self.result.links, 1):
            if link.verdict not in ("proved", "vacuous"):
                entry = Entry(self.ledger, link)
                where = f"{entry.witness()} {entry._sides(exact_sides(link))}"
                shown = self.formulas.display(entry.wording.show)
                place = f"({escape(link.claim.place)}) " * bool(link.claim.place)
                if place and isinstance(link.evidence, Undecided):
                    where = f"Not decided: {escape(link.evidence.reason)}."
                yield rf"\vcfield{{Link {number}}}{place}is \vcverdict{{{link.verdict}}}:{shown}{where}\par"

    def _choices(self) -> Iterator[str]:
        result = self.result
        if result.chosen:
            yield rf"\vcfield{{Chosen.}}{self.formulas.point(result.chosen)}."
        if result.fails_at:
            yield f"It is the best: the statement fails at {self.formulas.point(result.fails_at.point)}."
        elif result.best is not None:
            yield "It is not shown to be the best."
        if result.verdict == "proved" and result.inhabited is None:
            yield r"\vcwarning{No point of its domain was found, so it may be vacuous.}"

    def _certified(self, evidence: Certified) -> Iterator[str]:
        verdict, large = self.result.verdict, self.claim.proposition.eventually
        if verdict in FALSE:
            yield from (*self.failure(), *self.corrections())
            if self.ledger.detail == "proofs":
                drawn = partial(counterexample_figure, self.result, self.formulas)
                yield rf"\par {guarded('plot', partial(in_time, drawn, ''))}\par"
        elif large and evidence.threshold is not None:
            start = Node("chain", ">=", (name(large.name), unparse(evidence.threshold)))
            yield rf"\vcfield{{Threshold.}}{self.formulas.inline(start)}."
            if (failure := self.result.last_failure) is not None:
                yield f"The statement still fails at {self.formulas.point(failure.witness or {})}. {self.repairs()}"
        yield from self._choices()
        opening = {"proved": "Proof", "vacuous": "The domain is empty"}.get(verdict, "Proof of the failure")
        for number, part in self.result.arguments if self.ledger.detail == "proofs" else ():
            if proof := self._told(part):
                yield rf"\vcfield{{{opening}{f', link {number}' * (number is not None)}.}}{proof}"

    def _told(self, part: Result) -> str:
        lines = outline(part.claim, part.own) if part.own else []
        return "\n".join(("", r"\vcproof", *self._proof(lines), r"\vcback")) * bool(lines)

    def repairs(self) -> str:
        """Those that the search found, each as a sentence."""
        return " ".join(map(self._repair, self.result.repairs))

    def _repair(self, repair: Repair) -> str:
        opening = rf"It is \vcverdict{{{repair.result.verdict}}}"
        if repair.key == "for":
            return f"{opening} for {self.formulas.declaration(repair.line)}."
        how = "if" if repair.is_added else "as" if repair.key == "show" else "with the assumption"
        return opening + self.formulas.sentence((f" {how} ", *repair.line, "."))

    def witness(self) -> str:
        """Where the claim fails, as a sentence."""
        evidence, values = self.result.evidence, self.result.witness
        if not values or not isinstance(evidence, Certified):
            return ""
        every = [self.formulas.inline(each.variable) for each in constants(self.claim.proposition)]
        if evidence.threshold is None:
            where = [self.formulas.point(without_directions(values))]
            where += (
                f"{self.formulas.inline(w)} equal to plus or minus {self.formulas.inline(u)} {COIN}"
                for w, u in spreads(self.claim.proposition, values)
            )
            return f"At {', '.join(filter(None, where))}{f', for every {listed(every)}' * bool(every)}."
        start = Node("chain", ">=", (name(FAMILY_INDEX.name), unparse(evidence.threshold)))
        return f"At {self.formulas.point(values)}, for every integer {self.formulas.inline(start)}."

    def _sides(self, sides: Sequence[Side]) -> str:
        if not sides:
            return ""
        side = sides[0]
        if len(side.relation.args) != 2:
            return f"There, {self.formulas.inline(side.relation)} has the margin {decimal(side.left)}."
        typed = self.wording.show.bare
        is_whole = typed.kind == "chain" and len(typed.children) == 2
        which = "There" if is_whole else self.formulas.sentence(("In ", side.relation, ","))
        return f"{which} {two_sides(side.left, side.right)}."

    def _proof(self, lines: Sequence[Line]) -> Iterator[str]:
        for line in lines:
            pieces = []
            for is_lemma, parts in groupby(line.parts, lambda part: isinstance(part, Lemma)):
                run = list(parts)
                pieces += [self.ledger.reference(part.name) for part in run if isinstance(part, Lemma)]
                pieces += [self.formulas.sentence(part for part in run if not isinstance(part, Lemma))] * (not is_lemma)
            yield rf"\vcstep{{{line.label}}} {''.join(pieces)}"
            yield from (r"\vcbelow", *self._proof(line.below), r"\vcback") if line.below else ()

    def _grid(self, grid: GridReport) -> Iterator[str]:
        points = counted(grid.points, "point")
        if grid.outcome == "holds" and self.result.certified:
            yield f"It also held at {points}, at {grid.digits} digits."
        elif grid.outcome == "holds":
            yield rf"\vcfield{{Grid.}}Held at {points}, at {grid.digits} digits{self._ranges(grid)}."
            yield self.result.scope and f"Its scope: {escape(self.result.scope.rstrip('.'))}."
            yield "Some values are numerical estimates." * grid.estimated
            yield "The time ran out before the rest of the grid." * (not grid.complete)
            skipped = [
                f"{counted(number, 'point')} ({escape(reason)})" for reason, number in skipped_inside(grid).items()
            ]
            yield f"Skipped: {listed(skipped)}." * bool(skipped)
            if grid.threshold is not None:
                yield f"No point failed from {decimal(grid.threshold)} on."
            if (tightest := tightest_inequality(grid)) and tightest.margin:
                point = rough_point(self.formulas, {x.name: value for x, value in tightest.point.items()})
                where = f", at {point}" * bool(point)
                yield f"The tightest relative margin is {decimal(tightest.margin)}{where}."
        yield self._decades(grid.decades) * (not self.result.certified and self.ledger.detail == "proofs")

    def _ranges(self, grid: GridReport) -> str:
        ranges = [
            f"{self.formulas.inline(name(x))} from {decimal(low, 4)} to {decimal(high, 4)}"
            for x, (low, high) in grid.ranges.items()
        ]
        return f", with {listed(ranges)}" * bool(ranges)

    def _decades(self, readings: Sequence[Reading]) -> str:
        large = self.claim.proposition.eventually
        if large is None or not readings:
            return ""
        rows = [rf"{self.formulas.inline(large)} & left & right & margin\\\hline"]
        for reading in readings[:: 1 + len(readings) // 7]:
            if reading.sides and (at := reading.point[large].rational) is not None:
                side = reading.sides[0]
                cells = (str(at), side.left, side.right, reading.margin or "")
                rows.append(" & ".join(map(decimal, cells, (3, 6, 6, 2))) + r"\\")
        return rf"\vctable{{{' '.join(rows)}}}"
