"""`show = 'proof("LABEL")'`: the claim that every display of that proof holds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate

from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.latex.lines import Translator, reference
from symbolic.latex.nodes import joined
from symbolic.latex.proofs import Step, read_proof
from verify.claims.model import Claim, Unread
from verify.claims.reading import Formulas, Reading, typed_links


@dataclass(frozen=True, slots=True)
class Steps:
    reading: Reading
    steps: list[Step]
    unread: list[Unread]

    def claim(self, whole: Claim) -> Claim:
        """The claim, with its links in groups."""
        groups = [typed_links(step.statement) for step in self.steps]
        starts = accumulate(map(len, groups), initial=0)
        earlier = tuple(start for start, group in zip(starts, groups, strict=False) for _ in group)
        proposition, wording = whole.proposition, whole.wording
        links = (proposition.links or (proposition.statement,)) if groups else ()
        return replace(
            whole,
            proposition=replace(proposition, links=links, earlier=earlier),
            wording=wording and replace(wording, links=tuple(link for group in groups for link in group)),
            unread=tuple(self.unread),
            caveats=tuple(step.caveat for step, group in zip(self.steps, groups, strict=True) for _ in group),
        )


def read_steps(formulas: Formulas, translator: Translator, read: Callable[[Formulas], Reading]) -> Steps:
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
        return read(replace(formulas, show=show, definitions=(*formulas.definitions, *definitions)))

    steps, reading = proof.steps, showing(proof.steps, proof.definitions)
    if reading.errors and not (reading := showing([], [])).errors:
        steps = []
        for step in proof.steps:
            if (longer := showing([*steps, step], proof.definitions)).errors:
                unread.append((step.span, longer.errors[0]))
            else:
                steps, reading = [*steps, step], longer
    if not steps and not unread:
        unread.append((block.span, LanguageError("this proof has no display that states something")))
    unread.sort(key=lambda pair: (pair[0].source.file, pair[0].start))
    return Steps(reading, steps, [_unread(*pair) for pair in unread])


def _unread(span: Span, error: LanguageError) -> Unread:
    return Unread(error.span.location or span.location, error.message, error.suggestion)
