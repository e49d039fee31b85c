"""`show = 'proof("LABEL")'`: the claim that every display of that proof holds."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import accumulate

from symbolic.language.build import surely
from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.language.tree import Expr
from symbolic.latex.lines import Translator, reference
from symbolic.latex.nodes import joined
from symbolic.latex.proofs import Step, read_proof
from verify.claims.model import Claim, Proposition, Unread
from verify.claims.reading import Formulas, Reading, typed_links


@dataclass(frozen=True, slots=True)
class Steps:
    reading: Reading
    steps: list[Step]
    unread: list[Unread]
    _stated: dict[Node, Expr | None] = field(default_factory=dict)

    def claim(self, whole: Claim) -> Claim:
        """The claim, with its links in groups."""
        groups = [typed_links(step.statement) for step in self.steps]
        starts = accumulate(map(len, groups), initial=0)
        earlier = tuple(start for start, group in zip(starts, groups, strict=False) for _ in group)
        proposition, wording = whole.proposition, whole.wording
        links = (proposition.links or (proposition.statement,)) if groups else ()
        prose = [self._prose(step, proposition) for step, group in zip(self.steps, groups, strict=True) for _ in group]
        return replace(
            whole,
            proposition=replace(proposition, links=links, earlier=earlier),
            wording=wording and replace(wording, links=tuple(link for group in groups for link in group)),
            unread=tuple(self.unread),
            caveats=tuple(caveat for caveat, _ in prose),
            supposed=tuple(supposed for _, supposed in prose),
        )

    def _prose(self, step: Step, proposition: Proposition) -> tuple[str, tuple[tuple[Expr, str], ...]]:
        """What is supposed at a step and cannot be stated in the claim's variables; and what can."""
        caveat, stated = step.caveat, []
        variables = {each.variable for each in proposition.declarations}
        for node, words in step.supposed:
            if node not in self._stated:
                self._stated[node] = None
                with suppress(LanguageError):
                    self._stated[node] = surely(self.reading.statement(node))
            if (statement := self._stated[node]) is None or not statement.free <= variables:
                caveat = caveat or words
            else:
                stated.append((statement, f"what the prose supposes: {words}"))
        return caveat, tuple(stated)


def read_steps(formulas: Formulas, translator: Translator, read: Callable[[Formulas, list[Node]], Reading]) -> Steps:
    """A display that the checker refuses costs only itself. An error in the claim's lines stays in the reading."""
    node, paper = formulas.show.bare, translator.paper(formulas.show)
    name, numbers = reference(node)
    if formulas.eventually or any(item.kind == "quantified" for items in formulas.declarations for item in items):
        advice = (
            "leave out `eventually`, `exists`, `least` and `greatest`; declare the constant, with what is assumed of it"
        )
        raise LanguageError("the displays of a proof are claimed for all values", node.span, advice)
    block = paper.proof(name, numbers[0] if numbers else None, node.children[1].span)
    proof = read_proof(paper, block, translator.setting)
    unread = list(proof.unread)

    def showing(steps: list[Step], definitions: list[Node]) -> Reading:
        show = joined("and", [step.statement for step in steps] or [Node("name", "true", (), node.span)])
        supposed = [node for step in steps for node, _ in step.supposed]
        return read(replace(formulas, show=show, definitions=(*formulas.definitions, *definitions)), supposed)

    steps, reading = proof.steps, showing(proof.steps, proof.definitions)
    if reading.errors and not (reading := showing([], [])).errors:
        steps = []
        for step in proof.steps:
            errors = [showing([step], proof.definitions).errors]
            links = typed_links(step.statement)
            if errors[0] and len(links) > 1:
                errors = [showing([replace(step, statement=link)], proof.definitions).errors for link in links]
                if good := [link for link, found in zip(links, errors, strict=True) if not found]:
                    steps.append(replace(step, statement=joined("and", good)))
            elif not errors[0]:
                steps.append(step)
            unread += [(step.span, found[0]) for found in errors if found]
        reading = showing(steps, proof.definitions if steps else [])
    if not steps and not unread:
        unread.append((block.span, LanguageError("this proof has no display that states something")))
    unread.sort(key=lambda pair: (pair[0].source.file, pair[0].start))
    return Steps(reading, steps, list(dict.fromkeys(_unread(*pair) for pair in unread)))


def _unread(span: Span, error: LanguageError) -> Unread:
    return Unread(error.span.location or span.location, error.message, error.suggestion)
