"""Which moments a random term has, read off its form.

A term takes finitely many values, or has a finite mean square, or a finite mean. Any function of terms of the first
kind is of that kind. A product of two of the second has a mean (Cauchy–Schwarz), and a Lipschitz map keeps each kind.
A sequence has the best kind that its lines keep, by induction along the run and its draws.

Trusted: the rule `integrable` relies on this module.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import cast

from symbolic.language.build import OO, TRUE, conjuncts, interval
from symbolic.language.dependencies import well_founded
from symbolic.language.operations.chance import LAWS, OUTCOME
from symbolic.language.runs import recurrence_of
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.stages import Stage, known, stage_of
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import App, Bind, Expr, Var
from verify.kernel.classes import curvature, is_membership, row_of, slope_bound


class Kind(IntEnum):
    ANY, MEAN, SQUARE, FEW = range(4)


def has_a_mean(expectation: Bind, hypotheses: Iterable[Expr]) -> bool:
    (outcome,), facts, sequences = expectation.variables, tuple(hypotheses), dict[Expr, Kind]()
    given = stage_of(expectation) if expectation.args[1:2] in ((), (outcome,)) else None
    if given and outcome in given.step.free:
        return False
    while True:
        moments = _Moments(outcome, given, facts, sequences)
        kind, before = moments.of(expectation.body), dict(sequences)
        lines = _Moments(outcome, None, facts, sequences)
        sequences.update({x: min(assumed, lines.of_lines(x)) for x, assumed in before.items()})
        if sequences == before:
            return kind >= Kind.MEAN


def laws(statements: Iterable[Expr]) -> Iterator[Expr]:
    """The laws that are stated for every outcome and each of the steps 0, 1, …, in those two bound variables."""
    for statement in statements:
        match statement:
            case Bind("forall", (k,), (steps,), Bind("forall", (outcome,), _, body)) if steps is interval(0, OO):
                for law in conjuncts(body):
                    is_general = law.op in LAWS and (law.args[1], law.args[3]) == (outcome, k)
                    if (
                        is_general
                        and statement.body.args[0].op == "whole"
                        and law.args[0].free.isdisjoint((k, outcome))
                    ):
                        yield law


class _Moments:
    """`sequences` holds the kinds that are assumed for now. One that is met for the first time gets the best."""

    def __init__(self, outcome: Var, given: Stage | None, facts: tuple[Expr, ...], sequences: dict[Expr, Kind]) -> None:
        self.outcome, self.given, self.facts, self.sequences = outcome, given, facts, sequences
        self.done: dict[Expr, Kind] = {}

    def of(self, term: Expr) -> Kind:
        if term not in self.done:
            is_fixed = self.outcome not in term.free or (self.given and known(term, self.outcome, self.given) is TRUE)
            self.done[term] = Kind.FEW if is_fixed else self._of(term)
        return self.done[term]

    def of_lines(self, sequence: Expr) -> Kind:
        if sequence.op == "component":
            r = recurrence_of(sequence)
            lines = (r.rest, *r.starts.values(), *([body_at(r.step, self._any_index(r.step))] if r.step else []))
            return min(map(self.of, lines)) if well_founded(cast(Bind, sequence.args[0])) else Kind.ANY
        return max(
            (self._of_law(law) for law in laws(self.facts) if law.args[:3:2] == sequence.args[::2]), default=Kind.ANY
        )

    def _any_index(self, term: Expr) -> Var:
        """For a bound variable: one of which the hypotheses and the given stage say nothing."""
        others = (term, *self.facts, *([self.given.step] if self.given else []))
        return fresh("j", (x for other in others for x in other.free), INT)

    def _of_law(self, law: Expr) -> Kind:
        law = substitute(law, {cast(Var, law.args[3]): self._any_index(law)})
        (_, outcome, place, k, *parameters), own = law.args, self.outcome
        if outcome is not own and own in law.free:
            return Kind.ANY
        parameters = [substitute(each, {cast(Var, outcome): own}) for each in parameters]
        if law.op != "noise":
            return Kind.FEW if all(own not in each.free for each in parameters) else Kind.ANY
        is_earlier = known(parameters[0], own, Stage(k, int(place.rational or 0) - 1)) is TRUE
        return Kind.SQUARE if is_earlier and self.of(parameters[0]) >= Kind.MEAN else Kind.ANY

    def _of(self, term: Expr) -> Kind:
        match term:
            case App("at", (App("draws" | "component") as x, index)) if self.outcome in x.free:
                return Kind.ANY if self.outcome in index.free else self.sequences.setdefault(x, Kind.FEW)
            case Bind("sum" | "sup" | "inf" | "product" as op, (i,), (domain,)):
                is_short = i.sort == INT and domain.op in INTERVALS and all(end.sort == INT for end in domain.args)
                is_short &= self.outcome not in domain.free
                kind = self.of(body_at(term, self._any_index(term))) if is_short else Kind.ANY
                return kind if op != "product" or kind == Kind.FEW else Kind.ANY
            case Bind("expectation", variables, (_, _, step), body) if variables == (self.outcome,):
                return Kind.ANY if self.outcome in step.free else min(Kind.SQUARE, self.of(body))
            case Bind("sequence"):  # a row of a table
                return Kind.FEW if self.of(body_at(term, self._any_index(term))) == Kind.FEW else Kind.ANY
            case App("indicator"):
                return Kind.FEW
            case App(op, args) if op != "at" and any(arg.sort.sequence and self.outcome in arg.free for arg in args):
                return Kind.ANY  # each entry of a row may take few values, and the whole row many
            case App() if all(arg.sort != OUTCOME for arg in term.args):
                kinds = list(map(self.of, term.args))
                return Kind.FEW if min(kinds) == Kind.FEW else self._grown(term, kinds)
        return Kind.ANY

    def _grown(self, term: Expr, kinds: list[Kind]) -> Kind:
        match term.op, kinds:
            case "add" | "sub" | "neg" | "abs" | "norm" | "min" | "max", _:
                return min(kinds)
            case ("mul" | "dot", [Kind.FEW, kind]) | ("mul" | "dot" | "div", [kind, Kind.FEW]):
                return kind
            case ("mul" | "dot", [Kind.SQUARE, Kind.SQUARE]):
                return Kind.MEAN
            case "pow", [Kind.SQUARE, _] if term.args[1].rational == 2:
                return Kind.MEAN
            case "sqrt", [Kind.SQUARE | Kind.MEAN]:
                return Kind.SQUARE
            case ("proj", [Kind.FEW, kind]) | ("prox" | "resolvent", [Kind.FEW, kind, Kind.FEW]):
                return kind
            case "value" | "grad" as op, [Kind.FEW, kind] if self._is_lipschitz(term.args[0]):
                return kind if op == "value" else Kind.SQUARE
            case "value" | "grad" as op, [Kind.FEW, Kind.SQUARE] if self._is_smooth(term.args[0]):
                return Kind.MEAN if op == "value" else Kind.SQUARE
            case "apply", [Kind.FEW, kind] if any(row_of(h).lipschitz for h in self._memberships(term.args[0])):
                return kind
            case "pick", _ if term.args[0].op == "subdiff" and self._is_lipschitz(term.args[0].args[0]):
                return Kind.SQUARE
        return Kind.ANY

    def _memberships(self, f: Expr) -> list[Expr]:
        return [h for h in self.facts if is_membership(h) and h.args[0] is f and self.outcome not in h.free]

    def _is_smooth(self, f: Expr) -> bool:
        return any(None not in curvature(h) for h in self._memberships(f))

    def _is_lipschitz(self, f: Expr) -> bool:
        return any(slope_bound(h) is not None for h in self._memberships(f))
