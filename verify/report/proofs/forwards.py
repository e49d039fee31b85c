"""From a tree of goals, which works backwards, to facts that follow one another forwards.

A hypothesis that a rule adds is a fact, drawn from the rule's premises. A goal that a rule replaces is a fact, drawn
from its replacement. A subgoal with suppositions of its own is a block. Only the rules of logic are known here by name.
A term that the certificate names is put back, a variable that would hide another is renamed, and a statement that has
been established is not established again.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import cast

from symbolic.language import traversal
from symbolic.language.build import FALSE, ORIGIN, TRUE, all_of, conjuncts, le, normal
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, rebuild, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.model import Claim
from verify.kernel.certificate import Step
from verify.kernel.checker import infer
from verify.kernel.goal import Goal
from verify.report.proofs import obvious
from verify.report.proofs.essence import conditions, essence, essential
from verify.report.proofs.facts import Block, Fact, Kind, Scope
from verify.report.proofs.notation import Notation, names_in
from verify.report.proofs.reasons import Cite, Grouped, Lemma, Reason, Word, listed, reason_for, routine
from verify.report.proofs.shortening import absurdity
from verify.report.proofs.simplifying import Simplifier, printed_size
from verify.report.proofs.tree import Proof

_KINDS: dict[str, tuple[Kind, ...]] = {"cases": ("case",), "either": ("case",), "induct": ("base", "step")}
_LOGIC = routine(effort=0)
_LETTERS = {True: "jnilmp", False: "szuvwy"}
"""For an integer, and for any other number."""


@dataclass(frozen=True, slots=True)
class _Place:
    """`known` has a fact for each hypothesis. `names` says what a reader sees for a term of the certificate."""

    scope: Scope
    known: Mapping[Expr, Fact]
    names: Mapping[Expr, Expr]

    def shown(self, expr: Expr) -> Expr:
        return traversal.replace(expr, self.names) if self.names else expr


class Derivation:
    """Each of the author's steps gets a line. The conditions for the claim to have a value get none.

    The threshold of an `eventually` is cited wherever it is used.
    """

    def __init__(self, claim: Claim, notation: Notation, threshold: Expr | None) -> None:
        self.variables: set[Var] = set()
        self._notation, self._lightly = notation, Simplifier()
        self._taken = names_in(claim) - {each.variable.name for each in claim.proposition.declarations}
        sums = (
            x
            for x in subterms(claim.proposition.statement, under_binders=True)
            if isinstance(x, Bind) and x.op == "sum"
        )
        self._taken |= {x.variables[0].name for x in sums} - {
            each.variable.name for each in claim.proposition.declarations
        }
        steps = (essence(normal(step.expr)) for step in claim.proof if step.kind == "have" and step.expr)
        self._authors = {self._lightly.key(part) for step in steps for part in conjuncts(step)}
        self._unsaid = {
            self._lightly.key(essence(h)) for h in conditions(normal(claim.proposition.statement)) if h.op == "forall"
        }
        large = claim.proposition.eventually
        self._beyond = self._lightly.key(le(threshold, large)) if large and threshold else None
        self._numbers = count()
        self._established: dict[Hashable, list[Fact]] = {}
        self._homes: dict[Var, frozenset[Scope]] = {}

    def of(self, proof: Proof, lemmas: Mapping[Expr, str]) -> Fact:
        """`lemmas` has the hypotheses that other claims provide."""
        place = _Place(Scope("general"), {}, {})
        for h in proof.goal.hypotheses:
            fact = Fact(
                next(self._numbers), essence(h), routine(Lemma(lemmas[h]) if h in lemmas else "assumption"), frozenset()
            )
            place = replace(place, known={**place.known, h: fact})
        return self._proved(proof, place)

    def _proved(self, proof: Proof, place: _Place) -> Fact:
        conclusion = proof.goal.conclusion
        if old := self._earlier(place, essence(place.shown(conclusion))):
            return old
        if _is_general(proof):
            return self._general(proof, place)
        reason = reason_for(proof)
        # A hypothesis that no subgoal keeps has gone into their suppositions, and the step rests on it.
        passed_on = {h for subgoal in proof.subgoals for h in subgoal.hypotheses}
        read = proof.reads if reason.restates else proof.reads | (proof.needs - passed_on)
        premises = [place.known[h] for h in proof.goal.hypotheses if h in read and h in place.known]
        blocks: list[Block] = []
        is_forward = _carries_on(proof) and not reason.restates and proof.rule not in _KINDS
        for i, child in enumerate(proof.children[: -1 if is_forward or reason.restates else None]):
            if i in reason.unsaid:  # it is not derived, so all that is supposed here may matter
                premises.append(
                    Fact(next(self._numbers), TRUE, _LOGIC, frozenset(place.scope.outwards()), is_obvious=True)
                )
                continue
            supposed = [h for h in proof.assumed(i) if h not in place.known]
            if supposed or (reason.effort is None and proof.subgoals[i].free - proof.goal.free) or proof.rule in _KINDS:
                blocks.append(self._block(proof, i, place))
            else:
                premises.append(self._proved(child, place))
                place = self._knowing(place, child.goal.conclusion, premises[-1])
        if reason.restates:
            return self._restated(proof, place, reason, premises)
        if is_forward:
            return self._proved(proof.children[-1], self._gaining(proof, place, reason, premises, blocks))
        if proof.rule == "induct":
            conclusion = _with_variables(conclusion, blocks[1].scope.variables)
        return self._fact(place, conclusion, reason, premises, blocks)

    def _general(self, proof: Proof, place: _Place) -> Fact:
        """A run of `fix` and `suppose` opens one scope."""
        inner, conclusion = replace(place, scope=Scope("general", place.scope)), proof.goal.conclusion
        while _is_general(proof):
            inner = self._declaring(inner, cast(tuple[Var], proof.arguments) if proof.rule == "fix" else ())
            for h in proof.assumed():
                inner = self._supposing(inner, h)
                if h.op == "eq" and h.args[0].op == "grad" and h.args[1] is ORIGIN and proof.rule == "fix":
                    inner = replace(inner, names={**inner.names, h.args[0]: ORIGIN})
                    inner.known[h].is_obvious = True
            proof = proof.children[0]
        block = Block(inner.scope, self._proved(proof, inner))
        return self._fact(place, _with_variables(conclusion, inner.scope.variables), _LOGIC, (), [block])

    def _block(self, proof: Proof, i: int, place: _Place) -> Block:
        kinds = _KINDS.get(proof.rule, ("contrary" if proof.subgoals[i].conclusion is FALSE else "premise",))
        inner = replace(place, scope=Scope(kinds[min(i, len(kinds) - 1)], place.scope))
        new = proof.subgoals[i].free - proof.goal.free
        inner = self._declaring(inner, sorted(new, key=lambda x: x.name))
        assumed = proof.assumed(i)
        if inner.scope.kind == "step":  # the range is no part of the hypothesis
            hypothesis = normal(body_at(cast(Bind, proof.goal.conclusion), cast(Var, proof.arguments[0])))
            groups = [*(h for h in assumed if h not in conjuncts(hypothesis)), hypothesis]
        else:
            groups = assumed
        for statement in groups:
            inner = self._supposing(inner, statement)
        is_open = inner.scope.kind in ("case", "premise") and proof.children[i].steps > 1
        return Block(inner.scope, self._proved((is_open and absurdity(proof.subgoals[i])) or proof.children[i], inner))

    def _gaining(
        self, proof: Proof, place: _Place, reason: Reason, premises: Sequence[Fact], blocks: Sequence[Block]
    ) -> _Place:
        new = sorted(proof.subgoals[-1].free - proof.goal.free, key=lambda x: x.name)
        gained = [h for h in proof.assumed() if h not in place.known or not h.free.isdisjoint(new)]
        if proof.rule == "instantiate":
            reason, premises = self._instance(proof, place, premises)
        if new and proof.rule in ("obtain", "taylor"):
            place = self._declaring(place, new, is_local=False)
            earlier: tuple[Var, ...] = ()
            if (
                proof.rule == "obtain"
                and premises
                and _is_quoted(source := premises[0])
                and source.statement.op == "exists"
            ):
                reason, premises, earlier = replace(source.reason, effort=None), source.premises, source.introduces
            fact = self._fact(
                place, all_of(*gained), reason, premises, blocks, [*earlier, *(cast(Var, place.shown(x)) for x in new)]
            )
            self._homes |= dict.fromkeys(fact.introduces, fact.rests)
            return self._knowing(place, all_of(*gained), fact)
        needed = [h for h in gained if h in proof.children[-1].needs]
        self._unsaid.update(
            self._lightly.key(essence(place.shown(h)))
            for h in set(gained) - set(essential(gained))
            if h.op == "forall" or h.size <= 3
        )
        for statement in [all_of(*needed)] if blocks else needed:
            place = self._knowing(place, statement, self._fact(place, statement, reason, premises, blocks))
        return place

    def _instance(self, proof: Proof, place: _Place, premises: Sequence[Fact]) -> tuple[Reason, Sequence[Fact]]:
        """A lemma or a law is quoted where it is used, and not in general."""
        general, values = cast(tuple[Expr, tuple[Expr, ...]], proof.arguments)
        if (source := place.known.get(general)) is None:
            return routine("assumption"), premises
        pairs = [
            (x, value)
            for x, value in zip(_quantified(source.statement), values, strict=False)
            if not x.name.endswith("]")
        ]
        at = listed(
            (Grouped(x), " = ", value) for x, value in pairs if getattr(place.shown(value), "name", "") != x.name
        )
        is_lemma = any(isinstance(word, Lemma) for word in source.reason.by)
        if is_lemma or (source.reason.effort is None and _is_quoted(source) and not source.introduces):
            rest = [*source.premises, *(each for each in premises if each is not source)]
            return Reason((*source.reason.by, *((" at ", *at) if at and is_lemma else ()))), rest
        if source.is_obvious or all(isinstance(place.shown(value), Var) for _, value in pairs):
            return routine(effort=0.1), premises
        return Reason((Cite(general, numbered=True), " at ", *at)), premises

    def _restated(self, proof: Proof, place: _Place, reason: Reason, grounds: Sequence[Fact]) -> Fact:
        """Each hypothesis that the rule changes gives its new form, and the new goal gives the old one."""
        inner, child, step = place, proof.children[-1], Step(proof.rule, proof.arguments)
        if proof.rule == "name":
            x, value = cast(tuple[Var, Expr], proof.arguments)
            known = {h: fact for h, fact in place.known.items() if x not in h.free}
            inner = _Place(place.scope, known, {**place.names, x: place.shown(value)})
        for equation in grounds if proof.rule == "rewrite" else ():
            equation.is_substituted = equation.statement.op == "eq" and not equation.reason.by
        wanted = set(proof.gained())
        for h in (
            set(proof.goal.hypotheses).difference(proof.subgoals[-1].hypotheses) & place.known.keys() if wanted else ()
        ):
            for new in wanted.intersection(infer(Goal((h,), TRUE), step)[-1].hypotheses):
                inner = self._knowing(inner, new, self._fact(inner, new, reason, [place.known[h], *grounds]))
        for new in wanted - inner.known.keys():
            inner = self._knowing(inner, new, self._fact(inner, new, reason, grounds))
        return self._fact(place, proof.goal.conclusion, reason, [self._proved(child, inner), *grounds])

    def _declaring(self, place: _Place, variables: Iterable[Var], is_local: bool = True) -> _Place:
        """What was known of an earlier variable of the same name is forgotten."""
        names, known = dict(place.names), place.known
        for x in variables:
            visible = {y.name for scope in place.scope.outwards() for y in scope.variables}
            visible |= {y.name for y in self.variables if y in self._homes or not is_local}
            new = x
            if x.sort.is_number and (x.name in visible or x.name in self._taken) and not x.name.endswith("]"):
                free = (letter for letter in _LETTERS[x.sort == INT] if letter not in visible | self._taken)
                new = fresh(next(free, x.name), map(Var, visible | self._taken), x.sort)
            names = {old: value for old, value in names.items() if x not in old.free}
            known = {h: fact for h, fact in known.items() if x not in h.free}
            names |= {x: new} if new is not x else {}
            self.variables.add(new)
            place.scope.variables += [new] * is_local
        return replace(place, names=names, known=known)

    def _supposing(self, place: _Place, statement: Expr) -> _Place:
        shown = essence(place.shown(statement))
        if "moves" in shown.ops and place.scope.kind == "general":
            fact = Fact(
                next(self._numbers), shown, routine("the differential equation", effort=0.1), frozenset((place.scope,))
            )
            return self._knowing(place, statement, fact)
        fact = Fact(
            next(self._numbers), shown, Reason(("assumption",)), frozenset((place.scope,)), supposed_in=place.scope
        )
        place.scope.supposed.append(self._recorded(fact))
        return self._knowing(place, statement, fact)

    def _knowing(self, place: _Place, statement: Expr, fact: Fact) -> _Place:
        parts = conjuncts(normal(statement))
        known = {part: fact if len(parts) == 1 else self._fact(place, part, _LOGIC, [fact]) for part in parts}
        return replace(place, known={**place.known, **known})

    def _earlier(self, place: _Place, statement: Expr) -> Fact | None:
        open_scopes = set(place.scope.outwards())
        found = self._established.get(self._lightly.key(statement), ())
        return next((fact for fact in found if fact.rests <= open_scopes), None)

    def _fact(
        self,
        place: _Place,
        statement: Expr,
        reason: Reason,
        premises: Sequence[Fact],
        blocks: Sequence[Block] = (),
        introduces: Sequence[Var] = (),
    ) -> Fact:
        shown = essence(place.shown(statement))
        if old := self._earlier(place, shown):
            return old
        words = (*reason.by, *reason.since)
        cited = {
            place.shown(w.statement): place.known[w.statement]
            for w in words
            if isinstance(w, Cite) and w.statement in place.known
        }
        reason = replace(
            reason, by=tuple(_shown(w, place) for w in reason.by), since=tuple(_shown(w, place) for w in reason.since)
        )
        premises = tuple(dict.fromkeys((*premises, *cited.values())))
        rests = {scope for scope in place.scope.outwards() if not shown.free.isdisjoint(scope.variables)}
        rests.update(*(self._homes.get(x, ()) for x in shown.free), *(premise.rests for premise in premises))
        rests.update(*(block.result.rests - {block.scope} for block in blocks))
        number = next(self._numbers)
        return self._recorded(
            Fact(number, shown, reason, frozenset(rests), premises, tuple(blocks), cited, tuple(introduces))
        )

    def _recorded(self, fact: Fact) -> Fact:
        key, plain = self._lightly.key(fact.statement), self._lightly(fact.statement)
        is_idle = key in self._unsaid or obvious.is_idle(plain)
        if not is_idle and not fact.supposed_in:
            plain = self._notation.simplified(fact.statement)
        fact.is_authors = key in self._authors and not fact.supposed_in
        is_obvious = (is_idle and not fact.supposed_in and not fact.introduces) or obvious.is_obvious(
            fact, plain, self._notation.size(plain) + printed_size(plain) // 12
        )
        fact.is_obvious = is_obvious and not fact.is_authors and key != self._beyond
        if is_obvious and fact.is_authors:
            fact.reason = _LOGIC
        fact.is_elementary = obvious.is_elementary(fact)
        self._established.setdefault(key, []).append(fact)
        return fact


def _is_general(proof: Proof) -> bool:
    """Does the step only take a variable or a supposition from the goal, or that a term has a value?"""
    if proof.rule != "suppose" or proof.arguments[0] is FALSE:
        return proof.rule == "fix"
    conclusion = proof.goal.conclusion
    return conclusion.op == "implies" or all(map(obvious.is_idle, proof.assumed()))


def _carries_on(proof: Proof) -> bool:
    """Is the last subgoal the same goal, with more that is known?"""
    return (
        bool(proof.subgoals)
        and proof.subgoals[-1].conclusion is proof.goal.conclusion
        and proof.rule not in ("suppose", "spectral")
    )


def _is_quoted(fact: Fact) -> bool:
    """Is its reason a name, which can as well be given where the fact is used?"""
    return not (fact.blocks or fact.cited or fact.supposed_in or fact.reason.since)


def _shown(word: Word, place: _Place) -> Word:
    match word:
        case Expr():
            return place.shown(word)
        case Cite(statement, numbered):
            return Cite(place.shown(statement), numbered)
        case Grouped(term, parts) if not isinstance(term, Var):
            return Grouped(place.shown(term), tuple(map(place.shown, parts)))
    return word


def _quantified(statement: Expr) -> Iterator[Var]:
    while statement.op in ("forall", "implies"):
        yield from statement.variables if isinstance(statement, Bind) else ()
        statement = statement.children[-1]


def _with_variables(statement: Expr, variables: Sequence[Var]) -> Expr:
    """With its leading quantifiers over these variables, as the block that proves it has them."""
    if variables and statement.op == "implies":
        return rebuild(statement, (statement.args[0], _with_variables(statement.args[1], variables)))
    if variables and isinstance(statement, Bind) and statement.op == "forall" and variables[0] not in statement.free:
        body = _with_variables(body_at(statement, variables[0]), variables[1:])
        return Bind("forall", (variables[0],), statement.args, body)
    return statement
